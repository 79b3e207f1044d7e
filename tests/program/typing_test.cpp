#include "program/typing.h"

#include <gmock/gmock.h>

#include <cmath>

namespace tilewright::core {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

const SourceLocation here = {"user.cpp", 7};

Typed var(Type type) {
    return {variable(Symbol(type.to_string() + "_"), type)};
}
Typed number(int64_t value) {
    return {int_constant(Int(64), value), true};
}
Typed real(double value) {
    return {float_constant(Float(64), value), true};
}

const Typed b = var(Bool());
const Typed u8 = var(UInt(8));
const Typed i8 = var(Int(8));
const Typed u16 = var(UInt(16));
const Typed i32 = var(Int(32));
const Typed u32 = var(UInt(32));
const Typed u64 = var(UInt(64));
const Typed f32 = var(Float(32));
const Typed f64 = var(Float(64));

Expr build(std::string_view name, const std::vector<Typed>& args) {
    if (is_builtin(name)) return call_builtin(name, args, here);
    if (name == "read") return read_array(Symbol("in"), UInt(8), 1, args, here);
    return args.size() == 1 ? unary_operator(name, args[0], here)
                            : binary_operator(name, args[0], args[1], here);
}

struct Case {
    std::string_view name;
    std::vector<Typed> args;
    std::string expected;
};

TEST(Typing, InsertsCasts) {
    const Case cases[] = {
        {"+", {u8, u16}, "u16: u16(u8_) + u16_"},
        {"+", {u16, i8}, "i16: i16(u16_) + i16(i8_)"},
        {"+", {u64, i32}, "i64: i64(u64_) + i64(i32_)"},
        {"*", {u64, f32}, "f32: f32(u64_) * f32_"},
        {"*", {f32, f64}, "f64: f64(f32_) * f64_"},
        {"+", {b, u8}, "u8: u8(bool_) + u8_"},
        {"+", {u8, number(255)}, "u8: u8_ + 255"},
        {"+", {u8, {int_constant(Int(32), 1)}}, "i32: i32(u8_) + 1"},
        {"*", {real(0.5), u8}, "f32: 0.5 * f32(u8_)"},
        {"*", {b, real(0.5)}, "f32: f32(bool_) * 0.5"},
        {"*", {f64, real(0.1)}, "f64: f64_ * 0.1"},
        {"+", {number(1), number(2)}, "i32: 1 + 2"},
        {"+", {number(1), number(1L << 40)}, "i64: 1 + 1099511627776"},
        {"%", {f32, number(2)}, "f32: f32_ - 2.0 * floor(f32_ / 2.0)"},
        {">", {u8, number(3)}, "bool: 3 < u8_"},
        {">=", {i8, i32}, "bool: i32_ <= i32(i8_)"},
        {"==", {b, number(1)}, "bool: bool_ == true"},
        {"&&", {b, b}, "bool: bool_ & bool_"},
        {"&", {u8, u32}, "u32: u32(u8_) & u32_"},
        {"<<", {u8, i32}, "u32: u32(u8_) << i32_"},
        {"<<", {number(1), u8}, "i32: 1 << u32(u8_)"},
        {">>", {u8, number(-2)}, "u8: u8_ >> -2"},
        {"-", {u8}, "u8: 0 - u8_"},
        {"-", {f32}, "f32: -(f32_)"},
        {"-", {number(3)}, "i32: -3"},
        {"-", {real(0)}, "f32: -0.0"},
        {"!", {b}, "bool: ~(bool_)"},
        {"min", {number(1), number(2), u8}, "u8: min(min(1, 2), u8_)"},
        {"clamp", {f32, number(0), u16}, "f32: max(min(f32_, f32(u16_)), 0.0)"},
        {"clamp", {u8, real(1), {int_constant(Int(32), 9)}}, "u8: max(min(u8_, 9), 1)"},
        {"select", {b, u8, b, number(1), number(2)}, "u8: select(bool_, u8_, select(bool_, 1, 2))"},
        {"select", {b, number(1), real(0.5)}, "f32: select(bool_, 1.0, 0.5)"},
        {"select", {b, {int_constant(Int(32), 1)}, f64}, "f64: select(bool_, 1.0, f64_)"},
        {"abs", {i8}, "u8: abs(i8_)"},
        {"abs", {u8}, "u8: u8_"},
        {"floor", {i32}, "f32: floor(f32(i32_))"},
        {"exp", {f64}, "f64: exp(f64_)"},
        {"sqrt", {real(2)}, "f32: sqrt(2.0)"},
        {"fma", {u8, f64, number(1)}, "f64: fma(f64(u8_), f64_, 1.0)"},
        {"pow", {u8, real(2)}, "f32: pow(f32(u8_), 2.0)"},
        {"pow", {real(0.1), f64}, "f64: pow(0.1, f64_)"},
        {"pow", {u8, number(3)}, "u8: (u8_ * u8_) * u8_"},
        {"pow", {f32, number(-2)}, "f32: 1.0 / (f32_ * f32_)"},
        {"pow", {f32, number(0)}, "f32: 1.0"},
        {"read", {u16}, "u8: in(i32(u16_))"},
        {"read", {{convert(UInt(32), u8.expr, here)}}, "u8: in(i32(u32(u8_)))"},
    };
    for (const auto& [name, args, expected] : cases) {
        const Expr e = build(name, args);
        EXPECT_EQ(e->type.to_string() + ": " + to_string(e), expected);
    }
}

TEST(Typing, RefusesWithPlaceAndCause) {
    const Case cases[] = {
        {"+", {u8, number(256)}, "256 does not fit u8"},
        {"<", {number(-1), u32}, "-1 does not fit u32"},
        {"+", {b, b}, "`bool_` is bool"},
        {"*", {b, number(255)}, "`bool_` is bool"},
        {"max", {b, b}, "`bool_` is bool"},
        {"&&", {b, u8}, "two bools, not bool and u8"},
        {"&", {u8, i8}, "two signed or two unsigned"},
        {"|", {f32, number(1)}, "needs integers"},
        {"<<", {u8, f32}, "needs integers"},
        {"<<", {b, u8}, "needs integers"},
        {"-", {b}, "not bool"},
        {"!", {u8}, "needs a bool"},
        {"~", {f32}, "needs an integer"},
        {"clamp", {u8, number(0), i32}, "does not fit u8"},
        {"clamp", {i32, real(0.5), number(1)}, "does not fit i32"},
        {"clamp", {u64, number(0), real(0x1p64)}, "does not fit u64"},
        {"clamp", {i32, number(0), real(NAN)}, "does not fit i32"},
        {"select", {u8, u8, u8}, "is u8, not bool"},
        {"select", {b, u8, u16}, "are u8 and u16"},
        {"select", {b, u8, real(0.5)}, "are u8 and f32"},
        {"select", {b, u8, b, u8}, "has 4 arguments"},
        {"min", {u8}, "at least 2 arguments"},
        {"sqrt", {f32, f32}, "takes 1 argument, not 2"},
        {"read", {i32, i32}, "has 1 dimension, but is read with 2 coordinates"},
        {"read", {u32}, "is u32"},
        {"read", {real(1)}, "is f32"},
    };
    for (const auto& [name, args, expected] : cases) {
        EXPECT_THAT([&] { build(name, args); },
                    testing::ThrowsMessage<CompileError>(
                        AllOf(StartsWith("user.cpp:7: error: "), HasSubstr(expected))));
    }
}

TEST(Typing, ConvertsConstantsAndRefusesOddTypes) {
    EXPECT_EQ(convert(UInt(8), number(257).expr, here), int_constant(UInt(8), 1));
    EXPECT_EQ(convert(UInt(8), real(1e9).expr, here), int_constant(UInt(8), 255));
    EXPECT_EQ(convert(UInt(8), u8.expr, here), u8.expr);
    for (const Type type : {Type(), Float(16), Int(24), Int(32, 4), index_type}) {
        EXPECT_THROW(convert(type, u8.expr, here), CompileError);
    }
}

}  // namespace
}  // namespace tilewright::core
