// Sets of integer points, whose coordinates are named index variables.
#pragma once

#include <memory>
#include <span>

#include "ir/interval.h"

struct isl_ctx;
struct isl_set;

namespace tilewright::core {

/// Sets exist only while their thread has a session, and share its budget of work.
class IslSession {
public:
    /// Thrown by any operation once the budget is spent.
    struct OutOfBudget : std::exception {};

    explicit IslSession(unsigned long operations = 200'000'000);
    ~IslSession();
    IslSession(const IslSession&) = delete;
    IslSession& operator=(const IslSession&) = delete;

    static IslSession& current();
    isl_ctx* context() const { return context_; }
    /// isl knows a variable by its name alone.
    void remember(const Expr& var) { variables_.emplace(var->name, var); }
    const Expr& variable_named(const char* name) const { return variables_.at(Symbol(name)); }

private:
    isl_ctx* context_;
    IslSession* outer_;
    std::unordered_map<Symbol, Expr> variables_;
};

/// Whether a set can be made of this bool or index: logic, comparisons, selects, sums, min and max
/// of index variables, and their multiples, quotients and remainders by constants.
bool is_quasi_affine(const Expr& e);

/// The values of its variables for which a condition holds. A variable that it does not mention is
/// free, so any two sets can be combined.
class IntegerSet {
public:
    /// Every point.
    IntegerSet();
    /// `condition` is quasi-affine.
    explicit IntegerSet(const Expr& condition);
    /// Takes a set of parameters. Null means that the budget is spent.
    explicit IntegerSet(isl_set* points);

    IntegerSet operator&(const IntegerSet& other) const;
    IntegerSet operator&(const Expr& condition) const { return *this & IntegerSet(condition); }
    IntegerSet operator|(const IntegerSet& other) const;
    IntegerSet operator-(const IntegerSet& other) const;

    bool is_empty() const;
    bool is_within(const IntegerSet& other) const;
    /// Whether it is one polyhedron, with no strides.
    bool is_convex() const;

    /// The points at which some value of `vars` is in this set.
    IntegerSet without(std::span<const Expr> vars) const;
    /// With `to[i]` in the place of `from[i]`. It mentions none of `to` yet.
    IntegerSet renamed(std::span<const Expr> from, std::span<const Expr> to) const;

    /// A bool that agrees with the set wherever `known` holds.
    Expr condition(const IntegerSet& known = {}) const;
    /// Of a variable that the others determine.
    Expr value_of(const Expr& var, const IntegerSet& known) const;

    struct Span;
    /// Bounds on `var` in terms of the other variables, where `known` holds. It must have both.
    /// They are exact for a convex set.
    Span span_of(const Expr& var, const IntegerSet& known) const;

    /// A new reference.
    isl_set* copy() const;

private:
    std::shared_ptr<isl_set> points_;
};

struct IntegerSet::Span {
    Interval bounds;
    /// What holds between those bounds.
    IntegerSet implied;
};

/// The variable that stands for `var` at the far end of a dependence.
Expr primed(const Expr& var);
std::vector<Expr> primed(std::span<const Expr> vars);

}  // namespace tilewright::core
