// What vector code costs, in cycles for each point. The weights are reciprocal throughputs for one
// full register, rounded from the instruction tables of recent Intel and AMD cores.
#pragma once

#include "machine/machine.h"
#include "program/graph.h"

namespace tilewright::core {

/// Cycles, by the axes that the operations depend on: a bit for each position in a definition's
/// `axes`.
using Arithmetic = std::map<uint64_t, double>;

/// The operations of one iteration of a definition, without its loads and its coordinates.
Arithmetic arithmetic_cycles(const Definition& definition, const Machine& machine);

/// How many times more a point's arithmetic costs without vectors.
double scalar_penalty(const Machine& machine);

/// How an array lies in memory.
struct ArrayShape {
    std::vector<double> extents;
    /// In elements. Infinite where neighbours are far apart.
    std::vector<double> strides;
    /// Whether the compiler allocates it, and so can read a table in whole registers.
    bool is_internal = false;
};

/// Internal storage, with `dimension` innermost.
ArrayShape dense_along(std::vector<double> extents, std::optional<int> dimension);

struct LoadPrice {
    double cycles = 0;
    /// Where the price is that of a transposed block: the variable whose loop must be unrolled.
    Expr across = {};
    /// Whether it is a gather from a table that would be permuted if it were internal.
    bool wants_copy = false;
};

/// A `Call` in a loop that is vectorised along the variable `lane`, or is scalar without one. The
/// loops of `unrollable` may be unrolled within it.
LoadPrice price_load(const Expr& read, const Expr& lane, std::span<const Expr> unrollable,
                     const ArrayShape& source, const Machine& machine);

double store_cycles(Type type, const Machine& machine);
double transposed_load_cycles(Type type, const Machine& machine);

// Cycles for each element, since x86 does these a lane at a time. Measured on Zen 4.
constexpr double gathered_load = 1.6;
/// To extract a lane's place and value, and update that element.
constexpr double scattered_update = 2;

}  // namespace tilewright::core
