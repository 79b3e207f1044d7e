#include "text/build_stages.h"

#include "support/error.h"
#include "text/build_expression.h"
#include "text/build_iteration.h"
#include "text/builder.h"
#include "text/spelling.h"

namespace tilewright::core {
namespace {

/// A stage that waits for its producers, and how many of its reads have been followed.
struct Visit {
    size_t stage = 0;
    std::vector<const Token*> reads;
    size_t followed = 0;
};

[[noreturn]] void refuse_cycle(const Scope& scope, std::span<const Visit> cycle, const Token& use) {
    constexpr size_t most_shown = 12;
    std::string path;
    for (const Visit& visit : cycle.first(std::min(cycle.size(), most_shown))) {
        path += fmt::format("{} -> ", scope.program.stages[visit.stage].name);
    }
    if (cycle.size() > most_shown) path += "... -> ";
    fail(scope.where(use), "`{}` is cyclic: {}{}\n  {}", use.name, path, use.name,
         is_function_word(use.text)
             ? "this stage hides the built-in function: give it another name"
             : "only an update can read its own stage, and not through others");
}

/// Finds the names that a stage reads, also through the conditions of its domains.
class ReadFinder {
public:
    ReadFinder(const Scope& scope, const StageText& text) : scope_(scope) {
        search(text.value);
        if (is_iteration(text.value, scope)) {
            for (const Step& step : text.value) {
                if (step.kind == Step::name) reads.push_back(&step.token);
            }
        }
        for (const UpdateText& update : text.updates) {
            own_ = &update.stage;
            for (const Syntax& coordinate : update.coordinates) search(coordinate);
            search(update.value);
            for (const Syntax& condition : update.conditions) search(condition);
            if (update.domain) note_domain(*update.domain);
        }
        // A condition may mention further domains, so the list grows.
        for (size_t i = 0; i < domains_.size();) {
            for (const Syntax& condition : domains_[i++]->conditions) search(condition);
        }
    }

    std::vector<const Token*> reads;

private:
    void search(const Syntax& syntax) {
        for (const Step& step : syntax) {
            if (step.kind == Step::name) note_domain(step.token);
            if (step.kind != Step::call && step.kind != Step::array) continue;
            if (!own_ || step.token.name != own_->name) reads.push_back(&step.token);
        }
    }

    void note_domain(const Token& name) {
        const DeclaredDomain* domain = scope_.find_domain(name);
        if (!domain) domain = scope_.domain_with(name.name);
        if (domain && std::ranges::count(domains_, domain) == 0) domains_.push_back(domain);
    }

    const Scope& scope_;
    /// Null in the pure definition, which cannot read its own stage.
    const Token* own_ = nullptr;
    std::vector<const DeclaredDomain*> domains_;
};

Expr build_value(const Scope& scope, const Stage& stage, const StageText& text,
                 Additions& additions) {
    SyntaxBuilder builder(scope, stage.name, text.axes, additions);
    const StackValue value = builder.run(text.value);
    std::vector<Expr> parts;
    for (const StackValue& part : SyntaxBuilder::parts_of(value))
        parts.push_back(builder.typed(part).expr);
    if (const DeclaredDomain* domain = builder.domain_of(parts, text.name)) {
        fail(stage.where,
             "the first definition of `{0}` cannot run over `{1}`\n"
             "  write sum(...), or start with `{0}(...) = 0` and then update it",
             stage.name, domain->name.name);
    }
    return tuple(std::move(parts));
}

Expr build_right_side(SyntaxBuilder& builder, const Stage& stage, const UpdateText& text,
                      const Update& update) {
    const std::vector<Type> types = stage.types();
    const StackValue value = builder.run(text.value);
    std::vector<Typed> parts;
    for (const StackValue& part : SyntaxBuilder::parts_of(value)) {
        const size_t i = std::min(parts.size(), types.size() - 1);
        parts.push_back(part.number && types[i].is_float() ? Typed{builder.of_type(part, types[i])}
                                                           : builder.typed(part));
        if (text.sign.is("=")) continue;
        const Expr current = element(types[i], stage.name, static_cast<int>(i), update.coordinates);
        parts.back() =
            compound_value(text.sign.text.substr(0, 1), current, parts.back(), update.where);
    }
    return update_value(stage.name, types, parts, update.where);
}

Update build_update(const Scope& scope, const Stage& stage, std::vector<Token> variables,
                    const UpdateText& text, Additions& additions) {
    Update update{.coordinates = {}, .value = {}, .where = scope.where(text.stage)};
    for (const AxisText& axis : text.axes) {
        variables.push_back(axis.name);
        update.domain.push_back({axis.name.name, build_size(axis.min, scope, "a min"),
                                 build_size(axis.extent, scope, "an extent")});
    }
    SyntaxBuilder builder(scope, stage.name, std::move(variables), additions);
    std::vector<Typed> at(text.coordinates.size());
    std::ranges::transform(text.coordinates, at.begin(), [&](const Syntax& syntax) {
        return builder.typed(builder.run(syntax));
    });
    update.coordinates = update_coordinates(stage.name, stage.rank(), at, update.where);
    update.value = build_right_side(builder, stage, text, update);
    for (const Syntax& syntax : text.conditions)
        update.conditions.push_back(builder.condition(builder.run(syntax)));

    std::vector<Expr> parts = update.expressions();
    if (text.domain) {
        const DeclaredDomain& named =
            scope.domains[scope.require(*text.domain, {Declaration::domain}).index];
        parts.push_back(variable(named.axes[0].name, Int(32)));
    }
    if (const DeclaredDomain* domain = builder.domain_of(parts, text.stage)) {
        if (!text.axes.empty()) {
            fail(update.where,
                 "this update uses `{}`, but has a domain of its own\n  list all its variables "
                 "after `for`",
                 domain->name.name);
        }
        update.domain = domain->axes;
        const std::vector<Expr> declared = builder.conditions(*domain);
        update.conditions.insert(update.conditions.begin(), declared.begin(), declared.end());
    }
    return update;
}

void build_stage(const Scope& scope, Stage& stage, const StageText& text, Additions& additions) {
    if (is_iteration(text.value, scope)) {
        build_iteration(scope, additions.stages, text.value, stage);
    } else {
        stage.value = build_value(scope, stage, text, additions);
    }
    stage.type = stage.value->type;
    for (const UpdateText& update : text.updates) {
        stage.updates.push_back(build_update(scope, stage, text.axes, update, additions));
    }
}

}  // namespace

void build_stages(Scope& scope, std::span<const StageText> texts) {
    std::vector<Stage>& stages = scope.program.stages;
    Additions additions;
    std::vector<bool> started(stages.size());
    // A chain of stages may be of any length, so the search keeps a stack of its own.
    std::vector<Visit> path;
    const auto enter = [&](size_t stage) {
        started[stage] = true;
        path.push_back({stage, ReadFinder(scope, texts[stage]).reads});
    };
    for (size_t root = 0; root < stages.size(); ++root) {
        if (!started[root]) enter(root);
        while (!path.empty()) {
            Visit& visit = path.back();
            if (visit.followed == visit.reads.size()) {
                build_stage(scope, stages[visit.stage], texts[visit.stage], additions);
                path.pop_back();
                continue;
            }
            const Token& use = *visit.reads[visit.followed++];
            const Declaration* producer = scope.find(use, {Declaration::stage});
            if (!producer || stages[producer->index].value) continue;
            if (started[producer->index]) {
                refuse_cycle(scope,
                             {std::ranges::find(path, producer->index, &Visit::stage), path.end()},
                             use);
            }
            enter(producer->index);
        }
    }
    for (Stage& added : additions.stages) {
        scope.declare({Declaration::stage,
                       stages.size(),
                       {Token::word, false, added.where.line, added.where.column, added.name.str(),
                        added.name}});
        stages.push_back(std::move(added));
    }
}

}  // namespace tilewright::core
