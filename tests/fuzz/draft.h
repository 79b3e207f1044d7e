#pragma once

#include <functional>
#include <map>
#include <optional>

#include "fuzz/random.h"
#include "program/graph.h"
#include "schedule/added_stages.h"

namespace tilewright::core::fuzz {

/// The loops of one definition, as directives can name them.
struct Loops {
    /// Innermost first.
    std::vector<Symbol> names;
    /// Of those where it is constant.
    std::map<Symbol, int64_t> extents;
    std::set<Symbol> reductions;
    bool has_vector = false;

    void apply(const Action& action);
};

/// How many directives of one kind were tried, and how many of them the compiler took.
struct Acceptance {
    int tried = 0;
    int taken = 0;
};

/// For "pad", "pack" and "hoist".
using Acceptances = std::map<std::string_view, Acceptance>;

/// A schedule that grows one directive at a time, and is kept legal.
class Draft {
public:
    Draft(const Program& program, bool is_strict, Random& random);

    /// With the stages that directives have added.
    const Program& program() const { return scheduled_.program; }
    const Directives& directives() const { return directives_; }
    /// Outside any branch.
    Loops loops(const Stage& stage, int definition) const;

    void add(const Directive& directive) { directives_.push_back(directive); }
    /// Keeps the directives that `write` adds if they are legal. A few illegal ones stay too, since
    /// they must be refused cleanly.
    bool attempt(const std::function<void()>& write);
    /// The same for directives that add stages. These come before all others.
    bool attempt_stages(const std::function<void()>& write);
    /// The same for a `pad`, a `pack` or a `hoist`, which only lowering can judge.
    bool attempt_staging(const Directive& directive);
    const Acceptances& acceptances() const { return acceptances_; }

private:
    /// Those of `scheduled_`, and the ones given since.
    Directives current() const;
    bool keep_if(const std::function<void()>& check, size_t before);

    const Program rewritten_;
    Random& random_;
    Directives directives_;
    /// What the first `expanded_` directives stand for.
    ScheduledProgram scheduled_;
    size_t expanded_ = 0;
    std::optional<StageGraph> graph_;
    Acceptances acceptances_;
};

}  // namespace tilewright::core::fuzz
