#include "tilewright/iterate.h"

#include "frontend/api/arrays.h"
#include "frontend/api/definitions.h"
#include "frontend/api/expressions.h"
#include "program/stage_reads.h"
#include "support/error.h"

namespace tilewright {
namespace detail {
namespace {

/// The Func that an ImageParam converts to stands for it.
std::shared_ptr<const ArrayState> array_behind(const AnyArray& given) {
    auto array = source_of(given.array, given.where);
    const auto* func = dynamic_cast<const FuncState*>(array.get());
    if (func != nullptr && func->input) return func->input;
    return array;
}

/// `box`, or if that is empty the one that `state` has.
Region box_of_state(const AnyArray& state, const Region& box) {
    const auto array = array_behind(state);
    if (!box.empty() || array->rank == 0) return box;
    const auto* func = dynamic_cast<const FuncState*>(array.get());
    if (func == nullptr) return region_of(array);
    if (!func->box.empty()) return func->box;
    core::fail(state.where,
               "`{}` is a Func, so `iterate` needs the box that it lives on\n"
               "  pass it last, as in {{{{0, width}}, {{0, height}}}}",
               array->label());
}

/// A new Func that equals `source`, and keeps alive what `used` mention.
Func func_equal_to(const std::shared_ptr<const ArrayState>& source, const std::string& hint,
                   const std::vector<Operand>& used, const SourceLocation& where) {
    auto func = std::make_shared<FuncState>("", hint, where);
    const core::Expr value = core::read_at_axes(source->symbol, source->types, source->axes);
    const Operand kept = wrap(core::components(value).front(), used, where, source);
    define(*func, source->axes, value, {&kept, 1}, where);
    return Access::func(std::move(func));
}

}  // namespace

Func state_from(const AnyArray& initial, const Region& box) {
    const auto source = array_behind(initial);
    Func state = func_equal_to(source, source->name + "_state", {}, initial.where);
    Access::state(state)->box = box_of_state(initial, box);
    return state;
}

}  // namespace detail

Func iterate(const Func& step, const detail::AnyArray& state, const Operand& n, const Region& box) {
    using namespace detail;
    const SourceLocation& where = state.where;
    const auto last = source_of(Access::state(step), where);
    const auto first = array_behind(state);
    if (std::ranges::count(reachable_entities({last.get()}), first.get()) == 0 ||
        array_behind({step, where}) == first) {
        core::fail(where,
                   "cannot iterate `{0}`: it does not read `{1}`\n"
                   "  define `{0}` from `{1}`, or name the array that it does read as the state",
                   last->label(), first->label());
    }
    check_uniform(n, "the number of steps", where);
    core::Iteration iteration{last->symbol, first->symbol, as_i32(n, "the number of steps", where)};
    std::vector<Operand> used{n};
    const Region own = box_of_state(state, box);
    for (const auto& [min, extent] : own) {
        for (const Expr& end : {min, extent}) check_uniform(end, "the box of a state", where);
        iteration.box.emplace_back(as_i32(min, "a min", where), as_i32(extent, "an extent", where));
        used.insert(used.end(), {min, extent});
    }
    if (box.empty() && dynamic_cast<const InputState*>(first.get()) != nullptr)
        iteration.box.clear();
    Func result = func_equal_to(last, last->name + "_iterated", used, where);
    Access::state(result)->iteration = std::move(iteration);
    Access::state(result)->box = own;
    return result;
}

Func iterate(const Func& step, const Operand& n) {
    using namespace detail;
    const auto last = source_of(Access::state(step), n.where());
    std::vector<const InputState*> choices;
    for (const Entity* entity : reachable_entities({last.get()})) {
        const auto* input = dynamic_cast<const InputState*>(entity);
        if (input != nullptr && input->types == last->types && input->rank == last->rank)
            choices.push_back(input);
    }
    if (choices.size() != 1) {
        core::fail(n.where(),
                   "cannot tell the state of `{0}`: it reads {1} inputs of its own type and rank\n"
                   "  name the state, as in iterate({0}, {2}, n)",
                   last->label(), choices.size(),
                   choices.empty() ? "state" : choices.front()->label());
    }
    AnyArray state(step, n.where());
    state.array = {choices.front()->shared_from_this(), choices.front()};
    return iterate(step, state, n);
}

}  // namespace tilewright
