#include <cmath>
#include <limits>
#include <numbers>

#include "program/maths_functions.h"
#include "program/maths_tables.h"

namespace tilewright::core::maths {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
/// Past this, exp(-x) is lost beside exp(x) in either precision.
constexpr double one_sided = 20;

/// A number of twice the precision, as a sum in which `low` is far smaller.
struct Sum {
    Term high;
    Term low;
};

/// `a` is zero, or at least as large as `b`.
Sum exact_sum(const Term& a, const Term& b) {
    const Term high = a + b;
    return {high, (a - high) + b};
}

/// Veltkamp's split, into halves whose products are exact.
Sum halves(const Term& x) {
    const Term scaled = x * (std::ldexp(1, (x.fraction_bits() / 2) + 1) + 1);
    const Term high = scaled - (scaled - x);
    return {high, x - high};
}

Sum exact_product(const Term& a, const Term& b) {
    const Term high = a * b;
    if (a.fuse) return {high, multiply_add(a, b, -high)};
    const auto [a1, a0] = halves(a);
    const auto [b1, b0] = halves(b);
    return {high, ((a1 * b1) - high) + (a1 * b0) + (a0 * b1) + (a0 * b0)};
}

Sum product(const Sum& a, const Term& b) {
    const auto [high, low] = exact_product(a.high, b);
    return {high, multiply_add(a.low, b, low)};
}

/// The number 2^n * (1 + excess).
struct Exponential {
    /// The low bits hold n plus twice the exponent bias.
    Term biased;
    Term excess;

    /// Scales in two steps, so that the result may overflow or be denormal.
    Term times_two_to(int power) const {
        const Term total = power == 0 ? biased : biased + power;
        const Term half = total >> 1;
        const int shift = excess.fraction_bits();
        return (excess + 1) * float_of(half << shift) * float_of((total - half) << shift);
    }

    /// Accurate near zero. 2^n must be a normal number.
    Term minus_one() const {
        const Term scale = float_of((biased - excess.exponent_bias()) << excess.fraction_bits());
        return multiply_add(scale, excess, scale - 1);
    }
};

/// exp(x + correction), from x = n log(2) + r.
Exponential exponential(const Term& x, const std::optional<Term>& correction = std::nullopt) {
    const double saturated = (x.exponent_bias() + x.fraction_bits() + 2) * std::numbers::ln2;
    const Term bounded = clamp_magnitude(x, saturated);
    const double offset = rounding_offset(x) + (2 * x.exponent_bias());
    const Term shifted = multiply_add(bounded, std::numbers::log2e, offset);
    const Term n = shifted - offset;
    Term r = bounded;
    for (const double piece : x.pick(log_two_pieces)) r = multiply_add(n, -piece, r);
    if (correction) r = r + *correction;
    return {bits_of(shifted), multiply_add(r * r, polynomial(r, exp_series), r)};
}

/// The number 2^exponent * mantissa, with the mantissa between sqrt(1/2) and sqrt(2).
struct Factors {
    Term exponent;
    Term mantissa;
};

/// `x` is a normal number, and has been multiplied by two to the power `scaling`.
Factors factorise_normal(const Term& x, const Term& scaling) {
    const int shift = x.fraction_bits();
    const double unit = std::ldexp(1, shift);
    const Term least = bits_of(x.number(std::numbers::sqrt2 / 2));
    // The sum carries into the exponent just when the mantissa reaches sqrt(2).
    const Term bits = bits_of(x) + (bits_of(x.number(1)) - least);
    const Term biased = float_of((bits >> shift) | bits_of(x.number(unit)));
    return {biased - (scaling + (unit + x.exponent_bias())), float_of((bits & (unit - 1)) + least)};
}

/// Both are finite for any `x`, but mean something only if it is positive and finite.
Factors factorise(const Term& x) {
    const int shift = x.fraction_bits();
    const Term denormal = x < std::ldexp(1, 1 - x.exponent_bias());
    return factorise_normal(select(denormal, x * std::ldexp(1, shift), x),
                            select(denormal, shift, x.number(0)));
}

/// 2 atanh(s) - 2s. An f64 power magnifies its error some 700 times, so there it needs a low part.
Sum atanh_tail(const Term& s) {
    constexpr double two_thirds = 2.0 / 3;
    constexpr double two_thirds_low = 0x1p-53 / 3;
    const Term z = s * s;
    const Term rest = polynomial(z, long_log_series);
    if (s.is_f32()) return {s * z * multiply_add(z, rest, two_thirds), s.number(0)};
    const Sum cube = product(exact_product(s, s), s);
    const Sum factor = exact_sum(s.number(two_thirds), multiply_add(z, rest, two_thirds_low));
    const auto [high, low] = product(cube, factor.high);
    return {high, multiply_add(cube.high, factor.low, low)};
}

Sum long_log(const Term& x) {
    const auto [exponent, mantissa] = factorise(x);
    const Term f = mantissa - 1;
    const Sum divisor = exact_sum(x.number(2), f);
    const Term s = f / divisor.high;
    const Sum back = product(divisor, s);
    const Term remainder = (f - back.high) - back.low;
    // The error of s is remainder / (2 + f), and the slope of 2 atanh(s) is 2 / (1 - s^2). Their
    // product comes to remainder / (1 + s).
    const Term correction = remainder / (s + 1);

    const std::vector<double>& log_two = x.pick(log_two_pieces);
    const Sum tail = atanh_tail(s);
    const Sum head = exact_sum(exponent * log_two[0], s + s);
    const Sum all = exact_sum(head.high, tail.high);
    const Term low = multiply_add(exponent, log_two[1], tail.low + correction);
    return exact_sum(all.high, low + (head.low + all.low));
}

/// `base` is not negative. The error of the logarithm is magnified by the size of the result's
/// exponent, so it is carried in twice the precision.
Term positive_power(const Term& base, const Term& y) {
    // Any base but 1 has overflowed or vanished by this power.
    const Term bounded = clamp_magnitude(y, 0x1p70);
    const auto [high, low] = product(long_log(base), bounded);
    const Term extreme = y * select(equal(base, 0), -infinity, base);
    const Term argument = select((0 < base) & (base < infinity), high, extreme);
    // A large low part goes with a saturated high part, and must not undo it.
    return exponential(argument, clamp_magnitude(low, 0.25)).times_two_to(0);
}

/// log(1 + u) for u >= 0. The second term restores what the sum rounded away.
Term log_of_one_plus(const Term& u) {
    const Term sum = u + 1;
    return log(sum) + select(sum < infinity, (u - (sum - 1)) / sum, 0);
}

/// log(1 + u), where 1 + u tends to 2x. For a huge `x`, `u` may have overflowed.
Term inverse_hyperbolic(const Term& x, const Term& u) {
    const Term is_huge = 0x1p60 < x;
    return log_of_one_plus(select(is_huge, x, u)) + select(is_huge, std::numbers::ln2, x.number(0));
}

}  // namespace

Term exp(const Term& x) {
    return exponential(x).times_two_to(0);
}

Term log(const Term& x) {
    // log(1 + f) is 2 atanh(s), whose leading term 2s is f - s f. That keeps the rounding error of
    // s out of the largest part.
    const auto [exponent, mantissa] = factorise(x);
    const Term f = mantissa - 1;
    const Term s = f / (mantissa + 1);
    const Term z = s * s;
    const Term near_one = multiply_add(s, multiply_add(z, polynomial(z, log_series), -f), f);
    const Term finite = multiply_add(exponent, std::numbers::ln2, near_one);
    return select(0 < x, select(x < infinity, finite, x),
                  select(equal(x, 0), x.number(-infinity), not_a_number));
}

Term pow(const Term& x, const Term& y) {
    if (y.expr == y.number(2).expr) return x * x;
    const Term magnitude = positive_power(abs(x), y);
    const Term half = y * 0.5;
    const Term is_odd = equal(trunc(y), y) & unequal(trunc(half), half);
    const Term is_complex = unequal(trunc(y), y) & (x < 0) & (-infinity < x);
    const Term real = select(is_odd, flip_sign(magnitude, bits_of(x)), magnitude);
    return select(equal(x, 1) | equal(y, 0), 1, select(is_complex, not_a_number, real));
}

Term sinh(const Term& x) {
    const Exponential growth = exponential(abs(x));
    const Term e = growth.minus_one();
    const Term small = (e + (e / (e + 1))) * 0.5;
    return flip_sign(select(abs(x) < one_sided, small, growth.times_two_to(-1)), bits_of(x));
}

Term cosh(const Term& x) {
    const Term half = exponential(abs(x)).times_two_to(-1);
    return half + (0.25 / half);
}

Term tanh(const Term& x) {
    const Term e = exponential(at_most(abs(x), one_sided) * 2).minus_one();
    return flip_sign(e / (e + 2), bits_of(x));
}

Term asinh(const Term& x) {
    const Term square = x * x;
    const Term u = abs(x) + (square / (sqrt(square + 1) + 1));
    return flip_sign(inverse_hyperbolic(abs(x), u), bits_of(x));
}

Term acosh(const Term& x) {
    const Term t = x - 1;
    return select(x < 1, not_a_number, inverse_hyperbolic(x, t + sqrt(multiply_add(t, t, t + t))));
}

Term atanh(const Term& x) {
    const Term a = abs(x);
    return flip_sign(log_of_one_plus((a + a) / (1 - a)) * 0.5, bits_of(x));
}

Term erf(const Term& x) {
    const Term near = multiply_add(abs(x), polynomial(x * x, erf_series), abs(x));
    const Term far = 1 - exp(polynomial(at_most(abs(x), 4) - 1, erf_tail_series));
    return flip_sign(select(abs(x) < 1, near, far), bits_of(x));
}

Term fast_exp(const Term& x) {
    // Keeps n from -127 to 128, whose powers of two come out as 0 and infinity.
    const Term bounded = at_least(at_most(x, 88.7), -88);
    const double offset = rounding_offset(x) + x.exponent_bias();
    const Term shifted = multiply_add(bounded, std::numbers::log2e, offset);
    Term r = bounded;
    for (const double piece : x.pick(log_two_pieces)) r = multiply_add(shifted - offset, -piece, r);
    return multiply_add(r, polynomial(r, fast_exp_series), 1) *
           float_of(bits_of(shifted) << x.fraction_bits());
}

Term fast_log(const Term& x) {
    const auto [exponent, mantissa] = factorise_normal(x, x.number(0));
    const Term f = mantissa - 1;
    const Term near_one = multiply_add(f * f, polynomial(f, fast_log_series), f);
    // The bits of a NaN vary, so they must not reach the result.
    return select(equal(x, x), multiply_add(exponent, std::numbers::ln2, near_one), x);
}

Term fast_pow(const Term& x, const Term& y) {
    return select(equal(x, 0), 0, fast_exp(fast_log(x) * y));
}

}  // namespace tilewright::core::maths
