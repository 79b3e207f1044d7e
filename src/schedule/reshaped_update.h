#pragma once

#include "program/program.h"
#include "schedule/directive.h"

namespace tilewright::core {

/// An update whose reduction domain has been split, fused and renamed as its directives ask, so
/// that each reduction loop is an axis of the domain.
struct ReshapedUpdate {
    struct Loop {
        Symbol name;
        bool is_reduction = false;
        /// The `Mark`s without a factor and the `PartitionLoop`s that hold for it.
        Directives marks = {};
    };

    Update update;
    /// Innermost first, as the directives order them.
    std::vector<Loop> loops = {};
    /// The directives that `update` and `loops` do not express.
    Directives rest = {};
    /// What the sizes must meet, as in `Program::requirements`.
    std::vector<Expr> requirements = {};
    /// Whether the domain still visits its points in the first order.
    bool keeps_order = true;

    /// Replaces variables throughout the update, all at once.
    void substitute(const std::vector<std::pair<Symbol, Expr>>& values);
};

/// `directives` are those of the update `definition - 1`.
ReshapedUpdate reshape_update(const Stage& stage, int definition, const Directives& directives);

}  // namespace tilewright::core
