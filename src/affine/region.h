// A piece of a program whose loops, conditions and coordinates are all quasi-affine.
#pragma once

#include "ir/stmt.h"
#include "machine/machine.h"
#include "tilewright/error.h"

namespace tilewright::core {

/// An array or, with no dimensions, a scalar. No two overlap.
struct RegionArray {
    Symbol name;
    Type type;
    /// Indices of the parameters, innermost first. Coordinates start at 0, and rows follow each
    /// other without gaps. The last may be missing, and its coordinate may then be anything.
    std::vector<Expr> extents = {};
    /// Whether nothing reads it after the region.
    bool is_dead_after = false;
};

struct AffineRegion {
    /// Index variables, which the region does not change.
    std::vector<Expr> parameters;
    std::vector<RegionArray> arrays;
    /// `Block`s, serial `For`s that each have a variable of their own, `If`s whose conditions are
    /// quasi-affine, and `Store`s to `Call`s. A loop that counts down or in steps has been made to
    /// count up in ones. A value may use any operation on any scalar type, variables for scalars
    /// that the region does not write, and `Op::Math` for a function of C's, by its name there.
    /// Both sides of a select may be evaluated.
    Stmt body;
    /// Of each `Store`, in order.
    std::vector<SourceLocation> places = {};
};

struct RegionOptions {
    Machine machine;
    /// Whether floats must be combined in their order, and not fused.
    bool is_strict = false;
    /// For the members of each tiled band, outermost first, in place of the model's.
    std::vector<int> tile_sizes = {};
    /// A run with fewer takes the original loops, since the checks would outweigh any gain.
    int least_accesses = 1024;
};

struct ScheduledRegion {
    /// Null where the region should stay as written. It may also hold parallel, vector and unrolled
    /// loops, `Let`s, `Op::Fma` where fusing is optional, and `Realize`s of its own arrays. Those
    /// on the heap come first, before anything is written.
    Stmt body;
    /// One to a line, for `explain`.
    std::vector<std::string> dependences = {};
    std::vector<std::string> decisions = {};
    /// The bands and statements, indented.
    std::string tree = {};
    /// By a parallel loop's variable: a bool, which `body` defines, without which threads would not
    /// repay their start.
    std::map<Symbol, Expr> thread_tests = {};
    /// About how many reads and writes a run makes, as an f32 of the parameters.
    Expr accesses = {};
};

/// An index variable that a scheduled body may use. Whoever runs it gives it the number of threads.
Expr thread_count_variable();

/// Gives the same values, but for the order of float reductions and fused multiply-adds.
/// New variables and arrays take their names from `names`.
ScheduledRegion schedule_region(const AffineRegion& region, const RegionOptions& options,
                                NameSupply& names);

}  // namespace tilewright::core
