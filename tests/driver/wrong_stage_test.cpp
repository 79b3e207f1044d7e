#include "driver/wrong_stage.h"

#include "driver/harness.h"

namespace tilewright::core {
namespace {

TEST(WrongStage, IsTheFirstThatDiffers) {
    const Source source = parse_text(R"(input a: i32[x]
f(x) = a(x) + 1
g(x) = f(x) * 2
h(x) = g(x + 2) - g(x + 3)
output o(x) = h(x) + f(x)
schedule
  o.split(x, xo, xi, 8)
  g.compute_at(o, xo).vectorize(x, 4)
  f.compute_root()
)",
                                     "test.tw");
    const Target hexagon("hexagon-32-noos-hvx");
    const Buffer<int> input = with_noise(Buffer<int>(40));
    const Buffer<int> output(30);
    const Arguments arguments{{input.raw_buffer()}, {}, {output.raw_buffer()}};
    const auto search = [&](Symbol faulty) {
        return first_wrong_stage(
            source.program, source.directives, hexagon, arguments,
            [&](const Program& part, const Directives& directives, const Arguments& own) {
                Executable(part, directives, hexagon).run(own);
                if (part.outputs()[0]->name == faulty) own.outputs[0]->host[4 * 5] ^= 1;
            });
    };
    EXPECT_FALSE(search(Symbol("o")));
    const std::optional<WrongStage> wrong = search(Symbol("g"));
    ASSERT_TRUE(wrong);
    EXPECT_EQ(wrong->name, Symbol("g"));
    EXPECT_EQ(wrong->where.line, 3);
    EXPECT_THAT(wrong->difference, testing::StartsWith("(7): "));
}

}  // namespace
}  // namespace tilewright::core
