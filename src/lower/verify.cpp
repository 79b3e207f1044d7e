#include "lower/verify.h"

#include "ir/primitive.h"
#include "ir/walk.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

bool is_scalar_index(const Expr& e) {
    return e->type == index_type;
}

bool is_well_typed(const Expr& e) {
    const auto all_have = [&](Type type, size_t first = 0) {
        return std::all_of(e->args.begin() + first, e->args.end(),
                           [&](const Expr& arg) { return arg->type == type; });
    };
    switch (e->op) {
    case Op::Math: return primitive_of(e).has_value();
    case Op::Tuple:
    case Op::Undef: return false;
    case Op::Require:
    case Op::Print: return e[0]->type == e->type && e[1]->type == Bool();
    case Op::Call:
    case Op::Load: return all_have(index_type);
    case Op::Gather:
        return is_scalar_index(e[0]) && e[1]->type == index_type.with_lanes(e->type.lanes());
    case Op::MaskedLoad: return is_scalar_index(e[0]) && e[1]->type == Bool(e->type.lanes());
    case Op::Broadcast: return all_have(e->type.element_of());
    case Op::Shuffle: return all_have(e->type.with_lanes(e[0]->type.lanes()));
    case Op::Cast: return e[0]->type.lanes() == e->type.lanes();
    case Op::Reinterpret:
    case Op::Abs: return all_have(e->type.with_code(e[0]->type.code()));
    case Op::Shl:
    case Op::Shr: return e[0]->type == e->type && all_have(e->type.with_code(e[1]->type.code()), 1);
    case Op::Eq:
    case Op::Ne:
    case Op::Lt:
    case Op::Le: return e->type == Bool(e[0]->type.lanes()) && all_have(e[0]->type);
    case Op::Select: return e[0]->type == Bool(e->type.lanes()) && all_have(e->type, 1);
    default: return all_have(e->type);
    }
}

class Verifier {
public:
    Verifier(const LoopProgram& program, Form form, std::string_view pass)
        : form_(form), pass_(pass) {
        for (const Expr& parameter : program.parameters) define(parameter);
        for (const KeptArrays& kept : program.kept) define(kept.is_stale);
        for (const ExternalBuffer& buffer : program.buffers) buffers_.insert(buffer.name);
    }

    void check(const Stmt& stmt) {
        ExprSet seen;
        for_each_own_expr(stmt, [&](const Expr& e) {
            for_each_node(e, seen, [&](const Expr& node) { check(node); });
        });
        check_form(stmt);
        if (const auto* let = stmt.as<Let>()) return define(let->var);
        if (const auto* realize = stmt.as<Realize>()) buffers_.insert(realize->stage);
        if (const auto* allocate = stmt.as<Allocate>()) buffers_.insert(allocate->name);
        if (const auto* free = stmt.as<Free>()) buffers_.erase(free->name);

        const size_t outer = defined_.size();
        if (const auto* loop = stmt.as<For>()) define(loop->var);
        if (const auto* produce = stmt.as<Produce>(); produce && produce->window) {
            define(produce->window->start);
        }
        for_each_child(stmt, [&](const Stmt& child) { check(child); });
        for (; defined_.size() > outer; defined_.pop_back())
            scope_.erase(scope_.find(defined_.back()));
    }

private:
    void define(const Expr& var) {
        scope_.insert(var);
        defined_.push_back(var);
    }

    void expect(bool holds, std::string_view fault, const Expr& e = {}) const {
        if (!holds) bug(fmt::format("after {}: {} {}", pass_, fault, e ? to_string(e) : ""));
    }

    void check(const Expr& e) const {
        expect(is_well_typed(e), "mismatched types in", e);
        if (e->op == Op::Var) expect(scope_.contains(e), "undefined variable", e);
        if (e->op == Op::Call) expect(form_ < Form::flat, "unflattened read", e);
        if (e->op == Op::Call || (e->op >= Op::Load && e->op <= Op::MaskedLoad)) {
            expect(buffers_.contains(e->name), "no storage for", e);
        }
    }

    void check_form(const Stmt& stmt) const {
        if (const auto* store = stmt.as<Store>()) {
            expect(store->target->type == store->value->type, "a store of another type to",
                   store->target);
        }
        if (const auto* produce = stmt.as<Produce>()) {
            expect(form_ < Form::arrays || !produce->window, "an open window");
        }
        expect(form_ < Form::flat || stmt.as<Realize>() == nullptr, "storage without a layout");
        const auto* loop = stmt.as<For>();
        if (loop == nullptr) return;
        expect(is_scalar_index(loop->min) && is_scalar_index(loop->max), "bad bounds on",
               loop->var);
        expect(form_ < Form::unrolled || loop->kind != LoopKind::unrolled,
               "not unrolled:", loop->var);
        if (loop->kind != LoopKind::vector || form_ < Form::whole_vectors) return;
        expect(as_int(loop->min) == 0 && as_int(loop->max) == loop->width - 1,
               "not one vector:", loop->var);
        expect(form_ < Form::vectorized, "not vectorised:", loop->var);
    }

    Form form_;
    std::string_view pass_;
    std::unordered_multiset<Expr> scope_;
    std::vector<Expr> defined_;
    std::unordered_set<Symbol> buffers_;
};

}  // namespace

void verify(const LoopProgram& program, Form form, std::string_view pass) {
    Verifier(program, form, pass).check(program.body);
}

}  // namespace tilewright::core
