// The directives for storage, specialization and shared loops.

#include "driver/every_size.h"

namespace tilewright::core {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string blur =
    "input a: u8[x, y]\nparam n: i32\nf(x, y) = i32(a(x - 1, y)) + i32(a(x + 1, y)) + n\n"
    "output o(x, y) = f(x, y - 1) + f(x + 1, y + 1)";

TEST(Bounds, HoldForEachOfSeveralOutputs) {
    const Source source = parse_text(
        "output a(x, c) = x + c\noutput b(x) = 2 * x\nbound a(c: 0..2)\nschedule\na.unroll(c)",
        "test.tw");
    const Executable executable(source.program, source.directives, get_host_target());
    for (const int channels : {3, 0}) {
        const FencedBuffer a(Int(32), {{0, 5, 0, 0}, {0, channels, 0, 0}});
        const Buffer<int> b(4);
        executable.run({{}, {}, {a.buffer.raw_buffer(), b.raw_buffer()}});
        EXPECT_TRUE(follows(a.buffer.as<int>(), [](int x, int c) { return x + c; }));
        EXPECT_TRUE(follows(b, [](int x) { return 2 * x; }));
    }
}

TEST(Storage, TakesAnyLayoutAndMemory) {
    expect_agreement(
        blur,
        {
            "f.compute_root().reorder_storage(y, x).vectorize(x, 4)",
            "f.compute_at(o, y).align_storage(x, 16).store_in(Heap).vectorize(x, 8)",
            ("f.compute_at(o, x).store_in(Register).bound_storage(x, 2)"
             ".bound_extent(y, 3).unroll(y)"),
            "f.compute_at(o, y).store_root().fold_storage(y, 3)",
            "f.compute_at(o, x).store_root().fold_storage(y, 4).fold_storage(x, 2)",
            "o.tile(x, y, xi, yi, 8, 4)\nf.compute_at(o, x).hoist_storage_root()",
            ("o.parallel(y, 4).split(x, x, xi, n)\n"
             "f.compute_at(o, xi).store_at(o, x).hoist_storage_root()"),
            ("f.compute_root().align_bounds(x, 4, 1).align_extent(y, 2)"
             ".vectorize(x, 4).unroll(y, 2)"),
            "o.align_bounds(y, 3).split(y, y, yi, 3).unroll(yi).rename(x, u)\nf.compute_at(o, u)",
            "o.prefetch(a, y, y, 2).prefetch(f, x, y, n)\nf.compute_root()",
        });
}

TEST(Storage, SlidesWithAnOuterLoopWhileAnInnerOneWalksTheRow) {
    const std::string vectors =
        "o.parallel(y, 8).vectorize(x, 8)\nf.compute_at(o, x).store_at(o, y).vectorize(x, 8)";
    expect_agreement(
        blur, {vectors, "f.compute_at(o, x).store_root()",
               "o.vectorize(x, 4)\nf.compute_at(o, x).store_root().fold_storage(x, 8)",
               "o.split(y, y, yi, 3, ShiftInwards).unroll(yi)\nf.compute_at(o, x).store_root()"});
    for (const char* rows : {"y / 2", "2 * y", "9 - y", "clamp(y, 3, 7)", "y % 5"}) {
        expect_agreement(
            fmt::format("f(x, y) = x + 100 * y\noutput o(x, y) = f(x, {0}) + f(x + 1, {0} + 2)",
                        rows),
            {vectors});
    }
    EXPECT_THAT(loops_of(blur + "\nschedule\n" + vectors), HasSubstr("% 3"));
}

TEST(Stores, ThatFillEachOthersGapsAreDense) {
    const std::string packed =
        "input a: u8[x, y]\nf(c, x, y) = a(x + c, y) + u8(c)\noutput o(x, y) = f(0, x, y) + f({0} "
        "- 1, x + 1, y) + f(1, x, y)";
    const std::string schedule = "f.compute_root().unroll(c).vectorize(x, 8)";
    for (const int channels : {2, 3, 4, 5, 6, 8}) {
        const std::string program = fmt::format(fmt::runtime(packed), channels);
        expect_agreement(program, {schedule});
        EXPECT_THAT(loops_of(scheduled(program, schedule)), Not(HasSubstr("store gather")))
            << channels;
    }
    const std::string pairs = "o.align_bounds(x, 2).split(x, x, p, 2).unroll(p).vectorize(x, 8)";
    expect_agreement(blur, {pairs});
    EXPECT_THAT(loops_of(blur + "\nschedule\n" + pairs), HasSubstr("store load<o, i32x16>"));
}

TEST(Stores, DoNotPassOthersThatMayOverlapThem) {
    expect_agreement(
        "param n: i32\nf(c, x) = 0\nf(select(r == 1, n % 2, r / 2), x) = r + 1 + x for r(0, 3)\n"
        "output o(x) = f(0, x) + 9 * f(1, x)\nbound f(c: 0..1)",
        {"f.compute_root().update(0).split(x, xo, xi, 4).reorder(xi, r, "
         "xo).vectorize(xi).unroll(r)"});
}

TEST(Storage, ThatSlidesCanStillBeUnrolledOrVectorizedWhole) {
    expect_agreement(blur,
                     {"f.store_root().compute_at(o, y).unroll(y)",
                      "f.store_root().compute_at(o, x).unroll(x).unroll(y)",
                      "o.split(x, xo, xi, 4)\nf.store_at(o, y).compute_at(o, xo).vectorize(x)"});
}

TEST(Storage, IsHoistedOutOfLoops) {
    const std::string loops =
        loops_of(blur + "\nschedule\nf.compute_at(o, y).hoist_storage_root()");
    ASSERT_THAT(loops, HasSubstr("for o.y"));
    EXPECT_LT(loops.find("allocate f"), loops.find("for o.y"));
}

TEST(Storage, StopsWhereTheUsersSizeIsTooSmall) {
    const Buffer<uint8_t> input = Buffer<uint8_t>(30, 30).fill(1);
    Buffer<int> output(8, 8);
    output.set_min(1, 1);
    for (const char* size :
         {"store_root().fold_storage(y, 2)", "bound_extent(y, 2)", "bound_storage(y, 2)"}) {
        const Compiled program(blur + "\nschedule\nf.compute_at(o, y)." + size);
        EXPECT_THAT(
            [&] { program.run({input}, output, {Scalar::of_int(Int(32), 0)}); },
            is_refused_at<RuntimeError>(6, {"`y` of `f`", "to 2 coordinates, but 3 are needed"}));
    }
}

TEST(Storage, OutsideTasksIsRefusedOnlyIfTwoWouldMeet) {
    const auto tiles = [](const std::string& reads) {
        return "t(x) = 0\nt(x) += 1\noutput o(x) = " + reads +
               "\nschedule\no.split(x, xo, xi, 8).parallel(xo)\nt.compute_at(o, xo).store_root()";
    };
    EXPECT_TRUE(agrees_at_every_size(tiles("t(x + 3)")));
    EXPECT_THAT([&] { loops_of(tiles("t(x - 3) + t(x + 3)")); },
                is_refused_at(6, {"outside the parallel loop `xo` of `o`",
                                  "iteration xo = 1 would overwrite t(",
                                  "while iteration xo = 0 reads it", "try t.store_at(o, xo)"}));
    EXPECT_THAT(
        [] {
            loops_of(blur +
                     "\ng(x, y) = x\nschedule\no.split(y, yo, yi, 8).parallel(yo)\nf.compute_at(o, "
                     "yi).store_root()");
        },
        is_refused_at(8, {"try f.store_at(o, yo)"}));
}

TEST(Partition, FollowsThePolicy) {
    const std::string edges =
        "input a: u8[x, y]\noutput o(x, y) = a(clamp(x, 2, 20), clamp(y, 1, 9))";
    expect_agreement(
        edges, {"o.vectorize(x, 8).partition(x, Never)", "o.vectorize(x, 8).partition(y, Always)"});
    // A target with masks needs no gather either way.
    const auto loops = [&](const std::string& policy) {
        return loops_of(edges + "\nschedule\no.vectorize(x, 8).partition(" + policy + ")",
                        Target("x86-64-linux-sse41"));
    };
    EXPECT_THAT(loops("x, Never"), HasSubstr("gather"));
    EXPECT_THAT(loops("x, Auto"), Not(HasSubstr("gather")));
    EXPECT_NE(loops("y, Always").find("for o.y"), loops("y, Always").rfind("for o.y"));
}

TEST(Specialize, GivesEachBranchItsOwnLoops) {
    expect_agreement(blur, {
                               "o.specialize(n > 8).vectorize(x, 8)\no.specialize(n == "
                               "5).reorder(y, x)\nf.compute_at(o, y).store_root()",
                               "o.specialize(o.extent(0) == 16).vectorize(x)\no.unroll(x, 2)",
                               "f.compute_root().split(x, x, xi, 4)\nf.specialize(n < "
                               "9).specialize(a.stride(0) == 1).vectorize(xi)",
                           });
}

TEST(Specialize, PutsWhatItKnowsToUse) {
    const std::string loops = loops_of(
        "param n: i32\noutput o(x) = x / n\nschedule\n"
        "o.specialize(n == 4)\no.specialize_fail(\"only {4}\")");
    EXPECT_THAT(loops, Not(HasSubstr("/ n")));
}

TEST(Specialize, FailsWhereNoBranchApplies) {
    const Compiled program(
        "param n: i32\noutput o(x) = n\nschedule\no.specialize(n == 4)\no.specialize_fail(\"only "
        "{4}\")");
    EXPECT_EQ(program.run({}, Buffer<int>(1), {Scalar::of_int(Int(32), 4)})(0), 4);
    EXPECT_THAT([&] { program.run({}, Buffer<int>(1), {Scalar::of_int(Int(32), 5)}); },
                is_refused_at<RuntimeError>(5, {"only {4}"}));
}

const std::string siblings =
    "input a: u8[x, y]\ns(x, y) = i32(a(x, y))\np(x, y) = 0\np(x, y) += x + y + s(x, y)\n"
    "q(x, y) = x * y + s(x - 2, y)\nw(x, y) = y\noutput o(x, y) = p(x, y) + q(x, y + 5) + w(2 * x, "
    "y - 40)";

TEST(ComputeWith, CoversEachRange) {
    const Compiled program(
        "p(x, y) = 0\np(x, y) += x + y\nq(x, y) = x * y\noutput o(x, y) = p(x, y) + q(x, y + 5)\n"
        "schedule\np.compute_root()\nq.compute_root().compute_with(p.update(0), y)");
    EXPECT_TRUE(follows(program.run({}, Buffer<int>(8, 8)),
                        [](int x, int y) { return x + y + (x * (y + 5)); }));
    const std::string roots = "p.compute_root()\nq.compute_root()\nw.compute_root()\n";
    expect_agreement(
        siblings,
        {
            roots + "q.compute_with(p.update(0), x, AlignStart)\ns.compute_at(p, y)",
            roots + "q.compute_with(p.update(0), y, AlignEnd).vectorize(x, 4)\nw.compute_with(q, "
                    "y)\ns.compute_at(q, y).store_root()",
            roots + "p.update(0).parallel(y, 4).vectorize(x, 4)\nq.parallel(y, 3, "
                    "ShiftInwards).vectorize(x, 8)\n"
                    "p.update(0).compute_with(q, x)\nw.compute_with(p, x)\ns.compute_at(q, x)",
            "p.compute_at(o, y)\nq.compute_at(o, y).store_root().compute_with(p, x)",
        });
}

TEST(ComputeWith, SharesOneLoop) {
    const std::string loops = loops_of(
        siblings + "\nschedule\np.compute_root()\nq.compute_root().compute_with(p.update(0), y)");
    EXPECT_THAT(loops, Not(HasSubstr("for q.y")));
    EXPECT_THAT(loops, HasSubstr("for q.x"));
}

TEST(ComputeWith, RefusesWhatCannotRunTogether) {
    const std::pair<std::string, std::string> refusals[] = {
        {"s.compute_root()\nq.compute_root().compute_with(s, y)", "`q` needs values"},
        {"p.compute_root()\nq.compute_at(o, y).compute_with(p, y)", "at one place"},
        {"p.compute_root().parallel(y)\nq.compute_root().compute_with(p, y)",
         "serial in one and parallel"},
        {"p.compute_root().reorder(y, x)\nq.compute_root().compute_with(p, y)",
         "different numbers of loops"},
        {"p.compute_root()\np.update(0).compute_with(p, y)", "run in order"},
        {"p.compute_root().compute_with(q, y)\nq.compute_root().compute_with(p, y)", "no order"},
    };
    for (const auto& refusal : refusals) {
        EXPECT_THAT([&] { loops_of(siblings + "\nschedule\n" + refusal.first); },
                    testing::ThrowsMessage<CompileError>(HasSubstr(refusal.second)));
    }
}

TEST(Constraints, AreCheckedAndThenUsed) {
    const Compiled program(
        "input a: u8[x, c]\noutput o(x, c) = a(x, c)\nconstrain a.stride(0) = 3\n"
        "constrain o.extent(1) = 3\nschedule\no.reorder(c, x).unroll(c).vectorize(x, 8)");
    const Buffer<uint8_t> planar = with_noise(Buffer<uint8_t>(20, 3));
    const Buffer<uint8_t> packed = with_noise(Buffer<uint8_t>(3, 20)).transposed(0, 1);
    EXPECT_TRUE(program.agrees({packed}, Buffer<uint8_t>(20, 3)));
    EXPECT_THAT([&] { program.run({planar}, Buffer<uint8_t>(20, 3)); },
                is_refused_at<RuntimeError>(
                    3, {"stride of dimension 0 of `a` is constrained to 3, but is 1"}));
    EXPECT_THAT([&] { program.run({packed}, Buffer<uint8_t>(20, 2)); },
                is_refused_at<RuntimeError>(4, {"extent of dimension 1 of `o`"}));
}

}  // namespace
}  // namespace tilewright::core
