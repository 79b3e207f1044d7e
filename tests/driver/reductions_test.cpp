// Reductions that are factored, reordered or scheduled automatically, against the interpreter.

#include "driver/harness.h"

namespace tilewright::core {
namespace {

const std::string image = "input a: u8[x, y]\nrdom r(a)\n";

Buffer<uint8_t> noise(int width, int height) {
    return with_noise(Buffer<uint8_t>(width, height));
}

/// Each has the output `o(x)`, an i64, and a reduction `f` over all of the image.
const std::vector<std::string> commutative{
    "f() = 5\nf() += i32(a(r.x, r.y))\noutput o(x) = i64(f() + x)",
    "f() = u8(0)\nf() = max(f(), a(r.x, r.y) / 3)\noutput o(x) = i64(f())",
    "f(i) = i\nf(i32(a(r.x, r.y)) % 8) += r.x\noutput o(x) = i64(f(x))",
    "f() = 0\nf() += i32(a(s, t)) for s(0, a.width()), t(0, a.height()) where a(s, t) > 99, t < s\n"
    "output o(x) = i64(f())"};

const std::vector<std::string> only_associative{
    "f() = argmin(a(r.x, r.y) / 2)\noutput o(x) = i64(f()[0]) + 100000 * i64(f()[1])",
    "f(i) = -1\nf(i32(a(r.x, r.y)) % 8) = r.x + 1000 * r.y\noutput o(x) = i64(f(x))",
    R"(v(x, y) = i32(a(x, y))
f() = {1, 0, 0, 1}
f() = {f()[0] * (2 * v(r.x, r.y) + 1) + f()[1] * 2, f()[0] * r.x + f()[1] * 3,
       f()[2] * (2 * v(r.x, r.y) + 1) + f()[3] * 2, f()[2] * r.x + f()[3] * 3}
output o(x) = i64(mux(x, f()[0], f()[1], f()[2], f()[3])))"};

void expect_agreement(const std::string& text, std::initializer_list<std::pair<int, int>> sizes) {
    const Compiled compiled(text);
    for (const auto& [width, height] : sizes) {
        EXPECT_TRUE(compiled.agrees({noise(width, height)}, Buffer<int64_t>(8)))
            << width << "x" << height << "\n"
            << text;
    }
}

TEST(Reductions, KeepTheGuardOfAFactoredTail) {
    const Compiled compiled(R"(input a: i32[x]
rdom r(a)
output total() = 0
total() += a(r)
schedule
  part = total.update(0).split(r, ro, ri, 8).rfactor(ro, u).compute_root()
  part.update(0).parallel(u))");
    const FencedMemory memory(19 * sizeof(int));
    Buffer<int> terms(reinterpret_cast<int*>(memory.end()) - 19, 19);
    terms.fill([](int x) { return x + 1; });
    EXPECT_EQ(compiled.run({terms}, Buffer<int>::make_scalar())(), 190);
}

TEST(Reductions, RunInLanesAndThreadsIfCommutative) {
    for (const std::string& stages : std::span(commutative).first(3)) {
        expect_agreement(image + stages + R"(
schedule
  f.compute_root()
  p = f.update(0).split(r.x, ro, ri, 8).rfactor({{ri, v}, {r.y, u}}).compute_root()
  p.update(0).reorder(v, ro).vectorize(v).parallel(u))",
                         {{0, 3}, {1, 1}, {8, 2}, {29, 7}});
    }
}

TEST(Reductions, RunInOrderedChunksIfOnlyAssociative) {
    for (const auto& [stages, reduction] : {std::pair(only_associative[0], "f_argmin"),
                                            {only_associative[1], "f"},
                                            {only_associative[2], "f"}}) {
        expect_agreement(fmt::format("{}{}\nschedule\np = {}.update(0).fuse(r.x, r.y, t)"
                                     ".split(t, to, ti, 50).rfactor(to, u).compute_root()\n"
                                     "p.update(0).parallel(u)",
                                     image, stages, reduction),
                         {{0, 3}, {1, 1}, {29, 31}});
    }
}

TEST(Reductions, RunLoopsThatCarryNoDependenceInLanesAndThreads) {
    expect_agreement(image + R"(f(x, y) = x - y
f(r.x, r.y) = f(r.x - 8, r.y) * 3 + i32(a(r.x, r.y))
output o(x) = i64(f(x + 20, x))
schedule
  f.compute_root().update(0).vectorize(r.x, 8).parallel(r.y))",
                     {{5, 1}, {29, 9}});
}

TEST(Reductions, AreRightWhenScheduledAutomatically) {
    for (const auto* programs : {&commutative, &only_associative}) {
        for (const std::string& stages : *programs) {
            expect_agreement(image + stages + "\nestimate a(x: 0..1999, y: 0..1999)",
                             {{0, 3}, {1, 1}, {67, 300}});
        }
    }
}

TEST(Reductions, OfEveryShapeAreRightWhenScheduledAutomatically) {
    for (const char* stages : {
             "output o(x, y) = i32(a(x, y))\no(x, s) += o(x, s - 1) for s(1, o.extent(1) - 1)",
             "output o(x, y) = i32(a(x, y))\no(s, y) += o(s - 1, y) for s(1, o.extent(0) - 1)",
             "output o(x, y) = 0\no(x, y) += i32(a(s, y)) * i32(a(x, s)) for s(0, a.width())",
             "rdom s(0, a.width())\nrow(y) = sum(i32(a(s, y)))\noutput o(x, y) = row(y) - x",
             "rdom s(-3, 7)\ne(x, y) = i32(repeat_edge(a)(x, y))\nh(x, y) = sum(e(x + s, y))\n"
             "output o(x, y) = sum(h(x, y + s))",
             "f(x, y) = 1\nf(r.x, r.y) = f(r.x, r.y - 1) + i32(a(r.x, r.y))\nf(x, 0) = 9\n"
             "output o(x, y) = f(x, y)",
             "g(x, y, z) = 0\ng(x, y, i32(a(x, s)) / 64) += y for s(0, a.height())\n"
             "output o(x, y) = g(x, y, i32(a(x, y)) / 64)",
             "rdom s(0, 40)\nw(i) = sum(i % (s + 1))\n"
             "output o(x, y) = w(i32(a(x, y)) * 123456789)",
         }) {
        const Compiled compiled(
            image + stages +
            "\nestimate a(x: 0..999, y: 0..999)\nestimate o(x: 0..999, y: 0..999)");
        for (const int side : {1, 37}) {
            EXPECT_TRUE(compiled.agrees({noise(side, side)}, Buffer<int>(side, side)))
                << side << "\n"
                << stages;
        }
    }
}

TEST(Reductions, FindAScheduleForAnAwkwardProduct) {
    const Compiled compiled(R"(input a: u8[x, y]
input b: u8[x, y]
output c(x, y) = u16(0)
c(x, y) += u16(a(k, y)) * u16(b(x, k)) for k(0, 75))");
    const auto ones = Buffer<uint8_t>(75, 75).fill(1);
    EXPECT_TRUE(
        follows(compiled.run({ones, ones}, Buffer<uint16_t>(75, 75)), [](int, int) { return 75; }));
}

TEST(Reductions, CountALargeHistogram) {
    const Compiled compiled("output bins(i) = 0\nbins(s % 256) += 1 for s(0, 10000000)");
    EXPECT_TRUE(
        follows(compiled.run({}, Buffer<int>(256)), [](int i) { return i < 128 ? 39063 : 39062; }));
}

}  // namespace
}  // namespace tilewright::core
