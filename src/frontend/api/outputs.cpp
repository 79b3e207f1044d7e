#include "frontend/api/outputs.h"

#include <algorithm>

#include "frontend/api/arrays.h"
#include "support/error.h"

namespace tilewright::detail {
namespace {

void check_rank(const FuncState& output, int rank, const SourceLocation& where) {
    if (rank == output.rank) return;
    core::fail_run(where, "`{}` has {} dimensions, but is realized with {}", output.label(),
                   output.rank, rank);
}

void check_output(const FuncState& output, Type type, const AnyBuffer& buffer,
                  const SourceLocation& where) {
    if (!buffer.defined()) {
        core::fail_run(where, "`{}` is realized into an undefined Buffer\n  allocate it first",
                       output.label());
    }
    if (buffer.is_read_only()) {
        core::fail_run(where, "`{}` is realized into a read-only buffer\n  pass a writable one",
                       output.label());
    }
    check_rank(output, buffer.dimensions(), where);
    if (buffer.type() != type) {
        core::fail_run(where,
                       "`{}` is {}, but is realized into a buffer of {}\n"
                       "  cast its value, or change the type of the buffer",
                       output.label(), type.to_string(), buffer.type().to_string());
    }
}

/// Whether an output may need another buffer than the dense one that was asked for.
bool may_grow(const core::Program& program) {
    const auto outputs = program.outputs();
    return outputs.size() > 1 || !outputs[0]->updates.empty() || !outputs[0]->bounds.empty() ||
           !outputs[0]->constraints.empty();
}

bool covers(const tw_dimension& outer, const tw_dimension& inner) {
    return outer.min <= inner.min &&
           int64_t{outer.min} + outer.extent >= int64_t{inner.min} + inner.extent;
}

Buffer<> dense_buffer(const Outline& outline) {
    std::vector<int> sizes;
    for (const tw_dimension& dim : outline.shape()) sizes.push_back(dim.extent);
    return {outline.type(), sizes};
}

}  // namespace

std::vector<const tw_buffer*> check_outputs(const PipelineState& pipeline,
                                            std::span<const Buffer<const void>> buffers,
                                            const SourceLocation& where) {
    size_t count = 0;
    for (const auto& output : pipeline.outputs) count += output->types.size();
    if (count != buffers.size()) {
        core::fail_run(where,
                       "the pipeline fills {} buffers, but is given {}\n"
                       "  pass one for each component of each output",
                       count, buffers.size());
    }
    std::vector<const tw_buffer*> descriptors;
    for (const auto& output : pipeline.outputs) {
        for (const Type type : output->types) {
            const AnyBuffer& buffer = buffers[descriptors.size()];
            check_output(*output, type, buffer, where);
            descriptors.push_back(buffer.raw_buffer());
        }
    }
    return descriptors;
}

const tw_buffer* Outline::descriptor() {
    raw_.type = {type_.code(), static_cast<uint8_t>(type_.bits()), 1};
    raw_.dimensions = static_cast<int32_t>(shape_.size());
    raw_.dim = shape_.data();
    return &raw_;
}

std::vector<Outline> outline_outputs(const PipelineState& pipeline, const std::vector<int>& sizes,
                                     const SourceLocation& where) {
    std::vector<Outline> outlines;
    for (const auto& output : pipeline.outputs) {
        check_rank(*output, static_cast<int>(sizes.size()), where);
        std::vector<tw_dimension> shape;
        for (const int size : sizes) {
            if (size < 0)
                core::fail_run(where, "`{}` is realized with the negative size {}", output->label(),
                               size);
            shape.push_back({0, size, 0, 0});
        }
        for (const Type type : output->types) outlines.emplace_back(type, shape);
    }
    return outlines;
}

std::vector<Buffer<>> allocate_outputs(const CompiledPipeline& code, core::Arguments arguments,
                                       std::vector<Outline> wanted) {
    std::vector<std::vector<tw_dimension>> required;
    if (may_grow(code.built.program)) {
        for (Outline& outline : wanted) arguments.outputs.push_back(outline.descriptor());
        required = code.executable.required(arguments);
    }
    std::vector<Buffer<>> buffers;
    for (const Outline& outline : wanted) {
        const size_t i = arguments.inputs.size() + buffers.size();
        // What a constraint or a bound cuts short is left for the run to refuse.
        const bool is_usable =
            !required.empty() && std::ranges::equal(required[i], outline.shape(), covers);
        buffers.push_back(is_usable ? new_buffer(outline.type(), required[i])
                                    : dense_buffer(outline));
    }
    return buffers;
}

}  // namespace tilewright::detail
