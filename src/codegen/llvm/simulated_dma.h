// The DMA engine of an accelerator that is simulated in process.
#pragma once

#include <cstdint>

namespace tilewright::core {

struct DmaCount {
    int64_t bytes = 0;
    int64_t transfers = 0;

    bool operator==(const DmaCount&) const = default;
};

/// What this thread has moved since it last asked.
DmaCount take_dma_count();

/// These are the hooks of docs/accelerators.md. Nothing is copied before the wait, and a tile that
/// is on its way in is spoilt meanwhile, so code that waits too late gets a wrong answer.
void simulate_dma_load(void* held, void* memory, const int64_t* shape);
void simulate_dma_store(void* held, void* memory, const int64_t* shape);
void simulate_dma_wait();

}  // namespace tilewright::core
