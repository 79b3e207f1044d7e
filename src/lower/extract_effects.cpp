#include "ir/simplify.h"
#include "lower/passes.h"

namespace tilewright::core {
namespace {

/// An effect's message with each `{}` typed, and the operands that fill them as indices.
Print typed_message(const Expr& effect) {
    Print result;
    const std::string& text = effect->name.str();
    for (size_t at = 0; at < text.size(); ++at) {
        result.message += text[at];
        if (text[at] != '{') continue;
        if (text[++at] == '}') {
            const Expr& value = effect[2 + result.values.size()];
            const Type type = value->type;
            const bool is_integer = type.is_int_or_uint();
            result.message += type.is_bool() ? 'b' : type.is_uint() ? 'u' : is_integer ? 'i' : 'f';
            const Expr bits = is_integer ? cast(Int(64), value)
                                         : make(Op::Reinterpret, Int(64), {cast(Float(64), value)});
            result.values.push_back(cast(index_type, bits));
        }
        result.message += text[at];
    }
    return result;
}

class Extractor {
public:
    explicit Extractor(Lowering& lowering) : lowering_(lowering) {
        const StageGraph& graph = lowering.graph;
        for (int id = graph.first_stage(); id < graph.size(); ++id) {
            for (int i = 0; i < graph[id].definitions(); ++i) {
                const Definition& definition = graph[id].definition(i);
                if (!definition.value->has_effects) continue;
                for (const Expr& effect : find_all(definition.value, Op::Require)) {
                    places_.try_emplace(effect->name, definition.where);
                }
            }
        }
    }

    Stmt rewrite(const Stmt& stmt) {
        Block block;
        append(stmt, block.stmts);
        return block.stmts.size() == 1 && stmt.as<Block>() == nullptr ? block.stmts.front() : block;
    }

private:
    /// What a statement defines must stay in its own block.
    void append(const Stmt& stmt, std::vector<Stmt>& stmts) {
        if (const auto* block = stmt.as<Block>()) {
            for (const Stmt& part : block->stmts) {
                part.as<Block>() ? stmts.push_back(rewrite(part)) : append(part, stmts);
            }
            return;
        }
        const bool is_silent = stmt.as<Prefetch>() != nullptr;
        Rewriter strip([&](const Expr& e, std::vector<Expr> args) {
            if (!is_effect(e)) return args == e->args ? e : rebuild(e, std::move(args));
            if (!is_silent) stmts.push_back(perform(with_args(e, args)));
            return args.front();
        });
        const auto without = [&](const Expr& e) { return e->has_effects ? strip(e) : e; };
        const Stmt result = stmt.as<Together>()
                                ? map_exprs(stmt, without)
                                : map_children(map_own_exprs(stmt, without),
                                               std::bind_front(&Extractor::rewrite, this));
        stmts.push_back(result);
    }

    Stmt perform(const Expr& effect) {
        Print print = typed_message(effect);
        if (effect->op == Op::Print) return branch(effect[1], print);
        return lowering_.check(effect[1],
                               {Failure::requirement_failed, "requirement failed: " + print.message,
                                places_[effect->name]},
                               std::move(print.values));
    }

    Lowering& lowering_;
    /// By message, since inlining loses the stage that a requirement was written in.
    std::unordered_map<Symbol, SourceLocation> places_;
};

}  // namespace

bool has_effects(const Stmt& body) {
    bool found = false;
    for_each_stmt(body, [&](const Stmt& stmt) {
        for_each_own_expr(stmt, [&](const Expr& e) { found |= e->has_effects; });
    });
    return found;
}

Stmt extract_effects(const Stmt& body, Lowering& lowering) {
    return has_effects(body) ? Extractor(lowering).rewrite(body) : body;
}

}  // namespace tilewright::core
