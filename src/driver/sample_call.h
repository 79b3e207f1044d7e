// A call to try a program on, made up as far as the user has not given it.
#pragma once

#include <cstdlib>
#include <memory>
#include <span>

#include "driver/explain.h"

namespace tilewright::core {

/// The same values for the same seed: floats in [0, 1), and other types over their whole range.
void fill_random_elements(Type type, std::span<uint8_t> memory, uint64_t seed);

/// A buffer that owns its shape and, once it is allocated, its elements.
class SampleArray {
public:
    SampleArray(Type type, std::vector<tw_dimension> shape);

    Type type() const { return type_; }
    const tw_buffer& raw() const { return raw_; }
    const std::vector<tw_dimension>& shape() const { return shape_; }
    std::vector<int> extents() const;
    /// From the lowest element to the highest.
    double bytes() const;
    /// Both are allocated, and have one shape.
    bool has_same_bytes(const SampleArray& other) const;

    /// All of its memory, which is allocated on first use.
    std::span<uint8_t> memory(const Array& owner);
    /// Uses elements of the same shape that belong to the caller.
    void borrow(uint8_t* host) { raw_.host = host; }
    /// Says that the elements stay as they are from now on, so that copies of them may be kept.
    void start_edition();

private:
    /// In elements, how far it reaches below and above its first.
    std::pair<double, double> reach() const;

    Type type_;
    std::vector<tw_dimension> shape_;
    tw_buffer raw_ = {};
    std::unique_ptr<uint8_t, void (*)(void*)> memory_{nullptr, std::free};
};

class SampleCall {
public:
    /// Chooses shapes, and allocates nothing. Inputs that are made up cover what the outputs need.
    /// With `is_small`, all inputs are made up, and sizes are cut down as far as the program
    /// allows. It refers to `program`, which is validated, and to the known inputs.
    SampleCall(const Program& program, KnownArguments known, bool is_small = false);

    /// Gives the inputs their data, and clears the outputs.
    void allocate();
    void clear_outputs();
    /// Takes away the results so far, and leaves outputs that are not allocated.
    std::vector<SampleArray> take_outputs();

    /// Points into this call.
    Arguments arguments() const;
    /// The inputs, then each component of each output.
    const std::vector<SampleArray>& arrays() const { return arrays_; }
    double bytes() const;

    bool assumes_sizes() const { return assumes_sizes_; }
    bool has_random_data() const;
    /// Whether sizes that were only assumed would take gigabytes or minutes.
    bool is_impractical() const;
    /// Sentences on what was made up.
    std::vector<std::string> notes() const;

private:
    void choose_parameters();
    void guess_shapes(bool is_small);
    bool fit_shapes(const std::vector<std::vector<tw_dimension>>& needed, bool may_shrink,
                    bool is_small);

    const Program& program_;
    KnownArguments known_;
    std::vector<const Array*> owners_;
    std::vector<SampleArray> arrays_;
    std::vector<Scalar> parameters_;
    std::vector<Symbol> assumed_parameters_;
    bool assumes_sizes_ = false;
};

}  // namespace tilewright::core
