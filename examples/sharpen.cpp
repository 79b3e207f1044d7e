// Sharpens a picture with an unsharp mask, and compares the schedule that Tilewright chooses with a
// naive one.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "cli/files/array_file.h"
#include "cli/files/shape.h"
#include "cli/timing.h"
#include "test_card.h"
#include "tilewright/tilewright.h"

using namespace tilewright;

namespace {

/// A 7-tap binomial filter, close to a Gaussian, over the values that `at(offset)` gives.
template <typename At>
Expr smooth(const At& at) {
    return (20 * at(0) + 15 * (at(-1) + at(1)) + 6 * (at(-2) + at(2)) + at(-3) + at(3)) / 64;
}

/// Adds to each pixel its difference from a blurred copy. Gives the stages, the output last.
std::vector<Func> unsharp_mask(const ImageParam& photo, int colours, float amount) {
    const Var x("x"), y("y"), c("c");
    const Func value("value"), down("down"), blur("blur"), sharpen("sharpen");

    value(x, y, c) = cast<float>(BoundaryConditions::repeat_edge(photo)(x, y, c));
    down(x, y, c) = smooth([&](int offset) { return value(x, y + offset, c); });
    blur(x, y, c) = smooth([&](int offset) { return down(x + offset, y, c); });

    // The cast saturates. A channel after the colours is alpha, which is kept.
    const Expr sharp = value(x, y, c) + amount * (value(x, y, c) - blur(x, y, c));
    sharpen(x, y, c) = select(c < colours, cast(photo.type(), sharp + 0.5F), photo(x, y, c));
    return {value, down, blur, sharpen};
}

Buffer<> read_photo(const std::string& path) {
    const auto [array, is_image] = core::read_array_file(path);
    if (!is_image) throw RuntimeError({path}, "the demo takes a PNG or a JPEG");
    return array.dimensions() == 2 ? core::with_channel_axis(array) : array;
}

double best_milliseconds(const Pipeline& pipeline, const Buffer<>& output, const Target& target) {
    const auto run = [&] { pipeline.realize(output, target); };
    run();  // The first run compiles.
    return core::measure(run).best_seconds * 1e3;
}

void demonstrate(const Buffer<>& picture, const std::string& path) {
    const std::vector<int> sizes = {picture.width(), picture.height(), picture.channels()};
    core::check_array_file(path, picture.type(), sizes);
    const Target target = get_jit_target_from_environment();
    const int colours = picture.channels() < 3 ? 1 : 3;
    constexpr float amount = 1.5F;

    ImageParam photo(picture.type(), 3, "photo");
    photo.set(picture);

    // Estimates are hints, not directives, so this pipeline is scheduled automatically.
    const Region region = {{0, sizes[0]}, {0, sizes[1]}, {0, sizes[2]}};
    photo.set_estimates(region);
    const Pipeline automatic = unsharp_mask(photo, colours, amount).back().set_estimates(region);

    std::vector<Func> stages = unsharp_mask(photo, colours, amount);
    for (Func& stage : stages) stage.compute_root();
    const Pipeline naive = stages.back();

    const Buffer<> result(picture.type(), sizes);
    const Buffer<> naive_result(picture.type(), sizes);
    const double time = best_milliseconds(automatic, result, target);
    const double naive_time = best_milliseconds(naive, naive_result, target);
    if (std::memcmp(result.data(), naive_result.data(), result.size_in_bytes()) != 0) {
        throw InternalError({}, "the two schedules gave different pixels, please report this");
    }
    core::write_array_file(path, result);

    std::printf("The schedule that Tilewright chose:\n%s\n",
                automatic.schedule_text(target).c_str());
    std::printf("picture    %s\n", core::describe_shape(picture.type(), sizes).c_str());
    std::printf("target     %s\n", target.to_string().c_str());
    std::printf("threads    %d\n", tw_thread_count());
    std::printf("naive      %.2f ms (one stage after another, serial and scalar)\n", naive_time);
    std::printf("automatic  %.2f ms\n", time);
    std::printf("speed-up   %.1fx, with the same pixels\n", naive_time / time);
    std::printf("wrote      %s\n", path.c_str());
}

}  // namespace

int main(int argc, char** argv) {
    if (argc < 2 || argc > 3 || argv[1][0] == '-') {
        std::fputs("usage: tilewright_demo OUTPUT.png [IMAGE]\n", stderr);
        return EXIT_FAILURE;
    }
    try {
        demonstrate(argc == 3 ? read_photo(argv[2]) : make_test_card(), argv[1]);
        return EXIT_SUCCESS;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return EXIT_FAILURE;
    }
}
