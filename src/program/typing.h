// The language's typing rules, which every front end shares. Mixed types promote as in Halide.
// These functions insert the casts and refuse what has no meaning; they simplify nothing.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "ir/expr.h"
#include "tilewright/error.h"

namespace tilewright::core {

/// An operand as the user wrote it.
struct Typed {
    Expr expr;
    /// A bare number, as in `pixel + 1`. An integer takes the other operand's type, and must fit
    /// it. A float takes the other operand's type if that is a float, and is f32 otherwise.
    bool is_literal = false;
};

/// The operand on its own. A bare float is f32; a bare integer is the first of i32, i64 and u64
/// that holds it.
Expr stand_alone(const Typed& a);

/// The operand as a `type`, if that changes none of its values. A bare number may round to a float.
std::optional<Expr> convert_losslessly(Type type, const Typed& a);

/// Refuses all but bool, f32, f64 and the scalar integers of 8, 16, 32 and 64 bits.
void check_element_type(Type type, const SourceLocation& where);

/// `sign` is one of + - * / % & | ^ << >> && || == != < <= > >=.
Expr binary_operator(std::string_view sign, const Typed& a, const Typed& b,
                     const SourceLocation& where);
/// `sign` is one of - ! ~.
Expr unary_operator(std::string_view sign, const Typed& a, const SourceLocation& where);

/// A cast of a constant is the converted constant, and a cast to the same type is nothing.
Expr convert(Type type, const Expr& value, const SourceLocation& where);
/// The same bits as a `type` of the same width.
Expr reinterpret_bits(Type type, const Expr& value, const SourceLocation& where);

/// Whether `name` is a built-in function: min, max, clamp, select, abs, likely, sqrt, exp and so
/// on.
bool is_builtin(std::string_view name);
Expr call_builtin(std::string_view name, std::span<const Typed> args, const SourceLocation& where);

/// Reads an input or stage of this type and rank. Coordinates are integers, converted to i32 where
/// that loses nothing.
Expr read_array(Symbol name, Type type, int rank, std::span<const Typed> coordinates,
                const SourceLocation& where);

}  // namespace tilewright::core
