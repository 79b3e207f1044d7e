// Writes each algorithm's schedule, in C++, into the folder that it is given.
#include <fmt/os.h>

#include <filesystem>

#include "frontend/api/build_program.h"
#include "frontend/api/schedule_source.h"
#include "frontend/pasted/algorithms.h"

int main(int argc, char** argv) try {
    using namespace tilewright;
    if (argc != 2) throw std::invalid_argument("usage: print_schedules FOLDER");
    std::filesystem::create_directories(argv[1]);
    for (const auto& [name, define] : pasted_algorithms()) {
        const Pipeline pipeline = define(false);
        const core::Compilation compiled = compile_described(pipeline);
        fmt::output_file(fmt::format("{}/{}.inc", argv[1], name))
            .print("{}",
                   detail::schedule_source(detail::pipeline_of(pipeline, {}), compiled.directives,
                                           compiled.assumptions, ScheduleLanguage::Cpp));
    }
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
