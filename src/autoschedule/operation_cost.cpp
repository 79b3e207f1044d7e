#include "autoschedule/operation_cost.h"

#include <cmath>

#include "ir/walk.h"
#include "machine/footprint.h"

namespace tilewright::core {
namespace {

// Cycles for each register.
constexpr double simple_operation = 0.5;
constexpr double multiplication = 0.75;
constexpr double conversion = 1;
constexpr double constant_division = 2;
constexpr double float_division = 8;
constexpr double dense_load = 1;
constexpr double shuffle = 1;
constexpr double dense_store = 1.5;

// Cycles for each element, since x86 does these a lane at a time.
constexpr double gathered_load = 1.5;
constexpr double integer_division = 8;

double registers_per_point(Type type, const Machine& machine) {
    return static_cast<double>(type.bytes()) / machine.vector_bytes;
}

double operation_cycles(const Expr& e, const Machine& machine) {
    const double registers =
        std::max(registers_per_point(e->type, machine), registers_per_point(e[0]->type, machine));
    switch (e->op) {
    case Op::Likely:
    case Op::Tuple:
    case Op::Reinterpret: return 0;
    case Op::Cast: return conversion * registers;
    case Op::Mul: return multiplication * registers;
    case Op::Sqrt: return float_division * registers;
    case Op::Div:
    case Op::Mod:
        if (e->type.is_float()) return float_division * registers;
        return is_const(e[1]) ? constant_division * registers : integer_division;
    default: return simple_operation * registers;
    }
}

}  // namespace

double arithmetic_cycles(const Definition& definition, const Machine& machine) {
    double cycles = 0;
    ExprSet varying(definition.axes.begin(), definition.axes.end());
    const auto add = [&](const Expr& e) {
        if (std::ranges::none_of(e->args, [&](const Expr& arg) { return varying.contains(arg); }))
            return;
        varying.insert(e);
        // Quasi-affine coordinates, and tests on them, leave the inner loop.
        const bool is_coordinate = is_index(e->type) || (e->type.is_bool() && !e->reads_memory);
        if (e->op != Op::Call && !is_coordinate) cycles += operation_cycles(e, machine);
    };
    ExprSet seen;
    for_each_node(definition.value, seen, add);
    if (definition.filter) for_each_node(definition.filter, seen, add);
    return cycles;
}

double load_cycles(const Expr& read, std::span<const Expr> axes, const Machine& machine) {
    if (axes.empty()) return gathered_load;
    const auto moves = [&](const Expr& coordinate) { return uses(coordinate, axes.front()->name); };
    if (std::ranges::none_of(read->args, moves)) return 0;
    const Reach along = footprint_of(read, axes).front();
    const double stride = std::abs(along.scale);
    if (std::any_of(read->args.begin() + 1, read->args.end(), moves) || along.axis != 0 ||
        read[0]->reads_memory || stride > widest_shuffled_stride) {
        return gathered_load;
    }
    const double per_register =
        along.scale == 1 ? dense_load : std::max(stride, 1.0) * (dense_load + shuffle);
    return per_register * registers_per_point(read->type, machine);
}

double store_cycles(Type type, const Machine& machine) {
    return dense_store * registers_per_point(type, machine);
}

}  // namespace tilewright::core
