#include "codegen/llvm/hvx_alignment.h"

#include <bit>

#include "codegen/llvm/hvx_registers.h"
#include "ir/simplify.h"

namespace tilewright::core {

HvxAlignment::HvxAlignment(const Stmt& body) {
    for_each_stmt(body, [&](const Stmt& stmt) {
        if (const auto* allocate = stmt.as<Allocate>()) allocated_.insert(allocate->name);
        if (const auto* let = stmt.as<Let>()) values_.emplace(let->var, let->value);
        if (const auto* loop = stmt.as<For>()) values_.emplace(loop->var, index_constant(1));
    });
}

bool HvxAlignment::is_aligned(const Expr& load, int64_t distance) const {
    if (load->op != Op::Load || !allocated_.contains(load->name)) return false;
    Affine bytes = affine(load[0]).scaled(load->type.bytes());
    bytes.constant += distance;
    return zeros_of(bytes.expr()) >= std::countr_zero(unsigned{hvx_bytes});
}

int HvxAlignment::zeros_of(const Expr& e, int depth) const {
    constexpr int plenty = 16;
    constexpr int deepest = 12;
    if (const std::optional<int64_t> value = as_int(e))
        return std::min(std::countr_zero(static_cast<uint64_t>(*value)), plenty);
    if (depth == deepest || !is_index(e->type)) return 0;
    const auto of = [&](const Expr& part) { return zeros_of(part, depth + 1); };
    switch (e->op) {
    case Op::Mul: return of(e[0]) + of(e[1]);
    case Op::Add:
    case Op::Sub:
    case Op::Min:
    case Op::Max: return std::min(of(e[0]), of(e[1]));
    case Op::Select: return std::min(of(e[1]), of(e[2]));
    case Op::Var: {
        // Copies of a statement define one variable several times.
        const auto [first, end] = values_.equal_range(e);
        int zeros = first == end ? 0 : plenty;
        for (auto one = first; one != end; ++one) zeros = std::min(zeros, of(one->second));
        return zeros;
    }
    default: return 0;
    }
}

}  // namespace tilewright::core
