// What is needed of an ONNX file, without protobuf.
#pragma once

#include <map>
#include <variant>

#include "program/program.h"
#include "tilewright/buffer.h"

namespace tilewright::core::nn {

/// Outermost first, as ONNX has it.
using Shape = std::vector<int64_t>;

/// Refuses what a buffer cannot hold. `what` starts the message.
int64_t count_elements(const Shape& shape, const std::string& what, const SourceLocation& where);
Shape shape_of(const Buffer<>& buffer);

/// The first stands for the kinds that no supported operator takes.
using Attribute = std::variant<std::monostate, int64_t, double, std::string, std::vector<int64_t>,
                               std::vector<float>, Buffer<>>;

struct Operation {
    /// With its domain, if that is not ONNX's own.
    std::string type;
    /// Its own, or else that of its first output.
    std::string name;
    /// One that is left out has an empty name.
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    std::map<std::string, Attribute> attributes = {};
};

struct GraphInput {
    Symbol name;
    Type type;
    /// Each is a size, or else a name, which may be empty. The rank itself may be unknown.
    std::optional<std::vector<std::variant<int64_t, Symbol>>> shape;
};

struct Graph {
    SourceLocation where;
    int64_t opset = 0;
    std::vector<Operation> operations = {};
    std::vector<GraphInput> inputs = {};
    std::map<Symbol, Buffer<>> initializers = {};
    std::vector<Symbol> outputs = {};
};

/// `check` sees the operations before any tensor is read.
Graph read_graph(const std::string& path, void (*check)(const Graph&));

}  // namespace tilewright::core::nn
