// Finds the rows of arrays that are indexed flat.
#pragma once

#include "frontend/c/draft.h"

namespace tilewright::core::nests {

/// A sum of quasi-affine coefficients, each times a product of sizes.
struct Polynomial {
    struct Term {
        /// Indices of the parameters, in a fixed order.
        std::vector<Expr> sizes;
        Expr coefficient;
    };

    std::vector<Term> terms;
};

/// Refuses an index that multiplies two of the domain's iterators.
Polynomial polynomial_of(const Expr& index, const Domain& domain, const Syntax& at);

/// Makes every coordinate quasi-affine, by giving its object more dimensions.
///
///   a[(i + 1) * n + j - 1]     becomes     a[i + 1][j - 1], with rows of n
///
/// That is right only if the coordinates stay within the rows, as it is for any other array.
void find_shapes(Draft& draft);

/// The parameters at which `coordinate` leaves a row of `extent`.
IntegerSet overruns(const Domain& domain, const Expr& coordinate, const Expr& extent);

}  // namespace tilewright::core::nests
