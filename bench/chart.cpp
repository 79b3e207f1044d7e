#include "chart.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>

#include "statistics.h"

namespace bench {
namespace {

// In pixels.
constexpr int picture_width = 720, plot_left = 140, plot_width = 520, plot_top = 44;
constexpr int row_height = 24, bar_height = 16, footer_height = 32;
constexpr int most_ticks = 10;

// The picture has a background of its own, since a page's theme may differ from the system's.
constexpr const char* style = R"(<style>
text { font-family: sans-serif; font-size: 13px; fill: #1f2328; }
.paper { fill: #ffffff; }
.bar { fill: #0969da; }
.total { fill: #bc4c00; }
.rule { stroke: #d1d9e0; }
.level { stroke: #1f2328; stroke-dasharray: 4 3; }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3; }
  .paper { fill: #0d1117; }
  .bar { fill: #4493f8; }
  .total { fill: #f0883e; }
  .rule { stroke: #3d444d; }
  .level { stroke: #e6edf3; }
}
</style>
)";

struct Bar {
    std::string name;
    double ratio = 0;
    const char* kind = "bar";
};

std::vector<Bar> bars_of(const Division& division) {
    std::vector<Bar> bars;
    std::vector<double> ratios;
    for (const auto& outcome : division.standings) {
        if (!outcome.figures || !outcome.figures->speed_up) continue;
        ratios.push_back(outcome.figures->speed_up->best);
        bars.push_back({outcome.benchmark, ratios.back()});
    }
    if (bars.empty()) return bars;
    std::ranges::sort(bars, std::greater(), &Bar::ratio);
    bars.push_back({division.prefix + "geomean", geometric_mean(ratios), "total"});
    bars.push_back({division.prefix + "lowest", std::ranges::min(ratios), "total"});
    return bars;
}

std::string label(double x, int y, const char* anchor, const std::string& text) {
    return fmt::format("<text x='{:.1f}' y='{}' text-anchor='{}'>{}</text>\n", x, y, anchor, text);
}

std::string upright(const char* kind, double x, int bottom) {
    return fmt::format("<path class='{}' d='M{:.1f} {}V{}'/>\n", kind, x, plot_top, bottom);
}

std::string drawn(const Bar& bar, int top, double scale) {
    const int baseline = top + row_height / 2 + 4;
    return label(plot_left - 8, baseline, "end", bar.name) +
           fmt::format("<rect class='{}' x='{}' y='{}' width='{:.1f}' height='{}'/>\n", bar.kind,
                       plot_left, top + (row_height - bar_height) / 2, bar.ratio * scale,
                       bar_height) +
           label(plot_left + std::max(bar.ratio, 1.0) * scale + 6, baseline, "start",
                 fmt::format("{:.2f}×", bar.ratio));
}

}  // namespace

std::string chart(const Standings& standings) {
    std::vector<Bar> bars;
    for (const Division& division : divisions_of(standings)) {
        std::ranges::move(bars_of(division), std::back_inserter(bars));
    }
    const int longest = bars.empty() ? 1 : std::ceil(std::ranges::max(bars, {}, &Bar::ratio).ratio);
    const double scale = static_cast<double>(plot_width) / longest;
    const int bottom = plot_top + row_height * std::ssize(bars);

    std::string svg = fmt::format(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}'>\n"
        "{2}<rect class='paper' width='{0}' height='{1}'/>\n",
        picture_width, bottom + footer_height, style);
    svg += label(plot_left, plot_top - 18, "start",
                 "Tilewright's speed-up over Halide's faster schedule (dashed line: equal speed)");
    for (int tick = 0; tick <= longest; tick += (longest + most_ticks - 1) / most_ticks) {
        const double x = plot_left + tick * scale;
        svg +=
            upright("rule", x, bottom) + label(x, bottom + 18, "middle", fmt::format("{}×", tick));
    }
    for (size_t i = 0; i < bars.size(); ++i)
        svg += drawn(bars[i], plot_top + row_height * i, scale);
    return svg + upright("level", plot_left + scale, bottom) + "</svg>\n";
}

}  // namespace bench
