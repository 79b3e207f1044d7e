#include "lower/whole_vectors.h"

#include "ir/prove.h"
#include "ir/simplify.h"

namespace tilewright::core {
namespace {

class RowCutter {
public:
    RowCutter(const For& loop, Lowering& lowering)
        : loop_(loop), width_(loop.width), lowering_(lowering) {}

    Stmt cut() {
        if (width_ == 1 || largest_extent(loop_.min, loop_.max, width_ - 1))
            return as_serial(loop_, loop_.body);
        const Expr extent = loop_.max - loop_.min + 1;
        if (as_int(extent) == width_) return vector_at(loop_.min, loop_.body);
        if (as_int(extent % width_) == 0 &&
            largest_extent(loop_.min, loop_.max, short_row * width_))
            return vectors(loop_.min, loop_.max);
        if (const auto most = largest_extent(loop_.min, loop_.max, short_row * width_);
            most && *most % width_ == 0) {
            return branch(equal(extent, *most), vectors(loop_.min, loop_.min + (*most - 1)),
                          as_serial(loop_, loop_.body));
        }
        first_ = named_bound(loop_.min, "_first");
        last_ = named_bound(loop_.max, "_last");
        const auto* store = loop_.body.as<Store>();
        const bool is_row = store != nullptr && loop_.iterations != Iterations::ordered &&
                            store->target->op == Op::Load &&
                            !uses(store->target[0] - loop_.var, loop_.var->name);
        block_.stmts.push_back(is_row ? with_overlapping_ends(*store) : with_scalar_tail());
        return std::move(block_);
    }

private:
    /// In vectors. Aligning one this short costs more than it saves.
    static constexpr int short_row = 4;
    static constexpr int unrolling = 4;
    /// With more, the loop's own instructions no longer count.
    static constexpr size_t most_unrolled_loads = 3;

    Expr fresh(std::string_view ending) {
        return lowering_.fresh_index(fmt::format("{}{}", loop_.var->name, ending));
    }

    Expr named_bound(const Expr& bound, std::string_view ending) {
        if (bound->depth <= 2) return bound;
        Expr name = fresh(ending);
        block_.stmts.emplace_back(Let{name, bound});
        return name;
    }

    /// `lane` is optional, and for a body that uses it.
    For vector_at(const Expr& start, const Stmt& body, Expr lane = {}) {
        For lanes = loop_;
        lanes.var = lane ? std::move(lane) : lowering_.fresh_index("lane", {0, width_ - 1});
        lanes.min = index_constant(0);
        lanes.max = index_constant(width_ - 1);
        lanes.body = substitute(body, loop_.var, start + lanes.var);
        return lanes;
    }

    /// As many steps of `count` vectors as fit.
    For vectors(const Expr& first, const Expr& last, int count = 1) {
        const Expr step = fresh("_vector");
        const Expr start = fresh("");
        const int length = count * width_;
        Block body{{Let{start, first + (step * length)}}};
        for (int at = 0; at < length; at += width_)
            body.stmts.emplace_back(vector_at(start + at, loop_.body));
        return {step, index_constant(0), (last - first + 1 - length) / length, body};
    }

    /// C compilers do not unroll a loop that is already of vectors.
    Stmt unrolled_vectors(const Expr& first, const Expr& last, const Store& store) {
        if (find_all(store.value, Op::Load).size() > most_unrolled_loads)
            return vectors(first, last);
        const Expr rest = fresh("_rest");
        const int length = unrolling * width_;
        return Block{{vectors(first, last, unrolling),
                      Let{rest, first + (max(last - first + 1, 0) / length * length)},
                      vectors(rest, last)}};
    }

    Stmt with_scalar_tail() {
        // Counted from the end, so that a C compiler sees that it is too short to vectorise.
        const For tail{loop_.var, last_ + 1 - (max(last_ - first_ + 1, 0) % width_), last_,
                       loop_.body};
        return Block{{vectors(first_, last_), tail}};
    }

    Stmt with_overlapping_ends(const Store& store) {
        const Type type = store.target->type;
        Block row;
        Block stores;
        for (const auto& [name, start] :
             {std::pair("head", first_), {"tail", last_ + 1 - width_}}) {
            const Symbol end = lowering_.names.fresh(name);
            const auto copy = [&](bool is_in) {
                const Expr lane = lowering_.fresh_index("lane", {0, width_ - 1});
                const Expr kept = named(Op::Load, type, end, {lane});
                return vector_at(
                    start, is_in ? Store{kept, store.value} : Store{store.target, kept}, lane);
            };
            row.stmts.insert(
                row.stmts.end(),
                {Allocate{end, type, index_constant(width_), MemoryType::Stack}, copy(true)});
            stores.stmts.emplace_back(copy(false));
        }
        const Expr place = (named(Op::Address, index_type, store.target->name, {}) / type.bytes()) +
                           substitution({{loop_.var, first_}})(store.target[0]);
        const Expr aligned = fresh("_aligned");
        row.stmts.insert(row.stmts.end(), {Let{aligned, first_ + width_ - (place % width_)},
                                           unrolled_vectors(aligned, last_ - 1, store), stores});
        const For scalars{loop_.var, first_, min(last_, first_ + (width_ - 2)), loop_.body};
        return branch(at_most(first_ + (width_ - 1), last_), row, scalars);
    }

    const For& loop_;
    const int width_;
    Lowering& lowering_;
    Block block_;
    Expr first_;
    Expr last_;
};

}  // namespace

Stmt in_whole_vectors(const Stmt& body, Lowering& lowering) {
    const auto* loop = body.as<For>();
    if (loop != nullptr && loop->kind == LoopKind::vector) return RowCutter(*loop, lowering).cut();
    return map_children(body, [&](const Stmt& part) { return in_whole_vectors(part, lowering); });
}

}  // namespace tilewright::core
