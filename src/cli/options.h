// What the values of options mean for a program.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/request.h"
#include "program/program.h"

namespace tilewright::core {

/// Whether `text` starts like NAME=.
bool starts_with_name(std::string_view text);

/// The file given for each of the program's inputs.
std::vector<std::optional<std::string>> input_paths(const Program& program, const Request& request);

std::string output_path(const Stage& output, const std::string& option);

/// The value of each of the program's parameters: the one given, else its default, else, for a
/// benchmark, its estimate.
std::vector<Scalar> parameter_values(const Program& program, const Request& request);

/// Reads "640x480x3".
std::vector<int> parse_size(const Stage& output, std::string_view option);

/// "u8[x, y]", as the program declares it.
std::string describe_declaration(const Array& array);

}  // namespace tilewright::core
