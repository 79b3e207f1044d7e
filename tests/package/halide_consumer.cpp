// A program that knows only Halide's names.
#include <Halide.h>

#include <cstdio>

int main() try {
    using Halide::ConciseCasts::u8_sat;
    Halide::Buffer<int> row(4);
    row.fill([](int x) { return 100 * x; });
    const Halide::Var x("x");
    Halide::Func next("next");
    const Halide::Expr right = Halide::BoundaryConditions::repeat_edge(row)(x + 1);
    next(x) = u8_sat(Halide::min(Halide::memoize_tag(right, x), 999));
    const Halide::Buffer<uint8_t> result = next.realize({4});
    std::printf("next(0) = %d, next(3) = %d\n", result(0), result(3));
    return Halide::exceptions_enabled() && result(0) == 100 && result(3) == 255 ? 0 : 1;
} catch (const Halide::Error& error) {
    std::puts(error.what());
    return 1;
}
