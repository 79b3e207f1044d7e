#include "schedule/build_tree.h"

#include <map>
#include <set>

#include "ir/walk.h"
#include "program/bounds.h"
#include "schedule/nest.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// Passes recurse over stages that are computed within one another.
constexpr size_t max_nesting = 200;

/// A place in the tree: within the first `depth` loops of `stage`, or at the root.
struct Site {
    std::optional<int> stage;
    size_t depth = 0;

    auto operator<=>(const Site&) const = default;
};

struct StagePlan {
    std::vector<const Directive*> directives;
    Nest nest;
    /// Absent for a stage that is inlined.
    std::optional<Site> compute;
    /// The stages that are computed and whose statements evaluate or read this one.
    std::set<int> readers;
};

template <typename Action>
const Directive* last(const StagePlan& plan) {
    const Directive* found = nullptr;
    for (const Directive* directive : plan.directives) {
        if (std::holds_alternative<Action>(directive->action)) found = directive;
    }
    return found;
}

/// Drops each `compute_inline`, with the placements that it undoes.
void apply_inlining(std::vector<const Directive*>& directives) {
    std::vector<const Directive*> kept;
    for (const Directive* directive : directives) {
        if (!std::holds_alternative<ComputeInline>(directive->action)) {
            kept.push_back(directive);
            continue;
        }
        std::erase_if(kept, [](const Directive* earlier) {
            return std::holds_alternative<ComputeAt>(earlier->action) ||
                   std::holds_alternative<StoreAt>(earlier->action);
        });
    }
    directives = std::move(kept);
}

class TreeBuilder {
public:
    TreeBuilder(const StageGraph& graph, const Directives& directives)
        : graph_(graph), plans_(graph.size()), unbounded_(find_unbounded_readers(graph)) {
        // A directive on a stage that the output does not use has nothing to change.
        for (const Directive& directive : directives) {
            if (const auto id = graph.find(directive.stage))
                plans_[*id].directives.push_back(&directive);
        }
        for (int id = graph.outputs()[0]; id >= 0; --id) {
            find_readers(id);
            if (!graph[id].is_input()) place(id);
        }
    }

    Tree tree() const { return at_site({}, {}); }

private:
    Symbol name(int id) const { return graph_[id].name(); }

    void find_readers(int id) {
        for (const int consumer : graph_[id].consumers) {
            const StagePlan& other = plans_[consumer];
            plans_[id].readers.merge(other.compute ? std::set{consumer} : std::set(other.readers));
        }
    }

    void place(int id) {
        StagePlan& plan = plans_[id];
        apply_inlining(plan.directives);
        plan.nest = build_nest(*graph_[id].array, plan.directives);
        check_factors(plan);
        const Directive* compute = last<ComputeAt>(plan);
        const Directive* store = last<StoreAt>(plan);
        if (id == graph_.outputs()[0]) return place_output(id, compute, store);
        if (compute == nullptr) return check_inlined(id);
        if (unbounded_[id]) {
            fail(compute->where,
                 "cannot store `{}`: `{}` reads it at an unbounded coordinate ({})\n"
                 "  clamp the coordinate, or leave `{}` inlined",
                 name(id), name(*unbounded_[id]), graph_[*unbounded_[id]].array->where.to_string(),
                 name(id));
        }

        const Site site = resolve(id, std::get<ComputeAt>(compute->action).level, compute->where);
        check_reads(id, site, compute->where);
        plan.compute = site;
        computed_[site].insert(id);
        if (store == nullptr) {
            stored_[site].insert(id);
            return;
        }
        const Site home = resolve(id, std::get<StoreAt>(store->action).level, store->where);
        check_storage(id, home, store->where);
        stored_[home].insert(id);
    }

    void place_output(int id, const Directive* compute, const Directive* store) {
        const auto refuse = [&](const Directive* directive) {
            fail(directive->where, "`{}` is the output, so it is computed and stored at the root",
                 name(id));
        };
        if (compute && !std::get<ComputeAt>(compute->action).level.is_root()) refuse(compute);
        if (store && !std::get<StoreAt>(store->action).level.is_root()) refuse(store);
        plans_[id].compute = Site{};
        computed_[Site{}].insert(id);
    }

    void check_factors(const StagePlan& plan) const {
        for (const Directive* directive : plan.directives) {
            Expr factor;
            if (const auto* split = std::get_if<Split>(&directive->action)) factor = split->factor;
            if (const auto* mark = std::get_if<Mark>(&directive->action)) factor = mark->factor;
            if (!factor) continue;
            for (const Expr& var : find_all(factor, Op::Var)) {
                const auto& parameters = graph_.program().parameters;
                if (std::ranges::count(parameters, var->name, &Parameter::name) != 0) continue;
                fail(directive->where, "a split factor cannot use `{}`, which is not a parameter",
                     var->name);
            }
        }
    }

    /// Splits, fuses and reorders are harmless without loops. The rest promise something.
    void check_inlined(int id) const {
        for (const Directive* directive : plans_[id].directives) {
            if (std::holds_alternative<Split>(directive->action) ||
                std::holds_alternative<Fuse>(directive->action) ||
                std::holds_alternative<Reorder>(directive->action)) {
                continue;
            }
            fail(directive->where,
                 "`{0}` is inlined, so it has no loops or storage to schedule\n"
                 "  add {0}.compute_root() or {0}.compute_at(...)",
                 name(id));
        }
    }

    Site resolve(int id, const Level& level, const SourceLocation& where) const {
        if (level.is_root()) return {};
        const auto host = graph_.find(level.stage);
        if (!host || *host <= id) {
            fail(where, "cannot place `{}` in a loop of `{}`, which does not use it", name(id),
                 level.stage);
        }
        if (!plans_[*host].compute) {
            fail(where,
                 "cannot place `{0}` in a loop of `{1}`, which is inlined and has no loops\n"
                 "  add {1}.compute_root() or {1}.compute_at(...)",
                 name(id), level.stage);
        }
        // Lanes cannot each have storage, so a site within a vector loop moves just outside it.
        const Nest& nest = plans_[*host].nest;
        const Site site{
            host, std::min(nest.find(level.stage, level.loop, where) + 1, nest.outside_vector())};
        if (path(site).size() > max_nesting) {
            fail(where, "more than {} stages are computed within one another", max_nesting);
        }
        return site;
    }

    /// `site`, the site where its stage is computed, and so on to the root.
    std::vector<Site> path(Site site) const {
        std::vector<Site> sites{site};
        while (sites.back().stage) sites.push_back(*plans_[*sites.back().stage].compute);
        return sites;
    }

    bool encloses(const Site& outer, const Site& inner) const {
        return std::ranges::any_of(path(inner), [&](const Site& site) {
            return site.stage == outer.stage && site.depth >= outer.depth;
        });
    }

    Site statement_site(int id) const { return {id, plans_[id].nest.loops.size()}; }

    std::string spell(const Site& site) const {
        if (!site.stage) return "compute_root()";
        if (site.depth == 0) return spell(*plans_[*site.stage].compute);
        const Nest& nest = plans_[*site.stage].nest;
        return fmt::format("compute_at({}, {})", name(*site.stage),
                           nest.tiling.axes[nest.loops[site.depth - 1].axis].name);
    }

    void check_reads(int id, const Site& site, const SourceLocation& where) const {
        const std::set<int>& readers = plans_[id].readers;
        const auto escapes = [&](const Site& from) {
            return std::ranges::find_if(
                readers, [&](int reader) { return !encloses(from, statement_site(reader)); });
        };
        const auto outsider = escapes(site);
        if (outsider == readers.end()) return;
        Site legal{*readers.begin(), plans_[*readers.begin()].nest.outside_vector()};
        while (escapes(legal) != readers.end()) {
            legal = legal.depth > 0 ? Site{legal.stage, legal.depth - 1}
                                    : *plans_[*legal.stage].compute;
        }
        fail(where,
             "cannot schedule `{0}` with {1}\n"
             "  `{2}` reads it outside that loop ({3})\n"
             "  the innermost place that serves every reader is {0}.{4}",
             name(id), spell(site), name(*outsider), graph_[*outsider].array->where.to_string(),
             spell(legal));
    }

    void check_storage(int id, const Site& home, const SourceLocation& where) const {
        const Site& site = *plans_[id].compute;
        if (!encloses(home, site)) {
            fail(where,
                 "the storage of `{}` must enclose the place where it is computed, {}\n"
                 "  store it at that loop or at one outside it",
                 name(id), spell(site));
        }
        for (const Site& step : path(site)) {
            if (!step.stage) return;
            const Nest& nest = plans_[*step.stage].nest;
            const size_t outermost = step.stage == home.stage ? home.depth : 0;
            for (size_t depth = step.depth; depth > outermost; --depth) {
                if (nest.loops[depth - 1].kind != LoopKind::parallel) continue;
                fail(where,
                     "cannot store `{0}` outside the parallel loop `{2}` of `{1}`\n"
                     "  one iteration would overwrite values of `{0}` while another reads them\n"
                     "  try {0}.store_at({1}, {2})",
                     name(id), name(*step.stage),
                     nest.tiling.axes[nest.loops[depth - 1].axis].name);
            }
            if (step.stage == home.stage) return;
        }
    }

    /// `inner`, after what is computed at `site` and within what is stored there.
    Tree at_site(const Site& site, Tree inner) const {
        if (const auto here = computed_.find(site); here != computed_.end()) {
            Sequence sequence;
            for (const int id : here->second) sequence.children.push_back(compute(id));
            if (inner) sequence.children.push_back(inner);
            inner = make_tree(std::move(sequence));
        }
        if (const auto here = stored_.find(site); here != stored_.end()) {
            inner = make_tree(Storage{{here->second.begin(), here->second.end()}, inner});
        }
        return inner;
    }

    Tree compute(int id) const {
        const Nest& nest = plans_[id].nest;
        Tree body = at_site(statement_site(id), make_tree(statement(id)));
        std::vector<Loop> band;
        for (size_t depth = nest.loops.size(); depth-- > 0;) {
            band.insert(band.begin(), nest.loops[depth]);
            const Site site{id, depth};
            if (depth > 0 && !computed_.contains(site) && !stored_.contains(site)) continue;
            body = at_site(site, make_tree(Band{std::exchange(band, {}), body}));
        }
        return make_tree(Compute{id, nest.tiling, body});
    }

    Statement statement(int id) const {
        const StagePlan& plan = plans_[id];
        Statement result{last<StreamStores>(plan) != nullptr};
        for (const Directive* directive : plan.directives) {
            const auto* ahead = std::get_if<PrefetchAhead>(&directive->action);
            if (ahead == nullptr) continue;
            const auto array = graph_.find(ahead->array);
            if (!array) fail(directive->where, "`{}` does not read `{}`", name(id), ahead->array);
            const StagePlan& source = plans_[*array];
            if (!source.readers.contains(id) || !(source.compute || graph_[*array].is_input())) {
                fail(directive->where,
                     "cannot prefetch `{}`: `{}` does not load from it\n"
                     "  prefetch in a stage that does, directly or through inlined stages",
                     ahead->array, name(id));
            }
            const Loop& loop =
                plan.nest.loops[plan.nest.find(name(id), ahead->loop, directive->where)];
            result.prefetches.push_back({*array, loop.axis, ahead->distance});
        }
        return result;
    }

    const StageGraph& graph_;
    std::vector<StagePlan> plans_;
    std::vector<std::optional<int>> unbounded_;
    std::map<Site, std::set<int>> computed_;
    std::map<Site, std::set<int>> stored_;
};

}  // namespace

Tree build_tree(const StageGraph& graph, const Directives& directives) {
    return TreeBuilder(graph, directives).tree();
}

}  // namespace tilewright::core
