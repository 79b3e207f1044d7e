#include "codegen/llvm/simulated_dma.h"

#include <cstring>
#include <utility>
#include <vector>

namespace tilewright::core {
namespace {

constexpr int spoilt_byte = 0xff;

struct PendingTransfer {
    char* held;
    char* memory;
    std::vector<int64_t> shape;
    bool is_load;
};

thread_local std::vector<PendingTransfer> pending_transfers;
thread_local DmaCount dma_count;

template <typename Visit>
void for_each_place(char* held, char* memory, const int64_t* shape, int64_t rank,
                    const Visit& visit) {
    if (rank == 0) return visit(held, memory, shape[1]);
    const int64_t* side = shape + (3 * rank) - 1;
    for (int64_t i = 0; i < side[0]; ++i)
        for_each_place(held + (i * side[1]), memory + (i * side[2]), shape, rank - 1, visit);
}

void start_transfer(void* held, void* memory, const int64_t* shape, bool is_load) {
    pending_transfers.push_back({static_cast<char*>(held),
                                 static_cast<char*>(memory),
                                 {shape, shape + 2 + (3 * shape[0])},
                                 is_load});
}

}  // namespace

DmaCount take_dma_count() {
    pending_transfers.clear();
    return std::exchange(dma_count, {});
}

void simulate_dma_load(void* held, void* memory, const int64_t* shape) {
    start_transfer(held, memory, shape, true);
    for_each_place(
        static_cast<char*>(held), static_cast<char*>(memory), shape, shape[0],
        [](char* place, char*, int64_t bytes) { std::memset(place, spoilt_byte, bytes); });
}

void simulate_dma_store(void* held, void* memory, const int64_t* shape) {
    start_transfer(held, memory, shape, false);
}

void simulate_dma_wait() {
    for (const PendingTransfer& one : pending_transfers) {
        ++dma_count.transfers;
        for_each_place(one.held, one.memory, one.shape.data(), one.shape[0],
                       [&](char* held, char* memory, int64_t bytes) {
                           std::memcpy(one.is_load ? held : memory, one.is_load ? memory : held,
                                       bytes);
                           dma_count.bytes += bytes;
                       });
    }
    pending_transfers.clear();
}

}  // namespace tilewright::core
