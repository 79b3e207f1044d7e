// The schedule tree: the order in which a program's statements run, and where their results live.
// A stage that does not appear in it is inlined.
#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "program/graph.h"
#include "schedule/tiling.h"

namespace tilewright::core {

struct TreeNode;
using Tree = std::shared_ptr<const TreeNode>;

/// Its children, one after another.
struct Sequence {
    std::vector<Tree> children;
};

/// Nested loops, outermost first, over axes of the nearest `Compute` above.
struct Band {
    std::vector<Loop> loops;
    Tree body;
};

/// Evaluates the stage of the nearest `Compute` above, at one point.
struct Statement {
    /// Fetches what the statement will read of `array`, `distance` steps further along `axis`.
    struct Lookahead {
        int array = 0;
        int axis = 0;
        int distance = 1;
    };

    bool streams = false;
    std::vector<Lookahead> prefetches = {};
};

/// Produces as much of `stage` as the rest of the enclosing sequence needs.
struct Compute {
    int stage = 0;
    Tiling tiling;
    Tree body;
};

/// Holds the values of `stages` for as long as `body` runs.
struct Storage {
    std::vector<int> stages;
    Tree body;
};

struct TreeNode {
    std::variant<Sequence, Band, Statement, Compute, Storage> kind;
};

template <typename Kind>
Tree make_tree(Kind kind) {
    return std::make_shared<const TreeNode>(TreeNode{std::move(kind)});
}

std::string to_string(const Tree& tree, const StageGraph& graph);

}  // namespace tilewright::core
