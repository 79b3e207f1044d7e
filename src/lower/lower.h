#pragma once

#include <set>

#include "ir/stmt.h"
#include "machine/machine.h"
#include "schedule/tree.h"

namespace tilewright::core {

/// A buffer of the caller's. Its shape is read by `input_shape` expressions of `name`.
struct ExternalBuffer {
    const Array* array = nullptr;
    int component = 0;
    /// The array's own, for the first component.
    Symbol name;
    Type type;
    /// Of an output.
    const Stage* stage = nullptr;
};

/// Why generated code stopped. Status `n` is entry `n - 1` of `LoopProgram::failures`.
struct Failure {
    enum Kind : uint8_t {
        /// The index arithmetic of `stage` may leave i32, so it must be compiled to wrap. Without a
        /// stage, the program must be compiled without added stages, which need more than it does.
        index_wraps,
        out_of_memory,
        buffer_too_small,
        constraint_broken,
        /// One of the user's bounds on a stage, its extent or its storage.
        bound_broken,
        requirement_failed,
        specialization_failed,
        /// The transport says why.
        dsp_failed,
        /// The answer to a bounds query.
        bounds_reported,
    };

    Kind kind = index_wraps;
    /// The reported values fill its slots in order: `{i}` signed, `{u}` unsigned, `{b}` a bool and
    /// `{f}` the bits of a double, `{s}` the address of text. `{{` and `}}` are braces.
    std::string message;
    SourceLocation where;
    Symbol stage = {};
};

/// What a `pad`, a `pack` or a `skew` came to.
struct StagingNote {
    /// "f.update(0)".
    std::string definition;
    /// The input or the stage that is packed. Empty for a `pad` or a `skew`.
    Symbol array;
    /// A sentence.
    std::string text;
    /// Of a packed copy: its size, as an index of shapes and parameters.
    Expr bytes = {};
    /// The name of its storage.
    Symbol copy = {};
    bool is_skew = false;
};

/// Allocations that outlive the call, in one block. They are filled under `if is_stale`, which
/// holds unless the block that is kept was filled for the same values of `key`.
struct KeptArrays {
    /// A variable that nothing else defines or uses.
    Expr is_stale;
    /// Scalars that are known before the test.
    std::vector<Expr> key = {};
    /// In bytes.
    std::vector<std::pair<Symbol, Expr>> offsets = {};
    Expr bytes = {};
    /// Reported, with the bytes, when there is no memory.
    int status = 0;
};

/// The variable that holds the edition of a constant input's buffer. See runtime/kept.h.
Expr edition_of(Symbol input);

struct LoopProgram {
    /// The inputs, then each component of each output.
    std::vector<ExternalBuffer> buffers;
    std::vector<Expr> parameters;
    std::vector<Failure> failures;
    /// The most values that a failure reports.
    size_t report_size = 1;
    Stmt body;
    /// The nanoseconds that each of these stages takes at the root are added to the report, in the
    /// slots after a failure's. Only code that runs in process can have any.
    std::vector<Symbol> timed;
    /// By a parallel loop's variable: a bool of shapes and parameters, without which the loop runs
    /// on the calling thread.
    std::map<Symbol, Expr> thread_tests;
    std::vector<StagingNote> staging_notes;
    std::vector<KeptArrays> kept;
    /// The stages at the root that run on the DSP, and the status when that cannot be reached.
    std::set<Symbol> offloaded;
    int offload_status = 0;
    /// Those whose vector loops run a lane at a time, for the types in them.
    std::set<Symbol> scalar_stages;
    /// The allocations that stand for an accelerator's memories. They hold elements of any type.
    std::vector<Symbol> scratchpads;
};

struct LoweringOptions {
    Machine machine;
    /// For each of `LoopProgram::buffers`: the stride of dimension 0, where it is known.
    std::vector<std::optional<int>> inner_strides;
    bool allow_streaming = true;
    /// Optional, and for each buffer too: the other strides that are known, by dimension.
    std::vector<std::map<int, int>> outer_strides = {};
    /// Whether a parallel loop uses threads however little it has to do, as a test for races needs.
    bool threads_small_loops = false;
#ifdef NDEBUG
    bool verify = false;
#else
    bool verify = true;
#endif
    /// The program before stages were added, if any were. It alone decides which buffers will do.
    const StageGraph* algorithm = nullptr;
    /// Sees the loops after each pass.
    std::function<void(std::string_view pass, const Stmt& body)> trace = {};
    /// Where there is one beside the CPU.
    std::optional<Machine> dsp = {};
    /// The stages that are marked `hexagon()`, and where.
    std::map<Symbol, SourceLocation> marked_for_dsp = {};

    std::optional<int> known_stride(size_t buffer, int dimension) const;
};

/// Whether any stage in `stmt` runs on the DSP.
bool has_offloads(const Stmt& stmt, const LoopProgram& program);

/// Turns a schedule tree into flat, vectorised loops, by the passes that lower.cpp lists.
LoopProgram lower(const StageGraph& graph, const Tree& tree, const LoweringOptions& options);

/// A program that reads only the shapes of the buffers, and fails with `bounds_reported`. For each
/// dimension of each buffer it reports the minimum and the extent that are needed, and the stride
/// that the user demands, or else 0.
LoopProgram lower_bounds_query(const StageGraph& graph);

}  // namespace tilewright::core
