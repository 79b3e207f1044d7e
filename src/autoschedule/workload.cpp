#include "autoschedule/workload.h"

#include <bit>
#include <numeric>

#include "autoschedule/operation_cost.h"
#include "ir/simplify.h"
#include "program/bounds.h"

namespace tilewright::core {
namespace {

// Inlining stops at these sizes, which keep the time to compile a kernel small.
constexpr size_t most_nodes = 4000;
constexpr int most_depth = 1000;
/// A vector of integers is divided lane by lane.
constexpr size_t division_nodes = 64;
/// A reduction this short may be unrolled.
constexpr double short_reduction = 16;
/// How many times more an operation costs in an update that has no vectors.
constexpr double scalar_penalty = 4;

/// The widest values of a kernel may take this many registers each before they spill.
constexpr int most_registers_per_value = 4;
constexpr int64_t longest_odd_period = 7;
/// Cycles for one clamped read in a scalar border, with the arithmetic that it feeds.
constexpr double border_read = 4;
/// A loop body shorter than this many cycles takes two vectors at a time, where rows hold at least
/// `long_row` of them. That halves the loop's overhead, and the stalls of a load that follows a
/// store to an address that looks the same.
constexpr double light_body = 16;
constexpr double long_row = 16;

/// The code of one kernel so far.
struct Body {
    size_t nodes = 0;
    int narrowest_bytes = 8;
    int widest_bytes = 1;
    /// The lanes must be a multiple of this, or a read such as `x / 3` is a gather.
    int64_t period = 1;
    bool has_long_reduction = false;
};

/// A read that the kernel `host` makes, in its own axes, beneath `depth` levels of expression.
struct Site {
    int host = 0;
    Expr read;
    int depth = 0;
    /// How often it is read for each point of the host. Any reduction variables in `read` have the
    /// ranges that they are expected to cover.
    double times = 1;
};

/// Distinct sites, in the order in which they were found.
struct SiteList {
    std::vector<Site> sites;
    std::set<std::pair<int, const Node*>> known;

    void add(const Site& site) {
        if (known.emplace(site.host, &*site.read).second) sites.push_back(site);
    }
};

class Planner {
public:
    Planner(const StageGraph& graph, const Sizes& sizes, const Machine& machine,
            const PartialResults& partial)
        : graph_(graph),
          sizes_(sizes),
          machine_(machine),
          partial_(partial),
          names_(names_unused_by(graph.program())),
          extents_(expected_extents(graph, sizes)),
          unbounded_(find_unbounded_readers(graph)),
          sites_(graph.size()),
          at_size_(substitution(sizes.values)) {}

    Workload plan() && {
        for (int id = graph_.size() - 1; id >= 0; --id) {
            if (!graph_[id].is_output() && sites_[id].sites.empty()) continue;
            if (!try_inlining(id)) store(id);
        }
        for (const auto& [id, body] : bodies_) choose_lanes(workload_.at(id), body);
        return std::move(workload_);
    }

private:
    double load(const Site& site) const {
        return load_cycles(site.read, graph_[site.host].axes, machine_);
    }
    double count(const Site& site) const { return workload_.at(site.host).points() * site.times; }

    /// The iterations of a definition for each point of its stage.
    double iterations(int id, const Definition& definition) const {
        double count = points_in(expected_domain(definition, sizes_));
        for (size_t d = 0; d < extents_[id].size(); ++d) {
            if (!definition.pure_axes[d]) count /= extents_[id][d];
        }
        const bool is_scalar = !definition.pure_axes.empty() && !definition.pure_axes[0];
        return is_scalar ? count * scalar_penalty : count;
    }

    double arithmetic(int id) const {
        double cycles = 0;
        for (int i = 0; i < graph_[id].definitions(); ++i) {
            const Definition& definition = graph_[id].definition(i);
            cycles += iterations(id, definition) * arithmetic_cycles(definition, machine_);
        }
        return cycles;
    }

    double stores(int id) const {
        double cycles = 0;
        for (const Type type : graph_[id].stage->types()) cycles += store_cycles(type, machine_);
        return cycles;
    }

    int depth(int id) const {
        int deepest = graph_[id].value->depth;
        for (const Definition& update : graph_[id].updates) {
            deepest = std::max(deepest, update.value->depth);
        }
        return deepest;
    }

    /// What a stage reads of others, were it its own host.
    std::vector<Site> own_reads(int id) const {
        std::vector<Site> reads;
        for (int i = 0; i < graph_[id].definitions(); ++i) {
            const Definition& definition = graph_[id].definition(i);
            ExprMap ranged;
            for (const Range& range : expected_domain(definition, sizes_)) {
                const Symbol name(fmt::format("#{}.{}.{}", id, i, ranged.size()));
                ranged.emplace(definition.axes[ranged.size()], variable(name, index_type, range));
            }
            Rewriter with_ranges = substitution(std::move(ranged));
            const double times = iterations(id, definition);
            for (const Expr& read : definition.reads) {
                if (read->name == graph_[id].name()) continue;
                reads.push_back({id, with_ranges(read), depth(id), times});
            }
        }
        return reads;
    }

    /// How much a kernel grows when one read becomes the stage's value. A stage that only renames
    /// or clamps a read adds nothing.
    size_t added_nodes(int id) const {
        size_t count = 0;
        for (int i = 0; i < graph_[id].definitions(); ++i) {
            const Definition& definition = graph_[id].definition(i);
            const double points = points_in(expected_domain(definition, sizes_));
            const size_t copies = points <= short_reduction ? static_cast<size_t>(points) : 1;
            for_each_node(definition.value, [&](const Expr& e) {
                if (is_index(e->type) || e->args.empty()) return;
                const bool divides = (e->op == Op::Div || e->op == Op::Mod) &&
                                     !e->type.is_float() && !is_const(e[1]);
                count += copies * (divides ? division_nodes : 1);
            });
        }
        return count > 0 ? count - 1 : 0;
    }

    bool is_small(int id) const {
        const size_t added = added_nodes(id);
        std::map<int, size_t> growth;
        return std::ranges::all_of(sites_[id].sites, [&](const Site& site) {
            growth[site.host] += added;
            return (added == 0 || bodies_.at(site.host).nodes + growth[site.host] <= most_nodes) &&
                   site.depth + depth(id) <= most_depth;
        });
    }

    /// What the stage's readers would read in its place.
    SiteList inlined_reads(int id) const {
        const GraphNode& stage = graph_[id];
        const std::vector<Site> own = own_reads(id);
        SiteList reads;
        for (const Site& site : sites_[id].sites) {
            ExprMap coordinates;
            for (size_t d = 0; d < stage.axes.size(); ++d)
                coordinates[stage.axes[d]] = site.read[d];
            Rewriter at_site = substitution(std::move(coordinates));
            for (const Site& inner : own) {
                reads.add({site.host, at_site(inner.read), site.depth + inner.depth,
                           site.times * inner.times});
            }
        }
        return reads;
    }

    bool inlining_pays(int id, const SiteList& reads) const {
        const double work = arithmetic(id);
        double own = work + stores(id);
        for (const Site& read : own_reads(id)) own += read.times * load(read);
        if (!extents_[id].empty()) own += row_cycles / extents_[id].front();

        double stored = own * Kernel{extents_[id]}.points();
        double inlined = 0;
        for (const Site& site : sites_[id].sites) {
            stored += count(site) * load(site);
            inlined += count(site) * work;
        }
        for (const Site& read : reads.sites) inlined += count(read) * load(read);
        return inlined + border_cycles(reads) <= stored;
    }

    /// A kernel that reads through a clamp has scalar borders as wide as its reads are spread.
    double border_cycles(const SiteList& reads) const {
        std::map<int, std::vector<Reach>> clamped;
        std::map<int, double> loads;
        for (const Site& site : reads.sites) {
            if (site.read->args.empty() ||
                (site.read[0]->op != Op::Min && site.read[0]->op != Op::Max))
                continue;
            const Reach along = footprint_of(site.read, graph_[site.host].axes).front();
            if (along.axis != 0 || along.scale == 0) continue;
            clamped[site.host].push_back(along);
            loads[site.host] += site.times;
        }
        double cycles = 0;
        for (const auto& [host, reaches] : clamped) {
            const Reach first = std::ranges::min(reaches, {}, &Reach::lo);
            const Reach last = std::ranges::max(reaches, {}, &Reach::hi);
            const Kernel& kernel = workload_.at(host);
            const double rows = kernel.points() / kernel.extents.front();
            cycles +=
                rows * (last.hi - first.lo) / std::abs(first.scale) * border_read * loads[host];
        }
        return cycles;
    }

    void add_code(int host, int id, double times) {
        Body& body = bodies_[host];
        Kernel& kernel = workload_.at(host);
        body.nodes += added_nodes(id);
        kernel.cycles += times * arithmetic(id);
        kernel.accumulates |= !graph_[id].updates.empty();
        for (int i = 0; i < graph_[id].definitions(); ++i) {
            const Definition& definition = graph_[id].definition(i);
            body.has_long_reduction |= iterations(id, definition) > short_reduction;
            for_each_node(definition.value, [&](const Expr& e) {
                if (e->reads_memory && !is_index(e->type)) {
                    body.widest_bytes = std::max(body.widest_bytes, e->type.bytes());
                }
            });
        }
    }

    void note_access(int host, Type type) {
        Body& body = bodies_[host];
        body.narrowest_bytes = std::min(body.narrowest_bytes, type.bytes());
        body.widest_bytes = std::max(body.widest_bytes, type.bytes());
    }

    void note_period(const Site& site) {
        if (site.read->args.empty() || graph_[site.host].axes.empty()) return;
        int64_t& period = bodies_[site.host].period;
        for_each_node(site.read[0], [&](const Expr& e) {
            const auto divisor = is_index(e->type) ? constant_divisor(e) : std::nullopt;
            if (!divisor || !uses(e, graph_[site.host].axes.front()->name)) return;
            const int64_t odd = *divisor >> std::countr_zero(static_cast<uint64_t>(*divisor));
            if (odd <= longest_odd_period && std::lcm(period, odd) <= longest_odd_period)
                period = std::lcm(period, odd);
        });
    }

    bool stands_alone(int id) const {
        const GraphNode& node = graph_[id];
        return !node.updates.empty() &&
               (node.is_output() || !node.is_pointwise() || partial_.contains(node.name()));
    }

    /// Whether a long reduction would run again for each step of one of a reader's axes. That is
    /// ruinous if the axis turns out longer than expected.
    bool would_repeat_a_reduction(int id) const {
        const auto is_long = [&](const Definition& update) {
            return iterations(id, update) > short_reduction;
        };
        const auto repeats = [&](const Site& site) {
            return !std::ranges::all_of(graph_[site.host].axes, [&](const Expr& axis) {
                return uses(site.read, axis->name);
            });
        };
        return std::ranges::any_of(graph_[id].updates, is_long) &&
               std::ranges::any_of(sites_[id].sites, repeats);
    }

    bool try_inlining(int id) {
        if (graph_[id].is_input() || graph_[id].is_output() || stands_alone(id)) return false;
        const bool must = unbounded_[id].has_value();
        if (!must && (!is_small(id) || would_repeat_a_reduction(id))) return false;
        const SiteList reads = inlined_reads(id);
        if (!must && !inlining_pays(id, reads)) return false;
        for (const Site& site : sites_[id].sites) add_code(site.host, id, site.times);
        for (const Site& read : reads.sites) sites_[graph_.id(read.read->name)].add(read);
        return true;
    }

    void store(int id) {
        const GraphNode& node = graph_[id];
        const std::vector<Type> types =
            node.is_input() ? std::vector{node.array->type} : node.stage->types();
        Kernel& kernel = workload_[id] = {.extents = extents_[id], .name = node.name()};
        for (const Type type : types) kernel.element_bytes += type.bytes();
        for (const Site& site : sites_[id].sites) {
            Kernel& reader = workload_.at(site.host);
            const Footprint footprint = footprint_of(at_size_(site.read), graph_[site.host].axes);
            Footprint& all = reader.reads.try_emplace(id, footprint).first->second;
            all = hull(all, footprint);
            reader.cycles += site.times * load(site);
            kernel.readers[site.host] += site.times;
            note_access(site.host, site.read->type);
            note_period(site);
        }
        if (node.is_input()) return;
        kernel.cycles = stores(id);
        kernel.stands_alone = stands_alone(id);
        kernel.can_stream = types.size() == 1 && node.updates.empty();
        // The last vector of a reduction in lanes is short, which only a stored stage handles well.
        const auto partial = partial_.find(node.name());
        const bool is_in_lanes = partial != partial_.end() && partial->second.has_lanes;
        if (!node.updates.empty() && node.is_pointwise() && !node.is_output() && !is_in_lanes) {
            kernel.name = names_.fresh(node.name().str() + "_in");
        }
        add_code(id, id, 1);
        for (const Type type : types) note_access(id, type);
        for (const Site& site : own_reads(id)) sites_[graph_.id(site.read->name)].add(site);
    }

    void choose_lanes(Kernel& kernel, const Body& body) const {
        const int most = most_registers_per_value * machine_.vector_bytes / body.widest_bytes;
        // Each step of a reduction waits for the last, so several accumulators run side by side.
        const int full = body.has_long_reduction
                             ? most
                             : std::min(machine_.vector_bytes / body.narrowest_bytes, most);
        // A row's interior is shorter than the row, and is scalar if it is shorter than one vector.
        const double room = kernel.extents.empty() ? 1 : kernel.extents.front() / 2;
        const int fitting =
            static_cast<int>(std::bit_floor(static_cast<unsigned>(std::min<double>(full, room))));
        kernel.lanes = fitting >= std::min(fewest_lanes, full) ? fitting : 1;
        kernel.cycles *= static_cast<double>(full) / kernel.lanes;
        if (kernel.lanes > 1 && body.period > 1) {
            kernel.lanes = std::max(kernel.lanes / 4, 2) * static_cast<int>(body.period);
        } else if (kernel.cycles * full < light_body && kernel.lanes == full &&
                   kernel.extents.front() >= long_row * full) {
            kernel.lanes *= 2;
        }
    }

    const StageGraph& graph_;
    const Sizes& sizes_;
    const Machine& machine_;
    const PartialResults& partial_;
    NameSupply names_;
    std::vector<std::vector<double>> extents_;
    std::vector<std::optional<int>> unbounded_;
    std::vector<SiteList> sites_;
    Rewriter at_size_;
    std::map<int, Body> bodies_;
    Workload workload_;
};

}  // namespace

double Kernel::points() const {
    return std::accumulate(extents.begin(), extents.end(), 1.0, std::multiplies());
}

Workload plan_workload(const StageGraph& graph, const Sizes& sizes, const Machine& machine,
                       const PartialResults& partial) {
    return Planner(graph, sizes, machine, partial).plan();
}

NameSupply names_unused_by(const Program& program) {
    NameSupply names;
    for (const Array& input : program.inputs) names.reserve(input.name);
    for (const Parameter& parameter : program.parameters) names.reserve(parameter.name);
    for (const Stage& stage : program.stages) {
        names.reserve(stage.name);
        for (const Symbol axis : stage.axes) names.reserve(axis);
        for (const Update& update : stage.updates) {
            for (const ReductionAxis& axis : update.domain) names.reserve(axis.name);
        }
    }
    return names;
}

}  // namespace tilewright::core
