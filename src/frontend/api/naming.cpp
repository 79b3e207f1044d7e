#include "frontend/api/naming.h"

#include <unordered_set>

#include "frontend/api/expressions.h"

namespace tilewright::detail {
namespace {

using core::Symbol;
using SymbolSet = std::unordered_set<Symbol>;

/// The axes of `func`, and the loops that its directives make.
std::vector<Symbol> declared_vars(const FuncState& func) {
    std::vector<Symbol> vars = func.axes;
    for (const RecordedDirective& directive : func.directives) {
        if (const auto* split = std::get_if<core::Split>(&directive.action)) {
            vars.insert(vars.end(), {split->outer, split->inner});
        }
        if (const auto* fuse = std::get_if<core::Fuse>(&directive.action))
            vars.push_back(fuse->fused);
    }
    return vars;
}

bool is_param(const Entity* entity) {
    return dynamic_cast<const ParamState*>(entity) != nullptr;
}

Renaming name_entities(std::span<const Entity* const> entities, const SymbolSet& vars) {
    Renaming names;
    SymbolSet taken;
    const auto claim = [&](const Entity* entity, const std::string& text) {
        const Symbol name(text);
        if ((is_param(entity) && vars.contains(name)) || !taken.insert(name).second) return;
        names.emplace(entity->symbol, name);
    };
    // The user's names go first, so that no invented one displaces them.
    for (const Entity* entity : entities) {
        if (entity->is_named) claim(entity, entity->name);
    }
    // Counting on from the last number keeps thousands of unnamed Funcs linear.
    std::unordered_map<std::string, int> uses;
    for (const Entity* entity : entities) {
        while (!names.contains(entity->symbol)) {
            const int number = ++uses[entity->name];
            claim(entity, number == 1 ? entity->name : fmt::format("{}_{}", entity->name, number));
        }
    }
    return names;
}

Renaming name_anonymous_vars(const FuncState& func, const SymbolSet& params) {
    Renaming names;
    core::NameSupply supply;
    for (const Symbol var : declared_vars(func)) supply.reserve(var);
    const auto name = [&](Symbol var, const std::string& hint) {
        while (is_anonymous(var) && !names.contains(var)) {
            const Symbol fresh = supply.fresh(hint);
            if (!params.contains(fresh)) names.emplace(var, fresh);
        }
    };
    for (size_t d = 0; d < func.axes.size(); ++d) name(func.axes[d], default_axis_name(d));
    for (const RecordedDirective& directive : func.directives) {
        if (const auto* fuse = std::get_if<core::Fuse>(&directive.action))
            name(fuse->fused, "fused");
        const auto* split = std::get_if<core::Split>(&directive.action);
        if (!split) continue;
        name(split->loop, "v");
        const Symbol loop = is_anonymous(split->loop) ? names.at(split->loop) : split->loop;
        name(split->outer, loop.str() + "o");
        name(split->inner, loop.str() + "i");
    }
    return names;
}

}  // namespace

Symbol Names::of(Symbol var, const Entity& func) const {
    const Renaming& names = vars.at(&func);
    const auto found = names.find(var);
    return found == names.end() ? var : found->second;
}

Names choose_names(std::span<const Entity* const> entities) {
    std::vector<const FuncState*> funcs;
    SymbolSet vars;
    for (const Entity* entity : entities) {
        const auto* func = dynamic_cast<const FuncState*>(entity);
        if (!func) continue;
        funcs.push_back(func);
        for (const Symbol var : declared_vars(*func)) vars.insert(var);
    }
    Names names = {name_entities(entities, vars), {}};
    SymbolSet params;
    for (const Entity* entity : entities) {
        if (is_param(entity)) params.insert(names.of(*entity));
    }
    for (const FuncState* func : funcs)
        names.vars.emplace(func, name_anonymous_vars(*func, params));
    return names;
}

std::string default_axis_name(size_t d) {
    constexpr std::string_view letters = "xyzw";
    return d < letters.size() ? std::string(1, letters[d]) : fmt::format("d{}", d);
}

}  // namespace tilewright::detail
