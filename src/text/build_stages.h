#pragma once

#include <span>

#include "text/scope.h"
#include "text/syntax.h"

namespace tilewright::core {

/// `name(min, extent)`, after `for`.
struct AxisText {
    Token name;
    Syntax min;
    Syntax extent;
};

/// `stage(coordinates...) sign value for ... where conditions...`
struct UpdateText {
    Token stage;
    std::vector<Syntax> coordinates = {};
    Token sign = {};
    Syntax value = {};
    /// `for` names a declared domain, or else lists axes.
    std::optional<Token> domain = {};
    std::vector<AxisText> axes = {};
    std::vector<Syntax> conditions = {};
};

/// What a file says of one stage.
struct StageText {
    Token name;
    std::vector<Token> axes;
    Syntax value;
    std::vector<UpdateText> updates = {};
};

/// Gives each stage of `scope` its definitions and type, producers first, and refuses a cycle.
/// There is one text for each stage. Inline reductions add stages at the end.
void build_stages(Scope& scope, std::span<const StageText> texts);

}  // namespace tilewright::core
