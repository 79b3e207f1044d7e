#include <numbers>

#include "program/maths_functions.h"
#include "program/maths_tables.h"

namespace tilewright::core::maths {
namespace {

using std::numbers::pi;

/// x + x^3 P(x^2), given x^2.
Term odd_series(const Term& x, const Term& square, const Table& series) {
    return multiply_add(x * square, polynomial(square, series), x);
}

/// An angle as a count of quarter turns, with the sine and cosine of what is left.
struct Angle {
    /// Only the low bits mean anything.
    Term quarters;
    Term sine;
    Term cosine;

    Term in_even_quarter() const { return equal(quarters & 1, 0); }
};

/// r - count * pi / 2 by Cody and Waite's method, accurate even where nearly every bit cancels.
Term remove_quarters(Term r, Term count) {
    if (r.fuse) {
        for (const double piece : r.pick(half_pi_pieces)) r = multiply_add(count, -piece, r);
        return r;
    }
    // An overflowing product would turn a finite angle into a NaN.
    count = at_most(count, rounding_offset(r));
    // The first two subtractions are exact. What the later ones round away is added back.
    const std::vector<double>& pieces = r.pick(short_half_pi_pieces);
    r = r - (count * pieces[0]) - (count * pieces[1]);
    Term lost = count * -pieces.back();
    for (size_t i = 2; i + 1 < pieces.size(); ++i) {
        const Term part = count * pieces[i];
        lost = lost + ((r - (r - part)) - part);
        r = r - part;
    }
    return r + lost;
}

/// The angle |x|.
Angle reduce(const Term& x) {
    const Term shifted = multiply_add(abs(x), 2 / pi, rounding_offset(x));
    const Term count = shifted - rounding_offset(x);
    // For a huge x the remainder is noise, which must not drive the series out of [-1, 1].
    const Term r = clamp_magnitude(remove_quarters(abs(x), count), 1);
    const Term z = r * r;
    return {bits_of(shifted), odd_series(r, z, sin_series),
            multiply_add(z, polynomial(z, cos_series), 1)};
}

/// Moves a bit to the place of the sign.
Term as_sign(const Term& bits, int bit) {
    return bits << (bits.width() - 1 - bit);
}

/// Up to 1/2 this is asin(|x|). Above, where that grows steep, it is acos(|x|) / 2.
Term folded_asin(const Term& x) {
    const Term is_steep = 0.5 < abs(x);
    const Term z = select(is_steep, multiply_add(abs(x), -0.5, 0.5), x * x);
    return odd_series(select(is_steep, sqrt(z), abs(x)), z, asin_series);
}

/// The angle in the first quadrant with this tangent or, if it is steep, this cotangent.
Term acute_angle(const Term& ratio, const Term& is_steep) {
    const Term angle = odd_series(ratio, ratio * ratio, atan_series);
    return select(is_steep, (pi / 2) - angle, angle);
}

/// An angle as a count of half turns, in the low bits, and what is left.
struct HalfTurns {
    Term count;
    Term rest;
};

HalfTurns remove_half_turns(const Term& x) {
    const Term shifted = multiply_add(x, 1 / pi, rounding_offset(x));
    Term rest = x;
    for (const double piece : x.pick(pi_pieces)) {
        rest = multiply_add(shifted - rounding_offset(x), -piece, rest);
    }
    return {bits_of(shifted), rest};
}

}  // namespace

Term sin(const Term& x) {
    const Angle angle = reduce(x);
    const Term value = select(angle.in_even_quarter(), angle.sine, angle.cosine);
    return flip_sign(value, as_sign(angle.quarters, 1) ^ bits_of(x));
}

Term cos(const Term& x) {
    const Angle angle = reduce(x);
    const Term value = select(angle.in_even_quarter(), angle.cosine, angle.sine);
    return flip_sign(value, as_sign(angle.quarters + 1, 1));
}

Term tan(const Term& x) {
    const Angle angle = reduce(x);
    const Term even = angle.in_even_quarter();
    const Term ratio =
        select(even, angle.sine, angle.cosine) / select(even, angle.cosine, angle.sine);
    return flip_sign(ratio, as_sign(angle.quarters, 0) ^ bits_of(x));
}

Term asin(const Term& x) {
    const Term folded = folded_asin(x);
    return flip_sign(select(0.5 < abs(x), multiply_add(folded, -2, pi / 2), folded), bits_of(x));
}

Term acos(const Term& x) {
    const Term folded = flip_sign(folded_asin(x), bits_of(x));
    const Term steep = multiply_add(folded, 2, select(x < 0, pi, x.number(0)));
    return select(0.5 < abs(x), steep, (pi / 2) - folded);
}

Term atan(const Term& x) {
    const Term is_steep = 1 < abs(x);
    return flip_sign(acute_angle(select(is_steep, 1 / abs(x), abs(x)), is_steep), bits_of(x));
}

Term atan2(const Term& y, const Term& x) {
    const Term rise = abs(y);
    const Term run = abs(x);
    const Term is_steep = run < rise;
    const Term quotient = select(is_steep, run, rise) / select(is_steep, rise, run);
    // Two zeros count as flat, and two infinities as diagonal.
    const Term ratio = select(equal(rise, run), select(equal(run, 0), run, 1), quotient);
    const Term angle = acute_angle(ratio, is_steep);
    const Term points_right = equal(bits_of(x), bits_of(run));
    return flip_sign(select(points_right, angle, pi - angle), bits_of(y));
}

Term fast_sin(const Term& x) {
    const auto [count, r] = remove_half_turns(x);
    return flip_sign(odd_series(r, r * r, fast_sin_series), as_sign(count, 0));
}

Term fast_cos(const Term& x) {
    const auto [count, r] = remove_half_turns(x);
    const Term z = r * r;
    return flip_sign(multiply_add(z, polynomial(z, fast_cos_series), 1), as_sign(count, 0));
}

}  // namespace tilewright::core::maths
