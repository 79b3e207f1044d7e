#include "frontend/api/directory.h"

#include "frontend/api/build_program.h"
#include "frontend/api/expressions.h"
#include "support/error.h"
#include "text/spelling.h"

namespace tilewright::detail {
namespace {

/// What a user's handle holds. A root owns the stages that were added to it.
template <typename State>
std::shared_ptr<State> share(const State& array) {
    return {array.root().shared_from_this(), const_cast<State*>(&array)};
}

}  // namespace

Directory::Directory(const PipelineState& pipeline)
    : members_(find_members(pipeline, entities_of(pipeline))), names_(members_) {
    for (const Entity* entity : members_.entities) entities_.emplace(names_.of(*entity), entity);
}

template <typename State>
const State& Directory::get(const std::string& name, const char* kind,
                            const SourceLocation& where) const {
    if (const auto* found = find<State>(core::Symbol(name))) return *found;
    std::vector<std::string> choices;
    for (const Entity* entity : members_.entities) {
        if (dynamic_cast<const State*>(entity)) choices.push_back(names_.of(*entity).str());
    }
    core::fail(where, "the pipeline has no {} called `{}`{}", kind, name,
               core::suggest(name, std::move(choices)));
}

Func Runnable::get_func(const std::string& name, const Where& where) const {
    const Directory directory(pipeline_of(*this, where));
    return Access::func(share(directory.get<FuncState>(name, "Func", where)));
}

ImageParam Runnable::get_input(const std::string& name, const Where& where) const {
    const Directory directory(pipeline_of(*this, where));
    ImageParam input;
    Access::state(input) = share(directory.get<InputState>(name, "input", where));
    return input;
}

Expr Runnable::get_param(const std::string& name, const Where& where) const {
    const Directory directory(pipeline_of(*this, where));
    const auto& param = directory.get<ParamState>(name, "Param", where);
    return wrap(core::named(core::Op::Call, param.type, param.symbol, {}), {}, {},
                param.shared_from_this());
}

}  // namespace tilewright::detail
