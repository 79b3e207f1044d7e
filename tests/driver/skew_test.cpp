// Updates that read their own stage, under the affine scheduler.
#include "driver/explain.h"
#include "driver/harness.h"

namespace tilewright::core {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string seidel = R"(input a: f32[x, y]
param n: i32
rdom r(1, a.width() - 2, 1, a.height() - 2, 0, n)
output f(x, y) = a(x, y)
f(r.x, r.y) = (f(r.x - 1, r.y) + f(r.x + 1, r.y) + f(r.x, r.y - 1) + f(r.x + 1, r.y + 1)) / 5 for r
)";

const std::string alignment = R"(input a: f32[x, y]
param n: i32
rdom r(1, a.width() - 1, 1, a.height() - 1)
output f(x, y) = i32(a(x, y) > 0.5)
f(r.x, r.y) = min(min(f(r.x - 1, r.y), f(r.x, r.y - 1)) + n, f(r.x - 1, r.y - 1) + f(r.x, r.y))
)";

const std::string paths = R"(input a: f32[x, y]
param n: i32
rdom r(0, a.width(), 0, a.height(), 0, min(n, min(a.width(), a.height())))
output f(x, y) = i32(u8(x * 37 + y * y)) + i32(a(x, y) > 0.5)
f(r.x, r.y) = min(f(r.x, r.y), f(r.z, r.y) + f(r.x, r.z))
)";

const std::string sizes = R"(estimate a(x: 0..1999, y: 0..1999)
estimate f(x: 0..1999, y: 0..1999)
estimate n = 100
)";

std::string notes_on(const std::string& text) {
    const Source source = parse_text(text, "test.tw");
    return to_text(explain(source.program, source.directives, get_host_target(), {}));
}

TEST(Skew, GivesTheInterpretersBits) {
    for (const auto& [text, type] :
         {std::pair(seidel, Float(32)), {alignment, Int(32)}, {paths, Int(32)}}) {
        const Compiled program(text + "schedule\n  f.update(0).skew()");
        for (const auto& [width, height, n] :
             {std::tuple(1, 1, 1), {3, 2, 0}, {5, 4, 2}, {41, 70, 40}, {2100, 9, 2}, {9, 600, 2}}) {
            EXPECT_TRUE(program.agrees({with_noise(Buffer<float>(width, height))},
                                       Buffer<>(type, {width, height}),
                                       {Scalar::of_int(Int(32), n)}))
                << text << width << 'x' << height;
        }
    }
}

TEST(Skew, IsChosenWhereNoLoopIsFree) {
    const auto chosen = [](const std::string& text) {
        return print_directives(plan_for(text + sizes, "server-64-avx512").directives);
    };
    for (const std::string& text : {seidel, alignment, paths})
        EXPECT_THAT(chosen(text), HasSubstr("f.update(0).skew()"));
    EXPECT_THAT(chosen("input a: f32[x, y]\nparam n: i32\nrdom r(1, n)\noutput f(x, y) = a(x, y)\n"
                       "f(x, r) += f(x, r - 1)\n"),
                Not(HasSubstr("skew")));
}

TEST(Skew, SaysWhatItDoes) {
    const std::string small =
        "estimate a(x: 0..99, y: 0..99)\nestimate f(x: 0..99, y: 0..99)\n"
        "estimate n = 2\nschedule\n  f.update(0).skew()";
    EXPECT_THAT(notes_on(seidel + small), HasSubstr("tiles of"));
    EXPECT_THAT(notes_on(seidel + small + ".unroll(r.x, 2)"), HasSubstr("other directives"));
    EXPECT_THAT(notes_on("input a: f32[x, y]\nparam n: i32\nrdom r(a)\noutput f(x, y) = 0\n"
                         "f(r.x, r.y) = f(clamp(i32(a(r.x, r.y)), 0, 9), r.y) + n\n" +
                         small),
                HasSubstr("skews       `f.update(0)`: It is not skewed, since its domain"));
}

}  // namespace
}  // namespace tilewright::core
