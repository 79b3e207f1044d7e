#include "suite.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <stdexcept>

#include "all_pipelines.h"

namespace bench {
namespace {

std::vector<Benchmark> suite() {
    const Type u8 = UInt(8), u16 = UInt(16), f32 = Float(32);
    const auto pyramid4 = [](const ImageParam& input) { return pyramid(input, 4); };
    return {
        {"stencil3d", stencil3d, {f32, {512, 512, 512}}, {f32, {512, 512, 512}}, 2},
        {"pyramid", pyramid4, {u8, {3840, 2160}}, {u8, {3840, 2160}}},
        {"blur", blur, {u16, {2562, 1922}}, {u16, {2560, 1920}}},
        {"unsharp", unsharp, {f32, {1536, 2560, 3}}, {f32, {1536, 2560, 3}}},
    };
}

Region estimates(const Shape& shape, int scale) {
    Region region;
    for (const int extent : shape.extents) region.emplace_back(0, extent * scale);
    return region;
}

}  // namespace

std::vector<Benchmark> choose_benchmarks(const std::string& names) {
    const std::vector<Benchmark> all = suite();
    std::string spaced = names;
    std::ranges::replace(spaced, ',', ' ');
    std::istringstream words(spaced);

    std::vector<Benchmark> chosen;
    for (std::string name; words >> name;) {
        const auto found = std::ranges::find(all, name, &Benchmark::name);
        if (found == all.end()) {
            std::string choices;
            for (const Benchmark& benchmark : all) choices += " " + benchmark.name;
            throw std::runtime_error(
                fmt::format("there is no benchmark `{}`; choose from:{}", name, choices));
        }
        chosen.push_back(*found);
    }
    return chosen.empty() ? all : chosen;
}

Definition define(const Benchmark& benchmark, int scale) {
    ImageParam input(benchmark.input.type, static_cast<int>(benchmark.input.extents.size()),
                     "input");
    Func output = benchmark.define(input);
    input.set_estimates(estimates(benchmark.input, scale));
    output.set_estimates(estimates(benchmark.output, scale));
    return {input, Pipeline(output)};
}

}  // namespace bench
