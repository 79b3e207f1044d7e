#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/expr.h"
#include "ir/loop_kind.h"
#include "tilewright/error.h"
#include "tilewright/schedule_options.h"

namespace tilewright::core {

/// How a stage's axes are cut and joined into the axes that loops run over.
struct Tiling {
    struct Cut {
        int outer = 0;
        int inner = 0;
        /// An index, at least 1.
        Expr factor;
        /// Whether the last tile is whole and overlaps the one before it, or is short.
        bool shifts = false;
        /// Where a tile can neither shift nor know that it is the last, it is whole, and a guard
        /// skips what lies beyond.
        bool is_guarded = false;
    };

    struct Join {
        int outer = 0;
        int inner = 0;
    };

    /// An axis is the stage's own, is cut from `parent`, or is made by `join`. It is then looped
    /// over, is `cut`, or goes into the axis `joined`.
    struct Axis {
        Symbol name;
        std::optional<int> parent = {};
        std::optional<Join> join = {};
        std::optional<Cut> cut = {};
        std::optional<int> joined = {};

        bool is_own() const { return !parent && !join; }
    };

    /// The stage's own axes come first, and each other comes after those that it is made from.
    std::vector<Axis> axes;

    /// Whether `axis` is `ancestor` or was made from it.
    bool is_within(int axis, int ancestor) const;
    /// The expression of the stage's coordinates that an axis follows: "y / 64".
    std::string position(int axis) const;
};

/// A `pad` directive, as one of its loops sees it.
struct Padding {
    /// Optional.
    Expr value;
    SourceLocation where;
};

struct Loop {
    /// An axis that is neither cut nor joined.
    int axis = 0;
    LoopKind kind = LoopKind::serial;
    /// What errors point to: the directive that marked, fused or moved it, or else its definition.
    SourceLocation where = {};
    Partition partition = Partition::Auto;
    /// Whether its iterations touch no element that another writes, while the loops outside it
    /// stand still.
    bool coincident = true;
    std::optional<Padding> padding = {};
};

}  // namespace tilewright::core
