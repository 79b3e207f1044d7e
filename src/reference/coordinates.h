#pragma once

#include <array>
#include <string>

#include "program/program.h"

namespace tilewright::core {

/// A place in an array. Entries past the array's rank are zero.
using Point = std::array<int32_t, max_rank>;

/// As "(3, 4)".
std::string to_string(const Point& point, int rank);

bool contains(const tw_buffer& buffer, const Point& point);
uint8_t* element_at(const tw_buffer& buffer, const Point& point);
Type element_type(const tw_buffer& buffer);

/// Calls `visit` on each point of a buffer, with dimension 0 innermost, while it returns true.
void for_each_point(const tw_buffer& buffer, const std::function<bool(const Point&)>& visit);

}  // namespace tilewright::core
