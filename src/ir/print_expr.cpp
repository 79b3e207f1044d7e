#include <fmt/format.h>

#include "ir/expr.h"

namespace tilewright::core {
namespace {

/// A shared graph prints as a tree, which can be exponentially long.
constexpr size_t longest_text = 2000;

std::string_view infix(Op op) {
    switch (op) {
    case Op::Add: return " + ";
    case Op::Sub: return " - ";
    case Op::Mul: return " * ";
    case Op::Div: return " / ";
    case Op::Mod: return " % ";
    case Op::Eq: return " == ";
    case Op::Ne: return " != ";
    case Op::Lt: return " < ";
    case Op::Le: return " <= ";
    case Op::And: return " & ";
    case Op::Or: return " | ";
    case Op::Xor: return " ^ ";
    case Op::Shl: return " << ";
    case Op::Shr: return " >> ";
    default: return "";
    }
}

std::string function_name(const Node& node) {
    switch (node.op) {
    case Op::Cast: return node.type.to_string();
    case Op::Reinterpret: return fmt::format("reinterpret<{}>", node.type.to_string());
    case Op::Min: return "min";
    case Op::Max: return "max";
    case Op::Neg: return "-";
    case Op::Abs: return "abs";
    case Op::Not: return "~";
    case Op::PopCount: return "popcount";
    case Op::LeadingZeros: return "count_leading_zeros";
    case Op::TrailingZeros: return "count_trailing_zeros";
    case Op::Undef: return "undef";
    case Op::Tuple: return "";
    case Op::Require: return "require";
    case Op::Print: return "print";
    case Op::Select: return "select";
    case Op::Likely: return "likely";
    case Op::Fma: return "fma";
    case Op::Sqrt: return "sqrt";
    case Op::Floor: return "floor";
    case Op::Ceil: return "ceil";
    case Op::Round: return "round";
    case Op::Trunc: return "trunc";
    case Op::Load: return fmt::format("load<{}, {}>", node.name, node.type.to_string());
    case Op::MaskedLoad: return fmt::format("masked<{}, {}>", node.name, node.type.to_string());
    case Op::Gather: return fmt::format("gather<{}>", node.name);
    case Op::Address: return fmt::format("address<{}>", node.name);
    case Op::Broadcast: return fmt::format("x{}", node.type.lanes());
    case Op::Shuffle: return fmt::format("shuffle<{}>", fmt::join(node.lanes, " "));
    default: return node.name.str();
    }
}

void print(const Expr& e, bool bracketed, std::string& out) {
    if (out.size() > longest_text) return;
    switch (e->op) {
    case Op::Const: out += e->value().to_string(); return;
    case Op::Var: out += e->name.str(); return;
    case Op::InputMin: out += fmt::format("{}.min({})", e->name, e->bits); return;
    case Op::InputExtent: out += fmt::format("{}.extent({})", e->name, e->bits); return;
    case Op::InputStride: out += fmt::format("{}.stride({})", e->name, e->bits); return;
    case Op::Lanes: out += fmt::format("<{}>", fmt::join(e->lanes, " ")); return;
    default: break;
    }
    if (const std::string_view sign = infix(e->op); !sign.empty()) {
        const auto is_sum = [](const Expr& part) {
            return part->op == Op::Add || part->op == Op::Sub;
        };
        if (bracketed) out += '(';
        print(e[0], !(is_sum(e) && (is_sum(e[0]) || e[0]->op == Op::Mul)), out);
        out += sign;
        print(e[1], !(is_sum(e) && e[1]->op == Op::Mul), out);
        if (bracketed) out += ')';
        return;
    }
    out += function_name(*e) + "(";
    for (size_t i = 0; i < e->args.size(); ++i) {
        if (i > 0) out += ", ";
        print(e[i], false, out);
    }
    out += ')';
    if (e->op == Op::Call && e->bits > 0) out += fmt::format("[{}]", e->bits);
}

}  // namespace

std::string to_string(const Expr& e) {
    std::string out;
    print(e, false, out);
    return out.size() > longest_text ? out.substr(0, longest_text) + "..." : out;
}

}  // namespace tilewright::core
