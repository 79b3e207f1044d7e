#pragma once

#include <span>

#include "program/graph.h"
#include "schedule/directive.h"
#include "schedule/tiling.h"

namespace tilewright::core {

/// The loops of one definition. The tiling's own axes are the definition's.
struct Nest {
    Tiling tiling;
    /// Outermost first. At most one is a vector loop.
    std::vector<Loop> loops;
    std::optional<Atomic> atomic = {};
    bool allows_races = false;

    /// How many loops lie outside the vector loop; all of them, if there is none.
    size_t outside_vector() const;
    std::optional<size_t> position(Symbol loop) const;
    /// The same, but refuses a name that is not a loop of `owner`, listing those that are.
    size_t find(std::string_view owner, Symbol loop, const SourceLocation& where) const;
};

/// Applies the directives that are about loops in order, and ignores the others. A definition that
/// was to be computed within the vector loop of `lanes_of` takes on those lanes, if it has none.
Nest build_nest(const StageGraph& graph, int stage, int definition,
                std::span<const Directive* const> directives, const Nest* lanes_of = nullptr);

}  // namespace tilewright::core
