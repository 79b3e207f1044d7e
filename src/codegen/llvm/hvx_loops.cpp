#include "codegen/llvm/hvx_loops.h"

#include <llvm/IR/Constants.h>

#include "ir/accumulation.h"
#include "ir/affine.h"
#include "ir/simplify.h"
#include "lower/widths.h"

namespace tilewright::core {

std::vector<Store> vector_stores_of(const For& loop) {
    ExprMap named;
    Rewriter written_out([&](const Expr& e, std::vector<Expr> args) {
        const auto found = named.find(e);
        return found != named.end() ? found->second : with_equal_args(e, std::move(args));
    });
    std::vector<Store> stores;
    bool is_plain = true;
    for_each_stmt(loop.body, [&](const Stmt& stmt) {
        if (const auto* let = stmt.as<Let>(); let && !let->value->reads_memory) {
            is_plain &= named.emplace(let->var, written_out(let->value)).second;
        } else if (const auto* store = stmt.as<Store>(); store && store->target->type.is_vector()) {
            stores.push_back({written_out(store->target), written_out(store->value)});
        } else {
            // The carried loads are a prefetch of their own.
            is_plain &= stmt.as<Block>() != nullptr || stmt.as<Prefetch>() != nullptr;
        }
    });
    return is_plain ? stores : std::vector<Store>();
}

int64_t bytes_advanced(const Expr& access, const For& loop) {
    const Expr& index = access[0];
    if (index->reads_memory) return 0;
    const Expr next = substitution({{loop.var, loop.var + 1}})(index);
    return as_int(next - index).value_or(0) * access->type.bytes();
}

Expr in_first_iteration(const Expr& access, const For& loop) {
    return with_args(access, {substitution({{loop.var, loop.min}})(access[0])});
}

bool may_carry_through_memory(const For& loop) {
    std::vector<Expr> targets;
    std::vector<Expr> evaluated;
    for_each_stmt(loop.body, [&](const Stmt& stmt) {
        const auto* store = stmt.as<Store>();
        if (store == nullptr)
            return for_each_own_expr(stmt, [&](const Expr& e) { evaluated.push_back(e); });
        targets.push_back(store->target);
        evaluated.push_back(store->value);
        std::ranges::copy(store->target->args, std::back_inserter(evaluated));
    });
    const Expr all = evaluated.empty() ? index_constant(0) : tuple(std::move(evaluated));
    return std::ranges::any_of(targets, [&](const Expr& target) {
        const auto is_rival = [&](const Expr& other) {
            return &other != &target && other->name == target->name;
        };
        return reads_array(all, target->name) || std::ranges::any_of(targets, is_rival);
    });
}

void forbid_pipelining(llvm::Instruction& latch) {
    llvm::LLVMContext& context = latch.getContext();
    llvm::Metadata* const hint[] = {
        llvm::MDString::get(context, "llvm.loop.pipeline.disable"),
        llvm::ConstantAsMetadata::get(llvm::ConstantInt::getTrue(context))};
    llvm::MDNode* loop =
        llvm::MDNode::getDistinct(context, {nullptr, llvm::MDNode::get(context, hint)});
    loop->replaceOperandWith(0, loop);
    latch.setMetadata(llvm::LLVMContext::MD_loop, loop);
}

}  // namespace tilewright::core
