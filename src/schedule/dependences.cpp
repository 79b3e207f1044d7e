#include "schedule/dependences.h"

#include <fmt/format.h>

#include "ir/simplify.h"
#include "polyhedral/example.h"

namespace tilewright::core {
namespace {

Expr either(const Expr& a, const Expr& b) {
    return build(Op::Or, Bool(), {a, b});
}

Symbol primed(Symbol name) {
    return Symbol(name.str() + "'");
}

/// The earlier iteration uses the update's own variables, and the later one primed copies. It also
/// reads a primed stage, since the same element may hold another value by then.
Rewriter priming(Symbol stage, const Definition& update) {
    const auto axes = std::span(update.axes).first(update.reduction.size());
    return Rewriter([stage, axes](const Expr& e, std::vector<Expr> args) {
        if (std::ranges::count(axes, e) != 0) return variable(primed(e->name), e->type, e->range);
        if (e->op == Op::Call && e->name == stage) {
            return element(e->type, primed(stage), static_cast<int>(e->bits), std::move(args));
        }
        return args == e->args ? e : rebuild(e, std::move(args));
    });
}

/// Names a coordinate of the shared element, so that an example gives it a value.
Expr shown_coordinate(size_t dimension) {
    return variable(Symbol(fmt::format("#element{}", dimension)), index_type);
}

}  // namespace

Dependences::Dependences(const GraphNode& stage, const Definition& update, const Nest& nest)
    : stage_(stage), update_(update), nest_(nest), to_later_(priming(stage.name(), update)) {
    restrict_to_domain();
    find_conflicts();
    if (!conflicts_.empty()) place_loops();
}

Dependences::Pair Dependences::in_both(const Expr& e) {
    return {e, to_later_(e)};
}

Dependences::Pair Dependences::unknown_position(size_t axis) const {
    const Symbol name(fmt::format("#position{}", axis));
    const Range range{0, INT64_MAX / 4};
    return {variable(name, index_type, range), variable(primed(name), index_type, range)};
}

void Dependences::restrict_to_domain() {
    std::vector<Expr> limits = update_.guards;
    Expr is_earlier = truth(false);
    for (size_t i = 0; i < update_.reduction.size(); ++i) {
        const Expr& axis = update_.axes[i];
        limits.insert(limits.end(),
                      {update_.reduction[i].lo - axis, axis - update_.reduction[i].hi});
        const Expr later = to_later_(axis);
        is_earlier = either(all_of({equal(axis, later), is_earlier}), less(axis, later));
    }
    for (const Expr& limit : limits) {
        facts_.insert(facts_.end(), {at_most(limit, 0), at_most(to_later_(limit), 0)});
    }
    facts_.push_back(is_earlier);
}

void Dependences::find_conflicts() {
    const std::vector<Expr>& written = update_.coordinates;
    const auto add = [&](const std::vector<Expr>& earlier, bool earlier_reads,
                         const std::vector<Expr>& later, bool later_reads) {
        Conflict conflict{earlier_reads, later_reads, {}};
        std::vector<Expr> conditions = facts_;
        for (size_t d = 0; d < written.size(); ++d) {
            conflict.coordinates.push_back({earlier[d], to_later_(later[d])});
            conditions.push_back(equal(earlier[d], to_later_(later[d])));
        }
        const bool is_new =
            std::ranges::count(conflicts_, conflict.coordinates, &Conflict::coordinates) == 0;
        if (is_new && may_be_true(all_of(conditions))) conflicts_.push_back(std::move(conflict));
    };
    for (const Expr& read : update_.reads) {
        if (read->name != stage_.name()) continue;
        add(written, false, read->args, true);
        add(read->args, true, written, false);
    }
    add(written, false, written, false);
}

void Dependences::relate(const Pair& whole, const Pair& outer, const Pair& inner) {
    const Expr step = whole.later - whole.earlier;
    facts_.push_back(either(
        all_of({equal(outer.earlier, outer.later), equal(step, inner.later - inner.earlier)}),
        either(all_of({less(outer.earlier, outer.later), less(0, step)}),
               all_of({less(outer.later, outer.earlier), less(step, 0)}))));
}

void Dependences::place_loops() {
    const std::vector<Tiling::Axis>& axes = nest_.tiling.axes;
    const auto is_shared = [](const Pair& position) { return position.earlier == position.later; };
    const auto constant_extent = [&](size_t axis) {
        return axis < update_.reduction.size() ? as_int(update_.reduction[axis].extent())
                                               : std::nullopt;
    };
    for (size_t axis = 0; axis < axes.size(); ++axis) positions_.push_back(unknown_position(axis));
    for (size_t axis = 0; axis < axes.size(); ++axis) {
        Pair& whole = positions_[axis];
        if (axis < update_.reduction.size()) {
            whole = in_both(update_.axes[axis] - update_.reduction[axis].lo);
        } else if (axes[axis].is_own()) {
            whole.later = whole.earlier;
        } else if (const auto& join = axes[axis].join) {
            const Pair& outer = positions_[join->outer];
            const Pair& inner = positions_[join->inner];
            const auto extent = constant_extent(join->inner);
            if (is_shared(outer) && is_shared(inner)) {
                whole.later = whole.earlier;
            } else if (extent && join->outer < std::ssize(update_.reduction)) {
                whole = {(outer.earlier * *extent) + inner.earlier,
                         (outer.later * *extent) + inner.later};
            } else {
                relate(whole, outer, inner);
            }
        }
        const auto& cut = axes[axis].cut;
        if (!cut) continue;
        Pair& outer = positions_[cut->outer];
        Pair& inner = positions_[cut->inner];
        if (is_const(cut->factor) || is_shared(whole)) {
            outer = {whole.earlier / cut->factor, whole.later / cut->factor};
            inner = {whole.earlier % cut->factor, whole.later % cut->factor};
        } else {
            relate(whole, outer, inner);
            facts_.insert(facts_.end(),
                          {less(inner.earlier, cut->factor), less(inner.later, cut->factor)});
        }
    }
}

Expr Dependences::separated_by(size_t loop, Order order) const {
    const Pair& own = positions_[nest_.loops[loop].axis];
    std::vector<Expr> conditions = facts_;
    conditions.push_back(order == Order::in_order ? less(own.earlier, own.later)
                                                  : less(own.later, own.earlier));
    for (size_t outside = 0; outside < loop; ++outside) {
        const Pair& position = positions_[nest_.loops[outside].axis];
        conditions.push_back(equal(position.earlier, position.later));
    }
    return all_of(conditions);
}

bool Dependences::exist(size_t loop, Order order) const {
    return std::ranges::any_of(conflicts_, [&](const Conflict& conflict) {
        std::vector<Expr> conditions{separated_by(loop, order)};
        for (const auto& [a, b] : conflict.coordinates) conditions.push_back(equal(a, b));
        const Expr condition = all_of(conditions);
        return condition != truth(false) && may_be_true(condition);
    });
}

std::string Dependences::describe(size_t loop, Order order) const {
    for (const Conflict& conflict : conflicts_) {
        std::vector<Expr> conditions{separated_by(loop, order)};
        for (size_t d = 0; d < conflict.coordinates.size(); ++d) {
            const auto& [a, b] = conflict.coordinates[d];
            conditions.insert(conditions.end(), {equal(a, b), equal(a, shown_coordinate(d))});
        }
        const auto example = find_example(all_of(conditions));
        if (example && !example->empty()) return describe(conflict, *example);
    }
    return "its accesses are too intricate to show that no two iterations touch one element";
}

std::string Dependences::describe(const Conflict& conflict, const ExprMap& example) const {
    const auto value_of = [&](const Expr& e) {
        const auto found = example.find(e);
        return static_cast<int64_t>((found == example.end() ? e : found->second)->range.lo);
    };
    // A pure axis stands for any of its values, unless another coordinate follows it.
    const auto matters = [&](const Expr& axis) {
        return std::ranges::count_if(conflict.coordinates, [&](const Pair& place) {
                   return uses(place.earlier, axis->name) || uses(place.later, axis->name);
               }) > 1;
    };
    std::vector<std::string> earlier;
    std::vector<std::string> later;
    for (size_t i = 0; i < update_.axes.size(); ++i) {
        const Expr& axis = update_.axes[i];
        const bool is_pure = i >= update_.reduction.size();
        if (is_pure && !matters(axis)) continue;
        const Expr other = is_pure ? axis : variable(primed(axis->name), axis->type, axis->range);
        earlier.push_back(fmt::format("{} = {}", axis->name, value_of(axis)));
        later.push_back(fmt::format("{} = {}", axis->name, value_of(other)));
    }
    std::vector<std::string> element;
    bool depends_on_data = false;
    for (size_t d = 0; d < conflict.coordinates.size(); ++d) {
        const auto& [a, b] = conflict.coordinates[d];
        depends_on_data |= a->reads_memory || b->reads_memory;
        element.push_back(update_.pure_axes[d] && !matters(a)
                              ? a->name.str()
                              : std::to_string(value_of(shown_coordinate(d))));
    }
    const auto verb = [&](bool reads) {
        return fmt::format(fmt::runtime(depends_on_data ? "may {}" : "{}s"),
                           reads ? "read" : "write");
    };
    const std::string place = update_.where.to_string();
    return fmt::format("iteration {} {} {}({}), which iteration {} {}{}", fmt::join(later, ", "),
                       verb(conflict.later_reads), stage_.name(), fmt::join(element, ", "),
                       fmt::join(earlier, ", "), verb(conflict.earlier_reads),
                       place.empty() ? "" : " (" + place + ")");
}

}  // namespace tilewright::core
