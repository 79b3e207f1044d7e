#pragma once

#include "tilewright/expr.h"

namespace tilewright {

namespace detail {

struct ParamState;

/// The part of `Param<T>` that does not depend on `T`.
class AnyParam {
public:
    const std::string& name() const;
    Type type() const;
    operator Expr() const;

protected:
    AnyParam(Type type, const std::string& name, const SourceLocation& where);

    // Each pointer is to a value of `type()`.
    void load(void* value) const;
    void store(const void* value);
    void store_estimate(const void* value);

private:
    std::shared_ptr<ParamState> state_;
};

}  // namespace detail

/// A scalar that may change between runs without recompiling. It starts at zero. Copies are the
/// same parameter.
template <typename T>
class Param : public detail::AnyParam, public detail::Symbolic<Param<T>> {
public:
    Param(const SourceLocation& where = SourceLocation::current()) : Param("", where) {}
    explicit Param(const std::string& name, const SourceLocation& where = SourceLocation::current())
        : AnyParam(type_of<T>(), name, where) {}
    template <typename U, detail::If<std::is_arithmetic_v<U>> = 0>
    explicit Param(U value, const SourceLocation& where = SourceLocation::current())
        : Param("", static_cast<T>(value), where) {}
    Param(const std::string& name, T value, const SourceLocation& where = SourceLocation::current())
        : Param(name, where) {
        set(value);
    }

    T get() const {
        T value{};
        load(&value);
        return value;
    }
    void set(T value) { store(&value); }
    /// A typical value, as a hint to the autoscheduler.
    void set_estimate(T value) { store_estimate(&value); }
};

}  // namespace tilewright
