// A definition as a list of steps on registers, which the interpreter can leave and resume.
#pragma once

#include "reference/coordinates.h"
#include "reference/environment.h"

namespace tilewright::core::reference {

struct Step {
    enum class Kind : uint8_t {
        compute,
        /// Reads the array with the number `source`.
        read,
        effect,
        /// Gives what the output's buffer holds of component `source`, or 0 if there is no buffer.
        present,
        /// Ends the iteration unless the operand holds.
        test,
    };

    Kind kind;
    Expr node;
    /// These are indices of registers.
    int result;
    std::vector<int> operands;
    int source = 0;
};

struct Routine {
    SourceLocation where;
    std::vector<Step> steps = {};
    /// The stage's axes come first, and then the reduction's.
    std::vector<Scalar> registers = {};
    /// The registers that hold the element to write, and its components.
    std::vector<int> coordinates = {};
    std::vector<int> values = {};
    /// The values that each of the reduction's axes takes.
    std::vector<Range> domain = {};
    /// The dimensions that are pure.
    std::vector<int> pure = {};

    /// The point whose coordinates are in these registers.
    Point point(std::span<const int> places) const {
        Point point{};
        for (size_t d = 0; d < places.size(); ++d) {
            point[d] = static_cast<int32_t>(registers[places[d]].bits);
        }
        return point;
    }
};

/// A number for each input and stage.
using ArrayNumbers = std::unordered_map<Symbol, int>;

/// `definition` is 0, or `i + 1` for update `i`.
Routine flatten(const Stage& stage, size_t definition, const Environment& environment,
                const ArrayNumbers& numbers);

}  // namespace tilewright::core::reference
