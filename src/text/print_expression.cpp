#include "text/print_expression.h"

#include <fmt/format.h>

#include "ir/walk.h"
#include "program/typing.h"
#include "support/error.h"
#include "text/number.h"
#include "text/spelling.h"
#include "text/syntax.h"

namespace tilewright::core {
namespace {

/// A part this tall gets a name. A level nests at most twice, as in `-(`, so the text stays within
/// the parser's limit, and printing needs little stack.
constexpr int max_height = 64;
static_assert(2 * max_height < max_nesting);

/// An operation on leaves, such as `x - 1`, reads better repeated than named.
constexpr int repeated_depth = 2;

/// How an operator or a built-in function is written.
struct Notation {
    enum Kind : uint8_t { infix, prefix, function };

    Kind kind;
    std::string_view word;
    std::vector<Expr> operands;
};

/// Whether a constant that is written without its type could read back among these operands. The
/// parser reads a float as an f64 only beside an f64.
bool may_be_literal(const Expr& e, const std::vector<Expr>& operands) {
    if (!is_const(e) || e->type.is_bool() || is_small_float(e->type)) return false;
    return e->type != Float(64) || std::ranges::any_of(operands, [](const Expr& other) {
               return other->type == Float(64) && !is_const(other);
           });
}

bool gives(const Notation& form, std::span<const Typed> operands, const Expr& e) {
    try {
        if (form.kind == Notation::infix)
            return binary_operator(form.word, operands[0], operands[1], {}) == e;
        if (form.kind == Notation::prefix) return unary_operator(form.word, operands[0], {}) == e;
        return call_builtin(form.word, operands, {}) == e;
    } catch (const CompileError&) {
        return false;
    }
}

/// The operands of `e`, with as many of them literals as the typing rules turn back into `e`.
std::vector<Typed> with_literals(const Notation& form, const Expr& e) {
    std::vector<Typed> operands;
    for (const Expr& operand : form.operands) {
        const bool is_literal = may_be_literal(operand, form.operands);
        const bool keeps_type = !is_literal || operand->type.is_float();
        operands.push_back({keeps_type ? operand : stand_alone({operand, true}), is_literal});
    }
    for (size_t i = 0; i < operands.size(); ++i) {
        if (!operands[i].is_literal) continue;
        if (gives(form, operands, e)) break;
        operands[i] = {form.operands[i]};
    }
    return operands;
}

class Printer {
public:
    explicit Printer(const TupleNames& tuples) : tuples_(tuples) {}

    std::vector<std::string> print(const Expr& root) {
        std::vector<std::string> lines;
        NameSupply supply;
        for_each_node(root, [&](const Expr& e) { supply.reserve(e->name); });
        for (const Expr& part : parts_to_name(root)) {
            const Symbol name = supply.fresh(fmt::format("t{}", lines.size() + 1));
            lines.push_back(fmt::format("let {} = {} in", name, alone(part)));
            names_.emplace(part, name);
        }
        lines.push_back(alone(root));
        return lines;
    }

private:
    /// Operands come first.
    static std::vector<Expr> parts_to_name(const Expr& root) {
        std::vector<Expr> order;
        std::unordered_map<Expr, int> uses;
        for_each_node(root, [&](const Expr& e) {
            order.push_back(e);
            for (const Expr& arg : e->args) ++uses[arg];
        });
        std::vector<Expr> parts;
        std::unordered_map<Expr, int> heights;
        for (const Expr& e : order) {
            int height = 1;
            for (const Expr& arg : e->args) height = std::max(height, heights[arg] + 1);
            if (e != root && (height >= max_height || (uses[e] > 1 && e->depth > repeated_depth))) {
                parts.push_back(e);
                height = 1;
            }
            heights[e] = height;
        }
        return parts;
    }

    Notation form_of(const Expr& e) const {
        const bool is_logical = e->type.is_bool();
        if (e->op == Op::Math) return {Notation::function, e->name.str(), e->args};
        if (e->op == Op::Neg) return {Notation::prefix, "-", e->args};
        if (e->op == Op::Not) return {Notation::prefix, is_logical ? "!" : "~", e->args};
        if (e->op == Op::And && is_logical) return {Notation::infix, "&&", e->args};
        if (e->op == Op::Or && is_logical) return {Notation::infix, "||", e->args};
        if (e->op == Op::Sub && as_int(e[0]) == 0 && !is_const(e[1])) {
            return {Notation::prefix, "-", {e[1]}};
        }
        if (e->op == Op::Max && e[0]->op == Op::Min && !names_.contains(e[0])) {
            return {Notation::function, "clamp", {e[0][0], e[1], e[0][1]}};
        }
        for (const auto& [word, op] : operator_signs) {
            if (op == e->op) return {Notation::infix, word, e->args};
        }
        for (const auto& [word, op] : operator_functions) {
            if (op == e->op) return {Notation::function, word, e->args};
        }
        bug("`.tw` has no form for an operation of loop IR");
    }

    /// Where nothing gives a literal another type.
    std::string alone(const Expr& e) const {
        const bool is_literal = may_be_literal(e, {}) && stand_alone({e, true}) == e;
        return is_literal ? spell_number(e->value()) : text(e, 0);
    }

    /// In brackets if it binds less tightly than `weakest`.
    std::string text(const Expr& e, int weakest) const {
        if (const auto found = names_.find(e); found != names_.end()) return found->second.str();
        const std::string type = e->type.to_string();
        switch (e->op) {
        case Op::Const:
            return e->type.is_bool() ? spell_number(e->value())
                                     : fmt::format("{}({})", type, spell_number(e->value()));
        case Op::Var: return spell_variable(e->name);
        case Op::InputMin:
        case Op::InputExtent:
        case Op::InputStride:
            return fmt::format("{}.{}({})", spell(e->name), word_for(shape_words, e->op), e->bits);
        case Op::Undef: return fmt::format("undef({})", type);
        case Op::Tuple: return fmt::format("{{{}}}", list(e->args));
        case Op::Require:
        case Op::Print: return effect(e);
        case Op::Cast: return fmt::format("{}({})", type, text(e[0], 0));
        case Op::Reinterpret: return fmt::format("reinterpret({}, {})", type, alone(e[0]));
        case Op::Call: return read(e);
        default:
            return e->op == Op::Math && is_random_word(e->name.str()) ? random(e)
                                                                      : operation(e, weakest);
        }
    }

    std::string list(std::span<const Expr> values) const {
        std::vector<std::string> texts;
        for (const Expr& value : values) texts.push_back(alone(value));
        return fmt::format("{}", fmt::join(texts, ", "));
    }

    std::string read(const Expr& e) const {
        return fmt::format("{}({}){}", spell(e->name), list(e->args),
                           tuples_.contains(e->name) ? fmt::format("[{}]", e->bits) : "");
    }

    std::string effect(const Expr& e) const {
        const bool is_plain = e->op == Op::Print && e[1] == int_constant(Bool(), 1);
        const std::string start =
            is_plain ? "print("
                     : fmt::format("{}({}, ", e->op == Op::Print ? "print_when" : "require",
                                   alone(e[1]));
        const std::string shown = list(std::span(e->args).subspan(2));
        return fmt::format("{}{}, {}{}{})", start, alone(e[0]), quote(e->name.str(), '"'),
                           shown.empty() ? "" : ", ", shown);
    }

    std::string random(const Expr& e) const {
        return fmt::format("{}({}, {})", e->name, e->args.size() > 1 ? alone(e[1]) : "_",
                           alone(e[0]));
    }

    std::string operation(const Expr& e, int weakest) const {
        const Notation form = form_of(e);
        const std::vector<Typed> typed = with_literals(form, e);
        const auto operand = [&](size_t i, int binding) {
            return typed[i].is_literal ? spell_number(form.operands[i]->value())
                                       : text(form.operands[i], binding);
        };
        if (form.kind == Notation::prefix) {
            return fmt::format("{}{}", form.word, operand(0, unary_precedence));
        }
        if (form.kind == Notation::infix) {
            const int precedence = *meaning_of(precedences, form.word);
            const std::string left = operand(0, precedence + (is_comparison(precedence) ? 1 : 0));
            const std::string whole =
                fmt::format("{} {} {}", left, form.word, operand(1, precedence + 1));
            return precedence < weakest ? '(' + whole + ')' : whole;
        }
        std::vector<std::string> args(typed.size());
        for (size_t i = 0; i < args.size(); ++i) args[i] = operand(i, 0);
        return fmt::format("{}({})", form.word, fmt::join(args, ", "));
    }

    const TupleNames& tuples_;
    std::unordered_map<Expr, Symbol> names_;
};

}  // namespace

std::vector<std::string> print_expression(const Expr& e, const TupleNames& tuples) {
    return Printer(tuples).print(e);
}

std::string print_in_line(const Expr& e, const TupleNames& tuples) {
    return fmt::format("{}", fmt::join(print_expression(e, tuples), " "));
}

}  // namespace tilewright::core
