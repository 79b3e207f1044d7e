#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "ir/expr.h"

namespace tilewright::core {

/// What a read outside an array gives.
enum class Boundary : uint8_t {
    repeat_edge,        ///< a a | a b c | c c
    constant_exterior,  ///< k k | a b c | k k
    repeat_image,       ///< b c | a b c | a b
    mirror_image,       ///< b a | a b c | c b
    mirror_interior,    ///< c b | a b c | b a
};

/// The coordinates that one dimension holds, as i32 expressions.
struct Span {
    Expr min;
    Expr extent;
};

/// The value at `coordinates` of an array that `read` reads within `spans`. A dimension without a
/// span is passed through. `exterior`, of the array's type, serves `constant_exterior` only.
Expr read_with_boundary(Boundary boundary, const std::function<Expr(std::vector<Expr>)>& read,
                        const std::vector<Expr>& coordinates,
                        const std::vector<std::optional<Span>>& spans, const Expr& exterior = {});

/// If `e` is a coordinate that a mirror or a repeat folds into a constant span, an equal expression
/// whose interval shows how little of the span a few coordinates reach. Otherwise `e`.
Expr with_visible_reach(const Expr& e);

}  // namespace tilewright::core
