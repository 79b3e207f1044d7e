// Ways to see why Tilewright's code for a benchmark is as fast as it is.
#pragma once

#include "options.h"
#include "suite.h"

namespace bench {

/// Writes the program, its loops and its assembly into the peers' folder, and prints where.
void dump_code(const Benchmark& benchmark, const Options& options);

/// Runs Tilewright's code, or a peer's, for a second, and prints its best time and CPU time.
void run_alone(const Benchmark& benchmark, const Options& options);

/// Writes the file, and prints its path.
void save(const std::filesystem::path& path, const std::string& text);

}  // namespace bench
