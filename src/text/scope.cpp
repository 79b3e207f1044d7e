#include "text/scope.h"

#include <fmt/format.h>

#include "support/error.h"
#include "text/spelling.h"

namespace tilewright::core {
namespace {

constexpr Word<Declaration::Kind> kind_words[] = {
    {"an input", Declaration::input},
    {"a parameter", Declaration::parameter},
    {"a stage", Declaration::stage},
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

}  // namespace tilewright::core
