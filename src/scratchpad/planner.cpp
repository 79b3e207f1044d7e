#include "scratchpad/planner.h"

#include <ranges>

#include "support/error.h"
#include "text/spelling.h"

namespace tilewright::core {
namespace {

class Planner {
public:
    Planner(const Network& network, const Accelerator& machine, const PlannerOptions& options)
        : network_(network), graph_(network.graph()), machine_(machine), options_(options) {}

    std::vector<PlannedLayer> run() && {
        std::ranges::for_each(options_.pins, std::bind_front(&Planner::check_stage, this));
        for (const std::set<int>& stages : std::views::values(with_epilogues())) add_layer(stages);
        if (options_.fuses) fuse_layers();
        std::vector<PlannedLayer> layers;
        for (PlannedLayer& layer : std::views::values(layers_)) {
            if (options_.alternatives > 0)
                layer = search(stages_of(layer), {.count = options_.alternatives + size_t{1}});
            layer.berths = assign_berths(layer.nest, layer.best(), machine_);
            const std::vector<int64_t> used = occupancy(layer.nest, layer.berths, machine_);
            ensure(std::ranges::equal(used, machine_.scratchpads, std::less_equal(), {},
                                      &Scratchpad::bytes),
                   "a plan fits its scratchpads");
            layers.push_back(std::move(layer));
        }
        return layers;
    }

private:
    /// A layer that takes in the one that has the root `producer`.
    struct Merger {
        int producer;
        PlannedLayer layer;
        double gain;
    };

    static std::set<int> stages_of(const PlannedLayer& layer) {
        return {layer.nest.stages.begin(), layer.nest.stages.end()};
    }

    bool is_planned(int id) const {
        return !graph_[id].is_input() && !network_.is_view(id) && network_.is_needed(id);
    }

    void check_stage(const Pin& pin) const {
        const std::optional<int> id = graph_.find(pin.stage);
        if (id && is_planned(*id)) return;
        std::vector<std::string> names;
        for (int other = 0; other < graph_.size(); ++other) {
            if (is_planned(other)) names.push_back(graph_[other].name().str());
        }
        fail(pin.where, "no layer has a stage `{}`{}", pin.stage,
             suggest(pin.stage.str(), std::move(names)));
    }

    /// By root: each reduction, with the stages after it that work element by element.
    std::map<int, std::set<int>> with_epilogues() const {
        std::map<int, std::set<int>> layers;
        const auto reduces = [&](const std::set<int>& stages) {
            return std::ranges::any_of(stages, [&](int id) { return !graph_[id].updates.empty(); });
        };
        for (int id = 0; id < graph_.size(); ++id) {
            if (!is_planned(id)) continue;
            std::set<int> stages{id};
            std::set<int, std::greater<>> producers;
            for (const Expr& read : graph_[id].reads) producers.insert(graph_.id(read->name));
            for (const int producer : producers) {
                const auto layer = layers.find(producer);
                if (!options_.fuses || layer == layers.end() ||
                    !network_.is_read_in_place(producer) ||
                    (reduces(stages) && reduces(layer->second)))
                    continue;
                stages.merge(layer->second);
                layers.erase(layer);
            }
            layers[id] = std::move(stages);
        }
        return layers;
    }

    bool is_pinned(const std::set<int>& stages) const {
        return std::ranges::any_of(
            options_.pins, [&](const Pin& pin) { return stages.contains(graph_.id(pin.stage)); });
    }

    void add_pin(const Pin& pin, const TileNest& nest, TileQuery& query) const {
        const auto axis_named = [&](Symbol name) {
            const auto axis = std::ranges::find(nest.axes, name, &TiledAxis::name);
            if (axis != nest.axes.end()) return static_cast<int>(axis - nest.axes.begin());
            std::vector<Symbol> names(nest.axes.size());
            std::ranges::transform(nest.axes, names.begin(), &TiledAxis::name);
            fail(pin.where, "the layer of `{}` cannot be split along `{}`\n  its axes are: {}",
                 pin.stage, name, fmt::join(names, ", "));
        };
        const auto refuse_twice = [&](Symbol name) {
            fail(pin.where, "`{}` is given twice for the layer of `{}`", name, pin.stage);
        };
        for (const Symbol name : pin.order) {
            if (std::ranges::count(query.order, axis_named(name)) > 0) refuse_twice(name);
            query.order.push_back(axis_named(name));
        }
        for (const auto& [name, size] : pin.sizes) {
            const int64_t extent = nest.axes[axis_named(name)].extent;
            const auto rule = machine_.tile_rules.find(name.str());
            if (size < extent && rule != machine_.tile_rules.end() &&
                (size < rule->second.minimum || size % rule->second.step != 0)) {
                fail(pin.where, "on {}, a tile along `{}` is a multiple of {}, and at least {}",
                     machine_.name, name, rule->second.step, rule->second.minimum);
            }
            if (!query.pins.emplace(axis_named(name), std::min(size, extent)).second)
                refuse_twice(name);
        }
    }

    PlannedLayer search(const std::set<int>& stages, TileQuery query) const {
        PlannedLayer layer{make_tile_nest(network_, machine_, stages), {}};
        query.objective = options_.objective;
        for (const Pin& pin : options_.pins) {
            if (stages.contains(graph_.id(pin.stage))) add_pin(pin, layer.nest, query);
        }
        layer.ranked = rank_tiles(layer.nest, machine_, query);
        return layer;
    }

    /// Stages that do not fit together go one by one.
    void add_layer(const std::set<int>& stages) {
        PlannedLayer layer = search(stages, {});
        if (!layer.ranked.choices.empty()) {
            layers_.emplace(*stages.rbegin(), std::move(layer));
        } else if (stages.size() == 1 || is_pinned(stages)) {
            refuse(layer);
        } else {
            for (const int id : stages) add_layer({id});
        }
    }

    [[noreturn]] void refuse(const PlannedLayer& layer) const {
        const TileNest& nest = layer.nest;
        const auto berths = assign_berths(nest, {layer.ranked.smallest_tile, {}}, machine_);
        const std::vector<int64_t> used = occupancy(nest, berths, machine_);
        const auto excess = [&](size_t r) {
            const int scratchpad = nest.residents[r].scratchpad;
            return std::pair(used[scratchpad] - machine_.scratchpads[scratchpad].bytes,
                             berths[r].bytes);
        };
        const size_t r = std::ranges::max(std::views::iota(size_t{0}, berths.size()), {}, excess);
        const int scratchpad = nest.residents[r].scratchpad;
        const Array& operand = *graph_[nest.residents[r].node].array;
        const Array& title = *graph_[layer.title(graph_)].array;
        std::vector<std::string> sides;
        for (int d = operand.rank() - 1; d >= 0; --d)
            sides.push_back(fmt::format("{}={}", operand.axes[d], berths[r].extents[d]));
        const bool pinned = is_pinned(stages_of(layer));
        fail(title.where,
             "`{}` does not fit {}: the {} tile of `{}` ({}) needs {} bytes\n"
             "  the scratchpad for {} has {}, and would need {} in all\n  {}",
             title.name, machine_.name, pinned ? "pinned" : "smallest", operand.name,
             fmt::join(sides, " "), berths[r].bytes, machine_.scratchpads[scratchpad].label(),
             machine_.scratchpads[scratchpad].bytes, used[scratchpad],
             pinned ? "pin a smaller tile" : way_out(nest));
    }

    std::string way_out(const TileNest& nest) const {
        std::vector<std::string> tables;
        tables.reserve(nest.windows.size());
        for (const Symbol axis : nest.windows) tables.push_back(fmt::format("[tile.\"{}\"]", axis));
        if (!tables.empty())
            return fmt::format("to let its window be split, add {} to the machine",
                               fmt::join(tables, " and "));
        return "a tile is one box around all that its stages read, and no smaller than the "
               "machine's minimum";
    }

    /// The root of the layer that has all the readers of a root.
    std::optional<int> only_reader(int root) const {
        const std::set<int> readers = network_.readers(root);
        if (graph_[root].is_output() || readers.empty()) return std::nullopt;
        for (const auto& [other, layer] : layers_) {
            if (std::ranges::includes(layer.nest.stages, readers)) return other;
        }
        return std::nullopt;
    }

    std::optional<Merger> try_merger(int producer, int consumer) const {
        const PlannedLayer& first = layers_.at(producer);
        const PlannedLayer& second = layers_.at(consumer);
        std::set<int> stages = stages_of(first);
        if (is_pinned(stages) || is_pinned(stages_of(second))) return std::nullopt;
        stages.merge(stages_of(second));
        const auto score = [&](const PlannedLayer& layer) {
            return score_of(layer.best().cost, machine_, options_.objective).first;
        };
        const double apart = score(first) + score(second);
        PlannedLayer both = search(stages, {.limit = {apart, 0}});
        if (both.ranked.choices.empty()) return std::nullopt;
        const double gain = apart - score(both);
        return Merger{producer, std::move(both), gain};
    }

    /// Greedily, by the largest gain first.
    void fuse_layers() {
        std::map<std::pair<int, int>, std::optional<Merger>> tried;
        for (;;) {
            const Merger* best = nullptr;
            for (const int root : std::views::keys(layers_)) {
                const std::optional<int> reader = only_reader(root);
                if (!reader) continue;
                const auto [entry, is_new] = tried.try_emplace({root, *reader});
                std::optional<Merger>& merger = entry->second;
                if (is_new) merger = try_merger(root, *reader);
                if (merger && (best == nullptr || merger->gain > best->gain)) best = &*merger;
            }
            if (best == nullptr) return;
            const int root = best->layer.nest.stages.back();
            layers_.erase(best->producer);
            layers_.at(root) = best->layer;
            std::erase_if(tried, [&](const auto& entry) {
                return entry.first.first == root || entry.first.second == root;
            });
        }
    }

    const Network& network_;
    const StageGraph& graph_;
    const Accelerator& machine_;
    const PlannerOptions& options_;
    /// By root.
    std::map<int, PlannedLayer> layers_;
};

}  // namespace

int PlannedLayer::title(const StageGraph& graph) const {
    const auto found = std::find_if(nest.stages.rbegin(), nest.stages.rend(),
                                    [&](int id) { return !graph[id].updates.empty(); });
    return found == nest.stages.rend() ? nest.stages.front() : *found;
}

std::vector<PlannedLayer> plan_layers(const Network& network, const Accelerator& machine,
                                      const PlannerOptions& options) {
    return Planner(network, machine, options).run();
}

}  // namespace tilewright::core
