#include "peer.h"

#include <dlfcn.h>
#include <malloc.h>

#include <mutex>
#include <stdexcept>

#include "peer_files.h"

namespace bench {
namespace {

std::mutex error_mutex;
std::string last_error;

/// Halide's own handler aborts.
void record_error(void* /*user_context*/, const char* message) {
    const std::scoped_lock lock(error_mutex);
    last_error = message;
}

void* open_library(const std::filesystem::path& path, int scope) {
    void* library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | scope);
    if (!library) throw std::runtime_error(dlerror());
    return library;
}

template <typename Function>
Function* find_function(void* library, const char* name) {
    void* address = dlsym(library, name);
    if (!address) throw std::runtime_error(dlerror());
    return reinterpret_cast<Function*>(address);
}

void load_runtime(const std::filesystem::path& folder) {
    using Handler = decltype(&record_error);
    void* runtime = open_library(folder / peer_runtime, RTLD_GLOBAL);
    find_function<Handler(Handler)>(runtime, "halide_set_error_handler")(record_error);
    find_function<int(int)>(runtime, "halide_set_num_threads")(tw_thread_count());
}

}  // namespace

Peer load_peer(const std::filesystem::path& folder, const std::string& benchmark,
               const std::string& peer) {
    const auto library = peer_file(folder, benchmark, peer, ".so");
    if (!std::filesystem::exists(library)) {
        const std::string why = read_file(peer_file(folder, benchmark, peer, ".failed"));
        throw std::runtime_error(why.empty() ? "not built" : "while scheduling: " + why);
    }
    load_runtime(folder);
    auto* pipeline = find_function<int(tw_buffer*, tw_buffer*)>(open_library(library, RTLD_LOCAL),
                                                                peer_function);
    return [pipeline](tw_buffer* input, tw_buffer* output) {
        if (pipeline(input, output) != 0) throw std::runtime_error(last_error);
    };
}

void retain_freed_memory() {
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
    // The heaps of other threads are 64 MiB each, and are dropped unless this much is to be kept.
    mallopt(M_TOP_PAD, 64 << 20);
}

}  // namespace bench
