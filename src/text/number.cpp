#include "text/number.h"

#include <charconv>
#include <cmath>
#include <limits>

#include "ir/range.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

uint64_t sign_bit(Type type) {
    return uint64_t{1} << (type.bits() - 1);
}

uint64_t significand_mask(Type type) {
    return (uint64_t{1} << fraction_bits(type)) - 1;
}

/// The significand of the NaN that `nan` alone stands for.
uint64_t quiet_bit(Type type) {
    return (significand_mask(type) / 2) + 1;
}

bool has_float_suffix(std::string_view text) {
    return text.ends_with('f') || text.ends_with('F');
}

Wide signed_value(const Number& number) {
    return number.negative ? -Wide{number.magnitude} : Wide{number.magnitude};
}

template <typename F>
double read_decimal(std::string_view text, const SourceLocation& where) {
    F value = 0;
    if (std::from_chars(text.begin(), text.end(), value).ec != std::errc()) {
        fail(where, "{} is outside the range of {}{}", text, type_of<F>().to_string(),
             sizeof(F) == 4 ? fmt::format("\n  for an f64, write f64({})", text) : "");
    }
    return value;
}

Scalar float_magnitude(const Number& number, Type type, const SourceLocation& where) {
    if (number.kind == Number::integer) return Scalar::of_int(type, number.magnitude);
    if (number.kind == Number::decimal) {
        const bool is_single = type.bits() == 32 || has_float_suffix(number.text);
        return Scalar::of_float(type, is_single ? read_decimal<float>(number.text, where)
                                                : read_decimal<double>(number.text, where));
    }
    Scalar value = Scalar::of_float(type, std::numeric_limits<double>::infinity());
    if (number.kind == Number::infinity) return value;
    if (number.magnitude > significand_mask(type)) {
        fail(where, "the significand {:#x} does not fit {}", number.magnitude, type.to_string());
    }
    value.bits |= number.magnitude == 0 ? quiet_bit(type) : number.magnitude;
    return value;
}

}  // namespace

Number read_number(std::string_view text, const SourceLocation& where) {
    Number number{.text = text};
    const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
    const auto whole = std::from_chars(text.begin() + (is_hex ? 2 : 0), text.end(),
                                       number.magnitude, is_hex ? 16 : 10);
    if (whole.ptr == text.end() && whole.ec != std::errc::invalid_argument) {
        if (whole.ec != std::errc()) {
            fail(where, "this integer does not fit 64 bits\n  for a float, add a decimal point");
        }
        if (!is_hex && text.size() > 1 && text[0] == '0') {
            fail(where,
                 "`{}` has a leading zero, which would make it octal in C\n  write it without",
                 text);
        }
        return number;
    }
    double value = 0;
    const auto* const last = text.end() - (has_float_suffix(text) ? 1 : 0);
    if (std::from_chars(text.begin(), last, value).ptr != last) {
        fail(where, "`{}` is not a number\n  numbers look like 12, 0xff, 1.5 and 1e-3", text);
    }
    return {.kind = Number::decimal, .text = text};
}

Scalar bare_value(const Number& number, const SourceLocation& where) {
    if (number.kind != Number::integer) return cast_value(number, Float(32), where);
    const Wide value = signed_value(number);
    for (const Type type : {Int(32), Int(64), UInt(64)}) {
        if (range_of(type).contains({value, value})) return Scalar::of_int(type, value);
    }
    fail(where, "{} does not fit 64 bits\n  for a float, add a decimal point", value);
}

Scalar cast_value(const Number& number, Type type, const SourceLocation& where) {
    if (type.is_float()) {
        Scalar value = float_magnitude(number, type, where);
        // The integer -0 is 0.
        const bool is_zero = number.kind == Number::integer && number.magnitude == 0;
        if (number.negative && !is_zero) value.bits |= sign_bit(type);
        return value;
    }
    const Scalar exact = number.kind == Number::integer ? bare_value(number, where)
                                                        : cast_value(number, Float(64), where);
    return apply(Op::Cast, type, {&exact, 1});
}

Scalar fitted_value(const Number& number, Type type, const SourceLocation& where) {
    const Scalar value = cast_value(number, type, where);
    if (type.is_float()) return value;
    if (number.kind != Number::integer || value.as_int() != signed_value(number)) {
        fail(where, "{}{} does not fit {}, which holds the integers from {} to {}",
             number.negative ? "-" : "", number.text, type.to_string(), range_of(type).lo,
             range_of(type).hi);
    }
    return value;
}

std::string spell_number(const Scalar& value) {
    if (!std::isnan(value.as_double())) return value.to_string();
    const std::string_view sign = (value.bits & sign_bit(value.type)) != 0 ? "-" : "";
    const uint64_t significand = value.bits & significand_mask(value.type);
    if (significand == quiet_bit(value.type)) return fmt::format("{}nan", sign);
    return fmt::format("{}nan({:#x})", sign, significand);
}

}  // namespace tilewright::core
