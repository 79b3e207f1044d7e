// The patterns in statements that decide how they are written in C.
#pragma once

#include <map>
#include <span>
#include <utility>
#include <vector>

#include "ir/stmt.h"

namespace tilewright::core {

/// The statements of nested blocks, in order. A block that allocates keeps its scope.
std::vector<Stmt> parts_of(const Stmt& stmt);

/// Null unless `stmt` is a `Store` or a `Together`.
const Store* first_store(const Stmt& stmt);
/// Whether it is one of those, and not atomic.
bool is_plain_store(const Stmt& stmt);

/// The type at each place of an array, if all accesses are to fixed places that do not overlap.
std::map<int64_t, Type> register_places(Symbol array, std::span<const Stmt> users);

/// `loop` and its step, where it only counts the steps of another variable.
std::pair<For, int64_t> with_step(const For& loop);

/// `loop` and the parallel loops directly inside it whose bounds are the same throughout.
std::vector<For> rectangle_of(const For& loop);

/// Whether the length of a loop inside, or the outcome of a test, depends on the iteration.
bool is_uneven(const std::vector<For>& loops);

}  // namespace tilewright::core
