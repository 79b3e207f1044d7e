// An ordinary store to a cache line that is also streamed evicts it half written, which costs more
// than streaming saves. So the ends of a row, with their overlapping vectors and scalar borders,
// are assembled in a small buffer and copied out.

#include <bit>

#include "ir/prove.h"
#include "ir/simplify.h"
#include "lower/interior.h"
#include "lower/lookahead.h"
#include "lower/passes.h"

namespace tilewright::core {
namespace {

/// Rows with more elements than this in their two borders are not streamed.
constexpr int64_t widest_borders = 256;
/// A streaming store moves at least this much.
constexpr int narrowest_bytes = 16;

/// The stores of a loop that writes whole rows, one element after another, and wants to stream.
std::vector<Store> row_stores(const For& loop) {
    std::vector<Store> stores;
    bool suits = is_straight_line(loop.body) && loop.iterations == Iterations::repeatable;
    for_each_stmt(loop.body, [&](const Stmt& stmt) {
        const auto* store = stmt.as<Store>();
        if (store == nullptr) return;
        const auto bytes = static_cast<unsigned>(loop.width * store->value->type.bytes());
        suits &= store->mode == StoreMode::may_stream && std::has_single_bit(bytes) &&
                 bytes >= narrowest_bytes && !uses(store->target[0] - loop.var, loop.var->name);
        stores.push_back(*store);
        suits &= store->target->name == stores.front().target->name;
    });
    if (!suits || stores.empty() || largest_extent(loop.min, loop.max, loop.width)) return {};
    return stores;
}

/// Replaces each store, given its number.
Stmt map_stores(const Stmt& body, const std::function<Stmt(const Store&, int64_t)>& map) {
    int64_t count = 0;
    const std::function<Stmt(const Stmt&)> visit = [&](const Stmt& stmt) {
        const auto* store = stmt.as<Store>();
        return store != nullptr ? map(*store, count++) : map_children(stmt, visit);
    };
    return visit(body);
}

/// A row is cut like this, where only `first` and `end` depend on its address:
///
///   loop.min   inner.lo   first                     end   inner.hi   loop.max
///   | border   | head vector  |                  | tail vector  | border   |
///                         | streamed directly       |
class RowStreamer {
public:
    RowStreamer(const For& loop, std::vector<Store> stores, Lowering& lowering)
        : loop_(loop),
          stores_(std::move(stores)),
          lowering_(lowering),
          type_(stores_.front().value->type),
          interior_(find_interior(loop)),
          line_(cache_line_bytes / type_.bytes()),
          head_width_(std::max(line_, interior_.period)),
          tail_width_(std::max<int64_t>(line_, loop.width)),
          room_(widest_borders + head_width_ + tail_width_),
          inner_{interior_.in_phase(interior_.min + (interior_.period - 1)),
                 interior_.in_phase(interior_.max + 1) - 1},
          gap_(inner_.extent() - (head_width_ + tail_width_)),
          first_(fresh("first")),
          end_(fresh("end")),
          ends_(lowering.names.fresh(loop.var->name.str() + ".ends")) {}

    Stmt rewrite(const Expr& is_large) {
        const Expr address = named(Op::Address, index_type, stores_.front().target->name, {});
        const Expr origin = (address / type_.bytes()) + place(0, inner_.lo)[0];
        const Let first{first_, inner_.lo + ((0 - origin) % line_)};
        const Let end{end_, first_ + (((inner_.hi + 1 - first_) / tail_width_) * tail_width_)};

        std::vector<Expr> suits{
            is_large, equal(address % type_.bytes(), 0), at_most(0, gap_),
            at_most(loop_.max - loop_.min + 1 - inner_.extent(), widest_borders),
            equal(first_, interior_.in_phase(first_))};
        for (const Store& store : stores_) {
            suits.push_back(equal((store.target[0] - stores_.front().target[0]) % line_, 0));
        }
        // The ends are computed first and copied last. A load of several fresh stores waits for all
        // earlier ones to finish, and streamed stores take long.
        const Block row{{Allocate{ends_, type_, index_constant(std::ssize(stores_) * room_)},
                         compute_ends(), stream_middle(), copy_ends(), Free{ends_}}};
        return Block{{first, end, branch(all_of(suits), row, loop_)}};
    }

private:
    Expr fresh(std::string_view part) {
        return lowering_.fresh_index(fmt::format("{}.{}", loop_.var->name, part));
    }

    /// Where store number `i` puts the element `x`.
    Expr place(int64_t i, const Expr& x) const {
        return with_args(stores_[i].target, {stores_[i].target[0] - loop_.var + x});
    }

    /// Where it waits, with `skipped` elements of the row left out before it.
    Expr held(int64_t i, const Expr& x, const IndexOperand& skipped) const {
        return named(Op::Load, type_, ends_, {x - loop_.min - skipped + (i * room_)});
    }

    Stmt vector_at(const Expr& start, int64_t width, const Stmt& body) const {
        return For{loop_.var,
                   start,
                   start + (width - 1),
                   body,
                   LoopKind::vector,
                   static_cast<int>(width),
                   Iterations::repeatable};
    }

    Stmt compute_ends() {
        const auto into_ends = [&](const Stmt& body, const IndexOperand& skipped) {
            return map_stores(body, [&](const Store& store, int64_t i) {
                return Store{held(i, loop_.var, skipped), store.value};
            });
        };
        For borders = loop_;
        borders.body = into_ends(loop_.body, select(less(loop_.var, inner_.lo), 0, gap_));
        Block tail{
            {vector_at(inner_.hi + 1 - tail_width_, tail_width_, into_ends(interior_.body, gap_)),
             prefetches_at(loop_.var, interior_.body, loop_.max)}};
        // A row that ends within a line shares it with the next, and that line is stored as usual.
        for (int64_t i = 0; i < std::ssize(stores_); ++i) {
            tail.stmts.push_back(branch(less(0, tail_remainder()), Prefetch{place(i, loop_.max)}));
        }
        const Stmt head = vector_at(inner_.lo, head_width_, into_ends(interior_.body, 0));
        // The borders always run, so the branches after them find the row's addresses ready.
        return Block{{border_loop(borders, fresh("border"), inner_.lo, inner_.extent()),
                      branch(less(inner_.lo, first_), head),
                      branch(at_most(end_, loop_.max), tail)}};
    }

    Stmt stream_middle() {
        const Stmt body = map_stores(interior_.body, [](const Store& store, int64_t /*number*/) {
            return Store{store.target, store.value, StoreMode::streaming};
        });
        const Expr step = fresh("vector");
        return For{step, index_constant(0), ((end_ - first_) / loop_.width) - 1,
                   vector_at(interior_.in_phase(first_) + (step * loop_.width), loop_.width, body)};
    }

    Expr tail_remainder() const { return (loop_.max + 1 - end_) % line_; }

    Stmt copy_ends() {
        Block block;
        // Streams whole lines from `start` on, and copies the `rest` from `odd` on as usual.
        const auto copy = [&](const Expr& start, const Expr& lines, const Expr& odd,
                              const Expr& rest, const IndexOperand& skipped) {
            for (int64_t i = 0; i < std::ssize(stores_); ++i) {
                const Expr step = fresh("line");
                const Store store{place(i, loop_.var), held(i, loop_.var, skipped),
                                  StoreMode::streaming};
                block.stmts.emplace_back(For{step, index_constant(0), lines - 1,
                                             vector_at(start + (step * line_), line_, store)});
                block.stmts.push_back(
                    branch(less(0, rest), Copy{place(i, odd), held(i, odd, skipped), rest}));
            }
        };
        copy(end_, (loop_.max + 1 - end_) / line_, loop_.max + 1 - tail_remainder(),
             tail_remainder(), gap_);
        const Expr head = first_ - loop_.min;
        copy(loop_.min + (head % line_), head / line_, loop_.min, head % line_, 0);
        return block;
    }

    const For& loop_;
    std::vector<Store> stores_;
    Lowering& lowering_;
    Type type_;
    Interior interior_;
    // In elements.
    int64_t line_;
    int64_t head_width_;
    int64_t tail_width_;
    int64_t room_;
    /// The interior, in whole periods, and how much of it neither end's vector covers.
    Interval inner_;
    Expr gap_;
    Expr first_;
    Expr end_;
    Symbol ends_;
};

class Streamer {
public:
    explicit Streamer(Lowering& lowering) : lowering_(lowering) {
        const StageGraph& graph = lowering.graph;
        for (const ExternalBuffer& buffer : lowering.program.buffers) {
            Expr& count = counts_[buffer.name] = index_constant(1);
            for (const Interval& side : graph.buffer_box(graph.id(buffer.array->name))) {
                count = count * side.extent();
            }
        }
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
