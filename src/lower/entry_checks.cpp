#include "lower/entry_checks.h"

#include "ir/simplify.h"

namespace tilewright::core {
namespace {

/// Sums of names and constants stay as they are, so that later passes see how they are related.
/// Anything else gets a name, or the bounds of a long pipeline would grow with its length.
bool is_plain(const Expr& e) {
    return std::ranges::all_of(affine(e).terms,
                               [](const Affine::Term& term) { return term.atom->depth <= 2; });
}

void name_region(Symbol stage, Box& region, Lowering& lowering, std::vector<Stmt>& stmts) {
    const auto name = [&](const Expr& bound, std::string_view end, size_t d) {
        if (is_plain(bound)) return bound;
        // The checks of the stage's readers have shown that its coordinates fit.
        const Range fits = range_of(Int(32));
        const Range range{std::clamp(bound->range.lo, fits.lo, fits.hi),
                          std::clamp(bound->range.hi, fits.lo, fits.hi)};
        Expr var = lowering.fresh_index(fmt::format("{}.{}.{}", stage, end, d), range);
        stmts.emplace_back(Let{var, bound});
        return var;
    };
    for (size_t d = 0; d < region.size(); ++d) {
        const Expr lo = name(region[d].lo, "min", d);
        region[d] = {lo, region[d].is_point() ? lo : name(region[d].hi, "max", d)};
    }
}

void add_check(const Expr& condition, const Failure& failure, std::vector<Expr> values,
               Lowering& lowering, std::vector<Stmt>& stmts) {
    if (condition == truth(true)) return;
    lowering.program.failures.push_back(failure);
    const int status = static_cast<int>(lowering.program.failures.size());
    stmts.emplace_back(Check{condition, status, std::move(values)});
}

/// A stage's storage can grow to its bounds, but the caller's buffer must match them.
void check_bounds(int stage, const Box& needed, Lowering& lowering, std::vector<Stmt>& stmts) {
    const GraphNode& node = lowering.graph[stage];
    const auto in_order = stage == lowering.graph.outputs()[0] ? equal : at_most;
    for (const auto& [d, bound] : node.bounds) {
        add_check(all_of({in_order(bound.lo, needed[d].lo), in_order(needed[d].hi, bound.hi)}),
                  {Failure::bound_broken, node.array},
                  {index_constant(d), needed[d].lo, needed[d].hi, bound.lo, bound.hi}, lowering,
                  stmts);
    }
}

Expr indices_fit(const StageGraph& graph, int stage, const Box& region) {
    IntervalAnalysis bound = graph.intervals(graph[stage], region);
    // Indices that differ by a constant share one test, of the least and the greatest.
    std::map<uint64_t, Interval> groups;
    for (const Expr& index : graph[stage].must_fit) {
        const Interval& span = bound(index);
        Interval& group =
            groups.try_emplace(Affine{affine(span.lo).terms}.expr()->hash, span).first->second;
        group = hull(group, span);
    }
    Expr fits = truth(true);
    for (const auto& [key, span] : groups) {
        fits = all_of({fits, at_most(INT32_MIN, span.lo), at_most(span.hi, INT32_MAX)});
    }
    return fits;
}

}  // namespace

Entry check_on_entry(Lowering& lowering) {
    const StageGraph& graph = lowering.graph;
    Entry entry;
    const auto at_stage = [&](int stage, Box& region) {
        check_bounds(stage, region, lowering, entry.stmts);
        apply_bounds(graph[stage], region);
        name_region(graph[stage].name(), region, lowering, entry.stmts);
        add_check(indices_fit(graph, stage, region), {Failure::index_wraps, graph[stage].array}, {},
                  lowering, entry.stmts);
    };
    const Box output = buffer_box(*graph[graph.outputs()[0]].array);
    entry.regions = infer_regions(graph, graph.outputs()[0], output, 0, at_stage);

    for (const auto& [id, needed] : entry.regions) {
        if (!graph[id].is_input()) break;
        const Box held = buffer_box(*graph[id].array);
        std::vector<Expr> conditions;
        std::vector<Expr> report;
        for (size_t d = 0; d < needed.size(); ++d) {
            conditions.push_back(at_most(held[d].lo, needed[d].lo));
            conditions.push_back(at_most(needed[d].hi, held[d].hi));
            report.insert(report.end(), {needed[d].lo, needed[d].hi});
        }
        add_check(all_of(conditions), {Failure::input_too_small, graph[id].array},
                  std::move(report), lowering, entry.stmts);
    }
    return entry;
}

}  // namespace tilewright::core
