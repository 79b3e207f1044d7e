// Calls of the functions that the language provides.
#include "ir/walk.h"
#include "support/error.h"
#include "text/builder.h"
#include "text/spelling.h"

namespace tilewright::core {
namespace {

/// The number of `{}` in a message, or nothing if a brace stands alone.
std::optional<size_t> count_places(std::string_view text) {
    size_t places = 0;
    for (size_t i = 0; (i = text.find_first_of("{}", i)) != std::string_view::npos; i += 2) {
        const std::string_view pair = text.substr(i, 2);
        if (pair != "{}" && pair != "{{" && pair != "}}") return std::nullopt;
        if (pair == "{}") ++places;
    }
    return places;
}

}  // namespace

void SyntaxBuilder::check_count(const Token& function, StackValues args, size_t count) const {
    if (args.size() == count) return;
    fail(scope_.where(function), "`{}` takes {} argument{}, not {}", function.name, count,
         count == 1 ? "" : "s", args.size());
}

StackValue SyntaxBuilder::call(const Token& name, StackValues args) const {
    const SourceLocation place = scope_.where(name);
    if (const Declaration* found = scope_.find(name, {Declaration::input, Declaration::stage})) {
        return read(name, *found, args);
    }
    if (const auto type = meaning_of(type_words, name.text)) {
        check_count(name, args, 1);
        if (args[0].number)
            return {&name, constant(cast_value(*args[0].number, *type, where(args[0])))};
        return {&name, convert(*type, typed(args[0]).expr, place)};
    }
    if (name.is("iterate")) {
        fail(place,
             "`iterate` must be all of a stage's first definition\n"
             "  write `last(x, y) = iterate(step, n)`, and read `last`");
    }
    if (name.is("nan")) return {&name, {}, nan_with_significand(name, args)};
    if (name.is("undef")) return {&name, undef(type_argument(name, args, 1), place)};
    if (name.is("reinterpret")) {
        const Type type = type_argument(name, args, 2);
        return {&name, reinterpret_bits(type, typed(args[1]).expr, place)};
    }
    if (name.is("select") || name.is("mux")) return choose(name, args);
    if (is_effect_word(name.text)) return {&name, call_effect(name, args)};
    if (is_random_word(name.text)) return {&name, random(name, args)};
    if (is_inline_reduction(name.text)) return reduce(name, args);
    if (is_builtin(name.text)) return {&name, call_builtin(name.text, typed(args), place)};
    if (meaning_of(boundary_words, name.text)) {
        fail(place, "`{}` gives an array, so it needs coordinates\n  write {}(...)(x, y)",
             name.name, name.name);
    }
    scope_.refuse(name, "an input, a stage or a built-in function",
                  {Declaration::input, Declaration::stage});
}

/// Chooses between tuples one component at a time. A single value serves for every component.
StackValue SyntaxBuilder::choose(const Token& name, StackValues args) const {
    size_t width = 1;
    for (const StackValue& arg : args) width = std::max(width, arg.parts.size());
    std::vector<StackValue> parts;
    while (parts.size() < width) {
        std::vector<StackValue> slice;
        for (const StackValue& arg : args) {
            if (!arg.parts.empty() && arg.parts.size() != width) {
                fail(where(arg), "this tuple has {} components, but another has {}",
                     arg.parts.size(), width);
            }
            slice.push_back(arg.parts.empty() ? arg : arg.parts[parts.size()]);
        }
        parts.push_back({&name, call_builtin(name.text, typed(slice), scope_.where(name))});
    }
    return tuple_of(name, std::move(parts));
}

Number SyntaxBuilder::nan_with_significand(const Token& name, StackValues args) const {
    check_count(name, args, 1);
    const std::optional<Number>& bits = args[0].number;
    if (!bits || bits->kind != Number::integer || bits->negative) {
        fail(where(args[0]), "`nan` takes the bits of a significand, as in nan(0x1)");
    }
    return {.kind = Number::nan, .magnitude = bits->magnitude, .text = name.text};
}

Type SyntaxBuilder::type_argument(const Token& function, StackValues args, size_t count) const {
    check_count(function, args, count);
    const auto type = meaning_of(type_words, args[0].token->text);
    if (!type || !args[0].is_unresolved()) {
        fail(where(args[0]), "`{0}` takes a type first, as in {0}(u32{1})", function.name,
             count == 1 ? "" : ", value");
    }
    return *type;
}

Expr SyntaxBuilder::effect(Op op, const Expr& value, const StackValue& condition,
                           StackValues message) const {
    std::vector<Expr> args = {value, this->condition(condition)};
    if (message.empty()) {
        if (op == Op::Print) args.push_back(value);
        return named(op, value->type, Symbol(op == Op::Print ? "{}" : ""), std::move(args));
    }
    if (!message[0].is_string()) {
        fail(where(message[0]),
             "expected a message in quotes, with `{{}}` for each value after it");
    }
    const Symbol text = message[0].token->name;
    if (count_places(text.str()) != message.size() - 1) {
        fail(where(message[0]),
             "this message needs one `{{}}` for each of the {} values after it\n"
             "  for a brace itself, write `{{{{` or `}}}}`",
             message.size() - 1);
    }
    for (const StackValue& shown : message.subspan(1)) args.push_back(stand_alone(typed(shown)));
    return named(op, value->type, text, std::move(args));
}

Expr SyntaxBuilder::call_effect(const Token& name, StackValues args) const {
    const size_t position = name.is("print") ? 0 : 1;
    if (args.size() <= position) {
        fail(scope_.where(name), "too few arguments\n  write {}({}value[, \"message\", ...])",
             name.name, position == 0 ? "" : "condition, ");
    }
    const StackValue always{&name, int_constant(Bool(), 1)};
    return effect(name.is("require") ? Op::Require : Op::Print, stand_alone(typed(args[position])),
                  position == 0 ? always : args[0], args.subspan(position + 1));
}

Expr SyntaxBuilder::random(const Token& name, StackValues args) const {
    const SourceLocation place = scope_.where(name);
    if (!additions_) fail(place, "`{}` can stand only in a definition", name.name);
    if (args.size() > 2) fail(place, "too many arguments\n  write {}([seed[, stream]])", name.name);
    std::vector<Typed> operands = {{args.size() == 2
                                        ? size(args[1], "a stream")
                                        : int_constant(Int(32), additions_->random_calls++)}};
    if (!is_const(operands[0].expr)) fail(where(args[1]), "a stream is a constant integer");
    if (!args.empty() && !args[0].is_blank()) operands.push_back(typed(args[0]));
    return call_builtin(name.text, operands, place);
}

StackValue SyntaxBuilder::reduce(const Token& name, StackValues args) const {
    const SourceLocation place = scope_.where(name);
    if (!additions_ || is_in_domain_) {
        fail(place, "`{}` can stand only in a definition\n  give it a stage of its own", name.name);
    }
    const Token* given_name =
        !args.empty() && args.back().is_string() ? args.back().token : nullptr;
    if (given_name) args = args.first(args.size() - 1);
    if (args.empty() || args.size() > 2) {
        fail(place, "wrong arguments\n  write {}([domain, ]value[, \"name\"])", name.name);
    }
    const Expr value = stand_alone(typed(args.back()));
    const DeclaredDomain* domain =
        args.size() == 1
            ? domain_of({&value, 1}, name)
            : &scope_.domains[scope_.require(*args[0].token, {Declaration::domain}).index];
    if (!domain) {
        fail(place,
             "`{}` has nothing to reduce over\n  declare `rdom r(0, 10)`, and use `r` in the value",
             name.name);
    }
    const std::vector<Expr> tests = conditions(*domain);
    std::vector<Expr> all = tests;
    all.push_back(value);
    const Stage& stage = additions_->stages.emplace_back(
        inline_reduction(name.text, reduction_name(name, given_name), free_variables(all, *domain),
                         value, domain->axes, tests, place));
    std::vector<StackValue> parts;
    for (const Type type : stage.types()) {
        parts.push_back({&name, element(type, stage.name, static_cast<int>(parts.size()),
                                        stage.updates[0].coordinates)});
    }
    return tuple_of(name, std::move(parts));
}

/// The definition's own come first, in their order.
std::vector<Symbol> SyntaxBuilder::free_variables(std::span<const Expr> parts,
                                                  const DeclaredDomain& bound) const {
    std::vector<Symbol> names(variables_.size());
    std::ranges::transform(variables_, names.begin(), &Token::name);
    for (const DeclaredDomain& domain : scope_.domains) {
        if (&domain == &bound) continue;
        for (const ReductionAxis& axis : domain.axes) names.push_back(axis.name);
    }
    std::unordered_set<Symbol> used;
    for (const Expr& part : parts) {
        for (const Expr& name : find_all(part, Op::Var)) used.insert(name->name);
    }
    std::erase_if(names, [&](Symbol name) { return !used.contains(name); });
    return names;
}

Symbol SyntaxBuilder::reduction_name(const Token& function, const Token* given) const {
    const auto claim = [&](Symbol name) {
        return !name.empty() && !scope_.is_taken(name) && additions_->names.insert(name).second;
    };
    if (given) {
        if (claim(given->name)) return given->name;
        fail(scope_.where(*given), "the name {} is not free\n  give the reduction another",
             given->text);
    }
    Symbol name(fmt::format("{}_{}", stage_, function.name));
    for (int i = 2; !claim(name); ++i)
        name = Symbol(fmt::format("{}_{}_{}", stage_, function.name, i));
    return name;
}

}  // namespace tilewright::core
