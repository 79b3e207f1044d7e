#include "autoschedule/factoring.h"

#include <cmath>

#include "autoschedule/update_directives.h"
#include "ir/simplify.h"

#include "schedule/reduction.h"

namespace tilewright::core {
namespace {

/// Each element of a partial result is set and merged, which this many iterations repay.
constexpr double iterations_per_element = 16;
/// The largest factor whose multiples are exact indices, as dense loads need.
constexpr double longest_exact_chunk = 1 << 16;

class Factorer {
public:
    Factorer(const StageGraph& graph, const Sizes& sizes, const Machine& machine)
        : graph_(graph),
          sizes_(sizes),
          machine_(machine),
          names_(names_unused_by(graph.program())) {}

    Factoring run(const std::vector<Settled>& settled) && {
        const auto has_updates = [](const Stage& stage) { return !stage.updates.empty(); };
        if (std::ranges::none_of(graph_.program().stages, has_updates)) return {};
        stages_ = measure_stages(graph_, sizes_, machine_);
        for (int id = graph_.first_stage(); id < graph_.size(); ++id) {
            if (stages_[id].is_unbounded || settled[id].is_named ||
                settled[id].place != Settled::open)
                continue;
            for (int i = 1; i < graph_[id].definitions(); ++i) consider(id, i);
        }
        return std::move(result_);
    }

private:
    const std::vector<double>& extents(int id) const { return stages_[id].shape.extents; }

    void consider(int id, int definition) {
        const Stage& stage = *graph_[id].stage;
        const Update& written = stage.updates[definition - 1];
        const Definition& update = graph_[id].definition(definition);
        const std::vector<Range> domain = expected_domain(update, sizes_);
        const auto has_effects = [](const Expr& e) { return e->has_effects; };
        if (domain.empty() || std::ranges::any_of(written.expressions(), has_effects) ||
            stage.rank() + std::ssize(domain) >= max_rank) {
            return;
        }
        const Reduction reduction = analyse_reduction(stage, written);
        if (!reduction.is_associative || reduction.is_upset_by_nan) return;
        const int lanes = reduction.is_commutative ? lanes_for(id, update, domain) : 1;
        const double chunks = chunks_for(id, update, domain, lanes);
        if (lanes > 1 || chunks > 1) factor(stage, definition, domain, lanes, chunks);
    }

    /// More than 1 where vectors do better along the reduction than along the stage.
    int lanes_for(int id, const Definition& update, const std::vector<Range>& domain) const {
        const int natural = natural_lanes(*graph_[id].stage, machine_);
        int lanes = accumulators * natural;
        while (lanes > extent_of(domain[0]) / 2) lanes /= 2;
        if (lanes < natural || points_in(domain) < lanes * iterations_per_element / 2 ||
            update.axes.size() < domain.size() + update.coordinates.size()) {
            return 1;
        }
        const std::optional<int> along = stages_[id].along;
        if (!along || extents(id)[*along] < natural) return lanes;
        double gain = 0;
        for (const Expr& read : update.reads) {
            if (read->name == graph_[id].name()) continue;
            const ArrayShape& source = stages_[graph_.id(read->name)].shape;
            gain += price_load(read, graph_[id].axes[*along], {}, source, machine_).cycles -
                    price_load(read, update.axes.front(), {}, source, machine_).cycles;
        }
        // Dense loads differ by less than a cycle for each vector, and gathers by one for each
        // lane.
        return gain > 0.5 ? lanes : 1;
    }

    double chunks_for(int id, const Definition& update, const std::vector<Range>& domain,
                      int lanes) const {
        double pure_points = 1;
        double elements = lanes;
        for (size_t d = 0; d < extents(id).size(); ++d) {
            const Range& reached = update.coordinates[d]->range;
            if (update.pure_axes[d]) pure_points *= extents(id)[d];
            if (!update.pure_axes[d]) elements *= std::min(extents(id)[d], extent_of(reached));
        }
        const bool has_rows = lanes == 1 && !extents(id).empty() && update.pure_axes[0];
        const double tasks = pure_points / (has_rows ? std::min(extents(id)[0], shortest_band) : 1);
        if (machine_.cores == 1 || tasks >= 2 * machine_.cores) return 1;
        const double iterations = points_in(domain);
        return std::floor(std::min({tasks_per_core * machine_.cores,
                                    iterations * pure_points / least_parallel_work,
                                    iterations / (elements * iterations_per_element)}));
    }

    void factor(const Stage& stage, int definition, const std::vector<Range>& domain, int lanes,
                double chunks) {
        const auto add = [&](Action action) {
            result_.directives.push_back({stage.name, std::move(action), {}, definition});
        };
        const auto split = [&](Symbol loop, double factor) {
            const Split parts{loop, names_.fresh("ro"), names_.fresh("ri"),
                              int_constant(Int(32), static_cast<int>(factor))};
            add(parts);
            return parts;
        };
        std::vector<Symbol> loops;
        for (const ReductionAxis& axis : stage.updates[definition - 1].domain) {
            loops.push_back(axis.name);
        }
        const bool has_chunks = chunks > 1;
        RFactor parts{names_.fresh(stage.name.str() + "_part"), {}};
        // Keeping only outermost loops keeps the order, which not all reductions may change.
        for (size_t i = loops.size(); i-- > 0 && chunks > 1;) {
            const double extent = extent_of(domain[i]);
            Symbol kept = loops[i];
            if (extent > chunks || i == 0) {
                const int step = i == 0 ? lanes : 1;
                const double size = std::ceil(extent / chunks / step) * step;
                const Split cut =
                    split(kept, step > 1 ? std::min(size, longest_exact_chunk) : size);
                kept = cut.outer;
                loops[i] = cut.inner;
            }
            parts.kept.emplace(parts.kept.begin(), kept, names_.fresh("chunk"));
            chunks = std::floor(chunks / extent);
        }
        if (lanes > 1) {
            parts.kept.emplace(parts.kept.begin(), split(loops[0], lanes).inner,
                               names_.fresh("lane"));
        }
        VectorAxis& along = result_.partial_results[parts.name];
        // Neighbouring chunks read far apart, so they never make a vector.
        if (stage.rank() == 0) along.dimension.reset();
        if (lanes > 1) along = {stage.rank(), true};
        along.has_chunks = has_chunks;
        add(std::move(parts));
    }

    const StageGraph& graph_;
    const Sizes& sizes_;
    const Machine& machine_;
    NameSupply names_;
    std::vector<StageWork> stages_;
    Factoring result_;
};

}  // namespace

Factoring factor_reductions(const StageGraph& graph, const Sizes& sizes, const Machine& machine,
                            const std::vector<Settled>& settled) {
    return Factorer(graph, sizes, machine).run(settled);
}

}  // namespace tilewright::core
