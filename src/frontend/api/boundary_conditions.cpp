#include "tilewright/boundary_conditions.h"

#include "frontend/api/arrays.h"
#include "frontend/api/expressions.h"
#include "program/boundary.h"
#include "support/error.h"

namespace tilewright {

namespace detail {

BoundedSource::BoundedSource(const ImageParam& input, SourceLocation place)
    : array(Access::state(input)), where(std::move(place)) {}

BoundedSource::BoundedSource(const AnyBuffer& buffer, SourceLocation place)
    : array(input_for(buffer, place)), where(std::move(place)) {}

BoundedSource::BoundedSource(const Func& stage, SourceLocation place)
    : array(Access::state(stage)), where(std::move(place)) {
    require_definition(*Access::state(stage), where);
}

}  // namespace detail

namespace {

using core::Boundary;
using detail::BoundedSource;

Region own_bounds(const BoundedSource& source) {
    const auto& [array, where] = source;
    if (array->rank() > 0 && !dynamic_cast<const detail::InputState*>(array.get())) {
        core::fail(where,
                   "`{}` is a Func, so it has no bounds of its own\n"
                   "  pass them, as in {{{{0, width}}, {{0, height}}}}",
                   array->label());
    }
    Region bounds;
    for (int d = 0; d < array->rank(); ++d) {
        bounds.emplace_back(detail::shape_of(array, core::Op::InputMin, d),
                            detail::shape_of(array, core::Op::InputExtent, d));
    }
    return bounds;
}

/// Adds to `used` the expressions that the spans are made of.
std::vector<std::optional<core::Span>> to_spans(const BoundedSource& source, const Region& bounds,
                                                std::vector<Operand>& used) {
    const auto& [array, where] = source;
    if (std::ssize(bounds) > array->rank()) {
        core::fail(where, "`{}` has {} dimensions, but is given bounds for {}", array->label(),
                   array->rank(), bounds.size());
    }
    std::vector<std::optional<core::Span>> spans(array->rank());
    for (size_t d = 0; d < bounds.size(); ++d) {
        const auto& [min, extent] = bounds[d];
        if (!min.defined() && !extent.defined()) continue;
        spans[d] = {detail::as_i32(min, "a bound", where),
                    detail::as_i32(extent, "a bound", where)};
        used.insert(used.end(), {min, extent});
    }
    return spans;
}

core::Expr to_exterior(const BoundedSource& source, const Operand& value) {
    const auto& [array, where] = source;
    const core::Typed typed = detail::unwrap(value, where);
    if (typed.is_literal && !core::convert_losslessly(array->type, typed)) {
        core::fail(where, "the exterior value {} does not fit {}, the type of `{}`",
                   core::to_string(typed.expr), array->type.to_string(), array->label());
    }
    return core::convert(array->type, typed.expr, where);
}

Func extend(Boundary boundary, const BoundedSource& source, const Region& bounds,
            const Operand* exterior = nullptr) {
    const detail::ArrayState& array = *source.array;
    std::vector<Operand> used;
    const auto spans = to_spans(source, bounds.empty() ? own_bounds(source) : bounds, used);
    const core::Expr outside = exterior ? to_exterior(source, *exterior) : core::Expr();
    if (exterior) used.push_back(*exterior);

    const auto read = [&](std::vector<core::Expr> at) {
        return core::named(core::Op::Call, array.type, array.symbol, std::move(at));
    };
    const auto value = [&](const std::vector<Operand>& axes) {
        std::vector<core::Expr> at;
        for (const core::Typed& axis : detail::unwrap(axes, source.where)) at.push_back(axis.expr);
        return detail::wrap(core::read_with_boundary(boundary, read, at, spans, outside), used,
                            source.where, source.array);
    };
    return detail::derived_func(array.name + "_padded", array.rank(), source.where, value);
}

}  // namespace

namespace BoundaryConditions {

Func repeat_edge(const BoundedSource& source, const Region& bounds) {
    return extend(Boundary::repeat_edge, source, bounds);
}

Func constant_exterior(const BoundedSource& source, const Operand& value, const Region& bounds) {
    return extend(Boundary::constant_exterior, source, bounds, &value);
}

Func repeat_image(const BoundedSource& source, const Region& bounds) {
    return extend(Boundary::repeat_image, source, bounds);
}

Func mirror_image(const BoundedSource& source, const Region& bounds) {
    return extend(Boundary::mirror_image, source, bounds);
}

Func mirror_interior(const BoundedSource& source, const Region& bounds) {
    return extend(Boundary::mirror_interior, source, bounds);
}

}  // namespace BoundaryConditions
}  // namespace tilewright
