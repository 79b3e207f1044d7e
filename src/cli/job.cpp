#include "cli/job.h"

#include <algorithm>

#include "cli/files/array_file.h"
#include "cli/files/shape.h"
#include "cli/inputs.h"
#include "cli/options.h"
#include "driver/failures.h"
#include "driver/lowering.h"
#include "runtime/kept.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

using Shape = std::vector<tw_dimension>;

/// An error with one more line.
struct NotedError : RuntimeError {
    NotedError(const RuntimeError& error, const std::string& note)
        : RuntimeError(error), text(fmt::format("{}\n  {}", error.what(), note)) {}
    const char* what() const noexcept override { return text.c_str(); }

    std::string text;
};

Buffer<> allocate_region(const SourceLocation& where, Type type, const Region& region) {
    Buffer<> array = allocate_array(where, type, region.sizes);
    array.set_min(region.mins);
    return array;
}

Buffer<> allocate_shape(const SourceLocation& where, Type type, const Shape& shape) {
    constexpr int64_t row = 1 << 16;
    Wide below = 0;
    Wide above = 0;
    for (const tw_dimension& dim : shape)
        (dim.stride < 0 ? below : above) += Wide{dim.stride} * std::max(dim.extent - 1, 0);
    const Wide rows = std::min<Wide>(((above - below) / row) + 1, INT32_MAX);
    const auto memory = std::make_shared<Buffer<>>(allocate_array(where, type, {row, int(rows)}));
    tw_buffer raw = *memory->raw_buffer();
    raw.host -= static_cast<int64_t>(below) * type.bytes();
    raw.dimensions = static_cast<int>(shape.size());
    raw.dim = const_cast<tw_dimension*>(shape.data());
    return Buffer<>(raw, "", memory);
}

Shape strided_shape(const Array& array, const Region& region, const Shape& required) {
    if (const auto shape = lay_out_region(array, region, required)) return *shape;
    fail_run(array.where, "`{}` is too large for its strides", array.name);
}

/// A copy of an input, with those of the `required` strides that the program insists on.
Buffer<> with_strides(const Array& input, const Buffer<>& array, const Shape& required) {
    const tw_buffer& raw = *array.raw_buffer();
    const Region region = region_of({raw.dim, raw.dim + raw.dimensions});
    Buffer<> copy = allocate_shape(input.where, input.type, strided_shape(input, region, required));
    copy.copy_from(array);
    return copy;
}

Buffer<> random_input(const Array& input, const Region& output, uint64_t seed) {
    const std::optional<Region> region = estimated_region(input, output);
    if (!region) {
        fail_run(input.where,
                 "input `{0}` has more axes than the output, so its size is unknown\n"
                 "  pass -i {0}=FILE, or give it estimates",
                 input.name);
    }
    Buffer<> array = allocate_region(input.where, input.type, *region);
    fill_randomly(array, seed);
    return array;
}

InputRegions regions_of_inputs(const Program& program, const Request& request, const Job& job) {
    InputRegions regions(job.inputs.size());
    for (size_t i = 0; i < regions.size(); ++i) {
        const Array& input = program.inputs[i];
        if (job.inputs[i].defined()) {
            regions[i] = from_zero(sizes_of(job.inputs[i]));
        } else if (request.command == Request::run) {
            fail_run(input.where, "input `{0}` has no file\n  pass -i {0}=FILE", input.name);
        }
    }
    return regions;
}

GuessedRegion guess_or_refuse(const Program& program, const Stage& output,
                              const InputRegions& inputs) {
    if (const auto guess = guess_region(program, output, inputs)) return *guess;
    fail_run(output.where,
             "neither an input nor an estimate gives a size to output `{}`, which is {}\n"
             "  pass one with --size, as in --size {}",
             output.name, describe_declaration(output),
             describe_sizes(std::vector<int>(output.rank(), 64)));
}

/// Whether the buffers may need another shape than the one that is asked for.
bool needs_query(const Program& program, bool is_size_given) {
    const std::vector<const Stage*> outputs = program.outputs();
    const Stage& first = *outputs[0];
    return outputs.size() > 1 || !first.updates.empty() ||
           (is_size_given && (!first.bounds.empty() || !first.constraints.empty())) ||
           std::ranges::any_of(buffer_arrays(program),
                               [](const Array* array) { return constrains_stride(*array); });
}

bool holds_all(const Region& outer, const Region& inner) {
    if (std::ranges::count(inner.sizes, 0) > 0) return true;
    for (size_t d = 0; d < inner.sizes.size(); ++d) {
        if (outer.mins[d] > inner.mins[d] ||
            int64_t{outer.mins[d]} + outer.sizes[d] < int64_t{inner.mins[d]} + inner.sizes[d])
            return false;
    }
    return true;
}

/// The shape needed of each buffer, to compute the `kept` regions.
std::vector<Shape> query(const Job& job, const Executable& executable) {
    std::vector<Shape> shapes(job.outputs.size());
    std::vector<tw_buffer> asked(job.outputs.size());
    Arguments arguments{.inputs = {}, .parameters = job.parameters};
    for (const Buffer<>& input : job.inputs) arguments.inputs.push_back(input.raw_buffer());
    for (size_t i = 0; i < asked.size(); ++i) {
        const Region& region = job.outputs[i].kept;
        for (size_t d = 0; d < region.sizes.size(); ++d)
            shapes[i].push_back({region.mins[d], region.sizes[d], 0, 0});
        asked[i].dimensions = static_cast<int>(shapes[i].size());
        asked[i].dim = shapes[i].data();
        arguments.outputs.push_back(&asked[i]);
    }
    return executable.required(arguments);
}

}  // namespace

Arguments Job::arguments() const {
    Arguments result{.inputs = {}, .parameters = parameters};
    for (const Buffer<>& input : inputs) result.inputs.push_back(input.raw_buffer());
    for (const JobOutput& output : outputs) result.outputs.push_back(output.array.raw_buffer());
    return result;
}

Job Job::with_new_outputs() const {
    Job copy = *this;
    for (JobOutput& output : copy.outputs) {
        const tw_buffer& raw = *output.array.raw_buffer();
        output.array = allocate_shape(output.where, output.array.type(),
                                      Shape(raw.dim, raw.dim + raw.dimensions));
    }
    return copy;
}

Job prepare_job(const Program& program, const Executable& executable, const Request& request,
                const HeldInputs& held) {
    Job job;
    job.parameters = parameter_values(program, request);
    const std::vector<OutputRequest> requests = output_requests(program, request);
    job.inputs = load_inputs(program, request, held);
    const InputRegions regions = regions_of_inputs(program, request, job);
    for (const OutputRequest& one : requests) {
        const GuessedRegion guess = one.sizes ? GuessedRegion{from_zero(*one.sizes), ""}
                                              : guess_or_refuse(program, *one.stage, regions);
        if (job.size_origin.empty()) job.size_origin = guess.origin;
        job.outputs.push_back({one.name, one.stage->where, {}, guess.region, one.path});
    }
    for (size_t i = 0; i < regions.size(); ++i) {
        if (!regions[i]) job.inputs[i] = random_input(program.inputs[i], job.outputs[0].kept, i);
    }

    std::vector<Shape> needed = needs_query(program, requests[0].sizes.has_value())
                                    ? query(job, executable)
                                    : std::vector<Shape>();
    for (size_t i = 0; i < regions.size(); ++i) {
        if (constrains_stride(program.inputs[i]))
            job.inputs[i] = with_strides(program.inputs[i], job.inputs[i], needed[i]);
        job.inputs[i].raw_buffer()->flags = runtime::new_edition() << runtime::edition_shift;
    }
    for (size_t i = 0; i < requests.size(); ++i) {
        JobOutput& output = job.outputs[i];
        const Type type = requests[i].type;
        if (!needed.empty() && requests[i].sizes) {
            // What a constraint or a bound cuts short is left for the run to refuse.
            Shape& shape = needed[regions.size() + i];
            if (!holds_all(region_of(shape), output.kept))
                shape = strided_shape(*requests[i].stage, output.kept, shape);
        }
        const Region whole = needed.empty() ? output.kept : region_of(needed[regions.size() + i]);
        if (!requests[i].sizes) output.kept = whole;
        if (output.path) check_array_file(*output.path, type, output.kept.sizes);
        output.array = constrains_stride(*requests[i].stage)
                           ? allocate_shape(output.where, type, needed[regions.size() + i])
                           : allocate_region(output.where, type, whole);
    }
    return job;
}

void with_size_note(const Job& job, const std::function<void()>& run) {
    try {
        run();
    } catch (const CallRefused& error) {
        if (job.size_origin.empty()) throw;
        // Types and ranks have been checked, so the cause is a size.
        throw NotedError(error,
                         fmt::format("the output's size came from {}: choose another with --size",
                                     job.size_origin));
    }
}

void write_outputs(const Job& job) {
    std::vector<std::pair<std::string, Buffer<>>> files;
    for (const JobOutput& output : job.outputs) {
        if (!output.path) continue;
        Buffer<> array = output.array;
        if (!is_dense(array) || sizes_of(array) != output.kept.sizes) {
            array = allocate_region(output.where, array.type(), output.kept);
            array.copy_from(output.array);
        }
        files.emplace_back(*output.path, array);
    }
    write_array_files(files);
}

}  // namespace tilewright::core
