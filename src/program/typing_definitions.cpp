// Reads of arrays, updates, and the stages that inline reductions stand for.
#include <algorithm>
#include <limits>

#include "program/typing_promotion.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

std::vector<Expr> coordinates_of(Symbol name, int rank, std::span<const Typed> coordinates,
                                 std::string_view use, const SourceLocation& where) {
    if (std::ssize(coordinates) != rank) {
        fail(where, "`{}` has {} dimension{}, but is {} with {} coordinate{}", name, rank,
             rank == 1 ? "" : "s", use, coordinates.size(), coordinates.size() == 1 ? "" : "s");
    }
    std::vector<Expr> args;
    for (const Typed& coordinate : coordinates) {
        const auto converted = convert_losslessly(Int(32), coordinate);
        if (!converted || coordinate.expr->type.is_float()) {
            fail(where,
                 "coordinate {} of `{}` is {}, but must be an integer that fits i32\n"
                 "  cast it to i32",
                 args.size(), name, stand_alone(coordinate)->type.to_string());
        }
        args.push_back(*converted);
    }
    return args;
}

Expr end_of(Type type, bool is_upper) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    if (type.is_float()) return float_constant(type, is_upper ? infinity : -infinity);
    return int_constant(type, is_upper ? range_of(type).hi : range_of(type).lo);
}

bool seeks_least(std::string_view name) {
    return name == "minimum" || name == "argmin";
}

Expr start_of(std::string_view name, Type type) {
    if (name.ends_with("sum")) return int_constant(type, 0);
    return name == "product" ? int_constant(type, 1) : end_of(type, seeks_least(name));
}

Expr accumulate(std::string_view name, const Expr& so_far, const Expr& value,
                const SourceLocation& where) {
    const Type type = value->type;
    if (type.is_bool()) {
        // As in Halide, a bool is an integer of one bit, so a sum of them wraps.
        const bool needs_all = name == "product" || name == "minimum";
        return make(name == "sum" ? Op::Xor : needs_all ? Op::And : Op::Or, type, {so_far, value});
    }
    if (name == "minimum" || name == "maximum") {
        // In this order a NaN is passed over.
        return make(seeks_least(name) ? Op::Min : Op::Max, type, {value, so_far});
    }
    if (name == "saturating_sum" && !type.is_float()) {
        return call_builtin("saturating_add", std::vector<Typed>{{so_far}, {value}}, where);
    }
    return make(name == "product" ? Op::Mul : Op::Add, type, {so_far, value});
}

/// False is less than true.
Expr precedes(const Expr& a, const Expr& b) {
    if (a->type.is_bool()) return make(Op::And, Bool(), {make(Op::Not, Bool(), {a}), b});
    return make(Op::Lt, Bool(), {a, b});
}

/// Keeps the first point at which `value` beats all before it.
void search(std::string_view name, const Expr& value, Stage& stage, Update& update) {
    std::vector<Expr> start(update.domain.size(), int_constant(Int(32), 0));
    start.push_back(start_of(name, value->type));
    std::vector<Expr> found;
    found.reserve(start.size());
    for (const ReductionAxis& axis : update.domain) found.push_back(variable(axis.name, Int(32)));
    found.push_back(value);
    const auto so_far = [&](size_t i) {
        return element(found[i]->type, stage.name, static_cast<int>(i), update.coordinates);
    };
    const Expr best = so_far(update.domain.size());
    const Expr is_better = seeks_least(name) ? precedes(value, best) : precedes(best, value);
    for (size_t i = 0; i < found.size(); ++i) {
        found[i] = make(Op::Select, found[i]->type, {is_better, found[i], so_far(i)});
    }
    stage.value = tuple(std::move(start));
    update.value = tuple(std::move(found));
}

}  // namespace

Expr undef(Type type, const SourceLocation& where) {
    check_element_type(type, where);
    return make(Op::Undef, type, {});
}

Expr read_array(Symbol name, Type type, int rank, std::span<const Typed> coordinates,
                const SourceLocation& where, int component) {
    return element(type, name, component, coordinates_of(name, rank, coordinates, "read", where));
}

std::vector<Expr> update_coordinates(Symbol stage, int rank, std::span<const Typed> coordinates,
                                     const SourceLocation& where) {
    return coordinates_of(stage, rank, coordinates, "updated", where);
}

Expr update_value(Symbol stage, std::span<const Type> types, std::span<const Typed> values,
                  const SourceLocation& where) {
    if (types.size() != values.size()) {
        fail(where, "`{}` has {} component{}, but this update gives it {}", stage, types.size(),
             types.size() == 1 ? "" : "s", values.size());
    }
    std::vector<Expr> parts;
    for (size_t i = 0; i < types.size(); ++i) {
        const Typed value = adaptable(values[i]);
        const auto adapted = value.is_literal ? convert_losslessly(types[i], value) : std::nullopt;
        parts.push_back(adapted.value_or(stand_alone(value)));
        if (parts.back()->type == types[i]) continue;
        fail(where,
             "{0}`{1}` has the type {2}, but this update gives it {3}\n"
             "  cast the update to {2}, or the first definition to {3}",
             types.size() == 1 ? "" : fmt::format("component {} of ", i), stage,
             types[i].to_string(), parts.back()->type.to_string());
    }
    return tuple(std::move(parts));
}

Typed compound_value(std::string_view sign, const Expr& current, const Typed& value,
                     const SourceLocation& where) {
    const Expr operand = beside(current->type, adaptable(value), where);
    return {binary_operator(sign, {current}, {operand}, where)};
}

Expr compound_start(std::string_view sign, const Typed& value) {
    return int_constant(stand_alone(value)->type, sign == "*" || sign == "/" ? 1 : 0);
}

bool is_inline_reduction(std::string_view name) {
    constexpr std::string_view names[] = {"sum",    "product", "minimum",       "maximum",
                                          "argmin", "argmax",  "saturating_sum"};
    return std::ranges::find(names, name) != std::end(names);
}

Stage inline_reduction(std::string_view name, Symbol stage, std::vector<Symbol> axes,
                       const Expr& value, std::vector<ReductionAxis> domain,
                       std::vector<Expr> conditions, const SourceLocation& where) {
    ensure(is_inline_reduction(name), "a front end passes only known reductions");
    if (domain.empty()) {
        fail(where, "`{}` has nothing to reduce over\n  use a reduction variable in its operand",
             name);
    }
    Update update{{}, {}, std::move(domain), std::move(conditions), where};
    for (const Symbol axis : axes) update.coordinates.push_back(variable(axis, Int(32)));
    Stage result;
    result.name = stage;
    result.estimates.resize(axes.size());
    result.axes = std::move(axes);
    result.where = where;
    if (name.starts_with("arg")) {
        search(name, value, result, update);
    } else {
        result.value = start_of(name, value->type);
        update.value =
            accumulate(name, element(value->type, stage, 0, update.coordinates), value, where);
    }
    result.type = result.value->type;
    result.updates.push_back(std::move(update));
    return result;
}

}  // namespace tilewright::core
