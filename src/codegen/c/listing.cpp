#include "codegen/c/listing.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace tilewright::core {
namespace {

constexpr size_t line_width = 100;
constexpr size_t indent_width = 4;

/// Of C, C++ and OpenMP, and the macros that compilers define without underscores.
constexpr std::string_view keywords =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl "
    "concept const consteval constexpr constinit continue decltype default delete do double else "
    "enum explicit export extern false float for friend goto if inline int long mutable namespace "
    "new noexcept not not_eq nullptr operator or or_eq private protected public register requires "
    "restrict return short signed sizeof static struct switch template this throw true try typedef "
    "typeid typename typeof union unsigned using virtual void volatile while xor xor_eq "
    "static_assert static_cast const_cast dynamic_cast reinterpret_cast thread_local co_await "
    "co_return co_yield typeof_unqual atomic collapse critical dynamic endif ifdef max omp "
    "parallel pragma reduction schedule i386 linux unix";

bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

bool is_word_character(char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

/// The place after the string literal that starts at `at`.
size_t past_string(std::string_view text, size_t at) {
    for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
    return at + 1;
}

/// The space to break a long line at: the least nested of those that leave it fairly full.
size_t break_in(std::string_view line, size_t room) {
    size_t best = std::string_view::npos;
    int least = 0;
    int depth = 0;
    for (size_t at = 0; at < line.size() && (at <= room || best == std::string_view::npos); ++at) {
        if (line[at] == '"') at = past_string(line, at) - 1;
        if (at >= line.size()) break;
        depth += line[at] == '(' || line[at] == '[' ? 2 : 0;
        depth -= line[at] == ')' || line[at] == ']' ? 2 : 0;
        if (line[at] != ' ' || at < room / 3) continue;
        const char before = line[at - 1];
        if (std::string_view(",;=+-*/&|?:").find(before) == std::string_view::npos) continue;
        const int nesting = depth + (before == '*' || before == '/' ? 1 : 0);
        if (best != std::string_view::npos && nesting > least) continue;
        best = at;
        least = nesting;
    }
    return best;
}

}  // namespace

std::vector<std::string> c_identifiers(std::string_view text) {
    std::vector<std::string> names;
    for (size_t at = 0; at < text.size();) {
        const size_t start = at++;
        if (text[start] == '"') {
            at = past_string(text, start);
        } else if (text.substr(start, 2) == "/*") {
            at = std::min(text.find("*/", at), text.size()) + 2;
        } else if (is_word_character(text[start])) {
            while (at < text.size() && is_word_character(text[at])) ++at;
            const std::string_view before = text.substr(0, start);
            if (!is_digit(text[start]) && !before.ends_with('.') && !before.ends_with("->"))
                names.emplace_back(text.substr(start, at - start));
        }
    }
    return names;
}

std::string c_string(std::string_view text) {
    std::string literal = "\"";
    for (const char c : text) {
        if (c == '\n') {
            literal += "\\n";
        } else if (c < ' ' || c > '~') {
            literal += fmt::format("\\{:03o}", static_cast<unsigned char>(c));
        } else {
            // Two question marks could start a trigraph.
            if (c == '"' || c == '\\' || (c == '?' && literal.back() == '?')) literal += '\\';
            literal += c;
        }
    }
    return literal + '"';
}

std::string c_line(std::string_view indent, std::string_view line) {
    if (line.starts_with('#')) return fmt::format("{}\n", line);
    std::string text;
    std::string margin(indent);
    while (margin.size() + line.size() > line_width) {
        const size_t room = line_width - std::min(margin.size(), line_width / 2);
        const size_t at = line.size() > room ? break_in(line, room) : std::string_view::npos;
        if (at == std::string_view::npos) break;
        text += fmt::format("{}{}\n", margin, line.substr(0, at));
        line.remove_prefix(at + 1);
        margin = std::string(indent).append(2 * indent_width, ' ');
    }
    return fmt::format("{}{}{}\n", text, margin, line);
}

CListing::CListing(std::set<std::string> reserved, std::string prefix, bool avoids_capitals)
    : reserved_(std::move(reserved)),
      prefix_(std::move(prefix)),
      avoids_capitals_(avoids_capitals) {
    for (std::string& word : c_identifiers(keywords)) reserved_.insert(std::move(word));
}

std::string CListing::name(std::string_view hint, std::string type) {
    std::string stem(hint);
    std::ranges::replace_if(stem, [](char c) { return !is_word_character(c); }, '_');
    stem.erase(0, stem.find_first_not_of('_'));
    if (stem.empty() || is_digit(stem.front()) || (stem + '_').starts_with(prefix_))
        stem.insert(0, "v");
    const auto is_small_letter = [](char c) { return c >= 'a' && c <= 'z'; };
    if (avoids_capitals_ && stem.size() > 2 && std::ranges::none_of(stem, is_small_letter))
        stem += '_';
    std::string name = stem;
    while (reserved_.contains(name) || places_.contains(name)) {
        int& number = numbers_.try_emplace(stem, 1).first->second;
        name = fmt::format("{}{}{}", stem, is_digit(stem.back()) ? "_" : "", ++number);
    }
    places_[name] = locals_.size();
    locals_.push_back({name, std::move(type)});
    return name;
}

size_t CListing::age_of(const std::string& name) const {
    const auto found = places_.find(name);
    return found == places_.end() ? 0 : found->second + 1;
}

void CListing::add(std::string text) {
    lines_.push_back({depth_, std::move(text)});
}

void CListing::declare(const std::string& name, std::string text) {
    lines_.push_back({depth_, std::move(text), Line::declaration, name});
}

void CListing::assign(const std::string& name, std::string text) {
    lines_.push_back({depth_, std::move(text), Line::assignment, name});
}

void CListing::open_scope() {
    scopes_.emplace_back(locals_.size(), numbers_);
}

void CListing::close_scope() {
    for (; locals_.size() > scopes_.back().first; locals_.pop_back())
        places_.erase(locals_.back().name);
    numbers_ = std::move(scopes_.back().second);
    scopes_.pop_back();
}

void CListing::open(const std::string& header, const std::string& counter) {
    if (!header.empty()) lines_.push_back({depth_, header, Line::loop, counter});
    ++depth_;
    open_scope();
}

void CListing::close(std::string footer) {
    close_scope();
    --depth_;
    add(std::move(footer));
}

CListing::Body CListing::take(size_t first) {
    // No name hides another, so going backwards each use meets its own declaration first.
    std::set<std::string> mentioned;
    std::set<std::string> read;
    std::vector<Line> kept;
    for (; lines_.size() > first; lines_.pop_back()) {
        Line& line = lines_.back();
        if (line.role == Line::declaration && !mentioned.contains(line.name)) continue;
        if (line.role == Line::declaration && !read.contains(line.name))
            line.text.insert(0, "__attribute__((unused)) ");
        for (const std::string& name : c_identifiers(line.text)) {
            mentioned.insert(name);
            if (line.role != Line::assignment || name != line.name) read.insert(name);
        }
        if (line.role == Line::declaration || line.role == Line::loop) {
            mentioned.erase(line.name);
            read.erase(line.name);
        }
        kept.push_back(std::move(line));
    }
    Body body;
    for (const Line& line : std::views::reverse(kept)) {
        const std::string indent(indent_width * (line.depth - depth_ + 1), ' ');
        for (const auto part : std::views::split(line.text, '\n'))
            body.text += c_line(indent, std::string_view(part.begin(), part.end()));
    }
    std::ranges::copy_if(locals_, std::back_inserter(body.parameters),
                         [&](const Local& local) { return mentioned.contains(local.name); });
    return body;
}

}  // namespace tilewright::core
