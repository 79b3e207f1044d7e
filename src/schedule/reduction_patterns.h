// The shapes of value that make an update a reduction.
#pragma once

#include <optional>

#include "ir/walk.h"

namespace tilewright::core {

/// The components of an update's value, in which `held` stand for those of the written element.
struct Recurrence {
    Recurrence(std::vector<Expr> held, std::vector<Expr> values);

    /// Whether `e`, a part of a value, uses nothing that is held.
    bool is_fresh(const Expr& e) const { return !dependent_.contains(e); }

    std::vector<Expr> held;
    std::vector<Expr> values;

private:
    ExprSet dependent_;
};

/// `held op fresh`, for a commutative and associative `op`.
struct Fold {
    /// None where the value is left as it is.
    std::optional<Op> op = {};
    bool saturates = false;
    bool is_upset_by_nan = false;
    /// Of a minimum or maximum: whether a fresh value may replace an equal one, as 0 may -0.
    bool takes_ties = false;
};

std::optional<Fold> match_fold(const Recurrence& recurrence, size_t component);

/// A fresh value that replaces the held one.
struct Overwrite {
    Expr condition;
    /// The values that may be written.
    ExprSet values;
};

std::optional<Overwrite> match_overwrite(const Recurrence& recurrence, size_t component);

/// A fresh value that replaces the held one when the component `key` finds a new extreme.
struct Contest {
    size_t key = 0;
    /// `Min` or `Max`.
    Op seeks = Op::Min;
    bool takes_ties = false;
    bool is_upset_by_nan = false;
    Expr condition = {};
};

std::optional<Contest> match_contest(const Recurrence& recurrence, size_t component);

/// Whether the value is the held pair times a fresh complex number.
bool is_complex_product(const Recurrence& recurrence);

/// If the value is the product of a held and a fresh 2x2 matrix, the distance between the two
/// components that each part of it mixes: 1 or 2.
std::optional<size_t> match_matrix_product(const Recurrence& recurrence);

}  // namespace tilewright::core
