// Puts loop programs, their description and the runtime into one object.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "codegen/llvm/backend.h"

namespace tilewright::core {

struct EntryPoint {
    const LoopProgram* loops = nullptr;
    Target target;
};

/// A field of constant data: a number, a struct, or the address of nothing, of an entry point, of
/// bytes or of more fields. Fields lie as C lays them out on the target.
struct Word {
    using Words = std::vector<Word>;
    struct Struct {
        Words fields;
    };
    /// Bytes are followed by a zero.
    std::variant<uint64_t, uint32_t, Struct, std::nullptr_t, EntryPoint, std::string, Words> value;
};

/// `symbol`, `symbol_argv` and `symbol_metadata`.
struct ExportedFunction {
    std::string symbol;
    /// A buffer is a `Handle`, but is passed to the runtime itself and not by address.
    struct Parameter {
        Type type;
        bool is_buffer = false;
    };
    std::vector<Parameter> parameters;
    /// A `runtime::Description`.
    Word::Words description;
};

/// The functions and the runtime, which is one comdat group of weak symbols.
std::string link_library(const std::vector<ExportedFunction>& functions, const Target& target,
                         Artifact artifact);

/// The entry of `loops` with the runtime, for a DSP.
std::string link_dsp_object(const LoopProgram& loops, const Target& target);

/// A static library with one member.
std::string archive(const std::string& member_name, const std::string& object);

}  // namespace tilewright::core
