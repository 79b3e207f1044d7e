#include "tilewright/tuple.h"

#include <ostream>

#include "frontend/api/expressions.h"
#include "support/error.h"

namespace tilewright {
namespace {

void check_size(const Tuple& tuple, size_t size, const char* function,
                const SourceLocation& where) {
    if (tuple.size() == size) return;
    core::fail(where, "{} is given tuples of {} and of {} components", function, size,
               tuple.size());
}

}  // namespace

Tuple::Tuple(const Expr& only) : Tuple(std::vector<Expr>{only}) {}

Tuple::Tuple(std::vector<Expr> components, const SourceLocation& where)
    : components_(std::move(components)) {
    if (components_.empty()) core::fail(where, "a Tuple needs at least one component");
}

Tuple::Tuple(const FuncRef& element) {
    for (int i = 0; i < static_cast<int>(element.size()); ++i) {
        components_.push_back(element.read(i));
    }
}

Expr Tuple::alone(const Operand& component) {
    if (!component.is_literal()) return component.expr();
    return detail::wrap(core::stand_alone(detail::unwrap(component, {})), {}, {});
}

size_t Tuple::checked(size_t i) const {
    if (i < size()) return i;
    core::fail({}, "a Tuple has no component {}: it has {}, counted from 0", i, size());
}

std::ostream& operator<<(std::ostream& out, const Tuple& tuple) {
    if (tuple.size() == 1) return out << tuple[0];
    for (size_t i = 0; i < tuple.size(); ++i) out << (i == 0 ? "{" : ", ") << tuple[i];
    return out << '}';
}

Tuple detail::select_each(const Tuple& conditions, const Tuple& value, const Tuple& otherwise,
                          const SourceLocation& where) {
    check_size(conditions, value.size(), "select", where);
    check_size(otherwise, value.size(), "select", where);
    Tuple result = value;
    for (size_t i = 0; i < value.size(); ++i) {
        result[i] = call_builtin("select", {conditions[i], value[i], otherwise[i]}, where);
    }
    return result;
}

Tuple select(const Operand& condition, const Tuple& value, const Tuple& otherwise) {
    const Tuple conditions(std::vector(value.size(), condition.expr()));
    return detail::select_each(conditions, value, otherwise, condition.where());
}

Tuple select(const Operand& first, const Tuple& a, const Operand& second, const Tuple& b,
             const Tuple& otherwise) {
    return select(first, a, select(second, b, otherwise));
}

Tuple mux(const Operand& index, const std::vector<Tuple>& values) {
    const SourceLocation where = index.where();
    if (values.empty()) core::fail(where, "mux is given no values");
    Tuple result = values[0];
    for (size_t i = 0; i < result.size(); ++i) {
        std::vector<Operand> args = {index};
        for (const Tuple& value : values) {
            check_size(value, result.size(), "mux", where);
            args.emplace_back(value[i]);
        }
        result[i] = detail::call_builtin("mux", args, where);
    }
    return result;
}

}  // namespace tilewright
