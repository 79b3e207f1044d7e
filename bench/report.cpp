#include "report.h"

#include <fmt/core.h>

#include <algorithm>

namespace bench {
namespace {

std::string ratio_text(const std::optional<SpeedUp>& ratios, double SpeedUp::* which) {
    return ratios ? fmt::format("{:.2f}x", (*ratios).*which) : "-";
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
    const double limit_seconds = result.limit_seconds();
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
    if (result.search) {
        text += fmt::format("  the search, which is part of that, takes {:.3f} s and {:.0f} MB\n",
                            result.search->seconds, result.search->peak_bytes / 1e6);
    }
    return text;
}

}  // namespace bench
