#pragma once

#include <span>
#include <string>
#include <vector>

#include "fuzz/random.h"
#include "program/program.h"

namespace tilewright::core::fuzz {

constexpr int64_t page_bytes = 4096;

/// The coordinates that a buffer holds: a min and an extent for each dimension.
using Shape = std::vector<Estimate>;

/// How a buffer lies in memory. Each kind has its own code, so a case keeps to one.
enum class Layout : uint8_t { dense, stepped, sparse, flipped, transposed, broadcast };

/// A buffer of random elements, usually flush against pages that fault when they are touched.
/// The same arguments give the same strides and bytes.
class GuardedBuffer {
public:
    GuardedBuffer(Type type, const Shape& shape, Layout layout, int step, uint64_t seed);
    ~GuardedBuffer();
    GuardedBuffer(const GuardedBuffer&) = delete;
    GuardedBuffer& operator=(const GuardedBuffer&) = delete;

    const tw_buffer& raw() const { return raw_; }
    /// The elements, the gaps between them, and the rest of their pages.
    std::span<const uint8_t> bytes() const { return bytes_; }
    bool is_empty() const;
    void make_read_only() const;
    /// Tells these elements from others that had the same address.
    void set_edition(uint64_t edition);
    /// Of floats: small whole numbers, and at times one infinity.
    void fill_exactly(uint64_t seed) const;
    void zero_elements() const;
    std::string to_string() const;

private:
    std::vector<tw_dimension> dimensions_;
    tw_buffer raw_{};
    std::span<uint8_t> bytes_;
};

}  // namespace tilewright::core::fuzz
