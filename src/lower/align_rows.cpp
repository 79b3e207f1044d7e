#include "ir/prove.h"
#include "ir/simplify.h"
#include "lower/passes.h"

namespace tilewright::core {
namespace {

/// A row of at most this many elements keeps its constant length.
constexpr int64_t longest_unaligned_row = 128;

Realize with_aligned_rows(Realize realize) {
    if (realize.box.size() < 2 || realize.role != Realize::own) return realize;
    const int d = realize.order.front();
    Interval& row = realize.box[d];
    if (realize.rings.contains(d) || realize.multiples.contains(d) ||
        largest_extent(row.lo, row.hi, longest_unaligned_row))
        return realize;
    const int line = cache_line_bytes / std::ranges::min(realize.types, {}, &Type::bytes).bytes();
    row.lo = (row.lo / line) * line;
    return realize;
}

Stmt aligned(const Stmt& stmt, bool is_in_step, const Lowering& lowering) {
    if (const auto* realize = stmt.as<Realize>()) {
        const bool holds_levels = lowering.time_levels.contains(realize->stage);
        return is_in_step || holds_levels ? with_aligned_rows(*realize) : stmt;
    }
    if (const auto* loop = stmt.as<For>()) is_in_step |= lowering.repeats_a_step(*loop);
    return map_children(stmt,
                        [&](const Stmt& child) { return aligned(child, is_in_step, lowering); });
}

}  // namespace

Stmt align_rows(const Stmt& body, Lowering& lowering) {
    return lowering.step_counters.empty() ? body : aligned(body, false, lowering);
}

}  // namespace tilewright::core
