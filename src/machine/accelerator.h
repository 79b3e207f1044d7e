// Accelerators that compute only on what has been copied into their scratchpads.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tilewright/error.h"
#include "tilewright/type.h"

namespace tilewright::core {

/// The part that an array plays in a layer. What a layer computes counts among its outputs.
enum class Holds : uint8_t { inputs, weights, outputs };
constexpr std::string_view holds_names[] = {"inputs", "weights", "outputs"};

struct Scratchpad {
    std::vector<Holds> holds;
    int64_t bytes = 0;

    /// "inputs", or "inputs+weights".
    std::string label() const;
};

/// The sizes that a tile may have along one axis, besides all of it.
struct TileRule {
    int minimum = 1;
    int step = 1;
};

struct Accelerator {
    std::string name;
    Type element;
    /// In a scratchpad, the channel axis takes a multiple of this many elements.
    int alignment = 1;
    bool is_double_buffered = false;
    /// Each part has just one.
    std::vector<Scratchpad> scratchpads = {};
    double dma_gigabytes_per_second = 0;
    double dma_setup_nanoseconds = 0;
    /// A multiply-add is one.
    double operations_per_nanosecond = 0;
    /// By the name of an axis.
    std::map<std::string, TileRule> tile_rules = {};

    int scratchpad_for(Holds part) const;
    /// What it keeps and moves in place of a value of `type`.
    Type held_type(Type type) const;
};

const std::vector<Accelerator>& built_in_accelerators();

/// Gives nothing for the text of a CPU. docs/accelerators.md has the format.
std::optional<Accelerator> parse_accelerator(std::string_view text, const std::string& file);
std::string print_accelerator(const Accelerator& accelerator);

/// Takes what `find_description` does, and gives nothing unless that is an accelerator.
std::optional<Accelerator> find_accelerator(const std::string& name_or_path);

}  // namespace tilewright::core
