#include "affine/nest_writer.h"

#include <ranges>

#include "affine/strides.h"
#include "ir/guards.h"
#include "ir/simplify.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// Moves out the tests at the top of the body that do not depend on the loop.
Stmt with_tests_outside(For loop) {
    std::vector<Expr> outside;
    std::vector<Expr> inside;
    for (const If* test = loop.body.as<If>(); test != nullptr && !test->otherwise;
         test = loop.body.as<If>()) {
        (uses(test->condition, loop.var->name) ? inside : outside).push_back(test->condition);
        loop.body = Stmt(test->then);
    }
    loop.body = only_if(all_of(inside), loop.body);
    return only_if(all_of(outside), with_guards_absorbed(loop, {}));
}

std::string row_text(const NestWork& work, const Row& row) {
    std::vector<std::string> parts;
    parts.reserve(work.pieces.size());
    for (const Piece& piece : work.pieces)
        parts.push_back(
            fmt::format("{} in {}", to_string(row.at(piece.id)), piece.assignment.label));
    const auto is_first = [&](const Piece& piece) {
        return row.at(piece.id) == row.at(work.pieces.front().id);
    };
    return std::ranges::all_of(work.pieces, is_first) ? to_string(row.at(work.pieces.front().id))
                                                      : fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace

Stmt NestWriter::loop(const NestWork& work, const Row& row, const Shape& shape,
                      const Inner& inner) {
    const Carried carried = work.carried_by(row);
    ensure(!carried.is_backward, "no dependence runs backwards");
    ensure(shape.kind != LoopKind::parallel || carried.is_parallel(),
           "threads share nothing that they write");
    ensure(shape.kind != LoopKind::vector || !carried.orders, "lanes do not depend on each other");
    const Expr var = fresh_index(shape.name);
    const IntegerSet::Span span = work.span_of(row, var);
    const bool runs_once = span.bounds.is_point();
    NestWork one = work.where(row, [&](const Expr& value) { return equal(value, var); });
    one.known = one.known & span.implied;
    for (Piece& piece : one.pieces) {
        std::erase(piece.free, row.at(piece.id));
        for (const Expr& iterator : shape.settles) std::erase(piece.free, iterator);
    }
    if (one.pieces.empty()) return {};
    if (one.sunk && !one.pieces.front().has_free(one.sunk)) one.sunk = {};
    if (runs_once) return substitute(inner(one), var, span.bounds.lo);
    draw(work,
         fmt::format(
             "band {}{}", row_text(work, row),
             shape.kind == LoopKind::serial ? "" : fmt::format(" ({})", to_string(shape.kind))));
    ++one.depth;
    one.is_in_parallel |= shape.kind == LoopKind::parallel;
    For result{var, span.bounds.lo, span.bounds.hi, inner(one), shape.kind, shape.width};
    if (carried.is_parallel()) result.iterations = Iterations::independent;
    Stmt whole = with_tests_outside(std::move(result));
    if (shape.kind != LoopKind::parallel) return whole;
    return with_thread_test(work, var, whole);
}

Stmt NestWriter::with_thread_test(const NestWork& work, const Expr& var, const Stmt& loop) {
    // The tile loops of one band share a test, so that nothing stands between them.
    if (work.is_tiled()) {
        result_.thread_tests[var->name] = work.is_large;
        return loop;
    }
    const Let test = thread_test(work);
    result_.thread_tests[var->name] = test.var;
    return Block{{test, loop}};
}

Let NestWriter::thread_test(const NestWork& work) {
    return {variable(fresh_name("is_large"), Bool()), is_worth_threads(work)};
}

Stmt NestWriter::loop(const NestWork& work, const Expr& iterator, LoopKind kind, const Inner& inner,
                      int width) {
    return loop(work, work.row_of(iterator), {iterator->name.str(), kind, width}, inner);
}

Stmt NestWriter::shares(const NestWork& work, const Expr& iterator, int multiple,
                        const std::function<Stmt(const NestWork&, const Expr&)>& inner) {
    const Row row = work.row_of(iterator);
    ensure(work.carried_by(row).is_parallel(), "threads share nothing that they write");
    const std::string name = iterator->name.str();
    const Interval all = work.span_of(row, fresh_index("#" + name)).bounds;
    const Expr thread = fresh_index("thread");
    const Expr length = fresh_index(name + "_share");
    const Expr first = fresh_index(name + "_first");
    const Expr last = fresh_index(name + "_last");
    NestWork one = work.where(row, [&](const Expr& value) {
        return all_of({at_most(first, value), at_most(value, last)});
    });
    draw(work, fmt::format("band {} (a run for each thread)", name));
    ++one.depth;
    one.is_in_parallel = true;
    const Expr threads = thread_count_variable();
    const Block body{{Let{length, (((all.hi - all.lo) / (threads * multiple)) + 1) * multiple},
                      Let{first, all.lo + (thread * length)}, Let{last, first + length - 1},
                      inner(one, thread)}};
    return with_thread_test(work, thread, counted(thread, threads, body, LoopKind::parallel));
}

Rewriter NestWriter::settled(const NestWork& work, const Piece& piece) {
    const Assignment& one = piece.assignment;
    ExprMap values;
    for (const Expr& iterator : one.iterators) {
        const auto is_in = [&](const Expr& e) { return e && uses(e, iterator->name); };
        if (piece.has_free(iterator) ||
            !(is_in(one.target) || is_in(one.value) || is_in(piece.guard)))
            continue;
        std::vector<Expr> others = one.iterators;
        std::erase(others, iterator);
        values[iterator] = one.domain.without(others).value_of(iterator, work.known);
    }
    return substitution(std::move(values));
}

Stmt NestWriter::statement(const NestWork& work) {
    const Piece& piece = work.pieces.front();
    ensure(work.pieces.size() == 1 && piece.free.empty(), "a statement is one instance");
    const Assignment& one = piece.assignment;
    draw(work, one.label);
    Rewriter here = settled(work, piece);
    const Expr runs = one.domain.without(one.iterators).condition(work.known);
    return only_if(piece.guard ? all_of({runs, here(piece.guard)}) : runs,
                   Store{here(one.target), here(one.value)});
}

void NestWriter::gain(std::string decision) {
    has_gains_ = true;
    remark(std::move(decision));
}

void NestWriter::remark(std::string decision) {
    if (std::ranges::count(result_.decisions, decision) == 0)
        result_.decisions.push_back(std::move(decision));
}

void NestWriter::draw(const NestWork& work, std::string_view line) {
    result_.tree += fmt::format("{:{}}{}\n", "", 2 * work.depth, line);
}

std::string labels_of(const NestWork& work) {
    const auto label = [](const Piece& piece) { return piece.assignment.label; };
    return fmt::to_string(fmt::join(work.pieces | std::views::transform(label), ", "));
}

Stmt only_if(const Expr& condition, const Stmt& body) {
    if (condition->op == Op::And) return only_if(condition[0], only_if(condition[1], body));
    return branch(condition, body);
}

For counted(const Expr& var, const Expr& count, const Stmt& body, LoopKind kind, int width) {
    For loop{var, index_constant(0), count - 1, body, kind, width};
    if (kind != LoopKind::serial) loop.iterations = Iterations::independent;
    return loop;
}

Realize scratch(Symbol name, Type type, const std::vector<int>& extents) {
    Realize storage{name, {type}, {}, {}};
    for (const int extent : extents) {
        storage.order.push_back(static_cast<int>(storage.box.size()));
        storage.box.push_back({index_constant(0), index_constant(extent - 1)});
    }
    storage.multiples[0] = index_constant(1);
    storage.memory = MemoryType::Stack;
    storage.status = scratch_status;
    return storage;
}

}  // namespace tilewright::core
