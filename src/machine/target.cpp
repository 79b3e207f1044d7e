#include "tilewright/target.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <span>
#include <string_view>
#include <vector>

#include "support/error.h"

namespace tilewright {
namespace {

struct Spelling {
    std::string_view name;
    Target::Feature feature;
};

constexpr Spelling names[] = {
    {"sse41", Target::SSE41},
    {"avx2", Target::AVX2},
    {"avx512", Target::AVX512},
    {"avx512_vbmi", Target::AVX512_VBMI},
    {"strict_float", Target::StrictFloat},
    {"no_streaming", Target::NoStreaming},
};

/// Halide's names, each with the best instruction set of ours that all its processors have.
constexpr Spelling aliases[] = {
    {"avx", Target::SSE41},
    {"f16c", Target::SSE41},
    {"fma", Target::SSE41},
    {"jit", Target::SSE41},
    {"avxvnni", Target::AVX2},
    {"avx512_skylake", Target::AVX512},
    {"avx512_cannonlake", Target::AVX512_VBMI},
    {"avx512_sapphirerapids", Target::AVX512_VBMI},
    {"avx512_zen4", Target::AVX512_VBMI},
    {"avx512_zen5", Target::AVX512_VBMI},
};

constexpr std::string_view platform = "x86-64-linux";
constexpr Target::Feature last_instruction_set = Target::AVX512_VBMI;

constexpr uint32_t bit(Target::Feature feature) {
    return uint32_t{1} << feature;
}

/// A feature and all that it implies.
constexpr uint32_t implied_by(Target::Feature feature) {
    return feature <= last_instruction_set ? (2 * bit(feature)) - 1 : bit(feature);
}

Target::Feature host_instruction_set() {
    // A user's static Target may be built before the constructor that does this.
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return Target::SSE41;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512cd") ||
        !__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512dq") ||
        !__builtin_cpu_supports("avx512vl")) {
        return Target::AVX2;
    }
    return __builtin_cpu_supports("avx512vbmi") ? Target::AVX512_VBMI : Target::AVX512;
}

Target::Feature parse_feature(std::string_view name, const SourceLocation& where) {
    for (const auto table :
         {std::span<const Spelling>(names), std::span<const Spelling>(aliases)}) {
        const auto found = std::ranges::find(table, name, &Spelling::name);
        if (found != table.end()) return found->feature;
    }
    std::vector<std::string_view> known;
    for (const Spelling& spelling : names) known.push_back(spelling.name);
    core::fail(where, "unknown target feature `{}`\n  the features are {}", name,
               fmt::join(known, ", "));
}

/// Removes `words` from the front of `text`, if they end at a dash or at the end.
bool consume(std::string_view& text, std::string_view words) {
    if (!text.starts_with(words)) return false;
    if (text.size() > words.size() && text[words.size()] != '-') return false;
    text.remove_prefix(words.size());
    return true;
}

}  // namespace

Target::Target() : features_(implied_by(host_instruction_set())) {}

Target::Target(const std::string& text, const SourceLocation& where) : Target() {
    std::string_view rest = text;
    if (consume(rest, platform)) {
        features_ = bit(SSE41);
    } else if (!consume(rest, "host")) {
        core::fail(where,
                   "unknown target `{0}`\n"
                   "  a target is host or {1}, then any features: host-strict_float, {1}-avx2",
                   text, platform);
    }
    while (!rest.empty()) {
        const std::string_view name = rest.substr(1, rest.find('-', 1) - 1);
        features_ |= implied_by(parse_feature(name, where));
        rest.remove_prefix(name.size() + 1);
    }
}

bool Target::has_feature(Feature feature) const {
    return (features_ & bit(feature)) != 0;
}

Target Target::with_feature(Feature feature) const {
    Target result = *this;
    result.features_ |= implied_by(feature);
    return result;
}

Target Target::without_feature(Feature feature) const {
    Target result = *this;
    for (const Spelling& other : names) {
        if ((implied_by(other.feature) & bit(feature)) != 0)
            result.features_ &= ~bit(other.feature);
    }
    return result.with_feature(SSE41);
}

int Target::natural_vector_size(Type type) const {
    if (type.bits() <= 0) core::fail({}, "a type of {} bits has no vector size", type.bits());
    if (has_feature(AVX512)) return 64 / type.bytes();
    return (has_feature(AVX2) ? 32 : 16) / type.bytes();
}

std::string Target::to_string() const {
    std::string text(platform);
    for (const auto& [name, feature] : names) {
        const bool is_implied =
            feature < last_instruction_set && has_feature(static_cast<Feature>(feature + 1));
        if (has_feature(feature) && !is_implied) text += fmt::format("-{}", name);
    }
    return text;
}

Target get_host_target() {
    return {};
}

Target get_jit_target_from_environment() {
    constexpr const char* variable = "TILEWRIGHT_TARGET";
    const char* text = std::getenv(variable);
    return text && *text != '\0' ? Target(text, {variable}) : Target();
}

}  // namespace tilewright
