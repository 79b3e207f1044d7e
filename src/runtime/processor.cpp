// `__builtin_cpu_supports` would need the compiler's own runtime library in the user's link.
#include "runtime/processor.h"

#if defined(__aarch64__)
#include <sys/auxv.h>
#else
#include <cpuid.h>
#endif

#include <atomic>

namespace tilewright::runtime {
namespace {

#if defined(__aarch64__)

InstructionSet ask_processor() {
    const bool has_dot = (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
    return has_dot ? InstructionSet::neon_dot : InstructionSet::neon;
}

#else

/// The registers that the system saves, as bits of XCR0.
constexpr unsigned ymm_state = 0x06;
constexpr unsigned zmm_state = 0xe6;

struct Leaf {
    unsigned a = 0;
    unsigned b = 0;
    unsigned c = 0;
    unsigned d = 0;

    explicit Leaf(unsigned number) { __get_cpuid_count(number, 0, &a, &b, &c, &d); }
};

bool has(unsigned bits, unsigned wanted) {
    return (bits & wanted) == wanted;
}

InstructionSet ask_processor() {
    using enum InstructionSet;
    const Leaf basic(1);
    const Leaf extended(7);
    if (!has(basic.c, bit_SSE4_1)) return none;
    if (!has(basic.c, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C)) return sse41;
    unsigned state = 0;
    asm volatile("xgetbv" : "=a"(state) : "c"(0) : "edx");
    if (!has(state, ymm_state) || !has(extended.b, bit_AVX2 | bit_BMI | bit_BMI2)) return sse41;
    const unsigned skylake =
        bit_AVX512F | bit_AVX512CD | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL;
    if (!has(state, zmm_state) || !has(extended.b, skylake)) return avx2;
    if (!has(extended.c, bit_AVX512VBMI)) return avx512;
    return has(extended.c, bit_AVX512VNNI) ? avx512_vnni : avx512_vbmi;
}

#endif

}  // namespace
}  // namespace tilewright::runtime

// Weak, so that no caller inlines it and a test can stand in for another processor.
[[gnu::weak]] tilewright::runtime::InstructionSet tw_instruction_set() {
    using namespace tilewright::runtime;
    // In a virtual machine each question costs tens of microseconds.
    static constinit std::atomic<InstructionSet> known = InstructionSet::none;
    if (known.load(std::memory_order_relaxed) == InstructionSet::none) known = ask_processor();
    return known.load(std::memory_order_relaxed);
}
