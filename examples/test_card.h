#pragma once

#include "tilewright/buffer.h"

/// A 1920x1080 RGB test card, a little out of focus: u8[x, y, c].
tilewright::Buffer<> make_test_card();
