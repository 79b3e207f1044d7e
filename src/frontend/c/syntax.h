// A C file as plain values: what the rest of this folder needs of clang's syntax tree.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ir/scalar.h"
#include "tilewright/error.h"

namespace tilewright::core::nests {

struct CType {
    enum Kind : uint8_t { other, arithmetic, pointer, array, record };

    Kind kind = other;
    /// Of an arithmetic type. Those that the IR lacks, such as long double, are `other`.
    Type number = {};
    /// Of a pointer or an array.
    std::shared_ptr<const CType> element = {};
    /// Of an array whose size is a constant.
    std::optional<int64_t> count = {};
    /// Negative where it is not a constant.
    int64_t bytes = -1;
    bool is_volatile = false;
    /// With no typedefs or qualifiers. An enumeration has that of its integer type.
    std::string spelling = {};

    bool is_integer() const { return kind == arithmetic && !number.is_float(); }
    bool is_address() const { return kind == pointer || kind == array; }
};

struct Variable;

/// A statement or an expression, with macros expanded and parentheses dropped.
struct Syntax {
    enum Kind : uint8_t {
        /// `text` says what it is, for a remark.
        other,
        nothing,
        literal,
        name,
        /// Implicit ones too. Reading an object is a cast to its own type.
        conversion,
        /// The `text` of these four is the operator. That of `step` is ++ or --.
        unary,
        binary,
        assignment,
        step,
        ternary,
        subscript,
        /// The `text` of these two is the name of the member or the function.
        member,
        call,
        block,
        /// Of several variables, each a `definition` whose part is its first value, if it has one.
        declaration,
        definition,
        branch,
        /// A `for`. All four parts are there, some perhaps as `nothing`.
        loop,
        other_loop,
        label,
        jump,
    };

    Kind kind = nothing;
    std::string text = {};
    CType type = {};
    std::vector<Syntax> parts = {};
    const Variable* variable = nullptr;
    Scalar value = {};
    /// Of a member, in bytes.
    int64_t offset = 0;
    bool is_postfix = false;
    bool is_expression = false;
    /// Whether the function that is called has no body in sight, as the C library's have not.
    bool is_external = false;

    /// Bytes of the file. What comes from a macro covers the macro's whole use.
    size_t begin = 0;
    size_t end = 0;
    int line = 0;

    bool is(Kind wanted, std::string_view spelling) const {
        return kind == wanted && text == spelling;
    }
    const Syntax& operator[](size_t part) const { return parts[part]; }
};

struct Variable {
    std::string name;
    /// A parameter that is declared as an array is a pointer.
    CType type;
    /// Whether it is a parameter, or a local that is not static.
    bool is_automatic = false;
    bool is_register = false;
    /// The sizes in its declaration, innermost first, if they are all there to be seen.
    std::vector<Syntax> sizes = {};
    /// Whether a pointer, or another function, could reach it.
    bool is_exposed = true;
    /// Whether its function assigns it anywhere but in its definition.
    bool is_assigned = false;
    /// Whether its function has another variable of that name.
    bool has_namesake = false;
};

struct Function {
    std::string name;
    Syntax body;
    size_t begin = 0;
    /// Why none of its loops can be rewritten, if that is so.
    std::string obstacle = {};
};

struct Token {
    std::string_view text;
    size_t begin = 0;
    size_t end = 0;
    bool is_identifier = false;
};

struct Directive {
    /// The tokens after the #.
    std::vector<std::string_view> words;
    size_t begin = 0;
    /// After any comment that follows.
    size_t end = 0;
    int line = 0;
    /// Whether an #if leaves it out.
    bool is_skipped = false;

    bool is_pragma() const { return words.size() > 1 && words[0] == "pragma"; }
    bool is_pragma(std::string_view kind) const { return is_pragma() && words[1] == kind; }
};

struct CFile {
    std::string path;
    std::string_view text;
    /// Those that the file itself defines.
    std::vector<Function> functions = {};
    std::deque<Variable> variables = {};
    /// Those that are compiled and are not part of a directive.
    std::vector<Token> tokens = {};
    std::vector<Token> comments = {};
    std::vector<Directive> directives = {};
    /// With those of its headers.
    std::set<std::string> identifiers = {};
    std::set<std::string> macros = {};
    /// Each `#pragma scop` of its headers.
    std::vector<SourceLocation> included_regions = {};
};

/// The result refers to `text`. An error in the C is thrown, in clang's words.
CFile parse_c(const std::string& path, std::string_view text,
              const std::vector<std::string>& flags);

/// Visits `syntax` and all within it, outermost first.
inline void for_each_part(const Syntax& syntax, const std::function<void(const Syntax&)>& visit) {
    visit(syntax);
    for (const Syntax& part : syntax.parts) for_each_part(part, visit);
}

inline bool has_part(const Syntax& syntax, const std::function<bool(const Syntax&)>& is_wanted) {
    bool found = false;
    for_each_part(syntax, [&](const Syntax& part) { found = found || is_wanted(part); });
    return found;
}

inline bool is_dereference(const Syntax& e) {
    return e.kind == Syntax::subscript || e.kind == Syntax::member || e.is(Syntax::unary, "*");
}

/// What is left under the conversions that change no value.
inline const Syntax& bare(const Syntax& e) {
    const auto keeps = [](const CType& from, const CType& to) {
        return to.is_address() ? from.is_address() && from.element->spelling == to.element->spelling
                               : from.spelling == to.spelling;
    };
    const Syntax* inner = &e;
    while (inner->kind == Syntax::conversion && keeps((*inner)[0].type, inner->type))
        inner = &(*inner)[0];
    return *inner;
}

}  // namespace tilewright::core::nests
