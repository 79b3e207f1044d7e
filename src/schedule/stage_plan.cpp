#include "schedule/stage_plan.h"

#include <numeric>

#include "ir/simplify.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

template <typename... Kinds>
bool is_any(const Directive* directive) {
    return (std::holds_alternative<Kinds>(directive->action) || ...);
}

void check_fixed(const StageGraph& graph, const Expr& e, std::string_view what,
                 const SourceLocation& where) {
    for_each_node(e, [&](const Expr& part) {
        if (part->op == Op::Call) fail(where, "{} cannot read `{}`", what, part->name);
        if (part->op == Op::Math) fail(where, "{} cannot call `{}`", what, part->name);
        const auto& parameters = graph.program().parameters;
        if (part->op == Op::Var &&
            std::ranges::count(parameters, part->name, &Parameter::name) == 0) {
            fail(where, "{} cannot use `{}`, which is not a parameter", what, part->name);
        }
        if (!is_shape(part)) return;
        const auto id = graph.find(part->name);
        if (!id || !(graph[*id].is_input() || graph[*id].is_output())) {
            fail(where, "{} uses the shape of `{}`, which is not an input or an output", what,
                 part->name);
        }
    });
}

/// A specialization starts with the directives that its parent had when it was made.
LoopPlan plan_loops(const StageGraph& graph, const DirectiveList& all, std::vector<Expr> branch,
                    DirectiveList inherited) {
    LoopPlan plan{{}, std::move(inherited)};
    std::vector<Expr> taken;
    for (const Directive* directive : all) {
        if (directive->branch != branch) continue;
        const auto* specialize = std::get_if<Specialize>(&directive->action);
        if (specialize == nullptr) {
            plan.directives.push_back(directive);
            continue;
        }
        const Expr& condition = specialize->condition;
        if (std::ranges::count(taken, condition) != 0) continue;
        taken.push_back(condition);
        check_fixed(graph, condition, "the condition of a specialization", directive->where);
        if (!condition->type.is_bool()) {
            fail(directive->where, "the condition of a specialization is {}, and must be a bool",
                 condition->type.to_string());
        }
        if (last_of<SpecializeFail>(plan.directives) != nullptr) {
            fail(directive->where, "no specialization can follow specialize_fail");
        }
        branch.push_back(condition);
        plan.specializations.push_back(plan_loops(graph, all, branch, plan.directives));
        plan.specializations.back().condition = graph.constrained(condition);
        branch.pop_back();
    }
    return plan;
}

int dimension_of(const Array& array, Symbol axis, const SourceLocation& where) {
    const auto found = std::ranges::find(array.axes, axis);
    if (found == array.axes.end()) {
        fail(where, "`{}` has no axis `{}`\n  its axes are: {}", array.name, axis,
             fmt::join(array.axes, ", "));
    }
    return static_cast<int>(found - array.axes.begin());
}

void reorder_storage(const Array& array, const ReorderStorage& reorder, const SourceLocation& where,
                     std::vector<int>& order) {
    std::vector<int> moved;
    for (const Symbol axis : reorder.axes) {
        if (std::ranges::count(reorder.axes, axis) > 1) {
            fail(where, "the storage order of `{}` names `{}` twice", array.name, axis);
        }
        moved.push_back(dimension_of(array, axis, where));
    }
    auto next = moved.begin();
    for (int& d : order) {
        if (std::ranges::count(moved, d) != 0) d = *next++;
    }
}

AxisSize axis_size(const StageGraph& graph, const Array& array, const SizeAxis& sized,
                   const SourceLocation& where) {
    const Expr size = fixed_index(graph, sized.size, "a size", where);
    if (size->range.hi < 1) {
        fail(where, "the size given to `{}` of `{}` is {}, and must be positive", sized.axis,
             array.name, to_string(size));
    }
    return {sized.kind, dimension_of(array, sized.axis, where), max(size, 1),
            sized.remainder ? fixed_index(graph, sized.remainder, "a remainder", where)
                            : index_constant(0),
            where};
}

Storage::Entry plan_storage(const StageGraph& graph, int id, const DirectiveList& directives) {
    const Array& array = *graph[id].array;
    Storage::Entry storage{id, std::vector<int>(array.rank())};
    std::iota(storage.order.begin(), storage.order.end(), 0);
    for (const auto* directive : directives) {
        const SourceLocation& where = directive->where;
        if (const auto* reorder = std::get_if<ReorderStorage>(&directive->action)) {
            reorder_storage(array, *reorder, where, storage.order);
        } else if (const auto* sized = std::get_if<SizeAxis>(&directive->action)) {
            const AxisSize size = axis_size(graph, array, *sized, where);
            std::erase_if(storage.sizes, [&](const AxisSize& earlier) {
                return earlier.kind == size.kind && earlier.dimension == size.dimension;
            });
            storage.sizes.push_back(size);
        } else if (const auto* store = std::get_if<StoreIn>(&directive->action)) {
            if (store->memory > MemoryType::Register) {
                fail(where,
                     "cannot store `{}` in that memory: this target has none\n"
                     "  the choices are Auto, Heap, Stack and Register",
                     array.name);
            }
            storage.memory = store->memory;
        }
    }
    return storage;
}

}  // namespace

Expr fixed_index(const StageGraph& graph, const Expr& number, std::string_view what,
                 const SourceLocation& where) {
    check_fixed(graph, number, what, where);
    if (!number->type.is_int_or_uint()) {
        fail(where, "{} must be an integer, and {} is {}", what, to_string(number),
             number->type.to_string());
    }
    return cast(index_type, cast(Int(32), graph.constrained(number)));
}

std::vector<StagePlan> plan_stages(const StageGraph& graph, const Directives& directives) {
    std::vector<StagePlan> plans(graph.size());
    for (const Directive& directive : directives) {
        ensure(!is_any<Wrap, RFactor, TileTime>(&directive),
               "stages are added before a tree is built");
        const auto id = graph.find(directive.stage);
        if (!id) continue;
        if (graph[*id].is_input()) {
            fail(directive.where, "`{0}` is an input, and has no schedule\n  schedule {0}.in()",
                 directive.stage);
        }
        if (directive.definition >= graph[*id].definitions()) {
            fail(directive.where, "`{}` has no update {}: it has {} updates", directive.stage,
                 directive.definition - 1, graph[*id].updates.size());
        }
        if (is_any<ComputeInline>(&directive)) {
            std::erase_if(plans[*id].directives, is_any<ComputeAt, StoreAt, HoistStorage>);
        } else {
            plans[*id].directives.push_back(&directive);
        }
    }
    for (int id = graph.first_stage(); id < graph.size(); ++id) {
        StagePlan& plan = plans[id];
        plan.storage = plan_storage(graph, id, plan.directives);
        for (int i = 0; i < graph[id].definitions(); ++i) {
            DirectiveList own = plan.directives;
            std::erase_if(own, [&](const Directive* other) { return other->definition != i; });
            plan.definitions.push_back(plan_loops(graph, own, {}, {}));
        }
    }
    return plans;
}

}  // namespace tilewright::core
