#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ir/expr.h"
#include "ir/loop_kind.h"
#include "tilewright/error.h"
#include "tilewright/schedule_options.h"

namespace tilewright::core {

/// `split(loop, outer, inner, factor)`. Front ends record a `tile` as two splits and a reorder.
struct Split {
    Symbol loop;
    Symbol outer;
    Symbol inner;
    /// An i32 of constants, parameters and input shapes.
    Expr factor;
    TailStrategy tail = TailStrategy::Auto;

    bool operator==(const Split&) const = default;
};

/// `fuse(inner, outer, fused)`: one loop over all pairs, in the place of `inner`.
struct Fuse {
    Symbol inner;
    Symbol outer;
    Symbol fused;

    bool operator==(const Fuse&) const = default;
};

/// `rename(loop, name)`.
struct Rename {
    Symbol loop;
    Symbol name;

    bool operator==(const Rename&) const = default;
};

/// `reorder(loops...)`, innermost first.
struct Reorder {
    std::vector<Symbol> loops;

    bool operator==(const Reorder&) const = default;
};

/// `vectorize`, `unroll`, `parallel` or `serial`. With a factor the loop is split first and keeps
/// its name for the outer part: `parallel` marks that part, the others the inner one.
struct Mark {
    LoopKind kind = LoopKind::serial;
    Symbol loop;
    Expr factor = {};
    TailStrategy tail = TailStrategy::Auto;

    bool operator==(const Mark&) const = default;
};

/// `partition(loop, policy)`. Without a loop it is for all that exist so far.
struct PartitionLoop {
    Symbol loop;
    Partition policy = Partition::Auto;

    bool operator==(const PartitionLoop&) const = default;
};

/// `atomic()`: lets the parallel and vector loops of a reduction combine into one element.
struct Atomic {
    /// The user vouches that the order of the iterations does not matter.
    bool skips_proof = false;

    bool operator==(const Atomic&) const = default;
};

/// `allow_race_conditions()`: a loop that cannot be shown to be safe runs serially, and is not
/// refused.
struct AllowRaces {
    bool operator==(const AllowRaces&) const = default;
};

/// `hexagon()`: the stage, with all that is computed within it, runs on the DSP.
struct OnHexagon {
    bool operator==(const OnHexagon&) const = default;
};

/// `skew()`: the affine scheduler orders the loops of an update that reads its own stage.
struct Skew {
    bool operator==(const Skew&) const = default;
};

/// `specialize(condition)`: the definition gets a branch for when `condition` holds. It starts with
/// the directives given so far. Branches are tried in order, and a repeated condition adds none.
struct Specialize {
    /// A bool of constants, parameters and shapes.
    Expr condition;

    bool operator==(const Specialize&) const = default;
};

/// `specialize_fail(message)`: an error where no branch is taken.
struct SpecializeFail {
    std::string message;

    bool operator==(const SpecializeFail&) const = default;
};

/// A place just outside all the loops of a definition, as the `loop` of a `Level`.
inline Symbol outermost_loop() {
    return Symbol("__outermost");
}

/// A loop of a stage. Both names are empty for the root, outside all loops.
struct Level {
    Symbol stage = {};
    Symbol loop = {};
    /// Without one, it is the loop of that name in each definition that has it.
    std::optional<int> definition = {};

    bool is_root() const { return stage.empty(); }
    bool operator==(const Level&) const = default;
};

/// `compute_at(stage, loop)` or `compute_root()`.
struct ComputeAt {
    Level level;

    bool operator==(const ComputeAt&) const = default;
};

/// `compute_inline()`: the default, which undoes the placements before it.
struct ComputeInline {
    bool operator==(const ComputeInline&) const = default;
};

/// `store_at(stage, loop)` or `store_root()`.
struct StoreAt {
    Level level;

    bool operator==(const StoreAt&) const = default;
};

/// `hoist_storage(stage, loop)` or `hoist_storage_root()`: allocate there, and keep no values.
struct HoistStorage {
    Level level;

    bool operator==(const HoistStorage&) const = default;
};

/// `compute_with(stage, loop)`: share the loops of another definition, from the outermost to
/// `loop`.
struct ComputeWith {
    /// Names its definition.
    Level level;
    /// By loop. The empty name stands for all that are not listed.
    std::vector<std::pair<Symbol, LoopAlignStrategy>> alignments = {};

    bool operator==(const ComputeWith&) const = default;
};

/// `store_in(memory)`.
struct StoreIn {
    MemoryType memory = MemoryType::Auto;

    bool operator==(const StoreIn&) const = default;
};

/// `reorder_storage(axes...)`, innermost first.
struct ReorderStorage {
    std::vector<Symbol> axes;

    bool operator==(const ReorderStorage&) const = default;
};

/// A directive that gives one of the stage's own axes a size.
struct SizeAxis {
    enum Kind : uint8_t {
        fold_storage,   ///< Keep a ring of `size` coordinates. To need more at once is an error.
        align_storage,  ///< Store a multiple of `size` coordinates.
        bound_storage,  ///< Store exactly `size` coordinates. To need more is an error.
        bound_extent,   ///< At most `size` are computed at a time. To need more is an error.
        align_bounds,   ///< Count tiles from a multiple of `size`, plus `remainder`.
        align_extent,   ///< Count tiles over a multiple of `size` coordinates.
    };

    Kind kind = fold_storage;
    Symbol axis;
    /// Like a split's factor.
    Expr size;
    /// Optional.
    Expr remainder = {};

    bool operator==(const SizeAxis&) const = default;
};

/// `in(readers...)` or `clone_in(readers...)`: adds the stage `name`, with the same axes, which
/// `readers` then read instead. A wrapper copies the stage or input, and a clone repeats the
/// stage's definitions and the directives given so far. With no readers listed, it is for all that
/// have no wrapper of their own.
struct Wrap {
    Symbol name;
    std::vector<Symbol> readers = {};
    bool is_clone = false;

    bool operator==(const Wrap&) const = default;
};

/// `rfactor(loop, axis, ...)`: adds the stage `name`, which holds a partial result for each
/// iteration of these reduction loops, and leaves the update to combine those. The new stage has
/// the old one's axes and then the new ones, and one update.
struct RFactor {
    Symbol name;
    /// Each reduction loop that is kept, and the axis that it becomes.
    std::vector<std::pair<Symbol, Symbol>> kept;

    bool operator==(const RFactor&) const = default;
};

/// `tile_time(steps)`, on the step of an `iterate`: adds that many copies of the step's stages, as
/// a chain that runs once for each whole round of `steps`. The originals run the steps left over.
struct TileTime {
    int steps = 1;

    bool operator==(const TileTime&) const = default;
};

/// `stream_stores()`: write past the caches whenever the stage is too large to stay in them.
struct StreamStores {
    bool operator==(const StreamStores&) const = default;
};

/// `prefetch(array, loop, distance)`: fetch what the stage will read of an input or another stage,
/// `distance` iterations of `loop` ahead.
struct PrefetchAhead {
    Symbol array;
    Symbol loop;
    int distance = 1;

    bool operator==(const PrefetchAhead&) const = default;
};

/// `prefetch(array, at, from, offset)`: at the start of each iteration of `at`, fetch all that it
/// would need of `array` if the loop `from` were `offset` iterations further on.
struct PrefetchRegion {
    Symbol array;
    Symbol at;
    Symbol from;
    /// An i32 of constants, parameters and shapes.
    Expr offset;

    bool operator==(const PrefetchRegion&) const = default;
};

/// `pad(loops...)`: each loop runs as many iterations as it can ever have, so that a partial tile
/// runs the code of a whole one. Its operands grow to match.
struct Pad {
    std::vector<Symbol> loops;
    /// Optional: a constant, which the operands hold where they have grown.
    Expr value = {};

    bool operator==(const Pad&) const = default;
};

/// `pack(array, loop, order)`: each iteration of `loop` copies what the definition will read of an
/// input or a stage into a contiguous box of constant size, and the definition reads that.
struct Pack {
    Symbol array;
    Symbol loop;
    /// The array's dimensions that lie innermost in the copy, innermost first. The rest follow.
    std::vector<int> order = {};

    bool operator==(const Pack&) const = default;
};

/// `hoist(array, stage, loop)` or `hoist_root(array)`: makes the definition's packed copy of
/// `array` there, with a box for each iteration of the loops in between that it depends on.
struct Hoist {
    Symbol array;
    Level level;

    bool operator==(const Hoist&) const = default;
};

using Action =
    std::variant<Split, Fuse, Rename, Reorder, Mark, PartitionLoop, Atomic, AllowRaces, Specialize,
                 SpecializeFail, ComputeAt, ComputeInline, StoreAt, HoistStorage, ComputeWith,
                 StoreIn, ReorderStorage, SizeAxis, Wrap, RFactor, StreamStores, PrefetchAhead,
                 PrefetchRegion, Pad, Pack, Hoist, TileTime, Skew, OnHexagon>;

struct Directive {
    /// A stage or, for a `Wrap`, also an input.
    Symbol stage;
    Action action;
    SourceLocation where = {};
    /// 0 for the pure definition and the stage as a whole, and `i + 1` for `update(i)`.
    int definition = 0;
    /// The conditions of the `Specialize` branches that it is within, outermost first.
    std::vector<Expr> branch = {};
};

/// A schedule as users write it. Order matters among the directives of one stage, and among those
/// that add stages; a stage is added before its own directives are given.
using Directives = std::vector<Directive>;

}  // namespace tilewright::core
