// A 7-point stencil on a volume. This file builds unchanged against Tilewright and Halide.
#include "Halide.h"

namespace {

class Stencil3D : public Halide::Generator<Stencil3D> {
public:
    GeneratorParam<int> rows_per_block{"rows_per_block", 32, 1, 1024};

    Input<Buffer<float, 3>> input{"input"};
    Output<Buffer<float, 3>> output{"output"};

    void generate() {
        Func c("clamped");
        c(x, y, z) = input(inside(x, 0), inside(y, 1), inside(z, 2));
        output(x, y, z) = 0.1f * c(x - 1, y, z) + 0.2f * c(x, y - 1, z) + 0.1f * c(x, y, z - 1) +
                          0.2f * c(x + 1, y, z) + 0.2f * c(x, y + 1, z) + 0.2f * c(x, y, z + 1) +
                          0.1f * c(x, y, z);
    }

    void schedule() {
        input.set_estimates({{0, 1024}, {0, 1024}, {0, 1024}});
        output.set_estimates({{0, 1024}, {0, 1024}, {0, 1024}});
        if (using_autoscheduler()) return;

        // A block of rows goes through every plane, so that three planes of it stay in the cache.
        const Var block("block");
        output.split(y, block, y, rows_per_block, TailStrategy::GuardWithIf)
            .reorder(x, y, z, block)
            .parallel(block)
            .vectorize(x, natural_vector_size<float>(), TailStrategy::GuardWithIf);
    }

private:
    Expr inside(const Var& v, int dimension) {
        return clamp(v, 1, input.dim(dimension).extent() - 1);
    }

    Var x{"x"}, y{"y"}, z{"z"};
};

}  // namespace

HALIDE_REGISTER_GENERATOR(Stencil3D, stencil3d)
