#include "frontend/api/build_directives.h"

#include <algorithm>

#include "support/error.h"

namespace tilewright::detail {
namespace {

using core::Symbol;

/// Visits an action, and gives it the program's names.
struct Translator {
    const Members& members;
    const Names& names;
    const ArrayState& array;
    const RecordedDirective& recorded;

    template <typename... Loops>
    void rename(Symbol& first, Loops&... rest) const {
        first = names.of(first, array);
        (rename(rest), ...);
    }
    void rename(core::Expr& e) const { e = names.rename(e, &array, recorded.where); }

    const ArrayState& member(const ArrayRef& ref) const {
        if (const ArrayState* found = members.find(ref)) return *found;
        core::fail(recorded.where,
                   "the schedule of `{}` names `{}`, which is not part of the pipeline",
                   names.of(array), ref.label);
    }

    core::Level level() const {
        const LevelState& place = *recorded.level;
        // A stage that is realized on its own leaves its consumers out, and needs no wrappers.
        const ArrayState* host = members.find(place.func);
        const bool is_alone = members.outputs.contains(&array)
                                  ? !host || host->origin == &array
                                  : !host && members.outputs.contains(&array.root());
        if (place.kind == LevelState::root || is_alone) return {};
        const ArrayState& stage = member(place.func);
        core::Level result = {names.of(stage), names.of(Symbol(place.var), stage)};
        if (place.definition >= 0) result.definition = place.definition;
        return result;
    }

    void operator()(core::Split& a) const { rename(a.loop, a.outer, a.inner, a.factor); }
    void operator()(core::Fuse& a) const { rename(a.inner, a.outer, a.fused); }
    void operator()(core::Rename& a) const { rename(a.loop, a.name); }
    void operator()(core::Reorder& a) const {
        for (Symbol& loop : a.loops) rename(loop);
    }
    void operator()(core::Mark& a) const { rename(a.loop, a.factor); }
    void operator()(core::PartitionLoop& a) const { rename(a.loop); }
    void operator()(core::Specialize& a) const { rename(a.condition); }
    void operator()(core::ComputeAt& a) const { a.level = level(); }
    void operator()(core::StoreAt& a) const { a.level = level(); }
    void operator()(core::HoistStorage& a) const { a.level = level(); }
    void operator()(core::ComputeWith& a) const {
        a.level = level();
        a.level.definition = a.level.definition.value_or(0);
        for (auto& [loop, alignment] : a.alignments) rename(loop);
    }
    void operator()(core::ReorderStorage& a) const {
        for (Symbol& axis : a.axes) rename(axis);
    }
    void operator()(core::SizeAxis& a) const { rename(a.axis, a.size, a.remainder); }
    void operator()(core::Wrap& a) const {
        a.name = names.of(*recorded.added);
        for (const ArrayRef& ref : recorded.arrays) {
            if (const ArrayState* reader = members.find(ref))
                a.readers.push_back(names.of(*reader));
        }
    }
    void operator()(core::RFactor& a) const {
        a.name = names.of(*recorded.added);
        for (auto& [loop, axis] : a.kept) rename(loop, axis);
    }
    void operator()(core::PrefetchAhead& a) const {
        a.array = names.of(member(recorded.arrays[0]));
        rename(a.loop);
    }
    void operator()(core::PrefetchRegion& a) const {
        a.array = names.of(member(recorded.arrays[0]));
        rename(a.at, a.from, a.offset);
    }
    void operator()(core::Pad& a) const {
        for (Symbol& loop : a.loops) rename(loop);
    }
    void operator()(core::Pack& a) const {
        a.array = names.of(member(recorded.arrays[0]));
        rename(a.loop);
    }
    void operator()(core::Hoist& a) const {
        a.array = names.of(member(recorded.arrays[0]));
        a.level = level();
    }
    void operator()(core::Atomic&) const {}
    void operator()(core::AllowRaces&) const {}
    void operator()(core::Skew&) const {}
    void operator()(core::OnHexagon&) const {}
    void operator()(core::SpecializeFail&) const {}
    void operator()(core::ComputeInline&) const {}
    void operator()(core::StoreIn&) const {}
    void operator()(core::StreamStores&) const {}
    void operator()(core::TileTime&) const {}
};

}  // namespace

core::Directives build_directives(const Members& members, const Names& names) {
    core::Directives directives;
    for (const auto& [array, recorded] : members.directives) {
        core::Directive directive = {names.of(*array), recorded->action, recorded->where,
                                     recorded->definition, recorded->branch};
        const LevelState* level = recorded->level.get();
        if (level && level->kind == LevelState::undefined) {
            core::fail(recorded->where, "`{}` is placed at a LoopLevel that was never set",
                       directive.stage);
        }
        if (level && level->kind == LevelState::inlined) {
            // For storage, `compute_with` and `hoist`, this is the default.
            if (!std::holds_alternative<core::ComputeAt>(directive.action)) continue;
            directive.action = core::ComputeInline{};
        }
        const Translator translator = {members, names, *array, *recorded};
        std::visit(translator, directive.action);
        for (core::Expr& condition : directive.branch) translator.rename(condition);
        const auto* shared = std::get_if<core::ComputeWith>(&directive.action);
        if (!shared || !shared->level.is_root()) directives.push_back(std::move(directive));
    }
    return directives;
}

}  // namespace tilewright::detail
