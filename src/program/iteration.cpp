#include "program/iteration.h"

#include <ranges>

#include "program/free_names.h"
#include "program/stage_reads.h"
#include "program/typing.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

using StageNames = std::set<Symbol>;
using NewNames = std::map<Symbol, Symbol>;

template <typename AnyProgram>
auto stage_named(AnyProgram& program, Symbol name) {
    return std::ranges::find(program.stages, name, &Stage::name);
}

/// `last` and all that it reads, directly or not.
void add_producers(const Program& program, StageNames& last) {
    for (const Stage& stage : std::views::reverse(program.stages)) {
        if (last.contains(stage.name)) last.merge(sources_of(stage));
    }
}

/// Those on the way from `state` to `step`. An iteration among them starts afresh each time, so
/// all of it counts, even if its own state does not depend on this one.
StageNames stages_between(const Program& program, Symbol state, Symbol step) {
    StageNames needed{step};
    add_producers(program, needed);
    StageNames between;
    const auto changes = [&](Symbol name) { return name == state || between.contains(name); };
    for (const Stage& stage : program.stages) {
        if (!needed.contains(stage.name) || std::ranges::none_of(sources_of(stage), changes))
            continue;
        between.insert(stage.name);
        for (const Stage* inner = &stage; stage.name != step && inner->feedback;) {
            between.merge(repeated_stages(program, *inner));
            inner = &*stage_named(program, inner->feedback->state);
            between.insert(inner->name);
        }
    }
    return between;
}

/// `stage` with another name for itself and for what it reads, where `names` has one.
Stage with_names(Stage stage, const NewNames& names) {
    StageNames mentioned = sources_of(stage);
    mentioned.insert(stage.name);
    for (const Symbol name : mentioned) {
        if (names.contains(name)) redirect_reads(stage, name, names.at(name));
    }
    if (stage.feedback && names.contains(stage.feedback->state))
        stage.feedback->state = names.at(stage.feedback->state);
    if (!names.contains(stage.name)) return stage;
    stage.name = names.at(stage.name);
    stage.is_output = false;
    stage.constraints.clear();
    return stage;
}

Expr in_int32(Op op, const Expr& a, int b) {
    return make(op, Int(32), {a, int_constant(Int(32), b)});
}

class IterationCloser {
public:
    IterationCloser(Program& program, Symbol result)
        : program_(program),
          result_(*stage_named(program, result)),
          iteration_(*result_.iteration),
          inside_(stages_between(program, iteration_.state, iteration_.step)),
          supply_(free_names(program)) {}

    void close() && {
        if (inside_.empty()) {
            fail(result_.where,
                 "cannot iterate `{0}`: it does not read `{1}`\n"
                 "  define `{0}` from `{1}`, or name the array that it does read as the state",
                 iteration_.step, iteration_.state);
        }
        const StageNames shared = read_from_outside();
        const bool copies_state = shared.contains(iteration_.state) || !can_hold_state();
        if (copies_state) names_[iteration_.state] = fresh("state");
        for (const Symbol name : inside_) {
            if (shared.contains(name)) names_[name] = fresh(name.str());
        }
        std::vector<Stage> stages;
        std::vector<Stage> step;
        if (copies_state) step.push_back(copy_of_state());
        for (Stage& stage : program_.stages) {
            const bool is_inside = inside_.contains(stage.name);
            if (is_inside) step.push_back(with_names(stage, names_));
            if (stage.name == result_.name) {
                std::ranges::move(step, std::back_inserter(stages));
                redirect_reads(stage, iteration_.step, own(iteration_.step));
                stage.iteration.reset();
            }
            if (!is_inside || shared.contains(stage.name)) stages.push_back(std::move(stage));
        }
        program_.stages = std::move(stages);
        link(*stage_named(program_, own(iteration_.state)),
             *stage_named(program_, own(iteration_.step)));
    }

private:
    Symbol fresh(std::string_view part) {
        return supply_.fresh(fmt::format("{}_{}", result_.name, part));
    }

    Symbol own(Symbol name) const { return names_.contains(name) ? names_.at(name) : name; }

    /// The arrays whose values, as they are defined, something other than the step needs.
    StageNames read_from_outside() const {
        StageNames shared;
        for (const Stage& stage : std::views::reverse(program_.stages)) {
            if (stage.is_output) shared.insert(stage.name);
            if (stage.name == result_.name) continue;
            if (stage.iteration) shared.insert(stage.iteration->state);
            if (!inside_.contains(stage.name) || shared.contains(stage.name))
                shared.merge(sources_of(stage));
        }
        return shared;
    }

    bool can_hold_state() const {
        const auto stage = stage_named(program_, iteration_.state);
        return stage != program_.stages.end() && stage->updates.empty() && stage->bounds.empty();
    }

    Stage copy_of_state() const {
        Stage copy{{own(iteration_.state), result_.type, result_.axes, {}, result_.where},
                   result_.value};
        copy.estimates.resize(copy.axes.size());
        redirect_reads(copy, iteration_.step, iteration_.state);
        return copy;
    }

    void link(Stage& state, Stage& step) {
        state.is_state = true;
        step.feedback = {state.name, iteration_.count};
        for (int d = 0; d < step.rank(); ++d) {
            const auto [min, extent] =
                iteration_.box.empty()
                    ? std::pair(input_shape(Op::InputMin, iteration_.state, d),
                                input_shape(Op::InputExtent, iteration_.state, d))
                    : iteration_.box[d];
            const Bound side{min, in_int32(Op::Sub, make(Op::Add, Int(32), {min, extent}), 1),
                             result_.where};
            // The user's bound may be a constant that a directive relies on.
            const auto [bound, is_new] = step.bounds.try_emplace(d, side);
            if (!is_new) require_equal(bound->second, side, step.axes[d]);
        }
        state.bounds = step.bounds;
    }

    void require_equal(const Bound& bound, const Bound& side, Symbol axis) {
        const Expr holds = make(Op::And, Bool(),
                                {make(Op::Eq, Bool(), {bound.first, side.first}),
                                 make(Op::Eq, Bool(), {bound.last, side.last})});
        const std::vector<MessagePart> parts = {
            fmt::format("`{}` of `{}` is bounded from", axis, iteration_.step),
            bound.first,
            "to",
            bound.last,
            "but its state lives from",
            side.first,
            "to",
            side.last};
        program_.requirements.push_back(
            effect(Op::Require, int_constant(Bool(), 1), holds, parts, bound.where));
    }

    Program& program_;
    const Stage result_;
    const Iteration& iteration_;
    const StageNames inside_;
    NameSupply supply_;
    /// Of the copies.
    NewNames names_;
};

}  // namespace

Program close_iterations(Program program) {
    const auto iterates = [](const Stage& stage) { return stage.iteration.has_value(); };
    if (std::ranges::none_of(program.stages, iterates)) return program;
    StageNames used;
    for (const Stage* output : program.outputs()) used.insert(output->name);
    add_producers(program, used);
    std::erase_if(program.stages, [&](const Stage& stage) { return !used.contains(stage.name); });
    // Producers come first, and so an inner iteration before the one that repeats it.
    for (;;) {
        const auto next = std::ranges::find_if(program.stages, iterates);
        if (next == program.stages.end()) return program;
        IterationCloser(program, next->name).close();
    }
}

std::set<Symbol> repeated_stages(const Program& program, const Stage& step) {
    return stages_between(program, step.feedback->state, step.name);
}

void add_rounds(Program& program, Symbol step, int steps) {
    const Feedback feedback = *stage_named(program, step)->feedback;
    const StageNames inside = repeated_stages(program, *stage_named(program, step));
    NameSupply supply = free_names(program);
    std::vector<Stage> others;
    std::vector<Stage> originals;
    ptrdiff_t place = 0;
    for (Stage& stage : program.stages) {
        if (stage.name == step) place = std::ssize(others);
        (inside.contains(stage.name) ? originals : others).push_back(std::move(stage));
    }

    std::vector<Stage> chain;
    chain.reserve(originals.size() * (steps + 1));
    Symbol latest = feedback.state;
    for (int t = 1; t <= steps; ++t) {
        NewNames names{{feedback.state, latest}};
        for (const Stage& stage : originals)
            names[stage.name] = supply.fresh(fmt::format("{}_t{}", stage.name, t));
        for (const Stage& stage : originals) chain.push_back(with_names(stage, names));
        latest = chain.back().name;
        if (t == steps) break;
        // What the next step needs of it lies within the box, and may be a tile.
        chain.back().feedback.reset();
        chain.back().bounds.clear();
    }
    const Expr count = in_int32(Op::Max, feedback.count, 0);
    chain.back().is_state = true;
    chain.back().feedback = {feedback.state, in_int32(Op::Div, count, steps)};
    for (const Stage& stage : originals)
        chain.push_back(with_names(stage, {{feedback.state, latest}}));
    chain.back().feedback->count = in_int32(Op::Mod, count, steps);
    others.insert(others.begin() + place, chain.begin(), chain.end());
    program.stages = std::move(others);
}

Steps::Steps(const StageGraph& graph) : around_(graph.size()), is_step_(graph.size()) {
    for (int id = graph.first_stage(); id < graph.size(); ++id) {
        if (!graph[id].stage->feedback) continue;
        is_step_[id] = true;
        for (const Symbol name : repeated_stages(graph.program(), *graph[id].stage)) {
            const int member = graph.id(name);
            if (member != id && !around_[member]) around_[member] = id;
        }
    }
}

}  // namespace tilewright::core
