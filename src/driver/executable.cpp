#include "driver/executable.h"

#include <chrono>
#include <mutex>

#include "autoschedule/autoschedule.h"
#include "codegen/llvm/jit.h"
#include "driver/failures.h"
#include "machine/target_support.h"
#include "program/bounds.h"
#include "program/rewrite.h"
#include "program/validate.h"
#include "reference/interpreter.h"
#include "schedule/build_tree.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// Interleaved pixels have strides up to this, and get code that loads them densely.
constexpr int largest_known_stride = 4;
/// An automatic schedule serves outputs this many times longer or shorter than it was made for.
constexpr int64_t size_tolerance = 4;
/// Extents below this are all alike: too small for the schedule to matter.
constexpr int64_t small_extent = 16;

using InnerStrides = std::vector<std::optional<int>>;

/// The code for one kind of call.
struct Variant {
    InnerStrides strides;
    /// The output's extents, where the schedule was chosen from them.
    std::vector<int> extents;
    /// Stages whose coordinates were seen to leave i32.
    std::set<Symbol> wrapping;

    Compilation summary;
    LoopProgram loops;
    std::optional<JitModule> module;
};

FloatRewrites float_rewrites(const Target& target) {
    const bool allowed = !target.has_feature(Target::StrictFloat);
    return {.contract = allowed && target.has_feature(Target::AVX2), .reciprocals = allowed};
}

void check_runs_here(const Target& target) {
    const Target host = get_host_target();
    for (const auto feature : {Target::AVX2, Target::AVX512, Target::AVX512_VBMI}) {
        if (!target.has_feature(feature) || host.has_feature(feature)) continue;
        fail({}, "this machine cannot run code for {}\n  it is {}", target.to_string(),
             host.to_string());
    }
}

std::vector<const tw_buffer*> buffers_of(const Arguments& arguments) {
    std::vector<const tw_buffer*> buffers = arguments.inputs;
    buffers.push_back(arguments.outputs[0]);
    return buffers;
}

std::optional<int> known_stride(const tw_buffer* buffer) {
    if (buffer->dimensions == 0) return 1;
    const int stride = buffer->dim[0].stride;
    return stride >= 1 && stride <= largest_known_stride ? std::optional(stride) : std::nullopt;
}

bool is_similar(const std::vector<int>& extents, const tw_buffer& output) {
    for (size_t d = 0; d < extents.size(); ++d) {
        const int64_t planned = std::max<int64_t>(extents[d], small_extent);
        const int64_t actual = std::max<int64_t>(output.dim[d].extent, small_extent);
        if (planned > actual * size_tolerance || actual > planned * size_tolerance) return false;
    }
    return true;
}

}  // namespace

class Executable::State {
public:
    State(const Program& source, Directives directives, const Target& target,
          ExecutableOptions options)
        : program(rewrite_algorithm(source, float_rewrites(target))),
          target(target),
          directives_(std::move(directives)),
          options_(std::move(options)) {
        check_supported(target);
        check_runs_here(target);
        // What is wrong whatever the arguments is reported before any are asked for.
        build_tree(StageGraph(program), directives_);
    }

    /// With `wraps`, a variant that also lets that stage's coordinates wrap.
    const Variant& variant(const Arguments* arguments, const Variant* failed = nullptr,
                           Symbol wraps = {}) {
        InnerStrides strides(program.inputs.size() + 1, 1);
        if (arguments != nullptr)
            std::ranges::transform(buffers_of(*arguments), strides.begin(), known_stride);
        std::set<Symbol> wrapping;
        if (failed != nullptr) (wrapping = failed->wrapping).insert(wraps);

        const std::scoped_lock lock(mutex_);
        for (const auto& known : variants_) {
            const bool fits =
                arguments == nullptr || is_similar(known->extents, *arguments->outputs[0]);
            if (fits && known->strides == strides && known->wrapping == wrapping) return *known;
        }
        auto fresh = std::make_unique<Variant>();
        fresh->strides = std::move(strides);
        fresh->wrapping = std::move(wrapping);
        generate(*fresh, arguments);
        return *variants_.emplace_back(std::move(fresh));
    }

    const Program program;
    const Target target;

private:
    void generate(Variant& variant, const Arguments* arguments) const {
        const auto start = std::chrono::steady_clock::now();
        const Machine machine = options_.machine.value_or(host_machine(target, tw_thread_count()));
        const StageGraph graph(program, variant.wrapping);
        Compilation& summary = variant.summary;
        summary.directives = directives_;
        if (directives_.empty()) {
            const Sizes sizes = expected_sizes(program, arguments);
            summary.directives = autoschedule(graph, sizes, machine);
            if (!sizes.is_estimated) variant.extents = sizes.output_extents;
        }
        const Tree tree = build_tree(graph, summary.directives);
        LoweringOptions lowering{machine, variant.strides,
                                 !target.has_feature(Target::NoStreaming)};
        lowering.verify |= options_.verify;
        variant.loops = lower(graph, tree, lowering);
        variant.module.emplace(variant.loops, target);
        summary.seconds =
            std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        summary.schedule_tree = to_string(tree, graph);
    }

    const Directives directives_;
    const ExecutableOptions options_;
    std::mutex mutex_;
    std::vector<std::unique_ptr<Variant>> variants_;
};

Executable::Executable(const Program& program, Directives directives, const Target& target,
                       ExecutableOptions options)
    : state_(std::make_unique<State>(program, std::move(directives), target, std::move(options))) {}

Executable::~Executable() = default;

void Executable::run(const Arguments& arguments) const {
    check_arguments(state_->program, arguments);
    const std::vector<const tw_buffer*> buffers = buffers_of(arguments);
    std::vector<uint64_t> parameters;
    parameters.reserve(arguments.parameters.size());
    for (const Scalar& parameter : arguments.parameters) parameters.push_back(parameter.bits);

    Report report{};
    for (const Variant* variant = &state_->variant(&arguments);;) {
        const int status =
            variant->module->entry()(buffers.data(), parameters.data(), report.data());
        if (status == 0) return;
        if (status == out_of_memory_status) refuse_out_of_memory(state_->program, report);
        const Failure& failure = variant->loops.failures.at(status - 1);
        if (failure.kind == Failure::bound_broken)
            refuse_broken_bound(state_->program, failure.array->name, report);
        if (failure.kind == Failure::input_too_small) {
            refuse_small_input(state_->program, arguments, *failure.array, report);
        }
        ensure(!variant->wrapping.contains(failure.array->name),
               "a stage that wraps assumes nothing");
        variant = &state_->variant(&arguments, variant, failure.array->name);
    }
}

void Executable::interpret(const Arguments& arguments) const {
    core::interpret(state_->program, arguments);
}

Compilation Executable::compile(const Arguments* arguments) const {
    if (arguments != nullptr) check_arguments(state_->program, *arguments);
    const Variant& variant = state_->variant(arguments);
    Compilation summary = variant.summary;
    summary.loops = to_string(variant.loops.body);
    return summary;
}

std::string Executable::assembly(const Arguments* arguments) const {
    if (arguments != nullptr) check_arguments(state_->program, *arguments);
    return to_assembly(state_->variant(arguments).loops, state_->target);
}

Directives naive_schedule(const Program& program) {
    const Program rewritten = rewrite_algorithm(program, {});
    const StageGraph graph(rewritten);
    const auto unbounded = find_unbounded_readers(graph);
    Directives directives;
    for (int id = graph.first_stage(); id < graph.size(); ++id) {
        if (!unbounded[id]) directives.push_back({graph[id].name(), ComputeAt{}});
    }
    return directives;
}

}  // namespace tilewright::core
