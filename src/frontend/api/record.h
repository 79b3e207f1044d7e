// Directives are only recorded by the API. The compiler checks them together, since order is free.
#pragma once

#include "frontend/api/state.h"

namespace tilewright::detail {

inline core::Symbol symbol(const VarOrRVar& loop) {
    return core::Symbol(loop.name());
}

void record(ArrayState& array, RecordedDirective directive);
/// For the definition and the branch that `stage` is.
void record(const Stage& stage, RecordedDirective directive);

/// Checks an integer of constants, Params and shapes, and has the stage keep what it mentions.
core::Expr adopt_size(const Stage& stage, const Operand& size, const char* role = "a factor");

/// The stage that `array.in(readers)` or `array.clone_in(readers)` adds.
Func add_wrapper(const std::shared_ptr<ArrayState>& array, const std::vector<Func>& readers,
                 bool is_clone, const SourceLocation& where);

}  // namespace tilewright::detail
