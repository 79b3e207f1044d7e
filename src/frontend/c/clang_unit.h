// Runs libclang on a C file.
#pragma once

#include <clang-c/Index.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tilewright::core::nests {

/// Copies a string of libclang's, and disposes of it.
std::string taken(CXString text);

/// A translation unit that has no errors.
class ClangUnit {
public:
    /// `text` stands for the contents of `path`. An error in the C is thrown, in clang's words.
    ClangUnit(const std::string& path, std::string_view text,
              const std::vector<std::string>& flags);

    CXTranslationUnit get() const { return unit_.get(); }

private:
    /// It must outlive the unit.
    std::unique_ptr<void, decltype(&clang_disposeIndex)> index_;
    std::unique_ptr<CXTranslationUnitImpl, decltype(&clang_disposeTranslationUnit)> unit_;
};

}  // namespace tilewright::core::nests
