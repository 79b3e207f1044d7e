// The functions of HalideRuntime.h. Those that a program may replace are weak here already, which
// keeps them from being inlined.
#include <atomic>
#include <cstdio>

#include "runtime/library/description.h"
#include "runtime/message.h"

namespace tilewright::runtime {
namespace {

constexpr uintptr_t scratch_alignment = 64;

constinit std::atomic<halide_error_handler_t> on_error = halide_default_error;
constinit std::atomic<halide_print_t> on_print = halide_default_print;
constinit std::atomic<halide_malloc_t> on_malloc = halide_default_malloc;
constinit std::atomic<halide_free_t> on_free = halide_default_free;

template <typename Handler>
Handler replace(std::atomic<Handler>& handler, Handler given, Handler if_null) {
    return handler.exchange(given != nullptr ? given : if_null);
}

}  // namespace
}  // namespace tilewright::runtime

namespace runtime = tilewright::runtime;

[[gnu::weak]] void halide_error(void* context, const char* message) {
    runtime::on_error.load()(context, message);
}

[[gnu::weak]] void halide_print(void* context, const char* text) {
    runtime::on_print.load()(context, text);
}

[[gnu::weak]] void* halide_malloc(void* context, size_t bytes) {
    return runtime::on_malloc.load()(context, bytes);
}

[[gnu::weak]] void halide_free(void* context, void* memory) {
    runtime::on_free.load()(context, memory);
}

halide_error_handler_t halide_set_error_handler(halide_error_handler_t handler) {
    return runtime::replace(runtime::on_error, handler, halide_default_error);
}

halide_print_t halide_set_custom_print(halide_print_t handler) {
    return runtime::replace(runtime::on_print, handler, halide_default_print);
}

halide_malloc_t halide_set_custom_malloc(halide_malloc_t handler) {
    return runtime::replace(runtime::on_malloc, handler, halide_default_malloc);
}

halide_free_t halide_set_custom_free(halide_free_t handler) {
    return runtime::replace(runtime::on_free, handler, halide_default_free);
}

void halide_default_error(void* /*context*/, const char* message) {
    std::fprintf(stderr, "%s\n", message);
}

void halide_default_print(void* /*context*/, const char* text) {
    runtime::print_line(text);
}

void* halide_default_malloc(void* /*context*/, size_t bytes) {
    return tw_scratch_acquire(static_cast<int64_t>(bytes));
}

void halide_default_free(void* /*context*/, void* memory) {
    tw_scratch_release(memory);
}

int halide_set_num_threads(int count) {
    return tw_set_thread_count(count);
}

int halide_get_num_threads() {
    return tw_thread_count();
}

void* tw_library_scratch_acquire(int64_t bytes) {
    // The user's allocator may align less, so a block is moved up and remembers where it began.
    constexpr uintptr_t spare = runtime::scratch_alignment + sizeof(void*);
    if (bytes < 0) return nullptr;
    auto* memory = static_cast<char*>(halide_malloc(nullptr, bytes + spare));
    if (memory == nullptr) return nullptr;
    char* block = memory + spare;
    block -= reinterpret_cast<uintptr_t>(block) % runtime::scratch_alignment;
    reinterpret_cast<void**>(block)[-1] = memory;
    return block;
}

void tw_library_scratch_release(void* block) {
    if (block != nullptr) halide_free(nullptr, static_cast<void**>(block)[-1]);
}

void tw_library_scratch_release_all(void** blocks, int64_t count) {
    for (int64_t i = 0; i < count; ++i) tw_library_scratch_release(blocks[i]);
}

void tw_library_print(const char* message, const int64_t* values) {
    halide_print(nullptr, runtime::Message(message, values, true).text());
}
