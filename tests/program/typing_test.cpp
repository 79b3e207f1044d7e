#include "program/typing.h"

#include <gmock/gmock.h>

#include <cfloat>
#include <cmath>

#include "ir/simplify.h"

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
const Typed f16 = var(Float(16));
const Typed bf16 = var(BFloat(16));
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
        {"+", {f16, i32}, "f16: f16_ + f16(i32_)"},
        {"+", {f16, number(2)}, "f16: f16_ + 2.0"},
        {"+", {f16, real(1.5)}, "f32: f32(f16_) + 1.5"},
        {"+", {f16, bf16}, "bf16: bf16(f16_) + bf16_"},
        {"%", {bf16, bf16}, "bf16: bf16_ - bf16_ * bf16(floor(f32(bf16_ / bf16_)))"},
        {"exp", {f16}, "f16: exp(f16_)"},
        {"exp", {bf16}, "f32: exp(f32(bf16_))"},
        {"widening_add", {bf16, bf16}, "f32: f32(bf16_) + f32(bf16_)"},
        {"fast_exp", {f64}, "f64: exp(f64_)"},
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
        {"popcount", {f32}, "needs integers"},
        {"erf", {f64}, "cast it to f32"},
        {"fast_integer_divide", {i32, i32}, "does not fit u8"},
        {"widen_right_add", {u8, u8}, "twice as wide"},
        {"concat_bits", {u8, u16}, "of one type"},
        {"concat_bits", {u8, u8, u8}, "u24 is not a supported type"},
        {"random_int", {number(1), f32}, "the seed of `random_int` is f32"},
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
    for (const Type type :
         {Type(), Float(8), BFloat(32), Handle(), Int(24), Int(32, 4), index_type}) {
        EXPECT_THROW(convert(type, u8.expr, here), CompileError);
    }
}

TEST(Typing, UpdatesKeepTheirStagesTypes) {
    const auto updated = [](const std::vector<Type>& types, const std::vector<Typed>& values) {
        return update_value(Symbol("f"), types, values, here);
    };
    const Typed three{int_constant(Int(32), 3)};
    EXPECT_EQ(updated({UInt(8), Float(64)}, {three, real(0.1)}),
              tuple({int_constant(UInt(8), 3), real(0.1).expr}));
    EXPECT_EQ(to_string(compound_value("+", u8.expr, three, here).expr), "u8_ + 3");
    EXPECT_EQ(compound_start("*", f32), float_constant(Float(32), 1));
    const auto refused = [](const char* cause) {
        return testing::ThrowsMessage<CompileError>(HasSubstr(cause));
    };
    EXPECT_THAT([&] { updated({Int(32)}, {compound_value("+", i32.expr, f32, here)}); },
                refused("`f` has the type i32, but this update gives it f32"));
    EXPECT_THAT([&] { updated({UInt(8)}, {number(256)}); }, refused("gives it i32"));
    EXPECT_THAT([&] { updated({UInt(8)}, {u8, u8}); }, refused("has 1 component"));
}

TEST(Typing, MessagesKeepTheirTextAndReadBack) {
    using Parts = std::vector<MessagePart>;
    for (const Parts& parts :
         {Parts{}, Parts{"{}"}, Parts{u8.expr, i8.expr}, Parts{"", u8.expr, ""},
          Parts{u8.expr, "", u8.expr, " }{ ", u8.expr}}) {
        EXPECT_EQ(message_parts(effect(Op::Print, u8.expr, b.expr, parts, here)), parts);
    }
    const Expr node = effect(Op::Require, u8.expr, b.expr, Parts{"{}", f32.expr, "%s"}, here);
    EXPECT_EQ(format_message(node->name, std::vector{Scalar::of_float(Float(32), 0.5)}),
              "{} 0.500000 %s");
}

TEST(Typing, SaturatesToFiniteValues) {
    const auto saturated = [](Type type, const Expr& value) {
        return simplify(saturating_convert(type, value, here))->value().as_double();
    };
    EXPECT_EQ(saturated(Float(16), number(-100'000).expr), -65504);
    EXPECT_EQ(saturated(Float(32), real(1e300).expr), FLT_MAX);
    EXPECT_EQ(saturated(BFloat(16), real(INFINITY).expr), 0x1.fep127);
    EXPECT_EQ(saturated(Int(8), number(300).expr), 127);
    EXPECT_TRUE(std::isnan(saturated(Float(16), real(NAN).expr)));
}

TEST(Type, KnowsWhatItHolds) {
    static_assert(type_of<float16_t>() == Float(16) && type_of<const bfloat16_t>() == BFloat(16));
    static_assert(BFloat(16).widen() == Float(32) && Bool().widen().narrow() == Bool());
    EXPECT_TRUE(Float(16).can_represent(UInt(8)) && Int(16).can_represent(UInt(8)));
    EXPECT_FALSE(Float(32).can_represent(Int(32)) || Float(16).can_represent(BFloat(16)));
    EXPECT_TRUE(Float(16).can_represent(4096) && UInt(8).can_represent(255.0));
    EXPECT_FALSE(Float(16).can_represent(2049) || Int(8).can_represent(0.5));
    EXPECT_TRUE(UInt(64).is_max(UINT64_MAX) && Int(8).is_min(-128) && !UInt(64).is_max(-1));
}

template <typename Small>
void check_rounding() {
    const auto value = [](int bits) { return static_cast<double>(Small::make_from_bits(bits)); };
    for (int bits = 0; bits + 1 < Small::exponent_mask; ++bits) {
        const double tie = (value(bits) + value(bits + 1)) / 2;
        ASSERT_EQ(Small(-value(bits)).to_bits(), bits | 0x8000);
        ASSERT_EQ(Small(std::nextafter(tie, 0)).to_bits(), bits);
        ASSERT_EQ(Small(tie).to_bits(), bits + (bits & 1));
        ASSERT_EQ(Small(std::nextafter(tie, INFINITY)).to_bits(), bits + 1);
    }
    EXPECT_TRUE(Small(1e300).is_infinity());
    EXPECT_TRUE(Small(NAN).is_nan());
}

TEST(Type, SmallFloatsRoundToNearestEven) {
    check_rounding<float16_t>();
    check_rounding<bfloat16_t>();
    EXPECT_EQ(float16_t(0x1p-24).to_bits(), 1);
    EXPECT_EQ(float16_t(65504).to_bits(), 0x7bff);
    EXPECT_EQ(bfloat16_t(-1.5).to_bits(), 0xbfc0);
}

}  // namespace
}  // namespace tilewright::core
