#pragma once

#include <stdexcept>
#include <string>

namespace tilewright {

/// A place in the user's C++ or `.tw` source. Line and column count from 1; 0 means unknown.
struct SourceLocation {
    std::string file;
    int line = 0;
    int column = 0;

    /// As a default argument, this is the place of the call.
    static SourceLocation current(const char* file = __builtin_FILE(),
                                  int line = __builtin_LINE()) {
        return {file, line, 0};
    }

    /// "blur.tw:3:14", as far as it is known.
    std::string to_string() const;
};

/// The base of all that Tilewright throws. `what()` reads "PLACE: error: CAUSE".
class Error : public std::runtime_error {
public:
    Error(const SourceLocation& where, const std::string& cause);
};

/// The program or its schedule is invalid.
class CompileError : public Error {
public:
    using Error::Error;
};

/// The program is valid, but cannot run on these buffers, values or files.
class RuntimeError : public Error {
public:
    using Error::Error;
};

/// A bug in Tilewright.
class InternalError : public Error {
public:
    using Error::Error;
};

}  // namespace tilewright
