#include "frontend/c/speculation.h"

#include "ir/simplify.h"

namespace tilewright::core::nests {
namespace {

/// Whether `a` comes no later in memory than `b`.
Expr is_no_later(const std::vector<Expr>& a, const std::vector<Expr>& b) {
    Expr holds = truth(true);
    for (size_t d = 0; d < a.size(); ++d)
        holds = build(Op::Or, Bool(), {less(a[d], b[d]), all_of({equal(a[d], b[d]), holds})});
    return holds;
}

/// The elements that an access touches, as values of `axes`.
IntegerSet elements_of(const Access& access, const std::vector<Expr>& axes) {
    Expr same = truth(true);
    for (size_t d = 0; d < axes.size(); ++d)
        same = all_of({same, equal(axes[d], access.coordinates[d])});
    return access.domain.where(same);
}

}  // namespace

IntegerSet speculation_hazards(const Access& access, const Draft& draft) {
    const Object& object = *access.object;
    IntegerSet none(truth(false));
    // Another thread could see a write to anything else, even of the same value.
    const bool is_own =
        object.is_local || object.is_private() || (!access.writes && object.is_named());
    if (is_own && object.extents.empty()) return none;

    std::vector<Expr> axes(object.extents.size());
    for (size_t d = 0; d < axes.size(); ++d)
        axes[d] = variable(Symbol(fmt::format("#axis{}", d)), index_type);
    IntegerSet sure = none;
    for (const Access& other : draft.accesses) {
        if (other.object != &object || other.doubt > 0 ||
            (access.writes && !other.writes && !is_own))
            continue;
        if (other.coordinates == access.coordinates &&
            other.domain.iterators == access.domain.iterators &&
            access.domain.points.is_within(other.domain.points))
            return none;
        sure = sure | elements_of(other, axes);
    }
    if (!access.writes || is_own) {
        // What lies between two elements of an array is in it too.
        const std::vector<Expr> others = primed(axes);
        const IntegerSet ends = sure.renamed(axes, others);
        sure = (ends & is_no_later(others, axes)).without(others) &
               (ends & is_no_later(axes, others)).without(others);
    }
    if (is_own && object.type.count && !object.origin) {
        // The rows may be smaller than those declared, if the array is indexed flat.
        Expr row = index_constant(object.element.bytes);
        for (const Expr& extent : object.extents) row = extent ? row * extent : row;
        if (const int64_t bytes = as_int(row).value_or(0); bytes > 0) {
            sure = sure | IntegerSet(all_of({at_most(0, axes.back()),
                                             less(axes.back(), object.type.bytes / bytes)}));
        }
    }
    return (elements_of(access, axes) - sure).without(axes);
}

}  // namespace tilewright::core::nests
