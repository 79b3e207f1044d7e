#pragma once

#include <vector>

#include "text/lexer.h"

namespace tilewright::core {

/// Of brackets, unary operators and lets within one another. The parser recurses only into these.
constexpr int max_nesting = 256;

/// One step of a stack machine. It takes `count` values, and leaves one unless a comment says not.
struct Step {
    enum Kind : uint8_t {
        number,
        name,
        string,
        tuple,      ///< `{values...}`
        component,  ///< `tuple[index]`
        array,      ///< The name that a boundary condition applies to.
        owner,      ///< The name that a shape belongs to.
        unary,
        binary,
        call,      ///< `token(values...)`
        boundary,  ///< `token(array, values...)(coordinates...)`
        shape,     ///< `owner.token(values...)`
        bind,      ///< `let token = value in`. Leaves nothing.
        unbind,    ///< Ends that let, after its body.
    };

    Kind kind = number;
    Token token;
    int count = 0;
    /// How many of a `boundary`'s values are coordinates.
    int coordinates = 0;
};

/// An expression before its names are known, operands first. Being flat, it takes no stack to walk.
using Syntax = std::vector<Step>;

inline bool is_just(const Syntax& syntax, Step::Kind kind) {
    return syntax.size() == 1 && syntax[0].kind == kind;
}

Syntax parse_expression(Lexer& lexer);

/// Refuses an expression that is deeper than `max_definition_depth`.
[[noreturn]] void refuse_depth(const SourceLocation& where);

}  // namespace tilewright::core
