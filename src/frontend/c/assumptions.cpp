#include "frontend/c/assumptions.h"

#include "frontend/c/shapes.h"
#include "frontend/c/speculation.h"
#include "ir/simplify.h"

namespace tilewright::core::nests {
namespace {

constexpr Type address_type = UInt(64);

/// The bytes from `begin` up to `end`.
struct Stretch {
    std::string name;
    Expr begin;
    Expr end;
    bool is_named = false;
    bool is_written = false;
};

/// The values that an index takes in several domains.
class Spread {
public:
    void add(const Domain& domain, const Expr& value) {
        values_ = values_ | domain.where(equal(place_, value));
    }
    /// They mean nothing at parameters where there is no value.
    Interval bounds() const { return values_.span_of(place_, {}).bounds; }

private:
    Expr place_ = variable(Symbol("#place"), index_type);
    IntegerSet values_{truth(false)};
};

class AssumptionFinder {
public:
    AssumptionFinder(Draft& draft, const Stmt& body) : draft_(draft), known_(draft.known()) {
        for_each_node(body, [&](const Expr& e) {
            if (e->op == Op::Call) used_.insert(e->name);
        });
    }

    Assumptions run() && {
        exclude(known_ - draft_.evaluated, "the loops read the sizes and pointers that they name");
        for (const Fit& fit : draft_.fits) {
            if (is_quasi_affine(fit.value))
                exclude(Draft::violations(fit), "no index wraps", &fit.domain, fit.at,
                        "a bound or a subscript always overflows or wraps");
        }
        for (const Access& access : draft_.accesses) {
            if (used_.contains(access.object->name)) require_safety(access);
        }
        for (const auto& [cases, purpose] : excluded_)
            require((known_ - cases).condition(known_), purpose);
        require_products_fit();
        require_no_overlap();
        require_ranges();
        Expr all;
        // The simplifier could reorder them.
        for (const Expr& condition : conditions_)
            all = all ? make(Op::And, Bool(), {all, condition}) : condition;
        return {all ? all : truth(true), std::move(descriptions_)};
    }

private:
    void require(const Expr& condition, std::string_view purpose) {
        if (condition == truth(true) || std::ranges::count(conditions_, condition) > 0) return;
        conditions_.push_back(condition);
        descriptions_.push_back(fmt::format("{}, so that {}", to_string(condition), purpose));
    }

    /// Falls back at these parameters. If they are all that reach `domain`, there is no point.
    void exclude(const IntegerSet& given, const std::string& purpose,
                 const Domain* domain = nullptr, const Syntax* at = nullptr,
                 const std::string& refusal = {}) {
        const IntegerSet cases = given & known_;
        if (cases.is_empty()) return;
        if (domain != nullptr && (domain->reached() & known_).is_within(cases))
            refuse(*at, "{}", refusal);
        const auto covers = [&](const auto& other) { return cases.is_within(other.first); };
        if (std::ranges::any_of(excluded_, covers)) return;
        std::erase_if(excluded_, [&](const auto& other) { return other.first.is_within(cases); });
        excluded_.emplace_back(cases, purpose);
    }

    /// Whether `cases` include all that reach `domain` with sizes of more than a few.
    bool is_usual(const IntegerSet& cases, const Domain& domain) const {
        constexpr int few = 4;
        IntegerSet usual = known_ & domain.reached();
        for (const Expr& parameter : draft_.parameters) {
            usual = usual & at_most(few, parameter);
            // A parameter such as `n * m` is a multiple of its factors.
            const std::string& text = draft_.values.at(parameter->name);
            for (const Expr& factor : draft_.parameters) {
                const std::string& own = draft_.values.at(factor->name);
                if (text.find("(" + own + " * ") != text.npos ||
                    text.find(" * " + own + ")") != text.npos)
                    usual = usual & at_most(factor * few, parameter);
            }
        }
        return !usual.is_empty() && usual.is_within(cases);
    }

    void require_safety(const Access& access) {
        const Object& object = *access.object;
        for (size_t d = 0; d + 1 < object.extents.size(); ++d) {
            const IntegerSet past =
                overruns(access.domain, access.coordinates[d], object.extents[d]);
            if (!is_const(object.extents[d]) && is_usual(past, access.domain))
                refuse(*access.at,
                       "a subscript runs past the rows of `{}` at all but the smallest sizes",
                       object.text);
            exclude(past, fmt::format("subscripts stay within the rows of `{}`", object.text),
                    &access.domain, access.at,
                    fmt::format("a subscript runs past the rows of `{}`", object.text));
        }
        if (access.doubt == 0) return;
        exclude(speculation_hazards(access, draft_),
                fmt::format("nothing more of `{}` is touched", object.text), &access.domain,
                access.at,
                fmt::format("whether `{}` is {} depends on data, and the new loops would always {}",
                            object.text, access.writes ? "written" : "read",
                            access.writes
                                ? "write it; store on every path, as in `a[i] = test ? v : a[i]`"
                                : "read it; read it into a variable before the test"));
    }

    /// `i * n + j` is not affine, so it is bounded term by term, in doubles.
    void require_products_fit() {
        struct Group {
            Range range;
            std::vector<std::vector<Expr>> sizes;
            std::vector<Spread> coefficients;
        };
        std::vector<Group> groups;
        for (const Fit& fit : draft_.fits) {
            if (is_quasi_affine(fit.value)) continue;
            const Polynomial sum = polynomial_of(fit.value, fit.domain, *fit.at);
            Group own{fit.range, {}, std::vector<Spread>(sum.terms.size())};
            own.sizes.reserve(sum.terms.size());
            for (const Polynomial::Term& term : sum.terms) own.sizes.push_back(term.sizes);
            // Next to 0, one hull for all would be too coarse.
            auto group = std::ranges::find_if(groups, [&](const Group& other) {
                return fit.range.lo < 0 && other.range == own.range && other.sizes == own.sizes;
            });
            if (group == groups.end()) group = groups.insert(group, std::move(own));
            for (size_t t = 0; t < sum.terms.size(); ++t)
                group->coefficients[t].add(fit.domain, sum.terms[t].coefficient);
        }
        const Type real = Float(64);
        const char* purpose = "no flat index wraps";
        for (const Group& group : groups) {
            Interval total;
            for (size_t t = 0; t < group.sizes.size(); ++t) {
                const Interval bounds = group.coefficients[t].bounds();
                for (const auto end : {&Interval::lo, &Interval::hi}) {
                    Expr term = cast(real, bounds.*end);
                    for (const Expr& size : group.sizes[t]) {
                        require(at_most(0, size), purpose);
                        term = make(Op::Mul, real, {term, cast(real, size)});
                    }
                    total.*end = total.*end ? make(Op::Add, real, {total.*end, term}) : term;
                }
            }
            require(make(Op::Le, Bool(), {int_constant(real, group.range.lo), total.lo}), purpose);
            require(make(Op::Le, Bool(), {total.hi, int_constant(real, group.range.hi)}), purpose);
        }
    }

    /// Whole rows. The arithmetic wraps, which it can do only if the original touches none of them.
    Stretch stretch_of(const Object& object) const {
        Spread rows;
        Stretch stretch{object.text, {}, {}, object.is_named()};
        for (const Access& access : draft_.accesses) {
            if (access.object != &object) continue;
            stretch.is_written |= access.writes;
            if (!access.coordinates.empty()) rows.add(access.domain, access.coordinates.back());
        }
        const Interval bounds =
            object.extents.empty() ? Interval{index_constant(0), index_constant(0)} : rows.bounds();
        const auto address_of_row = [&](const Expr& row) {
            Expr start = cast(address_type, named(Op::Address, index_type, object.name, {}));
            if (row == index_constant(0)) return start;
            Expr bytes = int_constant(address_type, object.element.bytes);
            for (const Expr& extent : object.extents) {
                if (extent)
                    bytes = build(Op::Mul, address_type, {bytes, cast(address_type, extent)});
            }
            bytes = build(Op::Mul, address_type, {cast(address_type, row), bytes});
            return make(Op::Add, address_type, {start, bytes});
        };
        stretch.begin = address_of_row(bounds.lo);
        stretch.end = address_of_row(bounds.hi + 1);
        return stretch;
    }

    Stretch stretch_of(const Reading& reading) {
        const std::string address = "(__UINTPTR_TYPE__)&" + reading.text;
        const Expr begin =
            draft_.add_value(reading.text + "_at", address_type, guarded(reading.guard, address));
        const Expr bytes = int_constant(address_type, reading.bytes);
        return {reading.text, begin, make(Op::Add, address_type, {begin, bytes}), reading.is_named};
    }

    void require_no_overlap() {
        std::vector<Stretch> stretches;
        for (const Object& object : draft_.objects) {
            if (used_.contains(object.name) && !object.is_local && !object.is_private())
                stretches.push_back(stretch_of(object));
        }
        for (const Reading& reading : draft_.readings) stretches.push_back(stretch_of(reading));
        for (const Stretch& a : stretches) {
            if (!a.is_written) continue;
            std::vector<std::string> others;
            for (const Stretch& b : stretches) {
                if ((b.is_written && &b <= &a) || (a.is_named && b.is_named)) continue;
                conditions_.push_back(make(Op::Or, Bool(),
                                           {make(Op::Le, Bool(), {a.end, b.begin}),
                                            make(Op::Le, Bool(), {b.end, a.begin})}));
                others.push_back(b.name);
            }
            if (others.empty()) continue;
            descriptions_.push_back(
                fmt::format("`{}` does not overlap `{}`", a.name, fmt::join(others, "`, `")));
        }
    }

    /// These come first, since the rest rely on them.
    void require_ranges() {
        for (const Expr& parameter : draft_.parameters) {
            if (parameter->range.hi != largest_parameter) continue;
            const Expr given = draft_.add_value(parameter->name.str() + "_given", Int(64),
                                                draft_.values.at(parameter->name));
            const auto lo = static_cast<int64_t>(parameter->range.lo);
            conditions_.insert(
                conditions_.begin(),
                {make(Op::Le, Bool(), {int_constant(Int(64), lo), given}),
                 make(Op::Le, Bool(), {given, int_constant(Int(64), largest_parameter)})});
            descriptions_.insert(descriptions_.begin(),
                                 fmt::format("{} <= {} <= {}, so that the checks cannot overflow",
                                             lo, parameter->name, largest_parameter));
        }
    }

    Draft& draft_;
    IntegerSet known_;
    /// The objects that the body touches.
    std::set<Symbol> used_;
    std::vector<std::pair<IntegerSet, std::string>> excluded_;
    std::vector<Expr> conditions_;
    std::vector<std::string> descriptions_;
};

}  // namespace

Assumptions find_assumptions(Draft& draft, const Stmt& body) {
    return AssumptionFinder(draft, body).run();
}

}  // namespace tilewright::core::nests
