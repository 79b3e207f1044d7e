#include "text/build_expression.h"

#include "ir/simplify.h"
#include "ir/walk.h"
#include "support/error.h"
#include "text/builder.h"

namespace tilewright::core {
namespace {

Expr known_on_entry(const Expr& e, const Syntax& syntax, const Scope& scope,
                    std::string_view role) {
    if (e->reads_memory) {
        fail(scope.where(syntax.back().token),
             "{} cannot read an array\n  use constants, parameters and the shapes of buffers",
             role);
    }
    for (const Expr& name : find_all(e, Op::Var)) {
        if (!scope.domain_with(name->name)) continue;
        fail(scope.where(syntax.back().token),
             "{} cannot use `{}`\n  use constants, parameters and the shapes of buffers", role,
             name->name);
    }
    return e;
}

}  // namespace

Expr build_size(const Syntax& syntax, const Scope& scope, std::string_view role) {
    SyntaxBuilder builder(scope);
    return known_on_entry(builder.size(builder.run(syntax), role), syntax, scope, role);
}

Expr build_condition(const Syntax& syntax, const Scope& scope) {
    SyntaxBuilder builder(scope);
    return known_on_entry(builder.condition(builder.run(syntax)), syntax, scope, "this condition");
}

Expr build_requirement(std::span<const Syntax> operands, const Scope& scope) {
    SyntaxBuilder builder(scope);
    std::vector<StackValue> values;
    for (const Syntax& operand : operands) values.push_back(builder.operand(operand));
    const Expr built = builder.effect(Op::Require, int_constant(Int(32), 0), values[0],
                                      StackValues(values).subspan(1));
    return known_on_entry(built, operands[0], scope, "a requirement");
}

Expr build_typed_constant(const Syntax& syntax, const Scope& scope, std::string_view role) {
    SyntaxBuilder builder(scope);
    Expr value = simplify(builder.typed(builder.run(syntax)).expr);
    if (is_const(value)) return value;
    fail(scope.where(syntax.front().token), "{} must be a constant\n  write a number", role);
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
    SyntaxBuilder builder(nameless);
    const Expr value =
        std::ranges::all_of(syntax, is_plain) ? builder.of_type(builder.run(syntax), type) : Expr();
    if (!value || !is_const(value)) fail(start, "expected a plain number, `true` or `false`");
    return value->value();
}

}  // namespace tilewright::core
