/* How a pipeline on a CPU reaches the DSP beside it. docs/targets.md is the reference. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The code for the other side, which defines `int tw_entry(void*, void*, void*)`. It stays at one
 * address for as long as its pipeline lives. */
struct tw_image {
    /* Position-independent, and with its runtime. */
    const void* object;
    uint64_t object_bytes;
    /* The same, linked into a program for `emulator`, such as "qemu-hexagon". */
    const void* program;
    uint64_t program_bytes;
    const char* emulator;
};

/* Each function that gives text gives null on success, and else the cause, which must last until
 * its thread's next call. A session serves one call of a pipeline, on one thread. */
struct tw_transport {
    /* `close` follows, even after a failure, unless `*session` is left null. */
    const char* (*open)(const struct tw_image* image, void** session);
    /* `*address` is the other side's, and a multiple of 128. */
    const char* (*allocate)(void* session, uint64_t bytes, uint64_t* address);
    void (*release)(void* session, uint64_t address);
    const char* (*write)(void* session, uint64_t address, const void* from, uint64_t bytes);
    const char* (*read)(void* session, uint64_t address, void* to, uint64_t bytes);
    /* Calls `tw_entry` with these three addresses, and waits for its result. */
    const char* (*run)(void* session, const uint64_t arguments[3], int* result);
    /* Releases all that is still allocated. */
    void (*close)(void* session);
};

/* Runs the other side in qemu-user. */
const struct tw_transport* tw_emulator_transport(void);

/* Null means the emulator's. Returns the transport before. */
const struct tw_transport* tw_set_dsp_transport(const struct tw_transport* transport);

#ifdef __cplusplus
}
#endif
