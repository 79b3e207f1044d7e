#include "program/pieces.h"

#include <numeric>

#include "ir/simplify.h"
#include "ir/walk.h"
#include "program/boundary.h"
#include "program/map_expressions.h"
#include "program/typing.h"
#include "program/validate.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// An output's axis this short, such as its channels, may be unrolled, and so stays constrained.
constexpr int longest_uncut_axis = 64;

void free_shape(Array& array, bool is_output, const std::vector<int>& whole,
                std::vector<Expr>& requirements) {
    if (std::ssize(whole) != array.rank()) {
        fail_run(array.where, "`{}` has {} dimensions, but its array has {}", array.name,
                 array.rank(), whole.size());
    }
    for (const auto& [field, d, value, where] : std::exchange(array.constraints, {})) {
        if (field == Op::InputStride || !value) continue;
        if (is_output && field == Op::InputExtent && is_const(simplify(value)) &&
            whole[d] <= longest_uncut_axis) {
            array.constraints.push_back({Op::InputMin, d, int_constant(Int(32), 0), where});
            array.constraints.push_back({field, d, int_constant(Int(32), whole[d]), where});
        }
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

/// `shape * 0 + n`. Bounds inference sees a constant. The float rewrites do not, as they would not
/// for the whole: they would turn a division by it into a product, which rounds differently.
Expr field_of_whole(const Expr& shape, const std::vector<int>& whole) {
    const auto inner = whole.begin() + static_cast<ptrdiff_t>(shape->bits);
    const uint32_t value =
        shape->op == Op::InputMin ? 0
        : shape->op == Op::InputExtent
            ? *inner
            : std::reduce(whole.begin(), inner, uint32_t{1}, std::multiplies<uint32_t>());
    const Expr nothing = make(Op::Mul, Int(32), {shape, int_constant(Int(32), 0)});
    return make(Op::Add, Int(32), {nothing, int_constant(Int(32), value)});
}

}  // namespace

Program in_pieces(Program program, const std::map<Symbol, std::vector<int>>& wholes) {
    const auto free_if_cut = [&](Array& array, bool is_output) {
        if (wholes.contains(array.name))
            free_shape(array, is_output, wholes.at(array.name), program.requirements);
    };
    for (Array& input : program.inputs) free_if_cut(input, false);
    for (Stage& stage : program.stages) free_if_cut(stage, true);
    std::ranges::for_each(program.stages, spell_out_box);

    Rewriter use_wholes([&](const Expr& e, std::vector<Expr> args) {
        return is_shape(e) && wholes.contains(e->name)
                   ? field_of_whole(e, wholes.at(e->name))
                   : with_visible_reach(with_args(e, std::move(args)));
    });
    for (Array& input : program.inputs) map_expressions(input, std::ref(use_wholes));
    for (Stage& stage : program.stages) map_expressions(stage, std::ref(use_wholes));
    for (Expr& requirement : program.requirements) requirement = use_wholes(requirement);
    return program;
}

}  // namespace tilewright::core
