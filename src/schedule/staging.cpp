#include "schedule/staging.h"

#include "support/error.h"

namespace tilewright::core {
namespace {

/// The last directive of one kind about each array.
template <typename Kind>
std::map<Symbol, const Directive*> by_array(const Run& run) {
    std::map<Symbol, const Directive*> found;
    for (const Directive* directive : run.plan->directives) {
        if (const auto* action = std::get_if<Kind>(&directive->action))
            found[action->array] = directive;
    }
    return found;
}

class StagingPlanner {
public:
    StagingPlanner(const StageGraph& graph, const Placement& placement, size_t run)
        : graph_(graph),
          placement_(placement),
          sites_(placement.sites),
          index_(run),
          run_(sites_[run]),
          label_(graph[run_.definition.stage].label(run_.definition.index)) {}

    std::vector<Packed::Entry> packs_at(size_t depth) const {
        std::vector<Packed::Entry> entries;
        for (const auto& [array, directive] : by_array<Pack>(run_)) {
            if (depth_of(*directive) == depth) entries.push_back(plan(*directive, depth));
        }
        // A stage's copy is made first, since it takes its reads of earlier arrays with it.
        std::ranges::sort(entries, std::greater(), &Packed::Entry::array);
        return entries;
    }

    void check() const {
        const auto packs = by_array<Pack>(run_);
        for (const auto& [array, hoist] : by_array<Hoist>(run_)) {
            if (packs.contains(array)) continue;
            fail(hoist->where,
                 "cannot hoist `{0}`: `{1}` makes no copy of it\n  add {1}.pack({0}, LOOP)", array,
                 label_);
        }
        const std::vector<Loop>& loops = run_.nest.loops;
        const auto padded =
            std::ranges::find_if(loops, [](const Loop& loop) { return loop.padding.has_value(); });
        if (padded == loops.end()) return;
        const auto refuse = [&](std::string_view reason) {
            fail(padded->padding->where, "cannot pad `{}` of `{}`: {}", name_of(*padded), label_,
                 reason);
        };
        const size_t first = padded - loops.begin() + 1;
        if (is_shared(first)) refuse("it shares that loop through compute_with");
        for (size_t depth = first; depth <= loops.size(); ++depth) {
            if (const auto here = placement_.computed.find({index_, depth});
                here != placement_.computed.end()) {
                refuse(fmt::format("`{}` is computed within it\n  compute that further out",
                                   graph_[here->second.front().stages.front().stage].name()));
            }
        }
        for (const auto& [array, pack] : packs) {
            if (depth_of(*pack) >= first)
                refuse(fmt::format("`{}` is packed within it\n  pack that further out", array));
        }
    }

private:
    Symbol name_of(const Loop& loop) const { return run_.nest.tiling.axes[loop.axis].name; }
    bool is_inlined(int id) const { return !graph_[id].is_input() && sites_.runs_of(id).empty(); }

    bool is_shared(size_t depth) const {
        if (run_.leader && depth <= run_.shared) return true;
        for (int stage = graph_.first_stage(); stage < graph_.size(); ++stage) {
            for (const size_t other : sites_.runs_of(stage)) {
                if (sites_[other].leader == index_ && depth <= sites_[other].shared) return true;
            }
        }
        return false;
    }

    size_t depth_of(const Directive& directive) const {
        const Symbol loop = std::get<Pack>(directive.action).loop;
        if (loop == outermost_loop()) return 0;
        return std::min(run_.nest.find(label_, loop, directive.where) + 1,
                        run_.nest.outside_vector());
    }

    /// What `reads` read, and so on through the stages that are inlined.
    void add_sources(const std::vector<Expr>& reads, std::set<int>& sources) const {
        for (const Expr& read : reads) {
            const int id = graph_.id(read->name);
            if (!sources.insert(id).second || !is_inlined(id)) continue;
            for (int i = 0; i < graph_[id].definitions(); ++i)
                add_sources(graph_[id].definition(i).reads, sources);
        }
    }

    Packed::Entry plan(const Directive& directive, size_t depth) const {
        const auto& pack = std::get<Pack>(directive.action);
        const auto refuse = [&](std::string_view reason) {
            fail(directive.where, "cannot pack `{}` in `{}` of `{}`: {}", pack.array, pack.loop,
                 label_, reason);
        };
        const auto [stage, index] = run_.definition;
        std::set<int> read;
        add_sources(graph_[stage].definition(index).reads, read);
        const std::optional<int> array = graph_.find(pack.array);
        if (array == stage)
            refuse("that loop writes it, so a copy would go stale\n  pack only what it just reads");
        if (!array || !read.contains(*array))
            refuse("it does not read that, directly or through inlined stages");
        if (is_shared(depth)) refuse("it shares that loop through compute_with");

        Packed::Entry entry{*array, pack.order, {}, 0, false, directive.where};
        const int rank = graph_[*array].array->rank();
        for (const int d : pack.order) {
            if (d < 0 || d >= rank)
                refuse(fmt::format("it has no dimension {}, since its rank is {}", d, rank));
            if (std::ranges::count(pack.order, d) > 1)
                refuse(fmt::format("the order names dimension {} twice", d));
        }
        for (int d = 0; d < rank; ++d) {
            if (std::ranges::count(pack.order, d) == 0) entry.order.push_back(d);
        }
        std::set<int> leading{*array};
        for (const int id : read) {
            if (!leading.contains(id) || (id != *array && !is_inlined(id))) continue;
            leading.insert(graph_[id].consumers.begin(), graph_[id].consumers.end());
            if (id != *array) entry.through.push_back(id);
        }
        place(directive, sites_.path(sites_.at(index_, depth)), entry);
        return entry;
    }

    bool is_named_by(const Level& level, const Site& site) const {
        if (level.is_root() || !site.run) return level.is_root() && !site.run;
        const Run& run = sites_[*site.run];
        const Loop* loop = sites_.loop_around(site);
        return graph_[run.definition.stage].name() == level.stage &&
               level.definition.value_or(run.definition.index) == run.definition.index &&
               level.loop == (loop ? run.nest.tiling.axes[loop->axis].name : outermost_loop());
    }

    bool is_computed_at(int stage, const Site& site) const {
        const auto here = placement_.computed.find(site);
        return here != placement_.computed.end() &&
               std::ranges::any_of(here->second, [&](const Instance& instance) {
                   return std::ranges::count(instance.stages, stage, &Compute::Entry::stage) != 0;
               });
    }

    /// "the loop `y` of `f`".
    std::string describe(const Site& site) const {
        const Run& run = sites_[*site.run];
        const std::string owner = graph_[run.definition.stage].label(run.definition.index);
        const Loop* loop = sites_.loop_around(site);
        if (loop == nullptr) return fmt::format("the loops of `{}`", owner);
        return fmt::format("the loop `{}` of `{}`", run.nest.tiling.axes[loop->axis].name, owner);
    }

    /// `way` leads from the place of the `pack` out to the root.
    void place(const Directive& pack, const std::vector<Site>& way, Packed::Entry& entry) const {
        const Symbol array = graph_[entry.array].name();
        auto home = way.begin();
        if (const Directive* hoist = by_array<Hoist>(run_)[array]) {
            const Level& level = std::get<Hoist>(hoist->action).level;
            home = std::ranges::find_if(way, [&](const Site& s) { return is_named_by(level, s); });
            if (home == way.end()) {
                fail(hoist->where,
                     "cannot hoist `{}` to `{}` of `{}`: no such loop encloses its copy\n"
                     "  the copy is made in {}",
                     array, level.loop, level.stage, describe(way.front()));
            }
            entry.hoisted =
                std::count_if(way.begin(), home, [](const Site& site) { return site.depth > 0; });
            entry.is_at_root = level.is_root();
            entry.hoist_where = hoist->where;
        }
        std::set<int> sources{entry.array};
        for (int i = 0; is_inlined(entry.array) && i < graph_[entry.array].definitions(); ++i)
            add_sources(graph_[entry.array].definition(i).reads, sources);
        for (const int id : sources) {
            if (graph_[id].is_input() || is_inlined(id)) continue;
            const auto made =
                std::ranges::find_if(way, [&](const Site& s) { return is_computed_at(id, s); });
            if (made == way.end()) {
                fail(pack.where,
                     "cannot pack `{0}` in {1}: `{2}` is computed within it\n"
                     "  compute `{2}` further out, or pack further in",
                     array, describe(way.front()), graph_[id].name());
            }
            if (made < home) {
                fail(entry.hoist_where,
                     "cannot hoist `{0}` out of {1}: each iteration computes `{2}` anew\n"
                     "  hoist it no further than that, or compute `{2}` further out",
                     array, describe(*made), graph_[id].name());
            }
        }
    }

    const StageGraph& graph_;
    const Placement& placement_;
    const Sites& sites_;
    size_t index_;
    const Run& run_;
    std::string label_;
};

}  // namespace

std::vector<Packed::Entry> packs_at(const StageGraph& graph, const Placement& placement, size_t run,
                                    size_t depth) {
    if (last_of<Pack>(placement.sites[run].plan->directives) == nullptr) return {};
    return StagingPlanner(graph, placement, run).packs_at(depth);
}

void check_staging(const StageGraph& graph, const Placement& placement, size_t run) {
    StagingPlanner(graph, placement, run).check();
}

}  // namespace tilewright::core
