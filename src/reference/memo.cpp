#include "reference/memo.h"

namespace tilewright::core {

size_t Memo::Hash::operator()(const Point& key) const {
    uint64_t hash = 0;
    for (int d = 0; d < rank; ++d) hash = (hash * 0x9e3779b97f4a7c15U) + key[d];
    return hash;
}

Memo::Memo(int rank, size_t& bytes) : rank_(rank), bytes_(&bytes), blocks_(0, Hash{rank}) {
    for (int bit = 0; rank > 0 && bit < block_bits; ++bit) ++side_bits_[bit % rank];
}

Memo::Cell Memo::cell(const Point& point) {
    int index = 0;
    for (int d = 0; d < rank_; ++d) {
        index = (index << side_bits_[d]) | (point[d] & ((1 << side_bits_[d]) - 1));
        const int32_t key = point[d] >> side_bits_[d];
        if (key != latest_key_[d]) latest_ = nullptr;
        latest_key_[d] = key;
    }
    if (latest_ == nullptr) {
        const auto [entry, is_new] = blocks_.try_emplace(latest_key_);
        if (is_new) *bytes_ += sizeof *entry;
        latest_ = &entry->second;
    }
    return {latest_, index};
}

void Memo::clear() {
    *bytes_ -= blocks_.size() * sizeof *blocks_.begin();
    blocks_.clear();
    latest_ = nullptr;
}

}  // namespace tilewright::core
