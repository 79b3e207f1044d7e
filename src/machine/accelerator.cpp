#include "machine/accelerator.h"

#include <algorithm>

#include "machine/machine_description.h"

namespace tilewright::core {

std::string Scratchpad::label() const {
    std::string text;
    for (const Holds part : holds)
        text.append(text.empty() ? "" : "+").append(holds_names[static_cast<int>(part)]);
    return text;
}

int Accelerator::scratchpad_for(Holds part) const {
    const auto found = std::ranges::find_if(scratchpads, [&](const Scratchpad& one) {
        return std::ranges::count(one.holds, part) > 0;
    });
    return static_cast<int>(found - scratchpads.begin());
}

Type Accelerator::held_type(Type type) const {
    if (type.is_float())
        return element.is_float() && type.bits() == element.bits() ? type : element;
    const int bits = 8 * std::max(type.bytes(), element.bytes());
    return type.is_int() ? Int(bits) : UInt(bits);
}

const std::vector<Accelerator>& built_in_accelerators() {
    using enum Holds;
    constexpr int64_t kibibyte = 1024;
    static const std::vector<Accelerator> accelerators = {
        {.name = "smv",
         .element = Float(16),
         .alignment = 8,
         .scratchpads = {{{inputs}, 32 * kibibyte},
                         {{weights}, 32 * kibibyte},
                         {{outputs}, 32 * kibibyte}},
         .dma_gigabytes_per_second = 25.6,
         .dma_setup_nanoseconds = 100,
         .operations_per_nanosecond = 256},
        {.name = "npu-shared",
         .element = Float(16),
         .alignment = 16,
         .is_double_buffered = true,
         .scratchpads = {{{inputs, weights, outputs}, 512 * kibibyte}},
         .dma_gigabytes_per_second = 25.6,
         .dma_setup_nanoseconds = 100,
         .operations_per_nanosecond = 1024,
         .tile_rules = {{"c", {16, 16}}, {"ci", {16, 16}}}},
    };
    return accelerators;
}

std::optional<Accelerator> find_accelerator(const std::string& name_or_path) {
    if (is_machine_path(name_or_path))
        return parse_accelerator(read_machine_text(name_or_path), name_or_path);
    const auto found = std::ranges::find(built_in_accelerators(), name_or_path, &Accelerator::name);
    return found == built_in_accelerators().end() ? std::nullopt : std::optional(*found);
}

}  // namespace tilewright::core
