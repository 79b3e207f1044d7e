#include "lower/widener.h"

#include <bit>
#include <utility>

#include "ir/prove.h"
#include "ir/simplify.h"
#include "lower/lookups.h"
#include "lower/shuffles.h"

namespace tilewright::core {
namespace {

/// Lane offsets are kept far enough within i32 to be added and compared there.
constexpr int64_t largest_offset = 1 << 28;
/// Transposition interleaves within blocks of this many bytes.
constexpr int transposed_bytes = 16;

/// The same load at the start of its row: what loads a constant distance apart have in common.
Expr row_of(const Expr& load, const LaneIndex& index) {
    return with_args(load, {Affine{affine(index.base).terms}.expr()});
}

/// What loads that are a constant distance apart in each lane have in common.
Expr block_of(const Expr& load) {
    return with_args(load, {Affine{affine(load[0]).terms}.expr()});
}

}  // namespace

Widener::Widener(Expr lane, int width, const LocalBuffers& locals, const Machine& machine)
    : lane_(std::move(lane)), width_(width), locals_(locals), machine_(machine) {}

void Widener::begin(const Stmt& code, const LaneSpan& active) {
    active_ = active;
    is_guarded_ = active != all_lanes(width_);
    widened_.clear();
    written_.clear();
    readable_.clear();
    columns_.clear();
    clamped_.clear();
    // Every load in the code runs, so all that lies between two from one row can be read.
    for_each_stmt(code, [&](const Stmt& stmt) {
        const auto* store = stmt.as<Store>();
        if (store == nullptr) return;
        written_.insert(store->target->name);
        note_loads(store->target[0]);
        note_loads(store->value);
    });
}

void Widener::note_loads(const Expr& value) {
    for (const Expr& load : find_all(value, Op::Load)) {
        const LaneIndex index = split(load[0]);
        if (!index.varying->reads_memory) columns_[block_of(load)].insert(affine(load[0]).constant);
        if (index.offsets.empty()) {
            note_clamped(load);
            continue;
        }
        const Wide start = affine(index.base).constant;
        const auto [least, most] = std::ranges::minmax(index.offsets);
        const Range reach{start + least, start + most};
        Range& readable = readable_.try_emplace(row_of(load, index), reach).first->second;
        readable = hull(readable, reach);
    }
}

void Widener::note_clamped(const Expr& load) {
    if (load[0]->reads_memory || !machine_.has_masks(load->type.bytes())) return;
    if (const auto plain = without_clamps(load[0], lane_, width_)) {
        clamped_[block_of(with_args(load, {plain->index}))].emplace(affine(plain->index).constant,
                                                                    load[0]);
    }
}

LaneIndex Widener::split(const Expr& index) {
    Affine base = affine(index);
    const Expr varying = base.extract([&](const auto& term) { return varies(term.atom); }).expr();
    const auto [known, is_new] = offsets_.try_emplace(varying);
    if (is_new && !varying->reads_memory) known->second = evaluate(varying);
    return {base.expr(), varying, known->second};
}

Rewriter& Widener::at_lane(int lane) {
    while (std::ssize(at_lane_) <= lane)
        at_lane_.push_back(substitution({{lane_, index_constant(std::ssize(at_lane_))}}));
    return at_lane_[lane];
}

Expr Widener::at_lane(const Expr& lane, const Expr& e) const {
    return substitution({{lane_, lane}})(e);
}

std::vector<int> Widener::evaluate(const Expr& varying) {
    std::vector<int> offsets;
    for (int lane = 0; lane < width_; ++lane) {
        const auto value = as_int(at_lane(lane)(varying));
        if (!value || *value > largest_offset || *value < -largest_offset) return {};
        offsets.push_back(static_cast<int>(*value));
    }
    return offsets;
}

Expr Widener::operator()(const Expr& e) {
    if (const auto known = widened_.find(e); known != widened_.end()) return known->second;
    Expr result = special_form(e);
    if (!result) {
        std::vector<Expr> args;
        args.reserve(e->args.size());
        for (const Expr& arg : e->args) args.push_back((*this)(arg));
        result = make(e->op, wide(e->type), std::move(args));
    }
    return widened_[e] = result;
}

Expr Widener::special_form(const Expr& e) {
    if (!varies(e)) return broadcast(e);
    if (e->op == Op::Load) return widen_load(e);
    if (is_index(e->type) && !e->reads_memory) {
        std::vector<int> offsets = evaluate(e);
        return offsets.empty() ? Expr() : with_lanes(Op::Lanes, index_type, std::move(offsets));
    }
    if (e->op == Op::Select) return widen_select(e);
    if (!is_index(e[0]->type)) return {};
    if (e->op >= Op::Eq && e->op <= Op::Le) return widen_comparison(e);
    return e->op == Op::Cast && e->type == Int(32) ? widen_cast(e) : Expr();
}

/// An index wrapped to a narrower integer needs no 64-bit lanes.
Expr Widener::widen_cast(const Expr& e) {
    const LaneIndex index = split(e[0]);
    if (index.offsets.empty()) return {};
    return make(
        Op::Add, wide(e->type),
        {broadcast(cast(e->type, index.base)), with_lanes(Op::Lanes, e->type, index.offsets)});
}

/// Nor does a comparison, once the shared part is brought to just beyond the lanes' offsets.
Expr Widener::widen_comparison(const Expr& e) {
    const LaneIndex index = split(e[0] - e[1]);
    if (index.offsets.empty()) return {};
    const auto [least, most] = std::ranges::minmax(index.offsets);
    const Expr limit = cast(Int(32), max(min(0 - index.base, most + 1), least - 1));
    return make(e->op, wide(Bool()),
                {with_lanes(Op::Lanes, Int(32), index.offsets), broadcast(limit)});
}

/// A select that discards the clamped lanes of a load becomes that load's mask.
Expr Widener::widen_select(const Expr& e) {
    for (const int side : {1, 2}) {
        if (!e[side]->reads_memory || !varies(e[side])) continue;
        const auto span = lanes_where(e[0], side == 1, lane_, width_);
        bool is_zero_elsewhere = true;
        Expr chosen = span ? widen_within(e[side], *span, is_zero_elsewhere) : Expr();
        if (!varies(e[0]) && e[side]->op == Op::Likely && is_plain_row(e[side][0])) {
            // LLVM would branch around each load.
            is_zero_elsewhere = true;
            chosen = masked(e[side][0], split(e[side][0][0]), common_lanes(active_, *span));
        }
        if (!chosen) continue;
        const Expr& other = e[3 - side];
        if (is_zero_elsewhere && is_const(other) && other->bits == 0) return chosen;
        const Expr mask = lane_mask(common_lanes(active_, *span), width_);
        return make(Op::Select, chosen->type, {mask, chosen, (*this)(other)});
    }
    return {};
}

/// Whether `e` is a load of consecutive elements that cannot be held in a register.
bool Widener::is_plain_row(const Expr& e) {
    return e->op == Op::Load && split(e[0]).varying == lane_ && !is_always_inside(e);
}

/// `e` in just the `wanted` lanes, if it is a function of one load that is not clamped in those.
Expr Widener::widen_within(const Expr& e, const LaneSpan& wanted, bool& is_zero_elsewhere) {
    if (e->op == Op::Load) {
        const auto plain = without_clamps(e[0], lane_, width_);
        if (!plain || plain->index == e[0] || !provably_le(plain->span.first, wanted.first) ||
            !provably_le(wanted.last, plain->span.last))
            return {};
        if (const Expr shared = from_shared_load(with_args(e, {plain->index}))) {
            is_zero_elsewhere = false;
            return shared;
        }
        const LaneIndex index = split(plain->index);
        is_zero_elsewhere &= std::ranges::adjacent_find(index.offsets) == index.offsets.end();
        return masked(e, index, common_lanes(active_, wanted));
    }
    const auto moves = [this](const Expr& arg) { return varies(arg); };
    if (!e->reads_memory || std::ranges::count_if(e->args, moves) != 1) return {};
    is_zero_elsewhere &= e->op == Op::Cast || e->op == Op::Likely;
    std::vector<Expr> args;
    for (const Expr& arg : e->args) {
        args.push_back(moves(arg) ? widen_within(arg, wanted, is_zero_elsewhere) : broadcast(arg));
        if (!args.back()) return {};
    }
    return make(e->op, wide(e->type), std::move(args));
}

Expr Widener::place_of(const Expr& target) {
    const LaneIndex index = split(target[0]);
    return index.varying == lane_ ? named(Op::Load, wide(target->type), target->name, {index.base})
                                  : gather(target, index);
}

bool Widener::is_always_inside(const Expr& load) {
    if (locals_.spread.contains(load->name)) return split(load[0]).varying == lane_;
    const auto count = locals_.counts.find(load->name);
    return count != locals_.counts.end() && !load[0]->reads_memory &&
           Range{0, count->second - 1}.contains(load[0]->range);
}

Expr Widener::widen_load(const Expr& load) {
    const LaneIndex index = split(load[0]);
    Expr result;
    if (index.offsets.empty()) {
        if (load->bits != 0) return widen_lookup(load, index);
        result = widen_clamped(load);
    } else if (is_guarded_ ? !is_always_inside(load) : is_better_masked(load)) {
        result = masked(load, index, active_);
    }
    if (!result && !index.offsets.empty() && (!is_guarded_ || is_always_inside(load)))
        result = shuffled(load, index);
    return result ? result : widen_column(load, index);
}

/// A vector of an odd size takes several plain loads. But a mask would keep what it loads from
/// staying in registers.
bool Widener::is_better_masked(const Expr& load) const {
    if (std::has_single_bit(static_cast<unsigned>(width_)) || !has_free_masks(machine_) ||
        written_.contains(load->name) || locals_.spread.contains(load->name))
        return false;
    const auto count = locals_.counts.find(load->name);
    return count == locals_.counts.end() || count->second < width_ ||
           count->second * load->type.bytes() > machine_.vector_registers * machine_.vector_bytes;
}

Expr Widener::shuffled(const Expr& load, const LaneIndex& index) {
    const Range& row = readable_.at(row_of(load, index));
    const Wide start = affine(index.base).constant;
    Range readable{row.lo - start, row.hi - start};
    if (is_guarded_ && !locals_.spread.contains(load->name)) {
        const auto [least, most] = std::ranges::minmax(index.offsets);
        const Range& reach = load[0]->range;
        readable = {std::max(readable.lo, least - reach.lo),
                    std::min(readable.hi, most + locals_.counts.at(load->name) - 1 - reach.hi)};
    }
    return load_with_shuffles(load->name, load->type, index.base, index.offsets, readable);
}

/// The elements at `index` in the lanes of `span`, where `load` reads those. Gives nothing unless
/// they are in order and close together.
Expr Widener::masked(const Expr& load, const LaneIndex& index, const LaneSpan& span) {
    std::vector<int> picks = index.offsets;
    const bool rises = std::ranges::is_sorted(picks);
    if (picks.empty() || !machine_.has_masks(load->type.bytes()) ||
        (!rises && !std::ranges::is_sorted(picks, std::greater())))
        return {};
    const auto [least, most] = std::ranges::minmax(picks);
    if (most - least >= widest_shuffled_stride * width_) return {};

    // Neighbouring reads that start from the same multiple of the stride share one load.
    const int stride = std::max(std::abs(stride_of(picks).value_or(1)), 1);
    const std::set<int64_t>& columns = columns_.at(block_of(load));
    const int64_t column = affine(load[0]).constant;
    const auto before = static_cast<int>((column - *columns.begin()) % stride);
    const auto extra =
        static_cast<int>(std::min<int64_t>(stride - 1, *columns.rbegin() - column + before));

    LaneSpan elements = span;
    if (index.varying != lane_) {
        elements = {at_lane(rises ? span.first : span.last, index.varying) - least,
                    at_lane(rises ? span.last : span.first, index.varying) + (extra - least),
                    span.has_any()};
    }
    const int length = std::max(rounded_up_width(most - least + 1 + extra), 2);
    const Expr dense = named(Op::MaskedLoad, load->type.with_lanes(length), load->name,
                             {index.base + (least - before), lane_mask(elements, length)});
    if (index.varying == lane_) return resized(dense, width_);
    for (int& pick : picks) pick += before - least;
    return with_lanes(Op::Shuffle, load->type, std::move(picks), {dense});
}

/// A strided read without its clamps, in the lanes that those leave alone. The neighbouring taps
/// of a window pick from one load, which is masked to what lies between their clamped reads.
Expr Widener::from_shared_load(const Expr& load) {
    const LaneIndex index = split(load[0]);
    const int stride = index.offsets.empty() ? 0 : stride_of(index.offsets).value_or(0);
    const auto known = clamped_.find(block_of(load));
    if (stride < 2 || stride > widest_shuffled_stride || known == clamped_.end() ||
        known->second.size() < 2)
        return {};
    const std::multimap<int64_t, Expr>& taps = known->second;
    const int64_t column = affine(load[0]).constant;
    const int64_t first = taps.begin()->first;
    const int64_t start = std::max(
        first, std::min(column - ((column - first) % stride), taps.rbegin()->first + 1 - stride));
    const Expr origin = at_lane(0)(load[0]) + (start - column);
    Expr least;
    Expr most;
    for (auto tap = taps.lower_bound(start); tap != taps.lower_bound(start + stride); ++tap) {
        const Expr from = at_lane(active_.first, tap->second) - origin;
        const Expr to = at_lane(active_.last, tap->second) - origin;
        least = least ? min(least, from) : from;
        most = most ? max(most, to) : to;
    }
    const int length = rounded_up_width(stride * width_);
    const LaneSpan elements = common_lanes(all_lanes(length), {least, most, truth(true)});
    std::vector<int> picks(width_);
    for (int lane = 0; lane < width_; ++lane)
        picks[lane] = (lane * stride) + static_cast<int>(column - start);
    return with_lanes(Op::Shuffle, load->type, std::move(picks),
                      {named(Op::MaskedLoad, load->type.with_lanes(length), load->name,
                             {origin, lane_mask(elements, length)})});
}

/// The lanes that a clamp holds back all have the value of the vector's first or last.
Expr Widener::widen_clamped(const Expr& load) {
    const auto plain = without_clamps(load[0], lane_, width_);
    if (!plain) return {};
    Expr result = masked(load, split(plain->index), common_lanes(active_, plain->span));
    const LaneSpan all = all_lanes(width_);
    const std::pair<LaneSpan, Expr> sides[] = {
        {{plain->span.first, all.last, all.when}, active_.first},
        {{all.first, plain->span.last, all.when}, active_.last}};
    for (const auto& [kept, edge] : sides) {
        if (!result ||
            (provably_le(kept.first, active_.first) && provably_le(active_.last, kept.last)))
            continue;
        result = make(Op::Select, result->type,
                      {lane_mask(kept, width_), result, broadcast(at_lane(edge, load))});
    }
    return result;
}

/// Where each lane also reads the neighbouring elements, those are loaded together and transposed.
Expr Widener::widen_column(const Expr& load, const LaneIndex& index) {
    const auto known = columns_.find(block_of(load));
    if (known == columns_.end()) return gather(load, index);
    const int64_t column = affine(load[0]).constant;
    int64_t first = column;
    int64_t last = column;
    while (known->second.contains(first - 1)) --first;
    while (known->second.contains(last + 1)) ++last;

    const int lanes = rounded_up_width(width_);
    const int block = transposed_bytes / load->type.bytes();
    const auto run = static_cast<int>(std::min<int64_t>(last - first + 1, std::min(block, lanes)));
    // Each row's address is computed alone, which few columns repay only if that is simple.
    if (run < 2 || (run < block && !is_plain_index(index.varying))) return gather(load, index);
    const int read = has_free_masks(machine_)
                         ? run
                         : static_cast<int>(std::bit_floor(static_cast<unsigned>(run)));
    const int side = rounded_up_width(read);
    const int64_t start = std::min(column - ((column - first) % read), last + 1 - read);
    const Expr place =
        is_guarded_ ? at_lane(max(min(lane_, active_.last), active_.first), load[0]) : load[0];
    std::vector<Expr> rows;
    rows.reserve(lanes);
    for (int lane = 0; lane < lanes; ++lane) {
        std::vector args{at_lane(std::min(lane, width_ - 1))(place) + (start - column)};
        if (read < side) args.push_back(lane_mask(all_lanes(read), side));
        rows.push_back(named(read < side ? Op::MaskedLoad : Op::Load, load->type.with_lanes(side),
                             load->name, std::move(args)));
    }
    return resized(transposed(rows)[column - start], width_);
}

bool Widener::is_plain_index(const Expr& index) const {
    bool is_plain = true;
    for_each_node(index, [&](const Expr& e) { is_plain &= is_index(e->type) || !varies(e); });
    return is_plain;
}

/// Reads all that the data could choose, if that is little, and chooses in registers.
Expr Widener::widen_lookup(const Expr& load, const LaneIndex& index) {
    const Range& reach = index.varying->range;
    const int bytes = load->type.bytes();
    if (reach.hi - reach.lo < machine_.largest_table(bytes) && is_window(index.varying)) {
        const auto first = static_cast<int64_t>(reach.lo);
        const Expr offsets = safe_offsets(index.varying - first);
        if (Range{0, reach.hi - reach.lo}.contains(offsets->range))
            return marked(
                named(Op::Gather, wide(load->type), load->name, {index.base + first, offsets}));
    }
    const Expr chosen =
        choice_of_rows(load, lane_, machine_.vector_bytes / bytes,
                       [&](const Expr& row) { return !split(row[0]).offsets.empty(); });
    if (!chosen) return gather(load, index);
    for (const Expr& row : find_all(chosen, Op::Load)) {
        if (row->name == load->name) note_loads(row);
    }
    return (*this)(chosen);
}

/// Whether the lanes are known to reach both ends of the range of `varying`.
bool Widener::is_window(const Expr& varying) {
    Affine rest = affine(varying);
    rest.extract([](const auto& term) { return is_key(term.atom); });
    const std::vector<int> offsets = split(rest.expr()).offsets;
    return !offsets.empty() && (!is_guarded_ || rest.terms.empty()) &&
           rest.range() == Range{std::ranges::min(offsets), std::ranges::max(offsets)};
}

/// Lanes that are not active read what the first active one does.
Expr Widener::safe_offsets(const Expr& varying) {
    Expr offsets = (*this)(varying);
    if (!is_guarded_) return offsets;
    return make(Op::Select, offsets->type,
                {lane_mask(active_, width_), offsets,
                 broadcast(at_lane(min(active_.first, width_ - 1), varying))});
}

Expr Widener::gather(const Expr& load, const LaneIndex& index) {
    return named(Op::Gather, wide(load->type), load->name,
                 {index.base, safe_offsets(index.varying)});
}

}  // namespace tilewright::core
