// A program on a scratchpad accelerator.
#pragma once

#include <memory>

#include "codegen/llvm/simulated_dma.h"
#include "scratchpad/planner.h"
#include "tilewright/target.h"

namespace tilewright::core {

class Accelerated {
public:
    /// The shapes of `program` are constants, as after `with_fixed_sizes`. Of the target, only the
    /// float rewrites count.
    Accelerated(const Program& program, Accelerator machine, const PlannerOptions& options,
                const Target& target);

    const Accelerator& machine() const { return machine_; }
    const StageGraph& graph() const { return *graph_; }
    const std::vector<PlannedLayer>& layers() const { return layers_; }
    /// Of all the layers.
    TileCost cost() const;
    double seconds() const;
    /// Whether a float sum is split, and so may differ from the interpreter's by rounding.
    bool regroups_floats() const;

    /// Fills the outputs through buffers of the scratchpads' sizes. Gives what was moved.
    DmaCount run(const Arguments& arguments) const;
    /// With the floats narrowed as they are on the accelerator.
    void interpret(const Arguments& arguments) const;
    /// The loop IR.
    std::string loops() const;

    struct CFiles {
        std::string header;
        std::string source;
    };
    /// The operands are those of a `Library`.
    CFiles to_c(const std::string& name, const std::vector<Symbol>& arguments,
                const std::map<Symbol, const tw_buffer*>& constants) const;

private:
    void check_types() const;

    Program given_;
    Accelerator machine_;
    Target target_;
    std::unique_ptr<const Program> program_;
    std::unique_ptr<const StageGraph> graph_;
    std::unique_ptr<const Network> network_;
    std::vector<PlannedLayer> layers_;
};

}  // namespace tilewright::core
