#include "frontend/api/source_variables.h"

#include "frontend/api/expressions.h"
#include "support/error.h"

namespace tilewright::detail {

using core::Symbol;

std::string SourceVariables::fresh(std::string_view hint) {
    const std::string stem = identifier_like(hint);
    std::string name = stem;
    for (int number = 2; !taken_.insert(name).second; ++number)
        name = fmt::format("{}_{}", stem, number);
    return name;
}

std::string SourceVariables::add_stage(Symbol name, Symbol origin) {
    origins_[name] = origin;
    return entities_[name] = fresh(name.str());
}

const ArrayState& SourceVariables::base(Symbol stage) const {
    while (origins_.contains(stage)) stage = origins_.at(stage);
    const auto* array = directory_.find<ArrayState>(stage);
    core::ensure(array != nullptr, "a schedule names only the program's arrays and its own");
    return *array;
}

const std::string& SourceVariables::own_name(Symbol array) {
    return origins_.contains(array) ? array.str() : base(array).name;
}

std::string SourceVariables::array(Symbol name) {
    if (const auto known = entities_.find(name); known != entities_.end()) return known->second;
    const auto* func = dynamic_cast<const FuncState*>(&base(name));
    const auto get = [&](const char* method, Symbol wanted) {
        return call_text(fmt::format("pipeline.{}", method), {string_literal(wanted.str())});
    };
    std::string value = get(func ? "get_func" : "get_input", name);
    // The Func that an ImageParam converts to has no name until it has a directive.
    if (func && func->input) {
        value =
            call_text(syntax_.api("Func"), {get("get_input", directory_.names().of(*func->input))});
    }
    const std::string variable = fresh(name.str());
    arrays_text_ += syntax_.declaration(func ? "Func" : "ImageParam", variable, value);
    return entities_[name] = variable;
}

std::string SourceVariables::param(Symbol name) {
    const auto [known, is_new] = entities_.try_emplace(name);
    if (is_new) {
        known->second = fresh(name.str());
        arrays_text_ += syntax_.declaration(
            "Expr", known->second, call_text("pipeline.get_param", {string_literal(name.str())}));
    }
    return known->second;
}

std::optional<SourceVariables::Original> SourceVariables::find_original(Symbol stage, Symbol name) {
    const ArrayState& owner = base(stage);
    const Names& names = directory_.names();
    const auto holder = [&] { return array(names.of(owner)); };
    for (size_t d = 0; d < owner.axes.size(); ++d) {
        const Symbol axis = owner.axes[d];
        if (names.of(axis, owner) != name) continue;
        if (const int n = Var::implicit_index(axis.str()); n >= 0)
            return Original{axis,
                            call_text(syntax_.member("Var", "implicit"), {std::to_string(n)})};
        return Original{axis, is_anonymous(axis) ? fmt::format("{}.args()[{}]", holder(), d) : ""};
    }
    const auto* func = dynamic_cast<const FuncState*>(&owner);
    for (size_t u = 0; func && u < func->updates.size(); ++u) {
        const std::vector<core::ReductionAxis>& domain = func->updates[u].domain;
        for (size_t d = 0; d < domain.size(); ++d) {
            if (names.of(domain[d].name, owner) != name) continue;
            return Original{domain[d].name, fmt::format("{}.rvars({})[{}]", holder(), u, d), true};
        }
    }
    return std::nullopt;
}

void SourceVariables::derive(Symbol stage, Symbol from, Symbol made) {
    const std::optional<Original> original = find_original(stage, from);
    if (original ? original->is_rvar : reduction_loops_.contains({&base(stage), from}))
        reduction_loops_.emplace(&base(stage), made);
}

std::string SourceVariables::loop(Symbol stage, Symbol name) {
    const std::optional<Original> original = find_original(stage, name);
    return loop(stage, name,
                original ? original->is_rvar : reduction_loops_.contains({&base(stage), name}));
}

std::string SourceVariables::loop(Symbol stage, Symbol name, bool is_rvar) {
    if (name == core::outermost_loop()) return call_text(syntax_.member("Var", "outermost"));
    const Original original = find_original(stage, name).value_or(Original{name, "", is_rvar});
    const auto [known, is_new] = loops_.try_emplace({original.symbol, is_rvar});
    if (!is_new) return known->second;
    const char* type = is_rvar ? "RVar" : "Var";
    std::string value = original.source;
    if (value.empty() || original.is_rvar != is_rvar) {
        value = call_text(syntax_.api(type),
                          {value.empty() ? string_literal(name.str()) : value + ".name()"});
    }
    known->second = fresh(name.str());
    loops_text_ += syntax_.declaration(type, known->second, value);
    return known->second;
}

std::string SourceVariables::temporary(std::string_view type, std::string_view hint,
                                       std::string_view value) {
    std::string variable = fresh(hint);
    temporaries_text_ += syntax_.declaration(type, variable, value);
    return variable;
}

}  // namespace tilewright::detail
