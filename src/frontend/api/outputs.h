// The buffers that a pipeline fills.
#pragma once

#include "frontend/api/pipeline_cache.h"

namespace tilewright::detail {

/// Refuses buffers that are too few or too many, undefined, read-only, or of another type or rank.
std::vector<const tw_buffer*> check_outputs(const PipelineState& pipeline,
                                            std::span<const Buffer<const void>> buffers,
                                            const SourceLocation& where);

/// A buffer's type and shape, without elements, for a bounds query.
class Outline {
public:
    Outline(Type type, std::vector<tw_dimension> shape) : type_(type), shape_(std::move(shape)) {}

    Type type() const { return type_; }
    const std::vector<tw_dimension>& shape() const { return shape_; }
    /// Valid until this is changed or moved.
    const tw_buffer* descriptor();

private:
    Type type_;
    std::vector<tw_dimension> shape_;
    tw_buffer raw_ = {};
};

/// For each component of each output, the coordinates from 0 to `sizes`.
std::vector<Outline> outline_outputs(const PipelineState& pipeline, const std::vector<int>& sizes,
                                     const SourceLocation& where);

/// Buffers for at least those coordinates, and for all that updates, other outputs and constraints
/// add to them. `arguments` has the inputs and the parameters.
std::vector<Buffer<>> allocate_outputs(const CompiledPipeline& code, core::Arguments arguments,
                                       std::vector<Outline> wanted);

}  // namespace tilewright::detail
