#include "timing.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <thread>

namespace bench {
namespace {

constexpr double turn_seconds = 0.025;
/// Beside a run this long, waking the workers and filling the caches cost nothing.
constexpr double long_run_seconds = 0.2;
constexpr int most_rounds = 25;

bool another_thread_runs() {
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
        if (task.path().filename() == std::to_string(gettid())) continue;
        std::string status;
        std::getline(std::ifstream(task.path() / "stat"), status);
        if (status.find(") R ") != std::string::npos) return true;
    }
    return false;
}

/// A pool's workers spin for a while after a run, which would take cores from the next contestant.
void wait_for_workers_to_sleep() {
    for (int milliseconds = 0; another_thread_runs(); ++milliseconds) {
        if (milliseconds == 5000) throw std::runtime_error("a worker thread never stops spinning");
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

long page_faults() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

struct Samples {
    std::vector<double> seconds;
    long faults = 0;
    /// With the untimed runs.
    double spent = 0;
};

void take_turn(const std::function<void()>& run, Samples& samples) {
    wait_for_workers_to_sleep();
    long faults_before = page_faults();
    // The first run wakes the workers, and finds the caches as another contestant left them.
    double spent = seconds_of(run);
    if (spent >= long_run_seconds) {
        samples.seconds.push_back(spent);
    } else {
        faults_before = page_faults();
        spent = 0;
    }
    while (spent < turn_seconds) spent += samples.seconds.emplace_back(seconds_of(run));
    samples.faults += page_faults() - faults_before;
}

Timing summarise(Samples& samples) {
    std::ranges::sort(samples.seconds);
    const size_t runs = samples.seconds.size();
    return {samples.seconds.front(), samples.seconds[runs / 2],
            static_cast<double>(samples.faults) / static_cast<double>(runs)};
}

}  // namespace

double seconds_of(const std::function<void()>& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::vector<Timing> time_interleaved(const std::vector<std::function<void()>>& contestants,
                                     const Budget& budget) {
    std::vector<Samples> samples(contestants.size());
    double spent = 0;
    for (int round = 0; round < (spent < budget.seconds ? most_rounds : budget.fewest_rounds);
         ++round) {
        for (size_t i = 0; i < contestants.size(); ++i) {
            if (samples[i].spent > budget.seconds_each) continue;
            const double seconds = seconds_of([&] { take_turn(contestants[i], samples[i]); });
            samples[i].spent += seconds;
            spent += seconds;
        }
    }
    std::vector<Timing> timings(samples.size());
    std::ranges::transform(samples, timings.begin(), summarise);
    return timings;
}

}  // namespace bench
