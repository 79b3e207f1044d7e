#pragma once

#include "tilewright/image_param.h"
#include "tilewright/pipeline.h"
#include "tilewright/schedule_options.h"

namespace tilewright {

namespace detail {

/// The first of a list of Vars, with the line where it was written.
struct FirstVar {
    FirstVar(const Var& first, SourceLocation place = SourceLocation::current())
        : var(first), where(std::move(place)) {}

    const Var& var;
    SourceLocation where;
};

}  // namespace detail

/// `f(x, y)`: a read of `f`, or the left-hand side of its definition.
class FuncRef : public detail::Symbolic<FuncRef> {
public:
    FuncRef(const FuncRef&) = default;

    /// Defines the Func. The coordinates are distinct Vars.
    void operator=(const Operand& value) const;
    void operator=(const FuncRef& value) const;

    operator Expr() const;
    Type type() const { return Expr(*this).type(); }

private:
    friend class Func;
    FuncRef(std::shared_ptr<detail::FuncState> state, std::vector<Operand> coordinates,
            SourceLocation where);

    std::shared_ptr<detail::FuncState> state_;
    std::vector<Operand> coordinates_;
    SourceLocation where_;
};

/// A stage of a pipeline: a value at every coordinate, and the directives that say how to compute
/// it. Copies are the same stage.
class Func : public detail::Runnable {
public:
    Func(const SourceLocation& where = SourceLocation::current());
    explicit Func(const std::string& name, const SourceLocation& where = SourceLocation::current());
    /// Reads `buffer`.
    explicit Func(const AnyBuffer& buffer, const SourceLocation& where = SourceLocation::current());

    const std::string& name() const;
    bool defined() const;
    bool same_as(const Func& other) const;

    // These need a definition.
    Type type(const SourceLocation& where = SourceLocation::current()) const;
    int dimensions(const SourceLocation& where = SourceLocation::current()) const;
    std::vector<Var> args(const SourceLocation& where = SourceLocation::current()) const;

    template <typename... Rest>
    FuncRef operator()(const Operand& first, const Rest&... rest) const {
        return at({first, Operand(rest)...}, first.where());
    }
    FuncRef operator()(const SourceLocation& where = SourceLocation::current()) const;
    FuncRef operator()(const std::vector<Expr>& coordinates,
                       const SourceLocation& where = SourceLocation::current()) const;
    FuncRef operator()(const std::vector<Var>& coordinates,
                       const SourceLocation& where = SourceLocation::current()) const;

    /// Typical coordinates of an output, as a hint to the autoscheduler. Both are constants.
    Func& set_estimate(const Var& axis, const Operand& min, const Operand& extent);
    Func& set_estimates(const Region& estimates,
                        const SourceLocation& where = SourceLocation::current());

    /// Computes exactly these coordinates of `axis`, and refuses to run if others are needed. With
    /// a
    /// constant extent the axis can be unrolled or vectorised whole. This is not a directive.
    Func& bound(const Var& axis, const Operand& min, const Operand& extent);

    // Directives. None changes the result. A pipeline that has none is scheduled automatically.
    // A factor is an integer of constants, Params and the shapes of inputs.

    /// Turns `loop` into `outer` around `inner`, which runs `factor` times.
    Func& split(const Var& loop, const Var& outer, const Var& inner, const Operand& factor,
                TailStrategy tail = TailStrategy::Auto);
    /// Splits `x` and `y`, and orders the loops `xi`, `yi`, `xo`, `yo` from the inside out.
    Func& tile(const Var& x, const Var& y, const Var& xo, const Var& yo, const Var& xi,
               const Var& yi, const Operand& x_factor, const Operand& y_factor,
               TailStrategy tail = TailStrategy::Auto);
    /// The outer loops keep the names `x` and `y`.
    Func& tile(const Var& x, const Var& y, const Var& xi, const Var& yi, const Operand& x_factor,
               const Operand& y_factor, TailStrategy tail = TailStrategy::Auto);

    /// Makes one loop of two, in the place of `inner`.
    Func& fuse(const Var& inner, const Var& outer, const Var& fused,
               const SourceLocation& where = SourceLocation::current());

    /// Innermost first.
    Func& reorder(const std::vector<Var>& loops,
                  const SourceLocation& where = SourceLocation::current());
    template <typename... Rest>
    Func& reorder(const detail::FirstVar& first, const Var& second, const Rest&... rest) {
        return reorder(std::vector<Var>{first.var, second, rest...}, first.where);
    }

    // With a factor, the loop is split first and keeps its name for the outer part. `parallel`
    // marks that part; `vectorize` and `unroll` mark the inner one.
    Func& vectorize(const Var& loop, const SourceLocation& where = SourceLocation::current());
    Func& vectorize(const Var& loop, const Operand& factor, TailStrategy tail = TailStrategy::Auto);
    Func& unroll(const Var& loop, const SourceLocation& where = SourceLocation::current());
    Func& unroll(const Var& loop, const Operand& factor, TailStrategy tail = TailStrategy::Auto);
    Func& parallel(const Var& loop, const SourceLocation& where = SourceLocation::current());
    Func& parallel(const Var& loop, const Operand& factor, TailStrategy tail = TailStrategy::Auto);
    Func& serial(const Var& loop, const SourceLocation& where = SourceLocation::current());

    /// Computes all that is needed of this stage before its consumers start.
    Func& compute_root(const SourceLocation& where = SourceLocation::current());
    /// Computes, in each iteration of `loop`, what that iteration needs.
    Func& compute_at(const Func& consumer, const Var& loop,
                     const SourceLocation& where = SourceLocation::current());
    /// Evaluates this stage at each read, as is the default once a pipeline has any directive.
    Func& compute_inline(const SourceLocation& where = SourceLocation::current());
    /// Keeps values for longer than `compute_at` would, so that later iterations reuse them.
    Func& store_root(const SourceLocation& where = SourceLocation::current());
    Func& store_at(const Func& consumer, const Var& loop,
                   const SourceLocation& where = SourceLocation::current());

    /// Writes past the caches whenever the stage is too large to stay in them.
    Func& stream_stores(const SourceLocation& where = SourceLocation::current());
    /// Fetches what this stage will read of `array`, `distance` iterations of `loop` ahead.
    Func& prefetch(const Func& array, const Var& loop, int distance = 1,
                   const SourceLocation& where = SourceLocation::current());
    Func& prefetch(const ImageParam& array, const Var& loop, int distance = 1,
                   const SourceLocation& where = SourceLocation::current());
    Func& prefetch(const AnyBuffer& array, const Var& loop, int distance = 1,
                   const SourceLocation& where = SourceLocation::current());

private:
    explicit Func(const std::shared_ptr<detail::FuncState>& state);
    FuncRef at(std::vector<Operand> coordinates, const SourceLocation& where) const;

    friend struct detail::Access;
};

}  // namespace tilewright
