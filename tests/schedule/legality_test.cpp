#include "schedule/legality.h"

#include "schedule/build_tree.h"
#include "support_text.h"

namespace tilewright::core {
namespace {

/// The update is on line 6, and its directives are on line 8.
std::string program(const std::string& start, const std::string& update,
                    const std::string& directives) {
    return fmt::format(
        "input a: i32[i, j]\ninput k: u8[i]\nparam n: i32\nrdom r(0, 100, 0, 50)\noutput {}\n{}\n"
        "schedule\n  f.update(0).{}",
        start, update, directives);
}

auto scheduling(const std::string& start, const std::string& update,
                const std::string& directives) {
    return [text = program(start, update, directives)] {
        const Parsed parsed(text);
        return to_string(build_tree(parsed.graph, parsed.source.directives), parsed.graph);
    };
}

struct Case {
    const char* start;
    const char* update;
    const char* directives;
};

constexpr const char* point = "f() = 0";
constexpr const char* line = "f(x) = x";
constexpr const char* plane = "f(x, y) = x + y";

TEST(Legality, AcceptsWhatIsProvablySafe) {
    for (const auto& [start, update, directives] : std::vector<Case>{
             {line, "f(2 * s) = f(2 * s + 1) for s(0, n)", "parallel(s)"},
             {line, "f(s) = f(s - 8) + 1 for s(3, n)", "vectorize(s, 8)"},
             {line, "f(s) = f(s + 100) for s(0, 100)", "parallel(s)"},
             {line, "f(s) = f(s + n) for s(0, n)", "parallel(s, n)"},
             {line, "f(s) = f(s - 1) for s(0, n) where s % 2 == 0", "parallel(s)"},
             {line, "f(s) = f(99 - s) for s(0, 100) where s < 50", "parallel(s)"},
             {line, "f(s + 256) = f(i32(k(s))) for s(0, n)", "parallel(s)"},
             {line, "f(s) = f(s - 1) * 3 for s(0, n)", "split(s, so, si, n).unroll(si, 2)"},
             {line, "f(r.x + 100 * r.y) = a(r.x, r.y)", "fuse(r.x, r.y, t).parallel(t)"},
             {line, "f(x) = f(x) * 3 + a(r.x, r.y)", "reorder(x, r.x, r.y).vectorize(x, 4)"},
             {line, "f(x) = f(x) * 3 + a(r.x, r.y)", "fuse(r.x, r.y, t).fuse(x, t, w)"},
             {plane, "f(r.x, r.y) = f(r.x - 1, r.y)", "parallel(r.y)"},
             {plane, "f(r.x, r.y) = f(r.x, r.y - 1)", "vectorize(r.x, 8)"},
             {plane, "f(r.x, r.y) = f(r.x - 1, r.y) + f(r.x, r.y - 1)", "reorder(r.y, r.x)"},
             {plane, "f(s, y) = f(s - 1, y) for s(0, n)", "parallel(y)"},
             {point, "f() += a(r.x, r.y)", "reorder(r.y, r.x)"},
             {point, "f() = min(f(), a(r.x, r.y))", "split(r.x, o, i, n).reorder(o, i)"},
             {line, "f(i32(k(s))) += 1 for s(0, n)", "atomic().parallel(s)"},
             {point, "f() = f() * 3 + a(r.x, r.y)", "atomic(true).parallel(r.y)"},
         }) {
        EXPECT_NO_THROW(scheduling(start, update, directives)()) << update << "  " << directives;
    }
}

TEST(Legality, RefusesWhatBreaksADependence) {
    for (const auto& [start, update, directives] : std::vector<Case>{
             {line, "f(s) = f(s - 7) + 1 for s(0, n)", "vectorize(s, 8)"},
             {line, "f(s) = f(s - 8) + 1 for s(0, n)", "parallel(s, 8)"},
             {line, "f(s) = f(s + 99) for s(0, 100)", "parallel(s)"},
             {line, "f(s) = f(99 - s) for s(0, 100) where s < 51", "parallel(s)"},
             {line, "f(s / 2) = s for s(0, n)", "parallel(s)"},
             {line, "f(s + 254) = f(i32(k(s))) for s(0, n)", "parallel(s)"},
             {line, "f(s) = f(s - 1) for s(0, 100)", "split(s, so, si, n).reorder(so, si)"},
             {line, "f(s) = f(s - 1) + 1 for s(0, n)", "atomic(true).parallel(s)"},
             // Two reads of the stage that look alike are not taken to be equal.
             {line, "f(clamp(f(0), 0, 1) + s + 1) = s for s(0, 9)", "parallel(s)"},
             {line, "f(x) = f(x) * 3 + a(s, x) for s(0, n)", "fuse(x, s, t).parallel(t)"},
             {plane, "f(r.x, r.y) = f(r.x + 1, r.y - 1)", "reorder(r.y, r.x)"},
             {point, "f() = f() * 3 + a(r.x, r.y)", "fuse(r.y, r.x, t)"},
             {point, "f() = a(r.x, r.y)", "reorder(r.y, r.x).allow_race_conditions()"},
             {point, "f() = f() * 3 + a(r.x, r.y)", "atomic().parallel(r.y)"},
             {point, "f() += a(r.x, r.y)", "vectorize(r.x, 4)"},
             {"f() = 0.0", "f() = strict_float(f() + a(r.x, r.y))", "reorder(r.y, r.x)"},
         }) {
        EXPECT_THAT(scheduling(start, update, directives), is_refused_at(8, {"iteration"}))
            << update << "  " << directives;
    }
}

TEST(Legality, ShowsTwoIterationsAndAWayOut) {
    EXPECT_THAT(scheduling(plane, "f(s, y) = f(s - 1, y) + 1 for s(1, n)", "parallel(s)"),
                is_refused_at(8, {"cannot run `s` of `f.update(0)` in parallel\n",
                                  "iteration s = 2 reads f(1, y), which iteration s = 1 writes "
                                  "(test.tw:6:",
                                  "`y` carries no dependence: try f.update(0).parallel(y)"}));
    EXPECT_THAT(scheduling(line, "f(i32(k(s))) += 1 for s(0, n)", "parallel(s)"),
                is_refused_at(8, {"iteration s = 1 may read f(0), which iteration s = 0 may write",
                                  "f.update(0).rfactor(s, u)", "f.update(0).atomic()"}));
    EXPECT_THAT(scheduling(point, "f() = a(r.x, r.y)", "reorder(r.y, r.x)"),
                is_refused_at(8, {"cannot put `r.x`", "keeps the last value",
                                  "iteration r.x = 0, r.y = 1 writes f(), which iteration r.x = 1, "
                                  "r.y = 0 writes"}));
}

TEST(Legality, MakesALoopSerialWhereRacesAreAllowed) {
    const auto tree = [](const char* update) {
        return scheduling(line, update, "allow_race_conditions().parallel(s)")();
    };
    EXPECT_THAT(tree("f(i32(k(s))) += 1 for s(0, n)"),
                testing::Not(testing::HasSubstr("parallel")));
    EXPECT_THAT(tree("f(s) += 1 for s(0, n)"), testing::HasSubstr("parallel"));
}

TEST(Legality, FindsWhichLoopsAreCoincident) {
    const Parsed parsed(
        "output f(x, y, z) = 0\nf(s, t, z) = f(s + 1, t - 1, z) for s(0, 9), t(0, 9)");
    const Nest nest{{{{Symbol("s")}, {Symbol("t")}, {Symbol("z")}}}, {{2}, {1}, {0}}};
    std::vector<bool> flags;
    const Nest checked = check_order(parsed.graph, parsed.id("f"), 1, nest);
    flags.reserve(checked.loops.size());
    for (const Loop& loop : checked.loops) {
        flags.push_back(loop.coincident);
    }
    EXPECT_THAT(flags, testing::ElementsAre(true, false, true));
}

}  // namespace
}  // namespace tilewright::core
