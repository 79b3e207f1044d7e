// The part of `validate` that looks inside expressions.
#pragma once

#include <unordered_map>

#include "program/program.h"

namespace tilewright::core {

/// What a name stands for. Either `array` or `parameter` is set.
struct Meaning {
    const Array* array = nullptr;
    const Parameter* parameter = nullptr;
    /// Set too if the array is a stage.
    const Stage* stage = nullptr;

    const SourceLocation& where() const { return array ? array->where : parameter->where; }
};

using Meanings = std::unordered_map<Symbol, Meaning>;

/// Empty for a name that is not defined.
Meaning look_up(const Meanings& names, Symbol name);

/// Checks a stage's definitions, and returns the stages that they read. That includes the stage
/// itself only if its pure definition reads it.
std::vector<const Stage*> check_definitions(const Stage& stage, const Meanings& names);

/// Checks an expression that must be known before anything runs. `role` names it in messages.
void check_known_on_entry(const Expr& e, const std::string& role, const SourceLocation& where,
                          const Meanings& names);
/// The same for an i32 that gives a size or a place, and so may have no effects.
void check_size(const Expr& e, const std::string& role, const SourceLocation& where,
                const Meanings& names);

}  // namespace tilewright::core
