// Facts about the caller's buffers, which are the same in process and ahead of time.
#pragma once

#include "runtime/freestanding.h"
#include "tilewright/runtime.h"

namespace tilewright::runtime {

bool is_empty(const tw_buffer& buffer);

/// Whether the extent is not negative, and the coordinate after the last fits i32.
bool is_valid(const tw_dimension& dim);

/// Whether each stride steps over all that the smaller strides reach.
bool has_distinct_elements(const tw_buffer& buffer);

/// False only if no byte is in both. Neither is empty.
bool may_overlap(const tw_buffer& a, const tw_buffer& b);

/// Fills `shape` from a bounds query's minimum, extent and stride for each dimension. A stride of 0
/// is free, and becomes the smallest that keeps the elements apart. False if a value leaves i32.
bool lay_out(Span<tw_dimension> shape, const int64_t* report);

}  // namespace tilewright::runtime
