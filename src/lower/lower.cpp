#include "lower/lower.h"

#include "lower/passes.h"
#include "lower/verify.h"

namespace tilewright::core {
namespace {

struct Pass {
    const char* name;
    Stmt (*run)(const Stmt&, Lowering&);
    /// The form that the pass leaves, and that the next may rely on.
    Form leaves;
};

constexpr Pass passes[] = {
    {"build-loops", build_loops, Form::open_windows},
    {"fold-storage", fold_storage, Form::open_windows},
    {"slide-windows", slide_windows, Form::arrays},
    {"flatten-storage", flatten_storage, Form::flat},
    {"shorten-lifetimes", shorten_lifetimes, Form::flat},
    {"unroll-loops", unroll_loops, Form::unrolled},
    {"stream-stores", stream_stores, Form::unrolled},
    {"fill-exteriors", fill_exteriors, Form::unrolled},
    {"partition-borders", partition_borders, Form::whole_vectors},
    {"vectorize-loops", vectorize_loops, Form::vectorized},
};

ExternalBuffer describe(const Array& array, std::optional<int> inner_stride, Lowering& lowering) {
    ExternalBuffer buffer{&array, {}};
    for (int d = 0; d < array.rank(); ++d) {
        const std::string hint = fmt::format("{}.stride.{}", array.name, d);
        buffer.strides.push_back(d == 0 && inner_stride
                                     ? int_constant(index_type, *inner_stride)
                                     : lowering.fresh_index(hint, range_of(Int(32))));
    }
    return buffer;
}

}  // namespace

LoopProgram lower(const StageGraph& graph, const Tree& tree, const LoweringOptions& options) {
    LoopProgram program;
    Lowering lowering{graph, tree, options, program};
    for (int id = 0; id < graph.size(); ++id) lowering.names.reserve(graph[id].name());
    for (const Parameter& parameter : graph.program().parameters) {
        lowering.names.reserve(parameter.name);
        program.parameters.push_back(variable(parameter.name, parameter.type));
    }
    for (int i = 0; i <= graph.first_stage(); ++i) {
        const int id = i < graph.first_stage() ? i : graph.outputs()[0];
        program.buffers.push_back(
            describe(*graph[id].array, options.inner_strides.at(i), lowering));
    }

    for (const Pass& pass : passes) {
        program.body = pass.run(program.body, lowering);
        if (options.trace) options.trace(pass.name, program.body);
        if (options.verify) verify(program, pass.leaves, pass.name);
    }
    return program;
}

}  // namespace tilewright::core
