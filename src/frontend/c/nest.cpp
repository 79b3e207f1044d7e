#include "frontend/c/nest.h"

#include "frontend/c/shapes.h"
#include "ir/simplify.h"

namespace tilewright::core::nests {
namespace {

/// Some seconds of isl's work.
constexpr unsigned long reading_budget = 30'000'000;

/// `stmt` without the stores that `is_needless`, or the loops and tests that are left empty.
Stmt pruned(const Stmt& stmt, const std::function<bool(const Store&)>& is_needless) {
    if (const auto* store = stmt.as<Store>()) return is_needless(*store) ? Stmt() : stmt;
    if (const auto* loop = stmt.as<For>()) {
        const Stmt body = pruned(loop->body, is_needless);
        return body ? Stmt(as_serial(*loop, body)) : Stmt();
    }
    if (const auto* test = stmt.as<If>()) {
        const If rest{test->condition, pruned(test->then, is_needless),
                      pruned(test->otherwise, is_needless)};
        if (rest.then) return rest;
        return rest.otherwise ? branch(make(Op::Not, Bool(), {rest.condition}), rest.otherwise)
                              : Stmt();
    }
    std::vector<Stmt> parts;
    for_each_child(stmt, [&](const Stmt& child) { parts.push_back(pruned(child, is_needless)); });
    return sequence(parts);
}

/// Counters, and scalars that only served as subscripts, need not be stored unless they are used
/// afterwards. `dead` names the objects that are not.
Stmt without_needless_stores(Stmt body, const std::set<Symbol>& dead) {
    for (bool shrinks = true; shrinks;) {
        std::set<Symbol> read;
        for_each_stmt(body, [&](const Stmt& stmt) {
            const auto* store = stmt.as<Store>();
            if (store == nullptr) return;
            for (const Expr& source : find_all(store->value, Op::Call)) {
                if (source->name != store->target->name) read.insert(source->name);
            }
        });
        shrinks = false;
        body = pruned(body, [&](const Store& store) {
            const Symbol name = store.target->name;
            const bool is_needless = dead.contains(name) && !read.contains(name);
            shrinks |= is_needless;
            return is_needless;
        });
    }
    return body;
}

std::string address_of(const Object& object, const Draft& draft) {
    const std::string& type = object.element.spelling;
    std::string address;
    if (object.is_local) {
        address = fmt::format("({}[{}]){{0}}", type, object.type.bytes / object.element.bytes);
    } else if (!object.type.is_address()) {
        address = "&" + object.text;
    } else if (object.type.element->kind == CType::arithmetic) {
        address = object.text;
    } else {
        // Not by subscripts, since a pointer that the loops never follow may be null.
        const auto writes = [&](const Access& one) { return one.object == &object && one.writes; };
        address =
            fmt::format("({}{} *){}", std::ranges::any_of(draft.accesses, writes) ? "" : "const ",
                        type, object.text);
    }
    if (object.origin)
        address += " + (long long)" + wrapping_spelling_of(object.origin, draft.values);
    return guarded(object.guard, address);
}

Nest nest_of(Draft& draft, Statements statements, const Function& function,
             const std::string& path) {
    std::set<Symbol> dead;
    for (const Object& object : draft.objects) {
        if (object.is_local ||
            (object.is_named() && is_dead_after(*object.variable, statements, function.body)))
            dead.insert(object.name);
    }
    const Stmt body = without_needless_stores(draft.body, dead);
    find_shapes(draft);

    Nest nest;
    std::set<Symbol> used;
    for_each_stmt(body, [&](const Stmt& stmt) {
        if (const auto* store = stmt.as<Store>())
            nest.region.places.push_back({path, draft.accesses[store->target->bits].at->line});
    });
    Rewriter with_coordinates([&](const Expr& e, std::vector<Expr> args) {
        if (e->op != Op::Call) return with_args(e, std::move(args));
        used.insert(e->name);
        return element(e->type, e->name, 0, draft.accesses[e->bits].coordinates);
    });
    if (body) nest.region.body = map_exprs(body, std::ref(with_coordinates));
    for (const Object& object : draft.objects) {
        if (!used.contains(object.name)) continue;
        if (object.is_named() && object.variable->is_register && !object.is_local)
            refuse(statements.front(), "`{}` is declared `register`", object.text);
        nest.region.arrays.push_back(
            {object.name, object.element.number, object.extents, dead.contains(object.name)});
        nest.addresses[object.name] = address_of(object, draft);
    }
    nest.assumptions = find_assumptions(draft, nest.region.body);
    nest.region.parameters = draft.parameters;
    nest.values = draft.values;
    return nest;
}

}  // namespace

Nest read_nest(Statements statements, const Function& function, const std::string& path) {
    try {
        const IslSession session(reading_budget);
        Draft draft = read_draft(statements, function);
        return nest_of(draft, statements, function, path);
    } catch (const IslSession::OutOfBudget&) {
        refuse(statements[statements.size() / 2], "its analysis passed isl's budget");
    }
}

}  // namespace tilewright::core::nests
