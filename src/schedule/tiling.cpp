#include "schedule/tiling.h"

namespace tilewright::core {

bool Tiling::is_within(int axis, int ancestor) const {
    std::optional<int> at = axis;
    while (at && *at != ancestor) at = axes[*at].parent;
    return at.has_value();
}

std::string Tiling::position(int axis) const {
    if (!axes[axis].parent) return axes[axis].name.str();
    const int parent = *axes[axis].parent;
    const Cut& cut = *axes[parent].cut;
    const char* format = cut.factor->args.empty() ? "{} {} {}" : "{} {} ({})";
    return fmt::format(fmt::runtime(format), position(parent), axis == cut.outer ? '/' : '%',
                       to_string(cut.factor));
}

}  // namespace tilewright::core
