// What the public handles point to.
#pragma once

#include <mutex>

#include "program/program.h"
#include "program/typing.h"
#include "schedule/directive.h"
#include "tilewright/func.h"

namespace tilewright::detail {

/// A node of the graph that keeps alive whatever an expression or a stage refers to. Sharing the
/// operands' nodes, rather than merging lists, makes each operator cost the same in a long sum.
struct Owner {
    Owner() = default;
    Owner(const Owner&) = delete;
    Owner& operator=(const Owner&) = delete;
    /// Does not recurse, since a chain of stages may be any length.
    virtual ~Owner();

    std::vector<std::shared_ptr<const Owner>> kept;
};

struct ExprState : Owner {
    /// Until a Program is built, a Param is a `Call` without coordinates, so that it cannot be
    /// mistaken for a Var of the same name.
    core::Expr expr;
};

/// A Func, an input or a Param.
struct Entity : Owner {
    /// `hint` stands in for an empty `given_name`.
    Entity(const std::string& given_name, const std::string& hint, SourceLocation place);
    ~Entity() override;

    /// What the API's own errors call it.
    const std::string& label() const { return is_named ? name : symbol.str(); }

    std::string name;
    bool is_named;
    /// Differs from that of every other live entity.
    int id;
    core::Symbol symbol;
    Type type;
    SourceLocation where;
    /// Orders entities as they were declared, and Funcs as they were defined.
    uint64_t serial;
    /// Grows with each change that needs new code.
    uint64_t revision = 0;
};

uint64_t next_serial();

/// The entities that `root` is or keeps alive, by `serial`.
std::vector<const Entity*> reachable_entities(const Owner& root);

struct ParamState : Entity {
    using Entity::Entity;

    std::optional<core::Scalar> value;
    std::optional<core::Scalar> estimate;

    core::Scalar current() const { return value.value_or(core::Scalar{type}); }
};

struct ArrayState : Entity {
    using Entity::Entity;

    /// One for each dimension.
    std::vector<std::optional<core::Estimate>> estimates;

    int rank() const { return static_cast<int>(estimates.size()); }
};

/// An ImageParam, or a Buffer that an expression reads.
struct InputState : ArrayState {
    using ArrayState::ArrayState;

    Buffer<> buffer;
    /// Of a Buffer, whose own shape is the best estimate.
    bool is_fixed = false;
};

using Action = core::Action;

/// A directive with the Vars' own names in it, and none for the array that it mentions.
struct RecordedDirective {
    Action action;
    SourceLocation where;
    /// Weak, since a consumer owns its producers.
    std::weak_ptr<const ArrayState> array = {};
    /// Empty if no array is mentioned.
    std::string array_label = {};
};

struct FuncState : ArrayState {
    FuncState(const std::string& given_name, const std::string& hint, const SourceLocation& place);

    std::vector<core::Symbol> axes;
    /// Null until the Func is defined.
    core::Expr value;
    std::map<int, core::Bound> bounds;
    std::vector<RecordedDirective> directives;
    /// Serves `Func::realize`.
    std::shared_ptr<PipelineCache> cache;
};

struct BufferState {
    tw_buffer raw = {};
    std::vector<tw_dimension> shape;
    /// Null for the caller's memory.
    std::shared_ptr<void> storage;
    std::string name;

    std::mutex input_mutex;
    /// Every read of one buffer is a read of one input, which owns the buffer.
    std::weak_ptr<InputState> input;
};

struct Access {
    template <typename Handle>
    static auto& state(Handle& handle) {
        return handle.state_;
    }
    static Func func(const std::shared_ptr<FuncState>& state) { return Func(state); }
    static Buffer<> untyped(const AnyBuffer& buffer) { return Buffer<>::view(buffer); }
};

}  // namespace tilewright::detail
