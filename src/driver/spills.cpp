#include "driver/spills.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <sstream>

namespace tilewright::core {
namespace {

constexpr int fewest_spills = 2;
/// Of a loop's instructions.
constexpr double least_stack_share = 0.1;
constexpr int narrowest_vector_bytes = 16;

/// From `marker`'s end to the next space or quote. Empty if there is no marker.
std::string word_after(const std::string& line, std::string_view marker) {
    const size_t at = line.find(marker);
    if (at == std::string::npos) return "";
    const size_t start = std::min(line.find_first_not_of('"', at + marker.size()), line.size());
    return line.substr(start, line.find_first_of(" \t\":", start) - start);
}

void count_instruction(const std::string& line, SpillingLoop& loop) {
    ++loop.instructions;
    // As "# 64-byte Spill" or "# 64-byte Folded Reload".
    const size_t size = line.find("-byte ");
    if (size == std::string::npos) return;
    if (std::strtol(&line[line.rfind(' ', size) + 1], nullptr, 10) < narrowest_vector_bytes) return;
    ++(line.find("Spill", size) != std::string::npos ? loop.spills : loop.reloads);
}

}  // namespace

std::vector<SpillingLoop> find_spilling_loops(std::string_view assembly) {
    // By the label of the header, which need not be a loop's first block. Only innermost loops
    // get a name.
    std::map<std::string, SpillingLoop> loops;
    SpillingLoop* current = nullptr;
    std::string label;
    std::string name;
    std::istringstream lines{std::string(assembly)};
    for (std::string line; std::getline(lines, line);) {
        if (line.starts_with(".LBB") || line.starts_with("# %bb.")) {
            label = word_after(line, ".L");
            name = word_after(line.substr(1), "# %");
            current = nullptr;
        }
        if (line.find("This Inner Loop Header") != std::string::npos) {
            current = &loops[label];
            current->name = name;
        } else if (const std::string header = word_after(line, "in Loop: Header=");
                   !header.empty()) {
            current = &loops[header];
        } else if (current != nullptr && line.starts_with('\t') && !line.starts_with("\t.")) {
            count_instruction(line, *current);
        }
    }
    std::vector<SpillingLoop> spilling;
    for (const auto& [header, loop] : loops) {
        if (!loop.name.empty() && loop.spills >= fewest_spills &&
            loop.spills + loop.reloads >= least_stack_share * loop.instructions) {
            spilling.push_back(loop);
        }
    }
    return spilling;
}

}  // namespace tilewright::core
