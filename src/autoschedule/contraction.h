// Products, convolutions and pools, recognised by how they read and not by how they are spelt.
#pragma once

#include <algorithm>

#include "autoschedule/given.h"
#include "autoschedule/stage_work.h"

namespace tilewright::core {

/// One read in the term of a contraction.
struct Factor {
    /// The node that is read, past any stages that only rename or convert its elements.
    int array = 0;
    /// Those stages, and any that holds the whole term. They are inlined.
    std::vector<int> renamings = {};
    /// By dimension of `array`, in the axes of the update.
    std::vector<Expr> coordinates = {};
    double element_bytes = 0;
    /// All of the array that is needed.
    double bytes = 0;
    /// Whether it follows from constant inputs alone, so that a copy of it lasts.
    bool is_constant = false;
    std::vector<double> extents = {};
    /// Whether it is a stage that is still to be placed.
    bool is_open = false;
    /// Whether it also has no other reader, and is cheap enough to compute for each task.
    bool is_movable = false;

    struct Step {
        /// The dimension that the axis moves along, if it is just one and the step is constant.
        std::optional<int> dimension = {};
        int64_t elements = 0;
        /// Whether neighbours in that dimension are neighbours in memory.
        bool is_dense = false;
        /// The expected distance in memory.
        double bytes = 0;
        /// If not 0, the axis moves the read only once in this many steps, as a group's channels
        /// do.
        int64_t period = 0;
    };
    /// By axis of the update. Those that it does not use are absent.
    std::map<int, Step> steps = {};

    double row_bytes() const { return element_bytes * (extents.empty() ? 1 : extents.front()); }
    /// Whether it moves within a short aligned run of the axis.
    bool follows(int axis) const { return steps.contains(axis) && steps.at(axis).period == 0; }
    /// Whether it moves only from one such run to the next.
    bool has_period(int axis) const { return steps.contains(axis) && steps.at(axis).period != 0; }
    bool steps_densely(int axis) const {
        return follows(axis) && steps.at(axis).is_dense && steps.at(axis).elements == 1;
    }
    /// Whether a step of `a` and one of `b` move it along the same dimension.
    bool shares_dimension(int a, int b) const {
        return follows(a) && follows(b) && steps.at(a).dimension &&
               steps.at(a).dimension == steps.at(b).dimension;
    }
};

/// `sum(pure axes) op= term(factors)` over a whole reduction domain, and what is done with it.
/// That is the first update of `sum`, and any others have no domain.
struct Contraction {
    int sum = 0;
    /// The stage that is stored: the last of a chain in which each is the only reader of the one
    /// before, and reads each element once. It is `sum` if there is no such chain.
    int root = 0;
    /// The stages between the two.
    std::vector<int> epilogue = {};
    Op op = Op::Add;
    /// Whether the steps must stay in their order.
    bool keeps_order = false;
    std::vector<Factor> factors = {};

    /// The expected extent of each axis of the update. The first `reduced` are the reduction's.
    std::vector<double> extents = {};
    int reduced = 0;
    /// By axis of the reduction: whether that extent is a constant.
    std::vector<bool> is_static = {};
    /// By pure axis: the dimension of `root` that it becomes.
    std::map<int, int> root_dimensions = {};
    /// The pure axis along which `root` is dense in memory.
    std::optional<int> dense_axis = {};
    /// For a sum of products of bytes: the axis of the reduction that goes four steps at a time.
    std::optional<int> dot_axis = {};
    double element_bytes = 0;
    double root_element_bytes = 0;

    int axes() const { return static_cast<int>(extents.size()); }
    /// The length of the reduction.
    double terms() const;
    double points() const;
    /// Whether each extent of the reduction is a constant.
    bool has_static_terms() const { return std::ranges::count(is_static, false) == 0; }
    /// Whether an axis moves some factor only from one group to the next.
    bool is_grouped(int axis) const {
        return std::ranges::any_of(factors,
                                   [&](const Factor& factor) { return factor.has_period(axis); });
    }
    /// The sums that one register holds, but at least two.
    int register_lanes(const Machine& machine) const {
        return std::max(machine.vector_bytes / static_cast<int>(element_bytes), 2);
    }
    double root_bytes() const { return points() * root_element_bytes; }
    /// Of the root and all the factors.
    double total_bytes() const {
        double bytes = root_bytes();
        for (const Factor& factor : factors) bytes += factor.bytes;
        return bytes;
    }
};

/// Those of which no directive has settled any part, producers first. No two share a stage.
std::vector<Contraction> find_contractions(const StageGraph& graph, const Sizes& sizes,
                                           const std::vector<StageWork>& stages,
                                           const std::vector<Settled>& settled);

/// Whether a register tile with these axes loads each operand once for a whole row or column.
bool is_outer_product(const Contraction& contraction, int along, int across);

}  // namespace tilewright::core
