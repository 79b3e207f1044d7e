#include <algorithm>

#include "cli/files/array_file.h"
#include "cli/files/shape.h"
#include "cli/inputs.h"
#include "cli/job.h"
#include "cli/scratch.h"
#include "cli/spawn.h"
#include "cli/verify.h"
#include "text/text.h"

namespace tilewright::core {
namespace {

using testing::ContainsRegex;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

const std::string blur_example = TILEWRIGHT_SOURCE_DIR "/examples/blur.tw";
const std::string sharpen_example = TILEWRIGHT_SOURCE_DIR "/examples/sharpen.tw";

/// Runs `text` as p.tw, and gives the output.
Buffer<> result_of(const std::string& text, Words options) {
    save("p.tw", text);
    std::filesystem::remove("out.npy");
    options.insert(options.begin(), {"run", "p.tw", "-o", "out.npy"});
    succeed(options);
    return read_array_file("out.npy").array;
}

/// Runs `text` as p.tw. The error must have each of `parts`, and no file may change.
void expect_refusal(const std::string& text, Words options, const Words& parts,
                    const std::string& output = "out.npy") {
    save("p.tw", text);
    save(output, "precious");
    const std::set<std::string> before = files_here();
    options.insert(options.begin(), {"run", "p.tw", "-o", output});
    const Outcome outcome = spawn(TILEWRIGHT_COMMAND, options);
    EXPECT_EQ(outcome.status, 1) << outcome.err;
    EXPECT_EQ(outcome.out, "");
    for (const std::string& part : parts) EXPECT_THAT(outcome.err, HasSubstr(part));
    EXPECT_EQ(contents(output), "precious");
    EXPECT_EQ(files_here(), before);
}

Buffer<> save_noise(const std::string& path, Type type, const std::vector<int>& sizes) {
    Buffer<> array(type, sizes);
    fill_randomly(array, 2);
    write_array_file(path, array);
    return array;
}

class Command : public InScratchDirectory {
protected:
    void SetUp() override {
        InScratchDirectory::SetUp();
        write_array_file("a.png", array_of<uint8_t>({3, 2}, {1, 2, 3, 4, 5, 6}));
        write_array_file("b.npy", array_of<uint8_t>({3, 2}, {10, 20, 30, 40, 50, 60}));
    }

    const std::string copy = "input a: u8[x, y]\noutput f(x, y) = a(x, y)\n";
    const std::string difference =
        "input a: u8[x, y]\ninput b: u8[x, y]\noutput f(x, y) = b(x, y) - a(x, y)\n";
};

TEST_F(Command, HelpAndVersionSucceed) {
    EXPECT_THAT(succeed({"--version"}), ContainsRegex("^tilewright [0-9]+\\.[0-9]+\\.[0-9]+\n$"));
    EXPECT_THAT(succeed({"--help"}), HasSubstr("bench"));
    EXPECT_THAT(succeed({"run", "--help"}), HasSubstr("--verify"));
}

TEST_F(Command, BadUsagePointsToHelp) {
    for (const Words& words : {Words{}, Words{"walk"}, Words{"run", "p.tw"}, Words{"bench"},
                               Words{"bench", "p.tw", "--print", "money"},
                               Words{"run", "p.tw", "-o", "a.npy", "-o", "b.npy"}}) {
        const Outcome outcome = spawn(TILEWRIGHT_COMMAND, words);
        EXPECT_EQ(outcome.status, 2);
        EXPECT_THAT(outcome.err, HasSubstr("--help"));
    }
}

TEST_F(Command, InputsGoByName) {
    for (const Words& options :
         {Words{"-i", "b=b.npy", "-i", "a=a.png"}, Words{"--input", "a=a.png", "b=b.npy"}}) {
        EXPECT_THAT(elements<uint8_t>(result_of(difference, options)),
                    ElementsAre(9, 18, 27, 36, 45, 54));
    }
}

TEST_F(Command, OptionsMayComeFirstAndPathsMayBeOdd) {
    save("p.tw", copy);
    for (const std::string path : {"k=1, é [2].png", "[x,y]", "a=b.png"}) {
        save(path, contents("a.png"));
        succeed({"run", "-o", "f=o=1, 2.png", "-i", "a=" + path, "p.tw"});
        succeed({"run", "-i", path.starts_with("a=") ? "./" + path : path, "p.tw", "-o./o=2.png"});
        for (const char* output : {"o=1, 2.png", "o=2.png"}) {
            EXPECT_EQ(contents(output), contents("a.png"));
            std::filesystem::remove(output);
        }
    }
}

TEST_F(Command, TheOutputMayReplaceAnInput) {
    save("p.tw", difference);
    succeed({"run", "p.tw", "-i", "a=a.png", "b=b.npy", "-o", "b.npy"});
    EXPECT_EQ(elements<uint8_t>(read_array_file("b.npy").array).back(), 54);
}

TEST_F(Command, TextFromOtherEditorsReadsTheSame) {
    const char* text = "\xef\xbb\xbf# größer\r\ninput\ta: u8[x, y]\r\noutput f(x, y) = a(x, y)\r\n";
    EXPECT_THAT(elements<uint8_t>(result_of(text, {"-i", "a.png"})), ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST_F(Command, ParametersOverrideDefaults) {
    const char* text =
        "param k: f32 = 2\nparam n: i8\nparam on: bool = false\n"
        "output f() = select(on, k, 0.0) + n\n";
    EXPECT_THAT(elements<float>(result_of(text, {"-p", "n=-128"})), ElementsAre(-128));
    EXPECT_THAT(elements<float>(result_of(text, {"-p", "n=+1", "on=true"})), ElementsAre(3));
    EXPECT_THAT(elements<float>(result_of(text, {"-p", "k=25e-2", "-p", "n=0", "-p", "on=1"})),
                ElementsAre(0.25));
    EXPECT_THAT(elements<uint64_t>(
                    result_of("param n: u64\noutput f() = n", {"-p", "n=18446744073709551615"})),
                ElementsAre(UINT64_MAX));

    expect_refusal(text, {}, {"p.tw:2", "-p n=VALUE"});
    expect_refusal(text, {"-p", "n=128"}, {"-p n=128", "from -128 to 127"});
    expect_refusal(text, {"-p", "k=1,5"}, {"`k` is f32", "0.5"});
    expect_refusal(text, {"-p", "k=1e99"}, {"`k` is f32", "range"});
    expect_refusal(text, {"-p", "onn=true"}, {"no parameter `onn`", "`on`"});
    expect_refusal(text, {"-p", "n"}, {"NAME=VALUE"});
    expect_refusal(text, {"-p", "n=1", "n=2"}, {"twice"});
}

TEST_F(Command, TheSizeComesFromTheOptionAnInputOrEstimates) {
    save_noise("rgb.png", UInt(8), {5, 4, 3});
    const std::string colour = "input rgb: u8[x, y, c]\n";
    const std::string estimate = "estimate f(x: 7..8, y: 0..0)\n";
    const std::string ramp = "output f(x, y) = x\n";
    EXPECT_THAT(sizes_of(result_of(copy, {"-i", "a.png", "--size", "2x1"})), ElementsAre(2, 1));
    EXPECT_THAT(sizes_of(result_of(copy, {"-i", "a.png", "--size", "0x1"})), ElementsAre(0, 1));
    EXPECT_THAT(sizes_of(result_of(colour + copy, {"-i", "rgb=rgb.png", "a=a.png"})),
                ElementsAre(3, 2));
    EXPECT_THAT(sizes_of(result_of(colour + ramp + estimate, {"-i", "rgb.png"})),
                ElementsAre(5, 4));
    EXPECT_THAT(elements<int>(result_of(ramp + estimate, {})), ElementsAre(7, 8));

    expect_refusal(ramp, {}, {"p.tw:1", "--size"});
    expect_refusal(ramp, {"--size", "4"}, {"i32[x, y]", "2 numbers"});
    for (const char* size : {"4x", "4,4", "4x-1", "4x9999999999"}) {
        expect_refusal(ramp, {"--size", size}, {size, "640x480x3"});
    }
    expect_refusal(ramp, {"--size", "2000000000x2000000000"}, {"p.tw:1", "2000000000"});
}

TEST_F(Command, OnlyAGreyImageGainsAChannel) {
    const char* text = "input a: u8[x, y, c]\noutput f(x, y, c) = a(x, y, c)\n";
    EXPECT_THAT(sizes_of(result_of(text, {"-i", "a.png"})), ElementsAre(3, 2, 1));
    expect_refusal(text, {"-i", "b.npy"}, {"b.npy: ", "u8[3, 2]", "u8[x, y, c]", "rank 2"});
}

TEST_F(Command, BadProgramsAreRefused) {
    const Words options = {"-i", "a.png"};
    const std::string input = "input a: u8[x, y]\n";
    expect_refusal(input + "output f(x, y) = a(x, y) + * 2", options, {"p.tw:2:28"});
    expect_refusal(input + "output f(x, y) = a(x * 0.5, y)", options, {"p.tw:2", "f32"});
    expect_refusal(input + "output f(x, y) = g(x, y)", options, {"p.tw:2", "`g`"});
    expect_refusal(input + "g(x) = f(x, 0)\noutput f(x, y) = g(x)", options,
                   {"p.tw:", "g -> f -> g"});
    expect_refusal(input + "output f(x, y) = a(i32(exp(a(x, y))), y)", options,
                   {"p.tw:2", "unbounded"});
    EXPECT_THAT(spawn(TILEWRIGHT_COMMAND, {"bench", "absent.tw"}).err, HasSubstr("absent.tw: "));
}

TEST_F(Command, BadInputsAreRefused) {
    save("cut.png", contents("a.png").substr(0, 50));
    save_noise("deep.png", UInt(16), {3, 2});
    save_noise("rgb.jpg", UInt(8), {3, 2, 3});
    expect_refusal(copy, {"-i", "absent.png"}, {"absent.png: ", "No such file"});
    expect_refusal(copy, {"-i", "cut.png"}, {"cut.png: ", "truncated"});
    expect_refusal(copy, {"-i", "deep.png"}, {"u16[3, 2]", "u8[x, y]", "p.tw:1", "as u16"});
    expect_refusal(copy, {"-i", "rgb.jpg"}, {"u8[3, 2, 3]", "u8[x, y]", "[x, y, c]"});
    expect_refusal(copy, {}, {"p.tw:1", "-i a=FILE"});
    expect_refusal(copy, {"-i", "photo=a.png"}, {"no input `photo`"});
    expect_refusal(copy, {"-i", "a.png", "-i", "a=a.png"}, {"twice"});
    expect_refusal(difference, {"-i", "a.png"}, {"-i a=a.png"});
    expect_refusal(copy, {"-i", "a.png", "--target", "z80"}, {"--target z80: "});
}

TEST_F(Command, ASmallInputIsToldTheSizeNeeded) {
    const char* text = "input a: u8[x, y]\noutput f(x, y) = a(x + 70, y)\n";
    expect_refusal(text, {"-i", "a.png"}, {"`a`", "72", "--size", "repeat_edge"});
    const Outcome sized = spawn(TILEWRIGHT_COMMAND, {"bench", "p.tw", "-ia.png", "--size=9x2"});
    EXPECT_THAT(sized.err, HasSubstr("78"));
    EXPECT_THAT(sized.err, Not(HasSubstr("--size")));
}

TEST_F(Command, BadOutputsAreRefusedBeforeAnyWork) {
    const Words options = {"--size", "2x2", "--print", "loops"};
    expect_refusal("output f(x, y) = 0.5", options, {"out.png: ", "f32", ".npy"}, "out.png");
    expect_refusal("output f(x, y) = 0.5", options, {"`f`, not `g`", "./g=1.npy"}, "g=1.npy");
}

TEST_F(Command, VerificationNoticesOneWrongElement) {
    const Program program = parse_text(copy, "p.tw").program;
    const Executable executable(program, {}, Target());
    Request request;
    request.inputs = {"a.png"};
    const Job job = prepare_job(program, executable, request);
    executable.run(job.arguments());
    verify_outputs(job, executable, program, Target());
    job.outputs[0].array.raw_buffer()->host[5] = 7;
    EXPECT_THAT([&] { verify_outputs(job, executable, program, Target()); },
                testing::ThrowsMessage<InternalError>(HasSubstr("(2, 1): 7 instead of 6")));
}

TEST_F(Command, VerificationAllowsOnlyForTheRoundingOfARegroupedSum) {
    const Source source = parse_text(R"(rdom r(1, 5000)
output s() = 0.0
s() += 1.0 / f32(r)
schedule
  s.update(0).split(r.x, ro, ri, 8).rfactor(ri, u).compute_root()
)",
                                     "p.tw");
    const Executable executable(source.program, source.directives, Target());
    const Job job = prepare_job(source.program, executable, {});
    const auto verify = [&] { return verify_outputs(job, executable, source.program, Target()); };
    executable.run(job.arguments());
    EXPECT_THAT(verify(), HasSubstr("`s` is within rounding"));
    job.outputs[0].array.as<float>().data()[0] *= 1.001F;
    EXPECT_THAT(verify, testing::ThrowsMessage<RuntimeError>(HasSubstr("strict_float")));
}

TEST_F(Command, ThePrintedScheduleCanBeAppended) {
    save_noise("noise.png", UInt(8), {200, 100});
    const auto print = [](const std::string& program, const char* what) {
        return succeed({"run", program, "-i", "noise.png", "-o", "out.png", "--print", what});
    };
    const std::string schedule = print(blur_example, "schedule");
    EXPECT_THAT(schedule, HasSubstr("vectorize"));
    save("p.tw", contents(blur_example) + schedule);
    EXPECT_EQ(print("p.tw", "schedule"), schedule);
    EXPECT_THAT(print("p.tw", "tree"), HasSubstr("blur"));
    EXPECT_THAT(print("p.tw", "loops"), HasSubstr("photo"));
    EXPECT_THAT(print("p.tw", "assembly"), HasSubstr("ret"));
}

TEST_F(Command, BenchMakesUpInputs) {
    save("p.tw", difference + "estimate b(x: 0..49, y: 0..39)\n");
    const std::string report = succeed({"bench", "p.tw", "--size=30x20", "-o1.npy", "--verify"});
    for (const char* part : {"verified", "a: u8[30, 20]", "b: u8[50, 40]", "f: u8[30, 20]",
                             "compile", "best", "median", "GB/s"}) {
        EXPECT_THAT(report, HasSubstr(part));
    }
    succeed({"bench", "p.tw", "--size=30x20", "-o2.npy"});
    EXPECT_EQ(contents("1.npy"), contents("2.npy"));
    EXPECT_THAT(elements<uint8_t>(read_array_file("1.npy").array), Not(Each(0)));
    EXPECT_THAT(succeed({"bench", "p.tw"}), HasSubstr("f: u8[50, 40]"));
}

TEST_F(Command, OutputsAndComponentsGoByName) {
    const std::string text = copy + "output pair(x) = {f(x, 1), f16(x) / f16(2)}\n";
    save("p.tw", text);
    EXPECT_THAT(succeed({"run", "p.tw", "-i", "a.png", "-o", "f=f.png", "pair.0=0.npy", "-o",
                         "pair.1=1.npy", "--size", "pair=3", "--size", "2x1", "--verify"}),
                HasSubstr("verified: `pair.1`"));
    EXPECT_THAT(elements<uint8_t>(read_array_file("f.png").array), ElementsAre(1, 2));
    EXPECT_THAT(elements<uint8_t>(read_array_file("0.npy").array), ElementsAre(4, 5, 6));
    EXPECT_THAT(contents("1.npy"), testing::EndsWith(std::string("\0\0\0\x38\0\x3c", 6)));

    expect_refusal(text, {"-i", "a.png"}, {"`f`, `pair.0`, `pair.1`", "-o f=out.npy"});
    expect_refusal(text, {"-i", "a.png"}, {"`pair.1`, not `pair`"}, "pair=1.npy");
    expect_refusal(text, {"-o", "pair.0=./1.npy"}, {"`f` goes to that file"}, "f=1.npy");
    expect_refusal(text, {"-o", "f=2.npy"}, {"twice"}, "f=1.npy");
    expect_refusal(text, {"--size", "g=1"}, {"--size g=1: ", "outputs are"}, "f=1.npy");
}

TEST_F(Command, UpdatesEnlargeAnOutput) {
    const std::string histogram =
        "input a: u8[x, y]\nrdom r(a)\noutput h(i) = 0\nh(i32(a(r.x, r.y)) / 2) += 1\n";
    const std::vector<int> bins = elements<int>(result_of(histogram, {"-i", "a.png", "--verify"}));
    ASSERT_EQ(bins.size(), 128);
    EXPECT_THAT(std::vector(bins.begin(), bins.begin() + 5), ElementsAre(1, 2, 2, 1, 0));
    EXPECT_THAT(elements<int>(result_of(histogram, {"-i", "a.png", "--size", "2"})),
                ElementsAre(1, 2));
}

TEST_F(Command, ArraysGetTheStridesThatTheProgramDemands) {
    const std::string text = copy + "constrain a.stride(1) = 1\nconstrain f.stride(0) = 3\n";
    EXPECT_THAT(elements<uint8_t>(result_of(text, {"-i", "a.png", "--verify"})),
                ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST_F(Command, CompileWritesALibrary) {
    save("my-copy.tw", "param gain: f32\n" + copy + "estimate f(x: 0..999, y: 0..999)\n");
    succeed({"compile", "my-copy.tw"});
    EXPECT_THAT(contents("my_copy.h"), ContainsRegex("my_copy\\([^;]*gain[^;]*a_buf[^;]*f_buf"));
    EXPECT_THAT(contents("my_copy.a"), testing::StartsWith("!<arch>"));
    succeed({"compile", "-e", "object,schedule", "my-copy.tw", "-o", "out/lib", "-f", "ns::g", "-e",
             "stmt", "--target", "x86-64-linux-avx2,x86-64-linux"});
    EXPECT_THAT(contents("out/lib/g.o"), HasSubstr("ns__g_argv"));
    EXPECT_THAT(contents("out/lib/g.stmt"), HasSubstr("for x86-64-linux-sse41"));
    EXPECT_THAT(contents("out/lib/g.schedule"), testing::StartsWith("schedule\n"));
    EXPECT_FALSE(std::filesystem::exists("out/lib/g.h"));

    const std::set<std::string> before = files_here();
    const auto error = [](const char* option, const char* value) {
        return spawn(TILEWRIGHT_COMMAND, {"compile", "my-copy.tw", option, value}).err;
    };
    EXPECT_THAT(error("--target", "host-cuda"), HasSubstr("GPU"));
    EXPECT_THAT(error("-f", "free"), HasSubstr("uses the name"));
    EXPECT_THAT(error("-o", "a.png/x"), HasSubstr("cannot make the folder"));
    EXPECT_THAT(error("-e", "money"), HasSubstr("--help"));
    EXPECT_EQ(files_here(), before);
}

using Example = InScratchDirectory;

TEST_F(Example, BlurAveragesNinePixels) {
    const auto photo = elements<uint8_t>(save_noise("in.png", UInt(8), {67, 9}));
    EXPECT_THAT(succeed({"run", blur_example, "-i", "in.png", "-o", "out.png", "--verify"}),
                HasSubstr("verified"));
    std::vector<uint8_t> expected;
    for (int i = 0; i < 67 * 9; ++i) {
        int sum = 0;
        for (int k = 0; k < 9; ++k) {
            sum += photo[std::clamp(i / 67 + k / 3 - 1, 0, 8) * 67 +
                         std::clamp(i % 67 + k % 3 - 1, 0, 66)];
        }
        expected.push_back(sum / 9);
    }
    EXPECT_EQ(elements<uint8_t>(read_array_file("out.png").array), expected);
}

TEST_F(Example, SharpenSteepensAnEdgeAndKeepsAlpha) {
    write_array_file("in.png", array_of<uint8_t>({4, 1, 2}, {64, 64, 192, 192, 9, 9, 99, 99}));
    succeed(
        {"run", sharpen_example, "-i", "in.png", "-o", "out.png", "-p", "amount=2", "--verify"});
    // The blurred row is 78, 108, 148, 178.
    EXPECT_THAT(elements<uint8_t>(read_array_file("out.png").array),
                ElementsAre(36, 0, 255, 220, 9, 9, 99, 99));
}

TEST_F(Example, TheDemoAgreesWithItsTextForm) {
    for (const std::vector<int>& sizes : {std::vector{70, 9}, std::vector{70, 9, 4}}) {
        save_noise("in.png", UInt(8), sizes);
        succeed({"demo.png", "in.png"}, TILEWRIGHT_DEMO);
        succeed({"run", sharpen_example, "-i", "in.png", "-o", "text.png"});
        EXPECT_EQ(contents("demo.png"), contents("text.png"));
    }
}

TEST_F(Example, TheDemoKeepsSixteenBits) {
    write_array_file("in.png", array_of<uint16_t>({4, 1}, {6400, 6400, 19200, 19200}));
    succeed({"out.png", "in.png"}, TILEWRIGHT_DEMO);
    EXPECT_THAT(elements<uint16_t>(read_array_file("out.png").array),
                ElementsAre(4300, 0, 25800, 21300));
}

TEST_F(Example, TheDemoSharpensItsTestCard) {
    const std::string report = succeed({"out.png"}, TILEWRIGHT_DEMO);
    for (const char* part : {"vectorize", "threads", "speed-up"}) {
        EXPECT_THAT(report, HasSubstr(part));
    }
    EXPECT_THAT(sizes_of(read_array_file("out.png").array), ElementsAre(1920, 1080, 3));

    const Outcome missing = spawn(TILEWRIGHT_DEMO, {"out.png", "absent.jpg"});
    EXPECT_EQ(missing.status, 1);
    EXPECT_THAT(missing.err, HasSubstr("absent.jpg: "));
}

TEST_F(Command, SaysWhenAnEmulatorIsTimedAndDoesNotBlameItsAbsenceOnTheSize) {
    save("p.tw", copy);
    EXPECT_THAT(succeed({"bench", "p.tw", "-i", "a.png", "--target", "arm-64-linux"}),
                HasSubstr("an emulator runs this target"));
    EXPECT_THAT(
        spawn(TILEWRIGHT_COMMAND, {"tune", "p.tw", "-i", "a.png", "--target", "host-hvx"}).err,
        HasSubstr("cannot tune for"));
    const Outcome outcome =
        spawn("/usr/bin/env", {"PATH=/nowhere", TILEWRIGHT_COMMAND, "run", "p.tw", "-i", "a.png",
                               "-o", "out.npy", "--target", "arm-64-linux"});
    EXPECT_THAT(outcome.err,
                testing::AllOf(HasSubstr("package"), testing::Not(HasSubstr("--size"))));
}

TEST_F(Command, ASizeMayBePartOfABoundedOutputButNoMore) {
    for (const std::string limit : {"bound f(x: 0..7)\n", "constrain f.extent(0) = 8\n"}) {
        for (const char* more : {"", "f(x) += 0\n", "constrain f.stride(0) = 2\n"}) {
            const std::string text = std::string("output f(x) = x\n") + more + limit;
            EXPECT_THAT(elements<int>(result_of(text, {"--size", "4", "--verify"})),
                        ElementsAre(0, 1, 2, 3));
            expect_refusal(text, {"--size", "12"},
                           {limit.starts_with("bound") ? "bounded to 0..7" : "constrained to 8"});
        }
    }
}

}  // namespace
}  // namespace tilewright::core
