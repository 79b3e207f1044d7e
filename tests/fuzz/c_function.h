#pragma once

#include "driver/library.h"

namespace tilewright::core::fuzz {

/// A pipeline's C source, compiled and loaded into this process for good.
class LoadedC {
public:
    /// `compiler` is a command with its flags. Throws if it fails or warns.
    LoadedC(const LibraryTarget& source, const std::string& compiler);

    /// Throws a `RuntimeError` with the message of a failed call.
    void run(const Arguments& arguments) const;

private:
    int (*call_)(void**) = nullptr;
};

}  // namespace tilewright::core::fuzz
