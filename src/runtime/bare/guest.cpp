// The program that runs generated code inside qemu-user. It needs no C library.
#include "halide/HalideRuntime.h"
#include "runtime/generated.h"
#include "runtime/guest_protocol.h"

extern "C" int tw_entry(uintptr_t buffers, uintptr_t parameters, uintptr_t report);

namespace tilewright::runtime {
namespace {

// Linux numbers these alike on AArch64 and Hexagon.
enum SystemCall : uint8_t { read = 63, write = 64, exit_group = 94, munmap = 215, mmap = 222 };
constexpr uintptr_t read_and_write = 3;
constexpr uintptr_t shared_and_fixed = 0x11;
constexpr uintptr_t private_and_anonymous = 0x22;
/// With 32 bits, an offset counts blocks of this size.
constexpr uint64_t offset_unit = sizeof(void*) == 4 ? 4096 : 1;
/// Before each block of scratch, which holds its length. It keeps the alignment of a vector.
constexpr size_t scratch_header = 128;

uintptr_t system_call(SystemCall number, uintptr_t a, uintptr_t b = 0, uintptr_t c = 0,
                      uintptr_t d = 0, uintptr_t e = 0, uintptr_t f = 0) {
#if defined(__hexagon__)
#define REGISTER(n) asm("r" #n)
#define TRAP "trap0(#1)"
    register uintptr_t which asm("r6") = number;
#elif defined(__aarch64__)
#define REGISTER(n) asm("x" #n)
#define TRAP "svc #0"
    register uintptr_t which asm("x8") = number;
#endif
#if defined(TRAP)
    register uintptr_t r0 REGISTER(0) = a, r1 REGISTER(1) = b, r2 REGISTER(2) = c;
    register uintptr_t r3 REGISTER(3) = d, r4 REGISTER(4) = e, r5 REGISTER(5) = f;
    asm volatile(TRAP
                 : "+r"(r0)
                 : "r"(r1), "r"(r2), "r"(r3), "r"(r4), "r"(r5), "r"(which)
                 : "memory");
    return r0;
#else
    // Only the linter reads this file for another processor.
    return number + a + b + c + d + e + f;
#endif
}

/// Gives 0 on failure.
uintptr_t map(uintptr_t at, uint64_t bytes, uintptr_t access, uintptr_t kind, uint64_t offset = 0) {
    if (bytes > SIZE_MAX / 2) return 0;
    const uintptr_t file = kind == shared_and_fixed ? guest_memory : UINTPTR_MAX;
    const uintptr_t result = system_call(mmap, at, bytes, access, kind, file, offset / offset_unit);
    return result > UINTPTR_MAX - 4096 ? 0 : result;
}

/// The program ends when the host has gone.
void transfer(SystemCall direction, const void* data, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        const auto moved = static_cast<intptr_t>(system_call(
            direction, guest_socket, reinterpret_cast<uintptr_t>(data) + done, bytes - done));
        if (moved <= 0) system_call(exit_group, 0);
        done += moved;
    }
}

/// Shared memory lies between pages that fault, so that a stray access is an error.
uint64_t serve(const GuestMessage& request) {
    const auto& [first, second, third] = request.values;
    if (request.kind == GuestMessage::run) return tw_entry(first, second, third);
    const uint64_t fenced = second + (2 * guest_page);
    if (request.kind == GuestMessage::unmap) return system_call(munmap, first - guest_page, fenced);
    const uintptr_t fence = map(0, fenced, 0, private_and_anonymous);
    return fence == 0 ? 0
                      : map(fence + guest_page, second, read_and_write, shared_and_fixed, first);
}

}  // namespace
}  // namespace tilewright::runtime

namespace runtime = tilewright::runtime;

// NOLINTBEGIN(performance-no-int-to-ptr): the system gives addresses as numbers.
void* halide_malloc(void* /*context*/, size_t bytes) {
    const uint64_t whole = uint64_t{bytes} + runtime::scratch_header;
    const uintptr_t block =
        runtime::map(0, whole, runtime::read_and_write, runtime::private_and_anonymous);
    if (block == 0) return nullptr;
    *reinterpret_cast<size_t*>(block) = whole;
    return reinterpret_cast<void*>(block + runtime::scratch_header);
}

void halide_free(void* /*context*/, void* memory) {
    const uintptr_t block = reinterpret_cast<uintptr_t>(memory) - runtime::scratch_header;
    runtime::system_call(runtime::munmap, block, *reinterpret_cast<size_t*>(block));
}
// NOLINTEND(performance-no-int-to-ptr)

void tw_print(const char* message, const int64_t* values) {
    runtime::GuestMessage header{runtime::GuestMessage::print};
    auto& [length, count, unused] = header.values;
    for (; message[length] != '\0'; ++length) {
        if (message[length] != '{') continue;
        if (message[length + 1] != '{') ++count;
        ++length;
    }
    runtime::transfer(runtime::write, &header, sizeof header);
    runtime::transfer(runtime::write, message, length);
    runtime::transfer(runtime::write, values, count * sizeof *values);
}

extern "C" [[noreturn]] void tw_guest_main() {
    for (;;) {
        runtime::GuestMessage request;
        runtime::transfer(runtime::read, &request, sizeof request);
        const runtime::GuestMessage answer{runtime::GuestMessage::answer,
                                           {runtime::serve(request)}};
        runtime::transfer(runtime::write, &answer, sizeof answer);
    }
}
