#include "frontend/c/reader.h"
#include "ir/simplify.h"

namespace tilewright::core::nests {
namespace {

const Syntax& unconverted(const Syntax& e) {
    const Syntax* inner = &e;
    while (inner->kind == Syntax::conversion) inner = &(*inner)[0];
    return *inner;
}

void add_conjuncts(const Expr& condition, std::vector<Expr>& conjuncts) {
    if (condition->op != Op::And) return conjuncts.push_back(condition);
    for (const Expr& side : condition->args) add_conjuncts(side, conjuncts);
}

}  // namespace

Reader::Header Reader::header_of(const Syntax& s) {
    const Syntax& next = s[2];
    if (s[1].kind == Syntax::nothing) refuse(s, "the loop has no condition");
    Header header;
    if (next.kind == Syntax::nothing && s[1].kind == Syntax::binary) {
        const Syntax& left = unconverted(s[1][0]);
        if (left.is(Syntax::step, "--") && left.is_postfix) header = {left[0].variable, -1, true};
    } else if (next.kind == Syntax::step) {
        header = {next[0].variable, next.text == "++" ? 1 : -1};
    } else if (const Variable* counter = assigned_variable(next);
               counter != nullptr && counter->type.is_integer()) {
        const Expr before = variable(Symbol("#counter"), index_type, {0, 127});
        const Scoped apart(bindings_, bindings_);
        bindings_.indices[counter] = {before};
        const Expr operand = index(next[1]).value;
        const Expr change = next.text == "="    ? operand - before
                            : next.text == "+=" ? operand
                            : next.text == "-=" ? 0 - operand
                                                : before;
        if (!is_const(change)) refuse(next, "the step of `{}` is not a constant", counter->name);
        const Type as_signed = Int(std::max(counter->type.number.bits(), 8));
        header = {counter, *as_int(cast(as_signed, change))};
    }
    if (header.counter == nullptr || !header.counter->type.is_integer() ||
        header.counter->type.number.is_bool() || header.stride == 0)
        refuse(s, "the loop does not step one integer by a constant");
    if (header.counter->type.is_volatile) refuse(s, "`{}` is volatile", header.counter->name);
    if (counters_.contains(header.counter))
        refuse(s, "an outer loop counts with `{}` too", header.counter->name);
    return header;
}

/// What in `holds` does not depend on `var` goes to `guard`.
Expr Reader::last_iteration(const Syntax& test, const Expr& var, const Expr& first, Index& holds,
                            Expr& guard) {
    std::vector<Expr> conjuncts;
    add_conjuncts(holds.value, conjuncts);
    Expr last;
    for (const Expr& conjunct : conjuncts) {
        if (!uses(conjunct, var->name)) {
            guard = all_of({guard, conjunct});
            continue;
        }
        const Op op = conjunct->op;
        if (op != Op::Lt && op != Op::Le && op != Op::Ne)
            refuse(test, "the condition {} is not a bound", quoted(test));
        Affine rest = difference(conjunct[0], conjunct[1]);
        const Affine own = rest.extract([&](const auto& term) { return term.atom == var; });
        int64_t factor = own.terms.empty() ? 0 : own.terms[0].factor;
        if (op == Op::Ne && factor < 0) {
            factor = -factor;
            rest = rest.scaled(-1);
        }
        if (factor <= 0 || uses(rest.expr(), var->name))
            refuse(test, "the condition {} does not bound the loop in its direction", quoted(test));
        const Expr end = ((op == Op::Le ? 0 : -1) - rest.expr()) / factor;
        if (op == Op::Ne) {
            // The counter must meet the end, and not start beyond it or step over it.
            holds.fits.push_back(
                {0 - rest.expr() - (first * factor), {0, INT64_MAX}, domain_, &test});
            holds.fits.push_back({rest.expr() % factor, {0, 0}, domain_, &test});
        }
        last = last ? min(last, end) : end;
    }
    if (!last && guard != truth(false))
        refuse(test, "the condition {} does not end the loop", quoted(test));
    return last ? last : first - 1;
}

Stmt Reader::loop(const Syntax& s) {
    if (doubt_ > 0) refuse(s, "whether the loop runs depends on data");
    const Stmt start = statement(s[0]);
    const Bindings at_start = bindings_;
    const std::set<const Variable*> changed = changed_variables(std::span(s.parts).subspan(1));
    forget(changed);
    const Header header = header_of(s);
    const Variable& counter = *header.counter;
    const auto given = at_start.indices.find(&counter);
    if (given == at_start.indices.end()) {
        // Reading its first value again gives the reason.
        for_each_part(s[0], [&](const Syntax& e) {
            if (e.kind == Syntax::definition && !e.parts.empty()) index(e[0]);
            if (e.is(Syntax::assignment, "=")) index(e[1]);
        });
    }
    if (given == at_start.indices.end() || !is_quasi_affine(given->second.value))
        refuse(s, "the loop does not give `{}` an affine first value", counter.name);
    const Expr initial = assume(given->second);

    const Expr var = variable(draft_.names.fresh(identifier_for(counter.name)), index_type);
    const bool is_unit = std::abs(header.stride) == 1;
    const Expr first = is_unit ? initial * header.stride : index_constant(0);
    const auto counter_at = [&](const Expr& iteration) {
        return initial + ((iteration - first) * header.stride);
    };
    Domain inner = narrowed(at_most(first, var));
    inner.iterators.push_back(var);

    const Syntax* test = &s[1];
    if (header.steps_in_test) {
        Syntax& plain = draft_.rewritten.emplace_back(s[1]);
        Syntax* step = plain.parts.data();
        while (step->kind == Syntax::conversion) step = step->parts.data();
        *step = Syntax((*step)[0]);
        test = &plain;
    }
    bindings_.indices[&counter] = {counter_at(var)};
    Expr guard = truth(true);
    Expr last;
    {
        const Scoped within(domain_, inner);
        Index holds = condition(*test);
        last = last_iteration(*test, var, first, holds, guard);
        // The test is also made once after the last iteration.
        const Expr tested =
            build(Op::Or, Bool(), {equal(var, first), all_of({guard, at_most(var, last + 1)})});
        for (Fit& fit : holds.fits) fit.domain.points = fit.domain.points & tested;
        assume(holds);
    }
    const Expr early = index_constant(header.steps_in_test ? 1 : 0);
    Stmt body;
    {
        inner.points = inner.points & guard & at_most(var, last);
        const Scoped within(domain_, inner);
        const Scoped same(counters_, counters_);
        counters_.insert(&counter);
        bindings_.indices[&counter] = {counter_at(var + early)};
        body = statement(s[3], true);
    }
    forget(changed);
    const Expr final = counter_at(select(guard, max(first, last + 1), first) + early);
    Block result;
    // The counter's first value is overwritten by its last, and is not read in between.
    const auto* only = start.as<Store>();
    if (start &&
        (only == nullptr || draft_.accesses[only->target->bits].object->variable != &counter))
        result.stmts.push_back(start);
    if (body) result.stmts.push_back(branch(guard, For{var, first, last, body}));
    result.stmts.push_back(store(s, {&object_for(counter, s)}, final));
    bindings_.indices[&counter] = {final};
    return result;
}

}  // namespace tilewright::core::nests
