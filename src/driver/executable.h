#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "autoschedule/plan.h"
#include "machine/machine.h"
#include "program/program.h"
#include "schedule/autoschedule_request.h"
#include "schedule/directive.h"
#include "tilewright/target.h"

namespace tilewright::core {

/// How one call of a program is compiled.
struct Compilation {
    /// The user's, or the autoscheduler's.
    Directives directives;
    /// Only where the schedule is automatic, in whole or in part.
    std::optional<Plan> plan;
    /// Which sizes the autoscheduler had to make up, as one line. Else empty.
    std::string assumptions;
    std::string schedule_tree;
    /// The loop IR after the last pass.
    std::string loops;
    /// From the program to machine code, the search for a schedule included.
    double seconds = 0;
};

struct ExecutableOptions {
    /// What the schedule and the lowering plan for, in place of this computer.
    std::optional<Machine> machine = {};
    /// Checks the loops after each pass, which a debug build always does.
    bool verify = false;
    /// Fills in what the directives leave open. `machine` overrides the one that this names.
    std::optional<AutoscheduleRequest> autoschedule = {};
    /// Whether a parallel loop uses threads however little it has to do, as a test for races needs.
    bool threads_small_loops = false;
    /// Whether schedules and code are shared with other processes.
    bool uses_disk_cache = false;
};

/// A program that is ready to run in this process. Code is generated on first use, and again for
/// buffers with other strides or, where the schedule is automatic and there are no estimates, of a
/// very different size. All methods may be called from several threads at once.
class Executable {
public:
    /// `program` is validated. Without directives it is scheduled automatically. Refuses an
    /// unbounded access and an invalid schedule. Code for a target that this machine lacks can be
    /// read, and is refused when it is run.
    Executable(const Program& program, Directives directives, const Target& target,
               ExecutableOptions options = {});
    ~Executable();
    Executable(const Executable&) = delete;
    Executable& operator=(const Executable&) = delete;

    /// Fills the outputs. An error in the arguments leaves them untouched.
    void run(const Arguments& arguments) const;
    /// Fills the outputs with the reference interpreter's result for this target.
    void interpret(const Arguments& arguments) const;

    /// The bounds query: the shape needed of each input and then of each output buffer, to compute
    /// the coordinates that the output buffers have. Strides are dense, but for the constrained
    /// ones. Only shapes and parameters are read, and a null input counts as an empty one.
    std::vector<std::vector<tw_dimension>> required(const Arguments& arguments) const;

    /// Generates code for dense buffers of the estimated size or, where the schedule follows the
    /// sizes of calls, for the latest call.
    void prepare() const;
    /// Describes the code that `run` would use or, without arguments, that of `prepare`.
    Compilation compile(const Arguments* arguments = nullptr) const;
    std::string assembly(const Arguments* arguments = nullptr) const;

private:
    class State;
    std::unique_ptr<State> state_;
};

}  // namespace tilewright::core
