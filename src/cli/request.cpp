#include "cli/request.h"

#include <cstdio>

#include "cli/accelerate.h"
#include "cli/files/shape.h"
#include "cli/job.h"
#include "cli/options.h"
#include "cli/timing.h"
#include "cli/tuning.h"
#include "cli/verify.h"
#include "driver/executable.h"
#include "driver/explain.h"
#include "driver/planning.h"
#include "machine/target_support.h"
#include "support/error.h"
#include "support/replacement_file.h"
#include "text/text.h"

namespace tilewright::core {
namespace {

/// Past this many, a benchmark leaves out the constant ones.
constexpr size_t most_listed_inputs = 8;

std::string listing(const Executable& executable, const Arguments& arguments,
                    std::string_view what) {
    if (what == "assembly") return executable.assembly(&arguments);
    const Compilation compilation = executable.compile(&arguments);
    if (what == "tree") return compilation.schedule_tree;
    if (what == "loops") return compilation.loops;
    return "schedule\n" + print_directives(compilation.directives);
}

void print_array(std::string_view role, const std::string& name, const Buffer<>& array) {
    fmt::print("{:<11} {}: {}\n", role, name, describe_shape(array.type(), sizes_of(array)));
}

void benchmark(const Executable& executable, const Job& job, const Program& program,
               const Target& target) {
    const Arguments arguments = job.arguments();
    const Timing timing = measure([&] { executable.run(arguments); });

    size_t bytes = 0;
    size_t elements = 0;
    for (size_t i = 0; i < job.inputs.size(); ++i) {
        if (!program.inputs[i].is_constant || program.inputs.size() <= most_listed_inputs)
            print_array("input", program.inputs[i].name.str(), job.inputs[i]);
        bytes += job.inputs[i].size_in_bytes();
    }
    for (const JobOutput& output : job.outputs) {
        print_array("output", output.name, output.array);
        bytes += output.array.size_in_bytes();
        elements += output.array.number_of_elements();
    }
    fmt::print("target      {}\n", target.to_string());
    if (uses_emulator(target))
        fmt::print(
            "note        an emulator runs this target, so the times say nothing of hardware\n");
    fmt::print("threads     {}\n", tw_thread_count());
    fmt::print("compile     {:.1f} ms\n", executable.compile(&arguments).seconds * 1e3);
    fmt::print("best        {:.4f} ms\n", timing.best_seconds * 1e3);
    fmt::print("median      {:.4f} ms of {} runs\n", timing.median_seconds * 1e3, timing.runs);
    fmt::print("throughput  {:.1f} million elements/s, {:.2f} GB/s\n",
               elements / timing.best_seconds / 1e6, bytes / timing.best_seconds / 1e9);
}

void execute_explain(Request request) {
    const auto [machine, target] = hardware_of(request);
    const ProgramFile file = load_program(request);
    const Source& source = file.source;
    const GivenCall call(file, request);
    const Explanation explanation =
        explain(source.program, source.directives, target,
                {machine ? machine : requested_machine(source.autoschedule),
                 source.autoschedule.has_value(), call.known, request.html});
    write_report(request, request.html   ? to_html(explanation)
                          : request.json ? to_json(explanation)
                                         : to_text(explanation));
}

}  // namespace

void flush_output() {
    if (std::fflush(stdout) != 0) fail_run({}, "cannot write to standard output");
}

void write_report(const Request& request, std::string_view text) {
    if (!request.report_file) {
        fmt::print("{}", text);
        return flush_output();
    }
    ReplacementFile file(*request.report_file);
    file.write(text.data(), text.size());
    file.commit();
}

void execute(Request request) {
    if (request.report_file) {
        std::error_code missing;
        if (request.report_file->empty()) fail_run({"-o"}, "the file's name is missing");
        if (std::filesystem::equivalent(*request.report_file, request.program, missing))
            fail_run({*request.report_file},
                     "the report would replace the program\n  name another file");
    }
    if (request.command == Request::explain && accelerator_of(request))
        request.command = Request::plan;
    if (request.command == Request::plan) return execute_plan(std::move(request));
    if (request.command == Request::explain) return execute_explain(request);
    if (request.command == Request::tune) return execute_tune(request);
    if (const auto accelerator =
            request.command == Request::run ? accelerator_of(request) : std::nullopt)
        return run_accelerated(std::move(request), *accelerator);
    const auto [machine, target] = hardware_of(request);
    const auto [source, held] = load_program(request);
    const Program& program = source.program;
    const Executable executable(program, source.directives, target,
                                {.machine = machine,
                                 .autoschedule = source.autoschedule,
                                 // A benchmark reports the time to compile.
                                 .uses_disk_cache = request.command != Request::bench});
    const Job job = prepare_job(program, executable, request, held);

    for (const std::string& what : request.prints) {
        fmt::print("{}", listing(executable, job.arguments(), what));
    }
    with_size_note(job, [&] { executable.run(job.arguments()); });
    if (request.verify) fmt::print("{}", verify_outputs(job, executable, program, target));
    if (request.command == Request::bench) benchmark(executable, job, program, target);
    flush_output();
    write_outputs(job);
}

}  // namespace tilewright::core
