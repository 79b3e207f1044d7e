#pragma once

#include <functional>
#include <optional>
#include <string>

namespace bench {

/// Runs `work` in a child process, which takes any crash with it. Returns why it failed, if it
/// did. The caller must not have started threads, since a child does not inherit them.
std::optional<std::string> failure_in_child(const std::function<void()>& work);

}  // namespace bench
