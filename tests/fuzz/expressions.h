#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fuzz/random.h"

namespace tilewright::core::fuzz {

struct Declared {
    std::string name;
    /// Of each component.
    std::vector<Type> types;
    int rank = 0;
    bool is_input = false;
    /// How many of its reads go through a boundary condition.
    int boundary_percent = 12;
};

/// Where in an expression a pattern is expanded.
struct Place {
    Type type;
    /// The axis that coordinates follow.
    int axis = 0;
    int depth = 0;
};

/// Writes `.tw` expressions from a grammar. In its patterns, `$` and a letter stand for a random
/// part:
///
///   c  a coordinate that follows the same axis   v  a value of the same type    k  -3 to 3
///   a  any axis                                  w  a value of any type         n  2 to 5
///   e  a size or an i32 parameter                i  an integer value            N  0 to 40
///   t  a test of coordinates                     f  a float value               L  a constant
///   r  a read of any array                       b  a bool value                T  the type
class ExpressionWriter {
public:
    explicit ExpressionWriter(Random& random)
        : random_(random), rare_percent_(random.pick({0, 5, 15, 50})) {}

    Type any_type();
    std::string expand(std::string_view pattern, Place place);
    std::string value(const Place& place);
    /// Of one component, cast to `type`.
    std::string read(Type type, const Declared& array, int depth);
    /// Small enough that floats add up exactly, in any order.
    std::string small_integer(const Place& place);
    /// Declares a reduction domain, and gives its variables.
    std::vector<std::string> domain(int rank);
    /// Moves some of the axes along each of `variables`.
    void sweep(const std::vector<std::string>& variables);
    std::string condition(const std::vector<std::string>& variables);
    std::string inline_reduction(const Place& place);

    /// The inputs, then the stages that may be read.
    std::vector<Declared> arrays;
    /// What stands for each axis of the definition that is being written.
    std::vector<std::string> axes;
    /// The `rdom` lines.
    std::string domains;

private:
    std::string constant(Type type);
    std::string axis(int d);
    std::string any_axis();
    std::string size();
    std::string coordinate(const Place& place);
    std::string with_boundary(const Declared& array);
    const Declared& any_array();
    const char* operation(Type type);
    std::string value_like(const Place& place, bool (*suits)(Type));
    std::string part(char letter, const Place& place);

    Random& random_;
    const int rare_percent_;
    int domain_count_ = 0;
    int open_reductions_ = 0;
    bool in_coordinate_ = false;
};

}  // namespace tilewright::core::fuzz
