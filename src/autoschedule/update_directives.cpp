#include "autoschedule/update_directives.h"

#include <bit>
#include <cmath>

#include <utility>

#include "autoschedule/read_sites.h"
#include "schedule/legality.h"
#include "schedule/reduction.h"

namespace tilewright::core {
namespace {

/// A reduction shorter than this gains less from a tile than the code for one costs to compile.
constexpr double long_reduction = 16;
/// A scatter finds its places and values this many at a time.
constexpr int scattered_lanes = 64;
/// Enough rows of a narrow band to cover the latency of memory.
constexpr int prefetched_steps = 12;

struct Axis {
    Symbol name;
    double extent = 1;
    /// Of a reduction axis: whether it carries no dependence.
    bool is_free = true;
    /// Of a pure axis: whether the value stays the same along it.
    bool is_idle = false;
};

/// The loops of one definition, each list innermost first.
struct Loops {
    std::vector<Axis> tile = {};
    std::vector<Axis> reduction = {};
    std::vector<Axis> pure = {};
    std::vector<Axis> tasks = {};

    std::vector<Axis> all() const {
        std::vector<Axis> axes = tile;
        for (const auto* part : {&reduction, &pure, &tasks}) {
            axes.insert(axes.end(), part->begin(), part->end());
        }
        return axes;
    }
};

double points_of(const std::vector<Axis>& axes) {
    double points = 1;
    for (const Axis& axis : axes) points *= axis.extent;
    return points;
}

class UpdateLoops {
public:
    UpdateLoops(Directive blank, Loops loops, int cores, Directives& directives)
        : blank_(std::move(blank)),
          loops_(std::move(loops)),
          work_(points_of(loops_.all())),
          cores_(cores),
          directives_(directives) {
        for (const Axis& axis : loops_.all()) {
            names_.reserve(axis.name);
            order_.push_back(axis.name);
        }
    }

    /// Puts the whole of a short pure axis innermost.
    void unroll(size_t position) {
        Axis& axis = loops_.pure[position];
        loops_.tile.push_back(split(axis, static_cast<int>(axis.extent)));
        marks_.push_back({LoopKind::unrolled, loops_.tile.back().name});
    }

    /// Puts a block of steps innermost, so that the rows that they read can be transposed.
    void transpose_steps() {
        loops_.tile.push_back(split(loops_.reduction[0], transposed_rows));
        marks_.push_back({LoopKind::unrolled, loops_.tile.back().name});
    }

    /// Vectors run along the reduction, and their lanes are combined in the end.
    void combine_lanes(int lanes) {
        if (fit(loops_.reduction[0], lanes) > 1) add(Atomic{});
        vectorize(loops_.reduction[0], lanes);
        parallelize();
    }

    /// The loop that goes from one row of vectors to the next.
    std::optional<Symbol> rows() const { return rows_; }

    /// Each element takes all its iterations in turn, beside a few others.
    void accumulate(std::optional<size_t> along, int lanes) {
        const bool is_long = points_of(loops_.reduction) >= long_reduction;
        if (along) vectorize(loops_.pure[*along], is_long ? accumulators * lanes : lanes);
        if (along) std::rotate(pure(0), pure(*along), pure(*along + 1));
        // What is read for one row is then stored everywhere that it goes, while it is at hand.
        size_t next = along ? 1 : 0;
        for (size_t at = next; at < loops_.pure.size(); ++at) {
            if (loops_.pure[at].is_idle) std::rotate(pure(next++), pure(at), pure(at + 1));
        }
        if (along && loops_.reduction.empty() && next < loops_.pure.size())
            rows_ = loops_.pure[next].name;
        parallelize();
    }

    /// Each step of the reduction covers a row, or a thread's piece of it.
    void sweep_rows(size_t along, int lanes) {
        if (!loops_.reduction.empty()) rows_ = loops_.reduction[0].name;
        std::rotate(pure(0), pure(along), pure(along + 1));
        Axis& row = loops_.pure[0];
        const double others = points_of(loops_.pure) / row.extent;
        const double pieces =
            std::min(std::ceil(cores_ * tasks_per_core / 2 / others), row.extent / shortest_band);
        const int size =
            static_cast<int>(std::ceil(row.extent / std::max(pieces, 1.0) / lanes)) * lanes;
        Axis piece = row;
        if (is_parallel() && pieces >= 2) {
            piece = split(row, size);
        } else {
            loops_.pure.erase(pure(0));
        }
        vectorize(piece, lanes);
        loops_.tile.push_back(piece);
        parallelize();
    }

    /// The reduction runs along the rows, or scatters.
    void follow_reduction(bool is_dense, int lanes) {
        if (is_dense && loops_.reduction[0].is_free) {
            Axis& row = loops_.reduction[0];
            if (const int fitting = fit(row, lanes); fitting > 1) {
                loops_.reduction.insert(loops_.reduction.begin(), split(row, fitting));
                marks_.push_back({LoopKind::vector, loops_.reduction[0].name});
            }
        } else if (is_dense && points_of(loops_.reduction) >= long_reduction) {
            jam(0);
        }
        parallelize();
    }

    void finish() && {
        Reorder order;
        for (const Axis& axis : loops_.all()) order.loops.push_back(axis.name);
        if (order.loops != order_) add(std::move(order));
        for (const Mark& mark : marks_) add(mark);
    }

private:
    std::vector<Axis>::iterator pure(size_t position) { return loops_.pure.begin() + position; }
    bool is_parallel() const { return cores_ > 1 && work_ >= least_parallel_work; }

    void add(Action action) {
        directives_.push_back(blank_);
        directives_.back().action = std::move(action);
    }

    /// Gives the inner part. The outer one keeps the name.
    Axis split(Axis& axis, int factor) {
        const Symbol inner = names_.fresh(axis.name.str() + "i");
        add(Split{axis.name, axis.name, inner, int_constant(Int(32), factor)});
        order_.insert(std::ranges::find(order_, axis.name), inner);
        axis.extent = std::ceil(axis.extent / factor);
        return {inner, static_cast<double>(factor), axis.is_free};
    }

    static int fit(const Axis& axis, int lanes) {
        const auto fitting =
            std::bit_floor(static_cast<unsigned>(std::min<double>(axis.extent, lanes)));
        return std::cmp_less(fitting, std::min(lanes, fewest_lanes)) ? 1
                                                                     : static_cast<int>(fitting);
    }

    void vectorize(Axis& axis, int lanes) {
        if (fit(axis, lanes) == 1) return;
        loops_.tile.push_back(split(axis, fit(axis, lanes)));
        marks_.push_back({LoopKind::vector, loops_.tile.back().name});
    }

    void jam(size_t position) {
        if (position >= loops_.pure.size() ||
            loops_.pure[position].extent < scanned_rows * (cores_ > 1 ? 2 * cores_ : 1)) {
            return;
        }
        loops_.tile.push_back(split(loops_.pure[position], scanned_rows));
        marks_.push_back({LoopKind::unrolled, loops_.tile.back().name});
    }

    /// Takes the outermost axis that can fill the cores, or else the longest and then another.
    void parallelize() {
        const double wanted = std::min(tasks_per_core * cores_, 4 * work_ / least_parallel_work);
        if (is_parallel()) share_out(wanted);
        if (loops_.tasks.size() == 1 && 2 * loops_.tasks.front().extent <= wanted)
            share_out(wanted / loops_.tasks.front().extent);
    }

    void share_out(double wanted) {
        std::vector<Axis*> free;
        for (Axis& axis : loops_.pure) free.insert(free.begin(), &axis);
        // Only the outermost reduction loop can leave the others without passing any.
        if (loops_.tasks.empty() && !loops_.reduction.empty() && loops_.reduction.back().is_free) {
            free.push_back(&loops_.reduction.back());
        }
        const auto best = std::ranges::max_element(
            free, {}, [&](const Axis* axis) { return std::min(axis->extent, wanted); });
        if (best == free.end() || (*best)->extent < 2) return;
        Axis& axis = **best;
        const int size = static_cast<int>(std::ceil(axis.extent / wanted));
        const Symbol name = axis.name;
        if (size > 1) {
            const Axis within = split(axis, size);
            loops_.tasks.push_back(std::exchange(axis, within));
        } else {
            loops_.tasks.push_back(axis);
            for (auto* part : {&loops_.pure, &loops_.reduction}) {
                std::erase_if(*part, [&](const Axis& other) { return other.name == name; });
            }
        }
        marks_.push_back({LoopKind::parallel, name});
    }

    Directive blank_;
    Loops loops_;
    double work_;
    int cores_;
    std::optional<Symbol> rows_;
    Directives& directives_;
    NameSupply names_;
    /// The order that the splits alone give.
    std::vector<Symbol> order_;
    std::vector<Mark> marks_;
};

Loops loops_of(const StageGraph& graph, int stage, int index, const std::vector<double>& extents,
               const Sizes& sizes) {
    const Definition& definition = graph[stage].definition(index);
    Nest nest;
    for (const Expr& axis : definition.axes) {
        nest.loops.insert(nest.loops.begin(), Loop{static_cast<int>(nest.loops.size())});
        nest.tiling.axes.push_back({axis->name});
    }
    nest = check_order(graph, stage, index, std::move(nest));

    Loops loops;
    for (const Range& range : expected_domain(definition, sizes)) {
        const size_t axis = loops.reduction.size();
        loops.reduction.push_back({definition.axes[axis]->name, extent_of(range),
                                   nest.loops[nest.loops.size() - 1 - axis].coincident});
    }
    for (size_t d = 0; d < extents.size(); ++d) {
        if (!definition.pure_axes[d]) continue;
        const Symbol axis = graph[stage].array->axes[d];
        loops.pure.push_back(
            {axis, extents[d], true,
             index == 0 && definition.value->reads_memory && !uses(definition.value, axis)});
    }
    return loops;
}

/// How the loops of one definition are to be arranged.
struct Arrangement {
    const Definition& definition;
    const Kernel& kernel;
    int lanes = 1;
    bool transposes = false;
    /// Whether its iterations may run in any order.
    bool commutes = false;
    bool scatters = false;
    bool streams = false;
    std::optional<int> channels = {};
};

/// The position among the pure loops of the one that walks a dimension.
std::optional<size_t> pure_loop(const Definition& definition, std::optional<int> dimension) {
    const auto own = dimension ? definition.pure_axes[*dimension] : std::nullopt;
    if (!own || !moves_along(definition, definition.axes[*own], *dimension)) return std::nullopt;
    return *own - definition.reduction.size();
}

void choose_loops(const Arrangement& wanted, UpdateLoops& writer) {
    const Definition& definition = wanted.definition;
    const size_t reductions = definition.reduction.size();
    const std::optional<size_t> along = pure_loop(definition, wanted.kernel.along);
    const bool stays =
        std::ranges::none_of(std::span(definition.axes).first(reductions), [&](const Expr& axis) {
            return std::ranges::any_of(definition.coordinates,
                                       [&](const Expr& place) { return uses(place, axis->name); });
        });
    if (const auto channels = pure_loop(definition, wanted.channels)) writer.unroll(*channels);
    if (reductions > 0 && wanted.commutes &&
        (wanted.scatters || (wanted.kernel.merges_lanes && stays))) {
        writer.combine_lanes(wanted.scatters ? scattered_lanes : accumulators * wanted.lanes);
    } else if (along && wanted.transposes) {
        writer.transpose_steps();
        writer.sweep_rows(*along, wanted.lanes);
    } else if (stays && !(along && wanted.streams)) {
        writer.accumulate(along, wanted.lanes);
    } else if (along && !wanted.scatters) {
        writer.sweep_rows(*along, wanted.lanes);
    } else {
        writer.follow_reduction(
            moves_along(definition, definition.axes[0], wanted.kernel.along.value_or(0)),
            wanted.lanes);
    }
}

/// Whether an update goes over its stage in an order that only skewing can tile or thread, as
/// Gauss-Seidel sweeps and dynamic programming do.
bool wants_skew(const GraphNode& node, const Definition& definition, const Loops& loops,
                int lanes) {
    if (loops.reduction.size() < 2 || loops.reduction.back().is_free ||
        points_of(loops.pure) >= lanes || points_of(loops.reduction) < least_parallel_work ||
        node.stage->types().size() > 1)
        return false;
    const auto is_exact = [](const Expr& coordinate) { return !coordinate->reads_memory; };
    bool reads_neighbours = false;
    for (const Expr& read : definition.reads) {
        if (read->name != node.name()) continue;
        if (!std::ranges::all_of(read->args, is_exact)) return false;
        reads_neighbours |= read->args != definition.coordinates;
    }
    return reads_neighbours && std::ranges::all_of(definition.coordinates, is_exact);
}

/// The hardware does not follow a walk down a narrow band of a large array.
void prefetch_rows(const Problem& problem, const Workload& workload, int stage, int index,
                   Symbol rows, Directives& directives) {
    const Kernel& kernel = workload.at(stage);
    if (!kernel.sources.contains(index)) return;
    for (const int id : kernel.sources.at(index)) {
        const Kernel& source = workload.at(id);
        const bool is_outer = problem.graph[id].is_input() || source.passes == 1;
        if (!is_outer || source.bytes() < static_cast<double>(problem.machine.streaming_bytes()))
            continue;
        directives.push_back(
            {kernel.name, PrefetchAhead{source.name, rows, prefetched_steps}, {}, index});
    }
}

}  // namespace

int natural_lanes(const Stage& stage, const Machine& machine) {
    return machine.vector_bytes / std::ranges::max(stage.types(), {}, &Type::bytes).bytes();
}

void add_update_directives(const Problem& problem, const Workload& workload, int stage,
                           const std::vector<double>& extents, bool at_root,
                           Directives& directives) {
    const GraphNode& node = problem.graph[stage];
    const Kernel& kernel = workload.at(stage);
    const int lanes =
        kernel.along || kernel.merges_lanes ? natural_lanes(*node.stage, problem.machine) : 1;

    for (int i = 0; i < node.definitions(); ++i) {
        const Definition& definition = node.definition(i);
        Loops loops = loops_of(problem.graph, stage, i, extents, problem.sizes);
        if (at_root &&
            wants_skew(node, definition, loops, natural_lanes(*node.stage, problem.machine))) {
            directives.push_back({kernel.name, Skew{}, {}, i});
            continue;
        }
        Arrangement wanted{definition, kernel, lanes, kernel.transposing_updates.contains(i)};
        wanted.scatters = problem.stages[stage].definitions[i].scatters;
        if (kernel.channels && extents[*kernel.channels] == kernel.extents[*kernel.channels])
            wanted.channels = kernel.channels;
        wanted.streams = i > 0 && sums_large_columns(problem, stage, i);
        if (wanted.transposes) wanted.lanes = kernel.lanes;
        if (i > 0 && (wanted.scatters || kernel.merges_lanes)) {
            const Update& update = node.stage->updates[i - 1];
            const Reduction reduction = analyse_reduction(*node.stage, update);
            wanted.commutes = reduction.is_commutative && !reduction.is_upset_by_nan &&
                              std::ranges::none_of(update.expressions(),
                                                   [](const Expr& e) { return e->has_effects; });
        }
        UpdateLoops writer({kernel.name, {}, {}, i}, std::move(loops),
                           at_root ? problem.machine.cores : 1, directives);
        choose_loops(wanted, writer);
        const std::optional<Symbol> rows = writer.rows();
        std::move(writer).finish();
        if (rows && !wanted.transposes && extents[*kernel.along] < kernel.extents[*kernel.along])
            prefetch_rows(problem, workload, stage, i, *rows, directives);
    }
}

}  // namespace tilewright::core
