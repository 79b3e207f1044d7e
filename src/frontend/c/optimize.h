// Rewrites the affine loop nests of a C file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "affine/region.h"

namespace tilewright::core {

struct CSource {
    std::string path;
    std::string_view text;
    /// For clang, such as -I and -D.
    std::vector<std::string> flags = {};
};

struct OptimizedC {
    std::string text;
    /// Whole messages, each about a nest that stays as written.
    std::vector<std::string> remarks;
};

/// Both throw clang's diagnostics if the C has errors.
OptimizedC optimize_c(const CSource& source, const RegionOptions& options);
/// Each region's statements, assumptions, dependences, tree and decisions, and the remarks.
std::string explain_c(const CSource& source, const RegionOptions& options);

}  // namespace tilewright::core
