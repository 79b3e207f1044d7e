#include "fuzz/schedules.h"

#include <map>

#include "program/rewrite.h"
#include "schedule/build_tree.h"
#include "schedule/nest.h"
#include "support/error.h"

namespace tilewright::core::fuzz {
namespace {

class ScheduleWriter {
public:
    ScheduleWriter(const Program& program, Random& random)
        : program_(rewrite_algorithm(program, {})), graph_(program_), random_(random) {}

    Directives write() && {
        for (stage_ = graph_.outputs()[0]; stage_ >= graph_.first_stage(); --stage_) {
            if (stage_ == graph_.outputs()[0]) {
                add(ComputeAt{});
            } else if (random_.percent(20) || !place()) {
                continue;
            }
            stored_.push_back(stage_);
            shape_loops();
            for (const Symbol loop : loops()) levels_.push_back({graph_[stage_].name(), loop});
        }
        for (const int stage : stored_) {
            stage_ = stage;
            tune_memory();
        }
        return std::move(directives_);
    }

private:
    template <typename Action>
    void add(Action action) {
        directives_.push_back({graph_[stage_].name(), std::move(action)});
    }

    /// A few illegal directives stay, since they must be refused cleanly.
    template <typename Action>
    bool add_if_legal(Action action) {
        add(std::move(action));
        try {
            build_tree(graph_, directives_);
        } catch (const CompileError&) {
            if (random_.between(0, 299) == 0) return true;
            directives_.pop_back();
            return false;
        } catch (const InternalError&) {
            // Checking the case meets it again, and shrinks it.
            return true;
        }
        return true;
    }

    Level any_level(int root_percent) {
        if (levels_.empty() || random_.percent(root_percent)) return {};
        return random_.pick(levels_);
    }

    bool place() {
        constexpr int tries = 4;
        bool placed = false;
        for (int i = 0; i < tries && !placed; ++i) placed = add_if_legal(ComputeAt{any_level(12)});
        if (!placed || random_.percent(35)) return placed;
        for (int i = 0; i < tries; ++i) {
            if (add_if_legal(StoreAt{any_level(35)})) break;
        }
        return true;
    }

    /// Innermost first.
    std::vector<Symbol> loops() const {
        std::vector<const Directive*> own;
        for (const Directive& directive : directives_) {
            if (directive.stage == graph_[stage_].name()) own.push_back(&directive);
        }
        const Nest nest = build_nest(*graph_[stage_].array, own);
        std::vector<Symbol> names;
        for (const Loop& loop : nest.loops) {
            names.insert(names.begin(), nest.tiling.axes[loop.axis].name);
        }
        return names;
    }

    TailStrategy any_tail() {
        return random_.pick({TailStrategy::Auto, TailStrategy::Auto, TailStrategy::GuardWithIf,
                             TailStrategy::ShiftInwards, TailStrategy::RoundUp});
    }

    static Expr factor(int value) { return int_constant(Int(32), value); }

    Expr any_factor() {
        if (random_.percent(85)) return factor(random_.pick({1, 2, 2, 3, 4, 4, 5, 7, 8, 16, 33}));
        const Array& input = program_.inputs.front();
        if (input.rank() == 0 || random_.percent(70)) {
            return variable(program_.parameters.front().name, Int(32));
        }
        return make(Op::Div, Int(32), {input_shape(Op::InputExtent, input.name, 0), factor(3)});
    }

    void split() {
        const Symbol loop = random_.pick(loops());
        const Split split{loop, Symbol(loop.str() + "o"), Symbol(loop.str() + "i"), any_factor(),
                          any_tail()};
        add(split);
        if (const auto size = as_int(split.factor)) extents_[split.inner] = *size;
    }

    void fuse() {
        std::vector<Symbol> order = loops();
        if (order.size() < 2) return;
        random_.shuffle(order);
        add(Fuse{order[0], order[1], Symbol(order[0].str() + "_" + order[1].str())});
        if (random_.percent(40)) split();
    }

    void reorder() {
        std::vector<Symbol> order = loops();
        if (random_.percent(60)) order.erase(order.begin());
        random_.shuffle(order);
        if (order.size() > 1) add(Reorder{order});
    }

    /// A loop of a constant extent up to `most` may be marked whole; any other is split first.
    void mark(LoopKind kind, Symbol loop, int width, int most) {
        const bool is_short = extents_.contains(loop) && extents_[loop] <= most;
        if (is_short && random_.percent(70)) return add(Mark{kind, loop});
        add(Mark{kind, loop, factor(width), any_tail()});
    }

    void shape_loops() {
        extents_.clear();
        if (loops().empty()) return;
        for (int i = random_.pick({0, 0, 1, 1, 2, 3}); i > 0; --i) split();
        if (random_.percent(35)) reorder();
        for (int i = random_.pick({0, 0, 0, 0, 0, 1, 1, 2}); i > 0; --i) fuse();
        if (random_.percent(12)) add(Mark{LoopKind::parallel, random_.pick(loops())});
        if (random_.percent(8)) add(Mark{LoopKind::parallel, loops().back(), any_factor()});
        // Unrolled loops multiply the code of all that is computed within them.
        if (unrolls_ < 2 && random_.percent(25)) {
            ++unrolls_;
            const Symbol loop = random_.pick(loops());
            mark(LoopKind::unrolled, loop, random_.between(2, 3), 4);
        }
        if (random_.percent(70)) {
            const Symbol loop = random_.percent(80) ? loops().front() : random_.pick(loops());
            mark(LoopKind::vector, loop, random_.pick({2, 3, 4, 4, 5, 6, 8, 8, 8, 16, 16, 32, 64}),
                 33);
        }
        if (random_.percent(15)) reorder();
    }

    void tune_memory() {
        if (random_.percent(40)) add(StreamStores{});
        if (graph_[stage_].reads.empty() || loops().empty() || !random_.percent(15)) return;
        const int source = graph_.id(random_.pick(graph_[stage_].reads)->name);
        if (!graph_[source].is_input() && std::ranges::count(stored_, source) == 0) return;
        add(PrefetchAhead{graph_[source].name(), random_.pick(loops()), random_.pick({1, 2, 50})});
    }

    const Program program_;
    const StageGraph graph_;
    Random& random_;
    Directives directives_;
    std::vector<Level> levels_;
    std::vector<int> stored_;
    int unrolls_ = 0;
    /// The stage that is being scheduled, and its loops of constant extent.
    int stage_ = 0;
    std::map<Symbol, int64_t> extents_;
};

}  // namespace

Directives random_schedule(const Program& program, Random& random) {
    return ScheduleWriter(program, random).write();
}

}  // namespace tilewright::core::fuzz
