// Floating-point operations that Hexagon v66 lacks, rounded to nearest with ties to even.
#pragma once

#include "runtime/freestanding.h"

namespace tilewright::runtime::soft {

__extension__ using Bits = unsigned __int128;

/// A finite double is its significand times two to its exponent.
struct Real {
    bool is_negative;
    Bits significand;
    int exponent;
};

inline int length_of(Bits value) {
    const auto high = static_cast<uint64_t>(value >> 64);
    if (high != 0) return 128 - __builtin_clzll(high);
    return value == 0 ? 0 : 64 - __builtin_clzll(static_cast<uint64_t>(value));
}

inline Real with_length(Real x, int bits) {
    const int shift = bits - length_of(x.significand);
    return {x.is_negative, x.significand << shift, x.exponent - shift};
}

/// The lowest bit of the result records whether any was lost.
inline Bits shifted_down(Bits value, int count) {
    if (count >= 128) return value != 0 ? 1 : 0;
    return (value >> count) | ((value >> count) << count != value ? 1 : 0);
}

inline bool sign_of(double x) {
    return __builtin_bit_cast(int64_t, x) < 0;
}

inline double with_sign(bool is_negative, double size) {
    return is_negative ? -size : size;
}

inline bool is_ordinary(double x) {
    return x != 0 && __builtin_fabs(x) < __builtin_inf();
}

/// With a significand of 53 bits. `x` is ordinary.
inline Real unpacked(double x) {
    const auto bits = __builtin_bit_cast(uint64_t, x);
    const int field = static_cast<int>(bits >> 52) & 0x7ff;
    const uint64_t fraction = bits & ((uint64_t{1} << 52) - 1);
    return with_length({sign_of(x), field == 0 ? fraction : fraction | (uint64_t{1} << 52),
                        (field == 0 ? 1 : field) - 1075},
                       53);
}

inline double packed(Real x) {
    if (x.significand == 0) return 0;
    const int last = static_cast<int>(larger(x.exponent + length_of(x.significand) - 53, -1074));
    if (last > 971) return with_sign(x.is_negative, __builtin_inf());
    const int shift = last - 2 - x.exponent;
    const auto quarters = static_cast<uint64_t>(shift > 0 ? shifted_down(x.significand, shift)
                                                          : x.significand << -shift);
    // The leading bit, and any carry, add themselves to the exponent's field.
    const uint64_t rounded = (quarters + 1 + ((quarters >> 2) & 1)) >> 2;
    const uint64_t bits = (static_cast<uint64_t>(last + 1074) << 52) + rounded;
    return with_sign(x.is_negative, __builtin_bit_cast(double, bits));
}

inline Real exact_product(double a, double b) {
    const Real x = unpacked(a);
    const Real y = unpacked(b);
    return {x.is_negative != y.is_negative, x.significand * y.significand, x.exponent + y.exponent};
}

inline double multiply(double a, double b) {
    if (is_ordinary(a) && is_ordinary(b)) return packed(exact_product(a, b));
    const bool has_zero = a == 0 || b == 0;
    if (__builtin_isnan(a) || __builtin_isnan(b) ||
        (has_zero && (__builtin_isinf(a) || __builtin_isinf(b))))
        return __builtin_nan("");
    return with_sign(sign_of(a) != sign_of(b), has_zero ? 0 : __builtin_inf());
}

inline double divide(double a, double b) {
    if (!is_ordinary(b) && !__builtin_isnan(b))
        return multiply(a, with_sign(sign_of(b), b == 0 ? __builtin_inf() : 0));
    if (!is_ordinary(a) || !is_ordinary(b)) return multiply(a, b);
    const Real x = unpacked(a);
    const Real y = unpacked(b);
    constexpr int steps = 57;
    const auto divisor = static_cast<uint64_t>(y.significand);
    auto rest = static_cast<uint64_t>(x.significand);
    uint64_t quotient = 0;
    for (int step = 0; step < steps; ++step) {
        const bool goes = rest >= divisor;
        quotient = (2 * quotient) + (goes ? 1 : 0);
        rest = 2 * (goes ? rest - divisor : rest);
    }
    return packed({x.is_negative != y.is_negative, quotient | (rest != 0 ? 1 : 0),
                   x.exponent - y.exponent - steps + 1});
}

inline double multiply_add(double a, double b, double c) {
    if (!is_ordinary(a) || !is_ordinary(b)) return multiply(a, b) + c;
    if (!is_ordinary(c)) return c == 0 ? multiply(a, b) : c;
    const Real product = with_length(exact_product(a, b), 126);
    const Real addend = with_length(unpacked(c), 126);
    const bool leads = product.exponent != addend.exponent
                           ? product.exponent > addend.exponent
                           : product.significand > addend.significand;
    Real sum = leads ? product : addend;
    const Real other = leads ? addend : product;
    const Bits aligned = shifted_down(other.significand, sum.exponent - other.exponent);
    sum.significand += sum.is_negative == other.is_negative ? aligned : -aligned;
    return packed(sum);
}

inline double square_root(double a) {
    if (a < 0) return __builtin_nan("");
    if (!is_ordinary(a)) return a;
    Real x = unpacked(a);
    x = with_length(x, 113 + (x.exponent & 1));
    Bits root = 0;
    for (Bits bit = Bits{1} << 114; bit != 0; bit >>= 2) {
        const bool goes = x.significand >= root + bit;
        if (goes) x.significand -= root + bit;
        root = (root >> 1) + (goes ? bit : 0);
    }
    return packed({false, root | (x.significand != 0 ? 1 : 0), x.exponent / 2});
}

inline double nearest(double a) {
    // From here on every double is whole.
    constexpr double whole = 0x1p52;
    const double size = __builtin_fabs(a);
    return size < whole ? with_sign(sign_of(a), (size + whole) - whole) : a;
}

inline double floor(double a) {
    const double near = nearest(a);
    return near > a ? near - 1 : near;
}

inline double ceil(double a) {
    return -floor(-a);
}

inline double truncate(double a) {
    return with_sign(sign_of(a), floor(__builtin_fabs(a)));
}

}  // namespace tilewright::runtime::soft
