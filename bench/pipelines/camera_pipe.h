#pragma once

#include <cstdint>
#include <string>

#include "language.h"

namespace bench {
namespace camera_steps {

/// The sensor's pixels before the picture's first, in x and in y.
constexpr int margin = 16;
constexpr int black_level = 25, white_level = 1023;

inline Expr average(const Expr& a, const Expr& b) {
    const Type wide = a.type().with_bits(2 * a.type().bits());
    return cast(a.type(), (cast(wide, a) + cast(wide, b) + 1) / 2);
}

/// No pixel may be brighter than all four of its nearest neighbours of the same colour.
inline Func suppress_hot_pixels(const Func& raw) {
    const Var x("x"), y("y");
    const Expr brightest =
        max(max(raw(x - 2, y), raw(x + 2, y)), max(raw(x, y - 2), raw(x, y + 2)));
    Func out("denoised");
    out(x, y) = clamp(raw(x, y), 0, brightest);
    return out;
}

/// A channel for each site of the Bayer tile: green and red, and below them blue and green.
inline Func deinterleave(const Func& mosaic) {
    const Var x("x"), y("y"), c("c");
    Func out("sites");
    out(x, y, c) = mux(c, {mosaic(2 * x, 2 * y), mosaic(2 * x + 1, 2 * y), mosaic(2 * x, 2 * y + 1),
                           mosaic(2 * x + 1, 2 * y + 1)});
    return out;
}

/// The inverse of `deinterleave`, for one colour.
inline Func interleave(const std::string& name, const Func& top_left, const Func& top_right,
                       const Func& bottom_left, const Func& bottom_right) {
    const Var x("x"), y("y");
    Func top(name + "_top"), bottom(name + "_bottom"), out(name);
    top(x, y) = select(x % 2 == 0, top_left(x / 2, y), top_right(x / 2, y));
    bottom(x, y) = select(x % 2 == 0, bottom_left(x / 2, y), bottom_right(x / 2, y));
    out(x, y) = select(y % 2 == 0, top(x, y / 2), bottom(x, y / 2));
    return out;
}

/// Interpolates green along the direction in which it changes less. Red and blue are interpolated
/// as differences from green, which vary slowly.
inline Func demosaic(const Func& sites) {
    const Var x("x"), y("y"), c("c");
    const auto stage = [&](const std::string& name, const Expr& value) {
        Func f(name);
        f(x, y) = value;
        return f;
    };
    // `r_gb` is red at the green site of a blue row, and so on.
    const Func g_gr = stage("g_gr", sites(x, y, 0)), r_r = stage("r_r", sites(x, y, 1));
    const Func b_b = stage("b_b", sites(x, y, 2)), g_gb = stage("g_gb", sites(x, y, 3));

    const auto smoother = [](const Expr& left, const Expr& right, const Expr& up,
                             const Expr& down) {
        return select(absd(left, right) < absd(up, down), average(left, right), average(up, down));
    };
    const Func g_r = stage("g_r", smoother(g_gr(x, y), g_gr(x + 1, y), g_gb(x, y - 1), g_gb(x, y)));
    const Func g_b = stage("g_b", smoother(g_gb(x - 1, y), g_gb(x, y), g_gr(x, y), g_gr(x, y + 1)));

    // From the samples of `known` in this tile and in the one at (i, j).
    const auto beside = [&](const Func& green, const Func& known, const Func& green_there, int i,
                            int j) {
        return green(x, y) - average(green_there(x, y), green_there(x + i, y + j)) +
               average(known(x, y), known(x + i, y + j));
    };
    const Func r_gr = stage("r_gr", beside(g_gr, r_r, g_r, -1, 0));
    const Func r_gb = stage("r_gb", beside(g_gb, r_r, g_r, 0, 1));
    const Func b_gr = stage("b_gr", beside(g_gr, b_b, g_b, 0, -1));
    const Func b_gb = stage("b_gb", beside(g_gb, b_b, g_b, 1, 0));

    // From the smoother diagonal of the square between this tile and the one at (i, j).
    const auto diagonal = [&](const Func& green, const Func& known, const Func& green_there, int i,
                              int j) {
        const Expr other = green(x, y) - average(green_there(x + i, y), green_there(x, y + j)) +
                           average(known(x + i, y), known(x, y + j));
        return select(
            absd(known(x, y), known(x + i, y + j)) < absd(known(x + i, y), known(x, y + j)),
            beside(green, known, green_there, i, j), other);
    };
    const Func r_b = stage("r_b", diagonal(g_b, r_r, g_r, -1, 1));
    const Func b_r = stage("b_r", diagonal(g_r, b_b, g_b, 1, -1));

    Func out("demosaiced");
    out(x, y, c) = mux(c, {interleave("red", r_gr, r_r, r_b, r_gb)(x, y),
                           interleave("green", g_gr, g_r, g_b, g_gb)(x, y),
                           interleave("blue", b_gr, b_r, b_b, b_gb)(x, y)});
    return out;
}

/// From the sensor's primaries to the display's. Each row has three weights and an offset, with
/// eight bits of fraction.
inline Func correct_colour(const Func& rgb) {
    const Var x("x"), y("y"), c("c");
    const auto row = [&](int red, int green, int blue, int offset) {
        const auto wide = [&](int channel) { return cast<int>(rgb(x, y, channel)); };
        return cast<int16_t>((red * wide(0) + green * wide(1) + blue * wide(2) + offset) / 256);
    };
    Func out("corrected");
    out(x, y, c) =
        mux(c, {row(451, -118, -77, -900), row(-83, 397, -58, -700), row(-21, -164, 441, -800)});
    return out;
}

/// A gamma of 2 and then an S for contrast, through a table.
inline Func apply_curve(const Func& linear) {
    const Var x("x"), y("y"), c("c");
    // The S is in integers, so that every compiler rounds each entry alike.
    const Expr above_black = cast<float>(max(x - black_level, 0));
    const Expr level = cast<int>(sqrt(above_black * (65536.0f / (white_level - black_level))));
    Func curve("curve"), out("curved");
    curve(x) = saturating_cast<uint8_t>(level * level * (768 - 2 * level) / 65536);
    out(x, y, c) = curve(clamp(cast<int>(linear(x, y, c)), 0, white_level));
    return out;
}

/// Adds the difference from a 1-2-1 blur.
inline Func sharpen(const Func& soft) {
    constexpr int strength_in_32nds = 40;
    const Var x("x"), y("y"), c("c");
    Func blur_y("blur_y"), blur_x("blur_x"), detail("detail"), out("camera_pipe");
    blur_y(x, y, c) = average(average(soft(x, y - 1, c), soft(x, y + 1, c)), soft(x, y, c));
    blur_x(x, y, c) = average(average(blur_y(x - 1, y, c), blur_y(x + 1, y, c)), blur_y(x, y, c));
    detail(x, y, c) = cast<int16_t>(soft(x, y, c)) - cast<int16_t>(blur_x(x, y, c));
    out(x, y, c) = saturating_cast<uint8_t>(cast<int16_t>(soft(x, y, c)) +
                                            detail(x, y, c) * strength_in_32nds / 32);
    return out;
}

}  // namespace camera_steps

/// Develops a Bayer mosaic, whose samples are the top ten bits of a u16, into a planar RGB u8
/// picture. The input has a margin around the output.
inline Func camera_pipe(const ImageParam& input) {
    using namespace camera_steps;
    const Var x("x"), y("y");
    Func raw("raw");
    raw(x, y) = cast<int16_t>(input(x + margin, y + margin) >> 6);
    return sharpen(apply_curve(correct_colour(demosaic(deinterleave(suppress_hot_pixels(raw))))));
}

}  // namespace bench
