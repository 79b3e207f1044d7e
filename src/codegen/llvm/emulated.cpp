#include "codegen/llvm/emulated.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>

#include <fstream>
#include <sstream>

#include "codegen/llvm/embedded.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

std::string find_linker() {
    for (const char* name : {"ld.lld-22", "ld.lld"}) {
        if (const auto path = llvm::sys::findProgramByName(name)) return *path;
    }
    fail_run({}, "cannot find the linker ld.lld\n  it comes with Debian's package lld-22");
}

std::string bytes_of(const std::string& path) {
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return bytes.str();
}

}  // namespace

const char* emulator_for(const Target& target) {
    return target.arch == Target::Hexagon ? "qemu-hexagon" : "qemu-aarch64";
}

std::string link_for_emulator(const std::string& object, const Target& target) {
    if (target.arch == Target::X86)
        fail_run({}, "this machine cannot run code for {}", target.to_string());
    const std::string linker = find_linker();
    llvm::SmallString<128> made;
    if (const std::error_code error = llvm::sys::fs::createUniqueDirectory("tilewright", made))
        fail_run({}, "cannot make a temporary folder: {}", error.message());
    const llvm::scope_exit remove([&] { std::ignore = llvm::sys::fs::remove_directories(made); });
    const std::string folder(made);
    const std::string files[] = {folder + "/guest.o", folder + "/code.o", folder + "/program",
                                 folder + "/log"};
    const auto& [guest, code, program, log] = files;
    std::ofstream(guest, std::ios::binary)
        << (target.arch == Target::Hexagon ? hexagon_guest() : aarch64_guest());
    std::ofstream(code, std::ios::binary) << object;
    const int status = llvm::sys::ExecuteAndWait(
        linker,
        {linker, "-static", "--entry=tw_guest_main", "--gc-sections", guest, code, "-o", program},
        std::nullopt, {std::nullopt, log, log});
    if (status != 0)
        fail_run({}, "{} failed on the code for {}\n{}", linker, target.to_string(), bytes_of(log));
    return bytes_of(program);
}

}  // namespace tilewright::core
