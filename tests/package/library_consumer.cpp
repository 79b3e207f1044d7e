// Calls compiled pipelines, and links nothing else.
#include <cstdio>

#include "HalideBuffer.h"
#include "scale.h"
#if __has_include("negate.h")
#include "negate.h"
#endif

int main() try {
    Halide::Runtime::Buffer<int, 1> input(5), output(5);
    input.fill(7);
#if __has_include("negate.h")
    if (negate(input, output) != 0 || output(4) != -7) return 1;
#endif
    if (scale(input, output) != 0) return 1;
    std::printf("%d", output(4));
} catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
}
