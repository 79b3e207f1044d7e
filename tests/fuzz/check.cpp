#include "fuzz/check.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <ctime>
#include <utility>

#include "autoschedule/autoschedule.h"
#include "driver/executable.h"
#include "driver/lowering.h"
#include "fuzz/c_function.h"
#include "fuzz/calls.h"
#include "fuzz/scratch.h"
#include "reference/interpreter.h"
#include "support/error.h"

namespace tilewright::core::fuzz {
namespace {

/// Of processor time: for a whole trial, and then for just the call that exceeded that.
constexpr int most_seconds = 10;
constexpr int most_seconds_alone = 60;
/// A deadlock uses no processor time. This many seconds on the clock are allowed for each.
constexpr int clock_ratio = 20;
/// Calls grow, so once running and interpreting have taken this long the rest are skipped.
constexpr double enough_seconds = 0.6;
/// What each call in an emulator may take without counting towards that.
constexpr double emulator_start_seconds = 0.06;
/// The size that one buffer needs can depend on another's, or on its own.
constexpr int most_attempts = 6;

struct Mismatch : std::runtime_error {
    using std::runtime_error::runtime_error;
};

using Refusal = std::optional<std::string>;

template <size_t size>
void note(std::array<char, size>& place, const std::string& text) {
    place = {};
    text.copy(place.data(), size - 1);
}

/// The text of the `RuntimeError` that `run` throws, if any.
Refusal refusal(const std::function<void()>& run) {
    try {
        run();
    } catch (const RuntimeError& error) {
        return error.what();
    }
    return std::nullopt;
}

double emulator_seconds() {
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    return static_cast<double>(usage.ru_utime.tv_sec) +
           (static_cast<double>(usage.ru_utime.tv_usec) * 1e-6);
}

bool is_out_of_memory(const Refusal& error) {
    return error && error->find("out of memory") != std::string::npos;
}

/// Whether a directive may refuse sizes, which it may do with the outputs partly written.
bool asserts_a_size(const Directive& directive) {
    const auto* size = std::get_if<SizeAxis>(&directive.action);
    return size && (size->kind == SizeAxis::fold_storage || size->kind == SizeAxis::bound_storage ||
                    size->kind == SizeAxis::bound_extent);
}

bool pads(const Compilation& compilation) {
    return std::ranges::any_of(compilation.directives, [](const Directive& directive) {
        return std::holds_alternative<Pad>(directive.action);
    });
}

ExecutableOptions options_of(const Trial& trial) {
    const int usual_cores = trial.cache_bytes ? 4 : tw_thread_count();
    Machine machine = host_machine(trial.target, trial.cores != 0 ? trial.cores : usual_cores);
    for (MemoryLevel& level : machine.caches)
        level.capacity = trial.cache_bytes.value_or(level.capacity);
    return {.machine = machine,
            .verify = trial.cache_bytes.has_value(),
            .autoschedule = trial.finalist == 0 ? trial.source.autoschedule : std::nullopt,
            .threads_small_loops = !trial.weighs_loops};
}

Directives directives_of(const Trial& trial) {
    if (trial.finalist == 0) return trial.source.directives;
    const Program program = rewrite_for(trial.source.program, trial.target);
    return finalists(StageGraph(program), expected_sizes(program, nullptr),
                     *options_of(trial).machine, trial.finalist + 1, trial.source.directives)
        .back()
        .directives;
}

/// Whether the program and the user's own directives compile without the autoscheduler.
bool is_valid_as_given(const Trial& trial) try {
    ExecutableOptions options = options_of(trial);
    options.autoschedule.reset();
    const Executable plain(trial.source.program, trial.source.directives, trial.target, options);
    if (!trial.source.directives.empty()) plain.compile();
    return true;
} catch (const CompileError&) {
    return false;
}

class Checker {
public:
    Checker(const Trial& trial, Outcome& outcome)
        : trial_(trial),
          program_(trial.source.program),
          ports_(ports_of(program_)),
          outcome_(outcome),
          schedule_asserts_(std::ranges::any_of(trial.source.directives, asserts_a_size)),
          executable_(program_, directives_of(trial), trial.target, options_of(trial)) {
        if (!trial.c_compiler.empty()) {
            const ExecutableOptions options = options_of(trial);
            c_.emplace(LibraryTarget{program_,
                                     directives_of(trial),
                                     trial.target,
                                     {},
                                     0,
                                     options.autoschedule,
                                     options.machine},
                       trial.c_compiler);
        }
        if (trial.compares_refusals && !c_)
            naive_.emplace(program_, root_schedule(StageGraph(rewrite_for(program_, trial.target))),
                           trial.target);
    }

    /// Gives the count that the call belongs to.
    int CallCounts::* check(const Call& call) {
        Random random(call.seed);
        const std::vector<Scalar> parameters = parameter_values(program_, random);
        std::vector<Shape> shapes = first_shapes(program_, call, random);
        for (int i = 0; i < most_attempts; ++i) {
            const Buffers actual(trial_, call, shapes, parameters);
            const Buffers expected(trial_, call, shapes, parameters, &actual);
            const Refusal error = run(actual);
            if (is_out_of_memory(error)) break;
            if (naive_) compare_refusals(error, Buffers(trial_, call, shapes, parameters, &actual));
            if (!error) {
                if (!compare(actual, expected)) break;
                if (std::ranges::any_of(program_.inputs, &Array::is_constant))
                    check_kept_copies(call, shapes, actual, random);
                return &CallCounts::compared;
            }
            if (!schedule_asserts_)
                compare_bytes(actual, expected, "a refused call wrote to an output");

            outcome_.phase = Phase::compiling;
            Growth growth = Growth::too_large;
            refusal([&] { growth = grow(ports_, executable_.required(actual.arguments), shapes); });
            if (growth == Growth::too_large) break;
            if (growth == Growth::grown) continue;
            check_is_asserted(*error, expected);
            return &CallCounts::asserted;
        }
        return &CallCounts::too_large;
    }

    /// The processor time that generated code and the interpreter have taken.
    double seconds() const { return seconds_; }

private:
    Refusal timed(Phase phase, const std::function<void()>& work) {
        outcome_.phase = phase;
        const std::clock_t start = std::clock();
        const double emulated = emulator_seconds();
        Refusal error = refusal(work);
        seconds_ += static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
        seconds_ += std::max(emulator_seconds() - emulated - emulator_start_seconds, 0.0);
        // An emulator inherits the limit on processor time.
        if (error && error->find(strsignal(SIGXCPU)) != std::string::npos) std::raise(SIGXCPU);
        return error;
    }

    void call(const Arguments& arguments) const {
        c_ ? c_->run(arguments) : executable_.run(arguments);
    }

    Refusal run(const Buffers& buffers) {
        note(outcome_.call, buffers.to_string());
        if (!std::exchange(is_compiled_, true))
            refusal([&] { outcome_.is_padded = pads(executable_.compile(&buffers.arguments)); });
        poison_stack();
        Refusal error = timed(Phase::running, [&] { call(buffers.arguments); });
        if (scratch_in_use() != 0) throw Mismatch("scratch was not released");
        return error;
    }

    /// Runs again on the same inputs, for the same output or a part of it.
    void check_kept_copies(const Call& call, std::vector<Shape> shapes, const Buffers& before,
                           Random& random) {
        for (Estimate& side : shapes.back()) {
            if (side.extent < 2 || !random.percent(30)) continue;
            const int cut = random.between(1, side.extent - 1);
            side = {side.min + random.pick({0, cut}), side.extent - cut};
        }
        const Buffers actual(trial_, call, shapes, before.arguments.parameters, &before);
        const Buffers expected(trial_, call, shapes, before.arguments.parameters, &before);
        if (timed(Phase::running, [&] { this->call(actual.arguments); })) return;
        const CallCounts counts = outcome_.calls;
        compare(actual, expected);
        outcome_.calls = counts;
    }

    void compare_refusals(const Refusal& error, const Buffers& spare) const {
        const Refusal other = refusal([&] { naive_->run(spare.arguments); });
        if (other == error || is_out_of_memory(other) || (error && schedule_asserts_)) return;
        throw Mismatch(fmt::format("the schedule gives: {}\nthe naive one gives: {}",
                                   error.value_or("success"), other.value_or("success")));
    }

    /// For a call whose buffers are as large as they can be made.
    void check_is_asserted(const std::string& error, const Buffers& spare) {
        // The interpreter sees which points are read, so it may need less than bounds inference.
        const bool may_need_less =
            std::ranges::any_of(
                program_.stages,
                [](const Stage& stage) { return !stage.bounds.empty() || stage.iteration; }) ||
            std::ranges::any_of(ports_,
                                [](const Port& port) { return !port.array->constraints.empty(); });
        if (schedule_asserts_ || may_need_less) return;
        if (program_.requirements.empty() ||
            !timed(Phase::interpreting, [&] { executable_.interpret(spare.arguments); })) {
            throw Mismatch("refused at the sizes that the bounds query asks for: " + error);
        }
    }

    static void compare_bytes(const Buffers& actual, const Buffers& expected, const char* problem) {
        for (size_t i = 0; i < actual.outputs.size(); ++i) {
            if (!std::ranges::equal(actual.outputs[i].bytes(), expected.outputs[i].bytes()))
                throw Mismatch(problem);
        }
    }

    /// False if the interpreter has no room.
    bool compare(const Buffers& actual, const Buffers& expected) {
        const Refusal error =
            timed(Phase::interpreting, [&] { executable_.interpret(expected.arguments); });
        if (is_out_of_memory(error)) return false;
        if (error) throw Mismatch("only the interpreter refuses: " + *error);
        bool is_empty = true;
        for (size_t i = 0; i < actual.outputs.size(); ++i) {
            if (const auto difference =
                    first_difference(actual.outputs[i].raw(), expected.outputs[i].raw())) {
                throw Mismatch(fmt::format("output buffer {} differs at {}", i, *difference));
            }
            is_empty &= actual.outputs[i].is_empty();
            // NaNs that agree may differ in their bits.
            actual.outputs[i].zero_elements();
            expected.outputs[i].zero_elements();
        }
        compare_bytes(actual, expected, "a byte beside an output's elements was written");
        outcome_.calls.empty += static_cast<int>(is_empty);
        return true;
    }

    const Trial& trial_;
    const Program& program_;
    const std::vector<Port> ports_;
    Outcome& outcome_;
    const bool schedule_asserts_;
    Executable executable_;
    std::optional<Executable> naive_;
    std::optional<LoadedC> c_;
    bool is_compiled_ = false;
    double seconds_ = 0;
};

void check_calls(const Trial& trial, Outcome& outcome) {
    Checker checker(trial, outcome);
    const int count = static_cast<int>(trial.calls.size());
    for (int i = 0; i < count; ++i) {
        outcome.call_index = i;
        ++(outcome.calls.*checker.check(trial.calls[i]));
        if (trial.may_skip_calls && checker.seconds() > enough_seconds) {
            outcome.calls.skipped = count - i - 1;
            return;
        }
    }
}

void check_here(const Trial& trial, Outcome& outcome) {
    const auto conclude = [&](Verdict verdict, const std::exception& error) {
        outcome.verdict = verdict;
        note(outcome.problem, error.what());
    };
    try {
        check_calls(trial, outcome);
    } catch (const Mismatch& error) {
        conclude(Verdict::differs, error);
    } catch (const CompileError& error) {
        // The autoscheduler must find a schedule, and one that has run must run at every size.
        const bool is_excused =
            trial.is_automatic() ? !is_valid_as_given(trial) : outcome.calls.compared == 0;
        conclude(is_excused ? Verdict::illegal : Verdict::differs, error);
    } catch (const std::exception& error) {
        conclude(Verdict::internal_error, error);
    }
}

void limit(int resource, rlim_t most) {
    const rlimit limits{most, most * 2};
    ensure(setrlimit(resource, &limits) == 0, "a limit can be lowered");
}

Outcome check_in_child(const Trial& trial, int seconds) {
    void* shared =
        mmap(nullptr, sizeof(Outcome), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ensure(shared != MAP_FAILED, "there is room for an outcome");
    auto* progress = new (shared) Outcome();
    const pid_t child = fork();
    if (child == 0) {
        limit(RLIMIT_CORE, 0);
        limit(RLIMIT_CPU, seconds);
        alarm(seconds * clock_ratio);
        check_here(trial, *progress);
        _exit(0);
    }
    int status = 0;
    ensure(child > 0 && waitpid(child, &status, 0) == child, "a trial runs in a child process");
    Outcome outcome = *progress;
    munmap(shared, sizeof(Outcome));
    if (status == 0) return outcome;

    constexpr const char* phases[] = {"the compiler", "generated code", "the interpreter"};
    const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    outcome.verdict = signal == SIGXCPU || signal == SIGALRM ? Verdict::too_slow : Verdict::crashes;
    note(outcome.problem, fmt::format("{} in {}", signal != 0 ? strsignal(signal) : "Exit",
                                      phases[static_cast<int>(outcome.phase)]));
    return outcome;
}

}  // namespace

Outcome check(const Trial& trial) {
    Outcome outcome = check_in_child(trial, most_seconds);
    if (outcome.verdict != Verdict::too_slow || outcome.phase != Phase::running) return outcome;
    Trial alone = trial;
    alone.calls = {trial.calls[outcome.call_index]};
    Outcome again = check_in_child(alone, most_seconds_alone);
    if (again.verdict == Verdict::too_slow && again.phase == Phase::running)
        again.verdict = Verdict::hangs;
    again.calls = outcome.calls;
    again.call_index = outcome.call_index;
    return again.is_bug() ? again : outcome;
}

std::string to_string(const Outcome& outcome) {
    std::string text =
        fmt::format("{}# after {} good calls: ", outcome.call.data(), outcome.calls.compared);
    for (const char c : std::string_view(outcome.problem.data()))
        text += c == '\n' ? "\n# " : std::string(1, c);
    return text + '\n';
}

}  // namespace tilewright::core::fuzz
