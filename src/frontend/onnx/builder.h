// Tensors, and the program that computes them.
#pragma once

#include "frontend/onnx/formula.h"
#include "frontend/onnx/graph.h"
#include "frontend/onnx/model.h"

namespace tilewright::core::nn {

/// A view of an input or a stage.
struct Tensor {
    Type type;
    Shape shape;
    Symbol array;
    int array_rank = 0;
    /// For each dimension, the array's. One of size 1 may have none.
    std::vector<std::optional<int>> dimensions = {};
    /// Optional: the value of its only element.
    Expr constant = {};

    int rank() const { return static_cast<int>(shape.size()); }
    Formula at(const Formulas& coordinates) const;
    /// `coordinates` may have more dimensions, in front, and any value where it has size 1.
    Formula broadcast_at(const Formulas& coordinates, const Shape& larger) const;
};

struct Layout {
    /// Of each dimension's axis. That of the channels is `c`.
    std::vector<Symbol> names;
    /// The dimensions, innermost first.
    std::vector<int> order;
};

/// Row-major, with the axes n, c, h, w where `channel` is 1.
Layout row_major(int rank, int channel = 1);
/// With the same names, but the channels innermost, which suits vectors.
Layout channels_last(int rank);

/// A reduction's axes, innermost first, and their extents.
using Terms = std::vector<std::pair<std::string, int64_t>>;

class ProgramBuilder {
public:
    explicit ProgramBuilder(const Graph& graph);

    /// `elements` are known for a constant, and may be for another input.
    Tensor add_input(Symbol name, Type type, const Shape& shape, const Buffer<>& elements);
    Tensor add_constant(Symbol name, const Buffer<>& elements);
    Symbol fresh(std::string_view hint) { return names_.fresh(hint.empty() ? "node" : hint); }

    Tensor define(std::string_view hint, const Shape& shape, const Layout& layout,
                  const std::function<Formula(const Formulas& at)>& value);
    Tensor reduce(std::string_view hint, const Shape& shape, const Layout& layout,
                  const Formula& first, const Terms& terms,
                  const std::function<Formula(const Formula& so_far, const Formulas& at,
                                              const Formulas& term)>& next);
    void add_output(Symbol name, const Tensor& tensor);

    /// For a result of the tensor's own shape.
    Layout layout_like(const Tensor& tensor);
    /// Tells an input, which has only a shape, which of its axes are which.
    void name_axes(const Tensor& tensor, int channel);

    /// Its elements in order. It gives the name of an input instead, if one is needed and unknown.
    std::variant<Shape, Symbol> evaluate(const Tensor& tensor);

    ImportedModel finish() &&;

private:
    Array& array_of(Symbol name);
    Tensor add_stage(Symbol name, const Shape& shape, const Layout& layout,
                     const std::function<Formula(const Formulas& at)>& value);

    SourceLocation where_;
    NameSupply names_;
    ImportedModel model_;
    /// Whether it is an input, and its place in its list.
    std::unordered_map<Symbol, std::pair<bool, size_t>> places_;
    std::map<Symbol, Buffer<>> known_;
};

}  // namespace tilewright::core::nn
