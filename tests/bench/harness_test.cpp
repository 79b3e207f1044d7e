#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <stdexcept>

#include "chart.h"
#include "cliffs.h"
#include "data.h"
#include "options.h"
#include "peer.h"
#include "peer_files.h"
#include "process.h"
#include "ranking.h"
#include "statistics.h"
#include "summary.h"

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
    EXPECT_EQ(failure_in_child([] { std::raise(SIGPROF); }), "ran past its time limit");
    const std::function<void()> exhaust = [] { throw std::bad_alloc(); };
    // NOLINTNEXTLINE(bugprone-exception-escape): Halide's searches end so.
    EXPECT_EQ(failure_in_child([&]() noexcept { exhaust(); }), "ran past its memory limit");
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

Standings three_standings() {
    const Standing a = {.best_seconds = 0.001,
                        .peer_seconds = {std::nullopt, 0.008},
                        .speed_up = SpeedUp{8, 0.25},
                        .limit_seconds = 0.0005,
                        .search = SearchCost{0.25, 30'000'000},
                        .compile_seconds = 1};
    const Standing c = {
        .speed_up = SpeedUp{0.5, 1}, .search = SearchCost{0.75, 50'000'000}, .compile_seconds = 4};
    return {{"c", c}, {"b", std::nullopt}, {"a", a}};
}

TEST(BenchHarness, TheSummarySaysHowManyItsMeanCovers) {
    const std::string text = summary(three_standings());
    EXPECT_THAT(text, ContainsRegex("b +- +-"));
    EXPECT_THAT(text, ContainsRegex("geomean, 2 of 3 +2.00x +0.50x"));
    EXPECT_THAT(text, ContainsRegex("lowest, 2 of 3 +0.50x +0.25x"));
    EXPECT_THAT(text, ContainsRegex("median, 2 of 3 +0.500 s +40 MB +2.500 s"));
    EXPECT_THAT(text, ContainsRegex("highest, 2 of 3 +0.750 s +50 MB +4.000 s"));
    EXPECT_THAT(summary({{"b", std::nullopt}}), testing::Not(HasSubstr("geomean")));
}

TEST(BenchHarness, TheSummaryIsAlsoMarkdown) {
    const std::string text = markdown_summary(three_standings(), peer_names(false));
    EXPECT_THAT(text,
                HasSubstr("| Pipeline | Tilewright | Adams2019 | Mullapudi2016 | Speed-up |"));
    EXPECT_THAT(text, HasSubstr("| `a` | 1.00 ms | - | 8.00 ms | 8.00x | 0.25x | - | 0.50 ms |\n"));
    EXPECT_THAT(text, HasSubstr("| geomean, 2 of 3 |  |  |  | 2.00x | 0.50x |  |  |\n"));
}

TEST(BenchHarness, TheChartDrawsEachSpeedUpToScale) {
    const std::string svg = chart(three_standings());
    EXPECT_THAT(svg, ContainsRegex(">a<.*width='520.0'.*>c<.*width='32.5'.*mean<.*width='130.0'"));
    EXPECT_THAT(svg, testing::Not(HasSubstr(">b<")));
    EXPECT_THAT(chart({}), testing::EndsWith("</svg>\n"));
}

TEST(BenchHarness, HeldOutPipelinesHaveTotalsOfTheirOwn) {
    Standings standings = three_standings();
    standings.insert(standings.begin(), {"d", Standing{.speed_up = SpeedUp{1, 3}}, true});
    standings.push_back({"e", Standing{.speed_up = SpeedUp{16, 12}}, true});
    EXPECT_THAT(summary(standings), ContainsRegex("  geomean, 2 of 3 +2.00x +0.50x\n"
                                                  "  lowest, 2 of 3 +0.50x +0.25x\n"
                                                  "  held-out geomean, 2 of 2 +4.00x +6.00x\n"
                                                  "  held-out lowest, 2 of 2 +1.00x +3.00x\n"));
    EXPECT_THAT(markdown_summary(standings, peer_names(false)),
                HasSubstr("| held-out geomean, 2 of 2 |  |  |  | 4.00x | 6.00x |  |  |\n"));
    EXPECT_THAT(chart(standings),
                ContainsRegex(">c<.*>geomean<.*>2.00×.*>lowest<.*>0.50×.*>e<.*width='520.0'.*>d<.*"
                              ">held-out geomean<.*>4.00×.*>held-out lowest<.*>1.00×"));
    EXPECT_EQ(std::ranges::count(choose_benchmarks(""), true, &Benchmark::is_held_out), 5);
}

TEST(BenchHarness, RanksCorrelate) {
    EXPECT_DOUBLE_EQ(rank_correlation({1, 2, 3}, {10, 100, 101}), 1);
    EXPECT_DOUBLE_EQ(rank_correlation({1, 2, 3}, {9, 5, 4}), -1);
    EXPECT_DOUBLE_EQ(rank_correlation({1, 2, 3, 4}, {1, 3, 2, 4}), 0.8);
    EXPECT_DOUBLE_EQ(rank_correlation({1, 1, 2}, {1, 2, 3}), std::sqrt(0.75));
    EXPECT_TRUE(std::isnan(rank_correlation({1}, {2})));
}

TEST(BenchHarness, TheRankingComparesTheChosenScheduleWithTheFastest) {
    const std::string text = ranking_summary({{"a", agreement_of({1, 2, 3}, {4, 2, 8})},
                                              {"b", agreement_of({3}, {2})},
                                              {"c", std::nullopt}});
    EXPECT_THAT(text, ContainsRegex("a +3 +0.50 +2.00x +0.25x"));
    EXPECT_THAT(text, ContainsRegex("b +1 +- +1.00x +1.50x"));
    EXPECT_THAT(text, ContainsRegex("c +failed"));
    EXPECT_THAT(text, ContainsRegex("median, 2 of 3 +0.50 +1.50x +0.88x"));
    EXPECT_THAT(text, ContainsRegex("worst +0.50 +2.00x +0.25x"));
}

TEST(BenchHarness, CliffTrialsKeepChannelsAndMargins) {
    using testing::ElementsAre;
    const auto [tenth, tenfold, odd, power] = trials_of(choose_benchmarks("harris")[0]);
    EXPECT_THAT(tenth.output.extents, ElementsAre(486, 810));
    EXPECT_THAT(tenfold.input.extents, ElementsAre(4861, 8099, 3));
    EXPECT_THAT(odd.output.extents, ElementsAre(1537, 2558));
    EXPECT_THAT(power.output.extents, ElementsAre(2048, 1920));
    EXPECT_THAT(trials_of(choose_benchmarks("stencil3d")[0])[0].output.extents,
                ElementsAre(238, 238, 238));

    const std::string text = cliffs_summary(
        {{"a", Slowdowns{1, 2, 1, 1}}, {"b", std::nullopt}, {"c", Slowdowns{3, 1, 0.5, 1.25}}});
    EXPECT_THAT(text, ContainsRegex("a +1.00x +2.00x +1.00x +1.00x +2.00x"));
    EXPECT_THAT(text, ContainsRegex("worst, 2 of 3 +3.00x +2.00x +1.00x +1.25x +3.00x"));
}

TEST(BenchHarness, ReadsItsCommandLine) {
    const Options options = parse_options({"--by-hand", "peers", "blur", "--dump"});
    EXPECT_TRUE(options.by_hand && options.mode == Mode::dump);
    EXPECT_EQ(options.peer_folder, "peers");
    EXPECT_EQ(options.names, "blur");
    EXPECT_EQ(parse_options({"--alone=Adams2019", "peers"}).peer, "Adams2019");
    EXPECT_EQ(parse_options({"--summary=a=b", "peers"}).summary_folder, "a=b");
    for (const char* wrong : {"--cliffs", "--alone=Adams2019", "--summary", "--dump=x"}) {
        EXPECT_THROW(parse_options({"--by-hand", wrong, "peers"}), std::runtime_error) << wrong;
    }
    EXPECT_THROW(parse_options({"--cliffs", "--ranking", "peers"}), std::runtime_error);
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
    EXPECT_THAT([] { choose_benchmarks("nl_means", true); },
                ThrowsMessage<std::runtime_error>(HasSubstr("with a hand schedule")));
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
