#pragma once

#include <llvm/IR/Instruction.h>

#include "ir/stmt.h"

namespace tilewright::core {

/// The body of a loop as a list of vector stores, with what it names written out. Empty if it holds
/// anything else.
std::vector<Store> vector_stores_of(const For& loop);

/// How far a `Load` moves in one iteration, in bytes. It is 0 if that varies.
int64_t bytes_advanced(const Expr& access, const For& loop);
Expr in_first_iteration(const Expr& access, const For& loop);

/// Whether an iteration may read what another has written, or write over it.
bool may_carry_through_memory(const For& loop);

/// LLVM's software pipeliner overlooks some such dependences. `latch` ends an iteration.
void forbid_pipelining(llvm::Instruction& latch);

}  // namespace tilewright::core
