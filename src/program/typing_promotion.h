// How operands of different types meet. Shared by the operators and the built-in functions.
#pragma once

#include "program/typing.h"

namespace tilewright::core {

/// Counts an i32 constant as a bare number, since C++ turns a bare integer into one before an
/// assignment sees it.
Typed adaptable(const Typed& value);

/// `a` as it is beside a value of type `other`: a bare number takes that type where it can.
Expr beside(Type other, const Typed& a, const SourceLocation& where);

struct OperandPair {
    Expr a;
    Expr b;
};

/// Gives bare numbers their types, and casts nothing else.
OperandPair resolve_literals(const Typed& a, const Typed& b, const SourceLocation& where);

/// Casts both to one type: a float beats an integer, wide beats narrow, and signed beats unsigned.
OperandPair promote(const Typed& a, const Typed& b, const SourceLocation& where);

/// `promote`, for an `operation` that has no meaning on bool.
OperandPair promote_numbers(std::string_view operation, const Typed& a, const Typed& b,
                            const SourceLocation& where);

}  // namespace tilewright::core
