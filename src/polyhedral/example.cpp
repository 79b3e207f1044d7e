#include "polyhedral/example.h"

#include "polyhedral/polyhedron.h"

namespace tilewright::core {
namespace {

using Clause = Formula::Clause;

/// isl counts allocations and pivots. A dependence test takes some thousands.
constexpr unsigned long operations = 100'000;
/// The cost of an operation grows with the columns, and the search's depth with the clauses.
constexpr size_t max_columns = 200;
constexpr size_t max_clauses = 5000;

/// One case of a formula: the clauses that are assumed, and the points that meet them so far.
class Case {
public:
    explicit Case(const Formula& formula)
        : formula_(formula),
          points_(formula.columns.size(), operations),
          assumed_(formula.clauses.size()) {
        if (formula.columns.size() > max_columns || formula.clauses.size() > max_clauses) {
            throw Polyhedron::TooHard();
        }
        assume(formula.root);
    }

    /// Keeps each atom within `window`, unless its range lies outside that.
    void confine(const Range& window) {
        for (int id = 0; id < std::ssize(formula_.columns); ++id) {
            const Expr& atom = formula_.columns[id].atom;
            if (!atom || atom->range.lo > window.hi || atom->range.hi < window.lo) continue;
            points_.require({{{id, 1}}, -window.lo});
            points_.require({{{id, -1}}, window.hi});
        }
    }

    /// A case within this one that has points and leaves no choice open. Searching depth first
    /// finds one without listing all cases, of which there are exponentially many.
    std::optional<Case> solve() && {
        if (points_.is_empty()) return std::nullopt;
        while (decided_ < choices_.size()) {
            const std::vector<int>& parts = formula_.clauses[choices_[decided_++]].parts;
            if (std::ranges::any_of(parts, [&](int part) { return assumed_[part]; })) continue;
            for (const int part : parts) {
                Case narrower = *this;
                narrower.assume(part);
                if (auto solved = std::move(narrower).solve()) return solved;
            }
            return std::nullopt;
        }
        return *this;
    }

    /// Of a solved case. Fixes each atom in turn as near to 0 as it can be.
    ExprMap smallest_point() && {
        ExprMap point;
        for (int id = 0; id < std::ssize(formula_.columns); ++id) {
            const Formula::Column& column = formula_.columns[id];
            if (!column.atom) continue;
            assume(column.not_above);
            Polyhedron upwards = points_;
            upwards.require({{{id, 1}}});
            const Wide value =
                upwards.is_empty() ? points_.maximum({{{id, 1}}}) : -upwards.maximum({{{id, -1}}});
            points_.require({{{id, 1}}, -value});
            points_.require({{{id, -1}}, value});
            point[column.atom] = int_constant(column.atom->type, value);
        }
        return point;
    }

private:
    void assume(int id) {
        if (assumed_[id]) return;
        assumed_[id] = true;
        const Clause& clause = formula_.clauses[id];
        if (clause.kind == Clause::any) return choices_.push_back(id);
        for (const int part : clause.parts) assume(part);
        if (clause.kind == Clause::all) return;
        points_.require(clause.form);
        for (const auto& [column, factor] : clause.form.factors) {
            const Formula::Column& limits = formula_.columns[column];
            assume(factor > 0 ? limits.not_above : limits.not_below);
        }
    }

    const Formula& formula_;
    Polyhedron points_;
    std::vector<bool> assumed_;
    /// The "any" clauses that are assumed, and how many of them have a part chosen.
    std::vector<int> choices_;
    size_t decided_ = 0;
};

/// The first case that has points may have only huge ones, so this looks near 0 first.
std::optional<ExprMap> small_example(const Formula& formula) {
    for (const Range& window : {Range{0, 256}, Range{-65536, 65536}}) {
        Case near(formula);
        near.confine(window);
        if (auto solved = std::move(near).solve()) return std::move(*solved).smallest_point();
    }
    return std::nullopt;
}

}  // namespace

std::optional<ExprMap> find_example(const Expr& condition) {
    const Formula formula = to_formula(condition);
    try {
        auto solved = Case(formula).solve();
        if (!solved) return std::nullopt;
        if (auto example = small_example(formula)) return example;
        return std::move(*solved).smallest_point();
    } catch (const Polyhedron::TooHard&) {
        return ExprMap();
    }
}

bool may_be_true(const Expr& condition) {
    const Formula formula = to_formula(condition);
    try {
        return Case(formula).solve().has_value();
    } catch (const Polyhedron::TooHard&) {
        return true;
    }
}

}  // namespace tilewright::core
