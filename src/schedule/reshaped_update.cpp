#include "schedule/reshaped_update.h"

#include <fmt/format.h>

#include "ir/simplify.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

using UpdateLoop = ReshapedUpdate::Loop;

Expr i32(int64_t value) {
    return int_constant(Int(32), value);
}

Expr index_operation(Op op, const Expr& a, const Expr& b) {
    if ((op == Op::Add || op == Op::Sub) && b == i32(0)) return a;
    return build(op, a->type, {a, b});
}

Expr at_least(const Expr& e, int64_t least) {
    return e->range.lo >= least ? e : index_operation(Op::Max, e, i32(least));
}

Rewriter replacing(const std::vector<std::pair<Symbol, Expr>>& values) {
    ExprMap map;
    for (const auto& [name, value] : values) map[variable(name, Int(32))] = value;
    return Rewriter([map = std::move(map)](const Expr& e, std::vector<Expr> args) {
        const auto found = map.find(e);
        return found == map.end() ? with_args(e, std::move(args)) : found->second;
    });
}

bool is_guard(const Expr& condition) {
    return !condition->reads_memory && !condition->has_effects;
}

/// Drops the ends of an axis that a comparison with a fixed value rules out. Bounds inference does
/// the same, but cannot once the axis has been split or fused.
void trim(ReductionAxis& axis, const Expr& condition, const std::vector<UpdateLoop>& loops) {
    if (condition->op == Op::And) {
        for (const Expr& part : condition->args) trim(axis, part, loops);
    }
    if ((condition->op != Op::Lt && condition->op != Op::Le) || !is_guard(condition)) return;
    const Expr own = variable(axis.name, Int(32));
    const bool is_upper = condition[0] == own;
    const Expr& limit = condition[is_upper ? 1 : 0];
    const auto moves = [&](const UpdateLoop& loop) { return uses(limit, loop.name); };
    if ((!is_upper && condition[1] != own) || std::ranges::any_of(loops, moves)) return;

    const auto wide = [](const Expr& e) { return cast(Int(64), e); };
    const bool is_past = is_upper == (condition->op == Op::Le);
    const Expr edge = index_operation(Op::Add, wide(limit), wide(i32(is_past ? 1 : 0)));
    Expr first = wide(axis.min);
    Expr end = index_operation(Op::Add, first, wide(axis.extent));
    if (is_upper) end = index_operation(Op::Min, end, edge);
    if (!is_upper) first = index_operation(Op::Max, first, edge);
    axis.min = cast(Int(32), first);
    axis.extent =
        cast(Int(32), index_operation(Op::Max, index_operation(Op::Sub, end, first), wide(i32(0))));
}

class Reshaper {
public:
    Reshaper(const Stage& stage, int definition)
        : label_(fmt::format("{}.update({})", stage.name, definition - 1)),
          result_{stage.updates[definition - 1]} {
        for (const ReductionAxis& axis : domain()) result_.loops.push_back({axis.name, true});
        for (int d = 0; d < stage.rank(); ++d) {
            if (stage.is_pure(result_.update, d)) result_.loops.push_back({stage.axes[d]});
        }
        for (ReductionAxis& axis : domain()) {
            for (const Expr& condition : result_.update.conditions) {
                trim(axis, condition, result_.loops);
            }
        }
    }

    ReshapedUpdate run(const Directives& directives) && {
        for (const Directive& directive : directives) {
            current_ = &directive;
            std::visit([&](const auto& action) { apply(action); }, directive.action);
        }
        return std::move(result_);
    }

private:
    using Loops = std::vector<UpdateLoop>;

    std::vector<ReductionAxis>& domain() { return result_.update.domain; }
    auto find_axis(Symbol name) { return std::ranges::find(domain(), name, &ReductionAxis::name); }

    bool has_loop(Symbol name) const {
        return std::ranges::count(result_.loops, name, &UpdateLoop::name) != 0;
    }

    Loops::iterator find_loop(Symbol name) {
        if (has_loop(name)) return std::ranges::find(result_.loops, name, &UpdateLoop::name);
        std::vector<Symbol> names;
        names.reserve(result_.loops.size());
        for (const UpdateLoop& loop : result_.loops) names.push_back(loop.name);
        fail(current_->where, "`{}` has no loop `{}`\n  its loops, innermost first, are: {}",
             label_, name, fmt::join(names, ", "));
    }

    void check_names_differ() const {
        for (const UpdateLoop& loop : result_.loops) {
            if (std::ranges::count(result_.loops, loop.name, &UpdateLoop::name) == 1) continue;
            fail(current_->where, "`{}` would have two loops named `{}`", label_, loop.name);
        }
    }

    Directive with_action(Action action) const {
        Directive directive = *current_;
        directive.action = std::move(action);
        return directive;
    }

    /// Bounds inference must see that an old axis stays within its range, or it would ask for more
    /// of an input than the algorithm reads.
    Expr clamped(const Expr& offset, const Expr& extent, bool may_seem_negative) {
        Expr capped =
            index_operation(Op::Min, offset, index_operation(Op::Sub, at_least(extent, 1), i32(1)));
        if (!may_seem_negative) return capped;
        Expr inside = index_operation(Op::Max, capped, i32(0));
        // The clamp alone would seem to give 0 even where the range is empty.
        if (extent->range.lo < 1) {
            result_.update.conditions.push_back(make(Op::Lt, Bool(), {inside, extent}));
        }
        return inside;
    }

    template <typename Other>
    void apply(const Other& action) {
        result_.rest.push_back(with_action(action));
    }

    void apply(const Split& split) {
        const auto whole = find_loop(split.loop);
        UpdateLoop inner = *whole;
        whole->name = split.outer;
        inner.name = split.inner;
        result_.loops.insert(whole, inner);
        check_names_differ();
        if (!inner.is_reduction) return result_.rest.push_back(with_action(split));

        const Expr given = simplify(split.factor);
        if (!given->type.is_int_or_uint() || given->reads_memory || given->range.hi < 1) {
            fail(current_->where,
                 "cannot split `{}` of `{}` by {}\n"
                 "  a factor is a positive integer made of constants, parameters and input sizes",
                 split.loop, label_, to_string(given));
        }
        split_axis(split, at_least(cast(Int(32), given), 1));
    }

    void split_axis(const Split& split, const Expr& factor) {
        const auto axis = find_axis(split.loop);
        const Expr first = axis->min;
        const Expr extent = simplify(axis->extent);
        const Expr last_tile =
            index_operation(Op::Div, index_operation(Op::Sub, at_least(extent, 0), i32(1)), factor);
        *axis = {split.outer, i32(0), index_operation(Op::Add, last_tile, i32(1))};
        const Expr steps =
            is_const(factor) ? factor : index_operation(Op::Min, factor, at_least(extent, 1));
        domain().insert(axis, {split.inner, i32(0), steps});

        const Expr start = index_operation(Op::Mul, variable(split.outer, Int(32)), factor);
        const Expr offset = index_operation(Op::Add, start, variable(split.inner, Int(32)));
        const bool has_tail = index_operation(Op::Mod, extent, factor) != i32(0);
        // Only a product with a small constant is an exact index.
        const bool is_opaque = !is_const(factor) || factor->range.hi > (1 << 16);
        const Expr inside = has_tail || is_opaque ? clamped(offset, extent, is_opaque) : offset;

        // A clamped condition limits the reads as it did before, and a plain one can bound a loop.
        const std::vector<Expr> conditions = result_.update.conditions;
        result_.substitute({{split.loop, index_operation(Op::Add, inside, first)}});
        Rewriter unclamped = replacing({{split.loop, index_operation(Op::Add, offset, first)}});
        for (const Expr& condition : conditions) {
            if (inside != offset && is_guard(condition) && uses(condition, split.loop)) {
                result_.update.conditions.push_back(unclamped(condition));
            }
        }
        if (has_tail) result_.update.conditions.push_back(make(Op::Lt, Bool(), {offset, extent}));
    }

    void apply(const Fuse& fuse) {
        const auto inner = find_loop(fuse.inner);
        const auto outer = find_loop(fuse.outer);
        const bool is_reduction = inner->is_reduction;
        if (inner == outer) {
            fail(current_->where, "cannot fuse `{}` of `{}` with itself", fuse.inner, label_);
        }
        if (is_reduction != outer->is_reduction) {
            fail(current_->where,
                 "cannot rfactor `{}` after fusing `{}` and `{}`: only one is a reduction loop\n"
                 "  fuse them after the rfactor",
                 label_, fuse.inner, fuse.outer);
        }
        inner->name = fuse.fused;
        result_.loops.erase(outer);
        check_names_differ();
        if (is_reduction) return fuse_axes(fuse);
        result_.rest.push_back(*current_);
    }

    void fuse_axes(const Fuse& fuse) {
        const auto inner = find_axis(fuse.inner);
        const auto outer = find_axis(fuse.outer);
        result_.keeps_order &= outer == inner + 1;
        const Expr width = at_least(simplify(inner->extent), 0);
        const Expr height = at_least(simplify(outer->extent), 0);
        const Expr fused = variable(fuse.fused, Int(32));
        Expr column = index_operation(Op::Mod, fused, width);
        Expr row = index_operation(Op::Div, fused, width);
        if (!is_const(width)) column = clamped(column, width, true);
        if (!is_const(width) || !is_const(height)) row = clamped(row, height, true);
        result_.substitute({{fuse.inner, index_operation(Op::Add, column, inner->min)},
                            {fuse.outer, index_operation(Op::Add, row, outer->min)}});
        *inner = {fuse.fused, i32(0), index_operation(Op::Mul, width, height)};
        domain().erase(outer);

        const Expr points = index_operation(Op::Mul, cast(Int(64), width), cast(Int(64), height));
        if (points->range.hi <= INT32_MAX) return;
        const Expr fits = make(Op::Le, Bool(), {points, int_constant(Int(64), INT32_MAX)});
        const Symbol message(
            "reduction loops that are fused before an rfactor must have fewer "
            "than 2^31 iterations, not {}");
        result_.requirements.push_back(
            named(Op::Require, Int(32), message, {i32(0), fits, points}));
    }

    void apply(const Rename& rename) {
        const auto loop = find_loop(rename.loop);
        loop->name = rename.name;
        check_names_differ();
        if (!loop->is_reduction) return result_.rest.push_back(*current_);
        find_axis(rename.loop)->name = rename.name;
        result_.substitute({{rename.loop, variable(rename.name, Int(32))}});
    }

    void apply(const Reorder& reorder) {
        std::vector<Loops::iterator> slots;
        Loops moved;
        for (const Symbol name : reorder.loops) {
            if (std::ranges::count(reorder.loops, name) > 1) {
                fail(current_->where, "the reorder of `{}` names `{}` twice", label_, name);
            }
            if (name == outermost_loop()) continue;
            slots.push_back(find_loop(name));
            moved.push_back(*slots.back());
        }
        std::ranges::sort(slots);
        for (size_t i = 0; i < slots.size(); ++i) *slots[i] = moved[i];
    }

    void apply(const Mark& mark) {
        Symbol marked = mark.loop;
        if (mark.factor) {
            Symbol inner = find_loop(mark.loop)->name;
            while (has_loop(inner)) inner = Symbol(inner.str() + ".i");
            apply(Split{mark.loop, mark.loop, inner, mark.factor, mark.tail});
            if (mark.kind != LoopKind::parallel) marked = inner;
        }
        find_loop(marked)->marks.push_back(with_action(Mark{mark.kind, marked}));
    }

    void apply(const PartitionLoop& partition) {
        if (!partition.loop.empty()) return find_loop(partition.loop)->marks.push_back(*current_);
        for (UpdateLoop& loop : result_.loops) loop.marks.push_back(*current_);
    }

    std::string label_;
    ReshapedUpdate result_;
    const Directive* current_ = nullptr;
};

}  // namespace

void ReshapedUpdate::substitute(const std::vector<std::pair<Symbol, Expr>>& values) {
    Rewriter replace = replacing(values);
    for (Expr& coordinate : update.coordinates) coordinate = replace(coordinate);
    for (Expr& condition : update.conditions) condition = replace(condition);
    update.value = replace(update.value);
}

ReshapedUpdate reshape_update(const Stage& stage, int definition, const Directives& directives) {
    return Reshaper(stage, definition).run(directives);
}

}  // namespace tilewright::core
