#include "autoschedule/contraction_directives.h"

#include <bit>
#include <cmath>

#include "autoschedule/loop_writer.h"
#include "ir/primitive.h"

namespace tilewright::core {
namespace {

constexpr int short_row_vectors = 4;
constexpr int most_unrolled_terms = 4;

class BlockingWriter {
public:
    BlockingWriter(const ContractionProblem& problem, const Blocking& blocking)
        : problem_(problem),
          graph_(problem.graph),
          machine_(problem.machine),
          contraction_(problem.contraction),
          blocking_(blocking),
          classes_(classify_axes(contraction_, blocking.along, blocking.across)),
          root_(graph_[contraction_.root].name()),
          sum_(contraction_.root == contraction_.sum ? problem.names.fresh(root_.str() + "_sum")
                                                     : graph_[contraction_.sum].name()) {}

    ContractionPlan write() && {
        plan_.forecast.stages = {root_, sum_};
        if (contraction_.root == contraction_.sum) add(root_, Wrap{sum_, {root_}, true});
        for (const int id : contraction_.epilogue) inline_stage(id);
        write_root();
        write_sum();
        place_factors();
        return std::move(plan_);
    }

private:
    template <typename Action>
    void add(Symbol stage, Action action) {
        plan_.directives.push_back({stage, std::move(action)});
    }

    void inline_stage(int id) { plan_.inline_stage(graph_[id].name()); }

    /// The pure axes, innermost first.
    std::vector<int> pure_axes() const {
        std::vector<int> axes = classes_.columns;
        for (const std::vector<int>* more : {&classes_.rows, &classes_.batch})
            axes.insert(axes.end(), more->begin(), more->end());
        return axes;
    }

    bool is_transposed() const { return contraction_.dense_axis == blocking_.across; }

    void write_root() {
        LoopWriter root(root_, 0, problem_.root_loops(), plan_.directives);
        root.add(ComputeAt{});
        const int along = blocking_.along;
        const int across = blocking_.across;
        Symbol rows;
        if (blocking_.shifts_rows)
            rows = root.tile(across, blocking_.rows, TailStrategy::ShiftInwards);
        std::map<int, Symbol> tasks;
        std::vector<Symbol> inner;
        for (const int axis : pure_axes()) {
            const double size = blocking_.block[axis] /
                                (axis == across && blocking_.shifts_rows ? blocking_.rows : 1);
            const bool is_cut = size > 1 || axis == along || axis == across;
            tasks[axis] = is_cut ? root.block(axis, size) : root[axis];
            if (is_cut) inner.push_back(root[axis]);
        }
        tile_ = root.at(root[along]);

        // Between passes the sums are in memory, so they need not be stored a register tile at
        // once.
        const int vector = contraction_.register_lanes(machine_);
        const bool is_square = blocking_.has_passes && is_transposed();
        const Symbol columns = root.tile(along, is_square ? vector : blocking_.lanes);
        inner.insert(inner.begin(), columns);
        if (is_transposed() || !blocking_.has_passes) {
            if (rows.empty()) rows = root.tile(across, is_square ? vector : blocking_.rows);
            inner.insert(inner.begin() + 1, rows);
        }
        order_tasks(root, std::move(inner), tasks);
        root.add(Mark{LoopKind::vector, is_transposed() ? rows : columns});
        if (!rows.empty()) root.add(Mark{LoopKind::unrolled, is_transposed() ? columns : rows});
        // Columns are transposed together, which a test on each would prevent.
        Pad pad;
        if (!is_transposed()) pad.loops.push_back(columns);
        if (!rows.empty() && !blocking_.shifts_rows) pad.loops.push_back(rows);
        if (!pad.loops.empty()) root.add(std::move(pad));
        specialize_groups(root);
    }

    /// A loop that is expected to run once goes outermost, and gets no threads of its own.
    void order_tasks(LoopWriter& root, std::vector<Symbol> order,
                     const std::map<int, Symbol>& tasks) {
        std::vector<Symbol> parallel;
        std::vector<Symbol> serial;
        for (const int axis : task_order(classes_, blocking_))
            (contraction_.extents[axis] > blocking_.block[axis] ? parallel : serial)
                .push_back(tasks.at(axis));
        if (parallel.empty()) {
            parallel.push_back(tasks.at(blocking_.across));
            std::erase(serial, parallel.front());
        }
        task_ = root.at(parallel.front());
        for (const std::vector<Symbol>* more : {&parallel, &serial})
            order.insert(order.end(), more->begin(), more->end());
        root.add(Reorder{std::move(order)});
        for (const Symbol loop : parallel) root.add(Mark{LoopKind::parallel, loop});
    }

    /// A tile lies within one group if the tiles start where the groups do.
    void specialize_groups(LoopWriter& root) const {
        if (!graph_[contraction_.root].is_output()) return;
        for (const int axis : {blocking_.along, blocking_.across}) {
            if (!contraction_.is_grouped(axis)) continue;
            const Expr first =
                input_shape(Op::InputMin, root_, contraction_.root_dimensions.at(axis));
            return root.add(Specialize{make(Op::Eq, Bool(), {first, int_constant(Int(32), 0)})});
        }
    }

    /// Otherwise the sums span just one register tile. Where the whole axis may be known to be
    /// shorter than that, only a split says how far to pad it.
    bool splits_sums(int axis) const {
        return blocking_.has_passes ||
               (axis == blocking_.along && contraction_.extents[axis] < blocking_.lanes);
    }

    /// Makes the register tile the innermost loops, and gives those.
    std::vector<Symbol> register_tile(LoopWriter& loops) const {
        std::vector<Symbol> tile{loops[blocking_.along], loops[blocking_.across]};
        if (splits_sums(blocking_.along))
            tile.front() = loops.tile(blocking_.along, blocking_.lanes);
        if (splits_sums(blocking_.across))
            tile.back() = loops.tile(blocking_.across, blocking_.rows);
        loops.add(Mark{LoopKind::vector, tile.front()});
        loops.add(Mark{LoopKind::unrolled, tile.back()});
        loops.add(Pad{tile});
        return tile;
    }

    void write_sum() {
        const std::map<int, Symbol> names = problem_.sum_loops();
        std::vector<Symbol> storage;
        std::vector<Symbol> outer;
        for (const int axis : pure_axes()) {
            const bool is_tiled = axis == blocking_.along || axis == blocking_.across;
            storage.insert(axis == blocking_.across ? storage.begin() + 1 : storage.end(),
                           names.at(axis));
            if (splits_sums(axis) || !is_tiled) outer.push_back(names.at(axis));
        }
        add(sum_, ComputeAt{blocking_.has_passes ? task_ : tile_});
        add(sum_, ReorderStorage{storage});
        for (int i = 0; i < graph_[contraction_.sum].definitions(); ++i) {
            LoopWriter loops(sum_, i, names, plan_.directives);
            std::vector<Symbol> order = register_tile(loops);
            if (i == 1) {
                write_reduction(loops, std::move(order), outer);
                continue;
            }
            order.insert(order.end(), outer.begin(), outer.end());
            loops.add(Reorder{order});
        }
    }

    /// `order` is the register tile, and `outer` the other pure loops.
    void write_reduction(LoopWriter& update, std::vector<Symbol> order,
                         const std::vector<Symbol>& outer) {
        pass_ = task_;
        std::vector<Symbol> passes;
        for (int axis = 0; axis < contraction_.reduced; ++axis) {
            order.push_back(update[axis]);
            if (blocking_.has_passes && (!contraction_.is_static[axis] ||
                                         blocking_.block[axis] < contraction_.extents[axis]))
                passes.push_back(update.block(axis, blocking_.block[axis]));
        }
        const std::optional<int> dot = contraction_.dot_axis;
        if (dot) {
            const Symbol four = update.tile(*dot, dot_length);
            order.insert(order.end() - contraction_.reduced, four);
            update.add(Mark{LoopKind::unrolled, four});
            if (blocking_.packs_across) update.add(Pad{{four}});
        }
        // A loop of so few steps, as over the colours of an image, costs as much as one of them.
        if (!dot && blocking_.packs_along && contraction_.reduced > 1 &&
            contraction_.is_static[0] && contraction_.extents[0] <= most_unrolled_terms)
            update.add(Mark{LoopKind::unrolled, update[0]});
        if (!passes.empty()) pass_ = update.at(passes.front());
        order.insert(order.end(), outer.begin(), outer.end());
        order.insert(order.end(), passes.begin(), passes.end());
        update.add(Reorder{order});

        std::set<int> packed;
        for (const Factor& factor : contraction_.factors) {
            if (!blocking_.packs(factor) || !packed.insert(factor.array).second) continue;
            const Symbol array = graph_[factor.array].name();
            Pack pack{array, update[0]};
            if (dot) pack.order = {*factor.steps.at(*dot).dimension};
            update.add(std::move(pack));
            update.add(Hoist{array, factor.is_constant ? Level() : pass_});
        }
    }

    /// A row of a few vectors is nearly all border, which masks handle faster than loops do.
    void mask_short_rows(const Factor& factor, bool is_at_root) {
        if (factor.coordinates.empty() ||
            factor.row_bytes() > short_row_vectors * machine_.vector_bytes ||
            !machine_.has_masks(static_cast<int>(factor.element_bytes)))
            return;
        const Array& stage = *graph_[factor.array].array;
        std::map<int, Symbol> loops;
        for (int d = 0; d < stage.rank(); ++d) loops[d] = stage.axes[d];
        LoopWriter writer(stage.name, 0, std::move(loops), plan_.directives);
        const auto row = std::bit_ceil(static_cast<unsigned>(factor.row_bytes()));
        const int bytes = std::clamp(static_cast<int>(row), 16, machine_.vector_bytes);
        const Symbol lanes = writer.tile(0, bytes / static_cast<int>(factor.element_bytes));
        writer.add(Mark{LoopKind::vector, lanes});
        writer.add(Pad{{lanes}});
        writer.add(PartitionLoop{writer[0], Partition::Never});
        if (!is_at_root || stage.rank() < 2) return;
        const auto longest = std::max_element(factor.extents.begin() + 1, factor.extents.end());
        const Symbol tasks = writer.block(static_cast<int>(longest - factor.extents.begin()),
                                          std::ceil(*longest / machine_.cores));
        writer.add(Mark{LoopKind::parallel, tasks});
    }

    void place_factors() {
        std::set<int> placed;
        for (const Factor& factor : contraction_.factors) {
            for (const int id : factor.renamings) inline_stage(id);
            const Symbol name = graph_[factor.array].name();
            if (!placed.insert(factor.array).second) continue;
            if (factor.is_movable && blocking_.packs(factor)) {
                inline_stage(factor.array);
            } else if (blocking_.moves(factor)) {
                add(name, ComputeAt{pass_});
                mask_short_rows(factor, false);
                plan_.forecast.stages.push_back(name);
            } else if (factor.is_open) {
                add(name, ComputeAt{});
                if (factor.is_movable) mask_short_rows(factor, true);
            }
        }
    }

    const ContractionProblem& problem_;
    const StageGraph& graph_;
    const Machine& machine_;
    const Contraction& contraction_;
    const Blocking& blocking_;
    AxisClasses classes_;
    Symbol root_;
    Symbol sum_;
    ContractionPlan plan_;
    /// The loops that run once for each register tile, each task, and each pass of a task.
    Level tile_;
    Level task_;
    Level pass_;
};

}  // namespace

ContractionPlan write_blocking(const ContractionProblem& problem, const Blocking& blocking) {
    return BlockingWriter(problem, blocking).write();
}

}  // namespace tilewright::core
