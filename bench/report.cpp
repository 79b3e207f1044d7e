#include "report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace bench {
namespace {

std::string ratio_text(const std::optional<SpeedUp>& ratios, double SpeedUp::* which) {
    return ratios ? fmt::format("{:.2f}x", (*ratios).*which) : "-";
}

std::string summary_row(const std::string& name, const std::optional<SpeedUp>& ratios) {
    return fmt::format("  {:24}{:>10}{:>10}\n", name, ratio_text(ratios, &SpeedUp::best),
                       ratio_text(ratios, &SpeedUp::median));
}

void keep_lowest(std::optional<SpeedUp>& lowest, const SpeedUp& next) {
    const SpeedUp so_far = lowest.value_or(next);
    lowest = {std::min(so_far.best, next.best), std::min(so_far.median, next.median)};
}

}  // namespace

std::optional<SpeedUp> speed_up(const Result& result, const Entry& entry) {
    std::optional<SpeedUp> lowest;
    for (const Entry& peer : result.entries) {
        if (!peer.is_peer || !peer.timing || !entry.timing) continue;
        keep_lowest(lowest, {peer.timing->best_seconds / entry.timing->best_seconds,
                             peer.timing->median_seconds / entry.timing->median_seconds});
    }
    return lowest;
}

std::string report(const Result& result) {
    const double limit_seconds = result.compulsory_bytes / result.copy_bytes_per_second;
    const double median_limit = result.compulsory_bytes / result.median_copy_bytes_per_second;
    std::string text =
        fmt::format("  {:24}{:>10}{:>10}{:>10}{:>11}{:>10}{:>10}{:>8}\n", "", "best ms", "speed-up",
                    "of limit", "median ms", "speed-up", "of limit", "faults");
    for (const Entry& entry : result.entries) {
        if (!entry.timing) {
            text += fmt::format("  {:24}  failed: {}\n", entry.name, entry.failure);
            continue;
        }
        const Timing& timing = *entry.timing;
        const auto ratios = speed_up(result, entry);
        text +=
            fmt::format("  {:24}{:10.3f}{:>10}{:9.0f}%{:11.3f}{:>10}{:9.0f}%{:8.1f}\n", entry.name,
                        1e3 * timing.best_seconds, ratio_text(ratios, &SpeedUp::best),
                        100 * limit_seconds / timing.best_seconds, 1e3 * timing.median_seconds,
                        ratio_text(ratios, &SpeedUp::median),
                        100 * median_limit / timing.median_seconds, timing.page_faults_per_run);
    }
    text += fmt::format(
        "  limit {:.3f} ms: {:.1f} MB at the {:.1f} GB/s of a streaming copy (median {:.1f})\n",
        1e3 * limit_seconds, result.compulsory_bytes / 1e6, result.copy_bytes_per_second / 1e9,
        result.median_copy_bytes_per_second / 1e9);
    text += fmt::format("  Tilewright compiled in {:.3f} s, and holds {} bytes of scratch\n",
                        result.compile_seconds, result.scratch_bytes);
    return text;
}

std::string summary(const std::vector<Standing>& standings) {
    std::string text = fmt::format("{:26}{:>10}{:>10}\n", "Speed-up over Halide", "best", "median");
    SpeedUp product = {1, 1};
    std::optional<SpeedUp> lowest;
    int count = 0;
    for (const auto& [benchmark, ratios] : standings) {
        text += summary_row(benchmark, ratios);
        if (!ratios) continue;
        product = {product.best * ratios->best, product.median * ratios->median};
        keep_lowest(lowest, *ratios);
        ++count;
    }
    if (count == 0) return text;
    const SpeedUp mean = {std::pow(product.best, 1.0 / count),
                          std::pow(product.median, 1.0 / count)};
    return text + summary_row(fmt::format("geomean, {} of {}", count, standings.size()), mean) +
           summary_row("lowest", lowest);
}

}  // namespace bench
