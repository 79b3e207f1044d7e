// Turns what generated code reports into errors.
#pragma once

#include <array>

#include "program/program.h"

namespace tilewright::core {

/// Room for both ends of each dimension.
using Report = std::array<int64_t, size_t{2} * max_rank>;

/// `input` is one of the program's own.
[[noreturn]] void refuse_small_input(const Program& program, const Arguments& arguments,
                                     const Array& input, const Report& report);
[[noreturn]] void refuse_broken_bound(const Program& program, Symbol stage, const Report& report);
[[noreturn]] void refuse_out_of_memory(const Program& program, const Report& report);

}  // namespace tilewright::core
