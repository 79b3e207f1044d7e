#pragma once

#include "autoschedule/read_sites.h"

namespace tilewright::core {

/// What a kernel's code asks of its vectors.
struct LaneDemands {
    int narrowest_bytes = 8;
    int widest_bytes = 1;
    /// The lanes must be a multiple of this, or a read such as `x / 3` is a gather.
    int64_t period = 1;
    bool has_long_reduction = false;

    void note_access(Type type);
    void note_period(const ReadSite& site);
};

/// Sets a kernel's lanes, and charges it for those that it leaves idle.
void choose_lanes(Kernel& kernel, const LaneDemands& demands, const Machine& machine);

}  // namespace tilewright::core
