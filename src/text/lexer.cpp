#include "text/lexer.h"

#include <algorithm>
#include <charconv>

#include "support/error.h"

namespace tilewright::core {
namespace {

constexpr std::string_view byte_order_mark = "\uFEFF";
constexpr std::string_view long_signs[] = {"<<", ">>", "<=", ">=", "==", "!=", "&&",
                                           "||", "..", "+=", "-=", "*=", "/="};
constexpr std::string_view assignment_signs[] = {"=", "+=", "-=", "*=", "/="};
constexpr std::string_view short_signs = "+-*/%&|^~!<>=()[]{},:.";

/// What other languages, word processors and web pages leave in a text.
struct Stray {
    std::string_view text;
    std::string_view what;
    std::string_view remedy;
};

constexpr std::string_view use_minus = "type the ASCII `-`";
constexpr std::string_view use_space = "type a plain space";
constexpr std::string_view use_plain_quotes =
    "a message goes in plain double quotes, and a name that needs quoting in backticks";
constexpr Stray strays[] = {
    {"//", "`//`", "a comment starts with `#`, and `/` divides"},
    {"/*", "`/*`", "a comment starts with `#`"},
    {"**", "`**`", "write pow(a, b)"},
    {"?", "`?`", "write select(condition, a, b)"},
    {";", "`;`", "a statement ends with its line, and `,` separates arguments"},
    {"'", "quotation mark", use_plain_quotes},
    {"\u2018", "typographic quotation mark (U+2018)", use_plain_quotes},
    {"\u2019", "typographic quotation mark (U+2019)", use_plain_quotes},
    {"\u201C", "typographic quotation mark (U+201C)", use_plain_quotes},
    {"\u201D", "typographic quotation mark (U+201D)", use_plain_quotes},
    {"\u2212", "typographic minus (U+2212)", use_minus},
    {"\u2013", "en dash (U+2013)", use_minus},
    {"\u2014", "em dash (U+2014)", use_minus},
    {"\u00D7", "multiplication sign (U+00D7)", "type `*`"},
    {"\u00A0", "no-break space (U+00A0)", use_space},
    {"\u202F", "narrow no-break space (U+202F)", use_space},
    {"\u3000", "ideographic space (U+3000)", use_space},
    {"\u200B", "zero-width space (U+200B)", "delete it"},
    {byte_order_mark, "byte order mark (U+FEFF) inside the text", "delete it"},
};

bool is_digit(char c) {
    return c >= '0' && c <= '9';
}
bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}
bool is_word_part(char c) {
    return is_letter(c) || is_digit(c);
}
bool is_control(char c) {
    return static_cast<unsigned char>(c) < 0x20 || c == 0x7f;
}
bool is_line_break(char c) {
    return c == '\n' || c == '\r';
}
bool continues_character(char c) {
    return (c & 0xc0) == 0x80;
}

size_t word_length(std::string_view text) {
    return std::ranges::find_if_not(text, is_word_part) - text.begin();
}

/// Takes in all that clings to a number, so that `2x` is reported as one bad number.
size_t number_length(std::string_view text) {
    const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
    size_t length = 1;
    for (; length < text.size() && !text.substr(length).starts_with(".."); ++length) {
        const char c = text[length];
        const bool after_exponent = !is_hex && (text[length - 1] == 'e' || text[length - 1] == 'E');
        if (!is_word_part(c) && c != '.' && !(after_exponent && (c == '+' || c == '-'))) break;
    }
    return length;
}

size_t sign_length(std::string_view text, const SourceLocation& where) {
    for (const Stray& stray : strays) {
        if (text.starts_with(stray.text))
            fail(where, "unexpected {}\n  {}", stray.what, stray.remedy);
    }
    if (std::ranges::count(long_signs, text.substr(0, 2)) != 0) return 2;
    if (short_signs.find(text[0]) != std::string_view::npos) return 1;
    const auto byte = static_cast<unsigned char>(text[0]);
    if (is_control(text[0])) fail(where, "unexpected control character (byte {:#04x})", byte);
    if (byte < 0x80) fail(where, "unexpected `{}`", text[0]);
    fail(where,
         "unexpected non-ASCII character (byte {:#04x})\n"
         "  these may stand only in comments, and in names within backticks",
         byte);
}

std::string describe(const Token& token) {
    if (token.kind == Token::end) return "the end of the file";
    return token.text.starts_with('`') ? std::string(token.text) : fmt::format("`{}`", token.text);
}

}  // namespace

Lexer::Lexer(std::string_view text, std::string file) : file_(std::move(file)), rest_(text) {
    if (text.size() > max_text_bytes) {
        fail({file_}, "the text is longer than the limit of {} MiB", max_text_bytes >> 20);
    }
    if (text.find('\0') != std::string_view::npos) {
        fail({file_},
             "this holds NUL bytes, so it is binary, UTF-16 or UTF-32\n"
             "  a .tw program is text, saved as UTF-8");
    }
    if (rest_.starts_with(byte_order_mark)) rest_.remove_prefix(byte_order_mark.size());
    next_ = scan();
    next_.starts_line = true;
}

void Lexer::advance(size_t bytes) {
    column_ += static_cast<int>(bytes -
                                std::ranges::count_if(rest_.substr(0, bytes), continues_character));
    rest_.remove_prefix(bytes);
}

/// Returns whether a line ended.
bool Lexer::skip_blanks() {
    const int first_line = line_;
    while (!rest_.empty()) {
        if (is_line_break(rest_[0])) {
            rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
            ++line_;
            column_ = 1;
        } else if (rest_[0] == '#') {
            advance(std::ranges::find_if(rest_, is_line_break) - rest_.begin());
        } else if (rest_[0] == ' ' || rest_[0] == '\t' || rest_[0] == '\f') {
            advance(1);
        } else {
            break;
        }
    }
    return line_ != first_line;
}

Symbol Lexer::scan_quoted(char mark) {
    const SourceLocation start = here();
    const bool is_name = mark == '`';
    std::string text;
    for (advance(1); !rest_.starts_with(mark);) {
        if (rest_.empty() || is_line_break(rest_[0])) {
            fail(start, "{}",
                 is_name ? "this name has no closing backtick"
                         : "this text has no closing quotation mark");
        }
        const char* const first = rest_.data();
        unsigned char byte = 0;
        if (rest_[0] != '\\') {
            text += rest_[0];
            advance(1);
        } else if (rest_.size() >= 2 && (rest_[1] == mark || rest_[1] == '\\')) {
            text += rest_[1];
            advance(2);
        } else if (rest_.starts_with("\\x") && rest_.size() >= 4 &&
                   std::from_chars(first + 2, first + 4, byte, 16).ptr == first + 4) {
            text += static_cast<char>(byte);
            advance(4);
        } else {
            fail(here(), "unknown escape\n  the escapes are \\{}, \\\\ and \\xNN", mark);
        }
    }
    advance(1);
    if (is_name && text.empty()) fail(start, "a name cannot be empty");
    return Symbol(text);
}

Token Lexer::scan() {
    Token token{.starts_line = skip_blanks(), .line = line_, .column = column_};
    const std::string_view start = rest_;
    if (start.empty()) {
        token.starts_line = true;
    } else if (is_letter(start[0])) {
        token.kind = Token::word;
        token.name = Symbol(start.substr(0, word_length(start)));
        advance(token.name.str().size());
    } else if (start[0] == '`' || start[0] == '"') {
        token.kind = start[0] == '`' ? Token::quoted : Token::string;
        token.name = scan_quoted(start[0]);
    } else if (is_digit(start[0]) || (start[0] == '.' && start.size() > 1 && is_digit(start[1]))) {
        token.kind = Token::number;
        advance(number_length(start));
    } else {
        token.kind = Token::sign;
        advance(sign_length(start, here()));
    }
    token.text = start.substr(0, start.size() - rest_.size());
    return token;
}

const Token& Lexer::peek_second() {
    if (!second_) second_ = scan();
    return *second_;
}

Token Lexer::take() {
    const Token taken = next_;
    last_end_ = taken;
    last_end_.column += static_cast<int>(taken.text.size() -
                                         std::ranges::count_if(taken.text, continues_character));
    next_ = peek_second();
    second_.reset();
    return taken;
}

bool Lexer::accept(std::string_view spelling) {
    if (!next_.is(spelling)) return false;
    take();
    return true;
}

Token Lexer::expect(std::string_view spelling) {
    if (!next_.is(spelling)) unexpected(fmt::format("`{}`", spelling));
    return take();
}

Token Lexer::expect_name(std::string_view role) {
    if (!next_.is_name()) unexpected(role);
    return take();
}

void Lexer::expect_line_end() {
    if (next_.starts_line) return;
    unexpected("the end of the line",
               next_.is("=") ? "is the line above unfinished? To compare, write `==`" : "");
}

Token Lexer::take_member(const Token& first) {
    expect(".");
    Token joined = first;
    joined.kind = Token::quoted;
    joined.name = Symbol(fmt::format("{}.{}", first.name, expect_name("a name, as in r.x").name));
    joined.text = joined.name.str();
    return joined;
}

std::optional<Token> Lexer::assignment_ahead() const {
    Lexer ahead = *this;
    if (!ahead.accept("(")) return std::nullopt;
    for (int open = 1; open > 0 && ahead.peek().kind != Token::end;) {
        const Token token = ahead.take();
        if (token.is("(")) ++open;
        if (token.is(")")) --open;
    }
    if (std::ranges::count(assignment_signs, ahead.peek().text) == 0) return std::nullopt;
    return ahead.peek();
}

bool Lexer::accept_keyword(std::string_view word) {
    if (!next_.is(word)) return false;
    Lexer ahead = *this;
    ahead.take();
    return !ahead.assignment_ahead() && accept(word);
}

void Lexer::list(std::string_view open, std::string_view close, const std::function<void()>& item) {
    const Token opening = expect(open);
    while (!next_.is(close)) {
        item();
        if (!accept(",") && !next_.is(close)) {
            unexpected(
                fmt::format("`,` or `{}`", close),
                fmt::format("the `{}` at {}:{} is still open", open, opening.line, opening.column));
        }
    }
    take();
}

void Lexer::unexpected(std::string_view expected, std::string_view hint) const {
    // The end of the file may lie far below the line that is unfinished.
    fail(where(next_.kind == Token::end ? last_end_ : next_), "expected {}, found {}{}{}", expected,
         describe(next_), hint.empty() ? "" : "\n  ", hint);
}

bool is_word(std::string_view text) {
    return !text.empty() && is_letter(text[0]) && word_length(text) == text.size();
}

std::string quote(std::string_view text, char mark) {
    std::string quoted(1, mark);
    for (const char c : text) {
        if (is_control(c)) {
            quoted += fmt::format("\\x{:02x}", static_cast<int>(c));
            continue;
        }
        if (c == mark || c == '\\') quoted += '\\';
        quoted += c;
    }
    return quoted + mark;
}

}  // namespace tilewright::core
