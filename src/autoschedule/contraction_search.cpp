#include "autoschedule/contraction_search.h"

#include <cmath>
#include <ranges>

#include "ir/primitive.h"

namespace tilewright::core {
namespace {

constexpr int most_vectors_in_a_row = 4;
/// Rows that are read in place each need an address register, of which x86 has 15.
constexpr int most_row_pointers = 8;
constexpr int most_tile_rows = 14;
/// For each pair of axes, this many register tiles are tried with every block.
constexpr size_t tiles_tried = 6;
/// Into how many parts an axis may be cut. It may also be cut into a few tiles each.
constexpr int part_counts[] = {1, 2, 3, 4, 6, 8, 12, 16, 32, 64};
constexpr int tiles_in_a_part[] = {1, 2, 4, 8, 16, 32, 64, 128};
/// The steps of a pass that are tried.
constexpr double pass_depths[] = {16, 32, 64, 128, 256, 512};
/// The sums of a task take at most this many second-level caches.
constexpr double most_held_caches = 2;

using Block = std::vector<std::pair<int, double>>;

class BlockingSearch {
public:
    BlockingSearch(const Contraction& contraction, const Machine& machine, bool runners_up)
        : contraction_(contraction),
          keeps_runners_up_(runners_up),
          machine_(machine),
          cache_bytes_(machine.second_cache_bytes()) {}

    std::vector<Blocking> run() && {
        for (int along = contraction_.reduced; along < contraction_.axes(); ++along) {
            for (int across = contraction_.reduced; across < contraction_.axes(); ++across) {
                if (suits(along, across)) try_axes(along, across);
            }
        }
        std::map<double, Blocking> ranked;
        for (const auto& [cycles, blocking] : std::views::values(best_))
            ranked.emplace(cycles, blocking);
        const auto blockings = std::views::values(ranked);
        return {blockings.begin(), blockings.end()};
    }

private:
    bool suits(int along, int across) const {
        const std::optional<int> dense = contraction_.dense_axis;
        const auto has_lanes = [&](const Factor& factor) {
            return !factor.follows(along) || factor.steps.at(along).elements == 1;
        };
        // An output that is dense along a third axis would be stored lane by lane.
        const bool stores_rows = dense ? along == dense || across == dense
                                       : std::max(along, across) < contraction_.reduced + 3;
        return along != across && stores_rows && is_outer_product(contraction_, along, across) &&
               contraction_.extents[along] > 1 && contraction_.extents[across] > 1 &&
               std::ranges::all_of(contraction_.factors, has_lanes);
    }

    /// A tile or a block must not straddle two groups.
    bool fits_groups(int axis, double size) const {
        return std::ranges::all_of(contraction_.factors, [&](const Factor& factor) {
            return !factor.steps.contains(axis) ||
                   factor.steps.at(axis).period % static_cast<int64_t>(size) == 0;
        });
    }

    template <typename Test>
    bool all_following(int axis, Test test) const {
        return std::ranges::all_of(contraction_.factors, [&](const Factor& factor) {
            return !factor.follows(axis) || test(factor, factor.steps.at(axis));
        });
    }

    void try_axes(int along, int across) {
        classes_ = classify_axes(contraction_, along, across);
        const auto is_constant = [](const Factor& factor, auto&) { return factor.is_constant; };
        const auto is_dense = [](auto&, const Factor::Step& step) { return step.is_dense; };
        const auto is_unit = [](auto&, const Factor::Step& step) { return step.elements == 1; };
        for (const bool packs_along : {false, true}) {
            if (!packs_along &&
                (!all_following(along, is_dense) || all_following(along, is_constant)))
                continue;
            for (const bool packs_across : {false, true}) {
                if (packs_across && !all_following(across, is_unit)) continue;
                Blocking blocking{along, across};
                blocking.packs_along = packs_along;
                blocking.packs_across = packs_across;
                if (!is_consistent(blocking) || !suits_dot_products(blocking)) continue;
                const bool are_rows_adjacent = !packs_across && all_following(across, is_dense);
                try_tiles(blocking, are_rows_adjacent);
                const auto moves = [&](const Factor& factor) { return blocking.moves(factor); };
                const auto is_large = [&](const Factor& factor) {
                    return moves(factor) && factor.bytes > cache_bytes_;
                };
                if (std::ranges::none_of(contraction_.factors, moves) ||
                    std::ranges::any_of(contraction_.factors, is_large))
                    continue;
                blocking.moves_stages = false;
                try_tiles(blocking, are_rows_adjacent);
            }
        }
    }

    /// Each lane's four bytes must lie side by side. They are interleaved quickly only if the last
    /// four are padded, which takes a copy of both operands.
    bool suits_dot_products(const Blocking& blocking) const {
        const std::optional<int> axis = contraction_.dot_axis;
        if (!axis) return true;
        const auto is_ready = [&](const Factor& factor) {
            return factor.follows(blocking.along) ? factor.is_constant
                                                  : factor.steps.at(*axis).is_dense;
        };
        return blocking.packs_along &&
               (blocking.packs_across || std::ranges::all_of(contraction_.factors, is_ready));
    }

    /// A `pack` takes all the reads of an array.
    bool is_consistent(const Blocking& blocking) const {
        for (const Factor& a : contraction_.factors) {
            for (const Factor& b : contraction_.factors) {
                if (a.array == b.array && blocking.packs(a) != blocking.packs(b)) return false;
            }
        }
        return true;
    }

    void try_tiles(Blocking blocking, bool are_rows_adjacent) {
        const int whole = contraction_.register_lanes(machine_);
        const double width = contraction_.extents[blocking.along];
        const double height = contraction_.extents[blocking.across];
        const int most_rows =
            blocking.packs_across || are_rows_adjacent ? most_tile_rows : most_row_pointers;
        const bool are_columns_kept = all_following(
            blocking.along, [](const Factor& factor, auto&) { return factor.is_constant; });
        std::multimap<double, std::pair<int, int>> tiles;
        for (int vectors = 0; vectors <= most_vectors_in_a_row; ++vectors) {
            const int lanes = vectors == 0 ? whole / 2 : vectors * whole;
            if (lanes < 2 || (vectors == 0 && width > lanes) || !fits_groups(blocking.along, lanes))
                continue;
            // Each step holds a row of vectors, and one broadcast element. Masks may take another.
            const int spare = machine_.vector_bytes == 64 || are_columns_kept ? 1 : 2;
            const int row = std::max(vectors, 1);
            const int fit = (machine_.vector_registers - row - spare) / row;
            for (int rows = 2; rows <= std::min(fit, most_rows) && rows <= height; ++rows) {
                if (!fits_groups(blocking.across, rows)) continue;
                const double count = std::ceil(width / lanes) * std::ceil(height / rows);
                tiles.emplace(count * step_cycles(contraction_, machine_, lanes, rows),
                              std::pair(lanes, rows));
            }
        }
        size_t tried = 0;
        for (const auto& [lanes, rows] : std::views::values(tiles)) {
            if (++tried > tiles_tried) break;
            blocking.lanes = lanes;
            blocking.rows = rows;
            blocking.shifts_rows = !blocking.packs_across && rows > most_row_pointers;
            try_blocks(blocking);
        }
    }

    /// The inner axes of a class whole, one in parts, and the rest a step at a time.
    std::vector<Block> blocks_of(const std::vector<int>& axes, int tile) const {
        std::vector<Block> blocks;
        Block inner;
        for (const int axis : axes) {
            const double side = axis == axes.front() ? tile : 1;
            const double tiles = std::ceil(contraction_.extents[axis] / side);
            std::set<double> sizes;
            for (const int parts : part_counts) sizes.insert(std::ceil(tiles / parts));
            for (const int count : tiles_in_a_part) {
                if (count * part_counts[std::size(part_counts) - 1] < tiles || count == 1)
                    sizes.insert(count);
            }
            for (const double size : sizes) {
                if ((size == 1 && !inner.empty()) || !fits_groups(axis, size * side)) continue;
                blocks.emplace_back(inner).emplace_back(axis, size * side);
            }
            if (!fits_groups(axis, tiles * side)) break;
            inner.emplace_back(axis, tiles * side);
        }
        return blocks;
    }

    /// Whether passes may cut the reduction's axes to their expected extents, to bound a copy.
    bool can_bound_passes() const {
        const auto inner = std::span(contraction_.extents).first(contraction_.reduced - 1);
        return !contraction_.keeps_order ||
               std::all_of(contraction_.is_static.begin(),
                           contraction_.is_static.begin() + std::ssize(inner), std::identity());
    }

    void try_blocks(Blocking blocking) {
        const auto copies = [&](const Factor& factor) {
            return blocking.packs(factor) && !factor.is_constant;
        };
        const bool has_copies = std::ranges::any_of(contraction_.factors, copies);
        blocking.block.assign(contraction_.extents.begin(),
                              contraction_.extents.begin() + contraction_.reduced);
        const int cut =
            static_cast<int>(contraction_.keeps_order ? contraction_.reduced - 1
                                                      : std::ranges::max_element(blocking.block) -
                                                            blocking.block.begin());
        blocking.block.resize(contraction_.axes(), 1);
        const std::vector<Block> columns = blocks_of(classes_.columns, blocking.lanes);
        const std::vector<Block> rows = blocks_of(classes_.rows, blocking.rows);
        // One pass over a reduction of any length would make a copy of any size.
        if (!has_copies || contraction_.has_static_terms()) try_tasks(blocking, columns, rows);
        if (blocking.shifts_rows || !can_bound_passes()) return;
        blocking.has_passes = true;
        const double four = contraction_.dot_axis ? dot_length : 1;
        double last = 0;
        for (const double depth : pass_depths) {
            const double extent = contraction_.extents[cut];
            blocking.block[cut] =
                std::ceil(extent / std::ceil(contraction_.terms() / depth / four));
            if (cut == contraction_.dot_axis)
                blocking.block[cut] = std::ceil(blocking.block[cut] / four) * four;
            if (blocking.block[cut] != last) try_tasks(blocking, columns, rows);
            last = blocking.block[cut];
        }
    }

    void try_tasks(Blocking& blocking, const std::vector<Block>& columns,
                   const std::vector<Block>& rows) {
        for (const Block& wide : columns) {
            for (const Block& tall : rows) {
                std::fill(blocking.block.begin() + contraction_.reduced, blocking.block.end(), 1);
                double held = contraction_.element_bytes;
                for (const Block* block : {&wide, &tall}) {
                    for (const auto& [axis, size] : *block) held *= blocking.block[axis] = size;
                }
                if (blocking.has_passes && held > most_held_caches * cache_bytes_) continue;
                for (const bool are_columns_outer : {false, true}) {
                    blocking.are_columns_outer = are_columns_outer;
                    const BlockingCost cost =
                        price_blocking(contraction_, machine_, classes_, blocking);
                    if (cost.packed_bytes <= cache_bytes_) keep(blocking, cost.cycles);
                }
            }
        }
    }

    void keep(const Blocking& blocking, double cycles) {
        int choice = 0;
        const auto enter = [&](int value) {
            const auto [best, is_new] = best_.try_emplace({choice++, value}, cycles, blocking);
            if (!is_new && cycles < best->second.first) best->second = {cycles, blocking};
        };
        if (!keeps_runners_up_) return enter(0);
        const auto scale = [&](auto&& axes) {
            double points = 1;
            for (const int axis : axes) points *= blocking.block[axis];
            return std::ilogb(points);
        };
        enter((blocking.along * 16) + (blocking.moves_stages ? 8 : 0) +
              (blocking.has_passes ? 4 : 0) + (blocking.packs_along ? 2 : 0) +
              (blocking.packs_across ? 1 : 0));
        enter((blocking.lanes * (most_tile_rows + 1)) + blocking.rows);
        enter(scale(std::views::iota(0, contraction_.reduced)));
        enter(scale(classes_.columns));
        enter(scale(classes_.rows));
        enter(blocking.are_columns_outer ? 1 : 0);
    }

    const Contraction& contraction_;
    bool keeps_runners_up_;
    const Machine& machine_;
    double cache_bytes_;
    AxisClasses classes_;
    /// By choice and by how it is made: the least cycles, and what has them.
    std::map<std::pair<int, int>, std::pair<double, Blocking>> best_;
};

}  // namespace

std::vector<Blocking> search_blockings(const Contraction& contraction, const Machine& machine,
                                       bool runners_up) {
    return BlockingSearch(contraction, machine, runners_up).run();
}

}  // namespace tilewright::core
