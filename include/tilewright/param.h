#pragma once

#include "tilewright/argument.h"

namespace tilewright {

namespace detail {

struct ParamState;

/// The part of `Param<T>` that does not depend on `T`.
class AnyParam {
public:
    /// False of a `Param<>` that has been given no type.
    bool defined() const { return state_ != nullptr; }
    const std::string& name() const;
    Type type() const;
    operator Expr() const;
    operator Argument() const;

    /// The value, as a constant.
    Expr value() const;
    /// `value` points to a number of `type`, which must be the parameter's.
    void load(Type type, void* value) const;
    /// Takes a constant that `type()` holds, or any float for a float.
    void set_value(const Operand& constant);
    /// A typical value, as a hint to the autoscheduler.
    void set_estimate(const Operand& constant);

    // A value outside the range is refused when the pipeline runs. An undefined end is open.
    void set_range(const Operand& min, const Operand& max);
    void set_min_value(const Operand& min);
    void set_max_value(const Operand& max);
    Expr min_value() const;
    Expr max_value() const;

protected:
    AnyParam() = default;
    AnyParam(Type type, const std::string& name, const SourceLocation& where);

    void store(Type type, const void* value);
    void check_type(Type type) const;

private:
    ParamState& state() const;

    friend struct Access;
    std::shared_ptr<ParamState> state_;
};

}  // namespace detail

/// A scalar that may change between runs without recompiling. It starts at zero. Copies are the
/// same parameter.
template <typename T = void>
class Param : public detail::AnyParam, public detail::Symbolic<Param<T>> {
    using Where = SourceLocation;
    template <typename U>
    using IfNumber = detail::If<std::is_arithmetic_v<U> || is_small_float_v<U>>;

public:
    static constexpr bool has_static_type = true;
    static constexpr Type static_type() { return type_of<T>(); }

    Param(const Where& where = Where::current()) : Param("", where) {}
    explicit Param(const std::string& name, const Where& where = Where::current())
        : AnyParam(type_of<T>(), name, where) {}
    template <typename U, IfNumber<U> = 0>
    explicit Param(U value, const Where& where = Where::current())
        : Param("", static_cast<T>(value), where) {}
    Param(const std::string& name, T value, const Where& where = Where::current())
        : Param(name, where) {
        set(value);
    }
    template <typename U, IfNumber<U> = 0>
    Param(U value, const Operand& min, const Operand& max)
        : Param("", static_cast<T>(value), min, max) {}
    Param(const std::string& name, T value, const Operand& min, const Operand& max)
        : Param(name, value, min.where()) {
        set_range(min, max);
    }
    /// The same parameter, which must be of type `T`.
    Param(const Param<void>& other);

    T get() const {
        T value{};
        load(type_of<T>(), &value);
        return value;
    }
    void set(T value) { store(type_of<T>(), &value); }
    void set_estimate(T value) { AnyParam::set_estimate(Expr(value)); }
};

/// A parameter whose type is known only at run time.
template <>
class Param<void> : public detail::AnyParam, public detail::Symbolic<Param<void>> {
public:
    static constexpr bool has_static_type = false;

    /// Undefined, until it is assigned.
    Param() = default;
    explicit Param(Type type, const std::string& name = "",
                   const SourceLocation& where = SourceLocation::current())
        : AnyParam(type, name, where) {}
    template <typename T>
    Param(const Param<T>& other) : AnyParam(other) {}

    template <typename T>
    T get() const {
        T value{};
        load(type_of<T>(), &value);
        return value;
    }
    template <typename T>
    void set(const T& value, const SourceLocation& where = SourceLocation::current()) {
        set_value(Operand(value).at(where));
    }
};

template <typename T>
Param<T>::Param(const Param<void>& other) : AnyParam(other) {
    check_type(type_of<T>());
}

}  // namespace tilewright
