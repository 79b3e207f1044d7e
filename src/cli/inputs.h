#pragma once

#include <cstdint>
#include <string>

#include "cli/request.h"
#include "program/program.h"
#include "tilewright/buffer.h"

namespace tilewright::core {

/// Inputs that need no file.
using HeldInputs = std::map<Symbol, Buffer<>>;

/// One for each input, undefined where it is neither held nor given. Refuses a file of another type
/// or rank.
std::vector<Buffer<>> load_inputs(const Program& program, const Request& request,
                                  const HeldInputs& held);

/// The same values for the same seed: floats in [0, 1), and other types over their whole range.
void fill_randomly(Buffer<>& array, uint64_t seed);

}  // namespace tilewright::core
