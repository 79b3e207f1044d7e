#pragma once

#include <cstdint>
#include <string_view>

namespace tilewright::core {

enum class LoopKind : uint8_t { serial, parallel, vector, unrolled };

constexpr std::string_view to_string(LoopKind kind) {
    switch (kind) {
    case LoopKind::parallel: return "parallel";
    case LoopKind::vector: return "vector";
    case LoopKind::unrolled: return "unrolled";
    default: return "serial";
    }
}

}  // namespace tilewright::core
