// Each step under a lock leaves the data whole, so a fork at any moment at worst leaks a copy.
#include "runtime/kept.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

#include "runtime/clock.h"
#include "runtime/generated.h"
#include "runtime/scratch.h"

namespace tilewright::runtime {
namespace {

/// Lies between its key and its elements.
struct alignas(64) KeptCopy {
    uint64_t* key;
    int64_t bytes;
    /// The calls that use it, and the shelf that holds it.
    std::atomic<int64_t> users;
};

/// What a slot points to. It is no part of the code's own data, which may be unloaded.
struct Shelf {
    /// Changed, and given a new user, only under `tw_lock`.
    std::atomic<KeptCopy*> copy = nullptr;
    std::atomic<bool> is_taken = true;
    Shelf* next = nullptr;
};

/// Shelves are reused but never freed, so the list needs no lock.
constinit std::atomic<Shelf*> shelves = nullptr;

Shelf* take_shelf() {
    for (Shelf* shelf = shelves.load(); shelf != nullptr; shelf = shelf->next) {
        if (!shelf->is_taken.load() && !shelf->is_taken.exchange(true)) return shelf;
    }
    void* memory = std::malloc(sizeof(Shelf));
    if (memory == nullptr) return nullptr;
    auto* shelf = new (memory) Shelf;
    while (!shelves.compare_exchange_weak(shelf->next, shelf)) {
    }
    return shelf;
}

Shelf* shelf_in(void** slot) {
    return static_cast<Shelf*>(std::atomic_ref(*slot).load(std::memory_order_acquire));
}

Shelf* open_slot(void** slot) {
    if (Shelf* shelf = shelf_in(slot)) return shelf;
    Shelf* shelf = take_shelf();
    void* none = nullptr;
    if (shelf != nullptr && !std::atomic_ref(*slot).compare_exchange_strong(none, shelf))
        shelf->is_taken = false;
    return shelf_in(slot);
}

/// The caller takes over the shelf's share in the old copy.
KeptCopy* replace_copy(Shelf& shelf, KeptCopy* copy) {
    tw_lock(&shelf);
    KeptCopy* old = shelf.copy.exchange(copy);
    tw_unlock(&shelf);
    return old;
}

void release_copy(KeptCopy* copy) {
    if (copy != nullptr && copy->users.fetch_sub(1) == 1) unmap_scratch(copy->key);
}

KeptCopy* new_copy(int64_t words, int64_t bytes) {
    const int64_t lines = ((words * sizeof(uint64_t)) + sizeof(KeptCopy) - 1) / sizeof(KeptCopy);
    void* memory = bytes < 0 ? nullptr : map_scratch(((lines + 1) * sizeof(KeptCopy)) + bytes);
    if (memory == nullptr) return nullptr;
    return new (static_cast<KeptCopy*>(memory) + lines)
        KeptCopy{static_cast<uint64_t*>(memory), bytes, 1};
}

}  // namespace

uint64_t new_edition() {
    // A process may hold several runtimes, which see the same descriptors. So editions follow the
    // clock, in steps that are shorter than the call which takes one.
    constexpr int64_t step_nanoseconds = 8;
    static constinit std::atomic<uint64_t> latest = 0;
    const uint64_t steps = monotonic_nanoseconds() / step_nanoseconds;
    for (uint64_t before = latest.load();;) {
        const uint64_t edition = std::max(before + 1, steps);
        if (latest.compare_exchange_weak(before, edition)) return edition;
    }
}

void close_slot(void* slot) {
    auto* shelf = static_cast<Shelf*>(slot);
    if (shelf == nullptr) return;
    release_copy(replace_copy(*shelf, nullptr));
    shelf->is_taken = false;
}

}  // namespace tilewright::runtime

uint64_t tw_kept_edition(const tw_buffer* buffer) {
    using namespace tilewright::runtime;
    const uint64_t edition = buffer->flags >> edition_shift;
    return edition != 0 ? edition : new_edition();
}

uint64_t tw_library_kept_edition(tw_buffer* buffer) {
    using namespace tilewright::runtime;
    // Other threads may be passing the same descriptor.
    const std::atomic_ref flags(buffer->flags);
    uint64_t seen = flags.load();
    if (seen >> edition_shift == 0)
        flags.compare_exchange_strong(seen, seen | (new_edition() << edition_shift));
    const uint64_t edition = flags.load() >> edition_shift;
    return edition != 0 ? edition : new_edition();
}

void* tw_kept_find(void** slot, const uint64_t* key, int64_t words) {
    using namespace tilewright::runtime;
    Shelf* shelf = shelf_in(slot);
    if (shelf == nullptr) return nullptr;
    tw_lock(shelf);
    KeptCopy* copy = shelf->copy.load();
    const bool is_hit = copy != nullptr && std::equal(key, key + words, copy->key);
    if (is_hit) ++copy->users;
    tw_unlock(shelf);
    return is_hit ? copy + 1 : nullptr;
}

void* tw_kept_create(void** slot, const uint64_t* key, int64_t words, int64_t bytes) {
    using namespace tilewright::runtime;
    Shelf* shelf = open_slot(slot);
    if (shelf == nullptr) return nullptr;
    KeptCopy* copy = replace_copy(*shelf, nullptr);
    // A key that changes with every call should not fault in new pages each time.
    if (copy == nullptr || copy->bytes != bytes || copy->users.load() > 1) {
        release_copy(copy);
        copy = new_copy(words, bytes);
    }
    if (copy == nullptr) return nullptr;
    std::copy_n(key, words, copy->key);
    return copy + 1;
}

void tw_kept_publish(void** slot, void* copy) {
    using namespace tilewright::runtime;
    KeptCopy* filled = static_cast<KeptCopy*>(copy) - 1;
    ++filled->users;
    release_copy(replace_copy(*shelf_in(slot), filled));
}

void tw_kept_release(void* copy) {
    using namespace tilewright::runtime;
    if (copy != nullptr) release_copy(static_cast<KeptCopy*>(copy) - 1);
}

void tw_forget_constants() {
    using namespace tilewright::runtime;
    for (Shelf* shelf = shelves.load(); shelf != nullptr; shelf = shelf->next)
        release_copy(replace_copy(*shelf, nullptr));
}
