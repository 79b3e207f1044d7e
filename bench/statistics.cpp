#include "statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bench {
namespace {

/// Ranks less their mean, in halves of a place.
std::vector<double> centred_ranks(const std::vector<double>& values) {
    std::vector<double> ranks;
    for (const double value : values) {
        double& rank = ranks.emplace_back(0);
        for (const double other : values) rank += (value > other) - (value < other);
    }
    return ranks;
}

double dot(const std::vector<double>& a, const std::vector<double>& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double geometric_mean(const std::vector<double>& values) {
    double logarithms = 0;
    for (const double value : values) logarithms += std::log(value);
    return std::exp(logarithms / values.size());
}

double rank_correlation(const std::vector<double>& a, const std::vector<double>& b) {
    const std::vector<double> x = centred_ranks(a), y = centred_ranks(b);
    return dot(x, y) / std::sqrt(dot(x, x) * dot(y, y));
}

}  // namespace bench
