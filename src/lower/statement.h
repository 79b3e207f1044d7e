#pragma once

#include "lower/domain.h"
#include "lower/inline.h"
#include "lower/passes.h"
#include "lower/staging.h"

namespace tilewright::core {

/// A definition whose loops are being built.
struct Host {
    int stage = 0;
    int definition = 0;
    Domain domain;
    /// The definition, once it reads packed copies.
    std::optional<Definition> staged = {};
    /// Of the loops that have been entered.
    std::vector<PaddedLoop> padded = {};
};

/// What a definition does at the point where its loops are: its guards, the loops of the reductions
/// that are inlined into it, its prefetches and its stores. `lane` is the variable of the vector
/// loop around it, if there is one.
Stmt build_statement(const Statement& statement, const Host& host, const StorageNames& storage,
                     const Expr& lane, Staging& staging, Lowering& lowering);

}  // namespace tilewright::core
