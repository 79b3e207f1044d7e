#include "suite.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <stdexcept>

#include "all_pipelines.h"

namespace bench {
namespace {

/// A benchmark with no hand schedule.
template <typename... Settings>
Benchmark unscheduled(const std::string& name, const Shape& input, const Shape& output,
                      Func (*pipeline)(const ImageParam&, Settings...), Settings... settings) {
    return {
        .name = name,
        .define = [=](const ImageParam& in, const ByHand&) { return pipeline(in, settings...); },
        .input = input,
        .output = output,
        .has_hand_schedule = false};
}

Benchmark held_out(Benchmark benchmark) {
    benchmark.is_held_out = true;
    return benchmark;
}

std::vector<Benchmark> suite() {
    const Type u8 = UInt(8), u16 = UInt(16), f32 = Float(32);
    const Shape grey = {f32, {1536, 2560}}, grey16 = {u16, {1536, 2560}};
    const Shape grey8 = {u8, {1536, 2560}}, two_planes = {f32, {1536, 2560, 2}};
    const auto rgb = [](Type type) { return Shape{type, {1536, 2560, 3}}; };
    const auto with_depth = [](auto pipeline, int depth) {
        return [=](const ImageParam& input, const ByHand& by_hand) {
            return pipeline(input, depth, by_hand);
        };
    };
    return {
        {"stencil3d", stencil3d, {f32, {512, 512, 512}}, {f32, {512, 512, 512}}, 2},
        {"pyramid", with_depth(pyramid, 4), {u8, {3840, 2160}}, {u8, {3840, 2160}}},
        {"blur", blur, {u16, {2562, 1922}}, {u16, {2560, 1920}}},
        {"unsharp", unsharp, rgb(f32), rgb(f32)},
        {"harris", harris, {f32, {1540, 2564, 3}}, grey},
        {"stencil_chain", with_depth(stencil_chain, 32), grey16, grey16},
        {"bilateral_grid", bilateral_grid, grey, grey},
        {"recursive_blur", recursive_blur, rgb(f32), rgb(f32)},
        {"equalise", equalise, rgb(u8), rgb(u8)},
        {.name = "local_laplacian",
         .define = with_depth(local_laplacian, 8),
         .input = rgb(u16),
         .output = rgb(u16),
         .integer_tolerance = 1},
        unscheduled("camera_pipe", {u16, {2592, 1952}}, {u8, {2560, 1920, 3}}, camera_pipe),
        unscheduled("nl_means", rgb(f32), rgb(f32), nl_means),
        unscheduled("interpolate", {f32, {1536, 2560, 4}}, rgb(f32), interpolate, 10),
        unscheduled("max_filter", rgb(f32), rgb(f32), max_filter, 26),
        held_out(unscheduled("median_filter", rgb(u8), rgb(u8), median_filter)),
        held_out(unscheduled("canny", grey8, grey8, canny, 4)),
        held_out(unscheduled("lucas_kanade", two_planes, two_planes, lucas_kanade, 3)),
        held_out(unscheduled("wavelet", grey, grey, wavelet, 3)),
        held_out(unscheduled("k_means", rgb(u8), rgb(u8), k_means, 3)),
    };
}

ImageParam input_of(const Benchmark& benchmark) {
    return ImageParam(benchmark.input.type, static_cast<int>(benchmark.input.extents.size()),
                      "input");
}

Region estimates(const Shape& shape, int scale) {
    Region region;
    for (const int extent : shape.extents) region.emplace_back(0, extent * scale);
    return region;
}

}  // namespace

std::vector<Benchmark> choose_benchmarks(const std::string& names, bool by_hand) {
    std::vector<Benchmark> all = suite();
    if (by_hand) std::erase_if(all, [](const Benchmark& each) { return !each.has_hand_schedule; });
    std::string spaced = names;
    std::ranges::replace(spaced, ',', ' ');
    std::istringstream words(spaced);

    std::vector<Benchmark> chosen;
    for (std::string name; words >> name;) {
        const auto found = std::ranges::find(all, name, &Benchmark::name);
        if (found == all.end()) {
            std::string choices;
            for (const Benchmark& benchmark : all) choices += " " + benchmark.name;
            throw std::runtime_error(fmt::format("there is no benchmark `{}`{}; choose from:{}",
                                                 name, by_hand ? " with a hand schedule" : "",
                                                 choices));
        }
        chosen.push_back(*found);
    }
    return chosen.empty() ? all : chosen;
}

Benchmark resized(Benchmark benchmark, const std::vector<int>& extents) {
    for (size_t d = 0; d < extents.size(); ++d) {
        benchmark.input.extents[d] += extents[d] - benchmark.output.extents[d];
        benchmark.output.extents[d] = extents[d];
    }
    return benchmark;
}

Definition define(const Benchmark& benchmark, int scale) {
    ImageParam input = input_of(benchmark);
    Func output = benchmark.define(input, std::nullopt);
    input.set_estimates(estimates(benchmark.input, scale));
    output.set_estimates(estimates(benchmark.output, scale));
    return {input, Pipeline(output)};
}

Definition define_by_hand(const Benchmark& benchmark, const Target& target) {
    const ImageParam input = input_of(benchmark);
    return {input, Pipeline(benchmark.define(input, target))};
}

}  // namespace bench
