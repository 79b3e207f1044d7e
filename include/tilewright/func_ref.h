#pragma once

#include "tilewright/stage.h"
#include "tilewright/tuple.h"

namespace tilewright {

class FuncTupleElementRef;

/// `f(x, y)`: a read of `f`, or the left-hand side of one of its definitions.
class FuncRef : public detail::Symbolic<FuncRef> {
public:
    FuncRef(const FuncRef&) = default;

    // The first assignment defines the Func everywhere, over distinct Vars. Later ones are updates.
    // Without a first, `+=` and `-=` start from 0, and `*=` and `/=` from 1.
    Stage operator=(const Operand& value) const { return assign("", {value}); }
    Stage operator+=(const Operand& value) const { return assign("+", {value}); }
    Stage operator-=(const Operand& value) const { return assign("-", {value}); }
    Stage operator*=(const Operand& value) const { return assign("*", {value}); }
    Stage operator/=(const Operand& value) const { return assign("/", {value}); }
    Stage operator=(const Tuple& value) const { return assign("", operands(value)); }
    Stage operator+=(const Tuple& value) const { return assign("+", operands(value)); }
    Stage operator-=(const Tuple& value) const { return assign("-", operands(value)); }
    Stage operator*=(const Tuple& value) const { return assign("*", operands(value)); }
    Stage operator/=(const Tuple& value) const { return assign("/", operands(value)); }
    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): this defines a Func, and copies nothing.
    Stage operator=(const FuncRef& value) const { return assign("", operands(value)); }
    Stage operator+=(const FuncRef& value) const { return assign("+", operands(value)); }
    Stage operator-=(const FuncRef& value) const { return assign("-", operands(value)); }
    Stage operator*=(const FuncRef& value) const { return assign("*", operands(value)); }
    Stage operator/=(const FuncRef& value) const { return assign("/", operands(value)); }
    /// All of the above: `sign` is empty or one of + - * /, and there is a value for each
    /// component.
    Stage assign(const std::string& sign, const std::vector<Operand>& values) const;

    /// Needs a Func of one component.
    operator Expr() const;
    Type type() const { return Expr(*this).type(); }
    /// The number of components.
    size_t size() const;
    FuncTupleElementRef operator[](int component) const;

private:
    friend class Func;
    friend class FuncTupleElementRef;
    friend class Tuple;
    FuncRef(std::shared_ptr<detail::FuncState> state, std::vector<Operand> coordinates,
            SourceLocation where);

    static std::vector<Operand> operands(const Tuple& value);
    Expr read(int component) const;

    std::shared_ptr<detail::FuncState> state_;
    std::vector<Operand> coordinates_;
    SourceLocation where_;
};

/// `f(x, y)[i]`: a read of one component, or an update that leaves the others as they are.
class FuncTupleElementRef : public detail::Symbolic<FuncTupleElementRef> {
public:
    FuncTupleElementRef(const FuncTupleElementRef&) = default;

    Stage operator=(const Operand& value) const { return assign("", value); }
    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): this updates a Func, and copies nothing.
    Stage operator=(const FuncTupleElementRef& value) const { return assign("", value); }
    Stage operator+=(const Operand& value) const { return assign("+", value); }
    Stage operator-=(const Operand& value) const { return assign("-", value); }
    Stage operator*=(const Operand& value) const { return assign("*", value); }
    Stage operator/=(const Operand& value) const { return assign("/", value); }
    Stage assign(const std::string& sign, const Operand& value) const;

    operator Expr() const { return element_.read(index_); }
    Type type() const { return Expr(*this).type(); }
    int index() const { return index_; }

private:
    friend class FuncRef;
    FuncTupleElementRef(const FuncRef& element, int index) : element_(element), index_(index) {}

    FuncRef element_;
    int index_;
};

inline std::ostream& operator<<(std::ostream& out, const FuncRef& element) {
    return out << Tuple(element);
}

}  // namespace tilewright
