#include "fuzz/staging.h"

#include <cmath>

#include "fuzz/loop_writer.h"
#include "ir/walk.h"

namespace tilewright::core::fuzz {
namespace {

/// A box of more points than this makes a trial slow, and finds nothing new.
constexpr int64_t most_box_points = 20000;

class StagingWriter {
public:
    StagingWriter(Draft& draft, Random& random, const Stage& stage, int definition)
        : draft_(draft),
          random_(random),
          stage_(stage),
          definition_(definition),
          loops_(draft.loops(stage, definition)) {
        if (definition == 0) return;
        for (const ReductionAxis& axis : stage.updates[definition - 1].domain) {
            if (const auto extent = as_int(axis.extent)) loops_.extents.emplace(axis.name, *extent);
        }
    }

    void write(int percent) {
        if (loops_.names.empty()) return;
        if (random_.percent(percent)) pad();
        if (random_.percent(percent / 3)) pad();
        std::set<Symbol> packed;
        for (const Symbol source : sources(stage_, definition_)) {
            if (packed.size() == 3 || !random_.percent(percent)) continue;
            const Array& array = array_behind(source);
            if (packed.insert(array.name).second) pack(array);
        }
    }

private:
    bool attempt(Action action) {
        return draft_.attempt_staging({stage_.name, std::move(action), {}, definition_});
    }

    int last() const { return static_cast<int>(loops_.names.size()) - 1; }

    /// Where a stage is computed, unless it is inlined.
    std::optional<Level> place_of(Symbol stage) const {
        std::optional<Level> place;
        for (const Directive& directive : draft_.directives()) {
            if (directive.stage != stage) continue;
            if (const auto* at = std::get_if<ComputeAt>(&directive.action)) place = at->level;
            if (std::holds_alternative<ComputeInline>(directive.action)) place.reset();
        }
        return place;
    }

    const Stage* find_stage(Symbol name) const {
        const std::vector<Stage>& stages = draft_.program().stages;
        const auto found = std::ranges::find(stages, name, &Stage::name);
        return found == stages.end() ? nullptr : &*found;
    }

    /// That array, or one that it reads if it is inlined.
    const Array& array_behind(Symbol name) {
        const Stage* stage = find_stage(name);
        if (!stage) return *std::ranges::find(draft_.program().inputs, name, &Array::name);
        const std::vector<Symbol> read = sources(*stage, 0);
        if (place_of(name) || !stage->updates.empty() || read.empty() || random_.percent(55))
            return *stage;
        return array_behind(random_.pick(read));
    }

    Expr any_value() {
        return random_.pick({size_of(0), size_of(0), size_of(1), size_of(-7),
                             constant(Scalar::of_float(Float(32), -HUGE_VAL)),
                             constant(Scalar::of_float(Float(64), -0.0)),
                             constant(random_.scalar(Float(64), 50))});
    }

    void pad() {
        Pad action;
        const int reach = random_.percent(70) ? loop_of_a_box() : last();
        int outside = 0;
        for (int i = 0; i < std::max(reach, 1); ++i) {
            if (!random_.percent(loops_.extents.contains(loops_.names[i]) ? 70 : 4)) continue;
            action.loops.push_back(loops_.names[i]);
            outside = i + 1;
        }
        if (random_.percent(25)) action.value = any_value();
        if (!action.loops.empty() && attempt(action)) unpadded_ = std::max(unpadded_, outside);
    }

    /// The position of a loop within which all, or now and then not all, have constant extents.
    int loop_of_a_box() {
        if (random_.percent(8)) return random_.between(0, last());
        int outermost = 0;
        for (int64_t points = 1; outermost < last(); ++outermost) {
            const auto extent = loops_.extents.find(loops_.names[outermost]);
            if (extent == loops_.extents.end()) break;
            points *= extent->second;
            if (points > most_box_points) break;
        }
        return random_.percent(55) ? outermost : random_.between(0, outermost);
    }

    void pack(const Array& array) {
        const int at = std::min(std::max(loop_of_a_box(), unpadded_), last());
        Pack action{array.name, loops_.names[at]};
        if (random_.percent(50)) {
            for (int d = 0; d < array.rank(); ++d) action.order.push_back(d);
            random_.shuffle(action.order);
            action.order.resize(random_.between(0, array.rank()));
        }
        if (attempt(action) && random_.percent(65))
            attempt(Hoist{array.name, random_.pick(levels_around(at))});
    }

    /// The root, and the loops from the one at that position outwards.
    std::vector<Level> levels_around(int position) const {
        std::vector<Level> levels = {Level()};
        for (size_t i = position; i < loops_.names.size(); ++i)
            levels.push_back({stage_.name, loops_.names[i], definition_});
        for (auto place = place_of(stage_.name); place && !place->is_root();
             place = place_of(place->stage)) {
            const Stage& host = *find_stage(place->stage);
            const int updates = static_cast<int>(host.updates.size());
            const Loops outer = draft_.loops(host, place->definition.value_or(updates));
            levels.push_back(*place);
            for (auto loop = std::ranges::find(outer.names, place->loop); loop != outer.names.end();
                 ++loop) {
                levels.push_back({host.name, *loop, place->definition});
            }
            // An illegal schedule may have a cycle of places.
            if (levels.size() > 50) break;
        }
        return levels;
    }

    Draft& draft_;
    Random& random_;
    const Stage& stage_;
    int definition_;
    Loops loops_;
    /// The position of the first loop outside all that are padded.
    int unpadded_ = 0;
};

}  // namespace

std::vector<Symbol> sources(const Stage& stage, int definition) {
    std::vector<Symbol> names;
    for (const Expr& part :
         definition == 0 ? std::vector{stage.value} : stage.updates[definition - 1].expressions()) {
        for (const Expr& call : find_all(part, Op::Call)) {
            if (call->name != stage.name) names.push_back(call->name);
        }
    }
    return names;
}

void stage_operands(Draft& draft, Random& random, const Stage& stage, int definition, int percent) {
    StagingWriter(draft, random, stage, definition).write(percent);
}

}  // namespace tilewright::core::fuzz
