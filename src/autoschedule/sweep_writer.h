#pragma once

#include "autoschedule/contraction_schedule.h"
#include "autoschedule/loop_writer.h"

namespace tilewright::core {

/// Writes the plan for a contraction that sweeps once through its largest operand, and so needs no
/// blocks for the caches. The epilogue, and the stages that rename operands, are inlined.
class SweepWriter {
public:
    /// A loop of the root, and how often it is expected to run.
    struct Counted {
        Symbol loop;
        double count = 1;
    };

    explicit SweepWriter(const ContractionProblem& problem);
    SweepWriter(const SweepWriter&) = delete;
    SweepWriter& operator=(const SweepWriter&) = delete;

    Symbol sum() const { return sum_; }
    /// Those of the root go by the axes of the update.
    LoopWriter& root() { return root_; }
    LoopWriter loops_of(Symbol stage, int definition, std::map<int, Symbol> loops);
    /// The pure axes, with the root's innermost in memory first.
    std::vector<int> pure_axes() const;

    void inline_stage(Symbol stage) { plan_.inline_stage(stage); }
    void note_stored(Symbol stage) { plan_.forecast.stages.push_back(stage); }

    /// Puts the root's loops in order, innermost first, and makes tasks of enough of the `outer`
    /// ones. `cycles` is for the work of all its loops. Gives the innermost of the `outer`.
    Symbol order_loops(std::vector<Symbol> inner, std::vector<Counted> outer, double cycles);

    ContractionPlan finish(std::string reason, double recomputation) &&;

private:
    const ContractionProblem& problem_;
    ContractionPlan plan_;
    Symbol sum_;
    LoopWriter root_;
    double cycles_ = 0;
};

}  // namespace tilewright::core
