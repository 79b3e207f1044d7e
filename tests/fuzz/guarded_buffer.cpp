#include "fuzz/guarded_buffer.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <cmath>
#include <cstring>
#include <numeric>

#include "reference/coordinates.h"
#include "runtime/kept.h"
#include "support/error.h"
#include "support_numbers.h"

namespace tilewright::core::fuzz {
namespace {

constexpr int64_t guard_bytes = int64_t{1} << 24;

std::vector<tw_dimension> lay_out(const Shape& shape, Layout layout, int step, Random& random) {
    std::vector<size_t> order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    if (layout == Layout::transposed && !order.empty()) {
        std::ranges::rotate(order, order.end() - 1);
    }
    std::vector<tw_dimension> dimensions(shape.size());
    int stride = layout == Layout::stepped ? step : layout == Layout::sparse ? step + 3 : 1;
    for (const size_t d : order) {
        // A small stride in dimension 0 would ask for other code.
        if (layout == Layout::transposed && d == 0 && shape.size() > 1)
            stride = std::max(stride, 5);
        const bool flips = d == 0 ? layout == Layout::flipped : random.percent(10);
        const bool repeats = layout == Layout::broadcast && (d == 0 || random.percent(30));
        dimensions[d] = {shape[d].min, shape[d].extent, repeats ? 0 : flips ? -stride : stride, 0};
        stride *= std::max(shape[d].extent, 1);
        // Rows that are whole cache lines apart can be streamed together.
        if (random.percent(15)) stride = round_up(stride, 64);
        if (random.percent(20)) stride += random.between(1, 5);
    }
    return dimensions;
}

}  // namespace

GuardedBuffer::GuardedBuffer(Type type, const Shape& shape, Layout layout, int step,
                             uint64_t seed) {
    Random random(seed);
    dimensions_ = lay_out(shape, layout, step, random);
    int64_t before = 0;
    int64_t size = type.bytes();
    for (const tw_dimension& dimension : dimensions_) {
        const int64_t reach = int64_t{dimension.stride} * (dimension.extent - 1) * type.bytes();
        before -= std::min<int64_t>(reach, 0);
        size += std::abs(reach);
    }
    if (is_empty()) before = size = 0;

    const int64_t margin = random.percent(15) ? random.between(1, 63) : 0;
    const int64_t mapped = round_up(size + margin, page_bytes);
    void* mapping =
        mmap(nullptr, mapped + (2 * guard_bytes), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ensure(mapping != MAP_FAILED, "there is room for a buffer");
    bytes_ = {static_cast<uint8_t*>(mapping) + guard_bytes, static_cast<size_t>(mapped)};
    ensure(mprotect(bytes_.data(), mapped, PROT_READ | PROT_WRITE) == 0, "a buffer is writable");
    std::ranges::fill(bytes_, 0xa5);

    raw_.host = bytes_.data() + before + (random.percent(50) ? margin : mapped - size - margin);
    raw_.type = {type.code(), static_cast<uint8_t>(type.bits()), 1};
    raw_.dimensions = static_cast<int>(dimensions_.size());
    raw_.dim = dimensions_.data();
    const int special_percent = random.pick({0, 0, 3, 30});
    for_each_point(raw_, [&](const Point& point) {
        random.scalar(type, special_percent).store(element_at(raw_, point));
        return true;
    });
}

GuardedBuffer::~GuardedBuffer() {
    munmap(bytes_.data() - guard_bytes, bytes_.size() + (2 * guard_bytes));
}

bool GuardedBuffer::is_empty() const {
    return std::ranges::count(dimensions_, 0, &tw_dimension::extent) != 0;
}

void GuardedBuffer::make_read_only() const {
    ensure(mprotect(bytes_.data(), bytes_.size(), PROT_READ) == 0, "a buffer can be protected");
}

void GuardedBuffer::set_edition(uint64_t edition) {
    raw_.flags = edition << runtime::edition_shift;
}

void GuardedBuffer::fill_exactly(uint64_t seed) const {
    Random random(seed);
    int64_t before_infinity = random.percent(25) ? random.between(0, 60) : -1;
    for_each_point(raw_, [&](const Point& point) {
        const double value = before_infinity-- == 0 ? HUGE_VAL : random.between(-4, 4);
        Scalar::of_float(element_type(raw_), value).store(element_at(raw_, point));
        return true;
    });
}

void GuardedBuffer::zero_elements() const {
    for_each_point(raw_, [&](const Point& point) {
        std::memset(element_at(raw_, point), 0, element_type(raw_).bytes());
        return true;
    });
}

std::string GuardedBuffer::to_string() const {
    std::string text;
    for (const tw_dimension& d : dimensions_) {
        text += fmt::format("[min {}, extent {}, stride {}] ", d.min, d.extent, d.stride);
    }
    return fmt::format("{}at byte {} of {}", text, raw_.host - bytes_.data(), bytes_.size());
}

}  // namespace tilewright::core::fuzz
