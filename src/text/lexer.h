#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "support/symbol.h"
#include "tilewright/error.h"

namespace tilewright::core {

constexpr size_t max_text_bytes = size_t{8} << 20;

struct Token {
    enum Kind : uint8_t { word, quoted, number, string, sign, end };

    Kind kind = end;
    bool starts_line = false;
    int line = 0;
    int column = 0;
    /// As written. It points into the source text.
    std::string_view text = {};
    /// Of a word, or of a quoted name or a string without its quotes and escapes.
    Symbol name = {};

    bool is_name() const { return kind == word || kind == quoted; }
    /// Whether this is that sign or word. A quoted name is never a keyword.
    bool is(std::string_view spelling) const { return text == spelling; }
};

/// Cuts text into tokens, on demand, so that errors come in the order of the file.
class Lexer {
public:
    /// Refuses text that is too long, or that is not text.
    Lexer(std::string_view text, std::string file);

    /// The next token, or the one after it.
    const Token& peek() const { return next_; }
    const Token& peek_second();
    Token take();
    /// Takes the next token if it is this sign or word.
    bool accept(std::string_view spelling);
    Token expect(std::string_view spelling);
    /// `role` completes "expected ...".
    Token expect_name(std::string_view role);
    void expect_line_end();
    /// Joins `first` with the `.x` that is next. `r.x` is another way to write that name in
    /// backticks.
    Token take_member(const Token& first);

    /// The `=`, `+=` or the like after `(...)`, if such a left-hand side is next.
    std::optional<Token> assignment_ahead() const;
    /// Takes the next token if it is this word, and does not start a definition.
    bool accept_keyword(std::string_view word);

    /// Reads `open item, item, ... close`. A comma may follow the last item.
    void list(std::string_view open, std::string_view close, const std::function<void()>& item);

    /// Refuses the next token: "expected EXPECTED, found ...". `hint` is a further line.
    [[noreturn]] void unexpected(std::string_view expected, std::string_view hint = {}) const;

    SourceLocation where(const Token& token) const { return {file_, token.line, token.column}; }
    const std::string& file() const { return file_; }

private:
    Token scan();
    bool skip_blanks();
    Symbol scan_quoted(char mark);
    void advance(size_t bytes);
    SourceLocation here() const { return {file_, line_, column_}; }

    std::string file_;
    std::string_view rest_;
    int line_ = 1;
    int column_ = 1;
    Token next_;
    std::optional<Token> second_;
    /// Just after the last token taken.
    Token last_end_;
};

/// Whether `text` reads as one word.
bool is_word(std::string_view text);
/// `text` between two of `mark`, with escapes.
std::string quote(std::string_view text, char mark);

}  // namespace tilewright::core
