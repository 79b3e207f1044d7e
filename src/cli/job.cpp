#include "cli/job.h"

#include <algorithm>

#include "cli/files/array_file.h"
#include "cli/files/shape.h"
#include "cli/inputs.h"
#include "cli/options.h"
#include "reference/interpreter.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

struct Box {
    std::vector<int> mins;
    std::vector<int> sizes;

    void add_axis(Estimate axis) {
        mins.push_back(axis.min);
        sizes.push_back(axis.extent);
    }
};

/// One for each input, where it is known.
using InputBoxes = std::vector<std::optional<Box>>;

struct OutputBox {
    Box box;
    std::string origin;
};

Box from_zero(const std::vector<int>& sizes) {
    return {std::vector<int>(sizes.size()), sizes};
}

Buffer<> allocate_box(const SourceLocation& where, Type type, const Box& box) {
    Buffer<> array = allocate_array(where, type, box.sizes);
    array.set_min(box.mins);
    return array;
}

/// An axis without an estimate is taken from `fallback`, if that has it.
std::optional<Box> estimated_box(const Array& array, const Box& fallback = {}) {
    Box box;
    for (size_t d = 0; d < array.axes.size(); ++d) {
        if (array.estimates[d]) {
            box.add_axis(*array.estimates[d]);
        } else if (d < fallback.sizes.size()) {
            box.add_axis({fallback.mins[d], fallback.sizes[d]});
        } else {
            return std::nullopt;
        }
    }
    return box;
}

std::optional<OutputBox> box_from_inputs(const Program& program, const InputBoxes& boxes) {
    const int rank = program.outputs()[0]->rank();
    for (const int highest : {rank, max_rank}) {
        for (size_t i = 0; i < boxes.size(); ++i) {
            const Array& input = program.inputs[i];
            if (!boxes[i] || input.rank() < rank || input.rank() > highest) continue;
            Box box = *boxes[i];
            box.mins.resize(rank);
            box.sizes.resize(rank);
            return OutputBox{box, fmt::format("input `{}`", input.name)};
        }
    }
    return std::nullopt;
}

OutputBox output_box(const Program& program, const Request& request, InputBoxes inputs) {
    const Stage& output = *program.outputs()[0];
    if (request.size) return {from_zero(parse_size(output, *request.size)), ""};
    if (output.rank() == 0) return {};
    if (const auto found = box_from_inputs(program, inputs)) return *found;
    if (const auto box = estimated_box(output)) return {*box, "its estimates"};
    // A benchmark makes up the inputs that it is not given.
    for (size_t i = 0; i < inputs.size(); ++i) {
        if (!inputs[i]) inputs[i] = estimated_box(program.inputs[i]);
    }
    if (const auto found = box_from_inputs(program, inputs)) return *found;
    fail_run(output.where,
             "neither an input nor an estimate gives a size to output `{}`, which is {}\n"
             "  pass one with --size, as in --size {}",
             output.name, describe_declaration(output),
             describe_sizes(std::vector<int>(output.rank(), 64)));
}

Buffer<> random_input(const Array& input, const Box& output, uint64_t seed) {
    const std::optional<Box> box = estimated_box(input, output);
    if (!box) {
        fail_run(input.where,
                 "input `{0}` has more axes than the output, so its size is unknown\n"
                 "  pass -i {0}=FILE, or give it estimates",
                 input.name);
    }
    Buffer<> array = allocate_box(input.where, input.type, *box);
    fill_randomly(array, seed);
    return array;
}

}  // namespace

Arguments Job::arguments() const {
    Arguments result{.inputs = {}, .parameters = parameters, .outputs = {output.raw_buffer()}};
    for (const Buffer<>& input : inputs) result.inputs.push_back(input.raw_buffer());
    return result;
}

Job prepare_job(const Program& program, const Request& request) {
    const Stage& output = *program.outputs()[0];
    const auto paths = input_paths(program, request);
    Job job;
    job.parameters = parameter_values(program, request);
    if (request.output) job.output_path = output_path(output, *request.output);

    job.inputs.resize(paths.size());
    InputBoxes boxes(paths.size());
    for (size_t i = 0; i < paths.size(); ++i) {
        const Array& input = program.inputs[i];
        if (paths[i]) {
            job.inputs[i] = load_input(input, *paths[i]);
            boxes[i] = from_zero(sizes_of(job.inputs[i]));
        } else if (request.command == Request::run) {
            fail_run(input.where, "input `{0}` has no file\n  pass -i {0}=FILE", input.name);
        }
    }

    const auto [box, origin] = output_box(program, request, boxes);
    job.size_origin = origin;
    if (job.output_path) check_array_file(*job.output_path, output.type, box.sizes);
    job.output = allocate_box(output.where, output.type, box);
    for (size_t i = 0; i < paths.size(); ++i) {
        if (!paths[i]) job.inputs[i] = random_input(program.inputs[i], box, i);
    }
    return job;
}

void verify_output(const Job& job, const Executable& executable, const Stage& output) {
    Box box;
    for (int d = 0; d < job.output.dimensions(); ++d) {
        box.add_axis({job.output.dim(d).min(), job.output.dim(d).extent()});
    }
    const Buffer<> expected = allocate_box(output.where, output.type, box);
    Arguments arguments = job.arguments();
    arguments.outputs = {expected.raw_buffer()};
    executable.interpret(arguments);
    if (const auto difference = first_difference(*job.output.raw_buffer(), *arguments.outputs[0])) {
        throw InternalError(
            output.where, fmt::format("`{}` differs from the reference interpreter's result at {}\n"
                                      "  this is a bug in Tilewright, please report it",
                                      output.name, *difference));
    }
}

}  // namespace tilewright::core
