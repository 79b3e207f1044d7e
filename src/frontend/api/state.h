// What the public handles point to.
#pragma once

#include <atomic>
#include <span>

#include "program/program.h"
#include "program/typing.h"
#include "schedule/autoschedule_request.h"
#include "schedule/directive.h"
#include "support/mutex.h"
#include "tilewright/func.h"

namespace tilewright::detail {

class PipelineCache;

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
    /// mistaken for a Var of the same name. So is a variable of an RDom, until a definition takes
    /// it.
    core::Expr expr;
};

/// A Func, an input, a Param or an RDom.
struct Entity : Owner, std::enable_shared_from_this<Entity> {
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
    SourceLocation where;
    /// Orders entities as they were declared, and Funcs as they were defined.
    uint64_t serial;
    /// Grows with each change that needs new code.
    uint64_t revision = 0;
};

uint64_t next_serial();

/// The entities that `roots` are or keep alive, by `serial`.
std::vector<const Entity*> reachable_entities(std::vector<const Owner*> roots);
/// The entities that expressions name themselves, as opposed to those that these then read.
std::vector<std::shared_ptr<const Entity>> mentioned_entities(std::span<const Operand> operands);
/// Has `owner` keep what `operands` mention, but for RDoms, itself and whatever keeps it.
void keep(Entity& owner, std::span<const Operand> operands);

struct ParamState : Entity {
    using Entity::Entity;

    Type type;
    std::optional<core::Scalar> value;
    std::optional<core::Scalar> estimate;
    /// Null where the range is open.
    core::Expr min;
    core::Expr max;

    core::Scalar current() const { return value.value_or(core::Scalar{type}); }
};

struct DomainState : Entity {
    using Entity::Entity;

    std::vector<core::ReductionAxis> axes;
    std::vector<core::Expr> conditions;
};

/// An array that a schedule names. It is weak, since a consumer owns its producers.
struct ArrayRef {
    ArrayRef() = default;
    ArrayRef(const std::shared_ptr<const ArrayState>& named);

    std::weak_ptr<const ArrayState> array;
    std::string label;
};

struct LevelState {
    enum Kind : uint8_t { undefined, inlined, root, loop };

    Kind kind = undefined;
    ArrayRef func = {};
    std::string var = {};
    bool is_rvar = false;
    int definition = -1;
    uint64_t revision = 0;
};

/// A directive with the Vars' own names in it, and none for the arrays that it mentions.
struct RecordedDirective {
    core::Action action;
    SourceLocation where;
    /// The place that it names, if any.
    std::shared_ptr<const LevelState> level = {};
    /// What a `prefetch`, a `pack` or a `hoist` is for, or a wrapper's readers.
    std::vector<ArrayRef> arrays = {};
    /// The stage that it adds, if any.
    FuncState* added = nullptr;
    int definition = 0;
    std::vector<core::Expr> branch = {};
    uint64_t serial = next_serial();
};

struct ArrayState : Entity {
    using Entity::Entity;
    ~ArrayState() override;

    /// Itself, unless a directive added it: then the Func or input that owns it.
    ArrayState& root();
    const ArrayState& root() const;

    /// One for each component. Empty, and -1, while they are unknown.
    std::vector<Type> types;
    int rank = -1;
    std::vector<core::Symbol> axes;

    /// By dimension.
    std::map<int, core::Estimate> estimates;
    std::vector<core::ShapeConstraint> constraints;
    int host_alignment = 0;

    std::vector<RecordedDirective> directives;
    /// Of a stage that a directive added: the array that was given the directive.
    ArrayState* origin = nullptr;
    /// Of a root: the stages added to it, or to one of those. A handle to one owns the root.
    std::vector<std::unique_ptr<FuncState>> added;
};

/// An ImageParam, or a Buffer that an expression reads.
struct InputState : ArrayState {
    using ArrayState::ArrayState;

    /// One thread may set another buffer while a second runs a pipeline on its copy of this.
    Buffer<> buffer() const;
    void set_buffer(Buffer<> next) const;
    /// Another after each `set_buffer`. Read it after `buffer`, so that it is no older.
    uint64_t edition() const { return edition_; }

    /// Of a Buffer, whose own shape is the best estimate.
    bool is_fixed = false;
    bool is_constant = false;
    /// The Func that an ImageParam converts to.
    std::weak_ptr<FuncState> reader;

private:
    mutable core::Mutex mutex_;
    /// No part of a program, which is why a constant input may be given another.
    mutable Buffer<> buffer_;
    mutable std::atomic<uint64_t> edition_ = 0;
};

struct FuncState : ArrayState {
    FuncState(const std::string& given_name, const std::string& hint, const SourceLocation& place);

    bool is_defined() const { return value || origin; }

    /// Null until the Func is defined, and of a stage that `rfactor` added.
    core::Expr value;
    std::vector<core::Update> updates;
    /// Of the result of `iterate`. It has the arrays' own symbols.
    std::optional<core::Iteration> iteration;
    /// Of that, or of the state that `iterate` has made: where it lives.
    Region box;
    /// The RDoms that accessors have handed out, by update.
    std::map<int, std::weak_ptr<DomainState>> exposed_domains;
    std::map<int, core::Bound> bounds;
    /// Once another Func reads it, an update would change that Func's meaning.
    mutable std::atomic<bool> is_read = false;
    /// Of the Func that an ImageParam converts to.
    std::shared_ptr<InputState> input;
    std::optional<core::AutoscheduleRequest> autoschedule;
    /// Of the first output of a program that was read from text: its `Require` nodes.
    std::vector<core::Expr> requirements;
    /// Serves `Func::realize`.
    std::shared_ptr<PipelineCache> cache;
};

struct PipelineState {
    std::vector<std::shared_ptr<FuncState>> outputs;
    /// `Require` nodes.
    std::vector<Expr> requirements = {};
    /// Whether the directives are ignored.
    bool is_automatic = false;
    std::optional<core::AutoscheduleRequest> autoschedule = {};
    /// Grows when one of the three above changes.
    uint64_t revision = 0;
    std::shared_ptr<PipelineCache> cache = {};
};

struct BufferState {
    tw_buffer raw = {};
    std::vector<tw_dimension> shape;
    /// Null for the caller's memory, unless that has an owner.
    std::shared_ptr<void> storage;
    std::string name;
    bool is_read_only = false;

    core::Mutex input_mutex;
    /// Every read of one buffer is a read of one input, which owns the buffer.
    std::weak_ptr<InputState> input;
};

struct Access {
    template <typename Handle>
    static auto& state(Handle& handle) {
        return handle.state_;
    }
    template <typename Handle>
    static auto& pipeline(Handle& handle) {
        return handle.pipeline_;
    }
    static int definition(const Stage& stage) { return stage.definition_; }
    static const std::vector<Expr>& branch(const Stage& stage) { return stage.branch_; }

    static Func func(std::shared_ptr<FuncState> state) { return Func(std::move(state)); }
    static Stage stage(std::shared_ptr<FuncState> state, int definition,
                       std::vector<Expr> branch = {}) {
        return {std::move(state), definition, std::move(branch)};
    }
    static RDom domain(std::shared_ptr<DomainState> state) { return RDom(std::move(state)); }
    static Buffer<> untyped(const AnyBuffer& buffer) { return Buffer<>::view(buffer); }
    static Buffer<> buffer(std::shared_ptr<BufferState> state) {
        return untyped(AnyBuffer(std::move(state)));
    }
};

}  // namespace tilewright::detail
