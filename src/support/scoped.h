#pragma once

#include <utility>

namespace tilewright::core {

/// Gives a variable another value until the end of the scope.
template <typename T>
class Scoped {
public:
    Scoped(T& variable, T value)
        : variable_(variable), saved_(std::exchange(variable, std::move(value))) {}
    ~Scoped() { variable_ = std::move(saved_); }
    Scoped(const Scoped&) = delete;
    Scoped& operator=(const Scoped&) = delete;

private:
    T& variable_;
    T saved_;
};

}  // namespace tilewright::core
