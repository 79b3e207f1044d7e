#pragma once

#include <set>

#include "ir/walk.h"
#include "lower/masks.h"

namespace tilewright::core {

/// The buffers around a vector loop that no other thread sees.
struct LocalBuffers {
    /// How many elements each has at least.
    std::map<Symbol, Wide> counts;
    /// Those that are allocated within the loop. Their elements alternate between the lanes.
    std::set<Symbol> spread = {};
};

/// An index across the lanes, as a part that all share plus one that differs.
struct LaneIndex {
    Expr base;
    Expr varying;
    /// The value of `varying` in each lane, where those are constants; else empty.
    std::vector<int> offsets;
};

/// Turns the expressions of a loop over lanes into vectors.
class Widener {
public:
    Widener(Expr lane, int width, const LocalBuffers& locals, const Machine& machine);

    /// Begins on straight code that runs in the `active` lanes, of which there is at least one. The
    /// other lanes then touch no memory but local buffers, and have arbitrary values.
    void begin(const Stmt& code, const LaneSpan& active);

    Expr operator()(const Expr& e);
    /// Where a store to `target` writes when all lanes are active.
    Expr place_of(const Expr& target);
    /// Whether a load stays within a local buffer, even in lanes that are not active.
    bool is_always_inside(const Expr& load);

    bool varies(const Expr& e) const { return uses(e, lane_->name); }
    LaneIndex split(const Expr& index);

private:
    Type wide(Type type) const { return type.with_lanes(width_); }
    Expr broadcast(const Expr& e) const { return make(Op::Broadcast, wide(e->type), {e}); }
    Rewriter& at_lane(int lane);
    Expr at_lane(const Expr& lane, const Expr& e) const;
    std::vector<int> evaluate(const Expr& varying);
    void note_loads(const Expr& value);
    void note_clamped(const Expr& load);

    Expr special_form(const Expr& e);
    Expr widen_cast(const Expr& e);
    Expr widen_comparison(const Expr& e);
    Expr widen_select(const Expr& e);
    bool is_plain_row(const Expr& e);
    Expr widen_within(const Expr& e, const LaneSpan& wanted, bool& is_zero_elsewhere);

    Expr widen_load(const Expr& load);
    bool is_better_masked(const Expr& load) const;
    Expr shuffled(const Expr& load, const LaneIndex& index);
    Expr masked(const Expr& load, const LaneIndex& index, const LaneSpan& span);
    Expr from_shared_load(const Expr& load);
    Expr widen_clamped(const Expr& load);
    Expr widen_column(const Expr& load, const LaneIndex& index);
    bool is_plain_index(const Expr& index) const;
    Expr widen_lookup(const Expr& load, const LaneIndex& index);
    bool is_window(const Expr& varying);
    Expr safe_offsets(const Expr& varying);
    Expr gather(const Expr& load, const LaneIndex& index);

    Expr lane_;
    int width_;
    const LocalBuffers& locals_;
    const Machine& machine_;
    /// Kept, since nested indices share most of their parts.
    std::vector<Rewriter> at_lane_;
    std::unordered_map<Expr, std::vector<int>> offsets_;

    LaneSpan active_;
    bool is_guarded_ = false;
    ExprMap widened_;
    std::set<Symbol> written_;
    /// By `row_of`: the constant offsets between which the code reads.
    std::unordered_map<Expr, Range> readable_;
    /// By `block_of`: the constant offsets at which it reads.
    std::unordered_map<Expr, std::set<int64_t>> columns_;
    /// By `block_of` without its clamps: the clamped indices, by their constant offsets.
    std::unordered_map<Expr, std::multimap<int64_t, Expr>> clamped_;
};

}  // namespace tilewright::core
