#include "runtime/offload.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

#include "runtime/remote.h"

namespace tilewright::runtime {
namespace {

constinit std::atomic<const tw_transport*> chosen_transport = nullptr;

struct SharedArray {
    enum Newer : uint8_t { neither, host, dsp };

    tw_buffer buffer;
    /// Of an array of the pipeline's own, which is a row of bytes.
    tw_dimension row;
    Remote::Mirror mirror;
    Newer newer;
};

/// Its arrays follow it in memory.
struct Offload {
    Remote remote;

    SharedArray& operator[](int64_t i) { return reinterpret_cast<SharedArray*>(this + 1)[i]; }
};

}  // namespace
}  // namespace tilewright::runtime

using tilewright::runtime::Offload;
using tilewright::runtime::SharedArray;

const tw_transport* tw_set_dsp_transport(const tw_transport* transport) {
    const tw_transport* before = tilewright::runtime::chosen_transport.exchange(transport);
    return before != nullptr ? before : tw_emulator_transport();
}

void* tw_offload_begin(const tw_image* image, int64_t arrays) {
    void* memory = std::calloc(1, sizeof(Offload) + (arrays * sizeof(SharedArray)));
    if (memory == nullptr) return nullptr;
    const tw_transport* transport = tilewright::runtime::chosen_transport.load();
    return new (memory)
        Offload{{transport != nullptr ? *transport : *tw_emulator_transport(), *image}};
}

void tw_offload_end(void* session) {
    if (session != nullptr) static_cast<Offload*>(session)->~Offload();
    std::free(session);
}

const char* tw_offload_failure(void* session) {
    return session == nullptr ? "out of memory" : static_cast<Offload*>(session)->remote.failure();
}

void tw_offload_bind(void* session, int64_t array, const tw_buffer* buffer, int64_t has_elements) {
    (*static_cast<Offload*>(session))[array] = {
        *buffer, {}, {}, has_elements != 0 ? SharedArray::host : SharedArray::neither};
}

void tw_offload_renew(void* session, int64_t array, void* memory, int64_t bytes) {
    Offload& offload = *static_cast<Offload*>(session);
    SharedArray& own = offload[array];
    if (own.mirror.block != 0) offload.remote.release(own.mirror.block);
    // No DSP has room for the longest row, so a longer array fails there too.
    own = {{}, {0, static_cast<int32_t>(std::clamp<int64_t>(bytes, 0, INT32_MAX)), 1, 0}, {}, {}};
    own.buffer = {0, nullptr, static_cast<uint8_t*>(memory), 0, {1, 8, 1}, 1, &own.row, nullptr};
}

uint64_t tw_offload_to_dsp(void* session, int64_t array, int64_t writes) {
    Offload& offload = *static_cast<Offload*>(session);
    SharedArray& own = offload[array];
    if (own.mirror.block == 0) own.mirror = offload.remote.mirror(own.buffer);
    if (own.newer == SharedArray::host) {
        offload.remote.send(own.buffer, own.mirror);
        own.newer = SharedArray::neither;
    }
    if (writes != 0) own.newer = SharedArray::dsp;
    return own.mirror.address;
}

void tw_offload_to_host(void* session, int64_t array, int64_t writes) {
    Offload& offload = *static_cast<Offload*>(session);
    SharedArray& own = offload[array];
    if (own.newer == SharedArray::dsp) {
        offload.remote.fetch(own.buffer, own.mirror);
        own.newer = SharedArray::neither;
    }
    if (writes != 0) own.newer = SharedArray::host;
}

int tw_offload_run(void* session, const uint64_t* parameters, int64_t count, int64_t* report,
                   int64_t report_size) {
    return static_cast<Offload*>(session)->remote.run(0, parameters, count, report, report_size);
}
