#pragma once

#include <string>

#include "program/graph.h"
#include "schedule/nest.h"

namespace tilewright::core {

/// The pairs of an update's iterations that touch one element of its stage, one of them writing.
/// Both have the same pure axes, and "earlier" and "later" go by the reduction domain's own order.
/// What cannot be ruled out counts.
class Dependences {
public:
    /// How a loop runs the two iterations of a pair, while the loops outside it stand still.
    enum class Order : uint8_t { in_order, reversed };

    Dependences(const GraphNode& stage, const Definition& update, const Nest& nest);

    /// `loop` is a position in the nest.
    bool exist(size_t loop, Order order) const;
    /// Shows a pair that exists:
    /// "iteration r.x = 2 reads scan(1, y), which iteration r.x = 1 writes (blur.cpp:24)".
    std::string describe(size_t loop, Order order) const;

private:
    /// Something of the earlier and of the later iteration.
    struct Pair {
        Expr earlier;
        Expr later;

        bool operator==(const Pair&) const = default;
    };

    /// One access of each iteration.
    struct Conflict {
        bool earlier_reads = false;
        bool later_reads = false;
        std::vector<Pair> coordinates;
    };

    Pair in_both(const Expr& e);
    Pair unknown_position(size_t axis) const;
    void restrict_to_domain();
    void find_conflicts();
    void place_loops();
    /// Makes `whole` follow the order of (`outer`, `inner`).
    void relate(const Pair& whole, const Pair& outer, const Pair& inner);
    Expr separated_by(size_t loop, Order order) const;
    std::string describe(const Conflict& conflict, const ExprMap& example) const;

    const GraphNode& stage_;
    const Definition& update_;
    const Nest& nest_;
    Rewriter to_later_;
    /// True of every pair.
    std::vector<Expr> facts_;
    std::vector<Conflict> conflicts_;
    /// For each axis of the tiling, counted from its start.
    std::vector<Pair> positions_;
};

}  // namespace tilewright::core
