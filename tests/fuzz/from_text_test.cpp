#include <gtest/gtest.h>

#include "fuzz/trial.h"
#include "tilewright/func.h"

namespace tilewright::core::fuzz {
namespace {

/// Funcs keep only what their outputs need.
template <typename Part>
void drop_unused(std::vector<Part>& parts, const std::vector<Part>& kept) {
    std::erase_if(parts, [&](const Part& part) {
        return std::ranges::count(kept, part.name, &Part::name) == 0;
    });
}

TEST(FromText, RandomProgramsAndSchedulesComeBackAsTheSameText) {
    for (uint64_t seed = 1; seed <= 90; ++seed) {
        const auto make =
            std::array{random_trial, random_contraction_trial, random_iteration_trial}[seed % 3];
        Source source = make(seed, 0, seed % 5 == 0).source;
        // These may name the copies of a step, which are no Funcs.
        if (make == random_iteration_trial) source.directives.clear();
        const auto text = [&] {
            return print_text(source.program, source.directives, source.autoschedule);
        };
        const std::string again = Pipeline::from_text({text()}).to_text();
        const Program kept = parse_text(again, "again.tw").program;
        drop_unused(source.program.inputs, kept.inputs);
        drop_unused(source.program.parameters, kept.parameters);
        drop_unused(source.program.stages, kept.stages);
        ASSERT_EQ(again, text()) << seed;
    }
}

}  // namespace
}  // namespace tilewright::core::fuzz
