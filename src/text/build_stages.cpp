#include "text/build_stages.h"

#include "support/error.h"
#include "text/build_expression.h"
#include "text/spelling.h"

namespace tilewright::core {
namespace {

/// A stage that waits for its producers, and how far its definition has been searched for them.
struct Visit {
    size_t stage = 0;
    size_t step = 0;
};

[[noreturn]] void refuse_cycle(const Scope& scope, std::span<const Visit> cycle, const Token& use) {
    constexpr size_t most_shown = 12;
    std::string path;
    for (const Visit& visit : cycle.first(std::min(cycle.size(), most_shown))) {
        path += fmt::format("{} -> ", scope.program.stages[visit.stage].name);
    }
    if (cycle.size() > most_shown) path += "... -> ";
    fail(scope.where(use), "`{}` is cyclic: {}{}\n  {}", use.name, path, use.name,
         is_function_word(use.text) ? "this stage hides the built-in function: give it another name"
                                    : "a stage cannot read itself, directly or through others");
}

}  // namespace

void build_stages(Scope& scope, std::span<const Definition> definitions) {
    std::vector<Stage>& stages = scope.program.stages;
    std::vector<bool> started(stages.size());
    // A chain of stages may be of any length, so the search keeps a stack of its own.
    std::vector<Visit> path;
    const auto enter = [&](size_t stage) {
        started[stage] = true;
        path.push_back({stage});
    };
    for (size_t root = 0; root < stages.size(); ++root) {
        if (!started[root]) enter(root);
        while (!path.empty()) {
            Visit& visit = path.back();
            const Definition& definition = definitions[visit.stage];
            if (visit.step == definition.value.size()) {
                Stage& stage = stages[visit.stage];
                stage.value = build_expression(definition.value, scope, definition.axes);
                stage.type = stage.value->type;
                path.pop_back();
                continue;
            }
            const Step& step = definition.value[visit.step++];
            if (step.kind != Step::call && step.kind != Step::array) continue;
            const Declaration* producer = scope.find(step.token, {Declaration::stage});
            if (!producer || stages[producer->index].value) continue;
            if (started[producer->index]) {
                refuse_cycle(scope,
                             {std::ranges::find(path, producer->index, &Visit::stage), path.end()},
                             step.token);
            }
            enter(producer->index);
        }
    }
}

}  // namespace tilewright::core
