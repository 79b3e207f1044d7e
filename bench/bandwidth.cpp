#include "bandwidth.h"

#include <immintrin.h>

#include <algorithm>
#include <cstring>
#include <thread>
#include <vector>

#include "machine.h"

namespace bench {
namespace {

struct alignas(64) Line {
    uint8_t bytes[64];
};

/// A narrower store than the machine has could understate the limit.
void stream_line(const Line& from, Line& to) {
#if defined(__AVX512F__)
    _mm512_stream_si512(reinterpret_cast<__m512i*>(&to), _mm512_load_si512(&from));
#elif defined(__AVX__)
    for (int i = 0; i < 2; ++i) {
        _mm256_stream_si256(reinterpret_cast<__m256i*>(&to) + i,
                            _mm256_load_si256(reinterpret_cast<const __m256i*>(&from) + i));
    }
#else
    for (int i = 0; i < 4; ++i) {
        _mm_stream_si128(reinterpret_cast<__m128i*>(&to) + i,
                         _mm_load_si128(reinterpret_cast<const __m128i*>(&from) + i));
    }
#endif
}

void stream_lines(const Line* from, Line* to, size_t count) {
    for (size_t i = 0; i < count; ++i) stream_line(from[i], to[i]);
    _mm_sfence();
}

int line_count() {
    return std::max(int64_t{256} << 20, 8 * last_level_cache_bytes()) / sizeof(Line);
}

}  // namespace

StreamingCopy::StreamingCopy()
    : from_(int{sizeof(Line)}, line_count()), to_(int{sizeof(Line)}, line_count()) {
    // Pages that were never written are all one page of zeros, which stays in the cache.
    std::memset(from_.data(), 1, from_.size_in_bytes());
    // So that no timed run faults them in.
    std::memset(to_.data(), 0, to_.size_in_bytes());
}

void StreamingCopy::run() const {
    const size_t cores = core_count(), lines = from_.height();
    const auto copy_share = [&](size_t core) {
        const size_t begin = lines * core / cores, end = lines * (core + 1) / cores;
        stream_lines(reinterpret_cast<const Line*>(from_.data()) + begin,
                     reinterpret_cast<Line*>(to_.data()) + begin, end - begin);
    };
    std::vector<std::jthread> threads;
    for (size_t core = 1; core < cores; ++core) threads.emplace_back(copy_share, core);
    copy_share(0);
}

int64_t StreamingCopy::bytes() const {
    return from_.size_in_bytes() + to_.size_in_bytes();
}

}  // namespace bench
