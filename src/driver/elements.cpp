#include "driver/elements.h"

#include <algorithm>
#include <cmath>

namespace tilewright::core {

bool may_regroup_floats(const Program& program, const Directives& directives) {
    return std::ranges::any_of(directives, [&](const Directive& directive) {
        const auto stage = std::ranges::find(program.stages, directive.stage, &Stage::name);
        if (stage == program.stages.end() || directive.definition == 0) return false;
        const Action& action = directive.action;
        return std::ranges::any_of(stage->types(), &Type::is_float) &&
               (std::holds_alternative<RFactor>(action) || std::holds_alternative<Atomic>(action) ||
                std::holds_alternative<Reorder>(action));
    });
}

bool is_within_rounding(Type type, const tw_buffer& actual, const tw_buffer& expected,
                        std::optional<Type> precision) {
    if (!type.is_float()) return false;
    double largest = 0;
    double error = 0;
    bool specials_agree = true;
    for_each_pair(actual, expected, [&](const uint8_t* first, const uint8_t* second) {
        const double a = Scalar::load(type, first).as_double();
        const double b = Scalar::load(type, second).as_double();
        if (std::isfinite(a) && std::isfinite(b)) {
            largest = std::max(largest, std::abs(b));
            error = std::max(error, std::abs(a - b));
        } else {
            specials_agree &= a == b || (std::isnan(a) && std::isnan(b));
        }
    });
    const int bits = std::min(fraction_bits(type), fraction_bits(precision.value_or(type)));
    return specials_agree && error <= largest * std::exp2(-0.5 * bits);
}

}  // namespace tilewright::core
