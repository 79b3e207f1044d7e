#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tilewright::core {

/// What the user typed after a command that calls a program.
struct Request {
    enum Command : uint8_t { run, bench, explain, tune };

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

    /// For `explain`.
    bool json = false;
    /// These two are for `tune`.
    std::string budget = "30s";
    std::optional<std::string> tuned_file;
};

/// Carries out the request, and reports on standard output.
void execute(const Request& request);

}  // namespace tilewright::core
