/* Hooks that count what moves, and abort if a tile leaves its scratchpad. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int64_t moved_bytes;
static char* starts[3];
static size_t sizes[3];

void* tw_scratchpad(int index, size_t bytes) {
    sizes[index] = bytes;
    return starts[index] = realloc(starts[index], bytes);
}

static void move(char* held, char* memory, const int64_t* shape, int64_t rank, int is_load) {
    if (rank > 0) {
        const int64_t* side = shape + 3 * rank - 1;
        for (int64_t i = 0; i < side[0]; i++)
            move(held + i * side[1], memory + i * side[2], shape, rank - 1, is_load);
        return;
    }
    int is_inside = 0;
    for (int i = 0; i < 3; i++)
        is_inside |= starts[i] && held >= starts[i] && held + shape[1] <= starts[i] + sizes[i];
    if (!is_inside) abort();
    memcpy(is_load ? held : memory, is_load ? memory : held, shape[1]);
    moved_bytes += shape[1];
}

void tw_dma_load(void* held, const void* memory, const int64_t* shape) {
    move(held, (char*)memory, shape, shape[0], 1);
}

void tw_dma_store(const void* held, void* memory, const int64_t* shape) {
    move((char*)held, memory, shape, shape[0], 0);
}

void tw_dma_wait(void) {}
