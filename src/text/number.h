#pragma once

#include <string>
#include <string_view>

#include "ir/scalar.h"
#include "tilewright/error.h"

namespace tilewright::core {

/// A number as written. It gets a type only when it is used, so that it is rounded once.
struct Number {
    enum Kind : uint8_t { integer, decimal, infinity, nan };

    Kind kind = integer;
    bool negative = false;
    /// Of an integer. Of a NaN, its significand, where 0 stands for the usual one.
    uint64_t magnitude = 0;
    std::string_view text = {};
};

/// Refuses a malformed number.
Number read_number(std::string_view text, const SourceLocation& where);

/// The value of a number that stands alone: an f32, or the first of i32, i64 and u64 that holds it.
Scalar bare_value(const Number& number, const SourceLocation& where);
/// The value of a cast around the number.
Scalar cast_value(const Number& number, Type type, const SourceLocation& where);
/// As `cast_value`, but refuses a number that an integer type would change.
Scalar fitted_value(const Number& number, Type type, const SourceLocation& where);

/// The number that a cast to the value's type turns into exactly these bits.
std::string spell_number(const Scalar& value);

}  // namespace tilewright::core
