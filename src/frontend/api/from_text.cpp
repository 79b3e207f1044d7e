// Funcs, ImageParams and Params from a program's text: the inverse of `build_program`.
#include <set>

#include "frontend/api/arrays.h"
#include "frontend/api/expressions.h"
#include "frontend/api/record.h"
#include "ir/walk.h"
#include "program/map_expressions.h"
#include "support/error.h"
#include "support/overloaded.h"
#include "text/text.h"

namespace tilewright {
namespace detail {
namespace {

class Loader {
public:
    Loader(core::Source source, const PipelineText& given, SourceLocation where)
        : given_(given), where_(std::move(where)) {
        core::Program& program = source.program;
        for (const core::Array& input : program.inputs) declare_input(input);
        for (const core::Parameter& parameter : program.parameters) declare_param(parameter);
        for (const core::Stage& stage : program.stages)
            arrays_[stage.name] = std::make_shared<FuncState>(stage.name.str(), "", stage.where);
        for (const auto& [name, argument] : given.inputs) check_declared(name);
        for (const auto& [name, buffer] : given.buffers) check_declared(name);

        for (core::Array& input : program.inputs) define_input(input);
        for (core::Stage& stage : program.stages) define_stage(stage);
        for (const core::Directive& directive : source.directives) add_directive(directive);
        for (const auto& [state, level] : levels_) {
            if (level.is_root()) continue;
            *state = {LevelState::loop, ArrayRef(array(level.stage)), level.loop.str(), false,
                      level.definition.value_or(-1)};
        }

        for (const core::Stage* output : program.outputs())
            outputs.push_back(Access::func(func(output->name)));
        FuncState& first = *Access::state(outputs.front());
        for (const core::Expr& requirement : program.requirements)
            first.requirements.push_back(adopt(requirement, first));
        first.autoschedule = source.autoschedule;
    }

    std::vector<Func> outputs;

private:
    /// What the caller has given for a name, if anything.
    template <typename State>
    std::shared_ptr<State> given(core::Symbol name, Type type, int rank) const {
        const auto input = given_.inputs.find(name.str());
        const auto buffer = given_.buffers.find(name.str());
        if (input == given_.inputs.end() && buffer == given_.buffers.end()) return nullptr;
        const Argument argument =
            input != given_.inputs.end() ? input->second : Argument(buffer->second, where_);
        const auto state = std::dynamic_pointer_cast<const State>(Access::state(argument));
        if (!state || argument.type != type || argument.dimensions != rank) {
            core::fail(where_, "what is given for `{}` differs from it in its kind, type or rank",
                       name);
        }
        return std::const_pointer_cast<State>(state);
    }

    void check_declared(const std::string& name) const {
        const auto found = arrays_.find(core::Symbol(name));
        if (params_.contains(core::Symbol(name)) ||
            (found != arrays_.end() && dynamic_cast<InputState*>(found->second.get()) != nullptr))
            return;
        core::fail(where_, "the program has no input or parameter called `{}`", name);
    }

    void declare_input(const core::Array& input) {
        auto state = given<InputState>(input.name, input.type, input.rank());
        if (!state) state = new_input(input.type, input.rank(), input.name.str(), "", input.where);
        state->is_constant |= input.is_constant;
        arrays_[input.name] = state;
    }

    void declare_param(const core::Parameter& parameter) {
        auto state = given<ParamState>(parameter.name, parameter.type, 0);
        if (!state) state = std::make_shared<ParamState>(parameter.name.str(), "", parameter.where);
        state->type = parameter.type;
        if (!state->value) state->value = parameter.default_value;
        if (parameter.estimate) state->estimate = parameter.estimate;
        ++state->revision;
        params_[parameter.name] = state;
    }

    const std::shared_ptr<ArrayState>& array(core::Symbol name) const {
        if (arrays_.contains(name)) return arrays_.at(name);
        core::fail(where_,
                   "the schedule names `{}`, which `iterate` adds and which is no Func\n"
                   "  run the file with the tilewright command, or drop that directive",
                   name);
    }
    std::shared_ptr<FuncState> func(core::Symbol name) const {
        if (auto state = std::dynamic_pointer_cast<FuncState>(array(name))) return state;
        core::fail(where_, "the schedule takes the input `{}` for a stage", name);
    }

    /// `expr` with the entities' own symbols. `owner` then keeps them.
    core::Expr adopt(const core::Expr& expr, ArrayState& owner) const {
        std::set<std::shared_ptr<const Entity>> mentioned;
        const core::Expr adopted =
            core::Rewriter([&](const core::Expr& e, std::vector<core::Expr> args) {
                if (e->op == core::Op::Var && params_.contains(e->name)) {
                    const auto& param = *mentioned.insert(params_.at(e->name)).first;
                    return core::named(core::Op::Call, e->type, param->symbol, {});
                }
                if (e->op != core::Op::Call && !core::is_shape(e))
                    return core::with_args(e, std::move(args));
                const auto& read = array(e->name);
                const int index = static_cast<int>(e->bits);
                // An output keeps whatever mentions its shape, so the reverse would be a cycle.
                auto* stage = dynamic_cast<FuncState*>(read.get());
                if (stage == nullptr || !core::is_shape(e)) mentioned.insert(read);
                if (core::is_shape(e)) return core::input_shape(e->op, read->symbol, index);
                if (stage != nullptr && stage != &owner) stage->is_read = true;
                return core::element(e->type, read->symbol, index, std::move(args));
            })(expr);
        for (const auto& entity : mentioned) {
            const Operand mention = wrap(core::int_constant(Bool(), 1), {}, where_, entity);
            keep(owner.root(), {&mention, 1});
        }
        return adopted;
    }

    static void set_shape(ArrayState& state, const core::Array& array) {
        state.rank = array.rank();
        state.axes = array.axes;
        for (const core::ShapeConstraint& fact : array.constraints) {
            std::erase_if(state.constraints, [&](const core::ShapeConstraint& old) {
                return old.field == fact.field && old.dimension == fact.dimension;
            });
            state.constraints.push_back(fact);
        }
        for (int d = 0; d < array.rank(); ++d) {
            if (array.estimates[d]) state.estimates[d] = *array.estimates[d];
        }
        ++state.revision;
    }

    void define_input(core::Array& input) const {
        ArrayState& state = *array(input.name);
        core::map_expressions(input, [&](const core::Expr& e) { return adopt(e, state); });
        set_shape(state, input);
    }

    void define_stage(core::Stage& stage) const {
        FuncState& state = *func(stage.name);
        core::map_expressions(stage, [&](const core::Expr& e) { return adopt(e, state); });
        set_shape(state, stage);
        state.types = stage.types();
        state.value = stage.value;
        state.updates = stage.updates;
        state.bounds = stage.bounds;
        state.iteration = stage.iteration;
        if (!state.iteration) return;
        state.iteration->step = array(stage.iteration->step)->symbol;
        state.iteration->state = array(stage.iteration->state)->symbol;
    }

    void name_added(const Func& added, core::Symbol name) {
        Func(added).set_name(name.str());
        arrays_[name] = Access::state(added);
    }

    void add_directive(const core::Directive& directive) {
        if (const auto* wrapper = std::get_if<core::Wrap>(&directive.action)) {
            std::vector<Func> readers;
            readers.reserve(wrapper->readers.size());
            for (const core::Symbol name : wrapper->readers)
                readers.push_back(Access::func(func(name)));
            return name_added(
                add_wrapper(array(directive.stage), readers, wrapper->is_clone, directive.where),
                wrapper->name);
        }
        const std::shared_ptr<FuncState> state = func(directive.stage);
        std::vector<Expr> branch;
        branch.reserve(directive.branch.size());
        for (const core::Expr& condition : directive.branch)
            branch.push_back(wrap(adopt(condition, *state), {}, directive.where));
        const Stage stage = Access::stage(state, directive.definition, std::move(branch));
        if (const auto* factor = std::get_if<core::RFactor>(&directive.action))
            return name_added(add_partial(stage, *factor, directive.where), factor->name);

        RecordedDirective recorded{directive.action, directive.where};
        std::visit([&](auto& action) { translate(action, recorded, *state); }, recorded.action);
        record(stage, std::move(recorded));
    }

    template <typename Action>
    void translate(Action& action, RecordedDirective& recorded, FuncState& owner) {
        const auto adopt_field = [&](core::Expr& e) {
            if (e) e = adopt(e, owner);
        };
        core::Overloaded{
            [&](core::Split& a) { adopt_field(a.factor); },
            [&](core::Mark& a) { adopt_field(a.factor); },
            [&](core::Specialize& a) { adopt_field(a.condition); },
            [&](core::PrefetchRegion& a) { adopt_field(a.offset); },
            [&](core::SizeAxis& a) {
                adopt_field(a.size);
                adopt_field(a.remainder);
            },
            [](auto&) {},
        }(action);
        if constexpr (requires { action.array; }) recorded.arrays.emplace_back(array(action.array));
        if constexpr (requires { action.level; }) {
            const auto level = std::make_shared<LevelState>(LevelState{LevelState::root});
            recorded.level = levels_.emplace_back(level, action.level).first;
        }
    }

    const PipelineText& given_;
    SourceLocation where_;
    std::unordered_map<core::Symbol, std::shared_ptr<ArrayState>> arrays_;
    std::unordered_map<core::Symbol, std::shared_ptr<ParamState>> params_;
    /// These are set last, since one may name a stage that a later directive adds.
    std::vector<std::pair<std::shared_ptr<LevelState>, core::Level>> levels_;
};

}  // namespace
}  // namespace detail

Pipeline Pipeline::from_text(const PipelineText& text, const SourceLocation& where) {
    return detail::Loader(core::parse_text(text.text, text.file), text, where).outputs;
}

}  // namespace tilewright
