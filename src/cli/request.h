#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tilewright::core {

/// What the user typed after `tilewright run` or `tilewright bench`.
struct Request {
    enum Command : uint8_t { run, bench };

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
    bool verify = false;
    std::vector<std::string> prints;
};

/// Carries out the request, and reports on standard output.
void execute(const Request& request);

}  // namespace tilewright::core
