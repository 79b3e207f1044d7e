#include "driver/wrong_stage.h"

#include "autoschedule/sizes.h"
#include "driver/call_sizes.h"
#include "driver/lowering.h"
#include "ir/simplify.h"
#include "program/bounds.h"
#include "reference/interpreter.h"
#include "schedule/added_stages.h"

namespace tilewright::core {
namespace {

/// Of one stage. The interpreter would take minutes on more.
constexpr int64_t most_checked_points = int64_t{1} << 28;

/// Dense buffers for the components of a stage.
class StageBuffers {
public:
    StageBuffers(const Stage& stage, std::vector<tw_dimension> shape, int64_t points)
        : shape_(std::move(shape)) {
        for (const Type type : stage.types()) {
            tw_buffer& buffer = buffers_.emplace_back();
            buffer.host = bytes_.emplace_back(points * type.bytes()).data();
            buffer.type = {static_cast<uint8_t>(type.code()), static_cast<uint8_t>(type.bits()), 1};
            buffer.dimensions = stage.rank();
            buffer.dim = shape_.data();
        }
    }

    Arguments as_outputs(Arguments arguments) {
        arguments.outputs.clear();
        for (tw_buffer& buffer : buffers_) arguments.outputs.push_back(&buffer);
        return arguments;
    }

private:
    std::vector<tw_dimension> shape_;
    std::vector<std::vector<uint8_t>> bytes_;
    std::vector<tw_buffer> buffers_;
};

Program ending_at(Program program, Symbol name) {
    for (Stage& stage : program.stages) {
        stage.is_output = stage.name == name;
        stage.output_position = 0;
        stage.constraints.clear();
    }
    return program;
}

/// What is placed in a stage that `name` does not need goes to the root.
Directives directives_up_to(const Program& part, Symbol name, const Directives& directives) {
    const Program added = add_stages(part, directives).program;
    const StageGraph graph(added);
    std::set<Symbol> needed;
    for (int id = 0; id < graph.size(); ++id) needed.insert(graph[id].name());
    // With no directive at all, the schedule would be automatic.
    Directives kept{{name, ComputeAt{}}};
    for (Directive directive : directives) {
        const auto is_lost = [&](const auto& action) {
            if constexpr (requires { action.level; })
                return !action.level.is_root() && !needed.contains(action.level.stage);
            return false;
        };
        if (std::visit(is_lost, directive.action)) {
            if (!std::holds_alternative<ComputeAt>(directive.action)) continue;
            directive.action = ComputeAt{};
        }
        kept.push_back(std::move(directive));
    }
    return kept;
}

}  // namespace

std::optional<WrongStage> first_wrong_stage(const Program& program, const Directives& directives,
                                            const Target& target, const Arguments& arguments,
                                            const StageRunner& run) {
    const Program rewritten = rewrite_for(program, target);
    const StageGraph graph(rewritten);
    Rewriter at_these_sizes = substitution(actual_sizes(rewritten, arguments).values);
    for (const auto& [id, box] : infer_regions(graph)) {
        const auto stage = std::ranges::find(program.stages, graph[id].name(), &Stage::name);
        if (stage == program.stages.end() || stage->is_output) continue;
        std::vector<tw_dimension> shape;
        int64_t points = 1;
        for (const Interval& side : cover(graph, id, box).storage()) {
            const auto value = [&](const Expr& e) {
                return e ? as_int(simplify(at_these_sizes(e))) : std::nullopt;
            };
            const auto lo = value(side.lo);
            const auto hi = value(side.hi);
            const bool is_known = lo && hi && *lo <= *hi && *hi - *lo < most_checked_points;
            if (!is_known || points > most_checked_points) break;
            shape.push_back({static_cast<int32_t>(*lo), static_cast<int32_t>(*hi - *lo + 1),
                             static_cast<int32_t>(points), 0});
            points *= shape.back().extent;
        }
        if (std::ssize(shape) < stage->rank() || points > most_checked_points) continue;
        StageBuffers actual(*stage, shape, points);
        StageBuffers expected(*stage, shape, points);
        const Arguments first = actual.as_outputs(arguments);
        const Arguments second = expected.as_outputs(arguments);
        try {
            const Program part = ending_at(program, stage->name);
            const Program own = rewrite_for(part, target);
            run(part, directives_up_to(own, stage->name, directives), first);
            interpret(own, second);
        } catch (const Error&) {
            continue;
        }
        for (size_t i = 0; i < first.outputs.size(); ++i) {
            if (auto difference = first_difference(*first.outputs[i], *second.outputs[i]))
                return WrongStage{stage->name, stage->where, std::move(*difference)};
        }
    }
    return std::nullopt;
}

}  // namespace tilewright::core
