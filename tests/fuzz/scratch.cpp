#include "fuzz/scratch.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <span>

#include "fuzz/guarded_buffer.h"
#include "support_numbers.h"

namespace tilewright::core::fuzz {
namespace {

constexpr int64_t scratch_guard_bytes = int64_t{1} << 20;
constexpr int64_t most_bytes = int64_t{1} << 24;
constexpr int64_t alignment = 64;
constexpr uint8_t poison = 0x5b;

struct Block {
    std::span<uint8_t> pages;
    std::span<uint8_t> given;
};

std::mutex mutex;
std::map<void*, Block> in_use;
/// By size. A loop may acquire a block in each iteration, and mapping one is slow.
std::multimap<int64_t, uint8_t*> spare;
bool is_flush_with_end = false;

uint8_t* take_pages(int64_t bytes) {
    if (const auto found = spare.find(bytes); found != spare.end())
        return spare.extract(found).mapped();
    void* mapping = mmap(nullptr, bytes + (2 * scratch_guard_bytes), PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) return nullptr;
    uint8_t* pages = static_cast<uint8_t*>(mapping) + scratch_guard_bytes;
    if (mprotect(pages, bytes, PROT_READ | PROT_WRITE) != 0) return nullptr;
    std::fill_n(pages, bytes, poison);
    return pages;
}

void* acquire(int64_t bytes) {
    if (bytes < 0 || bytes > most_bytes) return nullptr;
    const int64_t mapped = round_up(std::max<int64_t>(bytes, 1), page_bytes);
    const std::scoped_lock lock(mutex);
    uint8_t* pages = take_pages(mapped);
    if (!pages) return nullptr;
    is_flush_with_end = !is_flush_with_end;
    uint8_t* start = pages + (is_flush_with_end ? mapped - round_up(bytes, alignment) : 0);
    in_use[start] = {{pages, static_cast<size_t>(mapped)}, {start, static_cast<size_t>(bytes)}};
    return start;
}

void release(void* start) {
    if (!start) return;
    const std::scoped_lock lock(mutex);
    const Block block = in_use.at(start);
    in_use.erase(start);
    std::ranges::fill(block.given, poison);
    // The pages are all poison if each byte equals the next.
    if (block.pages[0] != poison ||
        !std::equal(block.pages.begin() + 1, block.pages.end(), block.pages.begin())) {
        std::fputs("# a byte beside a block of scratch was written\n", stderr);
        std::abort();
    }
    spare.emplace(block.pages.size(), block.pages.data());
}

}  // namespace

[[gnu::noinline]] void poison_stack() {
    std::array<volatile uint64_t, 1 << 14> stack;
    for (volatile uint64_t& word : stack) word = poison * 0x0101010101010101;
}

int scratch_in_use() {
    const std::scoped_lock lock(mutex);
    return static_cast<int>(in_use.size());
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names.
extern "C" void* __wrap_tw_scratch_acquire(int64_t bytes) {
    return acquire(bytes);
}
extern "C" void __wrap_tw_scratch_release(void* block) {
    release(block);
}
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace tilewright::core::fuzz
