#include "driver/emulated_code.h"

#include <cstring>

#include "codegen/llvm/backend.h"
#include "codegen/llvm/emulated.h"
#include "runtime/remote.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

/// The bytes of a C struct of the target's.
class ForeignStruct {
public:
    explicit ForeignStruct(const Target& target) : pointer_bytes_(target.bits / 8) {}

    template <typename Plain>
    void add(const Plain& value, size_t size = sizeof(Plain)) {
        bytes_.append(reinterpret_cast<const char*>(&value), size);
    }
    void add_pointer(uint64_t address) { add(address, pointer_bytes_); }
    size_t size() const { return bytes_.size(); }

    uint64_t send(runtime::Remote& remote) const {
        const uint64_t address = remote.allocate(size());
        remote.write(address, bytes_.data(), size());
        return address;
    }

private:
    size_t pointer_bytes_;
    std::string bytes_;
};

/// The list that the entry point takes. None of a `tw_buffer`'s fields needs padding.
uint64_t send_descriptors(runtime::Remote& remote, const Target& target,
                          std::span<const tw_buffer* const> buffers,
                          std::span<const runtime::Remote::Mirror> mirrors) {
    ForeignStruct shapes(target);
    for (const tw_buffer* buffer : buffers) {
        for (const tw_dimension& dim : std::span(buffer->dim, buffer->dimensions)) shapes.add(dim);
    }
    uint64_t shape = shapes.send(remote);
    ForeignStruct descriptors(target);
    for (size_t i = 0; i < buffers.size(); ++i) {
        descriptors.add(uint64_t{0});
        descriptors.add_pointer(0);
        descriptors.add_pointer(mirrors[i].address);
        descriptors.add(uint64_t{0});
        descriptors.add(buffers[i]->type);
        descriptors.add(buffers[i]->dimensions);
        descriptors.add_pointer(shape);
        descriptors.add_pointer(0);
        shape += buffers[i]->dimensions * sizeof(tw_dimension);
    }
    const uint64_t first = descriptors.send(remote);
    ForeignStruct list(target);
    for (size_t i = 0; i < buffers.size(); ++i)
        list.add_pointer(first + (i * descriptors.size() / buffers.size()));
    return list.send(remote);
}

}  // namespace

EmulatedCode::EmulatedCode(const LoopProgram& loops, const Target& target)
    : loops_(loops), target_(target), object_(compile_module(loops, target, Artifact::object)) {}

int EmulatedCode::run(std::span<const tw_buffer* const> buffers,
                      std::span<const uint64_t> parameters, std::span<int64_t> report) const {
    std::call_once(links_, [&] { program_ = link_for_emulator(object_, target_); });
    const tw_image image{object_.data(), object_.size(), program_.data(), program_.size(),
                         emulator_for(target_)};
    runtime::Remote remote(*tw_emulator_transport(), image);
    std::vector<runtime::Remote::Mirror> mirrors;
    mirrors.reserve(buffers.size());
    for (const tw_buffer* buffer : buffers)
        remote.send(*buffer, mirrors.emplace_back(remote.mirror(*buffer)));
    const int status =
        remote.run(send_descriptors(remote, target_, buffers, mirrors), parameters.data(),
                   std::ssize(parameters), report.data(), std::ssize(report));
    for (size_t i = 0; status == 0 && i < buffers.size(); ++i) {
        if (loops_.buffers[i].stage != nullptr) remote.fetch(*buffers[i], mirrors[i]);
    }
    if (remote.failure() != nullptr)
        fail_run(loops_.buffers.back().array->where, "{}", remote.failure());
    return status;
}

}  // namespace tilewright::core
