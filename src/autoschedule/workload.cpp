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

/// The widest values of a kernel may take this many registers each before they spill.
constexpr int most_registers_per_value = 4;
constexpr int fewest_lanes = 4;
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
};

/// A read that the kernel `host` makes, in its own axes, beneath `depth` levels of expression.
struct Site {
    int host = 0;
    Expr read;
    int depth = 0;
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
    Planner(const StageGraph& graph, const Sizes& sizes, const Machine& machine)
        : graph_(graph),
          machine_(machine),
          extents_(expected_extents(graph, sizes)),
          unbounded_(find_unbounded_readers(graph)),
          sites_(graph.size()),
          at_size_(substitution(sizes.values)) {}

    Workload plan() && {
        for (int id = graph_.outputs()[0]; id >= 0; --id) {
            if (id != graph_.outputs()[0] && sites_[id].sites.empty()) continue;
            if (!try_inlining(id)) store(id);
        }
        for (const auto& [id, body] : bodies_) choose_lanes(workload_.at(id), body);
        return std::move(workload_);
    }

private:
    double load(const Site& site) const {
        return load_cycles(site.read, graph_[site.host].axes, machine_);
    }
    double host_points(const Site& site) const { return workload_.at(site.host).points(); }

    /// How much a kernel grows when one read becomes the stage's value. A stage that only renames
    /// or clamps a read adds nothing.
    size_t added_nodes(int id) const {
        size_t count = 0;
        for_each_node(graph_[id].value, [&](const Expr& e) {
            if (is_index(e->type) || e->args.empty()) return;
            const bool divides =
                (e->op == Op::Div || e->op == Op::Mod) && !e->type.is_float() && !is_const(e[1]);
            count += divides ? division_nodes : 1;
        });
        return count > 0 ? count - 1 : 0;
    }

    bool is_small(int id) const {
        const size_t added = added_nodes(id);
        std::map<int, size_t> growth;
        return std::ranges::all_of(sites_[id].sites, [&](const Site& site) {
            growth[site.host] += added;
            return (added == 0 || bodies_.at(site.host).nodes + growth[site.host] <= most_nodes) &&
                   site.depth + graph_[id].value->depth <= most_depth;
        });
    }

    /// What the stage's readers would read in its place.
    SiteList inlined_reads(int id) const {
        const GraphNode& stage = graph_[id];
        SiteList reads;
        for (const Site& site : sites_[id].sites) {
            ExprMap coordinates;
            for (size_t d = 0; d < stage.axes.size(); ++d)
                coordinates[stage.axes[d]] = site.read[d];
            Rewriter at_site = substitution(std::move(coordinates));
            for (const Expr& read : stage.reads) {
                reads.add({site.host, at_site(read), site.depth + stage.value->depth});
            }
        }
        return reads;
    }

    bool inlining_pays(int id, const SiteList& reads) const {
        const GraphNode& stage = graph_[id];
        const double arithmetic = arithmetic_cycles(stage, machine_);
        double own = arithmetic + store_cycles(stage.array->type, machine_);
        for (const Expr& read : stage.reads) own += load_cycles(read, stage.axes, machine_);
        if (!extents_[id].empty()) own += row_cycles / extents_[id].front();

        double stored = own * Kernel{extents_[id]}.points();
        double inlined = 0;
        for (const Site& site : sites_[id].sites) {
            stored += host_points(site) * load(site);
            inlined += host_points(site) * arithmetic;
        }
        for (const Site& read : reads.sites) inlined += host_points(read) * load(read);
        return inlined + border_cycles(reads) <= stored;
    }

    /// A kernel that reads through a clamp has scalar borders as wide as its reads are spread.
    double border_cycles(const SiteList& reads) const {
        std::map<int, std::vector<Reach>> clamped;
        for (const Site& site : reads.sites) {
            if (site.read->args.empty() ||
                (site.read[0]->op != Op::Min && site.read[0]->op != Op::Max))
                continue;
            const Reach along = footprint_of(site.read, graph_[site.host].axes).front();
            if (along.axis == 0 && along.scale != 0) clamped[site.host].push_back(along);
        }
        double cycles = 0;
        for (const auto& [host, reaches] : clamped) {
            const auto [first, last] = std::ranges::minmax(reaches, {}, &Reach::lo);
            const Kernel& kernel = workload_.at(host);
            const double rows = kernel.points() / kernel.extents.front();
            cycles += rows * (last.lo - first.lo) / std::abs(first.scale) * border_read *
                      std::ssize(reaches);
        }
        return cycles;
    }

    void add_code(int host, int id) {
        Body& body = bodies_[host];
        body.nodes += added_nodes(id);
        workload_.at(host).cycles += arithmetic_cycles(graph_[id], machine_);
        for_each_node(graph_[id].value, [&](const Expr& e) {
            if (e->reads_memory && !is_index(e->type)) {
                body.widest_bytes = std::max(body.widest_bytes, e->type.bytes());
            }
        });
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

    bool try_inlining(int id) {
        if (graph_[id].is_input() || id == graph_.outputs()[0]) return false;
        const bool must = unbounded_[id].has_value();
        if (!must && !is_small(id)) return false;
        const SiteList reads = inlined_reads(id);
        if (!must && !inlining_pays(id, reads)) return false;
        for (const Site& site : sites_[id].sites) add_code(site.host, id);
        for (const Site& read : reads.sites) sites_[graph_.id(read.read->name)].add(read);
        return true;
    }

    void store(int id) {
        const GraphNode& node = graph_[id];
        const Type type = node.array->type;
        Kernel& kernel = workload_[id] = {extents_[id], static_cast<double>(type.bytes())};
        for (const Site& site : sites_[id].sites) {
            Kernel& reader = workload_.at(site.host);
            const Footprint footprint = footprint_of(at_size_(site.read), graph_[site.host].axes);
            Footprint& all = reader.reads.try_emplace(id, footprint).first->second;
            all = hull(all, footprint);
            reader.cycles += load(site);
            ++kernel.readers[site.host];
            note_access(site.host, type);
            note_period(site);
        }
        if (node.is_input()) return;
        kernel.cycles = store_cycles(type, machine_);
        add_code(id, id);
        note_access(id, type);
        for (const Expr& read : node.reads)
            sites_[graph_.id(read->name)].add({id, read, node.value->depth});
    }

    void choose_lanes(Kernel& kernel, const Body& body) const {
        const int full =
            std::min(machine_.vector_bytes / body.narrowest_bytes,
                     most_registers_per_value * machine_.vector_bytes / body.widest_bytes);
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
    const Machine& machine_;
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

Workload plan_workload(const StageGraph& graph, const Sizes& sizes, const Machine& machine) {
    return Planner(graph, sizes, machine).plan();
}

}  // namespace tilewright::core
