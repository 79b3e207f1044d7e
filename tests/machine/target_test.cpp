#include "tilewright/target.h"

#include <gmock/gmock.h>

#include <cstdlib>

#include "machine/target_support.h"

namespace tilewright {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Target, PrintsOneSpellingThatParsesBack) {
    const std::pair<const char*, const char*> cases[] = {
        {"x86-64-linux", "x86-64-linux-sse41"},
        {"x86-64-linux-avx-sse41", "x86-64-linux-avx"},
        {"x86-64-linux-avx-avx2-f16c-fma-sse41", "x86-64-linux-avx2"},
        {"x86-64-linux-strict_float-avx512_skylake", "x86-64-linux-avx512-strict_float"},
        {"x86-64-linux-avx512_zen4-no_streaming", "x86-64-linux-no_streaming-avx512_zen4"},
        {"x86-64-linux-avx512_cannonlake-tune_znver4", "x86-64-linux-avx512_vbmi"},
        {"linux-arm-64-no_runtime-arm_dot_prod", "arm-64-linux-arm_dot_prod-no_runtime"},
    };
    for (const auto& [given, printed] : cases) {
        EXPECT_EQ(Target(given).to_string(), printed);
        EXPECT_EQ(Target(printed), Target(given));
    }
    EXPECT_EQ(Target("host-strict_float"), get_host_target().with_feature(Target::StrictFloat));
}

TEST(Target, KeepsInstructionSetsInAChain) {
    const Target top = Target("x86-64-linux-strict_float").with_feature(Target::AVX512_VBMI);
    EXPECT_TRUE(top.has_feature(Target::AVX2));
    EXPECT_EQ(top.without_feature(Target::AVX512), Target("x86-64-linux-avx2-strict_float"));
    EXPECT_EQ(top.without_feature(Target::SSE41), Target("x86-64-linux-strict_float"));
    EXPECT_EQ(top.without_feature(Target::StrictFloat), Target("x86-64-linux-avx512_vbmi"));
}

TEST(Target, AnswersWhatGeneratorsAsk) {
    Target target("x86-64-linux-avx512_sapphirerapids");
    EXPECT_TRUE(target.features_all_of({Target::AVX512_Skylake, Target::FMA, Target::AVX}));
    EXPECT_FALSE(target.features_any_of({Target::HVX, Target::CUDA}));
    EXPECT_FALSE(target.has_gpu_feature());
    target.set_features({Target::CUDA, Target::CUDACapability61});
    EXPECT_TRUE(target.has_gpu_feature());
    EXPECT_EQ(target.get_cuda_capability_lower_bound(), 61);
    EXPECT_FALSE(Target("host-metal").supports_type(Float(64)));
    EXPECT_NE(Target("arm-64-linux"), Target("arm-32-linux"));
    EXPECT_TRUE(Target::validate_target_string("host-no_runtime"));
    EXPECT_FALSE(Target::validate_target_string("host-osx"));
    EXPECT_EQ(Target::feature_to_name(Target::FuzzFloatStores), "fuzz_float_stores");
}

TEST(Target, SaysWhyItCannotBeCompiledFor) {
    EXPECT_TRUE(Target("host-no_runtime-no_asserts-large_buffers").supported());
    for (const auto& row : {std::pair("host-cuda", "GPU: leave out `cuda`"),
                            std::pair("arm-32-linux", "only for x86-64-linux"),
                            std::pair("x86-64-windows", "only for x86-64-linux"),
                            std::pair("host-profile", "leave out `profile`")}) {
        EXPECT_THAT([&] { core::check_supported(Target(row.first)); },
                    ThrowsMessage<CompileError>(HasSubstr(row.second)));
    }
}

TEST(Target, KnowsItsVectorSize) {
    EXPECT_EQ(Target("x86-64-linux").natural_vector_size<double>(), 2);
    EXPECT_EQ(Target("x86-64-linux-avx2").natural_vector_size<float>(), 8);
    EXPECT_EQ(Target("x86-64-linux-avx512").natural_vector_size<uint8_t>(), 64);
}

TEST(Target, ListsTheChoicesWhenANameIsUnknown) {
    for (const char* text : {"", "hostile", "arm-64", "x86-64"}) {
        EXPECT_THAT([&] { return Target(text); },
                    ThrowsMessage<CompileError>(HasSubstr("host, x86-64-linux, arm-64-linux")));
    }
    for (const char* text : {"host-avx3", "host-", "host--avx2"}) {
        EXPECT_THAT([&] { return Target(text); },
                    ThrowsMessage<CompileError>(HasSubstr("sse41, avx2, avx512")));
    }
}

TEST(Target, ComesFromTheEnvironment) {
    setenv("TILEWRIGHT_TARGET", "x86-64-linux-no_streaming", 1);
    EXPECT_EQ(get_jit_target_from_environment(), Target("x86-64-linux-no_streaming"));
    setenv("TILEWRIGHT_TARGET", "fast", 1);
    EXPECT_THAT(get_jit_target_from_environment,
                ThrowsMessage<CompileError>(HasSubstr("TILEWRIGHT_TARGET: error")));
    unsetenv("TILEWRIGHT_TARGET");
    EXPECT_EQ(get_jit_target_from_environment(), get_host_target());
}

}  // namespace
}  // namespace tilewright
