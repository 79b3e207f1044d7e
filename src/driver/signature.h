// The C function that a library exports, and its header.
#pragma once

#include <string>
#include <vector>

#include "driver/library.h"

namespace tilewright::core {

struct CArgument {
    enum Kind : uint8_t { scalar, input, output };

    /// A component of a tuple is "f.0".
    std::string name;
    Kind kind = scalar;
    Type type;
    /// One for each dimension of a buffer.
    std::vector<std::optional<Estimate>> estimates = {};
    std::optional<Scalar> default_value = {};
    std::optional<Scalar> estimate = {};
};

struct Signature {
    /// The namespaces, and then the function's own name.
    std::vector<std::string> path;
    /// Whether the first argument is a pointer for the error handler.
    bool has_context = false;
    std::vector<CArgument> arguments;

    /// The name that the linker sees.
    std::string symbol() const;
    /// The place of an input or a parameter.
    int position(Symbol name) const;
};

/// Refuses a bad name, arguments that do not match the programs, and targets that disagree on them.
Signature make_signature(const std::string& name, const std::vector<Symbol>& arguments,
                         const std::vector<LibraryTarget>& targets);

/// As it stands before a name.
std::string c_type(const CArgument& argument);

std::string c_header(const Signature& signature);

}  // namespace tilewright::core
