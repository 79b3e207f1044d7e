// isl's scheduler.
#pragma once

#include "polyhedral/integer_set.h"

namespace tilewright::core {

/// The instances of a statement.
struct InstanceSet {
    std::vector<Expr> iterators;
    IntegerSet domain;
};

/// Instances of one statement that must run before those of another, whose iterators are primed.
struct Precedence {
    size_t from = 0;
    size_t to = 0;
    IntegerSet pairs;
};

struct FoundBand {
    /// For each member, an affine function of each statement's iterators. No precedence goes
    /// backwards along any.
    std::vector<std::vector<Expr>> rows;
    /// Whether the search was stopped by the clock, and so found nothing.
    bool ran_out_of_time = false;
};

/// The deepest permutable band that can enclose all the statements, with short dependences.
FoundBand find_outer_band(std::span<const InstanceSet> statements,
                          std::span<const Precedence> precedences, double seconds);

}  // namespace tilewright::core
