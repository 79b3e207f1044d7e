#include "autoschedule/window_schedule.h"

#include <bit>
#include <cmath>
#include <utility>

#include "autoschedule/contraction_cost.h"
#include "autoschedule/sweep_writer.h"
#include "ir/affine.h"

namespace tilewright::core {
namespace {

/// With fewer channels, or rows of more vectors, the general search does as well.
constexpr double fewest_window_channels = 8;
constexpr double most_masked_row_vectors = 16;
/// Every tap pays for its mask, so with more taps than this the rows must be shorter in proportion.
constexpr double most_cheaply_masked_taps = 9;
/// In a row of more vectors than this, masks cost more than scalar borders do if the window has a
/// stride, or is a loop. Without masks to share, few rows are computed together.
constexpr double short_window_row = 3;
constexpr int most_unmasked_rows = 4;
constexpr int64_t widest_window_stride = 4;
/// Lowering writes out a window of this many taps, and runs a larger one as loops.
constexpr double most_written_taps = 50;
/// For each register of the machine, a tile's code has at most this many terms, or where the
/// window is a loop, this many sums.
constexpr double terms_per_register = 5;
constexpr double sums_per_register = 0.25;
constexpr int longest_window_tile = 16;

// Cycles, measured on Zen 4.
/// To find the masks of one tap along a row, and the address and the mask of a row or a pixel.
constexpr double tap_mask_cycles = 6;
constexpr double window_pointer_cycles = 3;
constexpr double window_tile_cycles = 15;
/// A load along a row straddles two cache lines, and so counts this many times.
constexpr double straddled_load = 1.7;
/// The share of the loads' time that the arithmetic does not hide.
constexpr double exposed_window_load = 0.4;

/// How a window moves along one pure axis.
struct Slide {
    int axis = 0;
    double stride = 1;
    double taps = 1;
    /// From its first tap to its last.
    double reach = 1;

    /// The distinct places that some neighbouring windows read.
    double places(double windows) const {
        return std::min(windows * taps, ((windows - 1) * stride) + reach);
    }
};

struct WindowTile {
    int lanes = 1;
    /// By axis: the outputs that are unrolled within the vector.
    std::map<int, int> copies = {};
    double count = 0;
    double cycles = INFINITY;
};

/// Whether a stage is one read at clamped coordinates, or else a constant.
bool is_boundary(const GraphNode& node) {
    if (node.reads.size() != 1 || node.reads.front()->args.size() != node.axes.size()) return false;
    for (size_t d = 0; d < node.axes.size(); ++d) {
        Expr place = node.reads.front()[d];
        const auto moves = [&](const Expr& e) { return uses(e, node.axes[d]->name); };
        for (;;) {
            Affine fixed = affine(place);
            const Affine moving = fixed.extract([&](const auto& term) { return moves(term.atom); });
            if (moving.terms.size() != 1 || moving.terms.front().factor != 1) return false;
            place = moving.terms.front().atom;
            if (place->op != Op::Min && place->op != Op::Max) break;
            place = Expr(place[moves(place[0]) ? 0 : 1]);
        }
        if (place != node.axes[d]) return false;
    }
    return true;
}

class WindowScheduler {
public:
    WindowScheduler(const ContractionProblem& problem, const Factor& image)
        : problem_(problem),
          contraction_(problem.contraction),
          machine_(problem.machine),
          image_(image),
          along_(*contraction_.dense_axis),
          whole_(contraction_.register_lanes(machine_)),
          is_written_out_(contraction_.has_static_terms() &&
                          contraction_.terms() <= most_written_taps) {
        std::map<int, int> by_dimension;
        for (const auto& [axis, d] : contraction_.root_dimensions) by_dimension[d] = axis;
        for (const int axis : std::views::values(by_dimension)) classify(axis);
    }

    bool suits() const {
        const auto is_regular = [&](const Factor& factor) {
            if (!factor.steps.contains(along_)) return true;
            const Factor::Step& step = factor.steps.at(along_);
            if (&factor != &image_) return !row_ && step.elements == 1;
            return step.is_dense && step.elements >= 1 &&
                   step.elements <= (row_ ? widest_window_stride : 1);
        };
        if (!std::ranges::all_of(contraction_.factors, is_regular) || !image_.follows(along_) ||
            !machine_.has_masks(static_cast<int>(image_.element_bytes)))
            return false;
        // Any other stage is better computed in the same tiles, which the general search can do.
        if (image_.is_open && !(image_.is_movable && is_boundary(problem_.graph[image_.array])))
            return false;
        const std::optional<int> channels = row_ ? channels_ : along_;
        if (!channels || extent(*channels) < fewest_window_channels) return false;
        const double share = std::min(most_cheaply_masked_taps / contraction_.terms(), 1.0);
        const double vectors = is_written_out_ ? share * most_masked_row_vectors : short_window_row;
        if (row_ && extent(along_) > vectors * whole_) return false;
        // The rows of an image look like channels to a filter in one dimension, but share weights.
        const auto follows = [&](const Factor& factor) { return factor.follows(*channels); };
        const size_t dimensions = slides_.size() + (row_ ? 1 : 0);
        return dimensions >= (std::ranges::count_if(contraction_.factors, follows) > 1 ? 1 : 2);
    }

    ContractionPlan write() const {
        const WindowTile tile = best_tile();
        SweepWriter writer(problem_);
        writer.inline_stage(writer.sum());
        if (image_.is_open) writer.inline_stage(problem_.graph[image_.array].name());
        turn_weights(writer);

        LoopWriter& root = writer.root();
        std::vector<Symbol> inner;
        std::vector<std::string> sides{fmt::format("{} along `{}`", tile.lanes, root[along_])};
        for (const auto& [axis, copies] : tile.copies) {
            if (copies == 1) continue;
            inner.push_back(root.tile(axis, copies, TailStrategy::ShiftInwards));
            root.add(Mark{LoopKind::unrolled, inner.back()});
            sides.push_back(fmt::format("{} along `{}`", copies, root[axis]));
        }
        inner.push_back(root.tile(along_, tile.lanes));
        root.add(Mark{LoopKind::vector, inner.back()});
        if (masks_borders()) root.add(PartitionLoop{{}, Partition::Never});

        std::vector<SweepWriter::Counted> outer;
        for (const int axis : writer.pure_axes()) {
            if (axis == channels_ && is_lone(tile)) {
                const double chunk = channels_in_a_task();
                inner.push_back(root[axis]);
                outer.push_back({root.block(axis, chunk), std::ceil(extent(axis) / chunk)});
            } else if (axis == along_ && !is_lone(tile)) {
                inner.push_back(root[axis]);
            } else {
                outer.push_back({root[axis], tiles_along(tile, axis)});
            }
        }
        writer.order_loops(std::move(inner), std::move(outer), tile.cycles);
        return std::move(writer).finish(
            fmt::format("`{}` slides a window over each channel. It is computed {} at a time, to "
                        "share loads{}.",
                        problem_.graph[contraction_.sum].name(), fmt::join(sides, " by "),
                        masks_borders() ? ", and masks take the borders" : ""),
            tile.count * sums_in(tile) * tile.lanes / contraction_.points());
    }

private:
    double extent(int axis) const { return contraction_.extents[axis]; }

    bool masks_borders() const {
        return !row_ || row_->stride == 1 || extent(along_) <= short_window_row * whole_;
    }

    void classify(int axis) {
        Slide slide{axis};
        for (int tap = 0; tap < contraction_.reduced; ++tap) {
            if (!image_.shares_dimension(axis, tap)) continue;
            slide.stride = std::abs(static_cast<double>(image_.steps.at(axis).elements));
            slide.taps *= extent(tap);
            slide.reach +=
                std::abs(static_cast<double>(image_.steps.at(tap).elements)) * (extent(tap) - 1);
        }
        if (slide.taps > 1 && axis == along_) {
            row_ = slide;
        } else if (slide.taps > 1) {
            slides_.push_back(slide);
        } else if (axis != along_ && (!channels_ || extent(axis) > extent(*channels_))) {
            channels_ = axis;
        }
    }

    /// Whether one vector holds a row. The masks are then those of every channel, so the channels
    /// are the innermost loop.
    bool is_lone(const WindowTile& tile) const { return row_ && extent(along_) <= tile.lanes; }

    double channels_in_a_task() const {
        const double bytes = image_.bytes + contraction_.root_bytes();
        return std::ceil(extent(*channels_) / machine_.cores /
                         std::ceil(2 * bytes / machine_.cores / machine_.second_cache_bytes()));
    }

    double tiles_along(const WindowTile& tile, int axis) const {
        const int side = axis == along_               ? tile.lanes
                         : tile.copies.contains(axis) ? tile.copies.at(axis)
                                                      : 1;
        return std::ceil(extent(axis) / side);
    }

    static double sums_in(const WindowTile& tile) {
        double sums = 1;
        for (const int copies : std::views::values(tile.copies)) sums *= copies;
        return sums;
    }

    /// Leaves the cycles infinite if the tile is too large.
    WindowTile priced(WindowTile tile) const {
        const double vectors = std::max(tile.lanes / whole_, 1);
        const double sums = sums_in(tile) * vectors;
        const double most =
            machine_.vector_registers *
            (is_written_out_ ? terms_per_register / contraction_.terms() : sums_per_register);
        if (sums > std::max(most, 1.0)) return tile;
        tile.count = 1;
        for (int axis = contraction_.reduced; axis < contraction_.axes(); ++axis)
            tile.count *= tiles_along(tile, axis);

        double pointers = contraction_.terms() / (row_ ? row_->taps : 1);
        for (const Slide& slide : slides_) {
            const int copies = tile.copies.contains(slide.axis) ? tile.copies.at(slide.axis) : 1;
            pointers *= is_written_out_ ? slide.places(copies) / slide.taps : copies;
        }
        const double each = std::max(
            std::min(tile.lanes, whole_) * contraction_.element_bytes / machine_.multiply_add_bytes,
            least_vector_cycles);
        const double in_a_row = row_ ? row_->taps * row_->stride * straddled_load : 1;
        const double loads = ((pointers * in_a_row * vectors) + contraction_.terms()) * each;
        const double arithmetic = sums * (contraction_.terms() + 2) * each;
        const double masks = row_ && masks_borders() ? row_->taps * tap_mask_cycles : 0;
        // The innermost loop shares the addresses, and along channels the masks too.
        const double shared = window_tile_cycles + ((pointers + sums) * window_pointer_cycles);
        const double setup = is_lone(tile) ? (masks + shared) / channels_in_a_task()
                                           : masks + (shared / tiles_along(tile, along_));
        tile.cycles = tile.count * (std::max(arithmetic, loads) +
                                    (exposed_window_load * std::min(arithmetic, loads)) + setup);
        return tile;
    }

    WindowTile best_tile() const {
        // A register has at least 16 bytes.
        const int least = std::max(whole_ * 16 / machine_.vector_bytes, 2);
        const auto fitting = static_cast<int>(std::bit_ceil(
            static_cast<unsigned>(std::clamp<double>(extent(along_), least, whole_))));
        std::vector<WindowTile> tiles{{fitting}};
        if (row_ && extent(along_) > whole_ && masks_borders()) tiles.push_back({2 * whole_});
        // Along a row, each tap of each axis needs a load and a mask of its own.
        const int longest = masks_borders() ? longest_window_tile : most_unmasked_rows;
        const size_t unrolled = std::min<size_t>(slides_.size(), row_ ? 1 : 2);
        for (const Slide& slide : std::span(slides_).first(unrolled)) {
            for (WindowTile tile : std::exchange(tiles, {})) {
                for (int copies = 1; copies <= std::min<double>(longest, extent(slide.axis));
                     ++copies) {
                    tile.copies[slide.axis] = copies;
                    tiles.push_back(tile);
                }
            }
        }
        for (WindowTile& tile : tiles) tile = priced(tile);
        return std::ranges::min(tiles, {}, &WindowTile::cycles);
    }

    /// Weights whose channels lie apart are copied, so that a vector of them is one load.
    void turn_weights(SweepWriter& writer) const {
        std::set<int> turned{image_.array};
        for (const Factor& factor : contraction_.factors) {
            const GraphNode& node = problem_.graph[factor.array];
            if (!node.is_input() || !factor.follows(along_) || factor.steps.at(along_).is_dense ||
                !turned.insert(factor.array).second)
                continue;
            const Symbol copy = problem_.names.fresh(node.name().str() + "_turned");
            writer.loops_of(node.name(), 0, {}).add(Wrap{copy, {writer.sum()}});
            std::vector<Symbol> order = node.array->axes;
            const auto channels = order.begin() + *factor.steps.at(along_).dimension;
            std::rotate(order.begin(), channels, channels + 1);
            LoopWriter turn = writer.loops_of(copy, 0, {});
            turn.add(ComputeAt{});
            turn.add(ReorderStorage{std::move(order)});
        }
    }

    const ContractionProblem& problem_;
    const Contraction& contraction_;
    const Machine& machine_;
    const Factor& image_;
    /// The axis of the vectors, and the lanes of a register.
    int along_;
    int whole_;
    bool is_written_out_;
    /// How the window moves along that axis, if it does, and along the others, innermost first.
    std::optional<Slide> row_;
    std::vector<Slide> slides_;
    /// The longest of the other axes.
    std::optional<int> channels_;
};

}  // namespace

std::optional<ContractionPlan> schedule_window(const ContractionProblem& problem) {
    const Contraction& contraction = problem.contraction;
    if (!contraction.dense_axis || contraction.factors.empty()) return std::nullopt;
    const auto moves = [](const Factor& factor) { return factor.steps.size(); };
    const Factor& image = *std::ranges::max_element(contraction.factors, {}, moves);
    for (int tap = 0; tap < contraction.reduced; ++tap) {
        const auto slides = [&](int axis) { return image.shares_dimension(axis, tap); };
        if (contraction.extents[tap] > 1 &&
            std::ranges::none_of(std::views::keys(contraction.root_dimensions), slides))
            return std::nullopt;
    }
    const WindowScheduler scheduler(problem, image);
    return scheduler.suits() ? std::optional(scheduler.write()) : std::nullopt;
}

}  // namespace tilewright::core
