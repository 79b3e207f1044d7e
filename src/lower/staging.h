// What `pad` and `pack` tell each other while loops are built.
#pragma once

#include <map>

#include "ir/interval.h"
#include "schedule/tiling.h"

namespace tilewright::core {

/// A loop that may run past its bounds.
struct PaddedLoop {
    Loop loop;
    Expr var;
    int extent = 0;
    /// An index that is at most 0 within the bounds.
    Expr excess;
};

/// A tile of an array in a box of constant size. The first coordinates of a read count from the
/// start of `tile`, and any others are iterations of the loops that the copy was hoisted out of.
struct PackedCopy {
    /// The elements that are read.
    Box tile;
    std::vector<int64_t> sizes;
    /// By dimension: whether padded loops read past `tile`.
    std::vector<bool> is_padded;
    /// What they must find there. Without one, anything will do.
    Expr fill = {};
};

/// The storage of a stage that is computed where it is stored, and so may grow at its far ends.
struct GrowableStorage {
    Box box;
    /// By dimension. Those that cannot grow are absent.
    std::map<int, int64_t> multiples;
    /// Once the pure definition has run: the multiples up to which it has written.
    std::optional<std::map<int, int64_t>> written = {};
};

/// Both are by the name of the storage.
struct Staging {
    std::map<Symbol, PackedCopy> copies;
    std::map<Symbol, GrowableStorage> stages;
};

}  // namespace tilewright::core
