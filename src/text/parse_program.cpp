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

// A statement may stand above what it mentions, so these wait for the end of the definitions.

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

struct Constraint {
    Token buffer;
    Token field;
    Syntax dimension;
    Syntax value;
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
        for (size_t i = 0; i < outputs_.size(); ++i) mark_output(outputs_[i], static_cast<int>(i));
        for (size_t i = 0; i < domain_ends_.size(); ++i) build_domain(i);
        build_stages(scope_, texts_);
        for (const AxisEstimate& estimate : axis_estimates_) attach(estimate);
        for (const ParameterEstimate& estimate : parameter_estimates_) attach(estimate);
        for (const AxisBound& bound : bounds_) attach(bound);
        for (const Constraint& constraint : constraints_) attach(constraint);
        for (const std::vector<Syntax>& operands : requirements_) {
            scope_.program.requirements.push_back(build_requirement(operands, scope_));
        }
        if (outputs_.empty()) {
            fail({lexer_.file()},
                 "the program has no output\n  mark one stage, as in `output result(x, y) = ...`");
        }
        Source source{validate(scope_.program), {}};
        parse_schedule(lexer_, scope_, source);
        return source;
    }

private:
    bool accept_schedule() {
        return lexer_.peek().is("schedule") && !lexer_.peek_second().is("(") &&
               lexer_.accept("schedule");
    }

    /// A word is a keyword only before a name, so `output(x) = 0` defines a stage.
    void statement() {
        if (lexer_.accept_keyword("require")) {
            requirements_.push_back(expressions());
            return;
        }
        const Token first =
            lexer_.expect_name("a definition, or a word such as `input` or `output`");
        if (first.is("autoschedule") && lexer_.peek().is("(") && !lexer_.assignment_ahead()) {
            fail(lexer_.where(first), "`autoschedule()` must follow the line `schedule`");
        } else if (lexer_.peek().is("(")) {
            definition(first);
        } else if (first.is("input")) {
            input(lexer_.expect_name("the name of the input"));
        } else if (first.is("constant") && !lexer_.peek().is(".")) {
            if (!lexer_.accept("input"))
                lexer_.unexpected("`input`", "write it as `constant input weights: f32[x, y]`");
            input(lexer_.expect_name("the name of the input"));
            scope_.program.inputs.back().is_constant = true;
        } else if (first.is("param")) {
            parameter(lexer_.expect_name("the name of the parameter"));
        } else if (first.is("output")) {
            outputs();
        } else if (first.is("rdom")) {
            domain(lexer_.expect_name("the name of the domain"));
        } else if (first.is("constrain")) {
            constraint(lexer_.expect_name("the name of an input or an output"));
        } else if (first.is("estimate")) {
            estimate(lexer_.expect_name("the name of an input, a stage or a parameter"));
        } else if (first.is("bound")) {
            bound(lexer_.expect_name("the name of a stage"));
        } else if (lexer_.peek().is(".")) {
            fail(lexer_.where(first), "a directive must follow the line `schedule`");
        } else if (lexer_.peek().is_name() || lexer_.peek().starts_line) {
            fail(lexer_.where(first), "`{}` does not start a statement{}", first.name,
                 suggest(first.name.str(),
                         {"input", "constant", "param", "output", "rdom", "estimate", "bound",
                          "constrain", "require", "schedule"}));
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

    std::vector<Syntax> expressions() {
        std::vector<Syntax> all = {parse_expression(lexer_)};
        while (lexer_.accept(",")) all.push_back(parse_expression(lexer_));
        return all;
    }

    std::vector<Syntax> bracketed() {
        std::vector<Syntax> all;
        lexer_.list("(", ")", [&] { all.push_back(parse_expression(lexer_)); });
        return all;
    }

    std::vector<Syntax> conditions() {
        return lexer_.accept_keyword("where") ? expressions() : std::vector<Syntax>();
    }

    void outputs() {
        do {
            outputs_.push_back(lexer_.expect_name("the name of the output"));
            if (lexer_.peek().is("(")) return stage(outputs_.back());
        } while (lexer_.accept(","));
    }

    void definition(const Token& name) {
        const Declaration* earlier = scope_.find(name, {Declaration::stage});
        if (earlier) {
            texts_[earlier->index].updates.push_back(update(name));
        } else {
            stage(name);
        }
    }

    void stage(const Token& name) {
        if (scope_.program.stages.size() == max_stages) {
            fail(lexer_.where(name),
                 "`{}` is stage {}, and the limit is {}\n"
                 "  split the program into several, or repeat stages with `iterate`",
                 name.name, max_stages + 1, max_stages);
        }
        scope_.declare({Declaration::stage, scope_.program.stages.size(), name});
        if (const auto sign = lexer_.assignment_ahead(); sign && !sign->is("=")) {
            fail(lexer_.where(*sign),
                 "`{}` has no value to update yet\n  define it above, as in {}(x) = 0", name.name,
                 name.text);
        }
        std::vector<Token> names = axes("(", ")");
        lexer_.expect("=");
        scope_.program.stages.push_back({array(name, {}, names), {}});
        texts_.push_back({name, std::move(names), parse_expression(lexer_)});
    }

    UpdateText update(const Token& name) {
        const bool has_sign = lexer_.assignment_ahead().has_value();
        UpdateText text{name, bracketed()};
        if (!has_sign) lexer_.unexpected("`=`, `+=`, `-=`, `*=` or `/=`");
        text.sign = lexer_.take();
        text.value = parse_expression(lexer_);
        if (lexer_.accept_keyword("for")) own_domain(text);
        text.conditions = conditions();
        return text;
    }

    void own_domain(UpdateText& text) {
        do {
            Token name = lexer_.expect_name("a domain, or a variable as in `k(0, 10)`");
            if (lexer_.peek().is(".")) name = lexer_.take_member(name);
            if (text.axes.empty() && !lexer_.peek().is("(")) {
                text.domain = name;
                return;
            }
            std::vector<Syntax> ends = bracketed();
            if (ends.size() != 2) {
                fail(lexer_.where(name), "`{}` needs a min and an extent, as in {}(0, 10)",
                     name.name, name.text);
            }
            text.axes.push_back({name, std::move(ends[0]), std::move(ends[1])});
        } while (lexer_.accept(","));
    }

    void domain(const Token& name) {
        scope_.declare({Declaration::domain, scope_.domains.size(), name});
        domain_ends_.push_back(bracketed());
        scope_.domains.push_back({name, {}, conditions()});
    }

    void constraint(const Token& name) {
        lexer_.expect(".");
        const Token field = lexer_.expect_name("`min`, `extent` or `stride`");
        lexer_.expect("(");
        Syntax dimension = parse_expression(lexer_);
        lexer_.expect(")");
        lexer_.expect("=");
        constraints_.push_back({name, field, std::move(dimension), parse_expression(lexer_)});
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

    void mark_output(const Token& name, int position) {
        Stage& stage = scope_.program.stages[scope_.require(name, {Declaration::stage}).index];
        if (stage.is_output)
            fail(lexer_.where(name), "`{}` is already an output\n  list it once", name.name);
        stage.is_output = true;
        stage.output_position = position;
    }

    void build_domain(size_t index) {
        const std::vector<Syntax>& ends = domain_ends_[index];
        const auto add = [&](const Expr& min, const Expr& extent) {
            ReductionAxis& axis = scope_.add_axis(index);
            axis.min = min;
            axis.extent = extent;
        };
        if (ends.size() == 1 && is_just(ends[0], Step::name) &&
            scope_.find(ends[0][0].token, {Declaration::input, Declaration::stage})) {
            const Array& buffer = scope_.array(scope_.require_buffer(ends[0][0].token));
            for (int d = 0; d < buffer.rank(); ++d) {
                add(input_shape(Op::InputMin, buffer.name, d),
                    input_shape(Op::InputExtent, buffer.name, d));
            }
        } else if (ends.size() % 2 == 0) {
            for (size_t i = 0; i < ends.size(); i += 2) {
                const Expr min = build_size(ends[i], scope_, "a min");
                add(min, build_size(ends[i + 1], scope_, "an extent"));
            }
        }
        if (!scope_.domains[index].axes.empty()) return;
        fail(lexer_.where(scope_.domains[index].name),
             "a domain needs a min and an extent for each dimension, or the name of a buffer\n"
             "  write rdom r(0, 10, -1, 3) or rdom r(photo)");
    }

    void attach(const Constraint& line) {
        Array& target = scope_.array(scope_.require_buffer(line.buffer));
        const SourceLocation where = lexer_.where(line.field);
        const std::optional<Op> field = meaning_of(shape_words, line.field.text);
        if (!field) {
            fail(where, "`{}` cannot be constrained{}", line.field.name,
                 suggest("", all_words(shape_words)));
        }
        const Wide d = build_constant(line.dimension, scope_, Int(32)).as_int();
        if (d < 0 || d >= target.rank()) {
            fail(where, "`{}` has no dimension {}: it has {}, counted from 0", target.name, d,
                 target.rank());
        }
        for (const ShapeConstraint& other : target.constraints) {
            if (other.field != field || other.dimension != d) continue;
            fail(where, "this is already constrained, at {}\n  remove one of the two",
                 other.where.to_string());
        }
        const bool varies = field == Op::InputStride && is_just(line.value, Step::name) &&
                            line.value[0].token.is("_");
        target.constraints.push_back(
            {*field, static_cast<int>(d),
             varies ? Expr() : build_size(line.value, scope_, "a constraint"), where});
    }

    void attach(const AxisEstimate& line) {
        Array& target =
            scope_.array(scope_.require(line.array, {Declaration::input, Declaration::stage}));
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
    std::vector<StageText> texts_;
    std::vector<Token> outputs_;
    std::vector<std::vector<Syntax>> domain_ends_;
    std::vector<Constraint> constraints_;
    std::vector<std::vector<Syntax>> requirements_;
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
