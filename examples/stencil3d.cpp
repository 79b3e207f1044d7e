// Runs both builds of stencil3d_generator.cpp, and checks them against plain loops.
//
//   stencil3d WIDTH HEIGHT DEPTH [FILE]
//
// FILE receives the floats of both results.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <random>

#include "HalideBuffer.h"
#include "stencil3d_automatic.h"
#include "stencil3d_manual.h"

namespace {

using Volume = Halide::Runtime::Buffer<float, 3>;

float expected(const Volume& input, int x, int y, int z) {
    const auto c = [&](int i, int j, int k) {
        return input(std::clamp(i, 1, input.width() - 1), std::clamp(j, 1, input.height() - 1),
                     std::clamp(k, 1, input.channels() - 1));
    };
    return 0.1f * c(x - 1, y, z) + 0.2f * c(x, y - 1, z) + 0.1f * c(x, y, z - 1) +
           0.2f * c(x + 1, y, z) + 0.2f * c(x, y + 1, z) + 0.2f * c(x, y, z + 1) +
           0.1f * c(x, y, z);
}

bool is_right(const char* name, const Volume& input, const Volume& output) {
    // Fused multiply-adds round less often than the plain loops do.
    constexpr float tolerance = 1e-6f;
    long wrong = 0;
    output.for_each_element([&](int x, int y, int z) {
        wrong += !(std::abs(output(x, y, z) - expected(input, x, y, z)) <= tolerance);
    });
    std::printf("%s: %ld of %zu values are wrong\n", name, wrong, output.number_of_elements());
    return wrong == 0;
}

}  // namespace

int main(int argc, char** argv) try {
    const auto size = [&](int i) { return i < argc ? std::strtol(argv[i], nullptr, 10) : 0; };
    if (argc > 5 || std::min({size(1), size(2), size(3)}) < 2 ||
        std::max({size(1), size(2), size(3)}) > 1024) {
        std::fputs("usage: stencil3d WIDTH HEIGHT DEPTH [FILE], each size from 2 to 1024\n",
                   stderr);
        return 2;
    }
    const int width = size(1), height = size(2), depth = size(3);
    Volume input(width, height, depth), manual(width, height, depth),
        automatic(width, height, depth);
    std::minstd_rand random(width);
    input.for_each_value([&](float& value) { value = (random() % 1000) / 1000.0f; });

    if (stencil3d_manual(input, manual) != 0 || stencil3d_automatic(input, automatic) != 0)
        return 1;
    if (!is_right("manual", input, manual) || !is_right("automatic", input, automatic)) return 1;

    if (argc < 5) return 0;
    std::ofstream file(argv[4], std::ios::binary);
    for (const Volume* result : {&manual, &automatic}) {
        file.write(reinterpret_cast<const char*>(result->data()), result->size_in_bytes());
    }
    if (!file.flush()) std::perror(argv[4]);
    return file ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
