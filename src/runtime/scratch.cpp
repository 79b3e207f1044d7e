// Each thread keeps the blocks that it releases, in one list for each power of two. A request takes
// the best fit from its list or else replaces a smaller block, so a list never holds more blocks
// than were once in use together, and a small request never ties up a large block.
#include "runtime/scratch.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <new>
#include <utility>

#include "runtime/kept.h"
#include "tilewright/runtime.h"

namespace tilewright::runtime {
namespace {

constexpr size_t line_bytes = 64;
constexpr size_t huge_page_bytes = size_t{2} << 20;
/// Addresses that differ by a multiple of this share a set of the first cache, and a load from one
/// waits for a store to the other.
constexpr size_t alias_bytes = 4096;
/// An odd number of lines near the golden section of `alias_bytes`, which spreads any run of blocks
/// evenly.
constexpr size_t stagger_bytes = 25 * line_bytes;
constexpr size_t min_capacity = 4096;
/// More than a process can address.
constexpr int max_size_class = 47;

/// Lies just before the memory that it describes.
struct alignas(line_bytes) Block {
    void* mapping;
    size_t mapped_bytes;
    size_t capacity;
    Block* next;
};

struct Cache {
    /// By increasing capacity. A thread takes a whole list out to work on it, which is all the
    /// locking that `tw_scratch_trim` needs.
    std::atomic<Block*> kept[max_size_class + 1] = {};
    size_t blocks_made = 0;
    bool enrolled = false;
    Cache* next = nullptr;
};

constinit thread_local Cache cache;
constinit std::atomic<int64_t> held_bytes = 0;
constinit pthread_mutex_t caches_mutex = PTHREAD_MUTEX_INITIALIZER;
constinit Cache* caches = nullptr;
constinit pthread_key_t exit_key = 0;

size_t round_up(size_t value, size_t power_of_two) {
    return (value + power_of_two - 1) & ~(power_of_two - 1);
}

std::atomic<Block*>& list_for(size_t bytes) {
    return cache.kept[std::bit_width(bytes - 1)];
}

/// The link to the first block that holds `bytes`, or the end of the list.
Block** first_fit(Block** link, size_t bytes) {
    while (*link != nullptr && (*link)->capacity < bytes) link = &(*link)->next;
    return link;
}

char* map_pages(size_t bytes) {
    const size_t slack = bytes >= huge_page_bytes ? huge_page_bytes : 0;
    void* mapping =
        mmap(nullptr, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) return nullptr;
    char* start = static_cast<char*>(mapping);
    if (slack == 0) return start;
    // Only aligned stretches become huge pages.
    const size_t skipped = -reinterpret_cast<uintptr_t>(start) % huge_page_bytes;
    if (skipped != 0) munmap(start, skipped);
    munmap(start + skipped + bytes, slack - skipped);
    madvise(start + skipped, bytes, MADV_HUGEPAGE);
    return start + skipped;
}

Block* make_block(size_t bytes) {
    // A little to spare, so that slowly growing sizes seldom need a new block.
    const size_t capacity = round_up(bytes, std::bit_ceil(bytes) / 32);
    const size_t offset = cache.blocks_made++ * stagger_bytes % alias_bytes;
    const size_t mapped_bytes = round_up(offset + sizeof(Block) + capacity, getpagesize());
    char* mapping = map_pages(mapped_bytes);
    if (mapping == nullptr) return nullptr;
    held_bytes.fetch_add(mapped_bytes, std::memory_order_relaxed);
    return new (mapping + offset) Block{mapping, mapped_bytes, capacity, nullptr};
}

void free_block(Block* block) {
    held_bytes.fetch_sub(block->mapped_bytes, std::memory_order_relaxed);
    munmap(block->mapping, block->mapped_bytes);
}

/// The best fit among this thread's blocks. Without one, frees the block that a new one replaces.
Block* reuse_block(size_t bytes) {
    std::atomic<Block*>& list = list_for(bytes);
    Block* head = list.exchange(nullptr, std::memory_order_acquire);
    if (head == nullptr) return nullptr;
    Block** link = &head;
    while ((*link)->capacity < bytes && (*link)->next != nullptr) link = &(*link)->next;
    Block* block = *link;
    *link = block->next;
    list.store(head, std::memory_order_release);
    if (block->capacity >= bytes) return block;
    free_block(block);
    return nullptr;
}

void empty(Cache& owner) {
    for (std::atomic<Block*>& list : owner.kept) {
        Block* block = list.exchange(nullptr, std::memory_order_acquire);
        while (block != nullptr) free_block(std::exchange(block, block->next));
    }
}

void lock_caches() {
    pthread_mutex_lock(&caches_mutex);
}

void unlock_caches() {
    pthread_mutex_unlock(&caches_mutex);
}

/// The caller holds the lock.
void retire(Cache& owner) {
    empty(owner);
    Cache** link = &caches;
    while (*link != &owner) link = &(*link)->next;
    *link = owner.next;
    owner.enrolled = false;
}

void on_thread_exit(void* /*unused*/) {
    lock_caches();
    retire(cache);
    unlock_caches();
}

/// The other threads are gone, and the memory of their caches will be reused.
void on_fork_in_child() {
    while (caches != nullptr) retire(*caches);
    unlock_caches();
}

void enrol_thread() {
    static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, [] {
        pthread_key_create(&exit_key, on_thread_exit);
        pthread_atfork(lock_caches, unlock_caches, on_fork_in_child);
    });
    pthread_setspecific(exit_key, &cache);
    lock_caches();
    cache.next = std::exchange(caches, &cache);
    cache.enrolled = true;
    unlock_caches();
}

bool is_addressable(int64_t bytes) {
    return bytes >= 0 && bytes <= int64_t{1} << max_size_class;
}

}  // namespace

void* map_scratch(int64_t bytes) {
    if (!is_addressable(bytes)) return nullptr;
    const size_t size = std::max<size_t>(bytes, min_capacity);
    Block* block = make_block(size);
    if (block == nullptr) {
        tw_scratch_trim();
        block = make_block(size);
    }
    return block != nullptr ? block + 1 : nullptr;
}

void unmap_scratch(void* memory) {
    free_block(static_cast<Block*>(memory) - 1);
}

}  // namespace tilewright::runtime

void* tw_scratch_acquire(int64_t bytes) {
    using namespace tilewright::runtime;
    if (!is_addressable(bytes)) return nullptr;
    Block* block = reuse_block(std::max<size_t>(bytes, min_capacity));
    return block != nullptr ? block + 1 : map_scratch(bytes);
}

void tw_scratch_release(void* block) {
    using namespace tilewright::runtime;
    if (block == nullptr) return;
    if (!cache.enrolled) enrol_thread();
    Block* released = static_cast<Block*>(block) - 1;
    std::atomic<Block*>& list = list_for(released->capacity);
    Block* head = list.exchange(nullptr, std::memory_order_acquire);
    released->next = std::exchange(*first_fit(&head, released->capacity), released);
    list.store(head, std::memory_order_release);
}

int64_t tw_scratch_held() {
    return tilewright::runtime::held_bytes.load(std::memory_order_relaxed);
}

void tw_scratch_trim() {
    using namespace tilewright::runtime;
    tw_forget_constants();
    lock_caches();
    for (Cache* owner = caches; owner != nullptr; owner = owner->next) empty(*owner);
    unlock_caches();
}
