#include "autoschedule/autoschedule.h"

#include <cmath>
#include <deque>
#include <memory>
#include <ranges>

#include "autoschedule/contraction_schedule.h"
#include "autoschedule/factoring.h"
#include "autoschedule/forecast.h"
#include "autoschedule/group_directives.h"
#include "autoschedule/grouping.h"
#include "autoschedule/time_tiles.h"
#include "autoschedule/variations.h"
#include "schedule/added_stages.h"

namespace tilewright::core {
namespace {

/// Arrays priced: about half a second. One variation may spend `variation_budget` of it.
constexpr int64_t search_budget = 4'000'000;
constexpr int64_t variation_budget = 1'200'000;
/// To price a read takes as long as pricing this many arrays.
constexpr int64_t effort_of_a_read = 40;
/// A variation makes more code or more stages, so it must gain this much.
constexpr double variation_gain = 1.01;

/// Finalists differ in this share of their time. Groups with the same loops are alike if their
/// times are within `same_time`.
constexpr double least_change = 0.25;
constexpr double same_time = 0.03;

/// A program, with the stages that some directives add to it.
class Extended {
public:
    Extended(const StageGraph& graph, const Directives& directives) : graph_(&graph) {
        if (!adds_stages(directives)) return;
        program_ = std::make_unique<Program>(add_stages(graph.program(), directives).program);
        own_graph_ = std::make_unique<StageGraph>(*program_);
        graph_ = own_graph_.get();
    }

    const StageGraph& graph() const { return *graph_; }

private:
    std::unique_ptr<Program> program_;
    std::unique_ptr<StageGraph> own_graph_;
    const StageGraph* graph_;
};

/// The share of a plan's time that is in groups with other loops, or other work, than in `known`.
double share_changed(const Plan& known, const Plan& plan) {
    const auto is_same = [&](Symbol stage) {
        const auto of_stage =
            std::views::filter([&](const Directive& one) { return one.stage == stage; });
        return std::ranges::equal(known.directives | of_stage, plan.directives | of_stage, {},
                                  &Directive::action, &Directive::action);
    };
    double changed = 0;
    for (const GroupForecast& group : plan.groups) {
        const auto is_alike = [&](const GroupForecast& other) {
            return other.stages.front() == group.stages.front() && is_same(group.stages.front()) &&
                   std::abs(other.seconds - group.seconds) < same_time * group.seconds;
        };
        if (std::ranges::none_of(known.groups, is_alike)) changed += group.seconds;
    }
    return changed / plan.seconds;
}

struct Candidate {
    Variation variation;
    std::shared_ptr<const Problem> problem;
    Workload workload;
    std::vector<Grouping> groupings;

    double cycles() const { return groupings.front().cycles; }
};

class Search {
public:
    Search(const StageGraph& graph, const Sizes& sizes, const Machine& machine,
           const Directives& given, size_t contraction_rank = 0)
        : sizes_(sizes), machine_(machine) {
        const Directives settled = with_contractions(graph, given, contraction_rank);
        const StageGraph& users = programs_.emplace_back(graph, settled).graph();
        given_ = complete(settled, graph.program(), users);
        factoring_ = factor_reductions(users, sizes, machine, settled_by(given_, users));
        factored_ = &programs_.emplace_back(users, factoring_.directives).graph();
        best_ = &evaluate(first_variation(*factored_, settled_by(given_, *factored_)), nullptr, {});
        const auto is_reordered = [](const Kernel& kernel) {
            return !std::ranges::is_sorted(kernel.order);
        };
        const Candidate& first = *best_;
        descend();
        // A layout that suits a stage's readers may be a burden to all that lies before it.
        if (std::ranges::any_of(std::views::values(first.workload), is_reordered) &&
            !budget_.is_spent()) {
            const Candidate* reordered = best_;
            best_ = &evaluate({first.variation.copies, {.keeps_layouts = true}}, first.problem, {});
            descend();
            if (reordered->cycles() * variation_gain < best_->cycles()) best_ = reordered;
        }
    }

    Plan best() const { return plan(*best_, best_->groupings.front()); }

    bool has_contractions() const { return !contractions_.empty(); }

    std::vector<Plan> finalists(size_t count) {
        const Candidate& chosen = *best_;
        for (const TileLimits& limits : {TileLimits{.longest_step = 1},
                                         {.longest_step = 2},
                                         {.widest_band = 0.5},
                                         {.widest_band = 0.125},
                                         {.fewest_tasks_per_core = 128},
                                         {.fewest_tasks_per_core = 32}}) {
            budget_.spent = 0;
            evaluate(chosen.variation, chosen.problem, limits);
        }
        std::multimap<double, std::pair<const Candidate*, const Grouping*>> ranked;
        for (const Candidate& candidate : candidates_) {
            for (const Grouping& grouping : candidate.groupings)
                ranked.emplace(grouping.cycles, std::pair(&candidate, &grouping));
        }
        std::vector<Plan> plans{best()};
        for (const auto& [candidate, grouping] : std::views::values(ranked)) {
            if (plans.size() >= count) break;
            Plan next = plan(*candidate, *grouping);
            const auto is_like = [&](const Plan& other) {
                return share_changed(other, next) < least_change;
            };
            if (std::ranges::none_of(plans, is_like)) plans.push_back(std::move(next));
        }
        return plans;
    }

private:
    /// Contractions are scheduled first, and the search takes their directives as it does a user's.
    Directives with_contractions(const StageGraph& graph, Directives given, size_t rank) {
        const Extended extended(graph, given);
        const StageGraph& users = extended.graph();
        const auto has_updates = [](const Stage& stage) { return !stage.updates.empty(); };
        if (std::ranges::none_of(users.program().stages, has_updates)) return given;
        const std::vector<Contraction> contractions =
            find_contractions(users, sizes_, measure_stages(users, sizes_, machine_),
                              settled_by(complete(given, graph.program(), users), users));
        is_tailored_ = has_products(contractions);
        NameSupply names = names_unused_by(users.program());
        for (const Contraction& contraction : contractions) {
            auto plan = schedule_contraction({users, machine_, contraction, names, rank});
            if (!plan) continue;
            is_tailored_ = true;
            std::ranges::move(plan->directives, std::back_inserter(given));
            contractions_.push_back(std::move(plan->forecast));
        }
        return given;
    }

    /// `problem` is that of a variation with the same copies, if there is one.
    const Candidate& evaluate(Variation variation, std::shared_ptr<const Problem> problem,
                              const TileLimits& limits) {
        if (!problem) {
            const StageGraph& graph = programs_.emplace_back(*factored_, variation.copies).graph();
            problem = std::make_shared<const Problem>(
                Problem{graph, sizes_, machine_, measure_stages(graph, sizes_, machine_),
                        settled_by(given_, graph), factoring_.partial_results});
        }
        int64_t reads = 0;
        Workload workload = plan_workload(*problem, variation.overrides, reads);
        budget_.spent += reads * effort_of_a_read;
        Budget own{0, std::min(variation_budget, budget_.limit - budget_.spent)};
        std::vector<Grouping> groupings =
            search_groupings(workload, problem->graph.first_stage(), machine_, limits, own);
        budget_.spent += own.spent;
        is_cut_short_ |= own.is_spent();
        return candidates_.emplace_back(std::move(variation), std::move(problem),
                                        std::move(workload), std::move(groupings));
    }

    void descend() {
        tried_.clear();
        for (bool has_moved = true; has_moved;) has_moved = vary();
    }

    /// Moves on to the best variation on the largest array that has a better one.
    bool vary() {
        const Candidate& from = *best_;
        for (const int id : arrays_to_vary(*from.problem, from.workload, from.groupings.front())) {
            if (!tried_.insert(from.problem->graph[id].name()).second) continue;
            for (Variation& variation :
                 variations_on(*from.problem, from.workload, from.variation, id)) {
                if (budget_.is_spent()) break;
                const bool has_new_stage = variation.copies.size() > from.variation.copies.size();
                const Candidate& other =
                    evaluate(std::move(variation), has_new_stage ? nullptr : from.problem, {});
                if (other.cycles() * variation_gain < best_->cycles()) best_ = &other;
            }
            if (best_ != &from) return true;
        }
        return false;
    }

    Plan plan(const Candidate& candidate, const Grouping& grouping) const {
        const Problem& problem = *candidate.problem;
        Plan plan{given_.directives, {}, 0, is_cut_short_, is_tailored_};
        for (const Directives* part : {&factoring_.directives, &candidate.variation.copies})
            plan.directives.insert(plan.directives.end(), part->begin(), part->end());
        for (const auto& [id, kernel] : candidate.workload) {
            const Symbol name = problem.graph[id].name();
            if (kernel.name != name) plan.directives.push_back({name, Wrap{kernel.name}});
        }
        for (const Group& group : grouping.groups)
            add_directives(problem, candidate.workload, group, plan.directives);
        for (const Group& group : std::views::reverse(grouping.groups)) {
            const Symbol root = candidate.workload.at(group.root()).name;
            const auto known = std::ranges::find_if(contractions_, [&](const GroupForecast& one) {
                return std::ranges::count(one.stages, root) != 0;
            });
            if (known != contractions_.end() && known->stages.front() != root) continue;
            plan.groups.push_back(known != contractions_.end()
                                      ? *known
                                      : forecast(problem, candidate.workload, group));
            plan.seconds += plan.groups.back().seconds;
        }
        return plan;
    }

    const Sizes& sizes_;
    const Machine& machine_;
    std::vector<GroupForecast> contractions_;
    bool is_tailored_ = false;
    Given given_;
    std::deque<Extended> programs_;
    Factoring factoring_;
    const StageGraph* factored_ = nullptr;
    std::deque<Candidate> candidates_;
    const Candidate* best_ = nullptr;
    std::set<Symbol> tried_;
    Budget budget_{0, search_budget};
    bool is_cut_short_ = false;
};

Directives with_chosen_rounds(const StageGraph& graph, const Sizes& sizes, const Machine& machine,
                              const Directives& given) {
    return choose_time_tiles(graph, sizes, machine, given, [&](const Directives& tiled) {
        return Search(graph, sizes, machine, tiled).best();
    });
}

std::vector<Plan> best_plans(const StageGraph& graph, const Sizes& sizes, const Machine& machine,
                             int count, const Directives& given) {
    Search search(graph, sizes, machine, given);
    std::vector<Plan> plans = search.finalists(std::max(count, 1));
    if (!search.has_contractions()) return plans;
    Directives last = plans.front().directives;
    for (int rank = 1; rank < count; ++rank) {
        Plan next = Search(graph, sizes, machine, given, rank).best();
        if (std::ranges::equal(next.directives, last, {}, &Directive::action, &Directive::action))
            break;
        last = next.directives;
        const auto place = std::find_if(plans.begin() + 1, plans.end(), [&](const Plan& plan) {
            return plan.seconds > next.seconds;
        });
        plans.insert(place, std::move(next));
    }
    plans.resize(std::min<size_t>(plans.size(), std::max(count, 1)));
    return plans;
}

}  // namespace

Plan autoschedule(const StageGraph& graph, const Sizes& sizes, const Machine& machine,
                  const Directives& given) {
    Plan plan =
        Search(graph, sizes, machine, with_chosen_rounds(graph, sizes, machine, given)).best();
    count_repeats(plan, graph.program(), sizes);
    return plan;
}

std::vector<Plan> finalists(const StageGraph& graph, const Sizes& sizes, const Machine& machine,
                            int count, const Directives& given) {
    std::vector<Plan> plans =
        best_plans(graph, sizes, machine, count, with_chosen_rounds(graph, sizes, machine, given));
    for (Plan& plan : plans) count_repeats(plan, graph.program(), sizes);
    return plans;
}

}  // namespace tilewright::core
