#include "lower/band_plan.h"

#include <set>

#include "ir/prove.h"
#include "support/error.h"
#include "support/overloaded.h"

namespace tilewright::core {
namespace {

/// The lanes of a vector, the copies of a statement that unrolling makes, and their product.
constexpr int max_width = 1024;
constexpr int max_unrolled = 1024;
constexpr int max_copies = 16384;

/// Whether vectors may start anywhere along `axis`, and `crossed` may run within them.
bool may_regroup(const Loop& lanes, int axis, std::span<const PlannedLoop> crossed,
                 const Tiling& tiling, const Definition& definition) {
    bool is_pure = true;
    for (int own = 0; own < std::ssize(definition.reduction); ++own)
        is_pure &= !tiling.is_within(axis, own);
    const auto is_free = [](const PlannedLoop& other) { return other.loop.coincident; };
    // Lanes that are not coincident belong to a reduction in which order does not matter.
    return is_pure || !lanes.coincident || std::ranges::all_of(crossed, is_free);
}

}  // namespace

std::vector<PlannedLoop> plan_band(const Band& band, const Tiling& tiling,
                                   const Definition& definition) {
    std::vector<PlannedLoop> plan;
    for (const Loop& loop : band.loops) {
        const std::optional<int> parent = tiling.axes[loop.axis].parent;
        const auto outer = std::find_if(plan.rbegin(), plan.rend(), [](const PlannedLoop& other) {
            return other.loop.kind != LoopKind::unrolled;
        });
        const auto is_padded = [](const PlannedLoop& other) {
            return other.loop.padding.has_value();
        };
        if (loop.kind == LoopKind::vector && parent && outer != plan.rend() && !loop.padding &&
            std::none_of(outer.base() - 1, plan.end(), is_padded)) {
            const Tiling::Cut& cut = *tiling.axes[*parent].cut;
            const auto width = as_int(cut.factor);
            if (outer->loop.axis == cut.outer && outer->loop.kind == LoopKind::serial && width &&
                *width <= max_width &&
                may_regroup(loop, *parent, {outer.base() - 1, plan.end()}, tiling, definition)) {
                *outer = {
                    {*parent, LoopKind::vector, loop.where, outer->loop.partition, loop.coincident},
                    static_cast<int>(*width)};
                continue;
            }
        }
        plan.push_back({loop});
    }
    return plan;
}

std::vector<int> register_tiles(const Tree& body, const Tiling& tiling,
                                const Definition& definition) {
    std::set<int> axes;
    bool hosts_others = false;
    for (const TreeNode* node = body.get(); node != nullptr;) {
        node = std::visit(
            Overloaded{
                [&](const Band& band) {
                    for (const auto& [loop, joined] : plan_band(band, tiling, definition)) {
                        if (loop.kind >= LoopKind::vector && !joined && !loop.padding)
                            axes.insert(loop.axis);
                    }
                    return band.body.get();
                },
                [](const Storage& storage) { return storage.body.get(); },
                [](const Packed& packed) { return packed.body.get(); },
                [&](const Sequence& sequence) {
                    hosts_others = true;
                    return sequence.children.back().get();
                },
                [](const auto&) -> const TreeNode* { return nullptr; },
            },
            node->kind);
    }
    // The parts of a cut come after it, so this finds a tile that is itself cut into such loops.
    std::vector<int> tiled;
    for (int axis = static_cast<int>(tiling.axes.size()); hosts_others && axis-- > 0;) {
        const auto& cut = tiling.axes[axis].cut;
        if (!cut || !axes.contains(cut->inner)) continue;
        tiled.insert(tiled.begin(), axis);
        if (axes.contains(cut->outer)) axes.insert(axis);
    }
    return tiled;
}

int constant_width(const Loop& loop, const Interval& bounds, const Tiling& tiling,
                   std::string_view owner) {
    if (const auto most = largest_extent(bounds.lo, bounds.hi, max_width)) {
        return static_cast<int>(std::max<int64_t>(*most, 1));
    }
    const char* verb = loop.kind == LoopKind::vector ? "vectorize" : "unroll";
    const Tiling::Axis& axis = tiling.axes[loop.axis];
    if (const auto most = largest_extent(bounds.lo, bounds.hi, INT32_MAX / 2);
        most && axis.parent && tiling.axes[*axis.parent].cut->inner == loop.axis) {
        fail(loop.where, "cannot {} `{}` by {}: a factor is at most {}", verb, owner, *most,
             max_width);
    }
    fail(loop.where,
         "cannot {0} `{1}` of `{2}`: its extent is not known to be at most {3}\n"
         "  give a constant factor, as in {2}.{0}({1}, 8), or bound the axis",
         verb, axis.name, owner, max_width);
}

Copies Copies::within(const Loop& loop, int width, std::string_view owner) const {
    const Copies inner{unrolled * (loop.kind == LoopKind::unrolled ? width : 1), all * width};
    if (inner.unrolled > max_unrolled || inner.all > max_copies) {
        const bool by_unrolling = inner.unrolled > max_unrolled;
        fail(loop.where, "{}unrolled loops would make more than {} copies of `{}`",
             by_unrolling ? "" : "vector and ", by_unrolling ? max_unrolled : max_copies, owner);
    }
    return inner;
}

}  // namespace tilewright::core
