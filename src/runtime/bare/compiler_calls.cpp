// The functions that LLVM calls by itself. Each is weak, so that a C library's takes its place.
#include "runtime/bare/soft_float.h"

// NOLINTBEGIN(bugprone-reserved-identifier): LLVM chose the names.
extern "C" {

[[gnu::weak]] void* memmove(void* to, const void* from, size_t bytes) {
    auto* target = static_cast<char*>(to);
    const auto* source = static_cast<const char*>(from);
    for (size_t i = 0; i < bytes; ++i) {
        const size_t at = target < source ? i : bytes - 1 - i;
        target[at] = source[at];
    }
    return to;
}

[[gnu::weak]] void* memcpy(void* to, const void* from, size_t bytes) {
    return memmove(to, from, bytes);
}

[[gnu::weak]] void* memset(void* to, int byte, size_t bytes) {
    for (size_t i = 0; i < bytes; ++i) static_cast<char*>(to)[i] = static_cast<char>(byte);
    return to;
}

#if defined(__hexagon__)

namespace soft = tilewright::runtime::soft;

[[gnu::weak]] void __hexagon_memcpy_likely_aligned_min32bytes_mult8bytes(void* to, const void* from,
                                                                         size_t bytes) {
    memcpy(to, from, bytes);
}

[[gnu::weak]] uint64_t __hexagon_udivdi3(uint64_t a, uint64_t b) {
    uint64_t quotient = 0;
    for (int shift = soft::length_of(a) - soft::length_of(b); shift >= 0; --shift) {
        if (a < b << shift) continue;
        a -= b << shift;
        quotient |= uint64_t{1} << shift;
    }
    return quotient;
}

[[gnu::weak]] int64_t __hexagon_divdi3(int64_t a, int64_t b) {
    const auto size = [](int64_t x) { return x < 0 ? -static_cast<uint64_t>(x) : x; };
    const uint64_t quotient = __hexagon_udivdi3(size(a), size(b));
    return static_cast<int64_t>((a < 0) != (b < 0) ? -quotient : quotient);
}

// clang-format off
[[gnu::weak]] uint64_t __hexagon_umoddi3(uint64_t a, uint64_t b) { return a - __hexagon_udivdi3(a, b) * b; }
[[gnu::weak]] int64_t __hexagon_moddi3(int64_t a, int64_t b) { return a - __hexagon_divdi3(a, b) * b; }
[[gnu::weak]] uint32_t __hexagon_udivsi3(uint32_t a, uint32_t b) { return __hexagon_udivdi3(a, b); }
[[gnu::weak]] uint32_t __hexagon_umodsi3(uint32_t a, uint32_t b) { return __hexagon_umoddi3(a, b); }
[[gnu::weak]] int32_t __hexagon_divsi3(int32_t a, int32_t b) { return __hexagon_divdi3(a, b); }
[[gnu::weak]] int32_t __hexagon_modsi3(int32_t a, int32_t b) { return __hexagon_moddi3(a, b); }

[[gnu::weak]] double __hexagon_muldf3(double a, double b) { return soft::multiply(a, b); }
[[gnu::weak]] double __hexagon_divdf3(double a, double b) { return soft::divide(a, b); }
[[gnu::weak]] double fma(double a, double b, double c) { return soft::multiply_add(a, b, c); }
[[gnu::weak]] double sqrt(double a) { return soft::square_root(a); }
[[gnu::weak]] double roundeven(double a) { return soft::nearest(a); }
[[gnu::weak]] double floor(double a) { return soft::floor(a); }
[[gnu::weak]] double ceil(double a) { return soft::ceil(a); }
[[gnu::weak]] double trunc(double a) { return soft::truncate(a); }

// A double has more than twice a float's bits, so rounding twice does these no harm.
[[gnu::weak]] float __hexagon_divsf3(float a, float b) { return soft::divide(a, b); }
[[gnu::weak]] float __hexagon_sqrtf(float a) { return soft::square_root(a); }
[[gnu::weak]] float roundevenf(float a) { return soft::nearest(a); }
[[gnu::weak]] float floorf(float a) { return soft::floor(a); }
[[gnu::weak]] float ceilf(float a) { return soft::ceil(a); }
[[gnu::weak]] float truncf(float a) { return soft::truncate(a); }
// clang-format on

#endif
}
// NOLINTEND(bugprone-reserved-identifier)
