// The schedule tree: the order in which a program's statements run, and where their results live.
// A stage that does not appear in it is inlined. One may appear in several places.
#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "program/graph.h"
#include "schedule/directive.h"
#include "schedule/tiling.h"

namespace tilewright::core {

struct TreeNode;
using Tree = std::shared_ptr<const TreeNode>;

/// A `SizeAxis` directive, with indices for its sizes.
struct AxisSize {
    SizeAxis::Kind kind = SizeAxis::fold_storage;
    int dimension = 0;
    Expr size;
    Expr remainder;
    SourceLocation where;
};

/// Its children, one after another.
struct Sequence {
    std::vector<Tree> children;
};

/// Holds the values of stages for as long as `body` runs.
struct Storage {
    struct Entry {
        int stage = 0;
        /// The dimensions, innermost first.
        std::vector<int> order;
        MemoryType memory = MemoryType::Auto;
        std::vector<AxisSize> sizes = {};
        /// The memory is allocated outside this many of the enclosing loops.
        size_t hoisted = 0;
        /// The user asked for storage outside this many of them, of which the innermost is
        /// parallel. That is the same as storage here if no two tasks would touch one element.
        size_t claimed = 0;
        SourceLocation where = {};
    };

    std::vector<Entry> stages;
    Tree body;
};

/// Produces as much of each stage as the rest of the enclosing sequence needs. There are several
/// only where they share loops.
struct Compute {
    struct Entry {
        int stage = 0;
        /// Whether it may keep what it computed in an earlier iteration.
        bool may_slide = true;
        std::vector<AxisSize> sizes = {};
    };

    std::vector<Entry> stages;
    Tree body;
};

/// One side or the other, by a test of parameters and shapes.
struct Branch {
    Expr condition;
    Tree then;
    Tree otherwise;
};

/// Stops the pipeline.
struct Stop {
    std::string message;
    SourceLocation where;
};

/// Runs definitions of stages of the nearest `Compute` above, at most one of each.
struct Walk {
    struct Member {
        int stage = 0;
        int definition = 0;
        Tiling tiling;
    };

    std::vector<Member> members;
    Tree body;
    /// Whether the affine scheduler reorders the loops of the only member.
    bool is_skewed = false;
};

/// Goes on with only some members of the nearest `Walk` above. The first leads.
struct Focus {
    std::vector<int> stages;
    Tree body;
};

/// Nested loops, outermost first, over axes of the leading member.
struct Band {
    /// The axis that another member walks along with a loop.
    struct Partner {
        int stage = 0;
        int axis = 0;
        /// The member that it is aligned with, which is the leader or an earlier partner.
        int with = 0;
        LoopAlignStrategy alignment = LoopAlignStrategy::Auto;
    };

    std::vector<Loop> loops;
    Tree body;
    /// A band with partners has one loop.
    std::vector<Partner> partners = {};
};

/// Evaluates the one member that is left, at one point.
struct Statement {
    /// Fetches what the statement will read of `array`, `distance` steps further along `axis`.
    struct Lookahead {
        int array = 0;
        int axis = 0;
        int distance = 1;
    };

    bool streams = false;
    /// Whether other threads update the same elements.
    bool is_atomic = false;
    std::vector<Lookahead> prefetches = {};
};

/// Fetches what the rest of its sequence would need of `array`, if the loop over `axis` of the
/// member `stage` were `offset` iterations further on.
struct Fetch {
    int array = 0;
    int stage = 0;
    int axis = 0;
    Expr offset;
};

/// Copies what the one member that is left will read of arrays within `body`, where it then reads
/// the copies.
struct Packed {
    struct Entry {
        int array = 0;
        /// The dimensions, innermost first.
        std::vector<int> order;
        /// The inlined stages through which it is read.
        std::vector<int> through;
        /// The copy is made outside this many of the enclosing loops.
        size_t hoisted = 0;
        /// Whether it is made outside every stage, too.
        bool is_at_root = false;
        SourceLocation where = {};
        SourceLocation hoist_where = {};
    };

    std::vector<Entry> arrays;
    Tree body;
};

/// Runs `body` once for each step of an iteration. It ends by computing the stage `step`.
struct Repeat {
    int step = 0;
    Tree body;
};

struct TreeNode {
    std::variant<Sequence, Storage, Compute, Branch, Stop, Walk, Focus, Band, Statement, Fetch,
                 Packed, Repeat>
        kind;
};

template <typename Kind>
Tree make_tree(Kind kind) {
    return std::make_shared<const TreeNode>(TreeNode{std::move(kind)});
}

std::string to_string(const Tree& tree, const StageGraph& graph);

}  // namespace tilewright::core
