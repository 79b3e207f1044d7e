#include "program/validate_uses.h"

#include <algorithm>

#include "ir/walk.h"
#include "program/rewrite_random.h"
#include "program/typing.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// Where expressions stand, and what they may name there.
struct Scope {
    /// Begins each message, as "`f`" does.
    std::string user;
    SourceLocation where;
    const Meanings& names;
    std::vector<Symbol> axes = {};
    /// Ends the message about a variable that is not defined.
    std::string_view way_out = {};
};

bool has(const std::vector<Symbol>& list, Symbol name) {
    return std::ranges::find(list, name) != list.end();
}

void check_variable(const Scope& scope, const Expr& e) {
    const Parameter* parameter = look_up(scope.names, e->name).parameter;
    const bool is_axis = has(scope.axes, e->name);
    if (!is_axis && !parameter) {
        fail(scope.where, "{} uses `{}`, which is {}", scope.user, e->name, scope.way_out);
    }
    const Type type = is_axis ? Int(32) : parameter->type;
    if (e->type != type) {
        fail(scope.where, "{} uses `{}` as {}, but it is {}", scope.user, e->name,
             e->type.to_string(), type.to_string());
    }
}

void check_call(const Scope& scope, const Expr& e) {
    const Meaning meaning = look_up(scope.names, e->name);
    if (!meaning.array) {
        fail(scope.where, "{} reads `{}`, which is not defined as a stage or an input", scope.user,
             e->name);
    }
    if (std::ssize(e->args) != meaning.array->rank()) {
        fail(scope.where, "{} reads `{}` with {} coordinates, but it has {} dimensions", scope.user,
             e->name, e->args.size(), meaning.array->rank());
    }
    const auto types = meaning.stage ? meaning.stage->types() : std::vector{meaning.array->type};
    if (e->bits >= types.size()) {
        fail(scope.where, "{} reads component {} of `{}`, whose last is {}", scope.user, e->bits,
             e->name, types.size() - 1);
    }
    if (e->type != types[e->bits]) {
        fail(scope.where, "{} reads `{}` as {}, but it holds {}", scope.user, e->name,
             e->type.to_string(), types[e->bits].to_string());
    }
}

void check_shape(const Scope& scope, const Expr& e) {
    const Meaning meaning = look_up(scope.names, e->name);
    if (!meaning.array || (meaning.stage && !meaning.stage->is_output)) {
        fail(scope.where, "{} uses the shape of `{}`, but only an input or an output has a shape",
             scope.user, e->name);
    }
    if (e->bits >= meaning.array->axes.size()) {
        fail(scope.where, "{} uses dimension {} of `{}`, which has {} dimensions", scope.user,
             e->bits, e->name, meaning.array->rank());
    }
}

/// Checks every node, and returns the reads.
std::vector<Expr> check_nodes(const Scope& scope, const std::vector<Expr>& roots) {
    std::vector<Expr> reads;
    ExprSet seen;
    for (const Expr& root : roots) {
        if (root->depth > max_definition_depth) {
            fail(scope.where,
                 "the definition of {} is nested {} deep, and the limit is {}\n"
                 "  split it into stages",
                 scope.user, root->depth, max_definition_depth);
        }
        for_each_node(root, seen, [&](const Expr& e) {
            if (e->op == Op::Tuple) {
                fail(scope.where, "{} uses a tuple as one value\n  pick a component", scope.user);
            }
            if (e->op == Op::Var) check_variable(scope, e);
            if (is_shape(e)) check_shape(scope, e);
            if (e->op != Op::Call) return;
            check_call(scope, e);
            reads.push_back(e);
        });
    }
    return reads;
}

/// Checks the reduction's axes, and adds them to the scope.
void check_domain(const Update& update, Scope& scope) {
    for (const ReductionAxis& axis : update.domain) {
        if (has(scope.axes, axis.name) || look_up(scope.names, axis.name).parameter) {
            fail(scope.where,
                 "the reduction variable `{}` of {} has the name of another variable\n"
                 "  rename one of them",
                 axis.name, scope.user);
        }
        scope.axes.push_back(axis.name);
        for (const auto& [end, e] : {std::pair("min", axis.min), {"extent", axis.extent}}) {
            check_size(e, fmt::format("the {} of `{}` in {}", end, axis.name, scope.user),
                       scope.where, scope.names);
        }
    }
}

void check_types(const Stage& stage, const Update& update, const Scope& scope) {
    const auto typed = [](const std::vector<Expr>& list) {
        std::vector<Typed> all;
        all.reserve(list.size());
        for (const Expr& e : list) all.push_back({e});
        return all;
    };
    const auto coordinates =
        update_coordinates(stage.name, stage.rank(), typed(update.coordinates), scope.where);
    const Expr value =
        update_value(stage.name, stage.types(), typed(components(update.value)), scope.where);
    ensure(coordinates == update.coordinates && value == update.value,
           "a front end converts the coordinates and the value of an update");
    for (const Expr& condition : update.conditions) {
        if (condition->type.is_bool()) continue;
        fail(scope.where, "a condition of {} is {}, not bool\n  compare it with 0", scope.user,
             condition->type.to_string());
    }
}

/// An axis of the stage may occur only if its dimension is pure.
void check_axis_use(const Stage& stage, const Update& update, int d, std::span<const Expr> reads,
                    const Scope& scope) {
    const Expr axis = variable(stage.axes[d], Int(32));
    bool is_used = false;
    ExprSet seen;
    for (const Expr& part : update.expressions()) {
        for_each_node(part, seen, [&](const Expr& e) { is_used |= e == axis; });
    }
    if (!is_used) return;
    if (update.coordinates[d] != axis) {
        fail(scope.where,
             "{0} uses `{1}`, but coordinate {2} of its left-hand side is `{3}`\n"
             "  write just `{1}` there, or use a reduction variable in place of `{1}`",
             scope.user, axis->name, d, to_string(update.coordinates[d]));
    }
    for (const Expr& read : reads) {
        if (read->name != stage.name || read[d] == axis) continue;
        fail(scope.where,
             "{0} writes at `{1}` in dimension {2}, but reads `{3}` at `{4}` there\n"
             "  the values of `{1}` have no order: use a reduction variable in its place, or read "
             "another stage",
             scope.user, axis->name, d, stage.name, to_string(read[d]));
    }
}

std::vector<Expr> check_update(const Stage& stage, size_t index, const Meanings& names) {
    const Update& update = stage.updates[index];
    Scope scope{fmt::format("`{}.update({})`", stage.name, index),
                update.where.line > 0 ? update.where : stage.where, names, stage.axes,
                "neither one of its axes nor a parameter\n  an update may use the variables of "
                "the first definition, and those of one reduction domain"};
    check_domain(update, scope);
    check_types(stage, update, scope);
    std::vector<Expr> roots = components(update.value);
    roots.insert(roots.end(), update.coordinates.begin(), update.coordinates.end());
    roots.insert(roots.end(), update.conditions.begin(), update.conditions.end());
    std::vector<Expr> reads = check_nodes(scope, roots);
    for (int d = 0; d < stage.rank(); ++d) check_axis_use(stage, update, d, reads, scope);
    return reads;
}

}  // namespace

Meaning look_up(const Meanings& names, Symbol name) {
    const auto found = names.find(name);
    return found == names.end() ? Meaning{} : found->second;
}

std::vector<const Stage*> check_definitions(const Stage& stage, const Meanings& names) {
    const Scope scope{fmt::format("`{}`", stage.name), stage.where, names, stage.axes,
                      "neither one of its axes nor a parameter\n"
                      "  add it to the left-hand side of the definition"};
    std::vector<Expr> reads = check_nodes(scope, components(stage.value));
    for (size_t i = 0; i < stage.updates.size(); ++i) {
        for (const Expr& read : check_update(stage, i, names)) {
            if (read->name != stage.name) reads.push_back(read);
        }
    }
    std::vector<const Stage*> producers;
    for (const Expr& read : reads) {
        if (const Stage* producer = look_up(names, read->name).stage) producers.push_back(producer);
    }
    return producers;
}

void check_known_on_entry(const Expr& e, const std::string& role, const SourceLocation& where,
                          const Meanings& names) {
    for_each_node(e, [&](const Expr& node) {
        if (node->op != Op::Call && node->op != Op::Undef && !is_random(node)) return;
        fail(where,
             "{} {} `{}`, but must be known before anything runs\n"
             "  use only constants, parameters and the shapes of inputs and outputs",
             role, node->op == Op::Call ? "reads" : "uses",
             node->op == Op::Undef ? "undef" : node->name.str());
    });
    check_nodes({role,
                 where,
                 names,
                 {},
                 "not a parameter\n  use only constants, parameters and the shapes of inputs and "
                 "outputs; `where` can narrow a reduction domain further"},
                {e});
}

void check_size(const Expr& e, const std::string& role, const SourceLocation& where,
                const Meanings& names) {
    if (e->type != Int(32)) {
        fail(where, "{} is {}, not i32\n  cast it to i32", role, e->type.to_string());
    }
    if (e->has_effects) {
        fail(where, "{} uses `require` or `print`\n  move that to a stage or to a requirement",
             role);
    }
    check_known_on_entry(e, role, where, names);
}

}  // namespace tilewright::core
