// The storage of a stage, and the sizes that the user has given to its axes.
#pragma once

#include "lower/domain.h"
#include "lower/passes.h"
#include "lower/staging.h"

namespace tilewright::core {

/// A loop, or the start of a sliding window, around the place that is being built.
struct Enclosing {
    Expr var;
    Interval bounds;
    /// Absent for a window.
    std::optional<LoopKind> kind = {};
    Symbol stage = {};
    Symbol loop = {};
    /// What has been hoisted to just outside the loop.
    std::vector<Stmt> before = {};
};

/// The position in `around` of the outermost of the innermost `count` loops.
size_t outermost_of(const std::vector<Enclosing>& around, size_t count);

/// A box from 0 that is as large as `box` is in any iteration of the loops `crossed`.
Box largest_box(Box box, std::span<const Enclosing> crossed);

/// The storage `name`, which lets a stage compute `region`. Its checks go to `stmts`. `around` is
/// outermost first. Refuses storage that tasks were meant to share, if two would touch one element.
Realize add_storage(const Storage::Entry& entry, Symbol name, const Box& region, bool may_be_empty,
                    std::vector<Enclosing>& around, Lowering& lowering, std::vector<Stmt>& stmts);

/// What `pad` needs to know of storage that is computed where it is stored.
GrowableStorage growable(const Storage::Entry& entry, const GraphNode& node, const Box& box);

/// `region`, written so that its bounded extents are seen to be small. It is the same once
/// `check_sizes` has passed.
Box with_bounded_extents(const std::vector<AxisSize>& sizes, Box region);

/// Stops unless `region` can be computed within the user's bounded extents and rings.
Stmt check_sizes(const Compute::Entry& entry, const Box& region, Lowering& lowering);

/// Lets the tiles of a definition start and end where the user has aligned them.
void align_tiles(const std::vector<AxisSize>& sizes, const Definition& definition, Domain& domain);

}  // namespace tilewright::core
