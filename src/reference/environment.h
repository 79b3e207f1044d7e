// What stays the same throughout one run: the parameters, and the buffers with their shapes.
#pragma once

#include <unordered_map>

#include "program/program.h"

namespace tilewright::core::reference {

class Environment {
public:
    /// `arguments` have passed `check_arguments`.
    Environment(const Program& program, const Arguments& arguments);

    /// Of an input or an output, one for each component. Other stages have none.
    std::span<const tw_buffer* const> buffers(Symbol array) const;
    /// An expression of constants, parameters and shapes.
    Scalar value(const Expr& e) const;

private:
    Scalar leaf(const Expr& e) const;

    std::unordered_map<Symbol, Scalar> parameters_;
    std::unordered_map<Symbol, std::vector<const tw_buffer*>> buffers_;
};

/// Refuses arguments that break a requirement, a constraint or a bound on an output.
void check_assertions(const Program& program, const Environment& environment);

/// Carries out a `Require` or a `Print`.
void perform_effect(const Expr& effect, std::span<const Scalar> operands,
                    const SourceLocation& where);

}  // namespace tilewright::core::reference
