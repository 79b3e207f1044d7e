#pragma once

#include <memory>
#include <string_view>

#include "polyhedral/formula.h"

struct isl_basic_set;
struct isl_ctx;

namespace tilewright::core {

/// The integer points that meet some inequalities. A polyhedron and its copies belong to one thread
/// and share one budget of work.
class Polyhedron {
public:
    /// Thrown when the budget is spent.
    struct TooHard : std::exception {};

    /// Every point.
    Polyhedron(size_t columns, unsigned long operations);
    Polyhedron(const Polyhedron& other);
    Polyhedron& operator=(const Polyhedron&) = delete;
    ~Polyhedron();

    /// Keeps the points at which `form` is not negative.
    void require(const LinearForm& form);
    bool is_empty() const;
    /// The largest value of `form`, which must have one that fits 128 bits.
    Wide maximum(const LinearForm& form) const;

private:
    std::shared_ptr<isl_ctx> context_;
    isl_basic_set* points_;
};

/// What the isl that is called says of itself, such as "isl-0.25-GMP".
std::string_view isl_in_use();

}  // namespace tilewright::core
