#pragma once

#include <map>

#include "codegen/llvm/jit.h"
#include "text/text.h"

namespace tilewright::core::fuzz {

/// Does the work of `Executable` for a machine with tiny caches, on which small arrays are tiled
/// and streamed. It also verifies every pass.
class DirectRunner {
public:
    DirectRunner(const Source& source, const Target& target, int cache_bytes);

    void run(const Arguments& arguments);

private:
    struct Variant {
        LoopProgram loops;
        JitModule module;
    };

    const Variant& variant(const Arguments& arguments, const std::set<Symbol>& wrapping);

    Program program_;
    Directives directives_;
    Target target_;
    Machine machine_;
    std::map<std::pair<std::vector<std::optional<int>>, std::set<Symbol>>, Variant> variants_;
};

}  // namespace tilewright::core::fuzz
