#pragma once

#include "tilewright/buffer.h"
#include "tilewright/target.h"

namespace tilewright {

class Func;

namespace detail {

struct CompiledPipeline;
struct FuncState;
class PipelineCache;

/// What a Pipeline can do, and a Func as the pipeline that ends in it.
///
/// Code is compiled on first use, and again after a directive, an estimate or the target changes.
/// These methods may be called from several threads at once, while none changes the pipeline or
/// sets its parameters.
class Runnable {
public:
    /// Computes the output from coordinate 0 on, into a new buffer.
    Realization realize(const std::vector<int>& sizes = {},
                        const Target& target = get_jit_target_from_environment(),
                        const SourceLocation& where = SourceLocation::current()) const;
    /// Computes the coordinates that `output` holds.
    template <typename T>
    void realize(const Buffer<T>& output, const Target& target = get_jit_target_from_environment(),
                 const SourceLocation& where = SourceLocation::current()) const {
        run(Engine::compiled, Buffer<>(output), target, where);
    }

    /// The reference interpreter's result, which `realize` must equal bit for bit. It is slow.
    Realization interpret(const std::vector<int>& sizes = {},
                          const Target& target = get_jit_target_from_environment(),
                          const SourceLocation& where = SourceLocation::current()) const;
    template <typename T>
    void interpret(const Buffer<T>& output,
                   const Target& target = get_jit_target_from_environment(),
                   const SourceLocation& where = SourceLocation::current()) const {
        run(Engine::interpreter, Buffer<>(output), target, where);
    }

    /// Compiles now, for dense buffers of the estimated size.
    void compile_jit(const Target& target = get_jit_target_from_environment(),
                     const SourceLocation& where = SourceLocation::current()) const;

    /// The program and its directives as a `.tw` file.
    std::string to_text(const SourceLocation& where = SourceLocation::current()) const;
    /// The directives in force for `compile_jit`: yours, or else the autoscheduler's.
    std::string schedule_text(const Target& target = get_jit_target_from_environment(),
                              const SourceLocation& where = SourceLocation::current()) const;
    /// Prints the loops that those directives give, on standard output.
    void print_loop_nest(const Target& target = get_jit_target_from_environment(),
                         const SourceLocation& where = SourceLocation::current()) const;

protected:
    Runnable() = default;
    Runnable(std::shared_ptr<FuncState> output, std::shared_ptr<PipelineCache> cache)
        : state_(std::move(output)), cache_(std::move(cache)) {}

private:
    enum class Engine : uint8_t { compiled, interpreter };

    void run(Engine engine, const Buffer<>& output, const Target& target,
             const SourceLocation& where) const;
    /// Refuses an output that has no definition.
    const FuncState& defined_output(const SourceLocation& where) const;
    std::shared_ptr<const CompiledPipeline> compiled(const Target& target,
                                                     const SourceLocation& where) const;

    friend struct Access;
    std::shared_ptr<FuncState> state_;
    std::shared_ptr<PipelineCache> cache_;
};

}  // namespace detail

/// An output and all that it reads. Copies share their compiled code.
class Pipeline : public detail::Runnable {
public:
    /// Undefined, until it is assigned.
    Pipeline() = default;
    Pipeline(const Func& output);

    bool defined() const;
    std::vector<Func> outputs() const;
};

}  // namespace tilewright
