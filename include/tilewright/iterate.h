// Time stepping. docs/iterate.md is the reference.
#pragma once

#include <type_traits>

#include "tilewright/func.h"
#include "tilewright/image_param.h"

namespace tilewright {

namespace detail {

/// A new Func that equals `initial`, and lives on `box`.
Func state_from(const AnyArray& initial, const Region& box);

}  // namespace detail

/// Applies `step` to `state`, then to what that gave, and so on, `n` times in all. `n` is an
/// integer of constants, Params and shapes. Below 1, the result equals `state`.
///
/// `step` has the types and the rank of `state`, and reads it directly or through other Funcs. The
/// state lives on `box`, which for an ImageParam or a Buffer is by default its own shape. A step
/// may read it only there, and the result exists only there.
Func iterate(const Func& step, const detail::AnyArray& state, const Operand& n,
             const Region& box = {});

/// The state is the one ImageParam or Buffer of its own type and rank that `step` reads.
Func iterate(const Func& step, const Operand& n);

/// `make_step` is called once, with a Func that stands for the state, and defines the step from it.
/// `initial` is the state before the first step, and the step may read that too. Boundary
/// conditions know the box of that Func, and of any result of `iterate`.
template <typename MakeStep, detail::If<std::is_invocable_r_v<Func, MakeStep&, Func> &&
                                        !std::is_convertible_v<MakeStep, Func>> = 0>
Func iterate(MakeStep make_step, const detail::AnyArray& initial, const Operand& n,
             const Region& box = {}) {
    const Func state = detail::state_from(initial, box);
    return iterate(Func(make_step(Func(state))), {state, initial.where}, n);
}

}  // namespace tilewright
