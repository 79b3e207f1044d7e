// What the definitions of ONNX's operators share.
#pragma once

#include <span>

#include "frontend/onnx/builder.h"
#include "program/boundary.h"
#include "support/error.h"

namespace tilewright::core::nn {

/// One node that is being imported.
struct Use {
    const Operation& operation;
    int64_t opset;
    std::vector<std::optional<Tensor>> inputs;
    ProgramBuilder& builder;
    /// The node's name, with its type if the model has an output of that name.
    std::string stem;

    /// The importer adds the file and the node to the message.
    template <typename... Args>
    [[noreturn]] void refuse(fmt::format_string<Args...> cause, Args&&... args) const {
        fail({}, cause, std::forward<Args>(args)...);
    }

    /// For a stage that holds a part of the work.
    std::string name(std::string_view part = "") const { return stem + std::string(part); }
    bool has_input(size_t i) const { return i < inputs.size() && inputs[i]; }
    bool has_output(size_t i) const {
        return i < operation.outputs.size() && !operation.outputs[i].empty();
    }
    const Tensor& input(size_t i) const;
    /// Also refuses one that has another type than the first.
    const Tensor& input_like_first(size_t i) const;
    /// The first, which must have floats.
    const Tensor& float_input() const;

    template <typename T>
    std::optional<T> attribute(const std::string& key) const {
        const auto found = operation.attributes.find(key);
        if (found == operation.attributes.end()) return std::nullopt;
        if (const T* value = std::get_if<T>(&found->second)) return *value;
        refuse("the attribute `{}` has the wrong type", key);
    }
    int64_t integer(const std::string& key, int64_t usual) const {
        return attribute<int64_t>(key).value_or(usual);
    }
    Formula real(const std::string& key, double usual, Type type) const {
        return as(type, float_constant(Float(64), attribute<double>(key).value_or(usual)));
    }
    /// From the attribute that older opsets have, or from the input that newer ones do.
    std::optional<Shape> integers(const std::string& key, size_t i) const;

    /// A dimension, which is counted from the end if it is negative.
    int dimension(int64_t axis, int rank) const;
    /// Distinct ones.
    std::vector<int> dimensions(const Shape& axes, int rank) const;
    Shape broadcast(const Shape& a, const Shape& b) const;
};

using Tensors = std::vector<Tensor>;

struct Operator {
    std::string_view type;
    /// Between spaces.
    std::string_view attributes;
    Tensors (*define)(const Use& use);
};

std::span<const Operator> elementwise_operators();
std::span<const Operator> shape_operators();
std::span<const Operator> window_operators();
std::span<const Operator> reduction_operators();

/// An element of `x` with that many more `before` and `after` it in each dimension.
Formula padded_at(const Tensor& x, Boundary boundary, const Shape& before, const Shape& after,
                  const Formula& outside, const Formulas& at);

/// The tensor, with dimensions of size 1 added or taken away.
Tensor with_unit_dimensions(const Tensor& tensor, const Shape& shape);

}  // namespace tilewright::core::nn
