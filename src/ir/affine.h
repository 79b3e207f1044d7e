#pragma once

#include <functional>
#include <vector>

#include "ir/expr.h"

namespace tilewright::core {

/// An index as a constant plus multiples of atoms, where an atom is anything but a sum or a
/// constant multiple. Terms are in a fixed order and never zero, so equal sums have equal forms.
struct Affine {
    struct Term {
        Expr atom;
        int64_t factor = 0;

        bool operator==(const Term&) const = default;
    };

    std::vector<Term> terms;
    int64_t constant = 0;

    /// Adds `factor` times `e`.
    Affine& add(const Expr& e, int64_t factor = 1);
    Affine scaled(int64_t factor) const;
    /// Removes the terms that `chosen` accepts, and returns them.
    Affine extract(const std::function<bool(const Term&)>& chosen);

    /// The canonical expression.
    Expr expr() const;
    /// Bounds from each atom's own range, which ignores that atoms may be related.
    Range range() const;
};

Affine affine(const Expr& e);
/// `a - b`.
Affine difference(const Expr& a, const Expr& b);

inline Expr index_constant(int64_t value) {
    return int_constant(index_type, value);
}

/// The divisor of a `Div` or `Mod` by a positive constant.
std::optional<int64_t> constant_divisor(const Expr& e);

}  // namespace tilewright::core
