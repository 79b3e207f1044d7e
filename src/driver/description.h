// Writes the structs of runtime/library/description.h.
#pragma once

#include "codegen/llvm/link.h"
#include "driver/lowering.h"
#include "driver/signature.h"

namespace tilewright::core {

/// An input that a library holds, dense.
struct ConstantInput {
    std::vector<tw_dimension> shape;
    std::string elements;
};

ConstantInput copy_constant(Symbol name, const tw_buffer& buffer);

/// All the code for one target.
struct TargetVersions {
    Target target;
    Directives directives;
    std::string assumptions;
    /// For each buffer: the stride of dimension 0 that `scheduled` counts on.
    std::vector<std::optional<int>> inner_strides;
    std::map<Symbol, ConstantInput> constants;

    Lowered scheduled;
    /// Has no program where `scheduled` serves every call.
    Lowered fallback;
    /// These point into the program of `fallback`.
    std::optional<LoopProgram> query;
    std::optional<LoopProgram> wrapping_query;
};

/// Points into `targets`.
ExportedFunction describe_function(const Signature& signature,
                                   const std::vector<TargetVersions>& targets);

}  // namespace tilewright::core
