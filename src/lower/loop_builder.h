// The state that `build_loops` keeps on its way down the schedule tree.
#pragma once

#include <utility>

#include "lower/band_plan.h"
#include "lower/needs.h"
#include "lower/storage.h"
#include "support/scoped.h"

namespace tilewright::core {

class LoopBuilder {
public:
    LoopBuilder(Lowering& lowering, Regions whole);

    Stmt build(const Tree& tree);

private:
    /// A stage that is being computed.
    struct Produced {
        Coverage coverage;
        const std::vector<AxisSize>* sizes = nullptr;
    };

    // Where stages are stored and computed, and under which conditions: build_loops.cpp.

    bool is_guarded() const;
    Stmt build(const Storage& storage);
    Stmt build(const Sequence& sequence);
    static Stmt build(const Compute&);
    Stmt produce(const Compute& compute, const Regions& regions, std::vector<Stmt>& before);
    /// `depth` is how many of `around_` lie outside the place where the stage is computed.
    std::optional<Produce::Window> window_of(const Compute::Entry& entry, const Box& box,
                                             size_t depth);
    Stmt build(const Branch& choice);
    Stmt build(const Repeat& repeat);
    Stmt build(const Stop& stop);
    Scoped<std::vector<Expr>> knowing(std::vector<Expr> conditions);

    // The loops of a definition, and what it does within them: build_walks.cpp.

    Host& host(int stage) const;
    Stmt build(const Walk& walk);
    /// Nearly every region holds a whole vector, and then the stages within its loops have constant
    /// extents. So that case gets code of its own, and the other gets plain loops.
    Stmt with_whole_tiles(Host& host, const Tree& body);
    Stmt build(const Focus& focus);
    /// A member that is alone skips its loops where it has nothing to do.
    Stmt with_hosts(std::vector<Host*> hosts, const Tree& body);
    Stmt build(const Packed& packed);
    Stmt build(const Band& band);
    For open_loop(const Loop& loop, const Interval& bounds);
    /// The same bounds, written to show that no window starts before its region does.
    Interval within_windows(const Interval& bounds) const;
    Stmt close_loop(const For& loop, bool keeps_bounds = false);
    Stmt loops(std::span<const PlannedLoop> plan, const Tree& body);
    /// One loop over all that any member needs. Each member counts from where it is aligned.
    Stmt shared_loop(const Band& band);
    Stmt build(const Statement& statement);
    Stmt build(const Fetch& fetch);

    Lowering& lowering_;
    const StageGraph& graph_;
    Needs needs_;
    /// The definitions that share the innermost loop. The first leads.
    std::vector<Host*> hosts_;
    /// By member: indices that are at most 0 unless its domain is empty.
    std::map<int, std::vector<Expr>> unless_empty_;
    /// Whether a guard further out may leave nothing to compute here.
    bool within_guarded_ = false;
    /// Outermost first.
    std::vector<Enclosing> around_;
    /// How many of those lie outside the loops that are the present hosts' alone.
    size_t walk_starts_at_ = 0;
    /// The variable of the enclosing vector loop.
    Expr lane_;
    Copies copies_;
    /// Whether vector and unrolled loops are to be serial here.
    bool is_scalar_ = false;
    /// What the enclosing specializations know.
    ExprMap facts_;
    /// The bools that the enclosing tests have shown to hold.
    std::vector<Expr> conditions_;
    std::unordered_set<Symbol> used_names_;
    /// What runs at the root, before the stage that is being built.
    std::vector<Stmt>* at_root_ = nullptr;
    Staging staging_;
    /// By the name of a stage's storage: its innermost dimension.
    std::map<Symbol, int> innermost_;

    // By node.
    StorageNames storage_;
    /// How many of `around_` lie outside the storage.
    std::vector<size_t> stored_at_;
    std::vector<Produced> produced_;
};

}  // namespace tilewright::core
