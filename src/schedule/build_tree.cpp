#include "schedule/build_tree.h"

#include <ranges>
#include <utility>

#include "program/iteration.h"
#include "schedule/placement.h"
#include "schedule/staging.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

LoopAlignStrategy alignment_of(const ComputeWith& with, Symbol loop) {
    LoopAlignStrategy chosen = LoopAlignStrategy::Auto;
    for (const auto& [name, alignment] : with.alignments) {
        if (name == loop) return alignment;
        if (name.empty()) chosen = alignment;
    }
    return chosen;
}

Tree in_sequence(std::vector<Tree> children) {
    return children.size() == 1 ? children.front() : make_tree(Sequence{std::move(children)});
}

class TreeBuilder {
public:
    TreeBuilder(const StageGraph& graph, const std::vector<StagePlan>& plans,
                const Placement& placement)
        : graph_(graph),
          plans_(plans),
          placement_(placement),
          sites_(placement.sites),
          steps_(graph) {}

    /// All that is at the root, and runs once for each time that `step` does, or else just once.
    Tree root(std::optional<int> step = {}) const {
        std::vector<Tree> children;
        for (const Instance& instance : std::views::reverse(placement_.computed.at({}))) {
            const int stage = instance.stages.front().stage;
            check_repeated_alike(instance);
            if (steps_.repeating(stage) == step) {
                children.push_back(compute(instance));
            } else if (steps_.around(stage) == step && graph_[stage].stage->feedback) {
                children.push_back(make_tree(Repeat{stage, root(stage)}));
            }
        }
        Storage storage{{}, make_tree(Sequence{std::move(children)})};
        if (const auto here = placement_.stored.find({}); here != placement_.stored.end()) {
            // What one step has stored is of no use to the next.
            std::ranges::copy_if(
                std::views::reverse(here->second), std::back_inserter(storage.stages),
                [&](const Storage::Entry& entry) { return steps_.around(entry.stage) == step; });
        }
        return storage.stages.empty() ? storage.body : make_tree(std::move(storage));
    }

private:
    void check_repeated_alike(const Instance& instance) const {
        const int first = instance.stages.front().stage;
        for (const Compute::Entry& other : instance.stages) {
            if (steps_.repeating(other.stage) == steps_.repeating(first)) continue;
            fail(graph_[other.stage].where,
                 "`{}` and `{}` cannot share loops: `iterate` repeats one without the other",
                 graph_[first].name(), graph_[other.stage].name());
        }
    }

    /// `inner`, after what is fetched and computed at `site`, and within what is stored there.
    Tree at_site(const Site& site, Tree inner, std::vector<Tree> children) const {
        if (const auto here = placement_.computed.find(site); here != placement_.computed.end()) {
            for (const Instance& instance : std::views::reverse(here->second)) {
                children.push_back(compute(instance));
            }
        }
        if (!children.empty()) {
            if (inner) children.push_back(inner);
            inner = make_tree(Sequence{std::move(children)});
        }
        if (const auto here = placement_.stored.find(site); here != placement_.stored.end()) {
            inner = make_tree(Storage{{here->second.rbegin(), here->second.rend()}, inner});
        }
        return inner;
    }

    Tree compute(const Instance& instance) const {
        std::vector<Tree> steps;
        for (const std::vector<size_t>& runs : instance.runs) {
            const Team& team = instance.unit->teams[steps.size()];
            std::span<const size_t> unused = runs;
            steps.push_back(team.size() > 1 ? walk(runs) : branches(plan_of(team.front()), unused));
        }
        return make_tree(Compute{instance.stages, in_sequence(std::move(steps))});
    }

    const LoopPlan& plan_of(const Sharer& sharer) const {
        return plans_[sharer.definition.stage].definitions[sharer.definition.index];
    }

    /// Takes a run from `unused` for each way through the specializations.
    Tree branches(const LoopPlan& plan, std::span<const size_t>& unused) const {
        std::vector<Tree> sides;
        sides.reserve(plan.specializations.size());
        for (const LoopPlan& special : plan.specializations)
            sides.push_back(branches(special, unused));
        Tree tree;
        if (const Directive* stop = last_of<SpecializeFail>(plan.directives)) {
            tree = make_tree(Stop{std::get<SpecializeFail>(stop->action).message, stop->where});
        } else {
            tree = walk(std::exchange(unused, unused.subspan(1)).first(1));
        }
        for (size_t i = sides.size(); i-- > 0;) {
            tree = make_tree(Branch{plan.specializations[i].condition, sides[i], tree});
        }
        return tree;
    }

    Tree walk(std::span<const size_t> runs) const {
        Walk result;
        for (const size_t run : runs) {
            const auto [stage, index] = sites_[run].definition;
            check_staging(graph_, placement_, run);
            result.members.push_back({stage, index, sites_[run].nest.tiling});
        }
        result.body = from_site({runs.begin(), runs.end()}, 0);
        result.is_skewed =
            runs.size() == 1 && last_of<Skew>(sites_[runs[0]].plan->directives) != nullptr;
        return make_tree(std::move(result));
    }

    /// All that lies within the first `depth` loops, which `runs` share.
    Tree from_site(const std::vector<size_t>& runs, size_t depth) const {
        std::map<size_t, std::vector<size_t>> parties;
        std::vector<Tree> fetches;
        for (const size_t run : runs) {
            parties[*sites_.at(run, depth + 1).run].push_back(run);
            add_fetches(sites_[run], depth, fetches);
        }
        std::vector<Tree> parts;
        for (const auto& [leader, party] : parties) {
            parts.push_back(next_loop(party, depth));
            if (parties.size() == 1) continue;
            Focus focus{{}, parts.back()};
            for (const size_t run : party) focus.stages.push_back(sites_[run].definition.stage);
            parts.back() = make_tree(std::move(focus));
        }
        Tree inner = in_sequence(std::move(parts));
        for (const size_t run : runs) {
            std::vector<Packed::Entry> packs = packs_at(graph_, placement_, run, depth);
            if (!packs.empty()) inner = make_tree(Packed{std::move(packs), inner});
        }
        return at_site(sites_.at(runs.front(), depth), inner, std::move(fetches));
    }

    Tree next_loop(const std::vector<size_t>& runs, size_t depth) const {
        const Run& leader = sites_[runs.front()];
        if (depth == leader.nest.loops.size()) return make_tree(statement(leader));
        Band band{{leader.nest.loops[depth]}, from_site(runs, depth + 1)};
        for (const size_t run : std::span(runs).subspan(1)) {
            const Run& partner = sites_[run];
            const Loop& loop = partner.nest.loops[depth];
            const auto& with =
                std::get<ComputeWith>(last_of<ComputeWith>(partner.plan->directives)->action);
            band.partners.push_back({partner.definition.stage, loop.axis,
                                     sites_[*partner.leader].definition.stage,
                                     alignment_of(with, partner.nest.tiling.axes[loop.axis].name)});
        }
        if (const auto* inner = std::get_if<Band>(&band.body->kind); inner && runs.size() == 1) {
            band.loops.insert(band.loops.end(), inner->loops.begin(), inner->loops.end());
            band.body = Tree(inner->body);
        }
        return make_tree(std::move(band));
    }

    size_t find_loop(const Run& run, Symbol loop, const SourceLocation& where) const {
        return run.nest.find(graph_[run.definition.stage].label(run.definition.index), loop, where);
    }

    void add_fetches(const Run& run, size_t depth, std::vector<Tree>& fetches) const {
        for (const Directive* directive : run.plan->directives) {
            const auto* fetch = std::get_if<PrefetchRegion>(&directive->action);
            if (fetch == nullptr) continue;
            const size_t at = find_loop(run, fetch->at, directive->where);
            const size_t from = find_loop(run, fetch->from, directive->where);
            if (from > at) {
                fail(directive->where, "cannot prefetch at `{}` for `{}`, which lies within it",
                     fetch->at, fetch->from);
            }
            const Expr offset =
                fixed_index(graph_, fetch->offset, "a prefetch's offset", directive->where);
            const auto array = graph_.find(fetch->array);
            if (!array || from >= depth || depth != std::min(at + 1, run.nest.outside_vector()))
                continue;
            fetches.push_back(
                make_tree(Fetch{*array, run.definition.stage, run.nest.loops[from].axis, offset}));
        }
    }

    Statement statement(const Run& run) const {
        const Symbol name = graph_[run.definition.stage].name();
        const auto conflicts = [](const Loop& loop) {
            return loop.kind == LoopKind::parallel && !loop.coincident;
        };
        Statement result{last_of<StreamStores>(run.plan->directives) != nullptr,
                         std::ranges::any_of(run.nest.loops, conflicts)};
        for (const Directive* directive : run.plan->directives) {
            const auto* ahead = std::get_if<PrefetchAhead>(&directive->action);
            if (ahead == nullptr) continue;
            const auto array = graph_.find(ahead->array);
            if (!array) fail(directive->where, "`{}` does not read `{}`", name, ahead->array);
            if (!placement_.readers[*array].contains(run.definition) ||
                (sites_.runs_of(*array).empty() && !graph_[*array].is_input())) {
                fail(directive->where,
                     "cannot prefetch `{}`: `{}` does not load from it\n"
                     "  prefetch in a stage that does, directly or through inlined stages",
                     ahead->array, name);
            }
            const Loop& loop = run.nest.loops[find_loop(run, ahead->loop, directive->where)];
            result.prefetches.push_back({*array, loop.axis, ahead->distance});
        }
        return result;
    }

    const StageGraph& graph_;
    const std::vector<StagePlan>& plans_;
    const Placement& placement_;
    const Sites& sites_;
    const Steps steps_;
};

}  // namespace

Tree build_tree(const StageGraph& graph, const Directives& directives) {
    const std::vector<StagePlan> plans = plan_stages(graph, directives);
    const std::vector<Unit> units = order_units(graph, plans);
    const Placement placement = place_stages(graph, plans, units);
    return TreeBuilder(graph, plans, placement).root();
}

}  // namespace tilewright::core
