#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "ir/interval.h"
#include "program/indices.h"
#include "program/program.h"

namespace tilewright::core {

/// An input or a stage, with what it reads and who reads it.
struct GraphNode : IndexedValue {
    const Array* array = nullptr;
    std::vector<int> consumers = {};
    /// The dimensions that the user has bounded.
    std::map<int, Interval> bounds = {};

    bool is_input() const { return !value; }
    Symbol name() const { return array->name; }
};

/// The inputs and stages of a rewritten program, numbered so that producers come first and the
/// output is last. It refers to the program, which must outlive it.
class StageGraph {
public:
    /// The stages in `wrapping` keep all their index arithmetic in i32.
    explicit StageGraph(const Program& program, const std::set<Symbol>& wrapping = {});

    const Program& program() const { return program_; }
    int size() const { return static_cast<int>(nodes_.size()); }
    int first_stage() const { return static_cast<int>(program_.inputs.size()); }
    int output() const { return size() - 1; }
    const GraphNode& operator[](int id) const { return nodes_[id]; }
    std::optional<int> find(Symbol name) const;
    int id(Symbol name) const { return ids_.at(name); }

    /// Bounds expressions of a stage while its coordinates range over `region`.
    IntervalAnalysis intervals(int stage, const Box& region) const;

private:
    std::optional<Interval> value_bounds(const Expr& call, IntervalAnalysis& caller) const;

    const Program& program_;
    std::vector<GraphNode> nodes_;
    std::unordered_map<Symbol, int> ids_;
    /// Bounds on each stage's values, where they do not depend on the coordinates.
    std::vector<std::optional<Interval>> values_;
    mutable std::map<std::pair<int, std::vector<const Node*>>, std::pair<Box, Interval>> evaluated_;
};

}  // namespace tilewright::core
