#pragma once

#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "tilewright/error.h"
#include "tilewright/type.h"

namespace tilewright {

class Expr;
class Operand;

namespace detail {

/// The library's way into the handles that these headers declare.
struct Access;
struct ExprState;

template <typename T>
constexpr bool is_symbolic = std::is_class_v<T> && std::is_convertible_v<const T&, Expr>;

template <typename T>
constexpr bool is_number =
    std::is_arithmetic_v<T> || (std::is_enum_v<T> && std::is_convertible_v<T, int>);

template <bool Condition>
using If = std::enable_if_t<Condition, int>;

template <typename Result, typename... Args>
Result call(const char* function, const SourceLocation& where, const Args&... args);

/// Under `using namespace std`, a call whose arguments have one type would choose `std::min`,
/// `std::max` or `std::clamp`. These are a better match.
template <typename T, typename Result = Expr>
class Symbolic {
    friend Result min(const T& a, const T& b,
                      const SourceLocation& where = SourceLocation::current()) {
        return call<Result>("min", where, a, b);
    }
    friend Result max(const T& a, const T& b,
                      const SourceLocation& where = SourceLocation::current()) {
        return call<Result>("max", where, a, b);
    }
    template <typename C, If<is_symbolic<C> || is_number<C>> = 0>
    friend Result min(const T& a, const T& b, const C& c,
                      const SourceLocation& where = SourceLocation::current()) {
        return call<Result>("min", where, a, b, c);
    }
    template <typename C, If<is_symbolic<C> || is_number<C>> = 0>
    friend Result max(const T& a, const T& b, const C& c,
                      const SourceLocation& where = SourceLocation::current()) {
        return call<Result>("max", where, a, b, c);
    }
    friend Result clamp(const T& a, const T& lo, const T& hi,
                        const SourceLocation& where = SourceLocation::current()) {
        return call<Result>("clamp", where, a, lo, hi);
    }

    Symbolic() = default;
    friend T;
};

}  // namespace detail

/// An immutable, typed expression. It keeps alive every Func, parameter and buffer that it reads.
class Expr : public detail::Symbolic<Expr> {
public:
    /// Undefined, until it is assigned.
    Expr() = default;
    Expr(int value) : Expr(Int(32), &value) {}
    Expr(float value) : Expr(Float(32), &value) {}
    /// A constant of the type `T`.
    template <typename T, detail::If<std::is_arithmetic_v<T>> = 0>
    explicit Expr(T value) : Expr(type_of<T>(), &value) {}

    bool defined() const { return state_ != nullptr; }
    Type type(const SourceLocation& where = SourceLocation::current()) const;

private:
    Expr(Type type, const void* value);

    friend struct detail::Access;
    std::shared_ptr<const detail::ExprState> state_;
};

/// For people to read: a very long expression is cut short.
std::ostream& operator<<(std::ostream& out, const Expr& e);

/// An i32 coordinate of a Func, or the name of a loop. Vars with one name are the same Var.
class Var : public detail::Symbolic<Var> {
public:
    /// Differs from every other Var.
    Var();
    Var(const std::string& name);

    const std::string& name() const { return name_; }
    bool same_as(const Var& other) const { return name_ == other.name_; }
    operator Expr() const;

private:
    std::string name_;
};

/// What operators and functions take: a C++ number or anything that converts to an Expr, with the
/// line where it was written. A bare number adapts to the type of the other operand.
class Operand {
public:
    template <typename T, detail::If<detail::is_number<T>> = 0>
    Operand(T value, const char* file = __builtin_FILE(), int line = __builtin_LINE())
        : expr_(static_cast<std::conditional_t<std::is_same_v<T, bool>, bool, decltype(+value)>>(
              value)),
          is_literal_(!std::is_same_v<T, bool>),
          file_(file),
          line_(line) {}
    template <typename T, detail::If<detail::is_symbolic<T>> = 0>
    Operand(const T& value, const char* file = __builtin_FILE(), int line = __builtin_LINE())
        : expr_(as_expr(value)), file_(file), line_(line) {}

    const Expr& expr() const { return expr_; }
    bool is_literal() const { return is_literal_; }
    SourceLocation where() const { return {file_, line_, 0}; }

private:
    static Expr as_expr(Expr value) { return value; }

    Expr expr_;
    bool is_literal_ = false;
    const char* file_;
    int line_;
};

/// The coordinates from `min` to `min + extent - 1`.
struct Range {
    Expr min;
    Expr extent;

    Range() = default;
    Range(Expr first, Expr count) : min(std::move(first)), extent(std::move(count)) {}
};

/// A Range for each dimension.
using Region = std::vector<Range>;

namespace detail {

Expr call_builtin(const char* function, const std::vector<Operand>& args,
                  const SourceLocation& where);

template <typename Result, typename... Args>
Result call(const char* function, const SourceLocation& where, const Args&... args) {
    return call_builtin(function, {Operand(args)...}, where);
}

}  // namespace detail
}  // namespace tilewright
