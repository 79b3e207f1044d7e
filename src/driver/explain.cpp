#include "driver/explain.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "autoschedule/autoschedule.h"
#include "codegen/llvm/backend.h"
#include "driver/call_kind.h"
#include "driver/call_sizes.h"
#include "driver/column_major.h"
#include "driver/compilation_steps.h"
#include "driver/explain_details.h"
#include "driver/explain_staging.h"
#include "driver/failures.h"
#include "driver/lowering.h"
#include "driver/machine_code.h"
#include "driver/sample_call.h"
#include "driver/speed_warnings.h"
#include "machine/machine_description.h"
#include "machine/target_support.h"
#include "program/validate.h"
#include "schedule/added_stages.h"
#include "schedule/build_tree.h"
#include "support/mutex.h"
#include "text/text.h"

namespace tilewright::core {
namespace {

/// After one run to warm up, the program runs at least once and for at least this long.
constexpr std::chrono::milliseconds measuring_time(300);

template <typename T>
bool is_among(const std::vector<T>& list, const T& item) {
    return std::ranges::find(list, item) != list.end();
}

/// A stage that the autoscheduler adds has no line, and takes that of what it computes or copies.
SourceLocation source_of(const StageGraph& graph, const GraphNode& node) {
    if (!node.array->where.file.empty()) return node.array->where;
    if (!node.updates.empty()) return node.updates.back().where;
    return node.reads.empty() ? SourceLocation()
                              : source_of(graph, graph[graph.id(node.reads.back()->name)]);
}

/// Finds the groups in the loops, which a user's schedule has too. A forecast may cover several
/// roots, such as a reduction and its partial results, and then so does its group.
class GroupFinder {
public:
    GroupFinder(const StageGraph& graph, const Plan& plan, const Stmt& body)
        : graph_(graph), plan_(plan) {
        for (const Stmt& root : roots_of(body)) add_root(root);
        for (ExplainedGroup& group : groups) {
            find_inlined(group);
            group.schedule = schedule_of(group);
        }
    }

    std::vector<ExplainedGroup> groups;
    /// The storage of each root, and the group that it is in.
    std::vector<Symbol> root_names;
    std::vector<size_t> root_groups;

private:
    void add_root(const Stmt& root) {
        const Symbol storage = root.as<Produce>()->stage;
        const std::optional<int> stage = stage_stored_as(graph_, storage);
        if (!stage) return copies_.push_back(storage);
        const GraphNode& node = graph_[*stage];
        const auto has_it = [&](const auto& group) { return is_among(group.stages, node.name()); };
        const auto forecast = std::ranges::find_if(plan_.groups, has_it);
        const size_t index =
            std::ranges::find_if(groups,
                                 [&](const ExplainedGroup& group) {
                                     return has_it(group) ||
                                            (group.forecast && has_it(*group.forecast));
                                 }) -
            groups.begin();
        if (index == groups.size()) groups.push_back({{}});
        ExplainedGroup& group = groups[index];
        if (forecast != plan_.groups.end()) group.forecast = *forecast;
        if (!has_it(group)) group.stages.insert(group.stages.begin(), node.name());
        group.where = source_of(graph_, node);
        for_each_stmt(root, [&](const Stmt& stmt) {
            const auto* produce = stmt.as<Produce>();
            const auto id = produce ? stage_stored_as(graph_, produce->stage) : std::nullopt;
            if (!id) return;
            stored_.insert(*id);
            if (!is_among(group.stages, graph_[*id].name()))
                group.stages.push_back(graph_[*id].name());
        });
        copies_.push_back(storage);
        for (const Symbol name : std::exchange(copies_, {})) {
            if (is_among(root_names, name)) continue;
            root_names.push_back(name);
            root_groups.push_back(index);
        }
    }

    void find_inlined(ExplainedGroup& group) const {
        std::set<int> members;
        for (const Symbol name : group.stages) members.insert(graph_.id(name));
        const auto is_member = [&](int id) { return members.contains(id); };
        for (int id = graph_.size() - 1; id >= graph_.first_stage(); --id) {
            if (stored_.contains(id) || std::ranges::none_of(graph_[id].consumers, is_member))
                continue;
            members.insert(id);
            group.inlined.insert(group.inlined.begin(), graph_[id].name());
        }
    }

    std::string schedule_of(const ExplainedGroup& group) const {
        Directives own;
        for (const Directive& directive : plan_.directives) {
            const auto* wrap = std::get_if<Wrap>(&directive.action);
            const Symbol stage = wrap != nullptr ? wrap->name : directive.stage;
            if (is_among(group.stages, stage) || is_among(group.inlined, stage))
                own.push_back(directive);
        }
        return print_directives(own);
    }

    const StageGraph& graph_;
    const Plan& plan_;
    std::set<int> stored_;
    /// Packed copies at the root, which belong to the stage that follows them.
    std::vector<Symbol> copies_;
};

/// Runs the loops again and again, and notes the times of the fastest run.
void measure_groups(LoopProgram loops, const GroupFinder& finder, const Arguments& arguments,
                    Explanation& result) {
    using Clock = std::chrono::steady_clock;
    loops.timed = finder.root_names;
    const MachineCode code(compile_objects(loops, result.target));
    const std::vector<const tw_buffer*> buffers = buffers_of(arguments);

    std::vector<int64_t> report;
    const auto run = [&] {
        // The code adds its times to what the report holds.
        std::ranges::fill(report, 0);
        const auto start = Clock::now();
        const Failure* failure = code.run(buffers, arguments.parameters, report);
        const std::chrono::duration<double> taken = Clock::now() - start;
        if (failure != nullptr && failure->kind != Failure::index_wraps) refuse(*failure, report);
        return failure == nullptr ? std::optional(taken.count()) : std::nullopt;
    };
    if (!run()) {
        result.notes.emplace_back(
            "nothing was measured: coordinates leave i32 in this call, which runs slower code");
        return;
    }
    const auto deadline = Clock::now() + measuring_time;
    do {
        const double seconds = *run();
        if (seconds >= result.measured_seconds.value_or(HUGE_VAL)) continue;
        result.measured_seconds = seconds;
        for (ExplainedGroup& group : result.groups) group.measured_seconds = 0;
        for (size_t i = 0; i < loops.timed.size(); ++i) {
            *result.groups[finder.root_groups[i]].measured_seconds +=
                1e-9 * static_cast<double>(report[loops.report_size + i]);
        }
    } while (Clock::now() < deadline);
}

std::optional<std::string> obstacle_to_running(const Explanation& result, const SampleCall& call) {
    if (uses_emulator(result.target))
        return "an emulator's times would say nothing of the hardware's";
    if (!is_host(result.machine)) return "the machine is not this computer";
    if (!runs_natively(result.target)) return "this computer cannot run the target's code";
    if (call.is_impractical()) return "the assumed sizes are too large to run; give sizes";
    return std::nullopt;
}

void measure_if_possible(const Program& program, const LoopProgram& loops,
                         const GroupFinder& finder, SampleCall& call, Explanation& result) {
    if (const auto obstacle = obstacle_to_running(result, call)) {
        result.notes.push_back("nothing was measured: " + *obstacle);
        return;
    }
    call.allocate();
    check_arguments(program, call.arguments());
    try {
        measure_groups(loops, finder, call.arguments(), result);
        if (call.has_random_data())
            result.notes.emplace_back("inputs that were not given hold random data");
    } catch (const RuntimeError& error) {
        if (!call.has_random_data()) throw;
        result.notes.push_back(fmt::format(
            "nothing was measured: the program fails on made-up inputs, so give real ones\n{}",
            error.what()));
    }
}

std::vector<ExplainedArray> list_arrays(const LoopProgram& loops, const SampleCall& call,
                                        size_t inputs) {
    std::vector<ExplainedArray> arrays;
    for (size_t i = 0; i < loops.buffers.size(); ++i) {
        const ExternalBuffer& buffer = loops.buffers[i];
        const bool is_tuple =
            std::ranges::count(loops.buffers, buffer.array, &ExternalBuffer::array) > 1;
        arrays.push_back(
            {buffer.array->name.str() + (is_tuple ? fmt::format(".{}", buffer.component) : ""),
             buffer.type, call.arrays()[i].extents(), i >= inputs});
    }
    return arrays;
}

/// The roofline of the whole program. Any plan for it counts the same arithmetic.
void add_limits(const Plan& plan, Explanation& result) {
    for (const GroupForecast& group : plan.groups)
        result.details->compute_seconds += group.compute_seconds;
    const Machine& machine = result.machine;
    const double rate = machine.caches.back().fill_rate * machine.cores * machine.gigahertz * 1e9;
    for (const ExplainedArray& array : result.arrays) {
        double bytes = array.type.bytes();
        for (const int extent : array.extents) bytes *= extent;
        result.details->memory_seconds += bytes / rate;
    }
}

}  // namespace

Explanation explain(const Program& source, const Directives& directives, const Target& target,
                    const ExplainOptions& options) {
    std::optional<ForkGuard> compiling(std::in_place);
    const Program program = rewrite_for(source, target);
    Explanation result{
        with_vectors_of(target, options.machine.value_or(host_machine(target, tw_thread_count()))),
        target};
    SampleCall call(source, options.known);
    result.assumes_sizes = call.assumes_sizes();
    result.notes = call.notes();

    const Arguments shapes = call.arguments();
    const Sizes sizes = actual_sizes(program, shapes);
    Plan plan;
    plan.directives = directives;
    if (directives.empty() || options.fills_in) {
        const Sizes planned = expected_sizes(program, &shapes);
        plan = autoschedule(StageGraph(program), planned, result.machine, directives);
        result.predicted_seconds = plan.seconds;
        if (planned.output_extents != sizes.output_extents)
            result.notes.emplace_back(
                "the schedule and the predictions are for the estimates, not for these sizes");
        if (plan.is_cut_short)
            result.notes.emplace_back(
                "the search reached its budget, and took the best that it had");
        if (directives.empty() && is_mostly_column_major(shapes))
            result.notes.emplace_back(
                "the inputs are column-major, so a real call reverses all axes and is faster");
    } else {
        result.notes.emplace_back("the schedule is the program's own, so nothing is predicted");
    }

    LoweringOptions lowering = lowering_options(program, target, result.machine);
    const KnownStrides strides = known_strides(shapes);
    lowering.inner_strides = strides.inner;
    lowering.outer_strides = strides.outer;
    Stmt first_loops;
    lowering.trace = [&](std::string_view /*pass*/, const Stmt& body) {
        if (!first_loops) first_loops = body;
    };
    const Lowered lowered = lower_scheduled(program, plan.directives, {}, lowering);
    const ScheduledProgram scheduled = add_stages(program, plan.directives);
    const StageGraph graph(scheduled.program);
    const GroupFinder finder(graph, plan, lowered.loops.body);
    result.arrays = list_arrays(lowered.loops, call, program.inputs.size());
    result.groups = finder.groups;
    const Tree tree = build_tree(graph, scheduled.directives);
    const std::string code = compile_module(lowered.loops, target, Artifact::annotated_assembly);
    const CompilationSteps steps{graph, tree, lowered.loops, code, sizes, result.machine};
    for (const Symbol stage : lowered.loops.scalar_stages) {
        result.notes.push_back(fmt::format(
            "`{}` is scalar, since HVX v66 has no vectors of floats or of 64-bit integers", stage));
    }
    add_staging(steps, result.groups);
    add_speed_warnings(steps, result.groups);
    if (options.has_details) {
        result.details = explain_details(source, steps, first_loops, result.groups);
        add_limits(result.predicted_seconds
                       ? plan
                       : autoschedule(StageGraph(program), sizes, result.machine, {}),
                   result);
    }
    compiling.reset();
    measure_if_possible(program, lowered.loops, finder, call, result);
    return result;
}

}  // namespace tilewright::core
