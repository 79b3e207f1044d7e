#include "program/maths.h"

#include "program/maths_functions.h"
#include "support/error.h"

namespace tilewright::core {

Expr expand_math(const Expr& call, bool fuse) {
    using maths::Term;
    static constexpr std::pair<std::string_view, Term (*)(const Term&)> unary[] = {
        {"exp", maths::exp},           {"log", maths::log},           {"sin", maths::sin},
        {"cos", maths::cos},           {"tan", maths::tan},           {"asin", maths::asin},
        {"acos", maths::acos},         {"atan", maths::atan},         {"sinh", maths::sinh},
        {"cosh", maths::cosh},         {"tanh", maths::tanh},         {"asinh", maths::asinh},
        {"acosh", maths::acosh},       {"atanh", maths::atanh},       {"erf", maths::erf},
        {"fast_exp", maths::fast_exp}, {"fast_log", maths::fast_log}, {"fast_sin", maths::fast_sin},
        {"fast_cos", maths::fast_cos},
    };
    const std::string& name = call->name.str();
    const Term first{call[0], fuse};
    if (name == "pow") return maths::pow(first, {call[1], fuse}).expr;
    if (name == "fast_pow") return maths::fast_pow(first, {call[1], fuse}).expr;
    if (name == "atan2") return maths::atan2(first, {call[1], fuse}).expr;
    for (const auto& [known, function] : unary) {
        if (name == known) return function(first).expr;
    }
    bug(fmt::format("`{}` has no polynomial", name));
}

}  // namespace tilewright::core
