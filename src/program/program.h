#pragma once

#include <map>
#include <optional>
#include <vector>

#include "ir/expr.h"
#include "tilewright/error.h"
#include "tilewright/runtime.h"

namespace tilewright::core {

constexpr int max_rank = 16;

/// The expected coordinates of one dimension. A hint, which never limits the sizes that work.
struct Estimate {
    int min = 0;
    int extent = 0;

    bool operator==(const Estimate&) const = default;
};

/// What inputs and stages share: a named grid of elements. Axis 0 is the innermost.
struct Array {
    Symbol name;
    Type type;
    std::vector<Symbol> axes;
    /// One for each axis.
    std::vector<std::optional<Estimate>> estimates;
    SourceLocation where;

    int rank() const { return static_cast<int>(axes.size()); }
};

/// The user's assertion that a dimension of a stage is needed only from `first` to `last`. Exactly
/// that is then computed. Both are i32 expressions of constants, parameters and input shapes.
struct Bound {
    Expr first;
    Expr last;
    SourceLocation where;
};

/// An array that the program computes: `name(axes...) = value` wherever it is needed. In `value`
/// each axis is an i32 variable.
struct Stage : Array {
    Expr value;
    bool is_output = false;
    /// By dimension.
    std::map<int, Bound> bounds = {};
};

/// A scalar that the caller supplies. In expressions it is a variable.
struct Parameter {
    Symbol name;
    Type type;
    /// The value that the command line uses when it is given none.
    std::optional<Scalar> default_value;
    std::optional<Scalar> estimate;
    SourceLocation where;
};

/// What to compute. Inputs, parameters and stages share one space of names, and no stage has an
/// axis with a parameter's name.
struct Program {
    std::vector<Array> inputs;
    std::vector<Parameter> parameters;
    /// Producers come before their consumers. Some may be unused.
    std::vector<Stage> stages;

    /// A program has exactly one.
    const Stage& output() const;
};

/// What a program runs on, in the order of the program's own lists.
struct Arguments {
    std::vector<const tw_buffer*> inputs;
    std::vector<Scalar> parameters;
    const tw_buffer* output = nullptr;
};

}  // namespace tilewright::core
