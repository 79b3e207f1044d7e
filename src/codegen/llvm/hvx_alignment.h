#pragma once

#include <set>

#include "ir/stmt.h"

namespace tilewright::core {

/// Which accesses of a program are sure to lie on a vector's boundary. On Hexagon, what the program
/// allocates starts on one.
class HvxAlignment {
public:
    explicit HvxAlignment(const Stmt& body);

    /// Of the address `distance` bytes after the first element of a load.
    bool is_aligned(const Expr& load, int64_t distance) const;

private:
    /// The low bits that are zero in every value of an index.
    int zeros_of(const Expr& e, int depth = 0) const;

    std::set<Symbol> allocated_;
    std::unordered_multimap<Expr, Expr> values_;
};

}  // namespace tilewright::core
