#include "frontend/c/clang_unit.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "support/error.h"

namespace tilewright::core::nests {
namespace {

/// The folder whose `include` has clang's own headers. A wheel carries them beside its `bin`.
std::filesystem::path clang_resources() {
    std::error_code error;
    const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", error);
    if (!error) {
        std::filesystem::path carried = program.parent_path().parent_path() / "lib/clang";
        if (std::filesystem::exists(carried / "include/stddef.h", error)) return carried;
    }
    return TILEWRIGHT_CLANG_RESOURCES;
}

std::vector<std::string> clang_arguments(const std::vector<std::string>& flags) {
    std::vector<std::string> arguments;
    if (const std::filesystem::path resources = clang_resources();
        std::filesystem::is_directory(resources))
        arguments = {"-resource-dir", resources.string()};
    for (const std::string& flag : flags) {
        // libclang would hide the statements under OpenMP's directives.
        if (flag == "-fopenmp" || flag.starts_with("-fopenmp=")) {
            arguments.emplace_back("-D_OPENMP=201511");
        } else if (flag != "-fopenmp-simd") {
            arguments.push_back(flag);
        }
    }
    arguments.insert(arguments.end(), {"-w", "-x", "c"});
    return arguments;
}

/// Has clang's text alone.
struct Diagnosis : CompileError {
    explicit Diagnosis(std::string lines) : CompileError({}, lines), text(std::move(lines)) {}
    const char* what() const noexcept override { return text.c_str(); }

    std::string text;
};

/// The diagnostic, and the line that it points at.
std::string diagnostic_text(CXTranslationUnit unit, CXDiagnostic diagnostic) {
    std::string text = taken(clang_formatDiagnostic(
        diagnostic, CXDiagnostic_DisplaySourceLocation | CXDiagnostic_DisplayColumn));
    CXFile file = nullptr;
    unsigned column = 0;
    unsigned offset = 0;
    clang_getFileLocation(clang_getDiagnosticLocation(diagnostic), &file, nullptr, &column,
                          &offset);
    size_t size = 0;
    const char* bytes = file == nullptr ? nullptr : clang_getFileContents(unit, file, &size);
    if (bytes == nullptr || column == 0) return text;
    std::string_view line = std::string_view(bytes, size).substr(offset + 1 - column);
    line = line.substr(0, line.find_first_of("\r\n"));
    const auto is_control = [](unsigned char c) { return c < ' ' && c != '\t'; };
    if (line.size() > 200 || std::ranges::any_of(line, is_control)) return text;
    std::string margin(line.substr(0, column - 1));
    std::ranges::replace_if(margin, [](char c) { return c != '\t'; }, ' ');
    return fmt::format("{}\n  {}\n  {}^", text, line, margin);
}

void throw_errors(CXTranslationUnit unit) {
    std::vector<std::string> errors;
    for (unsigned i = 0; i < clang_getNumDiagnostics(unit); ++i) {
        const std::unique_ptr<void, decltype(&clang_disposeDiagnostic)> diagnostic(
            clang_getDiagnostic(unit, i), clang_disposeDiagnostic);
        if (clang_getDiagnosticSeverity(diagnostic.get()) >= CXDiagnostic_Error)
            errors.push_back(diagnostic_text(unit, diagnostic.get()));
    }
    if (!errors.empty()) throw Diagnosis(fmt::format("{}", fmt::join(errors, "\n")));
}

}  // namespace

std::string taken(CXString text) {
    const char* bytes = clang_getCString(text);
    std::string copy = bytes == nullptr ? "" : bytes;
    clang_disposeString(text);
    return copy;
}

ClangUnit::ClangUnit(const std::string& path, std::string_view text,
                     const std::vector<std::string>& flags)
    : index_(clang_createIndex(0, 0), clang_disposeIndex),
      unit_(nullptr, clang_disposeTranslationUnit) {
    const std::vector<std::string> arguments = clang_arguments(flags);
    std::vector<const char*> words(arguments.size());
    std::ranges::transform(arguments, words.begin(), &std::string::c_str);
    CXUnsavedFile contents{path.c_str(), text.data(), text.size()};
    unit_.reset(clang_parseTranslationUnit(index_.get(), path.c_str(), words.data(),
                                           static_cast<int>(words.size()), &contents, 1,
                                           CXTranslationUnit_DetailedPreprocessingRecord));
    if (!unit_) {
        fail({path},
             "clang cannot read it with the flags `{}`\n  give only options, and no other files",
             fmt::join(flags, " "));
    }
    throw_errors(unit_.get());
}

}  // namespace tilewright::core::nests
