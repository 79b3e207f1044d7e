#include "runtime/generated.h"

#include "tilewright/runtime.h"

void tw_scratch_release_all(void** blocks, int64_t count) {
    for (int64_t i = 0; i < count; ++i) tw_scratch_release(blocks[i]);
}
