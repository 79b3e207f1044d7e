#include "ir/simplify.h"
#include "lower/passes.h"

namespace tilewright::core {
namespace {

/// Remembers, in a small array beside a stage's storage, the box whose values that storage holds.
class Slider {
public:
    explicit Slider(Lowering& lowering) : lowering_(lowering) {}

    Stmt rewrite(const Stmt& stmt) {
        if (const auto* realize = stmt.as<Realize>()) storage_[realize->stage] = realize;
        Stmt result = map_children(stmt, [this](const Stmt& child) { return rewrite(child); });
        if (const auto* produce = result.as<Produce>(); produce && produce->window)
            return slide(*produce);
        if (const auto* block = result.as<Block>()) return with_records(*block);
        return result;
    }

private:
    struct Record {
        Symbol name;

        Expr lo(size_t d) const { return slot(2 * d); }
        Expr hi(size_t d) const { return slot((2 * d) + 1); }
        Expr slot(size_t i) const {
            return named(Op::Load, index_type, name, {index_constant(static_cast<int64_t>(i))});
        }
    };

    Stmt slide(const Produce& produce) {
        const size_t sliding = produce.window->dimension;
        if (produce.window->known) return from_known(produce);
        // Several places share a stage's storage only if a specialization chooses one of them.
        const auto [known, is_new] = records_.try_emplace(produce.stage);
        if (is_new) known->second = {lowering_.names.fresh(produce.stage.str() + ".held")};
        const Record& record = known->second;

        const Expr& lo = produce.box[sliding].lo;
        const Expr& hi = produce.box[sliding].hi;
        std::vector<Expr> continues{at_most(record.lo(sliding), lo),
                                    at_most(lo, record.hi(sliding) + 1)};
        const Realize& storage = *storage_.at(produce.stage);
        std::vector<Stmt> remember;
        for (size_t d = 0; d < produce.box.size(); ++d) {
            const Interval& side = produce.box[d];
            if (d == sliding || (side == storage.box[d] && !storage.rings.contains(d))) continue;
            continues.insert(continues.end(),
                             {equal(record.lo(d), side.lo), equal(record.hi(d), side.hi)});
            remember.insert(remember.end(),
                            {Store{record.lo(d), side.lo}, Store{record.hi(d), side.hi}});
        }

        // What is remembered is never more than one window, so a ring has not overwritten it.
        const Expr next = lowering_.fresh_index(produce.stage.str() + ".next");
        Block block{{Let{next, select(all_of(continues), record.hi(sliding) + 1, lo)},
                     Store{record.lo(sliding), lo}, Store{record.hi(sliding), max(next - 1, hi)}}};
        block.stmts.insert(block.stmts.end(), remember.begin(), remember.end());
        block.stmts.push_back(from(produce, next));
        return block;
    }

    /// Such a window is tested for each vector of a row, so its usual case is worth a copy.
    static Stmt from_known(const Produce& produce) {
        const Produce::Window& window = *produce.window;
        bool has_others = false;
        for_each_stmt(produce.body,
                      [&](const Stmt& stmt) { has_others |= stmt.as<Produce>() != nullptr; });
        if (!window.usual || has_others) return from(produce, window.known);
        return branch(equal(window.known, window.usual),
                      substitute(produce.body, window.start, window.usual),
                      Block{{from(produce, window.known)}});
    }

    static Stmt from(const Produce& produce, const Expr& start) {
        const Produce::Window& window = *produce.window;
        const Block compute{
            {Let{window.start, start}, Produce{produce.stage, produce.box, {}, produce.body}}};
        return window.is_shared ? compute
                                : branch(at_most(start, produce.box[window.dimension].hi), compute);
    }

    Stmt with_records(const Block& block) const {
        Block result;
        for (const Stmt& stmt : block.stmts) {
            result.stmts.push_back(stmt);
            const auto* realize = stmt.as<Realize>();
            if (realize == nullptr || realize->role == Realize::reserve ||
                !records_.contains(realize->stage))
                continue;
            const Record& record = records_.at(realize->stage);
            const size_t slots = 2 * realize->box.size();
            result.stmts.emplace_back(
                Allocate{record.name, index_type, index_constant(static_cast<int64_t>(slots))});
            // No window starts this high, so the first one continues nothing.
            const Expr nowhere = index_constant(int64_t{1} << 40);
            for (size_t i = 0; i < slots; ++i)
                result.stmts.emplace_back(Store{record.slot(i), nowhere});
        }
        return result;
    }

    Lowering& lowering_;
    std::unordered_map<Symbol, const Realize*> storage_;
    std::unordered_map<Symbol, Record> records_;
};

}  // namespace

Stmt slide_windows(const Stmt& body, Lowering& lowering) {
    return Slider(lowering).rewrite(body);
}

}  // namespace tilewright::core
