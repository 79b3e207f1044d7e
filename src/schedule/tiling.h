#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/expr.h"
#include "ir/loop_kind.h"
#include "tilewright/error.h"

namespace tilewright::core {

/// How a stage's axes are cut into the axes that loops run over: a binary tree for each dimension.
struct Tiling {
    struct Cut {
        int outer = 0;
        int inner = 0;
        /// An index, at least 1.
        Expr factor;
        /// Whether the last tile is whole and overlaps the one before it, or is short.
        bool shifts = false;
    };

    struct Axis {
        Symbol name;
        std::optional<int> parent = {};
        std::optional<Cut> cut = {};
    };

    /// The stage's own axes come first, and a cut's parts come after it.
    std::vector<Axis> axes;

    /// Whether `axis` is `ancestor` or was cut from it.
    bool is_within(int axis, int ancestor) const;
    /// The quasi-affine expression of the stage's coordinates that an axis follows: "y / 64".
    std::string position(int axis) const;
};

struct Loop {
    /// An axis that is not cut.
    int axis = 0;
    LoopKind kind = LoopKind::serial;
    /// The directive that chose the kind.
    SourceLocation where = {};
};

}  // namespace tilewright::core
