// The language's typing rules, which every front end shares. Mixed types promote as in Halide.
// These functions insert the casts and refuse what has no meaning; they simplify nothing.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "program/program.h"

namespace tilewright::core {

/// An operand as the user wrote it.
struct Typed {
    Expr expr;
    /// A bare number, as in `pixel + 1`. An integer takes the other operand's type, and must fit
    /// it. A float takes the other operand's type if that is f64, and is f32 otherwise.
    bool is_literal = false;
};

/// The operand on its own. A bare float is f32; a bare integer is the first of i32, i64 and u64
/// that holds it.
Expr stand_alone(const Typed& a);

/// The operand as a `type`, if that changes none of its values. A bare number may round to a float.
std::optional<Expr> convert_losslessly(Type type, const Typed& a);

/// Refuses all but bool, f16, bf16, f32, f64 and the scalar integers of 8, 16, 32 and 64 bits.
void check_element_type(Type type, const SourceLocation& where);

/// `sign` is one of + - * / % & | ^ << >> && || == != < <= > >=.
Expr binary_operator(std::string_view sign, const Typed& a, const Typed& b,
                     const SourceLocation& where);
/// `sign` is one of - ! ~.
Expr unary_operator(std::string_view sign, const Typed& a, const SourceLocation& where);

/// A cast of a constant is the converted constant, and a cast to the same type is nothing.
Expr convert(Type type, const Expr& value, const SourceLocation& where);
/// A cast that moves what `type` cannot hold to the nearest finite value that it can.
Expr saturating_convert(Type type, const Expr& value, const SourceLocation& where);
/// The same bits as a `type` of the same width.
Expr reinterpret_bits(Type type, const Expr& value, const SourceLocation& where);

/// A value that is not stored.
Expr undef(Type type, const SourceLocation& where);

/// Whether `name` is a built-in function: min, max, clamp, select, abs, likely, sqrt, exp and so
/// on. `random_float`, `random_int` and `random_uint` take an i32 constant that tells one call from
/// another, and then an optional seed. They and `strict_float` are `Math` nodes of their own name.
bool is_builtin(std::string_view name);
Expr call_builtin(std::string_view name, std::span<const Typed> args, const SourceLocation& where);

/// Reads an input or stage of this rank, or the component of one that has this type. Coordinates
/// are integers, converted to i32 where that loses nothing.
Expr read_array(Symbol name, Type type, int rank, std::span<const Typed> coordinates,
                const SourceLocation& where, int component = 0);

// Updates.

/// The left-hand side of an update, converted as a read's coordinates are.
std::vector<Expr> update_coordinates(Symbol stage, int rank, std::span<const Typed> coordinates,
                                     const SourceLocation& where);
/// The right-hand side of an update of a stage that has these types. Bare numbers and i32 constants
/// adapt; any other type, or another number of components, is refused.
Expr update_value(Symbol stage, std::span<const Type> types, std::span<const Typed> values,
                  const SourceLocation& where);
/// One component of `f(x) += value`, to pass to `update_value`. `sign` is one of + - * /, and
/// `current` reads the element.
Typed compound_value(std::string_view sign, const Expr& current, const Typed& value,
                     const SourceLocation& where);
/// The pure definition that `f(x) += value` implies when `f` has none: 0 or 1.
Expr compound_start(std::string_view sign, const Typed& value);

/// Whether `name` is sum, product, minimum, maximum, saturating_sum, argmin or argmax.
bool is_inline_reduction(std::string_view name);
/// A new stage, with one update, that reduces `value` over `domain`. `axes` are the free variables
/// of the value and the conditions. Of argmin and argmax, the components are a coordinate for each
/// axis of the domain, and then the value.
Stage inline_reduction(std::string_view name, Symbol stage, std::vector<Symbol> axes,
                       const Expr& value, std::vector<ReductionAxis> domain,
                       std::vector<Expr> conditions, const SourceLocation& where);

// Messages.

/// Text, or a value to show. Parts are joined by spaces.
using MessagePart = std::variant<std::string, Expr>;

/// `op` is `Require` or `Print`. The message shows only `parts`, so `print(a, "b")` passes `a` as
/// `value` and again as the first part, and a true `condition`.
Expr effect(Op op, const Expr& value, const Expr& condition, std::span<const MessagePart> parts,
            const SourceLocation& where);
/// Parts from which `effect` builds the same node.
std::vector<MessagePart> message_parts(const Expr& effect);
/// A node's message, given its operands from the third on. Floats show six decimals.
std::string format_message(Symbol message, std::span<const Scalar> values);

}  // namespace tilewright::core
