#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tilewright::core {

/// What the user typed after `tilewright optimize`, or after `explain` with a C file.
struct NestRequest {
    std::string source;
    /// Without one, the regions are explained.
    std::optional<std::string> output;
    bool is_strict = false;
    std::vector<int> tile_sizes;
    std::optional<std::string> target;
    std::optional<std::string> machine;
    /// For clang.
    std::vector<std::string> flags;
};

bool is_c_file(std::string_view path);

/// Remarks go to standard error. After an error, the output is untouched.
void execute(const NestRequest& request);

}  // namespace tilewright::core
