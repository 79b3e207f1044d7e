// Which of the things that a pipeline keeps alive take part in its program.
#pragma once

#include <unordered_set>

#include "frontend/api/state.h"

namespace tilewright::detail {

struct Members {
    /// Params, inputs, Funcs and then the stages that directives add.
    std::vector<const Entity*> entities;
    std::unordered_set<const Entity*> outputs;
    /// Funcs that ImageParams were converted to. Their readers read the input itself.
    std::vector<const FuncState*> aliases;
    /// In the order in which they were given, each with the array that it is for.
    std::vector<std::pair<const ArrayState*, const RecordedDirective*>> directives;

    /// Null unless it is one of `entities`.
    const ArrayState* find(const ArrayRef& ref) const;

    std::unordered_set<const Entity*> included;
};

Members find_members(const PipelineState& pipeline, std::span<const Entity* const> reachable);

}  // namespace tilewright::detail
