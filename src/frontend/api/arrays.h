// What Funcs, ImageParams and Buffers have in common as parts of a pipeline.
#pragma once

#include <span>

#include "frontend/api/state.h"

namespace tilewright::detail {

/// Zeroed elements with exactly these strides.
Buffer<> new_buffer(Type type, const std::vector<tw_dimension>& shape);

/// An input of this type and rank, with no buffer. `hint` stands in for an empty `name`.
std::shared_ptr<InputState> new_input(Type type, int rank, const std::string& name,
                                      const std::string& hint, const SourceLocation& where);
/// The input through which pipelines read `buffer`.
std::shared_ptr<InputState> input_for(const AnyBuffer& buffer, const SourceLocation& where);

/// "u8", or "{u8, f32}" for a tuple.
std::string describe_types(const std::vector<Type>& types);

/// Refuses a Func that has no definition yet.
void require_definition(const ArrayState& array, const SourceLocation& where);

/// `coordinates`, with `count` implicit Vars in the place of the placeholder, if there is one.
std::vector<Operand> expand_placeholder(std::span<const Operand> coordinates, int count,
                                        const SourceLocation& where);

/// The array whose elements `array` has: itself, unless it is a wrapper or a clone.
std::shared_ptr<const ArrayState> source_of(const std::shared_ptr<const ArrayState>& array,
                                            const SourceLocation& where);
Expr read(const std::shared_ptr<const ArrayState>& array, std::span<const Operand> coordinates,
          const SourceLocation& where, int component = 0);
/// `op` is `InputMin`, `InputExtent` or `InputStride`.
Expr shape_of(const std::shared_ptr<const ArrayState>& array, core::Op op, int d);
/// All the coordinates of the caller's buffer.
Region region_of(const std::shared_ptr<const ArrayState>& array);

/// The axes of `array`, as Vars.
std::vector<Var> axes_of(const ArrayState& array);
/// A Func that equals `input`.
Func reader_of(const std::shared_ptr<const InputState>& input, const SourceLocation& where);

/// The dimension of a defined Func that `axis` names. `role` says in errors what it was named for.
int axis_position(const FuncState& func, const Var& axis, const char* role,
                  const SourceLocation& where);

void set_estimate(ArrayState& array, int d, const Operand& min, const Operand& extent,
                  const SourceLocation& where);
void set_estimates(ArrayState& array, const Region& estimates, const SourceLocation& where);

}  // namespace tilewright::detail
