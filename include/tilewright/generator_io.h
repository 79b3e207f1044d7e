// A generator's inputs and outputs. Each is an Expr, a Func or an ImageParam, or a vector of them,
// and so does all that those do.
#pragma once

#include "tilewright/generator_port.h"

namespace tilewright {

namespace detail {

/// What the `T` of `Input<T>` or `Output<T>` says, apart from being an array.
template <typename T>
struct PortTraits {
    using InputHandle = Expr;
    static PortShape shape() { return {type_of<T>(), 0}; }
};
template <>
struct PortTraits<Expr> {
    using InputHandle = Expr;
    static PortShape shape() { return {{}, 0}; }
};
template <>
struct PortTraits<Func> {
    using InputHandle = Func;
    static PortShape shape() { return {}; }
};
template <typename T, int Dims>
struct PortTraits<Buffer<T, Dims>> {
    using InputHandle = ImageParam;
    static PortShape shape() {
        if constexpr (std::is_void_v<T>) {
            return {{}, Dims};
        } else {
            return {type_of<std::remove_const_t<T>>(), Dims};
        }
    }
};

template <typename T, typename Handle>
using Held = std::conditional_t<std::is_array_v<T>, std::vector<Handle>, Handle>;

template <typename T, typename Handle, Port::Role Role>
class Ported : public Held<T, Handle> {
    using Where = SourceLocation;

public:
    const std::string& name() const { return port_.name(); }
    Type type(const Where& where = Where::current()) const { return port_.type(where); }
    std::vector<Type> types(const Where& where = Where::current()) const {
        return port_.types(where);
    }
    int dimensions(const Where& where = Where::current()) const { return port_.dimensions(where); }
    int dims(const Where& where = Where::current()) const { return port_.dimensions(where); }

    // These settle what the declaration left open.
    void set_type(const PortTypes& types, const Where& where = Where::current()) {
        port_.declare({types}, where);
    }
    void set_dimensions(int dimensions, const Where& where = Where::current()) {
        port_.declare({{}, dimensions}, where);
    }
    void set_array_size(int size, const Where& where = Where::current()) {
        static_assert(std::is_array_v<T>, "only an array has a size");
        port_.declare({{}, -1, size}, where);
    }
    void resize(size_t size, const Where& where = Where::current()) {
        set_array_size(static_cast<int>(size), where);
    }

protected:
    Ported(const Located<std::string>& name, const PortShape& given, Port::Values values = {})
        : port_(name, Role, static_cast<Held<T, Handle>*>(this), fixed(), given,
                std::move(values)) {}

    Port port_;

private:
    static PortShape fixed() {
        PortShape shape = PortTraits<std::remove_extent_t<T>>::shape();
        if (std::extent_v<T> > 0) shape.size = std::extent_v<T>;
        return shape;
    }
};

/// An input or an output that has coordinates.
template <typename T, typename Handle, Port::Role Role>
class GridPort : public Ported<T, Handle, Role> {
    using Base = Ported<T, Handle, Role>;
    using Name = Located<std::string>;

public:
    explicit GridPort(const Name& name, int dimensions = -1) : Base(name, {{}, dimensions}) {}
    GridPort(const Name& name, const PortTypes& types, int dimensions = -1)
        : Base(name, {types, dimensions}) {}
    GridPort(size_t size, const Name& name, int dimensions = -1)
        : Base(name, {{}, dimensions, static_cast<int>(size)}) {}
    GridPort(size_t size, const Name& name, const PortTypes& types, int dimensions = -1)
        : Base(name, {types, dimensions, static_cast<int>(size)}) {}

    // Of an array, these apply to every element.
    GridPort& set_estimate(const Var& axis, const Operand& min, const Operand& extent) {
        this->port_.set_estimate(axis, min, extent);
        return *this;
    }
    GridPort& set_estimates(const Region& estimates,
                            const SourceLocation& where = SourceLocation::current()) {
        this->port_.set_estimates(estimates, where);
        return *this;
    }
};

template <typename T>
class ScalarInput : public Ported<T, Expr, Port::Role::scalar_input> {
    using Base = Ported<T, Expr, Port::Role::scalar_input>;
    using Name = Located<std::string>;
    using Value = std::remove_extent_t<T>;

public:
    explicit ScalarInput(const Name& name) : Base(name, {}) {}
    ScalarInput(const Name& name, Type type) : Base(name, {type}) {}
    ScalarInput(const Name& name, const Value& initial) : Base(name, {}, {Expr(initial), {}, {}}) {}
    ScalarInput(const Name& name, const Value& initial, const Value& min, const Value& max)
        : Base(name, {}, {Expr(initial), Expr(min), Expr(max)}) {}

    ScalarInput(size_t size, const Name& name) : Base(name, array_of(size)) {}
    ScalarInput(size_t size, const Name& name, const Value& initial)
        : Base(name, array_of(size), {Expr(initial), {}, {}}) {}
    ScalarInput(size_t size, const Name& name, const Value& initial, const Value& min,
                const Value& max)
        : Base(name, array_of(size), {Expr(initial), Expr(min), Expr(max)}) {}

    void set_estimate(const Value& value) { set_estimate(0, value); }
    void set_estimate(size_t index, const Value& value) {
        this->port_.set_estimate(index, Expr(value));
    }

private:
    static PortShape array_of(size_t size) { return {{}, -1, static_cast<int>(size)}; }
};

template <typename T, typename Handle = typename PortTraits<std::remove_extent_t<T>>::InputHandle>
using InputBase = std::conditional_t<
    std::is_same_v<Handle, Expr>, ScalarInput<T>,
    GridPort<T, Handle,
             std::is_same_v<Handle, Func> ? Port::Role::func_input : Port::Role::buffer_input>>;

}  // namespace detail

/// `T` is a Buffer, a Func, a number or an Expr, or an array of one of them.
template <typename T>
class GeneratorInput : public detail::InputBase<T> {
    using Base = detail::InputBase<T>;

public:
    using Base::Base;
};

/// `T` is a Buffer, a Func or a number, or an array of one of them.
template <typename T>
class GeneratorOutput : public detail::GridPort<T, Func, detail::Port::Role::output> {
    using Base = detail::GridPort<T, Func, detail::Port::Role::output>;
    using Where = SourceLocation;

public:
    using Base::Base;
    GeneratorOutput(const GeneratorOutput&) = delete;

    /// From now on the output is `func`.
    GeneratorOutput& operator=(const detail::Held<T, Func>& func) {
        static_cast<detail::Held<T, Func>&>(*this) = func;
        return *this;
    }
    GeneratorOutput& operator=(const GeneratorOutput& other) {
        if (this != &other) *this = static_cast<const detail::Held<T, Func>&>(other);
        return *this;
    }
    GeneratorOutput& operator=(const AnyBuffer& buffer) {
        *this = Func(buffer);
        return *this;
    }

    // The shape of the caller's buffer.
    operator OutputImageParam() const { return shape({}); }
    OutputImageParam::Dimension dim(int d, const Where& where = Where::current()) const {
        return shape(where).dim(d, where);
    }
    Expr width(const Where& where = Where::current()) const { return dim(0, where).extent(); }
    Expr height(const Where& where = Where::current()) const { return dim(1, where).extent(); }
    Expr channels(const Where& where = Where::current()) const { return dim(2, where).extent(); }
    Expr left(const Where& where = Where::current()) const { return dim(0, where).min(); }
    Expr right(const Where& where = Where::current()) const { return dim(0, where).max(); }
    Expr top(const Where& where = Where::current()) const { return dim(1, where).min(); }
    Expr bottom(const Where& where = Where::current()) const { return dim(1, where).max(); }
    int host_alignment() const { return shape({}).host_alignment(); }
    OutputImageParam set_host_alignment(int bytes) { return shape({}).set_host_alignment(bytes); }

private:
    OutputImageParam shape(const Where& where) const {
        return this->defined() ? this->output_buffers(where)[0] : this->output_buffer(where);
    }
};

}  // namespace tilewright
