#include "affine/assignment.h"

#include "ir/accumulation.h"
#include "ir/simplify.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// A deeper value is left in its scalar.
constexpr int deepest_forwarded_value = 64;

bool contains_node(const Expr& e, const Expr& node) {
    bool found = false;
    for_each_node(e, [&](const Expr& part) { found |= part == node; });
    return found;
}

/// C spells a minimum or a maximum with `?:`.
Expr with_extrema(const Expr& e, std::vector<Expr> args) {
    if (e->op != Op::Select || e->type.is_float() ||
        (args[0]->op != Op::Lt && args[0]->op != Op::Le))
        return with_args(e, std::move(args));
    const std::vector<Expr>& sides = args[0]->args;
    if (sides[0] == args[1] && sides[1] == args[2]) return make(Op::Min, e->type, sides);
    if (sides[0] == args[2] && sides[1] == args[1]) return make(Op::Max, e->type, sides);
    return with_args(e, std::move(args));
}

class AssignmentFinder {
public:
    std::vector<Assignment> find(const Stmt& body) && {
        visit(body, IntegerSet());
        return std::move(found_);
    }

private:
    void visit(const Stmt& stmt, const IntegerSet& domain) {
        if (const auto* store = stmt.as<Store>()) return add(*store, domain);
        if (const auto* block = stmt.as<Block>()) {
            for (const Stmt& part : block->stmts) visit(part, domain);
        } else if (const auto* test = stmt.as<If>()) {
            const IntegerSet holds(test->condition);
            visit_apart(test->then, domain & holds);
            visit_apart(test->otherwise, domain - holds);
        } else if (const auto* loop = stmt.as<For>()) {
            iterators_.push_back(loop->var);
            positions_.push_back(0);
            // The simplifier would drop a bound that the variable's own range implies.
            const auto in_order = [](const Expr& a, const Expr& b) {
                return make(Op::Le, Bool(), {a, b});
            };
            visit_apart(loop->body,
                        domain & in_order(loop->min, loop->var) & in_order(loop->var, loop->max));
            iterators_.pop_back();
            positions_.pop_back();
            ++positions_.back();
        } else {
            ensure(!stmt, "a region holds only loops, tests and stores");
        }
    }

    void visit_apart(const Stmt& stmt, const IntegerSet& domain) {
        scalars_.clear();
        visit(stmt, domain);
        scalars_.clear();
    }

    void add(const Store& store, const IntegerSet& domain) {
        const Expr value = Rewriter([&](const Expr& e, std::vector<Expr> args) {
            return scalars_.contains(e) ? scalars_.at(e) : with_extrema(e, std::move(args));
        })(store.value);
        const Symbol array = store.target->name;
        std::erase_if(scalars_, [&](const auto& known) {
            return known.first == store.target || reads_array(known.second, array);
        });
        // Outside all loops, it is cheaper to compute once.
        if (store.target->args.empty() && !iterators_.empty() && !reads_array(value, array) &&
            value->depth <= deepest_forwarded_value)
            scalars_[store.target] = value;
        const std::string label = fmt::format("S{}", ++count_);
        if (!domain.is_empty())
            found_.push_back({label, iterators_, positions_, domain, store.target, value});
        ++positions_.back();
    }

    std::vector<Assignment> found_;
    int count_ = 0;
    std::vector<Expr> iterators_;
    std::vector<int> positions_{0};
    ExprMap scalars_;
};

/// `value` without `target`, if it is a sum that adds that once.
Expr rest_of_sum(const Expr& value, const Expr& target) {
    if (value->op != Op::Add && value->op != Op::Sub) return {};
    const Expr inner = rest_of_sum(value[0], target);
    if (inner) return make(value->op, value->type, {inner, value[1]});
    if (value->op == Op::Add && value[0] == target) return value[1];
    return value->op == Op::Add && value[1] == target ? value[0] : Expr();
}

}  // namespace

std::vector<Expr> Assignment::reads() const {
    return find_all(value, Op::Call);
}

std::vector<Expr> Assignment::time(size_t length) const {
    std::vector<Expr> steps(length, index_constant(0));
    for (size_t d = 0; d < positions.size(); ++d) steps[2 * d] = index_constant(positions[d]);
    for (size_t d = 0; d < iterators.size(); ++d) steps[(2 * d) + 1] = iterators[d];
    return steps;
}

std::optional<Combination> as_combination(const Assignment& assignment, bool is_strict) {
    const Expr& target = assignment.target;
    const Expr& value = assignment.value;
    const bool is_float = target->type.is_float();
    const bool is_arithmetic = value->op == Op::Add || value->op == Op::Sub || value->op == Op::Mul;
    const bool is_lattice = value->op == Op::Min || value->op == Op::Max || value->op == Op::And ||
                            value->op == Op::Or || value->op == Op::Xor;
    // A float's minimum depends on the order where there are NaNs.
    if (!is_arithmetic && (!is_lattice || is_float)) return std::nullopt;
    Combination step{value->op, {}, !is_float || !is_strict};
    if (value[0] == target) {
        step.term = value[1];
    } else if (value[1] == target && value->op != Op::Sub) {
        step.term = value[0];
    } else if (step.commutes) {
        step = {Op::Add, rest_of_sum(value, target), true};
    }
    if (!step.term || contains_node(step.term, target)) return std::nullopt;
    return step;
}

std::vector<Assignment> assignments_of(const AffineRegion& region) {
    return AssignmentFinder().find(region.body);
}

size_t shared_depth(const Assignment& a, const Assignment& b) {
    return std::ranges::mismatch(a.iterators, b.iterators).in1 - a.iterators.begin();
}

}  // namespace tilewright::core
