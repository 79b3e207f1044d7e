// Chooses which statements of a file to rewrite.
#pragma once

#include "frontend/c/nest.h"

namespace tilewright::core::nests {

struct Region {
    const Function* function;
    /// Bytes of the file.
    size_t begin;
    size_t end;
    int line;
    /// Whether it is directly within braces, so that anything may take its place.
    bool is_in_block;
    Nest nest;
};

/// Why some loops stay as they are.
struct Remark {
    SourceLocation where;
    std::string text;
};

struct Findings {
    /// Both in the order of the file.
    std::vector<Region> regions;
    std::vector<Remark> remarks;
};

/// The longest runs of affine statements that start and end with loops. If the file has
/// `#pragma scop`, only what that marks is looked at.
Findings find_regions(const CFile& file);

}  // namespace tilewright::core::nests
