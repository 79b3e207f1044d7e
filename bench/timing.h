#pragma once

#include <functional>
#include <vector>

namespace bench {

struct Timing {
    double best_seconds = 0;
    double median_seconds = 0;
    double page_faults_per_run = 0;
};

double seconds_of(const std::function<void()>& work);

/// Times the contestants in turns, so that a change in the machine's speed reaches them all.
std::vector<Timing> time_interleaved(const std::vector<std::function<void()>>& contestants);

}  // namespace bench
