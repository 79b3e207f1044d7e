#include "frontend/api/compile_to.h"

#include <algorithm>
#include <cctype>

#include "frontend/api/arguments.h"
#include "frontend/api/record.h"
#include "support/error.h"

namespace tilewright::detail {
namespace {

bool is_taken(const core::Program& program, core::Symbol name) {
    const auto has_it = [&](const auto& declared) { return declared.name == name; };
    return std::ranges::any_of(program.inputs, has_it) ||
           std::ranges::any_of(program.parameters, has_it) ||
           std::ranges::any_of(program.stages, [&](const core::Stage& stage) {
               return has_it(stage) || std::ranges::count(stage.axes, name) > 0;
           });
}

/// Adds an argument that nothing reads, and gives its name.
core::Symbol declare_unused(core::Program& program, const Argument& argument,
                            const SourceLocation& where) {
    if (!argument.is_input()) {
        core::fail(where, "the output `{}` is among the arguments\n  list only the inputs",
                   argument.name);
    }
    core::Symbol name(argument.name);
    while (is_taken(program, name)) name = core::Symbol(name.str() + "_");
    if (argument.is_scalar()) {
        program.parameters.push_back({name, argument.type, {}, {}, where});
        if (const Expr& value = argument.argument_estimates.scalar_def; value.defined())
            program.parameters.back().default_value = to_scalar(value, argument.type, "", where);
        return name;
    }
    core::Array input = {name, argument.type, {}, {}, where};
    for (int d = 0; d < argument.dimensions; ++d) input.axes.emplace_back(Var::implicit(d).name());
    input.estimates.resize(argument.dimensions);
    program.inputs.push_back(std::move(input));
    return name;
}

/// Sets `names` to the program's for the arguments. The result points into `part`.
core::LibraryTarget to_library_target(const LibraryPart& part, std::vector<core::Symbol>& names,
                                      const SourceLocation& where) {
    const BuiltProgram built = build_program(part.pipeline, where);
    core::LibraryTarget source = {built.program, built.directives, part.target};
    source.threads = part.threads;
    source.autoschedule = built.autoschedule;
    names = match_arguments(built, part.arguments, where);
    for (size_t i = 0; i < built.inputs.size(); ++i) {
        const core::Symbol name = built.program.inputs[i].name;
        if (std::ranges::count(names, name) == 0)
            source.constants[name] = built.inputs[i]->buffer().raw_buffer();
    }
    for (size_t i = 0; i < names.size(); ++i) {
        if (names[i].empty()) names[i] = declare_unused(source.program, part.arguments[i], where);
    }
    return source;
}

std::string name_after_output(const core::Program& program) {
    std::string name = program.outputs()[0]->name.str();
    std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
    return name;
}

OutputFiles with_header(OutputFileType type, const std::string& prefix) {
    return {{type, prefix + extension_of(type)}, {OutputFileType::c_header, prefix + ".h"}};
}

}  // namespace

void write_library(const std::string& function, const std::vector<LibraryPart>& parts,
                   const OutputFiles& files, const SourceLocation& where) {
    if (parts.empty()) core::fail(where, "a library needs at least one target");
    std::vector<core::LibraryTarget> sources;
    sources.reserve(parts.size());
    std::vector<core::Symbol> names, earlier;
    for (const LibraryPart& part : parts) {
        sources.push_back(to_library_target(part, names, where));
        if (std::exchange(earlier, names) == names || sources.size() == 1) continue;
        core::fail(where,
                   "the pipeline takes other arguments for {} than for {}\n  compile them apart",
                   part.target.to_string(), parts[0].target.to_string());
    }
    const std::string name = function.empty() ? name_after_output(sources[0].program) : function;
    const core::Library library(name, names, sources);
    for (const auto& [path, bytes] : library_files(library, files, where))
        write_file(path, bytes, where);
    if (library.assumptions().empty()) return;
    warn_once(where.file.empty() ? name : where.to_string(),
              library.assumptions() + "\n  give typical sizes with set_estimates()");
}

void Runnable::compile_to(const OutputFiles& files, const Arguments& inputs,
                          const std::string& function, const Target& target,
                          const Where& where) const {
    write_library(function, {{*this, inputs, target}}, files, where);
}

void Runnable::compile_to_object(const std::string& file, const Arguments& inputs,
                                 const std::string& function, const Target& target,
                                 const Where& where) const {
    compile_to({{OutputFileType::object, file}}, inputs, function, target, where);
}

void Runnable::compile_to_assembly(const std::string& file, const Arguments& inputs,
                                   const std::string& function, const Target& target,
                                   const Where& where) const {
    compile_to({{OutputFileType::assembly, file}}, inputs, function, target, where);
}

void Runnable::compile_to_header(const std::string& file, const Arguments& inputs,
                                 const std::string& function, const Target& target,
                                 const Where& where) const {
    compile_to({{OutputFileType::c_header, file}}, inputs, function, target, where);
}

void Runnable::compile_to_lowered_stmt(const std::string& file, const Arguments& inputs,
                                       StmtOutputFormat format, const Target& target,
                                       const Where& where) const {
    // The loops do not depend on the order of the arguments.
    compile_to({{format == HTML ? OutputFileType::stmt_html : OutputFileType::stmt, file}},
               inputs.empty() ? infer_arguments(where) : inputs, "", target, where);
}

void Runnable::compile_to_file(const std::string& prefix, const Arguments& inputs,
                               const std::string& function, const Target& target,
                               const Where& where) const {
    compile_to(with_header(OutputFileType::object, prefix), inputs, function, target, where);
}

void Runnable::compile_to_static_library(const std::string& prefix, const Arguments& inputs,
                                         const std::string& function, const Target& target,
                                         const Where& where) const {
    compile_to(with_header(OutputFileType::static_library, prefix), inputs, function, target,
               where);
}

void Runnable::compile_to_multitarget_static_library(const std::string& prefix,
                                                     const Arguments& inputs,
                                                     const std::vector<Target>& targets,
                                                     const Where& where) const {
    std::vector<LibraryPart> parts;
    parts.reserve(targets.size());
    for (const Target& target : targets) parts.push_back({*this, inputs, target});
    write_library("", parts, with_header(OutputFileType::static_library, prefix), where);
}

}  // namespace tilewright::detail
