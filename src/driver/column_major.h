// Buffers whose last dimension is the dense one, as a Fortran-order NumPy array's is.
#pragma once

#include <array>
#include <vector>

#include "program/program.h"

namespace tilewright::core {

/// Whether more of the inputs' elements lie that way than the usual way, or if as many do, more of
/// the outputs'. Inputs come first since a stencil loads several times for each store.
bool is_mostly_column_major(const Arguments& arguments);

/// The same elements with the dimensions listed backwards, for the program of `reverse_axes`.
class ReversedArguments {
public:
    explicit ReversedArguments(Arguments arguments);
    ReversedArguments(const ReversedArguments&) = delete;
    ReversedArguments& operator=(const ReversedArguments&) = delete;

    const Arguments& get() const { return arguments_; }

private:
    struct View {
        tw_buffer buffer;
        std::array<tw_dimension, max_rank> shape;
    };

    void reverse(const tw_buffer*& buffer);

    Arguments arguments_;
    /// Never grows past its first capacity, since `arguments_` points into it.
    std::vector<View> views_;
};

}  // namespace tilewright::core
