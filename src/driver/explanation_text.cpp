// An explanation as text for people, and as JSON.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <sstream>

#include "driver/explain.h"

namespace tilewright::core {
namespace {

using Json = nlohmann::ordered_json;

constexpr int explanation_format = 1;

/// The least possible time over the measured one, or else over the predicted one.
double roofline_share(const ExplainedGroup& group) {
    const GroupForecast& forecast = *group.forecast;
    const double seconds = group.measured_seconds.value_or(forecast.seconds);
    return seconds > 0 ? std::max(forecast.compute_seconds, forecast.memory_seconds) / seconds : 0;
}

const char* roofline_limit(const GroupForecast& forecast) {
    return forecast.memory_seconds > forecast.compute_seconds ? "memory" : "arithmetic";
}

std::string level_name(size_t level, size_t caches) {
    return level < caches ? fmt::format("L{}", level + 1) : "memory";
}

std::string describe_times(std::optional<double> predicted, std::optional<double> measured) {
    std::vector<std::string> parts;
    if (predicted) parts.push_back(describe_seconds(*predicted) + " predicted");
    if (measured) parts.push_back(describe_seconds(*measured) + " measured");
    return fmt::format("{}", fmt::join(parts, ", "));
}

/// `value` beside its title, with its further lines under its first. Nothing if it is empty.
std::string titled(std::string_view title, const std::string& value, int indent = 2) {
    std::string text;
    std::istringstream lines(value);
    for (std::string line; std::getline(lines, line); title = "") {
        line.erase(0, line.find_first_not_of(' '));
        text += fmt::format("{:{}}{:<12}{}\n", "", indent, title, line);
    }
    return text;
}

/// Breaks a long line at spaces.
std::string wrapped(std::string text) {
    constexpr size_t width = 84;
    for (size_t start = 0; text.size() - start > width;) {
        const size_t space = text.rfind(' ', start + width);
        if (space == std::string::npos || space < start) break;
        text[space] = '\n';
        start = space + 1;
    }
    return text;
}

std::string forecast_text(const ExplainedGroup& group) {
    const GroupForecast& forecast = *group.forecast;
    std::vector<std::string> traffic;
    const size_t caches = forecast.traffic_bytes.size();
    traffic.reserve(caches);
    for (size_t i = 0; i < caches; ++i) {
        traffic.push_back(fmt::format("{}-{} {}", level_name(i, caches), level_name(i + 1, caches),
                                      describe_bytes(forecast.traffic_bytes[i])));
    }
    return titled("roofline", fmt::format("{:.0f}% of what {} allows (arithmetic {}, memory {})",
                                          100 * roofline_share(group), roofline_limit(forecast),
                                          describe_seconds(forecast.compute_seconds),
                                          describe_seconds(forecast.memory_seconds))) +
           titled("traffic", fmt::format("{}", fmt::join(traffic, ", "))) +
           titled("recomputes", fmt::format("{:.0f}% more than is needed",
                                            100 * std::max(forecast.recomputation - 1, 0.0))) +
           titled("tasks", fmt::format("{:.0f}, which keep the cores {:.0f}% busy", forecast.tasks,
                                       100 * forecast.balance));
}

std::string describe_size(std::optional<int64_t> bytes) {
    if (!bytes) return "of a size that depends on data";
    return *bytes < 1000 ? fmt::format("{} bytes", *bytes)
                         : describe_bytes(static_cast<double>(*bytes));
}

std::string staging_text(const ExplainedGroup& group) {
    std::string text;
    for (const ExplainedStaging& one : group.staging) {
        if (one.array.empty()) {
            text += titled(one.is_skew ? "skews" : "pads",
                           wrapped(fmt::format("`{}`: {}", one.definition, one.text)));
            continue;
        }
        text += titled("packs",
                       wrapped(fmt::format("`{}` for `{}`, {}{}. {}", one.array, one.definition,
                                           describe_size(one.bytes),
                                           one.is_kept ? ", kept between calls" : "", one.text)));
    }
    for (const KeptStage& stage : group.kept) {
        text += titled(
            "keeps", fmt::format("`{}` between calls, {}", stage.name, describe_size(stage.bytes)));
    }
    return text;
}

template <typename Number>
Json or_null(std::optional<Number> value) {
    return value ? Json(*value) : Json();
}

Json names_json(const std::vector<Symbol>& names) {
    Json list = Json::array();
    for (const Symbol name : names) list.push_back(name.str());
    return list;
}

Json forecast_json(const ExplainedGroup& group) {
    const GroupForecast& forecast = *group.forecast;
    return {{"reason", forecast.reason},
            {"compute_seconds", forecast.compute_seconds},
            {"memory_seconds", forecast.memory_seconds},
            {"roofline_share", roofline_share(group)},
            {"traffic_bytes", forecast.traffic_bytes},
            {"recomputation", forecast.recomputation},
            {"tasks", forecast.tasks},
            {"balance", forecast.balance}};
}

Json staging_json(const ExplainedStaging& one) {
    return {{"kind", one.is_skew         ? "skew"
                     : one.array.empty() ? "pad"
                                         : "pack"},
            {"stage", one.definition},
            {"array", one.array.empty() ? Json() : Json(one.array.str())},
            {"bytes", or_null(one.bytes)},
            {"is_kept", one.is_kept},
            {"text", one.text}};
}

Json group_json(const ExplainedGroup& group) {
    Json staging = Json::array();
    for (const ExplainedStaging& one : group.staging) staging.push_back(staging_json(one));
    Json kept = Json::array();
    for (const KeptStage& stage : group.kept)
        kept.push_back({{"stage", stage.name.str()}, {"bytes", or_null(stage.bytes)}});
    Json warnings = Json::array();
    for (const SpeedWarning& warning : group.warnings) {
        warnings.push_back({{"kind", warning.kind},
                            {"stage", warning.stage},
                            {"file", warning.where.file},
                            {"line", warning.where.line},
                            {"cause", warning.cause},
                            {"way_out", warning.way_out}});
    }
    return {{"stages", names_json(group.stages)},
            {"inlined", names_json(group.inlined)},
            {"file", group.where.file},
            {"line", group.where.line},
            {"schedule", group.schedule},
            {"staging", staging},
            {"kept", kept},
            {"predicted_seconds", group.forecast ? Json(group.forecast->seconds) : Json()},
            {"measured_seconds", or_null(group.measured_seconds)},
            {"forecast", group.forecast ? forecast_json(group) : Json()},
            {"warnings", warnings}};
}

}  // namespace

std::string describe_seconds(double seconds) {
    if (seconds < 0.9995e-3) return fmt::format("{:.3g} us", seconds * 1e6);
    return seconds < 0.9995 ? fmt::format("{:.3g} ms", seconds * 1e3)
                            : fmt::format("{:.2f} s", seconds);
}

std::string describe_bytes(double bytes) {
    if (bytes < 1e6) return fmt::format("{:.1f} kB", bytes / 1e3);
    return bytes < 1e9 ? fmt::format("{:.1f} MB", bytes / 1e6)
                       : fmt::format("{:.2f} GB", bytes / 1e9);
}

std::optional<double> seconds_of(const ExplainedGroup& group) {
    if (group.measured_seconds || !group.forecast) return group.measured_seconds;
    return group.forecast->seconds;
}

std::string to_text(const ExplainedGroup& group, const Explanation& whole) {
    const std::optional<double> predicted =
        group.forecast ? std::optional(group.forecast->seconds) : std::nullopt;
    std::string times = describe_times(predicted, group.measured_seconds);
    const double total = whole.measured_seconds.value_or(whole.predicted_seconds.value_or(0));
    if (!times.empty() && whole.groups.size() > 1 && total > 0) {
        times += fmt::format(", {:.0f}% of the whole", 100 * seconds_of(group).value_or(0) / total);
    }
    const auto names = [](auto first, auto last) {
        return wrapped(fmt::format("{}", fmt::join(first, last, ", ")));
    };
    std::string text = titled("stores", names(group.stages.begin() + 1, group.stages.end())) +
                       titled("inlines", names(group.inlined.begin(), group.inlined.end())) +
                       titled("schedule", group.schedule) + staging_text(group);
    if (group.forecast) text += titled("reason", wrapped(group.forecast->reason));
    text += titled("time", times);
    if (group.forecast) text += forecast_text(group);
    for (const SpeedWarning& warning : group.warnings) {
        text += fmt::format("  {}: warning: {}\n    {}\n", warning.where.to_string(), warning.cause,
                            warning.way_out);
    }
    return text;
}

std::string summary_text(const Explanation& explanation) {
    const Machine& machine = explanation.machine;
    std::string text;
    const auto add = [&](std::string_view title, const std::string& value) {
        text += titled(title, value, 0);
    };
    add("machine", fmt::format("{}, {} core{} at {:.3g} GHz", machine.name, machine.cores,
                               machine.cores == 1 ? "" : "s", machine.gigahertz));
    add("target", explanation.target.to_string());
    for (const ExplainedArray& array : explanation.arrays) {
        add(array.is_output ? "output" : "input",
            fmt::format("{}: {}[{}]", array.name, array.type.to_string(),
                        fmt::join(array.extents, ", ")));
    }
    add("time", describe_times(explanation.predicted_seconds, explanation.measured_seconds));
    for (const std::string& note : explanation.notes) add("note", note);
    return text;
}

std::string to_text(const Explanation& explanation) {
    std::string text = summary_text(explanation);
    for (size_t i = 0; i < explanation.groups.size(); ++i) {
        const ExplainedGroup& group = explanation.groups[i];
        text +=
            fmt::format("\ngroup {} of {}: {} ({})\n{}", i + 1, explanation.groups.size(),
                        group.stages.front(), group.where.to_string(), to_text(group, explanation));
    }
    return text;
}

std::string to_json(const Explanation& explanation) {
    const Machine& machine = explanation.machine;
    Json json = {
        {"format", explanation_format},
        {"machine",
         {{"name", machine.name}, {"cores", machine.cores}, {"gigahertz", machine.gigahertz}}},
        {"target", explanation.target.to_string()},
        {"inputs", Json::array()},
        {"outputs", Json::array()},
        {"assumes_sizes", explanation.assumes_sizes},
        {"notes", explanation.notes},
        {"predicted_seconds", or_null(explanation.predicted_seconds)},
        {"measured_seconds", or_null(explanation.measured_seconds)},
        {"groups", Json::array()}};
    for (const ExplainedArray& array : explanation.arrays) {
        json[array.is_output ? "outputs" : "inputs"].push_back(
            {{"name", array.name}, {"type", array.type.to_string()}, {"extents", array.extents}});
    }
    for (const ExplainedGroup& group : explanation.groups)
        json["groups"].push_back(group_json(group));
    // A file's name need not be UTF-8.
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace tilewright::core
