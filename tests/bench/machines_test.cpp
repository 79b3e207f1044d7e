// The benchmark pipelines, scheduled for the built-in machines.

#include <gmock/gmock.h>

#include "autoschedule/autoschedule.h"
#include "driver/lowering.h"
#include "frontend/api/build_program.h"
#include "machine/machine_description.h"
#include "suite.h"

namespace bench {
namespace {

TEST(Machines, HaveTasksForAllTheirCoresInEachPipeline) {
    for (const Benchmark& benchmark : choose_benchmarks("")) {
        const auto built =
            detail::build_program(define(benchmark, 1).pipeline, SourceLocation::current());
        const core::Program program = core::rewrite_for(built.program, Target("x86-64-linux-avx2"));
        const core::StageGraph graph(program);
        for (const char* name : {"laptop-4-avx2", "server-64-avx2"}) {
            const core::Plan plan =
                autoschedule(graph, expected_sizes(program, nullptr), core::find_machine(name, {}));
            double busy = 0;
            for (const core::GroupForecast& group : plan.groups)
                busy += group.balance * group.seconds;
            EXPECT_GT(busy / plan.seconds, 0.7) << benchmark.name << " on " << name;
        }
    }
}

}  // namespace
}  // namespace bench
