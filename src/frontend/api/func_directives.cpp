// Directives are only recorded here. The compiler checks them together, since order is free.
#include <algorithm>

#include "frontend/api/arrays.h"
#include "ir/simplify.h"
#include "support/error.h"

namespace tilewright {
namespace {

using core::LoopKind;
using detail::Access;

core::Symbol symbol(const Var& var) {
    return core::Symbol(var.name());
}

Func& record(Func& func, detail::Action action, const SourceLocation& where,
             const std::shared_ptr<const detail::ArrayState>& array = nullptr) {
    detail::FuncState& state = *Access::state(func);
    state.directives.push_back({std::move(action), where, array, array ? array->label() : ""});
    ++state.revision;
    return func;
}

/// Checks `factor`, and has `func` keep what it refers to.
core::Expr adopt_factor(Func& func, const Operand& factor, const char* role = "a factor") {
    const SourceLocation where = factor.where();
    core::Expr value = detail::as_i32(factor, role, where);
    const auto& owner = Access::state(factor.expr());
    const auto entities = detail::reachable_entities(*owner);
    core::for_each_node(value, [&](const core::Expr& e) {
        const auto is_read = [&](const detail::Entity* entity) {
            return entity->symbol == e->name && dynamic_cast<const detail::ArrayState*>(entity);
        };
        if (e->op == core::Op::Var ||
            (e->op == core::Op::Call && std::ranges::any_of(entities, is_read))) {
            core::fail(where,
                       "{} of `{}` depends on a Var or on an element of an array\n"
                       "  it may use only constants, Params and the shapes of inputs",
                       role, func.name());
        }
    });
    Access::state(func)->kept.push_back(owner);
    return value;
}

Func& mark(Func& func, LoopKind kind, const Var& loop, const SourceLocation& where) {
    return record(func, core::Mark{kind, symbol(loop)}, where);
}

Func& mark(Func& func, LoopKind kind, const Var& loop, const Operand& factor, TailStrategy tail) {
    return record(func, core::Mark{kind, symbol(loop), adopt_factor(func, factor), tail},
                  factor.where());
}

Func& prefetch_array(Func& func, const std::shared_ptr<const detail::ArrayState>& array,
                     const Var& loop, int distance, const SourceLocation& where) {
    return record(func, core::PrefetchAhead{{}, symbol(loop), distance}, where, array);
}

}  // namespace

Func& Func::bound(const Var& axis, const Operand& min, const Operand& extent) {
    const SourceLocation where = min.where();
    detail::FuncState& state = *Access::state(*this);
    const int dimension = detail::axis_position(state, axis, "a bound", where);
    const core::Expr first = adopt_factor(*this, min, "a bound");
    const core::Expr end =
        core::build(core::Op::Add, Int(32), {first, adopt_factor(*this, extent, "a bound")});
    const core::Expr last =
        core::build(core::Op::Sub, Int(32), {end, core::int_constant(Int(32), 1)});
    state.bounds[dimension] = {first, last, where};
    ++state.revision;
    return *this;
}

Func& Func::split(const Var& loop, const Var& outer, const Var& inner, const Operand& factor,
                  TailStrategy tail) {
    const core::Split action = {symbol(loop), symbol(outer), symbol(inner),
                                adopt_factor(*this, factor), tail};
    return record(*this, action, factor.where());
}

Func& Func::tile(const Var& x, const Var& y, const Var& xo, const Var& yo, const Var& xi,
                 const Var& yi, const Operand& x_factor, const Operand& y_factor,
                 TailStrategy tail) {
    // Checked before the first split, so that a refusal records nothing.
    const core::Split second = {symbol(y), symbol(yo), symbol(yi), adopt_factor(*this, y_factor),
                                tail};
    split(x, xo, xi, x_factor, tail);
    return record(*this, second, x_factor.where()).reorder({xi, yi, xo, yo}, x_factor.where());
}

Func& Func::tile(const Var& x, const Var& y, const Var& xi, const Var& yi, const Operand& x_factor,
                 const Operand& y_factor, TailStrategy tail) {
    return tile(x, y, x, y, xi, yi, x_factor, y_factor, tail);
}

Func& Func::fuse(const Var& inner, const Var& outer, const Var& fused,
                 const SourceLocation& where) {
    return record(*this, core::Fuse{symbol(inner), symbol(outer), symbol(fused)}, where);
}

Func& Func::reorder(const std::vector<Var>& loops, const SourceLocation& where) {
    core::Reorder action;
    for (const Var& loop : loops) action.loops.push_back(symbol(loop));
    return record(*this, std::move(action), where);
}

Func& Func::vectorize(const Var& loop, const SourceLocation& where) {
    return mark(*this, LoopKind::vector, loop, where);
}

Func& Func::vectorize(const Var& loop, const Operand& factor, TailStrategy tail) {
    return mark(*this, LoopKind::vector, loop, factor, tail);
}

Func& Func::unroll(const Var& loop, const SourceLocation& where) {
    return mark(*this, LoopKind::unrolled, loop, where);
}

Func& Func::unroll(const Var& loop, const Operand& factor, TailStrategy tail) {
    return mark(*this, LoopKind::unrolled, loop, factor, tail);
}

Func& Func::parallel(const Var& loop, const SourceLocation& where) {
    return mark(*this, LoopKind::parallel, loop, where);
}

Func& Func::parallel(const Var& loop, const Operand& factor, TailStrategy tail) {
    return mark(*this, LoopKind::parallel, loop, factor, tail);
}

Func& Func::serial(const Var& loop, const SourceLocation& where) {
    return mark(*this, LoopKind::serial, loop, where);
}

Func& Func::compute_root(const SourceLocation& where) {
    return record(*this, core::ComputeAt{}, where);
}

Func& Func::compute_at(const Func& consumer, const Var& loop, const SourceLocation& where) {
    return record(*this, core::ComputeAt{{.loop = symbol(loop)}}, where, Access::state(consumer));
}

Func& Func::compute_inline(const SourceLocation& where) {
    return record(*this, core::ComputeInline{}, where);
}

Func& Func::store_root(const SourceLocation& where) {
    return record(*this, core::StoreAt{}, where);
}

Func& Func::store_at(const Func& consumer, const Var& loop, const SourceLocation& where) {
    return record(*this, core::StoreAt{{.loop = symbol(loop)}}, where, Access::state(consumer));
}

Func& Func::stream_stores(const SourceLocation& where) {
    return record(*this, core::StreamStores{}, where);
}

Func& Func::prefetch(const Func& array, const Var& loop, int distance,
                     const SourceLocation& where) {
    return prefetch_array(*this, Access::state(array), loop, distance, where);
}

Func& Func::prefetch(const ImageParam& array, const Var& loop, int distance,
                     const SourceLocation& where) {
    return prefetch_array(*this, Access::state(array), loop, distance, where);
}

Func& Func::prefetch(const AnyBuffer& array, const Var& loop, int distance,
                     const SourceLocation& where) {
    const auto input = detail::input_for(array, where);
    // A definition that comes later must find this same input.
    Access::state(*this)->kept.push_back(input);
    return prefetch_array(*this, input, loop, distance, where);
}

}  // namespace tilewright
