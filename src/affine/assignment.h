// The statements of a region, taken out of their loops.
#pragma once

#include "affine/region.h"
#include "polyhedral/integer_set.h"

namespace tilewright::core {

/// `target = value` at each point of `domain`.
struct Assignment {
    /// "S1", for `explain`.
    std::string label;
    /// The loops around it, outermost first.
    std::vector<Expr> iterators;
    /// Its place among its neighbours outside each of those, and then within the last.
    std::vector<int> positions;
    IntegerSet domain;
    Expr target;
    Expr value;

    /// The distinct elements that the value reads.
    std::vector<Expr> reads() const;
    /// Those, and then the target.
    std::vector<Expr> accesses() const {
        std::vector<Expr> elements = reads();
        elements.push_back(target);
        return elements;
    }
    /// When an instance runs as written, as a vector of the given length.
    std::vector<Expr> time(size_t length) const;
};

/// `target = target op term`.
struct Combination {
    /// `Add`, `Sub`, `Mul`, `Min`, `Max`, `And`, `Or` or `Xor`.
    Op op = Op::Add;
    /// May read other elements of the target's array.
    Expr term;
    /// Whether the steps may run in any order.
    bool commutes = false;

    /// What combines two partial results.
    Op merge() const { return op == Op::Sub ? Op::Add : op; }
};

std::optional<Combination> as_combination(const Assignment& assignment, bool is_strict);

/// In the order of the text. Within straight code, a read of a scalar is replaced by what was just
/// assigned to it.
std::vector<Assignment> assignments_of(const AffineRegion& region);

/// The loops that are around both.
size_t shared_depth(const Assignment& a, const Assignment& b);

}  // namespace tilewright::core
