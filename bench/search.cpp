#include "search.h"

#include <memory>
#include <stdexcept>

#include "autoschedule/autoschedule.h"
#include "contest.h"
#include "driver/executable.h"
#include "driver/lowering.h"
#include "frontend/api/build_program.h"
#include "process.h"

namespace bench {
namespace {

/// With true estimates, so that predictions are for the size that runs.
core::Program program_of(const Benchmark& benchmark) {
    const Pipeline pipeline = define(benchmark, 1).pipeline;
    return detail::build_program(pipeline, SourceLocation::current()).program;
}

/// What a compilation hands to the autoscheduler.
struct Problem {
    Problem(const core::Program& source, const Target& target)
        : program(core::rewrite_for(source, target)),
          sizes(core::expected_sizes(program, nullptr)),
          machine(core::host_machine(target, tw_thread_count())) {}

    core::Program program;
    core::Sizes sizes;
    core::Machine machine;
};

}  // namespace

SearchCost measure_search(const Benchmark& benchmark, const Target& target) {
    const auto cost = share_with_children<SearchCost>();
    const auto failure = failure_in_child([&] {
        const Problem problem(program_of(benchmark), target);
        cost->seconds = seconds_of([&] {
            core::autoschedule(core::StageGraph(problem.program), problem.sizes, problem.machine);
        });
        cost->peak_bytes = peak_resident_bytes();
    });
    if (failure) throw std::runtime_error("while searching: " + *failure);
    return *cost;
}

std::vector<Finalist> compile_finalists(const Benchmark& benchmark, const Buffers& buffers,
                                        const Target& target, int count) {
    const core::Program program = program_of(benchmark);
    const Problem problem(program, target);
    const core::StageGraph graph(problem.program);
    std::vector<Finalist> compiled;
    for (const core::Plan& plan : core::finalists(graph, problem.sizes, problem.machine, count)) {
        const auto code = std::make_shared<core::Executable>(program, plan.directives, target);
        code->compile();
        const auto run = [code, buffers] {
            code->run({{buffers.input.raw_buffer()}, {}, {buffers.output.raw_buffer()}});
        };
        compiled.push_back({plan.seconds, run});
    }
    return compiled;
}

}  // namespace bench
