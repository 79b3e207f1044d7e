#include <bit>

#include "frontend/c/reader.h"
#include "ir/simplify.h"

namespace tilewright::core::nests {
namespace {

/// With `largest_parameter`, these keep every index far from the ends of 64 bits.
constexpr int64_t largest_factor = int64_t{1} << 20;
constexpr int64_t largest_constant = int64_t{1} << 40;

Index joined(const Expr& value, std::initializer_list<const Index*> sources) {
    Index result{value};
    for (const Index* source : sources)
        result.fits.insert(result.fits.end(), source->fits.begin(), source->fits.end());
    return result;
}

bool is_moderate(const Expr& e) {
    const Affine form = affine(e);
    const auto is_large = [](const Affine::Term& term) {
        // An iterator has no range of its own, and the stride of a flat array may be large.
        const bool is_unbounded = term.atom->range.hi == INT64_MAX;
        return std::abs(term.factor) > (is_unbounded ? largest_factor << 10 : largest_factor);
    };
    return Range{-largest_constant, largest_constant}.contains({form.constant, form.constant}) &&
           std::ranges::none_of(form.terms, is_large);
}

}  // namespace

Expr negation(const Expr& condition) {
    const std::vector<Expr>& sides = condition->args;
    if (condition->op == Op::Not) return sides[0];
    if (sides.size() == 2 && is_index(sides[0]->type)) {
        if (condition->op == Op::Lt) return at_most(sides[1], sides[0]);
        if (condition->op == Op::Le) return less(sides[1], sides[0]);
        return build(condition->op == Op::Eq ? Op::Ne : Op::Eq, Bool(), sides);
    }
    return build(Op::Not, Bool(), {condition});
}

Domain Reader::narrowed(const Expr& condition) const {
    return {domain_.points & condition, domain_.iterators};
}

Expr Reader::assume(const Index& index) {
    draft_.fits.insert(draft_.fits.end(), index.fits.begin(), index.fits.end());
    return index.value;
}

Index Reader::exact(Index index, const Syntax& e) const {
    const Type type = e.type.number;
    if (is_const(index.value)) {
        const Wide wrapped = Scalar::of_int(type, *as_int(index.value)).as_int();
        if (wrapped > largest_constant) refuse(e, "the constant {} is too large", quoted(e));
        index.value = int_constant(index_type, wrapped);
    } else if (!range_of(type).contains(index.value->range)) {
        index.fits.push_back({index.value, range_of(type), domain_, &e});
    }
    return index;
}

Index Reader::index(const Syntax& e) {
    if (!e.type.is_integer()) refuse(e, "{} is not an integer", quoted(e));
    try {
        Index result = structured_index(e);
        if (!is_moderate(result.value)) refuse(e, "{} has too large a constant", quoted(e));
        return result;
    } catch (const Refusal&) {
        if (!is_invariant(e) ||
            !has_part(e, [](const Syntax& part) { return part.kind == Syntax::name; }))
            throw;
    }
    return {invariant(e, true)};
}

Index Reader::affine_index(const Syntax& e) {
    const Index result = index(e);
    if (is_quasi_affine(result.value)) return exact(result, e);
    if (!is_invariant(e)) refuse(e, "{} multiplies variables", quoted(e));
    return {invariant(e, true)};
}

std::optional<Index> Reader::try_index(const Syntax& e) {
    try {
        Index result = index(e);
        if (!is_quasi_affine(result.value) && is_invariant(e)) return Index{invariant(e, true)};
        return result;
    } catch (const Refusal&) {
        return std::nullopt;
    }
}

Index Reader::structured_index(const Syntax& e) {
    switch (e.kind) {
    case Syntax::literal: {
        // The nearer to 0 of the two readings of its bits.
        const Type as_signed = Int(std::max(e.type.number.bits(), 8));
        return {int_constant(index_type, Scalar::of_int(as_signed, e.value.as_int()).as_int())};
    }
    case Syntax::name:
        if (const auto known = bindings_.indices.find(e.variable); known != bindings_.indices.end())
            return known->second;
        if (e.type.is_volatile) refuse(e, "{} is volatile", quoted(e));
        if (is_invariant(e)) return {invariant(e, true)};
        refuse(e, "a bound or a subscript uses {}, whose value is not affine", quoted(e));
    case Syntax::conversion:
        if (e.type.number.is_bool() && !e[0].type.number.is_bool()) break;
        if (e[0].type.is_integer() && e[0].type.number.bits() < e.type.number.bits())
            return exact(index(e[0]), e[0]);
        return index(e[0]);
    case Syntax::unary: {
        if (e.text == "!") break;
        if (e.text != "-" && e.text != "+" && e.text != "~")
            refuse(e, "a bound or a subscript depends on the data {}", quoted(e));
        Index operand = index(e[0]);
        if (e.text != "+") operand.value = (e.text == "-" ? 0 : -1) - operand.value;
        return operand;
    }
    case Syntax::binary:
        if (e.text == "&&" || e.text == "||" || comparison(e.text, truth(true), truth(true))) break;
        return index_operation(e);
    case Syntax::ternary: {
        const Index test = condition(e[0]);
        const auto side = [&](size_t i, const Expr& holds) {
            const Scoped within(domain_, narrowed(holds));
            return affine_index(e[i]);
        };
        const Index a = side(1, test.value);
        const Index b = side(2, negation(test.value));
        return joined(select(test.value, a.value, b.value), {&test, &a, &b});
    }
    case Syntax::subscript:
    case Syntax::member: refuse(e, "a bound or a subscript depends on the data {}", quoted(e));
    case Syntax::call:
        if (e.is_external && (e.text == "abs" || e.text == "labs") && e.parts.size() == 1) {
            const Index operand = affine_index(e[0]);
            return joined(max(operand.value, 0 - operand.value), {&operand});
        }
        refuse(e, "a bound or a subscript calls `{}`", e.text);
    case Syntax::other: refuse(e, "it has {}", e.text);
    default: refuse(e, "a bound or a subscript has a side effect");
    }
    const Index test = condition(e.kind == Syntax::conversion ? e[0] : e);
    return joined(select(test.value, 1, 0), {&test});
}

Index Reader::index_operation(const Syntax& e) {
    const std::string& op = e.text;
    if (op == "+" || op == "-" || op == "*") {
        const Index a = index(e[0]);
        const Index b = index(e[1]);
        if (op != "*") return joined(op == "+" ? a.value + b.value : a.value - b.value, {&a, &b});
        const auto is_large = [](const Expr& v) {
            return std::abs(as_int(v).value_or(0)) > INT32_MAX;
        };
        const bool may_overflow = is_large(a.value) || is_large(b.value) ||
                                  std::abs(affine(a.value).constant) > INT32_MAX ||
                                  std::abs(affine(b.value).constant) > INT32_MAX;
        if (may_overflow) refuse(e, "{} has too large a constant", quoted(e));
        return joined(a.value * b.value, {&a, &b});
    }
    const Index right = affine_index(e[1]);
    const int64_t amount = as_int(right.value).value_or(-1);
    if ((op == "/" || op == "%") && amount > 0) {
        const Index dividend = affine_index(e[0]);
        Index result = quotient(e, dividend, amount);
        if (op == "%") {
            const bool is_floor = result.value == dividend.value / amount;
            result.value =
                is_floor ? dividend.value % amount : dividend.value - (result.value * amount);
        }
        return result;
    }
    if ((op == "<<" || op == ">>") && amount >= 0 && amount <= 30) {
        const Index a = op == "<<" ? index(e[0]) : affine_index(e[0]);
        const int64_t scale = int64_t{1} << amount;
        return joined(op == "<<" ? a.value * scale : a.value / scale, {&a});
    }
    if (op == "&" && is_const(right.value)) {
        const Index a = affine_index(e[0]);
        if (amount >= 0 && std::has_single_bit(static_cast<uint64_t>(amount + 1)))
            return joined(a.value % (amount + 1), {&a});
        if (amount < 0 && std::has_single_bit(static_cast<uint64_t>(-amount)))
            return joined((a.value / -amount) * -amount, {&a});
    }
    refuse(e, "{} is not affine", quoted(e));
}

/// C rounds towards 0.
Index Reader::quotient(const Syntax& e, const Index& dividend, int64_t divisor) {
    const Expr& a = dividend.value;
    Index result = joined(a / divisor, {&dividend});
    if (e.type.number.is_uint() || (domain_.points & less(a, 0)).is_empty()) return result;
    const auto moves = [&](const Expr& iterator) { return uses(a, iterator->name); };
    if (is_const(a) || std::ranges::any_of(domain_.iterators, moves)) {
        result.value = select(less(a, 0), (a + (divisor - 1)) / divisor, result.value);
    } else {
        // A size is seldom negative, and both cases would double every set.
        result.fits.push_back({a, {0, INT64_MAX}, domain_, &e[0]});
    }
    return result;
}

Index Reader::condition(const Syntax& e) {
    try {
        return structured_condition(e);
    } catch (const Refusal&) {
        if (!is_invariant(e)) throw;
    }
    return {less(0, invariant(e, true, true))};
}

Index Reader::structured_condition(const Syntax& e) {
    if (e.is(Syntax::unary, "!")) {
        const Index operand = condition(e[0]);
        return joined(negation(operand.value), {&operand});
    }
    if (e.is(Syntax::binary, "&&") || e.is(Syntax::binary, "||")) {
        const bool is_and = e.text == "&&";
        const Index a = condition(e[0]);
        const Scoped within(domain_, narrowed(is_and ? a.value : negation(a.value)));
        const Index b = condition(e[1]);
        return joined(build(is_and ? Op::And : Op::Or, Bool(), {a.value, b.value}), {&a, &b});
    }
    const bool compares = e.kind == Syntax::binary && comparison(e.text, truth(true), truth(true));
    const Index a = affine_index(compares ? e[0] : e);
    const Index b = compares ? affine_index(e[1]) : Index{index_constant(0)};
    return joined(comparison(compares ? e.text : "!=", a.value, b.value), {&a, &b});
}

std::optional<Index> Reader::try_condition(const Syntax& e) {
    try {
        return condition(e);
    } catch (const Refusal&) {
        return std::nullopt;
    }
}

}  // namespace tilewright::core::nests
