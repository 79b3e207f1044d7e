#include "text/spelling.h"

#include <fmt/format.h>

#include <cctype>
#include <numeric>

#include "program/typing.h"
#include "text/lexer.h"

namespace tilewright::core {
namespace {

constexpr std::string_view value_words[] = {"true", "false", "inf", "nan", "let", "_"};

/// Insertions, deletions and replacements, without regard to case.
size_t edit_distance(std::string_view a, std::string_view b) {
    const auto fold = [](char c) { return std::tolower(static_cast<unsigned char>(c)); };
    std::vector<size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char c : a) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j < row.size(); ++j) {
            const size_t replaced = diagonal + (fold(c) == fold(b[j - 1]) ? 0 : 1);
            diagonal = row[j];
            row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
        }
    }
    return row.back();
}

}  // namespace

bool is_effect_word(std::string_view word) {
    return word == "require" || word == "print" || word == "print_when";
}

bool is_random_word(std::string_view word) {
    return word == "random_float" || word == "random_int" || word == "random_uint";
}

bool is_function_word(std::string_view word) {
    return is_builtin(word) || meaning_of(type_words, word) || meaning_of(boundary_words, word) ||
           is_effect_word(word) || is_inline_reduction(word) || word == "undef" ||
           word == "reinterpret" || word == "iterate" || word == "nan";
}

std::string spell(Symbol name) {
    const std::string_view text = name.str();
    const bool is_taken = is_function_word(text) || std::ranges::count(value_words, text) != 0;
    return is_word(text) && !is_taken ? name.str() : quote(text, '`');
}

std::string spell_variable(Symbol name) {
    const std::string_view text = name.str();
    const size_t dot = text.find('.');
    const bool is_member = dot != std::string_view::npos && is_word(text.substr(0, dot)) &&
                           is_word(text.substr(dot + 1));
    return is_member ? name.str() : spell(name);
}

std::string suggest(std::string_view wrong, std::vector<std::string> choices) {
    constexpr size_t most_compared = 64;
    constexpr size_t most_listed = 20;
    if (choices.empty()) return "";
    wrong = wrong.substr(0, most_compared);
    const auto distance = [&](std::string_view choice) {
        return edit_distance(wrong, choice.substr(0, most_compared));
    };
    const std::string& nearest = *std::ranges::min_element(choices, {}, distance);
    if (distance(nearest) <= std::min<size_t>(2, wrong.size() / 2)) {
        return fmt::format("\n  did you mean {}?", nearest.starts_with('`')
                                                       ? nearest + ", with the backticks"
                                                       : '`' + nearest + '`');
    }
    if (choices.size() > most_listed) {
        choices.resize(most_listed);
        choices.emplace_back("...");
    }
    return fmt::format("\n  the choices are: {}", fmt::join(choices, ", "));
}

}  // namespace tilewright::core
