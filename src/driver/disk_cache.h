// Bytes that are kept between processes. docs/cache.md says where, and how many.
#pragma once

#include <functional>
#include <string>

namespace tilewright::core {

/// False where the user has switched the cache off, or there is no place for it.
bool has_disk_cache();

/// What this build of the compiler has stored for `key`, or else what `make` gives, which is then
/// stored. An entry that is damaged or not the user's own counts as missing, and a failure to store
/// is no error.
std::string from_disk_cache(const std::string& key, const std::function<std::string()>& make);

}  // namespace tilewright::core
