#include "program/reverse_axes.h"

#include <algorithm>

#include "ir/walk.h"

namespace tilewright::core {
namespace {

Rewriter reverser(const Program& program) {
    std::unordered_map<Symbol, int> ranks;
    for (const Array& input : program.inputs) ranks[input.name] = input.rank();
    for (const Stage& stage : program.stages) ranks[stage.name] = stage.rank();
    return Rewriter([ranks = std::move(ranks)](const Expr& e, std::vector<Expr> args) {
        if (is_shape(e)) {
            return input_shape(e->op, e->name, ranks.at(e->name) - 1 - static_cast<int>(e->bits));
        }
        if (e->op == Op::Call) std::ranges::reverse(args);
        return with_args(e, std::move(args));
    });
}

void reverse_array(Array& array, Rewriter& reversed) {
    std::ranges::reverse(array.axes);
    std::ranges::reverse(array.estimates);
    for (ShapeConstraint& constraint : array.constraints) {
        constraint.dimension = array.rank() - 1 - constraint.dimension;
        if (constraint.value) constraint.value = reversed(constraint.value);
    }
}

void reverse_update(Update& update, Rewriter& reversed) {
    std::ranges::reverse(update.coordinates);
    for (Expr& coordinate : update.coordinates) coordinate = reversed(coordinate);
    for (Expr& condition : update.conditions) condition = reversed(condition);
    update.value = reversed(update.value);
    for (ReductionAxis& axis : update.domain) {
        axis = {axis.name, reversed(axis.min), reversed(axis.extent)};
    }
}

void reverse_stage(Stage& stage, Rewriter& reversed) {
    reverse_array(stage, reversed);
    stage.value = reversed(stage.value);
    for (Update& update : stage.updates) reverse_update(update, reversed);
    std::map<int, Bound> bounds;
    for (const auto& [d, bound] : stage.bounds) {
        bounds[stage.rank() - 1 - d] = {reversed(bound.first), reversed(bound.last), bound.where};
    }
    stage.bounds = std::move(bounds);
    if (stage.feedback) stage.feedback->count = reversed(stage.feedback->count);
    if (!stage.iteration) return;
    stage.iteration->count = reversed(stage.iteration->count);
    std::ranges::reverse(stage.iteration->box);
    for (auto& side : stage.iteration->box) side = {reversed(side.first), reversed(side.second)};
}

}  // namespace

Program reverse_axes(Program program) {
    Rewriter reversed = reverser(program);
    for (Array& input : program.inputs) reverse_array(input, reversed);
    for (Stage& stage : program.stages) reverse_stage(stage, reversed);
    for (Expr& requirement : program.requirements) requirement = reversed(requirement);
    return program;
}

}  // namespace tilewright::core
