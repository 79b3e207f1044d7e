// The C that takes the place of an affine region in the user's file.
#pragma once

#include <map>
#include <set>

#include "affine/region.h"
#include "lower/lower.h"

namespace tilewright::core {

/// What the text around a region provides.
struct RegionSetting {
    /// For the name of the function that holds the new loops. It differs between a file's regions.
    std::string name;
    /// For each of the region's arrays, a C expression for the address of its first element, or of
    /// the scalar. It points to the element's own type.
    std::map<Symbol, std::string> addresses;
    /// The C expression for each parameter, and for each other variable that the region or the
    /// assumptions use. It is converted to the variable's type, as an argument is.
    std::map<Symbol, std::string> values;
    /// A bool of those variables and of `Op::Address`es of the arrays. An `And` is tested from left
    /// to right, so its left side can keep the indices on its right from overflowing.
    Expr assumptions;
    /// The statements as written, in whole lines. They run if an assumption fails or there is no
    /// memory.
    std::string fallback;
    /// What the region's first line starts with.
    std::string indent = {};
    /// All that the file and its headers name, macros included. Nothing new at file scope has such
    /// a name. Give each region of a file the same set.
    std::set<std::string> identifiers = {};
    /// The names of macros, which not even a local variable may have.
    std::set<std::string> macros = {};
};

struct RegionSource {
    /// One statement, in whole lines.
    std::string statement;
    /// What must stand at file scope before the function that holds the statement, in order and in
    /// whole lines. Leave out any that an earlier region of the file has given already.
    std::vector<std::string> definitions;
};

/// `program` comes from `lower_region`. The new loops are a static function, whose parameters have
/// the user's names. Nothing is included.
///
///   if (tw_gemm(n, alpha, &C[0][0], &A[0][0], &B[0][0]) != 0) {
///       the fallback
///   }
RegionSource region_source(const AffineRegion& region, const LoopProgram& program,
                           const RegionSetting& setting);

}  // namespace tilewright::core
