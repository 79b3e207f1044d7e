#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <stdexcept>

#include "data.h"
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

TEST(BenchHarness, IntegersMustBeEqual) {
    const Buffer<uint16_t> expected(5, 4);
    fill_randomly(expected);
    const Buffer<uint16_t> actual = expected.copy();
    EXPECT_EQ(first_difference(actual, expected, 1), std::nullopt);
    actual(4, 3) ^= 0x100;
    EXPECT_EQ(first_difference(actual, expected, 1), "(4, 3) differs");
    spoil(actual, expected);
    EXPECT_EQ(first_difference(actual, expected, 1), "(0, 0) differs");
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
