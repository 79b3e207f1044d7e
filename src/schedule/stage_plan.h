#pragma once

#include "schedule/tree.h"

namespace tilewright::core {

using DirectiveList = std::vector<const Directive*>;

/// The last directive of one kind, or null.
template <typename Kind>
const Directive* last_of(const DirectiveList& directives) {
    const Directive* found = nullptr;
    for (const Directive* directive : directives) {
        if (std::holds_alternative<Kind>(directive->action)) found = directive;
    }
    return found;
}

/// The directives for the loops of one definition.
struct LoopPlan {
    /// Of a specialization: when it is taken.
    Expr condition = {};
    /// They hold where no specialization is taken.
    DirectiveList directives = {};
    std::vector<LoopPlan> specializations = {};
};

/// One stage's directives, sorted by what they are about.
struct StagePlan {
    /// All of them, but for placements that `compute_inline` has undone.
    DirectiveList directives;
    std::vector<LoopPlan> definitions;
    /// Without its place.
    Storage::Entry storage;
};

/// One for each node. A directive on a stage that no output uses has nothing to change.
std::vector<StagePlan> plan_stages(const StageGraph& graph, const Directives& directives);

/// A number in a directive as an index. Refuses one that is not an integer of constants, parameters
/// and shapes, calling it `what`.
Expr fixed_index(const StageGraph& graph, const Expr& number, std::string_view what,
                 const SourceLocation& where);

}  // namespace tilewright::core
