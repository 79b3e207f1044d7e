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

/// One that names no machine leaves that of an earlier request.
void merge_request(std::optional<core::AutoscheduleRequest>& into,
                   const std::optional<core::AutoscheduleRequest>& later);
/// Refuses a machine that cannot be found.
core::AutoscheduleRequest checked_request(const std::string& machine, const SourceLocation& where);

/// Checks an integer of constants, Params and shapes, and has the stage keep what it mentions.
core::Expr adopt_size(const Stage& stage, const Operand& size, const char* role = "a factor");

/// The stage that `array.in(readers)` or `array.clone_in(readers)` adds.
Func add_wrapper(const std::shared_ptr<ArrayState>& array, const std::vector<Func>& readers,
                 bool is_clone, const SourceLocation& where);

/// The stage that `update.rfactor` adds.
Func add_partial(const Stage& update, core::RFactor action, const SourceLocation& where);

/// On standard error, unless this process has said the same before.
void warn_once(const std::string& place, const std::string& text);

}  // namespace tilewright::detail
