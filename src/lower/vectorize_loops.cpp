#include <bit>
#include <numeric>

#include "ir/accumulation.h"
#include "ir/simplify.h"
#include "ir/solve.h"
#include "lower/interior.h"
#include "lower/lookups.h"
#include "lower/passes.h"
#include "lower/scatters.h"
#include "lower/shuffles.h"

namespace tilewright::core {
namespace {

/// Lane offsets are kept far enough within i32 to be added and compared there.
constexpr int64_t largest_offset = 1 << 28;

/// An index across the lanes, as a part that all share plus one that differs.
struct LaneIndex {
    Expr base;
    Expr varying;
    /// The value of `varying` in each lane, where those are constants; else empty.
    std::vector<int> offsets;
};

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

class Vectorizer {
public:
    Vectorizer(const For& loop, const Machine& machine)
        : machine_(machine),
          lane_(loop.var),
          width_(loop.width),
          is_straight_(is_straight_line(loop.body)),
          lanes_conflict_(loop.iterations == Iterations::ordered),
          body_(spread_allocations(loop, own_)) {
        // Every load in the body runs, so all that lies between two from one row can be read.
        if (is_straight_) note_loads(body_);
    }

    Stmt run() { return widen(body_); }

private:
    Stmt widen(const Stmt& stmt) {
        if (const auto* prefetch = stmt.as<Prefetch>()) return each_line(prefetch->target);

        if (stmt.as<Store>() || stmt.as<Together>()) return widen_stores(stmt);
        bool is_uniform = stmt.as<Print>() == nullptr;
        for_each_own_expr(stmt, [&](const Expr& e) { is_uniform &= !varies(e); });
        if (const auto* test = stmt.as<If>(); test && !is_uniform) return widen_test(*test);
        if (!is_uniform) return lane_by_lane(stmt);
        return map_children(stmt, [this](const Stmt& child) { return widen(child); });
    }

    Stmt lane_by_lane(const Stmt& stmt) const {
        return For{lane_, index_constant(0), index_constant(width_ - 1), stmt};
    }

    /// Most guards hold in every lane.
    Stmt widen_test(const If& test) {
        const Expr excess = excess_of(test.condition);
        if (!excess || excess->reads_memory || test.then.as<Print>()) return lane_by_lane(test);
        const Expr most =
            IntervalAnalysis({{lane_, {index_constant(0), index_constant(width_ - 1)}}})(excess).hi;
        return branch(at_most(most, 0), widen(test.then), lane_by_lane(test));
    }

    Stmt widen_stores(const Stmt& stmt) {
        if (!is_straight_) {
            readable_.clear();
            columns_.clear();
            widened_.clear();
            note_loads(stmt);
        }
        const auto* together = stmt.as<Together>();
        const Store& first = *(together ? together->stores.front() : stmt).as<Store>();
        const bool conflicts = lanes_conflict_ && !own_.contains(first.target->name);
        if (conflicts || first.mode == StoreMode::atomic) {
            const auto step = as_accumulation(first.target, first.value);
            if (together || !step || varies(first.target)) return lane_by_lane(stmt);
            const Expr total =
                reduce_lanes(step->op == Op::Sub ? Op::Add : step->op, widen(step->term));
            return Store{first.target, make(step->op, total->type, {first.target, total}),
                         first.mode};
        }
        if (together == nullptr) return widen(first);
        return map_children(stmt, [this](const Stmt& store) { return widen(*store.as<Store>()); });
    }

    Stmt widen(const Store& store) {
        const Expr& target = store.target;
        const LaneIndex index = split(target[0]);
        const Expr place = index.varying == lane_
                               ? named(Op::Load, wide(target->type), target->name, {index.base})
                               : gather(target, index);
        return Store{place, widen(store.value), store.mode};
    }

    Type wide(Type type) const { return type.with_lanes(width_); }
    bool varies(const Expr& e) const { return uses(e, lane_->name); }
    Expr broadcast(const Expr& e) const { return make(Op::Broadcast, wide(e->type), {e}); }

    LaneIndex split(const Expr& index) {
        Affine base = affine(index);
        const Expr varying =
            base.extract([&](const auto& term) { return varies(term.atom); }).expr();
        const auto [known, is_new] = offsets_.try_emplace(varying);
        if (is_new && !varying->reads_memory) known->second = evaluate(varying);
        return {base.expr(), varying, known->second};
    }

    Rewriter& at_lane(int lane) {
        while (std::ssize(at_lane_) <= lane)
            at_lane_.push_back(substitution({{lane_, index_constant(std::ssize(at_lane_))}}));
        return at_lane_[lane];
    }

    std::vector<int> evaluate(const Expr& varying) {
        std::vector<int> offsets;
        for (int lane = 0; lane < width_; ++lane) {
            const auto value = as_int(at_lane(lane)(varying));
            if (!value || *value > largest_offset || *value < -largest_offset) return {};
            offsets.push_back(static_cast<int>(*value));
        }
        return offsets;
    }

    /// The same load at the start of its row: what loads a constant distance apart have in common.
    static Expr row_of(const Expr& load, const LaneIndex& index) {
        return with_args(load, {Affine{affine(index.base).terms}.expr()});
    }

    /// What loads that are a constant distance apart in each lane have in common.
    static Expr block_of(const Expr& load) {
        return with_args(load, {Affine{affine(load[0]).terms}.expr()});
    }

    void note_loads(const Stmt& body) {
        for_each_stmt(body, [&](const Stmt& stmt) {
            const auto* store = stmt.as<Store>();
            if (store == nullptr) return;
            note_loads(store->target[0]);
            note_loads(store->value);
        });
    }

    void note_loads(const Expr& value) {
        for (const Expr& load : find_all(value, Op::Load)) {
            const LaneIndex index = split(load[0]);
            if (!index.varying->reads_memory)
                columns_[block_of(load)].insert(affine(load[0]).constant);
            if (index.offsets.empty()) continue;
            const Wide start = affine(index.base).constant;
            const auto [least, most] = std::ranges::minmax(index.offsets);
            const Range reach{start + least, start + most};
            Range& readable = readable_.try_emplace(row_of(load, index), reach).first->second;
            readable = hull(readable, reach);
        }
    }

    Expr gather(const Expr& load, const LaneIndex& index) {
        return named(Op::Gather, wide(load->type), load->name, {index.base, widen(index.varying)});
    }

    /// Where each lane also reads the neighbouring elements, those are loaded together and
    /// transposed.
    Expr widen_column(const Expr& load, const LaneIndex& index) {
        const int side = 16 / load->type.bytes();
        const auto known = columns_.find(block_of(load));
        if (known == columns_.end() || width_ < side ||
            !std::has_single_bit(static_cast<unsigned>(width_)))
            return gather(load, index);
        const int64_t column = affine(load[0]).constant;
        int64_t first = column;
        int64_t last = column;
        while (known->second.contains(first - 1)) --first;
        while (known->second.contains(last + 1)) ++last;
        if (last - first + 1 < side) return gather(load, index);
        const int64_t start = std::min(column - ((column - first) % side), last + 1 - side);
        std::vector<Expr> rows;
        rows.reserve(width_);
        for (int lane = 0; lane < width_; ++lane) {
            rows.push_back(named(Op::Load, load->type.with_lanes(side), load->name,
                                 {at_lane(lane)(load[0]) + (start - column)}));
        }
        return transposed(rows)[column - start];
    }

    /// Reads all that the data could choose, if that is little, and chooses in registers.
    Expr widen_lookup(const Expr& load, const LaneIndex& index) {
        const Range& reach = index.varying->range;
        const int bytes = load->type.bytes();
        if (reach.hi - reach.lo < machine_.largest_table(bytes) && is_window(index.varying)) {
            const auto first = static_cast<int64_t>(reach.lo);
            const Expr offsets = widen(index.varying - first);
            if (Range{0, reach.hi - reach.lo}.contains(offsets->range))
                return marked(
                    named(Op::Gather, wide(load->type), load->name, {index.base + first, offsets}));
        }
        const Expr chosen =
            choice_of_rows(load, lane_, machine_.vector_bytes / bytes,
                           [&](const Expr& row) { return !split(row[0]).offsets.empty(); });
        if (!chosen) return gather(load, index);
        for (const Expr& row : find_all(chosen, Op::Load)) {
            if (row->name == load->name) note_loads(row);
        }
        return widen(chosen);
    }

    /// Whether the lanes are known to reach both ends of the range of `varying`.
    bool is_window(const Expr& varying) {
        Affine rest = affine(varying);
        rest.extract([](const auto& term) { return is_key(term.atom); });
        const std::vector<int> offsets = split(rest.expr()).offsets;
        return !offsets.empty() &&
               rest.range() == Range{std::ranges::min(offsets), std::ranges::max(offsets)};
    }

    Expr widen_load(const Expr& load) {
        const LaneIndex index = split(load[0]);
        if (index.offsets.empty())
            return load->bits != 0 ? widen_lookup(load, index) : widen_column(load, index);
        const Range& row = readable_.at(row_of(load, index));
        const Wide start = affine(index.base).constant;
        const Expr shuffled = load_with_shuffles(load->name, load->type, index.base, index.offsets,
                                                 {row.lo - start, row.hi - start});
        return shuffled ? shuffled : widen_column(load, index);
    }

    /// An index wrapped to a narrower integer needs no 64-bit lanes.
    Expr widen_cast(const Expr& e) {
        const LaneIndex index = split(e[0]);
        if (index.offsets.empty()) return {};
        return make(
            Op::Add, wide(e->type),
            {broadcast(cast(e->type, index.base)), with_lanes(Op::Lanes, e->type, index.offsets)});
    }

    /// Nor does a comparison, once the shared part is brought to just beyond the lanes' offsets.
    Expr widen_comparison(const Expr& e) {
        const LaneIndex index = split(e[0] - e[1]);
        if (index.offsets.empty()) return {};
        const auto [least, most] = std::ranges::minmax(index.offsets);
        const Expr limit = cast(Int(32), max(min(0 - index.base, most + 1), least - 1));
        return make(e->op, wide(Bool()),
                    {with_lanes(Op::Lanes, Int(32), index.offsets), broadcast(limit)});
    }

    Expr special_form(const Expr& e) {
        if (!varies(e)) return broadcast(e);
        if (e->op == Op::Load) return widen_load(e);
        if (is_index(e->type) && !e->reads_memory) {
            std::vector<int> offsets = evaluate(e);
            return offsets.empty() ? Expr() : with_lanes(Op::Lanes, index_type, std::move(offsets));
        }
        if (!is_index(e[0]->type)) return {};
        if (e->op >= Op::Eq && e->op <= Op::Le) return widen_comparison(e);
        return e->op == Op::Cast && e->type == Int(32) ? widen_cast(e) : Expr();
    }

    Expr widen(const Expr& e) {
        if (const auto known = widened_.find(e); known != widened_.end()) return known->second;
        Expr result = special_form(e);
        if (!result) {
            std::vector<Expr> args;
            args.reserve(e->args.size());
            for (const Expr& arg : e->args) args.push_back(widen(arg));
            result = make(e->op, wide(e->type), std::move(args));
        }
        return widened_[e] = result;
    }

    Stmt each_line(const Expr& load) {
        const LaneIndex index = split(load[0]);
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

    const Machine& machine_;
    Expr lane_;
    int width_;
    bool is_straight_;
    bool lanes_conflict_;
    std::set<Symbol> own_;
    Stmt body_;
    ExprMap widened_;
    /// Kept, since nested indices share most of their parts.
    std::vector<Rewriter> at_lane_;
    std::unordered_map<Expr, std::vector<int>> offsets_;
    /// By `row_of`: the constant offsets between which the statement reads.
    std::unordered_map<Expr, Range> readable_;
    /// By `block_of`: the constant offsets at which it reads.
    std::unordered_map<Expr, std::set<int64_t>> columns_;
};

}  // namespace

Stmt vectorize_loops(const Stmt& body, Lowering& lowering) {
    const auto* loop = body.as<For>();
    if (loop != nullptr && loop->kind == LoopKind::vector) {
        const Stmt staged = stage_scatter(*loop, lowering.names);
        return staged ? vectorize_loops(staged, lowering)
                      : Vectorizer(*loop, lowering.options.machine).run();
    }
    return map_children(body, [&](const Stmt& child) { return vectorize_loops(child, lowering); });
}

}  // namespace tilewright::core
