// These check what any good schedule has, and not the choices that the cost model may change.

#include "autoschedule/autoschedule.h"

#include "schedule/added_stages.h"
#include "schedule/build_tree.h"
#include "support/overloaded.h"
#include "support_machine.h"
#include "support_text.h"

namespace tilewright::core {
namespace {

using testing::HasSubstr;
using testing::Not;

/// Where and how a stage is computed.
struct Placement {
    /// How often its production starts.
    int64_t productions = 1;
    /// Whether its storage lies within a loop.
    bool is_fused = false;
    /// The iterations of all parallel loops around its statement.
    int64_t tasks = 1;
    int64_t lanes = 1;
    bool streams = false;
    /// The positions of the loops around its last statement, outermost first.
    std::vector<std::string> loops;
};

int64_t iterations(const Tiling& tiling, int axis, const std::vector<double>& extents) {
    const std::optional<int> parent = tiling.axes[axis].parent;
    if (!parent) return static_cast<int64_t>(extents[axis]);
    const Tiling::Cut& cut = *tiling.axes[*parent].cut;
    const int64_t whole = iterations(tiling, *parent, extents);
    const int64_t factor = as_int(cut.factor).value();
    return axis == cut.outer ? ((whole - 1) / factor) + 1 : std::min(whole, factor);
}

class Scheduled {
public:
    explicit Scheduled(const std::string& text, int cores = 4)
        : parsed_(text),
          sizes_(expected_sizes(parsed_.program, nullptr)),
          directives_(autoschedule(parsed_.graph, sizes_, described_machine(cores),
                                   parsed_.source.directives)
                          .directives),
          added_(add_stages(parsed_.program, directives_)),
          graph_(added_.program),
          extents_(expected_extents(graph_, sizes_)) {
        walk(build_tree(graph_, added_.directives), nullptr, {});
    }

    std::string text() const { return print_directives(directives_); }
    const std::map<int, Placement>& placements() const { return placements_; }
    bool is_inlined(std::string_view stage) const {
        return !placements_.contains(graph_.id(Symbol(stage)));
    }
    const Placement& operator[](std::string_view stage) const {
        return placements_.at(graph_.id(Symbol(stage)));
    }

private:
    struct Outside {
        int64_t iterations = 1;
        int64_t tasks = 1;
        int64_t lanes = 1;
        std::vector<std::string> loops = {};
    };

    std::vector<double> axis_extents(const Walk::Member& member) const {
        const Definition& definition = graph_[member.stage].definition(member.definition);
        std::vector<double> extents;
        for (const Range& side : expected_domain(definition, sizes_))
            extents.push_back(extent_of(side));
        for (size_t d = 0; d < definition.pure_axes.size(); ++d) {
            if (definition.pure_axes[d]) extents.push_back(extents_[member.stage][d]);
        }
        return extents;
    }

    /// A stage's last definition has the last word.
    void walk(const Tree& tree, const Walk::Member* host, Outside outside) {
        const auto visitor = Overloaded{
            [&](const Sequence& node) {
                for (const Tree& child : node.children) walk(child, host, outside);
            },
            [&](const Storage& node) {
                for (const auto& entry : node.stages)
                    placements_[entry.stage].is_fused = host != nullptr;
                walk(node.body, host, outside);
            },
            [&](const Compute& node) {
                placements_[node.stages[0].stage].productions = outside.iterations;
                walk(node.body, host, outside);
            },
            [&](const Walk& node) { walk(node.body, node.members.data(), outside); },
            [&](const Focus& node) { walk(node.body, host, outside); },
            [&](const Packed& node) { walk(node.body, host, outside); },
            [&](const Band& node) {
                for (const Loop& loop : node.loops) {
                    const int64_t count = iterations(host->tiling, loop.axis, axis_extents(*host));
                    // Only a root stage's loops are sure to cover all of it.
                    if (!placements_[host->stage].is_fused) outside.iterations *= count;
                    if (loop.kind == LoopKind::parallel) outside.tasks *= count;
                    if (loop.kind == LoopKind::vector) outside.lanes = count;
                    outside.loops.push_back(host->tiling.position(loop.axis));
                }
                walk(node.body, host, outside);
            },
            [&](const Statement& node) {
                Placement& placement = placements_[host->stage];
                placement.tasks = outside.tasks;
                placement.lanes = outside.lanes;
                placement.loops = outside.loops;
                placement.streams = node.streams;
            },
            [](const auto&) { ADD_FAILURE() << "the search makes no such node"; },
        };
        std::visit(visitor, tree->kind);
    }

    Parsed parsed_;
    Sizes sizes_;
    Directives directives_;
    ScheduledProgram added_;
    StageGraph graph_;
    std::vector<std::vector<double>> extents_;
    std::map<int, Placement> placements_;
};

std::string sized(const std::string& stages, int width, int height) {
    return fmt::format("input a: u8[x, y]\n{}\nestimate o(x: 0..{}, y: 0..{})", stages, width - 1,
                       height - 1);
}

const std::string blur = R"(
edge(x, y) = f32(repeat_edge(a)(x, y))
across(x, y) = edge(x - 2, y) + 4 * edge(x - 1, y) + 6 * edge(x, y) + 4 * edge(x + 1, y) +
  edge(x + 2, y)
output o(x, y) = across(x, y - 2) + 4 * across(x, y - 1) + 6 * across(x, y) +
  4 * across(x, y + 1) + across(x, y + 2))";

const std::string volume = R"(input a: f32[x, y, z]
c(x, y, z) = repeat_edge(a)(x, y, z)
output o(x, y, z) = c(x - 1, y, z) + c(x + 1, y, z) + c(x, y - 1, z) + c(x, y + 1, z) +
  c(x, y, z - 1) + c(x, y, z + 1)
estimate o(x: 0..511, y: 0..511, z: 0..511))";

const std::string signal = R"(input a: f32[x]
output o(x) = a(x) + a(x + 1)
estimate o(x: 0..9999999))";

const std::string image = "input a: f32[x, y]\nrdom r(a)\nestimate a(x: 0..3999, y: 0..2999)\n";
const std::string histogram = "output o(i) = 0\no(s % 256) += 1 for s(0, 10000000)";
const std::string total = image + "output o() = 0.0\no() += a(r.x, r.y)";
const std::string row_sums = image +
                             "output o(y) = 0.0\no(y) += a(s, y) for s(0, a.width())\n"
                             "estimate o(y: 0..2999)";
const std::string scan_down =
    image + "output o(x, y) = a(x, y)\no(x, s) += o(x, s - 1) for s(1, 2999)";
const std::string product =
    image + "output o(x, y) = 0.0\no(x, y) += a(s, y) * a(x, s) for s(0, 3000)";

TEST(Autoschedule, IsDeterministic) {
    const std::string first = Scheduled(sized(blur, 4000, 3000)).text();
    // Nodes and names that are alive now change the addresses of those made next.
    const Scheduled other(volume);
    EXPECT_EQ(Scheduled(sized(blur, 4000, 3000)).text(), first);
    EXPECT_NE(other.text(), first);
}

TEST(Autoschedule, IsWrittenInDirectivesThatAUserCanGive) {
    for (const std::string& program : {sized(blur, 4000, 3000), volume, signal, histogram, total,
                                       row_sums, scan_down, product}) {
        const std::string directives = Scheduled(program).text();
        const Parsed again(fmt::format("{}\nschedule\n{}", program, directives));
        EXPECT_EQ(print_directives(again.source.directives), directives);
    }
}

TEST(Autoschedule, GivesEachOf64CoresWorkInFullVectors) {
    for (const std::string& program : {sized(blur, 4000, 3000), sized(blur, 1'000'000, 8),
                                       sized(blur, 64, 100'000), volume, signal}) {
        const Scheduled scheduled(program, 64);
        for (const auto& [stage, placement] : scheduled.placements()) {
            EXPECT_GE(placement.tasks, 64) << program << "\n" << scheduled.text();
            EXPECT_GE(placement.lanes, 8) << program << "\n" << scheduled.text();
        }
    }
}

TEST(Autoschedule, IsSerialForATinyOutputOrOneCore) {
    for (const auto& [side, cores] : {std::pair(16, 64), std::pair(4000, 1)}) {
        const Scheduled scheduled(sized(blur, side, side), cores);
        EXPECT_THAT(scheduled.text(), Not(HasSubstr("parallel")));
    }
}

TEST(Autoschedule, LeavesTheLastOfWideBandsShort) {
    // Shifted inwards, it would compute most of the one before again at an unlucky width.
    EXPECT_THAT(Scheduled(sized(blur, 1'000'000, 8), 64).text(),
                testing::ContainsRegex("split.x, xo, xi, [0-9]+, GuardWithIf"));
}

TEST(Autoschedule, FusesABlur) {
    const Scheduled scheduled(sized(blur, 4000, 3000));
    for (const char* stage : {"edge", "across"}) {
        EXPECT_TRUE(scheduled.is_inlined(stage) || scheduled[stage].is_fused) << scheduled.text();
    }
    // Inlining both would take 25 reads for each point in place of 10.
    EXPECT_FALSE(scheduled.is_inlined("across")) << scheduled.text();
}

TEST(Autoschedule, InlinesPointwiseStages) {
    const Scheduled scheduled(
        sized("f(x, y) = a(x, y) + 1\ng(x, y) = f(x, y) * 3\noutput o(x, y) = g(x, y)", 999, 999));
    EXPECT_EQ(scheduled.placements().size(), 1U) << scheduled.text();
}

TEST(Autoschedule, KeepsALookupTableOutOfTheRowLoop) {
    const Scheduled scheduled(sized(
        "curve(i) = u8(255 * pow(i / 255.0, 0.45))\noutput o(x, y) = curve(a(x, y))", 4000, 3000));
    ASSERT_FALSE(scheduled.is_inlined("curve")) << scheduled.text();
    EXPECT_LE(scheduled["curve"].productions, scheduled["o"].tasks) << scheduled.text();
    EXPECT_LT(scheduled["curve"].productions, 3000) << scheduled.text();
}

TEST(Autoschedule, InlinesAStageThatHasNoBounds) {
    const Scheduled scheduled(
        "input keys: i32[x]\nwave(i) = sin(i)\noutput o(x) = wave(keys(x)) + wave(keys(x + 1))");
    EXPECT_TRUE(scheduled.is_inlined("wave"));
}

TEST(Autoschedule, StreamsOnlyAnOutputThatOutgrowsTheCaches) {
    EXPECT_TRUE(Scheduled(volume)["o"].streams);
    EXPECT_FALSE(Scheduled(sized(blur, 256, 256))["o"].streams);
}

TEST(Autoschedule, IsValidForRanksZeroAndOne) {
    const Scheduled scalar("input a: f32[x]\ns() = exp(a(0))\noutput o() = s() + s() * a(1)");
    EXPECT_EQ(scalar["o"].tasks * scalar["o"].lanes, 1);

    const Scheduled mixed("input a: f32[x]\ns() = exp(a(0))\noutput o(x) = s() * a(x)");
    EXPECT_GE(mixed["o"].lanes, 8);

    const Scheduled single("output o(x) = x\nestimate o(x: 0..0)");
    EXPECT_EQ(single["o"].tasks * single["o"].lanes, 1);
}

TEST(Sizes, ComeFromEstimatesThenArgumentsThenGuesses) {
    tw_dimension shape[] = {{0, 30, 1, 0}, {0, 20, 30, 0}};
    tw_buffer buffer{};
    buffer.dim = shape;
    const Arguments arguments{{&buffer}, {}, {&buffer}};
    const auto sizes = [](const std::string& estimates, const Arguments* call) {
        const Parsed parsed("input a: u8[x, y]\noutput o(x, y) = a(x, y)\n" + estimates);
        const Sizes result = expected_sizes(parsed.program, call);
        return std::tuple(result.output_extents[0], result.output_extents[1], result.is_estimated);
    };
    EXPECT_EQ(sizes("estimate o(x: 0..99, y: 1..50)", &arguments), std::tuple(100, 50, true));
    EXPECT_EQ(sizes("estimate o(x: 0..99)", &arguments), std::tuple(100, 20, false));
    EXPECT_EQ(sizes("", &arguments), std::tuple(30, 20, false));
    EXPECT_EQ(sizes("estimate a(x: 0..9, y: 0..7)", nullptr), std::tuple(10, 8, false));
    EXPECT_EQ(sizes("", nullptr), std::tuple(2048, 2048, false));
}

const std::string costly = R"(input a: f32[x, y]
param reach: i32 = 200
f(x, y) = exp(repeat_edge(a)(x, y)) + sin(repeat_edge(a)(x + 1, y + 1))
estimate o(x: 0..999, y: 0..999)
)";

TEST(Autoschedule, DoesNotRecomputeAWindowThatAParameterMakesTall) {
    const Scheduled scheduled(
        costly + "output o(x, y) = f(x, y + reach) + f(x, y - reach) + f(x + 1, y + reach)");
    // A strip of rows would compute 400 more for itself. A band of columns does not.
    const bool has_strips = scheduled.text().find("_at(o, yo)") != std::string::npos;
    EXPECT_FALSE(scheduled.is_inlined("f") || has_strips) << scheduled.text();
}

TEST(Autoschedule, DoesNotComputeATransposedStageColumnByColumn) {
    const Scheduled scheduled(costly + "output o(x, y) = f(y, x) + f(y + 1, x) + f(y, x + 1)");
    EXPECT_FALSE(scheduled["f"].is_fused) << scheduled.text();
}

TEST(Autoschedule, JamsTheRowsOfAStencilButNotOfAPointwiseStage) {
    EXPECT_THAT(Scheduled(volume).text(), HasSubstr(".unroll("));
    EXPECT_THAT(Scheduled("input a: f32[x, y]\noutput o(x, y) = 2 * a(x, y)").text(),
                Not(HasSubstr(".unroll(")));
}

TEST(Autoschedule, FitsTheLanesToAnOddChangeOfRate) {
    const Scheduled scheduled("input a: u8[x, y]\noutput o(x, y) = a(x / 3, y / 3)");
    EXPECT_GT(scheduled["o"].lanes, 3);
    EXPECT_EQ(scheduled["o"].lanes % 3, 0);
}

TEST(Autoschedule, StoresABoundaryConditionOnlyUnderAWideStencil) {
    const auto box = [](int radius) {
        std::string text = "input a: f32[x, y]\ne(x, y) = repeat_edge(a)(x, y)\noutput o(x, y) = 0";
        for (int i = -radius; i <= radius; ++i) {
            for (int j = -radius; j <= radius; ++j)
                text += fmt::format(" + e(x + {}, y + {})", i, j);
        }
        return Scheduled(text).is_inlined("e");
    };
    EXPECT_TRUE(box(1));
    EXPECT_FALSE(box(7));
}

TEST(Autoschedule, GivesEachCoreAPartOfALargeReduction) {
    EXPECT_GE(Scheduled(histogram, 64)["o_part"].tasks, 64);
    for (const std::string& program :
         {total, row_sums,
          std::string("input a: u8[x]\nrdom r(a)\noutput o() = u32(0)\n"
                      "o() += u32(a(r))\nestimate a(x: 0..99999999)")}) {
        const Scheduled scheduled(program, 64);
        EXPECT_GE(scheduled["o_part"].tasks, 64) << scheduled.text();
        EXPECT_GE(scheduled["o_part"].lanes, 8) << scheduled.text();
    }
    const Scheduled ordered(image + "output o() = argmin(a(r.x, r.y))", 64);
    EXPECT_GE(ordered["o_argmin_part"].tasks, 64) << ordered.text();
}

TEST(Autoschedule, FactorsNothingWhoseAnswerWouldChangeOrThatIsSmall) {
    for (const char* update :
         {"o() = strict_float(o() + a(r.x, r.y))", "o() = max(o(), a(r.x, r.y))",
          "o() = o() / 2 + a(r.x, r.y)", "o() += a(s, 0) for s(0, 9)"}) {
        EXPECT_THAT(Scheduled(image + "output o() = 0.0\n" + update).text(),
                    Not(HasSubstr("rfactor")));
    }
}

TEST(Autoschedule, RunsAScanAcrossItsDirection) {
    const Scheduled down(scan_down);
    EXPECT_GE(down["o"].tasks, 4) << down.text();
    EXPECT_GE(down["o"].lanes, 8) << down.text();
    EXPECT_EQ(down["o"].loops.at(1), "s") << down.text();

    const Scheduled along(image +
                          "output o(x, y) = a(x, y)\no(s, y) += o(s - 1, y) for s(1, 3999)");
    EXPECT_GE(along["o"].tasks, 4) << along.text();
    // Rows run side by side: unrolled, or as the lanes of a transposed copy.
    EXPECT_THAT(along.text(), testing::AnyOf(testing::ContainsRegex("update.0.[^\n]*unroll"),
                                             HasSubstr("reorder_storage(y, x)")));
}

TEST(Autoschedule, TreatsReductionLoopsWithoutDependencesAsPure) {
    const Scheduled scheduled(image + "output o(x, y) = 0.0\no(r.x, r.y) = a(r.x, r.y)");
    EXPECT_GE(scheduled["o"].tasks, 4) << scheduled.text();
    EXPECT_GE(scheduled["o"].lanes, 8) << scheduled.text();
}

TEST(Autoschedule, FusesASeparableSum) {
    const Scheduled scheduled(image + R"(rdom s(-5, 11)
e(x, y) = repeat_edge(a)(x, y) * 3
h(x, y) = 0.0
h(x, y) += e(x + s, y)
output o(x, y) = sum(h(x, y + s)))");
    EXPECT_TRUE(scheduled["h_in"].is_fused) << scheduled.text();
    EXPECT_TRUE(scheduled.is_inlined("h") && scheduled.is_inlined("o_sum")) << scheduled.text();
}

TEST(Autoschedule, RepeatsNoCostlyWorkForAReduction) {
    const Scheduled within(
        image + "rdom s(0, 11)\ne(x, y) = exp(a(x, y))\noutput o(x, y) = sum(e(x + s, y))");
    EXPECT_FALSE(within.is_inlined("e")) << within.text();

    const Scheduled around(image +
                           "rdom s(0, 99)\noutput o(x) = x + sum(a(0, s))\nestimate o(x: 0..0)");
    EXPECT_FALSE(around.is_inlined("o_sum_in")) << around.text();
}

TEST(Autoschedule, ComputesEveryOutputAtTheRoot) {
    const Scheduled scheduled(image + R"(f(x, y) = {exp(a(x, y)), u8(a(x, y))}
output p(x, y) = f(x, y)
output q(x, y) = p(x, y)[0] + f(x, y + 1)[0]
output t(x) = a(x, 0))");
    for (const char* output : {"p", "q", "t"}) {
        EXPECT_FALSE(scheduled[output].is_fused) << scheduled.text();
        EXPECT_GE(scheduled[output].lanes, 8) << scheduled.text();
    }
}

TEST(Layout, FollowsTheRowsOfInterleavedPixels) {
    const Scheduled scheduled(R"(input a: u8[c, x, y]
h(c, x, y) = u16(a(c, x, y)) + a(c, x + 1, y) + a(c, x + 2, y) + a(c, x + 3, y)
output o(c, x, y) = u8((h(c, x, y) + h(c, x, y + 1) + h(c, x, y + 2) + h(c, x, y + 3)) / 16)
estimate a(c: 0..2, x: 0..2002, y: 0..2002)
estimate o(c: 0..2, x: 0..1999, y: 0..1999))");
    EXPECT_THAT(scheduled.text(), AllOf(HasSubstr("unroll(cu)"), HasSubstr("vectorize(x"),
                                        Not(HasSubstr("vectorize(c"))));
}

TEST(Layout, TransposesInBlocks) {
    EXPECT_THAT(Scheduled(image + "output o(x, y) = a(y, x)").text(), HasSubstr("yu, 16"));
}

TEST(Layout, TurnsAScanAlongRowsSoThatItHasVectors) {
    const Scheduled scheduled(image + R"(s(x, y) = undef(f32)
s(0, y) = a(0, y)
s(t, y) = 0.9 * s(t - 1, y) + a(t, y) for t(1, 3999)
output o(x, y) = 2 * s(x, y))");
    EXPECT_THAT(scheduled.text(), HasSubstr("reorder_storage(y, x)"));
    EXPECT_TRUE(scheduled["s"].is_fused) << scheduled.text();
    EXPECT_GE(scheduled["s"].lanes, 8) << scheduled.text();
}

TEST(Autoschedule, FusesTheSumOfARowWithItsReader) {
    const Scheduled scheduled(
        image + "rdom s(0, a.width())\nm(y) = sum(a(s, y))\noutput o(x, y) = a(x, y) / m(y)");
    EXPECT_TRUE(scheduled["m_sum_part"].is_fused) << scheduled.text();
    EXPECT_GE(scheduled["m_sum_part"].lanes, 8) << scheduled.text();
}

TEST(Autoschedule, AccumulatesAnOutputInRegisters) {
    const Scheduled scheduled(image +
                              "output o(x, y) = 0.0\no(x, y) += a(x + s, y + s) for s(0, 30)");
    EXPECT_TRUE(scheduled.is_inlined("o_clone")) << scheduled.text();
    const Scheduled tiled(product);
    EXPECT_THAT(tiled.text(), HasSubstr("o_sum.compute_at(o, "));
    EXPECT_THAT(tiled.text(), HasSubstr("unroll("));
}

TEST(Autoschedule, LeavesInPlaceAnOutputThatMentionsUndef) {
    const Scheduled scheduled("output o(x) = select(0 < 3, 1, undef(i32))\no(x) += s for s(0, 9)");
    EXPECT_THAT(scheduled.text(), Not(HasSubstr("clone_in")));
}

TEST(Autoschedule, CopiesASmallTableSoThatItCanBePermuted) {
    EXPECT_THAT(Scheduled(sized("input t: u8[x]\noutput o(x, y) = t(a(x, y))", 4000, 3000)).text(),
                HasSubstr("t.in()"));
}

Scheduled filled_in(const std::string& given) {
    return Scheduled(sized(blur, 4000, 3000) + "\nschedule\n" + given);
}

TEST(FillingIn, KeepsWhatIsGivenAndSchedulesTheRest) {
    const Scheduled placed = filled_in("across.compute_root()");
    EXPECT_FALSE(placed["across"].is_fused);
    EXPECT_GE(placed["across"].tasks, 4);
    EXPECT_GE(placed["o"].lanes, 8);

    EXPECT_TRUE(filled_in("across.compute_inline()").is_inlined("across"));

    const Scheduled looped = filled_in("o.vectorize(x, 4)");
    EXPECT_EQ(looped["o"].lanes * looped["o"].tasks, 4);
    EXPECT_GE(looped["across"].tasks, 4);

    const Scheduled nested = filled_in("edge.compute_at(o, y)");
    EXPECT_TRUE(nested["edge"].is_fused && nested.is_inlined("across")) << nested.text();
    EXPECT_GE(nested["edge"].lanes, 8);
}

TEST(FillingIn, PlacesWhatCannotBeAtTheRoot) {
    for (const char* given : {"across.store_at(o, y)", "across.hoist_storage(o, y)",
                              "edge.compute_at(o, y)\nacross.vectorize(x, 8)",
                              "edge.store_at(o, y).compute_at(across, y)"}) {
        EXPECT_THAT(filled_in(given).text(), HasSubstr("compute_at(o, y)")) << given;
        EXPECT_TRUE(filled_in(given)["across"].is_fused) << given;
    }
}

TEST(FillingIn, LeavesStagesThatShareLoopsAtOnePlace) {
    const Scheduled scheduled(image + R"(f(x, y) = a(x, y)
f(x, y) += 1
g(x, y) = a(x, y)
g(x, y) *= 2
output o(x, y) = f(x, y) + g(x, y)
schedule
  g.compute_inline()
  f.compute_with(g, x))");
    EXPECT_TRUE(scheduled["f"].is_fused && scheduled["g"].is_fused) << scheduled.text();
}

TEST(FillingIn, LetsAStageLoadWhatItPrefetches) {
    EXPECT_TRUE(filled_in("o.prefetch(a, y)").is_inlined("across"));
    EXPECT_FALSE(filled_in("o.prefetch(edge, y)").is_inlined("edge"));
}

TEST(FillingIn, KeepsTheLoopsThatAddedStagesInherit) {
    EXPECT_EQ(
        filled_in("across.split(x, xo, xi, 4).vectorize(xi)\ntwin = across.clone_in(o)")["twin"]
            .lanes,
        4);
    const std::string sum = image + "output o(x) = 0.0\no(x) += a(x, s) for s(0, 3000)\nschedule\n";
    const std::string factor = ".split(s, so, si, 8).rfactor(so, u)";
    EXPECT_EQ(
        Scheduled(sum + "part = o.update(0).split(x, xo, xi, 4).vectorize(xi)" + factor)["part"]
            .lanes,
        4);
    EXPECT_GE(Scheduled(sum + "part = o.update(0)" + factor)["part"].tasks, 4);
}

TEST(FillingIn, KeepsAWrapperForAnOutputWithUpdates) {
    const Scheduled scheduled(
        image +
        "output o(x, y) = 0.0\no(x, y) += a(x, y + s) for s(0, 9)\nschedule\nheld = a.in(o)");
    EXPECT_TRUE(scheduled.is_inlined("o_clone")) << scheduled.text();
    EXPECT_GE(scheduled["held"].lanes, 8) << scheduled.text();
}

TEST(Autoschedule, KeepsTheOrderOfAMinimumThatNanUpsets) {
    const auto binned = [](const std::string& least) {
        return Scheduled(image + "output o(i) = 9.0\no(i32(a(0, r.y) > 0)) = " + least).text();
    };
    EXPECT_THAT(binned("min(o(i32(a(0, r.y) > 0)), a(r.x, r.y))"), Not(HasSubstr("atomic")));
    EXPECT_THAT(binned("min(a(r.x, r.y), o(i32(a(0, r.y) > 0)))"), HasSubstr("atomic"));
    const Scheduled after_a_sum(
        image + "output o() = 0.0\no() += a(r.x, r.y)\no() = min(o(), a(r.x, r.y))");
    EXPECT_THAT(after_a_sum.text(), Not(HasSubstr("update(1).atomic")));
}

TEST(Finalists, DifferAndStartWithTheSearchsChoice) {
    for (const std::string& program : {sized(blur, 4000, 3000), volume, product}) {
        const Parsed parsed(program);
        const Sizes sizes = expected_sizes(parsed.program, nullptr);
        const std::vector<Plan> plans = finalists(parsed.graph, sizes, described_machine(4), 3);
        std::set<std::string> texts;
        for (const Plan& plan : plans) texts.insert(print_directives(plan.directives));
        EXPECT_EQ(texts.size(), 3U) << program;
        EXPECT_EQ(print_directives(plans.front().directives), Scheduled(program).text());
    }
}

TEST(Budget, LeavesAValidScheduleWhenItRunsOut) {
    std::string stages = "f0(x, y) = u16(repeat_edge(a)(x, y))";
    for (int i = 1; i <= 300; ++i)
        stages += fmt::format(
            "\nf{0}(x, y) = f{1}(x - 1, y - 1) * f{1}(x + 1, y + 1) + f{1}(x, y) / 3", i, i - 1);
    const Parsed parsed(sized(stages + "\noutput o(x, y) = f300(x, y)", 2000, 2000));
    const Plan plan =
        autoschedule(parsed.graph, expected_sizes(parsed.program, nullptr), described_machine(4));
    EXPECT_TRUE(plan.is_cut_short);
    const ScheduledProgram added = add_stages(parsed.program, plan.directives);
    EXPECT_NO_THROW(build_tree(StageGraph(added.program), added.directives));
    EXPECT_FALSE(plan.groups.empty());
    for (const GroupForecast& group : plan.groups) EXPECT_GE(group.tasks, 4);
}

}  // namespace
}  // namespace tilewright::core
