#include "ir/prove.h"
#include "ir/simplify.h"
#include "ir/solve.h"
#include "lower/interior.h"
#include "lower/passes.h"

namespace tilewright::core {
namespace {

/// Narrow vectors, since most exteriors are short, and their values seldom differ between lanes.
constexpr int exterior_width = 8;

/// Finds the two ends of a loop within which each clamp stays at one of its limits, and each test
/// of the coordinate keeps its outcome.
class ExteriorFinder {
public:
    /// Clamps are evaluated where the loop's variable is `edge`.
    ExteriorFinder(const For& loop, const Expr& edge)
        : var_(loop.var),
          edge_(edge),
          left_(loop.max),
          right_(loop.min),
          at_edge_(substitution({{loop.var, edge}})) {
        Rewriter pin(std::bind_front(&ExteriorFinder::pinned, this), loop.var->names);
        body_ = map_exprs(loop.body, std::ref(pin));
    }

    /// Whether there were clamps, and none is left.
    bool found() const {
        bool clean = true;
        for_each_node(body_, [&](const Expr& e) { clean &= !is_extremum(e); });
        return has_clamps_ && clean;
    }

    const Stmt& body() const { return body_; }
    /// The last iteration of the first end, and the first of the second.
    const Expr& left() const { return left_; }
    const Expr& right() const { return right_; }

private:
    bool moves(const Expr& e) const { return uses(e, var_->name); }
    bool is_extremum(const Expr& e) const {
        return is_index(e->type) && (e->op == Op::Min || e->op == Op::Max) && moves(e) &&
               !e->reads_memory;
    }

    /// The operand that moves, and the limit, of a min or max that has one of each.
    std::optional<std::pair<Expr, Expr>> sides(const Expr& e) const {
        if (!is_extremum(e) || moves(e[0]) == moves(e[1])) return std::nullopt;
        return moves(e[0]) ? std::pair(e[0], e[1]) : std::pair(e[1], e[0]);
    }

    Expr pinned(const Expr& original, std::vector<Expr> args) {
        Expr e = args == original->args ? original : rebuild(original, std::move(args));
        if (const Expr excess = excess_of(e)) {
            return settle(excess, 1 - excess) ? at_edge_(e) : e;
        }
        const auto outer = sides(e);
        const auto inner = outer ? sides(outer->first) : std::nullopt;
        if (!inner || outer->first->op == e->op) return e;
        const Expr& low = e->op == Op::Max ? outer->second : inner->second;
        const Expr& high = e->op == Op::Max ? inner->second : outer->second;
        if (!settle(inner->first - low, high - inner->first)) return e;
        has_clamps_ = true;
        return at_edge_(e);
    }

    /// Narrows the ends until `a` is at most 0 throughout one, and `b` throughout the other.
    bool settle(const Expr& a, const Expr& b) {
        // The ends cannot depend on a clamp that has been pinned to one of them.
        if (uses(a, edge_->name) || uses(b, edge_->name)) return false;
        const auto first = solve_at_most_zero(a, var_);
        const auto second = solve_at_most_zero(b, var_);
        if (!first || !second) return false;
        left_ = min(left_, (first->is_upper ? first : second)->limit);
        right_ = max(right_, (first->is_upper ? second : first)->limit);
        return true;
    }

    Expr var_;
    Expr edge_;
    Expr left_;
    Expr right_;
    Rewriter at_edge_;
    Stmt body_;
    bool has_clamps_ = false;
};

Stmt fill_row(const For& loop, Lowering& lowering) {
    const auto fresh = [&](std::string_view part) {
        return lowering.fresh_index(fmt::format("{}.{}", loop.var->name, part));
    };
    const Expr edge = fresh("edge");
    const ExteriorFinder exterior(loop, edge);
    if (!exterior.found()) return loop;

    const int width = std::min(loop.width, exterior_width);
    const Expr has_left = at_most(loop.min + (width - 1), exterior.left());
    const Expr has_right = at_most(exterior.right() + (width - 1), loop.max);
    const Expr side = fresh("exterior");
    const Expr step = fresh("fill");
    const Expr last_start = select(equal(side, 0), exterior.left(), loop.max) - (width - 1);
    const Expr start = fresh("at");
    const For vector{loop.var,         start, start + (width - 1),   exterior.body(),
                     LoopKind::vector, width, Iterations::repeatable};
    const Block end{{Let{edge, select(equal(side, 0), loop.min, exterior.right())},
                     For{step, index_constant(0), (last_start - edge + (width - 1)) / width,
                         Block{{Let{start, min(edge + (step * width), last_start)}, vector}}}}};

    For rest = loop;
    rest.min = select(has_left, exterior.left() + 1, loop.min);
    rest.max = select(has_right, exterior.right() - 1, loop.max);
    return Block{{For{side, select(has_left, 0, 1), select(has_right, 1, 0), end}, rest}};
}

}  // namespace

Stmt fill_exteriors(const Stmt& body, Lowering& lowering) {
    const auto* loop = body.as<For>();
    if (loop == nullptr || loop->kind != LoopKind::vector) {
        return map_children(body,
                            [&](const Stmt& child) { return fill_exteriors(child, lowering); });
    }
    if (loop->iterations != Iterations::repeatable || loop->partition == Partition::Never ||
        !is_straight_line(loop->body) || largest_extent(loop->min, loop->max, loop->width))
        return body;
    return fill_row(*loop, lowering);
}

}  // namespace tilewright::core
