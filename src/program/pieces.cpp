#include "program/pieces.h"

#include "ir/walk.h"
#include "program/boundary.h"
#include "program/map_expressions.h"
#include "program/typing.h"
#include "program/validate.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

void free_shape(Array& array, const std::vector<int>& whole, std::vector<Expr>& requirements) {
    if (std::ssize(whole) != array.rank()) {
        fail_run(array.where, "`{}` has {} dimensions, but its array has {}", array.name,
                 array.rank(), whole.size());
    }
    for (const auto& [field, d, value, where] : std::exchange(array.constraints, {})) {
        if (field == Op::InputStride || !value) continue;
        const Expr actual = input_shape(field, array.name, d);
        const std::vector<MessagePart> parts = {
            fmt::format("the {} of dimension {} of `{}` is constrained to", shape_field_name(field),
                        d, array.name),
            value, "but is", actual};
        requirements.push_back(effect(Op::Require, int_constant(Bool(), 1),
                                      make(Op::Eq, Bool(), {actual, value}), parts, where));
    }
    std::ranges::fill(array.estimates, std::nullopt);
    array.is_constant = false;
}

/// Without a box, the state would live on whichever piece it is given.
void spell_out_box(Stage& stage) {
    if (!stage.iteration || !stage.iteration->box.empty()) return;
    const Symbol state = stage.iteration->state;
    for (int d = 0; d < stage.rank(); ++d) {
        stage.iteration->box.emplace_back(input_shape(Op::InputMin, state, d),
                                          input_shape(Op::InputExtent, state, d));
    }
}

}  // namespace

Program in_pieces(Program program, const std::map<Symbol, std::vector<int>>& wholes) {
    const auto free_if_cut = [&](Array& array) {
        if (wholes.contains(array.name))
            free_shape(array, wholes.at(array.name), program.requirements);
    };
    std::ranges::for_each(program.inputs, free_if_cut);
    std::ranges::for_each(program.stages, free_if_cut);
    std::ranges::for_each(program.stages, spell_out_box);

    Rewriter use_wholes([&](const Expr& e, std::vector<Expr> args) {
        if ((e->op != Op::InputMin && e->op != Op::InputExtent) || !wholes.contains(e->name))
            return with_visible_reach(with_args(e, std::move(args)));
        return int_constant(Int(32), e->op == Op::InputMin ? 0 : wholes.at(e->name).at(e->bits));
    });
    for (Array& input : program.inputs) map_expressions(input, std::ref(use_wholes));
    for (Stage& stage : program.stages) map_expressions(stage, std::ref(use_wholes));
    for (Expr& requirement : program.requirements) requirement = use_wholes(requirement);
    return program;
}

}  // namespace tilewright::core
