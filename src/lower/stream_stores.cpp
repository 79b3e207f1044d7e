// An ordinary store to a cache line that is also streamed evicts it half written, which costs more
// than streaming saves. So the ends of a row, with their overlapping vectors and scalar borders,
// are assembled elsewhere and copied out.

#include <bit>

#include "ir/simplify.h"
#include "lower/interior.h"
#include "lower/passes.h"
#include "program/bounds.h"

namespace tilewright::core {
namespace {

/// The room for each end of a row, in vectors or lines. Two of these are for what it borrows.
constexpr int64_t end_blocks = 8;
/// A streaming store moves at least this much.
constexpr int narrowest_bytes = 16;

/// The stores of a loop that writes whole rows, one element after another, and wants to stream.
std::vector<Store> row_stores(const For& loop) {
    std::vector<Store> stores;
    bool suits = true;
    for_each_stmt(loop.body, [&](const Stmt& stmt) {
        const auto* store = stmt.as<Store>();
        if (store == nullptr) {
            suits &= stmt.as<Block>() || stmt.as<Prefetch>();
            return;
        }
        const auto bytes = static_cast<unsigned>(loop.width * store->value->type.bytes());
        suits &= store->mode == StoreMode::may_stream && std::has_single_bit(bytes) &&
                 bytes >= narrowest_bytes && !uses(store->target[0] - loop.var, loop.var->name);
        stores.push_back(*store);
    });
    return suits ? stores : std::vector<Store>();
}

Stmt map_stores(const Stmt& stmt, const std::function<Stmt(const Store&)>& map) {
    if (const auto* store = stmt.as<Store>()) return map(*store);
    return map_children(stmt, [&](const Stmt& child) { return map_stores(child, map); });
}

class RowStreamer {
public:
    RowStreamer(const For& loop, std::vector<Store> stores, Lowering& lowering)
        : loop_(loop),
          stores_(std::move(stores)),
          lowering_(lowering),
          type_(stores_.front().value->type),
          line_(cache_line_bytes / type_.bytes()),
          block_(std::max<int64_t>(line_, loop.width)),
          interior_(find_interior(loop)),
          first_(fresh("first")),
          end_(fresh("end")) {}

    Stmt rewrite(const Expr& is_large) {
        const Expr address = named(Op::Address, index_type, stores_.front().target->name, {});
        const Expr origin = (address / type_.bytes()) + offset(stores_.front(), interior_.min);
        const Let first{first_, interior_.min + ((0 - origin) % line_)};
        const Let end{end_, first_ + (((interior_.max + 1 - first_) / block_) * block_)};

        const int64_t longest_end = (end_blocks - 2) * block_;
        std::vector<Expr> suits{is_large,
                                equal(address % type_.bytes(), 0),
                                at_most(first_ + (2 * block_), end_),
                                at_most(first_ - loop_.min, longest_end),
                                less(loop_.max - end_, longest_end),
                                equal((first_ + interior_.phase) % interior_.period, 0)};
        for (const Store& store : stores_) {
            suits.push_back(equal((store.target[0] - stores_.front().target[0]) % line_, 0));
        }
        return Block{{first, end, branch(all_of(suits), streamed_row(), loop_)}};
    }

private:
    Expr fresh(std::string_view part) {
        return lowering_.fresh_index(fmt::format("{}.{}", loop_.var->name, part));
    }

    Expr offset(const Store& store, const Expr& x) const { return store.target[0] - loop_.var + x; }
    Expr element(const Store& store, const Expr& x) const {
        return with_args(store.target, {offset(store, x)});
    }

    /// A row that ends within a line shares it with the next, and that line is stored as usual.
    Stmt warm_tails() const {
        Block block;
        for (const Store& store : stores_)
            block.stmts.emplace_back(Prefetch{element(store, loop_.max)});
        const Expr address = named(Op::Address, index_type, stores_.front().target->name, {});
        const Expr past = (address / type_.bytes()) + offset(stores_.front(), loop_.max + 1);
        return branch(less(0, past % line_), block);
    }

    Stmt middle() {
        const Stmt body = map_stores(interior_.body, [](const Store& store) {
            return Store{store.target, store.value, StoreMode::streaming};
        });
        const Expr step = fresh("vector");
        const Expr periods = (first_ + interior_.phase) / interior_.period;
        const Expr start = (periods * interior_.period) - interior_.phase + (step * loop_.width);
        return For{
            step, index_constant(0), ((end_ - first_) / loop_.width) - 1,
            For{loop_.var, start, start + (loop_.width - 1), body, LoopKind::vector, loop_.width}};
    }

    /// The ends are computed before the middle and copied out after it. A load of several fresh
    /// stores waits for all earlier ones to finish, and streamed stores take long.
    Stmt streamed_row() {
        const Symbol scratch = lowering_.names.fresh(loop_.var->name.str() + ".ends");
        const int64_t room = end_blocks * block_;
        const auto stores = static_cast<int64_t>(stores_.size());

        // An end borrows from the middle what it needs to fill one vector.
        const int width =
            static_cast<int>(std::min<int64_t>(loop_.width, std::max(line_, interior_.period)));
        const int64_t filled = width + interior_.period - 1;
        const Interval head{loop_.min, max(first_, interior_.min + filled) - 1};
        const Interval tail{min(end_, interior_.max + 1 - filled), loop_.max};
        const auto held = [&](int64_t store, const Expr& side, const Expr& x) {
            const Expr from = select(equal(side, 0), head.lo, tail.lo);
            return named(Op::Load, type_, scratch, {x - from + (((side * stores) + store) * room)});
        };

        const Expr side = lowering_.fresh_index(loop_.var->name.str() + ".side", {0, 1});
        const Expr is_head = equal(side, 0);
        int64_t count = 0;
        const Stmt body = map_stores(loop_.body, [&](const Store& store) {
            return Store{held(count++, side, loop_.var), store.value};
        });
        const For end{loop_.var,
                      select(is_head, head.lo, tail.lo),
                      select(is_head, head.hi, tail.hi),
                      body,
                      LoopKind::vector,
                      width};
        const Expr has_head = less(loop_.min, first_);
        const Expr has_tail = at_most(end_, loop_.max);

        Block heads;
        Block tails;
        for (int64_t i = 0; i < stores; ++i) {
            heads.stmts.emplace_back(StreamCopy{element(stores_[i], loop_.min),
                                                held(i, index_constant(0), loop_.min),
                                                first_ - loop_.min});
            tails.stmts.emplace_back(StreamCopy{
                element(stores_[i], end_), held(i, index_constant(1), end_), loop_.max + 1 - end_});
        }
        return Block{{Allocate{scratch, type_, index_constant(2 * stores * room)}, warm_tails(),
                      For{side, select(has_head, 0, 1), select(has_tail, 1, 0), end}, middle(),
                      branch(has_tail, tails), branch(has_head, heads), Free{scratch}}};
    }

    const For& loop_;
    std::vector<Store> stores_;
    Lowering& lowering_;
    Type type_;
    /// In elements: a cache line, and the longer of a line and a vector.
    int64_t line_;
    int64_t block_;
    Interior interior_;
    /// The streamed part of the row is [first, end).
    Expr first_;
    Expr end_;
};

class Streamer {
public:
    explicit Streamer(Lowering& lowering) : lowering_(lowering) {
        const Array& output = *lowering.program.buffers.back().array;
        Expr& count = counts_[output.name] = index_constant(1);
        for (const Interval& side : buffer_box(output)) count = count * side.extent();
    }

    Stmt rewrite(const Stmt& stmt) {
        if (const auto* allocate = stmt.as<Allocate>()) counts_[allocate->name] = allocate->count;
        const auto* loop = stmt.as<For>();
        if (loop == nullptr || loop->kind != LoopKind::vector) {
            return map_children(stmt, [this](const Stmt& child) { return rewrite(child); });
        }
        std::vector<Store> stores = row_stores(*loop);
        if (stores.empty()) return stmt;
        const Expr& target = stores.front().target;
        const int64_t large = lowering_.options.machine.streaming_bytes() / target->type.bytes();
        const Expr is_large = at_most(large, counts_.at(target->name));
        return RowStreamer(*loop, std::move(stores), lowering_).rewrite(is_large);
    }

private:
    Lowering& lowering_;
    std::unordered_map<Symbol, Expr> counts_;
};

}  // namespace

Stmt stream_stores(const Stmt& body, Lowering& lowering) {
    return Streamer(lowering).rewrite(body);
}

}  // namespace tilewright::core
