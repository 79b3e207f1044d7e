// The instructions that vector arithmetic becomes, and that they give the interpreter's bits.

#include <cmath>

#include "driver/assembly.h"
#include "driver/every_size.h"

namespace tilewright::core {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr int row_length = 1400;

/// Runs of each extreme value, then extreme and random values mixed.
Buffer<> extremes(Type type) {
    std::vector<Scalar> edges;
    if (type.is_float()) {
        for (const double size : {0.0, 0.5, 0.99, 1.5, 2.5, 6.5, 127.5, 255.5, 32768.5, 65535.5,
                                  0x1p31 - 128, 0x1p31, 0x1p32, double{INFINITY}, double{NAN}})
            edges.insert(edges.end(),
                         {Scalar::of_float(type, size), Scalar::of_float(type, -size)});
    } else {
        const auto [lo, hi] = range_of(type);
        for (const Wide value : {lo, hi, lo + 1, hi - 1, hi / 2, (hi / 2) + 1, Wide{0}, Wide{1}})
            edges.push_back(Scalar::of_int(type, value));
    }
    const Buffer<> buffer(type, row_length, 12);
    std::mt19937_64 engine(buffer.number_of_elements());
    for (size_t i = 0; i < buffer.number_of_elements(); ++i) {
        const size_t run = i % row_length / 12;
        const Scalar noise = type.is_float() ? Scalar::of_float(type, (engine() % 4000 * 0.1) - 99)
                                             : Scalar::of_int(type, engine());
        const Scalar value = run < edges.size()  ? edges[run]
                             : engine() % 2 == 0 ? edges[engine() % edges.size()]
                                                 : noise;
        value.store(buffer.raw_buffer()->host + (i * type.bytes()));
    }
    return buffer;
}

/// A formula in `a`, in its neighbours `p`, `q` and `r`, and in `w`, which is `a` as i32.
struct Kernel {
    Type type;
    std::string formula;
    std::string loops = {};

    std::string text(int lanes) const {
        return fmt::format(
            "input a: {}[x, y]\nw(x, y) = i32(a(x, y))\nrdom s(0, 5, 0, 5)\n"
            "output o(x, y) = let p = a(x, y) in let q = a(x, y + 1) in let r = a(x, y + 2) in {}\n"
            "schedule\no{}.vectorize(x, {})",
            type.to_string(), formula, loops, lanes);
    }

    std::vector<std::string> avx2_loops(int lanes = 32) const {
        return vector_loops(Compiled(text(lanes), Target("x86-64-linux-avx2")).assembly());
    }

    /// At the host's widest registers, and at a width that fills none on the oldest target.
    void expect_exact() const {
        for (const auto& [target, lanes] : {std::pair("host", 64), {"x86-64-linux", 6}}) {
            const std::string program = text(lanes);
            const Type result = parse_text(program, "test.tw").program.stages.back().type;
            EXPECT_TRUE(Compiled(program, Target(target))
                            .agrees({extremes(type)}, Buffer<>(result, 640, 4)))
                << target << '\n'
                << program;
        }
    }
};

struct Choice {
    Type type;
    const char* formula;
    const char* wanted;
    const char* unwanted;
};

void expect_choices(std::initializer_list<Choice> choices) {
    for (const auto& [type, formula, wanted, unwanted] : choices) {
        const Kernel kernel{type, formula};
        EXPECT_THAT(kernel.avx2_loops().at(0), AllOf(HasSubstr(wanted), Not(HasSubstr(unwanted))))
            << formula;
        kernel.expect_exact();
    }
}

const Type u8 = UInt(8);
const Type u16 = UInt(16);
const Type i16 = Int(16);
const Type i32 = Int(32);
const Type f32 = Float(32);

TEST(Instructions, AreAsNarrowAsTheValuesAllow) {
    expect_choices({
        {u8, "u8((i32(p) + i32(q) + i32(r)) >> 2)", "paddw", "paddd"},
        {u8, "u8((i64(p) * 200 + i64(q) * 55) >> 8)", "pmullw", "pmovzxbd"},
        {u8, "select(i32(p) + i32(q) > 300, p, r)", "pcmpgtw", "pcmpgtd"},
        {u8, "i32(p < q) + i32(q < r) + max(i32(p) - 200, i32(r) / 4 - 9)", "pmaxsw", "pmaxsd"},
        {u8, "u8(abs(i32(p) - i32(q)))", "pmaxub", "pmovzx"},
        {u8, "u8((i32(p) + i32(q) + i32(r)) / 3)", "pmulhuw", "pmuludq"},
        {u8, "(i32(p) - i32(q) * 9) / 7", "pmulhuw", "pmuludq"},
        {u16, "u16((i32(p) + i32(q) + i32(r)) / 9)", "mulps", "pmuludq"},
        {u16, "p / q + r % p", "divps", "\tdiv"},
        {i32, "p / q + i32(u32(r) / u32(p))", "divpd", "\tdiv"},
    });
}

TEST(Instructions, SaturateAverageAndScale) {
    expect_choices({
        {u8, "u8(min(i32(p) + i32(q), 255))", "paddusb", "pmovzx"},
        {u16, "u16(clamp(i32(p) - i32(q), 0, 1023))", "psubusw", "pmovzx"},
        {i16, "u8(clamp(p, 16, 255))", "packuswb", "pminsw"},
        {UInt(32), "u16(min(p, 65535))", "packusdw", "pblendw"},
        {u8, "u8(((i32(p) + i32(q) + 1) / 2 + i32(r) + 1) / 2)", "pavgb", "pmovzx"},
        {i32, "halving_add(p, q) - rounding_halving_add(q, r)", "psrad", "paddq"},
        {i16, "rounding_mul_shift_right(p, q, 15)", "pmulhrsw", "pmovsx"},
        {i16, "rounding_shift_right(p, 3)", "pmulhrsw", "psraw"},
        {u8, "i16((i32(p) - i32(q)) * 183 >> 8)", "pmulhw", "psrad"},
        {u16, "u16(u32(p) * 40000 >> 18) + q", "pmulhuw", "pmovzx"},
    });
}

TEST(Instructions, MultiplyAndAddTwoTermsAtOnce) {
    expect_choices({
        {i16, "i32(p) * -32768 + i32(q) * -32768 + i32(r) * 77 - 5", "punpcklwd", "pmulld"},
        {u8, "u16(p) * 100 + u16(q) * 20 - u16(r) * 7 + u16(a(x + 1, y)) * 9", "pmaddubsw",
         "pmullw"},
        // Two of these would saturate.
        {u8, "u16(p) * 100 + u16(q) * 101 + u16(r) * 102 + u16(a(x + 1, y)) * 99", "pmullw",
         "pmadd"},
        {u8, "w(2 * x, y) + 2 * w(2 * x + 1, y) + w(2 * x + 2, y)", "pmaddubsw", "pshufb"},
        {i16, "w(2 * x, y) * w(2 * x, y + 1) + w(2 * x + 1, y) * w(2 * x + 1, y + 1)", "pmaddwd",
         "punpck"},
    });
}

TEST(Instructions, ConvertFloatsWithOnlyTheTestsThatAreNeeded) {
    expect_choices({
        {f32, "u8(p)", "packuswb", "vcmp"},
        {f32, "u16(clamp(p, 0.0, 65535.0))", "packusdw", "maxps"},
        {f32, "i32(floor(clamp(p, 0.0, 100.0)))", "cvttps2dq", "roundps"},
        {f32, "clamp(i32(p), 0, 6)", "cvttps2dq", "vcmp"},
        {f32, "i16(round(p))", "cvtps2dq", "roundps"},
        {f32, "clamp(i32(floor(p)), -4, 20000001) + i32(u32(min(q, 9.5)))", "cmpordps", "cvttss"},
        {u8, "u8(f32(p) * 0.3 + f32(q) * 0.8)", "packuswb", "minps"},
    });
}

TEST(Instructions, AreSharedByUnrolledRows) {
    const std::string four_rows = ".split(y, y, yi, 4).reorder(yi, x, y).unroll(yi)";
    // Eight rows of five terms, and four columns of five rows.
    constexpr int joins = (8 + 4) * 4;
    const Kernel weighted{u16, "sum(s, u16((s.x + 1) * (s.y + 1)) * a(x + s.x, y + s.y))",
                          four_rows};
    EXPECT_LE(occurrences(weighted.avx2_loops(16).at(0), "\tvp"), 2 * joins);
    weighted.expect_exact();
    const Kernel largest{u8, "maximum(s, a(x + s.x, y + s.y))", four_rows};
    EXPECT_LE(occurrences(largest.avx2_loops().at(0), "pmaxub"), joins);
    largest.expect_exact();
}

TEST(Instructions, MultiplyOnceForEachWeight) {
    const Kernel kernel{i32, "p * 77 - 1001 * q + (r - p * 2) * 77 + 1001 * a(x + 1, y) + 5"};
    EXPECT_EQ(occurrences(kernel.avx2_loops(8).at(0), "pmulld"), 2);
    kernel.expect_exact();
}

TEST(Instructions, ComputeOneSideOfAChoiceThatIsFixedInARow) {
    const Kernel kernel{u16, "select(y % 2 == 0, (p / 3 + q / 3) ^ r, min(p * q, q * r) - p)"};
    const std::vector<std::string> loops = kernel.avx2_loops();
    ASSERT_EQ(loops.size(), 2);
    for (const std::string& loop : loops)
        EXPECT_NE(occurrences(loop, "pmulhuw") > 0, occurrences(loop, "pminuw") > 0);
    kernel.expect_exact();
}

TEST(Instructions, WorkAtHalfRateBeforeInterleaving) {
    const Kernel kernel{u16, "select(x % 2 == 0, a(x / 2, y) * 77, a(x / 2 + 1, y) / 3)"};
    const std::string loop = kernel.avx2_loops().at(0);
    EXPECT_EQ(occurrences(loop, "pmul"), 2) << loop;
    EXPECT_THAT(loop, Not(HasSubstr("blendw")));
    kernel.expect_exact();
    Kernel{u8, "select(x % 2 == 1, w(x + 1, y) * 3 / 7, w(x / 2, y) - i32(p)) + x"}.expect_exact();
}

TEST(Instructions, StoreSmallValuesInFewerBits) {
    const std::string algorithm =
        "input a: u8[x, y]\nacross(x, y) = i32(a(x, y)) - 2 * i32(a(x + 1, y))\n"
        "output o(x, y) = u8(clamp((across(x, y) + across(x, y + 1)) / 3, 0, 255))";
    const std::string rows =
        "across.store_root().compute_at(o, y).vectorize(x, 16)\no.vectorize(x, 16)";
    EXPECT_THAT(Compiled(algorithm + "\nschedule\n" + rows, Target("x86-64-linux-avx2")).assembly(),
                AllOf(HasSubstr("pmulhuw"), Not(HasSubstr("paddd"))));
    expect_agreement(algorithm, {rows, "across.compute_root()\no.prefetch(across, y)",
                                 "across.compute_at(o, y).hoist_storage_root()"});
}

}  // namespace
}  // namespace tilewright::core
