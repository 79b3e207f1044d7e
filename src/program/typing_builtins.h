// The tables of built-in functions.
#pragma once

#include <limits>

#include "program/typing_promotion.h"

namespace tilewright::core {

/// One call of a built-in function, with an accepted number of arguments.
struct BuiltinUse {
    std::string_view name;
    Op op;
    std::span<const Typed> args;
    const SourceLocation& where;
};

constexpr size_t any_number = std::numeric_limits<size_t>::max();

struct Builtin {
    std::string_view name;
    Expr (*build)(const BuiltinUse&);
    /// Tells apart the functions that share a `build`.
    Op op = Op::Math;
    size_t fewest_args = 1;
    size_t most_args = fewest_args;
};

std::span<const Builtin> float_builtins();
std::span<const Builtin> integer_builtins();

}  // namespace tilewright::core
