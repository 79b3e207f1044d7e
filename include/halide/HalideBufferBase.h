// The part of `Halide::Runtime::Buffer` that does not depend on the type of its elements. Include
// HalideBuffer.h.
#pragma once

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "HalideRuntime.h"

namespace Halide::Runtime {
// Keeps these symbols apart from Halide's own, in a program that links both.
inline namespace tilewright_1 {

template <typename... Ts>
using IfIntegers = std::enable_if_t<((std::is_integral_v<Ts> || std::is_enum_v<Ts>) && ...)>;

/// A shape and a share of the memory. A copy has a shape of its own and the same elements.
/// It is a template only so that a file compiles just the members that it uses.
template <typename = void>
class BasicBuffer {
public:
    using Allocate = void* (*)(size_t);
    using Deallocate = void (*)(void*);
    using Rectangle = std::vector<std::pair<int, int>>;

    /// Iterates over its coordinates.
    class Dimension {
    public:
        struct iterator {
            int at;

            int operator*() const { return at; }
            bool operator!=(const iterator& other) const { return at != other.at; }
            iterator& operator++() { return ++at, *this; }
        };

        explicit Dimension(const halide_dimension_t& dim) : dim_(dim) {}

        int min() const { return dim_.min; }
        int extent() const { return dim_.extent; }
        int stride() const { return dim_.stride; }
        int max() const { return dim_.min + dim_.extent - 1; }
        iterator begin() const { return {min()}; }
        iterator end() const { return {max() + 1}; }

    private:
        const halide_dimension_t& dim_;
    };

    BasicBuffer(const BasicBuffer& other) : BasicBuffer(other.raw_, other.owner_) {}
    BasicBuffer(BasicBuffer&& other) noexcept : raw_() { swap(other); }
    BasicBuffer& operator=(BasicBuffer other) noexcept { return swap(other), *this; }
    ~BasicBuffer() = default;

    halide_buffer_t* raw_buffer() { return &raw_; }
    const halide_buffer_t* raw_buffer() const { return &raw_; }
    operator halide_buffer_t*() { return &raw_; }
    /// What keeps the elements alive. Null where the caller does.
    const std::shared_ptr<void>& owner() const { return owner_; }
    bool owns_host_memory() const { return owner_ != nullptr; }
    bool is_bounds_query() const { return raw_.is_bounds_query(); }

    halide_type_t type() const { return raw_.type; }
    int dimensions() const { return raw_.dimensions; }
    size_t number_of_elements() const { return raw_.number_of_elements(); }
    size_t size_in_bytes() const { return raw_.size_in_bytes(); }

    Dimension dim(int d) const { return Dimension(raw_.dim[checked(d)]); }
    int min(int d) const { return dim(d).min(); }
    int extent(int d) const { return dim(d).extent(); }
    int stride(int d) const { return dim(d).stride(); }
    int width() const { return dimensions() > 0 ? extent(0) : 1; }
    int height() const { return dimensions() > 1 ? extent(1) : 1; }
    int channels() const { return dimensions() > 2 ? extent(2) : 1; }
    int left() const { return dim(0).min(); }
    int right() const { return dim(0).max(); }
    int top() const { return dim(1).min(); }
    int bottom() const { return dim(1).max(); }

    bool contains(const std::vector<int>& at) const {
        for (int d = 0; d < count(at); ++d) {
            if (at[d] < min(d) || at[d] > dim(d).max()) return false;
        }
        return true;
    }
    template <typename... Ints, typename = IfIntegers<Ints...>>
    bool contains(Ints... at) const {
        return contains(list(at...));
    }

    /// Gives the buffer new, uninitialised memory for its present shape.
    void allocate(Allocate acquire = nullptr, Deallocate release = nullptr) {
        constexpr size_t alignment = 128;
        double span = type().bytes();
        for (const halide_dimension_t& side : shape_) {
            require(side.extent >= 0, "an extent is negative");
            span += std::abs(1.0 * side.stride) * side.extent * type().bytes();
        }
        require(span < 1e18, "out of memory");
        size_t room = size_in_bytes() + alignment;
        void* memory = acquire ? acquire(room) : std::malloc(room);
        require(memory != nullptr, "out of memory");
        owner_.reset(memory, [release](void* p) { release ? release(p) : std::free(p); });
        std::align(alignment, 1, memory, room);
        raw_.host = static_cast<uint8_t*>(memory) - (raw_.begin_offset() * type().bytes());
        // The other bits mark elements that a pipeline has seen as a constant input.
        raw_.flags &= halide_buffer_flag_host_dirty | halide_buffer_flag_device_dirty;
    }
    void deallocate() {
        owner_.reset();
        raw_.host = nullptr;
    }

    void crop(int d, int first, int extent) {
        require(extent >= 0 && first >= min(d) && int64_t{first} + extent - 1 <= dim(d).max(),
                "a crop or a slice lies outside the buffer");
        if (raw_.host) raw_.host += (ptrdiff_t{first} - min(d)) * stride(d) * type().bytes();
        shape_[d].min = first;
        shape_[d].extent = extent;
    }
    /// A minimum and an extent for each of the first dimensions.
    void crop(const Rectangle& part) {
        for (int d = 0; d < count(part); ++d) crop(d, part[d].first, part[d].second);
    }

    void translate(int d, int by) { shape_[checked(d)].min += by; }
    void translate(const std::vector<int>& by) {
        for (int d = 0; d < count(by); ++d) translate(d, by[d]);
    }
    void set_min(const std::vector<int>& mins) {
        for (int d = 0; d < count(mins); ++d) shape_[checked(d)].min = mins[d];
    }
    template <typename... Ints, typename = IfIntegers<Ints...>>
    void set_min(Ints... mins) {
        set_min(list(mins...));
    }

    void transpose(int a, int b) { std::swap(shape_[checked(a)], shape_[checked(b)]); }
    /// Dimension `d` becomes dimension `order[d]`.
    void transpose(const std::vector<int>& order) {
        require_permutation(order, shape_.size());
        const Shape before = shape_;
        for (size_t d = 0; d < order.size(); ++d) shape_[order[d]] = before[d];
    }

    // Elements are always on the host.
    bool host_dirty() const { return raw_.host_dirty(); }
    bool device_dirty() const { return raw_.device_dirty(); }
    void set_host_dirty(bool on = true) { raw_.set_host_dirty(on); }
    void set_device_dirty(bool on = true) { raw_.set_device_dirty(on); }
    bool has_device_allocation() const { return raw_.device != 0; }
    int copy_to_host(void* /*context*/ = nullptr) { return 0; }
    int device_sync(void* /*context*/ = nullptr) { return 0; }
    int device_free(void* /*context*/ = nullptr) { return 0; }
    void device_deallocate() {}

protected:
    using Shape = std::vector<halide_dimension_t>;

    BasicBuffer(const halide_buffer_t& raw, std::shared_ptr<void> owner)
        : raw_(raw), shape_(raw.dim, raw.dim + raw.dimensions), owner_(std::move(owner)) {
        point_at_shape();
    }
    BasicBuffer(halide_type_t type, const void* data, Shape shape)
        : raw_(), shape_(std::move(shape)) {
        raw_.type = type;
        raw_.host = static_cast<uint8_t*>(const_cast<void*>(data));
        point_at_shape();
    }

    static void require(bool holds, const char* cause) {
        if (holds) return;
#ifdef __cpp_exceptions
        throw std::runtime_error(std::string("Buffer: ") + cause);
#else
        std::fprintf(stderr, "Buffer: %s\n", cause);
        std::abort();
#endif
    }

    template <typename... Ints>
    static std::vector<int> list(Ints... values) {
        return {static_cast<int>(values)...};
    }

    /// `order` lists the dimensions from the innermost in memory.
    static Shape dense(const std::vector<int>& sizes, const std::vector<int>& order = {}) {
        if (!order.empty()) require_permutation(order, sizes.size());
        Shape shape(sizes.size());
        int64_t stride = 1;
        for (size_t i = 0; i < sizes.size(); ++i) {
            const size_t d = order.empty() ? i : order[i];
            require(sizes[d] >= 0, "an extent is negative");
            require(stride <= INT32_MAX, "a stride would not fit 32 bits");
            shape[d] = {0, sizes[d], static_cast<int>(stride)};
            stride *= sizes[d];
        }
        return shape;
    }

    /// The coordinates of `model`, dense in `order`.
    static Shape dense_like(const BasicBuffer& model, const std::vector<int>& order) {
        std::vector<int> sizes(model.shape_.size());
        for (size_t d = 0; d < sizes.size(); ++d) sizes[d] = model.shape_[d].extent;
        Shape shape = dense(sizes, order);
        for (size_t d = 0; d < sizes.size(); ++d) shape[d].min = model.shape_[d].min;
        return shape;
    }

    static std::vector<int> storage_order(const BasicBuffer& of) {
        std::vector<int> order(of.shape_.size());
        for (int d = 0; d < count(order); ++d) order[d] = d;
        std::sort(order.begin(), order.end(), [&](int a, int b) {
            return std::pair(std::llabs(of.stride(a)), a) < std::pair(std::llabs(of.stride(b)), b);
        });
        return order;
    }

    void drop_dimension(int d, int at) {
        crop(d, at, 1);
        shape_.erase(shape_.begin() + d);
        point_at_shape();
    }

    void insert_dimension(int d, int at) {
        require(d >= 0 && d <= dimensions(), "there is no such dimension");
        const int64_t beyond =
            shape_.empty() ? 1 : int64_t{shape_.back().stride} * shape_.back().extent;
        // With one coordinate, any stride will do.
        const int stride = std::llabs(beyond) <= INT32_MAX ? static_cast<int>(beyond) : 0;
        shape_.insert(shape_.begin() + d, {at, 1, stride});
        point_at_shape();
    }

    /// Copies the elements at the coordinates that both have.
    void copy_elements(BasicBuffer from) {
        require(type() == from.type() && dimensions() == from.dimensions(),
                "a copy needs the same type and number of dimensions on both sides");
        BasicBuffer to = *this;
        for (int d = 0; d < dimensions(); ++d) {
            const int first = std::max(min(d), from.min(d));
            const int last = std::min(dim(d).max(), from.dim(d).max());
            if (last < first) return;
            to.crop(d, first, last - first + 1);
            from.crop(d, first, last - first + 1);
        }
        const size_t bytes = type().bytes();
        for_each_row<2>({&to, &from}, [&](auto rows, auto steps, ptrdiff_t length) {
            if (steps[0] == 1 && steps[1] == 1) {
                std::memmove(rows[0], rows[1], length * bytes);
                return;
            }
            for (ptrdiff_t i = 0; i < length; ++i) {
                const auto offset = static_cast<ptrdiff_t>(i * bytes);
                std::memmove(rows[0] + (offset * steps[0]), rows[1] + (offset * steps[1]), bytes);
            }
        });
        set_host_dirty();
    }

    /// Calls `visit(addresses, strides, length)` for each innermost row of the first buffer, and
    /// the same coordinates of the others.
    template <size_t N, typename Visit>
    static void for_each_row(const std::array<const BasicBuffer*, N>& buffers, Visit visit) {
        const BasicBuffer& first = *buffers[0];
        if (first.number_of_elements() == 0) return;
        const std::vector<int> order = storage_order(first);
        std::array<ptrdiff_t, N> steps{};
        for (size_t i = 0; i < N; ++i) {
            require(buffers[i]->raw_.host != nullptr, "the buffer has no memory");
            require(buffers[i]->covers(first), "the buffers have different coordinates");
            steps[i] = order.empty() ? 1 : buffers[i]->stride(order[0]);
        }
        std::vector<int> at = first.first_point();
        do {
            std::array<uint8_t*, N> rows{};
            for (size_t i = 0; i < N; ++i) rows[i] = buffers[i]->raw_.address_of(at.data());
            visit(rows, steps, order.empty() ? 1 : first.extent(order[0]));
        } while (first.advance(at, 1, count(order), order.data()));
    }

    std::vector<int> first_point() const {
        std::vector<int> at(shape_.size());
        for (size_t d = 0; d < at.size(); ++d) at[d] = shape_[d].min;
        return at;
    }

    /// Counts `at` up like an odometer, over the dimensions from `begin` to before `end`, or those
    /// at these places of `order`. Returns false after the last point.
    bool advance(std::vector<int>& at, int begin, int end, const int* order = nullptr) const {
        for (int i = begin; i < end; ++i) {
            const int d = order ? order[i] : i;
            if (++at[d] - shape_[d].min < shape_[d].extent) return true;
            at[d] = shape_[d].min;
        }
        return false;
    }

private:
    template <typename List>
    static int count(const List& items) {
        return static_cast<int>(items.size());
    }

    static void require_permutation(std::vector<int> order, size_t size) {
        std::sort(order.begin(), order.end());
        bool is_whole = order.size() == size;
        for (int d = 0; d < count(order); ++d) is_whole = is_whole && order[d] == d;
        require(is_whole, "an order must name each dimension once");
    }

    int checked(int d) const {
        require(d >= 0 && d < dimensions(), "there is no such dimension");
        return d;
    }

    bool covers(const BasicBuffer& other) const {
        if (dimensions() != other.dimensions()) return false;
        for (int d = 0; d < dimensions(); ++d) {
            if (min(d) > other.min(d) || dim(d).max() < other.dim(d).max()) return false;
        }
        return true;
    }

    void point_at_shape() {
        raw_.dimensions = count(shape_);
        raw_.dim = shape_.data();
    }

    void swap(BasicBuffer& other) noexcept {
        std::swap(raw_, other.raw_);
        shape_.swap(other.shape_);
        owner_.swap(other.owner_);
    }

    halide_buffer_t raw_;
    Shape shape_;
    std::shared_ptr<void> owner_;
};

using BufferBase = BasicBuffer<>;

}  // namespace tilewright_1
}  // namespace Halide::Runtime
