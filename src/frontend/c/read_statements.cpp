#include "frontend/c/reader.h"
#include "ir/simplify.h"

namespace tilewright::core::nests {
namespace {

/// Each may double a statement.
constexpr int most_divisions = 6;

bool is_continue(const Syntax& s) {
    if (s.kind == Syntax::block) return s.parts.size() == 1 && is_continue(s[0]);
    return s.is(Syntax::jump, "`continue`");
}

bool reads_elements(const Syntax& e) {
    return has_part(e, is_dereference);
}

/// The array or the member that holds `target`.
const Syntax& holder_of(const Syntax& target) {
    const Syntax& e = bare(target);
    const bool is_within = e.kind == Syntax::subscript || e.is(Syntax::unary, "*") ||
                           (e.kind == Syntax::binary && e[0].type.is_address());
    if (!is_within) return e;
    const Syntax& outer = bare(e[0]);
    return outer.type.kind == CType::pointer && outer.kind != Syntax::binary ? outer
                                                                             : holder_of(outer);
}

/// Keeps the stores of `stmt` from changing anything unless `condition` holds.
Stmt predicated(const Stmt& stmt, const Expr& condition) {
    const auto* store = stmt.as<Store>();
    if (store == nullptr)
        return map_children(stmt, [&](const Stmt& part) { return predicated(part, condition); });
    const Expr& target = store->target;
    return Store{target, make(Op::Select, target->type, {condition, store->value, target})};
}

}  // namespace

Stmt sequence(const std::vector<Stmt>& parts) {
    Block block;
    for (const Stmt& part : parts) {
        if (const auto* inner = part.as<Block>()) {
            block.stmts.insert(block.stmts.end(), inner->stmts.begin(), inner->stmts.end());
        } else if (part) {
            block.stmts.push_back(part);
        }
    }
    if (block.stmts.size() > 1) return block;
    return block.stmts.empty() ? Stmt() : block.stmts.front();
}

Reader::Reader(Statements region, const Function& function)
    : region_(region), function_(function), changed_(changed_variables(region)) {
    for (const Syntax& statement : region) {
        for_each_part(statement, [&](const Syntax& e) {
            if (e.kind == Syntax::loop) stepped_.insert(assigned_variable(e[2]));
            if (e.kind == Syntax::definition) defined_.insert(e.variable);
            if (e.kind == Syntax::assignment || e.kind == Syntax::step)
                stored_.insert(spelling_of(holder_of(e[0])));
        });
    }
}

Draft Reader::finish() && {
    for (const Syntax& statement : region_) {
        if (statement.kind != Syntax::declaration) continue;
        const std::set<const Variable*> own = changed_variables({&statement, 1});
        const auto is_later_use = [&](const Syntax& e) {
            return e.begin >= region_.back().end && own.contains(e.variable);
        };
        if (has_part(function_.body, is_later_use))
            refuse(statement, "what it declares is used afterwards");
    }
    draft_.body = statements(region_, false);
    return std::move(draft_);
}

bool Reader::is_dead(const Variable& variable) const {
    return defined_.contains(&variable) || is_dead_after(variable, region_, function_.body);
}

void Reader::forget(const std::set<const Variable*>& variables) {
    for (const Variable* variable : variables) {
        bindings_.indices.erase(variable);
        bindings_.pointers.erase(variable);
    }
}

Stmt Reader::statements(Statements list, bool ends_iteration) {
    std::vector<Stmt> parts;
    for (size_t i = 0; i < list.size(); ++i) {
        const Syntax& s = list[i];
        if (ends_iteration && s.kind == Syntax::branch && s.parts.size() == 2 &&
            is_continue(s[1])) {
            const Statements rest = list.subspan(i + 1);
            parts.push_back(
                choice(s[0], [] { return Stmt(); }, [&] { return statements(rest, true); }));
            forget(changed_variables(rest));
            break;
        }
        parts.push_back(statement(s, ends_iteration && i + 1 == list.size()));
    }
    return sequence(parts);
}

Stmt Reader::statement(const Syntax& s, bool ends_iteration) {
    switch (s.kind) {
    case Syntax::nothing: return {};
    case Syntax::block:
    case Syntax::declaration: return statements(s.parts, ends_iteration);
    case Syntax::definition: return definition(s);
    case Syntax::loop: return loop(s);
    case Syntax::branch: {
        const auto side = [&](size_t i) {
            return i < s.parts.size() ? statement(s[i], ends_iteration) : Stmt();
        };
        Stmt result = choice(s[0], [&] { return side(1); }, [&] { return side(2); });
        forget(changed_variables({&s, 1}));
        return result;
    }
    default:
        if (ends_iteration && is_continue(s)) return {};
        if (!s.is_expression) refuse(s, "it has {}", s.text);
        if (s.is(Syntax::binary, ",")) return statements(s.parts, false);
        return in_cases(s, [&] { return effect(s); });
    }
}

/// `i > 0 ? a[i - 1] : 0` must not read where i is 0, so it becomes two statements.
Stmt Reader::in_cases(const Syntax& e, const std::function<Stmt()>& read) {
    const Expr guard = divisions_ < most_divisions ? undecided_guard(e) : Expr();
    if (!guard) return read();
    const Scoped deeper(divisions_, divisions_ + 1);
    const auto again = [&] { return in_cases(e, read); };
    Stmt result = affine_choice(guard, again, again);
    forget(changed_variables({&e, 1}));
    return result;
}

Expr Reader::undecided_guard(const Syntax& e) {
    const bool is_logic = e.is(Syntax::binary, "&&") || e.is(Syntax::binary, "||");
    if (e.kind == Syntax::subscript) return {};
    if ((is_logic || e.kind == Syntax::ternary) &&
        std::ranges::any_of(std::span(e.parts).subspan(1), reads_elements)) {
        if (const std::optional<bool> outcome = outcome_of(e[0])) {
            if (!is_logic) return undecided_guard(e[*outcome ? 1 : 2]);
            return *outcome == (e.text == "&&") ? undecided_guard(e[1]) : Expr();
        }
        if (const std::optional<Index> test = try_condition(e[0])) return assume(*test);
        if (Expr guard = undecided_guard(e[0])) return guard;
        const Scoped unsure(doubt_, doubt_ + 1);
        Expr guard = undecided_guard(e[1]);
        return guard || is_logic ? guard : undecided_guard(e[2]);
    }
    for (const Syntax& part : e.parts) {
        if (Expr guard = undecided_guard(part)) return guard;
    }
    return {};
}

Stmt Reader::choice(const Syntax& test, const std::function<Stmt()>& then,
                    const std::function<Stmt()>& otherwise) {
    if (const std::optional<Index> holds = try_condition(test))
        return affine_choice(assume(*holds), then, otherwise);
    return in_cases(test, [&] { return data_choice(test, then, otherwise); });
}

Stmt Reader::affine_choice(const Expr& condition, const std::function<Stmt()>& then,
                           const std::function<Stmt()>& otherwise) {
    const auto side = [&](const Expr& holds, const std::function<Stmt()>& read) {
        const Scoped within(domain_, narrowed(holds));
        const Scoped apart(bindings_, bindings_);
        return read();
    };
    const Stmt first = side(condition, then);
    const Stmt second = side(negation(condition), otherwise);
    if (!first) return second ? branch(negation(condition), second) : Stmt();
    return branch(condition, first, second);
}

Stmt Reader::data_choice(const Syntax& test, const std::function<Stmt()>& then,
                         const std::function<Stmt()>& otherwise) {
    Expr holds = truth_of(test);
    if (is_const(holds)) return holds->bits != 0 ? then() : otherwise();
    const auto side = [&](const std::function<Stmt()>& read) {
        const Scoped unsure(doubt_, doubt_ + 1);
        const Scoped apart(bindings_, bindings_);
        return read();
    };
    const size_t start = draft_.accesses.size();
    const Stmt first = side(then);
    const size_t middle = draft_.accesses.size();
    const Stmt second = side(otherwise);
    join_sides(start, middle);

    const auto* a = first.as<Store>();
    const auto* b = second.as<Store>();
    if (a != nullptr && b != nullptr) {
        const Access& one = draft_.accesses[a->target->bits];
        const Access& other = draft_.accesses[b->target->bits];
        if (one.object == other.object && one.coordinates == other.coordinates)
            return Store{a->target, make(Op::Select, a->target->type, {holds, a->value, b->value})};
    }
    Stmt remember;
    if ((a == nullptr || second) && (b == nullptr || first)) {
        // One store could change what the test reads before the next.
        const CType type{
            .kind = CType::arithmetic, .number = Int(32), .bytes = 4, .spelling = "int"};
        Object& flag = draft_.objects.emplace_back(Object{draft_.names.fresh("test"), "", type});
        flag.is_local = true;
        flag.element = type;
        remember = store(test, {&flag}, cast(Int(32), holds));
        holds = make(Op::Ne, Bool(), {access(test, {&flag}, false), int_constant(Int(32), 0)});
    }
    return sequence({remember, first ? predicated(first, holds) : first,
                     second ? predicated(second, negation(holds)) : second});
}

Stmt Reader::definition(const Syntax& s) {
    const Variable& variable = *s.variable;
    if (!variable.is_automatic) refuse(s, "it declares the static variable `{}`", variable.name);
    if (variable.type.is_volatile) refuse(s, "`{}` is volatile", variable.name);
    forget({&variable});
    if (s.parts.empty()) return {};
    if (variable.type.kind == CType::array)
        refuse(s, "it initialises the array `{}`", variable.name);
    Stmt result = in_cases(s[0], [&] { return assign(s, &variable, s[0]); });
    if (result.as<If>() != nullptr) forget({&variable});
    return result;
}

Stmt Reader::assign(const Syntax& at, const Variable* variable, const Syntax& source) {
    if (variable != nullptr && variable->type.kind == CType::pointer) {
        if (!is_dead(*variable))
            refuse(at, "it changes the pointer `{}`, which is used afterwards", variable->name);
        bindings_.pointers[variable] = pointer(source);
        return {};
    }
    // In `a = b = c`, the value for `a` is what `b` then holds.
    Stmt before;
    const Syntax* inner = &source;
    while (inner->kind == Syntax::conversion) inner = &(*inner)[0];
    const std::function<Syntax(const Syntax&)> with_target = [&](const Syntax& e) {
        if (&e == inner) return e[0];
        Syntax outer = e;
        outer.parts = {with_target(e[0])};
        return outer;
    };
    const Syntax* given = &source;
    if (inner->kind == Syntax::assignment) {
        before = effect(*inner);
        given = &draft_.rewritten.emplace_back(with_target(source));
    }
    const std::optional<Index> known =
        variable != nullptr && variable->type.is_integer() ? try_index(*given) : std::nullopt;
    const Expr result = value(*given);
    const Stmt write =
        store(at, variable != nullptr ? Place{&object_for(*variable, at)} : place(at[0]), result);
    if (known) bindings_.indices[variable] = *known;
    return sequence({before, write});
}

Stmt Reader::effect(const Syntax& e) {
    if (e.kind != Syntax::assignment && e.kind != Syntax::step) {
        value(e.kind == Syntax::conversion ? e[0] : e);
        return {};
    }
    const Variable* variable = assigned_variable(e);
    if (counters_.contains(variable))
        refuse(e, "the body of the loop over `{}` changes it", variable->name);
    if (e.text == "=") return assign(e, variable, e[1]);
    if (e.type.is_address()) refuse(e, "it moves the pointer {}", quoted(e[0]));
    const Expr before = value(e[0]);
    const Expr after = e.kind == Syntax::step
                           ? compound(e.text.substr(1), before, int_constant(Int(32), 1))
                           : compound(e.text.substr(0, e.text.size() - 1), before, value(e[1]));
    return store(e, place(e[0]), after);
}

Stmt Reader::store(const Syntax& at, const Place& target, const Expr& value) {
    if (target.subscripts.empty()) forget({target.object->variable});
    const Expr element = access(at, target, true);
    return Store{element, cast(element->type, value)};
}

Draft read_draft(Statements region, const Function& function) {
    return Reader(region, function).finish();
}

}  // namespace tilewright::core::nests
