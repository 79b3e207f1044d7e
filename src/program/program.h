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

/// The user's assertion about one field of one dimension of the caller's buffer.
struct ShapeConstraint {
    /// `InputMin`, `InputExtent` or `InputStride`.
    Op field = Op::InputMin;
    int dimension = 0;
    /// An i32 of constants, parameters and shapes. A stride without one is expected to vary.
    Expr value;
    SourceLocation where;
};

/// What inputs and stages share: a named grid of elements. Axis 0 is the innermost.
struct Array {
    Symbol name;
    /// Of a tuple, the first component's.
    Type type;
    std::vector<Symbol> axes;
    /// One for each axis.
    std::vector<std::optional<Estimate>> estimates;
    SourceLocation where;
    /// Of an input or an output, at most one for each field. They hold for every component.
    std::vector<ShapeConstraint> constraints = {};
    /// Of an input: the user's promise that its elements stay the same from call to call, so that
    /// what is made of them alone may be kept.
    bool is_constant = false;

    int rank() const { return static_cast<int>(axes.size()); }
};

/// The user's assertion that a dimension of a stage is needed only from `first` to `last`. Exactly
/// that is then computed. Both are i32 expressions of constants, parameters and input shapes.
struct Bound {
    Expr first;
    Expr last;
    SourceLocation where;
};

/// One dimension of a reduction domain. Both ends are i32 expressions of constants, parameters and
/// shapes, and an extent below 1 leaves the domain empty.
struct ReductionAxis {
    Symbol name;
    Expr min;
    Expr extent;
};

/// `stage(coordinates...) = value` at each point of `domain` in turn, where `conditions` hold.
///
/// A dimension is *pure* if its coordinate is the stage's own axis, here and in every read of the
/// stage itself. No other of the stage's axes may occur. The update runs for each value of its pure
/// axes that is needed, and those runs cannot affect each other.
struct Update {
    std::vector<Expr> coordinates;
    /// Has the stage's types. All components are evaluated before any is stored.
    Expr value;
    /// Innermost first. Each is an i32 variable, and none has the name of an axis or a parameter.
    std::vector<ReductionAxis> domain = {};
    /// Bools. Those that read no array are tested first, and if one fails nothing is read.
    std::vector<Expr> conditions = {};
    SourceLocation where = {};
    /// Whether floats must be combined in order. `rewrite_algorithm` sets this.
    bool is_strict = false;

    /// The coordinates, the value and the conditions.
    std::vector<Expr> expressions() const;
};

/// What `iterate` was given. The stages from `state` to `step` run `count` times. The first time
/// they read `state`, and then in its place what `step` gave the time before.
struct Iteration {
    /// A stage.
    Symbol step;
    /// An input or a stage, with the types and the rank of `step`.
    Symbol state;
    /// An i32 of constants, parameters and shapes. Below 1, the result is `state`.
    Expr count;
    /// Where the state lives: such a min and such an extent for each dimension. Without them, it
    /// lives on the buffer of the input `state`.
    std::vector<std::pair<Expr, Expr>> box = {};
};

/// Makes a stage the last of a step, which runs `count` times. After each, the stage's elements
/// become those of `state`, and the stage's readers see what `state` holds in the end.
struct Feedback {
    /// A stage with the same bounds, which nothing outside the step reads.
    Symbol state;
    Expr count;
};

/// An array that the program computes: `name(axes...) = value` wherever it is needed, and then
/// each update in turn. In `value` each axis is an i32 variable.
struct Stage : Array {
    Expr value;
    bool is_output = false;
    /// By dimension.
    std::map<int, Bound> bounds = {};
    std::vector<Update> updates = {};
    /// Orders the outputs. `validate` numbers them from 0, keeping the list's order where they tie.
    int output_position = 0;
    /// With this, `value` reads the step at the stage's own axes, and there are no updates.
    /// `rewrite_algorithm` replaces it by the two fields below.
    std::optional<Iteration> iteration = {};
    std::optional<Feedback> feedback = {};
    /// Whether a `Feedback` names it.
    bool is_state = false;

    /// Whether its elements change from step to step, and so are not what its definitions say.
    bool is_time_level() const { return is_state || feedback; }
    /// Of each component.
    std::vector<Type> types() const;
    /// Whether an update's dimension `d` is pure.
    bool is_pure(const Update& update, int d) const;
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

    /// `Require` nodes, of constants, parameters and shapes, that are tested before anything runs.
    std::vector<Expr> requirements = {};

    /// At least one, in the user's order. One may read another.
    std::vector<const Stage*> outputs() const;
};

/// What a program runs on, in the order of the program's own lists.
struct Arguments {
    std::vector<const tw_buffer*> inputs;
    std::vector<Scalar> parameters;
    /// One for each component of each output. Those of one output have the same coordinates.
    std::vector<const tw_buffer*> outputs = {};
};

}  // namespace tilewright::core
