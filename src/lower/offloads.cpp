#include "lower/passes.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

void find_offloads(const Stmt& stmt, bool is_within_stage, Lowering& lowering) {
    const auto* produce = stmt.as<Produce>();
    const auto& marked = lowering.options.marked_for_dsp;
    if (produce != nullptr && marked.contains(produce->stage)) {
        if (is_within_stage) {
            fail(marked.at(produce->stage),
                 "cannot run `{0}` on the DSP, since it is computed within a stage on the CPU\n"
                 "  add {0}.compute_root(), or mark that stage too",
                 produce->stage);
        }
        lowering.program.offloaded.insert(produce->stage);
        return;
    }
    for_each_child(stmt, [&](const Stmt& child) {
        find_offloads(child, is_within_stage || produce != nullptr, lowering);
    });
}

}  // namespace

StageMachines::StageMachines(const Stmt& body, const LoweringOptions& options) : options_(options) {
    if (!options.dsp) return;
    for_each_stmt(body, [&](const Stmt& stmt) {
        const auto* outer = stmt.as<Produce>();
        if (outer == nullptr || !options.marked_for_dsp.contains(outer->stage)) return;
        for_each_stmt(stmt, [&](const Stmt& part) {
            if (const auto* produce = part.as<Produce>()) on_dsp_.insert(produce->stage);
        });
    });
}

const Machine& StageMachines::of(Symbol stage) const {
    return options_.dsp && on_dsp_.contains(stage) ? *options_.dsp : options_.machine;
}

bool has_offloads(const Stmt& stmt, const LoopProgram& program) {
    if (program.offloaded.empty()) return false;
    bool has = false;
    for_each_stmt(stmt, [&](const Stmt& part) {
        const auto* produce = part.as<Produce>();
        has |= produce != nullptr && program.offloaded.contains(produce->stage);
    });
    return has;
}

Stmt choose_offloads(const Stmt& body, Lowering& lowering) {
    const LoweringOptions& options = lowering.options;
    if (options.marked_for_dsp.empty() || options.machine.arch == Target::Hexagon) return body;
    const auto& [stage, where] = *options.marked_for_dsp.begin();
    if (!options.dsp) {
        fail(where,
             "`{}` is marked `hexagon`, but the target has no DSP\n  use one such as host-hvx",
             stage);
    }
    find_offloads(body, false, lowering);
    lowering.program.offload_status = lowering.status({Failure::dsp_failed, "{s}", where});
    return body;
}

}  // namespace tilewright::core
