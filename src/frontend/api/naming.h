// The names that a Program gets. They depend on the pipeline alone, and not on what else the
// process has created, so that equal pipelines print and schedule alike.
#pragma once

#include <unordered_map>

#include "frontend/api/members.h"

namespace tilewright::detail {

using Renaming = std::unordered_map<core::Symbol, core::Symbol>;

class Names {
public:
    explicit Names(const Members& members);

    core::Symbol of(const Entity& entity) const { return entities_.at(entity.symbol); }
    /// The name of `var` within `array`.
    core::Symbol of(core::Symbol var, const ArrayState& array) const;
    /// An expression as the program has it, or null. `array` is needed if it has Vars.
    core::Expr rename(const core::Expr& expr, const ArrayState* array,
                      const SourceLocation& where) const;

private:
    /// By `Entity::symbol`. A name that is taken gets a number.
    Renaming entities_;
    std::unordered_set<core::Symbol> params_;
    /// The Funcs whose shapes mean nothing, by `Entity::symbol`.
    std::unordered_set<core::Symbol> internal_;
    /// Each array's anonymous Vars and its RVars. Arrays that must agree on their loops share one.
    std::unordered_map<const ArrayState*, std::shared_ptr<const Renaming>> vars_;
};

}  // namespace tilewright::detail
