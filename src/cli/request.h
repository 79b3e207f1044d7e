#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tilewright::core {

/// The options that are for an accelerator's plan.
struct PlanningRequest {
    std::optional<std::string> objective;
    bool keeps_apart = false;
    /// Each is LAYER:AXIS=SIZE,...
    std::vector<std::string> pins;
    /// Each is LAYER:AXIS,...
    std::vector<std::string> orders;
    int alternatives = 0;
    std::optional<std::string> sweep;
    std::optional<std::string> csv;
    std::optional<std::string> svg;
};

/// What the user typed after a command that calls a program.
struct Request {
    enum Command : uint8_t { run, bench, explain, tune, plan };

    Command command = run;
    std::string program;
    /// Each of these two is [NAME=]FILE.
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    /// Each is NAME=VALUE.
    std::vector<std::string> parameters;
    /// Each is [NAME=]SIZE.
    std::vector<std::string> sizes;
    std::optional<std::string> target;
    std::optional<std::string> machine;
    bool verify = false;
    std::vector<std::string> prints;

    PlanningRequest planning;
    /// For `explain` and `plan`.
    bool json = false;
    bool html = false;
    std::optional<std::string> report_file;
    /// These two are for `tune`.
    std::string budget = "30s";
    std::optional<std::string> tuned_file;
};

/// Carries out the request, and reports on standard output or in its `report_file`.
void execute(Request request);

void flush_output();
/// To the request's file, or else to standard output.
void write_report(const Request& request, std::string_view text);

}  // namespace tilewright::core
