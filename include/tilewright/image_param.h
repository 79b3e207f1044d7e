#pragma once

#include "tilewright/buffer.h"

namespace tilewright {

class Func;

namespace detail {
struct InputState;
}

/// An input whose buffer may change between runs. Copies are the same input.
class ImageParam {
public:
    /// One dimension of whichever buffer is set when the pipeline runs.
    class Dimension {
    public:
        Expr min() const;
        Expr extent() const;
        Expr max() const;

        /// Typical coordinates, as a hint to the autoscheduler. Both are constants.
        Dimension set_estimate(const Operand& min, const Operand& extent) const;
        /// Another dimension of the same input.
        Dimension dim(int d, const SourceLocation& where = SourceLocation::current()) const;

    private:
        friend class ImageParam;
        Dimension(std::shared_ptr<detail::InputState> state, int d, const SourceLocation& where);

        std::shared_ptr<detail::InputState> state_;
        int index_;
    };

    ImageParam(Type type, int dimensions, const std::string& name = "",
               const SourceLocation& where = SourceLocation::current());

    const std::string& name() const;
    Type type() const;
    int dimensions() const;

    /// Shares `buffer`, which must have this type and number of dimensions.
    void set(const AnyBuffer& buffer, const SourceLocation& where = SourceLocation::current());
    /// Undefined if none is set.
    Buffer<> get() const;
    /// Lets go of the buffer.
    void reset();

    Dimension dim(int d, const SourceLocation& where = SourceLocation::current()) const;
    Expr width(const SourceLocation& where = SourceLocation::current()) const;
    Expr height(const SourceLocation& where = SourceLocation::current()) const;
    Expr channels(const SourceLocation& where = SourceLocation::current()) const;
    Expr left(const SourceLocation& where = SourceLocation::current()) const;
    Expr right(const SourceLocation& where = SourceLocation::current()) const;
    Expr top(const SourceLocation& where = SourceLocation::current()) const;
    Expr bottom(const SourceLocation& where = SourceLocation::current()) const;

    /// `set_estimate` for every dimension.
    ImageParam& set_estimates(const Region& estimates,
                              const SourceLocation& where = SourceLocation::current());

    template <typename... Rest>
    Expr operator()(const Operand& first, const Rest&... rest) const {
        return read({first, Operand(rest)...}, first.where());
    }
    Expr operator()(const SourceLocation& where = SourceLocation::current()) const;
    Expr operator()(const std::vector<Expr>& coordinates,
                    const SourceLocation& where = SourceLocation::current()) const;
    Expr operator()(const std::vector<Var>& coordinates,
                    const SourceLocation& where = SourceLocation::current()) const;

    /// A new Func that reads this input.
    operator Func() const;

private:
    Expr read(const std::vector<Operand>& coordinates, const SourceLocation& where) const;

    friend struct detail::Access;
    std::shared_ptr<detail::InputState> state_;
};

}  // namespace tilewright
