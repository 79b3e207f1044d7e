#pragma once

#include "program/program.h"

namespace tilewright::core {

/// Whether `e` is a call of `random_float`, `random_int` or `random_uint`.
inline bool is_random(const Expr& e) {
    return e->op == Op::Math && e->name.str().starts_with("random_");
}

/// Turns each random number into a hash of its tag and seed, of the stage's name and the number of
/// the definition, and of that definition's pure and reduction axes.
void expand_random(Stage& stage);

}  // namespace tilewright::core
