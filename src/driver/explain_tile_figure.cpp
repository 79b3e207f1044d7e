#include <fmt/format.h>

#include <array>
#include <cmath>
#include <numeric>

#include "autoschedule/sizes.h"
#include "driver/explain_figures.h"
#include "driver/page.h"

namespace tilewright::core {
namespace {

// In pixels.
constexpr std::array<double, 2> array_size = {240, 160};
constexpr std::array<double, 2> tile_size = {140, 60};
constexpr double widest_halo = 48;
constexpr double closest_grid_lines = 2.5;

/// The dimensions that are drawn across and down: the two longest.
std::vector<size_t> drawn_dimensions(const ExplainedTile& tile) {
    std::vector<size_t> dimensions(tile.axes.size());
    std::iota(dimensions.begin(), dimensions.end(), 0);
    std::ranges::sort(dimensions, {},
                      [&](size_t d) { return std::pair(-extent_of(tile.whole[d]), d); });
    dimensions.resize(std::min<size_t>(dimensions.size(), 2));
    std::ranges::sort(dimensions);
    return dimensions;
}

std::string describe_box(const std::vector<Range>& box) {
    std::vector<double> extents(box.size());
    std::ranges::transform(box, extents.begin(), extent_of);
    return box.empty() ? "1" : fmt::format("{:.0f}", fmt::join(extents, " × "));
}

std::string rectangle(std::array<double, 2> corner, std::array<double, 2> size,
                      std::string_view paint) {
    return fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" {}/>)",
                       corner[0], corner[1], size[0], size[1], paint);
}

std::string array_picture(const ExplainedTile& tile, const std::vector<size_t>& dimensions) {
    std::array<double, 2> corner = {0, 0};
    std::array<double, 2> size = array_size;
    std::string grid;
    for (size_t i = 0; i < dimensions.size(); ++i) {
        const Range& whole = tile.whole[dimensions[i]];
        const Range& side = tile.tile[dimensions[i]];
        const double scale = array_size[i] / std::max(extent_of(whole), 1.0);
        const double step = scale * extent_of(side);
        corner[i] = scale * static_cast<double>(side.lo - whole.lo);
        size[i] = std::max(step, 1.5);
        for (int line = 1; step >= closest_grid_lines && line * step < array_size[i]; ++line) {
            grid += i == 0 ? fmt::format("M{:.1f} 0V{}", line * step, array_size[1])
                           : fmt::format("M0 {:.1f}H{}", line * step, array_size[0]);
        }
    }
    return fmt::format(R"(<svg width="{}" height="{}">{}<path d="{}" stroke="#b9c1cd" )"
                       R"(stroke-width="0.6"/>{}</svg>)",
                       array_size[0], array_size[1],
                       rectangle({0, 0}, array_size, R"(fill="#eef1f5" stroke="#8891a0")"), grid,
                       rectangle(corner, size, R"(fill="#1c2330")"));
}

/// How far a need reaches before and after the tile, in each drawn dimension.
using Halo = std::vector<std::pair<double, double>>;

/// Nothing for an array of another rank or rate, or one that lies elsewhere.
std::optional<Halo> halo_of(const TileNeed& need, const ExplainedTile& tile,
                            const std::vector<size_t>& dimensions) {
    if (dimensions.empty() || need.box.size() <= dimensions.back()) return std::nullopt;
    Halo halo;
    for (const size_t d : dimensions) {
        if (!need.box[d].contains(tile.tile[d])) return std::nullopt;
        halo.emplace_back(tile.tile[d].lo - need.box[d].lo, need.box[d].hi - tile.tile[d].hi);
    }
    return halo;
}

/// A halo of one row would not show at the tile's scale.
double halo_pixels(double elements) {
    return std::min(9 * std::log2(1 + elements), widest_halo - 1);
}

std::string halo_rectangle(const Halo& halo, std::string_view colour) {
    std::array<double, 2> corner = {widest_halo, widest_halo};
    std::array<double, 2> size = tile_size;
    for (size_t i = 0; i < halo.size(); ++i) {
        corner[i] -= halo_pixels(halo[i].first);
        size[i] += halo_pixels(halo[i].first) + halo_pixels(halo[i].second);
    }
    return rectangle(corner, size,
                     fmt::format(R"(fill="{0}" fill-opacity="0.3" stroke="{0}")", colour));
}

std::string describe_halo(const Halo& halo, const ExplainedTile& tile,
                          const std::vector<size_t>& dimensions) {
    std::vector<std::string> parts;
    for (size_t i = 0; i < halo.size(); ++i) {
        if (halo[i].first + halo[i].second == 0) continue;
        parts.push_back(fmt::format("{}: {:.0f} before, {:.0f} after", tile.axes[dimensions[i]],
                                    halo[i].first, halo[i].second));
    }
    return parts.empty() ? "none" : fmt::to_string(fmt::join(parts, "; "));
}

}  // namespace

std::string tile_figure(const ExplainedTile& tile) {
    const std::vector<size_t> dimensions = drawn_dimensions(tile);
    std::vector<Halo> halos;
    std::string rectangles;
    std::string rows;
    for (const TileNeed& need : tile.needs) {
        const std::optional<Halo> halo = halo_of(need, tile, dimensions);
        std::string swatch;
        if (halo && *halo != Halo(dimensions.size())) {
            const size_t index = std::ranges::find(halos, *halo) - halos.begin();
            if (index == halos.size()) {
                halos.push_back(*halo);
                // Producers come after their readers and reach further, so they go underneath.
                rectangles.insert(0, halo_rectangle(*halo, html::colour(index)));
            }
            swatch = html::swatch(html::colour(index));
        }
        rows += fmt::format(
            "<tr><td>{}<code>{}</code><td>{}<td>{}\n", swatch, html::escape(need.array.str()),
            describe_box(need.box),
            halo ? html::escape(describe_halo(*halo, tile, dimensions)) : "at other coordinates");
    }
    std::vector<Symbol> drawn(dimensions.size());
    std::ranges::transform(dimensions, drawn.begin(), [&](size_t d) { return tile.axes[d]; });
    const std::string caption = fmt::format(
        "A tile of {} in an array of {}, with ({}) drawn across and down. Halos are not to scale.",
        describe_box(tile.tile), describe_box(tile.whole), fmt::join(drawn, ", "));
    return fmt::format(R"(<p>{}</p><div class="beside">{}<svg width="{}" height="{}">{}{}</svg>)"
                       "\n<table><tr><th>It needs<th>Extents<th>Halo\n{}</table></div>\n",
                       html::escape(caption), array_picture(tile, dimensions),
                       tile_size[0] + (2 * widest_halo), tile_size[1] + (2 * widest_halo),
                       rectangles,
                       rectangle({widest_halo, widest_halo}, tile_size, R"(fill="#1c2330")"), rows);
}

}  // namespace tilewright::core
