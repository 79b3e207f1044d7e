#include "codegen/llvm/embedded.h"

// clang-format off
#define EMBED(name, path)                   \
    asm(".pushsection .rodata\n"            \
        ".balign 8\n"                       \
        #name ": .incbin \"" path "\"\n"    \
        #name "_end:\n"                     \
        ".popsection");                     \
    extern "C" [[gnu::visibility("hidden")]] const char name[], name##_end[]
// clang-format on

EMBED(tw_runtime_bitcode, TILEWRIGHT_RUNTIME_BITCODE);
EMBED(tw_runtime_header, TILEWRIGHT_RUNTIME_HEADER);

namespace tilewright::core {

std::string_view runtime_bitcode() {
    return {tw_runtime_bitcode, tw_runtime_bitcode_end};
}

std::string_view runtime_header() {
    return {tw_runtime_header, tw_runtime_header_end};
}

}  // namespace tilewright::core
