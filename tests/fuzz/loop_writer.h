#pragma once

#include "fuzz/draft.h"

namespace tilewright::core::fuzz {

inline Expr size_of(int value) {
    return int_constant(Int(32), value);
}

/// The name for a loop that is made from `loop`. A dot, as in `r.x`, is left out.
Symbol derived(Symbol loop, std::string_view suffix);

/// Gives one definition, or one branch of it, random loops.
class LoopWriter {
public:
    /// `target` says which, and its action is ignored.
    LoopWriter(Draft& draft, Random& random, Directive target, Loops loops)
        : draft_(draft), random_(random), target_(std::move(target)), loops_(std::move(loops)) {}

    void shape(bool may_unroll);
    /// Adds the branch for a random condition, and shapes its loops further.
    void specialize();
    /// Adds the stage `name`.
    void rfactor(Symbol name);

private:
    void add(Action action);
    Symbol any_loop() { return random_.pick(loops_.names); }
    Symbol likely_free_loop();
    TailStrategy any_tail();
    Expr any_factor();
    Expr any_condition();
    void split(Symbol loop);
    void fuse();
    void reorder();
    void mark(LoopKind kind, Symbol loop, int width, int most);
    void mark_loops(bool may_unroll);

    Draft& draft_;
    Random& random_;
    Directive target_;
    Loops loops_;
    /// Whether reduction loops are marked as readily as pure ones.
    bool is_bold_ = false;
};

}  // namespace tilewright::core::fuzz
