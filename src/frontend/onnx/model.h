// ONNX models as programs. docs/onnx.md says what is supported.
#pragma once

#include <map>
#include <memory>

#include "program/program.h"
#include "tilewright/buffer.h"

namespace tilewright::core {

namespace nn {
struct Graph;
}

struct ImportedModel {
    /// Validated, with constant shapes. ONNX's last axis is the first.
    Program program;
    /// The elements of its constant inputs.
    std::map<Symbol, Buffer<>> weights;
};

class OnnxModel {
public:
    /// Refuses a damaged file, and names every node whose operator is not supported.
    explicit OnnxModel(const std::string& path);
    ~OnnxModel();
    OnnxModel(const OnnxModel&) = delete;
    OnnxModel& operator=(const OnnxModel&) = delete;

    /// Those that the caller supplies.
    std::vector<Symbol> inputs() const;
    /// The names of their symbolic dimensions.
    std::vector<Symbol> symbols() const;

    /// A symbolic dimension takes its size from the inputs that are `given`, or from `sizes`. A
    /// batch is otherwise 1. An input that decides a shape must be given.
    ImportedModel import(const std::map<Symbol, Buffer<>>& given,
                         std::map<Symbol, int64_t> sizes) const;

private:
    std::unique_ptr<const nn::Graph> graph_;
};

}  // namespace tilewright::core
