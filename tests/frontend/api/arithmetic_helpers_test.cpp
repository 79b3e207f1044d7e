// lerp, saturating_add and their kin, against arithmetic on 128 bits.
#include <cmath>
#include <limits>

#include "driver/harness.h"
#include "frontend/api/helpers.h"

namespace tilewright {
namespace {

using namespace ConciseCasts;
using core::Wide;
using testing::ElementsAre;
using testing::HasSubstr;

Wide saturated(Type type, Wide value) {
    return std::clamp(value, core::range_of(type).lo, core::range_of(type).hi);
}

template <typename Integer>
Integer shifted_right(Integer value, Wide amount, bool rounds) {
    if (rounds && amount > 0) return (shifted_right(value, amount - 1, false) + 1) >> 1;
    return amount < 128 ? value >> amount : (value >> 127) >> 1;
}

/// To the right, or for a negative amount to the left. Only the low 64 bits of that are right.
Wide rounding_shifted(Wide value, Wide amount) {
    if (amount >= 0) return shifted_right(value, amount, true);
    return amount > -64 ? value * (Wide{1} << -amount) : 0;
}

Wide scaled(Type type, Wide a, Wide b, Wide amount, bool rounds) {
    if (type.is_int()) return saturated(type, shifted_right(a * b, amount, rounds));
    __extension__ using Unsigned = unsigned __int128;
    const Unsigned exact = shifted_right(static_cast<Unsigned>(a) * b, amount, rounds);
    return static_cast<Wide>(std::min<Unsigned>(exact, core::range_of(type).hi));
}

/// All the values of an 8-bit type, and those near the edges of a wider one.
std::vector<Wide> values_of(Type type) {
    const auto [lo, hi] = core::range_of(type);
    std::vector<Wide> values;
    if (type.bits() == 8) {
        for (Wide value = lo; value <= hi; ++value) values.push_back(value);
        return values;
    }
    const Wide bits = type.bits();
    const Wide root = Wide{1} << (bits / 2);
    for (const Wide edge : {Wide{0}, Wide{3}, bits, -bits, root, -root, hi / 3, hi / 2, hi, lo}) {
        values.insert(values.end(), {edge - 1, edge, edge + 1});
    }
    return values;
}

Buffer<> buffer_of(Type type, const std::vector<Wide>& values) {
    const Buffer<> buffer(type, values.size());
    for (size_t i = 0; i < values.size(); ++i) {
        core::Scalar::of_int(type, values[i]).store(buffer.raw_buffer()->host + (i * type.bytes()));
    }
    return buffer;
}

class IntegerHelpers : public testing::TestWithParam<Type> {
protected:
    using Exact = std::function<Wide(Wide a, Wide b, Wide c)>;

    const Type type = GetParam();
    const Type unsigned_type = type.with_code(Type::UInt);
    const Buffer<> pairs = buffer_of(type, values_of(type));
    const ImageParam third{unsigned_type, 1};
    const Var x, y, z;
    const Expr a = pairs(x), b = pairs(y), c = third(z);

    /// `exact` wraps into `result`. It is tried on all pairs `a` and `b`, with each of `thirds`.
    void check(const Expr& e, Type result, const Exact& exact,
               const std::vector<Wide>& thirds = {0}) const {
        ASSERT_EQ(e.type(), result);
        std::vector<Wide> values = values_of(type);
        for (Wide& value : values) value = core::Scalar::of_int(type, value).as_int();
        std::vector<Wide> answers;
        for (const Wide k : thirds) {
            for (const Wide j : values) {
                for (const Wide i : values) answers.push_back(exact(i, j, k));
            }
        }
        const std::vector<int> sizes{pairs.width(), pairs.width(), static_cast<int>(thirds.size())};
        const Buffer<> flat = buffer_of(result, answers);
        const Buffer<> expected(result, flat.data(), sizes);

        ImageParam(third).set(buffer_of(unsigned_type, thirds));
        Func f;
        f(x, y, z) = e;
        f.vectorize(x, 16);
        EXPECT_TRUE(core::same(f.interpret(sizes), expected)) << f.to_text();
        EXPECT_TRUE(core::same(f.realize(sizes), expected)) << f.to_text();
        const core::Source read = core::parse_text(f.to_text(), "printed.tw");
        EXPECT_EQ(core::print_text(read.program, read.directives), f.to_text());
    }
};

INSTANTIATE_TEST_SUITE_P(, IntegerHelpers,
                         testing::Values(UInt(8), UInt(16), UInt(32), UInt(64), Int(8), Int(16),
                                         Int(32), Int(64)),
                         [](const auto& type) { return type.param.to_string(); });

TEST_P(IntegerHelpers, SumsAndDifferencesDoNotOverflow) {
    check(absd(a, b), unsigned_type, [](Wide p, Wide q, Wide) { return p < q ? q - p : p - q; });
    check(saturating_add(a, b), type, [&](Wide p, Wide q, Wide) { return saturated(type, p + q); });
    check(saturating_sub(a, b), type, [&](Wide p, Wide q, Wide) { return saturated(type, p - q); });
    check(halving_add(a, b), type, [](Wide p, Wide q, Wide) { return (p + q) >> 1; });
    check(halving_sub(a, b), type, [](Wide p, Wide q, Wide) { return (p - q) >> 1; });
    check(rounding_halving_add(a, b), type, [](Wide p, Wide q, Wide) { return (p + q + 1) >> 1; });
}

TEST_P(IntegerHelpers, WideningIsExactOrRefused) {
    if (type.bits() == 64) {
        EXPECT_ERROR_HERE(widening_add(a, b), "no type twice as wide");
        return;
    }
    const Type wide = type.with_bits(2 * type.bits());
    const Type signed_wide = wide.with_code(Type::Int);
    check(widening_add(a, b), wide, [](Wide p, Wide q, Wide) { return p + q; });
    check(widening_sub(a, b), signed_wide, [](Wide p, Wide q, Wide) { return p - q; });
    check(widening_mul(a, b), wide, [](Wide p, Wide q, Wide) { return p * q; });
    check(widening_mul(a, c), wide, [](Wide p, Wide, Wide r) { return p * r; },
          {core::range_of(unsigned_type).hi});
}

TEST_P(IntegerHelpers, ShiftsRoundToNearest) {
    check(rounding_shift_right(a, b), type,
          [](Wide p, Wide q, Wide) { return rounding_shifted(p, q); });
    check(rounding_shift_left(a, b), type,
          [](Wide p, Wide q, Wide) { return rounding_shifted(p, -q); });
    check(rounding_shift_right(a, 3), type, [](Wide p, Wide, Wide) { return (p + 4) >> 3; });
    check(rounding_shift_left(a, -1), type, [](Wide p, Wide, Wide) { return (p + 1) >> 1; });
}

TEST_P(IntegerHelpers, ProductsAreShiftedThenSaturated) {
    const int n = type.bits();
    const std::vector<Wide> amounts{0,     1,           n - 1, n,
                                    n + 1, (2 * n) - 1, 2 * n, core::range_of(unsigned_type).hi};
    const auto exact = [&](bool rounds) {
        return [this, rounds](Wide p, Wide q, Wide r) { return scaled(type, p, q, r, rounds); };
    };
    check(mul_shift_right(a, b, c), type, exact(false), amounts);
    check(rounding_mul_shift_right(a, b, c), type, exact(true), amounts);
    check(mul_shift_right(a, b, n), type, exact(false), {n});
    check(rounding_mul_shift_right(a, b, n - 1), type, exact(true), {n - 1});
}

TEST_P(IntegerHelpers, LerpRoundsToNearest) {
    if (type.bits() == 64) {
        EXPECT_ERROR_HERE(lerp(a, b, c), "at most 32 bits");
        return;
    }
    const Wide full = core::range_of(unsigned_type).hi;
    const auto exact = [full](Wide p, Wide q, Wide weight) {
        return p + core::floor_div((2 * (q - p) * weight) + full, 2 * full);
    };
    check(lerp(a, b, c), type, exact, {0, 1, full / 3, full / 2, (full / 2) + 1, full - 1, full});
    check(lerp(a, b, u8(51)), type, exact, {full / 5});
    check(lerp(a, b, u64(UINT64_MAX / 5)), type, exact, {full / 5});
    check(lerp(a, b, u64((UINT64_MAX / 5) - 1)), type, exact, {(full / 5) - 1});
    check(lerp(a, b, 0.5), type, exact, {full / 2});
    check(lerp(a, b, 1.5), type, exact, {full});
}

/// At coordinates 0 to `count - 1`, where compiled code must agree with the interpreter.
template <typename T>
std::vector<T> row_of(const Var& x, const Expr& e, int count) {
    Func f;
    f(x) = e;
    f.vectorize(x, 4, TailStrategy::GuardWithIf);
    const Buffer<T> result = f.realize({count});
    EXPECT_TRUE(core::same(result, f.interpret({count})));
    return elements(result);
}

template <typename T>
void check_floats() {
    using Limits = std::numeric_limits<T>;
    T values[] = {-2.75, Limits::max(), -Limits::infinity(), Limits::infinity(),
                  Limits::quiet_NaN()};
    const Var x;
    const Expr v = Buffer<T>(values, 5)(x);
    EXPECT_THAT(row_of<bool>(x, is_nan(v), 5), ElementsAre(false, false, false, false, true));
    EXPECT_THAT(row_of<bool>(x, is_inf(v), 5), ElementsAre(false, false, true, true, false));
    EXPECT_THAT(row_of<bool>(x, is_finite(v), 5), ElementsAre(true, true, false, false, false));
    EXPECT_THAT(row_of<T>(x, fract(v), 2), ElementsAre(-0.75, 0));
    const Expr t = cast<T>(x);
    EXPECT_THAT(row_of<T>(x, absd(t, 1.5), 3), ElementsAre(1.5, 0.5, 0.5));
    EXPECT_THAT(row_of<T>(x, hypot(u8(x * 30), t * 40), 3), ElementsAre(0, 50, 100));
    EXPECT_THAT(row_of<T>(x, lerp(cast<T>(2), 10, t / 2), 4), ElementsAre(2, 6, 10, 14));
    EXPECT_THAT(row_of<T>(x, lerp(t, 10, u8(x * 255)), 2), ElementsAre(0, 10));
}

TEST(Helpers, OnFloats) {
    check_floats<float>();
    check_floats<double>();
    const Var x;
    EXPECT_THAT(row_of<double>(x, widening_add(f32(x), 0x1p30F), 2),
                ElementsAre(0x1p30, 0x1p30 + 1));
    EXPECT_THAT(row_of<uint32_t>(x, reinterpret<uint32_t>(f32(x)), 2), ElementsAre(0, 0x3f800000));
}

TEST(Helpers, ChooseBetweenValues) {
    const Var x;
    EXPECT_THAT(row_of<uint8_t>(x, mux(x - 1, {7, u8(x), 9}), 5), ElementsAre(9, 7, 2, 9, 9));
    EXPECT_THAT(row_of<int>(x, mux(x, std::vector<Expr>{x + 5}), 2), ElementsAre(5, 6));
    EXPECT_THAT(row_of<bool>(x, lerp(false, x > 0, u8(x + 126)), 3),
                ElementsAre(false, false, true));
    EXPECT_THAT(row_of<bool>(x, lerp(false, x > 0, x / 2.0), 3), ElementsAre(false, false, true));
}

TEST(Helpers, MixedOperandsHaveHalidesTypes) {
    const Var x;
    EXPECT_EQ(saturating_add(u8(x), 3).type(), Int(32));
    EXPECT_EQ(absd(u8(x), 3).type(), UInt(32));
    EXPECT_EQ(halving_add(u16(x), i8(x)).type(), Int(16));
    EXPECT_EQ(widening_mul(u16(x), i8(x)).type(), Int(32));
    EXPECT_EQ(rounding_shift_right(u8(x), i16(x)).type(), UInt(16));
    EXPECT_EQ(mul_shift_right(i16(x), i16(x), u32(x)).type(), Int(32));
    EXPECT_EQ(lerp(f32(x), 1, f64(x)).type(), Float(32));
}

TEST(Helpers, RefuseWhatHasNoMeaning) {
    const Var x;
    EXPECT_ERROR_HERE(saturating_add(x, 0.5), "`saturating_add` needs integers, not f32");
    EXPECT_ERROR_HERE(absd(x > 0, x > 1), "`absd` needs a number");
    EXPECT_ERROR_HERE(mul_shift_right(x, x, x), "must be unsigned");
    EXPECT_ERROR_HERE(mul_shift_right(x, x, -1), "is negative");
    EXPECT_ERROR_HERE(lerp(u8(x), u16(x), 0.5), "the values of `lerp` must have one type");
    EXPECT_ERROR_HERE(lerp(x, x, x), "must be a float or unsigned");
    EXPECT_ERROR_HERE(mux(x, {u8(x), f32(x)}), "the values of `mux` must have one type");
    EXPECT_ERROR_HERE(mux(x, {}), "`mux` takes at least 2");
    EXPECT_ERROR_HERE(is_nan(x), "needs a float");
    EXPECT_ERROR_HERE(reinterpret<double>(x), "widths differ");
}

TEST(Helpers, BecomeSingleInstructions) {
    const std::tuple<const char*, const char*, const char*> cases[] = {
        {"u8", "saturating_add(a(x), b(x))", "paddusb"},
        {"u8", "saturating_sub(a(x), b(x))", "psubusb"},
        {"i16", "saturating_add(a(x), b(x))", "paddsw"},
        {"i8", "saturating_sub(a(x), b(x))", "psubsb"},
        {"u8", "rounding_halving_add(a(x), b(x))", "pavgb"},
        {"i16", "mul_shift_right(a(x), b(x), 16)", "pmulhw"},
        {"u16", "mul_shift_right(a(x), b(x), 16)", "pmulhuw"},
    };
    for (const auto& [type, formula, instruction] : cases) {
        const std::string text = fmt::format(
            "input a: {0}[x]\ninput b: {0}[x]\noutput o(x) = {1}\nschedule\no.vectorize(x, 16)",
            type, formula);
        EXPECT_THAT(core::Compiled(text, Target("x86-64-linux-sse41")).assembly(),
                    HasSubstr(instruction))
            << text;
    }
}

}  // namespace
}  // namespace tilewright
