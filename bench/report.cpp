#include "report.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

namespace bench {
namespace {

/// The faster peer's time over this entry's.
std::string speed_up(const Result& result, const Entry& entry, double Timing::* seconds) {
    constexpr double none = std::numeric_limits<double>::infinity();
    double peer = none;
    for (const Entry& other : result.entries) {
        if (other.is_peer && other.timing) peer = std::min(peer, (*other.timing).*seconds);
    }
    return peer == none ? "-" : fmt::format("{:.2f}x", peer / (*entry.timing).*seconds);
}

}  // namespace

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
        text +=
            fmt::format("  {:24}{:10.3f}{:>10}{:9.0f}%{:11.3f}{:>10}{:9.0f}%{:8.1f}\n", entry.name,
                        1e3 * timing.best_seconds, speed_up(result, entry, &Timing::best_seconds),
                        100 * limit_seconds / timing.best_seconds, 1e3 * timing.median_seconds,
                        speed_up(result, entry, &Timing::median_seconds),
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

}  // namespace bench
