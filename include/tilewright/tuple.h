#pragma once

#include <initializer_list>

#include "tilewright/expr.h"

namespace tilewright {

class FuncRef;

/// The components of one value: `f(x) = Tuple(a, b)`, or `f(x) = {a, b}`.
class Tuple {
public:
    explicit Tuple(const Expr& only);
    explicit Tuple(std::vector<Expr> components,
                   const SourceLocation& where = SourceLocation::current());
    template <typename... Rest, detail::If<detail::are_operands<Rest...>> = 0>
    Tuple(const Operand& first, const Operand& second, const Rest&... rest)
        : components_{alone(first), alone(second), alone(rest)...} {}
    /// Reads every component.
    Tuple(const FuncRef& element);

    size_t size() const { return components_.size(); }
    Expr& operator[](size_t i) { return components_[checked(i)]; }
    const Expr& operator[](size_t i) const { return components_[checked(i)]; }
    const std::vector<Expr>& as_vector() const { return components_; }

private:
    /// Gives a bare number its default type.
    static Expr alone(const Operand& component);
    size_t checked(size_t i) const;

    std::vector<Expr> components_;
};

std::ostream& operator<<(std::ostream& out, const Tuple& tuple);

namespace detail {
Tuple select_each(const Tuple& conditions, const Tuple& value, const Tuple& otherwise,
                  const SourceLocation& where);
}

// These choose each component in turn. A Tuple as a condition has one for each component.

Tuple select(const Operand& condition, const Tuple& value, const Tuple& otherwise);
template <typename T = Tuple, detail::If<std::is_same_v<T, Tuple>> = 0>
Tuple select(const T& conditions, const Tuple& value, const Tuple& otherwise,
             const SourceLocation& where = SourceLocation::current()) {
    return detail::select_each(conditions, value, otherwise, where);
}
Tuple select(const Operand& first, const Tuple& a, const Operand& second, const Tuple& b,
             const Tuple& otherwise);
template <typename First, typename Value, typename... Rest,
          detail::If<(sizeof...(Rest) > 2 && !detail::are_operands<Value, Rest...>)> = 0>
Tuple select(const First& condition, const Value& value, const Rest&... rest) {
    return select(condition, Tuple(value), select(rest...));
}

Tuple mux(const Operand& index, const std::vector<Tuple>& values);
/// A template, so that a list that could be either is one of Exprs.
template <typename = void>
Tuple mux(const Operand& index, std::initializer_list<Tuple> values) {
    return mux(index, std::vector<Tuple>(values));
}

}  // namespace tilewright
