#include "support/error.h"

namespace tilewright {

std::string SourceLocation::to_string() const {
    std::string text = file;
    if (line > 0) text += fmt::format(":{}", line);
    if (column > 0) text += fmt::format(":{}", column);
    return text;
}

Error::Error(const SourceLocation& where, const std::string& cause)
    : std::runtime_error((where.file.empty() ? "" : where.to_string() + ": ") + "error: " + cause) {
}

void core::bug(std::string_view what, std::source_location where) {
    throw InternalError({where.file_name(), static_cast<int>(where.line())},
                        fmt::format("a bug in Tilewright, please report it: {}", what));
}

}  // namespace tilewright
