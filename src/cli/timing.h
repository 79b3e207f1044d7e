#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace tilewright::core {

struct Timing {
    double best_seconds = 0;
    double median_seconds = 0;
    size_t runs = 0;
};

/// Times `work` at least 5 times and for at least half a second. The caller warms it up.
template <typename Work>
Timing measure(const Work& work) {
    using Clock = std::chrono::steady_clock;
    constexpr size_t fewest_runs = 5;
    const auto deadline = Clock::now() + std::chrono::milliseconds(500);

    std::vector<double> seconds;
    while (seconds.size() < fewest_runs || Clock::now() < deadline) {
        const auto start = Clock::now();
        work();
        seconds.push_back(std::chrono::duration<double>(Clock::now() - start).count());
    }
    std::sort(seconds.begin(), seconds.end());
    return {seconds.front(), seconds[seconds.size() / 2], seconds.size()};
}

}  // namespace tilewright::core
