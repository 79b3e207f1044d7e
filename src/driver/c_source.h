#pragma once

#include "driver/description.h"

namespace tilewright::core {

/// One file, of C99 and of C++, that defines what `c_header` declares. The loops of `versions` come
/// from `lower_portable`.
std::string c_source(const Signature& signature, const TargetVersions& versions);

}  // namespace tilewright::core
