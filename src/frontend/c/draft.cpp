#include "frontend/c/draft.h"

#include "ir/simplify.h"

namespace tilewright::core::nests {

Expr Draft::add_value(std::string_view hint, Type type, const std::string& text) {
    const Symbol name = names.fresh(identifier_for(hint));
    values[name] = text;
    return variable(name, type);
}

Expr Draft::add_parameter(std::string_view hint, Type type, const std::string& text) {
    const Range range = type.bits() < 64
                            ? range_of(type)
                            : Range{type.is_uint() ? 0 : -largest_parameter, largest_parameter};
    return parameters.emplace_back(variable(add_value(hint, type, text)->name, index_type, range));
}

IntegerSet Draft::known() const {
    IntegerSet all;
    for (const Expr& parameter : parameters) {
        // The simplifier knows these already.
        const Expr lo = int_constant(index_type, parameter->range.lo);
        const Expr hi = int_constant(index_type, parameter->range.hi);
        all = all & make(Op::Le, Bool(), {lo, parameter}) & make(Op::Le, Bool(), {parameter, hi});
    }
    return all;
}

IntegerSet Draft::violations(const Fit& fit) {
    // Whatever the parameters, no index comes near the ends of 64 bits.
    const auto beyond = [&](Wide end, bool is_upper) {
        if (end >= INT64_MAX || end <= INT64_MIN) return IntegerSet(truth(false));
        const Expr limit = int_constant(index_type, end);
        return fit.domain.where(is_upper ? less(limit, fit.value) : less(fit.value, limit));
    };
    return beyond(fit.range.lo, false) | beyond(fit.range.hi, true);
}

}  // namespace tilewright::core::nests
