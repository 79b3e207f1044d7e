#include "schedule/tiling.h"

namespace tilewright::core {

bool Tiling::is_within(int axis, int ancestor) const {
    // Axes are in order, so one sweep finds all that is made from `ancestor`.
    std::vector<bool> within(axes.size());
    within[ancestor] = true;
    for (int at = ancestor + 1; at <= axis; ++at) {
        const Axis& made = axes[at];
        within[at] = made.parent
                         ? within[*made.parent]
                         : made.join && (within[made.join->outer] || within[made.join->inner]);
    }
    return within[axis];
}

std::string Tiling::position(int axis) const {
    if (axes[axis].is_own()) return axes[axis].name.str();
    if (const auto& join = axes[axis].join) {
        return fmt::format("fuse({}, {})", position(join->inner), position(join->outer));
    }
    const int parent = *axes[axis].parent;
    const Cut& cut = *axes[parent].cut;
    const char* format = cut.factor->args.empty() ? "{} {} {}" : "{} {} ({})";
    return fmt::format(fmt::runtime(format), position(parent), axis == cut.outer ? '/' : '%',
                       to_string(cut.factor));
}

}  // namespace tilewright::core
