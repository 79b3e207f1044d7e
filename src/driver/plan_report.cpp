#include "driver/plan_report.h"

#include <nlohmann/json.hpp>

#include <ranges>

#include "driver/explain.h"

namespace tilewright::core {
namespace {

using PlanJson = nlohmann::ordered_json;

int64_t as_count(double value) {
    return static_cast<int64_t>(value);
}

const char* role_of(const TileNest& nest, size_t r) {
    if (nest.residents[r].is_operand) return "loaded";
    if (nest.is_root(r)) return "stored";
    return r == nest.head ? "accumulated" : "on chip";
}

PlanJson loops_json(const TileNest& nest, const TileChoice& choice) {
    PlanJson loops = PlanJson::array();
    for (const int a : choice.order) {
        const TiledAxis& axis = nest.axes[a];
        loops.push_back({{"axis", axis.name.str()},
                         {"extent", axis.extent},
                         {"tile", choice.tile[a]},
                         {"count", tiles_along(axis, choice.tile[a])},
                         {"is_reduction", axis.is_reduction}});
    }
    return loops;
}

PlanJson choice_json(const TileNest& nest, const TileChoice& choice, const Accelerator& machine) {
    return {{"loops", loops_json(nest, choice)},
            {"dram_bytes", as_count(choice.cost.bytes)},
            {"transfers", as_count(choice.cost.transfers)},
            {"seconds", choice.cost.seconds(machine)}};
}

/// The largest tile's real extents, outermost first.
PlanJson tile_json(const Accelerated& plan, const PlannedLayer& layer, const Resident& resident) {
    std::vector<int64_t> extents(resident.demand.box.size());
    for (const LinkedSides& sides : link_sides(layer.nest, resident, 1)) {
        const SideSizes sizes = sides.measure(layer.best().tile);
        for (size_t i = 0; i < sizes.largest.size(); ++i)
            extents[sides.dimensions()[i]] = sizes.largest[i];
    }
    PlanJson tile = PlanJson::object();
    for (auto d = std::ssize(extents) - 1; d >= 0; --d)
        tile[plan.graph()[resident.node].array->axes[d].str()] = extents[d];
    return tile;
}

PlanJson layer_json(const Accelerated& plan, const PlannedLayer& layer) {
    const StageGraph& graph = plan.graph();
    const Accelerator& machine = plan.machine();
    const TileNest& nest = layer.nest;
    PlanJson json{{"name", graph[layer.title(graph)].name().str()}};
    for (const int id : nest.stages) json["stages"].push_back(graph[id].name().str());
    json.update(choice_json(nest, layer.best(), machine));
    json["one_pass_bytes"] = as_count(layer.ranked.least_bytes);
    for (size_t r = 0; r < nest.residents.size(); ++r) {
        const Resident& resident = nest.residents[r];
        const Berth& berth = layer.berths[r];
        json["arrays"].push_back({{"name", graph[resident.node].name().str()},
                                  {"role", role_of(nest, r)},
                                  {"scratchpad", machine.scratchpads[resident.scratchpad].label()},
                                  {"tile", tile_json(plan, layer, resident)},
                                  {"count", as_count(berth.tiles)},
                                  {"scratchpad_bytes", berth.bytes},
                                  {"dram_bytes", as_count(berth.cost.bytes)}});
    }
    const std::vector<int64_t> used = occupancy(nest, layer.berths, machine);
    for (size_t i = 0; i < used.size(); ++i) {
        json["occupancy"].push_back({{"scratchpad", machine.scratchpads[i].label()},
                                     {"bytes", used[i]},
                                     {"capacity", machine.scratchpads[i].bytes}});
    }
    json["alternatives"] = PlanJson::array();
    for (const TileChoice& other : std::views::drop(layer.ranked.choices, 1))
        json["alternatives"].push_back(choice_json(nest, other, machine));
    return json;
}

PlanJson totals_json(const Accelerated& plan) {
    return {{"machine", plan.machine().name},
            {"dram_bytes", as_count(plan.cost().bytes)},
            {"one_pass_bytes", as_count(one_pass_bytes(plan))},
            {"transfers", as_count(plan.cost().transfers)},
            {"seconds", plan.seconds()}};
}

std::string loops_text(const PlanJson& loops) {
    std::vector<std::string> parts;
    for (const PlanJson& loop : loops) {
        parts.push_back(fmt::format("{} in {} tiles of {}", loop["axis"].get<std::string>(),
                                    loop["count"].get<int64_t>(), loop["tile"].get<int64_t>()));
    }
    return parts.empty() ? "nothing is split" : fmt::to_string(fmt::join(parts, ", "));
}

std::string traffic_text(const PlanJson& json) {
    const auto bytes = json["dram_bytes"].get<int64_t>();
    const auto least = json["one_pass_bytes"].get<int64_t>();
    return fmt::format("{} bytes in {} transfers, {:.2f}x the one-pass minimum of {}", bytes,
                       json["transfers"].get<int64_t>(),
                       least > 0 ? static_cast<double>(bytes) / static_cast<double>(least) : 1,
                       least);
}

std::string layer_text(const PlanJson& layer) {
    const auto line = [](std::string_view label, const std::string& text) {
        return fmt::format("  {:<12}{}\n", label, text);
    };
    const auto stages = layer["stages"].get<std::vector<std::string>>();
    std::string text =
        stages.size() > 1 ? line("fuses", fmt::to_string(fmt::join(stages, ", "))) : "";
    text += line("loops", loops_text(layer["loops"]));
    for (const PlanJson& array : layer["arrays"]) {
        std::string tile;
        for (const auto& [axis, extent] : array["tile"].items())
            tile += fmt::format("{}{}={}", tile.empty() ? "" : " ", axis, extent.get<int64_t>());
        text += line(
            array["role"].get<std::string>(),
            fmt::format("{}: {} x [{}] in {}, {} bytes moved", array["name"].get<std::string>(),
                        array["count"].get<int64_t>(), tile, array["scratchpad"].get<std::string>(),
                        array["dram_bytes"].get<int64_t>()));
    }
    std::vector<std::string> shares;
    for (const PlanJson& one : layer["occupancy"]) {
        shares.push_back(
            fmt::format("{} {:.0f}%", one["scratchpad"].get<std::string>(),
                        100 * one["bytes"].get<double>() / one["capacity"].get<double>()));
    }
    text += line("occupancy", fmt::to_string(fmt::join(shares, ", ")));
    text += line("traffic", traffic_text(layer));
    text += line("time", describe_seconds(layer["seconds"].get<double>()) + " estimated");
    int rank = 1;
    for (const PlanJson& other : layer["alternatives"]) {
        text += line(fmt::format("choice {}", ++rank),
                     fmt::format("{}: {} bytes, {}", loops_text(other["loops"]),
                                 other["dram_bytes"].get<int64_t>(),
                                 describe_seconds(other["seconds"].get<double>())));
    }
    return text;
}

}  // namespace

double one_pass_bytes(const Accelerated& plan) {
    double bytes = 0;
    for (const PlannedLayer& layer : plan.layers()) bytes += layer.ranked.least_bytes;
    return bytes;
}

std::string plan_summary(const Accelerated& plan) {
    return fmt::format("machine     {}\ntraffic     {}\ntime        {} estimated\n",
                       plan.machine().name, traffic_text(totals_json(plan)),
                       describe_seconds(plan.seconds()));
}

std::string plan_text(const Accelerated& plan, const PlannedLayer& layer) {
    return layer_text(layer_json(plan, layer));
}

std::string plan_text(const Accelerated& plan) {
    std::string text = plan_summary(plan);
    int number = 0;
    for (const PlannedLayer& layer : plan.layers()) {
        text += fmt::format("\nlayer {} of {}: {}\n{}", ++number, plan.layers().size(),
                            plan.graph()[layer.title(plan.graph())].name(), plan_text(plan, layer));
    }
    return text;
}

std::string plan_json(const Accelerated& plan) {
    constexpr int plan_format = 1;
    PlanJson json = {{"format", plan_format}};
    json.update(totals_json(plan));
    json["layers"] = PlanJson::array();
    for (const PlannedLayer& layer : plan.layers())
        json["layers"].push_back(layer_json(plan, layer));
    return json.dump(2, ' ', false, PlanJson::error_handler_t::replace) + '\n';
}

}  // namespace tilewright::core
