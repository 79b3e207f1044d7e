// How a function uses its variables.
#pragma once

#include <span>

#include "frontend/c/syntax.h"

namespace tilewright::core::nests {

/// Consecutive statements.
using Statements = std::span<const Syntax>;

/// Fills in what `body` does with its own variables.
void note_uses(const Syntax& body, std::span<Variable* const> variables);

/// The variable that an assignment or a step changes as a whole, if it does.
const Variable* assigned_variable(const Syntax& e);

/// Those that the statements assign or define.
std::set<const Variable*> changed_variables(Statements statements);

/// Whether nothing can read the value that `region`, a part of `body`, leaves in `variable`.
bool is_dead_after(const Variable& variable, Statements region, const Syntax& body);

}  // namespace tilewright::core::nests
