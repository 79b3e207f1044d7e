#include "lower/dsp_program.h"

#include "ir/simplify.h"
#include "lower/passes.h"

namespace tilewright::core {
namespace {

/// Visits the nodes that are evaluated, which leaves out the boxes of stages.
void for_each_evaluated(const Stmt& whole, const std::function<void(const Expr&)>& visit) {
    ExprSet seen;
    for_each_stmt(whole, [&](const Stmt& stmt) {
        if (stmt.as<Produce>() != nullptr) return;
        for_each_own_expr(stmt, [&](const Expr& e) { for_each_node(e, seen, visit); });
    });
}

std::vector<Expr> outer_values(const Stmt& whole) {
    ExprSet defined;
    for_each_stmt(whole, [&](const Stmt& stmt) {
        if (const auto* let = stmt.as<Let>()) defined.insert(let->var);
        if (const auto* loop = stmt.as<For>()) defined.insert(loop->var);
    });
    std::vector<Expr> values;
    for_each_evaluated(whole, [&](const Expr& e) {
        if ((e->op == Op::Var && !defined.contains(e)) || is_shape(e)) values.push_back(e);
    });
    return values;
}

}  // namespace

std::map<Symbol, bool> outer_arrays(const Stmt& stmt) {
    std::map<Symbol, bool> arrays;
    for_each_evaluated(stmt, [&](const Expr& e) {
        if (names_memory(e)) arrays.emplace(e->name, false);
    });
    for_each_stmt(stmt, [&](const Stmt& part) {
        if (const auto* store = part.as<Store>()) arrays[store->target->name] = true;
        if (const auto* copy = part.as<Copy>()) arrays[copy->to->name] = true;
    });
    for_each_stmt(stmt, [&](const Stmt& part) {
        if (const auto* allocate = part.as<Allocate>()) arrays.erase(allocate->name);
    });
    return arrays;
}

DspProgram dsp_program(const LoopProgram& host) {
    DspProgram dsp;
    const Expr number = variable(Symbol("the kernel's number"), index_type);
    Block choices;
    std::vector<Expr> values;
    const auto add_once = [](auto& list, const auto& item) {
        if (std::ranges::count(list, item) == 0) list.push_back(item);
    };
    const std::function<void(const Stmt&)> search = [&](const Stmt& stmt) {
        const auto* produce = stmt.as<Produce>();
        if (produce == nullptr) return for_each_child(stmt, search);
        if (!host.offloaded.contains(produce->stage)) return;
        choices.stmts.emplace_back(If{equal(number, std::ssize(dsp.kernels)), stmt});
        const DspKernel& kernel =
            dsp.kernels.emplace_back(DspKernel{produce, outer_arrays(stmt), outer_values(stmt)});
        for (const auto& [array, writes] : kernel.arrays) add_once(dsp.arrays, array);
        for (const Expr& value : kernel.values) add_once(values, value);
    };
    search(host.body);
    dsp.loops.body = choices;
    dsp.loops.parameters = {number};
    for (const Symbol array : dsp.arrays)
        dsp.loops.parameters.push_back(named(Op::Address, UInt(8), array, {}));
    dsp.loops.parameters.insert(dsp.loops.parameters.end(), values.begin(), values.end());
    return dsp;
}

}  // namespace tilewright::core
