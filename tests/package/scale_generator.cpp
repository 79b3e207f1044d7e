#include <tilewright/tilewright.h>

struct Scale : tilewright::Generator<Scale> {
    GeneratorParam<int> factor{"factor", 1};
    Input<Buffer<int, 1>> input{"input"};
    Output<Buffer<int, 1>> output{"output"};

    void generate() {
        const Var x("x");
        output(x) = input(x) * factor + 100;
        output.set_estimates({{0, 1000}});
    }
};

TILEWRIGHT_REGISTER_GENERATOR(Scale, scale)
