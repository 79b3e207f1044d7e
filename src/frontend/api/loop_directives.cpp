#include "frontend/api/expressions.h"
#include "frontend/api/record.h"
#include "support/error.h"

namespace tilewright::detail {
namespace {

using core::LoopKind;

template <typename Self>
Self& add(Self& self, RecordedDirective directive) {
    record(self, std::move(directive));
    return self;
}

template <typename Self>
Self& mark(Self& self, LoopKind kind, const VarOrRVar& loop, const Operand& factor,
           TailStrategy tail) {
    return add(self,
               {core::Mark{kind, symbol(loop), adopt_size(self, factor), tail}, factor.where()});
}

LoopLevel level_in(const Stage& stage, const VarOrRVar& loop) {
    return {Access::func(Access::state(stage)), loop, Access::definition(stage)};
}

/// For a directive on what the definition reads of `array`.
template <typename Self>
Self& add_reading(Self& self, const core::Action& action, const AnyArray& array,
                  const std::shared_ptr<const LevelState>& level = nullptr) {
    const auto* input = dynamic_cast<const InputState*>(array.array.get());
    ArrayState& owner = Access::state(self)->root();
    // A definition that comes later must find this same input for its Buffer.
    if (input && input->is_fixed) owner.kept.push_back(array.array);
    const auto* func = dynamic_cast<const FuncState*>(array.array.get());
    const bool is_input = func && func->input && func->directives.empty();
    const ArrayRef source(is_input ? func->input : array.array);
    return add(self, {action, array.where, level, {source}});
}

core::Pad padding(const std::vector<VarOrRVar>& loops, const SourceLocation& where) {
    if (loops.empty()) core::fail(where, "pad is given no loop\n  name the loops to run whole");
    core::Pad action;
    for (const VarOrRVar& loop : loops) action.loops.push_back(symbol(loop));
    return action;
}

}  // namespace

template <typename Self>
Self& LoopDirectives<Self>::split(const Loop& loop, const Loop& outer, const Loop& inner,
                                  const Operand& factor, TailStrategy tail) {
    const core::Split action = {symbol(loop), symbol(outer), symbol(inner),
                                adopt_size(self(), factor), tail};
    return add(self(), {action, factor.where()});
}

template <typename Self>
Self& LoopDirectives<Self>::fuse(const Loop& inner, const Loop& outer, const Loop& fused,
                                 const Where& where) {
    return add(self(), {core::Fuse{symbol(inner), symbol(outer), symbol(fused)}, where});
}

template <typename Self>
Self& LoopDirectives<Self>::rename(const Loop& loop, const Loop& name, const Where& where) {
    return add(self(), {core::Rename{symbol(loop), symbol(name)}, where});
}

template <typename Self>
Self& LoopDirectives<Self>::tile(const Loop& x, const Loop& y, const Loop& xo, const Loop& yo,
                                 const Loop& xi, const Loop& yi, const Operand& x_factor,
                                 const Operand& y_factor, TailStrategy tail) {
    return tile({x, y}, {xo, yo}, {xi, yi}, {x_factor.expr(), y_factor.expr()}, tail,
                x_factor.where());
}

template <typename Self>
Self& LoopDirectives<Self>::tile(const Loop& x, const Loop& y, const Loop& xi, const Loop& yi,
                                 const Operand& x_factor, const Operand& y_factor,
                                 TailStrategy tail) {
    return tile(x, y, x, y, xi, yi, x_factor, y_factor, tail);
}

template <typename Self>
Self& LoopDirectives<Self>::tile(const Loops& loops, const Loops& outers, const Loops& inners,
                                 const std::vector<Expr>& factors,
                                 const std::vector<TailStrategy>& tails, const Where& where) {
    for (const size_t size : {outers.size(), inners.size(), factors.size(), tails.size()}) {
        if (size == loops.size()) continue;
        core::fail(where, "tile is given lists of {} and of {} items", loops.size(), size);
    }
    // Checked before the first split, so that a refusal records nothing.
    for (const Expr& factor : factors) adopt_size(self(), Operand(factor).at(where));
    for (size_t i = 0; i < loops.size(); ++i) {
        split(loops[i], outers[i], inners[i], Operand(factors[i]).at(where), tails[i]);
    }
    Loops order = inners;
    order.insert(order.end(), outers.begin(), outers.end());
    return reorder(order, where);
}

template <typename Self>
Self& LoopDirectives<Self>::tile(const Loops& loops, const Loops& outers, const Loops& inners,
                                 const std::vector<Expr>& factors, TailStrategy tail,
                                 const Where& where) {
    return tile(loops, outers, inners, factors, std::vector(loops.size(), tail), where);
}

template <typename Self>
Self& LoopDirectives<Self>::tile(const Loops& loops, const Loops& inners,
                                 const std::vector<Expr>& factors, TailStrategy tail,
                                 const Where& where) {
    return tile(loops, loops, inners, factors, tail, where);
}

template <typename Self>
Self& LoopDirectives<Self>::reorder(const Loops& loops, const Where& where) {
    core::Reorder action;
    for (const Loop& loop : loops) action.loops.push_back(symbol(loop));
    return add(self(), {std::move(action), where});
}

template <typename Self>
Self& LoopDirectives<Self>::vectorize(const Loop& loop, const Where& where) {
    return add(self(), {core::Mark{LoopKind::vector, symbol(loop)}, where});
}

template <typename Self>
Self& LoopDirectives<Self>::vectorize(const Loop& loop, const Operand& factor, TailStrategy tail) {
    return mark(self(), LoopKind::vector, loop, factor, tail);
}

template <typename Self>
Self& LoopDirectives<Self>::unroll(const Loop& loop, const Where& where) {
    return add(self(), {core::Mark{LoopKind::unrolled, symbol(loop)}, where});
}

template <typename Self>
Self& LoopDirectives<Self>::unroll(const Loop& loop, const Operand& factor, TailStrategy tail) {
    return mark(self(), LoopKind::unrolled, loop, factor, tail);
}

template <typename Self>
Self& LoopDirectives<Self>::parallel(const Loop& loop, const Where& where) {
    return add(self(), {core::Mark{LoopKind::parallel, symbol(loop)}, where});
}

template <typename Self>
Self& LoopDirectives<Self>::parallel(const Loop& loop, const Operand& factor, TailStrategy tail) {
    return mark(self(), LoopKind::parallel, loop, factor, tail);
}

template <typename Self>
Self& LoopDirectives<Self>::serial(const Loop& loop, const Where& where) {
    return add(self(), {core::Mark{LoopKind::serial, symbol(loop)}, where});
}

template <typename Self>
Self& LoopDirectives<Self>::partition(const Loop& loop, Partition policy, const Where& where) {
    return add(self(), {core::PartitionLoop{symbol(loop), policy}, where});
}

template <typename Self>
Self& LoopDirectives<Self>::never_partition(const Loops& loops, const Where& where) {
    for (const Loop& loop : loops) partition(loop, Partition::Never, where);
    return self();
}

template <typename Self>
Self& LoopDirectives<Self>::never_partition_all(const Where& where) {
    return add(self(), {core::PartitionLoop{{}, Partition::Never}, where});
}

template <typename Self>
Self& LoopDirectives<Self>::always_partition(const Loops& loops, const Where& where) {
    for (const Loop& loop : loops) partition(loop, Partition::Always, where);
    return self();
}

template <typename Self>
Self& LoopDirectives<Self>::always_partition_all(const Where& where) {
    return add(self(), {core::PartitionLoop{{}, Partition::Always}, where});
}

template <typename Self>
Self& LoopDirectives<Self>::atomic(bool skips_proof, const Where& where) {
    return add(self(), {core::Atomic{skips_proof}, where});
}

template <typename Self>
Self& LoopDirectives<Self>::allow_race_conditions(const Where& where) {
    return add(self(), {core::AllowRaces{}, where});
}

template <typename Self>
Self& LoopDirectives<Self>::hexagon(const Loop& /*loop*/, const Where& where) {
    return add(self(), {core::OnHexagon{}, where});
}

template <typename Self>
Self& LoopDirectives<Self>::skew(const Where& where) {
    return add(self(), {core::Skew{}, where});
}

template <typename Self>
Stage LoopDirectives<Self>::specialize(const Operand& condition) {
    const SourceLocation where = condition.where();
    const Stage& stage = self();
    const std::string role = fmt::format("the condition of a specialization of `{}`", stage.name());
    const core::Specialize action = {as_condition(condition, role, where)};
    check_uniform(condition, role, where);
    keep(Access::state(stage)->root(), {&condition, 1});
    record(stage, {action, where});
    std::vector<Expr> branch = Access::branch(stage);
    branch.push_back(condition.expr());
    return Access::stage(Access::state(stage), Access::definition(stage), std::move(branch));
}

template <typename Self>
void LoopDirectives<Self>::specialize_fail(const std::string& message, const Where& where) {
    record(self(), {core::SpecializeFail{message}, where});
}

template <typename Self>
Self& LoopDirectives<Self>::compute_with(const Stage& other, const Loop& loop,
                                         LoopAlignStrategy alignment, const Where& where) {
    return compute_with(level_in(other, loop), alignment, where);
}

template <typename Self>
Self& LoopDirectives<Self>::compute_with(const Stage& other, const Loop& loop,
                                         const Alignments& alignments, const Where& where) {
    return compute_with(level_in(other, loop), alignments, where);
}

template <typename Self>
Self& LoopDirectives<Self>::compute_with(const LoopLevel& level, LoopAlignStrategy alignment,
                                         const Where& where) {
    core::ComputeWith action;
    if (alignment != LoopAlignStrategy::Auto)
        action.alignments.emplace_back(core::Symbol(), alignment);
    return add(self(), {std::move(action), where, Access::state(level)});
}

template <typename Self>
Self& LoopDirectives<Self>::compute_with(const LoopLevel& level, const Alignments& alignments,
                                         const Where& where) {
    core::ComputeWith action;
    for (const auto& [loop, alignment] : alignments)
        action.alignments.emplace_back(symbol(loop), alignment);
    return add(self(), {std::move(action), where, Access::state(level)});
}

template <typename Self>
Self& LoopDirectives<Self>::prefetch(const AnyArray& array, const Loop& loop, int distance) {
    return add_reading(self(), core::PrefetchAhead{{}, symbol(loop), distance}, array);
}

template <typename Self>
Self& LoopDirectives<Self>::prefetch(const AnyArray& array, const Loop& at, const Loop& from,
                                     const Operand& offset, PrefetchBoundStrategy /*strategy*/) {
    const core::Expr ahead = adopt_size(self(), offset.at(array.where), "the offset of a prefetch");
    return add_reading(self(), core::PrefetchRegion{{}, symbol(at), symbol(from), ahead}, array);
}

template <typename Self>
Self& LoopDirectives<Self>::pad(const Loops& loops, const Where& where) {
    return add(self(), {padding(loops, where), where});
}

template <typename Self>
Self& LoopDirectives<Self>::pad(const Loops& loops, const Operand& value) {
    const SourceLocation where = value.where();
    core::Pad action = padding(loops, where);
    action.value = fold_constants(unwrap(value, where).expr);
    if (!core::is_const(action.value)) {
        core::fail(where,
                   "the value of a pad must be a constant\n"
                   "  write a number, or leave it out for one that changes no result");
    }
    return add(self(), {std::move(action), where});
}

template <typename Self>
Self& LoopDirectives<Self>::pack(const AnyArray& array, const Loop& loop,
                                 const std::vector<int>& order) {
    return add_reading(self(), core::Pack{{}, symbol(loop), order}, array);
}

template <typename Self>
Self& LoopDirectives<Self>::hoist(const AnyArray& array, const Func& stage, const Loop& loop) {
    return hoist(array, LoopLevel(stage, loop));
}

template <typename Self>
Self& LoopDirectives<Self>::hoist(const AnyArray& array, const Stage& definition,
                                  const Loop& loop) {
    return hoist(array, level_in(definition, loop));
}

template <typename Self>
Self& LoopDirectives<Self>::hoist(const AnyArray& array, const LoopLevel& level) {
    return add_reading(self(), core::Hoist{}, array, Access::state(level));
}

template <typename Self>
Self& LoopDirectives<Self>::hoist_root(const AnyArray& array) {
    return hoist(array, LoopLevel::root());
}

template class LoopDirectives<Func>;
template class LoopDirectives<Stage>;

}  // namespace tilewright::detail
