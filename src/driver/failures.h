// Turns what generated code reports into errors.
#pragma once

#include <span>
#include <string>

#include "lower/lower.h"

namespace tilewright::core {

/// Generated code has found fault with its arguments, or has no memory for them.
struct CallRefused : RuntimeError {
    using RuntimeError::RuntimeError;
};

[[noreturn]] void refuse(const Failure& failure, std::span<const int64_t> report);

/// The template of the error that `refuse` gives, its place included.
std::string placed_message(const Failure& failure);

/// The `code` of a `runtime::FailureText`.
int64_t error_code(const Failure& failure);

}  // namespace tilewright::core
