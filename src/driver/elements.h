// Walks and compares the elements of buffers.
#pragma once

#include "program/program.h"
#include "schedule/directive.h"

namespace tilewright::core {

/// Visits the addresses of each element in two buffers of one type and the same extents.
template <typename Visit>
void for_each_pair(const tw_buffer& a, const tw_buffer& b, const Visit& visit) {
    const int64_t bytes = (a.type.bits + 7) / 8;
    const auto walk = [&](const auto& self, int d, uint8_t* in_a, uint8_t* in_b) -> void {
        if (d < 0) return visit(in_a, in_b);
        for (int64_t i = 0; i < a.dim[d].extent; ++i) {
            self(self, d - 1, in_a + (i * a.dim[d].stride * bytes),
                 in_b + (i * b.dim[d].stride * bytes));
        }
    };
    walk(walk, a.dimensions - 1, a.host, b.host);
}

/// Whether a schedule may change the order in which floats are combined.
bool may_regroup_floats(const Program& program, const Directives& directives);

/// Whether floats are off by at most the largest expected one times the square root of their
/// type's epsilon, or of that of `precision`. That is what regrouping may do.
bool is_within_rounding(Type type, const tw_buffer& actual, const tw_buffer& expected,
                        std::optional<Type> precision = {});

}  // namespace tilewright::core
