#include "driver/executable.h"
#include "autoschedule/autoschedule.h"

#include <chrono>

#include "codegen/llvm/jit.h"
#include "driver/call_kind.h"
#include "driver/column_major.h"
#include "driver/emulated_code.h"
#include "driver/failures.h"
#include "driver/lowering.h"
#include "driver/planning.h"
#include "machine/target_support.h"
#include "program/reverse_axes.h"
#include "program/rewrite.h"
#include "program/validate.h"
#include "reference/interpreter.h"
#include "runtime/buffers.h"
#include "schedule/added_stages.h"
#include "schedule/build_tree.h"
#include "support/error.h"
#include "support/mutex.h"

namespace tilewright::core {
namespace {

using Buffers = std::vector<const tw_buffer*>;

/// A caller whose sizes have needed this many would rather not wait for a closer fit each time.
constexpr size_t many_variants = 8;

/// Loops as machine code.
class Code {
public:
    Code(LoopProgram loops, const Target& target) : loops_(std::move(loops)) {
        if (is_foreign(target)) {
            emulated_.emplace(loops_, target);
        } else {
            module_.emplace(loops_, target);
        }
    }

    const LoopProgram& loops() const { return loops_; }

    /// Null on success.
    const Failure* run(const Buffers& buffers, const std::vector<Scalar>& parameters,
                       std::vector<int64_t>& report) const {
        std::vector<uint64_t> bits(parameters.size());
        std::ranges::transform(parameters, bits.begin(), &Scalar::bits);
        report.resize(loops_.report_size);
        const int status = module_ ? module_->entry()(buffers.data(), bits.data(), report.data())
                                   : emulated_->run(buffers, bits, report);
        return status == 0 ? nullptr : &loops_.failures.at(status - 1);
    }

private:
    LoopProgram loops_;
    std::optional<JitModule> module_;
    std::optional<EmulatedCode> emulated_;
};

/// The code for one kind of call.
struct Variant {
    KnownStrides strides;
    PlannedSizes planned;
    /// Stages whose coordinates were seen to leave i32. The empty name stands for added stages that
    /// were seen to need more of a buffer than the algorithm does.
    std::set<Symbol> wrapping;

    Compilation summary;
    /// With the stages that the directives add.
    std::unique_ptr<const Program> program;
    std::optional<Code> code;
};

bool needs_a_box(const Directive& directive) {
    const Action& action = directive.action;
    return std::holds_alternative<Pad>(action) || std::holds_alternative<Pack>(action) ||
           std::holds_alternative<Hoist>(action);
}

/// All of a call that the choice of its variant depends on.
class CallShape {
public:
    /// `arguments` have the ranks and the types of those before.
    bool matches(const Arguments& arguments) const {
        const auto same_dimension = [](const tw_dimension& a, const tw_dimension& b) {
            return a.min == b.min && a.extent == b.extent && a.stride == b.stride;
        };
        const tw_dimension* known = dimensions_.data();
        for (const Buffers* buffers : {&arguments.inputs, &arguments.outputs}) {
            for (const tw_buffer* buffer : *buffers) {
                if (!std::equal(buffer->dim, buffer->dim + buffer->dimensions, known,
                                same_dimension))
                    return false;
                known += buffer->dimensions;
            }
        }
        return std::ranges::equal(parameters_, arguments.parameters, {}, &Scalar::bits,
                                  &Scalar::bits);
    }

    void assign(const Arguments& arguments) {
        dimensions_.clear();
        for (const Buffers* buffers : {&arguments.inputs, &arguments.outputs}) {
            for (const tw_buffer* buffer : *buffers)
                dimensions_.insert(dimensions_.end(), buffer->dim,
                                   buffer->dim + buffer->dimensions);
        }
        parameters_ = arguments.parameters;
    }

private:
    std::vector<tw_dimension> dimensions_;
    std::vector<Scalar> parameters_;
};

void check_runs_here(const Target& target) {
    if (is_foreign(target) || runs_natively(target)) return;
    fail({}, "this machine cannot run code for {}\n  it is {}", target.to_string(),
         get_host_target().to_string());
}

}  // namespace

class Executable::State {
public:
    State(Program rewritten, Directives directives, const Target& target, ExecutableOptions options)
        : program(std::move(rewritten)),
          target(target),
          arrays(buffer_arrays(program)),
          directives_(std::move(directives)),
          options_(std::move(options)) {
        if (!options_.machine) options_.machine = requested_machine(options_.autoschedule);
        // What is wrong whatever the arguments is reported before any are asked for.
        const ScheduledProgram scheduled = add_stages(program, directives_);
        // Directives that are still to be filled in need not make a schedule by themselves.
        const StageGraph graph(scheduled.program);
        build_tree(graph, options_.autoschedule ? root_schedule(graph) : scheduled.directives);
    }

    const Variant& variant(const Arguments* arguments, const std::set<Symbol>& wrapping = {}) {
        const std::scoped_lock lock(mutex_);
        const bool is_plain_call = arguments != nullptr && wrapping.empty();
        if (is_plain_call && called_ != nullptr && call_shape_.matches(*arguments))
            return *(latest_ = called_);
        KnownStrides strides = arguments != nullptr
                                   ? known_strides(*arguments)
                                   : known_strides(expected_sizes(program, nullptr));
        if (arguments == nullptr && latest_ != nullptr && latest_->planned.follows_arguments())
            return *latest_;
        const Variant* found = find(strides, wrapping, arguments);
        if (found == nullptr) {
            auto fresh = std::make_unique<Variant>();
            fresh->strides = std::move(strides);
            fresh->wrapping = wrapping;
            generate(*fresh, arguments);
            found = variants_.emplace_back(std::move(fresh)).get();
        }
        if (wrapping.empty()) latest_ = found;
        if (is_plain_call) {
            call_shape_.assign(*arguments);
            called_ = found;
        }
        return *found;
    }

    /// Null on success.
    const Failure* run(const Arguments& arguments, std::vector<int64_t>& report) {
        check_runs_here(target);
        const Buffers buffers = buffers_of(arguments);
        for (std::set<Symbol> wrapping;;) {
            const Code& code = *variant(&arguments, wrapping).code;
            const Failure* failure = code.run(buffers, arguments.parameters, report);
            if (failure == nullptr || failure->kind != Failure::index_wraps) return failure;
            ensure(wrapping.insert(failure->stage).second, "a stage that wraps assumes nothing");
        }
    }

    /// The program with its axes reversed, if that suits `arguments` and the schedule is ours.
    State* reversed_for(const Arguments& arguments) {
        if (!directives_.empty() || !is_mostly_column_major(arguments)) return nullptr;
        const std::scoped_lock lock(mutex_);
        if (!reversed_)
            reversed_ =
                std::make_unique<State>(reverse_axes(program), Directives(), target, options_);
        return reversed_.get();
    }

    const Failure& query(const Buffers& buffers, const std::vector<Scalar>& parameters,
                         std::vector<int64_t>& report) {
        const std::scoped_lock lock(mutex_);
        for (std::set<Symbol> wrapping;;) {
            if (!queries_.contains(wrapping))
                queries_.try_emplace(wrapping, lower_bounds_query(StageGraph(program, wrapping)),
                                     get_host_target());
            const Failure& answer = *queries_.at(wrapping).run(buffers, parameters, report);
            if (answer.kind != Failure::index_wraps) return answer;
            ensure(wrapping.insert(answer.stage).second, "a stage that wraps assumes nothing");
        }
    }

    const Program program;
    const Target target;
    const std::vector<const Array*> arrays;

private:
    const Variant* find(const KnownStrides& strides, const std::set<Symbol>& wrapping,
                        const Arguments* arguments) const {
        for (const bool is_lenient : {false, variants_.size() >= many_variants}) {
            for (const auto& known : variants_) {
                if (known->strides == strides && known->wrapping == wrapping &&
                    (arguments == nullptr || known->planned.suit(*arguments, is_lenient))) {
                    return known.get();
                }
            }
        }
        return nullptr;
    }

    void choose_directives(Variant& variant, const Arguments* arguments,
                           const Machine& machine) const {
        Compilation& summary = variant.summary;
        summary.directives = directives_;
        if (variant.wrapping.contains(Symbol())) {
            summary.directives = root_schedule(StageGraph(program, variant.wrapping));
        } else if (directives_.empty() || options_.autoschedule) {
            const Sizes sizes = expected_sizes(program, arguments);
            summary.plan =
                autoschedule(StageGraph(program, variant.wrapping), sizes, machine, directives_);
            summary.directives = summary.plan->directives;
            summary.assumptions = describe_guesses(sizes);
            variant.planned = {program, sizes, arguments, summary.plan->is_tailored};
        }
        // A tile whose coordinates wrap has no box of constant size.
        if (!variant.wrapping.empty()) std::erase_if(summary.directives, needs_a_box);
    }

    void generate(Variant& variant, const Arguments* arguments) const {
        const auto start = std::chrono::steady_clock::now();
        LoweringOptions lowering = lowering_options(
            program, target, options_.machine.value_or(host_machine(target, tw_thread_count())));
        choose_directives(variant, arguments, lowering.machine);
        Compilation& summary = variant.summary;
        lowering.inner_strides = variant.strides.inner;
        lowering.outer_strides = variant.strides.outer;
        lowering.threads_small_loops = options_.threads_small_loops;
        lowering.verify |= options_.verify;
        Lowered lowered = lower_scheduled(program, summary.directives, variant.wrapping, lowering);
        variant.program = std::move(lowered.program);
        variant.code.emplace(std::move(lowered.loops), target);
        summary.schedule_tree = std::move(lowered.schedule_tree);
        summary.seconds =
            std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }

    const Directives directives_;
    ExecutableOptions options_;
    Mutex mutex_;
    std::vector<std::unique_ptr<Variant>> variants_;
    const Variant* latest_ = nullptr;
    /// The latest call and its variant, so that the same again needs no search.
    CallShape call_shape_;
    const Variant* called_ = nullptr;
    std::map<std::set<Symbol>, Code> queries_;
    std::unique_ptr<State> reversed_;
};

Executable::Executable(const Program& program, Directives directives, const Target& target,
                       ExecutableOptions options) {
    const ForkGuard guard;
    state_ = std::make_unique<State>(rewrite_for(program, target), std::move(directives), target,
                                     std::move(options));
}

Executable::~Executable() = default;

void Executable::run(const Arguments& arguments) const {
    check_arguments(state_->program, arguments);
    std::vector<int64_t> report;
    // A failure there would name dimensions backwards, so it is left to happen again below.
    State* reversed = state_->reversed_for(arguments);
    if (reversed != nullptr && reversed->run(ReversedArguments(arguments).get(), report) == nullptr)
        return;
    if (const Failure* failure = state_->run(arguments, report)) refuse(*failure, report);
}

void Executable::interpret(const Arguments& arguments) const {
    core::interpret(state_->program, arguments);
}

std::vector<std::vector<tw_dimension>> Executable::required(const Arguments& arguments) const {
    check_shapes(state_->program, arguments);
    tw_dimension no_coordinates[max_rank] = {};
    tw_buffer empty{};
    empty.dim = no_coordinates;
    Buffers buffers = buffers_of(arguments);
    std::ranges::replace(buffers, nullptr, &empty);
    std::vector<int64_t> report;
    const Failure& answer = state_->query(buffers, arguments.parameters, report);
    if (answer.kind != Failure::bounds_reported) refuse(answer, report);

    std::vector<std::vector<tw_dimension>> shapes;
    const int64_t* values = report.data();
    for (const Array* array : state_->arrays) {
        if (!runtime::lay_out(shapes.emplace_back(array->rank()), values))
            fail_run(array->where, "`{}` would need more coordinates than a buffer can have",
                     array->name);
        values += 3 * array->axes.size();
    }
    return shapes;
}

Compilation Executable::compile(const Arguments* arguments) const {
    if (arguments != nullptr) check_arguments(state_->program, *arguments);
    const Variant& variant = state_->variant(arguments);
    Compilation summary = variant.summary;
    summary.loops = to_string(variant.code->loops().body);
    return summary;
}

std::string Executable::assembly(const Arguments* arguments) const {
    if (arguments != nullptr) check_arguments(state_->program, *arguments);
    return to_assembly(state_->variant(arguments).code->loops(), state_->target);
}

}  // namespace tilewright::core
