// Transposed blocks, jammed reductions, scatters in vectors, and outputs that are cloned in
// themselves.

#include "driver/assembly.h"
#include "driver/every_size.h"

namespace tilewright::core {
namespace {

std::string jammed(int rows, int lanes) {
    return fmt::format("o.split(y, y, yu, {}).reorder(yu, x).unroll(yu).vectorize(x, {})", rows,
                       lanes);
}

TEST(Blocks, AreTransposedInEachWidthAndDirection) {
    for (const std::string type : {"u8", "i16", "f32", "f64"}) {
        expect_agreement("input a: " + type + "[x, y]\noutput o(x, y) = a(-y, x)",
                         {jammed(16, 16)});
    }
    expect_agreement("input a: f32[x, y]\noutput o(x, y) = a(y, clamp(x, 1, 30)) - a(y + 2, 2 * x)",
                     {jammed(5, 8), jammed(3, 4), jammed(4, 6)});
    expect_agreement(
        "input a: f32[x, y]\ns(x, y) = 1.0\ns(r, y) = s(r - 1, y) / 2 + a(r, y) for r(1, 21)\n"
        "output o(x, y) = s(x, y)",
        {"s.compute_root().reorder_storage(y, x)\n"
         "s.update(0).split(r, r, ri, 8).reorder(ri, y, r).unroll(ri).vectorize(y, 8)"});
}

TEST(Blocks, NeedNoGathers) {
    const std::string turned = "input a: f32[x, y]\noutput o(x, y) = a(y, x)\nschedule\n";
    // The short tile at the end has one.
    EXPECT_EQ(occurrences(loops_of(turned + jammed(8, 8)), "gather"), 1);
}

TEST(Reductions, OfUnrolledRowsShareOneLoop) {
    const std::string product =
        "input a: i32[x, y]\ninput b: i32[x, y]\nparam n: i32\nrdom k(0, n, 0, 2)\n"
        "p(x, y) = sum(a(k.x + k.y, y) * b(x, k.x))\n";
    expect_agreement(
        product + "output o(x, y) = p(x, y) - p(x, y + 1) * argmax(b(x, k.x + k.y + y))[0]",
        {jammed(3, 8), jammed(1, 4)});
    expect_agreement(
        product +
            "q(x, y) = p(x, y)\nq(x, y) = q(x, y) * 3 + b(k.x, k.y)\noutput o(x, y) = q(x, y)",
        {jammed(2, 8)});
    const std::string plain = product + "output o(x, y) = p(x, y)\nschedule\n";
    const auto loops = [&](int rows) {
        return occurrences(loops_of(plain + jammed(rows, 8)), "for p_sum.k.x");
    };
    EXPECT_GT(loops(2), 0);
    EXPECT_EQ(loops(4), loops(2));
}

TEST(Scatters, KeepEveryLanesUpdate) {
    expect_agreement(
        "input a: u8[x]\nparam n: i32\nrdom r(0, n)\nh(i, c) = 0\n"
        "h((i32(a(r)) * 3 + r) % 5, c) += select(c == 0, i32(a(r + 1)) * a(r), 1)\noutput o(x, c) "
        "= h(x % 5, c % 2)",
        {
            "h.compute_root()\nh.update(0).atomic().vectorize(r, 16)",
            "h.compute_root()\nh.update(0).atomic().reorder(c, r).unroll(c, 2).vectorize(r, 3)",
        });
}

TEST(Clones, OfAnOutputInItselfTakeItsUpdates) {
    expect_agreement("input a: i32[x, y]\noutput o(x, y) = x\no(x, y) += a(x + r, y) for r(0, 60)",
                     {"o.clone_in(o)\n" + jammed(2, 8)});
    expect_agreement(
        "input a: i32[x, y]\noutput o(x, y) = a(x, y)\no(r, y) += o(r - 1, y) for r(1, 9)",
        {"twin = o.clone_in(o)\ntwin.compute_at(o, y)"});
    EXPECT_THAT([] { loops_of("output o(x) = undef(i32)\no(x) += 1\nschedule\no.clone_in(o)"); },
                is_refused_at(4, {"keeps what its buffer holds"}));
}

TEST(Clones, CannotStandForAnOutputThatKeepsItsContents) {
    const std::string text = "output f(x) = select(x > 3, 1, undef(i32))\noutput o(x) = f(x) + 1\n";
    EXPECT_THAT([&] { loops_of(text + "schedule\nf.clone_in(o)"); },
                is_refused_at(4, {"keeps what its buffer holds"}));
}

TEST(Tiles, AreWholeWhenTheirVectorsAreUnrolled) {
    const std::string product = R"(input a: f32[x, y]
c(x, y) = 0.0
c(x, y) += strict_float(a(k, y) * a(x, k)) for k(0, 9)
output o(x, y) = c(x, y))";
    const std::string schedule =
        R"(o.tile(x, y, xi, yi, 16, 2).vectorize(xi, 8).unroll(xi).unroll(yi)
c.compute_at(o, x).vectorize(x, 8).unroll(x).unroll(y)
c.update(0).reorder(x, y, k).vectorize(x, 8).unroll(x).unroll(y))";
    expect_agreement(product, {schedule});
    // Two vectors in each of two rows, and no other copies behind guards.
    EXPECT_EQ(occurrences(loops_of(scheduled(product, schedule)), "store load<o, f32x8>"), 4);
}

}  // namespace
}  // namespace tilewright::core
