// `hexagon()` under host-hvx, and what becomes of a DSP that fails.
#include "driver/harness.h"
#include "tilewright/transport.h"

namespace tilewright::core {
namespace {

const std::string chain = R"(input a: u8[x, y]
param n: i32
edge(x, y) = repeat_edge(a)(x, y)
f(x, y) = edge(x - 1, y) ^ edge(x + 1, y)
g(x, y) = f(x, y) + f(x, y + 1) + u8(n)
h(x, y) = g(x, y) * 3 + a(x, y)
output o(x, y) = h(x, y) - f(x, y)
schedule
  f.compute_root().vectorize(x, 128)
  g.compute_root().vectorize(x, 128).parallel(y)
  h.compute_root()
)";

/// The emulator's transport, with a count of the bytes that it moves.
class Offload : public testing::Test {
protected:
    void SetUp() override {
        transport = *tw_emulator_transport();
        transport.write = [](void* session, uint64_t address, const void* from, uint64_t bytes) {
            sent += bytes;
            return tw_emulator_transport()->write(session, address, from, bytes);
        };
        transport.read = [](void* session, uint64_t address, void* to, uint64_t bytes) {
            fetched += bytes;
            return tw_emulator_transport()->read(session, address, to, bytes);
        };
        sent = fetched = 0;
        tw_set_dsp_transport(&transport);
    }
    void TearDown() override { tw_set_dsp_transport(nullptr); }

    const Target target{"host-hvx"};
    const Buffer<uint8_t> input = with_noise(Buffer<uint8_t>(1024, 30));
    const Compiled::Parameters five{Scalar::of_int(Int(32), 5)};
    tw_transport transport{};
    static inline uint64_t sent;
    static inline uint64_t fetched;
};

TEST_F(Offload, LaysOutALineBufferForTheMachineThatFillsIt) {
    const std::string text =
        "input a: u8[x, y]\nf(x, y) = a(x, y) * 3\noutput o(x, y) = f(x, y) + f(x, y + 2)\n"
        "schedule\n  o.vectorize(x, 128).split(y, yo, y, 16)\n"
        "  f.store_at(o, yo).compute_at(o, y).vectorize(x, 128)\n";
    for (const auto& [mark, ring] : {std::pair("", "% 3"), {"  o.hexagon()\n", "% 4"}}) {
        const Source source = parse_text(text + mark, "test.tw");
        EXPECT_THAT(Executable(source.program, source.directives, target).compile().loops,
                    testing::HasSubstr(ring));
        EXPECT_TRUE(Compiled(text + mark, target).agrees({input}, Buffer<uint8_t>(1000, 28)));
    }
}

TEST_F(Offload, CopiesOnlyWhatIsStale) {
    // In images: the input goes once, and what only the DSP reads never comes back.
    for (const auto& [marked, images_sent, images_fetched] :
         {std::tuple("fgho", 1, 1), {"fgh", 1, 2}, {"fh", 2, 2}, {"g", 1, 1}, {"o", 2, 1}}) {
        std::string text = chain;
        for (const char stage : std::string_view(marked))
            text += fmt::format("  {}.hexagon()\n", stage);
        sent = fetched = 0;
        EXPECT_TRUE(Compiled(text, target).agrees({input}, input.copy(), five)) << marked;
        EXPECT_EQ(sent / input.size_in_bytes(), images_sent) << marked;
        EXPECT_EQ(fetched / input.size_in_bytes(), images_fetched) << marked;
    }
}

TEST_F(Offload, LeavesTheBytesBetweenAnOutputsRows) {
    const Buffer<uint8_t> whole = Buffer<uint8_t>(400, 9).fill(7);
    EXPECT_TRUE(
        Compiled(chain + "  o.hexagon()", target).agrees({input}, whole.cropped(0, 3, 300), five));
    EXPECT_EQ(whole(2, 4), 7);
    EXPECT_EQ(whole(303, 4), 7);
}

TEST_F(Offload, RepeatsAStepThere) {
    const Compiled program(
        "input a: u8[x, y]\nparam n: i32\nedge(x, y) = repeat_edge(a)(x, y)\n"
        "step(x, y) = edge(x - 1, y) + edge(x, y + 1)\noutput o(x, y) = iterate(step, n)\n"
        "schedule\n  step.hexagon().vectorize(x, 128)",
        target);
    EXPECT_TRUE(program.agrees({input}, input.copy(), five));
    EXPECT_LT(sent, 3 * input.size_in_bytes());
}

TEST_F(Offload, PassesOnAFailedRequirement) {
    const Compiled program(
        "input a: u8[x, y]\nparam n: i32\n"
        "output o(x, y) = require(x < 100 * n, a(x, y), \"x is {}\", x)\n"
        "schedule\n  o.hexagon()",
        target);
    EXPECT_THAT([&] { program.run({input}, input.copy(), five); },
                is_refused_at<RuntimeError>(3, {"x is 500"}));
}

TEST_F(Offload, ACrashIsAnErrorAndLeavesTheOutput) {
    transport.run = [](void* session, const uint64_t* /*arguments*/, int* result) {
        const uint64_t nowhere[3] = {};
        return tw_emulator_transport()->run(session, nowhere, result);
    };
    const Buffer<uint8_t> output = input.copy();
    EXPECT_THAT([&] { Compiled(chain + "  o.hexagon()", target).run({input}, output, five); },
                is_refused_at<RuntimeError>(12, {"qemu-hexagon crashed"}));
    EXPECT_TRUE(same(output, input));
}

TEST_F(Offload, RunningTooLongIsAnError) {
    const Compiled program(
        "param n: i32\nrdom r(0, 2000000000, 0, n)\noutput o(x) = u32(x)\n"
        "o(x) = o(x) * o(x) + u32(r.x)\nschedule\n  o.hexagon()",
        target);
    setenv("TILEWRIGHT_EMULATOR_SECONDS", "0.5", 1);
    EXPECT_THAT([&] { program.run({}, Buffer<uint32_t>(99), five); },
                is_refused_at<RuntimeError>(6, {"for more than 0.5 s"}));
    unsetenv("TILEWRIGHT_EMULATOR_SECONDS");
}

TEST_F(Offload, NamesThePackageOfAMissingTool) {
    const Compiled ready(chain + "  o.hexagon()", target);
    ready.run({input}, input.copy(), five);
    const std::string path = getenv("PATH");
    setenv("PATH", "/nonexistent", 1);
    EXPECT_THAT([&] { ready.run({input}, input.copy(), five); },
                is_refused_at<RuntimeError>(12, {"package qemu-user"}));
    EXPECT_THAT([&] { Compiled(chain, Target("arm-64-linux")).run({input}, input.copy(), five); },
                testing::ThrowsMessage<RuntimeError>(testing::HasSubstr("package lld-22")));
    setenv("PATH", path.c_str(), 1);
}

TEST_F(Offload, RefusesWhatCannotGoThere) {
    EXPECT_THAT([&] { Compiled(chain + "  g.hexagon()").assembly(); },
                is_refused_at(12, {"host-hvx"}));
    EXPECT_THAT([&] { Compiled(chain + "  g.compute_at(h, y).hexagon()", target).assembly(); },
                is_refused_at(12, {"g.compute_root()"}));
}

}  // namespace
}  // namespace tilewright::core
