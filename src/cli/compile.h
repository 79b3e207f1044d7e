#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tilewright::core {

/// What the user typed after `tilewright compile`.
struct CompileRequest {
    std::string program;
    std::string folder = ".";
    std::optional<std::string> function;
    /// The files' name, without an extension.
    std::optional<std::string> file_base;
    /// Each is one of `emittable()`.
    std::vector<std::string> emit = {"static_library", "c_header"};
    std::optional<std::string> targets;
    std::optional<std::string> machine;
};

std::vector<std::string> emittable();

/// Writes the files, and replaces none unless all can be made.
void execute(const CompileRequest& request);

}  // namespace tilewright::core
