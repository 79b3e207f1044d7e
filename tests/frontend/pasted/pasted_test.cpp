#include <gtest/gtest.h>

#include <set>

#include "frontend/api/build_program.h"
#include "frontend/api/schedule_source.h"
#include "frontend/pasted/algorithms.h"
#include "text/text.h"

namespace tilewright {
namespace {

class Pasted : public testing::TestWithParam<Algorithm> {};

TEST_P(Pasted, ScheduleGivesTheSameLoops) {
    const Pipeline original = GetParam().define(false);
    const core::Compilation expected = compile_described(original);

    const core::Compilation cpp = compile_described(GetParam().define(true));
    EXPECT_FALSE(cpp.plan.has_value());
    EXPECT_EQ(cpp.schedule_tree, expected.schedule_tree);
    EXPECT_EQ(cpp.loops, expected.loops);

    const core::Source source = core::parse_text(
        core::print_text(detail::build_program(original, {}).program, {}) + "schedule\n" +
            detail::schedule_source(detail::pipeline_of(original, {}), expected.directives,
                                    expected.assumptions, ScheduleLanguage::Tw),
        "pasted.tw");
    const core::Compilation text = compile_described(source.program, source.directives);
    EXPECT_FALSE(text.plan.has_value());
    EXPECT_EQ(text.loops, expected.loops);
}

INSTANTIATE_TEST_SUITE_P(, Pasted, testing::ValuesIn(pasted_algorithms()),
                         [](const auto& info) { return std::string(info.param.name); });

TEST(PastedDirectives, AreOfEveryKind) {
    std::set<size_t> kinds;
    const Pipeline pipeline = pasted_algorithms().back().define(true);
    for (const core::Directive& directive : detail::build_program(pipeline, {}).directives)
        kinds.insert(directive.action.index());
    EXPECT_EQ(kinds.size(), std::variant_size_v<core::Action>);
}

}  // namespace
}  // namespace tilewright
