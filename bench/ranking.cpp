#include "ranking.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "contest.h"
#include "search.h"
#include "statistics.h"

namespace bench {
namespace {

constexpr int finalist_count = 8;
constexpr Budget ranking_budget = {.seconds = 4, .fewest_rounds = 3, .seconds_each = 2};

std::string agreement_row(const std::string& name, const std::string& schedules,
                          const Agreement& figures) {
    const double correlation = figures.correlation;
    return fmt::format("  {:24}{:>10}{:>13}{:17.2f}x{:21.2f}x\n", name, schedules,
                       std::isnan(correlation) ? "-" : fmt::format("{:.2f}", correlation),
                       figures.regret, figures.predicted_over_measured);
}

}  // namespace

Agreement agreement_of(const std::vector<double>& predicted, const std::vector<double>& measured) {
    return {.schedules = static_cast<int>(measured.size()),
            .correlation = rank_correlation(predicted, measured),
            .regret = measured[0] / std::ranges::min(measured),
            .predicted_over_measured = predicted[0] / measured[0]};
}

Agreement rank_finalists(const Benchmark& benchmark) {
    const Buffers buffers = buffers_for(benchmark);
    std::vector<double> predicted, measured;
    std::vector<std::function<void()>> runs;
    for (const Finalist& finalist :
         compile_finalists(benchmark, buffers, get_jit_target_from_environment(), finalist_count)) {
        predicted.push_back(finalist.predicted_seconds);
        runs.push_back(finalist.run);
    }

    runs[0]();
    const Buffer<> expected = buffers.output.copy();
    for (size_t i = 1; i < runs.size(); ++i) {
        if (const auto wrong = difference_after(runs[i], buffers.output, expected, benchmark)) {
            throw std::runtime_error(
                fmt::format("finalist {} differs from the first: {}", i + 1, *wrong));
        }
    }

    for (const Timing& timing : time_interleaved(runs, ranking_budget)) {
        measured.push_back(timing.best_seconds);
    }
    fmt::print("  {:>8}{:>14}{:>12}\n", "finalist", "predicted ms", "best ms");
    for (size_t i = 0; i < runs.size(); ++i) {
        fmt::print("  {:8}{:14.3f}{:12.3f}\n", i + 1, 1e3 * predicted[i], 1e3 * measured[i]);
    }
    return agreement_of(predicted, measured);
}

std::string ranking_summary(const std::vector<Outcome<Agreement>>& outcomes) {
    std::string text =
        fmt::format("{:26}{:>10}{:>13}{:>18}{:>22}\n", "The model and the clock", "schedules",
                    "correlation", "chosen / fastest", "predicted / measured");
    std::vector<double> correlations, regrets, errors;
    for (const auto& [name, figures, is_held_out] : outcomes) {
        if (!figures) {
            text += fmt::format("  {:24}{:>10}\n", name, "failed");
            continue;
        }
        text += agreement_row(name, std::to_string(figures->schedules), *figures);
        if (!std::isnan(figures->correlation)) correlations.push_back(figures->correlation);
        regrets.push_back(figures->regret);
        errors.push_back(figures->predicted_over_measured);
    }
    if (regrets.empty()) return text;

    if (correlations.empty()) correlations.push_back(NAN);
    const auto size_of_error = [](double ratio) { return std::abs(std::log(ratio)); };
    const Agreement middle = {0, median(correlations), median(regrets), median(errors)};
    const Agreement worst = {0, std::ranges::min(correlations), std::ranges::max(regrets),
                             std::ranges::max(errors, {}, size_of_error)};
    return text +
           agreement_row(fmt::format("median, {} of {}", regrets.size(), outcomes.size()), "",
                         middle) +
           agreement_row("worst", "", worst);
}

}  // namespace bench
