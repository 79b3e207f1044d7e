// The types, macros and small functions that generated C defines for itself.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "ir/scalar.h"

namespace tilewright::core {

/// What differs between C that stands in a user's file and C that has a file of its own.
struct CDialect {
    /// Starts every name at file scope.
    std::string prefix = "tw_";
    /// Names that no local may have.
    std::set<std::string> reserved = {};
    /// Whether <stdint.h> and <stdbool.h> are included.
    bool has_headers = false;
    /// Whether an `Fma` is always fused. Otherwise that is left to the C compiler.
    bool is_exact = false;
    /// Whether what asks for the stack gets it at any size.
    bool trusts_stack = false;
};

/// Whatever has a vector for an argument is a macro, since the ABI of a function that takes one
/// depends on the compiler's flags.
class CPrelude {
public:
    explicit CPrelude(const CDialect& dialect) : dialect_(dialect) {}

    /// f16 and bf16 are their bits. A vector may lie at any address, and alias anything.
    std::string type(Type type);
    /// `type` for the elements of another's array, whose alignment or own type is not known.
    std::string loose_type(Type type);

    /// The name of the function for an operation on scalars of this type, with the IR's meaning.
    std::string operation(Op op, Type type);
    /// For a `Cast` from a float to an integer or to or from 16 bits, or for a `Reinterpret`.
    std::string conversion(Op op, Type to, Type from);
    /// The name of one of the definitions that prelude.cpp lists.
    std::string helper(std::string_view name, Type type = {});

    void define(const std::string& name, std::string text);
    /// The definitions that `text` needs, each after those that it needs itself.
    std::vector<std::string> needed_by(std::string_view text) const;

private:
    /// In `pattern`, `@` is the new name, `$T` the type, `$U` and `$S` the unsigned and signed
    /// integers of its shape, `$B` its bits and `$I` an index.
    std::string instantiate(std::string_view name, Type type, std::string_view pattern);
    std::string function(std::string_view name, Type type, Type result, std::string_view parameters,
                         std::string_view body);

    const CDialect& dialect_;
    std::vector<std::pair<std::string, std::string>> definitions_;
    std::set<std::string> defined_;
};

}  // namespace tilewright::core
