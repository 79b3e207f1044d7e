#include "tilewright/target.h"

#include <gmock/gmock.h>

#include <cstdlib>

namespace tilewright {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Target, PrintsOneSpellingThatParsesBack) {
    const std::pair<const char*, const char*> cases[] = {
        {"x86-64-linux", "x86-64-linux-sse41"},
        {"x86-64-linux-avx-sse41", "x86-64-linux-sse41"},
        {"x86-64-linux-avx-avx2-f16c-fma-sse41", "x86-64-linux-avx2"},
        {"x86-64-linux-strict_float-avx512_skylake", "x86-64-linux-avx512-strict_float"},
        {"x86-64-linux-avx512_zen4-no_streaming", "x86-64-linux-avx512_vbmi-no_streaming"},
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

TEST(Target, KnowsItsVectorSize) {
    EXPECT_EQ(Target("x86-64-linux").natural_vector_size<double>(), 2);
    EXPECT_EQ(Target("x86-64-linux-avx2").natural_vector_size<float>(), 8);
    EXPECT_EQ(Target("x86-64-linux-avx512").natural_vector_size<uint8_t>(), 64);
}

TEST(Target, ListsTheChoicesWhenANameIsUnknown) {
    for (const char* text : {"", "hostile", "arm-64-linux", "x86-64"}) {
        EXPECT_THAT([&] { return Target(text); },
                    ThrowsMessage<CompileError>(HasSubstr("host or x86-64-linux")));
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
