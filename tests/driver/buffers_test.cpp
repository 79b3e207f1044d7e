// What callers pass: odd views, extreme coordinates and sizes, and buffers that must be refused.

#include <sys/wait.h>

#include <thread>

#include "driver/harness.h"

namespace tilewright::core {
namespace {

const std::string blur = R"(input a: u8[x, y]
across(x, y) = u16(repeat_edge(a)(x - 1, y)) + 2 * u16(repeat_edge(a)(x + 1, y))
output o(x, y) = u8((across(x, y - 1) + across(x, y + 1)) / 6)
)";

const std::vector<std::string> blur_schedules = {
    "",
    "estimate o(x: 0..65535, y: 0..65535)",
    R"(schedule
  o.split(y, yo, yi, 4).parallel(yo).vectorize(x, 16).stream_stores()
  across.store_at(o, yo).compute_at(o, yi).vectorize(x, 16).prefetch(a, y))",
};

/// A view of `memory` that starts at its lowest address, whatever the signs of the strides.
Buffer<uint8_t> view(uint8_t* memory, int width, int height, int x_stride, int y_stride) {
    const tw_dimension shape[] = {{0, width, x_stride, 0}, {0, height, y_stride, 0}};
    for (const tw_dimension& side : shape) {
        if (side.stride < 0) memory -= int64_t{side.stride} * (side.extent - 1);
    }
    return {memory, 2, shape};
}

TEST(Views, MayBeFlippedSteppedInterleavedOrTransposed) {
    constexpr int width = 71;
    constexpr int height = 9;
    const std::vector<std::pair<int, int>> layouts = {{1, -80},       {-1, 80},   {2, 150},
                                                      {3, 3 * width}, {-5, -400}, {height, 1}};
    const auto source = with_noise(Buffer<uint8_t>(4000));
    for (const std::string& schedule : blur_schedules) {
        const Compiled program(blur + schedule);
        for (const auto& [x_stride, y_stride] : layouts) {
            SCOPED_TRACE(fmt::format("strides {} and {}\n{}", x_stride, y_stride, schedule));
            const auto input = view(source.data(), width, height, x_stride, y_stride);
            const auto actual = source.copy();
            const auto output = view(actual.data(), width, height, x_stride, y_stride);
            EXPECT_TRUE(program.agrees({input}, output));
            // The gaps between the elements belong to others.
            const auto expected = source.copy();
            view(expected.data(), width, height, x_stride, y_stride).copy_from(output);
            EXPECT_TRUE(same(actual, expected));
        }
    }
}

TEST(Views, OfInputsMayBeBroadcast) {
    const Compiled program(blur + blur_schedules.back());
    const auto source = with_noise(Buffer<uint8_t>(100));
    for (const auto& [x_stride, y_stride] : {std::pair(0, 1), {1, 0}, {0, 0}}) {
        EXPECT_TRUE(program.agrees({view(source.data(), 50, 9, x_stride, y_stride)},
                                   Buffer<uint8_t>(50, 9)));
    }
}

TEST(Views, MaySpanMoreThan4GiB) {
    const FencedMemory in(size_t{6} << 30);
    const FencedMemory out(size_t{6} << 30);
    for (const std::string& schedule : blur_schedules) {
        const Compiled program(blur + schedule);
        for (const auto& [x_stride, y_stride] :
             {std::pair(1, 1'500'000'001), {1, -1'500'000'001}, {150'000'001, 1}}) {
            const auto input = with_noise(view(in.begin(), 40, 5, x_stride, y_stride));
            const auto output = view(out.begin(), 40, 5, x_stride, y_stride).fill(0);
            EXPECT_TRUE(program.agrees({input}, output)) << x_stride << " " << y_stride << schedule;
        }
    }
}

TEST(Views, MayHaveMoreThan2To31Elements) {
    constexpr int width = 1 << 16;
    constexpr int height = 33'000;
    const FencedMemory memory(size_t{width} * height);
    Buffer<uint8_t> input = view(memory.begin(), width, height, 1, width);
    input(5, 0) = 1;
    input(width - 1, height - 1) = 2;
    const Compiled program(R"(input a: u8[x, y]
rdom r(0, a.height())
output o(x) = u8(0)
o(x) += a(x, r)
schedule
  o.update(0).reorder(x, r.x).vectorize(x, 32))");
    EXPECT_TRUE(follows(program.run({input}, Buffer<uint8_t>(width)),
                        [](int x) { return (x == 5 ? 1 : 0) + (x == width - 1 ? 2 : 0); }));
}

TEST(Output, ThatIsEmptyNeedsNothingAndTouchesNothing) {
    const FencedMemory memory(1);
    for (const std::string& schedule : blur_schedules) {
        const Compiled program(blur + schedule);
        for (const auto& [width, height] : {std::pair(0, 0), {0, 9}, {99, 0}}) {
            EXPECT_NO_THROW(
                program.run({Buffer<uint8_t>(0, 0)}, view(memory.end(), width, height, 1, 100)));
        }
    }
}

TEST(Output, MayHaveNoDimensions) {
    const Compiled program("input a: i32[]\ns() = a() * 3\noutput o() = s() + s() / 2");
    EXPECT_EQ(program.run({Buffer<int>::make_scalar().fill(10)}, Buffer<int>::make_scalar())(), 45);
}

int wrapped(int64_t value) {
    return static_cast<int>(value);
}

TEST(Coordinates, WrapAsI32) {
    struct Case {
        const char* value;
        int (*expected)(int x);
    };
    const Case cases[] = {
        {"f(x + 20)", [](int x) { return wrapped(x + 20L) >> 1; }},
        {"f(x * 4 / 4)", [](int x) { return wrapped(x * 4L) >> 3; }},
        {"f(clamp(x - 20, -8, 8))", [](int x) { return std::clamp(wrapped(x - 20L), -8, 8) >> 1; }},
        {"select(x + 20 > x, 1, 0)", [](int x) { return x <= INT32_MAX - 20 ? 1 : 0; }},
        {"f(u8(x + 10))", [](int x) { return static_cast<uint8_t>(x + 10L) >> 1; }},
    };
    for (const auto& [value, expected] : cases) {
        for (const char* schedule : {"", "schedule\no.vectorize(x, 8)"}) {
            const Compiled program(
                fmt::format("f(i) = i >> 1\noutput o(x) = {}\n{}", value, schedule));
            for (const int start : {230, INT32_MAX - 40, INT32_MIN, (1 << 29) - 20, -20}) {
                Buffer<int> output(40);
                output.set_min(start);
                EXPECT_TRUE(follows(program.run({}, output), expected)) << value << schedule;
            }
        }
    }
}

TEST(Coordinates, OfBuffersMayLieAtTheEndsOfI32) {
    for (const std::string& schedule : blur_schedules) {
        const Compiled program(blur + schedule);
        auto input = with_noise(Buffer<uint8_t>(50, 9));
        Buffer<uint8_t> output(49, 9);
        input.set_min(INT32_MIN, INT32_MAX - 9);
        output.set_min(INT32_MIN + 1, INT32_MAX - 9);
        EXPECT_TRUE(program.agrees({input}, output)) << schedule;
    }
}

TEST(Coordinates, FromUnsignedDataNeverReadBelowATable) {
    const std::string inputs = "input table: u8[i]\ninput u: u32[x]\noutput o(x) = ";
    EXPECT_THAT([&] { Compiled(inputs + "table(min(i32(u(x)), 255))"); },
                is_refused_at(3, {"unbounded coordinate"}));

    const FencedMemory memory(256);
    const auto table = Buffer<uint8_t>(memory.begin(), 256).fill([](int i) { return i; });
    const Compiled::Inputs given{table, Buffer<uint32_t>(200).fill(1U << 31)};
    const Compiled clamped_first(inputs + "table(i32(min(u(x), 255)))");
    EXPECT_TRUE(follows(clamped_first.run(given, Buffer<uint8_t>(200)), 255));
    const Compiled cast_first(inputs + "table(clamp(i32(u(x)), 0, 255))");
    EXPECT_TRUE(follows(cast_first.run(given, Buffer<uint8_t>(200).fill(9)), 0));
}

TEST(Input, ThatIsTooSmallIsRefusedWithTheSizeNeeded) {
    for (const char* schedule : {"",
                                 "schedule\no.tile(x, y, xi, yi, 32, 8, RoundUp).vectorize(xi)\n"
                                 "f.compute_root().vectorize(x, 64, RoundUp)"}) {
        const Compiled program(
            std::string("input a: u8[x, y]\nf(x, y) = a(x - 1, y) + a(x + 1, y)\n"
                        "output o(x, y) = f(x, 2 * y) + f(x, 2 * y + 1)\n") +
            schedule);
        const auto output = Buffer<uint8_t>(40, 10).fill(7);
        EXPECT_THAT([&] { program.run({Buffer<uint8_t>(42, 20)}, output); },
                    is_refused_at<RuntimeError>(
                        1, {"`a` is too small: it needs to be 42x20 (x in -1..40, y in 0..19)",
                            "and is 42x20 (x in 0..41, y in 0..19)", "repeat_edge"}));
        EXPECT_TRUE(follows(output, 7));

        auto enough = with_noise(Buffer<uint8_t>(42, 20));
        enough.set_min(-1, 0);
        EXPECT_TRUE(program.agrees({enough}, output));
        EXPECT_THROW(program.run({enough.cropped(1, 0, 19)}, output), RuntimeError);
    }
}

TEST(Input, ThatOverlapsTheOutputOrHasAnotherTypeIsRefused) {
    const Compiled program(blur);
    const auto image = Buffer<uint8_t>(40, 10).fill(7);
    EXPECT_THAT([&] { program.run({image.cropped(1, 0, 6)}, image.cropped(1, 5, 5)); },
                is_refused_at<RuntimeError>(3, {"overlap"}));
    EXPECT_THAT([&] { program.run({Buffer<int8_t>(40, 10)}, image); },
                is_refused_at<RuntimeError>(1, {"holds u8, but its buffer holds i8"}));
    EXPECT_TRUE(follows(image, 7));
}

TEST(Scratch, ThatCannotBeAllocatedIsAnErrorAndLeaksNothing) {
    const std::string stages = R"(param n: i32
small(x) = x
huge(a, b, c, d) = a + b + c + d
output o(x) = small(x * n) + huge(x, 0, 0, 0) + huge(n, n, n, n)
schedule
  small.compute_root()
)";
    for (const char* schedule : {"huge.compute_root()", "huge.compute_at(o, x)\no.parallel(x)"}) {
        const Compiled program(stages + schedule);
        const auto run = [&](int n) {
            return program.run({}, Buffer<int>(4), {Scalar::of_int(Int(32), n)});
        };
        // The second needs 2^64 elements, which is 0 to a careless count.
        for (const int n : {10000, 65535}) {
            EXPECT_THAT([&] { run(n); }, is_refused_at<RuntimeError>(
                                             3, {"out of memory: `huge` needs", "compute_at"}));
        }
        tw_scratch_trim();
        EXPECT_EQ(tw_scratch_held(), 0);
        EXPECT_TRUE(follows(run(2), [](int x) { return (3 * x) + 8; }));
    }
}

TEST(Threads, ShareOneExecutableWhileItCompiles) {
    for (const std::string& schedule : blur_schedules) {
        const Compiled program(blur + schedule);
        std::vector<std::jthread> threads;
        threads.reserve(6);
        for (int i = 0; i < 6; ++i) {
            threads.emplace_back([&program, i] {
                const auto source = with_noise(Buffer<uint8_t>(20000 + i));
                const auto input = view(source.data(), 90 + i, 40, 1 + (i % 2), 200);
                Buffer<uint8_t> first(90 + i, 40);
                EXPECT_TRUE(program.agrees({input}, first));
                for (int run = 0; run < 50; ++run) {
                    EXPECT_TRUE(same(program.run({input}, Buffer<uint8_t>(90 + i, 40)), first));
                }
            });
        }
    }
}

TEST(Fork, LeavesAChildThatRunsAndCompilesWhateverOtherThreadsWereDoing) {
    const Compiled shared(blur + blur_schedules[2]);
    const auto input = with_noise(Buffer<uint8_t>(90, 40));
    const auto expected = shared.run({input}, Buffer<uint8_t>(90, 40));
    const auto is_right = [&](const Compiled& program) -> bool {
        return same(program.run({input}, Buffer<uint8_t>(90, 40)), expected);
    };
    const auto compiles = [&] { return is_right(Compiled(blur + "schedule\no.parallel(y)")); };
    ASSERT_TRUE(compiles());
    const std::jthread running([&](const std::stop_token& stop) {
        while (!stop.stop_requested()) EXPECT_TRUE(is_right(shared));
    });
    const std::jthread compiling([&](const std::stop_token& stop) {
        while (!stop.stop_requested()) EXPECT_TRUE(compiles());
    });
    for (int i = 0; i < 8; ++i) {
        const pid_t child = fork();
        if (child == 0) {
            alarm(300);
            _exit(is_right(shared) && compiles() ? 0 : 1);
        }
        int status = -1;
        waitpid(child, &status, 0);
        ASSERT_EQ(status, 0);
    }
}

TEST(AutomaticSchedule, IsChosenAgainForAMuchLargerReduction) {
    const Source source =
        parse_text("input a: i32[x]\nrdom r(a)\noutput s() = 0\ns() += a(r)", "test.tw");
    const Executable executable(source.program, {}, Target(), {host_machine(Target(), 4)});
    const auto total = Buffer<int>::make_scalar();
    const auto is_parallel = [&](int size) {
        const Buffer<int> input(size);
        const Arguments arguments{{input.raw_buffer()}, {}, {total.raw_buffer()}};
        return print_directives(executable.compile(&arguments).directives).find("parallel") !=
               std::string::npos;
    };
    EXPECT_FALSE(is_parallel(10));
    EXPECT_TRUE(is_parallel(10'000'000));
}

TEST(BoundsQuery, GivesTheShapeOfEveryBuffer) {
    const Source source = parse_text(R"(input a: u8[x, y]
param n: i32
constrain a.stride(1) = 1
rdom r(0, n)
output o(x) = {a(2 * x - 1, x % 3), 0}
o(r) = {u8(1), r}
)",
                                     "test.tw");
    const Executable executable(source.program, {}, Target());
    tw_dimension row{4, 3, 0, 0};
    tw_buffer asked{};
    asked.dimensions = 1;
    asked.dim = &row;
    const Arguments arguments{{nullptr}, {Scalar::of_int(Int(32), 2)}, {&asked, &asked}};
    std::vector<int> fields;
    for (const auto& shape : executable.required(arguments)) {
        for (const tw_dimension& d : shape)
            fields.insert(fields.end(), {d.min, d.extent, d.stride});
    }
    EXPECT_THAT(fields, testing::ElementsAre(-1, 13, 3, 0, 3, 1, 0, 7, 1, 0, 7, 1));
    asked.dimensions = 0;
    EXPECT_THAT([&] { return executable.required(arguments); },
                is_refused_at<RuntimeError>(5, {"has 1 dimension"}));
}

}  // namespace
}  // namespace tilewright::core
