#include "ir/accumulation.h"
#include "ir/simplify.h"
#include "lower/passes.h"

namespace tilewright::core {
namespace {

using Arrays = std::set<Symbol>;

void add_written(const Stmt& body, Arrays& arrays) {
    for_each_stmt(body, [&](const Stmt& stmt) {
        if (const auto* store = stmt.as<Store>()) arrays.insert(store->target->name);
    });
}

bool touches(const Stmt& body, const Arrays& arrays) {
    bool found = false;
    for_each_node(body,
                  [&](const Expr& e) { found |= e->op == Op::Load && arrays.contains(e->name); });
    return found;
}

/// Loops of stores, and nothing else.
bool is_plain(const Stmt& body) {
    bool plain = true;
    for_each_stmt(body, [&](const Stmt& stmt) {
        const auto* loop = stmt.as<For>();
        plain &= stmt.as<Block>() || stmt.as<Store>() || stmt.as<Together>() || stmt.as<If>() ||
                 stmt.as<Allocate>() || stmt.as<Free>() || (loop && loop->kind == LoopKind::serial);
    });
    return plain;
}

bool have_same_steps(const Stmt& a, const Stmt& b) {
    const auto* first = a.as<For>();
    const auto* second = b.as<For>();
    return first && second && first->min == second->min && first->max == second->max;
}

/// Two loops that share nothing that either writes, as one.
Stmt fused(const Stmt& a, const Stmt& b) {
    if (!have_same_steps(a, b)) return Block{{a, b}};
    For loop = *a.as<For>();
    const For& other = *b.as<For>();
    loop.body =
        fused(loop.body,
              other.var == loop.var ? other.body : substitute(other.body, other.var, loop.var));
    return loop;
}

/// Sorts straight code into what fills accumulators, and the stores that use their totals.
class Jammer {
public:
    explicit Jammer(Lowering& lowering) : lowering_(lowering) {}

    /// Nothing unless two loops could be fused.
    Stmt jam(const Stmt& body) && {
        if (!is_plain(body)) return {};
        sort(body);
        if (!is_sortable_ || !has_fused_) return {};
        Arrays results;
        add_written(Block{results_}, results);
        if (touches(Block{starts_}, results) || touches(Block{steps_}, results)) return {};
        Block block{std::move(starts_)};
        for (const auto* part : {&steps_, &results_})
            block.stmts.insert(block.stmts.end(), part->begin(), part->end());
        return block;
    }

private:
    void sort(const Stmt& stmt) {
        if (stmt.as<Block>())
            return for_each_child(stmt, [this](const Stmt& child) { sort(child); });
        if (const auto* allocate = stmt.as<Allocate>()) return add_accumulator(*allocate);
        if (const auto* free = stmt.as<Free>()) {
            is_sortable_ &= names_.contains(free->name);
            return;
        }
        Rewriter rename([&](const Expr& e, std::vector<Expr> args) {
            const auto name = e->op == Op::Load ? names_.find(e->name) : names_.end();
            return name == names_.end() ? with_args(e, std::move(args))
                                        : named(Op::Load, e->type, name->second, std::move(args));
        });
        add(map_exprs(stmt, std::ref(rename)));
    }

    /// Unrolled copies allocate under one name.
    void add_accumulator(Allocate allocate) {
        is_sortable_ &= as_int(allocate.count) == 1 && allocate.memory == MemoryType::Auto;
        Symbol& name = names_[allocate.name];
        allocate.name = name = lowering_.names.fresh(allocate.name.str());
        accumulators_.insert(name);
        starts_.emplace_back(allocate);
    }

    void add(const Stmt& stmt) {
        Arrays written;
        add_written(stmt, written);
        if (!std::ranges::includes(accumulators_, written)) {
            is_sortable_ &= stmt.as<Store>() != nullptr;
            return results_.push_back(stmt);
        }
        // What a result has read may not change before it is stored.
        is_sortable_ &= !touches(Block{results_}, written);
        if (const auto* store = stmt.as<Store>(); store && !touches(Block{steps_}, written)) {
            const auto is_read = [&](Symbol name) { return reads_array(store->value, name); };
            if (std::ranges::none_of(accumulators_, is_read) && !touches(Block{starts_}, written))
                return starts_.push_back(stmt);
        }
        if (!steps_.empty() && have_same_steps(steps_.back(), stmt)) {
            Arrays earlier;
            add_written(steps_.back(), earlier);
            if (!touches(stmt, earlier) && !touches(steps_.back(), written)) {
                steps_.back() = fused(steps_.back(), stmt);
                has_fused_ = true;
                return;
            }
        }
        steps_.push_back(stmt);
    }

    Lowering& lowering_;
    std::map<Symbol, Symbol> names_;
    Arrays accumulators_;
    std::vector<Stmt> starts_;
    std::vector<Stmt> steps_;
    std::vector<Stmt> results_;
    bool is_sortable_ = true;
    bool has_fused_ = false;
};

/// More loops than this side by side would spill their accumulators.
constexpr int most_jammed_loops = 32;

int count_loops(const Stmt& stmt) {
    int count = stmt.as<For>() != nullptr ? 1 : 0;
    if (stmt.as<Block>())
        for_each_child(stmt, [&](const Stmt& child) { count += count_loops(child); });
    return count;
}

}  // namespace

Stmt jam_reductions(const Stmt& body, Lowering& lowering) {
    const auto* loop = body.as<For>();
    if (loop == nullptr || loop->kind != LoopKind::vector)
        return map_children(body,
                            [&](const Stmt& child) { return jam_reductions(child, lowering); });
    const int loops = count_loops(loop->body);
    For jammed = *loop;
    jammed.body =
        loops > 1 && loops <= most_jammed_loops ? Jammer(lowering).jam(loop->body) : Stmt();
    return jammed.body ? jammed : body;
}

}  // namespace tilewright::core
