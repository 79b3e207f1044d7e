#include "driver/signature.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "codegen/llvm/embedded.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// Of C and of C++, each with a space on both sides.
constexpr std::string_view reserved_words =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t char32_t"
    " char8_t class co_await co_return co_yield compl concept const const_cast consteval constexpr"
    " constinit continue decltype default delete do double dynamic_cast else enum explicit export"
    " extern false float for friend goto if inline int long main mutable namespace new noexcept not"
    " not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires"
    " restrict return short signed sizeof static static_assert static_cast struct switch template"
    " this thread_local throw true try typedef typeid typename typeof union unsigned using virtual"
    " void volatile wchar_t while xor xor_eq ";

bool is_word_character(unsigned char c) {
    return c < 128 && (std::isalnum(c) != 0 || c == '_');
}

bool is_identifier(const std::string& word) {
    return !word.empty() && std::ranges::all_of(word, is_word_character) &&
           std::isdigit(word[0]) == 0 &&
           reserved_words.find(" " + word + " ") == std::string_view::npos;
}

std::vector<std::string> parse_path(const std::string& name) {
    std::vector<std::string> path;
    for (size_t start = name.starts_with("::") ? 2 : 0; start <= name.size();) {
        const size_t end = std::min(name.find("::", start), name.size());
        path.push_back(name.substr(start, end - start));
        start = end + 2;
    }
    if (!std::ranges::all_of(path, is_identifier)) {
        fail({},
             "{:?} cannot name a function\n"
             "  use letters, digits and _, start with no digit, and avoid keywords and `main`",
             name);
    }
    return path;
}

CArgument declare(const Program& program, Symbol name) {
    const auto input = std::ranges::find(program.inputs, name, &Array::name);
    if (input != program.inputs.end())
        return {name.str(), CArgument::input, input->type, input->estimates};
    const auto found = std::ranges::find(program.parameters, name, &Parameter::name);
    if (found == program.parameters.end())
        fail({}, "the argument `{}` is neither an input nor a parameter of the pipeline", name);
    return {name.str(), CArgument::scalar, found->type, {}, found->default_value, found->estimate};
}

void check_complete(const LibraryTarget& source, const std::vector<Symbol>& arguments) {
    const auto check = [&](const auto& declared, bool is_constant) {
        const auto count = std::ranges::count(arguments, declared.name) + (is_constant ? 1 : 0);
        if (count > 1) fail(declared.where, "`{}` is among the arguments twice", declared.name);
        if (count == 1) return;
        fail(declared.where, "the pipeline uses `{}`, which is not among the arguments\n  add it",
             declared.name);
    };
    for (const Array& input : source.program.inputs)
        check(input, source.constants.contains(input.name));
    for (const Parameter& parameter : source.program.parameters) check(parameter, false);
}

std::vector<CArgument> declare_all(const LibraryTarget& source, const std::vector<Symbol>& names) {
    check_complete(source, names);
    std::vector<CArgument> arguments;
    if (source.target.has_feature(Target::UserContext))
        arguments.push_back({"__user_context", CArgument::scalar, Handle()});
    for (const Symbol name : names) arguments.push_back(declare(source.program, name));
    for (const Stage* output : source.program.outputs()) {
        const std::vector<Type> types = output->types();
        for (size_t i = 0; i < types.size(); ++i) {
            const std::string suffix = types.size() > 1 ? fmt::format(".{}", i) : "";
            arguments.push_back(
                {output->name.str() + suffix, CArgument::output, types[i], output->estimates});
        }
    }
    return arguments;
}

bool is_alike(const CArgument& a, const CArgument& b) {
    return a.kind == b.kind && a.type == b.type && a.estimates.size() == b.estimates.size();
}

/// The suffix keeps it from being a keyword, or a macro of the usual headers.
std::string c_name(const CArgument& argument) {
    std::string name = argument.name;
    std::ranges::replace_if(name, std::not_fn(is_word_character), '_');
    name.erase(0, name.find_first_not_of("_0123456789"));
    if (name.empty()) name = "unnamed";
    return name + (argument.kind == CArgument::scalar ? "_value" : "_buffer");
}

std::string parameter_list(const Signature& signature) {
    std::set<std::string> taken;
    std::vector<std::string> lines;
    for (const CArgument& argument : signature.arguments) {
        std::string name = c_name(argument);
        if (!taken.insert(name).second) name += std::to_string(lines.size());
        std::string meaning = argument.type.to_string();
        if (argument.kind != CArgument::scalar) {
            meaning = fmt::format("{} of {}, rank {}",
                                  argument.kind == CArgument::input ? "input" : "output", meaning,
                                  argument.estimates.size());
        }
        lines.push_back(fmt::format("\n    {}{} /* {} */", c_type(argument), name, meaning));
    }
    return fmt::format("{}", fmt::join(lines, ","));
}

/// With a `symbol`, they are tied to it in place of the one that C++ would derive.
std::string declarations(const Signature& signature, const std::string& name,
                         const std::string& symbol) {
    const auto label = [&](std::string_view suffix) {
        return symbol.empty() ? "" : fmt::format(" __asm__(\"{}{}\")", symbol, suffix);
    };
    return fmt::format(
        "/* Returns 0, or a halide_error_code_t after passing a message to halide_error. If a "
        "buffer\n * has no memory, this fills in the shape that it needs and computes nothing. */\n"
        "int {0}({1}){2};\n\n"
        "/* The same, given each buffer and a pointer to each scalar. */\n"
        "int {0}_argv(void **arguments){3};\n\n"
        "const struct halide_filter_metadata_t *{0}_metadata(void){4};\n",
        name, parameter_list(signature), label(""), label("_argv"), label("_metadata"));
}

}  // namespace

std::string Signature::symbol() const {
    return fmt::format("{}", fmt::join(path, "__"));
}

int Signature::position(Symbol name) const {
    const auto first = arguments.begin() + (has_context ? 1 : 0);
    return std::ranges::find(first, arguments.end(), name.str(), &CArgument::name) -
           arguments.begin();
}

Signature make_signature(const std::string& name, const std::vector<Symbol>& arguments,
                         const std::vector<LibraryTarget>& targets) {
    if (targets.empty()) fail({}, "`{}` has no target to be compiled for", name);
    const LibraryTarget& first = targets.front();
    Signature signature{parse_path(name), first.target.has_feature(Target::UserContext),
                        declare_all(first, arguments)};
    for (const LibraryTarget& other : targets) {
        if (std::ranges::equal(signature.arguments, declare_all(other, arguments), is_alike))
            continue;
        fail({}, "`{}` takes other arguments for {} than for {}\n  compile them apart", name,
             other.target.to_string(), first.target.to_string());
    }
    return signature;
}

std::string c_type(const CArgument& argument) {
    const Type type = argument.type;
    if (argument.kind != CArgument::scalar) return "struct halide_buffer_t *";
    if (type.is_handle()) return "const void *";
    if (type.is_bool()) return "bool ";
    if (type.is_float() && type.bits() > 16) return type.bits() == 32 ? "float " : "double ";
    return fmt::format("{}int{}_t ", type.is_int() ? "" : "u", type.bits());
}

std::string c_header(const Signature& signature) {
    const std::string symbol = signature.symbol();
    const std::string plain = declarations(signature, symbol, "");
    std::string body = fmt::format(
        "#ifdef __cplusplus\nextern \"C\" {{\n#endif\n\n{}\n#ifdef __cplusplus\n}}\n#endif\n",
        plain);
    if (const std::span scopes(signature.path.begin(), signature.path.end() - 1); !scopes.empty()) {
        body = fmt::format("#ifdef __cplusplus\nnamespace {} {{\n\n{}\n{}\n#else\n{}#endif\n",
                           fmt::join(scopes, " { namespace "),
                           declarations(signature, signature.path.back(), symbol),
                           std::string(scopes.size(), '}'), plain);
    }
    return fmt::format(R"(/* Generated by Tilewright. */
#ifndef TILEWRIGHT_FUNCTION_{0}_H
#define TILEWRIGHT_FUNCTION_{0}_H

#include <stdbool.h>
#include <stdint.h>

struct halide_buffer_t;
struct halide_filter_metadata_t;

{1}
/* Frees what every function keeps of its constant inputs, so that later calls read them again. */
#ifndef TILEWRIGHT_FORGET_CONSTANTS
#define TILEWRIGHT_FORGET_CONSTANTS
#ifdef __cplusplus
extern "C"
#endif
void tw_forget_constants(void);
#endif

/* The program's own HalideRuntime.h if it has one, and otherwise a copy of Tilewright's. */
#if defined(__has_include) && !defined(HALIDE_HALIDERUNTIME_H)
#if __has_include({3})
#include {3}
#endif
#endif

{2}
#endif
)",
                       symbol, body, runtime_header(), R"("HalideRuntime.h")");
}

}  // namespace tilewright::core
