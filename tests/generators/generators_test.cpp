#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "Halide.h"
#include "develop.h"
#include "develop_automatic.h"
#include "shrink_tent.h"
#include "survey.h"

namespace {

std::vector<std::string>& registered_functions() {
    static std::vector<std::string> names;
    return names;
}

}  // namespace

extern "C" void halide_register_argv_and_metadata(int (* /*call*/)(void**),
                                                  const halide_filter_metadata_t* metadata,
                                                  const char* const* /*extra*/) {
    registered_functions().emplace_back(metadata->name);
}

namespace tilewright {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using testing::UnorderedElementsAre;

template <typename T>
using Plain = Halide::Runtime::Buffer<T>;

#define EXPECT_REFUSED(statement, words) \
    EXPECT_THAT([&] { statement; }, ThrowsMessage<Error>(HasSubstr(words)))

template <typename T>
Plain<T> noise(int seed, int limit, const std::vector<int>& sizes) {
    Plain<T> buffer(sizes);
    unsigned state = seed;
    buffer.for_each_value([&](T& value) {
        state = state * 1664525 + 1013904223;
        value = static_cast<T>((state >> 12) % limit);
    });
    return buffer;
}

template <typename T>
void check_developed(const Plain<uint16_t>& raw, const Plain<T>& picture) {
    picture.for_each_element([&](int x, int y, int c) {
        int total = 0;
        for (const int i : {x - 2, x + 2}) {
            for (const int j : {y - 1, y + 1}) {
                total += raw(std::clamp(2 * i + c % 2, 0, raw.width() - 1),
                             std::clamp(2 * j + c / 2, 0, raw.height() - 1));
            }
        }
        const int level = std::clamp(total / 4 - 25, 0, 1023);
        ASSERT_EQ(picture(x, y, c), std::min(level * 3 / 2 / 4, 255)) << x << " " << y << " " << c;
    });
}

TEST(Libraries, AComposedGeneratorIsRightUnderBothSchedules) {
    for (const auto& [width, height] : {std::pair{1, 1}, {37, 19}, {130, 9}}) {
        Plain<uint16_t> raw = noise<uint16_t>(1, 1200, {2 * width, 2 * height});
        Plain<uint8_t> manual(width, height, 4);
        Plain<uint16_t> automatic(width, height, 4);
        ASSERT_EQ(develop(raw, 1.5f, 25, 0, manual), 0);
        ASSERT_EQ(develop_automatic(raw, 1.5f, 25, 0, automatic), 0);
        check_developed(raw, manual);
        check_developed(raw, automatic);
    }
}

TEST(Libraries, AScalarOutOfItsRangeIsRefused) {
    Plain<uint16_t> raw = noise<uint16_t>(1, 1200, {8, 8});
    Plain<uint8_t> picture(4, 4, 4);
    EXPECT_NE(develop(raw, 9.0f, 25, 0, picture), 0);
}

TEST(Libraries, AnAliasForSeveralTargetsHoldsItsWeights) {
    Plain<uint8_t> input = noise<uint8_t>(2, 256, {100, 5, 3});
    for (Plain<uint8_t> output :
         {Plain<uint8_t>(34, 5, 3), Plain<uint8_t>::make_interleaved(34, 5, 3)}) {
        ASSERT_EQ(apps::tent(input, output), 0);
        output.for_each_element([&](int x, int y, int c) {
            int total = 0;
            for (int i = 0; i < 5 && 3 * x + i < 100; ++i)
                total += std::min(i + 1, 5 - i) * input(3 * x + i, y, c);
            ASSERT_EQ(output(x, y, c), (2 * total + 9) / 18);
        });
    }
}

TEST(Libraries, ArraysTuplesAndAddedPortsAreArgumentsInOrder) {
    std::vector<Plain<uint8_t>> in;
    for (const int seed : {3, 4, 5}) in.push_back(noise<uint8_t>(seed, 256, {14, 5}));
    Plain<uint8_t> mask = noise<uint8_t>(6, 3, {14, 5});
    Plain<int> offsets = noise<int>(7, 50, {5});
    Plain<int> even(7, 5), odd(7, 5);
    const auto scalar = [] { return Plain<int>::make_scalar(); };
    Plain<int> peak_x = scalar(), peak_y = scalar(), peak = scalar(), over = scalar();
    Plain<uint32_t> counts(4);
    const auto run = [&](int second_weight) {
        return survey(in[0], in[1], in[2], 2, second_weight, offsets, 900, mask, even, odd, peak_x,
                      peak_y, peak, over, counts);
    };
    EXPECT_NE(run(2), 0);
    ASSERT_EQ(run(3), 0);

    const auto blend = [&](int x, int y) {
        return mask(x, y) == 0 ? 0
                               : offsets(y) + 2 * in[0](x, y) + 3 * in[1](x, y) + 2 * in[2](x, y);
    };
    int highest = 0, above = 0;
    uint32_t bins[4] = {};
    mask.for_each_element([&](int x, int y) {
        EXPECT_EQ((x % 2 == 0 ? even : odd)(x / 2, y), blend(x, y));
        highest = std::max(highest, blend(x, y));
        above += blend(x, y) > 900;
        ++bins[blend(x, y) % 4];
    });
    EXPECT_EQ(peak(), highest);
    EXPECT_EQ(blend(peak_x(), peak_y()), highest);
    EXPECT_EQ(over(), above);
    EXPECT_THAT(bins, ElementsAre(counts(0), counts(1), counts(2), counts(3)));
    EXPECT_THAT(registered_functions(), ElementsAre("survey"));
}

TEST(Generators, BecomeCallables) {
    const Callable shrink = create_callable_from_generator(
        get_host_target(), "shrink", {{"input.type", "float32"}, {"schedule", "tiles"}});
    Buffer<float> input(18, 3, 1), output(9, 3, 1);
    input.fill([](int x, int y, int /*c*/) { return x + 100 * y; });
    ASSERT_EQ(shrink(input, output), 0);
    EXPECT_EQ(output(8, 2, 0), 216.5f);
}

class Mix : public Generator<Mix> {
public:
    GeneratorParam<int> shift{"shift", 0, -3, 3};
    Input<Buffer<>> base{"base"};
    Input<Func[]> layers{"layers", 1};
    Input<uint8_t> gain{"gain"};
    Output<Buffer<uint8_t, 1>> mixed{"mixed"};

    void generate() {
        const Var x;
        Expr total = base(x + shift);
        for (const Func& layer : layers) total += layer(x);
        mixed(x) = total * gain;
    }
};

class Composition : public testing::Test {
protected:
    Composition() {
        ramp(x) = cast<uint8_t>(x);
        table.fill([](int i) { return 10 * i; });
    }

    GeneratorContext context{get_host_target()};
    Var x;
    Func ramp{"ramp"};
    Buffer<uint8_t> table{8};
    std::vector<Func> layers{ramp, ramp};
};

TEST_F(Composition, TakesBuffersFuncsAndNumbers) {
    const auto mix = context.create<Mix>();
    mix->set_generatorparam_value("shift", "+2");
    mix->apply(table, layers, 3);
    EXPECT_EQ(mix->base.type(), UInt(8));
    EXPECT_EQ(Buffer<uint8_t>(mix->realize({4}))(3), (50 + 3 + 3) * 3);

    const auto again = context.apply<Mix>(mix->base, std::vector<Func>{mix->mixed}, mix->gain);
    EXPECT_EQ(Buffer<uint8_t>(again->mixed.realize({4}))(1), uint8_t((10 + 96) * 3));
}

TEST_F(Composition, RefusesWhatDoesNotFit) {
    EXPECT_REFUSED(context.apply<Mix>(table, 3), "takes 3 inputs (base, layers, gain)");
    EXPECT_REFUSED(context.apply<Mix>(ramp, layers, 3), "declare it as Input<Func>");
    EXPECT_REFUSED(context.apply<Mix>(table, layers, x),
                   "`gain` is declared as u8, but is given i32");
    EXPECT_REFUSED(context.apply<Mix>(table, layers, 256), "256");
    EXPECT_REFUSED(context.apply<Mix>(table, layers, ramp), "`gain` is a scalar");
    EXPECT_REFUSED(context.apply<Mix>(table, Func("empty"), 3), "`empty`, which has no definition");
    EXPECT_REFUSED(context.apply<Mix>(table, Buffer<uint8_t>(2, 2), 3), "with 1 dimensions");

    const auto mix = context.apply<Mix>(table, layers, 3);
    EXPECT_REFUSED(mix->shift.set(1), "set it before apply()");
    EXPECT_REFUSED(mix->apply(table, layers, 3), "applied twice");
    EXPECT_REFUSED(mix->add_input<int>("late"), "add it in configure()");
    EXPECT_REFUSED(Mix().apply(table, layers, 3), "GeneratorContext::create");
}

struct Twins : Generator<Twins> {
    Input<int> first{"same"};
    Output<int> second{"same"};
    void generate() {}
};
struct Idle : Generator<Idle> {
    Output<Func> result{"result"};
    void generate() {}
};
struct Mistyped : Generator<Mistyped> {
    Output<Buffer<float, 1>> result{"result"};
    void generate() {
        const Var x;
        result = lambda(x, x);
    }
};

TEST_F(Composition, RefusesFaultyGenerators) {
    EXPECT_REFUSED(context.create<Twins>(), "`same` already names a member");
    EXPECT_REFUSED(context.apply<Idle>(), "the output `result` has no definition");
    EXPECT_REFUSED(context.apply<Mistyped>(), "declared as f32, but is given i32");
}

TEST(GeneratorParams, ActAsTheirValues) {
    const GeneratorParam<int> n{"n", 3}, m{"m", 4};
    const GeneratorParam<float> half{"half", 0.5f};
    const GeneratorParam<bool> yes{"yes", true};
    const GeneratorParam<std::string> word{"word", "box"};
    EXPECT_EQ(n + m * 2 - (1 << n) + -n + m % n, 1);
    EXPECT_EQ(n * half + 1.0 / m, 1.75);
    EXPECT_EQ(min(n, 2) + max(1, m) + max(n, m), 10);
    EXPECT_TRUE(n < m && yes && !(!yes) && n != 4 && word == "box" && "tent" != word);
    EXPECT_EQ((std::ostringstream() << n << word).str(), "3box");

    const Expr byte = cast<uint8_t>(Var()), whole = n;
    EXPECT_EQ(whole.type(), Int(32));
    for (const Expr& e :
         {byte + n, n * byte, min(byte, n), clamp(byte, n, m), select(yes, byte, n)})
        EXPECT_EQ(e.type(), UInt(8));
    EXPECT_EQ((byte * half).type(), Float(32));
    EXPECT_EQ((yes && byte > n).type(), Bool());
}

class Command : public testing::Test {
protected:
    void TearDown() override { std::filesystem::remove_all(folder); }

    int run(const std::string& line) {
        std::vector<std::string> words = {"generator", "-o", folder};
        std::istringstream text(line);
        for (std::string word; text >> word;) words.push_back(word);
        std::vector<char*> argv;
        argv.reserve(words.size());
        for (std::string& word : words) argv.push_back(word.data());
        testing::internal::CaptureStderr();
        const int status =
            Halide::Internal::generate_filter_main(static_cast<int>(argv.size()), argv.data());
        errors = testing::internal::GetCapturedStderr();
        return status;
    }

    std::vector<std::string> files() const {
        std::vector<std::string> names;
        if (!std::filesystem::exists(folder)) return names;
        for (const auto& entry : std::filesystem::directory_iterator(folder))
            names.push_back(entry.path().filename());
        return names;
    }

    std::string read(const std::string& name) const {
        return (std::ostringstream() << std::ifstream(folder + name).rdbuf()).str();
    }

    const std::string folder =
        testing::TempDir() + "tw generated " + std::to_string(getpid()) + "/";
    std::string errors;
};

TEST_F(Command, WritesALibraryByDefault) {
    ASSERT_EQ(run("-g shrink_bytes -f a::b -t 600 -d 0 -p libplugin.so target=host-no_runtime"), 0)
        << errors;
    EXPECT_THAT(files(), UnorderedElementsAre("b.a", "b.h", "b.registration.cpp"));
    EXPECT_THAT(read("b.h"), AllOf(HasSubstr("namespace a"), HasSubstr("int b(")));
}

TEST_F(Command, WritesEachKindThatIsAskedFor) {
    ASSERT_EQ(run("-g shrink_bytes -n s -e o,h,assembly,llvm_assembly,stmt,stmt_html,schedule,"
                  "c_source target=host autoscheduler=Adams2019 schedule=tiles factor=5"),
              0)
        << errors;
    EXPECT_THAT(files(), UnorderedElementsAre("s.o", "s.h", "s.s", "s.ll", "s.stmt", "s.stmt.html",
                                              "s.schedule.h", "s.halide_generated.cpp"));
    EXPECT_THAT(read("s.s"), HasSubstr("shrink_bytes_argv"));
    EXPECT_THAT(read("s.stmt.html"), HasSubstr("total"));
    EXPECT_THAT(read("s.schedule.h"), AllOf(HasSubstr("compute_at(output, x)"), HasSubstr(", 5")));
    EXPECT_THAT(read("s.schedule.h"), HasSubstr("assumes that `output` is 2048 x 2048 x 3"));
}

TEST_F(Command, FillsInTheScheduleForAMachine) {
    const std::string command = "-g shrink_bytes -n s -e schedule target=host";
    ASSERT_EQ(run(command), 0) << errors;
    const std::string own = read("s.schedule.h");
    EXPECT_THAT(own, testing::Not(HasSubstr("assumes")));
    ASSERT_EQ(run(command + " autoscheduler=any autoscheduler.machine=server-64-avx2"), 0)
        << errors;
    EXPECT_THAT(read("s.schedule.h"), AllOf(HasSubstr("compute_at(output, y)"), testing::Ne(own)));
    EXPECT_EQ(run(command + " autoscheduler=any autoscheduler.machine=abacus"), 1);
    EXPECT_THAT(errors, HasSubstr("unknown machine `abacus`"));
}

TEST_F(Command, WritesTheRuntimeAlone) {
    ASSERT_EQ(run("-r runtime target=host"), 0) << errors;
    EXPECT_THAT(files(), ElementsAre("runtime.a"));
}

TEST_F(Command, SaysWhatIsWrongAndWritesNothing) {
    const std::string shrink = "-g shrink_bytes target=host ";
    const std::pair<std::string, const char*> cases[] = {
        {"-g blur target=host", "the generators are: develop, shrink, shrink_bytes, survey"},
        {"target=host", "no generator is chosen"},
        {"-g shrink", "give a target"},
        {"-g shrink target=host", "input.type=uint8"},
        {"-g survey target=host", "pictures.size=2"},
        {"-g develop target=host-cuda", "cuda"},
        {shrink + "fator=2", "it has: target, kernel, schedule, factor, rounds, input.type"},
        {shrink + "factor=17", "from 1 to 16"},
        {shrink + "factor=2.5", "not a number of type i32"},
        {shrink + "factor=", "not a number"},
        {shrink + "factor=+-2", "not a number"},
        {shrink + "rounds=yes", "one of: true, false"},
        {shrink + "kernel=cubic", "one of: box, nearest, tent"},
        {shrink + "kernel=tent factor=1", "a tent needs a factor over 1"},
        {shrink + "input.type=byte", "the types are: bool, int8"},
        {shrink + "input.dim=2", "declared with 3 dimensions"},
        {shrink + "input.dim=-1", "not a count"},
        {shrink + "output.type=float32", "f32"},
        {shrink + "-e c_header,cpp_stub", "cannot emit `cpp_stub`"},
        {shrink + "-f 3d", "3d"},
        {shrink + "-d 1", "gradients"},
        {shrink + "-t soon", "whole number"},
        {shrink + "-x 1", "no option `-x`"},
        {shrink + "-n", "needs a value"},
        {shrink + "stray", "neither an option nor NAME=VALUE"},
    };
    for (const auto& [line, words] : cases) {
        EXPECT_EQ(run(line), 1) << line;
        EXPECT_THAT(errors, HasSubstr(words)) << line;
        EXPECT_THAT(files(), ElementsAre()) << line;
    }
}

TEST_F(Command, PipelinesCompileToFilesToo) {
    std::filesystem::create_directories(folder);
    const ImageParam input(UInt(8), 1, "input"), spare(Float(32), 2, "spare");
    const Param<uint8_t> step("step");
    const Var x("x");
    Func brighter("brighter");
    brighter(x) = input(x) + step;
    brighter.set_estimates({{0, 1000}});

    EXPECT_REFUSED(brighter.compile_to_file(folder + "f", {input}), "step");
    EXPECT_REFUSED(brighter.compile_to_file(folder + "f", {input, step, step}), "step");
    EXPECT_REFUSED(brighter.compile_to_header(folder + "no/f.h", {input, step}), "cannot write");
    EXPECT_REFUSED(
        brighter.compile_to({{OutputFileType::bitcode, folder + "f"}}, {input, step}, ""),
        "cannot emit");
    EXPECT_THAT(files(), ElementsAre());

    brighter.compile_to_file(folder + "f", {step, spare, input});
    Pipeline(brighter).compile_to_static_library(folder + "g", {input, step}, "named");
    brighter.compile_to_multitarget_static_library(
        folder + "m", {input, step}, {Target("x86-64-linux-avx2"), Target("x86-64-linux")});
    brighter.compile_to_lowered_stmt(folder + "loops", {});
    EXPECT_THAT(files(), UnorderedElementsAre("f.o", "f.h", "g.a", "g.h", "m.a", "m.h", "loops"));
    EXPECT_THAT(read("f.h"), testing::ContainsRegex("int brighter\\(.*step_.*spare_.*input_"));
    EXPECT_THAT(read("g.h"), HasSubstr("int named("));
}

}  // namespace
}  // namespace tilewright
