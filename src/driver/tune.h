// Chooses among the autoscheduler's finalists by timing them.
#pragma once

#include <functional>

#include "driver/explain.h"

namespace tilewright::core {

/// A schedule that gave the right answer, and its best time.
struct TimedSchedule {
    /// From 1, in the order of trial.
    int number = 0;
    Directives directives;
    /// Whether it is the one that the program came with.
    bool is_own = false;
    double seconds = 0;
};

struct TuneOptions {
    /// What the finalists are chosen for. They are timed on this computer.
    std::optional<Machine> machine = {};
    /// Whether each finalist keeps the program's directives. If not, those compete with them.
    bool keeps_directives = false;
    KnownArguments known = {};
    /// One schedule is timed however little this is.
    double budget_seconds = 30;

    /// Is given lines for the user, without their newlines.
    std::function<void(const std::string& line)> progress = [](const std::string&) {};
    /// Is given each schedule that takes the lead.
    std::function<void(const TimedSchedule& best)> on_best = [](const TimedSchedule&) {};
    /// Once this holds, the budget counts as spent.
    std::function<bool()> is_interrupted = [] { return false; };
};

struct TuneResult {
    TimedSchedule best;
    /// The first that passed: as a rule the program's own, or else the best by prediction.
    TimedSchedule first;
    int tried = 0;
    int candidates = 0;
};

/// `program` is validated. Fails if no schedule passes its checks.
TuneResult tune(const Program& program, const Directives& directives, const Target& target,
                const TuneOptions& options);

}  // namespace tilewright::core
