#include "text/builder.h"

#include "ir/walk.h"
#include "support/error.h"
#include "text/spelling.h"

namespace tilewright::core {

SyntaxBuilder::SyntaxBuilder(const Scope& scope, Symbol stage, std::vector<Token> variables,
                             Additions& additions)
    : scope_(scope), stage_(stage), variables_(std::move(variables)), additions_(&additions) {
    for (const Token& name : variables_) {
        if (const DeclaredDomain* domain = scope.domain_with(name.name)) {
            fail(scope.where(name),
                 "`{}` is already a variable of `{}`\n  give this one another name", name.name,
                 domain->name.name);
        }
        locals_[name.name].push_back({&name, {&name, variable(name.name, Int(32))}});
    }
}

StackValue SyntaxBuilder::operand(const Syntax& syntax) {
    std::vector<StackValue> stack;
    for (const Step& step : syntax) {
        StackValue result = apply_step(step, StackValues(stack).last(step.count));
        for (const StackValue& part : parts_of(result)) {
            if (part.expr && part.expr->depth > max_definition_depth)
                refuse_depth(scope_.where(step.token));
        }
        stack.resize(stack.size() - step.count);
        if (step.kind != Step::bind) stack.push_back(std::move(result));
    }
    return stack.back();
}

StackValue SyntaxBuilder::run(const Syntax& syntax) {
    StackValue value = operand(syntax);
    check_resolved(value);
    return value;
}

std::vector<Expr> SyntaxBuilder::conditions(const DeclaredDomain& domain) const {
    // The lets around the domain's use do not reach its declaration.
    SyntaxBuilder declared(scope_, stage_, variables_, *additions_);
    declared.is_in_domain_ = true;
    std::vector<Expr> built(domain.conditions.size());
    std::ranges::transform(domain.conditions, built.begin(),
                           [&](const Syntax& syntax) { return condition(declared.run(syntax)); });
    return built;
}

const DeclaredDomain* SyntaxBuilder::domain_of(std::span<const Expr> parts,
                                               const Token& user) const {
    const DeclaredDomain* found = nullptr;
    for (const Expr& part : parts) {
        for (const Expr& name : find_all(part, Op::Var)) {
            const DeclaredDomain* domain = scope_.domain_with(name->name);
            if (domain && found && domain != found) {
                fail(scope_.where(user),
                     "`{0}` uses both `{1}` and `{2}`, but runs over one domain\n"
                     "  declare one with all the dimensions, or nest them: sum({1}, sum({2}, ...))",
                     user.name, found->name.name, domain->name.name);
            }
            if (domain) found = domain;
        }
    }
    return found;
}

Typed SyntaxBuilder::typed(const StackValue& value) const {
    check_single(value);
    if (!value.number) return {value.expr};
    return {constant(bare_value(*value.number, where(value))), true};
}

Typed SyntaxBuilder::typed(const StackValue& value, Type beside) const {
    if (beside != Float(64) || !value.number || value.number->kind == Number::integer)
        return typed(value);
    return {constant(cast_value(*value.number, Float(64), where(value))), true};
}

std::vector<Typed> SyntaxBuilder::typed(StackValues values) const {
    const bool has_double = std::ranges::any_of(values, [](const StackValue& value) {
        return value.expr && value.expr->type == Float(64);
    });
    std::vector<Typed> result;
    for (const StackValue& value : values)
        result.push_back(typed(value, Float(has_double ? 64 : 32)));
    return result;
}

Expr SyntaxBuilder::size(const StackValue& value, std::string_view role) const {
    if (value.number) return of_type(value, Int(32));
    const std::optional<Expr> converted = convert_losslessly(Int(32), typed(value));
    if (!converted || value.expr->type.is_float()) {
        fail(where(value),
             "{} is {}, but must be an integer that fits i32\n  cast it with i32(...)", role,
             value.expr->type.to_string());
    }
    return *converted;
}

Expr SyntaxBuilder::of_type(const StackValue& value, Type type) const {
    check_single(value);
    if (value.number) return constant(fitted_value(*value.number, type, where(value)));
    if (value.expr->type != type) {
        fail(where(value), "this value is {}, but must be {}\n  cast it with {}(...)",
             value.expr->type.to_string(), type.to_string(), type.to_string());
    }
    return value.expr;
}

Expr SyntaxBuilder::condition(const StackValue& value) const {
    Expr built = stand_alone(typed(value));
    if (built->type.is_bool()) return built;
    fail(where(value), "this condition is {}, not bool\n  compare it with 0",
         built->type.to_string());
}

StackValues SyntaxBuilder::parts_of(const StackValue& value) {
    return value.parts.empty() ? StackValues(&value, 1) : value.parts;
}

StackValue SyntaxBuilder::tuple_of(const Token& token, std::vector<StackValue> parts) {
    if (parts.size() == 1) return parts[0];
    return {&token, {}, {}, std::move(parts)};
}

StackValue SyntaxBuilder::apply_step(const Step& step, StackValues args) {
    const Token& token = step.token;
    switch (step.kind) {
    case Step::number: return {&token, {}, read_number(token.text, scope_.where(token))};
    case Step::name: return look_up(token);
    case Step::string:
    case Step::array:
    case Step::owner: return {&token};
    case Step::tuple:
        if (args.empty()) fail(scope_.where(token), "a tuple needs at least one component");
        for (const StackValue& part : args) check_single(part);
        return tuple_of(token, {args.begin(), args.end()});
    case Step::component: return component(token, args[0], args[1]);
    case Step::unary: return unary(token, args[0]);
    case Step::binary: {
        const std::vector<Typed> sides = typed(args);
        return {&token, binary_operator(token.text, sides[0], sides[1], scope_.where(token))};
    }
    case Step::call: return call(token, args);
    case Step::boundary:
        return boundary(token, args.first(args.size() - step.coordinates),
                        args.last(step.coordinates));
    case Step::shape: return {&token, shape(token, *args[0].token, args.subspan(1))};
    case Step::bind:
        check_resolved(args[0]);
        locals_[token.name].push_back({&token, args[0]});
        return {};
    case Step::unbind:
        check_resolved(args[0]);
        locals_[token.name].pop_back();
        return args[0];
    }
    bug("an unknown step");
}

StackValue SyntaxBuilder::unary(const Token& sign, const StackValue& value) const {
    if (!sign.is("-") || !value.number) {
        return {&sign, unary_operator(sign.text, typed(value), scope_.where(sign))};
    }
    Number negated = *value.number;
    negated.negative = !negated.negative;
    return {&sign, {}, negated};
}

StackValue SyntaxBuilder::look_up(const Token& name) const {
    if (const auto found = locals_.find(name.name); found != locals_.end()) {
        const std::vector<Local>& shadowed = found->second;
        const auto local =
            std::find_if(shadowed.rbegin(), shadowed.rend(),
                         [&](const Local& candidate) { return refers_to(name, *candidate.name); });
        if (local != shadowed.rend())
            return {&name, local->value.expr, local->value.number, local->value.parts};
    }
    if (const Declaration* parameter = scope_.find(name, {Declaration::parameter})) {
        return {&name, variable(name.name, scope_.program.parameters[parameter->index].type)};
    }
    if (scope_.domain_with(name.name)) return {&name, variable(name.name, Int(32))};
    if (const DeclaredDomain* domain = scope_.find_domain(name);
        domain && domain->axes.size() == 1) {
        return {&name, variable(domain->axes[0].name, Int(32))};
    }
    if (name.is("true") || name.is("false"))
        return {&name, int_constant(Bool(), name.is("true") ? 1 : 0)};
    if (name.is("inf")) return {&name, {}, Number{.kind = Number::infinity, .text = name.text}};
    if (name.is("nan")) return {&name, {}, Number{.kind = Number::nan, .text = name.text}};
    return {&name};
}

StackValue SyntaxBuilder::component(const Token& bracket, const StackValue& tuple,
                                    const StackValue& index) const {
    check_resolved(tuple);
    const StackValues parts = parts_of(tuple);
    const std::optional<int64_t> position = as_int(typed(index).expr);
    if (!position || *position < 0 || *position >= std::ssize(parts)) {
        fail(scope_.where(bracket),
             "this needs a constant from 0 to {}, since the value has {} component{}",
             parts.size() - 1, parts.size(), parts.size() == 1 ? "" : "s");
    }
    return parts[*position];
}

void SyntaxBuilder::check_resolved(const StackValue& value) const {
    if (value.is_unresolved()) refuse_value(*value.token);
}

void SyntaxBuilder::check_single(const StackValue& value) const {
    check_resolved(value);
    if (value.parts.empty()) return;
    fail(where(value), "this is a tuple of {} values, but one is needed\n  pick it, as in f(x)[0]",
         value.parts.size());
}

void SyntaxBuilder::refuse_value(const Token& name) const {
    if (name.kind == Token::string) {
        fail(scope_.where(name),
             "a message is not a value\n  a name that needs quoting goes in backticks");
    }
    if (const DeclaredDomain* domain = scope_.find_domain(name)) {
        if (domain->axes.empty()) {
            fail(scope_.where(name),
                 "the ends of a domain cannot use `{}`, which is a domain too\n"
                 "  give the largest range, and narrow it with `where`",
                 name.name);
        }
        fail(scope_.where(name), "`{}` has {} dimensions\n  name one, as in {}", name.name,
             domain->axes.size(), spell_variable(domain->axes[0].name));
    }
    if (scope_.find(name, {Declaration::input, Declaration::stage})) {
        fail(scope_.where(name), "`{}` is an array, so it needs coordinates\n  write {}(...)",
             name.name, name.text);
    }
    std::vector<std::string> visible;
    for (const auto& [symbol, shadowed] : locals_) {
        if (!shadowed.empty()) visible.emplace_back(shadowed.back().name->text);
    }
    for (const DeclaredDomain& domain : scope_.domains) {
        for (const ReductionAxis& axis : domain.axes) visible.push_back(spell_variable(axis.name));
    }
    std::ranges::sort(visible);
    scope_.refuse(name, "an axis, a parameter or a let", {Declaration::parameter},
                  std::move(visible));
}

}  // namespace tilewright::core
