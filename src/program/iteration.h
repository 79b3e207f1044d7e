// What `iterate` becomes: a step whose stages nothing else reads, between two time levels.
#pragma once

#include <set>

#include "program/graph.h"

namespace tilewright::core {

/// Replaces each `Iteration` by a `Feedback`, and refuses a step that does not read its state. The
/// step gets a copy of the state, and of each of its stages, that is also read from outside it.
///
///   step(x) = in(x) + 1;  u(x) = iterate(step, in, n)
/// becomes
///   u_state(x) = in(x);  step(x) = u_state(x) + 1, fed back n times;  u(x) = step(x)
Program close_iterations(Program program);

/// The stages that run again for each step, of which `step` is the last.
std::set<Symbol> repeated_stages(const Program& program, const Stage& step);

/// Puts before the iteration of `step` another, each of whose steps is `steps` of these.
void add_rounds(Program& program, Symbol step, int steps);

/// How the iterations of a graph nest. A step is known by its last stage.
class Steps {
public:
    explicit Steps(const StageGraph& graph);

    /// The innermost step that computes a node again.
    std::optional<int> repeating(int id) const { return is_step_[id] ? id : around_[id]; }
    /// The same, but never the node itself.
    std::optional<int> around(int id) const { return around_[id]; }

private:
    std::vector<std::optional<int>> around_;
    std::vector<bool> is_step_;
};

}  // namespace tilewright::core
