// Generated arithmetic against the interpreter, and against results worked out by hand.

#include <fmt/format.h>

#include <cfloat>
#include <cmath>

#include "driver/harness.h"

namespace tilewright::core {
namespace {

using Formulas = std::vector<std::string>;

const std::vector<Type> integer_types = {UInt(8), UInt(16), UInt(32), UInt(64),
                                         Int(8),  Int(16),  Int(32),  Int(64)};
const std::vector<Type> float_types = {Float(16), BFloat(16), Float(32), Float(64)};

std::vector<Scalar> integer_edges(Type type) {
    const auto [lo, hi] = range_of(type);
    const int bits = type.bits();
    std::vector<Scalar> values;
    // The last two round differently if they pass through another float type.
    for (const Wide value : std::initializer_list<Wide>{0,
                                                        1,
                                                        2,
                                                        3,
                                                        7,
                                                        -1,
                                                        -2,
                                                        -7,
                                                        lo,
                                                        lo + 1,
                                                        hi,
                                                        hi - 1,
                                                        hi / 2,
                                                        (hi / 2) + 1,
                                                        bits - 1,
                                                        bits,
                                                        -bits,
                                                        1 - bits,
                                                        255,
                                                        256,
                                                        (1 << 24) + 1,
                                                        (Wide{1} << 62) + (Wide{1} << 38) + 1}) {
        values.push_back(Scalar::of_int(type, value));
    }
    return values;
}

std::vector<Scalar> float_edges(Type type) {
    const bool single = type.bits() == 32;
    std::vector<Scalar> values{Scalar::of_float(type, NAN)};
    for (const double size : std::initializer_list<double>{
             0, single ? FLT_TRUE_MIN : DBL_TRUE_MIN, single ? FLT_MIN : DBL_MIN, 0.3, 0.5, 1, 1.5,
             2.5, 100, 128.5, 256, 65535.5, 0x1p23 + 1, 0x1p31 - 0.5, 0x1p32, 0x1p63, 0x1p64,
             single ? FLT_MAX : DBL_MAX, INFINITY}) {
        values.insert(values.end(), {Scalar::of_float(type, size), Scalar::of_float(type, -size)});
    }
    return values;
}

/// Buffers `a` and `b` that hold every pair of a type's edge values.
Compiled::Inputs edge_pairs(Type type) {
    const std::vector<Scalar> edges = type.is_float() ? float_edges(type) : integer_edges(type);
    const size_t count = edges.size();
    const Buffer<> a(type, count * count);
    const Buffer<> b(type, count * count);
    for (size_t i = 0; i < count * count; ++i) {
        edges[i % count].store(a.raw_buffer()->host + (i * type.bytes()));
        edges[i / count].store(b.raw_buffer()->host + (i * type.bytes()));
    }
    return {a, b};
}

class Arithmetic : public OnEachTarget {
protected:
    /// Row `k` of the output is formula `k` of `p` and `q`, which are of `type`.
    void check(Type type, Type result, const Formulas& formulas) const {
        std::string choices;
        for (size_t k = 0; k < formulas.size(); ++k) {
            choices += fmt::format("  k == {}, {}({}),\n", k, result.to_string(), formulas[k]);
        }
        const std::string text = fmt::format(
            "input a: {0}[x]\ninput b: {0}[x]\n"
            "output o(x, k) = let p = a(x) in let q = b(x) in select(\n{1}  {2}(0))\nschedule\n",
            type.to_string(), choices, result.to_string());
        const Compiled::Inputs inputs = edge_pairs(type);
        for (const int lanes : {1, target.natural_vector_size(type.is_bool() ? UInt(8) : type)}) {
            const std::string program = fmt::format("{}o.vectorize(x, {})", text, lanes);
            const Buffer<> output(result, inputs[0].width(), formulas.size());
            const Compiled compiled(program, target);
            EXPECT_TRUE(compiled.agrees(inputs, output)) << program;
            if (program.find("f16") == std::string::npos) continue;
            // The library's conversions have names such as __truncdfhf2 and __extendhfsf2.
            EXPECT_THAT(compiled.assembly(), Not(testing::ContainsRegex("__(trunc|extend|gnu_)")));
        }
    }
};

INSTANTIATE_TEST_SUITE_P(, Arithmetic, each_target(), target_name);

Formulas with_common_operations(Formulas formulas) {
    for (const char* sign : {"+", "-", "*", "/", "%", "<", "<=", ">", ">=", "==", "!="}) {
        formulas.push_back(fmt::format("p {} q", sign));
    }
    formulas.insert(formulas.end(), {"min(p, q)", "max(p, q)", "-p", "abs(p)", "clamp(p, 1, 100)",
                                     "select(p < q, q, p)"});
    return formulas;
}

TEST_P(Arithmetic, OnIntegers) {
    for (const Type type : integer_types) {
        const std::string other =
            type.with_code(type.is_int() ? Type::UInt : Type::Int).to_string();
        Formulas formulas = with_common_operations(
            {"p & q", "p | q", "p ^ q", "~p", "p << q", "p >> q", "p << " + other + "(q)",
             "p >> " + other + "(q)", "popcount(p)", "count_leading_zeros(p)",
             "count_trailing_zeros(p)", "div_round_to_zero(p, q)", "mod_round_to_zero(p, q)",
             "fast_integer_divide(p, u8(q))", "random_int(i32(p))"});
        const auto with_each = [&](const char* sign, std::initializer_list<Wide> constants) {
            for (const Wide k : constants) {
                formulas.push_back(fmt::format("p {} {}({})", sign, type.to_string(), k));
            }
        };
        const Range range = range_of(type);
        const Wide extreme = type.is_int() ? range.lo : range.hi;
        for (const char* sign : {"/", "%"}) with_each(sign, {0, 1, -1, 7, 8, -8, extreme});
        for (const char* sign : {"<<", ">>"}) with_each(sign, {-1, type.bits() - 1, type.bits()});
        check(type, type, formulas);
    }
}

TEST_P(Arithmetic, OnFloats) {
    for (const Type type : float_types) {
        check(type, type,
              with_common_operations({"sqrt(p)", "floor(p)", "ceil(p)", "round(p)", "trunc(p)",
                                      "fma(p, q, p)", "p * q - p", "p / 3", "p / 0.0", "p * 0.0",
                                      "p + 0.0", "p - p", "p == p", "min(p, 0.0)", "min(0.0, p)",
                                      "max(p, nan)", "max(nan, p)"}));
    }
}

TEST_P(Arithmetic, OnBools) {
    check(Bool(), Bool(),
          {"p && q", "p || q", "p ^ q", "!p", "p == q", "p != q", "select(p, q, !q)"});
}

TEST_P(Arithmetic, ConvertsBetweenAllTypes) {
    std::vector<Type> types = integer_types;
    types.insert(types.end(), {Bool(), Float(16), BFloat(16), Float(32), Float(64)});
    for (const Type from : types) {
        Formulas formulas;
        for (const Type to : types) {
            // The bits of a NaN are not defined.
            const char* form = to.is_float()
                                   ? "select(f32(p) != f32(p), 1, reinterpret(u64, f64({}(p))))"
                                   : "{}(p)";
            formulas.push_back(fmt::format(fmt::runtime(form), to.to_string()));
        }
        if (from.bits() >= 16) {
            formulas.push_back(fmt::format("reinterpret(u{}, p)", from.bits()));
        }
        check(from, UInt(64), formulas);
    }
}

TEST_P(Arithmetic, InMathsFunctions) {
    check(Float(16), Float(16), {"exp(p)", "pow(p, q)"});
    check(Float(32), Float(32),
          {"erf(p)", "fast_exp(p)", "fast_log(p)", "fast_pow(p, q)", "fast_sin(p)", "fast_cos(p)",
           "fast_inverse_sqrt(p)", "random_float()"});
    for (const Type type : {Float(32), Float(64)}) {
        check(type, type, {"asinh(p)", "acosh(p)", "atanh(p)"});
        check(type, type, {"exp(p)", "log(p)", "pow(p, q)", "sinh(p)", "cosh(p)", "tanh(p)"});
        check(type, type,
              {"sin(p)", "cos(p)", "tan(p)", "asin(p)", "acos(p)", "atan(p)", "atan2(p, q)"});
    }
}

TEST_P(Arithmetic, RoundsEverySmallFloatOnce) {
    // Row 0 holds every value. The next hold every tie, and what lies just beside it.
    const char* text =
        "v(x) = f64(reinterpret({0}, u16(x)))\n"
        "output o(x, k) = let tie = (v(x) + v(x + 1)) / 2 in let step = f64(k % 3 - 1) in\n"
        "  select(k == 0, {0}(v(x)), k <= 3, {0}(tie * (1 + step * 1e-12)),\n"
        "         {0}(f32(tie * (1 + step * 2e-7))))\n"
        "schedule\no.vectorize(x, {1})";
    for (const Type type : {Float(16), BFloat(16)}) {
        const Buffer<> reference(type, 65536, 7);
        const auto exact = [&](int x) {
            return Scalar{type, static_cast<uint16_t>(x)}.as_double();
        };
        uint8_t* next = reference.raw_buffer()->host;
        for (int k = 0; k < 7; ++k) {
            for (int x = 0; x < 65536; ++x, next += 2) {
                const double tie = (exact(x) + exact(x + 1)) / 2;
                const double value = k <= 3 ? tie * (1 + ((k % 3 - 1) * 1e-12))
                                            : static_cast<float>(tie * (1 + ((k % 3 - 1) * 2e-7)));
                Scalar::of_float(type, k == 0 ? exact(x) : value).store(next);
            }
        }
        for (const int lanes : {1, 16}) {
            const Compiled program(fmt::format(fmt::runtime(text), type.to_string(), lanes),
                                   target);
            EXPECT_TRUE(same(program.run({}, Buffer<>(type, 65536, 7)), reference)) << type;
            const bool has_f16c = type == Float(16) && target.has_feature(Target::AVX2);
            EXPECT_EQ(program.assembly().find("vcvtps2ph") != std::string::npos, has_f16c);
        }
    }
}

TEST_P(Arithmetic, BoundsCoordinatesThatPassThroughFloatsAndCasts) {
    const Buffer<int> table = Buffer<int>(256).fill([](int x) { return x; });
    const Buffer<uint32_t> words =
        Buffer<uint32_t>(2).fill([](int x) { return uint32_t{1} << (31 * x); });
    const auto compiled = [&](const std::string& index) {
        return Compiled("input table: i32[x]\ninput u: u32[x]\noutput o(x) = table(" + index + ")",
                        target);
    };
    for (const char* index :
         {"i32(f16(x) * 3 + 1)", "i32(bf16(x + 300) / 2)", "i32(popcount(u(x % 2)))"}) {
        EXPECT_TRUE(compiled(index).agrees({table, words}, Buffer<int>(80))) << index;
    }
    EXPECT_THAT([&] { compiled("min(i32(u(x)), 255)").run({table, words}, Buffer<int>(2)); },
                is_refused_at(3, {"unbounded coordinate"}));
}

/// An operation whose result is known.
struct Fact {
    std::string formula;
    Scalar p;
    Scalar q;
    double result = 0;
};

Scalar word(Wide value) {
    return Scalar::of_int(Int(32), value);
}

TEST_P(Arithmetic, GivesOneResultForConstantsParametersAndData) {
    const std::vector<Fact> facts = {
        {"p / q", word(-7), word(2), -4},
        {"p % q", word(-7), word(3), 2},
        {"p / q", Scalar::of_int(Int(8), -128), Scalar::of_int(Int(8), 1), -128},
        {"p / q", word(INT32_MIN), word(-1), INT32_MIN},
        {"p % q", word(INT32_MIN), word(-1), 0},
        {"p / q", word(5), word(0), 0},
        {"p % q", word(5), word(0), 0},
        {"i32(clamp(i64(p) - i64(q), -2147483648, 2147483647))", word(INT32_MIN), word(INT32_MIN),
         0},
        {"saturating_sub(p, q)", word(INT32_MIN), word(INT32_MIN), 0},
        {"p / q", Scalar::of_float(Float(32), -5), Scalar::of_float(Float(32), 0), -INFINITY},
    };
    for (const Fact& fact : facts) {
        const Type type = fact.p.type;
        // Each of 9 rows takes its operands from another pair of sources.
        std::string choices;
        int row = 0;
        for (const std::string& p : Formulas{fact.p.to_string(), "m", "a(x)"}) {
            for (const std::string& q : Formulas{fact.q.to_string(), "n", "b(x)"}) {
                choices +=
                    fmt::format("k == {0}, f64(let p = {1}({2}) in let q = {1}({3}) in {4}),\n",
                                row++, type.to_string(), p, q, fact.formula);
            }
        }
        const auto filled = [&](const Scalar& value) {
            const Buffer<> buffer(type, 16);
            for (int i = 0; i < 16; ++i)
                value.store(buffer.raw_buffer()->host + (i * type.bytes()));
            return buffer;
        };
        for (const int lanes : {1, 8}) {
            const std::string program = fmt::format(
                "input a: {0}[x]\ninput b: {0}[x]\nparam m: {0}\nparam n: {0}\n"
                "output o(x, k) = select({1} f64(1))\nschedule\no.vectorize(x, {2})",
                type.to_string(), choices, lanes);
            const Buffer<double> result =
                Compiled(program, target)
                    .run({filled(fact.p), filled(fact.q)}, Buffer<double>(16, 9), {fact.p, fact.q});
            EXPECT_TRUE(follows(result, fact.result)) << program;
        }
    }
}

TEST_P(Arithmetic, SaturatesAndStridesAtAnyNumberOfLanes) {
    const Buffer<uint8_t> bytes = Buffer<uint8_t>(3 * 256).fill([](int x) { return x; });
    for (const int lanes : {3, 32, 64, 128, 256}) {
        const auto run = [&](const char* value) {
            const std::string program = fmt::format(
                "input a: u8[x]\noutput o(x) = {}\nschedule\no.vectorize(x, {})", value, lanes);
            return Compiled(program, target).run({bytes}, Buffer<uint8_t>(256));
        };
        EXPECT_TRUE(follows(run("u8(min(200 * u16(a(x)), 255))"), [](int x) {
            return std::min(200 * x, 255);
        })) << lanes;
        EXPECT_TRUE(follows(run("a(3 * x + 1)"), [](int x) { return (3 * x) + 1; })) << lanes;
    }
}

}  // namespace
}  // namespace tilewright::core
