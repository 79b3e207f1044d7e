// Sums of products of bytes: their instructions, and that they never saturate.

#include "driver/assembly.h"
#include "driver/every_size.h"

namespace tilewright::core {
namespace {

using testing::HasSubstr;
using testing::Not;

const Target vnni("x86-64-linux-avx512_vnni");

std::string bytes(std::string_view a, std::string_view b, std::string_view read = "b(x, r)") {
    return fmt::format(
        "input a: {}[x, y]\n{}[x, y]\nparam n: i32\nrdom r(0, n)\n"
        "dot(x, y) = 0\ndot(x, y) += i32(a(r, y)) * i32({})\noutput o(x, y) = dot(x, y)\n"
        "estimate n = 512\nestimate o(x: 0..511, y: 0..511)",
        a, b, read);
}

/// Tiles of `lanes` by 3, which take four terms at a time.
std::string in_fours(const std::string& algorithm, std::string_view more, int lanes = 32) {
    return scheduled(
        algorithm,
        fmt::format("o.tile(x, y, xi, yi, {}, 3, GuardWithIf)\ndot.compute_at(o, x).pad(x, y)\n"
                    "dot.update(0).split(r.x, k, ki, 4).reorder(x, y, ki, k)"
                    ".vectorize(x).unroll(y).unroll(ki).pad(x, y){}",
                    lanes, more));
}

const std::string mixed = bytes("u8", "input b: i8");
const std::string_view packed = ".pack(b, k, 1)";

/// The reduction is what lies in the lanes.
const std::string along_rows =
    "input a: u8[x, y]\ninput b: i8[x]\nrdom r(0, 256)\noutput o(y) = 0\n"
    "o(y) += i32(a(r, y)) * i32(b(r))\nschedule\n"
    "o.update(0).atomic().split(r.x, k, ki, 4).unroll(ki).vectorize(k, 16)";

std::vector<std::string> automatic() {
    return {mixed, bytes("u8", "constant input b: i8"), bytes("i8", "input b: u8", "b(r, x)")};
}

class DotProducts : public OnEachTarget {};

TEST_P(DotProducts, AgreeAtEverySize) {
    for (const std::string& text :
         {in_fours(mixed, ""), in_fours(mixed, packed, 24), in_fours(mixed, packed, 5),
          in_fours(mixed, ".pad(ki).pack(a, k).pack(b, k, 1).hoist(b, o, x)"),
          in_fours(bytes("i8", "input b: i8", "b(r, x)"), ""),
          in_fours(bytes("u8", "input b: u8"), packed), along_rows})
        EXPECT_TRUE(agrees_at_every_size(text, target));
    for (const std::string& text : automatic()) EXPECT_TRUE(agrees_at_every_size(text, target));
}

TEST_P(DotProducts, DoNotSaturate) {
    const Compiled compiled(in_fours(mixed, packed), target);
    // The longer sum wraps.
    for (const int terms : {7, 70001}) {
        for (const int weight : {-128, 127}) {
            const Buffer<int32_t> sums =
                compiled.run({Buffer<uint8_t>(terms, 3).fill(255),
                              Buffer<int8_t>(33, terms).fill(static_cast<int8_t>(weight))},
                             Buffer<int32_t>(33, 3), {Scalar::of_int(Int(32), terms)});
            const auto expected = static_cast<int32_t>(int64_t{255} * weight * terms);
            EXPECT_TRUE(follows(sums, [&](int, int) { return expected; }));
        }
    }
}

INSTANTIATE_TEST_SUITE_P(, DotProducts, each_target(), target_name);

TEST(DotInstructions, OneTakesFourTermsOfEachLane) {
    const std::string text = in_fours(mixed,
                                      ".pad(ki).pack(a, k).pack(b, k, 1)"
                                      ".hoist(a, o, x).hoist(b, o, x)");
    const std::vector<std::string> loops =
        vector_loops(Compiled(text, vnni).assembly(), "vpdpbusd");
    ASSERT_FALSE(loops.empty());
    for (const std::string& loop : loops) {
        EXPECT_EQ(occurrences(loop, "vpdpbusd"), 6) << loop;
        // And two loads and three broadcasts.
        EXPECT_EQ(occurrences(loop, "\tv"), 11) << loop;
    }
    for (const std::string& other : {in_fours(mixed, ""), along_rows})
        EXPECT_THAT(Compiled(other, vnni).assembly(), HasSubstr("vpdpbusd")) << other;
}

TEST(DotInstructions, AreChosenWithNoDirectives) {
    for (const std::string& text : automatic())
        EXPECT_THAT(Compiled(text, vnni).assembly(), HasSubstr("vpdpbusd")) << text;
}

TEST(DotInstructions, OtherTargetsAndTypesWidenTheBytes) {
    for (const auto& [text, target] : {std::pair(mixed, Target("x86-64-linux-avx512_vbmi")),
                                       {mixed, Target("x86-64-linux-avx2")},
                                       {bytes("i8", "input b: i8"), vnni}}) {
        const std::string assembly = Compiled(in_fours(text, packed), target).assembly();
        EXPECT_THAT(assembly, testing::ContainsRegex("vpmaddwd|vpdpwssd"));
        EXPECT_THAT(assembly, Not(testing::ContainsRegex("vpdpbusd|vpmaddubsw")));
    }
}

TEST(DotInstructions, TheTargetSaysWhetherThereAreAny) {
    EXPECT_TRUE(host_machine(vnni, 1).has_dot_products);
    EXPECT_FALSE(host_machine(Target("x86-64-linux-avx512_vbmi"), 1).has_dot_products);
    EXPECT_EQ(target_for(host_machine(vnni, 1), Target("x86-64-linux")), vnni);
}

}  // namespace
}  // namespace tilewright::core
