#include "ir/walk.h"

namespace tilewright::core {
namespace {

bool uses(const Expr& e, Symbol name, std::unordered_set<const Node*>& seen) {
    if ((e->names & name_bit(name)) == 0) return false;
    if (e->name == name && e->op != Op::Math && !is_effect(e)) return true;
    if (e->args.empty() || !seen.insert(&*e).second) return false;
    return std::ranges::any_of(e->args, [&](const Expr& arg) { return uses(arg, name, seen); });
}

}  // namespace

void for_each_node(const Expr& e, ExprSet& seen, const std::function<void(const Expr&)>& visit) {
    if (!seen.insert(e).second) return;
    for (const Expr& arg : e->args) for_each_node(arg, seen, visit);
    visit(e);
}

void for_each_node(const Expr& e, const std::function<void(const Expr&)>& visit) {
    ExprSet seen;
    for_each_node(e, seen, visit);
}

std::vector<Expr> find_all(const Expr& e, Op op) {
    std::vector<Expr> found;
    for_each_node(e, [&](const Expr& node) {
        if (node->op == op) found.push_back(node);
    });
    return found;
}

bool uses(const Expr& e, Symbol name) {
    std::unordered_set<const Node*> seen;
    return uses(e, name, seen);
}

Expr Rewriter::operator()(const Expr& e) {
    if (names_ && (e->names & *names_) == 0) return e;
    if (const auto known = done_.find(e); known != done_.end()) return known->second;
    std::vector<Expr> args;
    args.reserve(e->args.size());
    for (const Expr& arg : e->args) args.push_back((*this)(arg));
    Expr result = rule_(e, std::move(args));
    done_.emplace(e, result);
    return result;
}

}  // namespace tilewright::core
