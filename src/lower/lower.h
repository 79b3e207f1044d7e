#pragma once

#include <set>

#include "ir/stmt.h"
#include "machine/machine.h"
#include "schedule/tree.h"

namespace tilewright::core {

/// A buffer of the caller's. Its minima and extents are `input_shape` expressions.
struct ExternalBuffer {
    const Array* array = nullptr;
    /// Each is a constant that the caller guarantees, or a variable to be read from the buffer.
    std::vector<Expr> strides;
};

/// Why generated code stopped. Status `n` is entry `n - 1` of `LoopProgram::failures`.
struct Failure {
    enum Kind : uint8_t {
        /// The stage's index arithmetic may leave i32, so it must be compiled to wrap.
        index_wraps,
        /// Reports the low and high coordinate needed in each dimension.
        input_too_small,
        /// Reports the dimension, the ends needed, and the ends of the user's bound.
        bound_broken,
    };

    Kind kind = index_wraps;
    const Array* array = nullptr;
};

/// The status when scratch memory cannot be had. It reports the bytes, and the hash of the buffer's
/// name.
constexpr int out_of_memory_status = -1;

struct LoopProgram {
    /// The inputs, then the output.
    std::vector<ExternalBuffer> buffers;
    std::vector<Expr> parameters;
    std::vector<Failure> failures;
    Stmt body;
};

struct LoweringOptions {
    Machine machine;
    /// For the inputs and then the output: the stride of dimension 0, where it is known.
    std::vector<std::optional<int>> inner_strides;
    bool allow_streaming = true;
#ifdef NDEBUG
    bool verify = false;
#else
    bool verify = true;
#endif
    /// Sees the loops after each pass.
    std::function<void(std::string_view pass, const Stmt& body)> trace = {};
};

/// Turns a schedule tree into flat, vectorised loops, by the passes that lower.cpp lists.
LoopProgram lower(const StageGraph& graph, const Tree& tree, const LoweringOptions& options);

}  // namespace tilewright::core
