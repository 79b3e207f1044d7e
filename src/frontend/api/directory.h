#pragma once

#include "frontend/api/naming.h"

namespace tilewright::detail {

/// A pipeline's Funcs, inputs and Params, by the names that its program gives them.
class Directory {
public:
    explicit Directory(const PipelineState& pipeline);

    const Names& names() const { return names_; }

    /// Null if there is none of that kind.
    template <typename State>
    const State* find(core::Symbol name) const {
        const auto found = entities_.find(name);
        return found == entities_.end() ? nullptr : dynamic_cast<const State*>(found->second);
    }

    /// Refuses a name that none of that kind has. `kind` is for the error.
    template <typename State>
    const State& get(const std::string& name, const char* kind, const SourceLocation& where) const;

private:
    Members members_;
    Names names_;
    std::unordered_map<core::Symbol, const Entity*> entities_;
};

}  // namespace tilewright::detail
