#include "tilewright/boundary_conditions.h"

#include "frontend/api/arrays.h"
#include "frontend/api/expressions.h"
#include "program/boundary.h"
#include "support/error.h"

namespace tilewright {
namespace {

using core::Boundary;
using detail::AnyArray;

Region own_bounds(const AnyArray& source) {
    const auto& [array, where] = source;
    const auto* func = dynamic_cast<const detail::FuncState*>(array.get());
    if (func && func->input) return detail::region_of(func->input);
    if (func && !func->box.empty()) return func->box;
    if (func && array->rank > 0) {
        core::fail(where,
                   "`{}` is a Func, so it has no bounds of its own\n"
                   "  pass them, as in {{{{0, width}}, {{0, height}}}}",
                   array->label());
    }
    return detail::region_of(array);
}

/// Adds to `used` the expressions that the spans are made of.
std::vector<std::optional<core::Span>> to_spans(const AnyArray& source, const Region& bounds,
                                                std::vector<Operand>& used) {
    const auto& [array, where] = source;
    if (std::ssize(bounds) > array->rank) {
        core::fail(where, "`{}` has {} dimensions, but is given bounds for {}", array->label(),
                   array->rank, bounds.size());
    }
    std::vector<std::optional<core::Span>> spans(array->rank);
    for (size_t d = 0; d < bounds.size(); ++d) {
        const auto& [min, extent] = bounds[d];
        if (!min.defined() && !extent.defined()) continue;
        spans[d] = {detail::as_i32(min, "a bound", where),
                    detail::as_i32(extent, "a bound", where)};
        used.insert(used.end(), {min, extent});
    }
    return spans;
}

core::Expr to_exterior(const AnyArray& source, Type type, const Operand& value) {
    const auto& [array, where] = source;
    const core::Typed typed = detail::unwrap(value, where);
    if (typed.is_literal && !core::convert_losslessly(type, typed)) {
        core::fail(where, "the exterior value {} does not fit {}, the type of `{}`",
                   core::to_string(typed.expr), type.to_string(), array->label());
    }
    return core::convert(type, typed.expr, where);
}

Func extend(Boundary boundary, const AnyArray& source, const Region& bounds,
            const std::vector<Operand>& exterior = {}) {
    const SourceLocation& where = source.where;
    const auto array = detail::source_of(source.array, where);
    if (!exterior.empty() && exterior.size() != array->types.size()) {
        core::fail(where, "`{}` has {} components, but its exterior value has {}", array->label(),
                   array->types.size(), exterior.size());
    }
    std::vector<Operand> used = exterior;
    const auto spans = to_spans(source, bounds.empty() ? own_bounds(source) : bounds, used);
    std::vector<core::Expr> axes;
    for (const core::Symbol axis : array->axes) axes.push_back(core::variable(axis, Int(32)));

    std::vector<Operand> values;
    for (const Type type : array->types) {
        const int i = static_cast<int>(values.size());
        const auto read = [&](std::vector<core::Expr> at) {
            return core::element(type, array->symbol, i, std::move(at));
        };
        const core::Expr outside =
            exterior.empty() ? core::Expr() : to_exterior(source, type, exterior[i]);
        values.emplace_back(detail::wrap(
            core::read_with_boundary(boundary, read, axes, spans, outside), used, where, array));
    }
    Func func = detail::Access::func(
        std::make_shared<detail::FuncState>("", array->name + "_padded", where));
    func(detail::axes_of(*array), where).assign("", values);
    return func;
}

}  // namespace

namespace BoundaryConditions {

Func repeat_edge(const AnyArray& source, const Region& bounds) {
    return extend(Boundary::repeat_edge, source, bounds);
}

Func constant_exterior(const AnyArray& source, const Operand& value, const Region& bounds) {
    return extend(Boundary::constant_exterior, source, bounds, {value});
}

Func constant_exterior(const AnyArray& source, const Tuple& value, const Region& bounds) {
    const std::vector<Expr>& parts = value.as_vector();
    return extend(Boundary::constant_exterior, source, bounds, {parts.begin(), parts.end()});
}

Func constant_exterior(const AnyArray& source, const FuncRef& value, const Region& bounds) {
    return constant_exterior(source, Tuple(value), bounds);
}

Func repeat_image(const AnyArray& source, const Region& bounds) {
    return extend(Boundary::repeat_image, source, bounds);
}

Func mirror_image(const AnyArray& source, const Region& bounds) {
    return extend(Boundary::mirror_image, source, bounds);
}

Func mirror_interior(const AnyArray& source, const Region& bounds) {
    return extend(Boundary::mirror_interior, source, bounds);
}

}  // namespace BoundaryConditions
}  // namespace tilewright
