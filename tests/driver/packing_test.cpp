// `pack` and `hoist`: the layout of a copy, its place, and what is refused.

#include "driver/staging.h"

namespace tilewright::core {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

/// Blocks of 5 along the sum, and tiles of 8 by 3 in blocks of 2 by 4.
std::string product(std::string_view staging, std::string_view type = "f32") {
    return fmt::format(
        "input a: {0}[k, y]\ninput b: {0}[x, k]\nparam n: i32\nrdom r(0, n)\n"
        "output c(x, y) = {0}(0)\nc(x, y) += a(r, y) * b(x, r)\nschedule\n"
        "c.update(0).tile(x, y, xi, yi, 8, 3).tile(x, y, xb, yb, xt, yt, 2, 4)\n"
        "  .split(r.x, ko, ki, 5).reorder(xi, yi, ki, xt, yt, yb, ko, xb).vectorize(xi)\n"
        "c.update(0).{1}",
        type, staging);
}

const std::string stencil =
    "input a: i32[x, y]\nparam n: i32\nf(x, y) = a(x - 1, y) + a(x + 1, y)\n"
    "output o(x, y) = f(x, y - 1) + f(x, y + 1)";
const std::string tiles = "o.tile(x, y, xi, yi, 8, 4)";

class Packing : public OnEachTarget {};

INSTANTIATE_TEST_SUITE_P(, Packing, each_target(), target_name);

TEST_P(Packing, CopiesAndTransposesTilesOfAnyShape) {
    struct Case {
        const char* type;
        int width;
        int height;
        const char* order;
    };
    for (const auto& [type, width, height, order] : std::vector<Case>{{"f32", 20, 6, ", 1"},
                                                                      {"f64", 5, 19, ", 1"},
                                                                      {"u8", 32, 4, ", 1"},
                                                                      {"i16", 3, 9, ""},
                                                                      {"f32", 200, 2, ""}}) {
        EXPECT_TRUE(agrees_at_every_size(
            fmt::format("input a: {}[x, y]\noutput o(x, y) = a(x, y)\nschedule\n"
                        "o.tile(x, y, xi, yi, {}, {}).pack(a, x{})",
                        type, width, height, order),
            target));
    }
}

TEST_P(Packing, ServesTheBlocksOfAProduct) {
    EXPECT_TRUE(agrees_at_every_size(
        product("pad(xi, yi).unroll(yi).pack(a, xt, 1).hoist(a, c.update(0), yb)"
                ".pack(b, xt).hoist(b, c.update(0), ko).parallel(yb)"),
        target));
}

TEST(PackedLayout, IsContiguousInTheOrderGiven) {
    EXPECT_THAT(Staged(product("pack(a, xt)")).copy_of("a"), ElementsAre(5, 3));
    EXPECT_THAT(Staged(product("pack(a, xt, 1)")).copy_of("a"), ElementsAre(3, 5));
    const Staged staged(product("pack(b, yt, 1, 0)"));
    EXPECT_THAT(staged.copy_of("b"), ElementsAre(5, 16));
    EXPECT_EQ(as_int(staged.lowered.loops.staging_notes.at(0).bytes), 5 * 16 * 4);
    EXPECT_THAT(to_string(staged.stored_in("c")), HasSubstr("b.packed"));
}

TEST(PackedLayout, ReadsAConstantDistanceApartShareACopy) {
    const std::string text = scheduled(stencil, tiles + ".pack(a, x)");
    EXPECT_THAT(Staged(text).copy_of("a"), ElementsAre(10, 6));
    EXPECT_TRUE(agrees_at_every_size(text));
    expect_staging(scheduled("input a: i32[x, y]\noutput o(x, y) = a(x, y) - a(y, 2 * x)",
                             tiles + ".pack(a, x)"),
                   {"8 along `x` by 4 along `y`", "4 along `x` by 15 along `y`"});
}

TEST(PackedLayout, SaysWhenAnotherCopyTakesTheReads) {
    expect_staging(scheduled(stencil, tiles + ".pack(f, yi).pack(a, x)"), {"No copy is made"});
}

TEST(PackedSource, MayBeAnyStageOrTuple) {
    expect_agreement(
        stencil,
        {tiles + ".pack(f, x, 1)", tiles + ".pack(f, x)\nf.compute_root().reorder_storage(y, x)",
         tiles + ".pack(f, x)\nf.compute_at(o, x)",
         tiles + ".pack(f, x)\nf.compute_at(o, y).store_root()", tiles + ".pack(a_in, x)\na.in()"});
    expect_agreement(
        "input a: u8[x, y]\nf(x, y) = {a(x, y) > 9, f32(a(y, x))}\n"
        "output o(x, y) = select(f(x, y)[0], f(x + 1, y)[1], 2.0)",
        {tiles + ".pack(f, x, 1)", tiles + ".pack(f, x).hoist_root(f)\nf.compute_root()"});
}

TEST(PackedSource, KeepsItsBoundaryCondition) {
    for (const char* edge : {"constant_exterior(a, 7)", "repeat_edge(a)", "mirror_image(a)"}) {
        expect_agreement(fmt::format("input a: i32[x, y]\nrdom r(-1, 3, -1, 3)\n"
                                     "e(x, y) = {}(x, y)\noutput o(x, y) = a(x, y)\n"
                                     "o(x, y) += e(2 * x + r.x, y + 2 * r.y)",
                                     edge),
                         {"o.update(0).tile(x, y, xi, yi, 8, 2).pad(xi).vectorize(xi).pack(e, x)"});
    }
}

TEST(PackedSource, IsReadOnlyWhereTheAlgorithmReadsIt) {
    expect_agreement(
        "input a: i32[x]\nparam n: i32\nrdom r(0, 40) where r < n && r > 1\n"
        "output o(x) = 0\no(x) += a(x + r)",
        {"o.update(0).split(r.x, ro, ri, 16).pack(a, ro)",
         "o.update(0).split(r.x, ro, ri, 16).pack(a, ro).hoist_root(a)"});
}

TEST(Hoisting, GrowsTheCopyByTheLoopsThatItDependsOn) {
    const Staged staged(product("pack(b, xt).hoist(b, c.update(0), ko)"));
    // `xt` has two iterations but for the last block.
    EXPECT_THAT(staged.copy_of("b"), ElementsAre(8, 5, -1));
    EXPECT_EQ(staged.lowered.loops.staging_notes.at(0).bytes->range.hi, 8 * 5 * 2 * 4);
    EXPECT_THAT(staged.notes, HasSubstr("one for each iteration of `xt`"));
    EXPECT_THAT(staged.notes, HasSubstr("All iterations of `yb`, `yt` share"));
    const std::vector<std::string> loops = staged.loops_around("b.packed");
    EXPECT_THAT(loops, Contains(StartsWith("c.xt")));
    EXPECT_THAT(loops, Not(Contains(StartsWith("c.y"))));
}

TEST(Hoisting, ReachesEachLevel) {
    for (const char* loop : {"xt", "yt", "yb", "xb", "__outermost"}) {
        EXPECT_TRUE(agrees_at_every_size(
            product(fmt::format("pack(a, xt, 1).pack(b, xt).parallel(yt).hoist(a, c.update(0), {0})"
                                ".hoist(b, c.update(0), {0})",
                                loop),
                    "i32")));
    }
    EXPECT_TRUE(agrees_at_every_size(product("pack(a, ki).hoist_root(a).parallel(xb)")));
}

TEST(Hoisting, LeavesTheLoopsOfAConsumer) {
    const std::string inner = tiles + "\nf.compute_at(o, x).pack(a, y)";
    expect_agreement(stencil, {inner + ".hoist(a, o, y)", inner + ".hoist_root(a)\no.parallel(y)",
                               inner + ".hoist_root(a).vectorize(x)\no.vectorize(xi)",
                               inner + ".hoist_root(a)\no.fuse(x, y, x)",
                               inner + ".hoist_root(a)\no.specialize(n > 4).unroll(yi)"});
}

TEST(Hoisting, ConstantWeightsArePackedOnce) {
    const auto kept = [](std::string_view declaration, std::string_view hoist) {
        std::string text = product(fmt::format("pack(b, xt).{}", hoist));
        text.replace(text.find("input b"), 5, declaration);
        return Staged(text).lowered.loops.kept.size();
    };
    EXPECT_EQ(kept("constant input", "hoist_root(b)"), 1);
    EXPECT_EQ(kept("input", "hoist_root(b)"), 0);
    EXPECT_EQ(kept("constant input", "hoist(b, c.update(0), ko)"), 0);
}

TEST(Hoisting, TouchesNothingForAnEmptyLoop) {
    const Compiled compiled(
        "input v: i32[i]\nparam n: i32\nrdom k(0, n)\noutput o(i) = -1\no(k) = v(0) + k\n"
        "schedule\no.update(0).pack(v, k.x).hoist_root(v)");
    const FencedMemory memory(1);
    // Its one element lies in a page that faults.
    const Buffer<int> unreadable(reinterpret_cast<int*>(memory.end()), 1);
    EXPECT_TRUE(follows(compiled.run({unreadable}, Buffer<int>(3), {Scalar::of_int(Int(32), 0)}),
                        [](int) { return -1; }));
    const Buffer<int> one = Buffer<int>(1).fill(1);
    EXPECT_TRUE(follows(compiled.run({one}, Buffer<int>(3), {Scalar::of_int(Int(32), 3)}),
                        [](int k) { return k + 1; }));
}

TEST(Hoisting, NeverPassesAWriteThroughAnAlias) {
    // Element 0 is the counter, which each step raises and then reads into the next element.
    const std::string counter =
        "param n: i32\nrdom k(0, 2, 0, n)\noutput a(i) = 0\n"
        "a(k.x * (k.y + 1)) = a(0) + 1 - k.x";
    const Compiled plain(scheduled(counter, "a.update(0).unroll(k.x)"));
    EXPECT_TRUE(follows(plain.run({}, Buffer<int>(6), {Scalar::of_int(Int(32), 5)}),
                        [](int i) { return i == 0 ? 5 : i; }));
    expect_refusal(scheduled(counter, "a.update(0).pack(a, k.x).hoist_root(a)"),
                   {"cannot pack `a` in `k.x`", "a copy would go stale"});

    const Compiled aliased(
        "input v: i32[i]\nrdom k(0, 5)\noutput o(i) = undef(i32)\no(k) = v(0) + 1\n"
        "schedule\no.update(0).pack(v, k.x).hoist_root(v)");
    const Buffer<int> both = Buffer<int>(5).fill(0);
    EXPECT_THAT([&] { aliased.run({both}, both); },
                testing::ThrowsMessage<RuntimeError>(HasSubstr("overlap")));
    EXPECT_TRUE(follows(both, [](int) { return 0; }));
}

TEST(Packs, WorkWhereCoordinatesWrap) {
    const Compiled compiled(
        "input a: i32[x]\ne(x) = repeat_edge(a)(x)\noutput o(x) = e(x + 3) + e(x)\nschedule\n"
        "o.split(x, xo, xi, 4).pad(xi).pack(e, xo)");
    Buffer<int> output(9);
    output.set_min(INT32_MAX - 9);
    EXPECT_TRUE(compiled.agrees({with_noise(Buffer<int>(5))}, output));
}

TEST(PackRefusal, ATileNeedsAConstantSize) {
    expect_refusal(scheduled(stencil, "o.pack(a, y)"),
                   {"cannot pack `a`", "loop `y` of `o`", "no constant number", "along `x`"});
    expect_refusal(scheduled(stencil, "o.split(x, xo, xi, n).pack(f, xo)"),
                   {"loop `xo`", "no constant number"});
    expect_refusal(scheduled(stencil, "o.tile(x, y, xi, yi, 100000, 100000).pack(a, x)"),
                   {"loop `x`", "more than"});
    expect_refusal("input a: u8[x]\ninput t: u8[x]\noutput o(x) = t(a(x))\nschedule\no.pack(t, x)",
                   {"cannot pack `t`", "depends on data"});
}

TEST(PackRefusal, NamesWhatIsWrongWithItsOperands) {
    expect_refusal(product("pack(a, q)"), {"`q`"});
    expect_refusal(product("pack(a, xt, 2)"), {"no dimension 2"});
    expect_refusal(product("pack(a, xt, 1, 1)"), {"dimension 1 twice"});
    expect_refusal(product("pad(xi)\nc.pack(a, x)"), {"cannot pack `a`", "does not read"});
    expect_refusal(scheduled(stencil, "f.compute_root()\no.pack(a, x)"), {"does not read"});
    expect_refusal(scheduled(stencil, "f.pack(a, x)"), {"`f`", "inlined"});
    expect_refusal(scheduled(stencil, "f.compute_at(o, yi)\n" + tiles + ".pack(f, x)"),
                   {"loop `x` of `o`", "`f` is computed within it"});
}

TEST(PackRefusal, AReadWithinAnInlinedReductionIsOutOfReach) {
    const std::string algorithm =
        "input a: i32[x]\nrdom r(0, 99)\noutput o(x) = sum(a(x + r), \"row\")";
    for (const char* array : {"a", "row"}) {
        expect_refusal(scheduled(algorithm, fmt::format("o.pack({}, x)", array)),
                       {"`row` is a reduction that is inlined"});
    }
}

TEST(HoistRefusal, NeedsACopyWithinThatLoop) {
    expect_refusal(product("hoist_root(a)"), {"cannot hoist `a`", "makes no copy"});
    expect_refusal(product("pack(a, yt).hoist(a, c.update(0), xt)"),
                   {"cannot hoist `a` to `xt`", "made in the loop `yt`"});
}

TEST(HoistRefusal, StopsAtADependence) {
    expect_refusal(scheduled(stencil, "f.compute_at(o, y)\n" + tiles + ".pack(f, x).hoist_root(f)"),
                   {"cannot hoist `f` out of the loop `y` of `o`", "computes `f` anew"});
    expect_refusal(scheduled(stencil,
                             "o.split(x, xo, xi, 8).reorder(xi, y, xo)\n"
                             "f.compute_at(o, y).store_at(o, xo).pack(a, y).hoist(a, o, xo)"),
                   {"cannot hoist `a` out of the loop `y` of `o`", "`f` slides there"});
}

}  // namespace
}  // namespace tilewright::core
