#include "driver/tune.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <memory>

#include "autoschedule/autoschedule.h"
#include "driver/call_sizes.h"
#include "driver/elements.h"
#include "driver/executable.h"
#include "driver/lowering.h"
#include "driver/sample_call.h"
#include "machine/machine_description.h"
#include "reference/interpreter.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// Within these limits, one finalist is asked for with each second of the budget.
constexpr double fewest_finalists = 4;
constexpr double most_finalists = 32;
/// Shares of the budget: for the first timing of all the finalists, and for the leaders' second.
constexpr double first_timing_share = 0.3;
constexpr double last_round_share = 0.15;
constexpr double longest_timing_seconds = 2;
constexpr size_t most_leaders = 4;
/// A schedule this many times slower than the best is timed no further.
constexpr double hopeless_ratio = 1.3;
/// A smaller gain than this is noise, and does not displace the first schedule.
constexpr double least_gain = 1.02;
/// A small call that the program keeps above this would take the interpreter too long.
constexpr double most_interpreted_bytes = 1 << 20;

struct Contender {
    TimedSchedule schedule;
    std::optional<double> predicted_seconds;
    std::unique_ptr<Executable> executable = {};
};

/// A call, and what it must give.
struct CheckedCall {
    SampleCall call;
    /// Empty until there is a result.
    std::vector<SampleArray> expected = {};
    /// Whether the schedule that gave `expected` may have regrouped floats.
    bool is_regrouped = false;
};

class Tuner {
public:
    Tuner(const Program& program, const Target& target, const TuneOptions& options)
        : program_(program),
          target_(target),
          options_(options),
          machine_(with_vectors_of(target, options.machine.value_or(find_machine("host")))),
          full_{SampleCall(program, options.known)} {}

    TuneResult run(const Directives& directives) {
        prepare_full_call();
        std::vector<Contender> candidates = find_candidates(directives);
        prepare_small_call();
        const int count = static_cast<int>(candidates.size());
        const double slice =
            std::min(options_.budget_seconds * first_timing_share / count, longest_timing_seconds);
        int tried = 0;
        const double began = elapsed();
        for (Contender& candidate : candidates) {
            const double usual = (elapsed() - began) / std::max(tried, 1);
            if (!passed_.empty() &&
                !has_time_until(options_.budget_seconds * (1 - last_round_share) - usual))
                break;
            candidate.schedule.number = ++tried;
            try_out(std::move(candidate), slice, count);
        }
        if (passed_.empty()) {
            fail_run(program_.outputs().front()->where,
                     "no schedule passed its check\n"
                     "  if regrouped floats are why, add -strict_float to the target");
        }
        race_leaders();
        return {passed_[best_].schedule, passed_.front().schedule, tried, count};
    }

private:
    using Clock = std::chrono::steady_clock;

    double elapsed() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
    bool has_time_until(double end) const { return elapsed() < end && !options_.is_interrupted(); }

    void prepare_full_call() {
        SampleCall& call = full_.call;
        if (call.is_impractical()) {
            fail_run(program_.outputs().front()->where,
                     "no size is given, and the assumed ones are too large to run\n"
                     "  give sizes or estimates");
        }
        const std::vector<const Array*> arrays = buffer_arrays(program_);
        std::vector<std::string> sizes;
        sizes.reserve(arrays.size());
        for (size_t i = 0; i < arrays.size(); ++i) {
            sizes.push_back(fmt::format("{} [{}]", arrays[i]->name,
                                        fmt::join(call.arrays()[i].extents(), ", ")));
        }
        options_.progress(fmt::format("tuning for {}", fmt::join(sizes, ", ")));
        for (const std::string& note : call.notes()) options_.progress("note: " + note);
        call.allocate();
    }

    std::vector<Contender> find_candidates(const Directives& directives) const {
        std::vector<Contender> candidates;
        if (!directives.empty() && !options_.keeps_directives)
            candidates.push_back({{0, directives, true}, std::nullopt});
        const Program rewritten = rewrite_for(program_, target_);
        const auto count =
            static_cast<int>(std::clamp(options_.budget_seconds, fewest_finalists, most_finalists));
        for (Plan& plan :
             finalists(StageGraph(rewritten), actual_sizes(rewritten, full_.call.arguments()),
                       machine_, count, options_.keeps_directives ? directives : Directives())) {
            candidates.push_back({{0, std::move(plan.directives)}, plan.seconds});
        }
        return candidates;
    }

    /// Constraints and requirements may rule out a small call.
    void prepare_small_call() {
        try {
            SampleCall call(program_, options_.known, true);
            if (call.bytes() <= most_interpreted_bytes) {
                call.allocate();
                interpret(rewrite_for(program_, target_), call.arguments());
                std::vector<SampleArray> expected = call.take_outputs();
                small_.emplace(CheckedCall{std::move(call), std::move(expected)});
            }
        } catch (const RuntimeError&) {
            small_.reset();
        }
        if (small_) return;
        options_.progress(
            "note: the program does not run on small random inputs, so schedules are checked "
            "only against each other");
    }

    /// Describes the first difference that regrouping cannot explain.
    std::optional<std::string> check(const Contender& contender, CheckedCall& checked) const {
        checked.call.clear_outputs();
        const Arguments arguments = checked.call.arguments();
        contender.executable->run(arguments);
        const bool regroups = may_regroup_floats(program_, contender.schedule.directives);
        if (checked.expected.empty()) {
            checked.expected = checked.call.take_outputs();
            checked.is_regrouped = regroups;
            checked.call.clear_outputs();
            return std::nullopt;
        }
        for (size_t i = 0; i < checked.expected.size(); ++i) {
            const SampleArray& expected = checked.expected[i];
            if (checked.call.arrays()[arguments.inputs.size() + i].has_same_bytes(expected))
                continue;
            const auto difference = first_difference(*arguments.outputs[i], expected.raw());
            if (!difference ||
                ((regroups || checked.is_regrouped) &&
                 is_within_rounding(expected.type(), *arguments.outputs[i], expected.raw()))) {
                continue;
            }
            return fmt::format("`{}` at {}",
                               buffer_arrays(program_)[arguments.inputs.size() + i]->name,
                               *difference);
        }
        return std::nullopt;
    }

    std::optional<std::string> objection(const Contender& contender) {
        if (small_) {
            // The user's own directives may insist on sizes.
            try {
                if (const auto difference = check(contender, *small_))
                    return "it differs from the reference interpreter in " + *difference;
            } catch (const RuntimeError&) {
                if (!contender.schedule.is_own && !options_.keeps_directives) throw;
            }
        }
        const auto difference = check(contender, full_);
        return difference ? std::optional("it differs from the first in " + *difference)
                          : std::nullopt;
    }

    void time_once(Contender& contender) const {
        const Arguments arguments = full_.call.arguments();
        const double start = elapsed();
        contender.executable->run(arguments);
        contender.schedule.seconds = std::min(contender.schedule.seconds, elapsed() - start);
    }

    bool is_hopeless(const Contender& contender) const {
        return !passed_.empty() &&
               contender.schedule.seconds > hopeless_ratio * passed_[best_].schedule.seconds;
    }

    void try_out(Contender contender, double slice, int count) {
        contender.executable = std::make_unique<Executable>(program_, contender.schedule.directives,
                                                            target_, ExecutableOptions{machine_});
        const std::string title =
            fmt::format("schedule {:>2} of {}", contender.schedule.number, count);
        if (const auto cause = objection(contender))
            return options_.progress(fmt::format("{}: refused, since {}", title, *cause));

        contender.schedule.seconds = HUGE_VAL;
        const double start = elapsed();
        do {
            time_once(contender);
        } while (has_time_until(start + (is_hopeless(contender) ? slice / 4 : slice) -
                                contender.schedule.seconds));
        std::string line =
            fmt::format("{}: {:>9} ({})", title, describe_seconds(contender.schedule.seconds),
                        contender.predicted_seconds
                            ? describe_seconds(*contender.predicted_seconds) + " predicted"
                            : "the program's own");
        passed_.push_back(std::move(contender));
        if (choose_best() || passed_.size() == 1) {
            options_.on_best(passed_[best_].schedule);
            line += ", the best so far";
        }
        options_.progress(line);
    }

    /// Whether the best has changed.
    bool choose_best() {
        const auto seconds = [](const Contender& one) { return one.schedule.seconds; };
        const auto fastest = std::ranges::min_element(passed_, {}, seconds);
        const size_t best = seconds(*fastest) * least_gain < seconds(passed_.front())
                                ? fastest - passed_.begin()
                                : 0;
        return std::exchange(best_, best) != best;
    }

    /// Times the fastest few in turn, so that a busy moment cannot have chosen the winner.
    void race_leaders() {
        std::vector<Contender*> leaders;
        for (Contender& one : passed_) {
            if (!is_hopeless(one)) leaders.push_back(&one);
        }
        // The first stays in the race, since the gain is measured against it.
        const auto rest = leaders.begin() + (leaders.front() == passed_.data() ? 1 : 0);
        std::ranges::sort(rest, leaders.end(), {},
                          [](Contender* one) { return one->schedule.seconds; });
        leaders.resize(std::min(leaders.size(), most_leaders));
        const double length = std::min(options_.budget_seconds * last_round_share,
                                       longest_timing_seconds * most_leaders);
        const double end = std::min(options_.budget_seconds, elapsed() + length) -
                           (hopeless_ratio * passed_[best_].schedule.seconds * leaders.size());
        if (leaders.size() < 2 || !has_time_until(end)) return;
        options_.progress(fmt::format("timing the fastest {} again", leaders.size()));
        while (has_time_until(end)) {
            for (Contender* leader : leaders) time_once(*leader);
        }
        if (choose_best()) options_.on_best(passed_[best_].schedule);
    }

    const Clock::time_point start_ = Clock::now();
    const Program& program_;
    const Target& target_;
    const TuneOptions& options_;
    const Machine machine_;
    CheckedCall full_;
    std::optional<CheckedCall> small_;
    std::vector<Contender> passed_;
    size_t best_ = 0;
};

}  // namespace

TuneResult tune(const Program& program, const Directives& directives, const Target& target,
                const TuneOptions& options) {
    // A bad schedule, or a target that cannot run here, is refused before any work.
    const Executable checked(program, options.keeps_directives ? Directives() : directives, target);
    return Tuner(program, target, options).run(directives);
}

}  // namespace tilewright::core
