#include "cli/optimize.h"

#include <cstdio>
#include <filesystem>

#include "cli/files/mapped_file.h"
#include "cli/options.h"
#include "cli/request.h"
#include "frontend/c/optimize.h"
#include "machine/machine_description.h"
#include "support/error.h"
#include "support/replacement_file.h"
#include "tilewright/runtime.h"

namespace tilewright::core {
namespace {

constexpr size_t most_c_mebibytes = 64;

Machine machine_for_nests(const NestRequest& request) {
    const std::optional<Machine> machine = machine_option(request.machine);
    if (machine && !request.target) return *machine;
    const Target target =
        request.target ? target_option(*request.target) : get_target_from_environment();
    return machine ? with_vectors_of(target, *machine) : host_machine(target, tw_thread_count());
}

/// An empty file is valid C.
std::string c_text_of(const std::string& path) {
    std::error_code ignored;
    if (std::filesystem::is_regular_file(path, ignored) &&
        std::filesystem::file_size(path, ignored) == 0)
        return "";
    const MappedFile file(path);
    if (file.bytes().size() > most_c_mebibytes << 20) {
        fail({path},
             "the file is larger than the limit of {} MiB\n  move its loops to a file of their own",
             most_c_mebibytes);
    }
    return std::string(file.bytes());
}

}  // namespace

bool is_c_file(std::string_view path) {
    return path.ends_with(".c") || path.ends_with(".h") || path.ends_with(".i");
}

void execute(const NestRequest& request) {
    if (request.source.ends_with(".tw"))
        fail_run({request.source}, "`optimize` takes a C file\n  for a pipeline, use `compile`");
    RegionOptions options{machine_for_nests(request), request.is_strict, request.tile_sizes};
    if (!request.tile_sizes.empty()) options.least_accesses = 0;
    const std::string text = c_text_of(request.source);
    const CSource source{request.source, text, request.flags};
    if (!request.output) {
        fmt::print("{}", explain_c(source, options));
        flush_output();
        return;
    }
    const OptimizedC result = optimize_c(source, options);
    ReplacementFile output(*request.output);
    output.write(result.text.data(), result.text.size());
    output.commit();
    for (const std::string& remark : result.remarks) fmt::print(stderr, "{}\n", remark);
}

}  // namespace tilewright::core
