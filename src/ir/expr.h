#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/range.h"
#include "ir/scalar.h"
#include "support/symbol.h"

namespace tilewright::core {

struct Node;

/// An immutable expression. Equal expressions are one node, so `==` compares pointers, and an
/// expression is a graph whose tree may be exponentially larger: walk it with `ir/walk.h`.
class Expr {
public:
    Expr() = default;
    explicit Expr(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

    explicit operator bool() const { return node_ != nullptr; }
    const Node* operator->() const { return node_.get(); }
    const Node& operator*() const { return *node_; }
    const Expr& operator[](size_t operand) const;
    bool operator==(const Expr&) const = default;

private:
    std::shared_ptr<const Node> node_;
};

struct Node {
    Op op = Op::Const;
    Type type;
    std::vector<Expr> args = {};
    Symbol name = {};
    uint64_t bits = 0;
    std::vector<int> lanes = {};
    /// Bounds on an integer's value. Variables and reads declare theirs; the rest derive it.
    Range range = {};

    // Derived on construction.
    uint64_t hash = 0;
    /// One bit for each name used, by `name_bit`: a clear bit proves that the name is absent.
    uint64_t names = 0;
    /// The same for just the arrays whose elements are read.
    uint64_t names_read = 0;
    int depth = 1;
    bool reads_memory = false;
    /// Whether a `Require` or a `Print` occurs.
    bool has_effects = false;

    Scalar value() const { return {type, bits}; }
};

inline const Expr& Expr::operator[](size_t operand) const {
    return node_->args[operand];
}

inline uint64_t name_bit(Symbol name) {
    return uint64_t{1} << (name.hash() % 64);
}

/// Passes recurse over expressions, so their depth is bounded to fit the stack. A definition may be
/// `max_definition_depth` deep, which leaves room for maths and inlining below `max_depth`.
constexpr int max_definition_depth = 3000;
constexpr int max_depth = 6000;

// These build exactly the node asked for. `ir/simplify.h` has the builders that simplify, and
// `program/typing.h` those that promote a user's operands.

Expr constant(const Scalar& value);
/// Wraps into an integer type, or rounds into a float type.
Expr int_constant(Type type, Wide value);
Expr float_constant(Type type, double value);
Expr variable(Symbol name, Type type);
/// A variable that is known to stay within `range`.
Expr variable(Symbol name, Type type, const Range& range);
/// `op` is `InputMin`, `InputExtent` or `InputStride`.
Expr input_shape(Op op, Symbol input, int dimension);
/// A node with a name and operands, such as a `Call`, `Math`, `Require` or `Load`.
Expr named(Op op, Type type, Symbol name, std::vector<Expr> args);
/// A `Call` of one component of an array.
Expr element(Type type, Symbol array, int component, std::vector<Expr> coordinates);
/// A `Load` or a `Gather`, with `bits` set.
Expr marked(const Expr& access);
/// A `Tuple`, or the only component itself.
Expr tuple(std::vector<Expr> components);
/// The operands of a `Tuple`, or else just `value`.
std::vector<Expr> components(const Expr& value);
/// `Lanes` or `Shuffle`.
Expr with_lanes(Op op, Type element, std::vector<int> lanes, std::vector<Expr> args = {});
/// Any other node.
Expr make(Op op, Type type, std::vector<Expr> args);
/// `e` with other operands.
Expr with_args(const Expr& e, std::vector<Expr> args);

/// The value of an integer constant that fits 64 signed bits.
std::optional<int64_t> as_int(const Expr& e);
inline bool is_const(const Expr& e) {
    return e->op == Op::Const;
}

inline bool is_shape(const Expr& e) {
    return e->op >= Op::InputMin && e->op <= Op::InputStride;
}
inline bool is_effect(const Expr& e) {
    return e->op == Op::Require || e->op == Op::Print;
}

/// For messages and IR dumps; cut short when it is very long. `.tw` has a printer of its own.
std::string to_string(const Expr& e);

}  // namespace tilewright::core

template <>
struct std::hash<tilewright::core::Expr> {
    size_t operator()(const tilewright::core::Expr& e) const noexcept { return e->hash; }
};
