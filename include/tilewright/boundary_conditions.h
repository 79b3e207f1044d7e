#pragma once

#include "tilewright/func.h"

namespace tilewright {

namespace detail {

struct ArrayState;

/// An ImageParam, a Buffer or a Func, with the line where it was passed.
struct BoundedSource {
    BoundedSource(const ImageParam& input, SourceLocation place = SourceLocation::current());
    BoundedSource(const AnyBuffer& buffer, SourceLocation place = SourceLocation::current());
    BoundedSource(const Func& stage, SourceLocation place = SourceLocation::current());

    std::shared_ptr<const ArrayState> array;
    SourceLocation where;
};

}  // namespace detail

/// Each function gives a Func that equals `source` within `bounds`, and is defined everywhere.
///
/// Without `bounds`, an ImageParam or a Buffer is bounded by its own shape; a Func needs them. A
/// dimension past the end of `bounds`, or with an undefined min and extent, is left unbounded.
namespace BoundaryConditions {

/// a a | a b c | c c
Func repeat_edge(const detail::BoundedSource& source, const Region& bounds = {});
/// k k | a b c | k k
Func constant_exterior(const detail::BoundedSource& source, const Operand& value,
                       const Region& bounds = {});
/// b c | a b c | a b
Func repeat_image(const detail::BoundedSource& source, const Region& bounds = {});
/// b a | a b c | c b
Func mirror_image(const detail::BoundedSource& source, const Region& bounds = {});
/// c b | a b c | b a
Func mirror_interior(const detail::BoundedSource& source, const Region& bounds = {});

}  // namespace BoundaryConditions
}  // namespace tilewright
