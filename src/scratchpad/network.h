// A program of fixed sizes, as the planner sees it.
#pragma once

#include "program/bounds.h"

namespace tilewright::core {

/// `program`, for buffers with just the coordinates that those of `arguments` have. The parameters
/// that decide sizes are fixed too. Only shapes are read.
Program with_fixed_sizes(Program program, const Arguments& arguments);

/// How a stage is computed over a region, which may be a tile.
struct Demand {
    Coverage coverage;
    /// All that is touched. Of an input, or of a stage that is only read, it is what is needed.
    Box box;
};

class Network {
public:
    /// Refuses `iterate` and `undef`. It refers to the graph, whose shapes are constants.
    explicit Network(const StageGraph& graph);

    const StageGraph& graph() const { return graph_; }

    /// Whether a stage only renames, converts, pads or makes up elements. It is then never stored.
    bool is_view(int id) const { return is_view_[id]; }
    /// Whether any of a node's elements are needed, and which.
    bool is_needed(int id) const { return whole_.contains(id); }
    const Demand& whole(int id) const { return whole_.at(id); }
    /// Whether it is made of constant inputs alone.
    bool is_constant(int id) const { return is_constant_[id]; }

    /// The stages that read a node, directly or through views.
    std::set<int> readers(int id) const;
    /// Whether a stage has one reader, which has no updates and reads each element at its own axes.
    bool is_read_in_place(int id) const;

    /// What `region` of `root` needs of `stages`, and of the arrays that those read. `adjust` may
    /// narrow how a stage is computed, before its reads are derived.
    std::map<int, Demand> demands(int root, const Box& region, const std::set<int>& stages,
                                  const std::function<void(int, Demand&)>& adjust = {}) const;

private:
    void add_needs(int stage, const Coverage& coverage, Regions& pending) const;

    const StageGraph& graph_;
    std::vector<bool> is_view_;
    std::vector<bool> is_constant_;
    std::map<int, Demand> whole_;
};

/// Of a box of constants.
double points_of(const Box& box);

}  // namespace tilewright::core
