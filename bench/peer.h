#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "tilewright/runtime.h"

namespace bench {

/// Throws if Halide's code reports an error.
using Peer = std::function<void(tw_buffer* input, tw_buffer* output)>;

/// Loads what compile_peers left in `folder`, for the life of the process, or throws the reason
/// that it left nothing.
Peer load_peer(const std::filesystem::path& folder, const std::string& benchmark,
               const std::string& peer);

/// Stops malloc from returning memory to the system. Halide allocates its intermediates on every
/// call, and would otherwise pay to fault them in each time.
void retain_freed_memory();

}  // namespace bench
