// What the parts of the runtime that are also built for Hexagon use in place of the standard
// library, whose headers do not exist there.
#pragma once

#include <stddef.h>  // NOLINT(modernize-deprecated-headers)
#include <stdint.h>  // NOLINT(modernize-deprecated-headers)

namespace tilewright::runtime {

template <typename T>
class Span {
public:
    Span() = default;
    Span(T* first, int64_t count) : first_(first), count_(static_cast<size_t>(count)) {}
    template <typename Container, typename = decltype(Container().data())>
    Span(Container& all) : first_(all.data()), count_(all.size()) {}

    T* begin() const { return first_; }
    T* end() const { return first_ + count_; }
    size_t size() const { return count_; }

private:
    T* first_ = nullptr;
    size_t count_ = 0;
};

constexpr int64_t larger(int64_t a, int64_t b) {
    return a < b ? b : a;
}

constexpr int64_t magnitude(int64_t value) {
    return larger(value, -value);
}

}  // namespace tilewright::runtime
