// The arguments of one call.
#pragma once

#include <deque>

#include "fuzz/trial.h"

namespace tilewright::core::fuzz {

/// One of the caller's buffers.
struct Port {
    const Array* array = nullptr;
    Type type;
    bool is_input = false;
};

/// The inputs, then each component of each output.
std::vector<Port> ports_of(const Program& program);

std::vector<Scalar> parameter_values(const Program& program, Random& random);

/// One for each port. They are near the call's output, so that borders fall within it, and they
/// meet the constant bounds and constraints.
std::vector<Shape> first_shapes(const Program& program, const Call& call, Random& random);

enum class Growth : uint8_t { none, grown, too_large };

/// Gives each input that is too small exactly the shape needed of it, and likewise each output.
Growth grow(const std::vector<Port>& ports, const std::vector<std::vector<tw_dimension>>& needed,
            std::vector<Shape>& shapes);

/// A buffer for each port. Equal arguments give equal bytes.
class Buffers {
public:
    Buffers(const Trial& trial, const Call& call, const std::vector<Shape>& shapes,
            std::vector<Scalar> parameters, const Buffers* inputs_from = nullptr);

    std::string to_string() const;

    Arguments arguments;
    std::deque<GuardedBuffer> outputs;

private:
    const Program& program_;
    std::deque<GuardedBuffer> inputs_;
};

}  // namespace tilewright::core::fuzz
