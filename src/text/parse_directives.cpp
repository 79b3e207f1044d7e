#include "text/parse_directives.h"

#include "support/error.h"
#include "text/build_expression.h"
#include "text/spelling.h"

namespace tilewright::core {
namespace {

using Actions = std::vector<decltype(Directive::action)>;

/// The arguments of one directive, read from left to right.
class Operands {
public:
    Operands(Lexer& lexer, const Scope& scope, SourceLocation where, std::string usage)
        : scope_(scope), where_(std::move(where)), usage_(std::move(usage)) {
        lexer.list("(", ")", [&] { all_.push_back(parse_expression(lexer)); });
    }

    size_t left() const { return all_.size() - taken_; }

    Symbol loop() { return name("a loop").name; }
    Symbol stage() { return scope_.require(name("a stage"), {Declaration::stage}).name.name; }
    Symbol array() {
        return scope_.require(name("an input or a stage"), {Declaration::input, Declaration::stage})
            .name.name;
    }
    Expr factor() { return build_size(take(), scope_, "a factor"); }

    int distance() {
        return left() == 0 ? 1 : static_cast<int>(build_constant(take(), scope_, Int(32)).as_int());
    }

    TailStrategy tail() {
        if (left() == 0) return TailStrategy::Auto;
        const Token& word = name("a tail strategy");
        if (const auto tail = meaning_of(tail_words, word.text)) return *tail;
        fail(scope_.where(word), "`{}` is not a tail strategy{}", word.name,
             suggest(word.name.str(), all_words(tail_words)));
    }

    void finish() const {
        if (left() != 0) fail(where_, "too many arguments\n  write {}", usage_);
    }

private:
    const Syntax& take() {
        if (left() == 0) fail(where_, "too few arguments\n  write {}", usage_);
        return all_[taken_++];
    }

    const Token& name(std::string_view role) {
        const Syntax& syntax = take();
        if (syntax.size() != 1 || syntax[0].kind != Step::name) {
            fail(scope_.where(syntax[0].token), "expected the name of {}\n  write {}", role,
                 usage_);
        }
        return syntax[0].token;
    }

    const Scope& scope_;
    SourceLocation where_;
    std::string usage_;
    std::vector<Syntax> all_;
    size_t taken_ = 0;
};

// The elements of a braced list are evaluated in order, which these rely on.

Actions split(Operands& in) {
    return {Split{in.loop(), in.loop(), in.loop(), in.factor(), in.tail()}};
}

Actions tile(Operands& in) {
    const bool names_outer_loops = in.left() >= 8;
    const Symbol x = in.loop();
    const Symbol y = in.loop();
    const Symbol xo = names_outer_loops ? in.loop() : x;
    const Symbol yo = names_outer_loops ? in.loop() : y;
    const Symbol xi = in.loop();
    const Symbol yi = in.loop();
    const Expr width = in.factor();
    const Expr height = in.factor();
    const TailStrategy tail = in.tail();
    return {Split{x, xo, xi, width, tail}, Split{y, yo, yi, height, tail},
            Reorder{{xi, yi, xo, yo}}};
}

Actions fuse(Operands& in) {
    return {Fuse{in.loop(), in.loop(), in.loop()}};
}

Actions reorder(Operands& in) {
    Reorder order;
    while (in.left() != 0) order.loops.push_back(in.loop());
    return {order};
}

template <LoopKind kind>
Actions mark(Operands& in) {
    return {Mark{kind, in.loop(), in.left() != 0 ? in.factor() : Expr(), in.tail()}};
}

template <typename Action>
Actions at_level(Operands& in) {
    return {Action{{in.stage(), in.loop()}}};
}

template <typename Action>
Actions plain(Operands&) {
    return {Action{}};
}

Actions prefetch(Operands& in) {
    return {PrefetchAhead{in.array(), in.loop(), in.distance()}};
}

struct Form {
    std::string_view operands;
    Actions (*read)(Operands&);
};

constexpr std::string_view mark_operands = "loop[, factor[, tail]]";
constexpr Word<Form> forms[] = {
    {"split", {"loop, outer, inner, factor[, tail]", split}},
    {"tile", {"x, y[, xo, yo], xi, yi, width, height[, tail]", tile}},
    {"fuse", {"inner, outer, fused", fuse}},
    {"reorder", {"innermost, ..., outermost", reorder}},
    {"vectorize", {mark_operands, mark<LoopKind::vector>}},
    {"unroll", {mark_operands, mark<LoopKind::unrolled>}},
    {"parallel", {mark_operands, mark<LoopKind::parallel>}},
    {"serial", {mark_operands, mark<LoopKind::serial>}},
    {"compute_at", {"stage, loop", at_level<ComputeAt>}},
    {"compute_root", {"", plain<ComputeAt>}},
    {"compute_inline", {"", plain<ComputeInline>}},
    {"store_at", {"stage, loop", at_level<StoreAt>}},
    {"store_root", {"", plain<StoreAt>}},
    {"stream_stores", {"", plain<StreamStores>}},
    {"prefetch", {"array, loop[, distance]", prefetch}},
};

void parse_directive(Lexer& lexer, const Scope& scope, Symbol stage, Directives& directives) {
    const Token name = lexer.expect_name("a directive");
    const SourceLocation where = lexer.where(name);
    const auto form = meaning_of(forms, name.text);
    if (!form)
        fail(where, "`{}` is not a directive{}", name.name,
             suggest(name.name.str(), all_words(forms)));
    Operands operands(lexer, scope, where, fmt::format("{}({})", name.name, form->operands));
    for (auto& action : form->read(operands))
        directives.push_back({stage, std::move(action), where});
    operands.finish();
}

}  // namespace

Directives parse_directives(Lexer& lexer, const Scope& scope) {
    Directives directives;
    while (lexer.peek().kind != Token::end) {
        const Token stage = lexer.expect_name("the name of a stage");
        if (!lexer.peek().is(".")) {
            lexer.unexpected("`.` and a directive",
                             "only directives follow `schedule`: put definitions, estimates and "
                             "bounds above it");
        }
        scope.require(stage, {Declaration::stage});
        while (lexer.accept(".")) parse_directive(lexer, scope, stage.name, directives);
        lexer.expect_line_end();
    }
    return directives;
}

}  // namespace tilewright::core
