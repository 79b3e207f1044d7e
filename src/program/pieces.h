#pragma once

#include "program/program.h"

namespace tilewright::core {

/// A program whose buffers are pieces of larger arrays. `wholes` has the extents, from coordinate
/// 0, of some inputs and outputs. Whatever used the shape of one of those uses the whole's, which
/// is dense.
///
///   edge(x) = in(clamp(x, in.min(0), in.min(0) + in.extent(0) - 1))
/// amounts, for a whole of 1000, to
///   edge(x) = in(clamp(x, 0, 999))
///
/// Their constraints become requirements on the wholes, and their estimates go.
Program in_pieces(Program program, const std::map<Symbol, std::vector<int>>& wholes);

}  // namespace tilewright::core
