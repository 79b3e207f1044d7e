#pragma once

#include "ir/walk.h"

namespace tilewright::core {

/// `e` within `limits`, by as few of `min` and `max` as its range allows.
Expr clamped(Expr e, const Range& limits);

/// Converts f32 to integers, testing only for what constant bounds on the float do not rule out.
class FloatConverter {
public:
    /// The saturating cast of `value` to i32, clamped to `limits`.
    Expr to_i32(Expr value, const Range& limits);
    /// Whether `value` is sure to be NaN or less than 2^31.
    bool is_below_i32_limit(const Expr& value);

private:
    struct Bounds {
        double lo;
        double hi;
        bool maybe_nan;
    };

    Bounds bounds(const Expr& e);
    Bounds derive(const Expr& e);
    Bounds at_corners(const Expr& e);

    std::unordered_map<Expr, Bounds> known_;
};

}  // namespace tilewright::core
