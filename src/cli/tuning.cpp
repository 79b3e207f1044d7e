#include "cli/tuning.h"

#include <atomic>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <map>
#include <sstream>

#include "cli/files/mapped_file.h"
#include "cli/options.h"
#include "cli/program_file.h"
#include "driver/planning.h"
#include "driver/tune.h"
#include "machine/target_support.h"
#include "support/error.h"
#include "support/replacement_file.h"
#include "text/text.h"

namespace tilewright::core {
namespace {

constexpr double longest_budget_seconds = 24 * 3600;

/// When Ctrl-C was first pressed, or 0.
std::atomic<std::time_t> interrupted_at = 0;

/// Pressed again, it does not wait. Signals that come together, as through `timeout`, count as one.
void note_interruption(int signal) {
    const std::time_t now = std::time(nullptr);
    if (interrupted_at == 0) interrupted_at = now;
    if (now - interrupted_at < 2) return;
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

/// PROGRAM.tuned.tw, or with a number if that is taken.
std::string unused_path(const std::string& program) {
    const std::string stem = std::filesystem::path(program).replace_extension();
    std::string path = stem + ".tuned.tw";
    std::error_code ignored;
    for (int n = 2; std::filesystem::exists(std::filesystem::symlink_status(path, ignored)); ++n)
        path = fmt::format("{}.tuned-{}.tw", stem, n);
    return path;
}

std::string commented_out(const std::string& text) {
    std::string result;
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
        if (line.ends_with('\r')) line.pop_back();
        result += line.empty() || line.starts_with('#') ? line + "\n" : "# " + line + "\n";
    }
    return result;
}

bool reads_as(const std::string& text, const std::string& printed) {
    try {
        const Source source = parse_text(text, "");
        return print_text(source.program, source.directives, source.autoschedule) == printed;
    } catch (const CompileError&) {
        return false;
    }
}

}  // namespace

double parse_duration(std::string_view text, const SourceLocation& where) {
    const std::map<std::string_view, double> units = {
        {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}};
    double seconds = 0;
    do {
        const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
        text.remove_prefix(std::min(text.find_first_not_of(' ', digits.size()), text.size()));
        const std::string_view unit = text.substr(0, text.find_first_of("0123456789. "));
        text.remove_prefix(std::min(text.find_first_not_of(' ', unit.size()), text.size()));
        double count = 0;
        const auto [end, error] = std::from_chars(digits.begin(), digits.end(), count);
        if (error != std::errc() || end != digits.end() || !units.contains(unit))
            fail_run(where,
                     "a duration is a number and then ms, s, m or h, as in 500ms, 30s or 2m");
        seconds += count * units.at(unit);
    } while (!text.empty());
    if (seconds <= 0 || seconds > longest_budget_seconds)
        fail_run(where, "the budget must be more than 0 and at most 24h");
    return seconds;
}

std::string with_schedule(const std::string& text, const Directives& directives,
                          const std::string& heading) {
    const Program program = parse_text(text, "").program;
    const std::string printed = print_text(program, directives);
    const auto joined = [&](size_t kept, const std::string& rest) {
        std::string head = text.substr(0, kept);
        std::string tail = head.empty() || head.ends_with('\n') ? "" : "\n";
        tail += commented_out(text.substr(kept)) + "\n" + commented_out(heading) + rest;
        const bool has_returns = text.find("\r\n") != std::string::npos;
        for (const char c : tail) head += c == '\n' && has_returns ? "\r\n" : std::string(1, c);
        return head;
    };
    // The old schedule starts at one of these words, if anywhere. The parser knows which.
    const std::string schedule = "schedule\n" + print_directives(directives);
    for (size_t at = text.size(); at != std::string::npos && at > 0;
         at = text.rfind("schedule", at - 1)) {
        const std::string result = joined(at, schedule);
        if (reads_as(text.substr(0, at), print_text(program, {})) && reads_as(result, printed))
            return result;
    }
    return joined(0, printed);
}

void execute_tune(const Request& request) {
    struct sigaction action = {};
    action.sa_handler = note_interruption;
    action.sa_flags = SA_RESTART;
    sigaction(SIGINT, &action, nullptr);

    TuneOptions options;
    options.budget_seconds = parse_duration(request.budget, {"--budget " + request.budget});
    const auto [machine, target] = hardware_of(request);
    if (uses_emulator(target))
        fail_run({},
                 "cannot tune for {}, since an emulator's times say nothing of hardware\n"
                 "  `explain` gives the cost model's schedule for it",
                 target.to_string());
    if (is_model_file(request.program))
        fail_run({request.program},
                 "`tune` saves a schedule in a .tw file, so it cannot take a model");
    const Source source = parse_file(request.program);
    const std::string text(MappedFile(request.program).bytes());
    const std::string path = request.tuned_file.value_or(unused_path(request.program));
    if (path.empty()) fail_run({"-o"}, "the file's name is missing");
    // This refuses a file that cannot be written, before any time is spent.
    std::ignore = ReplacementFile(path).path();
    const GivenCall call({source}, request);

    options.machine = machine ? machine : requested_machine(source.autoschedule);
    options.keeps_directives = source.autoschedule.has_value();
    options.known = call.known;
    options.is_interrupted = [] { return interrupted_at != 0; };
    options.progress = [](const std::string& line) { fmt::print(stderr, "{}\n", line); };
    const std::string heading =
        fmt::format("Tuned for {} on {} threads.", target.to_string(), tw_thread_count());
    options.on_best = [&](const TimedSchedule& best) {
        const std::string tuned =
            best.is_own ? text : with_schedule(text, best.directives, heading);
        ReplacementFile file(path);
        file.write(tuned.data(), tuned.size());
        file.commit();
    };
    const TuneResult result = tune(source.program, source.directives, target, options);

    fmt::print("tried       {} of {} schedules{}\n", result.tried, result.candidates,
               interrupted_at != 0 ? ", until interrupted" : "");
    fmt::print("best        schedule {}, {}\n", result.best.number,
               describe_seconds(result.best.seconds));
    fmt::print("gain        {:.2f}x over {}\n", result.first.seconds / result.best.seconds,
               result.first.is_own ? "the program's own"
                                   : fmt::format("schedule {}", result.first.number));
    fmt::print("saved       {}\n", path);
    flush_output();
}

}  // namespace tilewright::core
