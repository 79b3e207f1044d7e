// Tilewright under Halide's name, for programs that were written for Halide. The CMake target
// `tilewright::halide` puts this folder on the include path.
#pragma once

#include "tilewright/tilewright.h"

// Not a namespace alias, which a program could not reopen.
namespace Halide {
using namespace tilewright;
}
