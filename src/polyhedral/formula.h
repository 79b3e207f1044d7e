#pragma once

#include <map>
#include <vector>

#include "ir/expr.h"

namespace tilewright::core {

/// A constant plus multiples of columns.
struct LinearForm {
    std::map<int, Wide> factors = {};
    Wide constant = 0;
};

/// A condition as linear inequalities over integer columns, joined by "all" and "any".
struct Formula {
    struct Clause {
        enum Kind : uint8_t { not_negative, all, any };

        Kind kind = all;
        LinearForm form = {};
        std::vector<int> parts = {};
    };

    /// The two clauses keep a column from passing the value that it stands for. An inequality needs
    /// only the one for the side from which it would gain, and that spares most case splits.
    struct Column {
        int not_above = 0;
        int not_below = 0;
        /// Only if the column is an unknown, and not an operation on others.
        Expr atom = {};
    };

    std::vector<Clause> clauses;
    std::vector<Column> columns;
    int root = 0;
};

Formula to_formula(const Expr& condition);

}  // namespace tilewright::core
