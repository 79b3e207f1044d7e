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
    const Stage& output = program.output();
    fail_run(input.where,
             "input `{0}` is too small: it needs to be {1}, and is {2}\n"
             "  that is for `{3}` of {4}\n"
             "  ask for less of `{3}`, or give `{0}` a boundary condition such as repeat_edge",
             input.name, describe(input, report),
             describe(input, *arguments.inputs[&input - program.inputs.data()]), output.name,
             describe(output, *arguments.output));
}

void refuse_out_of_memory(const Program& program, const Report& report) {
    fail_run(program.output().where,
             "out of memory: a stage of `{}` needs {} bytes of scratch\n"
             "  compute large stages in tiles, with compute_at",
             program.output().name, report[0]);
}

}  // namespace tilewright::core
