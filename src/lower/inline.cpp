#include "lower/inline.h"

#include "ir/simplify.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// Inlining a chain of stencils multiplies its reads. Past this, compiling would take minutes.
constexpr size_t max_inlined_reads = 50000;

Expr instance(const GraphNode& stage, const std::vector<Expr>& coordinates) {
    ExprMap values;
    for (size_t d = 0; d < coordinates.size(); ++d) values.emplace(stage.axes[d], coordinates[d]);
    return substitution(std::move(values))(stage.value);
}

}  // namespace

Expr inlined_value(const StageGraph& graph, const std::vector<bool>& stored, int stage,
                   const std::vector<Expr>& coordinates) {
    const auto is_inlined = [&](const Expr& e) {
        const auto id = e->op == Op::Call ? graph.find(e->name) : std::nullopt;
        return id && !graph[*id].is_input() && !stored[*id];
    };
    ExprMap expanded;
    Rewriter expand([&](const Expr& e, std::vector<Expr> args) {
        if (is_inlined(e)) return expanded.at(e);
        return args == e->args ? e : rebuild(e, std::move(args));
    });

    // A stack of its own, because a chain of stages can be far longer than any expression is deep.
    const Array& host = *graph[stage].array;
    const Expr root = named(Op::Call, host.type, host.name, coordinates);
    ExprMap instances;
    std::vector<Expr> pending{root};
    while (!pending.empty()) {
        const Expr read = pending.back();
        const auto [entry, is_new] = instances.try_emplace(read);
        if (!is_new) {
            expanded.try_emplace(read, expand(entry->second));
            pending.pop_back();
            continue;
        }
        if (instances.size() > max_inlined_reads) {
            fail(host.where,
                 "inlining into `{}` evaluates more than {} values for each of its own\n"
                 "  store some of the stages that it reads, such as with {}.compute_root()",
                 host.name, max_inlined_reads, read->name);
        }
        entry->second = instance(graph[graph.id(read->name)], read->args);
        for_each_node(entry->second, [&](const Expr& e) {
            if (is_inlined(e) && !expanded.contains(e)) pending.push_back(e);
        });
    }
    return expanded.at(root);
}

}  // namespace tilewright::core
