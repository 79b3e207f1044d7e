#include "autoschedule/grouping.h"

#include <ranges>

namespace tilewright::core {
namespace {

/// Each candidate is priced afresh, so this keeps a move's cost independent of a pipeline's length.
constexpr size_t largest_group = 48;
/// A group is one function, and LLVM's time grows faster than a function's length. That matters in
/// a pipeline of more stages than this, whose groups are kept smaller.
constexpr size_t long_pipeline = 128;
constexpr size_t largest_of_many = 8;
/// A change must gain this much, so that rounding decides nothing.
constexpr double least_gain = 1.002;
/// Stages of one level of a pyramid are within this factor of each other in size.
constexpr double size_class = 3;

/// Chooses which stages to compute at the root. Any other joins its readers if they share a group,
/// and so one stage at the root can take there all that it shares with its readers.
class RootSearch {
public:
    RootSearch(const Workload& workload, int first_stage, const Machine& machine,
               const TileLimits& limits, Budget& budget)
        : workload_(workload), machine_(machine), limits_(limits), budget_(budget) {
        for (const auto& [id, kernel] : std::views::reverse(workload)) {
            if (id >= first_stage) stages_.push_back(id);
        }
    }

    std::vector<Grouping> run() && {
        std::vector<std::set<int>> starts{{}};
        std::set<double> sizes;
        for (const int stage : stages_) sizes.insert(workload_.at(stage).points());
        double last = 0;
        for (const double size : sizes) {
            if (size > last * size_class) starts.push_back(smaller_than(last = size));
        }
        starts.emplace_back(stages_.begin(), stages_.end());

        std::multimap<double, std::set<int>> found;
        for (const std::set<int>& roots : starts) {
            if (found.empty() || !budget_.is_spent()) found.emplace(cycles(roots), roots);
        }
        // Pipelines have two kinds of optimum, which lie many moves apart: fused, and stored.
        for (std::set<int> roots : {found.begin()->second, starts.back()}) {
            if (budget_.is_spent()) break;
            const double least = climb(roots);
            found.emplace(least, std::move(roots));
        }
        std::vector<Grouping> groupings;
        for (const auto& [total, roots] : found) {
            Grouping& grouping = groupings.emplace_back(Grouping{{}, total});
            for (const std::vector<int>& stages : partition(roots))
                grouping.groups.push_back(group(stages));
        }
        return groupings;
    }

private:
    std::set<int> smaller_than(double points) const {
        std::set<int> small;
        for (const int stage : stages_) {
            if (workload_.at(stage).points() < points) small.insert(stage);
        }
        return small;
    }

    double climb(std::set<int>& roots) {
        double least = cycles(roots);
        for (bool has_moved = true; has_moved;) {
            has_moved = false;
            for (const int stage : stages_) {
                if (budget_.is_spent()) return least;
                if (!workload_.at(stage).can_be_fused) continue;
                std::set<int> other = roots;
                if (other.erase(stage) == 0) other.insert(stage);
                const double changed = cycles(other);
                // Fusing wins a tie, since it may be what lets another stage follow.
                const bool is_fusing = other.size() < roots.size();
                if (changed * (is_fusing ? 1 : least_gain) > least) continue;
                has_moved |= changed * least_gain < least;
                least = changed;
                roots = std::move(other);
            }
        }
        return least;
    }

    std::vector<std::vector<int>> partition(const std::set<int>& roots) const {
        std::vector<std::vector<int>> groups;
        std::vector<size_t> group_of(stages_.front() + 1);
        for (const int stage : stages_) {
            const Kernel& kernel = workload_.at(stage);
            const auto readers = std::views::keys(kernel.readers);
            bool joins = kernel.can_be_fused && !roots.contains(stage);
            const size_t home = joins ? group_of[readers.front()] : 0;
            joins =
                joins && workload_.at(groups[home].front()).can_host &&
                groups[home].size() <
                    (stages_.size() > long_pipeline ? largest_of_many : largest_group) &&
                std::ranges::all_of(readers, [&](int other) { return group_of[other] == home; });
            group_of[stage] = joins ? home : groups.size();
            (joins ? groups[home] : groups.emplace_back()).push_back(stage);
        }
        return groups;
    }

    const Group& group(const std::vector<int>& stages) {
        const auto [known, is_new] = priced_.try_emplace(stages);
        if (is_new) known->second = best_group(workload_, stages, machine_, limits_, budget_.spent);
        return known->second;
    }

    double cycles(const std::set<int>& roots) {
        budget_.spent += std::ssize(stages_);
        double total = 0;
        for (const std::vector<int>& stages : partition(roots)) total += group(stages).cycles;
        return total;
    }

    const Workload& workload_;
    const Machine& machine_;
    const TileLimits& limits_;
    Budget& budget_;
    /// From the outputs back.
    std::vector<int> stages_;
    std::map<std::vector<int>, Group> priced_;
};

}  // namespace

std::vector<Grouping> search_groupings(const Workload& workload, int first_stage,
                                       const Machine& machine, const TileLimits& limits,
                                       Budget& budget) {
    return RootSearch(workload, first_stage, machine, limits, budget).run();
}

}  // namespace tilewright::core
