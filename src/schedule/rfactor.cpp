#include "schedule/rfactor.h"

#include <fmt/format.h>

#include <functional>
#include <set>

#include "schedule/reduction.h"
#include "schedule/reshaped_update.h"
#include "support/error.h"
#include "support/overloaded.h"

namespace tilewright::core {
namespace {

using UpdateLoop = ReshapedUpdate::Loop;

std::vector<Expr> read_all(Symbol stage, const std::vector<Expr>& like,
                           const std::vector<Expr>& coordinates) {
    std::vector<Expr> parts;
    parts.reserve(like.size());
    for (const Expr& part : like) {
        parts.push_back(element(part->type, stage, static_cast<int>(parts.size()), coordinates));
    }
    return parts;
}

/// Removes and returns the directives of the update that `factor` is for.
Directives take_directives(Directives& all, const Directive& factor) {
    const auto is_own = [&](const Directive& directive) {
        return directive.stage == factor.stage && directive.definition == factor.definition;
    };
    Directives taken;
    std::ranges::copy_if(all, std::back_inserter(taken), is_own);
    std::erase_if(all, is_own);
    return taken;
}

class Factorization {
public:
    Factorization(ScheduledProgram& scheduled, Stage& stage, const Directive& directive)
        : scheduled_(scheduled),
          stage_(stage),
          directive_(directive),
          factor_(std::get<RFactor>(directive.action)),
          update_(stage.updates[directive.definition - 1]),
          reshaped_(reshape_update(stage, directive.definition,
                                   take_directives(scheduled.directives, directive))) {}

    Stage run() && {
        check_branches();
        check_kept_loops();
        check_names();
        check_algebra();
        Stage partial = partial_results();
        std::vector<UpdateLoop> merging_loops = loops_of_merge();
        update_ = merge();
        std::ranges::copy(reshaped_.requirements,
                          std::back_inserter(scheduled_.program.requirements));
        schedule(partial, 1, loops_of_partial_results());
        schedule(stage_, directive_.definition, merging_loops);
        return partial;
    }

private:
    template <typename... Args>
    [[noreturn]] void refuse(fmt::format_string<Args...> cause, Args&&... args) const {
        fail(directive_.where, "cannot rfactor `{}.update({})`: {}", stage_.name,
             directive_.definition - 1, fmt::format(cause, std::forward<Args>(args)...));
    }

    /// The axis that a loop becomes, if it is kept.
    std::optional<Symbol> axis_for(Symbol loop) const {
        const auto found = std::ranges::find(factor_.kept, loop, &std::pair<Symbol, Symbol>::first);
        return found == factor_.kept.end() ? std::nullopt : std::optional(found->second);
    }

    std::vector<Symbol> reduction_loops() const {
        std::vector<Symbol> names;
        names.reserve(reshaped_.update.domain.size());
        for (const ReductionAxis& axis : reshaped_.update.domain) names.push_back(axis.name);
        return names;
    }

    void check_branches() const {
        const bool is_specialized = std::ranges::any_of(reshaped_.rest, [](const Directive& other) {
            return std::holds_alternative<Specialize>(other.action);
        });
        if (is_specialized || !directive_.branch.empty()) {
            refuse("it is specialized\n  rfactor first, and then specialize either stage");
        }
    }

    void check_kept_loops() const {
        const std::vector<Symbol> loops = reduction_loops();
        if (loops.empty()) refuse("it has no reduction loops");
        std::set<Symbol> seen;
        for (const auto& [loop, axis] : factor_.kept) {
            if (!seen.insert(loop).second) refuse("`{}` is listed twice", loop);
            if (std::ranges::count(loops, loop) != 0) continue;
            refuse("it has no reduction loop `{}`\n  its reduction loops, innermost first, are: {}",
                   loop, fmt::format("{}", fmt::join(loops, ", ")));
        }
    }

    /// Loops become variables here, so they share a space of names with the axes and parameters.
    void check_names() const {
        std::set<Symbol> taken(stage_.axes.begin(), stage_.axes.end());
        for (const Parameter& parameter : scheduled_.program.parameters)
            taken.insert(parameter.name);
        for (const Symbol loop : reduction_loops()) {
            if (!taken.contains(loop)) continue;
            refuse("its reduction loop `{}` has the name of an axis or a parameter\n  rename it",
                   loop);
        }
        for (const UpdateLoop& loop : reshaped_.loops) {
            if (!axis_for(loop.name)) taken.insert(loop.name);
        }
        for (const auto& [loop, axis] : factor_.kept) {
            if (taken.insert(axis).second) continue;
            refuse("`{}` already names an axis, a loop or a parameter\n  give `{}` a new variable",
                   axis, loop);
        }
    }

    void check_algebra() {
        reduction_ = analyse_reduction(stage_, update_);
        if (!reduction_.is_associative) {
            refuse(
                "the update {} ({})\n  only a reduction such as a sum, a maximum or an argmin "
                "can be computed in parts",
                reduction_.obstacle, update_.where.to_string());
        }
        const std::vector<Symbol> loops = reduction_loops();
        const auto is_kept = [&](Symbol loop) { return axis_for(loop).has_value(); };
        if (!reduction_.is_commutative && !reshaped_.keeps_order) {
            refuse(
                "the update {}, and a fuse has changed that order\n"
                "  fuse a reduction loop only with the next one out",
                reduction_.obstacle);
        }
        if (!reduction_.is_commutative &&
            !std::ranges::is_partitioned(loops, std::not_fn(is_kept))) {
            refuse(
                "the update {}, so each part must be one run of iterations\n"
                "  keep only outermost reduction loops, such as `{}`",
                reduction_.obstacle, loops.back());
        }
    }

    Stage partial_results() {
        Stage partial{{factor_.name, stage_.type, stage_.axes, stage_.estimates, directive_.where},
                      tuple(reduction_.identity)};
        ReshapedUpdate part = reshaped_;
        // The reshaped value is the same reduction, but over the new axes.
        const Reduction reduction = analyse_reduction(stage_, part.update);
        ensure(reduction.identity == reduction_.identity, "reshaping keeps a reduction's operator");
        std::vector<std::pair<Symbol, Expr>> new_axes;
        for (const auto& [loop, axis] : factor_.kept) {
            partial.axes.push_back(axis);
            partial.estimates.emplace_back();
            part.update.coordinates.push_back(variable(loop, Int(32)));
            new_axes.emplace_back(loop, variable(axis, Int(32)));
        }
        part.update.value =
            reduction.advance(read_all(partial.name, reduction.identity, part.update.coordinates));
        part.substitute(new_axes);
        std::erase_if(part.update.domain,
                      [&](const ReductionAxis& axis) { return axis_for(axis.name).has_value(); });
        partial.updates.push_back(std::move(part.update));
        return partial;
    }

    Update merge() const {
        Update merged{{}, {}, reshaped_.update.domain, {}, update_.where, update_.is_strict};
        std::erase_if(merged.domain,
                      [&](const ReductionAxis& axis) { return !axis_for(axis.name); });
        for (const Symbol axis : stage_.axes) merged.coordinates.push_back(variable(axis, Int(32)));
        std::vector<Expr> part = merged.coordinates;
        for (const auto& [loop, axis] : factor_.kept) part.push_back(variable(loop, Int(32)));
        merged.value =
            reduction_.merge(read_all(stage_.name, components(stage_.value), merged.coordinates),
                             read_all(factor_.name, reduction_.identity, part));
        return merged;
    }

    std::vector<UpdateLoop> loops_of_partial_results() const {
        std::vector<UpdateLoop> loops = reshaped_.loops;
        for (UpdateLoop& loop : loops) loop.name = axis_for(loop.name).value_or(loop.name);
        return loops;
    }

    /// The axes that were not pure before go outermost.
    std::vector<UpdateLoop> loops_of_merge() const {
        std::vector<UpdateLoop> loops = reshaped_.loops;
        std::erase_if(loops, [&](const UpdateLoop& loop) {
            return loop.is_reduction && !axis_for(loop.name);
        });
        for (int d = 0; d < stage_.rank(); ++d) {
            if (!stage_.is_pure(update_, d)) loops.push_back({stage_.axes[d]});
        }
        return loops;
    }

    /// Prefetches go with the reads, and where the loops run stays with the stage.
    std::optional<Action> inherited(Action action, bool is_partial) const {
        const auto rename = [&](Symbol& loop) {
            loop = axis_for(loop).value_or(loop);
            return is_partial;
        };
        const bool applies = std::visit(
            Overloaded{[&](PrefetchAhead& prefetch) { return rename(prefetch.loop); },
                       [&](PrefetchRegion& prefetch) {
                           return rename(prefetch.at) && rename(prefetch.from);
                       },
                       [&]<typename Kind>(Kind&) {
                           return !is_partial || std::is_same_v<Kind, Split> ||
                                  std::is_same_v<Kind, Fuse> || std::is_same_v<Kind, Rename> ||
                                  std::is_same_v<Kind, Atomic> || std::is_same_v<Kind, AllowRaces>;
                       }},
            action);
        return applies ? std::optional(std::move(action)) : std::nullopt;
    }

    void schedule(const Stage& stage, int definition, const std::vector<UpdateLoop>& loops) {
        const auto add = [&](Action action, const SourceLocation& where) {
            scheduled_.directives.push_back({stage.name, std::move(action), where, definition});
        };
        for (const Directive& earlier : reshaped_.rest) {
            if (auto action = inherited(earlier.action, stage.name != stage_.name)) {
                add(std::move(*action), earlier.where);
            }
        }
        Reorder order;
        for (const UpdateLoop& loop : loops) order.loops.push_back(loop.name);
        std::vector<Symbol> unscheduled;
        for (const auto& plain : reshape_update(stage, definition, {}).loops) {
            unscheduled.push_back(plain.name);
        }
        if (order.loops != unscheduled) add(order, directive_.where);
        for (const UpdateLoop& loop : loops) {
            for (const Directive& earlier : loop.marks) {
                const auto* mark = std::get_if<Mark>(&earlier.action);
                add(mark != nullptr
                        ? Action(Mark{mark->kind, loop.name})
                        : PartitionLoop{loop.name, std::get<PartitionLoop>(earlier.action).policy},
                    earlier.where);
            }
        }
    }

    ScheduledProgram& scheduled_;
    Stage& stage_;
    const Directive& directive_;
    const RFactor& factor_;
    Update& update_;
    ReshapedUpdate reshaped_;
    Reduction reduction_;
};

}  // namespace

Stage factor_update(ScheduledProgram& scheduled, Stage& stage, const Directive& directive) {
    return Factorization(scheduled, stage, directive).run();
}

}  // namespace tilewright::core
