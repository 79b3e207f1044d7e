#include "frontend/api/members.h"

#include <algorithm>

namespace tilewright::detail {
namespace {

void include(Members& members, const Entity* entity) {
    members.entities.push_back(entity);
    members.included.insert(entity);
}

void gather_directives(Members& members) {
    const auto gather = [&](const ArrayState& array) {
        for (const auto& directive : array.directives)
            members.directives.emplace_back(&array, &directive);
    };
    for (const Entity* entity : members.entities) {
        const auto* array = dynamic_cast<const ArrayState*>(entity);
        if (!array || array->origin) continue;
        gather(*array);
        for (const auto& added : array->added) gather(*added);
    }
    std::ranges::sort(members.directives, {},
                      [](const auto& entry) { return entry.second->serial; });
}

/// A wrapper whose readers are all outside the pipeline is left out, with all that was done to it.
/// One that is an output is a stage of the program, so no directive has to add it.
void include_added_stages(Members& members) {
    const auto is_member = [&](const ArrayRef& reader) { return members.find(reader) != nullptr; };
    for (const auto& [array, directive] : members.directives) {
        if (!directive->added || !members.included.contains(array)) continue;
        if (members.outputs.contains(directive->added)) continue;
        if (directive->arrays.empty() || std::ranges::any_of(directive->arrays, is_member)) {
            include(members, directive->added);
        }
    }
    std::erase_if(members.directives, [&](const auto& entry) {
        const Entity* added = entry.second->added;
        return members.outputs.contains(added) ||
               !members.included.contains(added ? added : entry.first);
    });
}

}  // namespace

const ArrayState* Members::find(const ArrayRef& ref) const {
    const ArrayState* array = ref.array.lock().get();
    return included.contains(array) ? array : nullptr;
}

Members find_members(const PipelineState& pipeline, std::span<const Entity* const> reachable) {
    Members members;
    for (const auto& output : pipeline.outputs) members.outputs.insert(output.get());
    for (const Entity* entity : reachable) {
        const auto* func = dynamic_cast<const FuncState*>(entity);
        if (func && func->origin) continue;
        if (func && func->input && func->directives.empty() && func->bounds.empty() &&
            !members.outputs.contains(func)) {
            members.aliases.push_back(func);
        } else {
            include(members, entity);
        }
    }
    // These go last, since what they copy may have been updated after they were made.
    for (const auto& output : pipeline.outputs) {
        if (output->origin) include(members, output.get());
    }
    if (pipeline.is_automatic) return members;
    gather_directives(members);
    include_added_stages(members);
    return members;
}

}  // namespace tilewright::detail
