#include "fuzz/loop_writer.h"

#include "text/spelling.h"

namespace tilewright::core::fuzz {

Symbol derived(Symbol loop, std::string_view suffix) {
    std::string name = fmt::format("{}{}", loop, suffix);
    std::erase(name, '.');
    return Symbol(name);
}

void LoopWriter::add(Action action) {
    loops_.apply(action);
    target_.action = std::move(action);
    draft_.add(target_);
}

Symbol LoopWriter::likely_free_loop() {
    std::vector<Symbol> pure = loops_.names;
    std::erase_if(pure, [&](Symbol loop) { return loops_.reductions.contains(loop); });
    if (is_bold_ || pure.empty()) return random_.percent(50) ? loops_.names.front() : any_loop();
    return random_.percent(70) ? pure.front() : random_.pick(pure);
}

TailStrategy LoopWriter::any_tail() {
    if (random_.percent(30)) return random_.pick(tail_words).meaning;
    return random_.pick({TailStrategy::Auto, TailStrategy::Auto, TailStrategy::GuardWithIf,
                         TailStrategy::ShiftInwards});
}

Expr LoopWriter::any_factor() {
    if (random_.percent(85)) return size_of(random_.pick({1, 2, 2, 3, 4, 4, 5, 7, 8, 16, 33}));
    const Array& input = draft_.program().inputs.front();
    if (input.rank() == 0 || random_.percent(70)) return variable(Symbol("p"), Int(32));
    return make(Op::Div, Int(32), {input_shape(Op::InputExtent, input.name, 0), size_of(3)});
}

Expr LoopWriter::any_condition() {
    const Array& buffer =
        random_.percent(50) ? draft_.program().inputs.front() : *draft_.program().outputs()[0];
    const Op op = random_.pick({Op::Lt, Op::Le, Op::Eq, Op::Ne});
    if (buffer.rank() == 0 || random_.percent(50)) {
        return make(op, Bool(), {variable(Symbol("p"), Int(32)), size_of(random_.between(0, 4))});
    }
    const Op field =
        random_.pick({Op::InputExtent, Op::InputExtent, Op::InputMin, Op::InputStride});
    const Expr shape = input_shape(field, buffer.name, random_.between(0, buffer.rank() - 1));
    if (field == Op::InputExtent)
        return make(op, Bool(), {size_of(random_.pick({1, 4, 8, 16})), shape});
    return make(op, Bool(), {shape, size_of(field == Op::InputStride ? 1 : 0)});
}

void LoopWriter::split(Symbol loop) {
    const bool keeps_name = random_.percent(15);
    const Symbol inner =
        derived(loop, fmt::format("i{}", keeps_name ? std::to_string(loops_.names.size()) : ""));
    add(Split{loop, keeps_name ? loop : derived(loop, "o"), inner, any_factor(), any_tail()});
}

void LoopWriter::fuse() {
    std::vector<Symbol> order = loops_.names;
    if (order.size() < 2 || loops_.has_vector) return;
    if (loops_.reductions.empty() || random_.percent(30)) {
        random_.shuffle(order);
    } else {
        order.erase(order.begin(), order.begin() + random_.between(0, order.size() - 2));
    }
    add(Fuse{order[0], order[1], derived(order[0], "_" + order[1].str())});
    if (random_.percent(40)) split(any_loop());
}

void LoopWriter::reorder() {
    std::vector<Symbol> order = loops_.names;
    if (loops_.reductions.empty() && random_.percent(60)) order.erase(order.begin());
    random_.shuffle(order);
    if (order.size() > 1) add(Reorder{order});
}

/// A loop of a constant extent up to `most` may be marked whole; any other is split first.
void LoopWriter::mark(LoopKind kind, Symbol loop, int width, int most) {
    const bool is_short = loops_.extents.contains(loop) && loops_.extents[loop] <= most;
    if (is_short && random_.percent(70)) return add(Mark{kind, loop});
    add(Mark{kind, loop, size_of(width), any_tail()});
}

void LoopWriter::mark_loops(bool may_unroll) {
    if (random_.percent(is_bold_ ? 45 : 10)) add(Mark{LoopKind::parallel, likely_free_loop()});
    if (random_.percent(8)) add(Mark{LoopKind::parallel, loops_.names.back(), any_factor()});
    if (may_unroll && random_.percent(20)) {
        const Symbol loop = any_loop();
        mark(LoopKind::unrolled, loop, random_.between(2, 3), 4);
    }
    if (!loops_.has_vector && random_.percent(60)) {
        const Symbol loop = likely_free_loop();
        const int width = random_.percent(6)
                              ? random_.pick({32, 32, 64})
                              : random_.pick({2, 2, 3, 4, 4, 4, 4, 5, 6, 8, 8, 8, 16});
        mark(LoopKind::vector, loop, width, 16);
    }
}

void LoopWriter::shape(bool may_unroll) {
    if (loops_.names.empty()) return;
    if (!loops_.reductions.empty() && random_.percent(50)) {
        is_bold_ = true;
        if (random_.percent(60)) add(Atomic{});
        if (random_.percent(20)) add(AllowRaces{});
    } else if (!loops_.reductions.empty() && !loops_.has_vector && random_.percent(20)) {
        return add(Skew{});
    }
    for (int i = loops_.has_vector ? 0 : random_.pick({0, 0, 0, 1, 1, 1, 2, 3}); i > 0; --i)
        split(any_loop());
    if (random_.percent(35)) reorder();
    for (int i = random_.pick({0, 0, 0, 0, 0, 0, 0, 1, 1, 2}); i > 0; --i) fuse();
    if (random_.percent(8)) {
        const Symbol loop = any_loop();
        add(Rename{loop, derived(loop, "n")});
    }
    mark_loops(may_unroll);
    if (random_.percent(12)) reorder();
    if (random_.percent(10)) {
        add(PartitionLoop{random_.percent(25) ? Symbol() : any_loop(),
                          random_.pick({Partition::Never, Partition::Always})});
    }
}

void LoopWriter::specialize() {
    const Expr condition = any_condition();
    add(Specialize{condition});
    LoopWriter branch = *this;
    branch.target_.branch.push_back(condition);
    if (random_.percent(15)) LoopWriter(branch).specialize();
    if (random_.percent(75)) branch.shape(false);
    if (target_.branch.empty() && random_.percent(20)) {
        // Between them the two branches take every call.
        add(Specialize{make(Op::Not, Bool(), {condition})});
        add(SpecializeFail{"no branch"});
    }
}

void LoopWriter::rfactor(Symbol name) {
    if (loops_.reductions.empty()) return;
    if (random_.percent(65)) split(random_.pick(loops_.reductions));
    std::vector<Symbol> kept(loops_.reductions.begin(), loops_.reductions.end());
    random_.shuffle(kept);
    kept.resize(kept.size() > 1 && random_.percent(20) ? 2 : 1);
    RFactor factor{name, {}};
    for (const Symbol loop : kept) factor.kept.emplace_back(loop, derived(loop, "u"));
    add(factor);
}

}  // namespace tilewright::core::fuzz
