#include "codegen/c/region_source.h"

#include "codegen/c/function.h"
#include "ir/simplify.h"

namespace tilewright::core {
namespace {

constexpr std::string_view region_comment =
    "/* Rescheduled by Tilewright. Unless it returns 0, it has written nothing. */\n";

std::string unused_prefix(const std::set<std::string>& identifiers) {
    std::string prefix = "tw_";
    for (int number = 2;; ++number) {
        const auto next = identifiers.lower_bound(prefix);
        if (next == identifiers.end() || !next->starts_with(prefix)) return prefix;
        prefix = fmt::format("tw{}_", number);
    }
}

void add_checks(const Expr& assumption, Block& block) {
    if (assumption->op != Op::And) {
        block.stmts.emplace_back(Check{assumption, 1});
        return;
    }
    for (const Expr& part : assumption->args) add_checks(part, block);
}

}  // namespace

RegionSource region_source(const AffineRegion& region, const LoopProgram& program,
                           const RegionSetting& setting) {
    Block body;
    if (setting.assumptions) add_checks(setting.assumptions, body);
    body.stmts.push_back(program.body);

    CDialect dialect{.prefix = unused_prefix(setting.identifiers),
                     .reserved = setting.macros,
                     .trusts_stack = true};
    std::vector<Expr> variables = region.parameters;
    const auto note = [&](const Expr& e) {
        if (e->op == Op::Math) dialect.reserved.insert(e->name.str());
        if (e->op == Op::Var && setting.values.contains(e->name) &&
            std::ranges::count(variables, e->name, [](const Expr& var) { return var->name; }) == 0)
            variables.push_back(e);
    };
    for_each_node(body, note);

    CPrelude prelude(dialect);
    // The ending keeps it apart from the helpers.
    const std::string name = fmt::format("{}{}_loops", dialect.prefix, setting.name);
    CFunction function(name, program, dialect, prelude);
    std::map<std::string, std::string> arguments;
    for (const Expr& var : variables)
        arguments[function.take_value(var, var->name.str())] = setting.values.at(var->name);
    for (const RegionArray& array : region.arrays) {
        // Several of C's integer types have each size, and they may not alias each other.
        const bool is_loose = !array.type.is_float() && array.type.bits() != 16;
        const std::string element = is_loose && array.type.bits() != 32
                                        ? prelude.loose_type(array.type)
                                        : prelude.type(array.type);
        const std::string& address = setting.addresses.at(array.name);
        arguments[function.take_buffer(array.name, array.name.str(), element)] =
            is_loose ? fmt::format("(void *)({})", address) : address;
    }
    function.derive(thread_count_variable(), "threads", prelude.helper("thread_count") + "()");

    std::vector<std::string> passed = function.define(body, region_comment);
    for (std::string& parameter : passed) parameter = arguments.at(parameter);
    const std::string test = fmt::format("if ({}({}) != 0) {{", name, fmt::join(passed, ", "));
    return {
        fmt::format("{}{}{}}}\n", c_line(setting.indent, test), setting.fallback, setting.indent),
        prelude.needed_by(name)};
}

}  // namespace tilewright::core
