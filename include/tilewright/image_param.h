#pragma once

#include "tilewright/argument.h"
#include "tilewright/buffer.h"
#include "tilewright/schedule_options.h"

namespace tilewright {

class Func;

namespace detail {
struct ArrayState;
}

/// The shape of a buffer that the caller supplies, for an input or an output. Copies are the same.
class OutputImageParam {
    using Where = SourceLocation;

public:
    /// One dimension of whichever buffer the pipeline runs on.
    class Dimension {
    public:
        Expr min() const;
        Expr extent() const;
        Expr max() const;
        /// In elements.
        Expr stride() const;

        // A buffer that differs is refused. A value is made of constants, Params and shapes, and an
        // undefined one lifts the constraint.
        Dimension set_min(const Operand& min) const;
        Dimension set_extent(const Operand& extent) const;
        Dimension set_bounds(const Operand& min, const Operand& extent) const;
        Dimension set_stride(const Operand& stride) const;

        /// Typical coordinates, as a hint to the autoscheduler. Both are constants.
        Dimension set_estimate(const Operand& min, const Operand& extent) const;
        // Undefined without an estimate.
        Expr min_estimate() const;
        Expr extent_estimate() const;

        /// Another dimension of the same buffer.
        Dimension dim(int d, const Where& where = Where::current()) const;

    private:
        friend class OutputImageParam;
        Dimension(std::shared_ptr<detail::ArrayState> state, int d, const Where& where);

        std::shared_ptr<detail::ArrayState> state_;
        int index_;
    };

    /// Undefined, until it is assigned.
    OutputImageParam() = default;

    bool defined() const { return state_ != nullptr; }
    const std::string& name() const;
    Type type() const;
    int dimensions() const;

    Dimension dim(int d, const Where& where = Where::current()) const;
    Expr width(const Where& where = Where::current()) const;
    Expr height(const Where& where = Where::current()) const;
    Expr channels(const Where& where = Where::current()) const;
    Expr left(const Where& where = Where::current()) const;
    Expr right(const Where& where = Where::current()) const;
    Expr top(const Where& where = Where::current()) const;
    Expr bottom(const Where& where = Where::current()) const;

    /// `set_estimate` for every dimension.
    OutputImageParam& set_estimates(const Region& estimates, const Where& where = Where::current());
    /// In bytes. A hint that is not needed: the code takes any alignment.
    OutputImageParam& set_host_alignment(int bytes);
    int host_alignment() const;
    /// Changes nothing: the memory is the caller's.
    OutputImageParam& store_in(MemoryType /*memory*/) { return *this; }

    operator Argument() const;

private:
    friend struct detail::Access;
    friend class Func;
    friend class ImageParam;
    /// Refuses an undefined one.
    const std::shared_ptr<detail::ArrayState>& array(const Where& where = {}) const;

    std::shared_ptr<detail::ArrayState> state_;
    int component_ = 0;
};

/// An input whose buffer may change between runs. Copies are the same input.
class ImageParam : public OutputImageParam {
    using Where = SourceLocation;

public:
    /// Undefined, until it is assigned.
    ImageParam() = default;
    ImageParam(Type type, int dimensions, const std::string& name = "",
               const Where& where = Where::current());

    /// Shares `buffer`, which must have this type and number of dimensions.
    void set(const Buffer<const void>& buffer, const Where& where = Where::current());
    /// Undefined if none is set.
    Buffer<> get() const;
    /// Lets go of the buffer.
    void reset();

    /// Promises that the elements of a buffer stay as they are for as long as it is passed, so that
    /// a packed copy of them can be kept between calls.
    ImageParam& set_constant(bool is_constant = true);
    bool is_constant() const;

    // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): a chain stays an ImageParam.
    ImageParam& set_estimates(const Region& estimates, const Where& where = Where::current());

    template <typename... Rest>
    Expr operator()(const Operand& first, const Rest&... rest) const {
        return at({first, Operand(rest)...}, first.where());
    }
    Expr operator()(const Where& where = Where::current()) const;
    Expr operator()(const std::vector<Expr>& coordinates,
                    const Where& where = Where::current()) const;
    Expr operator()(const std::vector<Var>& coordinates,
                    const Where& where = Where::current()) const;
    Expr at(const std::vector<Operand>& coordinates, const Where& where) const;

    /// A Func over `_0`, `_1` and so on that reads this input.
    operator Func() const;

    // As for a Func.
    Func in(const Where& where = Where::current());
    Func in(const Func& reader, const Where& where = Where::current());
    Func in(const std::vector<Func>& readers, const Where& where = Where::current());
    ImageParam& add_trace_tag(const std::string& /*tag*/) { return *this; }
    void trace_loads(const Where& where = Where::current());
};

}  // namespace tilewright
