#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>
#include <vector>

#include "ir/scalar.h"

namespace tilewright::core::fuzz {

/// Choices that follow from the seed alone. The standard's distributions differ between libraries.
class Random {
public:
    explicit Random(uint64_t seed) : engine_(seed) {}

    uint64_t bits() { return engine_(); }
    /// Both ends are included.
    int between(int lo, int hi) { return lo + static_cast<int>(bits() % (hi - lo + 1)); }
    bool percent(int chance) { return between(0, 99) < chance; }

    template <typename Choices>
    auto pick(const Choices& choices) {
        return *std::next(std::begin(choices), bits() % std::size(choices));
    }
    template <typename T>
    T pick(std::initializer_list<T> choices) {
        return pick<std::initializer_list<T>>(choices);
    }
    template <typename T>
    void shuffle(std::vector<T>& items) {
        for (size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[bits() % i]);
    }

    /// `special_percent` of the values lie at the edges of the type: its limits, NaN, and so on.
    Scalar scalar(Type type, int special_percent);

private:
    std::mt19937_64 engine_;
};

}  // namespace tilewright::core::fuzz
