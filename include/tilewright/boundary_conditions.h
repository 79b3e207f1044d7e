#pragma once

#include "tilewright/func.h"
#include "tilewright/image_param.h"

namespace tilewright {

/// Each function gives a Func that equals `source` within `bounds`, and is defined everywhere. Its
/// axes are those of `source`: `_0`, `_1` and so on for an ImageParam or a Buffer.
///
/// Without `bounds`, an ImageParam or a Buffer is bounded by its own shape; a Func needs them. A
/// dimension past the end of `bounds`, or with an undefined min and extent, is left unbounded.
namespace BoundaryConditions {

/// a a | a b c | c c
Func repeat_edge(const detail::AnyArray& source, const Region& bounds = {});
/// k k | a b c | k k
Func constant_exterior(const detail::AnyArray& source, const Operand& value,
                       const Region& bounds = {});
Func constant_exterior(const detail::AnyArray& source, const Tuple& value,
                       const Region& bounds = {});
Func constant_exterior(const detail::AnyArray& source, const FuncRef& value,
                       const Region& bounds = {});
/// b c | a b c | a b
Func repeat_image(const detail::AnyArray& source, const Region& bounds = {});
/// b a | a b c | c b
Func mirror_image(const detail::AnyArray& source, const Region& bounds = {});
/// c b | a b c | b a
Func mirror_interior(const detail::AnyArray& source, const Region& bounds = {});

}  // namespace BoundaryConditions
}  // namespace tilewright
