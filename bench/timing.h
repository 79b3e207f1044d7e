#pragma once

#include <functional>
#include <vector>

namespace bench {

struct Timing {
    double best_seconds = 0;
    double median_seconds = 0;
    double page_faults_per_run = 0;
};

struct Budget {
    /// No round starts after this, unless there have been too few.
    double seconds = 0;
    int fewest_rounds = 1;
    /// A contestant whose turns have taken this long gets no more.
    double seconds_each = 0;
};

double seconds_of(const std::function<void()>& work);

/// Times the contestants in turns, so that a change in the machine's speed reaches them all.
std::vector<Timing> time_interleaved(const std::vector<std::function<void()>>& contestants,
                                     const Budget& budget);

}  // namespace bench
