#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <stdexcept>

#include "data.h"
#include "options.h"
#include "peer.h"
#include "peer_files.h"
#include "process.h"
#include "report.h"

namespace bench {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(BenchHarness, AChildSaysWhyItFailed) {
    EXPECT_EQ(failure_in_child([] {}), std::nullopt);
    EXPECT_EQ(failure_in_child([] { throw std::runtime_error("no schedule"); }), "no schedule");
    EXPECT_EQ(failure_in_child([] { throw std::bad_alloc(); }), "ran past its memory limit");
    EXPECT_EQ(failure_in_child([] { std::raise(SIGALRM); }), "ran past its time limit");
    EXPECT_EQ(failure_in_child([] { std::raise(SIGKILL); }), "Killed");
    EXPECT_EQ(failure_in_child([] { std::_Exit(3); }), "exited with status 3");
}

TEST(BenchHarness, AMissingPeerSaysWhy) {
    const std::filesystem::path folder = testing::TempDir();
    const std::string name = "absent" + std::to_string(getpid());
    const auto load = [&] { load_peer(folder, name, "Adams2019"); };
    EXPECT_THAT(load, ThrowsMessage<std::runtime_error>("not built"));

    const auto reason = peer_file(folder, name, "Adams2019", ".failed");
    std::ofstream(reason) << "too slow";
    EXPECT_THAT(load, ThrowsMessage<std::runtime_error>("while scheduling: too slow"));
    std::filesystem::remove(reason);
}

TEST(BenchHarness, IntegersHaveAToleranceOfTheirOwn) {
    const Buffer<uint16_t> expected(5, 4);
    expected(4, 3) = 255;
    const Buffer<uint16_t> actual = expected.copy();
    EXPECT_EQ(first_difference(actual, expected, 1), std::nullopt);
    actual(4, 3) = 256;
    EXPECT_EQ(first_difference(actual, expected, 1), "(4, 3) is 256, not 255");
    EXPECT_EQ(first_difference(actual, expected, 0, 1), std::nullopt);
    actual(4, 3) = 253;
    EXPECT_EQ(first_difference(actual, expected, 0, 1), "(4, 3) is 253, not 255");
    spoil(actual, expected);
    EXPECT_EQ(first_difference(actual, expected, 1), "(0, 0) is 65535, not 0");
}

TEST(BenchHarness, FloatsMustBeWithinTheTolerance) {
    const Buffer<float> expected(3), actual(3);
    expected(1) = 100;
    actual(1) = 101;
    actual(2) = 0.5f;
    EXPECT_EQ(first_difference(actual, expected, 0.5f), std::nullopt);
    EXPECT_EQ(first_difference(actual, expected, 0.1f), "(2) is 0.5, not 0");
    EXPECT_EQ(first_difference(actual, expected, 0.001f), "(1) is 101, not 100");
    spoil(actual, expected);
    EXPECT_EQ(first_difference(actual, expected, 0.5f), "(0) is nan, not 0");
}

TEST(BenchHarness, SpeedUpsAreOverTheFasterPeer) {
    Result result{.entries = {{"ours", false, Timing{0.002, 0.004}},
                              {"steady", true, Timing{0.008, 0.010}},
                              {"erratic", true, Timing{0.006, 0.020}},
                              {"broken", true, std::nullopt, "Aborted"}},
                  .compulsory_bytes = 10'000'000,
                  .copy_bytes_per_second = 1e10,
                  .median_copy_bytes_per_second = 4e9};
    EXPECT_THAT(report(result), ContainsRegex("ours +2.000 +3.00x +50% +4.000 +2.50x +62%"));
    EXPECT_THAT(report(result), ContainsRegex("broken +failed: Aborted"));
    result.entries.resize(1);
    EXPECT_THAT(report(result), ContainsRegex("ours +2.000 +- +50% +4.000 +- +62%"));
}

TEST(BenchHarness, TheSummarySaysHowManyItsMeanCovers) {
    const std::string text =
        summary({{"a", SpeedUp{8, 0.25}}, {"b", std::nullopt}, {"c", SpeedUp{0.5, 1}}});
    EXPECT_THAT(text, ContainsRegex("b +- +-"));
    EXPECT_THAT(text, ContainsRegex("geomean, 2 of 3 +2.00x +0.50x"));
    EXPECT_THAT(text, ContainsRegex("lowest +0.50x +0.25x"));
    EXPECT_THAT(summary({{"b", std::nullopt}}), testing::Not(HasSubstr("geomean")));
}

TEST(BenchHarness, ReadsItsCommandLine) {
    const Options options = parse_options({"--by-hand", "peers", "blur", "--dump"});
    EXPECT_TRUE(options.by_hand && options.mode == Mode::dump);
    EXPECT_EQ(options.peer_folder, "peers");
    EXPECT_EQ(options.names, "blur");
    EXPECT_THROW(parse_options({"--by-hand"}), std::runtime_error);
    EXPECT_THROW(parse_options({"--byhand", "peers"}), std::runtime_error);
}

TEST(BenchHarness, ChoosesBenchmarksByName) {
    const auto chosen = choose_benchmarks("unsharp, blur");
    ASSERT_EQ(chosen.size(), 2u);
    EXPECT_EQ(chosen[0].name, "unsharp");
    EXPECT_EQ(chosen[1].name, "blur");
    EXPECT_THAT([] { choose_benchmarks("blurr"); },
                ThrowsMessage<std::runtime_error>(HasSubstr("choose from: stencil3d pyramid")));
}

TEST(BenchHarness, EveryPipelineIsDefinedWithNoDirectives) {
    for (const Benchmark& benchmark : choose_benchmarks("")) {
        const Pipeline pipeline = define(benchmark, 1).pipeline;
        EXPECT_EQ(pipeline.outputs()[0].type(), benchmark.output.type) << benchmark.name;
        EXPECT_THAT(pipeline.to_text(), testing::Not(HasSubstr("schedule"))) << benchmark.name;
    }
}

}  // namespace
}  // namespace bench
