#pragma once

#include "tilewright/expr.h"

namespace tilewright {

class AnyBuffer;
class OutputImageParam;

namespace detail {
struct DomainState;
}

/// A variable of an RDom, or the name of a loop that a directive makes from one.
class RVar : public detail::Symbolic<RVar> {
public:
    /// Differs from every other RVar.
    RVar();
    explicit RVar(const std::string& name);

    /// "r$x" for the first variable of the RDom `r`.
    const std::string& name() const { return name_; }
    // These are undefined unless it belongs to an RDom.
    Expr min() const;
    Expr extent() const;
    operator Expr() const;

private:
    friend struct detail::Access;
    friend class RDom;
    RVar(std::shared_ptr<detail::DomainState> state, int index);

    std::string name_;
    std::shared_ptr<detail::DomainState> state_;
    int index_ = 0;
};

/// The points over which an update runs, `x` fastest. Copies are the same domain.
class RDom : public detail::Symbolic<RDom> {
public:
    /// Undefined, until it is assigned.
    RDom() = default;
    /// A min and an extent for each dimension, of constants, Params and shapes.
    RDom(const Region& region, const std::string& name = "",
         const SourceLocation& where = SourceLocation::current());
    /// `RDom(min, extent, min, extent, ...)`. A name may follow.
    template <typename... Rest>
    RDom(const Operand& min, const Operand& extent, const Rest&... rest) {
        collect({}, min.where(), min, extent, rest...);
    }
    /// Every element.
    RDom(const AnyBuffer& buffer, const SourceLocation& where = SourceLocation::current());
    RDom(const OutputImageParam& image, const SourceLocation& where = SourceLocation::current());

    bool defined() const { return state_ != nullptr; }
    bool same_as(const RDom& other) const { return state_ == other.state_; }
    int dimensions() const;
    RVar operator[](int d) const;

    // These need one dimension.
    operator RVar() const;
    operator Expr() const;

    /// Leaves out the points where `condition` fails, in the definitions that are still to come.
    void where(const Operand& condition);

    RVar x, y, z, w;

private:
    explicit RDom(std::shared_ptr<detail::DomainState> state);

    template <typename... Rest>
    void collect(Region region, const SourceLocation& place, const Operand& min,
                 const Operand& extent, const Rest&... rest) {
        region.emplace_back(min.expr(), extent.expr());
        collect(std::move(region), place, rest...);
    }
    void collect(const Region& region, const SourceLocation& place, const std::string& name = "") {
        *this = RDom(region, name, place);
    }

    friend struct detail::Access;
    std::shared_ptr<detail::DomainState> state_;
};

std::ostream& operator<<(std::ostream& out, const RVar& var);
std::ostream& operator<<(std::ostream& out, const RDom& domain);

/// The name of a loop.
struct VarOrRVar {
    VarOrRVar(const std::string& name, bool is_reduction)
        : var(name), rvar(var.name()), is_rvar(is_reduction) {}
    VarOrRVar(const Var& loop) : VarOrRVar(loop.name(), false) {}
    VarOrRVar(const RVar& loop) : var(loop.name()), rvar(loop), is_rvar(true) {}
    VarOrRVar(const RDom& loop) : VarOrRVar(loop.operator RVar()) {}
    template <int N>
    VarOrRVar(const ImplicitVar<N>& loop) : VarOrRVar(loop.to_var()) {}

    const std::string& name() const { return is_rvar ? rvar.name() : var.name(); }

    Var var;
    RVar rvar;
    bool is_rvar;
};

}  // namespace tilewright
