// Short programs as a Halide user writes them, with nothing but Halide's vocabulary. Each result is
// compared with plain C++.
#include <algorithm>
#include <cmath>

#include "frontend/api/helpers.h"

namespace {

using namespace tilewright;
using testing::ElementsAre;

Buffer<uint8_t> noise(int width, int height) {
    Buffer<uint8_t> image(width, height);
    image.for_each_element(
        [&](int x, int y) { image(x, y) = (x * 37 + y * 91 + x * y * 7) % 251; });
    return image;
}

template <typename T, typename Formula>
void expect_image(const Buffer<T>& image, const Formula& formula) {
    for (int y = image.top(); y <= image.bottom(); ++y) {
        for (int x = image.left(); x <= image.right(); ++x) {
            ASSERT_EQ(image(x, y), formula(x, y)) << "at " << x << ", " << y;
        }
    }
}

TEST(Tutorial, UpdatesOfPointsRowsAndRanges) {
    Var x("x"), y("y");
    Func f("f");
    f(x, y) = x + y;
    f(3, 7) = 42;
    f(x, y) = f(x, y) + 17;
    f(x, 3) = f(x, 0) * f(x, 10);
    f(0, y) = f(0, y) / f(3, y);
    RDom r(0, 5);
    f(x, r) = f(x, r) * f(x, r);
    f.vectorize(x, 4);
    f.update(1).parallel(y);
    f.update(2).vectorize(x, 4);
    Var yo, yi;
    f.update(3).split(y, yo, yi, 4).parallel(yo);

    int expected[11][8];
    for (int j = 0; j < 11; ++j) {
        for (int i = 0; i < 8; ++i) expected[j][i] = (i == 3 && j == 7 ? 42 : i + j) + 17;
    }
    for (int i = 0; i < 8; ++i) expected[3][i] = expected[0][i] * expected[10][i];
    for (auto& row : expected) row[0] /= row[3];
    for (int j = 0; j < 5; ++j) {
        for (int& value : expected[j]) value *= value;
    }
    // The updates reach past the 8 x 4 that is asked for.
    Buffer<int> result = f.realize({8, 4});
    EXPECT_EQ(result.height(), 4);
    expect_image(result, [&](int i, int j) { return expected[j][i]; });
}

TEST(Tutorial, HistogramEqualization) {
    Buffer<uint8_t> input = noise(30, 20);
    Var x, y, i;
    Func histogram("histogram"), cdf("cdf"), equalized("equalized");
    RDom r(input);
    histogram(i) = 0;
    histogram(input(r.x, r.y)) += 1;
    RDom bins(1, 255);
    cdf(i) = histogram(0);
    cdf(bins) = cdf(bins - 1) + histogram(bins);
    equalized(x, y) = cast<uint8_t>(cdf(input(x, y)) * 255 / (30 * 20));
    histogram.compute_root();
    cdf.compute_root();
    equalized.vectorize(x, 8).parallel(y);
    expect_image<uint8_t>(equalized.realize({30, 20}), [&](int u, int v) {
        const auto is_darker = [&](uint8_t other) { return other <= input(u, v); };
        return std::count_if(input.begin(), input.end(), is_darker) * 255 / 600;
    });
}

TEST(Tutorial, ProducerWithUpdatesInsideAReduction) {
    Var x("x"), y("y");
    Func producer("producer"), consumer("consumer");
    RDom r(0, 5);
    producer(x) = x * 17;
    producer(x) += 1;
    consumer(x, y) = x + y;
    consumer(x, y) += r + producer(x + r);
    producer.compute_at(consumer, r);
    expect_image<int>(consumer.realize({9, 3}),
                      [](int u, int v) { return u + v + 185 + (85 * u); });
}

TEST(Tutorial, InlineReductionsOverAWindow) {
    Buffer<uint8_t> input = noise(21, 13);
    Var x("x"), y("y"), yo, yi;
    Func clamped;
    clamped(x, y) = input(clamp(x, 0, input.width() - 1), clamp(y, 0, input.height() - 1));
    RDom box(-2, 5, -2, 5);
    Func spread("spread");
    spread(x, y) = maximum(clamped(x + box.x, y + box.y)) - minimum(clamped(x + box.x, y + box.y));
    spread.split(y, yo, yi, 8).parallel(yo).vectorize(x, 16);
    clamped.store_at(spread, yo).compute_at(spread, yi);
    expect_image<uint8_t>(spread.realize({21, 13}), [&](int u, int v) {
        std::vector<int> window;
        window.reserve(25);
        for (int k = 0; k < 25; ++k) {
            window.push_back(
                input(std::clamp(u + (k % 5) - 2, 0, 20), std::clamp(v + (k / 5) - 2, 0, 12)));
        }
        const auto [low, high] = std::minmax_element(window.begin(), window.end());
        return *high - *low;
    });
}

TEST(Tutorial, TuplesAndArgmax) {
    Var x, y;
    Func pair;
    pair(x, y) = {x + y, cast<float>(x) * y};
    Func consumer;
    consumer(x, y) = {pair(x, y)[0] + 10, pair(x, y)[1] + 0.5f};
    pair.compute_root();
    Realization both = consumer.realize({5, 4});
    ASSERT_EQ(both.size(), 2U);
    expect_image<int>(both[0], [](int u, int v) { return u + v + 10; });
    expect_image<float>(both[1], [](int u, int v) { return (u * v) + 0.5F; });

    Func input, best;
    input(x) = (x * 7) % 11;
    best() = {0, input(0)};
    RDom r(1, 99);
    Expr old_index = best()[0], old_max = best()[1];
    best() = {select(old_max < input(r), r, old_index), max(input(r), old_max)};
    Realization found = best.realize();
    EXPECT_EQ(Buffer<int>(found[0])(), 3);
    EXPECT_EQ(Buffer<int>(found[1])(), 10);
    EXPECT_EQ(evaluate<int>(argmax(input(r))[0]), 3);
    EXPECT_EQ(evaluate<int>(argmin(input(r))[0]), 11);
}

struct Complex {
    Expr real, imag;

    Complex(Tuple t) : real(t[0]), imag(t[1]) {}
    Complex(Expr r, Expr i) : real(std::move(r)), imag(std::move(i)) {}
    Complex(const FuncRef& t) : Complex(Tuple(t)) {}
    operator Tuple() const { return {real, imag}; }
    Complex operator+(const Complex& b) const { return {real + b.real, imag + b.imag}; }
    Complex operator*(const Complex& b) const {
        return {(real * b.real) - (imag * b.imag), (real * b.imag) + (imag * b.real)};
    }
};

TEST(Tutorial, AClassThatConvertsToATuple) {
    Var x, y, t;
    Func orbit, escape;
    orbit(x, y, t) = Complex(0, 0);
    RDom r(1, 3);
    Complex current = orbit(x, y, r - 1);
    orbit(x, y, r) = current * current + Complex(x - 2, y - 2);
    Complex point = orbit(x, y, r);
    escape(x, y) = argmin(point.real * point.real + point.imag * point.imag < 9)[0];
    expect_image<int>(escape.realize({5, 5}), [](int u, int v) {
        int real = 0, imag = 0;
        for (int step = 1; step <= 3; ++step) {
            std::tie(real, imag) =
                std::pair((real * real) - (imag * imag) + u - 2, (2 * real * imag) + v - 2);
            if ((real * real) + (imag * imag) >= 9) return step;
        }
        return 0;
    });
}

Expr average(const Expr& a, const Expr& b) {
    if (a.type().is_float()) return (a + b) / 2;
    const Type wide = a.type().with_bits(a.type().bits() * 2);
    return cast(a.type(), (cast(wide, a) + cast(wide, b)) / 2);
}

TEST(Tutorial, Types) {
    Var x;
    Func f;
    f(x) = {x, sin(x)};
    EXPECT_THAT(f.types(), ElementsAre(Int(32), Float(32)));
    EXPECT_EQ(f.outputs(), 2);
    Expr u8 = cast<uint8_t>(x), s16 = cast<int16_t>(x), f64 = cast<double>(x);
    EXPECT_EQ((u8 + s16).type(), Int(16));
    EXPECT_EQ((f64 + u8).type(), Float(64));
    EXPECT_EQ((u8 + 3).type(), UInt(8));
    u8 += s16;
    EXPECT_EQ(u8.type(), UInt(8));
    EXPECT_EQ(evaluate<uint8_t>(average(cast<uint8_t>(250), cast<uint8_t>(100))), 175);
    EXPECT_EQ(evaluate<float>(average(1.0f, 2.0f)), 1.5F);
    EXPECT_EQ(float(evaluate<float16_t>(cast<float16_t>(2049.0f))), 2048);
}

TEST(Tutorial, InterleavedOutputThroughConstraints) {
    ImageParam input(UInt(8), 3, "input");
    Param<uint8_t> offset("offset");
    Var x, y, c;
    Func brighter("brighter");
    brighter(x, y, c) = input(x, y, c) + offset;
    input.dim(0).set_stride(Expr());
    brighter.output_buffer().dim(0).set_stride(3).dim(2).set_stride(1).set_bounds(0, 3);
    brighter.reorder(c, x, y).unroll(c).specialize(input.dim(0).stride() == 1).vectorize(x, 8);
    offset.set(5);
    for (Buffer<uint8_t> image :
         {Buffer<uint8_t>(19, 2, 3), Buffer<uint8_t>::make_interleaved(19, 2, 3)}) {
        image.for_each_element(
            [&](int u, int v, int k) { image(u, v, k) = u + (20 * v) + (50 * k); });
        input.set(image);
        Buffer<uint8_t> result = Buffer<uint8_t>::make_interleaved(19, 2, 3);
        brighter.realize(result);
        result.for_each_value([](uint8_t out, uint8_t in) { EXPECT_EQ(out, in + 5); }, image);
    }
}

TEST(Tutorial, PredicatedDomains) {
    Var x("x"), y("y");
    Func circle("circle");
    circle(x, y) = x + y;
    RDom r(0, 7, 0, 7);
    r.where((r.x - 3) * (r.x - 3) + (r.y - 3) * (r.y - 3) <= 10);
    circle(r.x, r.y) *= 2;
    r.where(r.x > r.y);
    r.where(circle(r.x, r.y) < 12);
    circle(r.x, r.y) += 100;
    expect_image<int>(circle.realize({7, 7}), [](int u, int v) {
        if (((u - 3) * (u - 3)) + ((v - 3) * (v - 3)) > 10) return u + v;
        return (2 * (u + v)) + (u > v && u + v < 6 ? 100 : 0);
    });
}

TEST(Tutorial, ParallelHistogramByRfactor) {
    Buffer<uint8_t> input = noise(19, 11);
    Var x("x"), y("y"), u("u"), v("v");
    std::vector<int> expected(8);
    input.for_each_value([&](uint8_t value) { ++expected[value / 32]; });
    for (const bool is_tiled : {false, true}) {
        Func histogram("histogram");
        histogram(x) = 0;
        RDom r(0, input.width(), 0, input.height());
        histogram(input(r.x, r.y) / 32) += 1;
        if (is_tiled) {
            RVar rxo("rxo"), rxi("rxi"), ryo("ryo"), ryi("ryi");
            histogram.update().split(r.x, rxo, rxi, 4).split(r.y, ryo, ryi, 4);
            Func partial = histogram.update().rfactor({{rxo, u}, {ryo, v}});
            partial.compute_root().update().parallel(u).parallel(v);
        } else {
            Func partial = histogram.update().rfactor(r.y, y);
            partial.compute_root().vectorize(x, 8).update().parallel(y);
        }
        histogram.vectorize(x, 8);
        EXPECT_EQ(elements<int>(histogram.realize({8})), expected);
    }
}

TEST(Tutorial, Wrappers) {
    Var x("x"), y("y"), xo("xo"), yo("yo"), xi("xi"), yi("yi");
    ImageParam image(Int(32), 2, "image");
    Func f("f"), g("g"), h("h");
    f(x, y) = image(x, y) * 2;
    g(x, y) = f(y, x);
    h(x, y) = f(x, y) + g(x, y);
    f.compute_root();
    g.compute_root().tile(x, y, xo, yo, xi, yi, 4, 4);
    f.in(g).compute_at(g, xo).vectorize(x, 4).unroll(y, 4);
    f.in(g).in(g).compute_at(g, xo).reorder_storage(y, x);
    f.in(h).compute_at(h, y);
    image.in().compute_at(f, y).vectorize(_0, 4);
    Buffer<int> values(12, 12);
    values.for_each_element([&](int u, int v) { values(u, v) = (100 * u) + v; });
    image.set(values);
    expect_image<int>(h.realize({12, 12}), [](int u, int v) { return 202 * (u + v); });
}

TEST(Tutorial, Cloning) {
    Var x("x"), y("y");
    Func f("f"), near("near"), far("far"), out("out");
    f(x, y) = x + y;
    f(x, y) *= 3;
    near(x, y) = f(x, y);
    far(x, y) = f(x + 1000, y);
    out(x, y) = near(x, y) + far(x, y);
    f.compute_root();
    near.compute_root();
    far.compute_root();
    Func clone = f.clone_in(far);
    clone.compute_at(far, y).update().vectorize(x, 4);
    expect_image<int>(out.realize({8, 3}), [](int u, int v) { return (6 * (u + v)) + 3000; });
}

TEST(Tutorial, SeveralOutputsThatShareLoops) {
    Var x, y;
    Func shared, f, g;
    shared(x, y) = x * y;
    f(x, y) = shared(x, y) + 1;
    g(x, y) = cast<uint8_t>(shared(x, y) + shared(x + 1, y));
    g.compute_with(f, y);
    shared.compute_at(f, y);
    Buffer<int> first(6, 4);
    Buffer<uint8_t> second(9, 4);
    Pipeline({f, g}).realize({first, second});
    expect_image(first, [](int u, int v) { return (u * v) + 1; });
    expect_image(second, [](int u, int v) { return ((2 * u) + 1) * v; });
}

TEST(Tutorial, ImplicitVariablesAndLambdas) {
    Var x, y;
    Func f = lambda(x, y, x + (10 * y));
    Func doubled, shifted, total;
    doubled(_) = f(_) * 2;
    shifted(x, _) = doubled(x + 1, _) + _0;
    RDom r(0, 3);
    total(_) = sum(shifted(r, _));
    doubled.compute_root().vectorize(_0, 4);
    EXPECT_EQ(shifted.dimensions(), 2);
    EXPECT_THAT(elements<int>(total.realize({2})), ElementsAre(12, 75));
    EXPECT_THAT(elements<int>(Func(f(2, _) + 1).realize({2})), ElementsAre(3, 13));
}

TEST(Tutorial, MatrixProductThroughACallable) {
    ImageParam a(Float(32), 2, "a"), b(Float(32), 2, "b");
    Param<float> scale("scale");
    Var x("x"), y("y"), xi("xi"), yi("yi");
    RDom k(0, a.width());
    Func product("product"), out("out");
    product(x, y) += a(k, y) * b(x, k);
    out(x, y) = product(x, y) * scale;
    out.tile(x, y, xi, yi, 8, 4, TailStrategy::GuardWithIf).vectorize(xi).unroll(yi).parallel(y);
    product.compute_at(out, x).vectorize(x, 8).update().reorder(x, y, k).vectorize(
        x, 8, TailStrategy::GuardWithIf);
    Callable multiply = out.compile_to_callable({a, b, scale});
    Buffer<float> left(5, 6), right(11, 5), result(11, 6);
    left.for_each_element([&](int i, int j) { left(i, j) = static_cast<float>(j); });
    right.for_each_element([&](int i, int j) { right(i, j) = static_cast<float>(i + j); });
    EXPECT_EQ(multiply(left, right, 0.5f, result), 0);
    expect_image(result, [](int u, int v) { return 0.5F * v * ((5 * u) + 10); });
}

}  // namespace
