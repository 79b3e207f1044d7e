#include "cli/inputs.h"

#include "cli/files/array_file.h"
#include "cli/files/shape.h"
#include "cli/options.h"
#include "driver/sample_call.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

std::string way_out(const Array& input, const ArrayFile& file) {
    const int rank = file.array.dimensions();
    if (rank == input.rank()) {
        return fmt::format(
            "declare the input as {} and cast it in the program, or convert the file",
            file.array.type().to_string());
    }
    if (file.is_image && input.rank() == 2) {
        return "declare the input with a channel axis, as [x, y, c], or convert the image to grey";
    }
    return fmt::format("declare the input with rank {}, or pass a file of rank {}", rank,
                       input.rank());
}

Buffer<> load_input(const Array& input, const std::string& path) {
    ArrayFile file = read_array_file(path);
    Buffer<>& array = file.array;
    if (file.is_image && array.dimensions() == 2 && input.rank() == 3) {
        array = with_channel_axis(array);
    }
    if (array.type() != input.type || array.dimensions() != input.rank()) {
        fail_run({path}, "the file holds {}, but input `{}` is {} ({})\n  {}",
                 describe_shape(array.type(), sizes_of(array)), input.name,
                 describe_declaration(input), input.where.to_string(), way_out(input, file));
    }
    return array;
}

}  // namespace

std::vector<Buffer<>> load_inputs(const Program& program, const Request& request,
                                  const HeldInputs& held) {
    const auto paths = input_paths(program, request);
    std::vector<Buffer<>> arrays(paths.size());
    for (size_t i = 0; i < paths.size(); ++i) {
        const Array& input = program.inputs[i];
        if (held.contains(input.name)) arrays[i] = held.at(input.name);
        if (paths[i]) arrays[i] = load_input(input, *paths[i]);
    }
    return arrays;
}

void fill_randomly(Buffer<>& array, uint64_t seed) {
    fill_random_elements(
        array.type(), {array.raw_buffer()->host, array.number_of_elements() * array.type().bytes()},
        seed);
}

}  // namespace tilewright::core
