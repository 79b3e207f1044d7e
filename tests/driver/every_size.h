#pragma once

#include <deque>

#include "driver/harness.h"

namespace tilewright::core {

/// A dense buffer of small random values that ends where memory does.
class FencedBuffer {
public:
    FencedBuffer(Type type, std::vector<tw_dimension> shape) {
        int count = 1;
        for (tw_dimension& side : shape) side.stride = std::exchange(count, count * side.extent);
        memory_.emplace(static_cast<size_t>(count) * type.bytes());
        uint8_t* first = memory_->end() - (static_cast<ptrdiff_t>(count) * type.bytes());
        std::mt19937 engine(count);
        for (uint8_t* at = first; at != memory_->end(); at += type.bytes()) {
            Scalar::of_int(type, engine() % 200).store(at);
        }
        buffer = Buffer<>(type, first, static_cast<int>(shape.size()), shape.data());
    }

    Buffer<> buffer;

private:
    std::optional<FencedMemory> memory_;
};

/// Compares a `.tw` program with the interpreter, for outputs of awkward sizes and inputs that hold
/// just what is needed. Each parameter is an integer that takes awkward values too.
inline testing::AssertionResult agrees_at_every_size(const std::string& text,
                                                     const Target& target = get_host_target()) {
    const Source source = parse_text(text, "test.tw");
    const Executable executable(
        source.program, source.directives, target,
        {.verify = true, .autoschedule = source.autoschedule, .threads_small_loops = true});
    const std::vector<int> extents{37, 1, 16, 5, 3, 0, 23, 8, 2, 17, 33};
    for (size_t round = 0; round < extents.size(); ++round) {
        const auto extent = [&](size_t i) { return extents[(round + (i * 4)) % extents.size()]; };
        std::deque<FencedBuffer> buffers;
        Arguments actual;
        for (const Parameter& parameter : source.program.parameters) {
            actual.parameters.push_back(
                Scalar::of_int(parameter.type, extent(actual.parameters.size() + 3)));
        }
        std::vector<Type> types;
        types.reserve(source.program.inputs.size());
        for (const Array& input : source.program.inputs) types.push_back(input.type);
        for (const Stage* output : source.program.outputs()) {
            std::vector<tw_dimension> shape;
            shape.reserve(output->rank());
            for (int d = 0; d < output->rank(); ++d) shape.push_back({0, extent(d), 0, 0});
            for (const Type type : output->types()) {
                actual.outputs.push_back(
                    buffers.emplace_back(types.emplace_back(type), shape).buffer.raw_buffer());
            }
        }
        actual.inputs.resize(source.program.inputs.size());
        const auto shapes = executable.required(actual);
        Arguments expected = actual;
        for (size_t i = 0; i < shapes.size(); ++i) {
            const auto fresh = [&] {
                return buffers.emplace_back(types[i], shapes[i]).buffer.raw_buffer();
            };
            if (i < actual.inputs.size()) {
                actual.inputs[i] = expected.inputs[i] = fresh();
            } else {
                actual.outputs[i - actual.inputs.size()] = fresh();
                expected.outputs[i - actual.inputs.size()] = fresh();
            }
        }
        try {
            executable.run(actual);
            executable.interpret(expected);
        } catch (const Error& error) {
            return testing::AssertionFailure() << error.what() << "\nin round " << round << " of\n"
                                               << text;
        }
        for (size_t i = 0; i < actual.outputs.size(); ++i) {
            if (const auto difference =
                    first_difference(*actual.outputs[i], *expected.outputs[i])) {
                return testing::AssertionFailure()
                       << *difference << " in round " << round << " of\n"
                       << text;
            }
        }
    }
    return testing::AssertionSuccess();
}

inline void expect_agreement(const std::string& algorithm,
                             const std::vector<std::string>& schedules) {
    for (const std::string& schedule : schedules) {
        EXPECT_TRUE(agrees_at_every_size(scheduled(algorithm, schedule)));
    }
}

}  // namespace tilewright::core
