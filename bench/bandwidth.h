#pragma once

#include <cstdint>

#include "tilewright/buffer.h"

namespace bench {

/// The memory system's limit for a pipeline: a copy, far larger than the caches, that runs on all
/// cores with streaming stores.
class StreamingCopy {
public:
    StreamingCopy();
    void run() const;
    /// Read plus written, by one run.
    int64_t bytes() const;

private:
    // Buffers, so that their pages are of the same kind as the pipelines'.
    tilewright::Buffer<uint8_t> from_, to_;
};

}  // namespace bench
