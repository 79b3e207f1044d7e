#pragma once

#include <cstdint>
#include <string>

#include "tilewright/error.h"
#include "tilewright/type.h"

namespace tilewright {

/// What code is generated for.
class Target {
public:
    enum OS : uint8_t { Linux };
    enum Arch : uint8_t { X86 };
    /// Each instruction set implies those before it. SSE4.1 is always assumed.
    enum Feature : uint8_t {
        SSE41,
        AVX2,         ///< With FMA.
        AVX512,       ///< F, CD, BW, DQ and VL.
        AVX512_VBMI,  ///< Byte permutes.
        StrictFloat,  ///< No rewrite changes a float result.
        NoStreaming,  ///< `stream_stores` is ignored.
    };

    OS os = Linux;
    Arch arch = X86;
    int bits = 64;

    /// The host.
    Target();
    /// "host" or "x86-64-linux", then features: "x86-64-linux-avx2", "host-strict_float".
    explicit Target(const std::string& text,
                    const SourceLocation& where = SourceLocation::current());

    bool has_feature(Feature feature) const;
    Target with_feature(Feature feature) const;
    Target without_feature(Feature feature) const;

    /// How many elements fill a vector register.
    int natural_vector_size(Type type) const;
    template <typename T>
    int natural_vector_size() const {
        return natural_vector_size(type_of<T>());
    }

    std::string to_string() const;

    friend bool operator==(const Target& a, const Target& b) { return a.features_ == b.features_; }
    friend bool operator!=(const Target& a, const Target& b) { return !(a == b); }

private:
    uint32_t features_ = 0;
};

Target get_host_target();
/// The target that TILEWRIGHT_TARGET names, or else the host.
Target get_jit_target_from_environment();

}  // namespace tilewright
