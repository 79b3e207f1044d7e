#include "driver/capacity_sweep.h"

#include <cmath>
#include <ranges>

#include "driver/plan_report.h"

namespace tilewright::core {
namespace {

// The chart, in pixels.
constexpr double chart_left = 70;
constexpr double chart_right = 610;
constexpr double chart_top = 40;
constexpr double chart_bottom = 340;

/// 1, 2 or 5 times a power of ten, of which about five make `largest`.
double grid_step(double largest) {
    const double power = std::pow(10, std::floor(std::log10(largest / 5)));
    return power * (largest / power > 25 ? 10 : largest / power > 10 ? 5 : 2);
}

std::string svg_label(double x, double y, std::string_view anchor, std::string_view text) {
    return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)"
                       "\n",
                       x, y, anchor, text);
}

}  // namespace

std::vector<SweepPoint> sweep_capacity(const Program& program, const Accelerator& machine,
                                       const PlannerOptions& options, const Target& target,
                                       const std::set<int64_t>& capacities) {
    const int64_t largest = std::ranges::max(machine.scratchpads, {}, &Scratchpad::bytes).bytes;
    std::vector<SweepPoint> points;
    for (const int64_t capacity : std::views::reverse(capacities)) {
        Accelerator scaled = machine;
        for (Scratchpad& one : scaled.scratchpads) one.bytes = one.bytes * capacity / largest;
        try {
            const Accelerated plan(program, scaled, options, target);
            points.push_back(
                {capacity, true, plan.cost().bytes, one_pass_bytes(plan), plan.seconds()});
        } catch (const CompileError&) {
            // Whatever else is wrong is also wrong with the largest.
            if (points.empty()) throw;
            points.push_back({capacity});
        }
    }
    std::ranges::reverse(points);
    return points;
}

std::string sweep_csv(const std::vector<SweepPoint>& points) {
    std::string text = "capacity_bytes,dram_bytes,one_pass_bytes,seconds\n";
    for (const SweepPoint& point : points) {
        text += point.fits ? fmt::format("{},{:.0f},{:.0f},{:.6g}\n", point.capacity, point.bytes,
                                         point.one_pass_bytes, point.seconds)
                           : fmt::format("{},,,\n", point.capacity);
    }
    return text;
}

std::string sweep_svg(const std::vector<SweepPoint>& points) {
    const double most = std::max(std::ranges::max(points, {}, &SweepPoint::bytes).bytes, 1.0);
    const double step = grid_step(most);
    const double lines = std::ceil(most / step);
    const double first = std::log2(points.front().capacity);
    const double span = std::max(std::log2(points.back().capacity) - first, 1.0);
    const auto x_of = [&](const SweepPoint& point) {
        return std::lerp(chart_left, chart_right, (std::log2(point.capacity) - first) / span);
    };
    const auto y_of = [&](double bytes) {
        return std::lerp(chart_bottom, chart_top, bytes / (lines * step));
    };
    std::string text =
        R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 400" font-family="sans-serif" )"
        R"(font-size="12">)"
        "\n"
        R"(<rect width="640" height="400" fill="white"/>)"
        "\n";
    text += svg_label(chart_left, 22, "start",
                      "Traffic in MB. The dashed line is the one-pass minimum.");
    text += svg_label((chart_left + chart_right) / 2, 385, "middle", "Largest scratchpad in KiB");
    for (int i = 0; i <= lines; ++i) {
        text += fmt::format(R"(<path d="M{} {:.1f}H{}" stroke="#ddd"/>)"
                            "\n",
                            chart_left, y_of(i * step), chart_right);
        text += svg_label(chart_left - 8, y_of(i * step) + 4, "end",
                          fmt::format("{:g}", i * step / 1e6));
    }
    std::string planned;
    std::string least;
    for (const SweepPoint& point : points) {
        text += svg_label(x_of(point), chart_bottom + 18, "middle",
                          fmt::format("{:g}", static_cast<double>(point.capacity) / 1024));
        if (!point.fits) continue;
        planned += fmt::format("{:.1f},{:.1f} ", x_of(point), y_of(point.bytes));
        least += fmt::format("{:.1f},{:.1f} ", x_of(point), y_of(point.one_pass_bytes));
        text += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3" fill="#1f5fa8"/>)"
                            "\n",
                            x_of(point), y_of(point.bytes));
    }
    return text +
           fmt::format(R"(<polyline points="{}" fill="none" stroke="#1f5fa8" stroke-width="2"/>)"
                       "\n"
                       R"(<polyline points="{}" fill="none" stroke="#777" stroke-dasharray="5 4"/>)"
                       "\n</svg>\n",
                       planned, least);
}

}  // namespace tilewright::core
