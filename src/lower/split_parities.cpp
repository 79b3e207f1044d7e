#include "ir/simplify.h"
#include "lower/interior.h"
#include "lower/passes.h"
#include "lower/widths.h"

namespace tilewright::core {
namespace {

/// Fewer ports can shuffle than can add.
constexpr int shuffle_cost = 2;

bool can_halve(const Expr& e) {
    return e->type.lanes() >= 4 && e->type.lanes() % 2 == 0;
}

/// Whether each pick is `step` past the one before.
bool goes_by(const std::vector<int>& picks, int step) {
    return std::ranges::adjacent_find(picks, [&](int a, int b) { return b != a + step; }) ==
           picks.end();
}

/// The even or the odd lanes of vectors.
class Half {
public:
    explicit Half(int parity) : parity_(parity) {}

    Expr operator()(const Expr& e) {
        if (const auto known = known_.find(e); known != known_.end()) return known->second;
        const Expr half = derive(e);
        return known_[e] = half;
    }

private:
    Expr derive(const Expr& e) {
        const Type type = e->type.with_lanes(e->type.lanes() / 2);
        const auto picks = [&] {
            std::vector<int> all;
            for (int lane = parity_; lane < e->type.lanes(); lane += 2)
                all.push_back(e->lanes.empty() ? lane : e->lanes[lane]);
            return all;
        };
        switch (e->op) {
        case Op::Broadcast: return make(Op::Broadcast, type, e->args);
        case Op::Lanes:
            return goes_by(picks(), 0) ? splat(type, e->lanes[parity_])
                                       : with_lanes(Op::Lanes, type, picks());
        case Op::Load:
        case Op::MaskedLoad:
        case Op::Math:
        case Op::Gather: return with_lanes(Op::Shuffle, type, picks(), {e});
        case Op::Shuffle: return shuffled(e, type, picks());
        default: return operation(e, type);
        }
    }

    static Expr shuffled(const Expr& e, Type type, std::vector<int> picks) {
        const int length = e[0]->type.lanes();
        const Expr& source = e[picks.front() / length];
        const int first = picks.front() % length;
        if (source->op == Op::Load && goes_by(picks, 1) && first + type.lanes() <= length)
            return named(Op::Load, type, source->name, {source[0] + first});
        return with_lanes(Op::Shuffle, type, std::move(picks), e->args);
    }

    Expr operation(const Expr& e, Type type) {
        std::vector<Expr> args;
        std::vector<Expr> scalars;
        for (const Expr& arg : e->args) {
            const Expr half = args.emplace_back((*this)(arg));
            if (half->op != Op::Broadcast) continue;
            if (e->op == Op::Select && args.size() == 1 && is_const(half[0]))
                return (*this)(e[half[0]->bits != 0 ? 1 : 2]);
            scalars.push_back(half[0]);
        }
        if (scalars.size() < args.size()) return make(e->op, type, std::move(args));
        return make(Op::Broadcast, type, {build(e->op, type.element_of(), std::move(scalars))});
    }

    int parity_;
    ExprMap known_;
};

class ParitySplitter {
public:
    /// Whether a read or a constant is simpler by parity than whole.
    bool alternates(const Expr& e) {
        if (e->lanes.empty() || !can_halve(e)) return false;
        const Op simple = e->op == Op::Lanes ? Op::Broadcast : Op::Load;
        return even_(e)->op == simple && odd_(e)->op == simple;
    }

    Expr whole(const Expr& e) {
        if (!can_halve(e)) return e;
        const int half = e->type.lanes() / 2;
        std::vector<int> picks(e->type.lanes());
        for (int i = 0; i < std::ssize(picks); ++i) picks[i] = (i / 2) + (i % 2 * half);
        return with_lanes(Op::Shuffle, e->type, std::move(picks), {even_(e), odd_(e)});
    }

    /// Splits just the parts that read nothing at the full rate.
    Expr in_parts(const Expr& e) {
        if (!can_halve(e) || !e->reads_memory || is_source(e)) return e;
        if (is_half_rate(e) && !e->type.is_bool()) return whole(e);
        if (const auto known = parts_.find(e); known != parts_.end()) return known->second;
        std::vector<Expr> args;
        args.reserve(e->args.size());
        for (const Expr& arg : e->args) args.push_back(in_parts(arg));
        return parts_[e] = with_args(e, std::move(args));
    }

private:
    static bool is_source(const Expr& e) { return e->op >= Op::Load || e->op == Op::Math; }

    bool is_half_rate(const Expr& e) {
        if (is_source(e)) return e->op == Op::Broadcast || alternates(e);
        if (const auto known = half_rate_.find(e); known != half_rate_.end()) return known->second;
        const bool is =
            std::ranges::all_of(e->args, [this](const Expr& arg) { return is_half_rate(arg); });
        return half_rate_[e] = is;
    }

    Half even_{0};
    Half odd_{1};
    std::unordered_map<Expr, bool> half_rate_;
    ExprMap parts_;
};

/// Instructions, roughly.
int block_cost(const Stmt& block, int vector_bytes) {
    int cost = 0;
    for_each_node(block, [&](const Expr& e) {
        if (e->type.is_scalar() || !e->reads_memory || e->op == Op::Load || is_free_vector(e))
            return;
        const int registers =
            ((e->type.lanes() * e->type.bytes()) + vector_bytes - 1) / vector_bytes;
        cost += registers * (e->op == Op::Shuffle ? shuffle_cost : 1);
    });
    return cost;
}

Stmt map_values(const Stmt& stmt, const std::function<Expr(const Expr&)>& map) {
    if (const auto* store = stmt.as<Store>())
        return Store{store->target, map(store->value), store->mode};
    return map_children(stmt, [&](const Stmt& child) { return map_values(child, map); });
}

Stmt cheapest_split(const Stmt& block, int vector_bytes) {
    ParitySplitter splitter;
    bool alternates = false;
    for_each_node(block, [&](const Expr& e) { alternates = alternates || splitter.alternates(e); });
    if (!alternates) return block;
    return std::ranges::min(
        {block, map_values(block, std::bind_front(&ParitySplitter::in_parts, &splitter)),
         map_values(block, std::bind_front(&ParitySplitter::whole, &splitter))},
        {}, [&](const Stmt& version) { return block_cost(version, vector_bytes); });
}

}  // namespace

Stmt split_parities(const Stmt& body, Lowering& lowering) {
    if (is_straight_line(body)) return cheapest_split(body, lowering.options.machine.vector_bytes);
    return map_children(body, [&](const Stmt& child) { return split_parities(child, lowering); });
}

}  // namespace tilewright::core
