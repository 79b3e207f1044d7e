#include "text/scope.h"

#include <fmt/format.h>

#include "support/error.h"
#include "text/spelling.h"

namespace tilewright::core {
namespace {

constexpr Keyword<Declaration::Kind> kind_words[] = {
    {"an input", Declaration::input},
    {"a parameter", Declaration::parameter},
    {"a stage", Declaration::stage},
    {"a reduction domain", Declaration::domain},
};

bool includes(Scope::Kinds kinds, Declaration::Kind kind) {
    return std::ranges::count(kinds, kind) != 0;
}

}  // namespace

void Scope::declare(const Declaration& declaration) {
    const auto [at, is_new] = names_.try_emplace(declaration.name.name, declaration);
    if (is_new) return;
    fail(where(declaration.name), "`{}` is already {}, at {}\n  give one of the two another name",
         declaration.name.name, word_for(kind_words, at->second.kind),
         where(at->second.name).to_string());
}

const Declaration* Scope::find(const Token& use, Kinds kinds) const {
    const auto found = names_.find(use.name);
    if (found == names_.end()) return nullptr;
    const Declaration& declaration = found->second;
    return includes(kinds, declaration.kind) && refers_to(use, declaration.name) ? &declaration
                                                                                 : nullptr;
}

const Declaration& Scope::require(const Token& use, Kinds kinds) const {
    if (const Declaration* declaration = find(use, kinds)) return *declaration;
    std::vector<std::string_view> wanted;
    for (const Declaration::Kind kind : kinds) wanted.push_back(word_for(kind_words, kind));
    refuse(use, fmt::format("{}", fmt::join(wanted, " or ")), kinds);
}

const Declaration& Scope::require_buffer(const Token& use) const {
    const Declaration& found = require(use, {Declaration::input, Declaration::stage});
    if (found.kind == Declaration::input || program.stages[found.index].is_output) return found;
    fail(where(use), "`{}` is a stage, but this needs an input or an output", use.name);
}

void Scope::refuse(const Token& use, std::string_view wanted, Kinds kinds,
                   std::vector<std::string> others) const {
    const auto found = names_.find(use.name);
    if (found != names_.end() && !includes(kinds, found->second.kind)) {
        fail(where(use), "`{}` is {}, but this needs {}", use.name,
             word_for(kind_words, found->second.kind), wanted);
    }
    std::vector<std::string> choices;
    for (const auto& [name, declaration] : names_) {
        if (includes(kinds, declaration.kind)) choices.emplace_back(declaration.name.text);
    }
    std::ranges::sort(choices);
    choices.insert(choices.end(), others.begin(), others.end());
    fail(where(use), "`{}` is undefined: expected {}{}", use.name, wanted,
         suggest(use.name.str(), std::move(choices)));
}

const Array& Scope::array(const Declaration& declaration) const {
    if (declaration.kind == Declaration::input) return program.inputs[declaration.index];
    return program.stages[declaration.index];
}

Array& Scope::array(const Declaration& declaration) {
    if (declaration.kind == Declaration::input) return program.inputs[declaration.index];
    return program.stages[declaration.index];
}

std::vector<Type> Scope::types(const Declaration& declaration) const {
    if (declaration.kind == Declaration::input) return {array(declaration).type};
    return program.stages[declaration.index].types();
}

ReductionAxis& Scope::add_axis(size_t domain) {
    constexpr std::string_view letters = "xyzw";
    DeclaredDomain& owner = domains[domain];
    if (owner.axes.size() == letters.size()) {
        fail(where(owner.name),
             "an `rdom` has at most {} dimensions\n  list more after `for` in the update",
             letters.size());
    }
    const Symbol name(fmt::format("{}.{}", owner.name.name, letters[owner.axes.size()]));
    if (is_taken(name))
        fail(where(owner.name), "the name `{}` is taken\n  give the domain another name", name);
    domain_of_variable_.emplace(name, domain);
    return owner.axes.emplace_back(ReductionAxis{name, {}, {}});
}

const DeclaredDomain* Scope::find_domain(const Token& use) const {
    const Declaration* found = find(use, {Declaration::domain});
    return found ? &domains[found->index] : nullptr;
}

const DeclaredDomain* Scope::domain_with(Symbol variable) const {
    const auto found = domain_of_variable_.find(variable);
    return found == domain_of_variable_.end() ? nullptr : &domains[found->second];
}

}  // namespace tilewright::core
