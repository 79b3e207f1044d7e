#pragma once

#include <gmock/gmock.h>

#include <random>

#include "ir/simplify.h"

namespace tilewright::core {

inline void PrintTo(const Expr& e, std::ostream* out) {
    *out << (e ? to_string(e) : "nothing");
}

/// Starts with the values of the variables, and remembers those of other nodes.
using Values = std::unordered_map<Expr, Scalar>;

/// Uses no simplifier.
inline Scalar evaluate(const Expr& e, Values& values) {
    if (is_const(e)) return e->value();
    if (e->args.empty() || values.contains(e)) return values.at(e);
    if (is_effect(e)) return evaluate(e[0], values);
    std::vector<Scalar> operands;
    operands.reserve(e->args.size());
    for (const Expr& arg : e->args) operands.push_back(evaluate(arg, values));
    return values[e] = apply(e->op, e->type, operands);
}

inline Expr index_variable(std::string_view name, const Range& range = range_of(Int(32))) {
    return variable(Symbol(name), index_type, range);
}

/// The same choices on every run and with every standard library.
class Dice {
public:
    explicit Dice(unsigned seed) : engine_(seed) {}

    int between(int lo, int hi) { return lo + static_cast<int>(engine_() % (hi - lo + 1)); }
    template <typename T>
    T pick(const std::vector<T>& choices) {
        return choices[engine_() % choices.size()];
    }

private:
    std::mt19937 engine_;
};

}  // namespace tilewright::core
