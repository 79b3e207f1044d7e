#include "reference/routine.h"

#include <numeric>

#include "support/error.h"

namespace tilewright::core::reference {
namespace {

/// A bool that must have the value `wanted`.
struct Condition {
    Expr test;
    bool wanted;
};

/// Splits `a && b` and `!(a || b)`, so that a part that reads nothing can guard the rest.
void split(const Expr& e, bool wanted, std::vector<Condition>& parts) {
    if (e->op == Op::Likely || e->op == Op::Not)
        return split(e[0], wanted != (e->op == Op::Not), parts);
    if (e->op != (wanted ? Op::And : Op::Or)) return parts.push_back({e, wanted});
    split(e[0], wanted, parts);
    if (e[1] != e[0]) split(e[1], wanted, parts);
}

class Flattener {
public:
    Flattener(const Environment& environment, const ArrayNumbers& numbers)
        : environment_(environment), numbers_(numbers) {}

    Routine pure_definition(const Stage& stage) && {
        routine_.where = stage.where;
        for (const Symbol axis : stage.axes) add_axis(axis);
        routine_.pure.resize(stage.rank());
        std::iota(routine_.pure.begin(), routine_.pure.end(), 0);
        routine_.coordinates = routine_.pure;
        for (const Expr& part : components(stage.value)) routine_.values.push_back(component(part));
        return std::move(routine_);
    }

    Routine update(const Stage& stage, const Update& update) && {
        routine_.where = update.where;
        for (int d = 0; d < stage.rank(); ++d) {
            add_axis(stage.axes[d]);
            if (stage.is_pure(update, d)) routine_.pure.push_back(d);
        }
        for (const ReductionAxis& axis : update.domain) {
            add_axis(axis.name);
            const Wide first = environment_.value(axis.min).as_int();
            const Wide last = first + environment_.value(axis.extent).as_int() - 1;
            routine_.domain.push_back({first, std::min<Wide>(last, INT32_MAX)});
        }
        add_conditions(update.conditions);
        for (const Expr& e : update.coordinates) routine_.coordinates.push_back(value(e));
        for (const Expr& e : components(update.value)) routine_.values.push_back(value(e));
        return std::move(routine_);
    }

private:
    int add_register(const Scalar& initial) {
        routine_.registers.push_back(initial);
        return static_cast<int>(routine_.registers.size()) - 1;
    }

    void add_axis(Symbol name) { known_[variable(name, Int(32))] = add_register({Int(32)}); }

    int add_step(Step::Kind kind, const Expr& node, std::vector<int> operands, int source = 0) {
        const int result = add_register({node->type});
        routine_.steps.push_back({kind, node, result, std::move(operands), source});
        return result;
    }

    void add_conditions(const std::vector<Expr>& conditions) {
        std::vector<Condition> parts;
        for (const Expr& condition : conditions) split(condition, true, parts);
        for (const bool guards : {true, false}) {
            std::vector<int> results;
            Expr test;
            for (const auto& [e, wanted] : parts) {
                if (guards == (e->reads_memory || e->has_effects)) continue;
                test = wanted ? e : make(Op::Not, Bool(), {e});
                results.push_back(value(test));
            }
            for (const int result : results) add_step(Step::Kind::test, test, {result});
        }
    }

    /// The next component of a pure definition, which is the only place for `Undef`.
    int component(const Expr& e) {
        const auto present = [&] {
            return add_step(Step::Kind::present, e, {}, static_cast<int>(routine_.values.size()));
        };
        if (e->op == Op::Undef) return present();
        if (e->op != Op::Select || e[2]->op != Op::Undef) return value(e);
        return add_step(Step::Kind::compute, e, {value(e[0]), value(e[1]), present()});
    }

    int value(const Expr& e) {
        if (const auto found = known_.find(e); found != known_.end()) return found->second;
        ensure(is_effect(e) || (e->op < Op::Math && e->op != Op::Undef),
               "the interpreter runs the result of rewrite_algorithm");
        std::vector<int> operands;
        operands.reserve(e->args.size());
        for (const Expr& arg : e->args) operands.push_back(value(arg));
        if (e->op == Op::Call) {
            return known_[e] =
                       add_step(Step::Kind::read, e, std::move(operands), numbers_.at(e->name));
        }
        if (operands.empty()) return known_[e] = add_register(environment_.value(e));
        const Step::Kind kind = is_effect(e) ? Step::Kind::effect : Step::Kind::compute;
        return known_[e] = add_step(kind, e, std::move(operands));
    }

    const Environment& environment_;
    const ArrayNumbers& numbers_;
    std::unordered_map<Expr, int> known_;
    Routine routine_;
};

}  // namespace

Routine flatten(const Stage& stage, size_t definition, const Environment& environment,
                const ArrayNumbers& numbers) {
    return definition == 0
               ? Flattener(environment, numbers).pure_definition(stage)
               : Flattener(environment, numbers).update(stage, stage.updates[definition - 1]);
}

}  // namespace tilewright::core::reference
