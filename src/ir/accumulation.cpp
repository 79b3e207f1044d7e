#include "ir/accumulation.h"

#include <cmath>

#include "ir/walk.h"

namespace tilewright::core {

bool reads_array(const Expr& e, Symbol array) {
    if ((e->names_read & name_bit(array)) == 0) return false;
    bool found = false;
    for_each_node(e, [&](const Expr& part) { found |= part->name == array && part->reads_memory; });
    return found;
}

std::optional<Accumulation> as_accumulation(const Expr& element, const Expr& value) {
    const auto with = [&](Op op, const Expr& term) {
        return reads_array(term, element->name) ? std::nullopt
                                                : std::optional<Accumulation>({op, term});
    };
    switch (value->op) {
    case Op::Fma:
        if (value[2] != element) return std::nullopt;
        return with(Op::Add, make(Op::Mul, value->type, {value[0], value[1]}));
    case Op::Add:
    case Op::Mul:
    case Op::Min:
    case Op::Max:
    case Op::And:
    case Op::Or:
    case Op::Xor:
        if (value[1] == element) return with(value->op, value[0]);
        [[fallthrough]];
    case Op::Sub: return value[0] == element ? with(value->op, value[1]) : std::nullopt;
    default: return std::nullopt;
    }
}

Expr identity_element(Op op, Type type) {
    const bool is_float = type.is_float();
    switch (op) {
    // Adding +0 would turn a sum of -0 into +0.
    case Op::Add: return is_float ? float_constant(type, -0.0) : int_constant(type, 0);
    case Op::Mul: return int_constant(type, 1);
    case Op::And: return int_constant(type, -1);
    case Op::Min:
        return is_float ? float_constant(type, HUGE_VAL) : int_constant(type, range_of(type).hi);
    case Op::Max:
        return is_float ? float_constant(type, -HUGE_VAL) : int_constant(type, range_of(type).lo);
    default: return int_constant(type, 0);
    }
}

}  // namespace tilewright::core
