#include "autoschedule/vector_product_schedule.h"

#include <cmath>

#include "autoschedule/sweep_writer.h"

namespace tilewright::core {
namespace {

constexpr double fewest_matrix_steps = 64;
/// The rows that are read at once: where each has a vector of sums, and where all add into one.
/// More would outrun the prefetchers.
constexpr int dotted_rows = 8;
constexpr int added_rows = 2;
/// The vectors in each step of a task that reads whole rows, one after another.
constexpr int streamed_vectors = 4;
/// A task that reads less of each row would wait for memory at each.
constexpr double shortest_matrix_run_bytes = 256;
/// The sums of a task take at most this share of the first cache.
constexpr double sums_share = 0.5;
/// For each vector of the matrix, in multiply-adds: its load, and its share of the others.
constexpr double matrix_vector_cost = 1.25;

class VectorProductScheduler {
public:
    VectorProductScheduler(const ContractionProblem& problem, int axis)
        : problem_(problem),
          contraction_(problem.contraction),
          axis_(axis),
          lanes_(contraction_.register_lanes(problem.machine)),
          writer_(problem),
          names_(problem.sum_loops()) {
        writer_.note_stored(writer_.sum());
    }

    /// The matrix is dense along the reduction, so each lane keeps a partial sum.
    ContractionPlan by_dot_products() && {
        LoopWriter& root = writer_.root();
        const Symbol rows = root.tile(axis_, dotted_rows);
        const Level tile = root.at(order_loops(rows, root[axis_], dotted_rows));

        const Symbol part = problem_.names.fresh(writer_.sum().str() + "_part");
        const Symbol lane = problem_.names.fresh("lane");
        writer_.note_stored(part);
        LoopWriter total = writer_.loops_of(writer_.sum(), 1, names_);
        const Symbol lanes = total.tile(0, lanes_);
        total.add(RFactor{part, {{lanes, lane}}});
        total.add(Atomic{});
        total.add(Mark{LoopKind::vector, lanes});
        writer_.loops_of(writer_.sum(), 0, names_).add(ComputeAt{tile});

        LoopWriter pure = writer_.loops_of(part, 0, names_);
        pure.add(ComputeAt{tile});
        std::vector<Symbol> order{lane, pure[axis_]};
        for (const int axis : writer_.pure_axes()) {
            if (axis != axis_) order.push_back(pure[axis]);
        }
        pure.add(ReorderStorage{order});
        pure.add(Reorder{order});
        LoopWriter update = writer_.loops_of(part, 1, names_);
        std::swap(order[0], order[1]);
        order.insert(order.begin() + 2, update[0]);
        update.add(Reorder{order});
        for (LoopWriter* loops : {&pure, &update}) {
            loops->add(Mark{LoopKind::vector, lane});
            loops->add(Mark{LoopKind::unrolled, pure[axis_]});
        }
        return finish(fmt::format("{} rows are read at once, each into {} partial sums",
                                  dotted_rows, lanes_));
    }

    /// The matrix is dense along the output, a part of which stays in the first cache.
    ContractionPlan by_adding_rows(const Factor& matrix) && {
        const Machine& machine = problem_.machine;
        const double extent = contraction_.extents[axis_];
        const double cores = std::ceil(machine.cores * extent / contraction_.points());
        const double held =
            sums_share * machine.caches.front().capacity / contraction_.element_bytes;
        const double parts = cores * std::ceil(extent / cores / held);
        const double columns = std::ceil(extent / parts / lanes_) * lanes_;
        const Expr width = int_constant(Int(32), lanes_);
        LoopWriter& root = writer_.root();
        const Level task = root.at(order_loops(root[axis_], root.block(axis_, columns), columns));
        root.add(Mark{LoopKind::vector, root[axis_], width});

        LoopWriter pure = writer_.loops_of(writer_.sum(), 0, names_);
        pure.add(ComputeAt{task});
        std::vector<Symbol> order{pure[axis_]};
        for (const int axis : writer_.pure_axes()) {
            if (axis != axis_) order.push_back(pure[axis]);
        }
        pure.add(ReorderStorage{order});
        pure.add(Reorder{order});
        pure.add(Mark{LoopKind::vector, pure[axis_], width});
        LoopWriter update = writer_.loops_of(writer_.sum(), 1, names_);
        const double rows = std::ceil(contraction_.terms() / machine.cores);
        if (!contraction_.keeps_order && cores > 1 && extent <= held &&
            rows >= fewest_matrix_steps) {
            share_rows(update, order, rows);
            return finish(fmt::format("each task adds up {} whole rows", rows));
        }
        order.insert(order.begin() + 1, update[0]);
        order.insert(order.begin(), update.tile(0, added_rows));
        update.add(Reorder{order});
        update.add(Mark{LoopKind::unrolled, order.front()});
        update.add(Mark{LoopKind::vector, update[axis_], width});
        // The hardware's prefetchers start anew at each row.
        const GraphNode& source = problem_.graph[matrix.array];
        if (source.is_input() && matrix.bytes > machine.second_cache_bytes() * machine.cores)
            update.add(PrefetchAhead{source.name(), update[0]});
        return finish(fmt::format("{} rows at a time are added into {} sums", added_rows, columns));
    }

private:
    /// Gives each task partial sums of its own, so that it reads the matrix as one stream. `order`
    /// has the pure axes.
    void share_rows(LoopWriter& total, std::vector<Symbol> order, double rows) {
        const Symbol part = problem_.names.fresh(writer_.sum().str() + "_part");
        const Symbol chunk = problem_.names.fresh("chunk");
        writer_.note_stored(part);
        total.add(RFactor{part, {{total.block(0, rows), chunk}}});
        total.add(Mark{LoopKind::vector, total[axis_], int_constant(Int(32), lanes_)});

        order.push_back(chunk);
        for (const int definition : {0, 1}) {
            LoopWriter loops = writer_.loops_of(part, definition, names_);
            if (definition == 0) {
                loops.add(ComputeAt{});
                loops.add(ReorderStorage{order});
            } else {
                order.insert(order.begin() + 1, loops[0]);
            }
            loops.add(Reorder{order});
            loops.add(Mark{LoopKind::vector, loops[axis_],
                           int_constant(Int(32), streamed_vectors * lanes_)});
            loops.add(Mark{LoopKind::parallel, chunk});
        }
    }

    /// Gives the loop that runs once for each tile.
    Symbol order_loops(Symbol within, Symbol tiles, double size) {
        std::vector<SweepWriter::Counted> outer{
            {tiles, std::ceil(contraction_.extents[axis_] / size)}};
        for (const int axis : writer_.pure_axes()) {
            if (axis != axis_) outer.push_back({writer_.root()[axis], contraction_.extents[axis]});
        }
        const double cycles = matrix_vector_cost * contraction_.points() * contraction_.terms() *
                              contraction_.element_bytes / problem_.machine.multiply_add_bytes;
        return writer_.order_loops({within}, std::move(outer), cycles);
    }

    ContractionPlan finish(std::string_view how) {
        return std::move(writer_).finish(fmt::format("`{}` is a matrix by a vector: {}.",
                                                     problem_.graph[contraction_.sum].name(), how),
                                         1);
    }

    const ContractionProblem& problem_;
    const Contraction& contraction_;
    /// The axis that moves the matrix and not the vector.
    int axis_;
    int lanes_;
    SweepWriter writer_;
    std::map<int, Symbol> names_;
};

}  // namespace

std::optional<ContractionPlan> schedule_vector_product(const ContractionProblem& problem) {
    const Contraction& contraction = problem.contraction;
    if (contraction.op != Op::Add || contraction.reduced != 1 || contraction.factors.size() != 2 ||
        contraction.terms() < fewest_matrix_steps || contraction.axes() > max_rank)
        return std::nullopt;
    const bool is_first = contraction.factors[0].bytes > contraction.factors[1].bytes;
    const Factor& matrix = contraction.factors[is_first ? 0 : 1];
    const Factor& vector = contraction.factors[is_first ? 1 : 0];
    std::optional<int> own;
    for (int axis = 1; axis < contraction.axes(); ++axis) {
        if (contraction.extents[axis] <= 1) continue;
        if (!matrix.follows(axis) || matrix.shares_dimension(axis, 0)) return std::nullopt;
        if (!vector.steps.contains(axis) && (!own || matrix.steps_densely(axis))) own = axis;
    }
    if (!own || matrix.is_open || !matrix.follows(0) || !vector.follows(0)) return std::nullopt;

    const double share = contraction.points() / problem.machine.cores;
    if (matrix.steps_densely(0) && vector.steps_densely(0) && !contraction.keeps_order &&
        std::min(share, contraction.extents[*own]) >= dotted_rows)
        return VectorProductScheduler(problem, *own).by_dot_products();
    if (matrix.steps_densely(*own) && own == contraction.dense_axis &&
        std::min(share, contraction.extents[*own]) * matrix.element_bytes >=
            shortest_matrix_run_bytes)
        return VectorProductScheduler(problem, *own).by_adding_rows(matrix);
    return std::nullopt;
}

}  // namespace tilewright::core
