#include "machine/footprint.h"

#include <cmath>

#include "ir/affine.h"
#include "ir/walk.h"

namespace tilewright::core {
namespace {

constexpr double far = 1e18;
constexpr int deepest_sum = 8;

Reach scaled(const Reach& reach, double factor) {
    const auto [lo, hi] = std::minmax({reach.lo * factor, reach.hi * factor});
    return {reach.axis, reach.scale * factor, std::clamp(lo, -far, far), std::clamp(hi, -far, far)};
}

Reach sum(const Reach& a, const Reach& b) {
    if (a.axis && b.axis && a.axis != b.axis) return Reach::anywhere();
    return {a.axis ? a.axis : b.axis, a.scale + b.scale, a.lo + b.lo, a.hi + b.hi};
}

Reach hull(const Reach& a, const Reach& b) {
    if (a.axis != b.axis || a.scale != b.scale) return Reach::anywhere();
    return {a.axis, a.scale, std::min(a.lo, b.lo), std::max(a.hi, b.hi)};
}

Reach reach_of(const Expr& index, std::span<const Expr> axes);

/// A coordinate that depends on data stays in i32, but may still follow an axis.
Reach reach_of_value(const Expr& e, std::span<const Expr> axes, int depth) {
    if (e->op == Op::Cast && is_index(e[0]->type)) return reach_of(e[0], axes);
    const Reach by_range{{}, 0, static_cast<double>(e->range.lo), static_cast<double>(e->range.hi)};
    const bool is_sum = e->op == Op::Add || e->op == Op::Sub;
    if (depth == 0 || (!is_sum && e->op != Op::Min && e->op != Op::Max)) return by_range;
    const Reach a = reach_of_value(e[0], axes, depth - 1);
    const Reach b = reach_of_value(e[1], axes, depth - 1);
    if (a.axis.has_value() == b.axis.has_value() && (!is_sum || !a.axis)) return by_range;
    if (is_sum) return sum(a, scaled(b, e->op == Op::Add ? 1 : -1));
    return a.axis ? a : b;
}

Reach reach_of_atom(const Expr& e, std::span<const Expr> axes) {
    if (const auto axis = std::ranges::find(axes, e); axis != axes.end()) {
        return {static_cast<int>(axis - axes.begin()), 1, 0, 0};
    }
    const Reach by_range{{}, 0, static_cast<double>(e->range.lo), static_cast<double>(e->range.hi)};
    const auto is_axis = [](const Expr& var) { return is_index(var->type); };
    // A parameter or a size that has not been given a value counts as 0.
    if (!e->reads_memory && std::ranges::none_of(find_all(e, Op::Var), is_axis)) return {};
    switch (e->op) {
    case Op::Likely: return reach_of(e[0], axes);
    case Op::Cast:
        return e[0]->type == Int(32) ? reach_of_value(e[0], axes, deepest_sum) : by_range;
    case Op::Select:
        if (e[1]->op == Op::Likely) return reach_of(e[1], axes);
        return e[2]->op == Op::Likely ? reach_of(e[2], axes) : by_range;
    case Op::Min:
    case Op::Max: {
        const Reach a = reach_of(e[0], axes);
        const Reach b = reach_of(e[1], axes);
        return a.axis.has_value() == b.axis.has_value() ? hull(a, b) : a.axis ? a : b;
    }
    case Op::Div: {
        const auto divisor = static_cast<double>(constant_divisor(e).value_or(1));
        // Rounding down moves a window by half a step on average, and does not widen it.
        const double shift = -(divisor - 1) / 2;
        return scaled(sum(reach_of(e[0], axes), {{}, 0, shift, shift}), 1 / divisor);
    }
    default: return by_range;
    }
}

Reach reach_of(const Expr& index, std::span<const Expr> axes) {
    const Affine form = affine(index);
    Reach reach{{}, 0, static_cast<double>(form.constant), static_cast<double>(form.constant)};
    for (const auto& [atom, factor] : form.terms) {
        reach = sum(reach, scaled(reach_of_atom(atom, axes), static_cast<double>(factor)));
    }
    return reach;
}

}  // namespace

Reach Reach::anywhere() {
    return {{}, 0, -far, far};
}

Footprint identity_footprint(int rank) {
    Footprint footprint;
    for (int d = 0; d < rank; ++d) footprint.push_back({d, 1, 0, 0});
    return footprint;
}

Footprint footprint_of(const Expr& read, std::span<const Expr> axes) {
    Footprint footprint;
    for (const Expr& coordinate : read->args) footprint.push_back(reach_of(coordinate, axes));
    return footprint;
}

Footprint compose(const Footprint& read, const Footprint& reader) {
    Footprint footprint = read;
    for (Reach& reach : footprint) {
        if (reach.axis)
            reach = sum(scaled(reader[*reach.axis], reach.scale), {{}, 0, reach.lo, reach.hi});
    }
    return footprint;
}

Footprint hull(const Footprint& a, const Footprint& b) {
    Footprint footprint;
    for (size_t d = 0; d < a.size(); ++d) footprint.push_back(hull(a[d], b[d]));
    return footprint;
}

double extent(const Reach& reach, std::span<const double> tile, double whole) {
    const double travel = reach.axis ? std::abs(reach.scale) * (tile[*reach.axis] - 1) : 0;
    return std::min(travel + reach.hi - reach.lo + 1, whole);
}

double elements(const Footprint& footprint, std::span<const double> tile,
                std::span<const double> whole) {
    double count = 1;
    for (size_t d = 0; d < footprint.size(); ++d) count *= extent(footprint[d], tile, whole[d]);
    return count;
}

}  // namespace tilewright::core
