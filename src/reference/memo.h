#pragma once

#include <bitset>
#include <unordered_map>

#include "reference/coordinates.h"

namespace tilewright::core {

/// The values of one stage that are known so far. They are kept in small blocks, made on first use,
/// since coordinates that depend on data may lie anywhere.
class Memo {
    static constexpr int block_bits = 8;

    struct Block {
        std::bitset<1 << block_bits> known;
        std::array<uint64_t, 1 << block_bits> values;
    };

public:
    /// The place of one value. It stays valid until `clear`.
    struct Cell {
        Block* block = nullptr;
        int index = 0;

        bool known() const { return block->known[index]; }
        uint64_t bits() const { return block->values[index]; }
        void set(uint64_t bits) const {
            block->known[index] = true;
            block->values[index] = bits;
        }
    };

    /// `bytes` counts the memory of this and other memos.
    Memo(int rank, size_t& bytes);

    Cell cell(const Point& point);
    void clear();

private:
    struct Hash {
        int rank;
        size_t operator()(const Point& key) const;
    };

    int rank_;
    size_t* bytes_;
    /// A block spans two to this power in each dimension.
    std::array<int, max_rank> side_bits_{};
    std::unordered_map<Point, Block, Hash> blocks_;
    Point latest_key_{};
    Block* latest_ = nullptr;
};

}  // namespace tilewright::core
