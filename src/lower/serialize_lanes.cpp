#include "ir/walk.h"
#include "lower/passes.h"

namespace tilewright::core {
namespace {

/// With fewer, the copies into and out of a register cost more than scalar code.
constexpr int fewest_hvx_lanes = 32;

bool has_wide_lanes(const For& loop) {
    bool has = false;
    for_each_node(loop.body, [&](const Expr& e) {
        const bool is_wide = e->type.is_float() || (e->type.bits() == 64 && !is_index(e->type));
        has |= is_wide && uses(e, loop.var->name);
    });
    return has;
}

Stmt without_unfit_vectors(const Stmt& stmt, Symbol stage, LoopProgram& program) {
    if (const auto* produce = stmt.as<Produce>()) stage = produce->stage;
    Stmt result = map_children(
        stmt, [&](const Stmt& child) { return without_unfit_vectors(child, stage, program); });
    const auto* loop = result.as<For>();
    if (loop == nullptr || loop->kind != LoopKind::vector) return result;
    const bool is_wide = has_wide_lanes(*loop);
    if (is_wide) program.scalar_stages.insert(stage);
    return is_wide || loop->width < fewest_hvx_lanes ? as_serial(*loop, loop->body) : result;
}

}  // namespace

Stmt serialize_lanes(const Stmt& body, Lowering& lowering) {
    if (lowering.options.machine.arch != Target::Hexagon) return body;
    return without_unfit_vectors(body, {}, lowering.program);
}

}  // namespace tilewright::core
