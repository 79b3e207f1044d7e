#pragma once

#include <map>

#include "tilewright/callable.h"
#include "tilewright/messages.h"
#include "tilewright/target.h"

namespace tilewright {

class Func;
class ImageParam;
class Pipeline;

enum class OutputFileType : uint8_t {
    // clang-format off
    assembly, bitcode, c_header, c_source, compiler_log, cpp_stub, featurization,
    function_info_header, hlpipe, llvm_assembly, object, python_extension, pytorch_wrapper,
    registration, schedule, static_library, stmt, conceptual_stmt, stmt_html, conceptual_stmt_html,
    device_code,
    // clang-format on
};

enum StmtOutputFormat : uint8_t { Text, HTML };

enum class ScheduleLanguage : uint8_t { Tw, Cpp, Python };

/// Any name means Tilewright's autoscheduler, which needs none of the settings.
struct AutoschedulerParams {
    AutoschedulerParams() = default;
    AutoschedulerParams(std::string scheduler, std::map<std::string, std::string> settings = {});

    /// As a generator's command line spells them.
    std::string to_string() const;

    std::string name;
    std::map<std::string, std::string> extra;
};

struct AutoSchedulerResults {
    Target target;
    AutoschedulerParams autoscheduler_params;
    /// The directives, as in a `.tw` file.
    std::string schedule_source;
};

/// Does nothing: the autoscheduler is built in.
inline void load_plugin(const std::string& /*library*/) {}

namespace detail {

struct FuncState;
struct PipelineState;

/// A buffer for each component of each output: one, several in braces, or a Realization.
struct OutputBuffers {
    OutputBuffers(const Realization& realization);
    template <typename First, typename... Rest, typename = IfBuffer<First>,
              typename = std::void_t<IfBuffer<Rest>...>>
    OutputBuffers(const First& first, const Rest&... rest)
        : buffers{borrow(first), borrow(rest)...} {
        static_assert(!holds_const<First> && (... && !holds_const<Rest>),
                      "an output cannot be a buffer of const elements");
    }

    std::vector<Buffer<const void>> buffers;
};

/// What a Pipeline can do, and a Func as the pipeline that ends in it.
///
/// Code is compiled on first use, and again after a definition, a directive, an estimate or the
/// target changes. These methods may be called from several threads at once, while none changes the
/// pipeline or sets its parameters.
class Runnable {
    using Arguments = std::vector<Argument>;
    using Where = SourceLocation;

public:
    /// A min and an extent for each dimension.
    using Rectangle = std::vector<std::pair<int, int>>;

    /// Computes each output from coordinate 0 on, into new buffers.
    Realization realize(const std::vector<int>& sizes = {},
                        const Target& target = get_jit_target_from_environment(),
                        const Where& where = Where::current()) const;
    /// Computes the coordinates that `outputs` hold.
    void realize(const OutputBuffers& outputs,
                 const Target& target = get_jit_target_from_environment(),
                 const Where& where = Where::current()) const;

    /// The reference interpreter's result, which `realize` must equal bit for bit. It is slow.
    Realization interpret(const std::vector<int>& sizes = {},
                          const Target& target = get_jit_target_from_environment(),
                          const Where& where = Where::current()) const;
    void interpret(const OutputBuffers& outputs,
                   const Target& target = get_jit_target_from_environment(),
                   const Where& where = Where::current()) const;

    /// Gives each ImageParam that has no buffer a new one, of the region that is needed.
    void infer_input_bounds(const std::vector<int>& sizes,
                            const Target& target = get_jit_target_from_environment(),
                            const Where& where = Where::current()) const;
    void infer_input_bounds(const OutputBuffers& outputs,
                            const Target& target = get_jit_target_from_environment(),
                            const Where& where = Where::current()) const;
    /// What is needed of each input, and computed of each output, for the outputs' coordinates
    /// `wanted`. It allocates nothing. The names are those that `to_text` shows.
    std::map<std::string, Rectangle> infer_regions(
        const Rectangle& wanted, const Target& target = get_jit_target_from_environment(),
        const Where& where = Where::current()) const;
    /// A copy that computes any piece of outputs of `sizes` from pieces of inputs of `input_sizes`.
    /// Boundary conditions, and all else that uses a shape, see the whole arrays. The other inputs
    /// keep the buffers that they have now.
    Pipeline in_pieces(const std::map<std::string, std::vector<int>>& input_sizes,
                       const std::vector<int>& sizes, const Where& where = Where::current()) const;
    /// The ImageParams and then the Params, each in the order of their names.
    Arguments infer_arguments(const Where& where = Where::current()) const;

    /// Compiles now, for dense buffers of the estimated size.
    void compile_jit(const Target& target = get_jit_target_from_environment(),
                     const Where& where = Where::current()) const;
    /// `inputs` lists every ImageParam and Param, in the order of a call.
    Callable compile_to_callable(const Arguments& inputs,
                                 const Target& target = get_jit_target_from_environment(),
                                 const Where& where = Where::current()) const;

    /// The program and its directives as a `.tw` file.
    std::string to_text(const Where& where = Where::current()) const;
    /// The same, with what `Pipeline::from_text` needs to make the pipeline again.
    PipelineText serialize(const Where& where = Where::current()) const;
    /// The directives in force for `compile_jit`: yours, or else the autoscheduler's.
    std::string schedule_text(const Target& target = get_jit_target_from_environment(),
                              const Where& where = Where::current()) const;
    /// The same, as code that gives the same loops when it is pasted after the algorithm.
    std::string schedule_text(ScheduleLanguage language,
                              const Target& target = get_jit_target_from_environment(),
                              const Where& where = Where::current()) const;
    /// Prints the loops that those directives give, on standard output.
    void print_loop_nest(const Target& target = get_jit_target_from_environment(),
                         const Where& where = Where::current()) const;

    /// Where the time goes and why, for outputs of `sizes` or else of their estimates. It times the
    /// code on the buffers that are set, unless `machine` describes another computer.
    std::string explain(const std::vector<int>& sizes = {},
                        const Target& target = get_jit_target_from_environment(),
                        const std::string& machine = "",
                        const Where& where = Where::current()) const;
    std::string explain_json(const std::vector<int>& sizes = {},
                             const Target& target = get_jit_target_from_environment(),
                             const std::string& machine = "",
                             const Where& where = Where::current()) const;

    /// The same as a page that needs no other file. `sources` has the text of any source file that
    /// is not on the disk, such as a notebook's cell.
    std::string explain_html(const std::vector<int>& sizes = {},
                             const Target& target = get_jit_target_from_environment(),
                             const std::string& machine = "",
                             const std::map<std::string, std::string>& sources = {},
                             const Where& where = Where::current()) const;

    // These find a part of the pipeline by the name that `to_text` shows.
    Func get_func(const std::string& name, const Where& where = Where::current()) const;
    /// An ImageParam, or one that stands for a Buffer that is read.
    ImageParam get_input(const std::string& name, const Where& where = Where::current()) const;
    Expr get_param(const std::string& name, const Where& where = Where::current()) const;

    // Ahead of time. An empty `function` is named after the first output.

    void compile_to(const std::map<OutputFileType, std::string>& files, const Arguments& inputs,
                    const std::string& function,
                    const Target& target = get_target_from_environment(),
                    const Where& where = Where::current()) const;
    void compile_to_object(const std::string& file, const Arguments& inputs,
                           const std::string& function,
                           const Target& target = get_target_from_environment(),
                           const Where& where = Where::current()) const;
    void compile_to_object(const std::string& file, const Arguments& inputs,
                           const Target& target = get_target_from_environment(),
                           const Where& where = Where::current()) const {
        compile_to_object(file, inputs, "", target, where);
    }
    void compile_to_assembly(const std::string& file, const Arguments& inputs,
                             const std::string& function,
                             const Target& target = get_target_from_environment(),
                             const Where& where = Where::current()) const;
    void compile_to_assembly(const std::string& file, const Arguments& inputs,
                             const Target& target = get_target_from_environment(),
                             const Where& where = Where::current()) const {
        compile_to_assembly(file, inputs, "", target, where);
    }
    void compile_to_header(const std::string& file, const Arguments& inputs,
                           const std::string& function = "",
                           const Target& target = get_target_from_environment(),
                           const Where& where = Where::current()) const;
    void compile_to_lowered_stmt(const std::string& file, const Arguments& inputs,
                                 StmtOutputFormat format = Text,
                                 const Target& target = get_target_from_environment(),
                                 const Where& where = Where::current()) const;
    /// Writes `prefix.o` and `prefix.h`.
    void compile_to_file(const std::string& prefix, const Arguments& inputs,
                         const std::string& function = "",
                         const Target& target = get_target_from_environment(),
                         const Where& where = Where::current()) const;
    /// Writes `prefix.a` and `prefix.h`.
    void compile_to_static_library(const std::string& prefix, const Arguments& inputs,
                                   const std::string& function = "",
                                   const Target& target = get_target_from_environment(),
                                   const Where& where = Where::current()) const;
    /// The function runs the code for the first of `targets` that the processor supports.
    void compile_to_multitarget_static_library(const std::string& prefix, const Arguments& inputs,
                                               const std::vector<Target>& targets,
                                               const Where& where = Where::current()) const;

protected:
    Runnable() = default;

private:
    friend struct Access;
    // A Func has the first, and a Pipeline the second.
    std::shared_ptr<FuncState> state_;
    std::shared_ptr<PipelineState> pipeline_;
};

}  // namespace detail

/// Outputs, and all that they read. Copies are the same pipeline.
class Pipeline : public detail::Runnable {
public:
    /// Undefined, until it is assigned.
    Pipeline() = default;
    Pipeline(const Func& output);
    Pipeline(const std::vector<Func>& outputs);
    Pipeline(std::initializer_list<Func> outputs);

    /// Funcs with the text's definitions and directives. The inputs that are given gain its
    /// estimates and constraints.
    static Pipeline from_text(const PipelineText& text,
                              const SourceLocation& where = SourceLocation::current());

    bool defined() const;
    std::vector<Func> outputs() const;

    /// Refuses to run, with the rest as its message, unless `condition` holds. All are made of
    /// constants, Params and shapes.
    template <typename... Rest>
    void add_requirement(const Operand& condition, const Rest&... rest) {
        add_requirement(condition, detail::Message{detail::MessagePart(rest)...});
    }
    void add_requirement(const Operand& condition, const std::vector<Expr>& values) {
        add_requirement(condition, detail::message_of(values));
    }
    void add_requirement(const Operand& condition, const detail::Message& message);

    /// Keeps the directives that its Funcs have, or get later, and fills in the rest. `machine` is
    /// a built-in name or a TOML file to plan for, in place of this computer.
    Pipeline& autoschedule(const std::string& machine = "",
                           const SourceLocation& where = SourceLocation::current());

    /// From now on this pipeline is scheduled automatically, whatever directives its Funcs have.
    AutoSchedulerResults apply_autoscheduler(
        const Target& target, const AutoschedulerParams& params,
        const SourceLocation& where = SourceLocation::current()) const;

    /// Does nothing: a change is always noticed.
    void invalidate_cache() {}
};

}  // namespace tilewright
