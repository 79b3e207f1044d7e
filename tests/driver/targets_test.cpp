// AArch64 and Hexagon: their instructions, and their results under qemu-user.
#include "driver/assembly.h"
#include "driver/explain.h"
#include "driver/harness.h"

namespace tilewright::core {
namespace {

using testing::HasSubstr;
using testing::Not;

const Target arm("arm-64-linux-arm_dot_prod");
const Target hexagon("hexagon-32-noos-hvx");

std::string one_stage(const std::string& type, const std::string& value, int lanes) {
    return fmt::format(
        "input a: {}[x, y]\nw(x, y) = i32(a(x, y))\noutput o(x, y) = {}\n"
        "schedule\n  o.vectorize(x, {})",
        type, value, lanes);
}

Buffer<> noise_of(const std::string& type, int width, int height) {
    if (type == "u8") return with_noise(Buffer<uint8_t>(width, height));
    if (type == "i16") return with_noise(Buffer<int16_t>(width, height));
    return with_noise(Buffer<uint16_t>(width, height));
}

struct Selection {
    const char* name;
    const char* type;
    const char* value;
    Type result;
    const char* on_arm;
    const char* on_hexagon;
};

const char* const scaled_product = "i16(clamp((w(x, y) * w(x, y + 1)) >> 12, -32768, 32767))";

const Selection selections[] = {
    {"RoundingNarrow", "u8", "u8(clamp((w(x, y) * 40 - w(x + 1, y) + 8) >> 4, 0, 255))", UInt(8),
     "sqrshrun", ":rnd:sat"},
    {"SaturatingNarrow", "i16", "u8(clamp(a(x, y), 0, 255))", UInt(8), "sqxtun", "vsat("},
    {"SaturatingSum", "u8", "u8(min(w(x, y) + w(x, y + 1), 255))", UInt(8), "uqadd", ".ub):sat"},
    {"Average", "u8", "u8((w(x, y) + w(x, y + 1) + 1) >> 1)", UInt(8), "urhadd", "vavg("},
    {"Distance", "u16", "absd(a(x, y), a(x, y + 1))", UInt(16), "uabd", "vabsdiff("},
    {"PairsAlongARow", "u8", "u8((w(x, y) * 5 + w(x + 1, y) * 6 + w(x + 2, y) * 5) >> 4)", UInt(8),
     "umlal", "vdmpy("},
    {"ThreeTaps", "u8", "u8((w(x, y) * 3 + w(x + 1, y) * 4 + w(x + 2, y)) >> 3)", UInt(8), "umlal",
     "vtmpy("},
    {"ThreeWideTaps", "i16", "i16((w(x, y) * -3 + w(x + 1, y) * 6 + w(x + 2, y)) >> 4)", Int(16),
     "smlal", "vtmpy("},
    {"PairsOfRows", "u8", "u8((w(x, y) * 7 + w(x, y + 1) * 9) >> 4)", UInt(8), "umlal", "vmpa("},
    {"Halving", "u8", "u8((w(2 * x, y) + w(2 * x + 1, y) * 3) >> 2)", UInt(8), "ld2", "vdmpy("},
    {"Doubling", "u8", "select(x % 2 == 0, a(x / 2, y), ~a(x / 2, y + 1))", UInt(8), "st2",
     "vshuff("},
    {"RoundedTerm", "u8", "u8((((w(x, y) * 9 + w(x, y + 1) * 7 + 8) >> 4) - w(x, y + 2)) >> 2)",
     UInt(8), "sqrshrun", ":rnd:sat"},
    {"ClampedTerm", "u8", "u8((clamp(w(x, y) * 3 - w(x, y + 1) * 2, 0, 255) + w(x, y + 2)) >> 1)",
     UInt(8), "sqxtun", "vsat("},
    {"ThreeRows", "u8", "u8((w(x, y) * 7 + w(x, y + 1) * 6 - w(x, y + 2) * 3) >> 4)", UInt(8),
     "umlal", "+= vmpy("},
    {"ScaledProduct", "i16", scaled_product, Int(16), "sqshrn", "vasr("},
    {"Quotient", "u16", "a(x, y) / 3", UInt(16), "umull", "vshuffo("},
};

class Selects : public testing::TestWithParam<Selection> {};

TEST_P(Selects, ItsInstructionAndGivesTheInterpretersBits) {
    const auto& [name, type, value, result, on_arm, on_hexagon] = GetParam();
    for (const auto& [target, lanes, instruction] :
         {std::tuple(arm, 16, on_arm), {hexagon, 128, on_hexagon}}) {
        const Compiled program(one_stage(type, value, lanes), target);
        EXPECT_THAT(program.assembly(), HasSubstr(instruction)) << target.to_string();
        for (const int width : {5, 384, 421})
            EXPECT_TRUE(
                program.agrees({noise_of(type, (2 * width) + 2, 5)}, Buffer<>(result, {width, 3})));
    }
}

INSTANTIATE_TEST_SUITE_P(Targets, Selects, testing::ValuesIn(selections),
                         [](const auto& info) { return std::string(info.param.name); });

TEST(Hexagon, KeepsEveryLaneOfASaturatedProductAndOfAThirdRateRead) {
    const Buffer<uint8_t> ramp = Buffer<uint8_t>(768, 1).fill([](const int* x) { return *x; });
    for (const int lanes : {32, 64, 128, 256}) {
        const Compiled product(one_stage("u8", "u8(min(200 * u16(a(x, y)), 255))", lanes), hexagon);
        EXPECT_TRUE(follows(product.run({ramp}, Buffer<uint8_t>(256, 1)),
                            [](const int* x) { return std::min(200 * *x, 255); }));
        const Compiled thirds(one_stage("u8", "a(3 * x + 1, y)", lanes), hexagon);
        EXPECT_TRUE(follows(thirds.run({ramp}, Buffer<uint8_t>(256, 1)),
                            [](const int* x) { return (3 * *x) + 1; }));
    }
}

TEST(Hexagon, ClampsAScaledProductUnderLlvmAlone) {
    const Compiled program(one_stage("i16", scaled_product, 64),
                           hexagon.with_feature(Target::GenericVectors));
    EXPECT_TRUE(program.agrees({noise_of("i16", 256, 3)}, Buffer<int16_t>(256, 2)));
}

TEST(Hexagon, ReadsARowOnceInAlignedBlocksAndMovesNoLanes) {
    const std::string assembly =
        Compiled(one_stage("u8", "u8((w(x, y) + 2 * w(x + 1, y) + w(x + 2, y)) >> 2)", 128),
                 hexagon)
            .assembly();
    const size_t end = assembly.find(":endloop0", assembly.find("vlalign("));
    ASSERT_NE(end, std::string::npos);
    const size_t start = assembly.rfind(".LBB", end);
    const std::string loop = assembly.substr(start, end - start);
    EXPECT_EQ(occurrences(loop, "= vmem("), 1) << loop;
    EXPECT_EQ(occurrences(loop, "= vmemu("), 0) << loop;
    EXPECT_THAT(assembly, Not(testing::ContainsRegex("vshuff|vdeal|vpack|vunpack")));
}

TEST(Hexagon, StoresWholeBlocksInTheRowsThatAreAligned) {
    const Compiled program(one_stage("u8", "a(x, y) + a(x, y + 1)", 128), hexagon);
    EXPECT_THAT(program.assembly(),
                testing::ContainsRegex(R"(vmem\(r[0-9]+[^)]*\) = v[0-9]+\.new)"));
    // Every row is aligned, every second, or the first alone.
    for (const int width : {512, 576, 513})
        EXPECT_TRUE(program.agrees({noise_of("u8", width, 5)}, Buffer<uint8_t>(width, 4)));
}

TEST(Arm, LoadsAndStoresTwoVectorsAtOnce) {
    const Compiled program(one_stage("u8", "a(x, y) + a(x, y + 1)", 16), arm);
    EXPECT_THAT(program.assembly(), testing::AllOf(HasSubstr("ldp\tq"), HasSubstr("stp\tq")));
    for (const int width : {15, 16, 17, 32, 33, 48, 63})
        EXPECT_TRUE(program.agrees({noise_of("u8", width, 3)}, Buffer<uint8_t>(width, 2)));
}

TEST(Targets, SearchATableInRegisters) {
    for (const char* entry : {"u8(i * i + 3)", "i16(i * i - 999)"}) {
        const std::string text = fmt::format(
            "input a: u8[x]\ntable(i) = {}\noutput o(x) = i16(table(a(x)))\n"
            "schedule\n  table.compute_root()\n  o.vectorize(x, 128)",
            entry);
        for (const auto& [target, instruction] : {std::pair(arm, "tbx"), {hexagon, "vlut32"}}) {
            const Compiled program(text, target);
            if (target == hexagon || *entry == 'u')
                EXPECT_THAT(program.assembly(), HasSubstr(instruction));
            EXPECT_TRUE(program.agrees({with_noise(Buffer<uint8_t>(1000))}, Buffer<int16_t>(1000)));
        }
    }
}

TEST(Arm, TakesFourProductsOfBytesAtOnce) {
    for (const auto& [type, instruction] : {std::pair("u8", "udot"), {"i8", "sdot"}}) {
        const Compiled program(
            fmt::format("input a: u8[x, y]\ninput b: {}[x, y]\nrdom r(0, a.width())\n"
                        "output o(x, y) = sum(i32(a(r, y)) * i32(b(x, r)))\n"
                        "estimate a(x: 0..255, y: 0..255)\nestimate o(x: 0..255, y: 0..255)",
                        type),
            arm);
        EXPECT_THAT(program.assembly(), HasSubstr(instruction));
        const Buffer<> b =
            *type == 'u' ? noise_of("u8", 37, 70) : Buffer<>(with_noise(Buffer<int8_t>(37, 70)));
        EXPECT_TRUE(program.agrees({noise_of("u8", 70, 19), b}, Buffer<int>(37, 19)));
    }
}

TEST(Hexagon, ComputesFloatsOneAtATimeAndSaysSo) {
    const std::string text =
        "input a: f32[x]\nd(x) = f64(a(x)) * 1.7 / f64(a(x + 1))\n"
        "output o(x) = f32(sqrt(fma(d(x), d(x), 0.3))) / sqrt(a(x)) + floor(a(x) * 9) + exp(a(x))\n"
        "estimate o(x: 0..999)\nschedule\n  o.vectorize(x, 32)";
    EXPECT_TRUE(
        Compiled(text, hexagon).agrees({with_noise(Buffer<float>(201))}, Buffer<float>(200)));
    const Source source = parse_text(text, "test.tw");
    EXPECT_THAT(to_text(explain(source.program, source.directives, hexagon, {})),
                HasSubstr("`o` is scalar"));
}

TEST(Targets, KeepANanThatIsTheSecondOperandOfAMinimumOrMaximum) {
    const Buffer<float> values =
        Buffer<float>(40).fill([](const int* x) { return *x % 3 == 0 ? NAN : 9.0F - *x; });
    for (const Target& target : {arm, hexagon}) {
        for (const char* value : {"min(1.0, a(x))", "max(a(x + 1), a(x))", "f32(min(f64(a(x)), 2))",
                                  "select(a(x) >= 3.0, 3.0, a(x))", "sin(a(x))"}) {
            const Compiled program(fmt::format("input a: f32[x]\noutput o(x) = {}", value), target);
            EXPECT_TRUE(program.agrees({values}, Buffer<float>(39))) << value;
        }
    }
}

TEST(Hexagon, KeepsTheOrderOfARecurrence) {
    for (const auto& [name, type] :
         {std::pair("i64", Int(64)), {"i32", Int(32)}, {"u8", UInt(8)}}) {
        const Compiled program(
            fmt::format("output o(x, y) = {}(1)\no(r, y) = o(r - 1, y) * 3 + 1 for r(1, 9)\n"
                        "schedule\n  o.compute_root()",
                        name),
            hexagon);
        EXPECT_TRUE(program.agrees({}, Buffer<>(type, {10, 2}))) << name;
    }
}

TEST(Targets, ReportAFailedCheckAsTheHostDoes) {
    for (const Target& target : {arm, hexagon}) {
        const Compiled program(one_stage("u8", "a(x + 1, y)", 32), target);
        EXPECT_THAT([&] { program.run({noise_of("u8", 40, 2)}, Buffer<uint8_t>(40, 2)); },
                    is_refused_at<RuntimeError>(1, {"`a` is too small", "0..39"}));
    }
}

}  // namespace
}  // namespace tilewright::core
