// What each stage does at the expected sizes, whatever its schedule.
#pragma once

#include "autoschedule/operation_cost.h"
#include "autoschedule/sizes.h"

namespace tilewright::core {

/// An axis this short holds channels or the like: it is unrolled, and not vectorised or swept.
constexpr double short_axis = 4;
/// A reduction this short may be unrolled.
constexpr double short_reduction = 16;

struct DefinitionWork {
    /// A variable for each reduction axis, with the range that it is expected to cover.
    std::vector<Expr> steps;
    /// For each point of the stage.
    double iterations = 1;
    Arithmetic arithmetic = {};
    /// Of other arrays, in terms of `steps`.
    std::vector<Expr> reads = {};
    /// Whether data chooses the element that is written.
    bool scatters = false;
};

struct StageWork {
    /// For a stage, the layout that it has unless there is reason for another.
    ArrayShape shape;
    /// The dimension for vectors, likewise.
    std::optional<int> along;
    std::vector<DefinitionWork> definitions = {};
    /// How much a kernel grows when one read becomes the stage's value. A stage that only renames
    /// or clamps a read adds nothing.
    size_t nodes = 0;
    int depth = 0;
    int widest_bytes = 1;
    bool has_long_reduction = false;
    /// Whether it is read at a coordinate with no bounds, and so can only be inlined.
    bool is_unbounded = false;

    double points() const;
};

/// By node of the graph.
std::vector<StageWork> measure_stages(const StageGraph& graph, const Sizes& sizes,
                                      const Machine& machine);

/// Whether a step of `axis` moves the written element along `dimension`, and along no other.
bool moves_along(const Definition& definition, const Expr& axis, size_t dimension);

/// A supply that avoids every name in a program.
NameSupply names_unused_by(const Program& program);

}  // namespace tilewright::core
