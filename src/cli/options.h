// What the values of options mean for a program.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/request.h"
#include "machine/machine.h"
#include "program/program.h"

namespace tilewright::core {

/// Whether `text` starts like NAME=, or like NAME.0= for a component.
bool starts_with_name(std::string_view text);

/// The file given for each of the program's inputs.
std::vector<std::optional<std::string>> input_paths(const Program& program, const Request& request);

/// What the user wants of an output, or of one component of it.
struct OutputRequest {
    /// "f", or "f.0".
    std::string name;
    const Stage* stage = nullptr;
    Type type;
    std::optional<std::string> path = {};
    std::optional<std::vector<int>> sizes = {};
};

/// One for each output buffer.
std::vector<OutputRequest> output_requests(const Program& program, const Request& request);

/// For each of the program's parameters, its value if one is given.
std::vector<std::optional<Scalar>> given_values(const Program& program, const Request& request);

/// The value of each of the program's parameters: the one given, else its default, else, for a
/// benchmark, its estimate.
std::vector<Scalar> parameter_values(const Program& program, const Request& request);

std::optional<Machine> machine_option(const std::optional<std::string>& text);

Target target_option(const std::string& text);

/// That of `--target`, or else the environment's for code that runs in this process.
Target target_of(const Request& request);

struct Hardware {
    std::optional<Machine> machine;
    Target target;
};

/// A machine without a target gives its instruction set, as far as a command that must run the code
/// can use it.
Hardware hardware_of(const Request& request);

/// "u8[x, y]", as the program declares it.
std::string describe_declaration(const Array& array);

}  // namespace tilewright::core
