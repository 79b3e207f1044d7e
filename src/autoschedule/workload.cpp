#include "autoschedule/workload.h"

#include <numeric>
#include <utility>

#include "autoschedule/lanes.h"
#include "autoschedule/stage_pricer.h"
#include "ir/simplify.h"

namespace tilewright::core {
namespace {

// Inlining and unrolling stop at these sizes, which keep the time to compile a kernel small.
constexpr size_t most_nodes = 4000;
constexpr int most_depth = 1000;
constexpr size_t most_unrolled_nodes = 2500;
/// A gather may be written out lane by lane.
constexpr size_t gather_nodes = 64;

/// Channels are unrolled if that saves this share of a kernel's work.
constexpr double worthwhile_saving = 0.08;
/// A stage leaves its natural layout for one that takes at most this share of the time.
constexpr double better_layout = 0.9;

/// A cast, a scaling and an offset, or the select of a boundary condition.
constexpr int trivial_operations = 6;

// Cycles to start and end a row. A bare one has a constant length.
constexpr double bare_row_cycles = 8;
constexpr double plain_row_cycles = 25;
constexpr double bordered_row_cycles = 60;

/// A kernel that is still growing.
struct Body {
    LaneDemands lanes;
    /// By dimension: what moves a read one step along it.
    std::map<int, Rewriter> next;
};

class Planner {
public:
    Planner(const Problem& problem, const Overrides& overrides, int64_t& effort)
        : problem_(problem),
          graph_(problem.graph),
          stages_(problem.stages),
          machine_(problem.machine),
          overrides_(overrides),
          effort_(effort),
          names_(names_unused_by(graph_.program())),
          sites_(graph_.size()),
          prices_(problem, workload_, sites_),
          at_size_(substitution(problem.sizes.values)) {}

    Workload plan() && {
        for (int id = graph_.size() - 1; id >= 0; --id) {
            if (!graph_[id].is_output() && sites_[id].sites.empty()) continue;
            effort_ += std::ssize(sites_[id].sites);
            const std::optional<int> along = choose_layout(id);
            if (!try_inlining(id, along)) store(id, along);
        }
        for (const auto& [id, body] : bodies_) finish(id, body);
        return std::move(workload_);
    }

private:
    bool is_internal(int id) const { return stages_[id].shape.is_internal; }

    std::optional<int> choose_layout(int id) const {
        const GraphNode& node = graph_[id];
        if (const auto partial = problem_.partial.find(node.name());
            partial != problem_.partial.end())
            return partial->second.dimension;
        std::optional<int> best = stages_[id].along;
        if (!is_internal(id) || problem_.settled[id].is_named) return best;
        std::optional<double> least;
        for (int d = 0; d < node.array->rank(); ++d) {
            const auto moves = [&](const ReadSite& site) {
                return site.lane && uses(site.read[d], site.lane->name);
            };
            const bool is_wanted =
                (!overrides_.keeps_layouts && std::ranges::any_of(sites_[id].sites, moves)) ||
                !node.is_pure(*stages_[id].along);
            if (d == stages_[id].along || !is_wanted || stages_[id].shape.extents[d] <= short_axis)
                continue;
            if (!least) least = better_layout * prices_.stored_cycles(id, best);
            if (const double cycles = prices_.stored_cycles(id, d); cycles < *least) {
                least = cycles;
                best = d;
            }
        }
        return best;
    }

    bool is_small(int id) const {
        const size_t added = stages_[id].nodes;
        std::map<int, size_t> growth;
        return std::ranges::all_of(sites_[id].sites, [&](const ReadSite& site) {
            growth[site.host] += added;
            return (added == 0 ||
                    workload_.at(site.host).nodes + growth[site.host] <= most_nodes) &&
                   site.depth + stages_[id].depth <= most_depth;
        });
    }

    /// Adds the cost of a site to its host, and notes how much of it the next row repeats.
    void charge(const ReadSite& site, const SiteList& others, const Price& price) {
        Kernel& kernel = workload_.at(site.host);
        Body& body = bodies_.at(site.host);
        kernel.cycles += price.cycles;
        kernel.channel_saving += price.unshared - price.cycles;
        for (auto& [d, next] : body.next) {
            if (others.known.contains({site.host, &*next(site.read)})) {
                kernel.shared[d] += price.cycles;
            } else if (others.known.contains({site.host, &*next(next(site.read))})) {
                // Two of four rows find it, and not three.
                kernel.shared[d] += price.cycles * 2 / 3;
            } else if (site.times > 1 && site.times <= short_reduction) {
                for (const Reach& reach : footprint_of(site.read, graph_[site.host].axes)) {
                    if (reach.axis == d && reach.scale == 1)
                        kernel.shared[d] += price.cycles * (1 - (1 / (reach.hi - reach.lo + 1)));
                }
            }
        }
    }

    void add_code(int id, const ReadSite& site, Counted& counted) {
        Kernel& kernel = workload_.at(site.host);
        LaneDemands& lanes = bodies_.at(site.host).lanes;
        kernel.nodes += stages_[id].nodes;
        kernel.accumulates |= !graph_[id].updates.empty();
        lanes.has_long_reduction |= stages_[id].has_long_reduction;
        lanes.widest_bytes = std::max(lanes.widest_bytes, stages_[id].widest_bytes);
        const SiteList none;
        charge(site, site.host == id ? none : sites_[id], prices_.arithmetic(id, site, counted));
    }

    bool merges_lanes(int id) const {
        const auto has_lanes = [&](const ReadSite& site) {
            const auto partial = problem_.partial.find(site.read->name);
            return partial != problem_.partial.end() && partial->second.has_lanes;
        };
        return std::ranges::any_of(own_reads(problem_, id, {}), has_lanes);
    }

    /// Whether a stage's updates get loops of their own, and not a place within another's.
    bool has_update_loops(int id, std::optional<int> along) const {
        const GraphNode& node = graph_[id];
        if (node.updates.empty()) return false;
        const auto runs_along_rows = [&](const ReadSite& site) {
            const ArrayShape& source = stages_[graph_.id(site.read->name)].shape;
            return site.times > short_reduction && price_site(problem_, site, source, true).across;
        };
        return node.is_output() || !node.is_pointwise() || problem_.partial.contains(node.name()) ||
               problem_.settled[id].is_named || merges_lanes(id) ||
               sums_large_columns(problem_, id, 1) ||
               std::ranges::any_of(own_reads(problem_, id, along), runs_along_rows);
    }

    /// Whether a long reduction would run again for each step of one of a reader's axes. That is
    /// ruinous if the axis turns out longer than expected.
    bool would_repeat_a_reduction(int id) const {
        const auto repeats = [&](const ReadSite& site) {
            return !std::ranges::all_of(graph_[site.host].axes, [&](const Expr& axis) {
                return uses(site.read, axis->name);
            });
        };
        return stages_[id].has_long_reduction && std::ranges::any_of(sites_[id].sites, repeats);
    }

    /// Whether a step reads it, and it is the same for every step.
    bool is_invariant(int id) const {
        return std::ranges::any_of(sites_[id].sites, [&](const ReadSite& site) {
            return problem_.settled[site.host].step != problem_.settled[id].step;
        });
    }

    /// Whether evaluating it for each step costs about as much as loading it would.
    bool is_trivial(int id) const {
        const GraphNode& node = graph_[id];
        int operations = 0;
        for_each_node(node.value, [&](const Expr& e) {
            const bool is_free = e->args.empty() || is_index(e->type) || is_index(e[0]->type);
            if (!is_free) ++operations;
        });
        return node.updates.empty() && node.reads.size() <= 1 && operations <= trivial_operations;
    }

    bool try_inlining(int id, std::optional<int> along) {
        const Settled::Place place = problem_.settled[id].place;
        if (!is_internal(id) || !graph_[id].is_pointwise()) return false;
        const bool must = stages_[id].is_unbounded || place == Settled::inlined;
        const auto ordered = overrides_.inlines.find(graph_[id].name());
        const bool is_open = ordered == overrides_.inlines.end();
        if (!must && (place != Settled::open || (!is_open && !ordered->second) || !is_small(id) ||
                      has_update_loops(id, along) || would_repeat_a_reduction(id) ||
                      (is_invariant(id) && !is_trivial(id))))
            return false;
        const SiteList reads = inlined_reads(problem_, id, sites_[id]);
        effort_ += std::ssize(reads.sites);
        if (!must && is_open && !prices_.inlining_pays(id, along, reads)) return false;
        Counted counted;
        for (const ReadSite& site : sites_[id].sites) {
            add_code(id, site, counted);
            std::vector<int>& inlined = workload_.at(site.host).inlined;
            if (inlined.empty() || inlined.back() != id) inlined.push_back(id);
        }
        for (const ReadSite& read : reads.sites) sites_[graph_.id(read.read->name)].add(read);
        return true;
    }

    void add_load(int id, const ReadSite& site, const ArrayShape& shape) {
        Kernel& reader = workload_.at(site.host);
        const std::vector<Expr>& axes = graph_[site.host].axes;
        const Footprint footprint = site_footprint(problem_, site.host, at_size_(site.read));
        Footprint& all = reader.reads.try_emplace(id, footprint).first->second;
        all = hull(all, footprint);
        reader.sources[site.definition].insert(id);
        reader.has_borders |= std::ranges::any_of(site.read->args, [&](const Expr& place) {
            return is_clamp(place) && site.lane && uses(place, site.lane->name);
        });

        const LoadPrice price = prices_.load(site, shape);
        if (const auto axis = std::ranges::find(axes, price.across); axis != axes.end()) {
            reader.across = axis - axes.begin();
        } else if (price.across) {
            reader.transposing_updates.insert(site.definition);
        } else if (price.cycles >= gathered_load) {
            reader.nodes += gather_nodes;
        }
        const double part = prices_.share(site.host, site.read->args);
        charge(site, sites_[id], {site.times * price.cycles * part, site.times * price.cycles});
        workload_.at(id).readers[site.host] += site.times * part;
        workload_.at(id).wants_copy |= price.wants_copy;
        bodies_.at(site.host).lanes.note_access(site.read->type);
        bodies_.at(site.host).lanes.note_period(site);
    }

    void store(int id, std::optional<int> along) {
        const GraphNode& node = graph_[id];
        const ArrayShape shape = prices_.shape_of(id, along);
        const std::vector<Type> types =
            node.is_input() ? std::vector{node.array->type} : node.stage->types();
        Kernel& kernel =
            workload_[id] = {.name = node.name(), .extents = shape.extents, .along = along};
        kernel.order.resize(shape.extents.size());
        std::iota(kernel.order.begin(), kernel.order.end(), 0);
        std::ranges::sort(kernel.order, {}, [&](int d) { return std::pair(shape.strides[d], d); });
        for (const Type type : types) kernel.element_bytes += type.bytes();
        for (const ReadSite& site : sites_[id].sites) add_load(id, site, shape);
        if (node.is_input()) return;

        describe(id, kernel);
        for (const Type type : types) bodies_.at(id).lanes.note_access(type);
        Counted counted;
        add_code(id, prices_.own_site(id, along), counted);
        for (ReadSite site : own_reads(problem_, id, along)) {
            const std::vector<Expr>& steps = stages_[id].definitions[site.definition].steps;
            if (kernel.merges_lanes && !steps.empty()) site.lane = steps.front();
            sites_[graph_.id(site.read->name)].add(site);
        }
    }

    void describe(int id, Kernel& kernel) {
        const GraphNode& node = graph_[id];
        const Settled& settled = problem_.settled[id];
        const auto partial = problem_.partial.find(node.name());
        Body& body = bodies_[id];
        kernel.cycles = prices_.stores(id, kernel.along);
        kernel.shared.resize(kernel.extents.size());
        if (has_update_loops(id, kernel.along)) {
            kernel.passes = node.definitions();
            kernel.merges_lanes = merges_lanes(id);
            for (int i = 1; kernel.along && i < node.definitions(); ++i)
                kernel.scans_rows |= !stages_[id].definitions[i].steps.empty() &&
                                     !lane_of(problem_, id, i, kernel.along);
        } else if (!node.updates.empty()) {
            kernel.name = names_.fresh(node.name().str() + "_in");
            kernel.inlined.push_back(id);
        }
        kernel.can_stream = node.stage->types().size() == 1 && node.updates.empty();
        kernel.can_be_fused = is_internal(id) && !settled.is_named && !is_invariant(id) &&
                              settled.place == Settled::open &&
                              (partial == problem_.partial.end() || !partial->second.has_chunks);
        kernel.can_host = kernel.passes == 1 && !settled.has_loops &&
                          settled.place != Settled::in_a_loop && settled.place != Settled::inlined;
        for (const int d : kernel.order) {
            if (!node.is_pure(d)) kernel.indivisible.push_back(d);
            if (d == kernel.along || !node.is_pure(d) || settled.has_loops) continue;
            if (kernel.extents[d] > short_axis) {
                if (kernel.passes == 1)
                    body.next.emplace(d, substitution({{node.axes[d], node.axes[d] + 1}}));
            } else if (kernel.extents[d] > 1 && !kernel.channels) {
                kernel.channels = d;
            }
        }
        // The channels of a scatter share the extraction of each lane's place.
        for (const DefinitionWork& work : stages_[id].definitions) {
            if (!work.scatters || !kernel.channels) continue;
            const double saving = work.iterations * scattered_update / 2 *
                                  (1 - (1 / kernel.extents[*kernel.channels]));
            kernel.cycles -= saving;
            kernel.channel_saving += saving;
        }
    }

    void finish(int id, const Body& body) {
        Kernel& kernel = workload_.at(id);
        if (kernel.channels) {
            const int d = *kernel.channels;
            const bool is_interleaved = !is_internal(id) && kernel.order.front() == d;
            const bool pays =
                kernel.channel_saving >= worthwhile_saving * kernel.cycles &&
                static_cast<double>(kernel.nodes) * kernel.extents[d] <= 2 * most_unrolled_nodes;
            if (!is_interleaved && !pays) {
                kernel.channels.reset();
                kernel.cycles += std::exchange(kernel.channel_saving, 0);
            }
        }
        if (kernel.nodes * transposed_rows > most_unrolled_nodes &&
            (kernel.across || !kernel.transposing_updates.empty())) {
            kernel.across.reset();
            kernel.transposing_updates.clear();
            kernel.cycles += gathered_load;
        }
        choose_lanes(kernel, body.lanes, machine_);
    }

    const Problem& problem_;
    const StageGraph& graph_;
    const std::vector<StageWork>& stages_;
    const Machine& machine_;
    const Overrides& overrides_;
    int64_t& effort_;
    NameSupply names_;
    Workload workload_;
    std::vector<SiteList> sites_;
    StagePricer prices_;
    Rewriter at_size_;
    std::map<int, Body> bodies_;
};

}  // namespace

double Kernel::points() const {
    return std::accumulate(extents.begin(), extents.end(), 1.0, std::multiplies());
}

Workload plan_workload(const Problem& problem, const Overrides& overrides, int64_t& effort) {
    return Planner(problem, overrides, effort).plan();
}

double row_cycles(double whole_row, bool has_borders) {
    if (whole_row <= bare_row) return bare_row_cycles;
    return has_borders ? bordered_row_cycles : plain_row_cycles;
}

}  // namespace tilewright::core
