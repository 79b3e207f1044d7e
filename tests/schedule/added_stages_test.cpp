#include "schedule/added_stages.h"

#include <random>

#include "ir/simplify.h"
#include "program/bounds.h"
#include "reference/fixtures.h"
#include "reference/interpreter.h"
#include "schedule/reduction.h"
#include "support_text.h"

namespace tilewright::core {
namespace {

const std::string header = "input a: u8[i, j]\nparam n: i32\nrdom r(1, n, 2, 5)\n";

struct Added {
    explicit Added(const std::string& text, FloatRewrites rewrites = {})
        : source(parse_text(text, "test.tw")),
          original(rewrite_algorithm(source.program, rewrites)),
          result(add_stages(original, source.directives)) {}

    /// "f<-a g<-f,a", for each stage and what it reads.
    std::string edges() const {
        const StageGraph graph(result.program);
        std::vector<std::string> stages;
        for (int id = graph.first_stage(); id < graph.size(); ++id) {
            std::vector<Symbol> sources;
            for (int source = 0; source < id; ++source) {
                if (std::ranges::count(graph[source].consumers, id) != 0) {
                    sources.push_back(graph[source].name());
                }
            }
            stages.push_back(fmt::format("{}<-{}", graph[id].name(), fmt::join(sources, ",")));
        }
        return fmt::format("{}", fmt::join(stages, " "));
    }

    Source source;
    Program original;
    ScheduledProgram result;
};

/// The output `o(x)`, an i64. The input holds few distinct values, so that there are many ties.
std::vector<int64_t> run(const Program& program, int n) {
    Grid<uint8_t> input({20, 7});
    std::mt19937 random(n);
    for (uint8_t& value : input.values) value = 85 * (random() % 4);
    Grid<int64_t> output({4});
    interpret(program, {{input.buffer()}, {Scalar::of_int(Int(32), n)}, {output.buffer()}});
    return output.values;
}

enum class Algebra { none, associative, commutative };

struct Operator {
    Algebra algebra;
    const char* start;
    /// `V` stands for an element of the input.
    std::string update;
    const char* result = "i64(f(x))";
};

const char* const pair_result = "i64(f(x)[0]) * 1000003 + i64(f(x)[1])";
const char* const matrix_result = "((i64(f(x)[0]) * 31 + f(x)[1]) * 31 + f(x)[2]) * 31 + f(x)[3]";

std::vector<Operator> operators() {
    using enum Algebra;
    return {
        {commutative, "x", "f(x) += i32(V)"},
        {commutative, "x", "f(x) = r.x + (f(x) - i32(V)) + x"},
        {commutative, "x + 1", "f(x) *= i32(V) | 1"},
        {commutative, "f32(x)", "f(x) = f(x) - f32(V) * r.y"},
        {commutative, "-0.0", "f(x) += -0.0 * f32(V)", "i64(reinterpret(u32, f(x)))"},
        {commutative, "f16(x)", "f(x) += f16(V / 85)"},
        {commutative, "u8(200)", "f(x) = min(f(x), V)"},
        {commutative, "-9.0", "f(x) = max(-f32(V), f(x))"},
        {commutative, "-x", "f(x) = select(f(x) < -i32(V), -i32(V), f(x))"},
        {commutative, "u8(254)", "f(x) = f(x) & (V | 126)"},
        {commutative, "u8(x)", "f(x) = f(x) ^ V"},
        {commutative, "x == 1", "f(x) = f(x) || V == 85 && r.x == 17"},
        {commutative, "u8(x)", "f(x) = saturating_add(f(x), V / 32)"},
        {commutative, "u8(x)", "f(x) = u8(min(u16(f(x)) + u16(V / 32), 255))"},
        {commutative, "u8(x)", "f(x) = u8(i32(f(x)) + i32(V) * r.x)"},
        {commutative, "x", "f(x) = select(V > 100, f(x) + r.x, f(x))"},
        {commutative, "x", "f(i32(V) / 85) += r.x"},
        {commutative, "x", "f(i32(V) / 85) = 7"},
        {commutative, "{x, u8(9)}", "f(x) = {f(x)[0] + r.x, max(f(x)[1], V)}", pair_result},
        {commutative, "{x, 1}",
         "f(x) = {f(x)[0] * i32(V) - f(x)[1] * (i32(V) + 1), "
         "f(x)[0] * (i32(V) + 1) + f(x)[1] * i32(V)}",
         pair_result},
        {associative, "x", "f(x) = i32(V) + r.x"},
        {associative, "x", "f(x) = select(V == 85, r.x + 20 * r.y, f(x))"},
        {associative, "x", "f(i32(V) / 85) = r.x + 20 * r.y"},
        {associative, "{-1, u8(255)}",
         "f(x) = {select(V < f(x)[1], r.x + 20 * r.y, f(x)[0]), min(V, f(x)[1])}", pair_result},
        {associative, "{-1, u8(0)}",
         "f(x) = select(V / 255 >= f(x)[1], {r.x + 20 * r.y, V / 255}, f(x))", pair_result},
        {associative, "{-1, 0.0}",
         "f(x) = select(r.x > 2 && f32(V) > f(x)[1], {r.x + 20 * r.y, f32(V)}, f(x))", pair_result},
        {associative, "{1, x, 2, 3}",
         "f(x) = {f(x)[0] * i32(V) + f(x)[1] * r.x, f(x)[0] * 3 - f(x)[1] * r.y, "
         "f(x)[2] * i32(V) + f(x)[3] * r.x, f(x)[2] * 3 - f(x)[3] * r.y}",
         matrix_result},
        {associative, "{1, x, 2, 3}",
         "f(x) = {i32(V) * f(x)[0] + r.x * f(x)[2], i32(V) * f(x)[1] + r.x * f(x)[3], "
         "3 * f(x)[0] + r.y * f(x)[2], 3 * f(x)[1] + r.y * f(x)[3]}",
         matrix_result},
        {none, "x", "f(x) = i32(V) - f(x)"},
        {none, "x", "f(x) = f(x) * 3 + i32(V)"},
        {none, "x", "f(x) = f(x) + f(x) + i32(V)"},
        {none, "x", "f(x) = select(V > 9, f(x) + 1, f(x) * 2)"},
        {none, "x", "f(x) = select(f(x) < 9, f(x) + i32(V), f(x))"},
        {none, "x", "f(x) = i32(u8(f(x)) + V)"},
        {none, "x", "f(x) = i32(f32(f(x)) + f32(V))"},
        {none, "u8(x)", "f(x) = u8(max(i32(f(x)), i32(V) + r.x))"},
        {none, "i8(x)", "f(x) = saturating_add(f(x), i8(V))"},
        {none, "x", "f(r.x) = f(r.x - 1) + i32(V)"},
        {none, "0.0", "f(x) = strict_float(f(x) + f32(V))"},
        {none, "{0, u8(9)}", "f(x) = {select(V < f(x)[1], r.x, f(x)[0]), max(V, f(x)[1])}",
         pair_result},
    };
}

std::string program(const Operator& op, const std::string& directives) {
    std::string update = op.update;
    for (size_t at = 0; (at = update.find('V')) != std::string::npos;) {
        update.replace(at, 1, "a(r.x, r.y)");
    }
    return fmt::format("{}f(x) = {}\n{}\noutput o(x) = {}\nschedule\n{}", header, op.start, update,
                       op.result, directives);
}

void expect_same_results(const std::string& text) {
    const Added added(text, {.contract = true});
    for (const int n : {0, 1, 8, 19}) {
        EXPECT_EQ(run(added.result.program, n), run(added.original, n)) << n << "\n" << text;
    }
}

TEST(RFactor, KeepsResultsOrSaysWhyNot) {
    const std::vector<std::string> in_order{
        "f.update(0).rfactor(r.y, u)",
        "f.update(0).split(r.x, ro, ri, 8).rfactor({{ro, u}, {r.y, v}})",
        "f.update(0).fuse(r.x, r.y, t).split(t, to, ti, n + 2).rfactor(to, u)",
        "p = f.update(0).rename(r.y, t).split(t, t, ti, 2).rfactor(t, u)\n"
        "p.update(0).rfactor(ti, v)\nq = f.update(0).split(t, to, tm, 2).rfactor(to, w)"};
    const std::pair<std::string, const char*> out_of_order[] = {
        {"f.update(0).split(r.x, ro, ri, 4).rfactor(ri, u)", "must be one run of iterations"},
        {"f.update(0).fuse(r.y, r.x, t).split(t, to, ti, 7).rfactor(to, u)",
         "a fuse has changed that order"}};
    for (const Operator& op : operators()) {
        const auto is_refused = [&](const std::string& directives, const char* reason) {
            const std::string text = program(op, directives);
            EXPECT_THAT([&] { return Added(text).edges(); },
                        is_refused_at(8, {"cannot rfactor `f.update(0)`: the update", reason}))
                << text;
        };
        if (op.algebra == Algebra::none) {
            is_refused(in_order[0], "only a reduction such as");
            continue;
        }
        for (const std::string& directives : in_order) expect_same_results(program(op, directives));
        for (const auto& [directives, reason] : out_of_order) {
            if (op.algebra == Algebra::commutative) expect_same_results(program(op, directives));
            if (op.algebra == Algebra::associative) is_refused(directives, reason);
        }
    }
}

TEST(RFactor, NeedsNoMoreOfAnInput) {
    const auto needed = [](const Program& program, int n) {
        const StageGraph graph(program);
        Rewriter at_size =
            substitution({{variable(Symbol("n"), Int(32)), int_constant(Int(32), n)}});
        std::string text;
        const Regions regions = infer_regions(graph);
        for (const Interval& side : regions.at(0)) {
            text +=
                fmt::format("{}..{} ", to_string(at_size(side.lo)), to_string(at_size(side.hi)));
        }
        return text;
    };
    for (const char* update :
         {"a(s, t) for s(1, n), t(2, 3)", "a(s / 2, t) for s(1, 100), t(2, 3) where s < n",
          "a(s + t, t) for s(1, 100), t(2, 3) where s + t <= n"}) {
        for (const char* loops :
             {"split(s, o, i, 8)", "split(s, o, i, n - 5)", "split(s, o, m, 8).split(m, m, i, 3)",
              "fuse(s, t, w).split(w, o, i, 8)"}) {
            const Added added(fmt::format(
                "{}output f() = u8(0)\nf() += {}\nschedule\nf.update(0).{}.rfactor(o, u)", header,
                update, loops));
            EXPECT_EQ(needed(added.result.program, 19), needed(added.original, 19))
                << update << "  " << loops;
        }
    }
}

TEST(RFactor, NeedsNothingBeforeAnEmptyDomain) {
    const Added added(header +
                      "output f() = a(3, 0)\nf() += a(s, 0) for s(0, n)\nschedule\n"
                      "f.update(0).split(s, o, i, 8).rfactor(o, u)");
    const Expr first = infer_regions(StageGraph(added.result.program)).at(0)[0].lo;
    Rewriter when_empty =
        substitution({{variable(Symbol("n"), Int(32)), int_constant(Int(32), 0)}});
    EXPECT_GE(as_int(when_empty(first)), 0);
}

const Operator sum{Algebra::commutative, "x", "f(x) += i32(V)"};

TEST(RFactor, SharesOutTheEarlierDirectives) {
    const Added added(program(sum,
                              "p = f.update(0).split(r.x, ro, ri, 8).vectorize(x, 4)"
                              ".unroll(ri).reorder(x, ro).rfactor(ro, u)"));
    EXPECT_EQ(
        print_directives(added.result.directives),
        "  p.update(0).split(x, x, x.i, 4).reorder(ri, x, r.y, x.i, u).unroll(ri).vectorize(x.i)\n"
        "  f.update(0).split(x, x, x.i, 4).reorder(x, x.i, ro).vectorize(x.i)\n");
}

TEST(RFactor, RefusesBadRequests) {
    for (const auto& [directives, cause] : std::vector<std::pair<std::string, std::string>>{
             {"f.rfactor(r.x, u)", "only an update"},
             {"f.update(0).rfactor(x, u)", "its reduction loops, innermost first, are: r.x, r.y"},
             {"f.update(0).rfactor(r.x, x)", "`x` already names an axis"},
             {"f.update(0).rfactor({{r.x, u}, {r.x, v}})", "listed twice"},
             {"f.update(0).split(r.x, n, i, 2).rfactor(i, u)", "name of an axis or a parameter"},
             {"f.update(0).split(r.z, o, i, 2).rfactor(o, u)", "has no loop `r.z`"},
             {"f.update(0).split(r.x, o, i, 0).rfactor(o, u)", "a factor is a positive integer"},
             {"f.update(0).fuse(r.y, x, t).rfactor(r.x, u)", "only one is a reduction loop"},
             {"f.update(0).specialize(n > 3).rfactor(r.x, u)", "it is specialized"},
         }) {
        const std::string text = program(sum, directives);
        EXPECT_THAT([&] { return Added(text).edges(); }, is_refused_at(8, {cause})) << directives;
    }
}

TEST(Reduction, KnowsWhichFloatMinimumANanUpsets) {
    const auto analysed = [](const char* update) {
        const Parsed parsed(program({{}, "0.0", update}, ""));
        const Stage& stage = parsed.program.stages.front();
        const Reduction found = analyse_reduction(stage, stage.updates[0]);
        return std::tuple(found.is_associative, found.is_commutative, found.is_upset_by_nan);
    };
    EXPECT_EQ(analysed("f(x) = min(f32(V), f(x))"), std::tuple(true, true, false));
    EXPECT_EQ(analysed("f(x) = min(f(x), f32(V))"), std::tuple(true, true, true));
    EXPECT_EQ(analysed("f(x) = strict_float(min(f32(V), f(x)))"), std::tuple(true, false, false));
    EXPECT_EQ(analysed("f(x) = strict_float(min(f(x), f32(V)))"), std::tuple(false, false, true));
}

const std::string diamond = header + R"(f(x) = {i32(a(x, 0)), x}
f(x) = {f(x)[0] + i32(a(r.x, r.y)), f(x)[1]}
g(x) = f(x)[0] * 2
h(x) = f(x + 1)[1] + i32(a(x, 1))
m(x) = g(x) + 1
output o(x) = i64(m(x) * h(x))
schedule
)";

TEST(Wrap, RedirectsTheRightReaders) {
    for (const auto& [directives, edges] : std::vector<std::pair<std::string, std::string>>{
             {"w = f.in(g)", "f<-a w<-f g<-w h<-a,f"},
             {"w = f.in(m)", "f<-a w<-f g<-w h<-a,f"},
             {"w = f.in()", "f<-a w<-f g<-w h<-a,w"},
             {"w = a.in(h)", "w<-a f<-a g<-f h<-w,f"},
             {"w = f.in(g)\nv = w.in(g)", "f<-a w<-f v<-w g<-v h<-a,f"},
             {"w = f.in(g)\nv = f.in()", "f<-a v<-f w<-f g<-w h<-a,v"},
             {"v = f.in()\nw = f.in(g)", "f<-a w<-f v<-f g<-w h<-a,v"},
             {"v = f.in()\nw = v.in()", "f<-a v<-f w<-v g<-w h<-a,w"},
             {"c = f.clone_in(h)", "f<-a c<-a g<-f h<-a,c"},
             {"c = f.clone_in(g, h)", "c<-a g<-c h<-a,c"},
             {"w = a.in(f)\nc = f.clone_in(h)", "w<-a f<-w c<-a g<-f h<-a,c"},
             {"w = o.in().compute_root()", "f<-a g<-f h<-a,f"},
         }) {
        EXPECT_EQ(Added(diamond + directives).edges(), edges + " m<-g o<-h,m") << directives;
        expect_same_results(diamond + directives);
    }
}

TEST(Wrap, GivesACloneTheDirectivesSoFar) {
    const Added added(diamond + "f.compute_root()\nc = f.clone_in(h)\nf.parallel(x)");
    std::vector<std::string> stages;
    for (const Directive& directive : added.result.directives)
        stages.push_back(directive.stage.str());
    EXPECT_THAT(stages, testing::ElementsAre("f", "c", "f"));
}

TEST(Wrap, RefusesAReaderThatDoesNotRead) {
    EXPECT_THAT([] { return Added(diamond + "g.in(h)").edges(); },
                is_refused_at(11, {"cannot wrap `g` in `h`: `h` does not read it"}));
}

}  // namespace
}  // namespace tilewright::core
