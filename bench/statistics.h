#pragma once

#include <vector>

namespace bench {

// These need at least one value.

double median(std::vector<double> values);
double geometric_mean(const std::vector<double>& values);

/// Spearman's correlation: 1 if the two lists rise together, and -1 if one falls as the other
/// rises. Equal values share a rank. It is NaN if all of one list are equal.
double rank_correlation(const std::vector<double>& a, const std::vector<double>& b);

}  // namespace bench
