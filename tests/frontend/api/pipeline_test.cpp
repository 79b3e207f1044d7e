#include <thread>

#include "frontend/api/helpers.h"
#include "frontend/api/pipeline_cache.h"
#include "text/text.h"

namespace tilewright {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

/// out(x) = (in(x) + in(x + 1)) * gain, on the input 0, 1, 2, ...
class Realize : public testing::Test {
protected:
    Realize() {
        in.set(Buffer<int>(101).fill([](int i) { return i; }));
        pairs(x) = in(x) + in(x + 1);
        out(x) = pairs(x) * gain;
    }

    auto code(const Target& target = {}) const {
        const detail::PipelineState pipeline = detail::pipeline_of(out, {});
        return pipeline.cache->get(pipeline, target);
    }

    Var x{"x"};
    ImageParam in{Int(32), 1, "in"};
    Param<int> gain{"gain", 1};
    Func pairs{"pairs"};
    Func out{"out"};
};

TEST_F(Realize, FillsANewBufferOrTheCallers) {
    EXPECT_THAT(elements<int>(out.realize({3})), ElementsAre(1, 3, 5));
    EXPECT_THAT(elements<int>(out.realize({0})), ElementsAre());
    const Buffer<int> whole(5);
    Pipeline(out).realize(whole.cropped(0, 2, 2));
    EXPECT_THAT(elements(whole), ElementsAre(0, 0, 5, 7, 0));
}

TEST_F(Realize, KeepsItsCodeWhenOnlyValuesChange) {
    out.set_estimate(x, 0, 100);
    const auto first = code();
    gain.set(10);
    in.set(Buffer<int>(3).fill(2));
    out.set_estimate(x, 0, 100);
    EXPECT_THAT(elements<int>(out.realize({2}, Target())), ElementsAre(40, 40));
    EXPECT_EQ(code(), first);
}

TEST_F(Realize, NoticesOtherStridesAtTheSameSizes) {
    const Buffer<int> grid(2, 3);
    for (int round = 0; round < 2; ++round) {
        out.realize(Buffer<int>(3));
        out.realize(grid.sliced(0, round));
    }
    EXPECT_THAT(elements(grid), ElementsAre(1, 1, 3, 3, 5, 5));
}

TEST_F(Realize, RebuildsAfterAnyOtherChange) {
    const std::function<void()> changes[] = {
        [&] { pairs.compute_root(); },
        [&] { out.set_estimates({{0, 64}}); },
        [&] { in.dim(0).set_estimate(0, 65); },
        [&] { gain.set_estimate(3); },
        [&] { code(Target("host-strict_float")); },
    };
    for (const auto& change : changes) {
        const auto before = code();
        change();
        EXPECT_NE(code(), before);
    }
}

TEST_F(Realize, FollowsDirectivesAndReportsThem) {
    out.set_estimate(x, 0, 100).vectorize(x, 8);
    pairs.compute_root();
    out.compile_jit();
    EXPECT_EQ(elements<int>(out.realize({100})), elements<int>(out.interpret({100})));
    EXPECT_THAT(out.schedule_text(), HasSubstr("out.vectorize(x, 8)"));
    testing::internal::CaptureStdout();
    out.print_loop_nest();
    EXPECT_THAT(testing::internal::GetCapturedStdout(), HasSubstr("pairs"));
    EXPECT_ERROR_HERE(out.reorder(x, Var("nowhere")).realize({8}), "nowhere");
}

TEST_F(Realize, ReadsABufferAsItIsAtTheTime) {
    const Buffer<int> table(2);
    const Func f;
    f(x) = table(x % 2) + table(Expr(0));
    EXPECT_THAT(elements<int>(f.realize({3})), Each(0));
    table(0) = 4;
    EXPECT_THAT(elements<int>(f.realize({3})), ElementsAre(8, 4, 8));
    EXPECT_THAT([&] { f.realize(table); },
                testing::ThrowsMessage<RuntimeError>(HasSubstr("overlap")));
}

TEST_F(Realize, RunsOnSeveralThreadsAtOnce) {
    std::vector<int> last(4);
    {
        std::vector<std::jthread> threads;
        threads.reserve(last.size());
        for (int& result : last) {
            threads.emplace_back([&] {
                for (int i = 0; i < 20; ++i) result = Buffer<int>(out.realize({100}))(99);
            });
        }
    }
    EXPECT_THAT(last, Each(199));
}

TEST_F(Realize, RefusesBadArgumentsAndLeavesTheOutputAlone) {
    const Buffer<int> output = Buffer<int>(101).fill(7);
    EXPECT_THROW(out.realize(output), RuntimeError);
    EXPECT_ERROR_HERE(out.realize({2, 2}), "realized with 2");
    EXPECT_ERROR_HERE(out.realize({-1}), "negative size");
    EXPECT_ERROR_HERE(out.realize(Buffer<float>(2)), "buffer of f32");
    EXPECT_ERROR_HERE(out.realize(Buffer<int>()), "undefined Buffer");
    EXPECT_ERROR_HERE(Buffer<float>(out.realize({2})).data(), "of f32");
    EXPECT_ERROR_HERE(Pipeline().realize(output), "undefined Pipeline");
    EXPECT_ERROR_HERE(in.set(Buffer<float>(2)), "buffer of f32");
    EXPECT_ERROR_HERE(in.set(Buffer<int>(2, 2)), "buffer with 2");
    in.reset();
    EXPECT_ERROR_HERE(out.realize(output), "has no buffer");
    EXPECT_THAT(elements(output), Each(7));
}

TEST(Directives, FuseBoundAndInliningReachTheTextAndReadBack) {
    const Var x("x"), c("c"), fused;
    const Param<int> width("width", 5);
    Func f("f"), g("g");
    f(x) = 3 * x;
    g(x, c) = f(x) + c;
    f.compute_root().compute_inline();
    g.bound(c, 0, 3).bound(x, 1, width).fuse(x, c, fused).parallel(fused);

    Buffer<int> result(5, 3);
    result.set_min(1, 0);
    g.realize(result);
    EXPECT_EQ(result(5, 2), 17);
    const std::string text = g.to_text();
    EXPECT_THAT(text, HasSubstr("bound g(x: 1..1 + width - 1)\nbound g(c: 0..2)\n"));
    EXPECT_THAT(
        text,
        HasSubstr("f.compute_root().compute_inline()\n  g.fuse(x, c, fused).parallel(fused)"));
    const core::Source source = core::parse_text(text, "g.tw");
    EXPECT_EQ(core::print_text(source.program, source.directives), text);

    EXPECT_THROW(g.realize({5, 3}), RuntimeError);
    EXPECT_THROW(g.bound(Var("y"), 0, 3), CompileError);
    EXPECT_THROW(g.bound(c, 0, x), CompileError);
}

}  // namespace
}  // namespace tilewright
