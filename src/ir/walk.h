#pragma once

#include <functional>
#include <unordered_map>
#include <unordered_set>

#include "ir/expr.h"

namespace tilewright::core {

using ExprMap = std::unordered_map<Expr, Expr>;
using ExprSet = std::unordered_set<Expr>;

/// Calls `visit` once on each distinct node, operands first. Nodes in `seen` are skipped.
void for_each_node(const Expr& e, ExprSet& seen, const std::function<void(const Expr&)>& visit);
void for_each_node(const Expr& e, const std::function<void(const Expr&)>& visit);

/// The distinct nodes of one kind, operands first.
std::vector<Expr> find_all(const Expr& e, Op op);

/// Whether a variable, call or load of this name occurs.
bool uses(const Expr& e, Symbol name);

/// Rewrites expressions from the leaves up, each distinct node once.
class Rewriter {
public:
    /// Takes a node and its rewritten operands. `with_args` is the rule that changes nothing.
    using Rule = std::function<Expr(const Expr& original, std::vector<Expr> args)>;

    /// With `names`, a union of `name_bit`s, parts that use none of those names are left alone.
    explicit Rewriter(Rule rule, std::optional<uint64_t> names = std::nullopt)
        : rule_(std::move(rule)), names_(names) {}

    Expr operator()(const Expr& e);

private:
    Rule rule_;
    std::optional<uint64_t> names_;
    ExprMap done_;
};

}  // namespace tilewright::core
