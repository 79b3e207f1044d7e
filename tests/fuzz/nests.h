#pragma once

#include <string>

#include "fuzz/random.h"

namespace tilewright::core::fuzz {

/// The arrays of a random nest have this many more elements on a side than its larger size.
constexpr int nest_margin = 8;

/// A C function of affine loops, in which `T` is `element`:
///
///   void kernel(int n, int m, int steps, int p, T A[p][p], T B[p][p], T C[p][p], T x[p], T y[p])
std::string random_nest(const std::string& element, Random& random);

}  // namespace tilewright::core::fuzz
