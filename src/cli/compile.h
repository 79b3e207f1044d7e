#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/request.h"

namespace tilewright::core {

/// What the user typed after `tilewright compile`.
struct CompileRequest {
    /// The program and the machine. Its sizes and parameters are for a model or an accelerator.
    Request call;
    std::string folder = ".";
    std::optional<std::string> function;
    /// The files' name, without an extension.
    std::optional<std::string> file_base;
    /// Each is one of `emittable()`.
    std::vector<std::string> emit;
    std::optional<std::string> targets;
};

std::vector<std::string> emittable();

/// Writes the files, and replaces none unless all can be made.
void execute(CompileRequest request);

}  // namespace tilewright::core
