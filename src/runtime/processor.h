#pragma once

namespace tilewright::runtime {

/// Each includes those of its architecture before it.
enum class InstructionSet : int {
    none,
    sse41,
    avx2,
    avx512,
    avx512_vbmi,
    avx512_vnni,
    neon,
    neon_dot,
    hvx
};

}  // namespace tilewright::runtime

/// The best that this processor has and the system has enabled.
extern "C" tilewright::runtime::InstructionSet tw_instruction_set();
