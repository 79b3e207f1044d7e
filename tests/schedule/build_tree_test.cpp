#include "schedule/build_tree.h"

#include "schedule/nest.h"
#include "support_text.h"

namespace tilewright::core {
namespace {

/// Its first directive is on line 6.
const std::string blur = R"(input photo: u8[x, y]
edge(x, y) = u16(repeat_edge(photo)(x, y))
across(x, y) = edge(x - 1, y) + edge(x, y) + edge(x + 1, y)
output blur(x, y) = u8((across(x, y - 1) + across(x, y) + across(x, y + 1)) / 9)
schedule
)";

/// Two stages read `shared`. Its first directive is on line 6 too.
const std::string diamond = R"(shared(x, y) = x + y
left(x, y) = shared(x - 1, y)
right(x, y) = shared(x + 1, y)
output both(x, y) = left(x, y) + right(x, y)
schedule
)";

std::string tree_of(const std::string& text) {
    const Parsed parsed(text);
    return "\n" + to_string(build_tree(parsed.graph, parsed.source.directives), parsed.graph);
}

TEST(Tree, ShowsLineBuffersInParallelStrips) {
    EXPECT_EQ(tree_of(blur + "blur.split(y, yo, yi, 64).parallel(yo).vectorize(x, 32)\n"
                             "across.store_at(blur, yo).compute_at(blur, yi).vectorize(x, 16)"),
              R"(
compute blur:
  parallel yo = y / 64:
    store across
    for yi = y % 64:
      compute across:
        for y:
          for x = x / 16:
            vector x.i = x % 16:
              across = ...
      for x = x / 32:
        vector x.i = x % 32:
          blur = ...
)");
}

TEST(Tree, InlinesAndIsSerialByDefault) {
    EXPECT_EQ(tree_of(blur + "across.split(x, xo, xi, 4)"), R"(
compute blur:
  for y:
    for x:
      blur = ...
)");
}

TEST(Tree, ComputesProducersFirstWhateverTheOrderOfDirectives) {
    EXPECT_EQ(tree_of(blur + "blur.stream_stores().prefetch(across, y, 2)\n"
                             "across.compute_at(blur, x).compute_root()\n"
                             "edge.compute_root().reorder(y, x)"),
              R"(
store edge
store across
compute edge:
  for x:
    for y:
      edge = ...
compute across:
  for y:
    for x:
      across = ...
compute blur:
  for y:
    for x:
      blur = ..., streamed, prefetching across at y + 2
)");
}

TEST(Tree, TilesAndMarksWithFactors) {
    EXPECT_EQ(tree_of(blur + "blur.tile(x, y, xi, yi, 32, 8).parallel(y, 2).unroll(yi, 4)\n"
                             "  .vectorize(xi, 4).vectorize(xi)"),
              R"(
compute blur:
  parallel y = y / 8 / 2:
    for y.i = y / 8 % 2:
      for x = x / 32:
        for yi = y % 8 / 4:
          unrolled yi.i = y % 8 % 4:
            unrolled xi = x % 32 / 4:
              vector xi.i = x % 32 % 4:
                blur = ...
)");
}

TEST(Tree, MovesAStageOutOfAVectorLoopAndGivesItTheLanes) {
    const std::string loops = blur + "blur.split(x, xo, xi, 8).vectorize(xi)\n";
    EXPECT_EQ(tree_of(loops + "across.compute_at(blur, xi)"),
              tree_of(loops + "across.compute_at(blur, xo).vectorize(x, 8)"));
}

/// Whether the last tile of x overlaps the one before it.
bool shifts(const std::string& directives) {
    const Parsed parsed("output o(x) = x\nschedule\no." + directives);
    std::vector<const Directive*> list;
    for (const Directive& directive : parsed.source.directives) list.push_back(&directive);
    return build_nest(parsed.graph, parsed.id("o"), 0, list).tiling.axes[0].cut->shifts;
}

TEST(Tail, IsShortUnlessWholeTilesAreWantedOrNeeded) {
    EXPECT_FALSE(shifts("split(x, xo, xi, 8)"));
    EXPECT_FALSE(shifts("parallel(x, 8)"));
    EXPECT_TRUE(shifts("vectorize(x, 8)"));
    EXPECT_TRUE(shifts("split(x, xo, xi, 8).unroll(xi, 2)"));
    EXPECT_TRUE(shifts("split(x, xo, xi, 8, ShiftInwards)"));
    EXPECT_TRUE(shifts("split(x, xo, xi, 8, RoundUp)"));
    EXPECT_FALSE(shifts("unroll(x, 8, GuardWithIf)"));
    EXPECT_TRUE(shifts("split(x, xo, xi, 8, GuardWithIf).reorder(xo, xi)"));
}

struct Refusal {
    std::string text;
    int line = 0;
    std::vector<std::string> message;
};

void expect_refused(const std::vector<Refusal>& refusals) {
    for (const Refusal& refusal : refusals) {
        EXPECT_THAT([&] { tree_of(refusal.text); }, is_refused_at(refusal.line, refusal.message))
            << refusal.text;
    }
}

TEST(Refusal, OfLoopsThatDoNotExistOrClash) {
    std::string many_splits = blur;
    for (int i = 0; i < 63; ++i) many_splits += fmt::format("blur.split(x, x, x{}, 2)\n", i);
    expect_refused({
        {blur + "blur.parallel(z)", 6, {"`blur` has no loop `z`", "innermost first, are: x, y"}},
        {blur + "blur.split(y, yo, yi, 8)\nblur.parallel(y)", 7, {"no loop `y`", "x, yi, yo"}},
        {blur + "blur.reorder(x, z)", 6, {"`blur` has no loop `z`"}},
        {blur + "blur.prefetch(photo, z)", 6, {"`blur` has no loop `z`"}},
        {blur + "across.compute_at(blur, z)", 6, {"`blur` has no loop `z`"}},
        {"output o() = 1\nschedule\no.parallel(x)", 3, {"it has no dimensions"}},
        {blur + "blur.split(x, y, xi, 8)", 6, {"two loops named `y`"}},
        {blur + "blur.split(x, t, t, 8)", 6, {"two loops named `t`"}},
        {blur + "blur.reorder(x, y, x)", 6, {"names `x` twice"}},
        {many_splits, 68, {"more than 64 loops"}},
    });
}

TEST(Refusal, OfFactorsThatAreNotPositive) {
    expect_refused({
        {blur + "blur.split(x, xo, xi, 0)", 6, {"by 0", "a factor is a positive integer"}},
        {blur + "blur.vectorize(x, 2 - 6)", 6, {"by -4", "a factor is a positive integer"}},
    });
}

/// The `.tw` parser lets no such factor through, but the C++ API records any expression.
TEST(Refusal, OfFactorsThatAreNotKnownOnEntry) {
    const Parsed parsed(blur);
    const auto split_by = [&](const Expr& factor) {
        return [&parsed, factor] {
            const Split split{Symbol("x"), Symbol("xo"), Symbol("xi"), factor};
            build_tree(parsed.graph, {{Symbol("blur"), split, {"test.tw", 9}}});
        };
    };
    const Expr zero = int_constant(Int(32), 0);
    EXPECT_THAT(split_by(variable(Symbol("y"), Int(32))),
                is_refused_at(9, {"cannot use `y`, which is not a parameter"}));
    EXPECT_THAT(split_by(named(Op::Call, UInt(8), Symbol("photo"), {zero, zero})),
                is_refused_at(9, {"made of constants, parameters and input sizes"}));
    EXPECT_THAT(split_by(float_constant(Float(32), 2)), is_refused_at(9, {"positive integer"}));
}

TEST(Refusal, OfPromisesOnAnInlinedStage) {
    for (const char* directive : {"vectorize(x, 8)", "parallel(y)", "unroll(x, 2)", "store_root()",
                                  "stream_stores()", "prefetch(photo, y)"}) {
        expect_refused({{blur + "across." + directive,
                         6,
                         {"`across` is inlined", "add across.compute_root() or"}}});
    }
    expect_refused({{blur + "edge.compute_at(across, y)",
                     6,
                     {"`across`, which is inlined", "add across.compute_root() or"}}});
}

TEST(Refusal, OfPlacesThatDoNotServeEveryReader) {
    const std::string rows = diamond + "left.compute_at(both, y)\nright.compute_at(both, y)\n";
    expect_refused({
        {blur + "blur.compute_at(across, y)", 6, {"`blur` is the output"}},
        {blur + "blur.store_at(blur, y)", 6, {"`blur` is the output"}},
        {blur + "across.compute_at(edge, y)", 6, {"`edge`, which does not use it"}},
        {blur + "across.compute_at(across, y)", 6, {"`across`, which does not use it"}},
        {rows + "shared.compute_at(left, y)",
         8,
         {"`right` reads it outside that loop (test.tw:3", "is shared.compute_at(both, y)"}},
        {rows + "shared.compute_at(both, x)", 8, {"is shared.compute_at(both, y)"}},
        {diamond + "left.compute_root()\nshared.compute_at(both, y)",
         7,
         {"`left` reads it outside that loop (test.tw:2", "is shared.compute_root()"}},
    });
    EXPECT_THAT(tree_of(rows + "shared.compute_at(both, y)"), testing::HasSubstr("compute shared"));
}

TEST(Refusal, OfStorageThatIsTooDeep) {
    expect_refused(
        {{blur + "across.compute_at(blur, y)\nacross.store_at(blur, x)",
          7,
          {"must enclose", "compute_at(blur, y)", "at that loop or at one outside it"}}});
}

TEST(Tree, NeverLetsTasksShareStorage) {
    const std::string nested = blur +
                               "blur.split(y, yo, yi, 8).parallel(yo)\n"
                               "across.compute_at(blur, yi)\nedge.compute_at(across, y)";
    EXPECT_EQ(tree_of(nested + ".store_root()"), tree_of(nested + ".store_at(blur, yo)"));
}

TEST(Refusal, OfStorageWithoutBounds) {
    expect_refused(
        {{"input keys: i32[x]\nsquare(i) = i * i\noutput o(x) = square(keys(x))\n"
          "schedule\nsquare.compute_root()",
          5,
          {"`o` reads it at an unbounded coordinate (test.tw:3",
           "clamp the coordinate, or leave `square` inlined"}}});
}

TEST(Refusal, OfAPrefetchOfWhatIsNotLoaded) {
    expect_refused({
        {"unused(x) = x\noutput o(x) = x\nschedule\no.prefetch(unused, x)",
         4,
         {"`o` does not read `unused`"}},
        {blur + "blur.prefetch(across, y)", 6, {"cannot prefetch `across`"}},
        {blur + "across.compute_root()\nblur.prefetch(photo, y)",
         7,
         {"`blur` does not load from it", "prefetch in a stage that does"}},
    });
}

TEST(Refusal, OfStagesNestedTooDeeply) {
    const auto nested = [](int count) {
        std::string stages = fmt::format("f{}(x) = x\noutput f0(x) = f1(x)\n", count - 1);
        std::string directives = "schedule\n";
        for (int i = 1; i < count; ++i) {
            if (i + 1 < count) stages += fmt::format("f{}(x) = f{}(x) + 1\n", i, i + 1);
            directives += fmt::format("f{}.compute_at(f{}, x)\n", i, i - 1);
        }
        return stages + directives;
    };
    EXPECT_THAT(tree_of(nested(200)), testing::HasSubstr("compute f199"));
    expect_refused({{nested(201), 402, {"more than 200 stages"}}});
}

}  // namespace
}  // namespace tilewright::core
