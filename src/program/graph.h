#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "ir/interval.h"
#include "program/indices.h"
#include "program/program.h"

namespace tilewright::core {

/// An input or a stage, with what it reads and who reads it. Its base is the pure definition.
struct GraphNode : Definition {
    const Array* array = nullptr;
    /// Null for an input.
    const Stage* stage = nullptr;
    std::vector<Definition> updates = {};
    /// The other stages that read it.
    std::vector<int> consumers = {};
    /// The dimensions that the user has bounded.
    std::map<int, Interval> bounds = {};
    /// Whether it may be needed nowhere while an output has points, as when a reduction is empty.
    bool may_be_empty = false;

    bool is_input() const { return stage == nullptr; }
    bool is_output() const { return stage != nullptr && stage->is_output; }
    bool is_time_level() const { return stage != nullptr && stage->is_time_level(); }
    Symbol name() const { return array->name; }
    int definitions() const { return 1 + static_cast<int>(updates.size()); }
    const Definition& definition(int i) const { return i == 0 ? *this : updates[i - 1]; }
    /// "f" or "f.update(0)".
    std::string label(int definition) const;
    /// Whether dimension `d` is pure in every update.
    bool is_pure(int d) const;
    /// Whether all dimensions are, so that each element can be computed on its own.
    bool is_pointwise() const;
};

/// The inputs and stages of a rewritten program, numbered so that producers come first. It refers
/// to the program, which must outlive it.
class StageGraph {
public:
    /// The stages in `wrapping` wrap their indices to i32, and assume nothing.
    explicit StageGraph(const Program& program, const std::set<Symbol>& wrapping = {});

    const Program& program() const { return program_; }
    int size() const { return static_cast<int>(nodes_.size()); }
    int first_stage() const { return static_cast<int>(program_.inputs.size()); }
    /// In the user's order. The last node is one of them.
    const std::vector<int>& outputs() const { return outputs_; }
    const GraphNode& operator[](int id) const { return nodes_[id]; }
    std::optional<int> find(Symbol name) const;
    int id(Symbol name) const { return ids_.at(name); }

    /// An expression of parameters and shapes, simplified with what the constraints say.
    Expr constrained(const Expr& e) const;
    /// The coordinates that the caller's buffer for an input or an output holds, if it meets its
    /// constraints.
    Box buffer_box(int id) const;

    /// Bounds expressions of a definition while its axes range over `domain`.
    IntervalAnalysis intervals(const Definition& definition, const Box& domain) const;

private:
    void add_stage(const Stage& stage, bool may_wrap);
    void link();
    void bound_values();
    std::optional<Interval> value_bounds(const Expr& call, IntervalAnalysis& caller) const;

    const Program& program_;
    std::vector<GraphNode> nodes_;
    std::vector<int> outputs_;
    std::unordered_map<Symbol, int> ids_;
    ExprMap known_shapes_;
    /// Bounds on each component of a stage, where they do not depend on the coordinates.
    std::vector<std::vector<Interval>> values_;
    mutable std::map<std::pair<int, std::vector<const Node*>>,
                     std::pair<Box, std::vector<Interval>>>
        evaluated_;
};

}  // namespace tilewright::core
