#include <cerrno>
#include <cstdio>
#include <system_error>

#include "program/validate.h"
#include "support/error.h"
#include "text/build_expression.h"
#include "text/build_stages.h"
#include "text/parse_directives.h"
#include "text/spelling.h"
#include "text/text.h"

namespace tilewright::core {
namespace {

// An estimate or a bound may stand above what it describes, so these wait for the end of the
// definitions.

struct AxisEstimate {
    Token array;
    Token axis;
    Estimate estimate;
};

struct ParameterEstimate {
    Token parameter;
    Syntax value;
};

struct AxisBound {
    Token stage;
    Token axis;
    Syntax first;
    Syntax last;
};

class ProgramParser {
public:
    ProgramParser(std::string_view text, const std::string& file)
        : lexer_(text, file), scope_(file) {}

    Source parse() && {
        while (lexer_.peek().kind != Token::end && !accept_schedule()) {
            statement();
            lexer_.expect_line_end();
        }
        build_stages(scope_, definitions_);
        for (const AxisEstimate& estimate : axis_estimates_) attach(estimate);
        for (const ParameterEstimate& estimate : parameter_estimates_) attach(estimate);
        for (const AxisBound& bound : bounds_) attach(bound);
        if (std::ranges::none_of(scope_.program.stages, &Stage::is_output)) {
            fail({lexer_.file()},
                 "the program has no output\n  mark one stage, as in `output result(x, y) = ...`");
        }
        return {validate(scope_.program), parse_directives(lexer_, scope_)};
    }

private:
    bool accept_schedule() {
        return lexer_.peek().is("schedule") && !lexer_.peek_second().is("(") &&
               lexer_.accept("schedule");
    }

    /// A word is a keyword only before a name, so `output(x) = 0` defines a stage.
    void statement() {
        const Token first = lexer_.expect_name(
            "a definition, `input`, `param`, `output`, `estimate`, `bound` or `schedule`");
        if (lexer_.peek().is("(")) {
            stage(first, false);
        } else if (first.is("input")) {
            input(lexer_.expect_name("the name of the input"));
        } else if (first.is("param")) {
            parameter(lexer_.expect_name("the name of the parameter"));
        } else if (first.is("output")) {
            stage(lexer_.expect_name("the name of the output"), true);
        } else if (first.is("estimate")) {
            estimate(lexer_.expect_name("the name of an input, a stage or a parameter"));
        } else if (first.is("bound")) {
            bound(lexer_.expect_name("the name of a stage"));
        } else if (lexer_.peek().is(".")) {
            fail(lexer_.where(first), "a directive must follow the line `schedule`");
        } else if (lexer_.peek().is_name() || lexer_.peek().starts_line) {
            fail(lexer_.where(first), "`{}` does not start a statement{}", first.name,
                 suggest(first.name.str(),
                         {"input", "param", "output", "estimate", "bound", "schedule"}));
        } else {
            lexer_.unexpected("`(`",
                              fmt::format("a stage is defined as {}(x, y) = ...", first.text));
        }
    }

    Type type() {
        const Token word = lexer_.expect_name("a type");
        if (const auto known = meaning_of(type_words, word.text)) return *known;
        fail(lexer_.where(word), "`{}` is not a type{}", word.name,
             suggest("", all_words(type_words)));
    }

    std::vector<Token> axes(std::string_view open, std::string_view close) {
        std::vector<Token> names;
        lexer_.list(open, close, [&] {
            names.push_back(lexer_.expect_name("the name of an axis"));
            if (names.size() > max_rank) {
                fail(lexer_.where(names.back()), "an array has at most {} dimensions", max_rank);
            }
        });
        return names;
    }

    Array array(const Token& name, Type type, const std::vector<Token>& axes) const {
        Array result{name.name, type, {}, {}, lexer_.where(name)};
        for (const Token& axis : axes) result.axes.push_back(axis.name);
        result.estimates.resize(axes.size());
        return result;
    }

    void input(const Token& name) {
        scope_.declare({Declaration::input, scope_.program.inputs.size(), name});
        lexer_.expect(":");
        const Type element = type();
        scope_.program.inputs.push_back(array(name, element, axes("[", "]")));
    }

    void parameter(const Token& name) {
        scope_.declare({Declaration::parameter, scope_.program.parameters.size(), name});
        lexer_.expect(":");
        Parameter result{name.name, type(), {}, {}, lexer_.where(name)};
        if (lexer_.accept("=")) {
            result.default_value = build_constant(parse_expression(lexer_), scope_, result.type);
        }
        scope_.program.parameters.push_back(std::move(result));
    }

    void stage(const Token& name, bool is_output) {
        std::vector<Token> names = axes("(", ")");
        lexer_.expect("=");
        scope_.declare({Declaration::stage, scope_.program.stages.size(), name});
        scope_.program.stages.push_back({array(name, {}, names), {}, is_output});
        definitions_.push_back({std::move(names), parse_expression(lexer_)});
    }

    void estimate(const Token& name) {
        if (lexer_.accept("=")) {
            parameter_estimates_.push_back({name, parse_expression(lexer_)});
            return;
        }
        lexer_.list("(", ")", [&] {
            const Token axis = lexer_.expect_name("an axis, as in `x: 0..99`");
            lexer_.expect(":");
            axis_estimates_.push_back({name, axis, range()});
        });
    }

    void bound(const Token& name) {
        lexer_.list("(", ")", [&] {
            const Token axis = lexer_.expect_name("an axis, as in `c: 0..2`");
            lexer_.expect(":");
            Syntax first = parse_expression(lexer_);
            lexer_.expect("..");
            bounds_.push_back({name, axis, std::move(first), parse_expression(lexer_)});
        });
    }

    Estimate range() {
        const SourceLocation where = lexer_.where(lexer_.peek());
        const Wide first = build_constant(parse_expression(lexer_), scope_, Int(32)).as_int();
        lexer_.expect("..");
        const Wide last = build_constant(parse_expression(lexer_), scope_, Int(64)).as_int();
        const Wide extent = last - first + 1;
        if (extent < 0)
            fail(where, "the range {}..{} runs backwards\n  write first..last", first, last);
        if (extent > range_of(Int(32)).hi) fail(where, "the extent {} does not fit i32", extent);
        return {static_cast<int>(first), static_cast<int>(extent)};
    }

    void attach(const AxisEstimate& line) {
        const Declaration& found =
            scope_.require(line.array, {Declaration::input, Declaration::stage});
        Array& target = found.kind == Declaration::input ? scope_.program.inputs[found.index]
                                                         : scope_.program.stages[found.index];
        set_once(target.estimates[dimension(target, line.axis)], line.estimate, line.axis);
    }

    void attach(const AxisBound& line) {
        Stage& target =
            scope_.program.stages[scope_.require(line.stage, {Declaration::stage}).index];
        const Bound bound{build_size(line.first, scope_, "a bound"),
                          build_size(line.last, scope_, "a bound"), lexer_.where(line.axis)};
        if (!target.bounds.emplace(dimension(target, line.axis), bound).second) {
            fail(bound.where, "`{}` already has a bound\n  remove one of the two", line.axis.name);
        }
    }

    int dimension(const Array& array, const Token& axis) const {
        const auto found = std::ranges::find(array.axes, axis.name);
        if (found == array.axes.end()) {
            std::vector<std::string> choices(array.axes.size());
            std::ranges::transform(array.axes, choices.begin(), spell);
            fail(lexer_.where(axis), "`{}` has no axis `{}`{}", array.name, axis.name,
                 suggest(axis.name.str(), choices));
        }
        return static_cast<int>(found - array.axes.begin());
    }

    void attach(const ParameterEstimate& line) {
        Parameter& target =
            scope_.program
                .parameters[scope_.require(line.parameter, {Declaration::parameter}).index];
        set_once(target.estimate, build_constant(line.value, scope_, target.type), line.parameter);
    }

    template <typename T>
    void set_once(std::optional<T>& slot, const T& estimate, const Token& name) const {
        if (slot)
            fail(lexer_.where(name), "`{}` already has an estimate\n  remove one of the two",
                 name.name);
        slot = estimate;
    }

    Lexer lexer_;
    Scope scope_;
    std::vector<Definition> definitions_;
    std::vector<AxisEstimate> axis_estimates_;
    std::vector<ParameterEstimate> parameter_estimates_;
    std::vector<AxisBound> bounds_;
};

}  // namespace

Source parse_text(std::string_view text, const std::string& file) {
    return ProgramParser(text, file).parse();
}

Source parse_file(const std::string& path) {
    // One byte past the limit is enough to refuse a file, however long it is.
    std::string text(max_text_bytes + 1, '\0');
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"),
                                                               std::fclose);
    if (file) text.resize(std::fread(text.data(), 1, text.size(), file.get()));
    if (!file || std::ferror(file.get()) != 0) {
        const std::string cause = std::generic_category().message(errno);
        fail_run({path}, "cannot read the program: {}", cause);
    }
    return parse_text(text, path);
}

}  // namespace tilewright::core
