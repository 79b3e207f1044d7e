#include "tilewright/target.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <ostream>
#include <span>

#include "machine/target_support.h"
#include "runtime/processor.h"
#include "support/error.h"

namespace tilewright {
namespace {

using enum Target::Feature;

// Each list is in the order of its enum.
// clang-format off
constexpr std::string_view os_names[] = {
    "linux", "windows", "osx", "android", "ios", "qurt", "noos", "fuchsia", "wasmrt", "os_unknown",
};
constexpr std::string_view arch_names[] = {
    "x86", "arm", "hexagon", "powerpc", "wasm", "riscv", "arch_unknown",
};
constexpr std::string_view feature_names[] = {
    "sse41", "avx2", "avx512", "avx512_vbmi", "strict_float", "no_streaming", "no_bounds_query",
    "user_context", "arm_dot_prod", "hvx", "generic_vectors", "avx", "fma", "fma4", "f16c", "avxvnni", "avx512_knl", "avx512_skylake",
    "avx512_cannonlake", "avx512_zen4", "avx512_zen5", "avx512_sapphirerapids", "jit", "debug",
    "no_asserts", "no_runtime", "large_buffers", "c_plus_plus_name_mangling",
    "enable_llvm_loop_opt", "armv8a", "armv81a", "armv82a", "arm_fp16", "hvx_v66", "hvx_v68",
    "cuda", "cuda_capability_30", "cuda_capability_32",
    "cuda_capability_35", "cuda_capability_50", "cuda_capability_61", "cuda_capability_70",
    "cuda_capability_75", "cuda_capability_80", "cuda_capability_86", "opencl", "cl_doubles",
    "cl_half", "cl_atomics64", "metal", "d3d12compute", "webgpu", "vulkan", "vk_int8", "vk_int16",
    "vk_int64", "vk_float16", "vk_float64", "vk_v10", "vk_v12", "vk_v13", "hvx_v62",
    "hvx_v65", "hexagon_dma", "armv7s", "no_neon", "sve", "sve2", "vsx", "rvv", "wasm_simd128",
    "wasm_threads", "profile", "profile_by_timer", "trace_loads", "trace_stores",
    "trace_realizations", "trace_pipeline", "asan", "msan", "tsan", "check_unsafe_promises",
    "fuzz_float_stores",
};
// clang-format on
static_assert(std::size(feature_names) == FeatureEnd);

constexpr Target::Feature first_unsupported = CUDA;
constexpr std::string_view platforms = "x86-64-linux, arm-64-linux and hexagon-32-noos-hvx";

/// The first implies the second. Two names for one instruction set imply each other.
constexpr std::pair<Target::Feature, Target::Feature> implications[] = {
    {AVX, SSE41},
    {FMA, AVX},
    {FMA4, AVX},
    {F16C, AVX},
    {AVX2, FMA},
    {AVX2, F16C},
    {AVXVNNI, AVX2},
    {AVX512_KNL, AVX2},
    {AVX512, AVX2},
    {AVX512, AVX512_Skylake},
    {AVX512_Skylake, AVX512},
    {AVX512_VBMI, AVX512},
    {AVX512_VBMI, AVX512_Cannonlake},
    {AVX512_Cannonlake, AVX512_VBMI},
    {AVX512_Zen4, AVX512_VBMI},
    {AVX512_Zen5, AVX512_Zen4},
    {AVX512_SapphireRapids, AVX512_Zen4},
};

std::optional<int> position(std::span<const std::string_view> names, std::string_view name) {
    const auto found = std::ranges::find(names, name);
    return found == names.end() ? std::nullopt : std::optional<int>(found - names.begin());
}

std::vector<std::string> split(std::string_view text, char separator) {
    std::vector<std::string> words(1);
    for (const char c : text) {
        if (c == separator) {
            words.emplace_back();
        } else {
            words.back() += c;
        }
    }
    return words;
}

/// Takes `word` as whichever of the architecture, the bits and the system it names, if that is
/// still open.
bool take_platform(Target& target, std::string_view word) {
    const auto arch = position(arch_names, word);
    const auto os = position(os_names, word);
    if (arch && target.arch == Target::ArchUnknown) {
        target.arch = static_cast<Target::Arch>(*arch);
    } else if (os && target.os == Target::OSUnknown) {
        target.os = static_cast<Target::OS>(*os);
    } else if ((word == "32" || word == "64") && target.bits == 0) {
        target.bits = word == "32" ? 32 : 64;
    } else {
        return false;
    }
    return true;
}

Target parse(const std::string& text, const SourceLocation& where) {
    std::vector<std::string> words = split(text, '-');
    Target target(Target::OSUnknown, Target::ArchUnknown, 0);
    if (words.front() == "host") {
        target = Target();
        words.erase(words.begin());
    }
    std::erase_if(words, [&](const std::string& word) { return take_platform(target, word); });
    if (target.has_unknowns()) {
        core::fail(where,
                   "unknown target `{}`\n  the targets are host, {}\n"
                   "  any features follow: host-strict_float, host-hvx, x86-64-linux-avx2",
                   text, platforms);
    }
    if (target.arch == Target::X86) target.set_feature(SSE41);
    for (const std::string& word : words) {
        // The processor to tune for does not change what the code can run on.
        if (word.starts_with("tune_")) continue;
        const Target::Feature feature = Target::feature_from_name(word);
        if (feature == FeatureEnd) {
            core::fail(where, "unknown target feature `{}`\n  the features are {}", word,
                       fmt::join(std::span(feature_names).first(first_unsupported), ", "));
        }
        target.set_feature(feature);
    }
    return target;
}

/// Whether another of the target's features says the same, or more.
bool goes_without_saying(const Target& target, Target::Feature feature) {
    const auto implies = [](Target::Feature a, Target::Feature b) {
        return Target(Target::Linux, Target::ArchUnknown, 64, {a}).has_feature(b);
    };
    return std::ranges::any_of(implications, [&](const auto& rule) {
        const Target::Feature other = rule.first;
        return target.has_feature(other) && implies(other, feature) &&
               (other < feature || !implies(feature, other));
    });
}

std::optional<std::string> obstacle(const Target& target) {
    const bool is_cpu = target.os == Target::Linux && target.bits == 64 &&
                        (target.arch == Target::X86 || target.arch == Target::ARM);
    const bool is_dsp = target.os == Target::NoOS && target.bits == 32 &&
                        target.arch == Target::Hexagon && target.has_feature(HVX);
    if (!is_cpu && !is_dsp) return fmt::format("code is generated only for {}", platforms);
    if (target.arch != Target::X86 && target.has_feature(SSE41))
        return "it has a feature that is for x86";
    if (target.arch != Target::ARM && target.has_feature(ARMDotProd))
        return "`arm_dot_prod` is for AArch64";
    for (int feature = first_unsupported; feature < FeatureEnd; ++feature) {
        if (!target.has_feature(static_cast<Target::Feature>(feature))) continue;
        return fmt::format("{}: leave out `{}`",
                           target.has_gpu_feature() ? "no code is generated for a GPU"
                                                    : "a feature is not supported",
                           feature_names[feature]);
    }
    return std::nullopt;
}

/// Every `realize` asks the environment, which nearly always says what it said before.
Target parse_again(const char* text, const char* variable) {
    thread_local std::optional<std::pair<std::string, Target>> latest;
    if (!latest || latest->first != text) latest = {text, Target(text, {variable})};
    return latest->second;
}

Target from_environment(const char* halide_variable) {
    for (const char* variable : {"TILEWRIGHT_TARGET", halide_variable}) {
        const char* text = std::getenv(variable);
        if (text != nullptr && *text != '\0') return parse_again(text, variable);
    }
    return parse_again("host", "");
}

}  // namespace

Target::Target()
    : Target(core::with_instruction_set(Target(Linux, ArchUnknown, 64), tw_instruction_set())) {}

Target::Target(OS os, Arch arch, int bits, const std::vector<Feature>& features)
    : os(os), arch(arch), bits(bits) {
    if (arch == X86) set_feature(SSE41);
    set_features(features);
}

Target::Target(const std::string& text, const SourceLocation& where) : Target(parse(text, where)) {}

bool Target::validate_target_string(const std::string& text) {
    try {
        parse(text, {});
        return true;
    } catch (const CompileError&) {
        return false;
    }
}

bool Target::has_feature(Feature feature) const {
    return feature < FeatureEnd && features_[feature];
}

bool Target::features_any_of(const std::vector<Feature>& features) const {
    return std::ranges::any_of(features, [&](Feature feature) { return has_feature(feature); });
}

bool Target::features_all_of(const std::vector<Feature>& features) const {
    return std::ranges::all_of(features, [&](Feature feature) { return has_feature(feature); });
}

void Target::set_feature(Feature feature, bool value) {
    if (feature >= FeatureEnd || features_[feature] == value) return;
    features_[feature] = value;
    for (const auto& [stronger, weaker] : implications) {
        if (feature == (value ? stronger : weaker)) set_feature(value ? weaker : stronger, value);
    }
    if (feature == SSE41 && arch == X86) features_[SSE41] = true;
}

void Target::set_features(const std::vector<Feature>& features, bool value) {
    for (const Feature feature : features) set_feature(feature, value);
}

Target Target::with_feature(Feature feature) const {
    Target result = *this;
    result.set_feature(feature);
    return result;
}

Target Target::without_feature(Feature feature) const {
    Target result = *this;
    result.set_feature(feature, false);
    return result;
}

std::string Target::feature_to_name(Feature feature) {
    return feature < FeatureEnd ? std::string(feature_names[feature]) : "";
}

Target::Feature Target::feature_from_name(const std::string& name) {
    if (name == "hvx_128") return HVX;
    if (name == "avx512_vnni") return AVX512_Zen4;
    return static_cast<Feature>(position(feature_names, name).value_or(FeatureEnd));
}

bool Target::has_gpu_feature() const {
    return features_any_of({CUDA, OpenCL, Metal, D3D12Compute, Vulkan, WebGPU});
}

bool Target::supported() const {
    return !obstacle(*this);
}

bool Target::supports_type(Type type) const {
    if (type.bits() != 64) return true;
    if (features_any_of({Metal, D3D12Compute, WebGPU})) return false;
    if (has_feature(Vulkan)) return has_feature(type.is_float() ? VulkanFloat64 : VulkanInt64);
    return !type.is_float() || !has_feature(OpenCL) || has_feature(CLDoubles);
}

int Target::get_cuda_capability_lower_bound() const {
    if (!has_feature(CUDA)) return -1;
    constexpr int versions[] = {30, 32, 35, 50, 61, 70, 75, 80, 86};
    for (size_t i = 0; i < std::size(versions); ++i) {
        if (features_[CUDACapability30 + i]) return versions[i];
    }
    return 20;
}

int Target::natural_vector_size(Type type) const {
    if (type.bits() <= 0) core::fail({}, "a type of {} bits has no vector size", type.bits());
    if (arch == Hexagon && has_feature(HVX)) return 128 / type.bytes();
    if (has_feature(AVX512)) return 64 / type.bytes();
    return (has_feature(AVX2) ? 32 : 16) / type.bytes();
}

std::string Target::to_string() const {
    std::string text = fmt::format("{}-{}-{}", arch_names[arch], bits, os_names[os]);
    for (int i = 0; i < FeatureEnd; ++i) {
        if (features_[i] && !goes_without_saying(*this, static_cast<Feature>(i)))
            text += fmt::format("-{}", feature_names[i]);
    }
    return text;
}

std::ostream& operator<<(std::ostream& out, const Target& target) {
    return out << "target(" << target.to_string() << ")";
}

Target get_host_target() {
    return {};
}

Target get_target_from_environment() {
    return from_environment("HL_TARGET");
}

Target get_jit_target_from_environment() {
    return from_environment("HL_JIT_TARGET");
}

void core::check_supported(const Target& target) {
    if (const auto cause = obstacle(target))
        fail({}, "cannot compile for {}\n  {}", target.to_string(), *cause);
}

runtime::InstructionSet core::instruction_set(const Target& target) {
    using enum runtime::InstructionSet;
    if (target.arch == Target::Hexagon) return hvx;
    if (target.arch == Target::ARM) return target.has_feature(ARMDotProd) ? neon_dot : neon;
    if (target.has_feature(AVX512_Zen4)) return avx512_vnni;
    if (target.has_feature(AVX512)) return target.has_feature(AVX512_VBMI) ? avx512_vbmi : avx512;
    return target.has_feature(AVX2) ? avx2 : sse41;
}

Target core::with_instruction_set(Target target, runtime::InstructionSet set) {
    using enum runtime::InstructionSet;
    target.arch = set == hvx ? Target::Hexagon : set >= neon ? Target::ARM : Target::X86;
    target.os = set == hvx ? Target::NoOS : Target::Linux;
    target.bits = set == hvx ? 32 : 64;
    const bool is_x86 = target.arch == Target::X86;
    target.set_feature(AVX, false);
    target.set_feature(SSE41, is_x86);
    target.set_feature(AVX2, is_x86 && set >= avx2);
    target.set_feature(AVX512, is_x86 && set >= avx512);
    target.set_feature(AVX512_VBMI, is_x86 && set >= avx512_vbmi);
    target.set_feature(AVX512_Zen4, is_x86 && set >= avx512_vnni);
    target.set_feature(ARMDotProd, set == neon_dot);
    if (set == hvx) target.set_feature(HVX);
    return target;
}

bool core::is_foreign(const Target& target) {
    static const Target::Arch host = Target().arch;
    return target.arch != host;
}

bool core::runs_natively(const Target& target) {
    return !is_foreign(target) && instruction_set(target) <= tw_instruction_set();
}

std::optional<Target> core::offload_target(const Target& target) {
    if (target.arch == Target::Hexagon || !target.has_feature(HVX)) return std::nullopt;
    return with_instruction_set(target, runtime::InstructionSet::hvx);
}

std::vector<Target> core::parse_targets(std::string_view text, const SourceLocation& where) {
    std::vector<Target> targets;
    for (const std::string& one : split(text, ',')) targets.emplace_back(one, where);
    return targets;
}

}  // namespace tilewright
