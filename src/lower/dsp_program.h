// The part of a loop program that runs on the DSP, as a program of its own.
#pragma once

#include "lower/lower.h"

namespace tilewright::core {

/// The arrays from outside a statement that it touches, and whether it writes each.
std::map<Symbol, bool> outer_arrays(const Stmt& stmt);

struct DspKernel {
    const Produce* stage = nullptr;
    std::map<Symbol, bool> arrays;
    /// The variables and shapes that it takes from outside.
    std::vector<Expr> values;
};

struct DspProgram {
    std::vector<DspKernel> kernels;
    /// Those that any kernel touches.
    std::vector<Symbol> arrays;
    /// Its parameters are the number of the kernel to run, the address of each array, and then the
    /// values of all the kernels.
    LoopProgram loops;
};

/// It points into `host`.
DspProgram dsp_program(const LoopProgram& host);

}  // namespace tilewright::core
