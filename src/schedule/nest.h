#pragma once

#include <span>

#include "program/program.h"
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
    /// The position of the loop `name`. Refuses a name that is not a loop, listing those that are.
    size_t find(Symbol stage, Symbol name, const SourceLocation& where) const;
};

/// Applies a stage's splits, fuses, reorders and marks in order, and ignores its other directives.
Nest build_nest(const Array& stage, std::span<const Directive* const> directives);

}  // namespace tilewright::core
