#include <bit>
#include <numeric>
#include <ranges>

#include "ir/accumulation.h"
#include "lower/passes.h"
#include "lower/widths.h"

namespace tilewright::core {
namespace {

/// Larger weights belong to hashes, which have nothing to share.
constexpr int64_t largest_weight = int64_t{1} << 31;
/// How much longer a sum may get, if unrolled neighbours will share its rows.
constexpr double growth_for_rows = 1.5;

struct Weighted {
    Expr atom;
    int64_t weight = 1;
};
using Terms = std::vector<Weighted>;

/// The operand of a product with a constant, and that constant.
std::optional<std::pair<Expr, uint64_t>> as_multiple(const Expr& e) {
    if (e->op == Op::Shl && is_const(e[1]) && e[1]->bits < 64)
        return std::pair(e[0], uint64_t{1} << e[1]->bits);
    if (e->op != Op::Mul) return std::nullopt;
    if (is_const(e[1])) return std::pair(e[0], e[1]->bits);
    return is_const(e[0]) ? std::optional(std::pair(e[1], e[0]->bits)) : std::nullopt;
}

/// `Add`, `Min` or `Max`, for a node that is part of such a chain on integers.
std::optional<Op> chain_of(const Expr& e) {
    if (!is_integer(e->type) || is_index(e->type)) return std::nullopt;
    if (e->op == Op::Min || e->op == Op::Max) return e->op;
    const bool adds = e->op == Op::Add || e->op == Op::Sub || as_multiple(e);
    return adds ? std::optional(Op::Add) : std::nullopt;
}

/// The instructions between `e` and the nodes in `seen`.
int chain_cost(const Expr& e, ExprSet seen) {
    int cost = 0;
    for_each_node(e, seen, [&](const Expr& node) {
        if (const auto multiple = as_multiple(node)) {
            cost += multiple->second == 1 ? 0 : std::has_single_bit(multiple->second) ? 1 : 2;
        } else if (!is_const(node)) {
            ++cost;
        }
    });
    return cost;
}

ExprSet atoms_of(const Terms& terms) {
    ExprSet atoms;
    for (const Weighted& term : terms) atoms.insert(term.atom);
    return atoms;
}

/// Combines terms by their signs alone. The result has the weight -1 if all of them are negative.
Weighted signed_total(Op op, const Terms& terms) {
    Weighted total;
    for (const int sign : {1, -1}) {
        for (const auto& [atom, weight] : terms) {
            if (weight * sign < 0) continue;
            total = total.atom
                        ? Weighted{operate(sign == total.weight ? op : Op::Sub, total.atom, atom),
                                   total.weight}
                        : Weighted{atom, sign};
        }
    }
    return total;
}

std::map<int64_t, Terms> by_magnitude(const Terms& terms) {
    std::map<int64_t, Terms> groups;
    for (const Weighted& term : terms) groups[std::abs(term.weight)].push_back(term);
    return groups;
}

/// Multiplies once for each weight.
Weighted factored_total(Op op, const Terms& terms) {
    Terms products;
    for (const auto& [magnitude, group] : by_magnitude(terms)) {
        const Weighted total = signed_total(op, group);
        products.push_back({operate(Op::Mul, total.atom, magnitude), total.weight});
    }
    return signed_total(op, products);
}

/// 3a + 2b + c is a + (a + b) + (a + b + c).
Weighted total_by_parts(const Terms& terms) {
    const std::map<int64_t, Terms> groups = by_magnitude(terms);
    Terms parts;
    for (auto at = groups.rbegin(); at != groups.rend(); ++at) {
        Terms group = at->second;
        if (!parts.empty()) group.insert(group.begin(), parts.back());
        const Weighted running = signed_total(Op::Add, group);
        const int64_t next = std::next(at) == groups.rend() ? 0 : std::next(at)->first;
        parts.push_back({running.atom, running.weight * (at->first - next)});
    }
    return factored_total(Op::Add, parts);
}

Weighted shortest_total(Op op, const Terms& terms) {
    Weighted factored = factored_total(op, terms);
    // Widened terms are better left to `pair_products`.
    if (op != Op::Add || terms.front().atom->op == Op::Cast) return factored;
    Weighted by_parts = total_by_parts(terms);
    const ExprSet atoms = atoms_of(terms);
    return chain_cost(by_parts.atom, atoms) < chain_cost(factored.atom, atoms) ? by_parts
                                                                               : factored;
}

/// Rows whose weights are in proportion come out as multiples of the same form.
Weighted row_total(Op op, Terms row) {
    int64_t common = 0;
    for (const Weighted& term : row) common = std::gcd(common, term.weight);
    if (row.front().weight < 0) common = -common;
    for (Weighted& term : row) term.weight /= common;
    const Weighted total = shortest_total(op, row);
    return {total.atom, total.weight * common};
}

/// The loops around a statement.
struct Surroundings {
    std::vector<Symbol> unrolled;
    /// The vector loop, or else the innermost one that is not unrolled.
    Symbol along;
    bool is_vector = false;
};

/// Sorts terms into rows, by the coordinates of their first reads that unrolling will step. Each
/// row lists its columns in the same order. Terms that the inner loop does not change stay apart.
std::vector<Terms> rows_of(const Terms& terms, const Surroundings& loops) {
    using Key = std::vector<const Node*>;
    std::map<std::pair<bool, Key>, size_t> row_numbers;
    std::map<Key, size_t> column_numbers;
    std::vector<std::multimap<size_t, Weighted>> sorted;
    for (const Weighted& term : terms) {
        Expr read = term.atom;
        while (read->reads_memory && read->op != Op::Call && read->op != Op::Load)
            read = *std::ranges::find_if(read->args, [](const Expr& e) { return e->reads_memory; });
        Key row;
        Key column;
        for (const Expr& coordinate : read->reads_memory ? read->args : std::vector<Expr>()) {
            const auto is_used = [&](Symbol var) { return uses(coordinate, var); };
            const bool steps =
                std::ranges::any_of(loops.unrolled, is_used) && !is_used(loops.along);
            (steps ? row : column).push_back(&*coordinate);
        }
        const size_t number =
            row_numbers.try_emplace({uses(read, loops.along), row}, sorted.size()).first->second;
        sorted.resize(row_numbers.size());
        sorted[number].emplace(
            column_numbers.try_emplace(column, column_numbers.size()).first->second, term);
    }
    std::vector<Terms> rows(sorted.size());
    for (size_t i = 0; i < rows.size(); ++i) {
        for (const auto& [column, term] : sorted[i]) rows[i].push_back(term);
    }
    return rows;
}

class Regrouper {
public:
    /// A chain takes in the links that nothing else uses, so no work is repeated.
    Regrouper(const Expr& value, const Surroundings& loops) : loops_(loops) {
        std::vector<Expr> nodes;
        for_each_node(value, [&](const Expr& e) { nodes.push_back(e); });
        for (const Expr& e : std::views::reverse(nodes)) {
            const Expr head = heads_.try_emplace(e, e).first->second;
            const auto chain = chain_of(e);
            if (chain) links_[head].push_back(e);
            for (const Expr& arg : e->args) {
                const Expr& wanted = chain && chain == chain_of(arg) ? head : arg;
                Expr& known = heads_.try_emplace(arg, wanted).first->second;
                if (known != wanted) known = arg;
            }
        }
    }

    Expr rewrite(const Expr& e) {
        if (e->args.empty() || e->op == Op::Call || is_index(e->type)) return e;
        if (const auto known = done_.find(e); known != done_.end()) return known->second;
        std::vector<Expr> args;
        args.reserve(e->args.size());
        for (const Expr& arg : e->args) args.push_back(rewrite(arg));
        const Expr as_written = with_args(e, std::move(args));
        return done_[e] = links_.contains(e) ? regrouped(e, as_written) : as_written;
    }

private:
    /// The operands of a chain from left to right, which shifted copies of it agree on.
    void find_ends(const Expr& e, const Expr& head, ExprSet& seen, std::vector<Expr>& ends) const {
        if (!seen.insert(e).second) return;
        if (heads_.at(e) != head) return ends.push_back(e);
        for (const Expr& arg : e->args) find_ends(arg, head, seen, ends);
    }

    /// Each atom once, with its whole weight, which wraps.
    std::vector<std::pair<Expr, uint64_t>> gathered(const Expr& head) {
        std::unordered_map<Expr, uint64_t> weights{{head, 1}};
        for (const Expr& link : links_.at(head)) {
            const uint64_t weight = weights[link];
            if (const auto multiple = as_multiple(link)) {
                weights[multiple->first] += weight * multiple->second;
            } else {
                weights[link[0]] += weight;
                weights[link[1]] += link->op == Op::Sub ? -weight : weight;
            }
        }
        ExprSet seen;
        std::vector<Expr> ends;
        find_ends(head, head, seen, ends);
        const bool adds = chain_of(head) == Op::Add;
        std::vector<std::pair<Expr, uint64_t>> terms;
        std::unordered_map<Expr, size_t> places;
        for (const Expr& end : ends) {
            const auto multiple = adds ? as_multiple(rewrite(end)) : std::nullopt;
            const auto [atom, factor] = multiple.value_or(std::pair(rewrite(end), uint64_t{1}));
            const auto [place, is_new] = places.try_emplace(atom, terms.size());
            if (is_new) terms.emplace_back(atom, 0);
            uint64_t& weight = terms[place->second].second;
            weight = adds ? weight + (weights[end] * factor) : 1;
        }
        return terms;
    }

    Expr regrouped(const Expr& head, const Expr& as_written) {
        if (links_.at(head).size() < 2) return as_written;
        const Op op = *chain_of(head);
        const Type with_sign = Int(head->type.bits());
        Terms terms;
        ExprSet atoms;
        uint64_t constant = 0;
        for (const auto& [atom, bits] : gathered(head)) {
            atoms.insert(atom);
            const Wide weight = Scalar::of_int(with_sign, bits).as_int();
            if (op == Op::Add && is_const(atom)) {
                constant += bits * atom->bits;
            } else if (weight < -largest_weight || weight > largest_weight) {
                return as_written;
            } else if (weight != 0) {
                terms.push_back({atom, static_cast<int64_t>(weight)});
            }
        }
        if (terms.size() < (op == Op::Add ? 2 : 4) || terms.size() > deepest_rewritten)
            return as_written;
        Terms rows;
        for (Terms& row : rows_of(terms, loops_)) rows.push_back(row_total(op, std::move(row)));
        const auto [total, sign] = shortest_total(op, rows);
        const Wide offset = Scalar::of_int(with_sign, constant).as_int();
        const Expr result = sign < 0     ? operate(Op::Sub, splat(head->type, offset), total)
                            : offset < 0 ? operate(Op::Sub, total, -offset)
                                         : operate(Op::Add, total, offset);
        const double growth = rows.size() > 2 ? growth_for_rows : 1;
        const bool is_better = result->depth <= deepest_rewritten &&
                               chain_cost(result, atoms) <= growth * chain_cost(as_written, atoms);
        // An order in which a part wraps would hide the range from later passes.
        return is_better && as_written->range.contains(result->range) ? result : as_written;
    }

    const Surroundings& loops_;
    /// For each node, the last link of its chain, or else itself.
    ExprMap heads_;
    /// By head: the links, users first.
    std::unordered_map<Expr, std::vector<Expr>> links_;
    ExprMap done_;
};

/// An update keeps the form by which later passes know it.
Expr regrouped_value(const Store& store, const Surroundings& loops) {
    const Expr& value = store.value;
    if (value->depth > deepest_rewritten) return value;
    const auto regroup = [&](const Expr& e) { return Regrouper(e, loops).rewrite(e); };
    if (!reads_array(value, store.target->name)) return regroup(value);
    const auto step = as_accumulation(store.target, value);
    if (!step || value->type.is_float()) return value;
    return operate(step->op, store.target, regroup(step->term));
}

Stmt regroup_within(const Stmt& stmt, Surroundings loops) {
    if (const auto* store = stmt.as<Store>())
        return Store{store->target, regrouped_value(*store, loops), store->mode};
    if (stmt.as<Produce>() != nullptr) loops = {};
    if (const auto* loop = stmt.as<For>()) {
        if (loop->kind == LoopKind::unrolled) {
            loops.unrolled.push_back(loop->var->name);
        } else if (!loops.is_vector) {
            loops.along = loop->var->name;
            loops.is_vector = loop->kind == LoopKind::vector;
        }
    }
    return map_children(stmt, [&](const Stmt& child) { return regroup_within(child, loops); });
}

}  // namespace

Stmt regroup_sums(const Stmt& body, Lowering& /*lowering*/) {
    return regroup_within(body, {});
}

}  // namespace tilewright::core
