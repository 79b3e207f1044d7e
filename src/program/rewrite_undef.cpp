#include "program/rewrite_undef.h"

#include "ir/simplify.h"
#include "ir/walk.h"

namespace tilewright::core {
namespace {

Expr both(const Expr& a, const Expr& b) {
    if (is_const(a) || a == b) return a == truth(false) ? a : b;
    return is_const(b) ? both(b, a) : make(Op::And, Bool(), {a, b});
}

/// `a` where `condition` holds, and else `b`. Conjunctions can bound a loop, so they are preferred.
Expr either(const Expr& condition, const Expr& a, const Expr& b) {
    if (a == b) return a;
    if (b == truth(false)) return both(condition, a);
    if (a == truth(false)) return both(make(Op::Not, Bool(), {condition}), b);
    return make(Op::Select, Bool(), {condition, a, b});
}

/// An expression as two that are free of `Undef`.
struct Partial {
    /// Means something only where `defined` holds.
    Expr value;
    Expr defined;

    bool is_total() const { return is_const(defined) && defined->bits != 0; }
    bool is_void() const { return is_const(defined) && defined->bits == 0; }
};

class Splitter {
public:
    const Partial& operator()(const Expr& e) {
        if (const auto found = known_.find(e); found != known_.end()) return found->second;
        Partial result = e->op == Op::Select ? choice(e) : operation(e);
        if (result.is_void()) result.value = int_constant(e->type, 0);
        return known_.emplace(e, std::move(result)).first->second;
    }

private:
    Partial operation(const Expr& e) {
        Expr defined = e->op == Op::Undef ? truth(false) : always_;
        std::vector<Expr> args;
        for (const Expr& arg : e->args) {
            const Partial& operand = (*this)(arg);
            args.push_back(operand.value);
            if (!operand.is_total()) defined = both(defined, operand.defined);
        }
        return {with_args(e, std::move(args)), defined};
    }

    Partial choice(const Expr& e) {
        const Partial& condition = (*this)(e[0]);
        const Partial& a = (*this)(e[1]);
        const Partial& b = (*this)(e[2]);
        const Expr defined = both(condition.defined, either(condition.value, a.defined, b.defined));
        if (a.is_void() || b.is_void()) return {a.is_void() ? b.value : a.value, defined};
        return {with_args(e, {condition.value, a.value, b.value}), defined};
    }

    Expr always_ = truth(true);
    std::unordered_map<Expr, Partial> known_;
};

Expr or_else(const Partial& partial, const Expr& otherwise) {
    if (partial.is_total()) return partial.value;
    if (partial.is_void()) return otherwise;
    return make(Op::Select, otherwise->type, {partial.defined, partial.value, otherwise});
}

void remove_from_update(Symbol stage, Update& update, Splitter& split) {
    std::vector<Expr> added;
    const auto insist_on = [&](const Partial& partial) {
        if (!partial.is_total() && std::ranges::find(added, partial.defined) == added.end()) {
            added.push_back(partial.defined);
        }
        return partial.value;
    };
    for (Expr& coordinate : update.coordinates) coordinate = insist_on(split(coordinate));
    for (Expr& condition : update.conditions) condition = insist_on(split(condition));

    std::vector<Expr> parts = components(update.value);
    const Expr first = split(parts.front()).defined;
    const bool agree =
        std::ranges::all_of(parts, [&](const Expr& part) { return split(part).defined == first; });
    for (size_t i = 0; i < parts.size(); ++i) {
        const Partial& part = split(parts[i]);
        const Expr stored = element(parts[i]->type, stage, static_cast<int>(i), update.coordinates);
        parts[i] = agree && !part.is_void() ? insist_on(part) : or_else(part, stored);
    }
    update.value = tuple(std::move(parts));
    update.conditions.insert(update.conditions.end(), added.begin(), added.end());
}

}  // namespace

void remove_undef(Stage& stage) {
    Splitter split;
    std::vector<Expr> parts = components(stage.value);
    for (Expr& part : parts) {
        const bool stays = stage.is_output || split(part).is_void();
        part = or_else(split(part),
                       stays ? make(Op::Undef, part->type, {}) : int_constant(part->type, 0));
    }
    stage.value = tuple(std::move(parts));
    for (Update& update : stage.updates) remove_from_update(stage.name, update, split);
}

}  // namespace tilewright::core
