#pragma once

#include <iosfwd>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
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

/// A class that is symbolic, but adapts to the other operand as a bare number does.
template <typename T>
constexpr bool stands_for_number = false;

template <typename... Args>
constexpr bool are_operands = (... && std::is_convertible_v<const Args&, Operand>);

/// A SourceLocation that costs nothing to make. No number or string converts to it.
struct Place {
    explicit Place(const char* path = __builtin_FILE(), int number = __builtin_LINE())
        : file(path), line(number) {}

    const char* file;
    int line;
};

/// The first of any number of arguments, with the line where it was written.
template <typename T>
struct Located {
    template <typename U, std::enable_if_t<std::is_convertible_v<const U&, T>, int> = 0>
    Located(const U& first, SourceLocation place = SourceLocation::current())
        : value(first), where(std::move(place)) {}

    T value;
    SourceLocation where;
};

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
    Expr(float16_t value) : Expr(Float(16), &value) {}
    Expr(bfloat16_t value) : Expr(BFloat(16), &value) {}

    bool defined() const { return state_ != nullptr; }
    Type type(const SourceLocation& where = SourceLocation::current()) const;
    /// Whether both are written alike, or both undefined.
    bool same_as(const Expr& other) const;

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

    /// `_0`, `_1` and so on: the axes that the placeholder `_` stands for.
    static Var implicit(int n) { return {"_" + std::to_string(n)}; }
    /// The `n` of an implicit Var, or -1.
    static int implicit_index(const std::string& name);
    static bool is_implicit(const std::string& name) { return implicit_index(name) >= 0; }
    static bool is_placeholder(const std::string& name) { return name == "_"; }
    int implicit_index() const { return implicit_index(name_); }
    bool is_implicit() const { return is_implicit(name_); }
    bool is_placeholder() const { return is_placeholder(name_); }

    /// A loop of one iteration around all the others.
    static Var outermost();

private:
    std::string name_;
};

std::ostream& operator<<(std::ostream& out, const Var& var);

/// `Var::implicit(N)` as a constant, or with -1 the placeholder.
template <int N = -1>
struct ImplicitVar {
    Var to_var() const { return N < 0 ? Var("_") : Var::implicit(N); }
    operator Var() const { return to_var(); }
    operator Expr() const { return to_var(); }
};

// NOLINTBEGIN(bugprone-reserved-identifier): only global names that start so are reserved.
/// Among coordinates, all that are not written out: `g(_) = f(_) * 2`.
inline constexpr ImplicitVar<> _;
inline constexpr ImplicitVar<0> _0;
inline constexpr ImplicitVar<1> _1;
inline constexpr ImplicitVar<2> _2;
inline constexpr ImplicitVar<3> _3;
inline constexpr ImplicitVar<4> _4;
inline constexpr ImplicitVar<5> _5;
inline constexpr ImplicitVar<6> _6;
inline constexpr ImplicitVar<7> _7;
inline constexpr ImplicitVar<8> _8;
inline constexpr ImplicitVar<9> _9;
// NOLINTEND(bugprone-reserved-identifier)

/// What operators and functions take: a C++ number or anything that converts to an Expr, with the
/// line where it was written. A bare number adapts to the type of the other operand.
class Operand {
public:
    template <typename T, detail::If<detail::is_number<T>> = 0>
    Operand(T value, detail::Place place = detail::Place())
        : expr_(static_cast<std::conditional_t<std::is_same_v<T, bool>, bool, decltype(+value)>>(
              value)),
          is_literal_(!std::is_same_v<T, bool>),
          place_(place) {}
    template <typename T, detail::If<detail::is_symbolic<T>> = 0>
    Operand(const T& value, detail::Place place = detail::Place())
        : expr_(as_expr(value)), is_literal_(detail::stands_for_number<T>), place_(place) {}

    const Expr& expr() const { return expr_; }
    bool is_literal() const { return is_literal_; }
    SourceLocation where() const { return {place_.file, place_.line, 0}; }
    /// The same, as if written at `where`.
    Operand at(const SourceLocation& where) const;

private:
    static Expr as_expr(Expr value) { return value; }

    Expr expr_;
    bool is_literal_ = false;
    detail::Place place_;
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

/// `function` is a name such as "clamp" or "random_float", or the sign of an operator.
Expr call_builtin(const char* function, const std::vector<Operand>& args,
                  const SourceLocation& where);

template <typename Result, typename... Args>
Result call(const char* function, const SourceLocation& where, const Args&... args) {
    return call_builtin(function, {Operand(args)...}, where);
}

}  // namespace detail
}  // namespace tilewright
