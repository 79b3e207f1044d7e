#include "runtime/remote.h"

#include <cstdio>

#include "runtime/buffers.h"

namespace tilewright::runtime {
namespace {

constexpr int64_t widest_vector = 128;

int64_t element_bytes(const tw_buffer& buffer) {
    return (buffer.type.bits + 7) / 8;
}

/// Visits the offset and the length of each run of bytes. `dense` has a bit for each dimension that
/// lies within a run.
template <typename Visit>
void visit_runs(const tw_buffer& buffer, uint64_t dense, int d, int64_t offset, int64_t length,
                const Visit& visit) {
    if (d < 0) return visit(offset, length);
    const tw_dimension& dim = buffer.dim[d];
    const int count = ((dense >> d) & 1) != 0 || dim.stride == 0 ? 1 : dim.extent;
    for (int64_t i = 0; i < count; ++i)
        visit_runs(buffer, dense, d - 1, offset + (i * dim.stride * element_bytes(buffer)), length,
                   visit);
}

template <typename Visit>
void for_each_run(const tw_buffer& buffer, const Visit& visit) {
    if (is_empty(buffer)) return;
    uint64_t dense = 0;
    int64_t run = 1;
    for (int pass = 0; pass < buffer.dimensions; ++pass) {
        for (int d = 0; d < buffer.dimensions; ++d) {
            if (buffer.dim[d].stride != run) continue;
            dense |= uint64_t{1} << d;
            run *= buffer.dim[d].extent;
        }
    }
    visit_runs(buffer, dense, buffer.dimensions - 1, 0, run * element_bytes(buffer), visit);
}

}  // namespace

Remote::Remote(const tw_transport& transport, const tw_image& image) : transport_(transport) {
    note(transport_.open(&image, &session_));
}

Remote::~Remote() {
    if (session_ != nullptr) transport_.close(session_);
}

void Remote::note(const char* cause) {
    static thread_local char kept[512];
    if (cause == nullptr) return;
    std::snprintf(kept, sizeof kept, "%s", cause);
    failure_ = kept;
}

uint64_t Remote::allocate(uint64_t bytes) {
    uint64_t address = 0;
    if (failure_ == nullptr) note(transport_.allocate(session_, bytes == 0 ? 1 : bytes, &address));
    return address;
}

void Remote::release(uint64_t address) {
    if (failure_ == nullptr) transport_.release(session_, address);
}

void Remote::write(uint64_t address, const void* from, uint64_t bytes) {
    if (failure_ == nullptr && bytes > 0) note(transport_.write(session_, address, from, bytes));
}

void Remote::read(uint64_t address, void* to, uint64_t bytes) {
    if (failure_ == nullptr && bytes > 0) note(transport_.read(session_, address, to, bytes));
}

int Remote::run(uint64_t buffers, const uint64_t* parameters, int64_t parameter_count,
                int64_t* report, int64_t report_size) {
    constexpr uint64_t word = sizeof(uint64_t);
    const uint64_t words = allocate((parameter_count + report_size) * word);
    const uint64_t arguments[] = {buffers, words, words + (parameter_count * word)};
    write(words, parameters, parameter_count * word);
    int status = 0;
    if (failure_ == nullptr) note(transport_.run(session_, arguments, &status));
    if (status != 0) read(arguments[2], report, report_size * word);
    release(words);
    return status;
}

Remote::Mirror Remote::mirror(const tw_buffer& buffer) {
    const int64_t width = element_bytes(buffer);
    int64_t below = 0;
    int64_t above = width;
    for (int d = 0; d < buffer.dimensions && !is_empty(buffer); ++d) {
        const tw_dimension& dim = buffer.dim[d];
        (dim.stride < 0 ? below : above) += magnitude(dim.stride) * (dim.extent - 1) * width;
    }
    const uintptr_t first = reinterpret_cast<uintptr_t>(buffer.host) - below;
    const uint64_t skipped = first % widest_vector / width * width;
    const uint64_t block = allocate(skipped + below + above);
    return {block, block + skipped + below};
}

void Remote::send(const tw_buffer& buffer, const Mirror& mirror) {
    for_each_run(buffer, [&](int64_t offset, int64_t bytes) {
        write(mirror.address + offset, buffer.host + offset, bytes);
    });
}

void Remote::fetch(const tw_buffer& buffer, const Mirror& mirror) {
    for_each_run(buffer, [&](int64_t offset, int64_t bytes) {
        read(mirror.address + offset, buffer.host + offset, bytes);
    });
}

}  // namespace tilewright::runtime
