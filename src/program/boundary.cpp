#include "program/boundary.h"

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

/// The least and the greatest that `wrap` can give for an `x` outside a span from 0. Inside, both
/// are close to `x`. What overflows here only makes them looser.
std::pair<Expr, Expr> limits_of_wrap(Boundary boundary, const Expr& x, const Span& span) {
    const Expr end = last(span);
    if (boundary == Boundary::repeat_image) {
        const Expr is_before = i32(Op::Sub, i32(0), i32(Op::Max, i32(Op::Min, x, i32(0)), i32(-1)));
        const Expr is_not_after =
            i32(Op::Sub, span.extent, i32(Op::Max, i32(Op::Min, x, span.extent), end));
        return {i32(Op::Min, x, i32(Op::Mul, is_not_after, end)),
                i32(Op::Max, x, i32(Op::Mul, is_before, end))};
    }
    const bool repeats_edge = boundary == Boundary::mirror_image;
    const Expr before = i32(Op::Min, i32(Op::Sub, i32(-1), x), end);
    return {i32(Op::Min, x, i32(Op::Sub, i32(Op::Add, end, repeats_edge ? span.extent : end), x)),
            i32(Op::Max, x, repeats_edge ? before : i32(Op::Add, before, i32(1)))};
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
    if (e[0] != is_outside(x, span) || as_int(simplify(span.min)) != 0) return e;
    for (const Boundary boundary :
         {Boundary::repeat_image, Boundary::mirror_image, Boundary::mirror_interior}) {
        if (e[1] != wrap(boundary, x, span)) continue;
        const auto [least, greatest] = limits_of_wrap(boundary, x, span);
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
