// A plan as HTML.
#include <fmt/format.h>

#include "driver/explain.h"
#include "driver/page.h"
#include "driver/plan_report.h"

namespace tilewright::core {
namespace {

constexpr std::string_view needed_traffic_colour = "#0072b2";
constexpr std::string_view repeated_traffic_colour = "#d55e00";

/// A bar for each scratchpad, in which each array has its share.
std::string occupancy_cells(const Accelerated& plan, const PlannedLayer& layer) {
    const Accelerator& machine = plan.machine();
    const std::vector<int64_t> used = occupancy(layer.nest, layer.berths, machine);
    std::vector<double> berthed(used.size());
    for (size_t r = 0; r < layer.berths.size(); ++r)
        berthed[layer.nest.residents[r].scratchpad] += static_cast<double>(layer.berths[r].bytes);
    const auto share = [&](size_t i) {
        return static_cast<double>(used[i]) / static_cast<double>(machine.scratchpads[i].bytes);
    };
    std::vector<std::string> bars(used.size());
    for (size_t r = 0; r < layer.berths.size(); ++r) {
        const Resident& resident = layer.nest.residents[r];
        const int64_t bytes = layer.berths[r].bytes;
        // What is used counts second buffers too.
        bars[resident.scratchpad] +=
            html::bar(share(resident.scratchpad) * static_cast<double>(bytes) /
                          std::max(berthed[resident.scratchpad], 1.0),
                      html::colour(resident.is_operand ? 4 : 2),
                      fmt::format("{}: {} bytes", plan.graph()[resident.node].name(), bytes));
    }
    std::string cells;
    for (size_t i = 0; i < used.size(); ++i) {
        cells +=
            fmt::format(R"(<td><div class="track">{}</div><td>{:.0f}%)", bars[i], 100 * share(i));
    }
    return cells;
}

std::string traffic_cells(const PlannedLayer& layer, double most_bytes) {
    const double bytes = layer.best().cost.bytes;
    const double least = std::min(layer.ranked.least_bytes, bytes);
    return fmt::format(R"(<td><div class="track long">{}{}</div><td>{}<td>{:.2f}×)",
                       html::bar(least / most_bytes, needed_traffic_colour, describe_bytes(least)),
                       html::bar((bytes - least) / most_bytes, repeated_traffic_colour,
                                 describe_bytes(bytes - least)),
                       describe_bytes(bytes), least > 0 ? bytes / least : 1);
}

}  // namespace

std::string plan_html(const Accelerated& plan) {
    double most_bytes = 1;
    for (const PlannedLayer& layer : plan.layers())
        most_bytes = std::max(most_bytes, layer.best().cost.bytes);
    std::string occupancies = "<tr><th>Layer";
    for (const Scratchpad& one : plan.machine().scratchpads) {
        occupancies +=
            fmt::format(R"(<th colspan="2">{}, {} bytes)", html::escape(one.label()), one.bytes);
    }
    std::string traffic = R"(<tr><th>Layer<th colspan="2">Bytes moved<th>Over the minimum)";
    std::string layers;
    int number = 0;
    for (const PlannedLayer& layer : plan.layers()) {
        const std::string title =
            fmt::format("{}. {}", ++number, plan.graph()[layer.title(plan.graph())].name());
        const std::string row = "\n<tr><td>" + html::escape(title);
        occupancies += row + occupancy_cells(plan, layer);
        traffic += row + traffic_cells(layer, most_bytes);
        layers += html::folded(title, html::listing(plan_text(plan, layer)));
    }
    const auto table = [](std::string_view first, std::string_view first_colour,
                          std::string_view second, std::string_view second_colour,
                          std::string_view rows) {
        return fmt::format("<p>{}{} &nbsp; {}{}</p>\n<table>{}</table>\n",
                           html::swatch(first_colour), first, html::swatch(second_colour), second,
                           rows);
    };
    return html::page(
        "The plan for " + plan.machine().name,
        html::listing(plan_summary(plan)) +
            html::section(
                "Scratchpad occupancy", "How much of each memory a layer's tiles fill.",
                table("loaded", html::colour(4), "computed", html::colour(2), occupancies)) +
            html::section("Traffic", "Bytes between the scratchpads and main memory.",
                          table("the one-pass minimum", needed_traffic_colour, "moved again",
                                repeated_traffic_colour, traffic)) +
            html::section("Layers", "Fused stages, loops and tiles.", layers));
}

}  // namespace tilewright::core
