#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tilewright/expr.h"
#include "tilewright/runtime.h"

struct halide_buffer_t;

namespace tilewright {

namespace detail {

struct BufferState;

/// The arguments `width, height, ..., "name"` of a buffer's constructor.
struct Sizes {
    std::vector<int> extents;
    std::string name;

    void add(int64_t extent);
    void add(const std::string& text) { name = text; }

    template <typename... Args>
    static Sizes of(const Args&... args) {
        Sizes sizes;
        (sizes.add(args), ...);
        return sizes;
    }
};

}  // namespace detail

/// The part of `Buffer<T>` that does not depend on `T`. It is a handle: copies share the elements
/// and the shape. Dimension 0 is the innermost, unless the strides say otherwise.
class AnyBuffer {
public:
    class Dimension {
    public:
        explicit Dimension(const tw_dimension& dimension) : dimension_(dimension) {}

        int min() const { return dimension_.min; }
        int extent() const { return dimension_.extent; }
        int max() const { return min() + extent() - 1; }
        /// In elements.
        int stride() const { return dimension_.stride; }

    private:
        tw_dimension dimension_;
    };

    /// False of a default-constructed buffer, which refuses every other method.
    bool defined() const { return state_ != nullptr; }
    bool same_as(const AnyBuffer& other) const { return state_ == other.state_; }

    /// What pipelines and their errors call this buffer.
    const std::string& name() const;
    void set_name(const std::string& name);

    Type type() const;
    int dimensions() const { return raw_buffer()->dimensions; }
    Dimension dim(int d) const {
        if (d < 0 || d >= dimensions()) refuse_dimension(d);
        return Dimension(raw_->dim[d]);
    }

    // A dimension that the buffer lacks has extent 1.
    int width() const { return dimensions() > 0 ? dim(0).extent() : 1; }
    int height() const { return dimensions() > 1 ? dim(1).extent() : 1; }
    int channels() const { return dimensions() > 2 ? dim(2).extent() : 1; }

    int left() const { return dim(0).min(); }
    int right() const { return dim(0).max(); }
    int top() const { return dim(1).min(); }
    int bottom() const { return dim(1).max(); }

    int min(int d) const { return dim(d).min(); }
    int extent(int d) const { return dim(d).extent(); }
    int stride(int d) const { return dim(d).stride(); }

    /// Whether the first dimensions hold these coordinates.
    bool contains(const std::vector<int>& coordinates) const;
    template <typename... Rest>
    bool contains(int first, Rest... rest) const {
        return contains(std::vector<int>{first, static_cast<int>(rest)...});
    }

    size_t number_of_elements() const;
    /// From the lowest address to the highest, gaps included.
    size_t size_in_bytes() const;

    /// Gives the first dimensions new coordinates. No element moves.
    void set_min(const std::vector<int>& mins);
    template <typename... Rest>
    void set_min(int first, Rest... rest) {
        set_min(std::vector<int>{first, static_cast<int>(rest)...});
    }

    // These change the shape, for every copy of this handle. No element moves.

    /// Keeps the coordinates from `min` to `min + extent - 1` in dimension `d`.
    void crop(int d, int min, int extent);
    /// Takes a min and an extent for each of the first dimensions.
    void crop(const std::vector<std::pair<int, int>>& region);
    /// Fixes the coordinate in dimension `d`, by default at its min, and drops that dimension.
    void slice(int d, int position);
    void slice(int d) { slice(d, dim(d).min()); }
    /// Inserts a dimension `d` that holds just `position`.
    void embed(int d, int position = 0);
    void add_dimension() { embed(dimensions()); }
    void transpose(int first, int second);
    /// Dimension `d` moves to `order[d]`.
    void transpose(const std::vector<int>& order);
    void translate(int d, int delta);
    void translate(const std::vector<int>& deltas);

    // There is no device, so the elements are always on the host.
    void set_host_dirty(bool is_dirty = true);
    bool host_dirty() const;
    bool device_dirty() const { return false; }
    bool has_device_allocation() const { return false; }
    int copy_to_host(void* /*context*/ = nullptr) const { return 0; }
    int device_sync(void* /*context*/ = nullptr) const { return 0; }
    int device_free(void* /*context*/ = nullptr) const { return 0; }

    /// What keeps the elements alive. Null for the caller's memory, if it was given no owner.
    const std::shared_ptr<void>& owner() const;
    /// A pipeline refuses to write such a buffer or its views, and so does `copy_from`.
    bool is_read_only() const;

    /// Copies the elements whose coordinates lie in both buffers. They must not share memory.
    void copy_from(const AnyBuffer& source);

    /// Valid while any copy of this handle lives.
    tw_buffer* raw_buffer() const {
        if (!defined()) refuse_undefined();
        return raw_;
    }
    /// For a function that was compiled ahead of time. The two structs have one layout.
    operator halide_buffer_t*() const { return reinterpret_cast<halide_buffer_t*>(raw_buffer()); }

protected:
    static constexpr size_t most_dimensions = 16;

    AnyBuffer() = default;
    // Sizes give a dense layout with dimension 0 innermost. Without `data`, it is allocated.
    AnyBuffer(Type type, const detail::Sizes& sizes);
    AnyBuffer(Type type, const void* data, const detail::Sizes& sizes);
    AnyBuffer(Type type, const void* data, int rank, const tw_dimension* shape,
              const std::string& name);
    /// `descriptor` is a `tw_buffer` or a `halide_buffer_t`.
    AnyBuffer(const void* descriptor, const std::string& name, std::shared_ptr<void> owner,
              bool is_read_only);
    /// Allocated, with the dimensions `order` from the innermost out.
    AnyBuffer(Type type, const detail::Sizes& sizes, const std::vector<int>& order);

    /// New, dense memory with the coordinates of `model`, and its order of dimensions in memory.
    static AnyBuffer shaped_like(Type type, const AnyBuffer& model, const std::string& name);
    /// The same elements, with a shape of its own.
    AnyBuffer new_view() const;
    void check_covered_by(const AnyBuffer& other) const;

    static void check_type(Type given, Type expected, const SourceLocation& where);
    void check_rank(int expected, const SourceLocation& where = {}) const;
    Expr read(const std::vector<Operand>& coordinates, const SourceLocation& where) const;

    /// In elements from `host`, given the first `count` coordinates.
    ptrdiff_t offset_of(const int* position, int count) const {
        ptrdiff_t offset = 0;
        for (int d = 0; d < count; ++d) {
            offset += (ptrdiff_t{position[d]} - raw_->dim[d].min) * raw_->dim[d].stride;
        }
        return offset;
    }

    /// Calls `visit(position)` at every element, with dimension 0 varying fastest.
    template <typename Visit>
    void for_each_position(const Visit& visit) const {
        if (number_of_elements() == 0) return;
        const int rank = dimensions();
        const tw_dimension row = rank > 0 ? raw_->dim[0] : tw_dimension{0, 1, 0, 0};
        std::vector<int> position(rank + 1);
        for (int d = 0; d < rank; ++d) position[d] = raw_->dim[d].min;
        do {
            for (int x = 0; x < row.extent; ++x) {
                position[0] = row.min + x;
                visit(static_cast<const int*>(position.data()));
            }
        } while (next_row(position.data()));
    }

    uint8_t* host() const { return raw_->host; }
    uint8_t* lowest_address() const;

private:
    explicit AnyBuffer(std::shared_ptr<detail::BufferState> state);

    bool next_row(int* position) const;
    [[noreturn]] static void refuse_undefined();
    [[noreturn]] void refuse_dimension(int d) const;

    friend struct detail::Access;
    std::shared_ptr<detail::BufferState> state_;
    /// Inside `state_`, so that reading an element needs no call.
    tw_buffer* raw_ = nullptr;
};

}  // namespace tilewright
