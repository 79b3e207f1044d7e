#pragma once

#include "tilewright/func_ref.h"
#include "tilewright/image_param.h"
#include "tilewright/pipeline.h"

namespace tilewright {

namespace detail {
/// Says on standard error, once for each `method`, that it does nothing.
void ignore_feature(const char* method, const SourceLocation& where);
}  // namespace detail

/// A stage of a pipeline: a value at every coordinate, any updates of it, and the directives that
/// say how to compute it. Copies are the same stage.
class Func : public detail::Runnable, public detail::LoopDirectives<Func> {
    using Where = SourceLocation;

public:
    Func(const Where& where = Where::current());
    explicit Func(const std::string& name, const Where& where = Where::current());
    /// Its definition must have these types and dimensions. No types, or -1, leaves that open.
    explicit Func(const std::vector<Type>& types, int dimensions, const std::string& name,
                  const Where& where = Where::current());
    explicit Func(Type type, int dimensions, const std::string& name,
                  const Where& where = Where::current());
    /// `f(_) = value`.
    explicit Func(const Expr& value, const Where& where = Where::current());
    /// Reads `buffer`.
    explicit Func(const AnyBuffer& buffer, const Where& where = Where::current());

    /// What the constructor with types does, for a Func that exists already.
    void declare(const std::vector<Type>& types, int dimensions,
                 const Where& where = Where::current());

    const std::string& name() const;
    /// Names an added stage, for one. Text, errors and `get_func` then use that name.
    Func& set_name(const std::string& name, const Where& where = Where::current());
    bool defined() const;
    bool same_as(const Func& other) const;
    bool is_extern() const { return false; }

    // These need a definition or a declaration.
    Type type(const Where& where = Where::current()) const;
    const std::vector<Type>& types(const Where& where = Where::current()) const;
    /// The number of components.
    int outputs(const Where& where = Where::current()) const;
    int dimensions(const Where& where = Where::current()) const;

    // These need a definition.
    std::vector<Var> args(const Where& where = Where::current()) const;
    Expr value(const Where& where = Where::current()) const;
    Tuple values(const Where& where = Where::current()) const;

    int num_update_definitions() const;
    bool has_update_definition() const { return num_update_definitions() > 0; }
    std::vector<Expr> update_args(int index = 0, const Where& where = Where::current()) const;
    Expr update_value(int index = 0, const Where& where = Where::current()) const;
    Tuple update_values(int index = 0, const Where& where = Where::current()) const;
    std::vector<RVar> rvars(int index = 0, const Where& where = Where::current()) const;

    template <typename... Rest>
    FuncRef operator()(const Operand& first, const Rest&... rest) const {
        return at({first, Operand(rest)...}, first.where());
    }
    FuncRef operator()(const Where& where = Where::current()) const;
    FuncRef operator()(const std::vector<Expr>& coordinates,
                       const Where& where = Where::current()) const;
    FuncRef operator()(const std::vector<Var>& coordinates,
                       const Where& where = Where::current()) const;
    FuncRef at(std::vector<Operand> coordinates, const Where& where) const;

    // What is known of the coordinates. None of these is a directive.

    /// Typical coordinates of an output, as a hint to the autoscheduler. Both are constants.
    Func& set_estimate(const Var& axis, const Operand& min, const Operand& extent);
    Func& set_estimates(const Region& estimates, const Where& where = Where::current());
    /// Computes exactly these coordinates of `axis`, and refuses to run if others are needed. With
    /// a constant extent the axis can be unrolled or vectorised whole.
    Func& bound(const Var& axis, const Operand& min, const Operand& extent);
    /// The caller's buffer, when this is an output. Those of a tuple share their constraints.
    OutputImageParam output_buffer(const Where& where = Where::current()) const;
    std::vector<OutputImageParam> output_buffers(const Where& where = Where::current()) const;

    // Directives, beside those of `LoopDirectives`, which here apply to the pure definition. A
    // pipeline that has none is scheduled automatically.

    /// `Pipeline::autoschedule`, for each pipeline that this is a part of.
    Func& autoschedule(const std::string& machine = "", const Where& where = Where::current());

    Stage update(int index = 0, const Where& where = Where::current()) const;
    /// The pure definition.
    operator Stage() const;

    /// Computes all that is needed of this stage before its consumers start.
    Func& compute_root(const Where& where = Where::current());
    /// Computes, in each iteration of `loop`, what that iteration needs.
    Func& compute_at(const Func& consumer, const VarOrRVar& loop,
                     const Where& where = Where::current());
    Func& compute_at(const LoopLevel& level, const Where& where = Where::current());
    /// Evaluates this stage at each read, as is the default once a pipeline has any directive.
    Func& compute_inline(const Where& where = Where::current());
    /// Keeps values for longer than `compute_at` would, so that later iterations reuse them.
    Func& store_root(const Where& where = Where::current());
    Func& store_at(const Func& consumer, const VarOrRVar& loop,
                   const Where& where = Where::current());
    Func& store_at(const LoopLevel& level, const Where& where = Where::current());
    /// Allocates further out, and keeps no values.
    Func& hoist_storage_root(const Where& where = Where::current());
    Func& hoist_storage(const Func& consumer, const VarOrRVar& loop,
                        const Where& where = Where::current());
    Func& hoist_storage(const LoopLevel& level, const Where& where = Where::current());

    Func& store_in(MemoryType memory, const Where& where = Where::current());
    /// Innermost first.
    Func& reorder_storage(const std::vector<Var>& axes, const Where& where = Where::current());
    template <typename... Rest>
    Func& reorder_storage(const detail::Located<Var>& first, const Var& second,
                          const Rest&... rest) {
        return reorder_storage(std::vector<Var>{first.value, second, rest...}, first.where);
    }
    /// The ring works in either direction.
    Func& fold_storage(const Var& axis, const Operand& extent, bool folds_forward = true);
    Func& align_storage(const Var& axis, const Operand& multiple);
    Func& bound_storage(const Var& axis, const Operand& extent);
    Func& bound_extent(const Var& axis, const Operand& extent);
    Func& align_bounds(const Var& axis, const Operand& modulus, const Operand& remainder = 0);
    Func& align_extent(const Var& axis, const Operand& modulus);
    /// Writes past the caches whenever the stage is too large to stay in them.
    Func& stream_stores(const Where& where = Where::current());
    /// Of the step of an `iterate`: makes a chain of this many steps, for `autoschedule` to fuse.
    Func& tile_time(int steps, const Where& where = Where::current());

    // These add a stage, which `readers` then read in place of this one, and give it to be
    // scheduled. Asking again gives the same one.

    /// A copy, for all readers that have none of their own.
    Func in(const Where& where = Where::current());
    Func in(const Func& reader, const Where& where = Where::current());
    Func in(const std::vector<Func>& readers, const Where& where = Where::current());
    /// The same definitions again.
    Func clone_in(const Func& reader, const Where& where = Where::current());
    Func clone_in(const std::vector<Func>& readers, const Where& where = Where::current());

    // These are labels for tools that Tilewright lacks, and change nothing.
    Func& add_trace_tag(const std::string& /*tag*/) { return *this; }
    Func& no_profiling() { return *this; }

    // No result depends on these, so they warn and do nothing.
    Func& async(const Where& where = Where::current()) { return ignore("async", where); }
    Func& ring_buffer(const Operand& n) { return ignore("ring_buffer", n.where()); }
    Func& memoize(const Where& where = Where::current()) { return ignore("memoize", where); }
    Func& trace_loads(const Where& where = Where::current()) {
        return ignore("trace_loads", where);
    }
    Func& trace_stores(const Where& where = Where::current()) {
        return ignore("trace_stores", where);
    }
    Func& trace_realizations(const Where& where = Where::current()) {
        return ignore("trace_realizations", where);
    }

    // Calling one of these is an error.
    Func copy_to_host(const Where& where = Where::current()) {
        detail::refuse_device("copy_to_host", where);
    }
    Func copy_to_device(DeviceAPI /*device*/ = DeviceAPI::Default_GPU,
                        const Where& where = Where::current()) {
        detail::refuse_device("copy_to_device", where);
    }

private:
    explicit Func(std::shared_ptr<detail::FuncState> state);

    Func& ignore(const char* method, const Where& where) {
        detail::ignore_feature(method, where);
        return *this;
    }

    friend struct detail::Access;
};

extern template class detail::LoopDirectives<Func>;

}  // namespace tilewright
