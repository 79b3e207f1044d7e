#pragma once

#include <random>
#include <vector>

namespace tilewright::core {

/// The same choices on every run and with every standard library.
class Dice {
public:
    explicit Dice(unsigned seed) : engine_(seed) {}

    int between(int lo, int hi) { return lo + static_cast<int>(engine_() % (hi - lo + 1)); }
    template <typename T>
    T pick(const std::vector<T>& choices) {
        return choices[engine_() % choices.size()];
    }

private:
    std::mt19937 engine_;
};

}  // namespace tilewright::core
