#include "program/rewrite_random.h"

#include <ranges>

#include "program/maths_term.h"
#include "program/rewrite_fold.h"
#include "program/typing.h"

namespace tilewright::core {
namespace {

using maths::Term;

/// Each bit of `value` flips each bit of the result half the time. After the first step, which
/// spreads neighbouring values apart, this is the finaliser of MurmurHash3.
Term absorb(Term hash, const Expr& value) {
    hash = hash ^ (Term{convert(UInt(32), value, {})} * hash.number(0x9e3779b9));
    hash = (hash ^ (hash >> 16)) * hash.number(0x85ebca6b);
    hash = (hash ^ (hash >> 13)) * hash.number(0xc2b2ae35);
    return hash ^ (hash >> 16);
}

/// `axes` are innermost first, and are absorbed last so that the rest can leave the inner loop.
Expr random_value(const Expr& call, Symbol stage, size_t definition, std::span<const Symbol> axes) {
    Term hash{int_constant(UInt(32), definition + 1)};
    for (const unsigned char letter : stage.str())
        hash = absorb(hash, int_constant(UInt(8), letter));
    for (const Expr& tag_or_seed : call->args) hash = absorb(hash, tag_or_seed);
    for (const Symbol axis : std::views::reverse(axes))
        hash = absorb(hash, variable(axis, Int(32)));
    if (!call->type.is_float()) return convert(call->type, hash.expr, {});
    return (Term{convert(call->type, (hash >> 8).expr, {})} * 0x1p-24).expr;
}

Rewriter expander(Symbol stage, size_t definition, std::vector<Symbol> axes) {
    return Rewriter([=, axes = std::move(axes)](const Expr& original, std::vector<Expr> args) {
        const Expr e = with_args(original, std::move(args));
        return is_random(e) ? random_value(e, stage, definition, axes) : e;
    });
}

}  // namespace

void expand_random(Stage& stage) {
    stage.value = expander(stage.name, 0, stage.axes)(stage.value);
    for (size_t i = 0; i < stage.updates.size(); ++i) {
        Update& update = stage.updates[i];
        std::vector<Symbol> axes;
        axes.reserve(update.domain.size() + stage.axes.size());
        for (const ReductionAxis& axis : update.domain) axes.push_back(axis.name);
        for (int d = 0; d < stage.rank(); ++d) {
            if (stage.is_pure(update, d)) axes.push_back(stage.axes[d]);
        }
        Rewriter expand = expander(stage.name, i + 1, std::move(axes));
        rewrite_parts(update, expand);
    }
}

}  // namespace tilewright::core
