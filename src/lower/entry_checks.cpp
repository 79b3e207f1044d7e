#include "lower/entry_checks.h"

#include <array>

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

Stmt check_indices(const StageGraph& graph, int stage, int index, const Box& domain,
                   Lowering& lowering) {
    const GraphNode& node = graph[stage];
    const Definition& definition = node.definition(index);
    IntervalAnalysis bound = graph.intervals(definition, domain);
    // Indices that differ by a constant share one test, of the least and the greatest.
    std::map<uint64_t, Interval> groups;
    for (const Expr& index : definition.must_fit) {
        const Interval& span = bound(index);
        Interval& group =
            groups.try_emplace(Affine{affine(span.lo).terms}.expr()->hash, span).first->second;
        group = hull(group, span);
    }
    Expr fits = truth(true);
    for (const auto& [key, span] : groups) {
        fits = all_of({fits, at_most(INT32_MIN, span.lo), at_most(span.hi, INT32_MAX)});
    }
    return lowering.check(fits, {Failure::index_wraps, "", definition.where, node.name()});
}

Expr either(const Expr& a, const Expr& b) {
    return build(Op::Or, Bool(), {a, b});
}

Expr is_empty(const Box& box) {
    return build(Op::Not, Bool(), {has_points(box)});
}

/// "66x50 (x in -1..64, y in -1..48)", with the numbers added to `values`.
std::string describe(const Array& array, const Box& box, std::vector<Expr>& values) {
    std::vector<std::string> ranges;
    for (const Interval& side : box) values.push_back(side.extent());
    for (size_t d = 0; d < box.size(); ++d) {
        ranges.push_back(escaped(array.axes[d].str()) + " in {i}..{i}");
        values.insert(values.end(), {box[d].lo, box[d].hi});
    }
    return fmt::format("{} ({})", fmt::join(std::vector<std::string>(box.size(), "{i}"), "x"),
                       fmt::join(ranges, ", "));
}

class EntryChecker {
public:
    EntryChecker(Lowering& lowering, const StageGraph& graph)
        : lowering_(lowering), graph_(graph) {}

    /// Adds what runs before the test for empty outputs.
    Entry run_with_assertions() && {
        for (const ExternalBuffer& buffer : lowering_.program.buffers) check_constraints(buffer);
        for (const Expr& requirement : graph_.program().requirements) {
            entry_.assertions.emplace_back(
                Let{variable(lowering_.names.fresh("required"), requirement->type), requirement});
        }
        entry_.has_work = truth(false);
        for (const int output : graph_.outputs()) {
            entry_.has_work = either(entry_.has_work, has_points(graph_.buffer_box(output)));
        }
        return std::move(*this).run();
    }

    Entry run() && {
        entry_.regions = infer_regions(graph_, std::bind_front(&EntryChecker::check_stage, this));
        for (const auto& [id, needed] : entry_.regions) {
            if (graph_[id].is_input()) check_input(id, needed);
        }
        return std::move(entry_);
    }

private:
    std::string name(int id) const { return escaped(graph_[id].name().str()); }

    void check(const Expr& condition, Failure failure, std::vector<Expr> values = {}) {
        const StageGraph* algorithm = lowering_.options.algorithm;
        if (algorithm != nullptr && algorithm != &graph_ &&
            failure.kind == Failure::buffer_too_small)
            failure.kind = Failure::index_wraps;
        entry_.stmts.push_back(lowering_.check(condition, std::move(failure), std::move(values)));
    }

    void check_constraints(const ExternalBuffer& buffer) {
        for (const auto& [field, d, value, where] : buffer.array->constraints) {
            if (!value) continue;
            const char* word = field == Op::InputMin      ? "minimum"
                               : field == Op::InputExtent ? "extent"
                                                          : "stride";
            const Expr actual = cast(index_type, input_shape(field, buffer.name, d));
            const Expr wanted = cast(index_type, simplify(value));
            const std::string message = fmt::format(
                "the {} of dimension {} of `{}` is constrained to {{i}}, but is {{i}}\n"
                "  pass another buffer, or drop the constraint",
                word, d, escaped(buffer.array->name.str()));
            entry_.assertions.push_back(
                lowering_.check(equal(actual, wanted), {Failure::constraint_broken, message, where},
                                {wanted, actual}));
        }
    }

    void check_stage(int stage, Box& region) {
        const GraphNode& node = graph_[stage];
        if (node.is_output()) {
            check_output(stage, region, is_empty(region), node.where, "what its readers need");
            region = graph_.buffer_box(stage);
        }
        if (node.is_time_level()) {
            check_level(stage, region);
        } else {
            check_bounds(stage, region);
        }
        const Box held = region;
        apply_bounds(node, region);
        if (node.is_output() && node.may_be_empty) {
            // An empty output skips its checks, and must stay empty within its bounds.
            for (const auto& [d, bound] : node.bounds)
                region[d].hi = min(bound.hi, bound.lo + held[d].extent() - 1);
        }
        name_region(node.name(), region, lowering_, entry_.stmts);
        const Coverage coverage = cover(graph_, stage, region);
        for (int i = node.definitions() - 1; i >= 0; --i) {
            entry_.stmts.push_back(check_indices(graph_, stage, i, coverage.domains[i], lowering_));
        }
        for (int i = 1; i < node.definitions() && node.is_output(); ++i) {
            check_output(stage, coverage.touched[i],
                         either(is_empty(coverage.domains[i]), is_empty(coverage.touched[i])),
                         node.definition(i).where,
                         fmt::format("what `{}` reads and writes", escaped(node.label(i))));
        }
    }

    /// A stage's storage can grow to its bounds, but the caller's buffer must match them.
    void check_bounds(int stage, const Box& needed) {
        const GraphNode& node = graph_[stage];
        const auto in_order = node.is_output() ? equal : at_most;
        for (const auto& [d, bound] : node.bounds) {
            const Expr holds =
                all_of({in_order(bound.lo, needed[d].lo), in_order(needed[d].hi, bound.hi)});
            const std::string message = fmt::format(
                "`{}` of `{}` is bounded to {{i}}..{{i}}, but {} {{i}}..{{i}}\n"
                "  change the bound, or ask for another region",
                escaped(node.array->axes[d].str()), name(stage),
                node.is_output() ? "the output buffer holds" : "its readers need");
            check(node.may_be_empty ? either(holds, is_empty(needed)) : holds,
                  {Failure::bound_broken, message, node.stage->bounds.at(d).where},
                  {bound.lo, bound.hi, needed[d].lo, needed[d].hi});
        }
    }

    void check_level(int stage, const Box& needed) {
        const GraphNode& node = graph_[stage];
        if (needed.empty()) return;
        Box box = needed;
        apply_bounds(node, box);
        std::vector<Expr> values;
        const std::string wanted = describe(*node.array, needed, values);
        const bool is_state = node.stage->is_state;
        const std::string message = fmt::format(
            "{} {} of `{}`, but `iterate` keeps {}\n  {}",
            is_state ? "a step reads" : "the readers of the result need", wanted, name(stage),
            describe(*node.array, box, values),
            is_state ? "clamp the step's reads, or use a boundary condition such as repeat_edge"
                     : "ask for less, or give the result a boundary condition such as repeat_edge");
        Expr holds = contains(box, needed);
        if (node.may_be_empty) holds = either(holds, is_empty(is_state ? box : needed));
        if (node.may_be_empty && is_state) holds = either(holds, is_empty(needed));
        check(holds, {Failure::buffer_too_small, message, node.stage->bounds.begin()->second.where},
              std::move(values));
    }

    std::string too_small(int id, const Box& needed, std::vector<Expr>& values) const {
        const Array& array = *graph_[id].array;
        const std::string wanted = describe(array, needed, values);
        return fmt::format("`{}` is too small: it needs to be {}, and is {}", name(id), wanted,
                           describe(array, graph_.buffer_box(id), values));
    }

    void check_output(int id, const Box& needed, const Expr& excused, const SourceLocation& where,
                      std::string_view reason) {
        std::vector<Expr> values;
        const std::string message =
            fmt::format("output {}\n  that is {}\n  pass a buffer that holds those coordinates",
                        too_small(id, needed, values), reason);
        check(either(contains(graph_.buffer_box(id), needed), excused),
              {Failure::buffer_too_small, message, where}, std::move(values));
    }

    void check_input(int id, const Box& needed) {
        const int output = graph_.outputs().front();
        std::vector<Expr> values;
        std::string message = "input " + too_small(id, needed, values);
        message += fmt::format(
            "\n  that is for `{0}` of {1}\n"
            "  ask for less of `{0}`, or give `{2}` a boundary condition such as repeat_edge",
            name(output), describe(*graph_[output].array, graph_.buffer_box(output), values),
            name(id));
        const Expr holds = contains(graph_.buffer_box(id), needed);
        check(graph_[id].may_be_empty ? either(holds, is_empty(needed)) : holds,
              {Failure::buffer_too_small, message, graph_[id].array->where}, std::move(values));
    }

    Lowering& lowering_;
    const StageGraph& graph_;
    Entry entry_;
};

/// The minimum, extent and stride that a buffer should have in one dimension, given what is needed.
std::array<Expr, 3> proposed_shape(const Array& array, int d, const Interval& needed) {
    std::array<Expr, 3> shape{needed.lo, max(needed.extent(), 0), index_constant(0)};
    const Expr min_field = input_shape(Op::InputMin, array.name, d);
    const Expr extent_field = input_shape(Op::InputExtent, array.name, d);
    // A constraint such as "the extent is a multiple of 8" is applied to the proposal.
    Rewriter proposed = substitution(
        {{min_field, cast(Int(32), shape[0])}, {extent_field, cast(Int(32), shape[1])}});
    bool has_extent = false;
    for (const ShapeConstraint& fact : array.constraints) {
        if (fact.dimension != d || !fact.value) continue;
        const int slot = static_cast<int>(fact.field) - static_cast<int>(Op::InputMin);
        shape.at(slot) = cast(index_type, proposed(simplify(fact.value)));
        has_extent |= fact.field == Op::InputExtent;
    }
    if (!has_extent) shape[1] = max(needed.hi - shape[0] + 1, 0);
    return shape;
}

}  // namespace

Entry check_on_entry(Lowering& lowering) {
    Entry entry = EntryChecker(lowering, lowering.graph).run_with_assertions();
    if (const StageGraph* algorithm = lowering.options.algorithm) {
        entry.stmts.insert(entry.stmts.begin(),
                           Block{EntryChecker(lowering, *algorithm).run().stmts});
    }
    return entry;
}

Stmt report_bounds(Lowering& lowering) {
    const StageGraph& graph = lowering.graph;
    Block block;
    const Regions regions = infer_regions(graph, [&](int stage, Box& region) {
        apply_bounds(graph[stage], region);
        if (graph[stage].is_output()) region = cover(graph, stage, region).storage();
        name_region(graph[stage].name(), region, lowering, block.stmts);
        const Coverage coverage = cover(graph, stage, region);
        for (int i = 0; i < graph[stage].definitions(); ++i)
            block.stmts.push_back(check_indices(graph, stage, i, coverage.domains[i], lowering));
    });
    std::vector<Expr> values;
    for (const ExternalBuffer& buffer : lowering.program.buffers) {
        const auto needed = regions.find(graph.id(buffer.array->name));
        for (int d = 0; d < buffer.array->rank(); ++d) {
            const Interval nothing{index_constant(0), index_constant(-1)};
            const auto shape = proposed_shape(
                *buffer.array, d, needed == regions.end() ? nothing : needed->second[d]);
            values.insert(values.end(), shape.begin(), shape.end());
        }
    }
    block.stmts.push_back(lowering.check(truth(false), {Failure::bounds_reported, "", {}}, values));
    return block;
}

}  // namespace tilewright::core
