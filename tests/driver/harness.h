#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <random>
#include <system_error>

#include "autoschedule/autoschedule.h"
#include "driver/executable.h"
#include "machine/machine_description.h"
#include "reference/interpreter.h"
#include "support_numbers.h"
#include "support_text.h"
#include "tilewright/buffer.h"

namespace tilewright::core {

/// The same elements on every run. Floats are in [0, 1).
template <typename T>
Buffer<T> with_noise(Buffer<T> buffer) {
    std::mt19937_64 engine(buffer.number_of_elements());
    return buffer.fill([&](const int*) {
        return std::is_floating_point_v<T> ? static_cast<T>((engine() >> 40) * 0x1p-24)
                                           : static_cast<T>(engine());
    });
}

inline testing::AssertionResult same(const Buffer<>& actual, const Buffer<>& expected) {
    const auto difference = first_difference(*actual.raw_buffer(), *expected.raw_buffer());
    return difference ? testing::AssertionFailure() << *difference : testing::AssertionSuccess();
}

/// Whether each element is `expected(x, y, ...)`.
template <typename T, typename Formula>
testing::AssertionResult follows(const Buffer<T>& actual, const Formula& expected) {
    return same(actual, actual.copy().fill(expected));
}

/// Memory between two pages that fault when they are touched. Untouched pages cost nothing.
class FencedMemory {
public:
    explicit FencedMemory(size_t bytes)
        : page_(getpagesize()),
          usable_(round_up(bytes, page_)),
          mapping_(
              static_cast<uint8_t*>(mmap(nullptr, usable_ + (2 * page_), PROT_NONE,
                                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
        if (mapping_ == MAP_FAILED || mprotect(begin(), usable_, PROT_READ | PROT_WRITE) != 0) {
            throw std::system_error(errno, std::generic_category(), "cannot map memory");
        }
    }
    ~FencedMemory() { munmap(mapping_, usable_ + (2 * page_)); }
    FencedMemory(const FencedMemory&) = delete;
    FencedMemory& operator=(const FencedMemory&) = delete;

    uint8_t* begin() const { return mapping_ + page_; }
    uint8_t* end() const { return begin() + usable_; }

private:
    size_t page_;
    size_t usable_;
    uint8_t* mapping_;
};

/// A `.tw` program, ready to run.
class Compiled {
public:
    using Inputs = std::vector<Buffer<>>;
    using Parameters = std::vector<Scalar>;

    explicit Compiled(const std::string& text, const Target& target = get_host_target())
        : source_(parse_text(text, "test.tw")),
          executable_(source_.program, source_.directives, target,
                      {.autoschedule = source_.autoschedule, .threads_small_loops = true}) {}

    template <typename T>
    Buffer<T> run(const Inputs& inputs, Buffer<T> output, const Parameters& values = {}) const {
        executable_.run(arguments(inputs, output, values));
        return output;
    }

    /// Runs into `output`, and compares with the interpreter.
    testing::AssertionResult agrees(const Inputs& inputs, const Buffer<>& output,
                                    const Parameters& values = {}) const {
        const Buffer<> expected = output.copy();
        executable_.interpret(arguments(inputs, expected, values));
        return same(run(inputs, output, values), expected);
    }

    std::string assembly() const { return executable_.assembly(); }

private:
    static Arguments arguments(const Inputs& inputs, const Buffer<>& output,
                               const Parameters& values) {
        Arguments result{{}, values, {output.raw_buffer()}};
        for (const Buffer<>& input : inputs) result.inputs.push_back(input.raw_buffer());
        return result;
    }

    Source source_;
    Executable executable_;
};

inline std::string scheduled(std::string_view algorithm, std::string_view schedule) {
    return fmt::format("{}\nschedule\n{}", algorithm, schedule);
}

/// The loop IR of a `.tw` program, after the last pass.
inline std::string loops_of(const std::string& text, const Target& target = get_host_target()) {
    const Source source = parse_text(text, "test.tw");
    return Executable(source.program, source.directives, target).compile().loops;
}

/// The autoscheduler's plan of a `.tw` program, for a built-in machine.
inline Plan plan_for(const std::string& text, const std::string& machine) {
    const Parsed parsed(text);
    return autoschedule(parsed.graph, expected_sizes(parsed.program, nullptr),
                        find_machine(machine));
}

/// Runs a test for SSE4.1, AVX2 and the host, given `each_target` and `target_name`.
class OnEachTarget : public testing::TestWithParam<const char*> {
protected:
    const Target target{GetParam()};

    void SetUp() override {
        if (target.has_feature(Target::AVX2) && !get_host_target().has_feature(Target::AVX2)) {
            GTEST_SKIP() << "this machine has no AVX2";
        }
    }
};

inline auto each_target() {
    return testing::Values("x86-64-linux-sse41", "x86-64-linux-avx2", "host");
}

inline std::string target_name(const testing::TestParamInfo<const char*>& info) {
    const std::string text = info.param;
    return text.substr(text.rfind('-') + 1);
}

}  // namespace tilewright::core
