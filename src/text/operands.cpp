#include "text/operands.h"

#include "text/build_expression.h"

namespace tilewright::core {
namespace {

void parse_operand(Lexer& lexer, std::vector<Syntax>& operands, int braces) {
    constexpr int most_braces = 2;
    if (lexer.peek().is("{") && braces < most_braces) {
        lexer.list("{", "}", [&] { parse_operand(lexer, operands, braces + 1); });
        return;
    }
    if (lexer.peek().kind == Token::word && lexer.peek_second().is(":")) {
        lexer.take();
        lexer.take();
        lexer.expect(":");
    }
    operands.push_back(parse_expression(lexer));
}

}  // namespace

Link parse_link(Lexer& lexer) {
    Link link{lexer.expect_name("a directive"), {}};
    lexer.list("(", ")", [&] { parse_operand(lexer, link.operands, 0); });
    return link;
}

bool LinkOperands::at_name() const {
    return left() != 0 && is_just(link_.operands[taken_], Step::name);
}

bool LinkOperands::at_loop() const {
    if (!at_name()) return false;
    const Token& name = link_.operands[taken_][0].token;
    return !name.is("inf") && !name.is("nan") && !name.is("true") && !name.is("false");
}

bool LinkOperands::accept_blank() {
    if (!at_name() || !link_.operands[taken_][0].token.is("_")) return false;
    take();
    return true;
}

Symbol LinkOperands::loop() {
    const Token& given = name("a loop");
    const DeclaredDomain* domain = scope_.find_domain(given);
    return domain && domain->axes.size() == 1 ? domain->axes[0].name : given.name;
}

std::vector<Symbol> LinkOperands::loops() {
    std::vector<Symbol> names;
    while (left() != 0) names.push_back(loop());
    return names;
}

Symbol LinkOperands::stage() {
    return known(name("a stage"), {Declaration::stage});
}

Symbol LinkOperands::array() {
    return known(name("an input or a stage"), {Declaration::input, Declaration::stage});
}

Level LinkOperands::level() {
    if (left() == 0 || link_.operands[taken_].back().kind != Step::shape) return {stage(), loop()};
    const Syntax& syntax = take();
    const Symbol owner = known(syntax.front().token, {Declaration::stage});
    const Step& method = syntax.back();
    const bool is_pure = method.token.is("pure") && method.count == 1;
    if (!is_pure && (!method.token.is("update") || method.count > 2)) {
        refuse(method.token, "expected a stage, `stage.update(i)` or `stage.pure()`");
    }
    return {owner, loop(), is_pure ? 0 : definition({syntax.begin() + 1, syntax.end() - 1})};
}

int LinkOperands::update() {
    return definition(left() == 0 ? Syntax() : take());
}

int LinkOperands::definition(const Syntax& update) const {
    if (update.empty()) return 1;
    return 1 + static_cast<int>(build_constant(update, scope_, UInt(16)).as_int());
}

Expr LinkOperands::size(std::string_view role) {
    return build_size(take(), scope_, role);
}

Expr LinkOperands::condition() {
    return build_condition(take(), scope_);
}

Scalar LinkOperands::constant(Type type) {
    return build_constant(take(), scope_, type);
}

Expr LinkOperands::typed_constant(std::string_view role) {
    return build_typed_constant(take(), scope_, role);
}

std::string LinkOperands::text(std::string_view role) {
    const Syntax& syntax = take();
    if (!is_just(syntax, Step::string))
        refuse(syntax[0].token, fmt::format("expected {} in quotes", role));
    return syntax[0].token.name.str();
}

void LinkOperands::finish() const {
    if (left() != 0) refuse(link_.name, "too many arguments");
}

const Syntax& LinkOperands::take() {
    if (left() == 0) refuse(link_.name, "too few arguments");
    return link_.operands[taken_++];
}

const Token& LinkOperands::name(std::string_view role) {
    const Syntax& syntax = take();
    if (!is_just(syntax, Step::name)) {
        refuse(syntax[0].token, fmt::format("expected the name of {}", role));
    }
    return syntax[0].token;
}

Symbol LinkOperands::known(const Token& name, Scope::Kinds kinds) const {
    return added_.contains(name.name) ? name.name : scope_.require(name, kinds).name.name;
}

void LinkOperands::refuse(const Token& at, std::string_view cause) const {
    fail(scope_.where(at), "{}\n  write {}({})", cause, link_.name.name, usage_);
}

}  // namespace tilewright::core
