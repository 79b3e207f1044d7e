// The directives that are for a stage as a whole.
#include "frontend/api/arrays.h"
#include "frontend/api/record.h"
#include "ir/simplify.h"
#include "support/error.h"

namespace tilewright {
namespace {

using core::SizeAxis;
using detail::Access;

Func& add(Func& func, detail::RecordedDirective directive) {
    detail::record(func, std::move(directive));
    return func;
}

Func& size_axis(Func& func, SizeAxis::Kind kind, const Var& axis, const Operand& size,
                core::Expr remainder = {}) {
    const SizeAxis action = {kind, detail::symbol(axis), detail::adopt_size(func, size, "a size"),
                             std::move(remainder)};
    return add(func, {action, size.where()});
}

void check_readers(const std::vector<Func>& readers, const SourceLocation& where) {
    if (readers.empty()) core::fail(where, "the list of readers is empty\n  name at least one");
}

}  // namespace

Func& Func::bound(const Var& axis, const Operand& min, const Operand& extent) {
    const SourceLocation where = min.where();
    detail::FuncState& state = *Access::state(*this);
    const int dimension = detail::axis_position(state, axis, "a bound", where);
    // An added stage is computed wherever its readers need it, so only its extent can be fixed.
    if (!min.expr().defined() || state.origin) return bound_extent(axis, extent);
    const core::Expr first = detail::adopt_size(*this, min, "a bound");
    const core::Expr end =
        core::build(core::Op::Add, Int(32), {first, detail::adopt_size(*this, extent, "a bound")});
    const core::Expr last =
        core::build(core::Op::Sub, Int(32), {end, core::int_constant(Int(32), 1)});
    state.bounds[dimension] = {first, last, where};
    ++state.revision;
    return *this;
}

Func& Func::autoschedule(const std::string& machine, const Where& where) {
    detail::FuncState& state = *Access::state(*this);
    detail::merge_request(state.autoschedule, detail::checked_request(machine, where));
    ++state.root().revision;
    return *this;
}

Func& Func::compute_root(const Where& where) {
    return compute_at(LoopLevel::root(), where);
}

Func& Func::compute_at(const Func& consumer, const VarOrRVar& loop, const Where& where) {
    return compute_at(LoopLevel(consumer, loop), where);
}

Func& Func::compute_at(const LoopLevel& level, const Where& where) {
    return add(*this, {core::ComputeAt{}, where, Access::state(level)});
}

Func& Func::store_root(const Where& where) {
    return store_at(LoopLevel::root(), where);
}

Func& Func::store_at(const Func& consumer, const VarOrRVar& loop, const Where& where) {
    return store_at(LoopLevel(consumer, loop), where);
}

Func& Func::store_at(const LoopLevel& level, const Where& where) {
    return add(*this, {core::StoreAt{}, where, Access::state(level)});
}

Func& Func::hoist_storage_root(const Where& where) {
    return hoist_storage(LoopLevel::root(), where);
}

Func& Func::hoist_storage(const Func& consumer, const VarOrRVar& loop, const Where& where) {
    return hoist_storage(LoopLevel(consumer, loop), where);
}

Func& Func::hoist_storage(const LoopLevel& level, const Where& where) {
    return add(*this, {core::HoistStorage{}, where, Access::state(level)});
}

Func& Func::align_storage(const Var& axis, const Operand& multiple) {
    return size_axis(*this, SizeAxis::align_storage, axis, multiple);
}

Func& Func::bound_storage(const Var& axis, const Operand& extent) {
    return size_axis(*this, SizeAxis::bound_storage, axis, extent);
}

Func& Func::bound_extent(const Var& axis, const Operand& extent) {
    return size_axis(*this, SizeAxis::bound_extent, axis, extent);
}

Func& Func::align_extent(const Var& axis, const Operand& modulus) {
    return size_axis(*this, SizeAxis::align_extent, axis, modulus);
}

Func& Func::fold_storage(const Var& axis, const Operand& extent, bool /*folds_forward*/) {
    return size_axis(*this, SizeAxis::fold_storage, axis, extent);
}

Func& Func::align_bounds(const Var& axis, const Operand& modulus, const Operand& remainder) {
    const core::Expr rest = detail::adopt_size(*this, remainder, "a remainder");
    return size_axis(*this, SizeAxis::align_bounds, axis, modulus,
                     core::as_int(rest) == 0 ? core::Expr() : rest);
}

Func& Func::compute_inline(const Where& where) {
    return add(*this, {core::ComputeInline{}, where});
}

Func& Func::store_in(MemoryType memory, const Where& where) {
    return add(*this, {core::StoreIn{memory}, where});
}

Func& Func::reorder_storage(const std::vector<Var>& axes, const Where& where) {
    core::ReorderStorage action;
    for (const Var& axis : axes) action.axes.push_back(detail::symbol(axis));
    return add(*this, {std::move(action), where});
}

Func& Func::stream_stores(const Where& where) {
    return add(*this, {core::StreamStores{}, where});
}

Func& Func::tile_time(int steps, const Where& where) {
    return add(*this, {core::TileTime{steps}, where});
}

Func Func::in(const Where& where) {
    return detail::add_wrapper(Access::state(*this), {}, false, where);
}

Func Func::in(const Func& reader, const Where& where) {
    return in(std::vector{reader}, where);
}

Func Func::in(const std::vector<Func>& readers, const Where& where) {
    check_readers(readers, where);
    return detail::add_wrapper(Access::state(*this), readers, false, where);
}

Func ImageParam::in(const Where& where) {
    return detail::add_wrapper(array(where), {}, false, where);
}

Func ImageParam::in(const Func& reader, const Where& where) {
    return in(std::vector{reader}, where);
}

Func ImageParam::in(const std::vector<Func>& readers, const Where& where) {
    check_readers(readers, where);
    return detail::add_wrapper(array(where), readers, false, where);
}

Func Func::clone_in(const Func& reader, const Where& where) {
    return clone_in(std::vector{reader}, where);
}

Func Func::clone_in(const std::vector<Func>& readers, const Where& where) {
    check_readers(readers, where);
    return detail::add_wrapper(Access::state(*this), readers, true, where);
}

}  // namespace tilewright
