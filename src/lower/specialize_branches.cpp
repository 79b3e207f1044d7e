#include "ir/simplify.h"
#include "lower/assumptions.h"
#include "lower/passes.h"

namespace tilewright::core {
namespace {

/// Loops and regions count in indices, so a test without them is of parameters and shapes.
bool is_users_test(const Expr& condition) {
    bool plain = !condition->reads_memory;
    for_each_node(condition, [&](const Expr& e) { plain &= !is_index(e->type); });
    return plain;
}

Stmt with_facts(const Stmt& stmt, ExprMap facts) {
    Rewriter rewrite = given(std::move(facts));
    return map_exprs(stmt, std::ref(rewrite));
}

Stmt specialize(const Stmt& stmt) {
    const auto* test = stmt.as<If>();
    if (test == nullptr || !is_users_test(test->condition)) return map_children(stmt, specialize);
    const auto side = [&](const Stmt& body, bool outcome) {
        ExprMap facts;
        assume(test->condition, outcome, facts);
        return specialize(with_facts(body, std::move(facts)));
    };
    return If{test->condition, side(test->then, true), side(test->otherwise, false)};
}

}  // namespace

Stmt specialize_branches(const Stmt& body, Lowering& lowering) {
    if (!lowering.has_specializations) return body;
    ExprMap strides;
    for (size_t i = 0; i < lowering.program.buffers.size(); ++i) {
        const ExternalBuffer& buffer = lowering.program.buffers[i];
        for (int d = 0; d < buffer.array->rank(); ++d) {
            if (const std::optional<int> stride = lowering.options.known_stride(i, d))
                strides[input_shape(Op::InputStride, buffer.name, d)] =
                    int_constant(Int(32), *stride);
        }
    }
    return specialize(with_facts(body, std::move(strides)));
}

}  // namespace tilewright::core
