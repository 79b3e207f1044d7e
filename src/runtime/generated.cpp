#include "runtime/generated.h"

#include <emmintrin.h>

#include <cstring>

#include "tilewright/runtime.h"

void tw_scratch_release_all(void** blocks, int64_t count) {
    for (int64_t i = 0; i < count; ++i) tw_scratch_release(blocks[i]);
}

void tw_stream_copy(char* to, const char* from, int64_t bytes) {
    constexpr int64_t line = 64;
    const auto to_boundary = static_cast<int64_t>(-reinterpret_cast<uintptr_t>(to) % line);
    int64_t done = to_boundary < bytes ? to_boundary : bytes;
    if (done > 0) std::memcpy(to, from, done);
    for (const int64_t end = done + ((bytes - done) / line * line); done < end;
         done += sizeof(__m128i)) {
        _mm_stream_si128(reinterpret_cast<__m128i*>(to + done),
                         _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done)));
    }
    if (done < bytes) std::memcpy(to + done, from + done, bytes - done);
}
