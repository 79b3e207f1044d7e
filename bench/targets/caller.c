/* Calls `pipeline` twice on noise, and writes its output. The second call lies between the two
 * calls of `mark`. On Hexagon there is no C library, so this is the whole program. */
#include "HalideRuntime.h"

int pipeline(halide_buffer_t *image, halide_buffer_t *output);

static uint8_t image[(WIDTH + MARGIN) * (HEIGHT + MARGIN) * BYTES] __attribute__((aligned(128)));
static uint8_t output[WIDTH * HEIGHT * BYTES] __attribute__((aligned(128)));

#if defined(__hexagon__)
static long system_call(long number, long a, long b, long c) {
    register long which __asm__("r6") = number, r0 __asm__("r0") = a;
    register long r1 __asm__("r1") = b, r2 __asm__("r2") = c;
    __asm__ volatile("trap0(#1)" : "+r"(r0) : "r"(r1), "r"(r2), "r"(which) : "memory");
    return r0;
}
#define write(file, data, bytes) system_call(64, file, (long)(data), bytes)

/* Only the latest block is reused. */
static uint8_t heap[1 << 26] __attribute__((aligned(128)));
static size_t used[256], blocks;

void *halide_malloc(void *context, size_t bytes) {
    used[blocks + 1] = used[blocks] + (bytes + 127) / 128 * 128;
    return heap + used[blocks++];
}
void halide_free(void *context, void *memory) {
    if (blocks > 0 && heap + used[blocks - 1] == (uint8_t *)memory) --blocks;
}
void halide_error(void *context, const char *text) {
    while (*text) write(2, text++, 1);
}
void halide_print(void *context, const char *text) { halide_error(context, text); }

int main(void);
void _start(void) { system_call(94, main(), 0, 0); }
#else
#include <unistd.h>
#endif

__attribute__((noinline)) void mark(void) { __asm__ volatile(""); }

static int call(void) {
    halide_dimension_t wide[] = {{0, WIDTH + MARGIN, 1}, {0, HEIGHT + MARGIN, WIDTH + MARGIN}};
    halide_dimension_t exact[] = {{0, WIDTH, 1}, {0, HEIGHT, WIDTH}};
    halide_buffer_t from = {0, 0, image, 0, {halide_type_uint, 8 * BYTES, 1}, 2, wide};
    halide_buffer_t to = {0, 0, output, 0, from.type, 2, exact};
    return pipeline(&from, &to);
}

int main(void) {
    uint32_t state = 1;
    for (size_t i = 0; i < sizeof image; i++) image[i] = (state = state * 1664525 + 1013904223) >> 24;
    if (call()) return 1;
    mark();
    if (call()) return 1;
    mark();
    return write(1, output, sizeof output) != sizeof output;
}
