#pragma once

#include "tilewright/pipeline_text.h"

namespace tilewright {

namespace detail {

struct CallableState;

/// A buffer or a constant.
struct CallArgument {
    template <typename T, typename = IfBuffer<T>>
    CallArgument(const T& given) : buffer(borrow(given)) {}
    template <typename T, If<is_number<T> || is_small_float_v<T> || std::is_same_v<T, Expr> ||
                             std::is_same_v<T, Operand>> = 0>
    CallArgument(const T& given) : scalar(given) {}

    Buffer<const void> buffer;
    Operand scalar = Expr();
};

}  // namespace detail

/// A compiled pipeline that is given its inputs at each call, and ignores what its ImageParams and
/// Params are set to. Several threads may call it at once.
class Callable {
public:
    /// Undefined, until it is assigned.
    Callable() = default;

    bool defined() const { return state_ != nullptr; }
    /// The inputs, and then a buffer for each component of each output.
    const std::vector<Argument>& arguments() const;
    /// The pipeline as it was when it was compiled.
    PipelineText serialize() const;

    /// Returns 0, or throws.
    template <typename... Rest>
    int operator()(const detail::Located<detail::CallArgument>& first, const Rest&... rest) const {
        return call({first.value, detail::CallArgument(rest)...}, first.where);
    }
    int call(const std::vector<detail::CallArgument>& values,
             const SourceLocation& where = SourceLocation::current()) const;

    /// Converts to `std::function<int(Args...)>`, whose header is too slow to include for all.
    template <typename... Args>
    auto make_std_function() const {
        return [callable = *this](Args... args) { return callable(args...); };
    }

private:
    friend struct detail::Access;
    std::shared_ptr<const detail::CallableState> state_;
};

}  // namespace tilewright
