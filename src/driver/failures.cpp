#include "driver/failures.h"

#include <fmt/format.h>

#include "support/error.h"

namespace tilewright::core {
namespace {

/// "66x50 (x in -1..64, y in -1..48)"
std::string describe(const Array& array, const Report& ends) {
    std::vector<int64_t> extents;
    std::vector<std::string> ranges;
    for (size_t d = 0; d < array.axes.size(); ++d) {
        extents.push_back(ends[(2 * d) + 1] - ends[2 * d] + 1);
        ranges.push_back(
            fmt::format("{} in {}..{}", array.axes[d], ends[2 * d], ends[(2 * d) + 1]));
    }
    return fmt::format("{} ({})", fmt::join(extents, "x"), fmt::join(ranges, ", "));
}

std::string describe(const Array& array, const tw_buffer& buffer) {
    Report ends{};
    for (size_t d = 0; d < array.axes.size(); ++d) {
        ends[2 * d] = buffer.dim[d].min;
        ends[(2 * d) + 1] = int64_t{buffer.dim[d].min} + buffer.dim[d].extent - 1;
    }
    return describe(array, ends);
}

}  // namespace

void refuse_small_input(const Program& program, const Arguments& arguments, const Array& input,
                        const Report& report) {
    const Stage& output = *program.outputs()[0];
    const tw_buffer& given = *arguments.inputs[&input - program.inputs.data()];
    std::string advice =
        fmt::format("ask for less of `{}`, or give `{}` a boundary condition such as repeat_edge",
                    output.name, input.name);
    bool is_large_enough = true;
    for (size_t d = 0; d < input.axes.size(); ++d) {
        is_large_enough &= report[(2 * d) + 1] - report[2 * d] < given.dim[d].extent;
        if (given.dim[d].extent == 0) advice = "an input that is read cannot be empty";
    }
    fail_run(input.where,
             "input `{}` is too small: it needs to be {}, and is {}\n"
             "  that is for `{}` of {}{}\n"
             "  {}",
             input.name, describe(input, report), describe(input, given), output.name,
             describe(output, *arguments.outputs[0]),
             is_large_enough ? "; the input has enough elements, but at other coordinates" : "",
             advice);
}

void refuse_broken_bound(const Program& program, Symbol stage, const Report& report) {
    const Stage& bounded = *std::ranges::find(program.stages, stage, &Stage::name);
    const auto d = static_cast<int>(report[0]);
    fail_run(bounded.bounds.at(d).where,
             "`{}` of `{}` is bounded to {}..{}, but {} {}..{}\n  change the bound, or ask for "
             "another region",
             bounded.axes[d], stage, report[3], report[4],
             bounded.is_output ? "the output buffer holds" : "its readers need", report[1],
             report[2]);
}

void refuse_out_of_memory(const Program& program, const Report& report) {
    const auto found = std::ranges::find_if(program.stages, [&](const Stage& stage) {
        return stage.name.hash() == static_cast<uint64_t>(report[1]);
    });
    // Besides stages, generated code allocates only a few small buffers of its own.
    const Stage& stage = found != program.stages.end() ? *found : *program.outputs()[0];
    fail_run(stage.where,
             "out of memory: `{}` needs {} bytes of scratch\n"
             "  compute it in tiles, with compute_at",
             stage.name, report[0]);
}

}  // namespace tilewright::core
