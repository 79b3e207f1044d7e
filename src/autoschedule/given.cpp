#include "autoschedule/given.h"

#include <map>
#include <set>

#include "program/iteration.h"
#include "schedule/added_stages.h"
#include "support/overloaded.h"

namespace tilewright::core {
namespace {

/// What the directives say in so many words.
std::vector<Settled> stated_by(const Directives& given, const StageGraph& graph) {
    std::vector<Settled> settled(graph.size());
    Settled unused;
    const auto of = [&](Symbol name) -> Settled& {
        const auto id = graph.find(name);
        return id ? settled[*id] : unused;
    };
    const auto store = [](Settled& stage) {
        stage.is_named = true;
        if (stage.place == Settled::open) stage.place = Settled::stored;
    };
    const auto keep_loops = [&](Settled& stage) {
        store(stage);
        stage.has_loops = true;
    };
    for (const Directive& directive : given) {
        if (std::holds_alternative<TileTime>(directive.action)) continue;
        Settled& stage = of(directive.stage);
        stage.is_named = true;
        const auto in_loop_of = [&](const Level& level) {
            store(stage);
            if (!level.is_root()) keep_loops(of(level.stage));
        };
        const auto visitor = Overloaded{
            [&](const ComputeAt& at) {
                in_loop_of(at.level);
                stage.place = at.level.is_root() ? Settled::root : Settled::in_a_loop;
            },
            [&](const ComputeInline&) { stage.place = Settled::inlined; },
            [&](const StoreAt& at) { in_loop_of(at.level); },
            [&](const HoistStorage& at) { in_loop_of(at.level); },
            [&](const ComputeWith& with) {
                in_loop_of(with.level);
                keep_loops(stage);
            },
            [&](const Wrap& wrap) { store(of(wrap.name)); },
            [&](const RFactor& factor) {
                of(factor.name).is_named = true;
                keep_loops(stage);
            },
            [&](const StoreIn&) { store(stage); },
            [&](const ReorderStorage&) { store(stage); },
            [&](const PrefetchAhead& ahead) {
                store(of(ahead.array));
                keep_loops(stage);
            },
            [&](const Pack& pack) {
                const auto array = graph.find(pack.array);
                if (array && !graph[*array].updates.empty()) store(settled[*array]);
                keep_loops(stage);
            },
            [&](const Hoist& hoist) { in_loop_of(hoist.level); },
            [&](const auto&) { keep_loops(stage); },
        };
        std::visit(visitor, directive.action);
    }
    const Steps steps(graph);
    for (int id = graph.first_stage(); id < graph.size(); ++id) {
        settled[id].step = steps.repeating(id);
        if (!graph[id].is_time_level()) continue;
        settled[id].place = Settled::root;
        settled[id].is_named = true;
    }
    return settled;
}

/// By host: the loops that a stage must stay within. The first is the innermost.
using Enclosures = std::map<int, Level>;

template <typename Placing>
void add_enclosures(const Directives& given, const StageGraph& graph,
                    std::vector<Enclosures>& enclosures) {
    std::map<int, Level> last;
    for (const Directive& directive : given) {
        const auto* placing = std::get_if<Placing>(&directive.action);
        const auto id = graph.find(directive.stage);
        if (placing != nullptr && id) last[*id] = placing->level;
    }
    for (const auto& [id, level] : last) {
        if (const auto host = graph.find(level.stage)) enclosures[id].emplace(*host, level);
    }
}

std::vector<Enclosures> stated_enclosures(const Directives& given, const StageGraph& graph) {
    std::vector<Enclosures> enclosures(graph.size());
    add_enclosures<ComputeAt>(given, graph, enclosures);
    add_enclosures<StoreAt>(given, graph, enclosures);
    add_enclosures<HoistStorage>(given, graph, enclosures);
    return enclosures;
}

/// What reads a stage, short of its host, lies within the same loops.
std::vector<Enclosures> with_readers(std::vector<Enclosures> enclosures, const StageGraph& graph,
                                     const std::vector<Settled>& settled) {
    for (int id = graph.first_stage(); id < graph.size(); ++id) {
        if (settled[id].place == Settled::root) continue;
        for (const int reader : graph[id].consumers) {
            if (reader == id) continue;
            enclosures[reader].insert(enclosures[id].upper_bound(reader), enclosures[id].end());
        }
    }
    return enclosures;
}

/// A stage prefetches and packs only what it loads itself.
void inline_between(int array, int loader, const StageGraph& graph, std::vector<Settled>& settled) {
    if (std::ranges::count(graph[array].consumers, loader) != 0) return;
    std::set<int> reached{array};
    for (int id = array; id < loader; ++id) {
        if (reached.contains(id))
            reached.insert(graph[id].consumers.begin(), graph[id].consumers.end());
    }
    std::set<int> between{loader};
    for (int id = loader - 1; id > array; --id) {
        const auto is_between = [&](int reader) { return between.contains(reader); };
        const Settled::Place place = settled[id].place;
        if (!reached.contains(id) || graph[id].is_output() || !graph[id].is_pointwise() ||
            (place != Settled::open && place != Settled::inlined) ||
            std::ranges::none_of(graph[id].consumers, is_between))
            continue;
        between.insert(id);
        settled[id].place = Settled::inlined;
    }
}

/// Stages that share loops have one place, so none goes to the root unless all can.
void leave_sharers(const Directives& given, const StageGraph& graph,
                   std::vector<Settled>& settled) {
    const auto follow = [](Settled& stage, const Settled& other) {
        const bool must = stage.place == Settled::stored &&
                          (other.place == Settled::inlined || other.place == Settled::in_a_loop);
        if (must) stage.place = Settled::inlined;
        return must;
    };
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (const Directive& directive : given) {
            const auto* with = std::get_if<ComputeWith>(&directive.action);
            const auto a = with != nullptr ? graph.find(with->level.stage) : std::nullopt;
            const auto b = graph.find(directive.stage);
            if (a && b)
                has_changed |= follow(settled[*a], settled[*b]) || follow(settled[*b], settled[*a]);
        }
    }
}

/// A clone takes over the directives of its original, and a partial result those of its update.
Directives inherited_from(const Directives& given, const Program& program) {
    std::set<Symbol> clones;
    std::set<Symbol> partial;
    for (const Directive& directive : given) {
        const auto* wrap = std::get_if<Wrap>(&directive.action);
        if (wrap != nullptr && wrap->is_clone) clones.insert(wrap->name);
        if (const auto* factor = std::get_if<RFactor>(&directive.action))
            partial.insert(factor->name);
    }
    if (clones.empty() && partial.empty()) return {};
    Directives inherited = add_stages(program, given).directives;
    std::erase_if(inherited, [&](const Directive& one) {
        // Every partial result comes with an order, which the user has not chosen.
        return partial.contains(one.stage) ? std::holds_alternative<Reorder>(one.action)
                                           : !clones.contains(one.stage);
    });
    return inherited;
}

/// For each stage that must be stored, has no place, and cannot be at the root.
Directives implied_places(const Directives& given, const StageGraph& graph) {
    const std::vector<Settled> settled = stated_by(given, graph);
    const std::vector<Enclosures> own = stated_enclosures(given, graph);
    const std::vector<Enclosures> all = with_readers(own, graph, settled);
    Directives places;
    for (int id = graph.first_stage(); id < graph.size(); ++id) {
        if (settled[id].place != Settled::stored || all[id].empty() || graph[id].is_output())
            continue;
        // A stage with updates has its loops wherever it is left.
        if (!own[id].empty() || (settled[id].has_loops && graph[id].updates.empty()))
            places.push_back(
                {graph[id].name(), ComputeAt{all[id].begin()->second}, graph[id].where});
    }
    return places;
}

}  // namespace

Given complete(const Directives& directives, const Program& program, const StageGraph& graph) {
    Given given{directives, directives};
    std::ranges::copy(inherited_from(directives, program), std::back_inserter(given.in_effect));
    for (const Directive& place : implied_places(given.in_effect, graph)) {
        given.directives.push_back(place);
        given.in_effect.push_back(place);
    }
    return given;
}

std::vector<Settled> settled_by(const Given& given, const StageGraph& graph) {
    std::vector<Settled> settled = stated_by(given.in_effect, graph);
    const std::vector<Enclosures> enclosures =
        with_readers(stated_enclosures(given.in_effect, graph), graph, settled);
    for (int id = graph.first_stage(); id < graph.size(); ++id) {
        Settled::Place& place = settled[id].place;
        if (!enclosures[id].empty() && !graph[id].is_output() &&
            (place == Settled::open || place == Settled::stored))
            place = Settled::inlined;
    }
    leave_sharers(given.in_effect, graph, settled);
    for (const Directive& directive : given.in_effect) {
        const auto* ahead = std::get_if<PrefetchAhead>(&directive.action);
        const auto* pack = std::get_if<Pack>(&directive.action);
        if (ahead == nullptr && pack == nullptr) continue;
        const auto array = graph.find(ahead != nullptr ? ahead->array : pack->array);
        const auto loader = graph.find(directive.stage);
        if (array && loader) inline_between(*array, *loader, graph, settled);
    }
    return settled;
}

}  // namespace tilewright::core
