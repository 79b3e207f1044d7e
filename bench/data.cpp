#include "data.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <span>

namespace bench {
namespace {

using tilewright::Buffer;

template <typename T>
std::span<T> view(const Buffer<>& buffer) {
    return {static_cast<T*>(buffer.data()), buffer.size_in_bytes() / sizeof(T)};
}

bool holds_floats(const Buffer<>& buffer) {
    return buffer.type() == tilewright::Float(32);
}

std::string coordinates_of(size_t element, const Buffer<>& buffer) {
    std::string text;
    for (int d = 0; d < buffer.dimensions(); ++d) {
        text += fmt::format("{}{}", d == 0 ? "" : ", ", element % buffer.dim(d).extent());
        element /= buffer.dim(d).extent();
    }
    return text;
}

template <typename T, typename Close>
std::optional<std::string> first_not(const Close& close, const Buffer<>& actual,
                                     const Buffer<>& expected) {
    const std::span values = view<T>(actual);
    const auto [got, wanted] = std::ranges::mismatch(values, view<T>(expected), close);
    if (got == values.end()) return std::nullopt;
    return fmt::format("({}) is {}, not {}", coordinates_of(got - values.begin(), actual), *got,
                       *wanted);
}

}  // namespace

void fill_randomly(const Buffer<>& buffer) {
    std::mt19937 bits;  // NOLINT(bugprone-random-generator-seed): every run gets the same input.
    if (holds_floats(buffer)) {
        for (float& value : view<float>(buffer)) value = ((bits() >> 8) + 1) * 0x1p-24f;
    } else {
        std::ranges::generate(view<uint8_t>(buffer), bits);
    }
}

void spoil(const Buffer<>& buffer, const Buffer<>& expected) {
    if (holds_floats(buffer)) {
        std::ranges::fill(view<float>(buffer), NAN);
    } else {
        std::ranges::transform(view<uint8_t>(expected), view<uint8_t>(buffer).begin(),
                               [](uint8_t byte) { return ~byte; });
    }
}

std::optional<std::string> first_difference(const Buffer<>& actual, const Buffer<>& expected,
                                            float tolerance, int integer_tolerance) {
    if (holds_floats(actual)) {
        const auto close = [&](float got, float wanted) {
            return std::abs(got - wanted) <= tolerance * std::max(1.0f, std::abs(wanted));
        };
        return first_not<float>(close, actual, expected);
    }
    const auto close = [&](int got, int wanted) {
        return std::abs(got - wanted) <= integer_tolerance;
    };
    return actual.type().bytes() == 1 ? first_not<uint8_t>(close, actual, expected)
                                      : first_not<uint16_t>(close, actual, expected);
}

}  // namespace bench
