#include "program/program.h"

#include "ir/walk.h"

namespace tilewright::core {

std::vector<Expr> Update::expressions() const {
    std::vector<Expr> all = coordinates;
    all.push_back(value);
    all.insert(all.end(), conditions.begin(), conditions.end());
    return all;
}

std::vector<Type> Stage::types() const {
    std::vector<Type> types;
    for (const Expr& component : components(value)) types.push_back(component->type);
    return types;
}

bool Stage::is_pure(const Update& update, int d) const {
    const Expr axis = variable(axes[d], Int(32));
    bool pure = update.coordinates[d] == axis;
    ExprSet seen;
    for (const Expr& part : update.expressions()) {
        for_each_node(part, seen, [&](const Expr& e) {
            if (e->op == Op::Call && e->name == name) pure &= e[d] == axis;
        });
    }
    return pure;
}

std::vector<const Stage*> Program::outputs() const {
    std::vector<const Stage*> found;
    for (const Stage& stage : stages) {
        if (stage.is_output) found.push_back(&stage);
    }
    std::ranges::sort(found, {},
                      [](const Stage* stage) { return std::pair(stage->output_position, stage); });
    return found;
}

}  // namespace tilewright::core
