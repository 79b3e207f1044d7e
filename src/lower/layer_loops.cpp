#include "lower/layer_loops.h"

#include <ranges>

#include "ir/guards.h"
#include "ir/simplify.h"
#include "lower/inline.h"
#include "scratchpad/narrowing.h"

namespace tilewright::core {
namespace {

std::vector<Expr> first_corner(const Box& box) {
    std::vector<Expr> corner(box.size());
    std::ranges::transform(box, corner.begin(), &Interval::lo);
    return corner;
}

/// One iteration of the loop over all of a layer's tiles.
class TileStep {
public:
    TileStep(const PlannedLayer& layer, const Expr& number, Lowering& lowering)
        : layer_(layer), nest_(layer.nest), number_(number), lowering_(lowering) {
        ExprMap ends;
        for (const TiledAxis& axis : nest_.axes) {
            ends[axis.first] = index_constant(axis.min);
            ends[axis.last] = index_constant(axis.min + axis.extent - 1);
        }
        int64_t period = 1;
        for (const int a : std::views::reverse(layer.best().order)) {
            const TiledAxis& axis = nest_.axes[a];
            const int64_t size = layer.best().tile[a];
            const Expr index = indices_[a] = (number / period) % count_of(a);
            const Expr first = define(axis.name.str() + "_first", (index * size) + axis.min);
            ends[axis.last] =
                define(axis.name.str() + "_last", min(first + (size - 1), ends[axis.last]));
            ends[axis.first] = first;
            period *= count_of(a);
        }
        here_.emplace(substitution(std::move(ends)));
    }

    /// Statements that define the tile's ends, which all else uses.
    const std::vector<Stmt>& lets() const { return lets_; }

    Box box(Box symbolic) {
        for (Interval& side : symbolic) side = {(*here_)(side.lo), (*here_)(side.hi)};
        return symbolic;
    }

    /// Whether a resident's tile is new at this step, and whether it has had its last.
    Expr starts(size_t r) const { return equal(number_ % period_of(r), 0); }
    Expr ends(size_t r) const { return equal(number_ % period_of(r), period_of(r) - 1); }

    /// Whether the loops of the reduction, but for those in `ignored`, are at one end.
    Expr is_pass(bool is_last, AxisSet ignored = 0) const {
        std::vector<Expr> conditions;
        for (const auto& [a, index] : indices_) {
            if (nest_.axes[a].is_reduction && (ignored >> a & 1) == 0)
                conditions.push_back(equal(index, is_last ? count_of(a) - 1 : 0));
        }
        return all_of(conditions);
    }

    AxisSet within(size_t r) const { return loops_within(nest_.residents[r], layer_.best().order); }

    /// In its scratchpad, with the channels innermost.
    Placed tile_of(size_t r, size_t component) {
        const Resident& resident = nest_.residents[r];
        if (nest_.in_place && nest_.is_root(r)) {
            const Placed head = tile_of(*nest_.head, 0);
            Placed root = head;
            root.type = resident.types[0];
            for (size_t d = 0; d < head.mins.size(); ++d) {
                root.mins[(*nest_.in_place)[d]] = head.mins[d];
                root.strides[(*nest_.in_place)[d]] = head.strides[d];
            }
            return root;
        }
        const Berth& berth = layer_.berths[r];
        const Type type = resident.types[component];
        const Expr copy = (number_ / period_of(r)) % berth.copies;
        Placed tile{lowering_.program.scratchpads[resident.scratchpad], type,
                    (copy * berth.elements()) + (berth.offsets[component] / type.bytes()),
                    first_corner(box(resident.demand.box))};
        int64_t stride = berth.extents.empty() ? 1 : berth.extents[resident.channel];
        for (int d = 0; d < std::ssize(berth.extents); ++d) {
            tile.strides.push_back(index_constant(d == resident.channel ? 1 : stride));
            if (d != resident.channel) stride *= berth.extents[d];
        }
        return tile;
    }

private:
    int64_t count_of(int a) const { return tiles_along(nest_.axes[a], layer_.best().tile[a]); }

    int64_t period_of(size_t r) const {
        int64_t period = 1;
        for (const int a : layer_.best().order)
            period *= (within(r) >> a & 1) != 0 ? count_of(a) : 1;
        return period;
    }

    Expr define(const std::string& name, const Expr& value) {
        Expr var = lowering_.fresh_index(name, value->range);
        lets_.emplace_back(Let{var, value});
        return var;
    }

    const PlannedLayer& layer_;
    const TileNest& nest_;
    Expr number_;
    Lowering& lowering_;
    /// By split axis: which of its tiles this is.
    std::map<int, Expr> indices_;
    std::vector<Stmt> lets_;
    std::optional<Rewriter> here_;
};

class LayerBuilder {
public:
    LayerBuilder(const PlannedLayer& layer, const Homes& homes, Lowering& lowering)
        : layer_(layer),
          nest_(layer.nest),
          homes_(homes),
          lowering_(lowering),
          graph_(lowering.graph),
          stored_(graph_.size()) {
        for (size_t r = 0; r < nest_.residents.size(); ++r) {
            const int id = nest_.residents[r].node;
            stored_[id] = graph_[id].name();
            residents_[stored_[id]] = r;
        }
    }

    Stmt build(bool is_double_buffered) {
        int64_t steps = 1;
        for (const int a : layer_.best().order)
            steps *= tiles_along(nest_.axes[a], layer_.best().tile[a]);
        const Expr number = lowering_.fresh_index("tile", {0, steps - 1});
        const Stmt wait = Transfer{Transfer::wait};
        const auto for_each_tile = [&](std::vector<Stmt> body) {
            return For{number, index_constant(0), index_constant(steps - 1),
                       Block{std::move(body)}};
        };
        if (!is_double_buffered) return for_each_tile({loads(number), wait, work(number), wait});
        // The next tile comes in, and the last goes out, while this one is computed.
        const Stmt ahead = branch(less(number, steps - 1), loads(number + 1));
        return Block{{loads(index_constant(0)), for_each_tile({wait, ahead, work(number)}), wait}};
    }

private:
    Stmt transfer(Transfer::Kind kind, size_t r, TileStep& step) const {
        const Resident& resident = nest_.residents[r];
        const Box box = step.box(resident.demand.box);
        Block block;
        for (size_t i = 0; i < resident.types.size(); ++i) {
            const Placed tile = step.tile_of(r, i);
            const Placed& home = homes_.at(resident.node)[i];
            const int bytes = tile.type.bytes();
            std::vector<Expr> sides;
            for (size_t d = 0; d < box.size(); ++d) {
                if (as_int(box[d].extent()) == 1) continue;
                sides.insert(sides.end(), {max(box[d].extent(), 0), tile.strides[d] * bytes,
                                           home.strides[d] * bytes});
            }
            sides.insert(sides.begin(),
                         {index_constant(std::ssize(sides) / 3), index_constant(bytes)});
            const std::vector<Expr> corner = first_corner(box);
            block.stmts.emplace_back(Transfer{kind, {tile.at(corner), home.at(corner)}, sides});
        }
        return block;
    }

    /// Whether partial results of the head go to main memory.
    bool spills(const TileStep& step) const {
        return nest_.head && step.is_pass(true, step.within(*nest_.head)) != truth(true) &&
               homes_.contains(nest_.residents[*nest_.head].node);
    }

    Stmt loads(const Expr& number) const {
        TileStep step(layer_, number, lowering_);
        Block block{step.lets()};
        for (size_t r = 0; r < nest_.residents.size(); ++r) {
            const Resident& resident = nest_.residents[r];
            if (!resident.is_operand && (r != nest_.head || !spills(step))) continue;
            const Expr is_due = !resident.is_operand ? negated(step.is_pass(false))
                                : resident.is_late   ? step.is_pass(true, step.within(r))
                                                     : truth(true);
            block.stmts.push_back(
                branch(all_of({step.starts(r), is_due}), transfer(Transfer::load, r, step)));
        }
        return block;
    }

    static Expr negated(const Expr& condition) { return core::build(Op::Not, Bool(), {condition}); }

    Stmt work(const Expr& number) {
        TileStep step(layer_, number, lowering_);
        Block block{step.lets()};
        Block last;
        for (size_t r = 0; r < nest_.residents.size(); ++r) {
            const Resident& resident = nest_.residents[r];
            if (resident.is_operand) continue;
            Block all;
            for (int i = 0; i < graph_[resident.node].definitions(); ++i)
                all.stmts.push_back(compute(r, i, step));
            if (r == nest_.head) {
                block.stmts.push_back(branch(step.is_pass(false), all.stmts[0]));
                block.stmts.push_back(all.stmts[1]);
            } else if (resident.is_late) {
                last.stmts.emplace_back(std::move(all));
            } else {
                block.stmts.push_back(branch(step.starts(r), all));
            }
        }
        last.stmts.push_back(transfer(Transfer::store, nest_.residents.size() - 1, step));
        const Stmt spill = spills(step) ? branch(step.ends(*nest_.head),
                                                 transfer(Transfer::store, *nest_.head, step))
                                        : Stmt();
        block.stmts.push_back(branch(step.is_pass(true), last, spill));
        return block;
    }

    /// Turns reads of arrays into loads from their tiles.
    Rewriter from_tiles(TileStep& step) const {
        return Rewriter([this, &step](const Expr& e, std::vector<Expr> args) {
            if (e->op == Op::Call)
                return cast(e->type, step.tile_of(residents_.at(e->name), e->bits).at(args));
            // What a tile holds has been rounded already.
            if (e->op == Op::Cast && e->type.is_float() && args[0]->op == Op::Cast &&
                args[0]->type.is_float() && args[0]->type.bits() > e->type.bits() &&
                args[0][0]->type == e->type)
                return args[0][0];
            return args == e->args ? e : rebuild(e, std::move(args));
        });
    }

    Stmt compute(size_t r, int index, TileStep& step) {
        const int id = nest_.residents[r].node;
        const GraphNode& node = graph_[id];
        const Box domain = step.box(nest_.residents[r].demand.coverage.domains[index]);
        const Definition& definition = node.definition(index);
        if (std::ranges::any_of(definition.reduction,
                                [](const Interval& side) { return side.extent()->range.hi < 1; }))
            return {};
        const auto reduced = std::ssize(definition.reduction);
        const std::string& name = node.name().str();
        const auto at_element = [&](const std::vector<Expr>& outer) -> Stmt {
            Expr sum;
            if (index > 0 && is_float_sum(*node.stage)) {
                sum = named(Op::Load, node.array->type, lowering_.names.fresh("sum"),
                            {index_constant(0)});
            }
            Stmt terms = loops_over({domain.begin(), domain.begin() + reduced}, name, lowering_,
                                    [&](auto point) {
                                        point.insert(point.end(), outer.begin(), outer.end());
                                        return assign(r, definition, point, sum, step);
                                    });
            if (!sum) return terms;
            const Expr held = step.tile_of(r, 0).at(outer);
            return Block{{Allocate{sum->name, sum->type, index_constant(1)},
                          Store{sum, cast(sum->type, held)}, terms,
                          Store{held, cast(held->type, sum)}}};
        };
        return loops_over({domain.begin() + reduced, domain.end()}, name, lowering_, at_element);
    }

    /// With a `sum`, that stands for the stage's element.
    Stmt assign(size_t r, const Definition& definition, const std::vector<Expr>& point,
                const Expr& sum, TileStep& step) {
        const int id = nest_.residents[r].node;
        Rewriter here = sum ? at_point(definition, point, graph_[id].name(), {sum})
                            : at_point(definition, point);
        Inliner inline_stages(graph_, stored_, id);
        Rewriter load = from_tiles(step);
        const auto evaluate = [&](const Expr& e) { return load(inline_stages(here(e))); };
        std::vector<Expr> coordinates(definition.coordinates.size());
        std::ranges::transform(definition.coordinates, coordinates.begin(), evaluate);
        std::vector<Stmt> stores;
        for (const Expr& value : components(definition.value)) {
            const Expr target = sum ? sum : step.tile_of(r, stores.size()).at(coordinates);
            stores.emplace_back(Store{target, load(cast(target->type, evaluate(value)))});
        }
        Stmt body = stores.size() == 1 ? stores.front() : Together{std::move(stores)};
        if (definition.filter) body = branch(evaluate(definition.filter), body);
        std::vector<Expr> guards(definition.guards.size());
        std::ranges::transform(definition.guards, guards.begin(), evaluate);
        return guarded(guards, body);
    }

    const PlannedLayer& layer_;
    const TileNest& nest_;
    const Homes& homes_;
    Lowering& lowering_;
    const StageGraph& graph_;
    StorageNames stored_;
    std::map<Symbol, size_t> residents_;
};

}  // namespace

Expr Placed::at(const std::vector<Expr>& coordinates) const {
    Expr offset = origin;
    for (size_t d = 0; d < coordinates.size(); ++d)
        offset = offset + ((coordinates[d] - mins[d]) * strides[d]);
    return named(Op::Load, type, buffer, {offset});
}

Stmt loops_over(const Box& box, std::string_view name, Lowering& lowering,
                const std::function<Stmt(const std::vector<Expr>&)>& body) {
    std::vector<Expr> point;
    for (const Interval& side : box) {
        const Range range{side.lo->range.lo, std::max(side.lo->range.lo, side.hi->range.hi)};
        const std::string hint = fmt::format("{}.{}", name, point.size());
        point.push_back(side.lo == side.hi ? side.lo : lowering.fresh_index(hint, range));
    }
    Stmt loops = body(point);
    for (size_t d = 0; d < box.size(); ++d) {
        if (box[d].lo != box[d].hi) loops = For{point[d], box[d].lo, box[d].hi, loops};
    }
    return loops;
}

Stmt layer_loops(const PlannedLayer& layer, const Accelerator& machine, const Homes& homes,
                 Lowering& lowering) {
    const Symbol title = lowering.graph[layer.title(lowering.graph)].name();
    return Produce{
        title, {}, {}, LayerBuilder(layer, homes, lowering).build(machine.is_double_buffered)};
}

}  // namespace tilewright::core
