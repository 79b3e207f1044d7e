// What the passes that shorten vector arithmetic share.
#pragma once

#include "ir/primitive.h"
#include "ir/stmt.h"
#include "ir/walk.h"

namespace tilewright::core {

/// Deeper values stay as written, since what replaces a node may be several nodes deep.
constexpr int deepest_rewritten = max_depth / 10;

inline bool is_integer(Type type) {
    return !type.is_float() && !type.is_bool();
}
inline bool is_integer_vector(const Expr& e) {
    return e->type.is_vector() && is_integer(e->type);
}
/// Whether a vector costs the same to make in any type.
inline bool is_free_vector(const Expr& e) {
    return e->op == Op::Broadcast || e->op == Op::Lanes;
}
inline bool fits(const Expr& e, Type type) {
    return range_of(type).contains(e->range);
}

/// The value of an integer that has just one, in every lane.
std::optional<Wide> only_integer(const Expr& e);
/// A constant of any number of lanes.
Expr splat(Type type, Wide value);
/// `e` cast to the element type of `type`.
Expr converted(Type type, const Expr& e);
/// An operation that has the type of its first operand.
Expr operate(Op op, const Expr& a, const Expr& b);
Expr operate(Op op, const Expr& a, Wide b);

/// The fewest of 8, 16, 32 and 64 bits that hold `range`, with a sign or without.
int bits_for(const Range& range);
/// The type of that many bits that holds `range`, signed if both do. Unsigned if neither does.
Type holder_of(const Range& range, int bits, int lanes = 1);
/// Whether an integer operation gives its exact result.
bool never_wraps(const Expr& e);

/// What is left under the casts between integers that keep the value.
Expr under_exact_casts(Expr e);
/// What is left under the casts that keep both the width and the value.
Expr under_relabelling(Expr e);
/// What `e` clamps to its own range, by any number of constant limits.
Expr unclamped(Expr e);

/// `with_args`, except that a lookup keeps its offsets if the new ones seem to reach further: their
/// range says how much of the table may be read.
Expr with_equal_args(const Expr& e, std::vector<Expr> args);

/// Replaces the value and the target of each store that is neither atomic nor too deep.
Stmt map_stored(const Stmt& body, const std::function<Expr(const Expr&)>& map);
void for_each_stored(const Stmt& body, const std::function<void(const Expr&)>& visit);

/// Foretells how wide the lanes of an integer vector will be after `narrow_arithmetic`.
class LaneWidths {
public:
    int operator()(const Expr& e);
    /// Whether `e` can be had in `type` without packing wider lanes.
    bool is_held_in(const Expr& e, Type type) { return fits(e, type) && (*this)(e) <= type.bits(); }

private:
    std::unordered_map<Expr, int> known_;
};

}  // namespace tilewright::core
