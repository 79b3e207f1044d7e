// Matrix products and dense convolutions with no directives.

#include "autoschedule/autoschedule.h"
#include "driver/assembly.h"
#include "driver/staging.h"

namespace tilewright::core {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string estimate(std::string_view array, std::string_view axes, const std::vector<int>& sides) {
    std::vector<std::string> parts;
    parts.reserve(sides.size());
    for (size_t d = 0; d < sides.size(); ++d)
        parts.push_back(fmt::format("{}: 0..{}", axes[d], sides[d] - 1));
    return fmt::format("\nestimate {}({})", array, fmt::join(parts, ", "));
}

/// `definitions` give `o(x, y)` from the matrices `a` and `b` and the domain `r`.
std::string matrices(std::string_view definitions, int side = 300, std::string_view type = "f32") {
    return fmt::format(
               "input a: {0}[x, y]\ninput b: {0}[x, y]\nparam n: i32\nrdom r(0, n)\n{1}\n"
               "estimate n = {2}",
               type, definitions, side) +
           estimate("a", "xy", {side, side}) + estimate("b", "xy", {side, side}) +
           estimate("o", "xy", {side, side});
}

const std::string plain = "output o(x, y) = sum(a(r, y) * b(x, r))";

std::vector<std::string> products() {
    return {
        matrices(plain, 48),
        matrices(plain, 2000),
        matrices(plain, 500, "f64"),
        matrices(plain, 300, "i32"),
        "constant " + matrices("output o(x, y) = sum(b(r, y) * a(x, r))"),
        matrices("output o(x, y) = sum(a(y, r) * b(x, r))", 1024),
        matrices("output o(x, y) = sum(a(r, y) * b(r, x))"),
        matrices("output o(x, y) = sum(b(r, x) * a(y, r))"),
        matrices("output o(x, y) = sum(a(r, y) * a(r, x)) + b(x, y)"),
        matrices("output o(x, y) = b(x, y)\no(x, y) -= a(r, y) * b(x, r)"),
        matrices(
            "output o(x, y) = 0.0\no(x, y) += a(r, y) * b(x, r)\no(x, y) = max(o(x, y), 9000.0)"),
        matrices("p(x, y) = max(a(x, y), 9.0)\nq(x, y) = p(y, x)\noutput o(x, y) = q(x, y)\no(x, "
                 "y) += q(y, r) * b(x, r)"),
        matrices("p(k, x, y) = a(k, y) * b(x, k)\noutput o(x, y) = sum(p(r, x, y))"),
        matrices("output o(x, y) = minimum(a(r, y) + b(x, r))"),
        matrices("t(x, y) = sum(a(r, y) * b(x, r))\noutput o(x, y) = max(t(y, x) - a(0, x), 0.0)"),
        matrices("p(x, y) = max(a(x, y), 9.0)\nq(x, y) = b(y, x)\noutput o(x, y) = sum(p(r, y) * "
                 "q(x, r))"),
        matrices("t(x, y) = sum(a(r, y) * b(x, r))\noutput o(x, y) = sum(t(r, y) * b(x, r))", 300,
                 "i32"),
    };
}

std::string convolution(bool is_channels_last, std::string_view x, std::string_view y, int side,
                        std::string_view channel = "r.z", std::string_view weights = "input") {
    const auto ordered = [&](std::string_view c, std::string_view i, std::string_view j) {
        return is_channels_last ? fmt::format("{}, {}, {}", c, i, j)
                                : fmt::format("{}, {}, {}", i, j, c);
    };
    return fmt::format(
               "input a: f32[x, y, z]\n{} w: f32[x, y, z, w]\nrdom r(0, 3, 0, 3, 0, 6)\n"
               "p(x, y, z) = select({} < 0, 0.0, a({}))\n"
               "output o({}) = max(sum(p({}) * w({})) - 500000.0, 0.0)",
               weights, is_channels_last ? "y" : "x",
               is_channels_last ? "x, max(y, 0), z" : "max(x, 0), y, z", ordered("c", "x", "y"),
               ordered(channel, x, y), is_channels_last ? "c, r.z, r.x, r.y" : "r.x, r.y, r.z, c") +
           estimate("w", "xyzw",
                    is_channels_last ? std::vector{64, 6, 3, 3} : std::vector{3, 3, 6, 64}) +
           (is_channels_last ? estimate("o", "cxy", {64, side, side})
                             : estimate("o", "xyc", {side, side, 64}));
}

std::vector<std::string> convolutions() {
    std::vector<std::string> all;
    for (const bool last : {true, false}) {
        all.push_back(convolution(last, "x + r.x - 1", "y + r.y - 1", 56));
        all.push_back(convolution(last, "x + r.x - 1", "y + r.y - 1", 7, "r.z", "constant input"));
        all.push_back(convolution(last, "2 * x + 3 * r.x - 3", "2 * y + r.y", 14));
        all.push_back(convolution(last, "x + r.x - 1", "y + r.y", 28, "c / 16 * 6 + r.z"));
    }
    return all;
}

/// A program that is scheduled and lowered for a machine, whatever this computer is.
struct Planned {
    explicit Planned(const std::string& text, const std::string& name = "desktop-8-avx2")
        : machine(find_machine(name)) {
        const Target target(machine.vector_bytes == 64 ? "x86-64-linux-avx512"
                                                       : "x86-64-linux-avx2");
        const Source source = parse_text(text, "test.tw");
        program = rewrite_for(source.program, target);
        plan = autoschedule(StageGraph(program), expected_sizes(program, nullptr), machine,
                            source.directives);
        LoweringOptions options = lowering_options(program, target, machine);
        std::ranges::fill(options.inner_strides, 1);
        lowered = lower_scheduled(program, plan.directives, {}, options);
    }

    bool has_register_tiles() const {
        return plan.groups.back().reason.find("is a contraction") != std::string::npos;
    }

    Machine machine;
    Program program;
    Plan plan;
    Lowered lowered;
};

class Products : public OnEachTarget {};

INSTANTIATE_TEST_SUITE_P(, Products, each_target(), target_name);

TEST_P(Products, AreRightAtEverySizeHoweverTheyAreSpelt) {
    for (const std::string& text : products()) EXPECT_TRUE(agrees_at_every_size(text, target));
}

TEST_P(Products, ConvolutionsAreRightAtEverySize) {
    for (const std::string& text : convolutions()) EXPECT_TRUE(agrees_at_every_size(text, target));
}

TEST(ProductSchedules, RecogniseEachSpellingAndFuseTheLastStore) {
    for (const auto& texts : {products(), convolutions()}) {
        for (const std::string& text : texts) {
            const Planned planned(text);
            EXPECT_TRUE(planned.has_register_tiles()) << text;
            EXPECT_EQ(planned.plan.groups.back().stages.front().str(), "o") << text;
        }
    }
}

TEST(ProductSchedules, PackNoMoreThanTheCacheHoldsAtAnySize) {
    for (const char* machine : {"laptop-2-avx2", "server-24-avx512"}) {
        for (const char* term : {"a(r, y) * b(x, r)", "a(y, r) * b(r, x)"}) {
            const Planned planned(matrices(fmt::format("output o(x, y) = sum({})", term), 4096),
                                  machine);
            int copies = 0;
            for (const StagingNote& note : planned.lowered.loops.staging_notes) {
                if (note.array.empty()) continue;
                ++copies;
                EXPECT_LE(static_cast<double>(note.bytes->range.hi),
                          planned.machine.caches[1].capacity);
            }
            EXPECT_GT(copies, 0);
        }
    }
}

TEST(ProductSchedules, PackConstantWeightsOnce) {
    const std::string text = matrices("output o(x, y) = sum(b(r, y) * a(x, r))");
    EXPECT_EQ(Planned("constant " + text).lowered.loops.kept.size(), 1);
    EXPECT_EQ(Planned(text).lowered.loops.kept.size(), 0);
}

TEST(ProductSchedules, FillTheMultipliersWithoutSpilling) {
    if (!get_host_target().has_feature(Target::AVX2)) GTEST_SKIP() << "this machine has no AVX2";
    for (const std::string& text : {matrices(plain, 2000), convolutions().front()}) {
        const Executable executable(parse_text(text, "test.tw").program, {},
                                    Target("x86-64-linux-avx2"),
                                    {.machine = find_machine("desktop-8-avx2")});
        const std::vector<std::string> loops = vector_loops(executable.assembly(), "vfmadd");
        ASSERT_FALSE(loops.empty());
        // Two multipliers that each take four cycles.
        EXPECT_GE(occurrences(loops.front(), "vfmadd"), 8) << loops.front();
        EXPECT_THAT(loops.front(), Not(testing::ContainsRegex("%ymm[0-9]+, -?[0-9]*\\(")));
    }
}

TEST(ProductSchedules, KeepTheOrderOfAStrictSum) {
    EXPECT_TRUE(agrees_at_every_size(
        "input a: f32[x, y, z]\ninput b: f32[x, y, z]\nrdom r(0, 700, 0, 2)\noutput o(x, y) = 0.0\n"
        "o(x, y) = strict_float(o(x, y) + a(r.x, r.y, y) * b(x, r.x, r.y) * 0.1)" +
        estimate("o", "xy", {1000, 1000})));
}

TEST(ProductSchedules, LeaveShortSumsAndYourOwnDirectives) {
    EXPECT_FALSE(Planned(matrices(plain, 3)).has_register_tiles());
    const std::string sum = matrices("output o(x, y) = 0.0\no(x, y) += a(r, y) * b(x, r)");
    EXPECT_FALSE(Planned(scheduled(sum, "o.update(0).parallel(y)")).has_register_tiles());
}

TEST(ProductSchedules, LeaveAFilterBankToBeFusedWithItsReader) {
    const Planned planned(R"(input a: f32[x, y]
input w: f32[c, x, y]
rdom r(0, 3, 0, 3)
bank(x, y, c) = sum(a(x + r.x, y + r.y) * w(c, r.x, r.y))
output o(x, y) = max(bank(x, y, 0), bank(x, y, 1)) + max(bank(x, y, 2), bank(x, y, 3)))" +
                          estimate("o", "xy", {4000, 3000}));
    EXPECT_EQ(planned.plan.groups.size(), 1);
}

TEST(ProductSchedules, LayVectorsAlongAFewLongRows) {
    const auto covariance = [](int rows) {
        return Planned(
            "input a: f32[k, y]\nrdom r(0, 1000000)\noutput o(x, y) = sum(a(r, x) * a(r, y))" +
            estimate("o", "xy", {rows, rows}));
    };
    EXPECT_FALSE(covariance(2).has_register_tiles());
    EXPECT_TRUE(covariance(16).has_register_tiles());
}

TEST(ProductSchedules, DoNotTailorAColourMatrixToOneSizeOfImage) {
    const Planned planned(R"(input a: f32[x, y, c]
input m: f32[k, c]
rdom r(0, 3)
output o(x, y, c) = sum(a(x, y, r) * m(r, c)))" +
                          estimate("o", "xyc", {600, 400, 3}));
    EXPECT_FALSE(planned.plan.is_tailored);
    EXPECT_TRUE(Planned(matrices(plain, 3)).plan.is_tailored);
}

TEST(ProductSchedules, ReadBackAsTheyArePrinted) {
    for (const std::string& text : {matrices(plain, 2000), convolutions()[3], convolutions()[5]}) {
        const std::string schedule = print_directives(Planned(text).plan.directives);
        EXPECT_THAT(schedule, HasSubstr(".pad("));
        EXPECT_EQ(print_directives(parse_text(scheduled(text, schedule), "test.tw").directives),
                  schedule);
    }
}

TEST(ProductSchedules, FollowTheSizesOfCallsUntilThereAreMany) {
    const Source source = parse_text(
        "input a: f32[x, y]\ninput b: f32[x, y]\nrdom r(0, a.extent(0))\n" + plain, "test.tw");
    const Executable executable(source.program, {}, get_host_target());
    const auto seconds_to_compile = [&](int columns, int rows) {
        const Buffer<float> a(32, rows);
        const Buffer<float> b(columns, 32);
        const Buffer<float> o(columns, rows);
        const Arguments call{{a.raw_buffer(), b.raw_buffer()}, {}, {o.raw_buffer()}};
        return executable.compile(&call).seconds;
    };
    // The time that a version took to compile tells it from the others.
    std::set<double> versions;
    for (const int rows : {100, 200, 400, 800}) {
        for (const int columns : {100, 200}) versions.insert(seconds_to_compile(columns, rows));
    }
    EXPECT_EQ(versions.size(), 8);
    EXPECT_TRUE(versions.contains(seconds_to_compile(300, 150)));
    EXPECT_FALSE(versions.contains(seconds_to_compile(40, 40)));
}

TEST(ProductSchedules, OfferOtherBlockingsToTune) {
    const Planned planned(matrices(plain, 1000));
    std::set<std::string> schedules;
    for (const Plan& plan : finalists(StageGraph(planned.program),
                                      expected_sizes(planned.program, nullptr), planned.machine, 5))
        schedules.insert(print_directives(plan.directives));
    EXPECT_EQ(schedules.size(), 5);
}

}  // namespace
}  // namespace tilewright::core
