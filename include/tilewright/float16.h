#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace tilewright {

/// A float of 16 bits, for the elements of buffers and the values of parameters. Every conversion
/// and operation rounds once, to nearest with ties to even.
template <int FractionBits>
class SmallFloat {
public:
    static constexpr int mantissa_bits = FractionBits;
    static constexpr uint16_t sign_mask = 0x8000;
    static constexpr uint16_t mantissa_mask = (1 << FractionBits) - 1;
    static constexpr uint16_t exponent_mask = 0x7fff - mantissa_mask;

    SmallFloat() = default;
    explicit SmallFloat(double value) : bits_(encode(value)) {}
    explicit SmallFloat(float value) : bits_(encode(value)) {}
    explicit SmallFloat(int value) : bits_(encode(value)) {}

    explicit operator double() const { return is_negative() ? -magnitude() : magnitude(); }
    explicit operator float() const { return static_cast<float>(wide()); }
    explicit operator int() const { return static_cast<int>(wide()); }

    static SmallFloat make_from_bits(uint16_t bits) {
        SmallFloat result;
        result.bits_ = bits;
        return result;
    }
    static SmallFloat make_zero() { return {}; }
    static SmallFloat make_negative_zero() { return make_from_bits(sign_mask); }
    static SmallFloat make_infinity() { return make_from_bits(exponent_mask); }
    static SmallFloat make_negative_infinity() { return -make_infinity(); }
    static SmallFloat make_nan() { return make_from_bits(quiet_nan); }

    uint16_t to_bits() const { return bits_; }
    bool is_nan() const { return (bits_ & ~sign_mask) > exponent_mask; }
    bool is_infinity() const { return (bits_ & ~sign_mask) == exponent_mask; }
    bool is_negative() const { return (bits_ & sign_mask) != 0; }
    bool is_zero() const { return (bits_ & ~sign_mask) == 0; }

    SmallFloat operator-() const { return make_from_bits(bits_ ^ sign_mask); }
    SmallFloat operator+(SmallFloat b) const { return SmallFloat(wide() + b.wide()); }
    SmallFloat operator-(SmallFloat b) const { return SmallFloat(wide() - b.wide()); }
    SmallFloat operator*(SmallFloat b) const { return SmallFloat(wide() * b.wide()); }
    SmallFloat operator/(SmallFloat b) const { return SmallFloat(wide() / b.wide()); }
    SmallFloat& operator+=(SmallFloat b) { return *this = *this + b; }
    SmallFloat& operator-=(SmallFloat b) { return *this = *this - b; }
    SmallFloat& operator*=(SmallFloat b) { return *this = *this * b; }
    SmallFloat& operator/=(SmallFloat b) { return *this = *this / b; }

    bool operator==(SmallFloat b) const { return wide() == b.wide(); }
    bool operator!=(SmallFloat b) const { return wide() != b.wide(); }
    bool operator<(SmallFloat b) const { return wide() < b.wide(); }
    bool operator>(SmallFloat b) const { return wide() > b.wide(); }
    bool operator<=(SmallFloat b) const { return wide() <= b.wide(); }
    bool operator>=(SmallFloat b) const { return wide() >= b.wide(); }

private:
    static constexpr int lowest_exponent = 2 - (1 << (14 - FractionBits));
    static constexpr uint16_t quiet_nan = exponent_mask | (1 << (FractionBits - 1));

    static uint16_t encode(double value) {
        const int sign = std::signbit(value) ? sign_mask : 0;
        if (std::isnan(value)) return static_cast<uint16_t>(sign | quiet_nan);
        const double size = (std::min)(std::fabs(value), 0x1p128);
        const int exponent = (std::max)(std::ilogb(size), lowest_exponent);
        // The leading one, and a carry out of the fraction, add to the exponent's field.
        const auto steps = static_cast<int>(std::rint(std::ldexp(size, FractionBits - exponent)));
        const int bits = ((exponent - lowest_exponent) << FractionBits) + steps;
        return static_cast<uint16_t>(sign | (std::min)(bits, int{exponent_mask}));
    }

    double magnitude() const {
        if (is_nan()) return std::numeric_limits<double>::quiet_NaN();
        if (is_infinity()) return std::numeric_limits<double>::infinity();
        const int above_lowest = (std::max)(((bits_ & exponent_mask) >> FractionBits) - 1, 0);
        const int steps = (bits_ & ~sign_mask) - (above_lowest << FractionBits);
        return std::ldexp(steps, lowest_exponent + above_lowest - FractionBits);
    }

    double wide() const { return static_cast<double>(*this); }

    uint16_t bits_ = 0;
};

/// IEEE half precision.
using float16_t = SmallFloat<10>;
/// The upper half of a `float`.
using bfloat16_t = SmallFloat<7>;

}  // namespace tilewright
