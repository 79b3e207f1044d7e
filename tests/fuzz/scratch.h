// The fuzzer's programs are linked so that generated code gets its scratch memory from here. Each
// block is filled with a poison, and lies against a page that faults.
#pragma once

namespace tilewright::core::fuzz {

/// What a stage reads from the stack without having written it must not happen to be right, or
/// zero.
void poison_stack();

/// The blocks that have been acquired and not released.
int scratch_in_use();

}  // namespace tilewright::core::fuzz
