// Each node is computed once, in one width. What its users need goes down the graph first, and
// then the widths that its operands came in go up.

#include <bit>
#include <ranges>

#include "lower/passes.h"
#include "lower/widths.h"

namespace tilewright::core {
namespace {

/// How a node's value follows from its operands.
enum class Dependence : uint8_t {
    /// It takes them in the types that they have.
    typed,
    /// It takes the value of an integer in any type.
    valued,
    cast,
    /// Its low bits follow from their low bits.
    modular,
    /// The same, but from a constant number of bits further up.
    shifted,
    /// It is the same in any type that holds them, and it.
    ordered,
};

bool shifts_by_constant(const Expr& e) {
    const auto amount = only_integer(e[1]);
    return amount && *amount >= 0 && *amount < e->type.bits();
}

Dependence dependence_of(const Expr& e) {
    if (e->type.is_scalar() || e->args.empty()) return Dependence::typed;
    if (e->op == Op::Cast && e[0]->type.is_bool() && is_integer(e->type))
        return Dependence::modular;
    if (!is_integer_vector(e->args.back())) return Dependence::typed;
    switch (e->op) {
    case Op::Cast: return is_integer(e->type) ? Dependence::cast : Dependence::valued;
    case Op::Math:
        return primitive_of(e) == Primitive::saturate ? Dependence::valued : Dependence::typed;
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
    case Op::And:
    case Op::Or:
    case Op::Xor:
    case Op::Not:
    case Op::Select:
    case Op::Likely:
    case Op::Shuffle: return Dependence::modular;
    case Op::Shl: return shifts_by_constant(e) ? Dependence::modular : Dependence::typed;
    case Op::Shr: return shifts_by_constant(e) ? Dependence::shifted : Dependence::typed;
    case Op::Div:
    case Op::Mod:
    case Op::Min:
    case Op::Max:
    case Op::Abs:
    case Op::Eq:
    case Op::Ne:
    case Op::Lt:
    case Op::Le: return Dependence::ordered;
    default: return Dependence::typed;
    }
}

/// The type in which a node is computed as written.
Type own_type(const Expr& e) {
    return e->type.is_bool() || e->op == Op::Abs ? e[0]->type : e->type;
}

int lane_bits(int bits) {
    return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::max(bits, 8))));
}

/// What the users of an integer vector ask of it.
struct Demand {
    /// The low bits that matter. All of its type's mean its value.
    int bits = 0;
    /// The widest lanes that they will compute in.
    int width = 0;
};

/// A vector that agrees with a node in the bits that are demanded.
struct Held {
    Expr value;
    /// Whether it has the node's very value.
    bool is_exact = true;
};

class Narrower {
public:
    Narrower(const Stmt& body, const Machine& machine) : machine_(machine) {
        std::vector<Expr> nodes;
        ExprSet seen;
        for_each_stored(body, [&](const Expr& root) {
            for_each_node(root, seen, [&](const Expr& e) { nodes.push_back(e); });
            demand(root, root->type.bits(), root->type.bits());
        });
        for (const Expr& e : std::views::reverse(nodes)) pass_down(e);
        for (const Expr& e : nodes) {
            const Held held = narrowed(e);
            if (held.value != e || is_integer_vector(e)) held_.emplace(e, held);
        }
    }

    Expr in_own_type(const Expr& e) const {
        if (is_integer_vector(e)) return in_type(e, e->type);
        const auto found = held_.find(e);
        return found == held_.end() ? e : found->second.value;
    }

private:
    void demand(const Expr& e, int bits, int width) {
        if (!is_integer_vector(e)) return;
        Demand& known = demands_[e];
        known.bits = std::max(known.bits, std::min(bits, e->type.bits()));
        known.width = std::max(known.width, std::min(width, e->type.bits()));
    }

    Demand demand_on(const Expr& e) const {
        return is_integer_vector(e) ? demands_.at(e) : Demand{8, 8};
    }

    /// The bits of its operands that matter to a node that does not need their values.
    int operand_bits(const Expr& e) const {
        return demand_on(e).bits + (e->op == Op::Shr ? static_cast<int>(e[1]->range.lo) : 0);
    }

    /// What the type that a node is computed in should hold.
    static Range working_range(const Expr& e, Dependence kind) {
        if (kind != Dependence::ordered)
            return kind == Dependence::shifted ? e[0]->range : e->range;
        const Range operands = hull(e[0]->range, e->args.back()->range);
        if (e->op == Op::Abs) return hull(operands, {-1, -1});
        return e->type.is_bool() ? operands : hull(operands, e->range);
    }

    int least_width(const Expr& e, Dependence kind) const {
        int bits = bits_for(working_range(e, kind));
        if (kind != Dependence::ordered) bits = std::min(bits, lane_bits(operand_bits(e)));
        // No instruction multiplies bytes.
        if (e->op == Op::Mul || e->op == Op::Div || e->op == Op::Mod) bits = std::max(bits, 16);
        return std::min(bits, own_type(e).bits());
    }

    void pass_down(const Expr& e) {
        if (e->args.empty()) return;
        const Dependence kind = dependence_of(e);
        int bits = 64;
        int width = 64;
        if (kind == Dependence::valued) width = e->type.bits();
        if (e->op == Op::Gather) width = 32;
        if (kind >= Dependence::cast) {
            if (kind != Dependence::ordered) bits = operand_bits(e);
            width = demand_on(e).width;
            if (kind != Dependence::cast) width = std::max(width, least_width(e, kind));
        }
        for (const Expr& arg : e->args) demand(arg, bits, width);
    }

    /// That of the widest operand, since packing costs more than it saves. But where just one is
    /// too wide for the users, it would be packed anyway.
    int width_of(const Expr& e, Dependence kind) const {
        const int least = least_width(e, kind);
        const int liked = std::max(least, demand_on(e).width);
        int widest = 0;
        int too_wide = 0;
        for (const Expr& arg : e->args) {
            if (!is_integer_vector(arg) || is_free_vector(held_.at(arg).value)) continue;
            const int bits = held_.at(arg).value->type.bits();
            widest = std::max(widest, bits);
            too_wide += bits > liked ? 1 : 0;
        }
        if (widest == 0) widest = std::min(liked, mask_width(in_own_type(e[0])));
        const bool follows_users = too_wide == 1 && !e->type.is_bool();
        return std::min(follows_users ? liked : std::max(least, widest), own_type(e).bits());
    }

    /// That of the lanes that were compared, if `e` is a mask.
    static int mask_width(Expr e) {
        if (!e->type.is_bool()) return 64;
        while (e->type.is_bool() && !e->args.empty()) e = Expr(e[0]);
        return e->type.is_vector() ? e->type.bits() : 64;
    }

    Held narrowed(const Expr& e) const {
        const Dependence kind = dependence_of(e);
        if (kind == Dependence::valued) return {with_args(e, {exactly(e[0])})};
        if (kind == Dependence::cast) {
            const Held source =
                demand_on(e).bits > e[0]->type.bits() ? Held{exactly(e[0])} : held_.at(e[0]);
            return {source.value, source.is_exact && fits(e[0], e->type)};
        }
        if (kind != Dependence::typed) return recomputed(e, kind);
        std::vector<Expr> args;
        args.reserve(e->args.size());
        for (const Expr& arg : e->args) args.push_back(in_own_type(arg));
        return {with_equal_args(e, std::move(args))};
    }

    Held recomputed(const Expr& e, Dependence kind) const {
        const Range range = working_range(e, kind);
        const int width = width_of(e, kind);
        // LLVM knows the idioms of the built-ins in the types that they are written in.
        const bool keeps_type = width == own_type(e).bits() && !is_index(own_type(e));
        const Type type = keeps_type ? own_type(e) : holder_of(range, width, e->type.lanes());
        std::vector<Expr> args;
        bool are_exact = true;
        for (const Expr& arg : e->args) {
            if (!is_integer_vector(arg)) {
                args.push_back(in_own_type(arg));
                continue;
            }
            are_exact &= held_.at(arg).is_exact;
            const bool needs_value =
                kind == Dependence::ordered || operand_bits(e) > arg->type.bits();
            args.push_back(needs_value ? packed(exactly(arg), arg->range, type)
                                       : in_type(arg, type));
        }
        if (e->op == Op::Shl || e->op == Op::Shr) args[1] = splat(type, e[1]->range.lo);
        if (e->type.is_bool()) return {with_args(e, std::move(args))};
        if (e->op == Op::Abs) return {make(Op::Abs, UInt(width, type.lanes()), std::move(args))};
        const bool is_exact =
            kind == Dependence::ordered ||
            (range_of(type).contains(range) && (are_exact || width <= operand_bits(e)));
        return {e->op == Op::Shuffle ? with_lanes(Op::Shuffle, type, e->lanes, std::move(args))
                                     : make(e->op, type, std::move(args)),
                is_exact};
    }

    Expr exactly(const Expr& e) const {
        const Held& held = held_.at(e);
        return held.is_exact ? held.value : in_type(e, e->type);
    }

    Expr in_type(const Expr& e, Type type) const {
        const Held& held = held_.at(e);
        return packed(held.value, held.is_exact ? e->range : held.value->range, type);
    }

    /// `value`, which lies in `range`, cast to `type`. Packing instructions all saturate.
    Expr packed(const Expr& value, const Range& range, Type type) const {
        const Type from = value->type;
        const Type holder = holder_of(range, type.bits(), from.lanes());
        // With 64-byte registers, one instruction narrows one of them.
        const bool is_single = machine_.vector_bytes == 64 && from.lanes() * from.bytes() <= 64;
        if (from.bits() <= type.bits() || from.bits() > 32 || is_single || is_free_vector(value) ||
            !range_of(holder).contains(range))
            return converted(type, value);
        return converted(type, primitive(Primitive::saturate, holder,
                                         {converted(Int(from.bits()), value)}, range));
    }

    const Machine& machine_;
    std::unordered_map<Expr, Demand> demands_;
    std::unordered_map<Expr, Held> held_;
};

}  // namespace

Stmt narrow_arithmetic(const Stmt& body, Lowering& lowering) {
    const Narrower narrower(body, lowering.options.machine);
    return map_stored(body, [&](const Expr& e) { return narrower.in_own_type(e); });
}

}  // namespace tilewright::core
