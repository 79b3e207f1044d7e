#include <numeric>

#include "ir/simplify.h"
#include "lower/interior.h"
#include "lower/passes.h"

namespace tilewright::core {
namespace {

/// The element after `store`'s first that its second lane writes, if all lanes are that far apart.
std::optional<int> lane_stride(const Store& store) {
    const Expr& target = store.target;
    if (target->op != Op::Gather || target[1]->op != Op::Lanes) return std::nullopt;
    const std::vector<int>& offsets = target[1]->lanes;
    for (size_t lane = 0; lane < offsets.size(); ++lane) {
        if (offsets[lane] != offsets[1] * std::ssize(std::span(offsets).first(lane)))
            return std::nullopt;
    }
    return offsets[1] > 1 ? std::optional(offsets[1]) : std::nullopt;
}

/// `a` and then `b`, which are equally long.
Expr joined(const Expr& a, const Expr& b) {
    std::vector<int> picks(2 * static_cast<size_t>(a->type.lanes()));
    std::iota(picks.begin(), picks.end(), 0);
    return with_lanes(Op::Shuffle, a->type, std::move(picks), {a, b});
}

/// The first lane of each vector, then the second of each, and so on. Pairs are merged in rounds,
/// since each round is one cheap instruction for each register.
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
            longer.push_back(joined(vectors[i], vectors[std::min(i + 1, vectors.size() - 1)]));
        }
        vectors = std::move(longer);
    }
    return with_lanes(Op::Shuffle, type, std::move(picks), std::move(vectors));
}

void flatten(const Stmt& stmt, std::vector<Stmt>& stmts) {
    if (stmt.as<Block>() == nullptr) return stmts.push_back(stmt);
    for_each_child(stmt, [&](const Stmt& child) { flatten(child, stmts); });
}

/// Stores that differ only in a constant offset: their positions, by that offset.
using Family = std::map<int64_t, size_t>;

/// Replaces each complete run of `stride` stores by one, in the place of the last.
void merge(const Family& family, int stride, std::vector<Stmt>& stmts) {
    for (auto first = family.begin(); first != family.end();) {
        std::vector<Expr> values;
        size_t last = 0;
        auto next = first;
        for (; std::ssize(values) < stride && next != family.end() &&
               next->first == first->first + std::ssize(values);
             ++next) {
            values.push_back(stmts[next->second].as<Store>()->value);
            last = std::max(last, next->second);
        }
        if (std::ssize(values) == stride) {
            const Expr target = stmts[first->second].as<Store>()->target;
            const Expr value = interleaved(std::move(values));
            for (auto part = first; part != next; ++part) stmts[part->second] = {};
            stmts[last] = Store{named(Op::Load, value->type, target->name, {target[0]}), value};
        }
        first = next;
    }
}

Stmt interleave(const Block& block) {
    std::vector<Stmt> stmts;
    flatten(block, stmts);
    // A store may move only if nothing here reads what any of them writes.
    std::unordered_set<Symbol> written;
    uint64_t read = 0;
    bool is_plain = true;
    std::map<std::pair<const Node*, Symbol>, std::pair<Expr, Family>> families;
    std::map<Symbol, int> strides;
    for (size_t at = 0; at < stmts.size(); ++at) {
        const auto* store = stmts[at].as<Store>();
        is_plain &= stmts[at].as<Together>() == nullptr;
        if (store == nullptr) continue;
        const Expr& target = store->target;
        const std::optional<int> stride = lane_stride(*store);
        is_plain &= stride && strides.try_emplace(target->name, *stride).first->second == *stride;
        if (!is_plain) return block;
        read |= store->value->names_read | target[0]->names_read;
        written.insert(target->name);
        const Affine base = affine(target[0]);
        const Expr row = Affine{base.terms}.expr();
        auto& [kept, family] = families[{&*row, target->name}];
        kept = row;
        is_plain &= family.emplace(base.constant, at).second;
    }
    for (const Stmt& stmt : stmts) {
        const auto* store = stmt.as<Store>();
        for (const Symbol name : store != nullptr ? written : std::unordered_set<Symbol>()) {
            is_plain &= (read & name_bit(name)) == 0 ||
                        (!uses(store->value, name) && !uses(store->target[0], name));
        }
    }
    if (!is_plain) return block;
    for (const auto& [key, entry] : families) merge(entry.second, strides.at(key.second), stmts);
    return Block{std::move(stmts)};
}

}  // namespace

Stmt interleave_stores(const Stmt& body, Lowering& lowering) {
    if (const auto* block = body.as<Block>(); block != nullptr && is_straight_line(body))
        return interleave(*block);
    return map_children(body,
                        [&](const Stmt& child) { return interleave_stores(child, lowering); });
}

}  // namespace tilewright::core
