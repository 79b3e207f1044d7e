#include "codegen/c/function.h"

#include "affine/region.h"
#include "codegen/c/patterns.h"
#include "codegen/c/plain_form.h"
#include "codegen/stack_budget.h"
#include "ir/accumulation.h"
#include "ir/simplify.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// gcc tracks the elements of an array this small, and warns where it cannot see that they are set.
constexpr int most_cleared_bytes = 128;
/// A dynamic schedule hands out about this many chunks, so that short iterations do not queue.
constexpr int dynamic_chunks = 512;

/// The compiler numbers its variables to keep them apart, which scopes do in C.
std::string without_numbers(Symbol name) {
    std::string hint = name.str();
    for (size_t mark = hint.find_last_not_of("0123456789");
         mark != 0 && mark + 1 < hint.size() && (hint[mark] == '_' || hint[mark] == '#');
         mark = hint.find_last_not_of("0123456789"))
        hint.resize(mark);
    return hint;
}

}  // namespace

CFunction::CFunction(std::string name, const LoopProgram& program, const CDialect& dialect,
                     CPrelude& prelude)
    : name_(std::move(name)),
      program_(program),
      dialect_(dialect),
      prelude_(prelude),
      listing_(dialect.reserved, dialect.prefix, dialect.has_headers),
      values_(dialect, prelude, listing_) {
    for_each_stmt(program.body, [this](const Stmt& stmt) {
        if (const auto* store = stmt.as<Store>()) written_.insert(store->target->name);
        if (const auto* copy = stmt.as<Copy>()) written_.insert(copy->to->name);
        if (const auto* transfer = stmt.as<Transfer>();
            transfer && transfer->kind == Transfer::store)
            written_.insert(transfer->places[1]->name);
    });
}

std::string CFunction::pointer_type(Symbol buffer, const std::string& element) const {
    return fmt::format("{}{} *__restrict", written_.contains(buffer) ? "" : "const ", element);
}

std::string CFunction::take_value(const Expr& leaf, std::string_view hint) {
    std::string name = listing_.name(hint, prelude_.type(leaf->type));
    values_.bind(leaf, name);
    return name;
}

std::string CFunction::take_shape(const Expr& shape, std::string_view hint) {
    std::string name = listing_.name(hint, prelude_.type(index_type));
    values_.bind(shape, name);
    return name;
}

std::string CFunction::take_buffer(Symbol buffer, std::string_view hint,
                                   const std::string& element) {
    std::string name = listing_.name(hint, pointer_type(buffer, element));
    values_.bind_buffer(buffer, name);
    return name;
}

std::string CFunction::take_report() {
    return report_ = listing_.name("report", prelude_.type(index_type) + " *");
}

void CFunction::derive(const Expr& leaf, std::string_view hint, std::string text) {
    derived_.push_back({leaf, std::string(hint), std::move(text)});
}

std::vector<std::string> CFunction::define(const Stmt& body, std::string_view comment) {
    listing_.open_scope();
    for (const auto& [leaf, hint, text] : derived_)
        values_.bind(leaf, write_constant(hint, leaf->type, text));
    write_scope(in_plain_form(body, dialect_.is_exact));
    listing_.close_scope();
    return finish(name_, 0, true, comment);
}

std::vector<std::string> CFunction::finish(const std::string& name, size_t first_line, bool returns,
                                           std::string_view comment) {
    if (returns) listing_.add("return 0;");
    const CListing::Body body = listing_.take(first_line);
    std::vector<std::string> names;
    std::vector<std::string> parameters;
    for (const auto& [local, type] : body.parameters) {
        names.push_back(local);
        parameters.push_back(fmt::format("{}{}{}", type, type.ends_with('*') ? "" : " ", local));
    }
    if (parameters.empty()) parameters.emplace_back("void");
    std::string text(comment);
    if (frame_.has_wide_vectors) text += prelude_.helper("wide_vectors") + '\n';
    text += c_line("", fmt::format("static {} {}({}) {{", returns ? "int" : "void", name,
                                   fmt::join(parameters, ", ")));
    prelude_.define(name, fmt::format("\n{}{}}}\n", text, body.text));
    return names;
}

void CFunction::write_scope(const Stmt& body) {
    const size_t outer = frame_.heap.size();
    const std::vector<Stmt> parts = parts_of(body);
    for (auto part = parts.begin(); part != parts.end(); ++part) {
        if (const auto* allocate = part->as<Allocate>()) {
            write(*allocate, {part + 1, parts.end()});
        } else if (is_plain_store(*part)) {
            const std::vector run(part, std::find_if_not(part, parts.end(), is_plain_store));
            for_each_node(Block{run}, [this](const Expr& e) {
                frame_.has_wide_vectors |= e->type.bits() * e->type.lanes() >= 512;
            });
            values_.write_stores(run);
            part += std::ssize(run) - 1;
        } else {
            write(*part);
        }
    }
    while (frame_.heap.size() > outer) write(Free{frame_.heap.back().first});
}

void CFunction::write(const Stmt& stmt) {
    if (const auto* let = stmt.as<Let>()) return write(*let);
    if (const auto* test = stmt.as<If>()) return write(*test);
    if (const auto* loop = stmt.as<For>()) return write(*loop);
    if (const auto* check = stmt.as<Check>()) return write(*check);
    if (first_store(stmt) != nullptr) return write_atomic(stmt);
    if (const auto* free = stmt.as<Free>()) {
        const auto held = std::ranges::find(frame_.heap, free->name, &Frame::Held::first);
        if (held == frame_.heap.end()) return;
        listing_.add(fmt::format("{}({});", prelude_.helper("release"), held->second));
        frame_.heap.erase(held);
    } else if (const auto* prefetch = stmt.as<Prefetch>()) {
        values_.begin(prefetch->target->args);
        listing_.add(
            fmt::format("__builtin_prefetch(&{}, 0, 2);", values_.element(prefetch->target)));
    } else if (const auto* copy = stmt.as<Copy>()) {
        values_.begin({copy->to[0], copy->from[0], copy->count});
        const std::string to = values_.element(copy->to);
        const std::string from = values_.element(copy->from);
        listing_.add(fmt::format("__builtin_memcpy(&{}, &{}, {});", to, from,
                                 values_(copy->count * copy->to->type.bytes()).text));
    } else if (const auto* print = stmt.as<Print>()) {
        const std::string values = write_indices("values", print->values);
        listing_.add(fmt::format("{}({}, {});", printer_, c_string(print->message), values));
    } else if (const auto* transfer = stmt.as<Transfer>()) {
        std::vector<std::string> args;
        for (const Expr& place : transfer->places) {
            values_.begin(place->args);
            args.push_back('&' + values_.element(place));
        }
        if (!args.empty()) args.push_back(write_indices("shape", transfer->values));
        listing_.add(fmt::format("{}({});", transfer->hook(), fmt::join(args, ", ")));
    } else {
        ensure(stmt.as<Block>() != nullptr, "storage has a layout before code is generated");
        listing_.open("{");
        write_scope(stmt);
        listing_.close();
    }
}

std::string CFunction::plain_text(const Expr& value) {
    const Stmt plain = in_plain_form(Let{value, value}, dialect_.is_exact);
    return values_.alone(plain.as<Let>()->value).text;
}

std::string CFunction::write_constant(std::string_view hint, Type type, const std::string& text) {
    const std::string spelling = prelude_.type(type);
    std::string name = listing_.name(hint, spelling);
    listing_.declare(name, fmt::format("const {} {} = {};", spelling, name, text));
    return name;
}

std::string CFunction::write_indices(std::string_view hint, const std::vector<Expr>& indices) {
    values_.begin(indices);
    std::vector<std::string> list(std::max<size_t>(indices.size(), 1), "0");
    for (size_t i = 0; i < indices.size(); ++i) list[i] = values_(indices[i]).text;
    std::string name = listing_.name(hint, "");
    listing_.declare(name, fmt::format("const {} {}[] = {{{}}};", prelude_.type(index_type), name,
                                       fmt::join(list, ", ")));
    return name;
}

void CFunction::write(const Let& let) {
    const std::string value = values_.alone(let.value).text;
    values_.bind(let.var, write_constant(without_numbers(let.var->name), let.var->type, value));
}

void CFunction::write(const If& test) {
    listing_.open(fmt::format("if ({}) {{", values_.alone(test.condition).text));
    write_scope(test.then);
    if (!parts_of(test.otherwise).empty()) {
        listing_.close("} else {");
        listing_.open("");
        write_scope(test.otherwise);
    }
    listing_.close();
}

/// What follows the counter in a loop's test. A bound that takes work is found before the loop.
std::string CFunction::end_test(const Expr& var, const Expr& last) {
    Affine form = affine(last);
    const bool is_open = form.constant < 0 || (form.terms.empty() && form.constant < INT64_MAX);
    form.constant += is_open ? 1 : 0;
    const CText value = values_.alone(form.expr());
    std::string bound = value.at_most(CText::sum);
    if (std::ranges::any_of(form.terms, [](const auto& term) {
            return term.atom->depth > (term.atom->op == Op::Cast ? 2 : 1);
        })) {
        bound = write_constant(without_numbers(var->name) + (is_open ? "_end" : "_last"),
                               index_type, value.text);
    }
    return fmt::format("{} {}", is_open ? "<" : "<=", bound);
}

void CFunction::write(const For& loop) {
    if (parts_of(loop.body).empty() || loop.max->range.hi < loop.min->range.lo) return;
    if (loop.kind == LoopKind::parallel && !frame_.is_task) return write_tasks(loop);
    const auto [plain, step] = with_step(loop);
    const std::string first = values_.alone(plain.min).text;
    const std::string test = end_test(plain.var, plain.max);
    listing_.open_scope();
    const std::string counter = take_value(plain.var, without_numbers(plain.var->name));
    listing_.open(fmt::format("for ({0} {1} = {2}; {1} {3}; {1}{4}) {{", prelude_.type(index_type),
                              counter, first, test, step == 1 ? "++" : fmt::format(" += {}", step)),
                  counter);
    write_scope(plain.body);
    listing_.close();
    listing_.close_scope();
}

/// Writes the pragma for `loops`, and what only it uses.
void CFunction::write_pragma(const std::vector<For>& loops, const std::string& status) {
    std::string clauses = loops.size() > 1 ? fmt::format(" collapse({})", loops.size()) : "";
    const auto local = [this](std::string_view hint, const Expr& value) {
        const std::string text = plain_text(value);
        return value->op == Op::Var ? text : write_constant(hint, value->type, text);
    };
    std::string unused;
    const bool counts_threads = loops[0].max + 1 == thread_count_variable();
    if (!counts_threads && is_uneven(loops)) {
        Expr trips = index_constant(1);
        for (const For& loop : loops) trips = trips * (loop.max - loop.min + 1);
        const std::string chunk = local("chunk", max(trips / dynamic_chunks, 1));
        clauses += fmt::format(" schedule(dynamic, {})", chunk);
        unused += fmt::format("(void){};\n", chunk);
    } else {
        clauses += " schedule(static)";
    }
    if (!status.empty()) clauses += fmt::format(" reduction(max: {})", status);
    listing_.add(fmt::format("#ifdef _OPENMP\n#pragma omp parallel for{}\n{}{}#endif", clauses,
                             unused.empty() ? "" : "#else\n", unused));
}

void CFunction::write_tasks(const For& loop) {
    const std::vector<For> loops = rectangle_of(loop);
    std::vector<std::pair<std::string, std::string>> bounds;
    for (const For& one : loops) {
        std::string first = values_.alone(one.min).text;
        bounds.emplace_back(std::move(first), end_test(one.var, one.max));
    }
    const bool may_fail = can_fail(loops.back().body);
    const std::string status = may_fail ? listing_.name("status", "int") : "";
    if (may_fail) listing_.declare(status, fmt::format("int {} = 0;", status));
    // OpenMP's own `if` clause costs a call of its runtime.
    const auto test = program_.thread_tests.find(loop.var->name);
    const bool has_test = test != program_.thread_tests.end() && test->second != truth(true);
    if (has_test) listing_.open(fmt::format("if ({}) {{", plain_text(test->second)));
    write_pragma(loops, status);
    std::vector<std::pair<std::string, std::string>> headers;
    for (size_t i = 0; i < loops.size(); ++i) {
        listing_.open_scope();
        const std::string counter = take_value(loops[i].var, without_numbers(loops[i].var->name));
        headers.emplace_back(
            fmt::format("for ({0} {1} = {2}; {1} {3}; {1}++) {{", prelude_.type(index_type),
                        counter, bounds[i].first, bounds[i].second),
            counter);
        listing_.open(headers.back().first, counter);
    }

    Frame caller = std::exchange(frame_, {.is_task = true});
    const size_t first_line = listing_.size();
    listing_.open_scope();
    write_scope(loops.back().body);
    listing_.close_scope();
    const std::string task = fmt::format("{}_task{}", name_, ++tasks_);
    const std::string call =
        fmt::format("{}({})", task, fmt::join(finish(task, first_line, may_fail, ""), ", "));
    frame_ = std::move(caller);

    const std::string line =
        may_fail ? fmt::format("if ({0} == 0) {0} = {1};", status, call) : call + ';';
    listing_.add(line);
    for (size_t i = 0; i < loops.size(); ++i) {
        listing_.close();
        listing_.close_scope();
    }
    if (has_test) {
        listing_.close("} else {");
        listing_.open("");
        for (const auto& [header, counter] : headers) listing_.open(header, counter);
        listing_.add(line);
        for (size_t i = 0; i <= loops.size(); ++i) listing_.close();
    }
    if (may_fail) write_return(status + " != 0", status);
}

bool CFunction::can_fail(const Stmt& body) const {
    bool can = false;
    int64_t bytes = 0;
    for_each_stmt(body, [&](const Stmt& stmt) {
        const auto* allocate = stmt.as<Allocate>();
        can |= stmt.as<Check>() || (allocate != nullptr && !claims_stack(*allocate, bytes));
    });
    return can;
}

void CFunction::write_return(const std::string& condition, const std::string& status,
                             const std::vector<Expr>& values) {
    const bool reports = !values.empty() && !report_.empty();
    if (!reports && frame_.heap.empty())
        return listing_.add(fmt::format("if ({}) return {};", condition, status));
    listing_.open(fmt::format("if ({}) {{", condition));
    values_.begin(values);
    for (size_t i = 0; reports && i < values.size(); ++i) {
        listing_.add(fmt::format("{}(&{}[{}], {});", prelude_.helper("report"), report_, i,
                                 values_(values[i]).text));
    }
    for (const auto& [buffer, pointer] : frame_.heap)
        listing_.add(fmt::format("{}({});", prelude_.helper("release"), pointer));
    listing_.add(fmt::format("return {};", status));
    listing_.close();
}

void CFunction::write(const Check& check) {
    if (check.condition == truth(true)) return;
    write_return('!' + values_.alone(check.condition).at_most(CText::primary),
                 std::to_string(check.status), check.values);
}

bool CFunction::claims_stack(const Allocate& allocate, int64_t& used) const {
    const Wide bytes = std::max<Wide>(allocate.count->range.hi, 1) * allocate.type.bytes();
    const bool is_trusted = dialect_.trusts_stack && allocate.memory == MemoryType::Stack;
    const int64_t room = stack_budget(allocate.memory);
    if (allocate.memory == MemoryType::Heap || (!is_trusted && bytes > room - used)) return false;
    used += static_cast<int64_t>(bytes);
    return true;
}

void CFunction::write(const Allocate& allocate, std::span<const Stmt> users) {
    const std::string hint = without_numbers(allocate.name);
    const std::string element = prelude_.type(allocate.type.is_bool() ? UInt(8) : allocate.type);
    written_.insert(allocate.name);
    const std::vector<Symbol>& scratchpads = program_.scratchpads;
    if (const auto found = std::ranges::find(scratchpads, allocate.name);
        found != scratchpads.end()) {
        const std::string name = listing_.name(hint, "void *");
        values_.bind_buffer(allocate.name, name, true);
        listing_.declare(name, fmt::format("void *{} = tw_scratchpad({}, {});", name,
                                           found - scratchpads.begin(), allocate.count->bits));
        return write_return('!' + name, std::to_string(allocate.status), {allocate.count});
    }
    if (!claims_stack(allocate, frame_.stack_bytes)) {
        const Expr bytes =
            make(Op::Mul, index_type, {allocate.count, index_constant(allocate.type.bytes())});
        const std::string size = values_.alone(bytes).text;
        const std::string name = take_buffer(allocate.name, hint, element);
        listing_.declare(name, fmt::format("{0} *{1} = ({0} *){2}({3});", element, name,
                                           prelude_.helper("allocate"), size));
        write_return('!' + name, std::to_string(allocate.status), {bytes});
        frame_.heap.emplace_back(allocate.name, name);
        return;
    }
    const std::map<int64_t, Type> places = register_places(allocate.name, users);
    if (places.empty()) {
        const std::string name = take_buffer(allocate.name, hint, element);
        const Wide count = std::max<Wide>(allocate.count->range.hi, 1);
        const bool is_cleared = count * allocate.type.bytes() <= most_cleared_bytes;
        listing_.declare(
            name, fmt::format("{} {}[{}] __attribute__((aligned({}))){};", element, name, count,
                              cache_line_bytes, is_cleared ? " = {0}" : ""));
        return;
    }
    std::map<int64_t, std::string> variables;
    for (const auto& [place, type] : places) {
        const std::string spelling = prelude_.type(type);
        const std::string name = listing_.name(
            places.size() == 1 ? hint : fmt::format("{}_{}", hint, variables.size()), spelling);
        listing_.declare(
            name, fmt::format("{} {} = {};", spelling, name, type.is_vector() ? "{0}" : "0"));
        variables[place] = name;
    }
    values_.bind_registers(allocate.name, std::move(variables));
}

void CFunction::write_atomic(const Stmt& stmt) {
    const auto* store = stmt.as<Store>();
    const auto step =
        store != nullptr ? as_accumulation(store->target, store->value) : std::nullopt;
    if (step && step->op == Op::Add && !store->target->type.is_float()) {
        values_.begin({store->target[0], step->term});
        const std::string place = values_.element(store->target);
        return listing_.add(fmt::format("__atomic_fetch_add(({} *)&{}, {}, __ATOMIC_RELAXED);",
                                        prelude_.type(store->target->type), place,
                                        values_(step->term).text));
    }
    listing_.add("#ifdef _OPENMP\n#pragma omp critical\n#endif");
    listing_.open("{");
    values_.write_stores({stmt});
    listing_.close();
}

}  // namespace tilewright::core
