#include "cli/inputs.h"

#include <algorithm>
#include <cstring>
#include <random>

#include "cli/files/array_file.h"
#include "cli/files/shape.h"
#include "cli/options.h"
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

template <typename T, typename Draw>
void fill(Buffer<>& array, Draw draw) {
    std::generate_n(static_cast<T*>(array.data()), array.number_of_elements(), draw);
}

}  // namespace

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

void fill_randomly(Buffer<>& array, uint64_t seed) {
    std::mt19937_64 random(seed);
    if (array.type() == Float(32)) {
        fill<float>(array, [&] { return static_cast<float>(random() >> 40) * 0x1p-24F; });
    } else if (array.type() == Float(64)) {
        fill<double>(array, [&] { return static_cast<double>(random() >> 11) * 0x1p-53; });
    } else if (const Type type = array.type(); type.is_float()) {
        const int steps = 2 << fraction_bits(type);
        fill<uint16_t>(array, [&] {
            return Scalar::of_float(type, static_cast<double>(random() % steps) / steps).bits;
        });
    } else if (array.type().is_bool()) {
        fill<bool>(array, [&] { return random() % 2 == 1; });
    } else {
        uint8_t* const bytes = array.raw_buffer()->host;
        const size_t count = array.number_of_elements() * array.type().bytes();
        for (size_t at = 0; at < count; at += sizeof(uint64_t)) {
            const uint64_t word = random();
            std::memcpy(bytes + at, &word, std::min(sizeof word, count - at));
        }
    }
}

}  // namespace tilewright::core
