#include "schedule/added_stages.h"

#include <map>
#include <ranges>
#include <set>

#include "ir/walk.h"
#include "program/iteration.h"
#include "program/stage_reads.h"
#include "schedule/rfactor.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// Each step of a tile of time has code of its own.
constexpr int most_tiled_steps = 32;

class StageAdder {
public:
    explicit StageAdder(Program program) : result_{std::move(program), {}} {}

    void apply(const Directive& directive) {
        if (const auto* wrap = std::get_if<Wrap>(&directive.action)) {
            if (can_add(directive, wrap->name)) add_wrapper(directive, *wrap);
        } else if (const auto* factor = std::get_if<RFactor>(&directive.action)) {
            if (can_add(directive, factor->name)) add_partial_results(directive);
        } else if (!std::holds_alternative<TileTime>(directive.action)) {
            result_.directives.push_back(directive);
        }
    }

    ScheduledProgram finish() && {
        std::set<Symbol> used;
        for (const Stage& stage : std::views::reverse(stages())) {
            if (stage.is_output || used.contains(stage.name)) {
                used.merge(sources_of(stage));
            } else {
                unused_.insert(stage.name);
            }
        }
        std::erase_if(stages(), [&](const Stage& stage) { return unused_.contains(stage.name); });
        std::erase_if(result_.directives, [&](const Directive& directive) {
            return unused_.contains(directive.stage);
        });
        return std::move(result_);
    }

private:
    struct Wrapper {
        Symbol source;
        bool is_for_all = false;
    };

    std::vector<Stage>& stages() { return result_.program.stages; }

    Stage* find_stage(Symbol name) {
        const auto found = std::ranges::find(stages(), name, &Stage::name);
        return found == stages().end() ? nullptr : &*found;
    }

    const Array* find_array(Symbol name) {
        const std::vector<Array>& inputs = result_.program.inputs;
        const auto found = std::ranges::find(inputs, name, &Array::name);
        return found == inputs.end() ? find_stage(name) : &*found;
    }

    bool is_parameter(Symbol name) const {
        return std::ranges::count(result_.program.parameters, name, &Parameter::name) != 0;
    }

    /// A stage that the outputs do not need has left the program, and its additions go with it.
    bool can_add(const Directive& directive, Symbol name) {
        if (find_array(name) != nullptr || is_parameter(name)) {
            fail(directive.where, "cannot add a stage named `{}`: that name is taken", name);
        }
        if (find_array(directive.stage) != nullptr) return true;
        unused_.insert(name);
        return false;
    }

    void add_partial_results(const Directive& directive) {
        Stage* stage = find_stage(directive.stage);
        if (stage == nullptr || directive.definition < 1 ||
            directive.definition > std::ssize(stage->updates)) {
            fail(directive.where,
                 "cannot rfactor `{}`: only an update has reduction loops\n  try {}.update(0)",
                 directive.stage, directive.stage);
        }
        Stage partial = factor_update(result_, *stage, directive);
        stages().insert(stages().begin() + (stage - stages().data()), std::move(partial));
    }

    void add_wrapper(const Directive& directive, const Wrap& wrap) {
        const Symbol source = directive.stage;
        if (wrap.is_clone && wrap.readers == std::vector{source})
            return clone_in_itself(directive, wrap.name);
        if (const Stage* stage = find_stage(source);
            wrap.is_clone && stage != nullptr && stage->is_time_level()) {
            fail(directive.where,
                 "cannot clone `{}`: `iterate` changes it from step to step\n  copy it with in()",
                 source);
        }
        Stage added = wrap.is_clone ? clone(directive, wrap.name) : copy(directive, wrap.name);
        if (wrap.is_clone) read_past_wrappers(added);
        const Symbol shared = shared_face(source);
        for (const Symbol name : direct_readers(directive, wrap)) {
            redirect_reads(*find_stage(name), source, wrap.name);
            redirect_reads(*find_stage(name), shared, wrap.name);
        }
        wrappers_[wrap.name] = {source, wrap.readers.empty()};
        const Stage* before = find_stage(source);
        const auto position = before == nullptr ? 0 : before - stages().data() + 1;
        stages().insert(stages().begin() + position, std::move(added));
    }

    /// The definitions move to the clone, which can be tiled or inlined as no output can.
    void clone_in_itself(const Directive& directive, Symbol name) {
        Stage twin = clone(directive, name);
        twin.bounds.clear();
        if (!find_all(twin.value, Op::Undef).empty()) {
            fail(directive.where,
                 "cannot clone `{}` in itself: it keeps what its buffer holds already",
                 directive.stage);
        }
        std::erase_if(result_.directives, [&](const Directive& other) {
            return other.stage == directive.stage && other.definition > 0;
        });
        Stage& stage = *find_stage(directive.stage);
        stage.value = copy(directive, name).value;
        redirect_reads(stage, stage.name, name);
        stage.updates.clear();
        stages().insert(stages().begin() + (&stage - stages().data()), std::move(twin));
    }

    Stage copy(const Directive& directive, Symbol name) {
        const Array& source = *find_array(directive.stage);
        std::vector<Expr> coordinates;
        for (const Symbol axis : source.axes) {
            if (is_parameter(axis)) {
                fail(directive.where,
                     "cannot wrap `{}`: its axis `{}` has a parameter's name\n  rename one of them",
                     source.name, axis);
            }
            coordinates.push_back(variable(axis, Int(32)));
        }
        const Stage* stage = find_stage(source.name);
        std::vector<Expr> parts;
        for (const Type type : stage != nullptr ? stage->types() : std::vector{source.type}) {
            parts.push_back(
                element(type, source.name, static_cast<int>(parts.size()), coordinates));
        }
        return {{name, source.type, source.axes, source.estimates, directive.where},
                tuple(std::move(parts))};
    }

    Stage clone(const Directive& directive, Symbol name) {
        const Stage* source = find_stage(directive.stage);
        if (source == nullptr) {
            fail(directive.where, "cannot clone the input `{}`\n  copy it with in()",
                 directive.stage);
        }
        if (source->is_output && !find_all(source->value, Op::Undef).empty()) {
            fail(directive.where,
                 "cannot clone `{}`: it keeps what its buffer holds already\n  copy it with in()",
                 directive.stage);
        }
        Stage twin = *source;
        twin.name = name;
        twin.is_output = false;
        twin.constraints.clear();
        twin.feedback.reset();
        twin.is_state = false;
        redirect_reads(twin, source->name, name);
        for (Directive inherited : Directives(result_.directives)) {
            if (inherited.stage != source->name) continue;
            inherited.stage = name;
            result_.directives.push_back(std::move(inherited));
        }
        return twin;
    }

    /// The wrappers that were made for the original alone stay its own.
    void read_past_wrappers(Stage& twin) {
        for (const Symbol read : sources_of(twin)) {
            Symbol plain = read;
            while (wrappers_.contains(plain)) plain = wrappers_[plain].source;
            redirect_reads(twin, read, shared_face(plain));
        }
    }

    /// What the readers of `array` that have no wrapper of their own now read.
    Symbol shared_face(Symbol array) const {
        for (const auto& [name, wrapper] : wrappers_) {
            if (wrapper.source == array && wrapper.is_for_all) return shared_face(name);
        }
        return array;
    }

    /// The stages that are to read a new wrapper. A listed reader that reaches the source only
    /// through other stages stands for the nearest of those.
    std::set<Symbol> direct_readers(const Directive& directive, const Wrap& wrap) {
        const Symbol source = directive.stage;
        const Symbol shared = shared_face(source);
        std::set<Symbol> readers;
        if (wrap.readers.empty()) {
            if (shared != source) {
                fail(directive.where, "`{}` already has a wrapper for all its readers", source);
            }
            for (const Stage& stage : stages()) {
                const auto wrapper = wrappers_.find(stage.name);
                const bool wraps_it =
                    wrapper != wrappers_.end() && wrapper->second.source == source;
                if (!wraps_it && stage.name != source) readers.insert(stage.name);
            }
        }
        for (const Symbol listed : wrap.readers) {
            if (find_array(listed) == nullptr) continue;
            std::set<Symbol> reached{listed};
            std::set<Symbol> found;
            for (const Stage& stage : std::views::reverse(stages())) {
                if (stage.name == shared) break;
                if (!reached.contains(stage.name)) continue;
                std::set<Symbol> sources = sources_of(stage);
                if (sources.contains(source) || sources.contains(shared)) {
                    found.insert(stage.name);
                } else {
                    reached.merge(sources);
                }
            }
            if (found.empty()) {
                fail(directive.where,
                     "cannot {0} `{1}` in `{2}`: `{2}` does not read it\n  list its readers",
                     wrap.is_clone ? "clone" : "wrap", source, listed);
            }
            readers.merge(found);
        }
        return readers;
    }

    ScheduledProgram result_;
    /// Clones too.
    std::map<Symbol, Wrapper> wrappers_;
    std::set<Symbol> unused_;
};

}  // namespace

bool adds_stages(const Directives& directives) {
    return std::ranges::any_of(directives, [](const Directive& directive) {
        return std::holds_alternative<Wrap>(directive.action) ||
               std::holds_alternative<RFactor>(directive.action) ||
               std::holds_alternative<TileTime>(directive.action);
    });
}

Program with_time_tiles(Program program, const Directives& directives) {
    // By position, so that an outer step copies the tiles of an inner one. The last one counts.
    std::map<ptrdiff_t, const Directive*> tiles;
    for (const Directive& directive : directives) {
        if (!std::holds_alternative<TileTime>(directive.action)) continue;
        const auto stage = std::ranges::find(program.stages, directive.stage, &Stage::name);
        if (stage == program.stages.end()) continue;
        if (!stage->feedback) {
            fail(directive.where,
                 "cannot tile the time of `{}`: it is not a step that only `iterate` reads\n"
                 "  give the directive to the stage that is passed to `iterate`",
                 stage->name);
        }
        tiles[stage - program.stages.begin()] = &directive;
    }
    for (const Directive* directive : std::views::values(tiles)) {
        const int steps = std::get<TileTime>(directive->action).steps;
        if (steps < 1 || steps > most_tiled_steps) {
            fail(directive->where, "a tile of time has 1 to {} steps, not {}", most_tiled_steps,
                 steps);
        }
        if (steps > 1) add_rounds(program, directive->stage, steps);
    }
    return program;
}

ScheduledProgram add_stages(const Program& program, const Directives& directives) {
    StageAdder adder(with_time_tiles(program, directives));
    for (const Directive& directive : directives) adder.apply(directive);
    return std::move(adder).finish();
}

}  // namespace tilewright::core
