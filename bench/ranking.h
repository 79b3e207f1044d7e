// How well the cost model's predictions agree with the clock.
#pragma once

#include <string>
#include <vector>

#include "suite.h"

namespace bench {

struct Agreement {
    int schedules = 0;
    /// Spearman's, of predicted with measured time. NaN if all the predictions are equal.
    double correlation = 0;
    /// The chosen schedule's time over the fastest one's.
    double regret = 1;
    /// For the chosen schedule.
    double predicted_over_measured = 1;
};

/// The first schedule of each list is the chosen one.
Agreement agreement_of(const std::vector<double>& predicted, const std::vector<double>& measured);

/// Checks and times the autoscheduler's finalists, and prints each one's times.
Agreement rank_finalists(const Benchmark& benchmark);

std::string ranking_summary(const std::vector<Outcome<Agreement>>& outcomes);

}  // namespace bench
