#include "program/boundary.h"

#include <algorithm>

#include "ir/simplify.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

Expr i32(int value) {
    return int_constant(Int(32), value);
}

Expr i32(Op op, const Expr& a, const Expr& b) {
    return make(op, Int(32), {a, b});
}

Expr test(Op op, const Expr& a, const Expr& b) {
    return make(op, Bool(), {a, b});
}

Expr last(const Span& span) {
    return i32(Op::Sub, i32(Op::Add, span.min, span.extent), i32(1));
}

Expr clamp(const Expr& x, const Span& span) {
    return i32(Op::Max, i32(Op::Min, x, last(span)), span.min);
}

Expr is_outside(const Expr& x, const Span& span) {
    return test(Op::Or, test(Op::Lt, x, span.min), test(Op::Lt, last(span), x));
}

Expr rarely(const Expr& condition, const Expr& rare, const Expr& usual) {
    return make(Op::Select, usual->type, {condition, rare, make(Op::Likely, usual->type, {usual})});
}

/// The coordinate inside `span` that `x` stands for. Mirrors count copies rather than doubling the
/// period, which could wrap. A period of 0 gives the first element, since x / 0 and x % 0 are 0.
Expr wrap(Boundary boundary, const Expr& x, const Span& span) {
    const Expr period =
        boundary == Boundary::mirror_interior ? i32(Op::Sub, span.extent, i32(1)) : span.extent;
    const Expr offset = i32(Op::Sub, x, span.min);
    const Expr phase = i32(Op::Mod, offset, period);
    Expr forwards = i32(Op::Add, span.min, phase);
    if (boundary == Boundary::repeat_image) return forwards;
    const Expr is_even = test(Op::Eq, i32(Op::Mod, i32(Op::Div, offset, period), i32(2)), i32(0));
    return make(Op::Select, Int(32), {is_even, forwards, i32(Op::Sub, last(span), phase)});
}

Expr between(const Expr& x, int64_t first, int64_t last) {
    const auto limit = [](int64_t value) {
        return i32(static_cast<int>(std::clamp<int64_t>(value, INT32_MIN, INT32_MAX)));
    };
    return i32(Op::Max, i32(Op::Min, x, limit(last)), limit(first));
}

/// The least and the greatest that `wrap` can give for an `x` outside the span. Inside, both are
/// close to `x`. Each true value fits i32, whatever wraps on the way.
std::pair<Expr, Expr> limits_of_wrap(Boundary boundary, const Expr& x, int64_t min,
                                     int64_t extent) {
    const int64_t end = min + extent - 1;
    const auto less = [](int64_t from, const Expr& e) {
        return i32(Op::Sub, int_constant(Int(32), from), e);
    };
    Expr after;
    Expr before;
    if (boundary == Boundary::repeat_image) {
        const auto end_if = [&](const Expr& bit) {
            return less(min, i32(Op::Mul, bit, int_constant(Int(32), 1 - extent)));
        };
        after = end_if(less(end + 1, between(x, end, end + 1)));
        before = end_if(less(min, between(x, min - 1, min)));
    } else {
        const int repeated = boundary == Boundary::mirror_image ? 1 : 0;
        const int64_t period = extent - 1 + repeated;
        after = less((2 * end) + repeated, between(x, end + repeated, end + period));
        before = less((2 * min) - repeated, between(x, min - period, min - repeated));
    }
    return {i32(Op::Min, x, after), i32(Op::Max, x, before)};
}

}  // namespace

Expr with_visible_reach(const Expr& e) {
    if (e->op != Op::Select || e->type != Int(32) || e[2]->op != Op::Likely || e[0]->op != Op::Or ||
        e[0][1]->op != Op::Lt)
        return e;
    const Expr& x = e[2][0];
    const Expr& end = e[0][1][0];
    if (end->op != Op::Sub || end->type != Int(32) || end[0]->op != Op::Add) return e;
    const Span span{end[0][0], end[0][1]};
    if (e[0] != is_outside(x, span)) return e;
    const std::optional<int64_t> min = as_int(simplify(span.min));
    const std::optional<int64_t> extent = as_int(simplify(span.extent));
    // Beyond these, `wrap` itself overflows within one period of the span.
    if (!min || !extent || *extent < 1 || *min == INT32_MIN || *min + *extent > INT32_MAX ||
        (*min < 0 && *extent > INT32_MAX / 2))
        return e;
    for (const Boundary boundary :
         {Boundary::repeat_image, Boundary::mirror_image, Boundary::mirror_interior}) {
        if (e[1] != wrap(boundary, x, span)) continue;
        const auto [least, greatest] = limits_of_wrap(boundary, x, *min, *extent);
        return rarely(e[0], i32(Op::Max, i32(Op::Min, e[1], greatest), least), x);
    }
    return e;
}

Expr read_with_boundary(Boundary boundary, const std::function<Expr(std::vector<Expr>)>& read,
                        const std::vector<Expr>& coordinates,
                        const std::vector<std::optional<Span>>& spans, const Expr& exterior) {
    ensure(spans.size() <= coordinates.size(), "each span has a coordinate");
    const bool wraps = boundary != Boundary::repeat_edge && boundary != Boundary::constant_exterior;
    std::vector<Expr> inside = coordinates;
    Expr any_outside;
    for (size_t d = 0; d < spans.size(); ++d) {
        if (!spans[d]) continue;
        const Expr& x = coordinates[d];
        const Expr outside = is_outside(x, *spans[d]);
        any_outside = any_outside ? test(Op::Or, any_outside, outside) : outside;
        // The clamp around a wrapped coordinate changes no value. It shows the bounds.
        inside[d] = clamp(wraps ? rarely(outside, wrap(boundary, x, *spans[d]), x) : x, *spans[d]);
    }
    Expr value = read(std::move(inside));
    if (boundary != Boundary::constant_exterior || !any_outside) return value;
    ensure(exterior && exterior->type == value->type, "the exterior has the array's type");
    return rarely(any_outside, exterior, value);
}

}  // namespace tilewright::core
