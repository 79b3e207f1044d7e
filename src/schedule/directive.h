#pragma once

#include <variant>
#include <vector>

#include "ir/expr.h"
#include "ir/loop_kind.h"
#include "tilewright/error.h"
#include "tilewright/tail_strategy.h"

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

/// A loop of a stage. Both names are empty for the root, outside all loops.
struct Level {
    Symbol stage = {};
    Symbol loop = {};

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

struct Directive {
    Symbol stage;
    std::variant<Split, Fuse, Reorder, Mark, ComputeAt, ComputeInline, StoreAt, StreamStores,
                 PrefetchAhead>
        action;
    SourceLocation where = {};
};

/// A schedule as users write it. Order matters only among the directives of one stage.
using Directives = std::vector<Directive>;

}  // namespace tilewright::core
