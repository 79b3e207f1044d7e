#pragma once

#include "tilewright/any_buffer.h"

namespace tilewright {

namespace detail {
struct Entity;
}

struct ArgumentEstimates {
    Expr scalar_def, scalar_min, scalar_max, scalar_estimate;
    Region buffer_estimates;
};

/// One argument of a compiled function. An ImageParam, a Param or a Buffer converts to it; one that
/// is made from a name stands for whichever input has that name.
struct Argument {
    enum Kind : uint8_t { InputScalar, InputBuffer, OutputBuffer };

    Argument() = default;
    Argument(std::string label, Kind role, Type element, int rank, ArgumentEstimates estimates = {})
        : name(std::move(label)),
          kind(role),
          dimensions(static_cast<uint8_t>(rank)),
          type(element),
          argument_estimates(std::move(estimates)) {}
    Argument(const AnyBuffer& buffer, const SourceLocation& where = SourceLocation::current());

    bool is_buffer() const { return kind != InputScalar; }
    bool is_scalar() const { return kind == InputScalar; }
    bool is_input() const { return kind != OutputBuffer; }
    bool is_output() const { return kind == OutputBuffer; }
    /// Whether both were made from one ImageParam, Param or Buffer.
    bool same_as(const Argument& other) const { return state_ && state_ == other.state_; }
    bool operator==(const Argument& other) const {
        return name == other.name && kind == other.kind && dimensions == other.dimensions &&
               type == other.type;
    }

    std::string name;
    Kind kind = InputScalar;
    uint8_t dimensions = 0;
    Type type;
    ArgumentEstimates argument_estimates;

private:
    friend struct detail::Access;
    /// Null if it was made from a name.
    std::shared_ptr<const detail::Entity> state_;
};

}  // namespace tilewright
