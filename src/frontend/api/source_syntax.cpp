#include "frontend/api/source_syntax.h"

#include <fmt/format.h>

#include <algorithm>

namespace tilewright::detail {
namespace {

/// The keywords of both languages, macros without capitals, and what a printed schedule uses.
constexpr std::string_view reserved_words =
    " alignas alignof and and_eq as asm assert async auto await bitand bitor bool break case catch"
    " char char8_t char16_t char32_t class co_await co_return co_yield compl complex concept const"
    " const_cast consteval constexpr constinit continue decltype def default del delete do double"
    " dynamic_cast elif else enum errno except explicit export extern false finally float for"
    " friend from global goto if import in inline int is lambda linux long math_errhandling"
    " mutable namespace new noexcept nonlocal not not_eq nullptr operator or or_eq pass private"
    " protected public raise register reinterpret_cast requires return short signed sizeof static"
    " static_assert static_cast stderr stdin stdout struct switch template this thread_local throw"
    " true try typedef typeid typename typeof union unix unsigned using virtual void volatile"
    " wchar_t while with xor xor_eq yield False None True"
    " apply_schedule hl pipeline std tilewright uint64_t ";

bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

bool is_capital(char c) {
    return c >= 'A' && c <= 'Z';
}

bool is_letter_or_digit(char c) {
    return is_digit(c) || is_capital(c) || (c >= 'a' && c <= 'z');
}

}  // namespace

std::string SourceSyntax::api(std::string_view name) const {
    // A variable could hide a function, but has no capital with which to hide a class.
    const std::string_view scope = is_capital(name[0]) ? "" : "tilewright::";
    return fmt::format("{}{}", is_python ? "hl." : scope, name);
}

std::string SourceSyntax::member(std::string_view type, std::string_view name) const {
    return fmt::format("{}{}{}", api(type), is_python ? "." : "::", name);
}

std::string SourceSyntax::list(std::string_view type, const std::vector<std::string>& items) const {
    if (is_python) return fmt::format("[{}]", fmt::join(items, ", "));
    return fmt::format("std::vector<{}>{{{}}}", type, fmt::join(items, ", "));
}

std::string SourceSyntax::pair(std::string_view first, std::string_view second) const {
    return is_python ? fmt::format("({}, {})", first, second)
                     : fmt::format("{{{}, {}}}", first, second);
}

std::string SourceSyntax::statement(std::string_view text) const {
    return fmt::format("    {}{}\n", text, is_python ? "" : ";");
}

std::string SourceSyntax::declaration(std::string_view type, std::string_view name,
                                      std::string_view value) const {
    return statement(is_python ? fmt::format("{} = {}", name, value)
                               : fmt::format("{} {} = {}", type, name, value));
}

std::string SourceSyntax::comment(std::string_view text) const {
    return fmt::format("    {} {}\n", is_python ? "#" : "//", text);
}

std::string call_text(std::string_view function, const std::vector<std::string>& operands) {
    return fmt::format("{}({})", function, fmt::join(operands, ", "));
}

std::string string_literal(std::string_view text) {
    std::string literal = "\"";
    for (const char c : text) {
        const auto code = static_cast<unsigned char>(c);
        // Two question marks would start a trigraph.
        if (code < ' ' || code == 0x7f || (c == '?' && literal.back() == '?')) {
            literal += fmt::format("\\{:03o}", code);
            continue;
        }
        if (c == '"' || c == '\\') literal += '\\';
        literal += c;
    }
    return literal + '"';
}

bool is_free_identifier(std::string_view name) {
    return !name.empty() && !is_digit(name[0]) &&
           std::ranges::all_of(name, [](char c) { return c == '_' || is_letter_or_digit(c); }) &&
           reserved_words.find(fmt::format(" {} ", name)) == std::string_view::npos;
}

std::string identifier_like(std::string_view name) {
    std::string word;
    for (const char c : name) {
        if (is_letter_or_digit(c)) {
            word += is_capital(c) ? static_cast<char>(c - 'A' + 'a') : c;
        } else if (!word.empty() && word.back() != '_') {
            word += '_';
        }
    }
    if (word.ends_with('_')) word.pop_back();
    if (word.empty()) return "v";
    return is_free_identifier(word) ? word : "v_" + word;
}

}  // namespace tilewright::detail
