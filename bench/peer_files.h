#pragma once

// What compile_peers leaves in its folder for the harness.

#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

namespace bench {

/// Halide's contestants: itself under the hand schedule, or its autoschedulers.
inline std::vector<std::string> peer_names(bool by_hand) {
    if (by_hand) return {"Halide"};
    return {"Adams2019", "Mullapudi2016"};
}

/// The one Halide runtime, and so the one thread pool, that all the peers use.
inline constexpr const char* peer_runtime = "halide_runtime.so";
/// Each peer's library has this function: `int (halide_buffer_t* input, halide_buffer_t* output)`.
inline constexpr const char* peer_function = "peer_pipeline";

/// The suffix is ".so" for the library, or ".failed" for the reason that there is none.
inline std::filesystem::path peer_file(const std::filesystem::path& folder,
                                       const std::string& benchmark, const std::string& peer,
                                       const std::string& suffix) {
    return folder / (benchmark + "." + peer + suffix);
}

/// Empty if there is no such file.
inline std::string read_file(const std::filesystem::path& path) {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace bench
