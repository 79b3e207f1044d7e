#include "schedule/placement.h"

#include <ranges>

#include "program/bounds.h"
#include "schedule/legality.h"
#include "support/error.h"
#include "support/overloaded.h"

namespace tilewright::core {
namespace {

const Level* level_of(const Directive& directive) {
    return std::visit(
        [](const auto& action) -> const Level* {
            if constexpr (requires { action.level; }) return &action.level;
            return nullptr;
        },
        directive.action);
}

/// Whether a directive promises something that a stage without loops and storage cannot give.
bool needs_loops(const Directive& directive, bool has_updates) {
    return std::visit(
        Overloaded{
            [&](const Mark& mark) { return !has_updates || mark.kind != LoopKind::unrolled; },
            [](const StreamStores&) { return true; },
            [](const OnHexagon&) { return true; },
            [](const PrefetchAhead&) { return true; },
            [](const PrefetchRegion&) { return true; },
            [](const SpecializeFail&) { return true; },
            [](const Pad&) { return true; },
            [](const Pack&) { return true; },
            [&](const auto&) { return level_of(directive) != nullptr; },
        },
        directive.action);
}

/// The sites that a level names. Each says whether it was meant to be within a vector loop.
using Candidates = std::map<Site, bool>;

std::set<Site> sites_of(const Candidates& candidates) {
    const auto keys = std::views::keys(candidates);
    return {keys.begin(), keys.end()};
}

class Placer {
public:
    Placer(const StageGraph& graph, const std::vector<StagePlan>& plans)
        : graph_(graph),
          plans_(plans),
          unbounded_(find_unbounded_readers(graph)),
          result_{Sites(graph)} {
        result_.readers.resize(graph.size());
        for (const StagePlan& plan : plans) {
            for (const Directive* directive : plan.directives) {
                const Level* level = level_of(*directive);
                if (level == nullptr) continue;
                hosts_.insert(level->stage);
                if (!std::holds_alternative<ComputeWith>(directive->action))
                    hosting_loops_.insert(level->loop);
            }
        }
    }

    Placement place(const std::vector<Unit>& units) && {
        for (const Unit& unit : std::views::reverse(units)) {
            place(unit);
            for (const int stage : unit.stages) note_reads(stage);
        }
        return std::move(result_);
    }

private:
    Symbol name(int id) const { return graph_[id].name(); }
    const Sites& sites() const { return result_.sites; }
    bool is_inlined(int id) const { return sites().runs_of(id).empty(); }

    void note_reads(int stage) {
        for (int i = 0; i < graph_[stage].definitions(); ++i) {
            std::set<int> sources;
            for (const Expr& read : graph_[stage].definition(i).reads)
                sources.insert(graph_.id(read->name));
            sources.erase(stage);
            const std::set<DefinitionId> own =
                is_inlined(stage) ? result_.readers[stage] : std::set<DefinitionId>{{stage, i}};
            for (const int source : sources) result_.readers[source].insert(own.begin(), own.end());
        }
    }

    std::vector<size_t> reading_runs(int id) const {
        std::vector<size_t> runs;
        for (const DefinitionId& reader : result_.readers[id]) {
            for (const size_t run : sites().runs_of(reader.stage)) {
                if (sites()[run].definition == reader) runs.push_back(run);
            }
        }
        return runs;
    }

    void place(const Unit& unit) {
        const int first = unit.stages.front();
        const Candidates homes = compute_sites(first);
        for (const int other : std::span(unit.stages).subspan(1)) {
            if (sites_of(compute_sites(other)) == sites_of(homes) && !homes.empty()) continue;
            fail(where_of(other),
                 "`{}` and `{}` share loops, so they must be computed at one place", name(first),
                 name(other));
        }
        if (homes.empty()) return check_inlined(first);
        for (const auto& [site, in_vector] : homes) {
            result_.computed[site].push_back(instantiate(unit, site, in_vector));
        }
        for (const int stage : unit.stages) {
            if (!graph_[stage].is_output()) store(stage, sites_of(homes));
        }
    }

    const SourceLocation& where_of(int id) const {
        const Directive* compute = last_of<ComputeAt>(plans_[id].directives);
        return compute != nullptr ? compute->where : graph_[id].where;
    }

    /// None for a stage that is inlined.
    Candidates compute_sites(int id) const {
        const GraphNode& node = graph_[id];
        if (node.is_output() || node.is_time_level()) return root_site(id);
        const Directive* compute = last_of<ComputeAt>(plans_[id].directives);
        if (compute == nullptr && !must_have_loops(id)) return {};
        if (unbounded_[id]) {
            fail(where_of(id),
                 "cannot store `{}`: `{}` reads it at an unbounded coordinate ({})\n"
                 "  clamp the coordinate, or leave `{}` inlined",
                 name(id), name(*unbounded_[id]), graph_[*unbounded_[id]].where.to_string(),
                 name(id));
        }
        const std::vector<size_t> readers = reading_runs(id);
        Candidates candidates = compute != nullptr ? resolve(id, *compute) : Candidates();
        if (compute == nullptr) {
            for (const size_t run : readers)
                add_site(run, sites()[run].nest.loops.size(), candidates);
        }
        const std::set<Site> named = sites_of(candidates);
        Candidates used;
        for (const size_t run : readers) {
            const auto site = sites().find_around(sites().innermost(run), named);
            if (!site) refuse_outside_reader(id, *compute, run);
            used.emplace(*site, candidates.at(*site));
        }
        return used;
    }

    Candidates root_site(int id) const {
        for (const Directive* directive : plans_[id].directives) {
            const Level* level = level_of(*directive);
            if (!level || level->is_root() ||
                std::holds_alternative<ComputeWith>(directive->action) ||
                std::holds_alternative<Hoist>(directive->action))
                continue;
            if (graph_[id].is_time_level()) {
                fail(directive->where,
                     "`iterate` keeps all of `{}` from step to step, so it is computed and stored "
                     "at the root",
                     name(id));
            }
            fail(directive->where, "`{}` is {} output, so it is computed and stored at the root",
                 name(id), graph_.outputs().size() == 1 ? "the" : "an");
        }
        return {{Site{}, false}};
    }

    /// A stage with updates and no place is computed anew for each point of its readers. Where it
    /// needs only one element for that, and nobody asks for its loops, it is inlined.
    bool must_have_loops(int id) const {
        const auto asks = [](const Directive* directive) { return needs_loops(*directive, true); };
        return !graph_[id].updates.empty() &&
               (!graph_[id].is_pointwise() || hosts_.contains(name(id)) ||
                std::ranges::any_of(plans_[id].directives, asks));
    }

    void check_inlined(int id) const {
        // No run is left to read it if all have been specialized away.
        if (reading_runs(id).empty()) return;
        for (int i = 0; i < graph_[id].definitions(); ++i) {
            loops_of({id, i}, plans_[id].definitions[i].directives);
        }
        for (const Directive* directive : plans_[id].directives) {
            if (!needs_loops(*directive, !graph_[id].updates.empty())) continue;
            fail(directive->where,
                 "`{0}` is inlined, so it has no loops or storage to schedule\n"
                 "  add {0}.compute_root() or {0}.compute_at(...)",
                 name(id));
        }
    }

    void add_site(size_t run, size_t depth, Candidates& candidates) const {
        const size_t outside = sites()[run].nest.outside_vector();
        candidates.emplace(sites().at(run, std::min(depth, outside)), depth > outside);
    }

    Candidates resolve(int id, const Directive& directive) const {
        const Level& level = *level_of(directive);
        if (level.is_root()) return {{Site{}, false}};
        const auto host = graph_.find(level.stage);
        if (!host || graph_[*host].is_input() || !placed_before(*host, id)) {
            fail(directive.where, "cannot place `{}` in a loop of `{}`, which does not use it",
                 name(id), level.stage);
        }
        if (is_inlined(*host)) {
            fail(directive.where,
                 "cannot place `{0}` in a loop of `{1}`, which is inlined and has no loops\n"
                 "  add {1}.compute_root() or {1}.compute_at(...)",
                 name(id), level.stage);
        }
        Candidates candidates;
        const Run* tried = &sites()[sites().runs_of(*host).back()];
        for (const size_t run : sites().runs_of(*host)) {
            if (level.definition.value_or(sites()[run].definition.index) !=
                sites()[run].definition.index)
                continue;
            tried = &sites()[run];
            if (level.loop == outermost_loop()) add_site(run, 0, candidates);
            if (const auto at = tried->nest.position(level.loop))
                add_site(run, *at + 1, candidates);
        }
        if (candidates.empty()) {
            tried->nest.find(graph_[*host].label(tried->definition.index), level.loop,
                             directive.where);
            fail(directive.where, "`{}` has no such update", level.stage);
        }
        return candidates;
    }

    bool placed_before(int host, int id) const { return host > id || !is_inlined(host); }

    [[noreturn]] void refuse_outside_reader(int id, const Directive& compute,
                                            size_t outsider) const {
        std::vector<Site> common = sites().path(sites().innermost(outsider));
        for (const size_t run : reading_runs(id)) {
            const std::vector<Site> around = sites().path(sites().innermost(run));
            std::erase_if(common,
                          [&](const Site& site) { return std::ranges::count(around, site) == 0; });
        }
        const Level& level = *level_of(compute);
        const auto [stage, index] = sites()[outsider].definition;
        fail(compute.where,
             "cannot schedule `{0}` with compute_at({1}, {2})\n"
             "  `{3}` reads it outside that loop ({4})\n"
             "  the innermost place that serves every reader is {0}.{5}",
             name(id), level.stage, level.loop, graph_[stage].label(index),
             graph_[stage].definition(index).where.to_string(), sites().spell(common.front()));
    }

    Nest loops_of(DefinitionId id, const DirectiveList& directives,
                  const Nest* lanes_of = nullptr) const {
        return check_order(graph_, id.stage, id.index,
                           build_nest(graph_, id.stage, id.index, directives, lanes_of));
    }

    Instance instantiate(const Unit& unit, const Site& site, bool in_vector) {
        Instance instance{&unit, {}, {}};
        for (const int stage : unit.stages) {
            instance.stages.push_back({stage, true, plans_[stage].storage.sizes});
        }
        // A copy, since adding runs moves them.
        const std::optional<Nest> host =
            in_vector ? std::optional(sites()[*site.run].nest) : std::nullopt;
        for (const Team& team : unit.teams) {
            std::vector<size_t>& runs = instance.runs.emplace_back();
            for (const Sharer& sharer : team) {
                const auto [stage, index] = sharer.definition;
                add_runs(sharer, plans_[stage].definitions[index], site,
                         host && team.size() == 1 ? &*host : nullptr, runs);
            }
        }
        return instance;
    }

    void add_runs(const Sharer& sharer, const LoopPlan& plan, const Site& site,
                  const Nest* lanes_of, std::vector<size_t>& runs) {
        for (const LoopPlan& special : plan.specializations)
            add_runs(sharer, special, site, lanes_of, runs);
        if (const Directive* stop = last_of<SpecializeFail>(plan.directives)) {
            if (!plan.specializations.empty()) return;
            fail(stop->where, "specialize_fail must follow a specialization");
        }
        Run run{sharer.definition, &plan, loops_of(sharer.definition, plan.directives, lanes_of),
                site};
        if (sharer.directive != nullptr) {
            run.leader = runs[sharer.follows];
            run.shared = shared_depth(run, sites()[*run.leader], *sharer.directive);
        }
        runs.push_back(result_.sites.add(std::move(run), where_of(sharer.definition.stage)));
    }

    /// Whether a serial loop only walks a row of vectors, which is faster left whole.
    bool steps_by_vectors(const Nest& nest, size_t depth) const {
        const Tiling::Axis& axis = nest.tiling.axes[nest.loops[depth].axis];
        return nest.loops[depth].kind == LoopKind::serial && depth + 1 == nest.outside_vector() &&
               depth + 1 < nest.loops.size() && axis.parent &&
               nest.tiling.axes[nest.loops[depth + 1].axis].parent == axis.parent &&
               !hosting_loops_.contains(axis.name);
    }

    /// Vector and unrolled loops, and those within them, stay apart.
    size_t shared_depth(const Run& run, const Run& leader, const Directive& directive) const {
        const Symbol loop = level_of(directive)->loop;
        if (loop == outermost_loop()) return 0;
        const std::string own = graph_[run.definition.stage].label(run.definition.index);
        const std::string other = graph_[leader.definition.stage].label(leader.definition.index);
        const size_t last = leader.nest.find(other, loop, directive.where);
        if (run.nest.find(own, loop, directive.where) != last) {
            fail(
                directive.where,
                "cannot compute `{}` with `{}`: they have different numbers of loops outside `{}`\n"
                "  split and reorder them alike",
                own, other, loop);
        }
        for (size_t depth = 0; depth <= last; ++depth) {
            const Loop& a = run.nest.loops[depth];
            const Loop& b = leader.nest.loops[depth];
            if (std::max(a.kind, b.kind) >= LoopKind::vector) return depth;
            if (a.kind == b.kind && steps_by_vectors(leader.nest, depth)) return depth;
            if (a.kind == b.kind) continue;
            fail(directive.where,
                 "cannot compute `{}` with `{}`: the loop `{}` is {} in one and {} in the other",
                 own, other, leader.nest.tiling.axes[b.axis].name, to_string(a.kind),
                 to_string(b.kind));
        }
        return last + 1;
    }

    /// The sites from `site` out to the one that a storage directive names.
    std::vector<Site> way_out(int id, const Site& site, const Directive* directive) const {
        if (directive == nullptr) return {site};
        const auto home = sites().find_around(site, sites_of(resolve(id, *directive)));
        if (!home) {
            fail(directive->where,
                 "the storage of `{}` must enclose the place where it is computed, {}\n"
                 "  store it at that loop or at one outside it",
                 name(id), sites().spell(site));
        }
        std::vector<Site> way = sites().path(site);
        way.erase(std::ranges::find(way, *home) + 1, way.end());
        return way;
    }

    /// Threads never share scratch, so storage goes no further out than this.
    std::vector<Site>::const_iterator first_task(const std::vector<Site>& way) const {
        return std::find_if(way.begin(), way.end() - 1, [&](const Site& site) {
            const Loop* loop = sites().loop_around(site);
            return loop != nullptr && loop->kind == LoopKind::parallel;
        });
    }

    size_t count_loops(std::span<const Site> sites_left) const {
        return std::ranges::count_if(sites_left, [&](const Site& site) { return site.depth > 0; });
    }

    void store(int id, const std::set<Site>& computed) {
        const Directive* store = last_of<StoreAt>(plans_[id].directives);
        const Directive* hoist = last_of<HoistStorage>(plans_[id].directives);
        // By home: each site that it serves, and the definitions that lie between the two.
        std::map<Site, std::map<Site, std::vector<DefinitionId>>> served;
        for (const Site& site : computed) {
            const std::vector<Site> way = way_out(id, site, store);
            const auto home = first_task(way);
            if (!served.contains(*home)) {
                Storage::Entry entry = plans_[id].storage;
                entry.claimed = count_loops({home, way.end() - 1});
                const std::vector<Site> further = way_out(id, way.back(), hoist);
                if (entry.claimed == 0)
                    entry.hoisted = count_loops({further.begin(), first_task(further)});
                entry.where = store != nullptr ? store->where : where_of(id);
                result_.stored[*home].push_back(std::move(entry));
            }
            std::vector<DefinitionId>& between = served[*home][site];
            for (auto step = way.begin(); step != home; ++step) {
                const DefinitionId& around = sites()[*step->run].definition;
                if (between.empty() || between.back() != around) between.push_back(around);
            }
        }
        for (const auto& [home, users] : served) forbid_interfering_windows(id, users);
    }

    /// Sites that differ only in specializations never both run. Any others overwrite each other.
    void forbid_interfering_windows(int id,
                                    const std::map<Site, std::vector<DefinitionId>>& users) {
        const auto is_alike = [&](const auto& user) {
            return user.second == users.begin()->second;
        };
        if (std::ranges::all_of(users, is_alike)) return;
        for (const auto& [site, between] : users) {
            std::vector<Compute::Entry>& stages = result_.computed[site].back().stages;
            std::ranges::find(stages, id, &Compute::Entry::stage)->may_slide = false;
        }
    }

    const StageGraph& graph_;
    const std::vector<StagePlan>& plans_;
    std::vector<std::optional<int>> unbounded_;
    /// The stages whose loops a directive names.
    std::set<Symbol> hosts_;
    /// The names of the loops in which something is computed or stored.
    std::set<Symbol> hosting_loops_;
    Placement result_;
};

}  // namespace

Placement place_stages(const StageGraph& graph, const std::vector<StagePlan>& plans,
                       const std::vector<Unit>& units) {
    return Placer(graph, plans).place(units);
}

}  // namespace tilewright::core
