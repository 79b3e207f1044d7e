#include "driver/sample_call.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "autoschedule/sizes.h"
#include "driver/call_kind.h"
#include "driver/call_sizes.h"
#include "driver/elements.h"
#include "driver/executable.h"
#include "driver/lowering.h"
#include "runtime/kept.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

constexpr double most_assumed_bytes = 2e9;
constexpr double most_assumed_steps = 1e10;
/// An input's shape may change what is needed of it, or of another. That settles at once.
constexpr int most_bounds_queries = 4;

/// A few million points: a long signal, a photograph, or one with channels.
Region large_region(int rank) {
    Region region;
    for (int d = 0; d < rank; ++d) region.add_axis({0, rank == 1 ? 1 << 22 : d < 2 ? 2048 : 3});
    return region;
}

/// Odd, and long enough for a whole vector and a tail.
void cut_down(Region& region) {
    constexpr int longest[] = {83, 21, 3, 2};
    for (size_t d = 0; d < region.sizes.size(); ++d)
        region.sizes[d] = std::min(region.sizes[d], longest[std::min(d, std::size(longest) - 1)]);
}

std::vector<tw_dimension> laid_out(const Array& array, const Region& region,
                                   const std::vector<tw_dimension>& needed = {}) {
    if (const auto shape = lay_out_region(array, region, needed)) return *shape;
    fail_run(array.where, "`{}` cannot be as large as {}\n  give a smaller size or estimates",
             array.name, fmt::join(region.sizes, "x"));
}

void widen_axis(Region& region, int d, const tw_dimension& needed) {
    const int64_t end =
        std::max(int64_t{region.mins[d]} + region.sizes[d], int64_t{needed.min} + needed.extent);
    region.mins[d] = std::min(region.mins[d], needed.min);
    region.sizes[d] = static_cast<int>(std::min<int64_t>(end - region.mins[d], INT32_MAX));
}

template <typename T, typename Draw>
void fill_with(std::span<uint8_t> memory, Draw draw) {
    std::generate_n(reinterpret_cast<T*>(memory.data()), memory.size() / sizeof(T), draw);
}

}  // namespace

void fill_random_elements(Type type, std::span<uint8_t> memory, uint64_t seed) {
    std::mt19937_64 random(seed);
    if (type == Float(32)) {
        fill_with<float>(memory, [&] { return static_cast<float>(random() >> 40) * 0x1p-24F; });
    } else if (type == Float(64)) {
        fill_with<double>(memory, [&] { return static_cast<double>(random() >> 11) * 0x1p-53; });
    } else if (type.is_float()) {
        const int steps = 2 << fraction_bits(type);
        fill_with<uint16_t>(memory, [&] {
            return Scalar::of_float(type, static_cast<double>(random() % steps) / steps).bits;
        });
    } else if (type.is_bool()) {
        fill_with<bool>(memory, [&] { return random() % 2 == 1; });
    } else {
        for (size_t at = 0; at < memory.size(); at += sizeof(uint64_t)) {
            const uint64_t word = random();
            std::memcpy(&memory[at], &word, std::min(sizeof word, memory.size() - at));
        }
    }
}

SampleArray::SampleArray(Type type, std::vector<tw_dimension> shape)
    : type_(type), shape_(std::move(shape)) {
    raw_.type = {static_cast<uint8_t>(type.code()), static_cast<uint8_t>(type.bits()), 1};
    raw_.dimensions = static_cast<int>(shape_.size());
    raw_.dim = shape_.data();
}

std::vector<int> SampleArray::extents() const {
    return region_of(shape_).sizes;
}

std::pair<double, double> SampleArray::reach() const {
    double below = 0;
    double above = 0;
    for (const tw_dimension& dim : shape_)
        (dim.stride < 0 ? below : above) +=
            std::abs(1.0 * dim.stride) * std::max(dim.extent - 1, 0);
    return {below, above};
}

double SampleArray::bytes() const {
    const auto [below, above] = reach();
    return (below + above + 1) * type_.bytes();
}

bool SampleArray::has_same_bytes(const SampleArray& other) const {
    return std::memcmp(memory_.get(), other.memory_.get(), static_cast<size_t>(bytes())) == 0;
}

std::span<uint8_t> SampleArray::memory(const Array& owner) {
    const auto size = static_cast<size_t>(bytes());
    if (!memory_) {
        const size_t lines = (size / cache_line_bytes) + 1;
        memory_.reset(
            static_cast<uint8_t*>(std::aligned_alloc(cache_line_bytes, lines * cache_line_bytes)));
        if (!memory_) {
            fail_run(owner.where, "out of memory: `{}` needs {:.0f} bytes\n  give a smaller size",
                     owner.name, bytes());
        }
        raw_.host = memory_.get() + (static_cast<int64_t>(reach().first) * type_.bytes());
    }
    return {memory_.get(), size};
}

void SampleArray::start_edition() {
    raw_.flags = runtime::new_edition() << runtime::edition_shift;
}

SampleCall::SampleCall(const Program& program, KnownArguments known, bool is_small)
    : program_(program), known_(std::move(known)), owners_(buffer_arrays(program)) {
    known_.inputs.resize(program.inputs.size());
    known_.parameters.resize(program.parameters.size());
    known_.outputs.resize(program.outputs().size());
    choose_parameters();
    guess_shapes(is_small);
    if (is_small) std::ranges::fill(known_.inputs, nullptr);
    const Executable queries(program, {}, get_host_target());
    for (int round = 0; round < most_bounds_queries; ++round) {
        if (!fit_shapes(queries.required(arguments()), round == 0, is_small)) break;
    }
}

void SampleCall::choose_parameters() {
    for (const Parameter& parameter : program_.parameters) {
        std::optional<Scalar> value = known_.parameters[parameters_.size()];
        if (!value) value = parameter.default_value;
        if (!value) value = parameter.estimate;
        if (!value) assumed_parameters_.push_back(parameter.name);
        const Type type = parameter.type;
        parameters_.push_back(
            value.value_or(type.is_float() ? Scalar::of_float(type, 1) : Scalar::of_int(type, 1)));
    }
}

void SampleCall::guess_shapes(bool is_small) {
    InputRegions inputs;
    for (const tw_buffer* buffer : known_.inputs) {
        inputs.emplace_back();
        if (buffer != nullptr) inputs.back() = region_of({buffer->dim, size_t(buffer->dimensions)});
    }
    const Region large = large_region(std::ranges::max(owners_, {}, &Array::rank)->rank());
    // What an input without a size is taken to be like.
    Region model = large;
    int modelled_axes = 0;
    std::vector<std::pair<Type, Region>> regions(inputs.size());
    auto given = known_.outputs.begin();
    for (const Stage* output : program_.outputs()) {
        const auto guess = guess_region(program_, *output, inputs);
        Region region = guess ? guess->region : *estimated_region(*output, large);
        if (const auto& axes = *given++) {
            region = {};
            for (const Estimate& axis : *axes) region.add_axis(axis);
        } else if (!guess) {
            assumes_sizes_ = true;
            for (int d = 0; d < output->rank(); ++d) {
                if (follows_updates(*output, d) && !output->estimates[d]) region.sizes[d] = 1;
            }
        }
        for (int& d = modelled_axes; d < output->rank() && !follows_updates(*output, d); ++d) {
            model.mins[d] = region.mins[d];
            model.sizes[d] = region.sizes[d];
        }
        for (const Type type : output->types()) regions.emplace_back(type, region);
    }
    for (size_t i = 0; i < inputs.size(); ++i) {
        const Array& input = program_.inputs[i];
        regions[i] = {input.type, inputs[i].value_or(*estimated_region(input, model))};
        assumes_sizes_ |= modelled_axes == 0 && !inputs[i] && !estimated_region(input);
    }
    for (auto& [type, region] : regions) {
        if (is_small) cut_down(region);
        arrays_.emplace_back(type, laid_out(*owners_[arrays_.size()], region));
    }
}

bool SampleCall::fit_shapes(const std::vector<std::vector<tw_dimension>>& needed, bool may_shrink,
                            bool is_small) {
    bool has_changed = false;
    for (size_t i = 0; i < arrays_.size(); ++i) {
        const Array& array = *owners_[i];
        const tw_buffer* given = i < known_.inputs.size() ? known_.inputs[i] : nullptr;
        Region region = region_of(arrays_[i].shape());
        for (int d = 0; given == nullptr && d < array.rank(); ++d) {
            const tw_dimension& side = needed[i][d];
            if (side.extent <= 0) continue;
            if (i >= known_.inputs.size() || (may_shrink && (is_small || !array.estimates[d]))) {
                region.mins[d] = side.min;
                region.sizes[d] = side.extent;
            }
            widen_axis(region, d, side);
        }
        const std::vector<tw_dimension> shape =
            given != nullptr && !constrains_stride(array)
                ? std::vector(given->dim, given->dim + given->dimensions)
                : laid_out(array, region, needed[i]);
        has_changed |= !std::ranges::equal(shape, arrays_[i].shape(), is_same_dimension);
        arrays_[i] = SampleArray(arrays_[i].type(), shape);
    }
    return has_changed;
}

void SampleCall::allocate() {
    // The system would promise the memory, and end the process as it is filled.
    const double memory = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    if (bytes() > memory) {
        fail_run(owners_.back()->where,
                 "the inputs and outputs need {:.3g} GB, and this computer has {:.3g}\n"
                 "  give a smaller size",
                 bytes() / 1e9, memory / 1e9);
    }
    for (size_t i = 0; i < known_.inputs.size(); ++i) {
        SampleArray& array = arrays_[i];
        const tw_buffer* given = known_.inputs[i];
        if (given == nullptr || given->host == nullptr) {
            fill_random_elements(array.type(), array.memory(*owners_[i]), i);
        } else if (constrains_stride(*owners_[i])) {
            array.memory(*owners_[i]);
            for_each_pair(array.raw(), *given, [&](uint8_t* to, const uint8_t* from) {
                std::memcpy(to, from, array.type().bytes());
            });
        } else {
            array.borrow(given->host);
        }
        array.start_edition();
    }
    clear_outputs();
}

void SampleCall::clear_outputs() {
    for (size_t i = known_.inputs.size(); i < arrays_.size(); ++i) {
        const std::span<uint8_t> memory = arrays_[i].memory(*owners_[i]);
        std::memset(memory.data(), 0, memory.size());
    }
}

std::vector<SampleArray> SampleCall::take_outputs() {
    std::vector<SampleArray> results;
    for (SampleArray& output : std::span(arrays_).subspan(known_.inputs.size()))
        results.push_back(std::exchange(output, SampleArray(output.type(), output.shape())));
    return results;
}

Arguments SampleCall::arguments() const {
    Arguments arguments{.inputs = {}, .parameters = parameters_};
    for (size_t i = 0; i < arrays_.size(); ++i)
        (i < known_.inputs.size() ? arguments.inputs : arguments.outputs)
            .push_back(&arrays_[i].raw());
    return arguments;
}

double SampleCall::bytes() const {
    double total = 0;
    for (const SampleArray& array : arrays_) total += array.bytes();
    return total;
}

bool SampleCall::has_random_data() const {
    return std::ranges::any_of(known_.inputs, [](const tw_buffer* input) {
        return input == nullptr || input->host == nullptr;
    });
}

bool SampleCall::is_impractical() const {
    if (!assumes_sizes_) return false;
    const Program rewritten = rewrite_for(program_, get_host_target());
    const StageGraph graph(rewritten);
    const auto steps = steps_of_definitions(graph, actual_sizes(rewritten, arguments()));
    for (int id = graph.first_stage(); id < graph.size(); ++id) {
        // A stage without updates may be inlined, and never computed over its whole region.
        if (graph[id].updates.empty()) continue;
        if (std::ranges::max(steps[id]) > most_assumed_steps) return true;
    }
    return bytes() > most_assumed_bytes;
}

std::vector<std::string> SampleCall::notes() const {
    std::vector<std::string> notes;
    if (assumes_sizes_)
        notes.emplace_back("no size or estimate was given, so these large sizes are assumed");
    for (const Symbol name : assumed_parameters_)
        notes.push_back(fmt::format("parameter `{}` has no value, so it is taken as 1", name));
    return notes;
}

}  // namespace tilewright::core
