#include "schedule/legality.h"

#include "schedule/dependences.h"
#include "schedule/reduction.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

using Order = Dependences::Order;

bool is_concurrent(const Loop& loop) {
    return loop.kind == LoopKind::parallel || loop.kind == LoopKind::vector;
}

class OrderCheck {
public:
    OrderCheck(const GraphNode& stage, int definition, Nest& nest)
        : stage_(stage),
          update_(stage.definition(definition)),
          label_(stage.label(definition)),
          nest_(nest),
          reduction_(analyse_reduction(*stage.stage, stage.stage->updates[definition - 1])),
          dependences_(stage, update_, nest) {}

    void run() {
        for (size_t at = 0; at < nest_.loops.size(); ++at) {
            nest_.loops[at].coincident = !dependences_.exist(at, Order::in_order) &&
                                         !dependences_.exist(at, Order::reversed);
        }
        const bool is_vouched_for = nest_.atomic && nest_.atomic->skips_proof;
        const bool is_order_free =
            reduction_.is_commutative || (is_vouched_for && reads_only_what_it_writes());
        for (size_t at = 0; at < nest_.loops.size(); ++at) {
            Loop& loop = nest_.loops[at];
            if (loop.coincident) continue;
            if (is_concurrent(loop) && !(nest_.atomic && is_order_free)) {
                if (!nest_.allows_races) refuse_concurrency(at);
                loop.kind = LoopKind::serial;
            }
            if (!is_order_free && dependences_.exist(at, Order::reversed)) refuse_order(at);
        }
    }

private:
    Symbol name(const Loop& loop) const { return nest_.tiling.axes[loop.axis].name; }

    const SourceLocation& place(const Loop& loop) const {
        return loop.where.line != 0 ? loop.where : update_.where;
    }

    bool reads_only_what_it_writes() const {
        return std::ranges::all_of(update_.reads, [&](const Expr& read) {
            return read->name != stage_.name() || read->args == update_.coordinates;
        });
    }

    /// Each line starts with a line break.
    std::string ways_out(const Loop& refused) const {
        const bool is_parallel = refused.kind == LoopKind::parallel;
        std::optional<Symbol> other;
        for (const Loop& loop : nest_.loops) {
            // Threads go best outside, and lanes inside.
            if (loop.coincident && !is_concurrent(loop) && !(is_parallel && other)) {
                other = name(loop);
            }
        }
        std::string lines;
        if (other) {
            lines +=
                fmt::format("\n  `{0}` carries no dependence: try {1}.{2}({0}{3})", *other, label_,
                            is_parallel ? "parallel" : "vectorize", is_parallel ? "" : ", 8");
        }
        if (reduction_.is_commutative) {
            return lines + fmt::format(
                               "\n  the update is a reduction: try {0}.rfactor({1}, u), or "
                               "{0}.atomic()",
                               label_, name(refused));
        }
        if (reduction_.is_associative) {
            return lines + fmt::format(
                               "\n  the update {}, but is associative: rfactor its outermost "
                               "reduction loop, and run the new stage's loop instead",
                               reduction_.obstacle);
        }
        if (nest_.atomic) {
            lines += fmt::format("\n  atomic() does not help: the update {}", reduction_.obstacle);
        }
        return other ? lines : lines + fmt::format("\n  leave `{}` serial", name(refused));
    }

    [[noreturn]] void refuse_concurrency(size_t at) const {
        const Loop& loop = nest_.loops[at];
        const Order order =
            dependences_.exist(at, Order::in_order) ? Order::in_order : Order::reversed;
        const std::string subject = fmt::format("`{}` of `{}`", name(loop), label_);
        fail(place(loop), "cannot {}\n  {}{}",
             loop.kind == LoopKind::parallel ? "run " + subject + " in parallel"
                                             : "vectorize " + subject,
             dependences_.describe(at, order), ways_out(loop));
    }

    [[noreturn]] void refuse_order(size_t at) const {
        const Loop& loop = nest_.loops[at];
        fail(place(loop),
             "cannot put `{}` of `{}` outside the loops that follow it: two iterations would "
             "change places\n  {}\n  the update {}: keep its reduction loops in their first order",
             name(loop), label_, dependences_.describe(at, Order::reversed), reduction_.obstacle);
    }

    const GraphNode& stage_;
    const Definition& update_;
    std::string label_;
    Nest& nest_;
    Reduction reduction_;
    Dependences dependences_;
};

}  // namespace

Nest check_order(const StageGraph& graph, int stage, int definition, Nest nest) {
    for (Loop& loop : nest.loops) loop.coincident = true;
    if (!graph[stage].definition(definition).reduction.empty()) {
        OrderCheck(graph[stage], definition, nest).run();
    }
    return nest;
}

}  // namespace tilewright::core
