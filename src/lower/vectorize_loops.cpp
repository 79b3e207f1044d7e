#include <bit>
#include <numeric>
#include <utility>

#include "ir/accumulation.h"
#include "ir/simplify.h"
#include "ir/solve.h"
#include "lower/interior.h"
#include "lower/passes.h"
#include "lower/scatters.h"
#include "lower/shuffles.h"
#include "lower/widener.h"

namespace tilewright::core {
namespace {

Stmt enlarged(const Stmt& stmt, int lanes) {
    if (stmt.as<Allocate>())
        return map_own_exprs(stmt, [&](const Expr& count) { return count * lanes; });
    return map_children(stmt, [&](const Stmt& child) { return enlarged(child, lanes); });
}

/// Gives each lane its own elements, side by side, of what is allocated within a vector loop.
Stmt spread_allocations(const For& loop, std::set<Symbol>& own) {
    for_each_stmt(loop.body, [&](const Stmt& stmt) {
        if (const auto* allocate = stmt.as<Allocate>()) own.insert(allocate->name);
    });
    if (own.empty()) return loop.body;
    Rewriter spread([&](const Expr& e, std::vector<Expr> args) {
        if (e->op == Op::Load && own.contains(e->name)) args[0] = (args[0] * loop.width) + loop.var;
        return with_args(e, std::move(args));
    });
    return map_exprs(enlarged(loop.body, loop.width), std::ref(spread));
}

/// The lanes of `vector` combined into one value.
Expr reduce_lanes(Op op, const Expr& vector) {
    const int lanes = vector->type.lanes();
    if (lanes == 1) return vector;
    const auto slice = [&](int first, int count) {
        std::vector<int> picks(count);
        std::iota(picks.begin(), picks.end(), first);
        return with_lanes(Op::Shuffle, vector->type, std::move(picks), {vector});
    };
    const int half = lanes / 2;
    const Expr rest = reduce_lanes(
        op, make(op, vector->type.with_lanes(half), {slice(0, half), slice(half, half)}));
    return lanes % 2 == 0 ? rest : make(op, rest->type, {rest, slice(lanes - 1, 1)});
}

/// Powers of two that add up to the loop's width, but for a rest that fits one register. LLVM takes
/// a longer vector of any other size apart into scalars wherever it lives through a loop.
std::vector<int> piece_widths(const For& loop, const Machine& machine) {
    if (std::has_single_bit(static_cast<unsigned>(loop.width))) return {loop.width};
    const int native = machine.vector_bytes / widest_lane_bytes(loop);
    std::vector<int> widths;
    for (int rest = loop.width; rest > 0; rest -= widths.back()) {
        const auto whole = static_cast<int>(std::bit_floor(static_cast<unsigned>(rest)));
        widths.push_back(rest <= native ? rest : whole);
    }
    return widths;
}

/// Whether `stmt` has no loop, and defines nothing.
bool is_tests_and_stores(const Stmt& stmt) {
    bool is = true;
    for_each_stmt(stmt, [&](const Stmt& part) {
        is &= part.as<If>() || part.as<Block>() || is_straight_line(part);
    });
    return is;
}

class Vectorizer {
public:
    Vectorizer(const For& loop, const LocalBuffers& locals, Lowering& lowering)
        : loop_(loop),
          lane_(loop.var),
          width_(loop.width),
          locals_(locals),
          lowering_(lowering),
          machine_(lowering.options.machine),
          pieces_(piece_widths(loop, machine_)),
          active_(all_lanes(width_)),
          wide_(lane_, width_, locals, machine_) {}

    Stmt widen(const Stmt& stmt) {
        if (pieces_.size() > 1 && is_tests_and_stores(stmt)) return in_pieces(stmt);
        if (is_straight_line(stmt)) {
            wide_.begin(stmt, active_);
            return widen_straight(stmt);
        }
        bool is_uniform = stmt.as<Print>() == nullptr;
        for_each_own_expr(stmt, [&](const Expr& e) { is_uniform &= !wide_.varies(e); });
        if (const auto* test = stmt.as<If>(); test && !is_uniform) return widen_test(*test);
        if (!is_uniform) return lane_by_lane(stmt);
        return map_children(stmt, [this](const Stmt& child) { return widen(child); });
    }

private:
    Stmt in_pieces(const Stmt& stmt) {
        const Stmt guarded =
            branch(all_of({at_most(active_.first, lane_), at_most(lane_, active_.last)}), stmt);
        Block block;
        int first = 0;
        for (const int width : pieces_) {
            For piece = loop_;
            piece.var = width == 1 ? index_constant(0)
                                   : lowering_.fresh_index(lane_->name.str(), {0, width - 1});
            piece.width = width;
            piece.body = substitute(guarded, lane_, piece.var + first);
            block.stmts.push_back(
                width == 1 ? piece.body : Vectorizer(piece, locals_, lowering_).widen(piece.body));
            first += width;
        }
        return block;
    }

    Stmt lane_by_lane(const Stmt& stmt) const {
        return For{lane_, active_.first, active_.last, stmt};
    }

    /// Most guards hold in every lane.
    Stmt widen_test(const If& test) {
        if (test.condition->reads_memory || test.then.as<Print>()) return lane_by_lane(test);
        const auto span = lanes_where(test.condition, true, lane_, width_);
        if (span && !test.otherwise && can_mask(test.then)) return widen_guarded(*span, test.then);
        const Expr excess = excess_of(test.condition);
        if (!excess && !span) return lane_by_lane(test);
        const IntervalAnalysis::Scope lanes{{lane_, {active_.first, active_.last}}};
        const Expr all_pass =
            excess ? at_most(IntervalAnalysis(lanes)(excess).hi, 0) : covers_active(*span);
        return branch(all_pass, widen(test.then), lane_by_lane(test));
    }

    Expr covers_active(const LaneSpan& span) const {
        return all_of(
            {span.when, at_most(span.first, active_.first), at_most(active_.last, span.last)});
    }

    bool can_mask(const Stmt& body) {
        bool can = loop_.iterations != Iterations::ordered;
        ExprSet seen;
        for_each_stmt(body, [&](const Stmt& stmt) {
            const auto* store = stmt.as<Store>();
            if (store == nullptr) return;
            can &= store->mode != StoreMode::atomic;
            for_each_node(store->value, seen, [&](const Expr& e) {
                can &= e->op != Op::Load || !wide_.varies(e) ||
                       machine_.has_masks(e->type.bytes()) || wide_.is_always_inside(e);
            });
        });
        return can;
    }

    bool can_mask_stores(const Stmt& body) {
        bool can = true;
        for_each_stmt(body, [&](const Stmt& stmt) {
            const auto* store = stmt.as<Store>();
            if (store == nullptr) return;
            const Expr& target = store->target;
            can &= wide_.split(target[0]).varying == lane_ && store->mode != StoreMode::streaming &&
                   (machine_.has_masks(target->type.bytes()) || wide_.is_always_inside(target));
        });
        return can;
    }

    Stmt widen_guarded(const LaneSpan& span, const Stmt& body) {
        const LaneSpan inner = common_lanes(active_, span);
        const LaneSpan outer = std::exchange(active_, {inner.first, inner.last, truth(true)});
        Stmt masked = branch(inner.has_any(), widen(body));
        active_ = outer;
        if (has_free_masks(machine_) && can_mask_stores(body)) return masked;
        return branch(covers_active(span), widen(body), masked);
    }

    Stmt widen_straight(const Stmt& stmt) {
        if (const auto* prefetch = stmt.as<Prefetch>()) return each_line(prefetch->target);
        if (stmt.as<Store>() || stmt.as<Together>()) return widen_stores(stmt);
        return map_children(stmt, [this](const Stmt& child) { return widen_straight(child); });
    }

    Stmt widen_stores(const Stmt& stmt) {
        const auto* together = stmt.as<Together>();
        const Store& first = *(together ? together->stores.front() : stmt).as<Store>();
        const bool conflicts =
            loop_.iterations == Iterations::ordered && !locals_.spread.contains(first.target->name);
        if (conflicts || first.mode == StoreMode::atomic) {
            const auto step = as_accumulation(first.target, first.value);
            if (together || !step || wide_.varies(first.target)) return lane_by_lane(stmt);
            const Expr total =
                reduce_lanes(step->op == Op::Sub ? Op::Add : step->op, wide_(step->term));
            return Store{first.target, make(step->op, total->type, {first.target, total}),
                         first.mode};
        }
        const bool is_guarded = active_ != all_lanes(width_);
        if (is_guarded && !can_mask_stores(stmt)) return stored_by_lanes(stmt);
        return map_stores(stmt, [&](const Store& store) -> Stmt {
            if (is_guarded) return masked(store);
            return Store{wide_.place_of(store.target), wide_(store.value), store.mode};
        });
    }

    static Stmt map_stores(const Stmt& stmt, const std::function<Stmt(const Store&)>& map) {
        if (const auto* store = stmt.as<Store>()) return map(*store);
        return map_children(stmt, [&](const Stmt& store) { return map(*store.as<Store>()); });
    }

    /// A local buffer is blended instead, so that it can live in registers.
    Stmt masked(const Store& store) {
        const Expr place = wide_.place_of(store.target);
        const Expr value = wide_(store.value);
        if (wide_.is_always_inside(store.target)) {
            const Expr mask = lane_mask(active_, width_);
            return Store{place, make(Op::Select, place->type, {mask, value, place})};
        }
        const int lanes = rounded_up_width(width_);
        return Store{named(Op::MaskedLoad, place->type.with_lanes(lanes), place->name,
                           {place[0], lane_mask(active_, lanes)}),
                     resized(value, lanes)};
    }

    /// Computes the values in vectors, and stores those of the active lanes one at a time.
    Stmt stored_by_lanes(const Stmt& stmt) {
        Block block;
        std::vector<Stmt> frees;
        const Stmt stores = map_stores(stmt, [&](const Store& store) -> Stmt {
            const Symbol name = lowering_.names.fresh("lanes");
            const Expr held = named(Op::Load, store.value->type, name, {lane_});
            block.stmts.emplace_back(Allocate{name, held->type, index_constant(width_)});
            block.stmts.emplace_back(Store{wide_.place_of(held), wide_(store.value)});
            frees.emplace_back(Free{name});
            return Store{store.target, held};
        });
        block.stmts.push_back(lane_by_lane(stores));
        block.stmts.insert(block.stmts.end(), frees.begin(), frees.end());
        return block;
    }

    Stmt each_line(const Expr& load) {
        const LaneIndex index = wide_.split(load[0]);
        if (index.offsets.empty()) return {};
        Block block;
        std::optional<int> last;
        for (const int offset : index.offsets) {
            if (last && std::abs(offset - *last) < cache_line_bytes / load->type.bytes()) continue;
            block.stmts.emplace_back(Prefetch{with_args(load, {index.base + offset})});
            last = offset;
        }
        return block;
    }

    const For& loop_;
    Expr lane_;
    int width_;
    const LocalBuffers& locals_;
    Lowering& lowering_;
    const Machine& machine_;
    std::vector<int> pieces_;
    /// The lanes that the guards around the present statement leave. There is at least one.
    LaneSpan active_;
    Widener wide_;
};

Stmt vectorize_within(const Stmt& body, LocalBuffers& locals, Lowering& lowering) {
    if (const auto* allocate = body.as<Allocate>())
        locals.counts[allocate->name] = allocate->count->range.lo;
    const auto* loop = body.as<For>();
    if (loop != nullptr && loop->kind == LoopKind::vector) {
        if (const Stmt staged = stage_scatter(*loop, lowering.names))
            return vectorize_within(staged, locals, lowering);
        locals.spread.clear();
        For spread = *loop;
        spread.body = spread_allocations(*loop, locals.spread);
        return Vectorizer(spread, locals, lowering).widen(spread.body);
    }
    LocalBuffers of_task;
    const bool is_parallel = loop != nullptr && loop->kind == LoopKind::parallel;
    return map_children(body, [&](const Stmt& child) {
        return vectorize_within(child, is_parallel ? of_task : locals, lowering);
    });
}

}  // namespace

Stmt vectorize_loops(const Stmt& body, Lowering& lowering) {
    LocalBuffers locals;
    return vectorize_within(body, locals, lowering);
}

}  // namespace tilewright::core
