// What it takes to run a pipeline on arrays that are too large to hold at once.
#include "program/pieces.h"
#include "driver/lowering.h"
#include "frontend/api/outputs.h"
#include "support/error.h"
#include "text/text.h"

namespace tilewright::detail {

Pipeline Runnable::in_pieces(const std::map<std::string, std::vector<int>>& input_sizes,
                             const std::vector<int>& sizes, const Where& where) const {
    const BuiltProgram built = build_program(*this, where);
    std::map<core::Symbol, std::vector<int>> wholes;
    for (const core::Stage* output : built.program.outputs()) wholes[output->name] = sizes;
    PipelineText pieces;
    for (const auto& [name, extents] : input_sizes) {
        get_input(name, where);
        wholes[core::Symbol(name)] = extents;
    }
    for (size_t i = 0; i < built.inputs.size(); ++i) {
        const core::Symbol name = built.program.inputs[i].name;
        const Buffer<> buffer = built.inputs[i]->buffer();
        if (wholes.contains(name)) continue;
        if (!buffer.defined()) {
            core::fail_run(where, "the ImageParam `{}`, declared at {}, is given no array", name,
                           built.inputs[i]->where.to_string());
        }
        // A view of its own, so that the user's pipelines do not share the new one's input.
        pieces.buffers[name.str()] = buffer.translated(std::vector<int>());
        pieces.buffers[name.str()].set_name(name.str());
    }
    pieces.text = core::print_text(core::in_pieces(built.program, wholes), built.directives,
                                   built.autoschedule);
    return Pipeline::from_text(pieces, where);
}

std::map<std::string, Runnable::Rectangle> Runnable::infer_regions(const Rectangle& wanted,
                                                                   const Target& target,
                                                                   const Where& where) const {
    const PipelineState pipeline = pipeline_of(*this, where);
    std::vector<int> sizes(wanted.size());
    std::ranges::transform(wanted, sizes.begin(), &std::pair<int, int>::second);
    std::vector<Outline> outlines = outline_outputs(pipeline, sizes, where);
    const auto code = pipeline.cache->get(pipeline, target);
    CurrentArguments arguments(code->built);
    for (Outline& outline : outlines) {
        std::vector<tw_dimension> shape = outline.shape();
        for (size_t d = 0; d < shape.size(); ++d) shape[d].min = wanted[d].first;
        outline = Outline(outline.type(), shape);
        arguments.outputs.push_back(outline.descriptor());
    }
    const auto shapes = code->executable.required(arguments);
    const std::vector<const core::Array*> arrays = core::buffer_arrays(code->built.program);
    std::map<std::string, Rectangle> regions;
    for (size_t i = 0; i < arrays.size(); ++i) {
        Rectangle& region = regions[arrays[i]->name.str()] = {};
        for (const tw_dimension& d : shapes[i]) region.emplace_back(d.min, d.extent);
    }
    return regions;
}

}  // namespace tilewright::detail
