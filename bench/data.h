#pragma once

#include <optional>
#include <string>

#include "tilewright/buffer.h"

namespace bench {

// These take dense buffers.

/// The same bits every time. Integers span their type; floats are f32 and lie in (0, 1].
void fill_randomly(const tilewright::Buffer<>& buffer);

/// Makes every element differ from that of `expected`, so that one left unwritten is noticed.
void spoil(const tilewright::Buffer<>& buffer, const tilewright::Buffer<>& expected);

/// Describes the first element that differs. Floats may differ by `tolerance` times the larger of 1
/// and the expected size; a NaN equals nothing. Integers are u8 or u16.
std::optional<std::string> first_difference(const tilewright::Buffer<>& actual,
                                            const tilewright::Buffer<>& expected, float tolerance,
                                            int integer_tolerance = 0);

}  // namespace bench
