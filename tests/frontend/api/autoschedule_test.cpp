#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>

#include "cli/scratch.h"
#include "frontend/api/helpers.h"
#include "frontend/api/pipeline_cache.h"
#include "text/text.h"

namespace tilewright {
namespace {

using core::contents;
using core::save;
using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Automatic : public core::InScratchDirectory {
protected:
    Automatic() {
        const Func edge = BoundaryConditions::repeat_edge(in);
        across(x, y) = edge(x - 1, y) + edge(x, y) + edge(x + 1, y);
        blur(x, y) = across(x, y - 1) + across(x, y) + across(x, y + 1);
        in.set(Buffer<int>(40, 30).fill([](int i, int j) { return (i * i) - j; }));
    }

    /// The schedule of the library, and what was said on standard error.
    std::pair<std::string, std::string> ahead_of_time() const {
        std::filesystem::remove("blur.h");
        testing::internal::CaptureStderr();
        blur.compile_to({{OutputFileType::schedule, "blur.h"}}, {in}, "blur");
        return {contents("blur.h"), testing::internal::GetCapturedStderr()};
    }

    Var x{"x"}, y{"y"};
    ImageParam in{Int(32), 2, "in"};
    Func across{"across"}, blur{"blur"};
};

TEST_F(Automatic, KeepsTheDirectivesAndFillsInTheRest) {
    blur.set_estimates({{0, 4000}, {0, 3000}});
    across.compute_root().vectorize(x, 5);
    EXPECT_EQ(blur.schedule_text(), "  across.compute_root().vectorize(x, 5)\n");
    const auto is_filled_in =
        AllOf(HasSubstr("across.compute_root().vectorize(x, 5)"),
              testing::ContainsRegex("\n  blur[^\n]*vectorize|^  blur[^\n]*vectorize"));
    EXPECT_THAT(Pipeline(blur).autoschedule().schedule_text(), is_filled_in);
    EXPECT_THAT(blur.schedule_text(), Not(is_filled_in));

    blur.autoschedule();
    EXPECT_THAT(blur.schedule_text(), is_filled_in);
    EXPECT_THAT(Pipeline(blur).schedule_text(), is_filled_in);
    EXPECT_THAT(ahead_of_time().first, AllOf(HasSubstr("vectorize(x, 5)"), HasSubstr("parallel")));
    EXPECT_EQ(elements<int>(blur.realize({37, 21})), elements<int>(blur.interpret({37, 21})));

    const auto results = Pipeline(blur).apply_autoscheduler(Target(), {"any"});
    EXPECT_THAT(results.schedule_source, Not(HasSubstr("vectorize(x, 5)")));
}

TEST_F(Automatic, PlansForADescribedMachine) {
    blur.set_estimates({{0, 4000}, {0, 3000}});
    const auto schedule_for = [&](int cores) {
        save("machine.toml", "format = 1\ncores = " + std::to_string(cores) + R"(
            instruction_set = "avx2"
            gigahertz = 3
            cache = [{kibibytes = 32}, {kibibytes = 1024}]
            memory = {gigabytes_per_second = 400, core_gigabytes_per_second = 10})");
        return Pipeline(blur).autoschedule("machine.toml").schedule_text();
    };
    EXPECT_THAT(schedule_for(1), Not(HasSubstr("parallel")));
    EXPECT_THAT(schedule_for(64), HasSubstr("parallel"));
    EXPECT_ERROR_HERE(blur.autoschedule("abacus"), "abacus");
    EXPECT_ERROR_HERE(Pipeline().autoschedule(), "undefined Pipeline");
}

TEST_F(Automatic, IsALineOfText) {
    across.compute_root().autoschedule("host");
    const std::string text = Pipeline(blur).autoschedule().to_text();
    EXPECT_THAT(text, testing::EndsWith("  across.compute_root()\n  autoschedule(\"host\")\n"));
    const core::Source source = core::parse_text(text, "a.tw");
    EXPECT_EQ(core::print_text(source.program, source.directives, source.autoschedule), text);

    const std::string start = "autoschedule(x) = x\noutput f(x) = autoschedule(x)\n";
    const auto parse = [&](const char* rest) { return core::parse_text(start + rest, "a.tw"); };
    EXPECT_TRUE(parse("schedule\nautoschedule()").autoschedule.has_value());
    EXPECT_TRUE(parse("schedule\nf.unroll(x, 2).autoschedule()").autoschedule.has_value());
    EXPECT_FALSE(parse("schedule\nautoschedule.compute_root()").autoschedule.has_value());
    for (const auto& [rest, error] : std::initializer_list<std::pair<const char*, const char*>>{
             {"autoschedule()", "3:1: error: `autoschedule()` must follow"},
             {"schedule\nautoschedule(host)", "4:14: error: expected a machine in quotes"},
             {"schedule\nautoschedule", "expected `(`"},
             {"schedule\nautoschedule()\nautoschedule(\"host\")", "another machine on line 4"}}) {
        const char* text_after = rest;
        EXPECT_THAT([&] { parse(text_after); }, testing::ThrowsMessage<Error>(HasSubstr(error)));
    }
}

TEST_F(Automatic, SaysOnceWhichSizesItAssumes) {
    blur.set_name("unmeasured");
    const auto assumes = HasSubstr("assumes that `unmeasured` is 2048 x 2048");
    const auto [schedule, warning] = ahead_of_time();
    EXPECT_THAT(schedule, assumes);
    EXPECT_THAT(warning, AllOf(HasSubstr("warning"), assumes, HasSubstr("set_estimates")));
    EXPECT_THAT(ahead_of_time().second, IsEmpty());
    EXPECT_THAT(blur.schedule_text(), assumes);
    blur.realize({40, 30});
    EXPECT_THAT(blur.schedule_text(), Not(HasSubstr("assumes")));

    blur.set_name("measured").set_estimate(x, 0, 500).bound(y, 0, 3);
    EXPECT_THAT(ahead_of_time(), testing::Pair(Not(HasSubstr("assumes")), IsEmpty()));
}

TEST_F(Automatic, FindsItsPartsByName) {
    const Param<int> gain("gain", 2);
    Func out("across");
    out(x, y) = blur(x, y) * gain;
    EXPECT_TRUE(out.get_func("across").same_as(across));
    EXPECT_TRUE(out.get_func("across_2").same_as(out));
    const Func wrapper = blur.in();
    EXPECT_TRUE(out.get_func("blur_in").same_as(wrapper));
    EXPECT_EQ(out.get_func("in_padded").dimensions(), 2);
    EXPECT_TRUE(out.get_input("in").width().same_as(in.width()));
    EXPECT_TRUE(out.get_param("gain").same_as(gain));
    EXPECT_ERROR_HERE(out.get_func("blurr"), "did you mean `blur`");
    EXPECT_ERROR_HERE(out.get_input("blur"), "no input called `blur`");
    EXPECT_ERROR_HERE(out.set_name(""), "empty name");
}

TEST_F(Automatic, IsExplainedForTheSizesAndTheMachineGiven) {
    across.compute_root().autoschedule();
    EXPECT_THAT(
        blur.explain({123, 45}, Target(), "server-64-avx2"),
        AllOf(HasSubstr("server-64-avx2"), HasSubstr("123"), HasSubstr("across.compute_root()")));
    EXPECT_THAT(blur.explain_json(), AllOf(testing::StartsWith("{"), HasSubstr("\"across\"")));
    EXPECT_ERROR_HERE(blur.explain({5}), "2 dimensions");
    EXPECT_ERROR_HERE(blur.explain({}, Target(), "abacus"), "abacus");
}

/// The threads that a fresh process has after `work`.
int threads_after(const std::function<void()>& work) {
    const pid_t child = fork();
    if (child == 0) {
        tw_set_thread_count(4);
        work();
        int workers = 0;
        for (const auto& task : std::filesystem::directory_iterator("/proc/self/task"))
            workers += static_cast<int>(task.is_directory());
        _exit(workers);
    }
    int status = 0;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

TEST_F(Automatic, WakesThreadsOnlyForLargeCalls) {
    const auto threads_for = [&](int width, int height) {
        return threads_after([&] { blur.realize({width, height}); });
    };
    for (int round = 0; round < 3; ++round) {
        SCOPED_TRACE(round);
        if (round == 1) blur.set_estimates({{0, 4000}, {0, 3000}});
        if (round == 2) across.compute_at(blur.parallel(y), y).vectorize(x, 8);
        EXPECT_EQ(threads_for(16, 16), 1);
        EXPECT_EQ(threads_for(2, 75), 1);
        EXPECT_EQ(threads_for(2000, 1500), 4);
    }
}

TEST(SmallBuffers, UseThreadsIfEachPointIsMuchWork) {
    const Param<int> steps("steps");
    const Var x;
    const RDom r(0, steps);
    Func f;
    f(x) = x;
    f(x) = f(x) * 3 + r;
    f.update().parallel(x);
    for (const auto& [count, threads] : {std::pair(10, 1), std::pair(100'000, 4)}) {
        Param<int>(steps).set(count);
        EXPECT_EQ(threads_after([&] { f.realize({8}); }), threads);
    }
}

/// How `f` is compiled for these buffers.
core::Compilation compiled_for(const Func& f, const Buffer<>& input, const Buffer<>& output,
                               const std::vector<core::Scalar>& parameters = {}) {
    const detail::PipelineState pipeline = detail::pipeline_of(f, {});
    const core::Arguments arguments{{input.raw_buffer()}, parameters, {output.raw_buffer()}};
    return pipeline.cache->get(pipeline, Target())->executable.compile(&arguments);
}

TEST(RealSizes, AreScheduledForAgainWhenTheyChangeGreatly) {
    const ImageParam in(Int(32), 2);
    const Param<int> taps;
    const Var x, y;
    const RDom r(0, taps);
    Func f;
    f(x, y) = sum(in(x, y) * r);
    // Each version took its own time to compile, which so tells them apart.
    const auto version = [&](int width, int height, int count = 3) {
        const Buffer<int> buffer(width, height);
        return compiled_for(f, buffer, buffer.copy(), {core::Scalar::of_int(Int(32), count)})
            .seconds;
    };
    const double first = version(200, 200);
    EXPECT_EQ(version(333, 101, 5), first);
    EXPECT_NE(version(700, 700), first);
    EXPECT_NE(version(20, 200), first);
    EXPECT_NE(version(200, 200, 1000), first);
    EXPECT_EQ(version(200, 200), first);
}

TEST(InterleavedPixels, HaveConstantStridesInLongRows) {
    ImageParam in(UInt(8), 3, "in");
    const Var u, v, w;
    Func f("f");
    f(u, v, w) = in(u, v, w) + 1;
    f.compute_root();
    const auto strides_read = [&](Buffer<uint8_t> input) {
        in.set(input.fill([](int i, int j, int k) { return i + (5 * j) + (7 * k); }));
        Buffer<uint8_t> output(input.width(), input.height(), input.channels());
        f.realize(output);
        EXPECT_EQ(
            elements(output),
            elements<uint8_t>(f.interpret({input.width(), input.height(), input.channels()})));
        const std::string loops = compiled_for(f, input, output).loops;
        std::string read;
        for (const char d : {'0', '1', '2'}) {
            if (loops.find(fmt::format("in.stride({})", d)) != std::string::npos) read += d;
        }
        return read;
    };
    EXPECT_EQ(strides_read(Buffer<uint8_t>(3, 100, 5)), "2");
    EXPECT_EQ(strides_read(Buffer<uint8_t>(4, 100, 5).cropped(0, 0, 3)), "2");
    EXPECT_EQ(strides_read(Buffer<uint8_t>::make_interleaved(100, 5, 3)), "1");
    EXPECT_EQ(strides_read(Buffer<uint8_t>(3, 10, 5)), "12");
    EXPECT_EQ(strides_read(Buffer<uint8_t>(100, 5, 3)), "12");
}

}  // namespace
}  // namespace tilewright
