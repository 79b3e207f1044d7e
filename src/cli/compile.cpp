#include "cli/compile.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <list>
#include <map>

#include "cli/accelerate.h"
#include "cli/options.h"
#include "driver/library.h"
#include "driver/plan_report.h"
#include "machine/machine_description.h"
#include "machine/target_support.h"
#include "support/error.h"
#include "support/replacement_file.h"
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
std::vector<Symbol> declared_order(const ProgramFile& file) {
    const Program& program = file.source.program;
    std::multimap<int, Symbol> by_line;
    for (const Array& input : program.inputs) {
        if (!input.is_constant || !file.held.contains(input.name))
            by_line.emplace(input.where.line, input.name);
    }
    for (const Parameter& parameter : program.parameters)
        by_line.emplace(parameter.where.line, parameter.name);
    std::vector<Symbol> names;
    names.reserve(by_line.size());
    for (const auto& [line, name] : by_line) names.push_back(name);
    return names;
}

std::string function_name(const CompileRequest& request) {
    if (request.function) return *request.function;
    std::string name = std::filesystem::path(request.call.program).stem();
    std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
    return name;
}

std::vector<LibraryTarget> for_each_target(const ProgramFile& file, const CompileRequest& request) {
    const Source& source = file.source;
    const std::optional<Machine> machine = machine_option(request.call.machine);
    std::vector<Target> targets =
        request.targets ? parse_targets(*request.targets, {"--target " + *request.targets})
                        : std::vector{get_target_from_environment()};
    if (machine && !request.targets) targets[0] = target_for(*machine, targets[0]);
    std::vector<LibraryTarget> sources;
    sources.reserve(targets.size());
    for (const Target& target : targets) {
        sources.push_back({source.program, source.directives, target, weights_of(file)});
        sources.back().autoschedule = source.autoschedule;
        sources.back().machine = machine;
    }
    return sources;
}

/// `make` gives the contents of one kind of file.
void write_files(const CompileRequest& request,
                 const std::function<std::string(const FileKind&)>& make) {
    const std::string name = function_name(request);
    const std::filesystem::path base = std::filesystem::path(request.folder) /
                                       request.file_base.value_or(name.substr(name.rfind(':') + 1));
    std::error_code error;
    if (base.has_parent_path()) std::filesystem::create_directories(base.parent_path(), error);
    if (error) fail_run({base.parent_path()}, "cannot make the folder: {}", error.message());
    std::list<ReplacementFile> files;
    for (const FileKind& kind : file_kinds) {
        if (std::ranges::count(request.emit, kind.name) == 0) continue;
        ReplacementFile& file = files.emplace_back(base.string() + kind.extension);
        const std::string bytes = make(kind);
        file.write(bytes.data(), bytes.size());
    }
    for (ReplacementFile& file : files) file.commit();
}

void compile_plan(const ProgramFile& file, const Accelerator& machine, CompileRequest request) {
    if (request.emit.empty()) request.emit = {"c_source", "c_header"};
    request.call.target = request.targets;
    const Accelerated plan = plan_program(file, machine, request.call);
    const auto [header, source] =
        plan.to_c(function_name(request), declared_order(file), weights_of(file));
    write_files(request, [&](const FileKind& kind) {
        if (kind.name == "c_source" || kind.name == "c_header")
            return kind.name == "c_source" ? source : header;
        if (kind.name == "stmt") return plan.loops();
        if (kind.name == "schedule") return plan_text(plan);
        fail_run({"--emit"},
                 "for an accelerator there is no {}\n  the kinds are c_source, c_header, stmt and "
                 "schedule",
                 kind.name);
    });
}

}  // namespace

std::vector<std::string> emittable() {
    std::vector<std::string> names;
    for (const FileKind& kind : file_kinds) names.emplace_back(kind.name);
    return names;
}

void execute(CompileRequest request) {
    const std::optional<Accelerator> accelerator = accelerator_of(request.call);
    const ProgramFile file = load_program(request.call);
    if (accelerator) return compile_plan(file, *accelerator, std::move(request));
    if (!request.call.sizes.empty() || !request.call.parameters.empty()) {
        fail_run({request.call.program},
                 "a library for a CPU takes any sizes and parameters\n"
                 "  in place of --size and -p, add `estimate` lines");
    }
    if (request.emit.empty()) request.emit = {"static_library", "c_header"};
    const Library library(function_name(request), declared_order(file),
                          for_each_target(file, request));
    write_files(request, [&](const FileKind& kind) { return kind.make(library); });
    if (library.assumptions().empty()) return;
    fmt::print(stderr,
               "{}: note: {}\n  any size works; to be fastest at yours, add `estimate` lines\n",
               request.call.program, library.assumptions());
}

}  // namespace tilewright::core
