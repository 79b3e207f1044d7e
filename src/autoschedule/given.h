#pragma once

#include "program/graph.h"
#include "schedule/directive.h"

namespace tilewright::core {

/// What the user's directives have settled about a stage.
struct Settled {
    enum Place : uint8_t {
        open,
        /// It gets no directives. Whatever lies between a stage and the loop that it is computed in
        /// is left so, since it could not be at the root.
        inlined,
        /// It must be stored, and has yet to be placed.
        stored,
        root,
        in_a_loop,
    };

    Place place = open;
    /// Whether a directive makes, marks or names any of its loops.
    bool has_loops = false;
    /// Whether any directive is about it, so that no wrapper or layout of ours may stand in for it.
    bool is_named = false;
    /// The innermost step of an iteration that computes it again.
    std::optional<int> step = {};
};

struct Given {
    /// The user's, and then the places that follow from them.
    Directives directives;
    /// Those, and what the stages that they add inherit.
    Directives in_effect;
};

/// `graph` is `program` with the stages that `directives` add.
Given complete(const Directives& directives, const Program& program, const StageGraph& graph);

/// By node. `graph` has the stages that `given` adds.
std::vector<Settled> settled_by(const Given& given, const StageGraph& graph);

}  // namespace tilewright::core
