#include "text/build_expression.h"

#include "program/typing.h"
#include "support/error.h"
#include "text/number.h"
#include "text/spelling.h"

namespace tilewright::core {
namespace {

constexpr Word<int> extent_words[] = {{"width", 0}, {"height", 1}, {"channels", 2}};

/// What a step leaves. With neither field it is a name that only its user can interpret: an array,
/// a type, `_`, or a mistake.
struct Value {
    const Token* token = nullptr;
    Expr expr = {};
    std::optional<Number> number = {};

    bool is_unresolved() const { return !expr && !number; }
};

using Values = std::span<const Value>;

class Builder {
public:
    Builder(const Scope& scope, std::span<const Token> axes) : scope_(scope) {
        for (const Token& axis : axes) {
            locals_[axis.name].push_back({&axis, {&axis, variable(axis.name, Int(32))}});
        }
    }

    Value run(const Syntax& syntax) {
        std::vector<Value> stack;
        for (const Step& step : syntax) {
            Value result = apply_step(step, Values(stack).last(step.count));
            if (result.expr && result.expr->depth > max_definition_depth) {
                refuse_depth(scope_.where(step.token));
            }
            stack.resize(stack.size() - step.count);
            if (step.kind != Step::bind) stack.push_back(std::move(result));
        }
        return resolved(stack.back());
    }

    Typed typed(const Value& value) const {
        if (!resolved(value).number) return {value.expr};
        return {constant(bare_value(*value.number, where(value))), true};
    }

    Expr size(const Value& value, std::string_view role) const {
        if (value.number) return of_type(value, Int(32));
        const std::optional<Expr> converted = convert_losslessly(Int(32), typed(value));
        if (!converted || value.expr->type.is_float()) {
            fail(where(value),
                 "{} is {}, but must be an integer that fits i32\n  cast it with i32(...)", role,
                 value.expr->type.to_string());
        }
        return *converted;
    }

    /// A number takes `type`; anything else must have it.
    Expr of_type(const Value& value, Type type) const {
        if (resolved(value).number)
            return constant(fitted_value(*value.number, type, where(value)));
        if (value.expr->type != type) {
            fail(where(value), "this value is {}, but must be {}\n  cast it with {}(...)",
                 value.expr->type.to_string(), type.to_string(), type.to_string());
        }
        return value.expr;
    }

private:
    struct Local {
        const Token* name;
        Value value;
    };

    SourceLocation where(const Value& value) const { return scope_.where(*value.token); }

    Value apply_step(const Step& step, Values args) {
        const Token& token = step.token;
        switch (step.kind) {
        case Step::number: return {&token, {}, read_number(token.text, scope_.where(token))};
        case Step::name: return look_up(token);
        case Step::array: return {&token};
        case Step::unary: return unary(token, args[0]);
        case Step::binary: {
            const std::vector<Typed> sides = typed(args);
            return {&token, binary_operator(token.text, sides[0], sides[1], scope_.where(token))};
        }
        case Step::call: return call(token, args);
        case Step::boundary:
            return {&token, boundary(token, args.first(args.size() - step.coordinates),
                                     args.last(step.coordinates))};
        case Step::shape: return {&token, shape(token, *args[0].token, args.subspan(1))};
        case Step::bind: locals_[token.name].push_back({&token, resolved(args[0])}); return {};
        case Step::unbind: {
            Value body = resolved(args[0]);
            locals_[token.name].pop_back();
            return body;
        }
        }
        bug("an unknown step");
    }

    Value unary(const Token& sign, const Value& value) const {
        if (!sign.is("-") || !value.number) {
            return {&sign, unary_operator(sign.text, typed(value), scope_.where(sign))};
        }
        Number negated = *value.number;
        negated.negative = !negated.negative;
        return {&sign, {}, negated};
    }

    Value look_up(const Token& name) const {
        if (const auto found = locals_.find(name.name); found != locals_.end()) {
            const std::vector<Local>& shadowed = found->second;
            const auto local = std::find_if(
                shadowed.rbegin(), shadowed.rend(),
                [&](const Local& candidate) { return refers_to(name, *candidate.name); });
            if (local != shadowed.rend()) return {&name, local->value.expr, local->value.number};
        }
        if (const Declaration* parameter = scope_.find(name, {Declaration::parameter})) {
            return {&name, variable(name.name, scope_.program.parameters[parameter->index].type)};
        }
        if (name.is("true") || name.is("false"))
            return {&name, int_constant(Bool(), name.is("true") ? 1 : 0)};
        if (name.is("inf")) return {&name, {}, Number{.kind = Number::infinity, .text = name.text}};
        if (name.is("nan")) return {&name, {}, Number{.kind = Number::nan, .text = name.text}};
        return {&name};
    }

    Value resolved(const Value& value) const {
        if (value.is_unresolved()) refuse_value(*value.token);
        return value;
    }

    [[noreturn]] void refuse_value(const Token& name) const {
        if (scope_.find(name, {Declaration::input, Declaration::stage})) {
            fail(scope_.where(name), "`{}` is an array, so it needs coordinates\n  write {}(...)",
                 name.name, name.text);
        }
        std::vector<std::string> visible;
        for (const auto& [symbol, shadowed] : locals_) {
            if (!shadowed.empty()) visible.emplace_back(shadowed.back().name->text);
        }
        std::ranges::sort(visible);
        scope_.refuse(name, "an axis, a parameter or a let", {Declaration::parameter},
                      std::move(visible));
    }

    /// Beside an f64, a float is read as an f64, so that it keeps its digits.
    std::vector<Typed> typed(Values values) const {
        const bool has_double = std::ranges::any_of(
            values, [](const Value& value) { return value.expr && value.expr->type == Float(64); });
        std::vector<Typed> result;
        for (const Value& value : values) {
            if (has_double && value.number && value.number->kind != Number::integer) {
                result.push_back(
                    {constant(cast_value(*value.number, Float(64), where(value))), true});
            } else {
                result.push_back(typed(value));
            }
        }
        return result;
    }

    void check_count(const Token& function, Values args, size_t count) const {
        if (args.size() == count) return;
        fail(scope_.where(function), "`{}` takes {} argument{}, not {}", function.name, count,
             count == 1 ? "" : "s", args.size());
    }

    Value call(const Token& name, Values args) const {
        const SourceLocation place = scope_.where(name);
        if (const Declaration* found =
                scope_.find(name, {Declaration::input, Declaration::stage})) {
            const Array& array = scope_.array(*found);
            return {&name, read_array(array.name, array.type, array.rank(), typed(args), place)};
        }
        if (const auto type = meaning_of(type_words, name.text)) {
            check_count(name, args, 1);
            if (args[0].number)
                return {&name, constant(cast_value(*args[0].number, *type, where(args[0])))};
            return {&name, convert(*type, typed(args[0]).expr, place)};
        }
        if (name.is("nan")) return {&name, {}, nan_with_significand(name, args)};
        if (name.is("reinterpret")) return {&name, reinterpret(name, args)};
        if (is_builtin(name.text)) return {&name, call_builtin(name.text, typed(args), place)};
        if (meaning_of(boundary_words, name.text)) {
            fail(place, "`{}` gives an array, so it needs coordinates\n  write {}(...)(x, y)",
                 name.name, name.name);
        }
        scope_.refuse(name, "an input, a stage or a built-in function",
                      {Declaration::input, Declaration::stage});
    }

    Number nan_with_significand(const Token& name, Values args) const {
        check_count(name, args, 1);
        const std::optional<Number>& bits = args[0].number;
        if (!bits || bits->kind != Number::integer || bits->negative) {
            fail(where(args[0]), "`nan` takes the bits of a significand, as in nan(0x1)");
        }
        return {.kind = Number::nan, .magnitude = bits->magnitude, .text = name.text};
    }

    Expr reinterpret(const Token& name, Values args) const {
        check_count(name, args, 2);
        const auto type = meaning_of(type_words, args[0].token->text);
        if (!type || !args[0].is_unresolved()) {
            fail(where(args[0]), "`reinterpret` takes a type first, as in reinterpret(u32, value)");
        }
        return reinterpret_bits(*type, typed(args[1]).expr, scope_.where(name));
    }

    static Span span_of(const Array& input, int dimension) {
        return {input_shape(Op::InputMin, input.name, dimension),
                input_shape(Op::InputExtent, input.name, dimension)};
    }

    Expr shape(const Token& method, const Token& array, Values args) const {
        const Array& input = scope_.array(scope_.require(array, {Declaration::input}));
        const SourceLocation place = scope_.where(method);
        std::optional<int64_t> dimension = meaning_of(extent_words, method.text);
        if (dimension) {
            check_count(method, args, 0);
        } else if (method.is("min") || method.is("max") || method.is("extent")) {
            check_count(method, args, 1);
            dimension = as_int(typed(args[0]).expr);
            if (!dimension)
                fail(where(args[0]), "a dimension is a constant integer, counted from 0");
        } else {
            fail(place, "an input has no `{}`{}", method.name,
                 suggest(method.name.str(),
                         {"min", "max", "extent", "width", "height", "channels"}));
        }
        if (*dimension < 0 || *dimension >= input.rank()) {
            fail(place, "`{}` has no dimension {}: it has {}, counted from 0", input.name,
                 *dimension, input.rank());
        }
        const Span span = span_of(input, static_cast<int>(*dimension));
        if (!method.is("max")) return method.is("min") ? span.min : span.extent;
        const Expr past = binary_operator("+", {span.min}, {span.extent}, place);
        return binary_operator("-", {past}, {int_constant(Int(32), 1)}, place);
    }

    std::vector<std::optional<Span>> spans(const Token& name, const Declaration& source,
                                           Values bounds) const {
        const Array& array = scope_.array(source);
        std::vector<std::optional<Span>> result;
        if (bounds.empty() && source.kind == Declaration::input) {
            result.reserve(array.rank());
            for (int d = 0; d < array.rank(); ++d) result.emplace_back(span_of(array, d));
            return result;
        }
        if (bounds.size() != 2 * array.axes.size()) {
            fail(scope_.where(name),
                 "`{}` needs {} bounds for `{}`, not {}\n  give a min and an extent for each "
                 "dimension, or `_, _` to pass one through",
                 name.name, 2 * array.rank(), array.name, bounds.size());
        }
        const auto is_blank = [](const Value& value) {
            return value.is_unresolved() && value.token->is("_");
        };
        for (size_t i = 0; i < bounds.size(); i += 2) {
            if (is_blank(bounds[i]) != is_blank(bounds[i + 1])) {
                fail(where(bounds[i]),
                     "give both the min and the extent of a dimension, or `_, _`");
            }
            result.emplace_back();
            if (!is_blank(bounds[i]))
                result.back() = Span{size(bounds[i], "a min"), size(bounds[i + 1], "an extent")};
        }
        return result;
    }

    Expr boundary(const Token& name, Values args, Values coordinates) const {
        const SourceLocation place = scope_.where(name);
        const auto kind = meaning_of(boundary_words, name.text);
        if (!kind) {
            fail(place, "`{}` is not a boundary condition{}", name.name,
                 suggest(name.name.str(), all_words(boundary_words)));
        }
        const Declaration& source =
            scope_.require(*args[0].token, {Declaration::input, Declaration::stage});
        const Array& array = scope_.array(source);
        Values bounds = args.subspan(1);
        Expr exterior;
        if (kind == Boundary::constant_exterior) {
            if (bounds.empty()) {
                fail(
                    place,
                    "`constant_exterior` needs the value outside\n  write constant_exterior({}, 0)",
                    source.name.text);
            }
            exterior = of_type(bounds[0], array.type);
            bounds = bounds.subspan(1);
        }
        const Expr plain =
            read_array(array.name, array.type, array.rank(), typed(coordinates), place);
        const auto read = [&](std::vector<Expr> inside) {
            return with_args(plain, std::move(inside));
        };
        return read_with_boundary(*kind, read, plain->args, spans(name, source, bounds), exterior);
    }

    const Scope& scope_;
    /// Axes and lets; of several with one name, the innermost is last.
    std::unordered_map<Symbol, std::vector<Local>> locals_;
};

}  // namespace

Expr build_expression(const Syntax& syntax, const Scope& scope, std::span<const Token> axes) {
    Builder builder(scope, axes);
    return builder.typed(builder.run(syntax)).expr;
}

Expr build_size(const Syntax& syntax, const Scope& scope, std::string_view role) {
    Builder builder(scope, {});
    const Expr size = builder.size(builder.run(syntax), role);
    if (size->reads_memory) {
        fail(scope.where(syntax.back().token),
             "{} cannot read an array\n  use constants, parameters and the shapes of inputs", role);
    }
    return size;
}

Scalar build_constant(const Syntax& syntax, const Scope& scope, Type type) {
    // Without the file's names, `inf` and `true` mean what they always do.
    const SourceLocation start = scope.where(syntax.front().token);
    const Scope nameless(start.file);
    const auto is_plain = [](const Step& step) {
        const std::string_view text = step.token.text;
        return step.kind == Step::number || text == "-" || text == "true" || text == "false" ||
               text == "inf" || text == "nan";
    };
    Builder builder(nameless, {});
    const Expr value =
        std::ranges::all_of(syntax, is_plain) ? builder.of_type(builder.run(syntax), type) : Expr();
    if (!value || !is_const(value)) fail(start, "expected a plain number, `true` or `false`");
    return value->value();
}

}  // namespace tilewright::core
