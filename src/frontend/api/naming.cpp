#include "frontend/api/naming.h"

#include <algorithm>

#include "frontend/api/expressions.h"
#include "ir/walk.h"
#include "support/error.h"
#include "support/overloaded.h"

namespace tilewright::detail {
namespace {

using core::Op;
using core::Symbol;
using SymbolSet = std::unordered_set<Symbol>;
using Group = std::vector<const ArrayState*>;

/// A variable or a loop, and how to name it if it is anonymous: after `parent`, if there is one.
struct Declaration {
    Symbol var;
    std::string hint;
    Symbol parent = {};
    bool is_rvar = false;
};

/// x, y, z, w, then d4, d5 and so on.
std::string default_axis_name(size_t d) {
    constexpr std::string_view letters = "xyzw";
    return d < letters.size() ? std::string(1, letters[d]) : fmt::format("d{}", d);
}

/// The axes of `array` and of its updates, and the loops that its directives make.
void declare_vars(const ArrayState& array, std::vector<Declaration>& vars) {
    for (size_t d = 0; d < array.axes.size(); ++d)
        vars.push_back({array.axes[d], default_axis_name(d)});
    if (const auto* func = dynamic_cast<const FuncState*>(&array)) {
        for (const core::Update& update : func->updates) {
            for (const auto& axis : update.domain) vars.push_back({axis.name, "r", {}, true});
        }
    }
    const core::Overloaded declare = {
        [&](const core::Split& split) {
            vars.push_back({split.outer, "o", split.loop});
            vars.push_back({split.inner, "i", split.loop});
        },
        [&](const core::Fuse& fuse) { vars.push_back({fuse.fused, "fused"}); },
        [&](const core::Rename& rename) { vars.push_back({rename.name, "v"}); },
        [](const auto&) {},
    };
    for (const RecordedDirective& directive : array.directives)
        std::visit(declare, directive.action);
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

Renaming name_vars(const std::vector<Declaration>& vars, const SymbolSet& params) {
    Renaming names;
    core::NameSupply supply;
    for (const Declaration& declaration : vars) supply.reserve(declaration.var);
    const auto fresh = [&](const std::string& hint) {
        Symbol name = supply.fresh(hint);
        while (params.contains(name)) name = supply.fresh(hint);
        return name;
    };
    Renaming domains;
    for (const auto& [var, hint, parent, is_rvar] : vars) {
        if (names.contains(var)) continue;
        if (is_rvar && given_name(var) == var.str()) {
            // One that was read from text has its final name.
            names.emplace(var, var);
        } else if (is_rvar) {
            // The user wrote `r.x` for the RVar that is called `r$x`.
            Symbol domain(given_name(var));
            const std::string suffix = var.str().substr(domain.str().size() + 1);
            if (is_anonymous(domain)) {
                if (!domains.contains(domain)) domains.emplace(domain, fresh(hint));
                domain = domains.at(domain);
            }
            names.emplace(var, fresh(fmt::format("{}.{}", domain, suffix)));
        } else if (is_anonymous(var)) {
            std::string stem = names.contains(parent) ? names.at(parent).str() : parent.str();
            if (stem == parent.str() && is_anonymous(parent)) stem = "v";
            std::erase(stem, '.');
            names.emplace(var, fresh(stem + hint));
        }
    }
    return names;
}

/// An added stage has its origin's Vars, and `compute_with` pairs loops by name.
std::vector<Group> group_arrays(const Members& members) {
    std::unordered_map<const ArrayState*, const ArrayState*> leaders;
    const auto leader = [&](const ArrayState* array) {
        array = &array->root();
        while (leaders.contains(array)) array = leaders.at(array);
        return array;
    };
    for (const auto& [array, directive] : members.directives) {
        if (!std::holds_alternative<core::ComputeWith>(directive->action)) continue;
        const ArrayState* other = members.find(directive->level->func);
        if (other && leader(other) != leader(array)) leaders.emplace(leader(array), leader(other));
    }
    std::vector<Group> groups;
    std::unordered_map<const ArrayState*, size_t> positions;
    for (const Entity* entity : members.entities) {
        const auto* array = dynamic_cast<const ArrayState*>(entity);
        if (!array) continue;
        const auto [position, is_new] = positions.try_emplace(leader(array), groups.size());
        if (is_new) groups.emplace_back();
        groups[position->second].push_back(array);
    }
    return groups;
}

}  // namespace

Names::Names(const Members& members) {
    const std::vector<Group> groups = group_arrays(members);
    std::vector<std::vector<Declaration>> declarations(groups.size());
    SymbolSet vars;
    for (size_t i = 0; i < groups.size(); ++i) {
        for (const ArrayState* array : groups[i]) declare_vars(*array, declarations[i]);
        for (const Declaration& declaration : declarations[i]) vars.insert(declaration.var);
    }
    entities_ = name_entities(members.entities, vars);
    for (const FuncState* alias : members.aliases)
        entities_.emplace(alias->symbol, of(*alias->input));
    SymbolSet param_names;
    for (const Entity* entity : members.entities) {
        if (dynamic_cast<const FuncState*>(entity) && !members.outputs.contains(entity)) {
            internal_.insert(entity->symbol);
        }
        if (!is_param(entity)) continue;
        params_.insert(entity->symbol);
        param_names.insert(of(*entity));
    }
    for (size_t i = 0; i < groups.size(); ++i) {
        const auto names =
            std::make_shared<const Renaming>(name_vars(declarations[i], param_names));
        for (const ArrayState* array : groups[i]) vars_.emplace(array, names);
    }
}

Symbol Names::of(Symbol var, const ArrayState& array) const {
    const Renaming& names = *vars_.at(&array);
    const auto found = names.find(var);
    return found == names.end() ? var : found->second;
}

core::Expr Names::rename(const core::Expr& expr, const ArrayState* array,
                         const SourceLocation& where) const {
    const auto rule = [&](const core::Expr& e, std::vector<core::Expr> args) {
        if (e->op == Op::Var) return core::variable(of(e->name, *array), e->type);
        if (e->op != Op::Call && !core::is_shape(e)) return core::with_args(e, std::move(args));
        const auto found = entities_.find(e->name);
        if (core::is_shape(e) && (found == entities_.end() || internal_.contains(e->name))) {
            core::fail(where,
                       "the shape of `{}` is used, but it is no input or output of this pipeline\n"
                       "  only the caller's buffers have shapes",
                       given_name(e->name));
        }
        if (found == entities_.end()) {
            core::fail(where, "`{}` is used, but is not part of this pipeline",
                       given_name(e->name));
        }
        const int index = static_cast<int>(e->bits);
        if (core::is_shape(e)) return core::input_shape(e->op, found->second, index);
        if (params_.contains(e->name)) return core::variable(found->second, e->type);
        return core::element(e->type, found->second, index, std::move(args));
    };
    return expr ? core::Rewriter(rule)(expr) : expr;
}

}  // namespace tilewright::detail
