#include "scratchpad/tile_nest.h"

#include <bit>
#include <numeric>
#include <ranges>
#include <utility>

#include "ir/accumulation.h"
#include "ir/simplify.h"
#include "scratchpad/narrowing.h"

namespace tilewright::core {
namespace {

/// Whether the steps of a stage's only update may run in any order.
bool is_commutative(const GraphNode& node) {
    const Stage& stage = *node.stage;
    if (stage.type.is_float()) return is_float_sum(stage);
    const Update& update = stage.updates.front();
    const auto reads_itself = [&](const Expr& e) { return reads_array(e, stage.name); };
    return as_accumulation(element(stage.type, stage.name, 0, update.coordinates), update.value) &&
           std::ranges::none_of(update.conditions, reads_itself) &&
           std::ranges::none_of(update.coordinates, reads_itself);
}

/// Whether a reduction's axis slides along with a pure one, as the taps of a filter do.
bool is_window(const Definition& update, const Expr& axis) {
    const auto pure_axes = std::span(update.axes).subspan(update.reduction.size());
    const auto slides = [&](const Expr& coordinate) {
        const auto is_there = [&](const Expr& one) { return uses(coordinate, one->name); };
        return is_there(axis) && std::ranges::any_of(pure_axes, is_there) &&
               find_all(coordinate, Op::Div).empty();
    };
    return std::ranges::any_of(
        update.reads, [&](const Expr& read) { return std::ranges::any_of(read->args, slides); });
}

double arithmetic_in(const Expr& value) {
    double count = 0;
    for_each_node(value, [&](const Expr& e) {
        const bool is_free = e->op == Op::Call || e->op == Op::Cast || e->op == Op::Likely;
        count += e->reads_memory && !is_free && !is_index(e->type) ? 1 : 0;
    });
    return count;
}

class NestBuilder {
public:
    NestBuilder(const Network& network, const Accelerator& machine, const std::set<int>& stages)
        : network_(network),
          graph_(network.graph()),
          machine_(machine),
          stages_(stages),
          root_(*stages.rbegin()),
          nest_{{stages.begin(), stages.end()}} {}

    TileNest build() && {
        Box tile = network_.whole(root_).coverage.domains.front();
        for (int d = 0; d < std::ssize(tile); ++d) {
            if (graph_[root_].is_pure(d)) cut(graph_[root_].array->axes[d], tile[d], false);
        }
        pure_axes_ = (AxisSet{1} << nest_.axes.size()) - 1;
        demands_ = network_.demands(root_, tile, stages_, [&](int id, Demand& demand) {
            if (graph_[id].updates.empty() || network_.is_view(id) ||
                std::exchange(has_met_update_, true))
                return;
            if (graph_[id].updates.size() == 1 && (id == root_ || follows_root(demand.box)))
                cut_reduction(id, demand.coverage.domains[1]);
        });
        for (const auto& [id, demand] : demands_) {
            if (!is_inlined(id)) add_resident(id, demand);
        }
        choose_weights();
        if (head_ && head_ != root_) overwrite_head();
        return std::move(nest_);
    }

private:
    void cut(Symbol name, Interval& side, bool is_reduction) {
        const Range range{side.lo->range.lo, side.hi->range.hi};
        if (range.hi <= range.lo) return;
        const auto end = [&](const char* which) {
            const std::string text = fmt::format("{} {} {}", name, which, nest_.axes.size());
            return variable(Symbol(text), index_type, range);
        };
        side = {end("first"), end("last")};
        nest_.axes.push_back({name, static_cast<int64_t>(range.lo),
                              static_cast<int64_t>(range.hi - range.lo + 1), is_reduction, side.lo,
                              side.hi});
    }

    /// Whether the tiles of a box are the root's own, so that no two overlap.
    bool follows_root(const Box& box) const {
        AxisSet met = 0;
        for (const Interval& side : box) {
            const AxisSet own = axes_in(nest_, side);
            if (own == 0) continue;
            const TiledAxis& axis = nest_.axes[std::countr_zero(own)];
            if (side.lo != axis.first || side.hi != axis.last) return false;
            met |= own;
        }
        return met == pure_axes_;
    }

    void cut_reduction(int id, Box& domain) {
        head_ = id;
        const Definition& update = graph_[id].updates.front();
        if (points_of(update.reduction) == 0) return;
        for (auto i = std::ssize(update.reduction) - 1; i >= 0; --i) {
            const Symbol name = graph_[id].stage->updates.front().domain[i].name;
            const bool is_long = points_of({domain[i]}) > 1;
            if (!is_window(update, update.axes[i]) || machine_.tile_rules.contains(name.str())) {
                cut(name, domain[i], true);
            } else if (is_long) {
                nest_.windows.push_back(name);
            }
            // Tiles of the outermost axis keep the order.
            if (is_long && !is_commutative(graph_[id])) return;
        }
    }

    bool is_inlined(int id) const {
        return network_.is_view(id) ||
               (id != root_ && stages_.contains(id) && graph_[id].updates.empty() &&
                network_.is_read_in_place(id));
    }

    /// The residents that a stage reads, and the inlined stages through which it does.
    std::set<int> sources_of(int id, bool passes_residents) const {
        std::set<int> found;
        for (std::set<int> pending{id}; !pending.empty();) {
            const GraphNode& node = graph_[pending.extract(std::prev(pending.end())).value()];
            for (int i = 0; i < node.definitions(); ++i) {
                for (const Expr& read : node.definition(i).reads) {
                    const int source = graph_.id(read->name);
                    if (source == id || !demands_.contains(source) || !found.insert(source).second)
                        continue;
                    if (is_inlined(source) || (passes_residents && stages_.contains(source)))
                        pending.insert(source);
                }
            }
        }
        return found;
    }

    double operations_of(int id) const {
        const Demand& whole = network_.whole(id);
        double operations = arithmetic_in(graph_[id].value);
        for (const int source : sources_of(id, false)) {
            if (is_inlined(source)) operations += arithmetic_in(graph_[source].value);
        }
        for (int i = 1; i < graph_[id].definitions(); ++i) {
            const double each =
                is_float_sum(*graph_[id].stage) ? 1 : arithmetic_in(graph_[id].definition(i).value);
            operations += each * points_of(whole.coverage.domains[i]) / points_of(whole.box);
        }
        return operations;
    }

    void add_resident(int id, const Demand& demand) {
        const GraphNode& node = graph_[id];
        Resident resident{id, demand, !stages_.contains(id)};
        resident.is_late = head_ && id != head_ && !sources_of(*head_, true).contains(id);
        for (const Interval& side : demand.box) resident.loops |= axes_in(nest_, side);
        if (!resident.is_operand) {
            // What it is computed from must stay where it is meanwhile.
            const std::set<int> sources = sources_of(id, false);
            for (const Resident& earlier : nest_.residents)
                resident.loops |= sources.contains(earlier.node) ? earlier.loops : 0;
            if (resident.is_late || id == head_ || id == root_) resident.loops = pure_axes_;
            resident.operations_per_element = operations_of(id);
        }
        resident.scratchpad = machine_.scratchpad_for(!resident.is_operand       ? Holds::outputs
                                                      : network_.is_constant(id) ? Holds::weights
                                                                                 : Holds::inputs);
        for (const Type type :
             node.is_input() ? std::vector{node.array->type} : node.stage->types())
            resident.types.push_back(machine_.held_type(type));
        const std::vector<Symbol>& axes = node.array->axes;
        if (const auto named = std::ranges::find(axes, Symbol("c")); named != axes.end())
            resident.channel = static_cast<int>(named - axes.begin());
        if (id == head_) nest_.head = nest_.residents.size();
        nest_.residents.push_back(std::move(resident));
    }

    /// Where there are several operands and none is constant, the last input is the weights.
    void choose_weights() {
        std::vector<Resident*> operands;
        for (Resident& resident : nest_.residents) {
            if (!resident.is_operand || resident.is_late) continue;
            if (network_.is_constant(resident.node)) return;
            operands.push_back(&resident);
        }
        if (operands.size() < 2) return;
        const auto rank = [&](const Resident* one) {
            return std::pair(graph_[one->node].is_input(), one->node);
        };
        std::ranges::max(operands, {}, rank)->scratchpad = machine_.scratchpad_for(Holds::weights);
    }

    void overwrite_head() {
        const Resident& head = nest_.residents[*nest_.head];
        const Resident& root = nest_.residents.back();
        if (head.types.size() != 1 || root.types.size() != 1 ||
            head.element_bytes() != root.element_bytes())
            return;
        std::vector<int> dimensions(head.demand.box.size());
        std::iota(dimensions.begin(), dimensions.end(), 0);
        for (int id = head.node; id != root_; id = graph_[id].consumers.front()) {
            if (!network_.is_read_in_place(id) || (id != head.node && !is_inlined(id))) return;
            const GraphNode& reader = graph_[graph_[id].consumers.front()];
            const Expr& read = *std::ranges::find_if(
                reader.reads, [&](const Expr& e) { return e->name == graph_[id].name(); });
            for (int& d : dimensions)
                d = static_cast<int>(std::ranges::find(reader.axes, read[d]) - reader.axes.begin());
        }
        nest_.in_place = std::move(dimensions);
    }

    const Network& network_;
    const StageGraph& graph_;
    const Accelerator& machine_;
    const std::set<int>& stages_;
    int root_;
    TileNest nest_;
    AxisSet pure_axes_ = 0;
    std::map<int, Demand> demands_;
    bool has_met_update_ = false;
    std::optional<int> head_;
};

}  // namespace

int Resident::element_bytes() const {
    int bytes = 0;
    for (const Type type : types) bytes += type.bytes();
    return bytes;
}

AxisSet TileNest::reduction_axes() const {
    AxisSet set = 0;
    for (size_t a = 0; a < axes.size(); ++a) set |= axes[a].is_reduction ? AxisSet{1} << a : 0;
    return set;
}

AxisSet axes_in(const TileNest& nest, const Interval& side) {
    AxisSet set = 0;
    for (size_t a = 0; a < nest.axes.size(); ++a) {
        for (const Expr& end : {nest.axes[a].first, nest.axes[a].last})
            set |= uses(side.lo, end->name) || uses(side.hi, end->name) ? AxisSet{1} << a : 0;
    }
    return set;
}

TileNest make_tile_nest(const Network& network, const Accelerator& machine,
                        const std::set<int>& stages) {
    return NestBuilder(network, machine, stages).build();
}

}  // namespace tilewright::core
