#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "all_pipelines.h"
#include "contest.h"
#include "data.h"

namespace bench {
namespace {

/// The interpreter would spend most of its time on the halos of the two deepest pipelines. These
/// depths still reach every part of their schedules.
Benchmark shallower(Benchmark benchmark) {
    if (benchmark.name == "stencil_chain") {
        benchmark.define = [](auto& input, auto& by_hand) {
            return stencil_chain(input, 13, by_hand);
        };
    } else if (benchmark.name == "local_laplacian") {
        benchmark.define = [](auto& input, auto& by_hand) {
            return local_laplacian(input, 6, by_hand);
        };
    }
    return benchmark;
}

std::vector<std::string> benchmark_names(bool by_hand) {
    std::vector<std::string> names;
    for (const Benchmark& benchmark : choose_benchmarks("", by_hand))
        names.push_back(benchmark.name);
    return names;
}

using HandSchedule = testing::TestWithParam<std::string>;

TEST_P(HandSchedule, EqualsTheInterpreter) {
    const Benchmark benchmark = shallower(choose_benchmarks(GetParam())[0]);
    auto [input, pipeline] = define_by_hand(benchmark, get_jit_target_from_environment());
    ASSERT_THAT(pipeline.to_text(), testing::HasSubstr(".parallel("));

    // Just past the strips and vectors, and smaller than any of them.
    for (std::vector<int> extents : {std::vector{131, 67, 5}, std::vector{7, 3, 2}}) {
        extents.resize(benchmark.output.spatial_rank());
        const Buffers buffers = buffers_for(resized(benchmark, extents));
        input.set(buffers.input);
        const Buffer<> expected = buffers.output.copy();
        pipeline.interpret(expected);
        spoil(buffers.output, expected);
        pipeline.realize(buffers.output);
        EXPECT_EQ(first_difference(buffers.output, expected, 0), std::nullopt)
            << "at width " << extents[0];
    }
}

INSTANTIATE_TEST_SUITE_P(Bench, HandSchedule, testing::ValuesIn(benchmark_names(true)),
                         [](const auto& instance) { return instance.param; });

using AutomaticSchedule = testing::TestWithParam<std::string>;

TEST_P(AutomaticSchedule, EqualsTheInterpreterOnOtherTargets) {
    const Benchmark benchmark = choose_benchmarks(GetParam())[0];
    auto [input, pipeline] = define(benchmark, 1);
    std::vector<int> extents{277, 9, 3};
    extents.resize(benchmark.output.spatial_rank());
    const Buffers buffers = buffers_for(resized(benchmark, extents));
    input.set(buffers.input);
    const bool is_float = benchmark.output.type.is_float();
    for (const Target& target :
         {Target("arm-64-linux-arm_dot_prod"), Target("hexagon-32-noos-hvx")}) {
        if (is_float && target.arch == Target::Hexagon) continue;
        const Buffer<> expected = buffers.output.copy();
        pipeline.interpret(expected, target);
        spoil(buffers.output, expected);
        pipeline.realize(buffers.output, target);
        EXPECT_EQ(first_difference(buffers.output, expected, is_float ? benchmark.tolerance : 0),
                  std::nullopt)
            << target.to_string();
    }
}

INSTANTIATE_TEST_SUITE_P(Bench, AutomaticSchedule, testing::ValuesIn(benchmark_names(false)),
                         [](const auto& instance) { return instance.param; });

}  // namespace
}  // namespace bench
