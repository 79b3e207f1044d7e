// What the disk cache holds of a program, and under which keys.
#pragma once

#include "autoschedule/sizes.h"
#include "driver/machine_code.h"
#include "schedule/directive.h"

namespace tilewright::core {

/// The part of a search's result that finds its code, and says which calls it suits.
struct ChosenSchedule {
    std::string text;
    bool is_tailored = false;
};

/// Each method gives what an earlier process found, or else calls its last argument.
///
/// A schedule is kept for exactly the sizes that it was chosen for, so no result depends on what
/// the cache holds. Code is kept by schedule, so sizes that lead to one schedule share it.
class ProgramCache {
public:
    /// Keeps nothing.
    ProgramCache() = default;
    /// `program` is validated, and not yet rewritten.
    ProgramCache(Program program, const Directives& directives, const Target& target);

    /// For the same program with its axes reversed.
    ProgramCache reversed() const;

    ChosenSchedule schedule(const std::set<Symbol>& wrapping, const Machine& machine,
                            const Sizes& sizes,
                            const std::function<ChosenSchedule()>& search) const;
    ObjectCode code(const std::set<Symbol>& wrapping, const LoweringOptions& options,
                    const ChosenSchedule& schedule,
                    const std::function<ObjectCode()>& generate) const;
    ObjectCode bounds_query(const std::set<Symbol>& wrapping,
                            const std::function<ObjectCode()>& generate) const;

private:
    template <typename Value>
    Value find(const std::string& key, const std::function<Value()>& make) const;

    /// The start of every key. Empty if nothing is kept.
    std::string identity_;
};

}  // namespace tilewright::core
