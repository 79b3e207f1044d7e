#pragma once

#include "lower/statement.h"
#include "lower/storage.h"

namespace tilewright::core {

/// The place of a `pack` among the loops that are being built.
struct PackSite {
    const Packed::Entry& entry;
    /// Outermost first.
    std::span<const Enclosing> around;
    /// The first of those that the copy is hoisted out of.
    size_t first_crossed = 0;
    /// Bools that hold here, and might not further out.
    std::vector<Expr> conditions;
    const StorageNames& storage;
    /// By the name of each stored stage: its innermost dimension.
    const std::map<Symbol, int>& innermost;
};

/// Packs one array for one definition. Reads that are a constant distance apart share a copy.
///
///   for xo: for k: for xi in [0, 7]: f(8 xo + xi) += b(8 xo + xi, k)
/// becomes, packed in `k` and hoisted out of both loops,
///   for k: for xo: for t in [0, 7]: packed(t, k, xo) = b(8 xo + t, k)
///   for xo: for k: for xi in [0, 7]: f(8 xo + xi) += packed(xi, k, xo)
class Packer {
public:
    /// Makes the host read the copies. `needed` is all that it may read of the array here. Refuses
    /// a tile that has no constant size.
    Packer(PackSite site, Host& host, const Box& needed, Staging& staging, Lowering& lowering);

    /// The storage and the loops that fill it. The host's loops must have been built, since padding
    /// grows the copies.
    std::vector<Stmt> copies() const;

private:
    struct Copy {
        Symbol name;
        /// Of the array, at the first element of the tile.
        Expr first;
        /// The crossed loops that it depends on, outermost first.
        std::vector<Enclosing> loops;
    };

    [[noreturn]] void refuse(std::string_view reason) const;
    Copy add_copy(const std::vector<Expr>& reads, const Host& host, const Box& needed);
    std::vector<Enclosing> loops_moving(const Box& tile) const;
    Realize storage_of(const Copy& copy) const;
    Stmt fill(const Copy& copy) const;
    std::vector<Expr> conditions_of(const Copy& copy) const;
    std::optional<int> dense_dimension(const Expr& read) const;
    void describe(const Copy& copy, const Realize& storage) const;

    PackSite site_;
    Staging& staging_;
    Lowering& lowering_;
    const GraphNode& array_;
    int stage_;
    std::string label_;
    std::vector<Copy> copies_;
};

}  // namespace tilewright::core
