#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "ir/expr.h"
#include "text/spelling.h"

namespace tilewright::core {

// C++ and Python spell these alike.
constexpr Keyword<Op> operator_signs[] = {
    {"+", Op::Add}, {"-", Op::Sub}, {"*", Op::Mul},  {"/", Op::Div},  {"%", Op::Mod},
    {"==", Op::Eq}, {"!=", Op::Ne}, {"<", Op::Lt},   {"<=", Op::Le},  {"&", Op::And},
    {"|", Op::Or},  {"^", Op::Xor}, {"<<", Op::Shl}, {">>", Op::Shr},
};

constexpr Keyword<Op> operator_functions[] = {
    {"min", Op::Min},
    {"max", Op::Max},
    {"abs", Op::Abs},
    {"select", Op::Select},
    {"likely", Op::Likely},
    {"fma", Op::Fma},
    {"sqrt", Op::Sqrt},
    {"floor", Op::Floor},
    {"ceil", Op::Ceil},
    {"round", Op::Round},
    {"trunc", Op::Trunc},
    {"popcount", Op::PopCount},
    {"count_leading_zeros", Op::LeadingZeros},
    {"count_trailing_zeros", Op::TrailingZeros},
};

/// The stages that have several components.
using TupleNames = std::unordered_set<Symbol>;

/// An expression as `.tw` text: a `let NAME = VALUE in` for each part that is shared or deep, and
/// then the body. Its length is linear in the size of the graph.
std::vector<std::string> print_expression(const Expr& e, const TupleNames& tuples);
/// The same, on one line.
std::string print_in_line(const Expr& e, const TupleNames& tuples = {});

}  // namespace tilewright::core
