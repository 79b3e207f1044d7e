// Generators in the manner of real applications. This file builds against Halide too.
#include "Halide.h"
#include "halide_trace_config.h"

namespace {

using namespace Halide;
using namespace Halide::ConciseCasts;

Var x("x"), y("y"), c("c");

/// A part of `Develop`, which says only afterwards where it is computed.
class Smooth : public Generator<Smooth> {
public:
    GeneratorParam<LoopLevel> rows_at{"rows_at", LoopLevel::inlined()};
    GeneratorParam<LoopLevel> rows_stored_at{"rows_stored_at", LoopLevel::inlined()};
    GeneratorParam<LoopLevel> output_at{"output_at", LoopLevel::inlined()};
    GeneratorParam<int> reach{"reach", 1, 1, 4};

    Input<Func> planes{"planes", Int(16), 3};
    Input<int16_t> bias{"bias"};
    Output<Func> output{"output", Int(16), 3};

    void generate() {
        rows(x, y, c) = planes(x - reach, y, c) + planes(x + reach, y, c);
        output(x, y, c) = (rows(x, y - 1, c) + rows(x, y + 1, c)) / (reach * 2) + bias;
    }

    void schedule() {
        if (using_autoscheduler()) return;
        rows.compute_at(rows_at).store_at(rows_stored_at).vectorize(x, 8);
        output.compute_at(output_at).vectorize(x, natural_vector_size(Int(16)));
    }

private:
    Func rows{"rows"};
};

/// Raw samples in 2x2 cells become four planes of bytes.
class Develop : public Generator<Develop> {
public:
    GeneratorParam<Type> result_type{"result_type", UInt(8)};
    GeneratorParam<int> strip{"strip", 8};

    Input<Buffer<uint16_t, 2>> raw{"raw"};
    Input<float> gain{"gain", 1.0f, 0.0f, 8.0f};
    Input<int> black{"black"};
    Input<int> ignored{"ignored", 7};
    Output<Buffer<void, 3>> picture{"picture"};

    void generate() {
        Func edged = BoundaryConditions::repeat_edge(raw);
        Func planes("planes");
        planes(x, y, c) = i16(edged(2 * x + c % 2, 2 * y + c / 2));

        auto smooth = create<Smooth>();
        smooth->reach.set(2);
        smooth->apply(planes, i16(-black));

        Func curve("curve");
        curve(x) = cast(result_type, min(cast<int>(x * gain) / 4, 255));
        Func result("result");
        result(x, y, c) = curve(clamp(smooth->output(x, y, c), 0, 1023));
        picture = result;

        raw.set_estimates({{0, 2560}, {0, 1920}});
        gain.set_estimate(2.0f);
        black.set_estimate(25);
        picture.set_estimates({{0, 1280}, {0, 960}, {0, 4}});
        picture.bound(c, 0, 4);

        if (using_autoscheduler()) return;
        Var xi, yo, yi;
        if (get_target().has_gpu_feature()) {
            picture.gpu_tile(x, y, xi, yi, 16, strip);
            return;
        }
        picture.reorder(c, x, y).unroll(c).split(y, yo, yi, strip).parallel(yo);
        curve.compute_root();
        smooth->rows_at.set({picture, yi});
        smooth->rows_stored_at.set({picture, yo});
        smooth->output_at.set({picture, yi});

        Trace::FuncConfig look;
        look.pos = {10, 20};
        look.labels = {{"raw", {0, -4}}};
        raw.add_trace_tag(look.to_trace_tag());
    }
};

enum Kernel { Nearest, Box, Tent };

/// Shrinks rows by a whole factor, for planar and interleaved pictures of any type.
class Shrink : public Generator<Shrink> {
public:
    enum class Plan { Rows, Tiles };

    GeneratorParam<Kernel> kernel{
        "kernel", Box, {{"nearest", Nearest}, {"box", Box}, {"tent", Tent}}};
    GeneratorParam<Plan> schedule{
        "schedule", Plan::Rows, {{"rows", Plan::Rows}, {"tiles", Plan::Tiles}}};
    GeneratorParam<int> factor{"factor", 2, 1, 16};
    GeneratorParam<bool> rounds{"rounds", true};

    Input<Buffer<void, 3>> input{"input"};
    Output<Buffer<void, 3>> output{"output"};

    void generate() {
        const int taps[] = {1, factor, 2 * factor - 1};
        _halide_user_assert(kernel != Tent || factor > 1)
            << "a tent needs a factor over " << factor.value();

        Buffer<float> weights(taps[kernel]);
        for (int i = 0; i < weights.width(); ++i)
            weights(i) = kernel == Tent ? std::min(i + 1, 2 * factor - 1 - i) : 1;
        RDom r(weights);

        Func edged = BoundaryConditions::constant_exterior(input, cast(input.type(), 0));
        Func total("total");
        total(x, y, c) += weights(r) * cast<float>(edged(x * factor + r, y, c));
        Expr mean = total(x, y, c) / sum(weights(r));
        if (rounds && !input.type().is_float()) mean += 0.5f;
        output(x, y, c) = cast(input.type(), mean);

        input.dim(0).set_stride(Expr());
        output.dim(0).set_stride(Expr());
        output.dim(2).set_bounds(0, input.channels());

        Var xi, yi;
        switch (schedule) {  // NOLINT(bugprone-switch-missing-default-case): it is an enum.
        case Plan::Rows:
            output.parallel(y);
            output.specialize(output.dim(0).stride() == 1)
                .vectorize(x, natural_vector_size<float>(), TailStrategy::GuardWithIf);
            total.compute_at(output, y);
            break;
        case Plan::Tiles:
            output.tile(x, y, xi, yi, 8, factor, TailStrategy::GuardWithIf);
            total.compute_at(output, x).update().unroll(r);
            break;
        }
    }
};

/// A weighted sum of any number of pictures, and what can be counted of it.
class Survey : public Halide::Generator<Survey> {
public:
    GeneratorParam<bool> masked{"masked", false};
    GeneratorParam<std::string> statistic{"statistic", "max"};

    Input<Buffer<uint8_t, 2>[]> pictures{"pictures"};
    Input<int[2]> weights{"weights", 1, 0, 100};
    Input<Func> offsets{"offsets", 1};
    Input<Expr> limit{"limit"};

    Output<Func[]> halves{"halves", Int(32), 2};
    Output<Func> peak{"peak", {Int(32), Int(32), Int(32)}, 0};
    Output<int> over{"over"};

    void configure() {
        if (masked) mask = add_input<Buffer<uint8_t, 2>>("mask");
        counts = add_output<Buffer<>>("counts", UInt(32), 1);
    }

    void generate() {
        Expr value = offsets(y);
        for (size_t i = 0; i < pictures.size(); ++i) value += pictures[i](x, y) * weights[i % 2];
        if (mask) value = select((*mask)(x, y) != 0, value, 0);
        blend(x, y) = value;

        halves.resize(2);
        halves[0](x, y) = blend(2 * x, y);
        halves[1](x, y) = blend(2 * x + 1, y);

        RDom r(pictures[0]);
        peak() = statistic == "max" ? argmax(blend(r.x, r.y)) : argmin(blend(r.x, r.y));
        over() = sum(cast<int>(blend(r.x, r.y) > limit));
        (*counts)(x) = u32(0);
        (*counts)(blend(r.x, r.y) % 4) += u32(1);
        add_requirement(weights[0] != weights[1], "the weights are both", weights[0]);
    }

    void schedule() {
        blend.compute_root();
        pictures[0].in().compute_at(blend, y);
        for (Func half : halves) half.vectorize(x, 4, TailStrategy::GuardWithIf);
    }

private:
    Input<Buffer<uint8_t, 2>>* mask = nullptr;
    Output<Buffer<>>* counts = nullptr;
    Func blend{"blend"};
};

}  // namespace

HALIDE_REGISTER_GENERATOR(Develop, develop)
HALIDE_REGISTER_GENERATOR(Shrink, shrink, stubs::Shrink)
HALIDE_REGISTER_GENERATOR(Survey, survey)
HALIDE_REGISTER_GENERATOR_ALIAS(shrink_bytes, shrink, {{"input.type", "uint8"}, {"factor", "3"}})
