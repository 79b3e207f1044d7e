// libFuzzer's way into the readers of files. scripts/fuzz-readers runs it.
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "cli/files/format.h"
#include "driver/executable.h"
#include "frontend/onnx/model.h"
#include "support/error.h"
#include "text/text.h"

namespace tilewright::core {
namespace {

/// What is accepted must print as text that reads back, and reach a schedule tree or be refused.
void read_tw(std::string_view bytes) {
    const Source source = parse_text(bytes, "fuzz.tw");
    const std::string printed = print_text(source.program, source.directives, source.autoschedule);
    try {
        const Source again = parse_text(printed, "printed.tw");
        ensure(print_text(again.program, again.directives, again.autoschedule) == printed,
               "printed text reads back the same");
    } catch (const CompileError& error) {
        bug(error.what());
    }
    // A request may name any file as its machine.
    if (!source.autoschedule) Executable(source.program, source.directives, get_host_target());
}

void read_npy(std::string_view bytes) {
    if (bytes.starts_with(npy_format.signature)) npy_format.read("fuzz.npy", bytes);
}

void read_onnx(std::string_view bytes) {
    static const std::string path = fmt::format("fuzz-{}.onnx", getpid());
    std::ofstream(path, std::ios::binary) << bytes;
    Executable(OnnxModel(path).import({}, {}).program, {}, get_host_target());
}

}  // namespace
}  // namespace tilewright::core

/// Any other exception, an internal error among them, is a finding.
extern "C" int fuzz_reader(const char* data, size_t size) asm("LLVMFuzzerTestOneInput");

int fuzz_reader(const char* data, size_t size) try {
    using namespace tilewright::core;
    static const auto reader = [] {
        const char* name = std::getenv("TILEWRIGHT_READER");
        const std::map<std::string, void (*)(std::string_view)> readers = {
            {"tw", read_tw}, {"npy", read_npy}, {"onnx", read_onnx}};
        return readers.at(name == nullptr ? "tw" : name);
    }();
    reader({data, size});
    return 0;
} catch (const tilewright::CompileError&) {
    return 0;
} catch (const tilewright::RuntimeError&) {
    return 0;
}
