#include "driver/executable.h"

#include <chrono>

#include "autoschedule/autoschedule.h"
#include "driver/call_kind.h"
#include "driver/column_major.h"
#include "driver/failures.h"
#include "driver/lowering.h"
#include "driver/planning.h"
#include "driver/program_cache.h"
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
#include "text/text.h"

namespace tilewright::core {
namespace {

using Buffers = std::vector<const tw_buffer*>;

/// A caller whose sizes have needed this many would rather not wait for a closer fit each time.
constexpr size_t many_variants = 8;

/// The part of a `Compilation` that is known before lowering.
struct VariantSchedule {
    Directives directives;
    std::optional<Plan> plan;
    std::string assumptions;
};

/// The code for one kind of call.
struct Variant {
    KnownStrides strides;
    PlannedSizes planned;
    /// Stages whose coordinates were seen to leave i32. The empty name stands for added stages that
    /// were seen to need more of a buffer than the algorithm does.
    std::set<Symbol> wrapping;
    /// What an automatic schedule is chosen for.
    std::optional<Sizes> sizes;
    LoweringOptions lowering;
    /// Where the code came from the disk, these two are worked out only if they are asked for.
    std::optional<VariantSchedule> summary;
    std::optional<Lowered> lowered;
    std::optional<MachineCode> code;
    double seconds = 0;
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
        const tw_dimension* known = dimensions_.data();
        for (const Buffers* buffers : {&arguments.inputs, &arguments.outputs}) {
            for (const tw_buffer* buffer : *buffers) {
                if (!std::equal(buffer->dim, buffer->dim + buffer->dimensions, known,
                                is_same_dimension))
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
    State(Program rewritten, Directives directives, const Target& target, ExecutableOptions options,
          ProgramCache cache)
        : program(std::move(rewritten)),
          target(target),
          arrays(buffer_arrays(program)),
          cache_(std::move(cache)),
          directives_(std::move(directives)),
          options_(std::move(options)) {
        if (!options_.machine) options_.machine = requested_machine(options_.autoschedule);
        // What is wrong whatever the arguments is reported before any are asked for.
        const ScheduledProgram scheduled = add_stages(program, directives_);
        // Directives that are still to be filled in need not make a schedule by themselves.
        const StageGraph graph(scheduled.program);
        build_tree(graph, options_.autoschedule ? root_schedule(graph) : scheduled.directives);
    }

    Variant& variant(const Arguments* arguments, const std::set<Symbol>& wrapping = {}) {
        const std::scoped_lock lock(mutex_);
        const bool is_plain_call = arguments != nullptr && wrapping.empty();
        if (is_plain_call && called_ != nullptr && call_shape_.matches(*arguments))
            return *(latest_ = called_);
        KnownStrides strides = arguments != nullptr
                                   ? known_strides(*arguments)
                                   : known_strides(expected_sizes(program, nullptr));
        if (arguments == nullptr && latest_ != nullptr && latest_->planned.follows_arguments())
            return *latest_;
        Variant* found = find(strides, wrapping, arguments);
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
            const MachineCode& code = *variant(&arguments, wrapping).code;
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
            reversed_ = std::make_unique<State>(reverse_axes(program), Directives(), target,
                                                options_, cache_.reversed());
        return reversed_.get();
    }

    const Failure& query(const Buffers& buffers, const std::vector<Scalar>& parameters,
                         std::vector<int64_t>& report) {
        const std::scoped_lock lock(mutex_);
        for (std::set<Symbol> wrapping;;) {
            const auto generate_query = [&] {
                return compile_objects(lower_bounds_query(StageGraph(program, wrapping)),
                                       get_host_target());
            };
            if (!queries_.contains(wrapping))
                queries_.try_emplace(wrapping, cache_.bounds_query(wrapping, generate_query));
            const Failure& answer = *queries_.at(wrapping).run(buffers, parameters, report);
            if (answer.kind != Failure::index_wraps) return answer;
            ensure(wrapping.insert(answer.stage).second, "a stage that wraps assumes nothing");
        }
    }

    /// With its summary and its loops.
    const Variant& listed(const Arguments* arguments) {
        if (arguments != nullptr) check_arguments(program, *arguments);
        Variant& found = variant(arguments);
        const std::scoped_lock lock(mutex_);
        lowered(found);
        return found;
    }

    const Program program;
    const Target target;
    const std::vector<const Array*> arrays;

private:
    Variant* find(const KnownStrides& strides, const std::set<Symbol>& wrapping,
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

    const VariantSchedule& scheduled(Variant& variant) const {
        if (variant.summary) return *variant.summary;
        VariantSchedule summary;
        summary.directives = directives_;
        if (variant.sizes) {
            summary.plan = autoschedule(StageGraph(program, variant.wrapping), *variant.sizes,
                                        variant.lowering.machine, directives_);
            summary.directives = summary.plan->directives;
            summary.assumptions = describe_guesses(*variant.sizes);
        } else if (variant.wrapping.contains(Symbol())) {
            summary.directives = root_schedule(StageGraph(program, variant.wrapping));
        }
        // A tile whose coordinates wrap has no box of constant size.
        if (!variant.wrapping.empty()) std::erase_if(summary.directives, needs_a_box);
        return variant.summary.emplace(std::move(summary));
    }

    const Lowered& lowered(Variant& variant) const {
        if (!variant.lowered) {
            variant.lowered = lower_scheduled(program, scheduled(variant).directives,
                                              variant.wrapping, variant.lowering);
        }
        return *variant.lowered;
    }

    ChosenSchedule choose_schedule(Variant& variant, const Arguments* arguments) const {
        const bool is_automatic = directives_.empty() || options_.autoschedule;
        if (!is_automatic || variant.wrapping.contains(Symbol())) return {};
        const Sizes& sizes = variant.sizes.emplace(expected_sizes(program, arguments));
        ChosenSchedule chosen =
            cache_.schedule(variant.wrapping, variant.lowering.machine, sizes, [&] {
                const VariantSchedule& summary = scheduled(variant);
                return ChosenSchedule{print_directives(summary.directives),
                                      summary.plan->is_tailored};
            });
        variant.planned = {program, sizes, arguments, chosen.is_tailored};
        return chosen;
    }

    void generate(Variant& variant, const Arguments* arguments) const {
        const auto start = std::chrono::steady_clock::now();
        LoweringOptions& lowering = variant.lowering = lowering_options(
            program, target, options_.machine.value_or(host_machine(target, tw_thread_count())));
        lowering.inner_strides = variant.strides.inner;
        lowering.outer_strides = variant.strides.outer;
        lowering.threads_small_loops = options_.threads_small_loops;
        lowering.verify |= options_.verify;
        const ChosenSchedule schedule = choose_schedule(variant, arguments);
        if (is_foreign(target)) {
            variant.code.emplace(lowered(variant).loops, target);
        } else {
            variant.code.emplace(cache_.code(variant.wrapping, lowering, schedule, [&] {
                return compile_objects(lowered(variant).loops, target);
            }));
        }
        variant.seconds =
            std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }

    const ProgramCache cache_;
    const Directives directives_;
    ExecutableOptions options_;
    Mutex mutex_;
    std::vector<std::unique_ptr<Variant>> variants_;
    Variant* latest_ = nullptr;
    /// The latest call and its variant, so that the same again needs no search.
    CallShape call_shape_;
    Variant* called_ = nullptr;
    std::map<std::set<Symbol>, MachineCode> queries_;
    std::unique_ptr<State> reversed_;
};

Executable::Executable(const Program& program, Directives directives, const Target& target,
                       ExecutableOptions options) {
    const ForkGuard guard;
    Program rewritten = rewrite_for(program, target);
    ProgramCache cache =
        options.uses_disk_cache ? ProgramCache(program, directives, target) : ProgramCache();
    state_ = std::make_unique<State>(std::move(rewritten), std::move(directives), target,
                                     std::move(options), std::move(cache));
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

void Executable::prepare() const {
    state_->variant(nullptr);
}

Compilation Executable::compile(const Arguments* arguments) const {
    const Variant& variant = state_->listed(arguments);
    return {.directives = variant.summary->directives,
            .plan = variant.summary->plan,
            .assumptions = variant.summary->assumptions,
            .schedule_tree = variant.lowered->schedule_tree,
            .loops = to_string(variant.lowered->loops.body),
            .seconds = variant.seconds};
}

std::string Executable::assembly(const Arguments* arguments) const {
    return to_assembly(state_->listed(arguments).lowered->loops, state_->target);
}

}  // namespace tilewright::core
