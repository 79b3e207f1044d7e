#include "cli/compile.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <list>
#include <map>

#include "cli/files/replacement_file.h"
#include "cli/options.h"
#include "driver/library.h"
#include "machine/machine_description.h"
#include "machine/target_support.h"
#include "support/error.h"
#include "text/text.h"

namespace tilewright::core {
namespace {

struct FileKind {
    std::string_view name;
    const char* extension;
    std::string (*make)(const Library& library);
};

constexpr FileKind file_kinds[] = {
    {"static_library", ".a", [](const Library& l) { return l.static_library(); }},
    {"object", ".o", [](const Library& l) { return l.object(); }},
    {"c_header", ".h", [](const Library& l) { return l.header(); }},
    {"c_source", ".c", [](const Library& l) { return l.c_source(); }},
    {"assembly", ".s", [](const Library& l) { return l.assembly(); }},
    {"llvm_assembly", ".ll", [](const Library& l) { return l.llvm_assembly(); }},
    {"stmt", ".stmt", [](const Library& l) { return l.statement(); }},
    {"schedule", ".schedule",
     [](const Library& l) { return "schedule\n" + print_directives(l.directives()); }},
};

/// The inputs and the parameters, as the file declares them.
std::vector<Symbol> declared_order(const Program& program) {
    std::multimap<int, Symbol> by_line;
    for (const Array& input : program.inputs) by_line.emplace(input.where.line, input.name);
    for (const Parameter& parameter : program.parameters)
        by_line.emplace(parameter.where.line, parameter.name);
    std::vector<Symbol> names;
    names.reserve(by_line.size());
    for (const auto& [line, name] : by_line) names.push_back(name);
    return names;
}

std::string function_name(const CompileRequest& request) {
    if (request.function) return *request.function;
    std::string name = std::filesystem::path(request.program).stem();
    std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
    return name;
}

std::vector<LibraryTarget> for_each_target(const Source& source, const CompileRequest& request) {
    const std::optional<Machine> machine = machine_option(request.machine);
    std::vector<Target> targets =
        request.targets ? parse_targets(*request.targets, {"--target " + *request.targets})
                        : std::vector{get_target_from_environment()};
    if (machine && !request.targets) targets[0] = target_for(*machine, targets[0]);
    std::vector<LibraryTarget> sources;
    sources.reserve(targets.size());
    for (const Target& target : targets) {
        sources.push_back({source.program, source.directives, target});
        sources.back().autoschedule = source.autoschedule;
        sources.back().machine = machine;
    }
    return sources;
}

}  // namespace

std::vector<std::string> emittable() {
    std::vector<std::string> names;
    for (const FileKind& kind : file_kinds) names.emplace_back(kind.name);
    return names;
}

void execute(const CompileRequest& request) {
    const Source source = parse_file(request.program);
    const std::string name = function_name(request);
    const Library library(name, declared_order(source.program), for_each_target(source, request));

    const std::filesystem::path base = std::filesystem::path(request.folder) /
                                       request.file_base.value_or(name.substr(name.rfind(':') + 1));
    std::error_code error;
    if (base.has_parent_path()) std::filesystem::create_directories(base.parent_path(), error);
    if (error) fail_run({base.parent_path()}, "cannot make the folder: {}", error.message());
    std::list<ReplacementFile> files;
    for (const FileKind& kind : file_kinds) {
        if (std::ranges::count(request.emit, kind.name) == 0) continue;
        ReplacementFile& file = files.emplace_back(base.string() + kind.extension);
        const std::string bytes = kind.make(library);
        file.write(bytes.data(), bytes.size());
    }
    for (ReplacementFile& file : files) file.commit();
    if (library.assumptions().empty()) return;
    fmt::print(stderr,
               "{}: note: {}\n  any size works; to be fastest at yours, add `estimate` lines\n",
               request.program, library.assumptions());
}

}  // namespace tilewright::core
