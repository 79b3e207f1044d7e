#include "test_card.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace {

using Colour = std::array<float, 3>;

constexpr int width = 1920;
constexpr int height = 1080;
constexpr float pi = std::numbers::pi_v<float>;
/// How many pixels an edge takes to fade.
constexpr float softness = 6;

constexpr Colour slate = {0.24F, 0.28F, 0.34F};
constexpr Colour ink = {0.13F, 0.14F, 0.17F};
constexpr Colour paper = {0.86F, 0.85F, 0.81F};
constexpr Colour bars[] = {{0.82F, 0.27F, 0.25F}, {0.87F, 0.55F, 0.22F}, {0.86F, 0.78F, 0.28F},
                           {0.35F, 0.68F, 0.38F}, {0.24F, 0.68F, 0.72F}, {0.26F, 0.42F, 0.78F},
                           {0.52F, 0.34F, 0.72F}, {0.80F, 0.38F, 0.62F}};

Colour mix(const Colour& a, const Colour& b, float t) {
    return {std::lerp(a[0], b[0], t), std::lerp(a[1], b[1], t), std::lerp(a[2], b[2], t)};
}

/// Paints a shape, whose edge is `distance` pixels away: negative inside, positive outside.
void paint(Colour& pixel, const Colour& colour, float distance) {
    const float t = std::clamp(0.5F - distance / softness, 0.0F, 1.0F);
    if (t > 0) pixel = mix(pixel, colour, t * t * (3 - 2 * t));
}

float distance_to_box(float x, float y, float half_width, float half_height) {
    return std::max(std::abs(x) - half_width, std::abs(y) - half_height);
}

/// Stripes that lose contrast as they get finer, as they do through a lens.
Colour stripes(float phase, float radians_per_pixel) {
    const float contrast = std::exp(-radians_per_pixel * radians_per_pixel);
    const float wave =
        std::clamp(std::sin(phase) / std::min(1.0F, 3 * radians_per_pixel), -1.0F, 1.0F);
    return mix(ink, paper, 0.5F + 0.5F * contrast * wave);
}

void paint_star(Colour& pixel, float x, float y) {
    constexpr float radius = 290;
    constexpr float spokes = 36;
    const float r = std::max(std::hypot(x, y), 1.0F);
    paint(pixel, paper, r - radius - 14);
    if (r < radius + softness)
        paint(pixel, stripes(spokes * std::atan2(y, x), spokes / r), r - radius);
}

void paint_rings(Colour& pixel, float x, float y, const Colour& rim) {
    constexpr float radius = 200;
    const float r = std::max(std::hypot(x, y), 1.0F);
    const float frequency = 1.2F * r / radius;
    paint(pixel, rim, r - radius - 14);
    if (r < radius + softness)
        paint(pixel, stripes(pi / 2 + frequency * r / 2, frequency), r - radius);
}

/// Coordinates are from the centre of the card.
Colour card_at(float x, float y) {
    Colour pixel = mix(slate, ink, std::hypot(x, y) / width);
    const float to_grid =
        std::min(std::abs(std::remainder(x, 60.0F)), std::abs(std::remainder(y, 60.0F)));
    paint(pixel, mix(slate, paper, 0.3F), to_grid - 1);

    for (int i = 0; i < 8; ++i) {
        const float across = x - 210 * (i - 3.5F);
        paint(pixel, bars[i], distance_to_box(across, y + 420, 96, 60));
        paint(pixel, mix(ink, paper, i / 7.0F), distance_to_box(across, y - 420, 96, 60));
    }
    paint_star(pixel, x, y);
    paint_rings(pixel, x + 620, y, bars[1]);
    paint_rings(pixel, x - 620, y, bars[4]);
    return pixel;
}

}  // namespace

tilewright::Buffer<> make_test_card() {
    tilewright::Buffer<uint8_t> card(width, height, 3);
    for (int y = 0; y < height; ++y) {
        for (int x = 0; x < width; ++x) {
            const Colour pixel = card_at(x - (width - 1) / 2.0F, y - (height - 1) / 2.0F);
            for (int c = 0; c < 3; ++c) card(x, y, c) = std::lround(255 * pixel[c]);
        }
    }
    return card;
}
