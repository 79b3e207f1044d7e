#include "lower/shuffles.h"

#include <bit>
#include <numeric>

#include "ir/simplify.h"
#include "machine/machine.h"

namespace tilewright::core {
namespace {

/// Whether each lane comes from the second of two windows. The even lanes and the odd lanes each
/// keep to one window where they can, which makes an upsample a plain interleave.
std::vector<bool> choose_windows(const std::vector<int>& offsets, int first_end, int second_start) {
    bool fits_first[] = {true, true};
    bool fits_second[] = {true, true};
    for (size_t lane = 0; lane < offsets.size(); ++lane) {
        fits_first[lane % 2] &= offsets[lane] < first_end;
        fits_second[lane % 2] &= offsets[lane] >= second_start;
    }
    std::vector<bool> second;
    second.reserve(offsets.size());
    for (size_t lane = 0; lane < offsets.size(); ++lane) {
        second.push_back(!fits_first[lane % 2] &&
                         (fits_second[lane % 2] || offsets[lane] >= first_end));
    }
    return second;
}

}  // namespace

std::optional<int> stride_of(const std::vector<int>& offsets) {
    const int stride = offsets[1] - offsets[0];
    for (size_t lane = 1; lane < offsets.size(); ++lane) {
        if (offsets[lane] - offsets[lane - 1] != stride) return std::nullopt;
    }
    return stride;
}

int rounded_up_width(int lanes) {
    return static_cast<int>(std::bit_ceil(static_cast<unsigned>(lanes)));
}

Expr resized(const Expr& vector, int lanes) {
    if (vector->type.lanes() == lanes) return vector;
    std::vector<int> picks(lanes);
    for (int lane = 0; lane < lanes; ++lane) picks[lane] = std::min(lane, vector->type.lanes() - 1);
    return with_lanes(Op::Shuffle, vector->type, std::move(picks), {vector});
}

Expr load_with_shuffles(Symbol buffer, Type element, const Expr& base,
                        const std::vector<int>& offsets, const Range& readable) {
    const int lanes = static_cast<int>(offsets.size());
    const auto [least, most] = std::ranges::minmax(offsets);
    const int span = most - least + 1;
    if (span > widest_shuffled_stride * lanes) return {};
    const auto dense = [&](int start, int length) {
        return named(Op::Load, element.with_lanes(length), buffer, {base + start});
    };
    const auto from_window = [&](int start, int length) {
        std::vector<int> picks = offsets;
        for (int& pick : picks) pick -= start;
        return with_lanes(Op::Shuffle, element, std::move(picks), {dense(start, length)});
    };

    const int stride = stride_of(offsets).value_or(0);
    if (span == 1) return make(Op::Broadcast, element.with_lanes(lanes), {dense(least, 1)});
    if (stride == 1) return dense(least, lanes);
    if (std::has_single_bit(static_cast<unsigned>(span))) return from_window(least, span);
    if (const int step = std::abs(stride); step > 1) {
        // Neighbouring reads that start from the same multiple of the stride share one load.
        const int aligned = least - static_cast<int>((least - readable.lo) % step);
        const int start =
            static_cast<int>(std::min<Wide>(aligned, readable.hi + 1 - (step * lanes)));
        if (start >= readable.lo) return from_window(start, step * lanes);
    }

    const int length = static_cast<int>(std::bit_floor(static_cast<unsigned>(span)));
    const int second_start = most + 1 - length;
    const std::vector<bool> second = choose_windows(offsets, least + length, second_start);
    std::vector<int> picks = offsets;
    for (int lane = 0; lane < lanes; ++lane)
        picks[lane] -= second[lane] ? second_start - length : least;
    return with_lanes(Op::Shuffle, element, std::move(picks),
                      {dense(least, length), dense(second_start, length)});
}

Expr concatenated(std::vector<Expr> parts) {
    while (parts.size() > 1) {
        std::vector<int> picks(2 * static_cast<size_t>(parts.front()->type.lanes()));
        std::iota(picks.begin(), picks.end(), 0);
        for (size_t i = 0; i < parts.size() / 2; ++i)
            parts[i] =
                with_lanes(Op::Shuffle, parts[i]->type, picks, {parts[2 * i], parts[(2 * i) + 1]});
        parts.resize(parts.size() / 2);
    }
    return parts.front();
}

Expr interleaved(std::vector<Expr> vectors) {
    if (vectors.size() == 1) return vectors.front();
    if (vectors.size() % 2 == 0 && vectors.size() > 2) {
        std::vector<Expr> halves[2];
        for (size_t i = 0; i < vectors.size(); ++i) halves[i % 2].push_back(vectors[i]);
        return interleaved({interleaved(halves[0]), interleaved(halves[1])});
    }
    const Type type = vectors.front()->type;
    const int count = static_cast<int>(vectors.size());
    std::vector<int> picks(vectors.size() * type.lanes());
    for (int i = 0; i < std::ssize(picks); ++i)
        picks[i] = ((i % count) * type.lanes()) + (i / count);
    while (vectors.size() > 2) {
        std::vector<Expr> longer;
        for (size_t i = 0; i < vectors.size(); i += 2) {
            longer.push_back(
                concatenated({vectors[i], vectors[std::min(i + 1, vectors.size() - 1)]}));
        }
        vectors = std::move(longer);
    }
    return with_lanes(Op::Shuffle, type, std::move(picks), std::move(vectors));
}

std::vector<Expr> transposed(const std::vector<Expr>& rows) {
    // Loads fill the 16-byte parts of each register, and x86 then interleaves within the parts.
    const int side = rows.front()->type.lanes();
    const int lanes = static_cast<int>(rows.size());
    std::vector<Expr> vectors;
    for (int i = 0; i < side; ++i) {
        std::vector<Expr> parts;
        for (int row = i; row < lanes; row += side) parts.push_back(rows[row]);
        vectors.push_back(concatenated(std::move(parts)));
    }
    for (int round = 1; round < side; round *= 2) {
        std::vector<Expr> next;
        for (int i = 0; i < side; ++i) {
            std::vector<int> picks(lanes);
            for (int lane = 0; lane < lanes; ++lane) {
                const int within = lane % side;
                picks[lane] =
                    lane - within + (i % 2 * side / 2) + (within / 2) + (within % 2 * lanes);
            }
            next.push_back(with_lanes(Op::Shuffle, rows.front()->type, std::move(picks),
                                      {vectors[i / 2], vectors[(i / 2) + (side / 2)]}));
        }
        vectors = std::move(next);
    }
    return vectors;
}

}  // namespace tilewright::core
