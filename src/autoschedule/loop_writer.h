#pragma once

#include <algorithm>
#include <map>
#include <ranges>

#include "schedule/directive.h"

namespace tilewright::core {

/// The directives of one definition. Its loops go by the axes of the contraction's update.
class LoopWriter {
public:
    LoopWriter(Symbol stage, int definition, std::map<int, Symbol> loops, Directives& directives)
        : stage_(stage),
          definition_(definition),
          loops_(std::move(loops)),
          directives_(directives) {
        for (const Symbol name : std::views::values(loops_)) names_.reserve(name);
    }

    template <typename Action>
    void add(Action action, const std::vector<Expr>& branch = {}) {
        directives_.push_back({stage_, std::move(action), {}, definition_, branch});
    }

    Symbol operator[](int axis) const { return loops_.at(axis); }
    Level at(Symbol loop) const {
        return {stage_, loop, definition_ == 0 ? std::nullopt : std::optional(definition_)};
    }

    /// Gives the outer loop. The inner one keeps the axis's name.
    Symbol block(int axis, double size) {
        const Symbol outer = names_.fresh(loops_[axis].str() + "o");
        add(Split{loops_[axis], outer, loops_[axis], factor_of(size), TailStrategy::GuardWithIf});
        return outer;
    }

    /// Gives the inner loop. The outer one keeps the axis's name.
    Symbol tile(int axis, int size, TailStrategy tail = TailStrategy::GuardWithIf) {
        const Symbol inner = names_.fresh(loops_[axis].str() + "i");
        add(Split{loops_[axis], loops_[axis], inner, factor_of(size), tail});
        return inner;
    }

    /// One loop in the place of two that are next to each other.
    Symbol fuse(Symbol inner, Symbol outer) {
        const Symbol fused = names_.fresh(outer.str() + inner.str());
        add(Fuse{inner, outer, fused});
        return fused;
    }

private:
    static Expr factor_of(double size) {
        return int_constant(Int(32), static_cast<int>(std::min<double>(size, 1 << 30)));
    }

    Symbol stage_;
    int definition_;
    std::map<int, Symbol> loops_;
    Directives& directives_;
    NameSupply names_;
};

}  // namespace tilewright::core
