#include "ir/accumulation.h"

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

}  // namespace tilewright::core
