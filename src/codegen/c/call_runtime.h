#pragma once

#include <string_view>

namespace tilewright::core {

/// C that does for one source file what runtime/library does for objects: it checks a call's
/// arguments, picks the code and reports its failure, in the same words.
std::string_view c_call_runtime();

}  // namespace tilewright::core
