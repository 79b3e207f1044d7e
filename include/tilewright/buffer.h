#pragma once

#include <initializer_list>
#include <utility>

#include "tilewright/any_buffer.h"

namespace tilewright {

class Realization;

namespace detail {

const AnyBuffer& only_buffer(const Realization& realization);

template <size_t>
using Coordinate = int;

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
        ... && (std::is_integral_v<Args> || std::is_convertible_v<const Args&, std::string>))>;
    template <typename U, int OtherDims>
    static constexpr bool converts_from =
        (Dims == AnyDims || OtherDims == AnyDims || Dims == OtherDims) &&
        (std::is_const_v<T> || !std::is_const_v<U>) &&
        (std::is_void_v<T> || std::is_void_v<U> || std::is_same_v<Element, std::remove_const_t<U>>);

public:
    Buffer() = default;

    /// `Buffer<float>(width, height)`. A name may follow the sizes.
    template <typename First, typename... Rest, detail::If<std::is_integral_v<First>> = 0,
              IfSizes<Rest...> = 0>
    explicit Buffer(First first, const Rest&... rest)
        : AnyBuffer(type_of<T>(), detail::Sizes::of(first, rest...)) {
        check_dims();
    }
    explicit Buffer(const std::vector<int>& sizes, const std::string& name = "")
        : Buffer(type_of<T>(), sizes, name) {}
    explicit Buffer(std::initializer_list<int> sizes) : Buffer(type_of<T>(), sizes) {}

    /// `Buffer<>(UInt(8), width, height)`.
    template <typename First, typename... Rest, detail::If<std::is_integral_v<First>> = 0,
              IfSizes<Rest...> = 0>
    Buffer(Type type, First first, const Rest&... rest)
        : AnyBuffer(checked(type), detail::Sizes::of(first, rest...)) {
        check_dims();
    }
    Buffer(Type type, const std::vector<int>& sizes, const std::string& name = "")
        : AnyBuffer(checked(type), {sizes, name}) {
        check_dims();
    }

    /// Views dense memory.
    template <typename First, typename... Rest, detail::If<std::is_integral_v<First>> = 0,
              IfSizes<Rest...> = 0>
    Buffer(T* data, First first, const Rest&... rest)
        : AnyBuffer(type_of<T>(), data, detail::Sizes::of(first, rest...)) {
        check_dims();
    }
    Buffer(T* data, const std::vector<int>& sizes, const std::string& name = "")
        : Buffer(type_of<T>(), data, sizes, name) {}
    Buffer(Type type, T* data, const std::vector<int>& sizes, const std::string& name = "")
        : AnyBuffer(checked(type), data, {sizes, name}) {
        check_dims();
    }

    /// Views memory with any strides. `data` is the element at the minimum of every dimension.
    Buffer(T* data, int rank, const tw_dimension* shape, const std::string& name = "")
        : Buffer(type_of<T>(), data, rank, shape, name) {}
    Buffer(Type type, T* data, int rank, const tw_dimension* shape, const std::string& name = "")
        : AnyBuffer(checked(type), data, rank, shape, name) {
        check_dims();
    }
    explicit Buffer(const tw_buffer& raw, const std::string& name = "") : AnyBuffer(raw, name) {
        checked(type());
        check_dims();
    }

    /// Shares `other`, whose elements must be of type `T`.
    template <typename U, int OtherDims, detail::If<converts_from<U, OtherDims>> = 0>
    Buffer(const Buffer<U, OtherDims>& other,
           const SourceLocation& where = SourceLocation::current())
        : Buffer(static_cast<const AnyBuffer&>(other), where, Checked{}) {}
    Buffer(const Realization& realization, const SourceLocation& where = SourceLocation::current())
        : Buffer(detail::only_buffer(realization), where, Checked{}) {}

    /// No dimensions, and one element.
    static Buffer make_scalar() { return Buffer(std::vector<int>()); }
    /// Dimensions (x, y, c), with the channels of a pixel next to each other.
    static Buffer make_interleaved(int width, int height, int channels) {
        return make_interleaved(type_of<T>(), width, height, channels);
    }
    static Buffer make_interleaved(Type type, int width, int height, int channels) {
        return view(Buffer(type, {channels, width, height}).channels_last());
    }
    static Buffer make_interleaved(T* data, int width, int height, int channels) {
        return view(Buffer(data, channels, width, height).channels_last());
    }

    template <typename U, int NewDims = Dims>
    Buffer<U, NewDims> as(const SourceLocation& where = SourceLocation::current()) const {
        return Buffer<U, NewDims>(*this, where);
    }

    /// The element at the minimum of every dimension.
    T* data() const { return reinterpret_cast<T*>(raw_buffer()->host); }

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

    /// Calls `visit(x, y, ...)`, or `visit(const int* position)`, at every element.
    template <typename Visit>
    void for_each_element(Visit&& visit) const {
        visit_elements(visit, [](const int*, auto&& call) { call(); });
    }

    /// Sets every element to `source`, or to `source(x, y, ...)`.
    template <typename Source>
    Buffer& fill(Source&& source) {
        if constexpr (std::is_arithmetic_v<std::decay_t<Source>>) {
            for_each_position([&](const int* at) { (*this)(at) = static_cast<T>(source); });
        } else {
            visit_elements(
                source, [&](const int* at, auto&& call) { (*this)(at) = static_cast<T>(call()); });
        }
        return *this;
    }

    /// New, dense memory with the same coordinates, elements and order of dimensions in memory.
    Buffer<Element, Dims> copy() const { return Buffer<Element, Dims>::view(dense_copy()); }

    // These share their elements with this buffer, and have a shape of their own.

    /// Keeps the coordinates from `min` to `min + extent - 1` in dimension `d`.
    Buffer cropped(int d, int min, int extent) const { return view(crop_view(d, min, extent)); }
    /// Fixes the coordinate in dimension `d`, and drops that dimension.
    auto sliced(int d, int position) const {
        return Buffer<T, (Dims > 0 ? Dims - 1 : Dims)>::view(slice_view(d, position));
    }
    Buffer transposed(int first, int second) const { return view(transpose_view(first, second)); }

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

/// The result of `realize`. It converts to a Buffer.
class Realization {
public:
    explicit Realization(Buffer<> buffer) : buffers_{std::move(buffer)} {}

    size_t size() const { return buffers_.size(); }
    const Buffer<>& operator[](size_t i) const { return buffers_.at(i); }

private:
    std::vector<Buffer<>> buffers_;
};

}  // namespace tilewright
