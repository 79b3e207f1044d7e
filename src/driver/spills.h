#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tilewright::core {

/// An innermost loop that keeps vectors on the stack for want of registers.
struct SpillingLoop {
    /// The loop's variable, as "stage.axis", perhaps with more after it.
    std::string name;
    int instructions = 0;
    int spills = 0;
    int reloads = 0;
};

/// Reads LLVM's comments in annotated assembly. Loops that only reload what does not change, or in
/// which the stack's share is small, are left out.
std::vector<SpillingLoop> find_spilling_loops(std::string_view assembly);

}  // namespace tilewright::core
