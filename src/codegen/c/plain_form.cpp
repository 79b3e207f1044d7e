#include "codegen/c/plain_form.h"

#include <array>
#include <bit>
#include <numeric>

#include "ir/primitive.h"
#include "ir/simplify.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

bool is_comparison(Op op) {
    return op >= Op::Eq && op <= Op::Le;
}

Expr in_all_lanes(const Expr& scalar, int lanes) {
    return lanes == 1 ? scalar : make(Op::Broadcast, scalar->type.with_lanes(lanes), {scalar});
}

Expr number(Type type, Wide value) {
    return in_all_lanes(int_constant(type.element_of(), value), type.lanes());
}

Expr converted(Type type, const Expr& e) {
    if (e->type == type) return e;
    if (e->op == Op::Broadcast)
        return in_all_lanes(converted(type.element_of(), e[0]), type.lanes());
    return is_const(e) ? cast(type, e) : make(Op::Cast, type, {e});
}

Expr binary(Op op, const Expr& a, const Expr& b) {
    return make(op, a->type, {a, b});
}

Expr compared(Op op, const Expr& a, const Expr& b) {
    return make(op, Bool(a->type.lanes()), {a, b});
}

Expr chosen(const Expr& condition, const Expr& a, const Expr& b) {
    return make(Op::Select, a->type, {condition, a, b});
}

std::optional<bool> decided(const Expr& comparison) {
    const Range& a = comparison[0]->range;
    const Range& b = comparison[1]->range;
    const Op op = comparison->op;
    if (comparison[0]->type.is_float()) return std::nullopt;
    if (comparison[0] == comparison[1] || (a == b && a.lo == a.hi))
        return op == Op::Eq || op == Op::Le;
    if (a.hi < b.lo || (op == Op::Le && a.hi == b.lo)) return op != Op::Eq;
    if (b.hi < a.lo || (op == Op::Lt && b.hi == a.lo)) return op == Op::Ne;
    return std::nullopt;
}

Expr saturated(Type type, const Expr& value) {
    const Type real = value->type;
    const Range limits = range_of(type);
    const Expr least = number(real, limits.lo);
    Expr safe = value;
    if (limits.lo < 0) safe = chosen(compared(Op::Eq, safe, safe), safe, number(real, 0));
    safe = binary(Op::Max, safe, least);
    // A `Cast` that is marked has an operand within range.
    const auto truncated = [](Type to, const Expr& e) { return marked(make(Op::Cast, to, {e})); };
    if (type.bits() < 32) {
        safe = binary(Op::Min, safe, number(real, limits.hi));
        return converted(type, truncated(Int(32, type.lanes()), safe));
    }
    const Expr fits = compared(Op::Lt, safe, number(real, limits.hi + 1));
    return chosen(fits, truncated(type, chosen(fits, safe, least)), number(type, limits.hi));
}

/// Compilers take apart what is wider than two registers.
Expr shuffled_plainly(const Expr& e) {
    const int lanes = e->type.lanes();
    const int length = e[0]->type.lanes();
    const auto is_load = [&](const Expr& arg) {
        return arg->op == Op::Load && arg->name == e[0]->name && is_const(arg[0] - e[0][0]);
    };
    if (lanes == 1 || (length <= lanes && std::has_single_bit(static_cast<unsigned>(length))) ||
        !std::ranges::all_of(e->args, is_load))
        return {};
    const Expr& start = e[0][0];
    if (e->args.size() == 1 && length == 2 * lanes) {
        const auto half = [&](int first) {
            return named(Op::Load, e->type, e[0]->name, {start + first});
        };
        return with_lanes(Op::Shuffle, e->type, e->lanes, {half(0), half(lanes)});
    }
    std::vector<int> offsets = e->lanes;
    for (int& offset : offsets)
        offset = (offset % length) + static_cast<int>(*as_int(e[offset / length][0] - start));
    return named(Op::Gather, e->type, e[0]->name,
                 {start, with_lanes(Op::Lanes, index_type, std::move(offsets))});
}

/// By a positive constant. For a negative a, floor(a / n) is ~(~a / n).
Expr divided_plainly(const Expr& e) {
    const auto divisor = uniform_value(e[1]);
    if (!divisor || *divisor <= 0 || e[0]->range.lo >= 0) return {};
    if (std::has_single_bit(static_cast<uint64_t>(*divisor))) {
        return e->op == Op::Mod
                   ? binary(Op::And, e[0], number(e->type, *divisor - 1))
                   : binary(Op::Shr, e[0],
                            number(e->type, std::countr_zero(static_cast<uint64_t>(*divisor))));
    }
    if (e->type.is_scalar()) return {};
    if (e->op == Op::Mod)
        return binary(Op::Sub, e[0], binary(Op::Mul, binary(Op::Div, e[0], e[1]), e[1]));
    const Expr flip = binary(Op::Shr, e[0], number(e->type, e->type.bits() - 1));
    const Type plain = e->type.with_code(Type::UInt);
    const Expr size = converted(plain, binary(Op::Xor, e[0], flip));
    return binary(Op::Xor, converted(e->type, binary(Op::Div, size, converted(plain, e[1]))), flip);
}

Expr unfused(const Expr& e) {
    const Expr& factor = e[0]->op == Op::Broadcast ? e[0][0] : e[0];
    if (factor->op != Op::Neg) return binary(Op::Add, e[2], binary(Op::Mul, e[0], e[1]));
    const Expr size = factor == e[0] ? factor[0] : in_all_lanes(factor[0], e->type.lanes());
    return binary(Op::Sub, e[2], binary(Op::Mul, size, e[1]));
}

/// An operation on f16, bf16 or bool, by way of a type that C computes with.
Expr by_wider_type(const Expr& e) {
    const Type from = e[0]->type;
    const Type wider = from.is_bool() ? UInt(8, from.lanes()) : Float(32, from.lanes());
    std::vector<Expr> args = e->args;
    for (Expr& arg : args) arg = converted(wider, arg);
    if (is_comparison(e->op)) return make(e->op, e->type, std::move(args));
    const Expr result = make(e->op, wider, std::move(args));
    return converted(e->type, from.is_bool() ? binary(Op::And, result, number(wider, 1)) : result);
}

Expr cast_plainly(const Expr& e) {
    const Type from = e[0]->type;
    const Type to = e->type;
    const Type f32 = Float(32, to.lanes());
    if (from == to) return e[0];
    if ((is_small_float(from) && to != f32) || (is_small_float(to) && !from.is_float()))
        return converted(to, converted(f32, e[0]));
    if (to.is_bool()) return compared(Op::Ne, e[0], number(from, 0));
    if (to.is_scalar()) return {};
    if (from.is_bool()) return chosen(e[0], number(to, 1), number(to, 0));
    if (from.is_float() && !to.is_float() && e->bits == 0) return saturated(to, e[0]);
    // Compilers convert between floats and narrow integers lane by lane.
    if (to.is_float() && !from.is_float() && from.bits() < 32)
        return converted(to, converted(Int(32, to.lanes()), e[0]));
    return {};
}

Expr magnitude_of(const Expr& e) {
    const Type plain = e->type.with_code(Type::UInt);
    if (!e->type.is_float()) {
        const Expr bits = converted(plain, e[0]);
        return chosen(compared(Op::Lt, e[0], number(e[0]->type, 0)),
                      binary(Op::Sub, number(plain, 0), bits), bits);
    }
    const Expr bits = make(Op::Reinterpret, plain, {e[0]});
    return make(Op::Reinterpret, e->type,
                {binary(Op::And, bits, number(plain, range_of(plain).hi / 2))});
}

class PlainForm {
public:
    explicit PlainForm(bool keeps_fma) : keeps_fma_(keeps_fma) {}

    Stmt rewrite(const Stmt& stmt) {
        const auto plain = [this](const Expr& e) { return value(e); };
        if (const auto* store = stmt.as<Store>()) {
            const Expr target = place(store->target);
            return Store{target, value(converted(target->type, store->value)), store->mode};
        }
        if (const auto* prefetch = stmt.as<Prefetch>()) return Prefetch{place(prefetch->target)};
        if (const auto* copy = stmt.as<Copy>())
            return Copy{place(copy->to), place(copy->from), value(copy->count)};
        return map_children(map_own_exprs(stmt, plain),
                            [this](const Stmt& child) { return rewrite(child); });
    }

private:
    static Expr in_bytes(const Expr& access) {
        return named(access->op, access->type.with_bits(8), access->name, access->args);
    }

    Expr place(const Expr& access) {
        return with_plain_operands(access->type.is_bool() ? in_bytes(access) : access);
    }

    Expr with_plain_operands(const Expr& e) {
        std::vector<Expr> args = e->args;
        for (Expr& arg : args) arg = value(arg);
        return with_args(e, std::move(args));
    }

    /// `e` in other terms, or nothing where C has its operation.
    Expr restated(const Expr& e) const {
        const bool is_vector = e->type.is_vector();
        switch (e->op) {
        case Op::Likely: return e[0];
        case Op::Load:
        case Op::Gather: return e->type.is_bool() ? make(Op::Cast, e->type, {in_bytes(e)}) : Expr();
        case Op::Shuffle:
            if (const Expr plain = shuffled_plainly(e)) return plain;
            if (is_vector || !e->type.is_bool()) return {};
            return make(Op::Cast, e->type,
                        {with_lanes(Op::Shuffle, UInt(8), e->lanes,
                                    {converted(e[0]->type.with_bits(8), e[0])})});
        case Op::Cast: return cast_plainly(e);
        case Op::Reinterpret: return e->type == e[0]->type ? e[0] : Expr();
        case Op::Select: return is_const(e[0]) ? e[e[0]->bits != 0 ? 1 : 2] : Expr();
        default: break;
        }
        if (e->op < Op::Add || e->op > Op::Trunc) return {};
        const bool is_logical = e->op >= Op::And && e->op <= Op::Not;
        if (is_small_float(e[0]->type) || (e[0]->type.is_bool() && !is_logical))
            return by_wider_type(e);
        if (const auto outcome = is_comparison(e->op) ? decided(e) : std::nullopt)
            return number(e->type, *outcome ? 1 : 0);
        if (e->op == Op::Fma && !keeps_fma_) return unfused(e);
        if (e->op == Op::Div || e->op == Op::Mod) return divided_plainly(e);
        if (!is_vector) return {};
        if (e->op == Op::Min) return chosen(compared(Op::Lt, e[0], e[1]), e[0], e[1]);
        if (e->op == Op::Max) return chosen(compared(Op::Lt, e[1], e[0]), e[0], e[1]);
        return e->op == Op::Abs ? magnitude_of(e) : Expr();
    }

    /// Of any type but a vector of bools.
    Expr value(const Expr& e) {
        if (const auto known = values_.find(e); known != values_.end()) return known->second;
        Expr result;
        if (const Expr other = restated(e)) {
            result = value(other);
        } else if (e->op == Op::Select && e->type.is_vector()) {
            result = chosen(mask(e[0], e->type.bits()), value(e[1]), value(e[2]));
        } else {
            result = with_plain_operands(e);
            // A folded operand can decide a comparison.
            if (is_comparison(e->op) && decided(result)) result = truth(*decided(result));
            // Of bools it is written as a comparison.
            if (e->op == Op::Xor && result[0] == result[1]) result = number(e->type, 0);
        }
        return values_[e] = result;
    }

    Expr mask(const Expr& e, int bits) {
        ExprMap& known = masks_[bits];
        if (const auto found = known.find(e); found != known.end()) return found->second;
        const Expr other = restated(e);
        const Expr result = other ? mask(other, bits) : new_mask(e, bits);
        return known[e] = result;
    }

    Expr new_mask(const Expr& e, int bits) {
        const int lanes = e->type.lanes();
        const Type type = Int(bits, lanes);
        if (e->op == Op::Broadcast) {
            const Type lane = type.element_of();
            return in_all_lanes(value(chosen(e[0], number(lane, -1), number(lane, 0))), lanes);
        }
        if (is_comparison(e->op))
            return converted(
                type, make(e->op, Int(e[0]->type.bits(), lanes), {value(e[0]), value(e[1])}));
        if (primitive_of(e) == Primitive::lane_span) {
            const Type plain = UInt(lanes < 128 ? bits : std::max(bits, 16), lanes);
            std::vector<int> places(lanes);
            std::iota(places.begin(), places.end(), 0);
            const auto wide = [&](const Expr& index) {
                return in_all_lanes(converted(plain.element_of(), index), lanes);
            };
            const Expr ramp = with_lanes(Op::Lanes, plain, std::move(places));
            const Expr end = min(e[0] + e[1], lanes);
            return mask(binary(Op::And, compared(Op::Le, wide(e[0]), ramp),
                               compared(Op::Lt, ramp, wide(end))),
                        bits);
        }
        std::vector<Expr> args = e->args;
        for (Expr& arg : args) arg = mask(arg, bits);
        return e->op == Op::Shuffle ? with_lanes(e->op, type, e->lanes, std::move(args))
                                    : make(e->op, type, std::move(args));
    }

    bool keeps_fma_;
    ExprMap values_;
    std::map<int, ExprMap> masks_;
};

}  // namespace

Stmt in_plain_form(const Stmt& body, bool keeps_fma) {
    return PlainForm(keeps_fma).rewrite(body);
}

bool cannot_wrap(const Expr& e) {
    const auto exact = exact_range(e->op, std::array{e[0]->range, e->args.back()->range});
    return is_index(e->type) || (exact && range_of(e->type).contains(*exact));
}

std::optional<Wide> uniform_value(const Expr& e) {
    if (e->op == Op::Broadcast) return uniform_value(e[0]);
    return is_const(e) && !e->type.is_float() ? std::optional(e->range.lo) : std::nullopt;
}

}  // namespace tilewright::core
