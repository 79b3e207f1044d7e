#include "ir/primitive.h"

namespace tilewright::core {
namespace {

constexpr const char* primitive_names[] = {
    "saturate",          "saturating_add",  "saturating_sub", "rounded_mean",
    "high_product",      "rounded_product", "truncate",       "round",
    "adjacent_products", "sum_of_products", "lane_span",      "dot_product",
    "shifting_narrow",   "rounding_narrow", "distance",       "widening_product",
};

/// A node like `model`, which has no operands yet.
Expr modelled_on(Node model, std::vector<Expr> args) {
    return with_args(Expr(std::make_shared<const Node>(std::move(model))), std::move(args));
}

}  // namespace

Expr primitive(Primitive kind, Type type, std::vector<Expr> args, const Range& range) {
    const auto number = static_cast<uint64_t>(kind);
    return modelled_on({Op::Math, type, {}, Symbol(primitive_names[number]), number + 1, {}, range},
                       std::move(args));
}

std::optional<Primitive> primitive_of(const Expr& e) {
    if (e->op != Op::Math || e->bits == 0) return std::nullopt;
    return static_cast<Primitive>(e->bits - 1);
}

Expr with_range(const Expr& read, const Range& range) {
    if (read->args.empty()) return read;
    return modelled_on({read->op, read->type, {}, read->name, read->bits, {}, range}, read->args);
}

}  // namespace tilewright::core
