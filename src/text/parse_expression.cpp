#include "support/error.h"
#include "text/spelling.h"
#include "text/syntax.h"

namespace tilewright::core {
namespace {

class ExpressionParser {
public:
    explicit ExpressionParser(Lexer& lexer) : lexer_(lexer) {}

    Syntax parse() && {
        binary();
        return std::move(steps_);
    }

private:
    /// Operands joined by operators that bind at least this tightly.
    void binary(int weakest = 1) {
        operand();
        int previous = 0;
        for (int depth = 2;; ++depth) {
            const int precedence = meaning_of(precedences, lexer_.peek().text).value_or(0);
            if (precedence < weakest) return;
            const Token sign = lexer_.take();
            if (depth > max_definition_depth) refuse_depth(lexer_.where(sign));
            if (precedence == previous && is_comparison(precedence)) {
                fail(lexer_.where(sign),
                     "comparisons do not chain\n  write `a < b && b < c`, or add brackets");
            }
            binary(precedence + 1);
            steps_.push_back({Step::binary, sign, 2});
            previous = precedence;
        }
    }

    void operand() {
        const Token next = lexer_.peek();
        if (nesting_++ > max_nesting) {
            fail(lexer_.where(next),
                 "the expression is nested more than {} deep\n  name its inner parts with `let`",
                 max_nesting);
        }
        if (next.is("-") || next.is("!") || next.is("~")) {
            lexer_.take();
            operand();
            steps_.push_back({Step::unary, next, 1});
        } else if (next.is("(")) {
            bracket();
        } else if (next.kind == Token::number) {
            steps_.push_back({Step::number, lexer_.take()});
        } else if (next.kind == Token::string) {
            steps_.push_back({Step::string, lexer_.take()});
        } else if (next.is("{")) {
            const int count = arguments("{", "}");
            steps_.push_back({Step::tuple, next, count});
        } else if (at_let()) {
            lets();
        } else {
            named(lexer_.expect_name("an expression"));
        }
        if (lexer_.peek().is("[")) component(next);
        --nesting_;
    }

    void component(const Token& start) {
        const bool follows_name = steps_.back().kind == Step::name;
        const Token open = lexer_.peek();
        if (arguments("[", "]") != 1) {
            fail(lexer_.where(open),
                 "`[...]` takes one component of a tuple\n  read an array with round brackets: "
                 "{}(x, y)",
                 follows_name ? start.text : "f");
        }
        steps_.push_back({Step::component, open, 2});
    }

    void bracket() {
        const Token open = lexer_.take();
        binary();
        if (lexer_.accept(")")) return;
        lexer_.unexpected("`)`",
                          fmt::format("the `(` at {}:{} is still open", open.line, open.column));
    }

    /// Only a keyword is followed by a name; `in` may also end a value that is called `let`.
    bool at_let() {
        if (!lexer_.peek().is("let")) return false;
        const Token& second = lexer_.peek_second();
        return second.is_name() && !second.starts_line && !second.is("in");
    }

    /// A run of lets is read by a loop, and so may be of any length.
    void lets() {
        std::vector<Token> names;
        while (at_let()) {
            lexer_.take();
            names.push_back(lexer_.take());
            lexer_.expect("=");
            binary();
            lexer_.expect("in");
            steps_.push_back({Step::bind, names.back(), 1});
        }
        binary();
        for (const Token& name : names) steps_.push_back({Step::unbind, name, 1});
    }

    void named(const Token& name) {
        if (lexer_.peek().is(".")) {
            member(name);
        } else if (lexer_.peek().is("(")) {
            call(name);
        } else {
            steps_.push_back({Step::name, name});
        }
    }

    /// `r.x`, or `photo.extent(0)`.
    void member(const Token& name) {
        const Token method = lexer_.peek_second();
        const Token joined = lexer_.take_member(name);
        if (!lexer_.peek().is("(")) {
            steps_.push_back({Step::name, joined});
            return;
        }
        steps_.push_back({Step::owner, name});
        const int count = arguments();
        steps_.push_back({Step::shape, method, count + 1});
    }

    void call(const Token& name) {
        const size_t first = steps_.size();
        bool starts_with_name = false;
        int count = 0;
        lexer_.list("(", ")", [&] {
            binary();
            if (count++ == 0)
                starts_with_name = steps_.size() == first + 1 && steps_[first].kind == Step::name;
        });
        // Each argument of a `min` or a `select` adds to its depth.
        if (count > max_definition_depth) {
            fail(lexer_.where(name), "a call has at most {} arguments", max_definition_depth);
        }
        if (!lexer_.peek().is("(")) {
            steps_.push_back({Step::call, name, count});
            return;
        }
        if (!starts_with_name) {
            lexer_.unexpected("an operator",
                              "a second `(` follows only a boundary condition on the name of an "
                              "input or stage, as in repeat_edge(photo)(x, y)");
        }
        steps_[first].kind = Step::array;
        const int coordinates = arguments();
        steps_.push_back({Step::boundary, name, count + coordinates, coordinates});
    }

    int arguments(std::string_view open = "(", std::string_view close = ")") {
        int count = 0;
        lexer_.list(open, close, [&] {
            binary();
            ++count;
        });
        return count;
    }

    Lexer& lexer_;
    Syntax steps_;
    int nesting_ = 0;
};

}  // namespace

void refuse_depth(const SourceLocation& where) {
    fail(where,
         "the expression is more than {} operations deep\n"
         "  split it into stages, or group a long sum with brackets",
         max_definition_depth);
}

Syntax parse_expression(Lexer& lexer) {
    return ExpressionParser(lexer).parse();
}

}  // namespace tilewright::core
