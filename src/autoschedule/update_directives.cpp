#include "autoschedule/update_directives.h"

#include <bit>
#include <cmath>
#include <utility>

#include "schedule/legality.h"

namespace tilewright::core {
namespace {

/// An iteration waits for the one before it. Four rows of two vectors hide that wait, and leave
/// registers for the operands.
constexpr int tile_rows = 4;
constexpr int tile_vectors = 2;
/// A reduction shorter than this gains less from a tile than the code for one costs to compile.
constexpr double long_reduction = 16;

struct Axis {
    Symbol name;
    double extent = 1;
    /// Of a reduction axis: whether it carries no dependence.
    bool is_free = true;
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

class LoopWriter {
public:
    /// `weight` is the iterations that each point of `loops` stands for.
    LoopWriter(Directive blank, Loops loops, double weight, const Machine& machine,
               Directives& directives)
        : blank_(std::move(blank)),
          loops_(std::move(loops)),
          work_(weight * points_of(loops_.all())),
          machine_(machine),
          directives_(directives) {
        for (const Axis& axis : loops_.all()) {
            names_.reserve(axis.name);
            order_.push_back(axis.name);
        }
    }

    /// Each element takes all its iterations in turn, beside a few others.
    void accumulate(std::optional<size_t> along, int lanes) {
        const bool is_long = points_of(loops_.reduction) >= long_reduction;
        if (along) vectorize(loops_.pure[*along], is_long ? tile_vectors * lanes : lanes);
        if (along) std::rotate(pure(0), pure(*along), pure(*along + 1));
        if (is_long && along && loops_.pure[0].extent > 1) jam(1);
        parallelize();
    }

    /// Each step of the reduction covers a row, or a thread's piece of it.
    void sweep_rows(size_t along, int lanes) {
        std::rotate(pure(0), pure(along), pure(along + 1));
        Axis& row = loops_.pure[0];
        const double others = points_of(loops_.pure) / row.extent;
        const double pieces = std::min(machine_.cores * 2 / others, row.extent / shortest_band);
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
    bool is_parallel() const { return machine_.cores > 1 && work_ >= least_parallel_work; }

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
            loops_.pure[position].extent < 2 * tile_rows * machine_.cores) {
            return;
        }
        loops_.tile.push_back(split(loops_.pure[position], tile_rows));
        marks_.push_back({LoopKind::unrolled, loops_.tile.back().name});
    }

    /// Takes the outermost axis that can fill the cores, or else the longest.
    void parallelize() {
        if (!is_parallel()) return;
        const double wanted = tasks_per_core * machine_.cores;
        std::vector<Axis*> free;
        for (Axis& axis : loops_.pure) free.insert(free.begin(), &axis);
        // Only the outermost reduction loop can leave the others without passing any.
        if (!loops_.reduction.empty() && loops_.reduction.back().is_free) {
            free.push_back(&loops_.reduction.back());
        }
        const auto best = std::ranges::max_element(
            free, {}, [&](const Axis* axis) { return std::min(axis->extent, wanted); });
        if (best == free.end() || (*best)->extent < 2) return;
        Axis& axis = **best;
        const double tasks = std::min(wanted, 4 * work_ / least_parallel_work);
        const int size = static_cast<int>(std::ceil(axis.extent / tasks));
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
    const Machine& machine_;
    Directives& directives_;
    NameSupply names_;
    /// The order that the splits alone give.
    std::vector<Symbol> order_;
    std::vector<Mark> marks_;
};

Loops loops_of(const StageGraph& graph, int stage, int index, const Kernel& kernel,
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
    for (size_t d = 0; d < kernel.extents.size(); ++d) {
        if (!definition.pure_axes[d]) continue;
        loops.pure.push_back({graph[stage].array->axes[d], kernel.extents[d]});
    }
    return loops;
}

/// Whether a step of `axis` moves the written element along `dimension`, and along no other.
bool moves_along(const Definition& definition, const Expr& axis, size_t dimension) {
    for (size_t d = 0; d < definition.coordinates.size(); ++d) {
        const Expr& place = definition.coordinates[d];
        if (uses(place, axis->name) != (d == dimension) ||
            (d == dimension && place->reads_memory)) {
            return false;
        }
    }
    return dimension < definition.coordinates.size();
}

void choose_loops(const Definition& definition, size_t dimension, int lanes, LoopWriter& writer) {
    const size_t reductions = definition.reduction.size();
    const auto own =
        dimension < definition.pure_axes.size() ? definition.pure_axes[dimension] : std::nullopt;
    std::optional<size_t> along;
    if (own && moves_along(definition, definition.axes[*own], dimension)) along = *own - reductions;
    const bool stays =
        std::ranges::none_of(std::span(definition.axes).first(reductions), [&](const Expr& axis) {
            return std::ranges::any_of(definition.coordinates,
                                       [&](const Expr& place) { return uses(place, axis->name); });
        });
    if (stays) {
        writer.accumulate(along, lanes);
    } else if (along) {
        writer.sweep_rows(*along, lanes);
    } else {
        writer.follow_reduction(moves_along(definition, definition.axes[0], 0), lanes);
    }
}

}  // namespace

int natural_lanes(const Stage& stage, const Machine& machine) {
    return machine.vector_bytes / std::ranges::max(stage.types(), {}, &Type::bytes).bytes();
}

void add_update_directives(const StageGraph& graph, int stage, const Kernel& kernel,
                           const VectorAxis& along, const Sizes& sizes, const Machine& machine,
                           Directives& directives) {
    const GraphNode& node = graph[stage];
    directives.push_back({kernel.name, ComputeAt{}});
    if (along.dimension > 0) {
        std::vector<Symbol> axes = node.array->axes;
        std::rotate(axes.begin(), axes.begin() + *along.dimension,
                    axes.begin() + *along.dimension + 1);
        directives.push_back({kernel.name, ReorderStorage{std::move(axes)}});
    }
    // A wrapper has just a pure definition, within which the update runs.
    const bool is_wrapped = kernel.name != node.name();
    const double weight = is_wrapped ? points_in(expected_domain(node.updates[0], sizes)) : 1;
    int lanes = along.dimension ? natural_lanes(*node.stage, machine) : 1;
    if (along.dimension && is_wrapped) lanes *= accumulators;
    if (along.has_lanes) lanes *= accumulators / tile_vectors;
    for (int i = 0; i < (is_wrapped ? 1 : node.definitions()); ++i) {
        LoopWriter writer({kernel.name, {}, {}, i}, loops_of(graph, stage, i, kernel, sizes),
                          weight, machine, directives);
        choose_loops(node.definition(i), along.dimension.value_or(0), lanes, writer);
        std::move(writer).finish();
    }
}

}  // namespace tilewright::core
