#include "scratchpad/narrowing.h"

#include <utility>

#include "ir/accumulation.h"
#include "ir/walk.h"
#include "program/free_names.h"

namespace tilewright::core {
namespace {

bool is_wider(Type type, Type element) {
    return type.is_float() && element.is_float() && type.bits() > element.bits();
}

Expr rounded_to(Type element, const Expr& value) {
    std::vector<Expr> parts = components(value);
    for (Expr& part : parts) {
        if (is_wider(part->type, element) && part->op != Op::Undef)
            part = make(Op::Cast, part->type, {make(Op::Cast, element, {part})});
    }
    return tuple(std::move(parts));
}

void rewrite_definitions(Stage& stage, Rewriter rewrite) {
    stage.value = rewrite(stage.value);
    for (Update& update : stage.updates) {
        update.value = rewrite(update.value);
        for (Expr& e : update.coordinates) e = rewrite(e);
        for (Expr& e : update.conditions) e = rewrite(e);
    }
}

/// Leaves `output` as a copy of the stage that it gives.
Stage take_sums(Stage& output, Symbol name) {
    Stage sums{{name, output.type, output.axes, output.estimates, output.where}, output.value};
    sums.updates = std::exchange(output.updates, {});
    rewrite_definitions(sums, Rewriter([&](const Expr& e, std::vector<Expr> args) {
                            return e->op == Op::Call && e->name == output.name
                                       ? element(e->type, name, 0, std::move(args))
                                       : with_args(e, std::move(args));
                        }));
    output.value = element(output.type, name, 0, sums.updates.front().coordinates);
    return sums;
}

}  // namespace

bool is_float_sum(const Stage& stage) {
    if (stage.updates.size() != 1 || !stage.type.is_float()) return false;
    const Update& update = stage.updates.front();
    for (int d = 0; d < stage.rank(); ++d) {
        if (!stage.is_pure(update, d)) return false;
    }
    const auto reads_itself = [&](const Expr& e) { return reads_array(e, stage.name); };
    const auto step =
        as_accumulation(element(stage.type, stage.name, 0, update.coordinates), update.value);
    return step && step->op == Op::Add && !update.is_strict &&
           std::ranges::none_of(update.conditions, reads_itself);
}

Program narrow_floats(Program program, Type element) {
    NameSupply names = free_names(program);
    std::vector<Stage> stages;
    for (Stage& stage : program.stages) {
        if (stage.is_output && is_wider(stage.type, element) && is_float_sum(stage))
            stages.push_back(take_sums(stage, names.fresh(stage.name.str() + "_sums")));
        stages.push_back(std::move(stage));
    }
    for (Stage& stage : stages) {
        const bool is_sum = is_float_sum(stage);
        rewrite_definitions(stage, Rewriter([&](const Expr& e, std::vector<Expr> args) {
                                const Expr same = with_args(e, std::move(args));
                                return e->op == Op::Call && e->name != stage.name
                                           ? rounded_to(element, same)
                                           : same;
                            }));
        if (stage.is_output || !stage.updates.empty())
            stage.value = rounded_to(element, stage.value);
        for (Update& update : stage.updates) {
            if (!is_sum) update.value = rounded_to(element, update.value);
        }
    }
    program.stages = std::move(stages);
    return program;
}

}  // namespace tilewright::core
