#pragma once

#include <initializer_list>
#include <utility>

#include "tilewright/any_buffer.h"

struct halide_dimension_t;

namespace tilewright {

class Realization;

namespace detail {

const AnyBuffer& only_buffer(const Realization& realization, const SourceLocation& where);

template <size_t>
using Coordinate = int;

template <typename T>
constexpr bool is_size = std::is_convertible_v<const T&, int> && !std::is_floating_point_v<T>;

/// The extents of a C array, innermost first.
template <typename Array>
std::vector<int> extents_of() {
    std::vector<int> extents;
    if constexpr (std::is_array_v<Array>) {
        extents = extents_of<std::remove_extent_t<Array>>();
        extents.push_back(std::extent_v<Array>);
    }
    return extents;
}

/// A `Halide::Runtime::Buffer`, whose header these need not include.
template <typename Other, typename = void>
constexpr bool is_runtime_buffer = false;
template <typename Other>
constexpr bool is_runtime_buffer<Other,
                                 std::void_t<decltype(std::declval<Other&>().raw_buffer())>> =
    std::is_convertible_v<decltype(std::declval<Other&>().raw_buffer()), const halide_buffer_t*>;

}  // namespace detail

/// In place of a Buffer's number of dimensions: it is known only at run time.
inline constexpr int AnyDims = -1;

/// A grid of elements of type `T`. With `void`, the type is known only at run time. Unless `Dims`
/// is `AnyDims`, a buffer with another number of dimensions is refused.
///
/// New elements are zero and aligned to 64 bytes, and live as long as any buffer that views them.
/// Memory that the caller supplies stays the caller's.
template <typename T = void, int Dims = AnyDims>
class Buffer : public AnyBuffer {
    static_assert(Dims >= AnyDims && Dims <= static_cast<int>(most_dimensions),
                  "a Buffer has 0 to 16 dimensions");

    using Element = std::remove_const_t<T>;
    template <typename... Args>
    using IfSizes = detail::If<(
        ... && (detail::is_size<Args> || std::is_convertible_v<const Args&, std::string>))>;
    template <typename U, int OtherDims>
    static constexpr bool converts_from =
        (Dims == AnyDims || OtherDims == AnyDims || Dims == OtherDims) &&
        (std::is_const_v<T> || !std::is_const_v<U>) &&
        (std::is_void_v<T> || std::is_void_v<U> || std::is_same_v<Element, std::remove_const_t<U>>);

public:
    Buffer() = default;

    /// `Buffer<float>(width, height)`. A name may follow the sizes.
    template <typename First, typename... Rest, detail::If<detail::is_size<First>> = 0,
              IfSizes<Rest...> = 0>
    explicit Buffer(const First& first, const Rest&... rest)
        : AnyBuffer(type_of<T>(), detail::Sizes::of(first, rest...)) {
        check_dims();
    }
    explicit Buffer(const std::vector<int>& sizes, const std::string& name = "")
        : Buffer(type_of<T>(), sizes, name) {}
    explicit Buffer(std::initializer_list<int> sizes) : Buffer(type_of<T>(), sizes) {}

    /// `Buffer<>(UInt(8), width, height)`.
    template <typename First, typename... Rest, detail::If<detail::is_size<First>> = 0,
              IfSizes<Rest...> = 0>
    Buffer(Type type, const First& first, const Rest&... rest)
        : AnyBuffer(checked(type), detail::Sizes::of(first, rest...)) {
        check_dims();
    }
    Buffer(Type type, const std::vector<int>& sizes, const std::string& name = "")
        : AnyBuffer(checked(type), {sizes, name}) {
        check_dims();
    }

    /// `order` lists the dimensions from the innermost in memory to the outermost.
    Buffer(const std::vector<int>& sizes, const std::vector<int>& order,
           const std::string& name = "")
        : Buffer(type_of<T>(), sizes, order, name) {}
    // Numbers in braces would otherwise also convert to a name.
    Buffer(const std::vector<int>& sizes, std::initializer_list<int> order)
        : Buffer(type_of<T>(), sizes, order, "") {}
    Buffer(Type type, const std::vector<int>& sizes, std::initializer_list<int> order)
        : Buffer(type, sizes, order, "") {}
    Buffer(Type type, const std::vector<int>& sizes, const std::vector<int>& order,
           const std::string& name = "")
        : AnyBuffer(checked(type), {sizes, name}, order) {
        check_dims();
    }

    /// Views dense memory.
    template <typename First, typename... Rest, detail::If<detail::is_size<First>> = 0,
              IfSizes<Rest...> = 0>
    Buffer(Type type, T* data, const First& first, const Rest&... rest)
        : AnyBuffer(checked(type), data, detail::Sizes::of(first, rest...)) {
        check_dims();
    }
    template <typename First, typename... Rest, detail::If<detail::is_size<First>> = 0,
              IfSizes<Rest...> = 0>
    Buffer(T* data, const First& first, const Rest&... rest)
        : Buffer(type_of<T>(), data, first, rest...) {}
    Buffer(T* data, const std::vector<int>& sizes, const std::string& name = "")
        : Buffer(type_of<T>(), data, sizes, name) {}
    Buffer(Type type, T* data, const std::vector<int>& sizes, const std::string& name = "")
        : AnyBuffer(checked(type), data, {sizes, name}) {
        check_dims();
    }

    /// Views a C array, whose last index is dimension 0.
    template <typename Row, size_t Rows,
              detail::If<std::is_same_v<std::remove_all_extents_t<const Row>, const T>> = 0>
    explicit Buffer(Row (&array)[Rows], const std::string& name = "")
        : Buffer(reinterpret_cast<T*>(array), detail::extents_of<Row[Rows]>(), name) {}

    /// Views memory with any strides. `data` is the element at the minimum of every dimension.
    Buffer(T* data, int rank, const tw_dimension* shape, const std::string& name = "")
        : Buffer(type_of<T>(), data, rank, shape, name) {}
    Buffer(Type type, T* data, int rank, const tw_dimension* shape, const std::string& name = "")
        : AnyBuffer(checked(type), data, rank, shape, name) {
        check_dims();
    }
    template <typename Side, detail::If<std::is_same_v<Side, halide_dimension_t>> = 0>
    Buffer(T* data, int rank, const Side* shape, const std::string& name = "")
        : Buffer(type_of<T>(), data, rank, shape, name) {}
    template <typename Side, detail::If<std::is_same_v<Side, halide_dimension_t>> = 0>
    Buffer(Type type, T* data, int rank, const Side* shape, const std::string& name = "")
        : Buffer(type, data, rank, reinterpret_cast<const tw_dimension*>(shape), name) {}
    /// `owner` is kept for as long as this buffer or a view of it lives.
    explicit Buffer(const tw_buffer& raw, const std::string& name = "",
                    std::shared_ptr<void> owner = nullptr, bool is_read_only = false)
        : AnyBuffer(&raw, name, std::move(owner), is_read_only) {
        checked(type());
        check_dims();
    }

    explicit Buffer(const halide_buffer_t& raw, const std::string& name = "")
        : Buffer(reinterpret_cast<const tw_buffer&>(raw), name) {}

    // A `Halide::Runtime::Buffer` converts either way, and shares the elements but not the shape.
    template <typename Other, detail::If<detail::is_runtime_buffer<Other>> = 0>
    Buffer(const Other& other, const std::string& name = "")
        : Buffer(reinterpret_cast<const tw_buffer&>(*other.raw_buffer()), name,
                 other.owns_host_memory() ? std::make_shared<Other>(other) : nullptr,
                 std::is_const_v<typename Other::ElemType>) {}
    template <typename Other, detail::If<detail::is_runtime_buffer<Other>> = 0>
    operator Other() const {
        return Other(*static_cast<halide_buffer_t*>(*this), owner());
    }
    /// In Halide this is the runtime buffer within, to which this one converts.
    Buffer* get() { return this; }
    const Buffer* get() const { return this; }

    /// Shares `other`, whose elements must be of type `T`.
    template <typename U, int OtherDims, detail::If<converts_from<U, OtherDims>> = 0>
    Buffer(const Buffer<U, OtherDims>& other,
           const SourceLocation& where = SourceLocation::current())
        : Buffer(static_cast<const AnyBuffer&>(other), where, Checked{}) {}
    Buffer(const Realization& realization, const SourceLocation& where = SourceLocation::current())
        : Buffer(detail::only_buffer(realization, where), where, Checked{}) {}

    /// No dimensions, and one element.
    static Buffer make_scalar(const std::string& name = "") {
        return make_scalar(type_of<T>(), name);
    }
    static Buffer make_scalar(Type type, const std::string& name = "") {
        return Buffer(type, std::vector<int>(), name);
    }
    static Buffer make_scalar(T* data, const std::string& name = "") {
        return Buffer(data, std::vector<int>(), name);
    }
    /// Dimensions (x, y, c), with the channels of a pixel next to each other.
    static Buffer make_interleaved(int width, int height, int channels,
                                   const std::string& name = "") {
        return make_interleaved(type_of<T>(), width, height, channels, name);
    }
    static Buffer make_interleaved(Type type, int width, int height, int channels,
                                   const std::string& name = "") {
        return Buffer(type, {width, height, channels}, {2, 0, 1}, name);
    }
    static Buffer make_interleaved(T* data, int width, int height, int channels,
                                   const std::string& name = "") {
        return Buffer(data, channels, width, height, name).transposed({2, 0, 1});
    }
    /// New, dense memory with the coordinates of `model`, and its order of dimensions in memory.
    static Buffer make_with_shape_of(const AnyBuffer& model, const std::string& name = "") {
        if constexpr (std::is_void_v<T>) {
            return view(shaped_like(model.type(), model, name));
        } else {
            return view(shaped_like(type_of<T>(), model, name));
        }
    }

    static constexpr bool has_static_halide_type = !std::is_void_v<T>;
    static constexpr bool has_static_dimensions = Dims != AnyDims;
    static constexpr Type static_halide_type() { return type_of<T>(); }
    static constexpr int static_dimensions() { return Dims; }
    using ElemType = T;

    static bool can_convert_from(const AnyBuffer& other) {
        if constexpr (!std::is_void_v<T>) {
            if (other.type() != type_of<T>()) return false;
        }
        return Dims == AnyDims || Dims == other.dimensions();
    }

    template <typename U, int NewDims = Dims>
    Buffer<U, NewDims> as(const SourceLocation& where = SourceLocation::current()) const {
        return Buffer<U, NewDims>(*this, where);
    }

    /// The element at the minimum of every dimension.
    T* data() const { return reinterpret_cast<T*>(raw_buffer()->host); }
    /// The lowest address of an element, and one past the highest.
    T* begin() const { return reinterpret_cast<T*>(lowest_address()); }
    T* end() const { return reinterpret_cast<T*>(lowest_address() + size_in_bytes()); }

    /// An element. The coordinates are not checked.
    template <typename... Ints, typename U = T, detail::If<(... && std::is_integral_v<Ints>)> = 0>
    U& operator()(Ints... coordinates) const {
        const int position[] = {static_cast<int>(coordinates)..., 0};
        return reinterpret_cast<U*>(host())[offset_of(position, sizeof...(Ints))];
    }
    template <typename Int, typename U = T, detail::If<std::is_same_v<const Int, const int>> = 0>
    U& operator()(Int* position) const {
        return reinterpret_cast<U*>(host())[offset_of(position, dimensions())];
    }

    /// Reads the buffer in a pipeline, as it is when the pipeline runs.
    template <typename... Rest>
    Expr operator()(const Operand& first, const Rest&... rest) const {
        return read({first, Operand(rest)...}, first.where());
    }
    Expr operator()(const std::vector<Expr>& coordinates,
                    const SourceLocation& where = SourceLocation::current()) const {
        return read({coordinates.begin(), coordinates.end()}, where);
    }
    Expr operator()(const std::vector<Var>& coordinates,
                    const SourceLocation& where = SourceLocation::current()) const {
        return read({coordinates.begin(), coordinates.end()}, where);
    }

    /// Calls `visit(x, y, ...)`, or `visit(const int* position)`, at every element.
    template <typename Visit>
    const Buffer& for_each_element(Visit&& visit) const {
        visit_elements(visit, [](const int*, auto&& call) { call(); });
        return *this;
    }

    /// Calls `visit` with each element, and those of `others` at its coordinates.
    template <typename Visit, typename... Others>
    const Buffer& for_each_value(Visit&& visit, const Others&... others) const {
        (check_covered_by(others), ...);
        for_each_position([&](const int* at) { visit((*this)(at), others(at)...); });
        return *this;
    }

    template <typename Value>
    bool all_equal(const Value& value) const {
        bool are_equal = true;
        for_each_value([&](const auto& element) { are_equal &= element == static_cast<T>(value); });
        return are_equal;
    }

    /// Sets every element to `source`, or to `source(x, y, ...)`.
    template <typename Source>
    Buffer& fill(Source&& source) {
        if constexpr (detail::is_number<std::decay_t<Source>> ||
                      is_small_float_v<std::decay_t<Source>>) {
            for_each_position([&](const int* at) { (*this)(at) = static_cast<T>(source); });
        } else {
            visit_elements(
                source, [&](const int* at, auto&& call) { (*this)(at) = static_cast<T>(call()); });
        }
        return *this;
    }

    /// New, dense memory with the same coordinates, elements and order of dimensions in memory.
    Buffer<Element, Dims> copy() const {
        auto result = Buffer<Element, Dims>::make_with_shape_of(*this, name());
        result.copy_from(*this);
        return result;
    }
    Buffer<Element, Dims> copy_to_interleaved() const { return copy_in_order({2, 0, 1}); }
    Buffer<Element, Dims> copy_to_planar() const { return copy_in_order({}); }

    // These share their elements with this buffer, and have a shape of their own.

    Buffer cropped(int d, int min, int extent) const {
        return changed([&](AnyBuffer& b) { b.crop(d, min, extent); });
    }
    Buffer cropped(const std::vector<std::pair<int, int>>& region) const {
        return changed([&](AnyBuffer& b) { b.crop(region); });
    }
    auto sliced(int d, int position) const {
        return changed<(Dims > 0 ? Dims - 1 : Dims)>([&](AnyBuffer& b) { b.slice(d, position); });
    }
    auto sliced(int d) const { return sliced(d, dim(d).min()); }
    auto embedded(int d, int position = 0) const {
        return changed<(Dims < 0 ? Dims : Dims + 1)>([&](AnyBuffer& b) { b.embed(d, position); });
    }
    Buffer transposed(int first, int second) const {
        return changed([&](AnyBuffer& b) { b.transpose(first, second); });
    }
    Buffer transposed(const std::vector<int>& order) const {
        return changed([&](AnyBuffer& b) { b.transpose(order); });
    }
    Buffer translated(int d, int delta) const {
        return changed([&](AnyBuffer& b) { b.translate(d, delta); });
    }
    Buffer translated(const std::vector<int>& deltas) const {
        return changed([&](AnyBuffer& b) { b.translate(deltas); });
    }

private:
    template <typename, int>
    friend class Buffer;
    friend struct detail::Access;
    struct Checked {};

    Buffer(const AnyBuffer& other, const SourceLocation& where, Checked) : AnyBuffer(other) {
        if (!defined()) return;
        checked(type(), where);
        check_dims(where);
    }
    static Buffer view(const AnyBuffer& other) { return {other, {}, Checked{}}; }

    template <int NewDims = Dims, typename Change>
    Buffer<T, NewDims> changed(const Change& change) const {
        AnyBuffer result = new_view();
        change(result);
        return Buffer<T, NewDims>::view(result);
    }

    Buffer<Element, Dims> copy_in_order(const std::vector<int>& order) const {
        std::vector<int> extents(dimensions());
        for (int d = 0; d < dimensions(); ++d) extents[d] = extent(d);
        Buffer<Element, Dims> result(type(), extents, order, name());
        for (int d = 0; d < dimensions(); ++d) result.translate(d, min(d));
        result.copy_from(*this);
        return result;
    }

    static Type checked(Type type, [[maybe_unused]] const SourceLocation& where = {}) {
        if constexpr (!std::is_void_v<T>) check_type(type, type_of<T>(), where);
        return type;
    }

    void check_dims([[maybe_unused]] const SourceLocation& where = {}) const {
        if constexpr (Dims != AnyDims) check_rank(Dims, where);
    }

    /// Gives `use` each position, and a way to call `visit` there. `Axis` grows until `visit` takes
    /// that many coordinates.
    template <typename Visit, typename Use, size_t... Axis>
    void visit_elements(Visit& visit, const Use& use, std::index_sequence<Axis...> = {}) const {
        constexpr size_t count = sizeof...(Axis);
        if constexpr (std::is_invocable_v<Visit&, detail::Coordinate<Axis>...>) {
            check_rank(count);
            for_each_position([&](const int* at) { use(at, [&] { return visit(at[Axis]...); }); });
        } else if constexpr (count < most_dimensions) {
            visit_elements(visit, use, std::make_index_sequence<count + 1>());
        } else {
            for_each_position([&](const int* at) { use(at, [&] { return visit(at); }); });
        }
    }
};

/// The result of `realize`: a buffer for each component of each output. One of a single buffer
/// converts to that.
class Realization {
public:
    explicit Realization(Buffer<> buffer);
    explicit Realization(std::vector<Buffer<>> buffers);
    explicit Realization(std::initializer_list<Buffer<>> buffers);

    size_t size() const { return buffers_.size(); }
    const Buffer<>& operator[](size_t i) const { return buffers_[checked(i)]; }
    Buffer<>& operator[](size_t i) { return buffers_[checked(i)]; }
    auto begin() const { return buffers_.begin(); }
    auto end() const { return buffers_.end(); }

    int device_sync(void* /*context*/ = nullptr) const { return 0; }

private:
    size_t checked(size_t i) const;

    std::vector<Buffer<>> buffers_;
};

namespace detail {

/// A Buffer or a runtime buffer.
template <typename Other, typename = decltype(std::declval<Other&>().raw_buffer()->host)>
Buffer<const void> borrow(const Other& buffer) {
    return Buffer<const void>(buffer);
}
/// A `tw_buffer` or a `halide_buffer_t`.
template <typename Raw, typename = decltype(std::declval<Raw>().host)>
Buffer<const void> borrow(Raw* descriptor) {
    return descriptor ? Buffer<const void>(*descriptor) : Buffer<const void>();
}

template <typename T>
constexpr bool holds_const = false;
template <typename T, int Dims>
constexpr bool holds_const<Buffer<T, Dims>> = std::is_const_v<T>;

template <typename T>
using IfBuffer = decltype(borrow(std::declval<const T&>()));

}  // namespace detail
}  // namespace tilewright
