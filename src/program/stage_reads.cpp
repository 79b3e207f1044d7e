#include "program/stage_reads.h"

#include "ir/walk.h"

namespace tilewright::core {
namespace {

/// Calls `visit` on each expression of a stage that may read an array.
template <typename AnyStage, typename Visit>
void for_each_expression(AnyStage& stage, Visit visit) {
    visit(stage.value);
    for (auto& update : stage.updates) {
        std::ranges::for_each(update.coordinates, visit);
        std::ranges::for_each(update.conditions, visit);
        visit(update.value);
    }
}

}  // namespace

std::set<Symbol> sources_of(const Stage& stage) {
    std::set<Symbol> sources;
    ExprSet seen;
    for_each_expression(stage, [&](const Expr& part) {
        for_each_node(part, seen, [&](const Expr& e) {
            if (e->op == Op::Call && e->name != stage.name) sources.insert(e->name);
        });
    });
    return sources;
}

Expr read_at_axes(Symbol array, const std::vector<Type>& types, const std::vector<Symbol>& axes) {
    std::vector<Expr> coordinates;
    coordinates.reserve(axes.size());
    for (const Symbol axis : axes) coordinates.push_back(variable(axis, Int(32)));
    std::vector<Expr> parts;
    parts.reserve(types.size());
    for (const Type type : types)
        parts.push_back(element(type, array, static_cast<int>(parts.size()), coordinates));
    return tuple(std::move(parts));
}

void redirect_reads(Stage& stage, Symbol from, Symbol to) {
    Rewriter redirect(
        [&](const Expr& e, std::vector<Expr> args) {
            return e->op == Op::Call && e->name == from
                       ? element(e->type, to, static_cast<int>(e->bits), std::move(args))
                       : with_args(e, std::move(args));
        },
        name_bit(from));
    for_each_expression(stage, [&](Expr& part) { part = redirect(part); });
}

}  // namespace tilewright::core
