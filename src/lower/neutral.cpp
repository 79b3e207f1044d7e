#include "lower/neutral.h"

#include "ir/accumulation.h"
#include "ir/simplify.h"

namespace tilewright::core {
namespace {

/// The search tries every combination.
constexpr size_t most_padded_operands = 3;

/// The empty one leaves the operand as it is.
std::vector<Expr> candidates_for(const Operand& operand, const Expr& given) {
    const Type type = operand.read->type;
    std::vector<Expr> all{int_constant(type, 0), int_constant(type, 1), int_constant(type, -1),
                          identity_element(Op::Min, type), identity_element(Op::Max, type)};
    if (given) all = {cast(type, given)};
    if (type.is_float() && all.front()->value().as_double() == 0)
        all.insert(all.begin() + 1, build(Op::Neg, type, {all.front()}));
    if (!given && !operand.is_free) all.insert(all.begin(), Expr());
    return all;
}

class NeutralSearch {
public:
    NeutralSearch(const Accumulation& step, const std::vector<Operand>& operands,
                  const std::vector<Expr>& axes, Expr given)
        : step_(step), operands_(operands), axes_(axes), given_(std::move(given)) {}

    bool complete(ExprMap& values, size_t next = 0) const {
        if (next == operands_.size())
            return std::ranges::all_of(axes_, [&](const Expr& a) { return is_neutral(values, a); });
        const Expr& read = operands_[next].read;
        for (const Expr& candidate : candidates_for(operands_[next], given_)) {
            if (candidate) values[read] = candidate;
            if (complete(values, next + 1)) return true;
            values.erase(read);
        }
        return false;
    }

private:
    bool is_neutral(const ExprMap& values, const Expr& axis) const {
        Rewriter fold([&](const Expr& e, std::vector<Expr> args) {
            if (e->op == Op::Likely) return args[0];
            if (e->op != Op::Call) return rebuild(e, std::move(args));
            const auto value = values.find(e);
            return value != values.end() && uses(e, axis->name) ? value->second : e;
        });
        return fold(step_.term) == identity_element(step_.op, step_.term->type);
    }

    const Accumulation& step_;
    const std::vector<Operand>& operands_;
    const std::vector<Expr>& axes_;
    Expr given_;
};

}  // namespace

std::optional<NeutralValues> find_neutral_values(const Expr& target, const Expr& value,
                                                 const std::vector<Operand>& operands,
                                                 const std::vector<Expr>& axes, const Expr& given) {
    const std::optional<Accumulation> step = as_accumulation(target, value);
    NeutralValues found;
    if (!step || (!given && operands.size() > most_padded_operands) ||
        operands.size() > 4 * most_padded_operands ||
        !NeutralSearch(*step, operands, axes, given).complete(found.values))
        return std::nullopt;
    // A comparison with NaN fails, and that gives the second operand.
    const bool compares = step->op == Op::Min || step->op == Op::Max;
    found.keeps_every_bit = !compares || !value->type.is_float() || value[1] == target;
    return found;
}

}  // namespace tilewright::core
