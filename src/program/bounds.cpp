#include "program/bounds.h"

#include "ir/simplify.h"
#include "ir/solve.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// Intervals bound a sum's terms one by one, which is loose where two of them move against each
/// other. These are other spellings of `index`, in which such terms have cancelled.
std::vector<Expr> cancelled_forms(const Expr& index) {
    std::vector<Expr> forms;
    const Affine form = affine(index);
    for (const auto& [atom, factor] : form.terms) {
        const auto opposed_multiple = [&](const Expr& part) {
            for (const Affine::Term& inner : affine(part).terms) {
                const auto match = std::ranges::find(form.terms, inner.atom, &Affine::Term::atom);
                if (match == form.terms.end()) continue;
                const int64_t times = match->factor / inner.factor;
                if ((times < 0) != (factor < 0)) return times;
            }
            return int64_t{0};
        };
        if (atom->op == Op::Div && constant_divisor(atom)) {
            // `x - x / 8 * 8` is `x % 8`.
            const Expr& whole = atom[0];
            if (const int64_t times = opposed_multiple(whole))
                forms.push_back(index + (((atom * atom[1]) + (whole % atom[1]) - whole) * times));
        } else if ((atom->op == Op::Min || atom->op == Op::Max) &&
                   (opposed_multiple(atom[0]) != 0 || opposed_multiple(atom[1]) != 0)) {
            // `min(x + 3, n) - x` is `min(3, n - x)`.
            const auto with = [&](const Expr& side) { return index + ((side - atom) * factor); };
            const Op op = (atom->op == Op::Min) == (factor > 0) ? Op::Min : Op::Max;
            forms.push_back(make(op, index_type, {with(atom[0]), with(atom[1])}));
        }
    }
    constexpr Range cannot_overflow{-(Wide{1} << 60), Wide{1} << 60};
    std::erase_if(forms, [&](const Expr& e) { return !cannot_overflow.contains(e->range); });
    return forms;
}

/// Bounds the coordinates of a definition over the iterations of a domain that pass its guards.
class Accesses {
public:
    Accesses(const StageGraph& graph, const Definition& definition, const Box& domain)
        : guards_(definition.guards),
          bound_(graph.intervals(definition, trimmed(graph, definition, domain))) {}

    /// Widens `box`, which may have no sides yet.
    void add(const std::vector<Expr>& coordinates, Box& box) {
        for (size_t d = 0; d < coordinates.size(); ++d) {
            const Interval side = guarded(coordinates[d]);
            if (box.size() == d) box.push_back(side);
            box[d] = hull(box[d], side);
        }
    }

private:
    static Box trimmed(const StageGraph& graph, const Definition& definition, Box domain) {
        if (definition.guards.empty()) return domain;
        IntervalAnalysis bound = graph.intervals(definition, domain);
        for (const Expr& guard : definition.guards) {
            for (size_t i = 0; i < domain.size(); ++i) {
                const auto solved = solve_exactly(guard, definition.axes[i]);
                if (!solved) continue;
                const Interval& limit = bound(solved->limit);
                if (solved->is_upper) domain[i].hi = min(domain[i].hi, limit.hi);
                if (!solved->is_upper) domain[i].lo = max(domain[i].lo, limit.lo);
            }
        }
        return domain;
    }

    /// `x + r` is at most `n - 1` under the guard `x + r < n`, which no range of `x` or `r` shows.
    Interval guarded(const Expr& index) {
        Interval side = bound_(index);
        for (const Expr& form : cancelled_forms(index)) {
            const Interval& other = bound_(form);
            side = {max(side.lo, other.lo), min(side.hi, other.hi)};
        }
        for (const Expr& guard : guards_) {
            const int64_t times = cancelling_multiple(index, guard);
            if (times > 0) side.hi = min(side.hi, bound_(index - (guard * times)).hi);
            if (times < 0) side.lo = max(side.lo, bound_(index - (guard * times)).lo);
        }
        return side;
    }

    /// The multiple of `guard` that takes from `index` the moving terms that they share, or 0.
    int64_t cancelling_multiple(const Expr& index, const Expr& guard) const {
        const Affine form = affine(index);
        int64_t times = 0;
        std::vector<Expr> shared;
        bool shares_all = true;
        for (const auto& [atom, factor] : affine(guard).terms) {
            if (is_fixed(atom)) continue;
            const auto match = std::ranges::find(form.terms, atom, &Affine::Term::atom);
            shares_all &= match != form.terms.end();
            if (match == form.terms.end()) continue;
            if (match->factor % factor != 0) return 0;
            if (times != 0 && times != match->factor / factor) return 0;
            times = match->factor / factor;
            shared.push_back(atom);
        }
        // The guard has already trimmed the range of a lone axis.
        const bool is_lone_axis = shared.size() == 1 && shared[0]->op == Op::Var;
        return shares_all || !is_lone_axis ? times : 0;
    }

    /// Only axes are variables of the index type.
    static bool is_fixed(const Expr& e) {
        return std::ranges::none_of(find_all(e, Op::Var),
                                    [](const Expr& var) { return is_index(var->type); });
    }

    const std::vector<Expr>& guards_;
    IntervalAnalysis bound_;
};

void add_all_reads(const StageGraph& graph, int stage, const Coverage& coverage, int first,
                   Regions& regions) {
    for (int i = 0; i < graph[stage].definitions(); ++i) {
        add_reads(graph, {stage, i, coverage.domains[i]}, first, regions);
    }
}

Interval any_coordinate() {
    return {index_constant(INT32_MIN), index_constant(INT32_MAX)};
}

bool reads_itself_irregularly(const GraphNode& node, const Definition& update) {
    const auto pure_axes = std::span(update.axes).subspan(update.reduction.size());
    const auto follows_region = [&](const Expr& e) {
        return std::ranges::any_of(pure_axes,
                                   [&](const Expr& axis) { return uses(e, axis->name); });
    };
    const auto is_irregular = [&](const Expr& e) {
        return std::ranges::any_of(find_all(e, Op::Cast), follows_region);
    };
    return std::ranges::any_of(update.guards, is_irregular) ||
           std::ranges::any_of(update.reads, [&](const Expr& read) {
               return read->name == node.name() && std::ranges::any_of(read->args, is_irregular);
           });
}

/// What one update does to compute a region of its stage.
struct UpdateReach {
    Box domain;
    /// Has no sides if the update does not read the stage.
    Box read;
    Box touched;
};

UpdateReach reach_of(const StageGraph& graph, int stage, const Definition& update,
                     const Box& region) {
    UpdateReach reach{update.reduction, {}, {}};
    // Bounds on irregular coordinates need not shrink with the region, so they ignore it.
    Box anywhere = update.reduction;
    for (size_t d = 0; d < region.size(); ++d) {
        if (!update.pure_axes[d]) continue;
        reach.domain.push_back(region[d]);
        anywhere.push_back(any_coordinate());
    }
    Accesses accesses(graph, update,
                      reads_itself_irregularly(graph[stage], update) ? anywhere : reach.domain);
    for (const Expr& call : update.reads) {
        if (call->name == graph[stage].name()) accesses.add(call->args, reach.read);
    }
    reach.touched = reach.read;
    accesses.add(update.coordinates, reach.touched);
    for (size_t d = 0; d < region.size(); ++d) {
        if (update.pure_axes[d]) reach.touched[d] = region[d];
    }
    return reach;
}

Regions propagate(const StageGraph& graph, Regions pending, int first, const RegionHook& hook) {
    Regions done;
    while (!pending.empty()) {
        auto next = pending.extract(std::prev(pending.end()));
        const int id = next.key();
        if (!graph[id].is_input()) {
            if (hook) hook(id, next.mapped());
            if (!graph[id].is_output()) apply_bounds(graph[id], next.mapped());
            add_all_reads(graph, id, cover(graph, id, next.mapped()), first, pending);
        }
        done.insert(std::move(next));
    }
    return done;
}

/// Bounds this wide come from a type, not from the algorithm.
bool is_unbounded(const Interval& side) {
    constexpr Wide huge = Wide{1} << 30;
    return side.lo->range.hi <= -huge || side.hi->range.lo >= huge;
}

[[noreturn]] void refuse_unbounded(const StageGraph& graph, int reader, int source, size_t d) {
    const Array& array = *graph[source].array;
    fail(graph[reader].array->where,
         "`{}` reads `{}` at an unbounded coordinate in dimension {} (`{}`)\n"
         "  the coordinate depends on data that can take any value\n"
         "  clamp it, or give `{}` a boundary condition such as repeat_edge",
         graph[reader].name(), array.name, d, array.axes[d], array.name);
}

void check_updates_are_bounded(const GraphNode& node, const Coverage& coverage) {
    for (int i = node.definitions() - 1; i > 0; --i) {
        for (int d = 0; d < node.array->rank(); ++d) {
            if (node.definition(i).pure_axes[d] || !is_unbounded(coverage.touched[i][d])) continue;
            fail(node.definition(i).where,
                 "`{}` touches `{}` at an unbounded coordinate in dimension {} (`{}`)\n"
                 "  the coordinate depends on data that can take any value\n"
                 "  clamp it",
                 node.label(i), node.name(), d, node.array->axes[d]);
        }
    }
}

}  // namespace

void add_reads(const StageGraph& graph, const Work& work, int first, Regions& regions) {
    const Definition& definition = graph[work.stage].definition(work.definition);
    Accesses accesses(graph, definition, work.domain);
    for (const Expr& read : definition.reads) {
        const int producer = graph.id(read->name);
        if (producer >= first && producer != work.stage)
            accesses.add(read->args, regions[producer]);
    }
}

Expr has_points(const Box& box) {
    std::vector<Expr> conditions;
    for (const Interval& side : box) conditions.push_back(at_most(side.lo, side.hi));
    return all_of(conditions);
}

Expr contains(const Box& outer, const Box& inner) {
    std::vector<Expr> conditions;
    for (size_t d = 0; d < outer.size(); ++d) {
        conditions.push_back(at_most(outer[d].lo, inner[d].lo));
        conditions.push_back(at_most(inner[d].hi, outer[d].hi));
    }
    return all_of(conditions);
}

void apply_bounds(const GraphNode& stage, Box& region) {
    for (const auto& [d, bound] : stage.bounds) region[d] = bound;
}

Box Coverage::storage() const {
    Box box = touched.front();
    for (const Box& other : touched) {
        for (size_t d = 0; d < box.size(); ++d) box[d] = hull(box[d], other[d]);
    }
    return box;
}

Coverage cover(const StageGraph& graph, int stage, const Box& region) {
    const GraphNode& node = graph[stage];
    Coverage coverage{std::vector<Box>(node.definitions()), std::vector<Box>(node.definitions())};
    Box needed = region;
    for (int i = node.definitions() - 1; i > 0; --i) {
        UpdateReach reach = reach_of(graph, stage, node.definition(i), needed);
        // An output's buffer must hold all that is touched, which is checked on entry.
        for (size_t d = 0; d < reach.read.size() && !node.is_output(); ++d) {
            if (!node.definition(i).pure_axes[d]) needed[d] = hull(needed[d], reach.read[d]);
        }
        coverage.domains[i] = std::move(reach.domain);
        coverage.touched[i] = std::move(reach.touched);
    }
    coverage.domains[0] = coverage.touched[0] = std::move(needed);
    return coverage;
}

Regions infer_regions(const StageGraph& graph, const std::vector<Work>& work, int first,
                      const RegionHook& hook) {
    Regions pending;
    for (const Work& part : work) add_reads(graph, part, first, pending);
    return propagate(graph, std::move(pending), first, hook);
}

Regions infer_regions(const StageGraph& graph, const RegionHook& hook) {
    Regions pending;
    for (const int output : graph.outputs()) pending[output] = graph.buffer_box(output);
    return propagate(graph, std::move(pending), 0, hook);
}

std::vector<std::optional<int>> find_unbounded_readers(const StageGraph& graph) {
    std::vector<std::optional<int>> readers(graph.size());
    std::vector<std::set<size_t>> unbounded(graph.size());

    for (int stage = graph.size() - 1; stage >= graph.first_stage(); --stage) {
        // Only whether a dimension is bounded matters, so each stage starts afresh.
        Box region = graph.buffer_box(stage);
        for (const size_t d : unbounded[stage]) region[d] = any_coordinate();
        const Coverage coverage = cover(graph, stage, region);
        check_updates_are_bounded(graph[stage], coverage);
        Regions reads;
        add_all_reads(graph, stage, coverage, 0, reads);
        for (const auto& [producer, box] : reads) {
            const GraphNode& source = graph[producer];
            for (size_t d = 0; d < box.size(); ++d) {
                if (!is_unbounded(box[d])) continue;
                const int origin = readers[stage].value_or(stage);
                if (source.is_input() || source.is_output() || source.is_time_level() ||
                    !source.is_pointwise()) {
                    refuse_unbounded(graph, origin, producer, d);
                }
                unbounded[producer].insert(d);
                readers[producer] = origin;
            }
        }
    }
    return readers;
}

}  // namespace tilewright::core
