#include "cli/accelerate.h"

#include <algorithm>
#include <charconv>
#include <list>

#include "cli/job.h"
#include "cli/options.h"
#include "cli/verify.h"
#include "driver/capacity_sweep.h"
#include "driver/elements.h"
#include "driver/plan_report.h"
#include "driver/sample_call.h"
#include "support/error.h"
#include "support/replacement_file.h"

namespace tilewright::core {
namespace {

constexpr int64_t largest_capacity = 1 << 30;
constexpr size_t most_capacities = 64;

std::vector<std::string_view> comma_parts(std::string_view text) {
    std::vector<std::string_view> parts;
    for (size_t start = 0; start <= text.size();) {
        const size_t end = std::min(text.find(',', start), text.size());
        std::string_view& part = parts.emplace_back(text.substr(start, end - start));
        while (part.starts_with(' ')) part.remove_prefix(1);
        start = end + 1;
    }
    return parts;
}

/// "LAYER:AXIS=SIZE,...".
Pin parse_pin(const std::string& text) {
    const SourceLocation where{"--pin " + text};
    const auto refuse = [&] { fail_run(where, "write LAYER:AXIS=SIZE,..., as in conv1:h=8,c=16"); };
    const size_t colon = text.rfind(':');
    if (colon == std::string::npos) refuse();
    Pin pin{Symbol(text.substr(0, colon)), {}, where};
    for (const std::string_view part : comma_parts(std::string_view(text).substr(colon + 1))) {
        const size_t equals = part.find('=');
        if (equals == std::string_view::npos) refuse();
        int64_t size = 0;
        const auto [end, error] = std::from_chars(part.begin() + equals + 1, part.end(), size);
        if (error != std::errc() || end != part.end() || size < 1) refuse();
        if (!pin.sizes.emplace(Symbol(part.substr(0, equals)), size).second) refuse();
    }
    return pin;
}

/// "LAYER:AXIS,...".
Pin parse_order(const std::string& text) {
    const SourceLocation where{"--order " + text};
    const size_t colon = text.rfind(':');
    if (colon == std::string::npos) fail_run(where, "write LAYER:AXIS,..., as in conv1:ci,c");
    Pin pin{Symbol(text.substr(0, colon)), {}, where};
    for (const std::string_view part : comma_parts(std::string_view(text).substr(colon + 1)))
        pin.order.emplace_back(part);
    return pin;
}

PlannerOptions planner_options(const PlanningRequest& request) {
    PlannerOptions options{request.objective == "time" ? Objective::time : Objective::traffic,
                           !request.keeps_apart};
    std::ranges::transform(request.pins, std::back_inserter(options.pins), parse_pin);
    std::ranges::transform(request.orders, std::back_inserter(options.pins), parse_order);
    options.alternatives = request.alternatives;
    return options;
}

/// "4096", "32K" or "1MiB".
int64_t parse_capacity(std::string_view text, const SourceLocation& where) {
    const std::map<std::string_view, int> shifts = {{"", 0},     {"k", 10}, {"K", 10},
                                                    {"KiB", 10}, {"M", 20}, {"MiB", 20}};
    int64_t count = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
    const auto shift = shifts.find({end, text.end()});
    if (error != std::errc() || shift == shifts.end() || count < 1 ||
        count > largest_capacity >> shift->second)
        fail_run(where, "a capacity is from 1 byte to 1024M, as in 4096, 32K or 1M");
    return count << shift->second;
}

/// Each part is a capacity, or FIRST..LAST for doublings.
std::set<int64_t> parse_sweep(const std::string& text) {
    const SourceLocation where{"--sweep " + text};
    std::set<int64_t> capacities;
    for (const std::string_view part : comma_parts(text)) {
        const size_t dots = part.find("..");
        const int64_t first = parse_capacity(part.substr(0, dots), where);
        const int64_t last =
            dots == std::string_view::npos ? first : parse_capacity(part.substr(dots + 2), where);
        if (last < first) fail_run(where, "the smaller capacity comes first, as in 4K..1M");
        for (int64_t capacity = first; capacity < last; capacity *= 2) capacities.insert(capacity);
        capacities.insert(last);
    }
    if (capacities.size() > most_capacities)
        fail_run(where, "a sweep has at most {} capacities", most_capacities);
    return capacities;
}

void note_unused_schedule(const ProgramFile& file, const Request& request) {
    if (!file.source.directives.empty())
        fmt::print(stderr, "{}: note: the schedule is for a CPU, so the plan takes its place\n",
                   request.program);
}

/// Warns of each input that has numbers too large for the machine's floats, and of each output that
/// has any that are not finite.
void warn_of_overflow(const Program& program, const Job& job, const Accelerator& machine) {
    const auto check = [&](const Buffer<>& array, const std::string& name, bool is_input) {
        if (!array.type().is_float() || array.type().bits() <= machine.element.bits()) return;
        bool overflows = false;
        for_each_pair(*array.raw_buffer(), *array.raw_buffer(), [&](const uint8_t* place, auto) {
            const double value = Scalar::load(array.type(), place).as_double();
            overflows |= std::isfinite(value) == is_input &&
                         !std::isfinite(Scalar::of_float(machine.element, value).as_double());
        });
        if (!overflows) return;
        fmt::print(
            stderr, "warning: `{}` has numbers that {} {}\n", name,
            is_input ? "are too large for" : "are not finite, perhaps since a stage overflows",
            machine.element.to_string());
    };
    for (size_t i = 0; i < job.inputs.size(); ++i)
        check(job.inputs[i], program.inputs[i].name.str(), true);
    for (const JobOutput& output : job.outputs) check(output.array, output.name, false);
}

Program sized_program(const ProgramFile& file, const Request& request) {
    const Program& program = file.source.program;
    if (is_model_file(request.program)) return program;
    note_unused_schedule(file, request);
    const GivenCall given(file, request);
    const SampleCall call(program, given.known);
    if (call.assumes_sizes()) {
        fail_run({request.program},
                 "a plan is for fixed sizes, and there are none\n"
                 "  pass --size or -i, or add `estimate` lines");
    }
    return with_fixed_sizes(program, call.arguments());
}

void execute_sweep(const Program& program, const Accelerator& machine, const Request& request) {
    const PlanningRequest& planning = request.planning;
    const std::vector<SweepPoint> points =
        sweep_capacity(program, machine, planner_options(planning), target_of(request),
                       parse_sweep(*planning.sweep));
    std::list<ReplacementFile> files;
    for (const auto& [path, text] :
         {std::pair(planning.csv, sweep_csv(points)), {planning.svg, sweep_svg(points)}}) {
        if (path) files.emplace_back(*path).write(text.data(), text.size());
    }
    for (ReplacementFile& file : files) file.commit();
    if (!planning.csv) fmt::print("{}", sweep_csv(points));
}

}  // namespace

std::optional<Accelerator> accelerator_of(const Request& request) {
    std::optional<Accelerator> machine =
        request.machine ? find_accelerator(*request.machine) : std::nullopt;
    const PlanningRequest& planning = request.planning;
    if (machine) return machine;
    // This refuses a name that is unknown.
    machine_option(request.machine);
    if (request.command == Request::plan || !planning.pins.empty() || !planning.orders.empty() ||
        planning.objective || planning.keeps_apart) {
        fail_run({},
                 "a plan is for a scratchpad accelerator, not for a CPU\n"
                 "  pass --machine smv, --machine npu-shared, or a file like theirs");
    }
    return std::nullopt;
}

Accelerated plan_program(const ProgramFile& file, const Accelerator& machine,
                         const Request& request) {
    return {sized_program(file, request), machine, planner_options(request.planning),
            target_of(request)};
}

void execute_plan(Request request) {
    const Accelerator machine = *accelerator_of(request);
    const ProgramFile file = load_program(request);
    if (request.planning.sweep) {
        execute_sweep(sized_program(file, request), machine, request);
    } else {
        const Accelerated plan = plan_program(file, machine, request);
        write_report(request, request.html   ? plan_html(plan)
                              : request.json ? plan_json(plan)
                                             : plan_text(plan));
    }
    flush_output();
}

void run_accelerated(Request request, const Accelerator& machine) {
    const ProgramFile file = load_program(request);
    const Program& program = file.source.program;
    note_unused_schedule(file, request);
    const Target target = target_of(request);
    const Job job = prepare_job(program, Executable(program, {}, target), request, file.held);
    const Accelerated plan(
        is_model_file(request.program) ? program : with_fixed_sizes(program, job.arguments()),
        machine, planner_options(request.planning), target);
    for (const std::string& what : request.prints) {
        if (what == "assembly")
            fail_run({"--print assembly"},
                     "an accelerator has no assembly\n  print its loops, or compile it to C");
        fmt::print("{}", what == "loops" ? plan.loops() : plan_text(plan));
    }
    DmaCount moved;
    with_size_note(job, [&] { moved = plan.run(job.arguments()); });
    warn_of_overflow(program, job, machine);
    fmt::print("moved {} bytes in {} transfers, as planned\n", moved.bytes, moved.transfers);
    if (request.verify) fmt::print("{}", verify_outputs(job, plan));
    flush_output();
    write_outputs(job);
}

}  // namespace tilewright::core
