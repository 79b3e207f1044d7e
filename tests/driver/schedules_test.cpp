// Schedules under which compilers of this kind have given wrong answers, and the code they give.

#include "codegen/llvm/jit.h"
#include "driver/every_size.h"
#include "schedule/build_tree.h"
#include "support_machine.h"

namespace tilewright::core {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

const std::vector<std::string> tails = {"Auto", "GuardWithIf", "ShiftInwards", "RoundUp"};

/// Whether a program without inputs gives `expected(x)` for `n` elements and writes no others.
template <typename Formula>
testing::AssertionResult fills(const Compiled& program, int n, const Formula& expected) {
    Buffer<int> padded = Buffer<int>(n + 64).fill(-99);
    padded.set_min(-32);
    program.run({}, padded.cropped(0, 0, n));
    return follows(padded, [&](int x) { return x >= 0 && x < n ? expected(x) : -99; })
           << " of " << n;
}

TEST(Tails, AnInnerSplitDoesNotOverwriteTheNextTile) {
    for (const std::string& tail : tails) {
        const Compiled program(
            fmt::format("output o(x) = x + 1\nschedule\n"
                        "o.split(x, xo, xi, 3).split(xi, xio, xii, 4, {}).reorder(xo, xii, xio)",
                        tail));
        for (const int n : {1, 2, 17, 18}) {
            EXPECT_TRUE(fills(program, n, [](int x) { return x + 1; })) << tail;
        }
    }
}

TEST(Tails, NestWithRunTimeSizes) {
    for (const std::string& outer : tails) {
        for (const std::string& inner : tails) {
            const Compiled program(
                fmt::format("p(x) = x + 1\noutput o(x) = 2 * p(x)\nschedule\n"
                            "o.split(x, xo, xi, 16, {})\np.compute_at(o, xo).split(x, a, b, 7, {})",
                            outer, inner));
            for (const int n : {1, 23, 50}) {
                EXPECT_TRUE(fills(program, n, [](int x) { return (2 * x) + 2; }))
                    << outer << " " << inner;
            }
        }
    }
}

TEST(ParallelLoops, ThatCollapseVisitEachPointOnce) {
    expect_agreement(R"(param n: i32
rdom r(1, n - 3)
output o(x, y, z) = x + 100 * y
o(x, y, z) += z + r)",
                     {"o.parallel(x).parallel(y).parallel(z)",
                      "o.update(0).split(x, xo, x, 4).parallel(xo).parallel(y).parallel(z)",
                      "o.update(0).split(y, yo, y, 5).parallel(yo).parallel(y)",
                      "o.update(0).reorder(x, y, z, r).parallel(y).parallel(z)",
                      "o.update(0).atomic().reorder(x, y, r, z).parallel(r).parallel(z)"});
}

TEST(Tails, TakeARunTimeFactorBelowOneAsOne) {
    const Compiled program("param n: i32\noutput o(x) = x\nschedule\no.parallel(x, n)");
    for (const int factor : {INT32_MIN, 0, 1, 7, INT32_MAX}) {
        const auto result = program.run({}, Buffer<int>(20), {Scalar::of_int(Int(32), factor)});
        EXPECT_TRUE(follows(result, [](int x) { return x; })) << factor;
    }
}

TEST(Fuse, VisitsEveryPointAtEverySize) {
    for (const char* schedule : {
             "o.fuse(x, y, t).parallel(t)\nf.compute_at(o, t)",
             "o.tile(x, y, a, b, 8, 3).fuse(x, y, t).parallel(t).vectorize(a)\nf.compute_at(o, t)",
             "o.fuse(y, x, x).split(x, a, b, 5)\nf.store_root().compute_at(o, a)",
             "o.split(x, a, b, 4, GuardWithIf).fuse(b, a, x).fuse(x, y, t).vectorize(t, 4)",
             "o.split(x, a, b, 4, GuardWithIf).reorder(b, y, a).fuse(b, y, t)\nf.compute_at(o, a)",
         }) {
        const Compiled program(fmt::format(
            "f(x, y) = x + 100 * y\noutput o(x, y) = f(x - 1, y) + f(x + 1, y + 1)\nschedule\n{}",
            schedule));
        for (const auto& [width, height] : {std::pair(1, 1), {7, 2}, {8, 3}, {19, 7}}) {
            Buffer<int> output = Buffer<int>(width, height).fill(-1);
            output.set_min(-3, 5);
            const auto expected = [](int x, int y) { return (2 * x) + (200 * y) + 100; };
            EXPECT_TRUE(follows(program.run({}, output), expected)) << schedule;
        }
    }
}

TEST(Bound, LetsAnAxisBeUnrolledAndRefusesOtherSizes) {
    const Compiled program(
        "output o(x, c) = select(c == 1, x, -x)\nbound o(c: 0..2)\nschedule\no.reorder(c, "
        "x).unroll(c).vectorize(x, 4)");
    EXPECT_TRUE(
        follows(program.run({}, Buffer<int>(9, 3)), [](int x, int c) { return c == 1 ? x : -x; }));
    for (const int channels : {2, 4}) {
        const Buffer<int> output = Buffer<int>(9, channels).fill(7);
        EXPECT_THAT([&] { program.run({}, output); },
                    is_refused_at<RuntimeError>(2, {"`c` of `o` is bounded to 0..2",
                                                    fmt::format("holds 0..{}", channels - 1)}));
        EXPECT_TRUE(follows(output, [](int, int) { return 7; }));
    }
}

TEST(Bound, WidensAStageUnderEverySchedule) {
    for (const char* schedule : {"", "schedule\no.serial(x)", "schedule\nf.compute_root()",
                                 "schedule\nf.compute_at(o, x)"}) {
        const Compiled program(
            fmt::format("input a: i32[x]\nparam n: i32\nf(x) = 2 * a(x)\nbound f(x: 0..n - "
                        "1)\noutput o(x) = f(x + 1)\n{}",
                        schedule));
        const Buffer<int> input = Buffer<int>(10).fill([](int x) { return x; });
        const auto run = [&](int n, int size) {
            return program.run({input}, Buffer<int>(size), {Scalar::of_int(Int(32), n)});
        };
        EXPECT_TRUE(follows(run(10, 4), [](int x) { return 2 * (x + 1); })) << schedule;
        EXPECT_THAT([&] { run(4, 4); },
                    is_refused_at<RuntimeError>(4, {"bounded to 0..3", "need 1..4"}));
        EXPECT_THAT([&] { run(11, 4); }, is_refused_at<RuntimeError>(1, {"needs to be 11"}));
    }
}

TEST(Tiles, CoverStrideAndDilation) {
    const Compiled program(
        "f(i) = i\noutput o(x) = f(2 * x) + f(2 * x + 3) + f(2 * x + 6)\n"
        "schedule\no.split(x, xo, xi, 4)\nf.compute_at(o, xo)");
    EXPECT_TRUE(fills(program, 11, [](int x) { return (6 * x) + 9; }));
}

TEST(Tiles, NeedNoMoreOfAnInputThanTheWholeDoes) {
    const FencedMemory memory(64);
    auto input = with_noise(Buffer<uint8_t>(memory.end() - 64, 64));
    input.set_min(-32);
    for (const char* index : {"sqrt(f32(x - 20))", "~i64(x)", "i64(x) ^ 1"}) {
        for (const char* place : {"xo", "xi"}) {
            const Compiled program(
                fmt::format("input a: u8[x]\nf(i) = a(i) + 1\noutput o(x) = f(i32({}))\n"
                            "schedule\no.split(x, xo, xi, 4)\nf.compute_at(o, {})",
                            index, place));
            EXPECT_TRUE(program.agrees({input}, Buffer<uint8_t>(30))) << index << " at " << place;
        }
    }
}

TEST(Tiles, ShowNoPaddingInAMaxPool) {
    const Compiled program(R"(input a: i32[x, y]
rows(x, y) = max(a(2 * x, y), a(2 * x + 1, y), a(2 * x + 2, y))
output o(x, y) = max(rows(x, 2 * y), rows(x, 2 * y + 1), rows(x, 2 * y + 2))
schedule
  o.vectorize(x, 8, RoundUp)
  rows.compute_root().vectorize(x, 8, RoundUp))");
    EXPECT_TRUE(follows(program.run({Buffer<int>(11, 11).fill(-3)}, Buffer<int>(5, 5)), -3));
}

TEST(Tiles, UseNoUncomputedLaneAsAnIndex) {
    const Compiled program(R"(input table: u8[i]
index(x) = u8(x * 7) % 16
output o(x) = table(index(x))
schedule
  o.vectorize(x, 16, RoundUp)
  index.compute_root().vectorize(x, 8, GuardWithIf))");
    const FencedMemory memory(16);
    const auto table = with_noise(Buffer<uint8_t>(memory.end() - 16, 16));
    for (const int n : {1, 9, 17, 47})
        EXPECT_TRUE(program.agrees({table}, Buffer<uint8_t>(n))) << n;
}

TEST(LineBuffers, SlideAcrossChangesOfRateAndInChains) {
    const std::string stages = R"(input a: u16[x, y]
f(x, y) = repeat_edge(a)(x, y) * 3 + 1
down(x, y) = f(x - 1, 2 * y - 1) + 2 * f(x, 2 * y) + f(x + 1, 2 * y + 2)
up(x, y) = down(x, y / 2) * 3 + down(x / 2, (y + 3) / 2)
output o(x, y) = up(x, y - 1) - up(x + 1, y + 1)
schedule
)";
    const auto in_strips = [](const char* tail, const char* f_at, const char* down_at) {
        return fmt::format(
            "o.split(y, yo, yi, 7, {}).parallel(yo).vectorize(x, 8)\n"
            "f.store_at(o, yo).compute_at({}).vectorize(x, 8)\n"
            "down.store_at(o, yo).compute_at({}).vectorize(x, 8)\n"
            "up.store_at(o, yo).compute_at(o, yi).vectorize(x, 8)",
            tail, f_at, down_at);
    };
    const auto at_root = [](const char* loops, const char* place) {
        return fmt::format(
            "o.{0}\nf.store_root().compute_at(o, {1})\ndown.store_root().compute_at(o, {1})\n"
            "up.store_root().compute_at(o, {1})",
            loops, place);
    };
    const auto input = with_noise(Buffer<uint16_t>(40, 30));
    for (const std::string& schedule : {
             in_strips("GuardWithIf", "o, yi", "o, yi"),
             in_strips("ShiftInwards", "down, y", "up, y"),
             at_root("split(y, yo, yi, 4, ShiftInwards)", "yi"),
             at_root("tile(x, y, xi, yi, 8, 3)", "yi"),
             at_root("split(y, yo, yi, 4).reorder(yo, yi)", "yo"),
             at_root("reorder(y, x)", "y"),
         }) {
        const Compiled program(stages + schedule);
        for (const auto& [width, height] : {std::pair(1, 1), {9, 2}, {37, 23}}) {
            Buffer<uint16_t> output(width, height);
            output.set_min(-2, -3);
            EXPECT_TRUE(program.agrees({input}, output)) << schedule;
        }
    }
}

class Vectors : public OnEachTarget {};

INSTANTIATE_TEST_SUITE_P(, Vectors, each_target(), target_name);

TEST_P(Vectors, ReadNoBytePastEitherEnd) {
    struct Read {
        const char* value;
        int (*size)(int n);
    };
    const Read reads[] = {
        {"a(2 * x)", [](int n) { return (2 * n) - 1; }},
        {"a(3 * x) + a(3 * x + 1)", [](int n) { return (3 * n) - 1; }},
        {"a(x / 2) + a((x + 1) / 2)", [](int n) { return (n / 2) + 1; }},
        {"a(a.max(0) - 2 * x)", [](int n) { return (2 * n) - 1; }},
        {"mirror_image(a)(x - 1) + repeat_edge(a)(2 * x + 1)", [](int n) { return n; }},
    };
    const FencedMemory in(1000);
    const FencedMemory out(1000);
    for (const auto& [value, size] : reads) {
        const Compiled program(
            fmt::format("input a: u8[x]\noutput o(x) = {}\nschedule\no.vectorize(x, 16)", value),
            target);
        for (int n = 1; n < 70; ++n) {
            EXPECT_TRUE(program.agrees({with_noise(Buffer<uint8_t>(in.begin(), size(n)))},
                                       Buffer<uint8_t>(out.begin(), n)))
                << value << " at " << n;
            EXPECT_TRUE(program.agrees({with_noise(Buffer<uint8_t>(in.end() - size(n), size(n)))},
                                       Buffer<uint8_t>(out.end() - n, n)))
                << value << " at " << n;
        }
    }
}

/// Code for a machine with so little cache that every output is streamed.
JitModule always_streaming(const Parsed& parsed, const Target& target) {
    Machine machine = described_machine(1);
    machine.caches.back().capacity = 1;
    const Tree tree = build_tree(parsed.graph, parsed.source.directives);
    return {lower(parsed.graph, tree, {machine, {1, 1}}), target};
}

TEST_P(Vectors, StreamRowsOfAnyWidthFromAnyAddress) {
    constexpr int height = 5;
    const auto input = with_noise(Buffer<uint16_t>(300, height));
    const auto edge = [&](int x, int y) { return input(std::clamp(x, 0, 299), y); };
    for (const auto& [rate, loops] : {std::pair(1, "vectorize(x, 8)"),
                                      {2, "vectorize(x, 64).parallel(y)"},
                                      {1, "vectorize(x, 16).unroll(y, 2).reorder(x, `y.i`)"}}) {
        const Parsed parsed(
            fmt::format("input a: u16[x, y]\noutput o(x, y) = repeat_edge(a)(x / {0} - 1, y) - "
                        "repeat_edge(a)(x / {0} + 1, y)\nschedule\no.{1}.stream_stores()",
                        rate, loops));
        const JitModule module = always_streaming(parsed, target);
        const auto value = [&, step = rate](int x, int y) {
            return static_cast<uint16_t>(edge((x / step) - 1, y) - edge((x / step) + 1, y));
        };
        for (const int width : {1, 33, 97, 192, 255, 301, 599}) {
            for (const int stride : {width, 640}) {
                // In bytes, so the odd ones split an element.
                for (const int offset : {0, 1, 2, 4, 30, 62}) {
                    const auto actual = Buffer<uint8_t>(8192).fill(0xa5);
                    const auto expected = actual.copy();
                    for (int i = 0; i < width * height; ++i) {
                        const uint16_t element = value(i % width, i / width);
                        const int at = offset + (2 * ((i % width) + (i / width * stride)));
                        std::memcpy(&expected(at), &element, sizeof(element));
                    }
                    const tw_dimension shape[] = {{0, width, 1, 0}, {0, height, stride, 0}};
                    const Buffer<> view(UInt(16), &actual(offset), 2, shape);
                    const tw_buffer* buffers[] = {input.raw_buffer(), view.raw_buffer()};
                    int64_t report[4] = {};
                    ASSERT_EQ(module.entry()(buffers, nullptr, report), 0);
                    ASSERT_TRUE(same(actual, expected)) << fmt::format(
                        "{}: width {}, stride {}, offset {}", loops, width, stride, offset);
                }
            }
        }
    }
}

const std::string clamped_stencil = R"(input a: f32[x, y]
c(x, y) = a(clamp(x, 1, a.width() - 1), clamp(y, 1, a.height() - 1))
output o(x, y) = 0.5 * c(x - 1, y) + c(x + 1, y) + c(x, y - 1) + c(x, y + 1)
estimate o(x: 0..65535, y: 0..65535)
)";

TEST_P(Vectors, OfALargeStencilAreStreamedAndNotGathered) {
    const std::string code = Compiled(clamped_stencil, target).assembly();
    const int bytes = target.natural_vector_size(UInt(8));
    const std::string whole = bytes == 16 ? "xmm" : bytes == 32 ? "ymm" : "zmm";
    EXPECT_THAT(code, ContainsRegex("addps[^\n]*" + whole));
    EXPECT_THAT(code, ContainsRegex("movnt[^\n]*" + whole));
    EXPECT_THAT(code, HasSubstr("sfence"));
    EXPECT_THAT(code, Not(ContainsRegex("gather|insertps")));
    EXPECT_EQ(code.find("vfmadd") != std::string::npos, target.has_feature(Target::AVX2));
}

TEST(Assembly, FollowsDirectivesAndTheTarget) {
    const auto code = [](const std::string& directives, const char* target) {
        const std::string schedule = "schedule\no.vectorize(x, 16)" + directives;
        return Compiled(clamped_stencil + schedule, Target(target)).assembly();
    };
    EXPECT_THAT(code("", "host"), Not(ContainsRegex("prefetch|movnt")));
    EXPECT_THAT(code(".prefetch(a, y, 2)", "host"), HasSubstr("prefetch"));
    EXPECT_THAT(code(".stream_stores()", "host"), HasSubstr("movnt"));
    EXPECT_THAT(code(".stream_stores()", "host-no_streaming-strict_float"),
                Not(ContainsRegex("movnt|fmadd")));
}

}  // namespace
}  // namespace tilewright::core
