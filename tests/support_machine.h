#pragma once

#include "machine/machine.h"

namespace tilewright::core {

/// A machine that does not depend on the host: 32-byte vectors, and 32 KiB, 512 KiB and 2 MiB of
/// cache for each core.
inline Machine described_machine(int cores) {
    return {cores, 32, {{32 << 10, 32}, {512 << 10, 16}, {2 << 20, 6}}};
}

}  // namespace tilewright::core
