// Tilewright under Halide's name, for programs that were written for Halide. The CMake target
// `tilewright::halide` puts this folder on the include path.
#pragma once

// Such programs count on getting these too.
#include <algorithm>
#include <array>
#include <atomic>
#include <cassert>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <iostream>
#include <limits>
#include <map>
#include <set>
#include <sstream>

#include "HalideBuffer.h"
#include "tilewright/tilewright.h"

// Not a namespace alias, which a program could not reopen.
namespace Halide {
using namespace tilewright;

inline bool exceptions_enabled() {
    return true;
}

/// Nothing is memoized, so the keys do not matter.
template <typename... Keys>
Expr memoize_tag(const Expr& result, const Keys&... /*keys*/) {
    return result;
}

namespace Internal {

using tilewright::generate_filter_main;
using tilewright::detail::GeneratorBase;
using Dimension = tilewright::OutputImageParam::Dimension;

inline Expr make_const(Type type, const Operand& value) {
    return cast(type, value);
}
inline Expr make_zero(Type type) {
    return cast(type, 0);
}
inline Expr make_one(Type type) {
    return cast(type, 1);
}

/// Differs from every earlier result.
inline std::string unique_name(const std::string& prefix) {
    static std::atomic<int> count = 0;
    return prefix + "_" + std::to_string(count++);
}
inline std::string unique_name(char prefix) {
    return unique_name(std::string(1, prefix));
}

/// `Refusal() & Cause() << a << b` throws, once all the parts are written.
struct Cause {
    template <typename T>
    Cause& operator<<(const T& part) {
        text << part;
        return *this;
    }
    Cause& operator<<(std::ostream& (*manipulator)(std::ostream&)) {
        text << manipulator;
        return *this;
    }

    std::ostringstream text;
};
struct Refusal {
    [[noreturn]] void operator&(const Cause& cause) const {
        const std::string text = cause.text.str();
        throw CompileError(where, text.empty() ? "an assertion failed" : text);
    }

    SourceLocation where;
};

}  // namespace Internal
}  // namespace Halide

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#define _halide_user_error                                                 \
    ::Halide::Internal::Refusal{::tilewright::SourceLocation::current()} & \
        ::Halide::Internal::Cause()
#define _halide_user_assert(condition) (condition) ? void() : _halide_user_error
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

#define HALIDE_REGISTER_GENERATOR TILEWRIGHT_REGISTER_GENERATOR
#define HALIDE_REGISTER_GENERATOR_ALIAS TILEWRIGHT_REGISTER_GENERATOR_ALIAS
