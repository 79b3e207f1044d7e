#include "lower/lower_region.h"

#include "ir/simplify.h"
#include "lower/portable.h"
#include "lower/whole_vectors.h"

namespace tilewright::core {
namespace {

/// The passes that serve a region never look at the pipeline that they are given.
Program stand_in_pipeline() {
    Stage stage;
    stage.name = Symbol("region");
    stage.value = int_constant(Int(32), 0);
    stage.type = stage.value->type;
    stage.is_output = true;
    Program program;
    program.stages.push_back(std::move(stage));
    return program;
}

void reserve_names(const AffineRegion& region, const Stmt& body, NameSupply& names) {
    for (const RegionArray& array : region.arrays) names.reserve(array.name);
    for_each_node(body, [&](const Expr& e) { names.reserve(e->name); });
    for_each_stmt(body, [&](const Stmt& stmt) {
        if (const auto* loop = stmt.as<For>()) names.reserve(loop->var->name);
        if (const auto* let = stmt.as<Let>()) names.reserve(let->var->name);
    });
}

/// Turns the coordinates of the region's arrays into offsets, and reads once each scalar that
/// nothing writes.
Stmt with_flat_arrays(const AffineRegion& region, const Stmt& body, NameSupply& names) {
    std::set<Symbol> written;
    for_each_stmt(body, [&](const Stmt& stmt) {
        if (const auto* store = stmt.as<Store>()) written.insert(store->target->name);
    });
    Block block;
    Rewriter flatten([&](const Expr& e, std::vector<Expr> args) {
        const auto array = e->op == Op::Call
                               ? std::ranges::find(region.arrays, e->name, &RegionArray::name)
                               : region.arrays.end();
        if (array == region.arrays.end()) return with_args(e, std::move(args));
        Expr offset = args.empty() ? index_constant(0) : args.back();
        for (auto d = std::ssize(args) - 2; d >= 0; --d)
            offset = (offset * array->extents.at(d)) + args[d];
        Expr load = named(Op::Load, e->type, e->name, {offset});
        if (!args.empty() || written.contains(e->name)) return load;
        Expr value = variable(names.fresh(e->name.str() + "_value"), e->type);
        block.stmts.emplace_back(Let{value, load});
        return value;
    });
    const Stmt flat = map_exprs(body, std::ref(flatten));
    block.stmts.push_back(flat);
    return block;
}

}  // namespace

LoopProgram lower_region(const AffineRegion& region, const ScheduledRegion& scheduled,
                         const RegionOptions& options) {
    const Program pipeline = stand_in_pipeline();
    const StageGraph graph(pipeline);
    const Tree no_tree;
    const LoweringOptions lowering_options{.machine = without_masks(options.machine),
                                           .inner_strides = {}};
    LoopProgram program;
    program.parameters = region.parameters;
    program.parameters.push_back(thread_count_variable());
    Lowering lowering{graph, no_tree, lowering_options, program};
    reserve_names(region, scheduled.body, lowering.names);

    program.thread_tests = scheduled.thread_tests;
    Stmt body = with_flat_arrays(region, scheduled.body, lowering.names);
    body = flatten_storage(body, lowering);
    body = unroll_loops(body, lowering);
    body = in_whole_vectors(body, lowering);
    body = fit_registers(body, options.machine.vector_bytes, lowering);
    program.body = vectorize_loops(body, lowering);
    return program;
}

}  // namespace tilewright::core
