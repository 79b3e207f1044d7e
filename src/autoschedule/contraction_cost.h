// How a contraction is cut up for registers, caches and cores, and what that costs.
#pragma once

#include "autoschedule/contraction.h"
#include "machine/machine.h"

namespace tilewright::core {

/// Axes are those of the update.
struct Blocking {
    /// The register tile: `lanes` steps of `along` in vectors, by `rows` steps of `across`.
    int along = 0;
    int across = 0;
    int lanes = 1;
    int rows = 1;
    /// Whether the last tile of rows overlaps the one before, where otherwise it is padded. Rows
    /// that are next to each other in memory then share one pointer.
    bool shifts_rows = false;
    /// By axis: the steps of a task, or for the reduction's axes, of one pass over its tiles.
    std::vector<double> block = {};
    /// Whether a task keeps its sums in memory between passes. Else there is one pass.
    bool has_passes = false;
    /// Whether the factors that follow each axis of the register tile are packed.
    bool packs_along = false;
    bool packs_across = false;
    /// Whether each task computes what it needs of a movable factor that is not packed. Else that
    /// is computed once, beforehand.
    bool moves_stages = true;
    /// Whether the tasks of one block of columns follow each other, and not those of one of rows.
    bool are_columns_outer = false;

    bool moves(const Factor& factor) const {
        return moves_stages && factor.is_movable && !factor.is_constant && !packs(factor);
    }
    bool packs(const Factor& factor) const {
        return (packs_along && factor.follows(along)) || (packs_across && factor.follows(across));
    }
};

/// The pure axes in three sets, each with its innermost first.
struct AxisClasses {
    /// `along`, and those that move only the factors that it does. Likewise for `across`.
    std::vector<int> columns;
    std::vector<int> rows;
    std::vector<int> batch;
};

AxisClasses classify_axes(const Contraction& contraction, int along, int across);

/// The pure axes in the order of the loops over tasks, innermost first.
std::vector<int> task_order(const AxisClasses& classes, const Blocking& blocking);

struct BlockingCost {
    double cycles = 0;
    double tasks = 1;
    double balance = 1;
    /// The terms that are computed, padding included, over those that are needed.
    double recomputation = 1;
    /// The bytes that all tasks fetch, and the largest copy that one packs for itself.
    double fetched_bytes = 0;
    double packed_bytes = 0;
};

/// However narrow the vectors are, a core multiplies or loads at most two in a cycle.
constexpr double least_vector_cycles = 0.5;

/// The terms that one instruction adds into each sum.
int terms_at_once(const Contraction& contraction, const Machine& machine);

/// Cycles for one term of each sum in a register tile, if its operands are in the first cache.
double step_cycles(const Contraction& contraction, const Machine& machine, int lanes, int rows);

BlockingCost price_blocking(const Contraction& contraction, const Machine& machine,
                            const AxisClasses& classes, const Blocking& blocking);

}  // namespace tilewright::core
