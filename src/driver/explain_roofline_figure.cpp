#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "driver/explain_figures.h"
#include "driver/page.h"

namespace tilewright::core {
namespace {

// In pixels.
constexpr double plot_left = 60;
constexpr double plot_right = 620;
constexpr double plot_top = 12;
constexpr double plot_bottom = 272;

// Both axes are logarithmic. A point beyond one of these is drawn on it.
constexpr double least_intensity = 0.01;
constexpr double most_intensity = 1000;
constexpr double least_peak_share = 0.005;
constexpr double most_peak_share = 5;

double along(double value, double least, double most) {
    return std::log(std::clamp(value, least, most) / least) / std::log(most / least);
}

double plot_x(double intensity) {
    return std::lerp(plot_left, plot_right, along(intensity, least_intensity, most_intensity));
}

double plot_y(double share) {
    return std::lerp(plot_bottom, plot_top, along(share, least_peak_share, most_peak_share));
}

std::string roofline_frame() {
    std::string frame;
    for (const double intensity : {0.01, 0.1, 1.0, 10.0, 100.0, 1000.0}) {
        frame += fmt::format(R"(<path d="M{0:.0f} {1}V{2}" stroke="#e4e8ee"/>)"
                             R"(<text x="{0:.0f}" y="{3}" text-anchor="middle">{4:g}</text>)",
                             plot_x(intensity), plot_top, plot_bottom, plot_bottom + 16, intensity);
    }
    for (const double share : {0.01, 0.1, 1.0}) {
        frame += fmt::format(R"(<path d="M{1} {0:.0f}H{2}" stroke="#e4e8ee"/>)"
                             R"(<text x="{3}" y="{0:.0f}" dy="4" text-anchor="end">{4:g}%</text>)",
                             plot_y(share), plot_left, plot_right, plot_left - 6, 100 * share);
    }
    return frame +
           fmt::format(
               R"svg(<path d="M{0} {1:.0f}L{2:.0f} {3:.0f}H{4}" fill="none" stroke="#1c2330" stroke-width="2"/>
<text x="{4}" y="{3:.0f}" dx="-24" dy="15" text-anchor="end">bound by arithmetic</text>
<text x="{5:.0f}" y="{6:.0f}" dx="-12" text-anchor="end">bound by memory</text>
<text x="{7}" y="{8}" text-anchor="middle">Arithmetic per byte of main memory, over the machine's balance</text>
<text transform="translate(12 {9}) rotate(-90)" text-anchor="middle">Share of peak arithmetic</text>
)svg",
               plot_left, plot_y(least_intensity), plot_x(1), plot_y(1), plot_right, plot_x(0.3),
               plot_y(0.3), (plot_left + plot_right) / 2, plot_bottom + 36,
               (plot_top + plot_bottom) / 2);
}

struct PlottedPoint {
    double x = 0;
    double y = 0;
    std::string label;
    std::string paint;
};

/// One that falls on another joins its label.
void add_point(std::vector<PlottedPoint>& points, double compute_seconds, double memory_seconds,
               double seconds, const std::string& label, const std::string& paint) {
    constexpr double label_height = 12;
    if (seconds <= 0) return;
    const double intensity = memory_seconds > 0 ? compute_seconds / memory_seconds : most_intensity;
    PlottedPoint point{plot_x(intensity), plot_y(compute_seconds / seconds), label, paint};
    const auto other = std::ranges::find_if(points, [&](const PlottedPoint& one) {
        return !one.label.empty() && std::hypot(one.x - point.x, one.y - point.y) < label_height;
    });
    if (other != points.end()) other->label += ", " + std::exchange(point.label, "");
    points.push_back(std::move(point));
}

}  // namespace

std::string roofline_figure(const Explanation& explanation) {
    std::vector<PlottedPoint> points;
    for (size_t i = 0; i < explanation.groups.size(); ++i) {
        const ExplainedGroup& group = explanation.groups[i];
        if (!group.forecast) continue;
        add_point(points, group.forecast->compute_seconds, group.forecast->memory_seconds,
                  seconds_of(group).value_or(0), std::to_string(i + 1),
                  fmt::format(R"(r="5" fill="{}")", html::colour(i)));
    }
    if (points.empty() || explanation.groups.size() > 1) {
        add_point(points, explanation.details->compute_seconds, explanation.details->memory_seconds,
                  explanation.measured_seconds.value_or(explanation.predicted_seconds.value_or(0)),
                  "whole", R"(r="7" fill="none" stroke="#1c2330" stroke-width="2")");
    }
    std::string marks;
    for (const auto& [x, y, label, paint] : points) {
        marks += fmt::format(R"(<circle cx="{0:.1f}" cy="{1:.1f}" {2}/>)"
                             R"(<text x="{0:.1f}" y="{1:.1f}" dx="9" dy="-4">{3}</text>)",
                             x, y, paint, label);
    }
    return fmt::format(R"(<svg width="{}" height="{}">{}{}</svg>)", plot_right + 140,
                       plot_bottom + 44, roofline_frame(), marks);
}

}  // namespace tilewright::core
