#include "program/bounds.h"

#include "ir/simplify.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// Bounds this wide come from a type, not from the algorithm.
bool is_unbounded(const Interval& side) {
    constexpr Wide huge = Wide{1} << 30;
    return side.lo->range.hi <= -huge || side.hi->range.lo >= huge;
}

void add_reads(const StageGraph& graph, int stage, const Box& region, int first, Regions& regions) {
    IntervalAnalysis bound = graph.intervals(graph[stage], region);
    for (const Expr& read : graph[stage].reads) {
        const int producer = graph.id(read->name);
        if (producer < first) continue;
        Box& box = regions[producer];
        for (size_t d = 0; d < read->args.size(); ++d) {
            if (box.size() == d) box.push_back(bound(read[d]));
            box[d] = hull(box[d], bound(read[d]));
        }
    }
}

[[noreturn]] void refuse_unbounded(const StageGraph& graph, int reader, int input, size_t d) {
    const Array& array = *graph[input].array;
    fail(graph[reader].array->where,
         "`{}` reads `{}` at an unbounded coordinate in dimension {} (`{}`)\n"
         "  the coordinate depends on data that can take any value\n"
         "  clamp it, or give `{}` a boundary condition such as repeat_edge",
         graph[reader].name(), array.name, d, array.axes[d], array.name);
}

}  // namespace

void apply_bounds(const GraphNode& stage, Box& region) {
    for (const auto& [d, bound] : stage.bounds) region[d] = bound;
}

Regions infer_regions(const StageGraph& graph, int stage, const Box& region, int first,
                      const RegionHook& hook) {
    Regions done;
    Regions pending{{stage, region}};
    while (!pending.empty()) {
        auto next = pending.extract(std::prev(pending.end()));
        const int id = next.key();
        const auto is_done = [&](int consumer) { return done.contains(consumer); };
        if (id != stage && !std::ranges::all_of(graph[id].consumers, is_done)) continue;
        if (!graph[id].is_input()) {
            if (hook) hook(id, next.mapped());
            if (id != stage) apply_bounds(graph[id], next.mapped());
            add_reads(graph, id, next.mapped(), first, pending);
        }
        done.insert(std::move(next));
    }
    return done;
}

Box buffer_box(const Array& array) {
    Box box;
    for (int d = 0; d < array.rank(); ++d) {
        const Expr lo = cast(index_type, input_shape(Op::InputMin, array.name, d));
        box.push_back({lo, lo + cast(index_type, input_shape(Op::InputExtent, array.name, d)) - 1});
    }
    return box;
}

std::vector<std::optional<int>> find_unbounded_readers(const StageGraph& graph) {
    std::vector<std::optional<int>> readers(graph.size());
    std::vector<std::set<size_t>> unbounded(graph.size());
    const Range all = range_of(Int(32));
    for (int stage = graph.outputs()[0]; stage >= graph.first_stage(); --stage) {
        // Only whether a dimension is bounded matters, so each stage starts afresh.
        Box region = buffer_box(*graph[stage].array);
        for (const size_t d : unbounded[stage]) {
            region[d] = {int_constant(index_type, all.lo), int_constant(index_type, all.hi)};
        }
        Regions reads;
        add_reads(graph, stage, region, 0, reads);
        for (const auto& [producer, box] : reads) {
            for (size_t d = 0; d < box.size(); ++d) {
                if (!is_unbounded(box[d])) continue;
                const int origin = readers[stage].value_or(stage);
                if (graph[producer].is_input()) refuse_unbounded(graph, origin, producer, d);
                unbounded[producer].insert(d);
                readers[producer] = origin;
            }
        }
    }
    return readers;
}

}  // namespace tilewright::core
