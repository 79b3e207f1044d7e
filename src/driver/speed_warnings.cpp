#include "driver/speed_warnings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "driver/call_sizes.h"
#include "driver/spills.h"
#include "ir/simplify.h"
#include "support/overloaded.h"
#include "text/spelling.h"

namespace tilewright::core {
namespace {

/// A definition matters if it has this many steps, and this share of the longest one's.
constexpr double fewest_steps = 1 << 14;
constexpr double least_share_of_steps = 0.02;
/// Less work than either of these hardly repays waking other threads.
constexpr double fewest_threaded_steps = 1 << 18;
constexpr double fewest_threaded_seconds = 200e-6;
/// The share of the cores' time that must have a task.
constexpr double least_balance = 0.75;

struct LoopKinds {
    bool is_vector = false;
    bool is_parallel = false;
};

/// By stage and definition, the kinds of the loops around it in any branch.
using KindsAround = std::map<std::pair<int, int>, LoopKinds>;

void note_kinds(const Tree& tree, std::vector<std::pair<int, int>> members, LoopKinds kinds,
                KindsAround& found) {
    if (!tree) return;
    const auto enter = [&](const Tree& body) { note_kinds(body, members, kinds, found); };
    std::visit(Overloaded{[&](const Sequence& sequence) {
                              std::ranges::for_each(sequence.children, enter);
                          },
                          [&](const Branch& branch) {
                              enter(branch.then);
                              enter(branch.otherwise);
                          },
                          [&](const Walk& walk) {
                              members.clear();
                              for (const Walk::Member& one : walk.members)
                                  members.emplace_back(one.stage, one.definition);
                              // Its notes say what the affine scheduler has done, and why.
                              if (walk.is_skewed) kinds = {true, true};
                              enter(walk.body);
                          },
                          [&](const Focus& focus) {
                              std::erase_if(members, [&](const auto& member) {
                                  return std::ranges::count(focus.stages, member.first) == 0;
                              });
                              enter(focus.body);
                          },
                          [&](const Band& band) {
                              for (const Loop& loop : band.loops) {
                                  kinds.is_vector |= loop.kind == LoopKind::vector;
                                  kinds.is_parallel |= loop.kind == LoopKind::parallel;
                              }
                              enter(band.body);
                          },
                          [&](const Statement& /*leaf*/) {
                              found[members.front()].is_vector |= kinds.is_vector;
                              found[members.front()].is_parallel |= kinds.is_parallel;
                          },
                          [&](const auto& other) {
                              if constexpr (requires { other.body; }) enter(other.body);
                          }},
               tree->kind);
}

/// How many tasks each stage at the root has, for one call. Infinite where that is not known.
class TaskCounter {
public:
    TaskCounter(const Stmt& body, const Sizes& sizes)
        : values_(sizes.values), evaluate_(evaluator(values_)) {
        count(body);
    }

    /// By the name of its storage.
    std::map<Symbol, double> tasks;

private:
    double count(const Stmt& stmt) {
        if (const auto* let = stmt.as<Let>()) values_[let->var] = evaluate_(let->value);
        if (const auto* test = stmt.as<If>(); test && is_const(evaluate_(test->condition)))
            return count(evaluate_(test->condition) == truth(true) ? test->then : test->otherwise);
        const auto* loop = stmt.as<For>();
        if (!stmt || (loop != nullptr && !has_parallel_loop(stmt))) return 1;
        double most = 1;
        for_each_child(stmt, [&](const Stmt& child) { most = std::max(most, count(child)); });
        if (loop != nullptr && loop->kind == LoopKind::parallel) {
            const auto extent = as_int(evaluate_(loop->max) - evaluate_(loop->min) + 1);
            most *= extent ? static_cast<double>(*extent) : HUGE_VAL;
        }
        if (const auto* produce = stmt.as<Produce>()) tasks[produce->stage] = most;
        return most;
    }

    static bool has_parallel_loop(const Stmt& stmt) {
        bool has = false;
        for_each_stmt(stmt, [&](const Stmt& inner) {
            has |= inner.as<For>() != nullptr && inner.as<For>()->kind == LoopKind::parallel;
        });
        return has;
    }

    ExprMap values_;
    Rewriter evaluate_;
};

bool reads_own_array(const Store& store) {
    bool reads = false;
    for_each_node(store.value, [&](const Expr& e) {
        reads |= e->op >= Op::Load && e->op <= Op::MaskedLoad && e->name == store.target->name;
    });
    return reads;
}

bool has_vectors(const Stmt& store) {
    // A histogram's terms may be found in vectors, but each is added alone.
    const Expr& target = store.as<Store>()->target;
    if (target->type.is_scalar() && target[0]->reads_memory) return false;
    bool has = false;
    for_each_node(store, [&](const Expr& e) { has |= !e->type.is_scalar(); });
    return has;
}

class Inspector {
public:
    Inspector(const CompilationSteps& steps, std::vector<ExplainedGroup>& groups)
        : graph_(steps.graph),
          machine_(steps.machine),
          groups_(groups),
          steps_(steps_of_definitions(graph_, steps.sizes)) {
        note_kinds(steps.tree, {}, {}, kinds_);
        for (const auto& [member, kinds] : kinds_) {
            stored_.insert(member.first);
            threshold_ =
                std::max(threshold_, least_share_of_steps * steps_[member.first][member.second]);
        }
    }

    void find_scalar_definitions() {
        for (const auto& [member, kinds] : kinds_) {
            const auto [stage, definition] = member;
            if (kinds.is_vector || steps_[stage][definition] < threshold_) continue;
            const std::string label = graph_[stage].label(definition);
            const std::optional<Symbol> axis = pure_axis(stage, definition, false);
            const int lanes = machine_.vector_bytes / graph_[stage].array->type.bytes();
            warn(stage, "scalar", {stage, definition},
                 fmt::format("`{}` runs one element at a time", label),
                 axis ? fmt::format("try {}.vectorize({}, {})", spelt(member), spell(*axis), lanes)
                      : "it has no pure axis: if it is a sum or the like, rfactor gives it one; "
                        "a scan or a histogram stays scalar");
        }
    }

    /// `stage` is the one whose loops `stmt` is within.
    void find_irregular_accesses(const Stmt& stmt, std::optional<int> stage) {
        if (const auto* produce = stmt.as<Produce>())
            stage = stage_stored_as(graph_, produce->stage);
        if (const auto* store = stmt.as<Store>(); store && stage) {
            const int owner = stage_stored_as(graph_, store->target->name).value_or(*stage);
            has_vectors_[{owner, reads_own_array(*store)}] |= has_vectors(stmt);
            if (store->target->op == Op::Gather) warn_of_scatter(owner);
            for (const Expr& gather : find_all(store->value, Op::Gather)) {
                if (gather->bits == 0 && gather != store->target) warn_of_gather(owner, gather);
            }
        }
        for_each_child(stmt, [&](const Stmt& child) { find_irregular_accesses(child, stage); });
    }

    /// Vector loops that lowering could not widen. It follows `find_irregular_accesses`.
    void find_lane_loops() {
        for (const auto& [member, kinds] : kinds_) {
            const auto [stage, definition] = member;
            const auto stores = has_vectors_.find({stage, definition > 0});
            if (!kinds.is_vector || steps_[stage][definition] < threshold_ ||
                stores == has_vectors_.end() || stores->second) {
                continue;
            }
            warn(stage, "scalar", member,
                 fmt::format("the vector loop of `{}` runs lane by lane", label(member)),
                 "vectorize an axis whose lanes write different elements, and use select in place "
                 "of a condition; a histogram stays scalar");
        }
    }

    void find_spills(std::string_view assembly) {
        for (const SpillingLoop& loop : find_spilling_loops(assembly)) {
            std::optional<int> stage;
            for (size_t dot = loop.name.find('.'); dot != std::string::npos;
                 dot = loop.name.find('.', dot + 1)) {
                if (const auto id = graph_.find(Symbol(loop.name.substr(0, dot)))) stage = id;
            }
            if (!stage || !is_first_warning(*stage, "spill")) continue;
            warn(
                *stage, "spill", longest(*stage),
                fmt::format("the inner loop of `{}` needs more than {} vector registers: of its {} "
                            "instructions, {} spill to the stack and {} reload",
                            graph_[*stage].name(), machine_.vector_registers, loop.instructions,
                            loop.spills, loop.reloads),
                "unroll less, use narrower vectors, or store an inlined stage with compute_at");
        }
    }

    void find_idle_cores(const ExplainedGroup& group, double tasks) {
        if (machine_.cores == 1) return;
        if (group.forecast && group.forecast->seconds < fewest_threaded_seconds) return;
        const int root = graph_.id(group.stages.front());
        double most = 0;
        for (const Symbol name : group.stages) most = std::max(most, most_steps(graph_.id(name)));
        if (most < std::max(threshold_, fewest_threaded_steps)) return;

        // The stages within a root that has no updates are as serial as it is.
        for (int definition = 0; definition < graph_[root].definitions(); ++definition) {
            const bool is_heavy = graph_[root].updates.empty()
                                      ? tasks == 1
                                      : steps_[root][definition] >= 0.1 * most_steps(root);
            if (is_heavy && !kinds_[{root, definition}].is_parallel)
                return warn_of_serial(root, definition);
        }
        const double balance = tasks / (std::ceil(tasks / machine_.cores) * machine_.cores);
        if (std::isinf(tasks) || tasks < 1 || balance >= least_balance) return;
        warn(root, "idle", longest(root),
             fmt::format("`{}` has {} task{} for {} cores, which are idle {:.0f}% of the time",
                         graph_[root].name(), tasks, tasks == 1 ? "" : "s", machine_.cores,
                         100 * (1 - balance)),
             "make the tasks smaller, or fuse another loop into the parallel one");
    }

private:
    /// A stage and a definition.
    using Member = std::pair<int, int>;

    double most_steps(int stage) const { return std::ranges::max(steps_[stage]); }

    /// The last of those that have the most steps.
    Member longest(int stage) const {
        const std::vector<double>& steps = steps_[stage];
        return {stage, steps.rend() - std::max_element(steps.rbegin(), steps.rend()) - 1};
    }

    std::optional<Symbol> pure_axis(int stage, int definition, bool outermost) const {
        const GraphNode& node = graph_[stage];
        std::optional<Symbol> axis;
        for (int d = 0; d < node.array->rank(); ++d) {
            const bool is_pure = definition == 0 || node.definition(definition).pure_axes[d];
            if (is_pure && (outermost || !axis)) axis = node.array->axes[d];
        }
        return axis;
    }

    /// False too for a stage that does not matter.
    bool is_first_warning(int stage, const std::string& topic) {
        return !graph_[stage].is_input() && most_steps(stage) >= threshold_ &&
               topics_.emplace(stage, topic).second;
    }

    /// Where the user reads `array`, in `stage` or in what is inlined into it.
    Member reader(int stage, Symbol array, bool by_data) const {
        std::vector<int> pending{stage};
        std::set<int> seen;
        for (size_t i = 0; i < pending.size(); ++i) {
            const GraphNode& node = graph_[pending[i]];
            for (int definition = 0; definition < node.definitions(); ++definition) {
                for (const Expr& read : node.definition(definition).reads) {
                    const auto has_data = [](const Expr& index) { return index->reads_memory; };
                    if (read->name == array &&
                        (!by_data || std::ranges::any_of(read->args, has_data)))
                        return {pending[i], definition};
                    const int id = graph_.id(read->name);
                    if (!graph_[id].is_input() && !stored_.contains(id) && seen.insert(id).second)
                        pending.push_back(id);
                }
            }
        }
        return longest(stage);
    }

    void warn_of_gather(int stage, const Expr& gather) {
        const auto source = stage_stored_as(graph_, gather->name);
        const Symbol array = source ? graph_[*source].name() : gather->name;
        if (!is_first_warning(stage, "gather " + array.str())) return;
        const bool by_data = gather[1]->reads_memory;
        const Member place = reader(stage, array, by_data);
        std::string way_out = fmt::format(
            "vectorize an axis that walks the dense one of `{0}`, or read a copy made with "
            "{0}.in() "
            "and reorder_storage",
            array);
        if (by_data) {
            const int entries = machine_.largest_table(gather->type.bytes());
            way_out = "compute the value in place of looking it up";
            if (entries > 0) {
                way_out += fmt::format(
                    ", or clamp the index to at most {} entries, which are then "
                    "chosen in registers",
                    entries);
            }
        }
        warn(stage, "gather", place,
             fmt::format("`{}` gathers from `{}` lane by lane, since {}", label(place), array,
                         by_data ? "the coordinates depend on data"
                                 : "its lanes read elements that are not close together"),
             way_out);
    }

    void warn_of_scatter(int stage) {
        if (!is_first_warning(stage, "scatter")) return;
        warn(stage, "scatter", longest(stage),
             fmt::format("`{}` is stored lane by lane, since its lanes are not adjacent in memory",
                         graph_[stage].name()),
             "vectorize its dense axis, unroll the axis that fills the gaps, or reorder_storage");
    }

    void warn_of_serial(int stage, int definition) {
        const std::string name = label({stage, definition});
        const std::optional<Symbol> axis = pure_axis(stage, definition, true);
        warn(stage, "idle", {stage, definition},
             fmt::format("`{}` runs on 1 of {} cores", name, machine_.cores),
             axis
                 ? fmt::format("try {}.parallel({})", spelt({stage, definition}), spell(*axis))
                 : "it has no pure axis: if it is a sum, a histogram or the like, rfactor gives it "
                   "one to run in parallel");
    }

    std::string label(Member member) const { return graph_[member.first].label(member.second); }

    /// As a directive starts.
    std::string spelt(Member member) const {
        const Symbol name = graph_[member.first].name();
        return spell(name) + label(member).substr(name.str().size());
    }

    /// The warning goes to the group of the stored stage `host`.
    void warn(int host, const char* kind, Member place, std::string cause, std::string way_out) {
        const GraphNode& node = graph_[place.first];
        const SourceLocation& own = node.definition(place.second).where;
        for (ExplainedGroup& group : groups_) {
            if (std::ranges::count(group.stages, graph_[host].name()) == 0) continue;
            group.warnings.push_back({kind, label(place), own.file.empty() ? group.where : own,
                                      std::move(cause), std::move(way_out)});
            return;
        }
    }

    const StageGraph& graph_;
    const Machine& machine_;
    std::vector<ExplainedGroup>& groups_;
    std::vector<std::vector<double>> steps_;
    KindsAround kinds_;
    /// By stage, and by whether they read what they replace: whether any stores use vectors.
    std::map<std::pair<int, bool>, bool> has_vectors_;
    std::set<int> stored_;
    double threshold_ = fewest_steps;
    std::set<std::pair<int, std::string>> topics_;
};

}  // namespace

void add_speed_warnings(const CompilationSteps& steps, std::vector<ExplainedGroup>& groups) {
    Inspector inspector(steps, groups);
    inspector.find_scalar_definitions();
    inspector.find_irregular_accesses(steps.loops.body, std::nullopt);
    inspector.find_lane_loops();
    inspector.find_spills(steps.assembly);
    const TaskCounter counter(steps.loops.body, steps.sizes);
    for (const ExplainedGroup& group : groups) {
        const auto tasks = counter.tasks.find(group.stages.front());
        if (tasks != counter.tasks.end()) inspector.find_idle_cores(group, tasks->second);
    }
    // A skewed update takes no other loop directive, so there would be no way out.
    for (const StagingNote& note : steps.loops.staging_notes) {
        for (ExplainedGroup& group : groups) {
            std::erase_if(group.warnings, [&](const auto& warning) {
                return note.is_skew && warning.kind == std::string_view("scalar") &&
                       warning.stage == note.definition;
            });
        }
    }
}

}  // namespace tilewright::core
