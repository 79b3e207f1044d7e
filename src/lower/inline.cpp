#include "lower/inline.h"

#include "ir/simplify.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// Inlining a chain of stencils multiplies its reads. Past this, compiling would take minutes.
constexpr size_t max_inlined_reads = 50000;
/// A reduction of this many steps, such as a 7x7 window, is written out as one expression.
constexpr int64_t most_unrolled_steps = 50;
/// Each step deepens that expression by at most its own depth.
constexpr int64_t most_unrolled_depth = 1000;

/// The iterations of a reduction in order, if they are few and fixed.
std::optional<std::vector<std::vector<Expr>>> few_steps(const Definition& update) {
    std::vector<std::vector<Expr>> steps{{}};
    for (const Interval& side : update.reduction) {
        const auto extent = as_int(side.extent());
        if (!extent || *extent * std::ssize(steps) > most_unrolled_steps) return std::nullopt;
        std::vector<std::vector<Expr>> longer;
        for (int64_t i = 0; i < *extent; ++i) {
            for (const std::vector<Expr>& inner : steps)
                longer.emplace_back(inner).push_back(side.lo + i);
        }
        steps = std::move(longer);
    }
    return steps;
}

bool can_write_out(const GraphNode& stage) {
    int64_t depth = 0;
    for (const Definition& update : stage.updates) {
        const auto steps = few_steps(update);
        if (!steps || !update.guards.empty() || (update.filter && update.value->has_effects))
            return false;
        depth +=
            std::ssize(*steps) * (update.value->depth + (update.filter ? update.filter->depth : 0));
    }
    return depth <= most_unrolled_depth;
}

std::vector<Expr> instance(const GraphNode& stage, const std::vector<Expr>& coordinates) {
    std::vector<Expr> values = initial_value(stage, coordinates);
    for (const Definition& update : stage.updates) {
        const auto steps = few_steps(update);
        for (std::vector<Expr> point : *steps) {
            point.insert(point.end(), coordinates.begin(), coordinates.end());
            Rewriter here = at_point(update, point, stage.name(), values);
            const std::vector<Expr> next = components(update.value);
            for (size_t i = 0; i < next.size(); ++i) {
                values[i] = select(update.filter ? here(update.filter) : truth(true), here(next[i]),
                                   values[i]);
            }
        }
    }
    return values;
}

}  // namespace

Rewriter at_point(const Definition& definition, const std::vector<Expr>& point, Symbol stage,
                  const std::vector<Expr>& own) {
    ExprMap values;
    for (size_t i = 0; i < point.size(); ++i) values.emplace(definition.axes[i], point[i]);
    if (own.empty()) return substitution(std::move(values));
    return Rewriter([=](const Expr& e, std::vector<Expr> args) {
        if (e->op == Op::Call && e->name == stage) return own[e->bits];
        if (const auto found = values.find(e); found != values.end()) return found->second;
        return args == e->args ? e : rebuild(e, std::move(args));
    });
}

std::vector<Expr> initial_value(const GraphNode& stage, const std::vector<Expr>& coordinates) {
    Rewriter here = at_point(stage, coordinates);
    std::vector<Expr> values = components(stage.value);
    for (Expr& value : values)
        value = value->op == Op::Undef ? int_constant(value->type, 0) : here(value);
    return values;
}

Inliner::Inliner(const StageGraph& graph, const StorageNames& storage, int host)
    : graph_(graph),
      storage_(storage),
      host_(host),
      expand_(std::bind_front(&Inliner::rename, this)) {}

std::optional<int> Inliner::inlined(const Expr& e) const {
    const auto id = e->op == Op::Call ? graph_.find(e->name) : std::nullopt;
    return id && storage_[*id].empty() ? id : std::nullopt;
}

const GraphNode* Inliner::reduction(const Expr& e) const {
    const auto id = inlined(e);
    if (!id || graph_[*id].updates.empty()) return nullptr;
    const auto [known, is_new] = takes_loops_.try_emplace(*id);
    if (is_new) {
        // Writing out one reduction within another would multiply the code.
        std::vector<int> pending{*id};
        std::set<int> seen{*id};
        known->second = !can_write_out(graph_[*id]);
        while (!pending.empty() && !known->second) {
            const GraphNode& node = graph_[pending.back()];
            pending.pop_back();
            for (int i = 0; i < node.definitions(); ++i) {
                for (const Expr& read : node.definition(i).reads) {
                    const auto source = inlined(read);
                    if (!source || !seen.insert(*source).second) continue;
                    known->second |= !graph_[*source].updates.empty();
                    pending.push_back(*source);
                }
            }
        }
    }
    return known->second ? &graph_[*id] : nullptr;
}

bool Inliner::is_expanded(const Expr& e) const {
    return inlined(e) && reduction(e) == nullptr;
}

Expr Inliner::rename(const Expr& e, std::vector<Expr> args) const {
    if (is_expanded(e)) return expanded_.at(e);
    const auto id = e->op == Op::Call ? graph_.find(e->name) : std::nullopt;
    if (id && !storage_[*id].empty()) {
        return element(e->type, storage_[*id], static_cast<int>(e->bits), std::move(args));
    }
    return args == e->args ? e : rebuild(e, std::move(args));
}

Expr Inliner::operator()(const Expr& e) {
    expand_all(e);
    return expand_(e);
}

void Inliner::expand_all(const Expr& root) {
    // A stack of its own, because a chain of stages can be far longer than any expression is deep.
    std::vector<Expr> pending;
    const auto add_reads = [&](const Expr& value) {
        for_each_node(value, [&](const Expr& e) {
            if (is_expanded(e) && !expanded_.contains(e)) pending.push_back(e);
        });
    };
    add_reads(root);
    while (!pending.empty()) {
        const Expr read = pending.back();
        const auto [entry, is_new] = instances_.try_emplace(read);
        if (!is_new) {
            expanded_.try_emplace(read, expand_(entry->second));
            pending.pop_back();
            continue;
        }
        if (instances_.size() > max_inlined_reads) {
            fail(graph_[host_].where,
                 "inlining into `{}` evaluates more than {} values for each of its own\n"
                 "  store some of the stages that it reads, such as with {}.compute_root()",
                 graph_[host_].name(), max_inlined_reads, read->name);
        }
        entry->second = instance(graph_[graph_.id(read->name)], read->args)[read->bits];
        add_reads(entry->second);
    }
}

}  // namespace tilewright::core
