// What Funcs, ImageParams and Buffers have in common as parts of a pipeline.
#pragma once

#include <span>

#include "frontend/api/state.h"

namespace tilewright::detail {

/// An input of this type and rank, with no buffer.
std::shared_ptr<InputState> new_input(Type type, int rank, const std::string& name,
                                      const SourceLocation& where);
/// The input through which pipelines read `buffer`.
std::shared_ptr<InputState> input_for(const AnyBuffer& buffer, const SourceLocation& where);

/// Refuses a Func that has no definition yet.
void require_definition(const FuncState& func, const SourceLocation& where);

Expr read(const std::shared_ptr<const ArrayState>& array, std::span<const Operand> coordinates,
          const SourceLocation& where);
/// `op` is `InputMin` or `InputExtent`.
Expr shape_of(const std::shared_ptr<const ArrayState>& input, core::Op op, int d);

/// A Func of `rank` new axes. `value` is given them.
Func derived_func(const std::string& name_hint, int rank, const SourceLocation& where,
                  const std::function<Expr(const std::vector<Operand>&)>& value);
/// A Func that equals `array`.
Func reader_of(const std::shared_ptr<const ArrayState>& array, const SourceLocation& where);

/// Refuses a value that is not an integer, or may not fit. `role` is as in "the factor of a split".
core::Expr as_i32(const Operand& value, std::string_view role, const SourceLocation& where);

/// The dimension of a defined Func that `axis` names. `role` says in errors what it was named for.
int axis_position(const FuncState& func, const Var& axis, const char* role,
                  const SourceLocation& where);

void set_estimate(ArrayState& array, int d, const Operand& min, const Operand& extent,
                  const SourceLocation& where);
void set_estimates(ArrayState& array, const Region& estimates, const SourceLocation& where);

}  // namespace tilewright::detail
