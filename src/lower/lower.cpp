#include "lower/lower.h"

#include "ir/simplify.h"
#include "lower/entry_checks.h"
#include "lower/passes.h"
#include "lower/portable.h"
#include "lower/verify.h"

namespace tilewright::core {
namespace {

/// A set of the kinds of code that are generated.
enum Serves : uint8_t { c = 1, x86 = 2, neon = 4, hvx = 8, llvm_alone = 16 };
constexpr unsigned objects = x86 | neon | hvx | llvm_alone;

struct Pass {
    const char* name;
    Stmt (*run)(const Stmt&, Lowering&);
    /// The form that the pass leaves, and that the next may rely on.
    Form leaves;
    unsigned serves = c | objects;
};

constexpr Pass passes[] = {
    {"build-loops", build_loops, Form::open_windows},
    {"alternate-levels", alternate_levels, Form::open_windows},
    {"extract-effects", extract_effects, Form::open_windows},
    {"weigh-parallel-loops", weigh_parallel_loops, Form::open_windows},
    {"regroup-sums", regroup_sums, Form::open_windows},
    {"narrow-storage", narrow_storage, Form::open_windows},
    {"fold-storage", fold_storage, Form::open_windows},
    {"slide-windows", slide_windows, Form::arrays},
    {"align-rows", align_rows, Form::arrays},
    {"flatten-storage", flatten_storage, Form::flat},
    {"specialize-branches", specialize_branches, Form::flat},
    {"shorten-lifetimes", shorten_lifetimes, Form::flat},
    {"choose-offloads", choose_offloads, Form::flat},
    {"serialize-lanes", serialize_lanes, Form::flat, hvx | llvm_alone},
    {"sum-unrolled-products", sum_unrolled_products, Form::flat, x86 | neon},
    {"unroll-loops", unroll_loops, Form::unrolled},
    {"jam-reductions", jam_reductions, Form::unrolled},
    {"stream-stores", stream_stores, Form::unrolled, x86},
    {"fill-exteriors", fill_exteriors, Form::unrolled},
    {"partition-borders", partition_borders, Form::whole_vectors},
    {"unswitch-selects", unswitch_selects, Form::whole_vectors},
    {"vectorize-loops", vectorize_loops, Form::vectorized},
    {"split-parities", split_parities, Form::vectorized, objects},
    {"interleave-stores", interleave_stores, Form::vectorized, objects},
    {"select-primitives", select_primitives, Form::vectorized, x86 | neon | hvx},
    {"select-dot-products", select_dot_products, Form::vectorized, x86 | neon},
    {"pair-products", pair_products, Form::vectorized, x86},
    {"narrow-arithmetic", narrow_arithmetic, Form::vectorized, objects},
    {"fuse-operations", fuse_operations, Form::vectorized, neon | hvx},
    {"widen-products", widen_products, Form::vectorized, neon},
    {"collapse-parallel-loops", collapse_parallel_loops, Form::vectorized},
    {"keep-constants", keep_constants, Form::vectorized, objects},
};

Serves kind_of(const Machine& machine) {
    if (!machine.selects_instructions) return llvm_alone;
    return machine.arch == Target::X86 ? x86 : machine.arch == Target::ARM ? neon : hvx;
}

/// Runs a pass on each part of `stmt` for the machine that it is to run on. `options` are those
/// that `lowering` refers to.
Stmt run_on_parts(const Pass& pass, const Stmt& stmt, Lowering& lowering,
                  LoweringOptions& options) {
    const auto run = [&] {
        return (pass.serves & kind_of(options.machine)) != 0 ? pass.run(stmt, lowering) : stmt;
    };
    if (!has_offloads(stmt, lowering.program)) return run();
    const auto* produce = stmt.as<Produce>();
    if (produce == nullptr)
        return map_children(
            stmt, [&](const Stmt& part) { return run_on_parts(pass, part, lowering, options); });
    std::swap(options.machine, *options.dsp);
    Stmt result = run();
    std::swap(options.machine, *options.dsp);
    return result;
}

/// With `c_register_bytes`, the result is for C.
LoopProgram run_passes(const StageGraph& graph, const Tree& tree, LoweringOptions options,
                       std::optional<int> c_register_bytes) {
    LoopProgram program;
    Lowering lowering{graph, tree, options, program};
    describe_arguments(lowering);
    for (const Pass& pass : passes) {
        if (c_register_bytes && (pass.serves & c) == 0) continue;
        if (c_register_bytes && pass.run == vectorize_loops)
            program.body = fit_registers(program.body, *c_register_bytes, lowering);
        program.body = c_register_bytes ? pass.run(program.body, lowering)
                                        : run_on_parts(pass, program.body, lowering, options);
        if (options.trace) options.trace(pass.name, program.body);
        if (options.verify) verify(program, pass.leaves, pass.name);
    }
    return program;
}

}  // namespace

std::optional<int> LoweringOptions::known_stride(size_t buffer, int dimension) const {
    if (dimension == 0) return inner_strides.at(buffer);
    if (outer_strides.empty() || !outer_strides[buffer].contains(dimension)) return std::nullopt;
    return outer_strides[buffer].at(dimension);
}

void describe_arguments(Lowering& lowering) {
    const StageGraph& graph = lowering.graph;
    LoopProgram& program = lowering.program;
    for (int id = 0; id < graph.size(); ++id) lowering.names.reserve(graph[id].name());
    for (const Parameter& parameter : graph.program().parameters) {
        lowering.names.reserve(parameter.name);
        program.parameters.push_back(variable(parameter.name, parameter.type));
    }
    for (const Array& input : graph.program().inputs) {
        program.buffers.push_back({&input, 0, input.name, input.type});
    }
    for (const Stage* output : graph.program().outputs()) {
        int component = 0;
        for (const Type type : output->types()) {
            const Symbol name =
                component == 0 ? output->name : lowering.names.fresh(output->name.str());
            program.buffers.push_back({output, component++, name, type, output});
        }
    }
    static_assert(scratch_status == 1);
    lowering.status({Failure::out_of_memory, "out of memory: {i} bytes of scratch are needed",
                     program.buffers.back().array->where});
}

bool Lowering::repeats_a_step(const For& loop) const {
    return std::ranges::any_of(step_counters,
                               [&](const auto& step) { return step.second == loop.var; });
}

void Lowering::note(StagingNote note) {
    const auto is_same = [&](const StagingNote& other) {
        return other.definition == note.definition && other.array == note.array &&
               other.text == note.text && other.copy == note.copy;
    };
    if (std::ranges::none_of(program.staging_notes, is_same))
        program.staging_notes.push_back(std::move(note));
}

int Lowering::status(Failure failure) {
    program.failures.push_back(std::move(failure));
    return static_cast<int>(program.failures.size());
}

Stmt Lowering::check(const Expr& condition, Failure failure, std::vector<Expr> values) {
    if (condition == truth(true)) return {};
    program.report_size = std::max(program.report_size, values.size());
    return Check{condition, status(std::move(failure)), std::move(values)};
}

std::string escaped(std::string_view text) {
    std::string result;
    for (const char c : text) result.append(c == '{' || c == '}' ? 2 : 1, c);
    return result;
}

LoopProgram lower(const StageGraph& graph, const Tree& tree, const LoweringOptions& options) {
    return run_passes(graph, tree, options, std::nullopt);
}

LoopProgram lower_portable(const StageGraph& graph, const Tree& tree,
                           const LoweringOptions& options) {
    LoweringOptions plain = options;
    plain.machine = without_masks(options.machine);
    plain.allow_streaming = false;
    plain.marked_for_dsp.clear();
    return run_passes(graph, tree, plain, options.machine.vector_bytes);
}

LoopProgram lower_bounds_query(const StageGraph& graph) {
    LoopProgram program;
    const Tree no_tree;
    const LoweringOptions no_options{};
    Lowering lowering{graph, no_tree, no_options, program};
    describe_arguments(lowering);
    program.body = extract_effects(report_bounds(lowering), lowering);
    return program;
}

}  // namespace tilewright::core
