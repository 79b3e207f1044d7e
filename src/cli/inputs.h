#pragma once

#include <cstdint>
#include <string>

#include "program/program.h"
#include "tilewright/buffer.h"

namespace tilewright::core {

/// Refuses a file of another type or rank than `input`, but a grey image may be [x, y, c].
Buffer<> load_input(const Array& input, const std::string& path);

/// The same values for the same seed: floats in [0, 1), and other types over their whole range.
void fill_randomly(Buffer<>& array, uint64_t seed);

}  // namespace tilewright::core
