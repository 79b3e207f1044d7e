#pragma once

// What compile_peers leaves in its folder for the harness.

#include <array>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

namespace bench {

inline constexpr std::array autoschedulers = {"Adams2019", "Mullapudi2016"};

/// The one Halide runtime, and so the one thread pool, that all the peers use.
inline constexpr const char* peer_runtime = "halide_runtime.so";
/// Each peer's library has this function: `int (halide_buffer_t* input, halide_buffer_t* output)`.
inline constexpr const char* peer_function = "peer_pipeline";

/// The suffix is ".so" for the library, or ".failed" for the reason that there is none.
inline std::filesystem::path peer_file(const std::filesystem::path& folder,
                                       const std::string& benchmark,
                                       const std::string& autoscheduler,
                                       const std::string& suffix) {
    return folder / (benchmark + "." + autoscheduler + suffix);
}

/// Empty if there is no such file.
inline std::string read_file(const std::filesystem::path& path) {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace bench
