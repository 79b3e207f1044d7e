#include "autoschedule/contraction_cost.h"

#include <array>
#include <bit>
#include <cmath>
#include <ranges>

#include "ir/primitive.h"
#include "machine/traffic.h"

namespace tilewright::core {
namespace {

// In cycles, for one full vector unless they say otherwise. Measured on Zen 4.
constexpr double vector_copy_cycles = 3;
constexpr double vector_transpose_cycles = 7;
/// To load a vector of sums at the start of a pass, and store it at the end.
constexpr double pass_cycles = 2;
/// To set up a register tile's pointers and masks, and to leave its loop.
constexpr double tile_entry_cycles = 25;
/// To start a row of a stage that a task computes, and for each of its vectors.
constexpr double stage_row_cycles = 10;
constexpr double stage_vector_cycles = 2;
/// No step of a register tile is shorter, even where the latency of its sums is.
constexpr double shortest_step_cycles = 5;
/// To load one element into all lanes, on an x86 core whose multiply-adds cannot. Measured on
/// Zen 2.
constexpr double broadcast_cycles = 0.8;
/// To start an inner loop of the reduction.
constexpr double loop_entry_cycles = 3;
/// To move the pointer to one row at such a start.
constexpr double pointer_cycles = 0.3;
/// Where the parts that two cores write meet, each prefetches lines that the other then takes back.
constexpr double seam_cycles = 150;
constexpr double block_task_cycles = 1200;
/// To hand a loop to threads that are awake, and wait for them.
constexpr double hand_over_cycles = 4000;

/// The share of a load's time, and of a stream's, that the arithmetic does not hide.
constexpr double exposed_load = 0.1;
constexpr double exposed_stream = 0.07;
constexpr double exposed_strided_stream = 0.2;
/// Where each step takes one cache line or less, no prefetcher follows. Measured on Zen 2.
constexpr double exposed_narrow_stream = 0.8;
/// The same for the first touch of an operand that is read in place, or of the output.
constexpr double exposed_first_touch = 0.4;
constexpr double exposed_store = 0.7;
/// The prefetcher loses about this much at the start of each run of neighbouring bytes.
constexpr double run_start_bytes = 512;
/// It keeps up with this many runs at once, and what it misses takes this many times as long.
constexpr double followed_streams = 20;
constexpr double unprefetched_cost = 6;
/// The last task to end keeps the other cores waiting for about this share of its time.
constexpr double last_task_wait = 0.04;
/// Addresses further apart than a few pages no longer share a cache's sets.
constexpr uint64_t widest_aliasing_bytes = 16384;

/// Cycles for each byte that comes to the first cache, from data of this size that is reused.
double fetch_cycles(const Machine& machine, double held) {
    double cycles = 0;
    for (const MemoryLevel& cache : machine.caches) {
        const double misses = miss_rate(held, cache.capacity);
        cycles += misses * ((1 / cache.fill_rate) - cycles);
    }
    return cycles;
}

/// How much slower it is to take a piece of each of this many runs in turn.
double exposure(double streams) {
    return std::clamp(std::sqrt(streams / followed_streams), 1.0, unprefetched_cost);
}

struct Touched {
    double bytes = 0;
    /// The length of each contiguous run, and the room that all take in a cache.
    double run = 0;
    double room = 0;
};

Touched touched_by(const Factor& factor, const std::vector<double>& block) {
    std::array<double, max_rank> sides{};
    double points = 1;
    double irregular = 1;
    for (const auto& [axis, step] : factor.steps) {
        if (step.period != 0) continue;
        points *= block[axis];
        if (step.dimension) {
            sides[*step.dimension] +=
                std::abs(static_cast<double>(step.elements)) * (block[axis] - 1);
        } else {
            irregular *= block[axis];
        }
    }
    double box = irregular;
    for (const double side : std::span(sides).first(factor.coordinates.size())) box *= side + 1;
    Touched touched{std::min(points, box) * factor.element_bytes, factor.element_bytes};
    double gap = 0;
    for (double passed = 0; gap == 0;) {
        double nearest = INFINITY;
        for (const auto& [axis, step] : factor.steps) {
            if (step.dimension && step.bytes > passed && block[axis] > 1)
                nearest = std::min(nearest, step.bytes);
        }
        if (std::isinf(nearest)) break;
        if (nearest > std::max<double>(touched.run, cache_line_bytes)) gap = nearest;
        for (const auto& [axis, step] : factor.steps) {
            if (gap == 0 && step.dimension && step.bytes == nearest)
                touched.run += nearest * (block[axis] - 1);
        }
        passed = nearest;
    }
    // Runs that are a power of two apart fall into few of a cache's sets.
    const double aliased = static_cast<double>(
        uint64_t{1} << std::countr_zero(static_cast<uint64_t>(gap) | widest_aliasing_bytes));
    const double each = std::max<double>({touched.run, cache_line_bytes, gap == 0 ? 0 : aliased});
    touched.room = touched.bytes / touched.run * each;
    return touched;
}

class BlockingPricer {
public:
    BlockingPricer(const Contraction& contraction, const Machine& machine,
                   const AxisClasses& classes, const Blocking& blocking)
        : contraction_(contraction), machine_(machine), classes_(classes), blocking_(blocking) {
        for (int axis = 0; axis < contraction.axes(); ++axis) {
            const double extent = contraction.extents[axis];
            const double blocks = std::ceil(extent / blocking.block[axis]);
            if (axis < contraction.reduced) {
                passes_ *= blocks;
                depth_ *= extent / blocks;
                continue;
            }
            const double side = axis == blocking.along    ? blocking.lanes
                                : axis == blocking.across ? blocking.rows
                                                          : 1;
            cost_.tasks *= blocks;
            tiles_ *= std::ceil(extent / side);
            task_tiles_ *= std::ceil(blocking.block[axis] / side);
        }
        vectors_ = std::ceil(blocking.lanes * contraction.element_bytes / machine.vector_bytes);
        total_bytes_ = contraction.total_bytes();
    }

    BlockingCost price() && {
        double work = 0;
        for (const Factor& factor : contraction_.factors) work += operand_cycles(factor);
        work += tile_cycles() + store_cycles() + (cost_.tasks * block_task_cycles);

        const double cores = std::min<double>(machine_.cores, cost_.tasks);
        const double largest = work * task_tiles_ / tiles_;
        const double rounds = std::ceil(cost_.tasks / cores);
        // Short tasks at the edges fill in behind the whole ones.
        const double busiest =
            std::min((work / cores) + (largest * (1 - (1 / cores))), largest * rounds);
        cost_.cycles = busiest + (cores > 1 ? hand_over_cycles + (last_task_wait * largest) : 0);
        cost_.balance = work / machine_.cores / cost_.cycles;
        cost_.recomputation = tiles_ * blocking_.lanes * blocking_.rows / contraction_.points();
        return cost_;
    }

private:
    double tiles_in_block(const std::vector<int>& axes, int side) const {
        double points = 1;
        for (const int axis : axes) points *= blocking_.block[axis];
        return std::max(points / side, 1.0);
    }

    /// What each factor adds to the steps of a tile, in `stream_`, and what it costs besides.
    double operand_cycles(const Factor& factor) {
        const bool is_column = factor.follows(blocking_.along);
        const bool is_packed = blocking_.packs(factor);
        const int axis = is_column ? blocking_.along : blocking_.across;
        const int side = is_column ? blocking_.lanes : blocking_.rows;
        if (!factor.follows(axis)) return 0;
        const double panels = tiles_in_block(is_column ? classes_.columns : classes_.rows, side);
        const double step_bytes = side * factor.element_bytes;
        const Touched source = touched_by(factor, blocking_.block);
        const double copy_bytes = panels * depth_ * step_bytes;
        // Shorter blocks at the edges cost less, in proportion.
        double blocks = passes_ * cost_.tasks;
        for (const int own : is_column ? classes_.columns : classes_.rows) {
            const double share = contraction_.extents[own] / blocking_.block[own];
            blocks *= std::min(share / std::ceil(share), 1.0);
        }
        note_stream(factor,
                    is_column   ? (is_packed ? copy_bytes : source.room)
                    : is_packed ? copy_bytes / panels
                                : touched_by_tile(factor, axis, side).room,
                    is_column);

        const bool is_outer = is_column == blocking_.are_columns_outer;
        const double held = is_outer ? total_bytes_ / machine_.cores
                                     : std::max(factor.bytes, total_bytes_ / machine_.cores);
        const bool is_kept = is_packed && factor.is_constant;
        const double bytes = is_kept ? copy_bytes : source.bytes;
        const double run = is_kept ? copy_bytes : source.run;
        const double moved = bytes * (1 + (run_start_bytes / run));
        const double all = std::min(blocks * bytes, factor.bytes * (is_outer ? 1 : machine_.cores));
        // What a task finds again is no further away than the part that its core reads.
        const double again = is_outer && passes_ == 1 ? std::max(source.room, bytes) : factor.bytes;
        const double fetch = ((all / bytes) * moved * fetch_cycles(machine_, held)) +
                             ((blocks - (all / bytes)) * moved * fetch_cycles(machine_, 2 * again));
        cost_.fetched_bytes += blocks * bytes;
        if (is_kept) return exposed_stream * fetch;
        if (blocking_.moves(factor))
            return fetch + stage_cycles(blocks * bytes, std::min(source.run, factor.row_bytes()));
        if (!is_packed) {
            const double read =
                fetch * exposed_first_touch * exposure(is_across_rows(factor) ? depth_ : 1);
            if (!factor.is_movable || factor.is_constant) return read;
            // The stage's own loop waits for its threads, and other cores then fetch what it wrote.
            return read + stage_cycles(factor.bytes, factor.row_bytes()) +
                   (machine_.cores * hand_over_cycles) +
                   (2 * factor.bytes * fetch_cycles(machine_, total_bytes_ + factor.bytes));
        }
        cost_.packed_bytes = std::max(cost_.packed_bytes, copy_bytes);
        return fetch + (blocks * panels * depth_ * copy_cycles(factor, axis, side, source.run)) +
               (blocks * copy_bytes * fetch_cycles(machine_, copy_bytes));
    }

    double stage_cycles(double bytes, double row) const {
        return bytes / row *
               (stage_row_cycles + (stage_vector_cycles * std::ceil(row / machine_.vector_bytes)));
    }

    static bool is_near(const Factor& factor, int axis) {
        return factor.follows(axis) && factor.steps.at(axis).bytes < cache_line_bytes;
    }

    /// Whether each step of the reduction reads other cache lines than the one before.
    bool is_across_rows(const Factor& factor) const {
        return std::ranges::none_of(std::views::iota(0, contraction_.reduced), [&](int axis) {
            return blocking_.block[axis] > 1 && is_near(factor, axis);
        });
    }

    /// To pack what one step of a tile reads.
    double copy_cycles(const Factor& factor, int axis, int side, double run) const {
        const double vectors = std::ceil(side * factor.element_bytes / machine_.vector_bytes);
        if (factor.steps_densely(axis))
            return vectors * vector_copy_cycles * (factor.is_movable ? 2 : 1);
        for (int reduced = 0; reduced < contraction_.reduced && !factor.is_movable; ++reduced) {
            if (factor.steps_densely(reduced) && run >= machine_.vector_bytes)
                return vectors * vector_transpose_cycles;
        }
        return side * gathered_load;
    }

    /// What one tile's rows or columns are, where they are read in place.
    Touched touched_by_tile(const Factor& factor, int axis, int side) const {
        std::vector<double> block = blocking_.block;
        std::fill(block.begin() + contraction_.reduced, block.end(), 1);
        block[axis] = side;
        return touched_by(factor, block);
    }

    /// Each row of tiles reads all the block's columns again, and each tile its own rows.
    void note_stream(const Factor& factor, double room, bool is_column) {
        double bytes = (is_column ? blocking_.lanes : blocking_.rows) * factor.element_bytes;
        double exposed = exposed_stream;
        if (!blocking_.packs(factor)) {
            const bool is_across = is_across_rows(factor);
            const auto has_short_runs = [&] {
                return touched_by_tile(factor, blocking_.along, blocking_.lanes).run <
                       run_start_bytes;
            };
            if (is_across || (is_column && has_short_runs())) {
                const bool is_narrow = is_column && bytes <= cache_line_bytes;
                exposed = is_narrow ? exposed_narrow_stream : exposed_strided_stream;
            }
            if (is_across) {
                // Each step starts on lines of its own, which seldom align with it.
                const int axis = is_column ? blocking_.along : blocking_.across;
                bytes = is_near(factor, axis) ? bytes + (cache_line_bytes / 2.0)
                                              : bytes / factor.element_bytes * cache_line_bytes;
            }
            pointers_ += is_column ? 0 : blocking_.rows;
        }
        const double cycles = bytes * fetch_cycles(machine_, room);
        stream_ += cycles;
        exposed_ += exposed * cycles;
    }

    double tile_cycles() const {
        const double step =
            std::max(step_cycles(contraction_, machine_, blocking_.lanes, blocking_.rows),
                     stream_) +
            exposed_;
        const double innermost = *std::find_if(blocking_.block.begin(), blocking_.block.end() - 1,
                                               [](double steps) { return steps > 1; });
        const double entry = (loop_entry_cycles + (pointer_cycles * pointers_)) / innermost;
        return tiles_ * passes_ * (tile_entry_cycles + (depth_ * (step + entry)));
    }

    /// The places in the output where one core's part ends and another's begins.
    double seams() const {
        const std::vector<int> axes = task_order(classes_, blocking_);
        const auto outer = std::find_if(axes.rbegin(), axes.rend(), [&](int axis) {
            return blocking_.block[axis] < contraction_.extents[axis];
        });
        if (outer == axes.rend() || machine_.cores == 1) return 0;
        double count = machine_.cores;
        for (const auto& [axis, d] : contraction_.root_dimensions) {
            if (d > contraction_.root_dimensions.at(*outer)) count *= contraction_.extents[axis];
        }
        return count;
    }

    /// The neighbouring bytes of the output that a task writes before it moves elsewhere.
    double stored_run() const {
        const std::optional<int> dense = contraction_.dense_axis;
        if (!dense) return contraction_.root_element_bytes;
        const double row = contraction_.root_element_bytes * blocking_.block[*dense];
        if (blocking_.block[*dense] < contraction_.extents[*dense]) return row;
        // Of an image in planes, the next row is the next of `y`, and not of the tile's channels.
        for (const auto& [axis, d] : contraction_.root_dimensions) {
            if (d == contraction_.root_dimensions.at(*dense) + 1 && axis != blocking_.across &&
                axis != blocking_.along)
                return row * blocking_.block[axis];
        }
        return row * blocking_.rows;
    }

    double store_cycles() const {
        const double accumulators = tiles_ * vectors_ * blocking_.rows;
        double cycles = accumulators * vector_copy_cycles;
        const std::optional<int> dense = contraction_.dense_axis;
        if (dense == blocking_.across) {
            const double lanes = machine_.vector_bytes / contraction_.element_bytes;
            const double side = blocking_.has_passes ? blocking_.block[*dense] : blocking_.rows;
            cycles =
                accumulators * vector_transpose_cycles * std::ceil(side / lanes) * lanes / side;
        } else if (dense != blocking_.along) {
            cycles = contraction_.points() * scattered_update;
        }
        const double bytes = contraction_.root_bytes();
        const double run = stored_run();
        const bool scatters = dense == blocking_.across && !blocking_.has_passes;
        cycles += exposure(scatters ? blocking_.block[blocking_.along] : 1) * exposed_store *
                  bytes * (1 + (run_start_bytes / run)) *
                  fetch_cycles(machine_, total_bytes_ / machine_.cores);
        cycles += seam_cycles * seams();
        if (!blocking_.has_passes) return cycles;
        const double held =
            task_tiles_ * blocking_.lanes * blocking_.rows * contraction_.element_bytes;
        const double visit = pass_cycles + (exposed_first_touch * machine_.vector_bytes *
                                            fetch_cycles(machine_, held + cost_.packed_bytes));
        return cycles + (accumulators * (passes_ + 1.5) * visit);
    }

    const Contraction& contraction_;
    const Machine& machine_;
    const AxisClasses& classes_;
    const Blocking& blocking_;
    BlockingCost cost_;
    double passes_ = 1;
    /// The steps of one pass.
    double depth_ = 1;
    /// Register tiles in all, and in the largest task.
    double tiles_ = 1;
    double task_tiles_ = 1;
    /// In one row of a tile.
    double vectors_ = 1;
    double total_bytes_ = 0;
    /// For each step: the cycles that the operands take to arrive, and those that are not hidden.
    double stream_ = 0;
    double exposed_ = 0;
    double pointers_ = 0;
};

}  // namespace

AxisClasses classify_axes(const Contraction& contraction, int along, int across) {
    AxisClasses classes{{along}, {across}, {}};
    for (int axis = contraction.reduced; axis < contraction.axes(); ++axis) {
        if (axis == along || axis == across) continue;
        const bool is_grouped = contraction.is_grouped(axis);
        (!is_grouped && is_outer_product(contraction, axis, across)  ? classes.columns
         : !is_grouped && is_outer_product(contraction, along, axis) ? classes.rows
                                                                     : classes.batch)
            .push_back(axis);
    }
    return classes;
}

std::vector<int> task_order(const AxisClasses& classes, const Blocking& blocking) {
    std::vector<int> axes = blocking.are_columns_outer ? classes.rows : classes.columns;
    for (const std::vector<int>* more :
         {blocking.are_columns_outer ? &classes.columns : &classes.rows, &classes.batch})
        axes.insert(axes.end(), more->begin(), more->end());
    return axes;
}

int terms_at_once(const Contraction& contraction, const Machine& machine) {
    return contraction.dot_axis && machine.has_dot_products ? dot_length : 1;
}

double step_cycles(const Contraction& contraction, const Machine& machine, int lanes, int rows) {
    const double bytes = lanes * contraction.element_bytes;
    const double vectors = std::ceil(bytes / machine.vector_bytes);
    const double full = machine.vector_bytes / machine.multiply_add_bytes;
    // Whole vectors load as fast as they multiply.
    const double each =
        std::max(std::min(bytes / machine.multiply_add_bytes, full), least_vector_cycles);
    const double loads = (vectors + rows) * each;
    const bool broadcasts_apart = machine.arch == Target::X86 && machine.vector_bytes < 64;
    const double busiest = std::max(
        {vectors * rows * each,
         broadcasts_apart ? (vectors * each) + (rows * std::max(each, broadcast_cycles)) : loads,
         1.0 * machine.multiply_add_latency, shortest_step_cycles});
    return (busiest + (exposed_load * (loads + 4))) / terms_at_once(contraction, machine);
}

BlockingCost price_blocking(const Contraction& contraction, const Machine& machine,
                            const AxisClasses& classes, const Blocking& blocking) {
    return BlockingPricer(contraction, machine, classes, blocking).price();
}

}  // namespace tilewright::core
