#include "frontend/c/shapes.h"

#include <numeric>

#include "ir/simplify.h"

namespace tilewright::core::nests {
namespace {

/// A smaller constant stride is that of interleaved channels, and not of rows.
constexpr int64_t shortest_constant_row = 8;
/// Of two ways to divide a subscript, the one that works at such sizes is meant.
constexpr int64_t ordinary_size = 100;

using Sizes = std::vector<Expr>;

bool comes_first(const Expr& a, const Expr& b) {
    return a->hash < b->hash;
}

bool varies_in(const Expr& e, const Domain& domain) {
    return std::ranges::any_of(domain.iterators, [&](const Expr& i) { return uses(e, i->name); });
}

int64_t content_of(const Expr& e) {
    const Affine form = affine(e);
    int64_t common = std::abs(form.constant);
    for (const Affine::Term& term : form.terms) common = std::gcd(common, term.factor);
    return common;
}

void add_term(Polynomial& sum, Sizes sizes, const Expr& coefficient) {
    std::ranges::sort(sizes, comes_first);
    const auto same = std::ranges::find(sum.terms, sizes, &Polynomial::Term::sizes);
    if (same == sum.terms.end()) return sum.terms.push_back({std::move(sizes), coefficient});
    same->coefficient = same->coefficient + coefficient;
}

/// The term with a coefficient that does not vary made one of its sizes.
Polynomial::Term as_sizes(Polynomial::Term term, const Domain& domain) {
    if (is_const(term.coefficient) || varies_in(term.coefficient, domain)) return term;
    const int64_t content = content_of(term.coefficient);
    term.sizes.push_back(term.coefficient / content);
    term.coefficient = index_constant(content);
    return term;
}

/// One access's outermost subscript, as a position in a row and the rest.
struct Division {
    Expr inner;
    Polynomial outer;
};

class Shaper {
public:
    Shaper(Draft& draft, Object& object) : draft_(draft), object_(object) {
        for (Access& access : draft.accesses) {
            if (access.object != &object) continue;
            accesses_.push_back(&access);
            rests_.push_back(polynomial_of(access.coordinates.back(), access.domain, *access.at));
        }
    }

    void run() {
        bool is_flat = false;
        while (split_by_sizes()) is_flat = true;
        for (size_t i = 0; i < accesses_.size(); ++i)
            accesses_[i]->coordinates.back() = affine_form(rests_[i]);
        if (is_flat || object_.extents.size() > 1) return;
        while (split_by_constant()) {
        }
    }

private:
    Expr product_of(const Sizes& sizes) {
        Expr product = index_constant(1);
        for (const Expr& size : sizes) product = product * size;
        if (sizes.size() < 2) return product;
        const std::string text = wrapping_spelling_of(product, draft_.values);
        for (const Expr& parameter : draft_.parameters) {
            if (draft_.values.at(parameter->name) == "(long long)" + text) return parameter;
        }
        return draft_.add_parameter(to_string(product), Int(64), "(long long)" + text);
    }

    /// No term that has sizes varies.
    Expr affine_form(const Polynomial& sum) {
        Expr total = index_constant(0);
        for (const Polynomial::Term& given : sum.terms) {
            const Polynomial::Term term = given.sizes.empty() ? given : as_sizes(given, {});
            total = total + (term.coefficient * product_of(term.sizes));
        }
        return total;
    }

    /// The sizes that every term with both sizes and iterators has.
    std::optional<Sizes> common_sizes() const {
        std::optional<Sizes> common;
        for (size_t i = 0; i < accesses_.size(); ++i) {
            for (const Polynomial::Term& term : rests_[i].terms) {
                if (term.sizes.empty() || !varies_in(term.coefficient, accesses_[i]->domain))
                    continue;
                Sizes both;
                std::ranges::set_intersection(common.value_or(term.sizes), term.sizes,
                                              std::back_inserter(both), comes_first);
                if (both.empty()) refuse_rows(i);
                common = both;
            }
        }
        return common;
    }

    [[noreturn]] void refuse_rows(size_t i) const {
        refuse(*accesses_[i]->at, "the subscripts of `{}` do not divide it into rows of one length",
               object_.text);
    }

    bool split_by_sizes() {
        const std::optional<Sizes> common = common_sizes();
        if (!common) return false;
        const auto is_outer = [&](const Polynomial::Term& term) {
            return std::ranges::includes(term.sizes, *common, comes_first);
        };
        int64_t scale = 0;
        for (const Polynomial& rest : rests_) {
            for (const Polynomial::Term& term : rest.terms) {
                if (is_outer(term)) scale = std::gcd(scale, content_of(term.coefficient));
            }
        }
        std::vector<Division> divisions(accesses_.size());
        for (size_t i = 0; i < accesses_.size(); ++i) {
            Polynomial inner;
            for (const Polynomial::Term& term : rests_[i].terms) {
                Sizes others;
                std::ranges::set_difference(term.sizes, *common, std::back_inserter(others),
                                            comes_first);
                if (is_outer(term)) {
                    add_term(divisions[i].outer, others, term.coefficient / scale);
                } else {
                    inner.terms.push_back(term);
                }
            }
            divisions[i].inner = affine_form(inner);
        }
        const Expr extent = product_of(*common) * scale;
        if (object_.extents.size() == 1) choose_origin(divisions, extent);
        for (size_t i = 0; i < accesses_.size(); ++i) {
            if (!align(divisions[i], i, extent, true) && !align(divisions[i], i, extent, false))
                refuse_rows(i);
        }
        add_dimension(divisions, extent);
        return true;
    }

    /// In `a[start + i * n + j]`, the rows begin at `start`.
    void choose_origin(std::vector<Division>& divisions, const Expr& extent) {
        Affine shared = affine(divisions.front().inner);
        shared.constant = 0;
        shared.extract([&](const Affine::Term& term) {
            bool stays = term.atom->op != Op::Var || uses(extent, term.atom->name);
            for (size_t i = 0; i < accesses_.size() && !stays; ++i) {
                const Domain& domain = accesses_[i]->domain;
                stays = std::ranges::count(affine(divisions[i].inner).terms, term) == 0 ||
                        !domain.points.without({&term.atom, 1}).is_within(domain.points) ||
                        varies_in(term.atom, domain);
            }
            return stays;
        });
        for (const int64_t constant :
             {int64_t{0}, affine(divisions.front().inner).constant, int64_t{1}}) {
            shared.constant = constant;
            bool works = true;
            std::vector<Division> moved = divisions;
            for (size_t i = 0; i < moved.size() && works; ++i) {
                moved[i].inner = moved[i].inner - shared.expr();
                works = align(moved[i], i, extent, true);
            }
            if (!works) continue;
            divisions = std::move(moved);
            if (shared.expr() != index_constant(0)) object_.origin = shared.expr();
            return;
        }
    }

    /// Moves whole rows between the two parts, until the inner one can lie within a row.
    bool align(Division& division, size_t i, const Expr& extent, bool is_ordinary) const {
        const Domain& domain = accesses_[i]->domain;
        IntegerSet cases = domain.reached();
        if (cases.is_empty()) return true;
        for (const Expr& parameter : draft_.parameters) {
            const IntegerSet large = cases & at_most(ordinary_size, parameter);
            if (is_ordinary && !large.is_empty()) cases = large;
        }
        for (const int64_t rows : {0, 1, -1, 2, -2, 3, -3, 4, -4}) {
            const Expr inner = division.inner - (extent * rows);
            if (cases.is_within(overruns(domain, inner, extent))) continue;
            division.inner = inner;
            add_term(division.outer, {}, index_constant(rows));
            return true;
        }
        return false;
    }

    void add_dimension(const std::vector<Division>& divisions, const Expr& extent) {
        object_.extents.insert(object_.extents.end() - 1, extent);
        for (size_t i = 0; i < accesses_.size(); ++i) {
            std::vector<Expr>& coordinates = accesses_[i]->coordinates;
            coordinates.insert(coordinates.end() - 1, divisions[i].inner);
            rests_[i] = divisions[i].outer;
        }
    }

    /// `a[i * 512 + j]` is affine as it is, but the scheduler knows products and stencils by their
    /// coordinates.
    bool split_by_constant() {
        int64_t row = 0;
        for (const Access* access : accesses_) {
            for (const Affine::Term& term : affine(access->coordinates.back()).terms) {
                if (std::abs(term.factor) >= shortest_constant_row &&
                    varies_in(term.atom, access->domain))
                    row = std::gcd(row, term.factor);
            }
        }
        if (row < shortest_constant_row) return false;
        std::vector<Division> divisions(accesses_.size());
        bool moves_within = false;
        for (size_t i = 0; i < accesses_.size(); ++i) {
            Affine inner = affine(accesses_[i]->coordinates.back());
            Affine outer = inner.extract([&](const auto& term) { return term.factor % row == 0; });
            outer.constant = inner.constant / row * row;
            inner.constant -= outer.constant;
            divisions[i] = {inner.expr(), {{{{}, outer.expr() / row}}}};
            moves_within |= varies_in(inner.expr(), accesses_[i]->domain);
            if (!align(divisions[i], i, index_constant(row), true)) return false;
        }
        if (!moves_within) return false;
        add_dimension(divisions, index_constant(row));
        for (size_t i = 0; i < accesses_.size(); ++i)
            accesses_[i]->coordinates.back() = affine_form(rests_[i]);
        return true;
    }

    Draft& draft_;
    Object& object_;
    std::vector<Access*> accesses_;
    /// What is left of each access's outermost subscript.
    std::vector<Polynomial> rests_;
};

}  // namespace

Polynomial polynomial_of(const Expr& index, const Domain& domain, const Syntax& at) {
    Affine plain = affine(index);
    const Affine products =
        plain.extract([](const auto& term) { return !is_quasi_affine(term.atom); });
    Polynomial sum;
    if (plain.expr() != index_constant(0)) add_term(sum, {}, plain.expr());
    for (const auto& [product, factor] : products.terms) {
        if (product->op != Op::Mul) refuse(at, "a subscript is not affine");
        const Polynomial right = polynomial_of(product[1], domain, at);
        for (const Polynomial::Term& one : polynomial_of(product[0], domain, at).terms) {
            for (const Polynomial::Term& other : right.terms) {
                Polynomial::Term a = as_sizes(one, domain);
                const Polynomial::Term b = as_sizes(other, domain);
                if (!is_const(a.coefficient) && !is_const(b.coefficient))
                    refuse(at, "a subscript multiplies the counters of loops");
                a.sizes.insert(a.sizes.end(), b.sizes.begin(), b.sizes.end());
                add_term(sum, a.sizes, a.coefficient * b.coefficient * factor);
            }
        }
    }
    return sum;
}

void find_shapes(Draft& draft) {
    for (Object& object : draft.objects) {
        if (!object.extents.empty()) Shaper(draft, object).run();
    }
}

IntegerSet overruns(const Domain& domain, const Expr& coordinate, const Expr& extent) {
    return domain.where(less(coordinate, 0)) | domain.where(at_most(extent, coordinate));
}

}  // namespace tilewright::core::nests
