#pragma once

#include <bitset>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

#include "tilewright/error.h"
#include "tilewright/type.h"

namespace tilewright {

/// What code is generated for. Any of Halide's targets can be named and queried, but only
/// x86-64-linux, arm-64-linux and hexagon-32-noos-hvx can be compiled for, without a GPU.
class Target {
public:
    // clang-format off
    enum OS : uint8_t {
        Linux, Windows, OSX, Android, IOS, QuRT, NoOS, Fuchsia, WebAssemblyRuntime, OSUnknown,
    };
    enum Arch : uint8_t { X86, ARM, Hexagon, POWERPC, WebAssembly, RISCV, ArchUnknown };
    /// An x86 instruction set implies those that all its processors have, and SSE4.1 is assumed.
    enum Feature : uint8_t {
        SSE41,
        AVX2,           ///< With FMA and F16C.
        AVX512,         ///< F, CD, BW, DQ and VL.
        AVX512_VBMI,    ///< Byte permutes.
        StrictFloat,    ///< No rewrite changes a float result.
        NoStreaming,    ///< `stream_stores` is ignored.
        NoBoundsQuery,  ///< A compiled function refuses a buffer without memory.
        UserContext,    ///< A compiled function first takes a pointer for the handlers.
        ARMDotProd,     ///< `sdot` and `udot`.
        HVX,            ///< Hexagon's vectors. On a CPU, `hexagon()` sends a stage to the DSP.
        GenericVectors, ///< On AArch64 and Hexagon, LLVM alone chooses the vector instructions.

        // These are compiled as the best instruction set above that they imply. The last three add
        // VNNI to it.
        AVX, FMA, FMA4, F16C, AVXVNNI, AVX512_KNL, AVX512_Skylake, AVX512_Cannonlake, AVX512_Zen4,
        AVX512_Zen5, AVX512_SapphireRapids,

        // These change nothing.
        JIT, Debug, NoAsserts, NoRuntime, LargeBuffers, CPlusPlusMangling, EnableLLVMLoopOpt,
        ARMv8a, ARMv81a, ARMv82a, ARMFp16, HVX_v66, HVX_v68,

        // Compiling for any of the rest is an error.
        CUDA, CUDACapability30, CUDACapability32, CUDACapability35, CUDACapability50,
        CUDACapability61, CUDACapability70, CUDACapability75, CUDACapability80, CUDACapability86,
        OpenCL, CLDoubles, CLHalf, CLAtomics64, Metal, D3D12Compute, WebGPU, Vulkan, VulkanInt8,
        VulkanInt16, VulkanInt64, VulkanFloat16, VulkanFloat64, VulkanV10, VulkanV12, VulkanV13,
        HVX_v62, HVX_v65, HexagonDma, ARMv7s, NoNEON, SVE, SVE2, VSX, RVV,
        WasmSimd128, WasmThreads,
        Profile, ProfileByTimer, TraceLoads, TraceStores, TraceRealizations, TracePipeline, ASAN,
        MSAN, TSAN, CheckUnsafePromises, FuzzFloatStores,

        FeatureEnd,
        HVX_128 = HVX,
    };
    // clang-format on

    OS os = Linux;
    Arch arch = X86;
    int bits = 64;

    /// The host.
    Target();
    Target(OS os, Arch arch, int bits, const std::vector<Feature>& features = {});
    /// "host" or a platform such as "x86-64-linux", then features: "x86-64-linux-avx2",
    /// "host-strict_float".
    explicit Target(const std::string& text,
                    const SourceLocation& where = SourceLocation::current());
    static bool validate_target_string(const std::string& text);

    bool has_feature(Feature feature) const;
    bool features_any_of(const std::vector<Feature>& features) const;
    bool features_all_of(const std::vector<Feature>& features) const;
    /// Clearing a feature also clears those that imply it.
    void set_feature(Feature feature, bool value = true);
    void set_features(const std::vector<Feature>& features, bool value = true);
    Target with_feature(Feature feature) const;
    Target without_feature(Feature feature) const;

    static std::string feature_to_name(Feature feature);
    /// `FeatureEnd` for an unknown name.
    static Feature feature_from_name(const std::string& name);

    bool has_gpu_feature() const;
    bool has_unknowns() const { return os == OSUnknown || arch == ArchUnknown || bits == 0; }
    /// Whether code can be generated for it.
    bool supported() const;
    bool supports_type(Type type) const;
    bool has_large_buffers() const { return bits == 64; }
    int64_t maximum_buffer_size() const { return has_large_buffers() ? INT64_MAX : INT32_MAX; }
    /// Such as 61, or -1 without CUDA.
    int get_cuda_capability_lower_bound() const;

    /// How many elements fill a vector register.
    int natural_vector_size(Type type) const;
    template <typename T>
    int natural_vector_size() const {
        return natural_vector_size(type_of<T>());
    }

    std::string to_string() const;

    friend bool operator==(const Target& a, const Target& b) {
        return a.os == b.os && a.arch == b.arch && a.bits == b.bits && a.features_ == b.features_;
    }
    friend bool operator!=(const Target& a, const Target& b) { return !(a == b); }

private:
    std::bitset<128> features_;
};

std::ostream& operator<<(std::ostream& out, const Target& target);

Target get_host_target();
/// The target that TILEWRIGHT_TARGET names, or else HL_TARGET, or else the host.
Target get_target_from_environment();
/// The target that TILEWRIGHT_TARGET names, or else HL_JIT_TARGET, or else the host.
Target get_jit_target_from_environment();

}  // namespace tilewright
