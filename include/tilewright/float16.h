#pragma once

#include <cstdint>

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

    // Built-ins, since <cmath> and <algorithm> would add a sixth to the time that users' files take
    // to compile.
    static uint16_t encode(double value) {
        const int sign = __builtin_signbit(value) != 0 ? sign_mask : 0;
        if (__builtin_isnan(value) != 0) return static_cast<uint16_t>(sign | quiet_nan);
        const double size = __builtin_fmin(__builtin_fabs(value), 0x1p128);
        const int own = __builtin_ilogb(size);
        const int exponent = own < lowest_exponent ? lowest_exponent : own;
        // The leading one, and a carry out of the fraction, add to the exponent's field.
        const auto steps =
            static_cast<int>(__builtin_rint(__builtin_ldexp(size, FractionBits - exponent)));
        const int bits = ((exponent - lowest_exponent) << FractionBits) + steps;
        return static_cast<uint16_t>(sign | (bits < exponent_mask ? bits : exponent_mask));
    }

    double magnitude() const {
        if (is_nan()) return __builtin_nan("");
        if (is_infinity()) return __builtin_inf();
        const int field = (bits_ & exponent_mask) >> FractionBits;
        const int above_lowest = field == 0 ? 0 : field - 1;
        const int steps = (bits_ & ~sign_mask) - (above_lowest << FractionBits);
        return __builtin_ldexp(steps, lowest_exponent + above_lowest - FractionBits);
    }

    double wide() const { return static_cast<double>(*this); }

    uint16_t bits_ = 0;
};

/// IEEE half precision.
using float16_t = SmallFloat<10>;
/// The upper half of a `float`.
using bfloat16_t = SmallFloat<7>;

}  // namespace tilewright
