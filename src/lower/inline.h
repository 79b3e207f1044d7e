#pragma once

#include "program/graph.h"

namespace tilewright::core {

/// For each node, the name of the storage that holds it. It is empty for a stage that is inlined.
using StorageNames = std::vector<Symbol>;

/// Replaces a definition's axes by `point`, and its reads of `stage` by `own`, if that is given.
Rewriter at_point(const Definition& definition, const std::vector<Expr>& point, Symbol stage = {},
                  const std::vector<Expr>& own = {});

/// The value that a pure definition gives a stage that has no storage.
std::vector<Expr> initial_value(const GraphNode& stage, const std::vector<Expr>& coordinates);

/// Replaces reads of inlined stages by their values, and names the storage in all others. Reads of
/// inlined reductions that take loops are left.
class Inliner {
public:
    /// `host` is named in errors.
    Inliner(const StageGraph& graph, const StorageNames& storage, int host);
    Inliner(const Inliner&) = delete;
    Inliner& operator=(const Inliner&) = delete;

    Expr operator()(const Expr& e);

    /// The stage, if this is a read that is left.
    const GraphNode* reduction(const Expr& e) const;

private:
    std::optional<int> inlined(const Expr& e) const;
    bool is_expanded(const Expr& e) const;
    Expr rename(const Expr& e, std::vector<Expr> args) const;
    void expand_all(const Expr& root);

    const StageGraph& graph_;
    const StorageNames& storage_;
    int host_;
    mutable std::unordered_map<int, bool> takes_loops_;
    ExprMap instances_;
    ExprMap expanded_;
    Rewriter expand_;
};

}  // namespace tilewright::core
