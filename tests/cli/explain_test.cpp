// `tilewright explain` of a `.tw` program.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/files/array_file.h"
#include "cli/spawn.h"

namespace tilewright::core {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using Json = nlohmann::json;

const std::string blur = R"(input a: u16[x, y]
across(x, y) = a(x, y) + a(x + 1, y) + a(x + 2, y)
output f(x, y) = across(x, y) + across(x, y + 1) + across(x, y + 2)
)";

class Explain : public InScratchDirectory {
protected:
    static Json json_of(const std::string& text, Words options) {
        save("p.tw", text);
        options.insert(options.begin(), {"explain", "p.tw", "--json"});
        return Json::parse(succeed(options));
    }

    /// Each as "kind stage line".
    static Words warnings_of(const std::string& text,
                             const std::string& machine = "laptop-4-avx2") {
        Words found;
        const Json json = json_of(text, {"--machine", machine, "--size", "1024x1024"});
        for (const Json& group : json["groups"]) {
            for (const Json& warning : group["warnings"]) {
                EXPECT_THAT(warning["way_out"].get<std::string>(), Not(IsEmpty()));
                found.push_back(fmt::format("{} {} {}", warning["kind"].get<std::string>(),
                                            warning["stage"].get<std::string>(),
                                            warning["line"].get<int>()));
            }
        }
        return found;
    }
};

TEST_F(Explain, NeedsNoFilesAndSaysWhatItAssumed) {
    const Json json = json_of(blur, {});
    EXPECT_EQ(json["assumes_sizes"], true);
    EXPECT_EQ(json["outputs"][0]["extents"], Json({2048, 2048}));
    EXPECT_EQ(json["inputs"][0]["extents"], Json({2050, 2050}));
    const Json& group = json["groups"].back();
    EXPECT_EQ(group["stages"][0], "f");
    EXPECT_EQ(group["line"], 3);
    EXPECT_GT(group["predicted_seconds"], 0.0);
    EXPECT_GT(group["measured_seconds"], 0.0);
    EXPECT_GE(group["forecast"]["recomputation"], 1.0);
    EXPECT_EQ(group["forecast"]["traffic_bytes"].size(), 3);
    const std::string text = succeed({"explain", "p.tw", "--size", "512x512"});
    for (const char* part : {"f: u16[512, 512]", "f (p.tw:3", "vectorize", "reason", "predicted",
                             "measured", "roofline", "L3-memory", "recomputes"}) {
        EXPECT_THAT(text, HasSubstr(part));
    }
    EXPECT_THAT(text, Not(HasSubstr("assumed")));
}

TEST_F(Explain, TimesEachGroupOfTheUsersSchedule) {
    const Json json = json_of(blur + "schedule\n across.compute_root()\n", {"--size", "64x64"});
    ASSERT_EQ(json["groups"].size(), 2);
    EXPECT_TRUE(json["predicted_seconds"].is_null());
    EXPECT_THAT(json["groups"][0]["schedule"].get<std::string>(),
                HasSubstr("across.compute_root()"));
    double sum = 0;
    for (const Json& group : json["groups"]) {
        EXPECT_TRUE(group["forecast"].is_null());
        EXPECT_GT(group["measured_seconds"], 0.0);
        sum += group["measured_seconds"].get<double>();
    }
    // The groups are parts of one run.
    EXPECT_LE(sum, json["measured_seconds"].get<double>());
}

TEST_F(Explain, ShowsWhatIsPaddedPackedAndKept) {
    const std::string product = R"(input a: f32[k, y]
input b: f32[x, k]
rdom k(0, 20)
output f(x, y) = 0.0
f(x, y) += a(k, y) * b(x, k)
schedule
f.update(0).split(x, xo, xi, 8).reorder(xi, k, y, xo).vectorize(xi).pad(xi).pack(b, k))";
    const auto packing = [](const std::string& text) {
        const Json json = json_of(text, {"--size", "100x50"});
        EXPECT_EQ(json["groups"].size(), 1);
        const Json& group = json["groups"][0];
        EXPECT_GT(group["measured_seconds"], 0.0);
        EXPECT_EQ(group["staging"].size(), 2);
        EXPECT_EQ(group["staging"][0]["kind"], "pad");
        EXPECT_EQ(group["staging"][1]["kind"], "pack");
        EXPECT_EQ(group["staging"][1]["stage"], "f.update(0)");
        EXPECT_EQ(group["staging"][1]["array"], "b");
        return std::pair<int, bool>(group["staging"][1]["bytes"], group["staging"][1]["is_kept"]);
    };
    const std::string hoisted = product + ".hoist_root(b)\n";
    std::string constant = hoisted;
    constant.insert(constant.find("input b"), "constant ");
    EXPECT_EQ(packing(product), std::pair(8 * 4, false));
    EXPECT_EQ(packing(product + ".hoist(b, f.update(0), xo)"), std::pair(8 * 20 * 4, false));
    EXPECT_EQ(packing(hoisted), std::pair(104 * 20 * 4, false));
    EXPECT_EQ(packing(constant), std::pair(104 * 20 * 4, true));
    EXPECT_THAT(succeed({"explain", "p.tw", "--size", "100x50"}),
                AllOf(HasSubstr("pads        `f.update(0)`: `xi` always runs 8"),
                      HasSubstr("packs       `b` for `f.update(0)`, 8.3 kB, kept between calls")));
}

TEST_F(Explain, ShowsTheStagesThatAreKept) {
    const Json json = json_of(R"(constant input w: f32[x]
input a: f32[x]
g(x) = sqrt(w(x))
output f(x) = g(x) * a(x)
schedule
g.compute_root()
)",
                              {"--size", "100"});
    EXPECT_EQ(json["groups"][0]["kept"], Json::parse(R"([{"stage": "g", "bytes": 400}])"));
    EXPECT_EQ(json["groups"][0]["measured_seconds"], 0.0);
    EXPECT_THAT(json["groups"][1]["kept"], IsEmpty());
    EXPECT_THAT(succeed({"explain", "p.tw", "--size", "100"}),
                HasSubstr("keeps       `g` between calls, 400 bytes"));
}

TEST_F(Explain, OnlyPredictsForAnotherMachine) {
    const Json json = json_of(blur, {"--machine", "server-64-avx512", "--size", "8000x8000"});
    EXPECT_EQ(json["target"], "x86-64-linux-avx512_vbmi");
    EXPECT_TRUE(json["measured_seconds"].is_null());
    EXPECT_GE(json["groups"].back()["forecast"]["tasks"], 64.0);
    EXPECT_EQ(
        json_of(blur, {"--machine", "server-64-avx512", "--target", "x86-64-linux"})["target"],
        "x86-64-linux-sse41");
}

TEST_F(Explain, MakesUpWhatReductionsTuplesAndParametersNeed) {
    const Json json = json_of(R"(input a: u8[x, y]
param step: i32
rdom r(a)
output bins(i) = {0, 0.0}
bins(a(r.x, r.y)) = {bins(a(r.x, r.y))[0] + step, 1.0}
)",
                              {});
    EXPECT_EQ(json["inputs"][0]["extents"], Json({2048, 2048}));
    EXPECT_EQ(json["outputs"][1]["name"], "bins.1");
    EXPECT_EQ(json["outputs"][1]["extents"], Json({256}));
    EXPECT_EQ(json["assumes_sizes"], true);
    EXPECT_THAT(json["notes"].dump(), HasSubstr("`step` has no value"));
    EXPECT_GT(json["measured_seconds"], 0.0);
}

TEST_F(Explain, TakesSizesFromFiles) {
    write_array_file("a.npy", array_of<uint8_t>({3, 2}, {1, 2, 3, 4, 5, 6}));
    const Json json = json_of("input a: u8[x, y]\noutput f(x, y) = a(x, y)\n", {"-i", "a.npy"});
    EXPECT_EQ(json["outputs"][0]["extents"], Json({3, 2}));
    EXPECT_THAT(json["notes"], IsEmpty());
}

TEST_F(Explain, WarnsOfScalarLoopsAndIdleCores) {
    const std::string schedule = blur + "schedule\n";
    EXPECT_THAT(warnings_of(blur), IsEmpty());
    EXPECT_THAT(warnings_of(schedule + "f.vectorize(x, 16).parallel(y)"), IsEmpty());
    EXPECT_THAT(warnings_of(schedule + "f.vectorize(x, 16)"), ElementsAre("idle f 3"));
    EXPECT_THAT(warnings_of(schedule + "f.vectorize(x, 16).parallel(y)\nacross.compute_at(f, y)"),
                ElementsAre("scalar across 2"));
    const std::string four_tasks = schedule + "f.vectorize(x, 16).parallel(y, 256)";
    EXPECT_THAT(warnings_of(four_tasks), IsEmpty());
    EXPECT_THAT(warnings_of(four_tasks, "server-64-avx2"), ElementsAre("idle f 3"));
}

TEST_F(Explain, WarnsOfGathersWhereTheUserWroteThem) {
    const auto with = [](const std::string& value, const std::string& axis = "x") {
        return warnings_of(fmt::format(
            "input a: u16[x, y]\ninput t: f32[i]\ng(x, y) = {}\noutput f(x, y) = g(x, y) + 1\n"
            "schedule\nf.vectorize({}, 8).parallel({})",
            value, axis, axis == "x" ? "y" : "x"));
    };
    EXPECT_THAT(with("t(a(x, y))"), ElementsAre("gather g 3"));
    EXPECT_THAT(with("a(y, x)"), ElementsAre("gather g 3"));
    EXPECT_THAT(with("a(2 * x, y)"), IsEmpty());
    EXPECT_THAT(with("a(y, x)", "y"), ElementsAre("scatter f 4"));
}

TEST_F(Explain, WarnsOfLanesThatRunOneByOne) {
    const auto with = [](const std::string& bin) {
        return warnings_of(fmt::format(R"(input a: u8[x, y]
rdom r(0, 1024)
output f(x, y) = 0
f({}, y) += a(r, y) for r
bound f(x: 0..1023)
schedule
f.vectorize(x, 8).parallel(y)
f.update(0).atomic().vectorize(r, 16).parallel(y)
)",
                                       bin));
    };
    EXPECT_THAT(with("a(r, y)"), ElementsAre("scalar f.update(0) 4"));
    EXPECT_THAT(with("0"), IsEmpty());
}

TEST_F(Explain, AddedStagesHaveTheUsersLines) {
    const Json json = json_of("input a: f32[x, y]\nrdom r(a)\noutput t() = sum(a(r.x, r.y))\n",
                              {"--machine", "laptop-4-avx2"});
    ASSERT_GT(json["groups"].size(), 1);
    for (const Json& group : json["groups"]) {
        EXPECT_EQ(group["line"], 3);
        EXPECT_THAT(group["warnings"], IsEmpty());
    }
}

TEST_F(Explain, MadeUpInputsMeetConstraintsOrItSaysWhyNothingRan) {
    const std::string copy = "input a: u8[x, y]\noutput f(x, y) = a(x, y)\n";
    EXPECT_GT(json_of(copy + "constrain a.stride(0) = 3\nconstrain f.stride(1) = 100\n",
                      {"--size", "64x64"})["measured_seconds"],
              0.0);
    EXPECT_THAT(json_of("input a: u8[x]\noutput f(x) = require(a(x) < 9, a(x), \"big\")\n",
                        {"--size", "99"})["notes"]
                    .dump(),
                HasSubstr("fails on made-up inputs"));
    save("p.tw", copy);
    EXPECT_THAT(spawn(TILEWRIGHT_COMMAND, {"explain", "p.tw", "--size", "999999999x999999999"}).err,
                HasSubstr("give a smaller size"));
}

TEST_F(Explain, WarnsOfSpills) {
    const auto with_rows = [](int rows) {
        return warnings_of(fmt::format(R"(input a: f32[x, y]
input b: f32[x, y]
rdom k(0, 256)
c(x, y) = 0.0
c(x, y) += a(k.x, y) * b(x, k.x)
output f(x, y) = c(x, y)
schedule
f.tile(x, y, xi, yi, 16, {}).vectorize(xi).unroll(yi).parallel(y)
c.compute_at(f, x).vectorize(x, 8).unroll(x).unroll(y)
c.update(0).reorder(x, y, k.x).vectorize(x, 8).unroll(x).unroll(y)
)",
                                       rows));
    };
    EXPECT_THAT(with_rows(4), IsEmpty());
    EXPECT_THAT(with_rows(16), ElementsAre("spill c.update(0) 5"));
}

}  // namespace
}  // namespace tilewright::core
