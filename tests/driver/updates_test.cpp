// Updates, tuples and effects, under the schedules that lower them in different ways.

#include "driver/every_size.h"

namespace tilewright::core {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

const std::string image = "input a: u8[x, y]\n";

TEST(Updates, RunEachIterationOnceUnderEveryTail) {
    for (const char* tail : {"Auto", "RoundUp", "ShiftInwards", "GuardWithIf", "Predicate",
                             "ShiftInwardsAndBlend", "RoundUpAndBlend"}) {
        expect_agreement(
            image + "output o(x, y) = i32(a(x, y))\no(x, y) += x + 3 * o(x, y)",
            {fmt::format("o.update(0).vectorize(x, 8, {0}).parallel(y, 4, {0})", tail)});
    }
}

TEST(Updates, OfAMatrixProductTakeAnyOrder) {
    expect_agreement(
        image +
            "param n: i32\nrdom r(0, n)\nf(x, y) = 0\nf(x, y) += i32(a(r, y)) * i32(a(x, r))\n"
            "output o(x, y) = f(x, y)",
        {"o.compute_root()", "o.vectorize(x, 8)", "f.compute_root()",
         "f.compute_root().update(0).reorder(x, r.x).vectorize(x, 8).parallel(y)",
         "f.compute_root().update(0).vectorize(x, 4).unroll(r.x, 3)",
         "f.compute_root().update(0).split(x, xo, xi, 3).split(xi, p, q, 4).reorder(xo, q, p)",
         "f.compute_root().update(0).split(r.x, ro, ri, 4).reorder(ro, y, ri).fuse(ro, y, t)",
         "f.compute_root().update(0).atomic().vectorize(r.x, 8)",
         "f.compute_root().update(0).atomic().parallel(r.x, 4).vectorize(x, 4)",
         ("o.tile(x, y, xi, yi, 8, 2).vectorize(xi).unroll(yi)\n"
          "f.compute_at(o, x).vectorize(x).unroll(y)\n"
          "f.update(0).reorder(x, y, r.x).vectorize(x).unroll(y)"),
         "o.split(x, xo, xi, 8).vectorize(xi)\nf.compute_at(o, xi)"});
}

TEST(Updates, ScanInOrderAcrossBorders) {
    expect_agreement(
        image +
            "param n: i32\nf(x, y) = i32(a(x, y))\n"
            "f(r, y) = f(r - 1, y) * 3 + i32(a(clamp(r, 2, 9), y)) for r(1, n)\n"
            "f(x, r) += f(x, r + 1) for r(0, 5)\noutput o(x, y) = f(x, y) + f(x + 1, y + 1)",
        {"f.compute_root()", "f.compute_at(o, y)", "f.compute_at(o, y).store_root()",
         "f.compute_root()\nf.update(0).vectorize(y, 4)\nf.update(1).vectorize(x, 8).parallel(x)",
         "f.compute_root().update(0).unroll(r, 4)", "o.vectorize(x, 4)"});
}

TEST(Updates, SlideAlongAPureDimension) {
    expect_agreement(image +
                         "f(x, y) = i32(a(x, y))\nf(r, y) += f(r - 1, y) for r(1, 20)\n"
                         "output o(x, y) = f(x, y - 1) + f(x, y + 1)",
                     {"f.compute_at(o, y).store_root()", "f.compute_at(o, x).store_root()",
                      "f.compute_at(o, y).store_root().fold_storage(y, 4)"});
}

TEST(Updates, CountAHistogram) {
    expect_agreement(
        image + "param n: i32\nrdom r(0, 50, 0, n)\noutput h(x) = 0\nh(i32(a(r.x, r.y)) / 8) += 1",
        {"h.compute_root()", "h.update(0).atomic().parallel(r.y)",
         "h.update(0).atomic().vectorize(r.x, 8).parallel(r.y)",
         "h.update(0).allow_race_conditions().parallel(r.y)"});
    expect_agreement(image +
                         "rdom r(0, 300, 0, 40)\noutput h(x) = {f32(0), 1}\n"
                         "h(i32(a(r.x, r.y)) / 99) = {h(i32(a(r.x, r.y)) / 99)[0] + 1.0, "
                         "h(i32(a(r.x, r.y)) / 99)[1] * 3}",
                     {"h.update(0).atomic().parallel(r.y)"});
    expect_agreement(
        image + "rdom r(0, 300, 0, 40)\noutput h() = f32(0)\nh() += f32(a(r.x, r.y) % 8)",
        {"h.update(0).atomic().parallel(r.y)",
         "h.update(0).atomic().vectorize(r.x, 6).parallel(r.y)"});
}

TEST(Updates, KeepToTheirConditions) {
    for (const char* condition :
         {"r.x <= r.y", "x + r.x < n", "r.x * r.x + r.y * r.y < 20", "a(x + r.x, y) > 99",
          "r.x == y, a(r.x, r.y) < 150", "(x + r.y) % 3 == 0", "n > 5"}) {
        expect_agreement(
            fmt::format(
                "{}param n: i32\nf(x, y) = 1\n"
                "f(x, y) = f(x, y) * 3 + i32(a(x + r.x, r.y)) for r.x(0, 6), r.y(-1, 5) where {}\n"
                "g(x, y) = f(x, y)\noutput o(x, y) = g(x, y)",
                image, condition),
            {"o.vectorize(x, 8)", "f.compute_root().update(0).reorder(x, r.x, r.y).vectorize(x, 4)",
             "f.compute_at(o, y).update(0).unroll(r.x).vectorize(x, 4)"});
    }
}

TEST(Updates, ComputeAProducerInEachDefinitionThatReadsIt) {
    expect_agreement(image +
                         "param n: i32\np(x, y) = i32(a(x, y)) + 1\noutput o(x, y) = p(x, y)\n"
                         "o(x, y) += p(x + r, y + 1) for r(0, n) where r < x",
                     {"p.compute_at(o, x)", "p.compute_at(o, y).store_root()",
                      "o.update(0).split(x, xo, x, 4).reorder(xo, x)\np.compute_at(o, x)",
                      "o.update(0).parallel(y)\np.compute_at(o, y).hoist_storage_root()"});
}

TEST(InlineReductions, NestAndReadDataAtAnyWidth) {
    expect_agreement(
        image +
            "param n: i32\nrdom r(0, n)\nrdom s(-1, 3)\n"
            "row(x, y) = maximum(a(x + s, y))\nbest(x, y) = argmin(row(x, y + r))\n"
            "output o(x, y) = best(x, y)[0] + i32(best(x + 1, y)[1]) + i32(row(i32(a(x, y)), 0))",
        {"o.compute_root()", "o.vectorize(x, 8).unroll(y, 2)",
         "row.compute_root()\no.vectorize(x, 4)"});
}

TEST(InlineReductions, GiveEachLaneItsOwnAccumulator) {
    for (const char* extent : {"4", "n"}) {
        const Compiled program(
            fmt::format("param n: i32\nrdom r(1, {})\ns(x) = sum(r)\n"
                        "output o(c, x) = select(c == 3, 255, s(x))\nschedule\no.vectorize(c, 4)",
                        extent));
        EXPECT_TRUE(follows(program.run({}, Buffer<int>(4, 3), {Scalar::of_int(Int(32), 4)}),
                            [](int c, int) { return c == 3 ? 255 : 10; }));
    }
}

TEST(InlineReductions, StayInVectorRegisters) {
    const Compiled program(
        "input a: f32[x]\nparam n: i32\nrdom r(0, n)\noutput o(x) = sum(a(x + r))\n"
        "schedule\no.vectorize(x, 8)",
        Target("x86-64-linux-avx2"));
    EXPECT_THAT(program.assembly(), ContainsRegex("vaddps\t[^\n]*, %ymm"));
    EXPECT_THAT(program.assembly(), Not(HasSubstr("gather")));
}

TEST(Tuples, AreAssignedAtOnce) {
    expect_agreement(
        image +
            "f(x, y) = {i32(a(x, y)), u8(y)}\n"
            "f(x, y) = {i32(f(x, y)[1]) + r, u8(f(x, y)[0])} for r(0, 3)\n"
            "output o(x, y) = {f(x, y)[1], f(x, y + 1)[0], f32(x)}",
        {"o.vectorize(x, 8)", "f.compute_root().update(0).vectorize(x, 8)",
         "f.compute_at(o, y).store_root().vectorize(x, 4)\no.stream_stores().vectorize(x, 16)"});
}

TEST(Outputs, MayReadEachOtherAndShareProducers) {
    expect_agreement(image +
                         "p(x, y) = a(x, y) / 2\noutput f(x, y) = p(x + 1, y)\n"
                         "output g(x) = f(x / 2, 0) + p(x, 3)\noutput t() = 7",
                     {"p.compute_root()", "f.vectorize(x, 8).parallel(y)"});
}

TEST(Outputs, KeepWhatIsUndefined) {
    expect_agreement("output o(x, y) = select(x % 3 == 0, y, undef(i32))\no(x, y) += 1",
                     {"o.vectorize(x, 8)"});
    expect_agreement("output o(x) = undef(i32)\no(r) += o(r - 1) for r(1, 9)",
                     {"o.compute_root()"});
}

TEST(Outputs, AScanThatReachesOutsideWritesNothing) {
    const Compiled program(
        "output h(k) = 0\nh(r) = h(r - 1) + 1 for r(0, 8)\nschedule\nh.compute_root()");
    const Buffer<int> output = Buffer<int>(8).fill(-5);
    EXPECT_THAT(
        [&] { program.run({}, output); },
        is_refused_at<RuntimeError>(2, {"output `h` is too small", "k in -1..7", "h.update(0)"}));
    EXPECT_TRUE(follows(output, [](int) { return -5; }));
}

TEST(AddedStages, NeedNoMoreOfAnInputThanTheAlgorithm) {
    const std::string triangle =
        image +
        "output o() = 0\no() += i32(a(r.x, r.x / 2)) for r.x(0, 100), r.y(0, 40) where r.x <= r.y";
    EXPECT_TRUE(agrees_at_every_size(triangle));
    expect_agreement(triangle,
                     {"p = o.update(0).split(r.x, ro, ri, 16).rfactor(ri, u).compute_root()"});
}

TEST(AddedStages, ExcuseNoOutputThatIsTooSmall) {
    const Compiled scatter(
        "output o(x) = 1\no(1) += r for r(0, 2)\nschedule\np = o.update(0).rfactor(r, u)");
    EXPECT_THAT([&] { scatter.run({}, Buffer<int>(1)); },
                is_refused_at<RuntimeError>(2, {"output `o` is too small"}));
}

TEST(Updates, RefuseToWriteAnywhereAtAll) {
    EXPECT_THAT(
        [] { Compiled("input a: i32[x]\nh(x) = 0\nh(a(r)) += 1 for r(0, 9)\noutput o(x) = h(x)"); },
        is_refused_at(3, {"`h.update(0)` touches `h` at an unbounded coordinate", "clamp"}));
}

TEST(Effects, StopOrPrintInEachLane) {
    const Compiled program(
        "param n: i32\nf(x) = require(x < n, x, \"x is {} of {{{}}}\", x, 0.5)\n"
        "output o(x) = print_when(x == 9, f(x), \"at {}, {}\", u8(x), x > "
        "0)\nschedule\no.vectorize(x, 4)");
    testing::internal::CaptureStderr();
    EXPECT_TRUE(follows(program.run({}, Buffer<int>(16), {Scalar::of_int(Int(32), 16)}),
                        [](int x) { return x; }));
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "at 9, true\n");
    EXPECT_THAT([&] { program.run({}, Buffer<int>(16), {Scalar::of_int(Int(32), 6)}); },
                is_refused_at<RuntimeError>(2, {"requirement failed: x is 6 of {0.500000}"}));
}

TEST(Effects, HappenOnlyWhereAReductionRuns) {
    expect_agreement(
        image +
            "f(x) = 0\nf(x) += require(a(x, r) > 50, 1, \"no\") for r(0, 4) where a(x, r) > 50\n"
            "output o(x) = f(x)",
        {"o.vectorize(x, 4)", "f.compute_root().update(0).vectorize(x, 4)"});
}

}  // namespace
}  // namespace tilewright::core
