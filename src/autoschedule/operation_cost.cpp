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
/// Half of a stencil's loads cross a cache line.
constexpr double dense_load = 1.25;
constexpr double shuffle = 1;
constexpr double dense_store = 1.5;

constexpr double transposed_load = 5;
/// With the loads of its piece of the table, and the blend that follows.
constexpr double table_permute = 1.5;
constexpr double blend = 0.5;

// Cycles for each element.
constexpr double scalar_load = 0.4;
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
    case Op::Fma:
    case Op::Mul: return multiplication * registers;
    case Op::Sqrt: return float_division * registers;
    case Op::Div:
    case Op::Mod:
        if (e->type.is_float()) return float_division * registers;
        return is_const(e[1]) ? constant_division * registers : integer_division;
    default: return simple_operation * registers;
    }
}

/// How far a coordinate moves with a step of `var`, if that is regular.
std::optional<double> rate(const Expr& coordinate, const Expr& var) {
    if (coordinate->reads_memory) return std::nullopt;
    const Reach reach = footprint_of(element(Int(32), {}, 0, {coordinate}), {&var, 1}).front();
    return reach.axis ? std::optional(reach.scale) : std::nullopt;
}

/// Cycles for a register of elements that are `stride` apart.
double strided_load(double stride) {
    return stride == 1 ? dense_load : std::max(std::abs(stride), 1.0) * (dense_load + shuffle);
}

class LoadPricer {
public:
    LoadPricer(const Expr& read, const Expr& lane, const ArrayShape& source, const Machine& machine)
        : read_(read),
          lane_(lane),
          source_(source),
          machine_(machine),
          registers_(registers_per_point(read->type, machine)) {
        for (size_t d = 0; d < read->args.size(); ++d) {
            if (uses(read[d], lane->name)) (read[d]->reads_memory ? keys_ : moving_).push_back(d);
        }
    }

    LoadPrice price(std::span<const Expr> unrollable) const {
        if (moving_.empty() && keys_.empty()) return {};
        const auto pace = moving_.empty() ? 0.0 : rate(read_[moving_.front()], lane_);
        if (moving_.size() > 1 || !pace) return {gathered_load};
        if (!keys_.empty()) return lookup(*pace);
        const double stride = *pace * source_.strides[moving_.front()];
        if (std::abs(stride) <= widest_shuffled_stride) return {strided_load(stride) * registers_};
        const size_t dense = std::ranges::find(source_.strides, 1) - source_.strides.begin();
        for (const Expr& var : dense < read_->args.size() ? unrollable : std::span<const Expr>()) {
            const auto has_var = [&](const Expr& place) { return uses(place, var->name); };
            if (var != lane_ && std::ranges::count_if(read_->args, has_var) == 1 &&
                std::abs(rate(read_[dense], var).value_or(0)) == 1)
                return {transposed_load_cycles(read_->type, machine_), var};
        }
        return {gathered_load};
    }

private:
    LoadPrice lookup(double pace) const {
        const int bytes = read_->type.bytes();
        const double lanes = 1 / registers_;
        double choices = 1;
        for (const size_t d : keys_) choices *= source_.extents[d];
        const double window = choices * std::max(std::ceil(std::abs(pace) * lanes), 1.0);
        const bool fits = window <= machine_.largest_table(bytes);
        if (!source_.is_internal) return {gathered_load, {}, fits};
        if (fits && source_.strides[keys_.front()] == 1) {
            return {std::ceil(window / machine_.permuted_entries(bytes)) * table_permute *
                    registers_};
        }
        if (keys_.size() > 1 || choices > lanes || moving_.empty()) return {gathered_load};
        const double row = strided_load(pace * source_.strides[moving_.front()]);
        return {std::min(gathered_load, choices * (row + blend) * registers_)};
    }

    const Expr& read_;
    const Expr& lane_;
    const ArrayShape& source_;
    const Machine& machine_;
    double registers_;
    /// The dimensions that differ between lanes: by data, and by position.
    std::vector<size_t> keys_;
    std::vector<size_t> moving_;
};

}  // namespace

Arithmetic arithmetic_cycles(const Definition& definition, const Machine& machine) {
    Arithmetic cycles;
    std::unordered_map<Expr, uint64_t> axes_of;
    for (size_t i = 0; i < definition.axes.size(); ++i)
        axes_of[definition.axes[i]] = uint64_t{1} << (i % 64);
    const auto add = [&](const Expr& e) {
        uint64_t axes = 0;
        for (const Expr& arg : e->args) {
            if (const auto found = axes_of.find(arg); found != axes_of.end()) axes |= found->second;
        }
        if (axes == 0) return;
        axes_of[e] = axes;
        // Quasi-affine coordinates, and tests on them, leave the inner loop.
        const bool is_coordinate = is_index(e->type) || (e->type.is_bool() && !e->reads_memory);
        if (e->op != Op::Call && !is_coordinate) cycles[axes] += operation_cycles(e, machine);
    };
    ExprSet seen;
    for_each_node(definition.value, seen, add);
    if (definition.filter) for_each_node(definition.filter, seen, add);
    for (const Expr& place : definition.coordinates) for_each_node(place, seen, add);
    return cycles;
}

double scalar_penalty(const Machine& machine) {
    // A core issues about three scalar operations for every two on vectors.
    return std::max(1.0, machine.vector_bytes * 0.65 / 4);
}

ArrayShape dense_along(std::vector<double> extents, std::optional<int> dimension) {
    ArrayShape shape{std::move(extents), {}, true};
    shape.strides.assign(shape.extents.size(), INFINITY);
    if (dimension) shape.strides[*dimension] = 1;
    return shape;
}

LoadPrice price_load(const Expr& read, const Expr& lane, std::span<const Expr> unrollable,
                     const ArrayShape& source, const Machine& machine) {
    return lane ? LoadPricer(read, lane, source, machine).price(unrollable)
                : LoadPrice{scalar_load};
}

double store_cycles(Type type, const Machine& machine) {
    return dense_store * registers_per_point(type, machine);
}

double transposed_load_cycles(Type type, const Machine& machine) {
    return transposed_load * std::max(type.bytes(), 4) / machine.vector_bytes;
}

}  // namespace tilewright::core
