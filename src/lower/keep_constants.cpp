#include "ir/simplify.h"
#include "lower/passes.h"

namespace tilewright::core {
namespace {

using ArrayNames = std::unordered_set<Symbol>;

/// What a statement does, at any depth.
struct Conduct {
    /// The arrays from outside it that it reads or writes, in the order of their first use.
    std::vector<Symbol> used;
    ArrayNames written;
    ExprSet defined;
    bool prints = false;

    explicit Conduct(const Stmt& whole) {
        ArrayNames known;
        for_each_stmt(whole, [&](const Stmt& stmt) {
            if (const auto* allocate = stmt.as<Allocate>()) known.insert(allocate->name);
            if (const auto* store = stmt.as<Store>()) written.insert(store->target->name);
            if (const auto* copy = stmt.as<Copy>()) written.insert(copy->to->name);
            if (const auto* let = stmt.as<Let>()) defined.insert(let->var);
            if (const auto* loop = stmt.as<For>()) defined.insert(loop->var);
            prints |= stmt.as<Print>() != nullptr;
        });
        for_each_node(whole, [&](const Expr& e) {
            if (names_memory(e) && known.insert(e->name).second) used.push_back(e->name);
        });
    }

    bool uses(Symbol array) const { return std::ranges::count(used, array) != 0; }
};

/// Values that together decide the elements of an array.
struct Determinants {
    std::vector<Expr> key;
    bool has_constant_input = false;

    void add(const Expr& value) {
        if (std::ranges::count(key, value) == 0) key.push_back(value);
    }
    void add(const Determinants& other) {
        for (const Expr& value : other.key) add(value);
        has_constant_input |= other.has_constant_input;
    }
};

/// Adds the values that `fill` takes from outside. A test or a clamp counts as one value, so that
/// a copy of the weights is not made again for each size of batch that passes `0 < n`.
void add_free_values(const Stmt& fill, const ExprSet& defined, Determinants& determinants) {
    ExprSet inner;
    for_each_node(fill, [&](const Expr& e) {
        const auto is_inner = [&](const Expr& arg) { return inner.contains(arg); };
        if (names_memory(e) || defined.contains(e) || std::ranges::any_of(e->args, is_inner))
            inner.insert(e);
    });
    ExprSet seen;
    const std::function<void(const Expr&)> visit = [&](const Expr& e) {
        if (!seen.insert(e).second) return;
        const bool is_summary =
            e->type == Bool() || (e->type == index_type && (e->op == Op::Min || e->op == Op::Max));
        if (!inner.contains(e) && !is_const(e) && (e->op == Op::Var || is_shape(e) || is_summary))
            return determinants.add(e);
        std::ranges::for_each(e->args, visit);
    };
    for_each_stmt(fill, [&](const Stmt& stmt) { for_each_own_expr(stmt, visit); });
}

class Keeper {
public:
    Keeper(const Stmt& body, Lowering& lowering) : lowering_(lowering) {
        for (const ExternalBuffer& buffer : lowering.program.buffers) {
            if (!buffer.array->is_constant) continue;
            const Expr address = named(Op::Address, index_type, buffer.name, {});
            determined_[buffer.name] = {{address, edition_of(buffer.name)}, true};
        }
        for_each_stmt(body, [&](const Stmt& stmt) {
            if (const auto* allocate = stmt.as<Allocate>()) ++allocations_[allocate->name];
        });
    }

    /// Looks at all that runs at most once in a call.
    Stmt operator()(const Stmt& stmt) {
        if (stmt.as<For>() != nullptr) return stmt;
        const auto* block = stmt.as<Block>();
        const auto allocates = [](const Stmt& part) { return part.as<Allocate>() != nullptr; };
        if (block == nullptr || std::ranges::none_of(block->stmts, allocates))
            return map_children(stmt, std::ref(*this));

        const std::vector<Conduct> conducts(block->stmts.begin(), block->stmts.end());
        Block result;
        Untouched untouched;
        for (size_t at = 0; at < conducts.size(); ++at) {
            const Stmt& part = block->stmts[at];
            const auto* allocate = part.as<Allocate>();
            if (allocate != nullptr && allocations_.at(allocate->name) == 1)
                untouched[allocate->name] = allocate;
            const Stmt kept = keep(part, std::span(conducts).subspan(at), untouched);
            result.stmts.push_back(kept ? kept : (*this)(part));
            for (const Symbol array : conducts[at].used) untouched.erase(array);
        }
        return result;
    }

private:
    /// The arrays of one block that no statement has used so far.
    using Untouched = std::unordered_map<Symbol, const Allocate*>;

    /// `conducts` are of `fill`, and of the rest of its block. Gives nothing unless it is kept.
    Stmt keep(const Stmt& fill, std::span<const Conduct> conducts, const Untouched& untouched) {
        const Conduct& own = conducts.front();
        const std::span later = conducts.subspan(1);
        if (own.prints) return {};
        Determinants determinants;
        std::vector<const Allocate*> results;
        for (const Symbol array : own.used) {
            const auto writes = [&](const Conduct& other) { return other.written.contains(array); };
            const auto reads = [&](const Conduct& other) { return other.uses(array); };
            if (determined_.contains(array)) {
                determinants.add(determined_.at(array));
            } else if (!untouched.contains(array) || !writes(own) ||
                       std::ranges::any_of(later, writes)) {
                return {};
            } else if (std::ranges::any_of(later, reads)) {
                results.push_back(untouched.at(array));
            }
        }
        if (results.empty()) return {};
        add_free_values(fill, own.defined, determinants);
        for (const Allocate* result : results) determined_[result->name] = determinants;
        // A table that is made of parameters alone comes with no promise, and stays scratch.
        if (!determinants.has_constant_input) return {};
        return If{note(results, std::move(determinants)), fill};
    }

    Expr note(const std::vector<const Allocate*>& arrays, Determinants determinants) {
        const Allocate& first = *arrays.front();
        KeptArrays kept{variable(lowering_.names.fresh(first.name.str() + ".is_stale"), Bool())};
        kept.status = first.status;
        kept.bytes = index_constant(0);
        // Sizes that no machine has must still not overflow when they are added.
        const int64_t most_bytes = INT64_MAX / 2 / std::ssize(arrays);
        for (const Allocate* array : arrays) {
            const Expr offset =
                ((kept.bytes + (cache_line_bytes - 1)) / cache_line_bytes) * cache_line_bytes;
            kept.offsets.emplace_back(array->name, offset);
            kept.bytes = offset + min(max(array->count, 0) * array->type.bytes(), most_bytes);
            determinants.add(array->count);
        }
        kept.key = std::move(determinants.key);
        return lowering_.program.kept.emplace_back(std::move(kept)).is_stale;
    }

    Lowering& lowering_;
    /// The arrays that nothing writes any more, and whose elements follow from known values.
    std::unordered_map<Symbol, Determinants> determined_;
    std::unordered_map<Symbol, int> allocations_;
};

}  // namespace

Expr edition_of(Symbol input) {
    return variable(Symbol(fmt::format("edition of {}", input)), index_type);
}

Stmt keep_constants(const Stmt& body, Lowering& lowering) {
    // Nothing on a DSP outlives a call.
    if (std::ranges::none_of(lowering.graph.program().inputs, &Array::is_constant) ||
        lowering.options.machine.arch == Target::Hexagon || !lowering.program.offloaded.empty())
        return body;
    return Keeper(body, lowering)(body);
}

}  // namespace tilewright::core
