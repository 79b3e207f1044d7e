#include "program/map_expressions.h"

namespace tilewright::core {

void map_expressions(Array& input, const ExprMapping& map) {
    for (ShapeConstraint& constraint : input.constraints) {
        if (constraint.value) constraint.value = map(constraint.value);
    }
}

void map_expressions(Stage& stage, const ExprMapping& map) {
    map_expressions(static_cast<Array&>(stage), map);
    stage.value = map(stage.value);
    for (auto& [d, bound] : stage.bounds) bound = {map(bound.first), map(bound.last), bound.where};
    for (Update& update : stage.updates) {
        update.value = map(update.value);
        for (Expr& e : update.coordinates) e = map(e);
        for (Expr& e : update.conditions) e = map(e);
        for (ReductionAxis& axis : update.domain)
            axis = {axis.name, map(axis.min), map(axis.extent)};
    }
    if (!stage.iteration) return;
    stage.iteration->count = map(stage.iteration->count);
    for (auto& side : stage.iteration->box) side = {map(side.first), map(side.second)};
}

}  // namespace tilewright::core
