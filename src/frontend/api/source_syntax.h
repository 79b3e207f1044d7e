// The little that a schedule needs of the syntax of C++ and of Python.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tilewright::detail {

struct SourceSyntax {
    bool is_python = false;

    /// A class or a free function of the API.
    std::string api(std::string_view name) const;
    /// An enumerator or a static method.
    std::string member(std::string_view type, std::string_view name) const;
    /// A `std::vector` of `type`, or a list.
    std::string list(std::string_view type, const std::vector<std::string>& items) const;
    std::string pair(std::string_view first, std::string_view second) const;

    // These give whole, indented lines.
    std::string statement(std::string_view text) const;
    std::string declaration(std::string_view type, std::string_view name,
                            std::string_view value) const;
    /// `text` has no line break, and does not end in a backslash.
    std::string comment(std::string_view text) const;
};

std::string call_text(std::string_view function, const std::vector<std::string>& operands = {});
/// The same in both languages.
std::string string_literal(std::string_view text);

/// Whether a variable may have this name in both languages, and in a printed schedule.
bool is_free_identifier(std::string_view name);
/// A free identifier that resembles `name`. It has no capitals, as most macros and classes do.
std::string identifier_like(std::string_view name);

}  // namespace tilewright::detail
