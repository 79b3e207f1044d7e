// The kinds of file that describe a library.
#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>

#include "driver/page.h"
#include "frontend/api/compile_to.h"
#include "support/error.h"
#include "text/text.h"

namespace tilewright::detail {
namespace {

using core::Library;

template <std::string (Library::*Method)() const>
std::string from_library(const Library& library) {
    return (library.*Method)();
}

std::string statement_page(const Library& library) {
    // Whole, however long, since it is the only content.
    return core::html::page("Loops", R"(<pre style="max-height:none">)" +
                                         core::html::escape(library.statement()) + "</pre>\n");
}

/// Builds expect a header here.
std::string schedule_comment(const Library& library) {
    std::string text =
        fmt::format("// The schedule of {}, as in a .tw file.\n//\n", library.symbol());
    if (!library.assumptions().empty()) text += fmt::format("//   # {}\n", library.assumptions());
    std::istringstream lines(core::print_directives(library.directives()));
    for (std::string line; std::getline(lines, line);) text += "// " + line + "\n";
    return text;
}

std::string registration_source(const Library& library) {
    return fmt::format(
        R"(// Makes {0} known to a program that runs whichever pipelines it is linked with.
extern "C" {{
struct halide_filter_metadata_t;
int {0}_argv(void** arguments);
const halide_filter_metadata_t* {0}_metadata();
void halide_register_argv_and_metadata(int (*call)(void**), const halide_filter_metadata_t* metadata,
                                       const char* const* extra);
}}

static const struct {0}_registration {{
    {0}_registration() {{ halide_register_argv_and_metadata({0}_argv, {0}_metadata(), nullptr); }}
}} {0}_is_registered;
)",
        library.symbol());
}

struct FileKind {
    OutputFileType type;
    const char* name;
    const char* extension;
    std::string (*make)(const Library& library);
};

using enum OutputFileType;
constexpr FileKind file_kinds[] = {
    {static_library, "static_library", ".a", from_library<&Library::static_library>},
    {object, "object", ".o", from_library<&Library::object>},
    {c_header, "c_header", ".h", from_library<&Library::header>},
    {c_source, "c_source", ".halide_generated.cpp", from_library<&Library::c_source>},
    {assembly, "assembly", ".s", from_library<&Library::assembly>},
    {llvm_assembly, "llvm_assembly", ".ll", from_library<&Library::llvm_assembly>},
    {stmt, "stmt", ".stmt", from_library<&Library::statement>},
    {stmt_html, "stmt_html", ".stmt.html", statement_page},
    {conceptual_stmt, "conceptual_stmt", ".conceptual.stmt", from_library<&Library::statement>},
    {conceptual_stmt_html, "conceptual_stmt_html", ".conceptual.stmt.html", statement_page},
    {schedule, "schedule", ".schedule.h", schedule_comment},
    {registration, "registration", ".registration.cpp", registration_source},
};

[[noreturn]] void refuse_kind(const std::string& what, const SourceLocation& where) {
    std::vector<const char*> names;
    for (const FileKind& kind : file_kinds) names.push_back(kind.name);
    core::fail(where, "cannot emit {}\n  the kinds of file are: {}", what, fmt::join(names, ", "));
}

const FileKind* find_kind(OutputFileType type) {
    for (const FileKind& kind : file_kinds) {
        if (kind.type == type) return &kind;
    }
    return nullptr;
}

}  // namespace

std::map<std::string, std::string> library_files(const Library& library, const OutputFiles& files,
                                                 const SourceLocation& where) {
    std::map<std::string, std::string> contents;
    for (const auto& [type, path] : files) {
        const FileKind* kind = find_kind(type);
        if (kind == nullptr) refuse_kind("the kind of file that `" + path + "` is to be", where);
        if (!contents.emplace(path, kind->make(library)).second)
            core::fail(where, "two kinds of file are to be written to `{}`", path);
    }
    return contents;
}

OutputFileType file_type_from_name(const std::string& name, const SourceLocation& where) {
    if (name == "h") return c_header;
    if (name == "o") return object;
    if (name == "html") return stmt_html;
    for (const FileKind& kind : file_kinds) {
        if (name == kind.name) return kind.type;
    }
    refuse_kind("`" + name + "`", where);
}

const char* extension_of(OutputFileType type) {
    return find_kind(type)->extension;
}

void write_file(const std::string& path, const std::string& bytes, const SourceLocation& where) {
    std::ofstream file(path, std::ios::binary);
    file << bytes;
    file.close();
    if (!file) core::fail_run(where, "cannot write `{}`: {}", path, std::strerror(errno));
}

}  // namespace tilewright::detail
