#pragma once

#include <fmt/core.h>

#include <source_location>
#include <utility>

#include "tilewright/error.h"

namespace tilewright::core {

/// Refuses a program or a schedule.
template <typename... Args>
[[noreturn]] void fail(const SourceLocation& where, fmt::format_string<Args...> cause,
                       Args&&... args) {
    throw CompileError(where, fmt::format(cause, std::forward<Args>(args)...));
}

/// Refuses the buffers, values or files that a program was given.
template <typename... Args>
[[noreturn]] void fail_run(const SourceLocation& where, fmt::format_string<Args...> cause,
                           Args&&... args) {
    throw RuntimeError(where, fmt::format(cause, std::forward<Args>(args)...));
}

/// Reports a bug in the compiler itself.
[[noreturn]] void bug(std::string_view what,
                      std::source_location where = std::source_location::current());

/// States an invariant. It is checked in every build, since a wrong answer is worse than an error.
inline void ensure(bool holds, const char* invariant,
                   std::source_location where = std::source_location::current()) {
    if (!holds) bug(invariant, where);
}

}  // namespace tilewright::core
