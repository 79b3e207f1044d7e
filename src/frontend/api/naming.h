// The names that a Program gets. They depend on the pipeline alone, and not on what else the
// process has created, so that equal pipelines print and schedule alike.
#pragma once

#include <span>
#include <unordered_map>

#include "frontend/api/state.h"

namespace tilewright::detail {

using Renaming = std::unordered_map<core::Symbol, core::Symbol>;

struct Names {
    /// By `Entity::symbol`. A name that is taken gets a number.
    Renaming entities;
    /// The anonymous Vars of each Func.
    std::unordered_map<const Entity*, Renaming> vars;

    core::Symbol of(const Entity& entity) const { return entities.at(entity.symbol); }
    /// The name of `var` within `func`.
    core::Symbol of(core::Symbol var, const Entity& func) const;
};

Names choose_names(std::span<const Entity* const> entities);

/// x, y, z, w, then d4, d5 and so on.
std::string default_axis_name(size_t d);

}  // namespace tilewright::detail
