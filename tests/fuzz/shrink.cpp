#include "fuzz/shrink.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "ir/walk.h"
#include "program/validate.h"
#include "support/error.h"

namespace tilewright::core::fuzz {
namespace {

constexpr int most_checks = 400;

using Edit = std::function<void(Trial&)>;
using Edits = std::vector<Edit>;

template <typename T>
void erase_at(std::vector<T>& items, size_t index) {
    items.erase(items.begin() + index);
}

void add_call_edits(const Trial& trial, Edits& edits) {
    if (trial.calls.size() > 1) {
        for (const Call& call : trial.calls)
            edits.emplace_back([=](Trial& to) { to.calls = {call}; });
        return;
    }
    const Shape& shape = trial.calls[0].output;
    for (size_t d = 0; d < shape.size(); ++d) {
        const auto [min, extent] = shape[d];
        for (const Estimate side :
             {Estimate{0, extent}, Estimate{min, 1}, Estimate{min, (extent + 1) / 2}}) {
            if (side == shape[d] || side.extent > extent) continue;
            edits.emplace_back([=](Trial& to) { to.calls[0].output[d] = side; });
        }
    }
}

void add_directive_edits(const Source& source, Edits& edits) {
    const Directives& directives = source.directives;
    // Without any directive the schedule would be automatic.
    if (directives.size() < 2 && !source.autoschedule) return;
    std::set<std::pair<Symbol, int>> definitions;
    for (const Directive& directive : directives)
        definitions.emplace(directive.stage, directive.definition);
    for (const std::pair<Symbol, int>& definition : definitions) {
        const auto is_its = [=](const Directive& d) {
            return std::pair(d.stage, d.definition) == definition;
        };
        if (definitions.size() > 1)
            edits.emplace_back([=](Trial& to) { std::erase_if(to.source.directives, is_its); });
    }
    for (size_t i = directives.size(); i-- > 0;) {
        edits.emplace_back([=](Trial& to) { erase_at(to.source.directives, i); });
    }
}

void drop_update(Source& source, size_t stage, int update) {
    const Symbol name = source.program.stages[stage].name;
    erase_at(source.program.stages[stage].updates, update);
    std::erase_if(source.directives, [&](const Directive& d) {
        return d.stage == name && d.definition == update + 1;
    });
    for (Directive& directive : source.directives) {
        if (directive.stage == name && directive.definition > update) --directive.definition;
    }
}

void add_update_edits(const Stage& stage, size_t s, Edits& edits) {
    // The first update of a stage that starts undefined is what defines it.
    const int first = find_all(stage.value, Op::Undef).empty() || stage.is_output ? 0 : 1;
    for (int u = first; u < std::ssize(stage.updates); ++u) {
        const Update& update = stage.updates[u];
        edits.emplace_back([=](Trial& to) { drop_update(to.source, s, u); });
        for (size_t i = 0; i < update.conditions.size(); ++i) {
            edits.emplace_back(
                [=](Trial& to) { erase_at(to.source.program.stages[s].updates[u].conditions, i); });
        }
        for (size_t i = 0; i < update.domain.size(); ++i) {
            const ReductionAxis& axis = update.domain[i];
            const int64_t extent = as_int(axis.extent).value_or(8);
            if (as_int(axis.min) == 0 && extent <= 2) continue;
            const ReductionAxis plain{axis.name, int_constant(Int(32), 0),
                                      int_constant(Int(32), (extent + 1) / 2)};
            edits.emplace_back(
                [=](Trial& to) { to.source.program.stages[s].updates[u].domain[i] = plain; });
        }
    }
}

void add_structure_edits(const Program& program, Edits& edits) {
    if (!program.requirements.empty())
        edits.emplace_back([](Trial& to) { to.source.program.requirements.clear(); });
    for (size_t i = 0; i < program.inputs.size(); ++i) {
        if (program.inputs[i].constraints.empty()) continue;
        edits.emplace_back([=](Trial& to) { to.source.program.inputs[i].constraints.clear(); });
    }
    for (size_t s = program.stages.size(); s-- > 0;) {
        const Stage& stage = program.stages[s];
        if (!stage.bounds.empty() || !stage.constraints.empty()) {
            edits.emplace_back([=](Trial& to) {
                to.source.program.stages[s].bounds.clear();
                to.source.program.stages[s].constraints.clear();
            });
        }
        if (stage.is_output && program.outputs().size() > 1 &&
            find_all(stage.value, Op::Undef).empty()) {
            edits.emplace_back([=](Trial& to) { to.source.program.stages[s].is_output = false; });
        }
        add_update_edits(stage, s, edits);
    }
}

std::vector<Expr*> expressions_of(Stage& stage) {
    std::vector<Expr*> all = {&stage.value};
    for (Update& update : stage.updates) {
        all.push_back(&update.value);
        for (Expr& part : update.coordinates) all.push_back(&part);
        for (Expr& part : update.conditions) all.push_back(&part);
    }
    return all;
}

void replace_node(Stage& stage, const Expr& node, const Expr& other) {
    Rewriter rewrite([&](const Expr& e, std::vector<Expr> args) {
        return e == node ? other : with_args(e, std::move(args));
    });
    for (Expr* part : expressions_of(stage)) *part = rewrite(*part);
}

void add_expression_edits(Stage stage, size_t s, Edits& edits) {
    Edits own;
    ExprSet seen;
    const auto visit = [&](const Expr& node) {
        // Without `strict_float`, a schedule would be free to give another result.
        if (node->args.empty() || node->op == Op::Tuple || node->name.str() == "strict_float")
            return;
        std::vector<Expr> smaller = node->args;
        smaller.push_back(int_constant(node->type, 1));
        for (const Expr& other : smaller) {
            if (other->type != node->type || other->op == Op::Undef) continue;
            own.emplace_back(
                [=](Trial& to) { replace_node(to.source.program.stages[s], node, other); });
        }
    };
    for (const Expr* part : expressions_of(stage)) for_each_node(*part, seen, visit);
    edits.insert(edits.end(), own.rbegin(), own.rend());
}

void add_automatic_edits(const Trial& trial, Edits& edits) {
    if (trial.cores != 0) edits.emplace_back([](Trial& to) { to.cores = 0; });
    if (trial.finalist != 0) edits.emplace_back([](Trial& to) { to.finalist = 0; });
    if (trial.weighs_loops) edits.emplace_back([](Trial& to) { to.weighs_loops = false; });
    const std::vector<Array>& inputs = trial.source.program.inputs;
    for (size_t i = 0; i < inputs.size(); ++i) {
        const std::vector<std::optional<Estimate>> none(inputs[i].rank());
        if (inputs[i].estimates == none) continue;
        edits.emplace_back([=](Trial& to) { to.source.program.inputs[i].estimates = none; });
    }
}

/// The edits that gain most come first.
Edits edits_of(const Trial& trial) {
    Edits edits;
    add_call_edits(trial, edits);
    if (trial.layout_seed != 0) edits.emplace_back([](Trial& to) { to.layout_seed = 0; });
    if (trial.cache_bytes) edits.emplace_back([](Trial& to) { to.cache_bytes.reset(); });
    if (trial.compares_refusals)
        edits.emplace_back([](Trial& to) { to.compares_refusals = false; });
    add_automatic_edits(trial, edits);
    add_directive_edits(trial.source, edits);
    const Program& program = trial.source.program;
    add_structure_edits(program, edits);
    for (size_t s = program.stages.size(); s-- > 0;)
        if (!program.stages[s].iteration) add_expression_edits(program.stages[s], s, edits);
    return edits;
}

void drop_unused_stages(Source& source) {
    std::set<Symbol> used;
    std::set<Symbol> unused;
    for (Stage& stage : std::views::reverse(source.program.stages)) {
        if (!stage.is_output && !used.contains(stage.name)) {
            unused.insert(stage.name);
            continue;
        }
        for (const Expr* part : expressions_of(stage)) {
            for (const Expr& call : find_all(*part, Op::Call)) used.insert(call->name);
        }
    }
    for (const Directive& directive : source.directives) {
        if (!unused.contains(directive.stage)) continue;
        if (const auto* wrap = std::get_if<Wrap>(&directive.action)) unused.insert(wrap->name);
        if (const auto* factor = std::get_if<RFactor>(&directive.action))
            unused.insert(factor->name);
    }
    std::erase_if(source.program.stages, [&](const Stage& s) { return unused.contains(s.name); });
    std::erase_if(source.directives, [&](const Directive& d) { return unused.contains(d.stage); });
}

/// False if what is left could not be read back from a file.
bool tidy(Trial& trial) {
    drop_unused_stages(trial.source);
    try {
        trial.source = parse_text(print_text(validate(trial.source.program),
                                             trial.source.directives, trial.source.autoschedule),
                                  "fuzz.tw");
    } catch (const CompileError&) {
        return false;
    }
    return true;
}

}  // namespace

Trial shrink(Trial trial, const std::function<bool(const Trial&)>& still_fails) {
    Edits edits = edits_of(trial);
    // After a success the search goes on from the same place, and ends after a round without one.
    size_t next = 0;
    size_t in_vain = 0;
    for (int checks = 0; checks < most_checks && in_vain < edits.size(); ++checks) {
        Trial smaller = trial;
        edits[next %= edits.size()](smaller);
        if (!tidy(smaller) || !still_fails(smaller)) {
            ++next;
            ++in_vain;
            continue;
        }
        trial = std::move(smaller);
        edits = edits_of(trial);
        in_vain = 0;
    }
    return trial;
}

}  // namespace tilewright::core::fuzz
