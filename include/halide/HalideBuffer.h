// An array to pass to compiled pipelines, with the interface of Halide's. It needs no library.
//
// The guard is that of Halide's own header, so that a file may include both and get either.
#ifndef HALIDE_RUNTIME_BUFFER_H
#define HALIDE_RUNTIME_BUFFER_H

// Programs that were written for Halide count on getting these.
#include <atomic>
#include <cassert>
#include <limits>

#include "HalideBufferBase.h"

namespace Halide::Runtime {
inline namespace tilewright_1 {

constexpr int AnyDims = -1;

/// `T` may be const, or void for a type that is known only at run time. Misuse throws
/// `std::runtime_error`, but the coordinates of an element are not checked.
template <typename T = void, int Dims = AnyDims, int Unused = (Dims == AnyDims ? 4 : Dims)>
class Buffer : public BufferBase {
    using Plain = std::remove_const_t<T>;
    template <typename U>
    using AsConstAsT = std::conditional_t<std::is_const_v<T>, const U, U>;
    using Element = std::conditional_t<std::is_void_v<T>, AsConstAsT<uint8_t>, T>;

    template <typename From, int FromDims>
    static constexpr bool converts_from =
        (std::is_const_v<T> || !std::is_const_v<From>) &&
        (std::is_void_v<T> || std::is_void_v<From> || std::is_same_v<const T, const From>) &&
        (Dims == AnyDims || FromDims == AnyDims || Dims == FromDims);

    static constexpr int fewer_dims = Dims == AnyDims ? AnyDims : Dims - 1;
    static constexpr int more_dims = Dims == AnyDims ? AnyDims : Dims + 1;

public:
    using ElemType = T;
    static constexpr bool has_static_halide_type = !std::is_void_v<T>;
    static constexpr bool has_static_dimensions = Dims != AnyDims;
    static constexpr halide_type_t static_halide_type() {
        return halide_type_of<std::remove_const_t<Element>>();
    }
    static constexpr int static_dimensions() { return Dims; }

    Buffer() : Buffer(static_halide_type(), nullptr, Shape(std::max(Dims, 0))) {}

    // These allocate, unless an extent is 0. `order` lists the dimensions from the innermost.
    Buffer(halide_type_t type, const std::vector<int>& sizes, const std::vector<int>& order = {})
        : Buffer(type, nullptr, dense(sizes, order)) {
        if (number_of_elements() != 0) allocate();
    }
    template <typename... Ints, typename = IfIntegers<Ints...>>
    Buffer(halide_type_t type, int first, Ints... rest) : Buffer(type, list(first, rest...)) {}
    explicit Buffer(const std::vector<int>& sizes) : Buffer(own_type(), sizes) {}
    Buffer(const std::vector<int>& sizes, const std::vector<int>& order)
        : Buffer(own_type(), sizes, order) {}
    explicit Buffer(int size) : Buffer(list(size)) {}
    template <typename... Ints, typename = IfIntegers<Ints...>>
    Buffer(int first, int second, Ints... rest) : Buffer(list(first, second, rest...)) {}

    // These use the caller's memory, which may be null.
    explicit Buffer(halide_type_t type, AsConstAsT<void>* data, const Shape& shape)
        : BufferBase(type, data, shape) {
        check();
    }
    explicit Buffer(halide_type_t type, AsConstAsT<void>* data, int rank,
                    const halide_dimension_t* shape)
        : Buffer(type, data, Shape(shape, shape + rank)) {}
    explicit Buffer(halide_type_t type, AsConstAsT<void>* data, const std::vector<int>& sizes)
        : Buffer(type, data, dense(sizes)) {}
    template <typename... Ints, typename = IfIntegers<Ints...>>
    explicit Buffer(halide_type_t type, AsConstAsT<void>* data, int first, Ints... rest)
        : Buffer(type, data, list(first, rest...)) {}
    explicit Buffer(T* data, const Shape& shape) : Buffer(own_type(), data, shape) {}
    explicit Buffer(T* data, int rank, const halide_dimension_t* shape)
        : Buffer(own_type(), data, rank, shape) {}
    explicit Buffer(T* data, const std::vector<int>& sizes) : Buffer(own_type(), data, sizes) {}
    template <typename... Ints, typename = IfIntegers<Ints...>>
    explicit Buffer(T* data, int first, Ints... rest) : Buffer(data, list(first, rest...)) {}
    /// A C array, whose last index is dimension 0.
    template <typename Row, size_t N>
    explicit Buffer(Row (&array)[N])
        : Buffer(halide_type_of<std::remove_cv_t<std::remove_all_extents_t<Row>>>(), &array,
                 array_sizes<Row[N]>(std::make_index_sequence<std::rank_v<Row> + 1>())) {}
    /// `owner` keeps the memory alive.
    explicit Buffer(const halide_buffer_t& raw, std::shared_ptr<void> owner = nullptr)
        : BufferBase(raw, std::move(owner)) {
        check();
    }

    template <typename U, int D, int S, typename = std::enable_if_t<converts_from<U, D>>>
    Buffer(const Buffer<U, D, S>& other) : BufferBase(other) {
        check();
    }
    template <typename U, int D, int S>
    Buffer& operator=(const Buffer<U, D, S>& other) {
        *this = Buffer(other);
        return *this;
    }
    template <typename U, int D, int S>
    static bool can_convert_from(const Buffer<U, D, S>& other) {
        return converts_from<U, D> && has_type_of(other) && has_rank_of(other);
    }

    static Buffer make_scalar() { return Buffer(list()); }
    static Buffer make_scalar(T* data) { return Buffer(data, list()); }
    static Buffer<AsConstAsT<void>, Dims> make_scalar(halide_type_t type) { return {type, list()}; }

    static Buffer<void, Dims> make_interleaved(halide_type_t type, int width, int height,
                                               int channels) {
        return {type, list(width, height, channels), list(2, 0, 1)};
    }
    static Buffer make_interleaved(int width, int height, int channels) {
        return make_interleaved(own_type(), width, height, channels);
    }
    static Buffer<AsConstAsT<void>, Dims> make_interleaved(halide_type_t type, T* data, int width,
                                                           int height, int channels) {
        return Buffer(type, data, dense({width, height, channels}, {2, 0, 1}));
    }
    static Buffer make_interleaved(T* data, int width, int height, int channels) {
        return Buffer(data, dense({width, height, channels}, {2, 0, 1}));
    }

    /// New memory with the coordinates of `model`, and its order in memory.
    static Buffer make_with_shape_of(const BufferBase& model, Allocate acquire = nullptr,
                                     Deallocate release = nullptr) {
        Buffer made(has_static_halide_type ? static_halide_type() : model.type(), nullptr,
                    dense_like(model, storage_order(model)));
        made.allocate(acquire, release);
        return made;
    }

    void reset() { *this = Buffer(); }

    /// The same buffer under another static type, which is checked.
    template <typename U, int D = Dims>
    Buffer<U, D>& as() & {
        Buffer<U, D>::check(*this);
        return reinterpret_cast<Buffer<U, D>&>(*this);
    }
    template <typename U, int D = Dims>
    const Buffer<U, D>& as() const& {
        return const_cast<Buffer*>(this)->template as<U, D>();
    }
    template <typename U, int D = Dims>
    Buffer<U, D> as() && {
        return as<U, D>();
    }
    Buffer<const T, Dims>& as_const() & { return as<const T>(); }
    const Buffer<const T, Dims>& as_const() const& { return as<const T>(); }
    Buffer<const T, Dims> as_const() && { return as<const T>(); }

    /// Lets a function take a reference to a buffer that is const or untyped.
    template <typename U,
              typename = std::enable_if_t<!std::is_same_v<U, T> &&
                                          (std::is_const_v<U> || !std::is_const_v<T>) &&
                                          (std::is_void_v<U> || std::is_same_v<U, const T>)>>
    operator Buffer<U, Dims>&() & {
        return as<U>();
    }

    T* data() const { return reinterpret_cast<T*>(raw_buffer()->host); }
    /// The lowest address, and one past the highest.
    T* begin() const { return reinterpret_cast<T*>(raw_buffer()->begin()); }
    T* end() const { return reinterpret_cast<T*>(raw_buffer()->end()); }

    /// Coordinates that are left out are their dimensions' minima.
    template <typename... Ints,
              typename = std::enable_if_t<(std::is_convertible_v<Ints, int> && ...)>>
    const Element& operator()(Ints... at) const {
        static_assert(has_static_halide_type, "give the buffer a type with as<T>()");
        static_assert(Dims == AnyDims || int{sizeof...(at)} <= Dims, "too many coordinates");
        [[maybe_unused]] const halide_dimension_t* side = raw_buffer()->dim;
        ptrdiff_t offset = 0;
        ((offset += (ptrdiff_t{static_cast<int>(at)} - side->min) * side->stride, ++side), ...);
        return data()[offset];
    }
    template <typename... Ints,
              typename = std::enable_if_t<(std::is_convertible_v<Ints, int> && ...)>>
    Element& operator()(Ints... at) {
        return const_cast<Element&>(std::as_const(*this)(at...));
    }
    const Element& operator()(const int* at) const {
        return *reinterpret_cast<Element*>(raw_buffer()->address_of(at));
    }
    Element& operator()(const int* at) { return const_cast<Element&>(std::as_const(*this)(at)); }

    // Views of the same memory.
    Buffer alias() const { return *this; }
    Buffer cropped(int d, int first, int extent) const {
        return view([&](Buffer& b) { b.crop(d, first, extent); });
    }
    Buffer cropped(const Rectangle& part) const {
        return view([&](Buffer& b) { b.crop(part); });
    }
    Buffer translated(int d, int by) const {
        return view([&](Buffer& b) { b.translate(d, by); });
    }
    Buffer translated(const std::vector<int>& by) const {
        return view([&](Buffer& b) { b.translate(by); });
    }
    Buffer transposed(int a, int b) const {
        return view([&](Buffer& both) { both.transpose(a, b); });
    }
    Buffer transposed(const std::vector<int>& order) const {
        return view([&](Buffer& b) { b.transpose(order); });
    }
    Buffer<T, fewer_dims> sliced(int d, int at) const {
        Buffer<T> result = *this;
        result.slice(d, at);
        return result;
    }
    Buffer<T, fewer_dims> sliced(int d) const { return sliced(d, min(d)); }
    Buffer<T, more_dims> embedded(int d, int at = 0) const {
        Buffer<T> result = *this;
        result.embed(d, at);
        return result;
    }

    void slice(int d, int at) {
        static_assert(Dims == AnyDims, "the number of dimensions is fixed: use sliced()");
        drop_dimension(d, at);
    }
    void slice(int d) { slice(d, min(d)); }
    void embed(int d, int at = 0) {
        static_assert(Dims == AnyDims, "the number of dimensions is fixed: use embedded()");
        insert_dimension(d, at);
    }
    void add_dimension() { embed(dimensions()); }
    void add_dimension_with_stride(int stride) {
        add_dimension();
        raw_buffer()->dim[dimensions() - 1].stride = stride;
    }

    // Copies in new memory.
    Buffer<Plain, Dims> copy(Allocate acquire = nullptr, Deallocate release = nullptr) const {
        return copy_in_order(storage_order(*this), acquire, release);
    }
    Buffer<Plain, Dims> copy_to_planar(Allocate acquire = nullptr,
                                       Deallocate release = nullptr) const {
        return copy_in_order({}, acquire, release);
    }
    Buffer<Plain, Dims> copy_to_interleaved(Allocate acquire = nullptr,
                                            Deallocate release = nullptr) const {
        return copy_in_order({2, 0, 1}, acquire, release);
    }

    /// Copies the elements at the coordinates that both have.
    void copy_from(const BufferBase& source) {
        static_assert(!std::is_const_v<T>, "the elements are const");
        copy_elements(source);
    }

    /// Calls `visit` with a reference to each element, in any order, and to the one at the same
    /// coordinates of each of `others`.
    template <typename Visit, typename... Others>
    const Buffer& for_each_value(Visit&& visit, Others&&... others) const {
        visit_values(visit, std::index_sequence_for<T, Others...>(), *this, others...);
        return *this;
    }
    template <typename Visit, typename... Others>
    Buffer& for_each_value(Visit&& visit, Others&&... others) {
        std::as_const(*this).for_each_value(visit, others...);
        return *this;
    }

    /// Calls `visit` with each point, as a `const int*` or as ints. If it takes fewer ints than
    /// there are dimensions, it is called for the points of the first ones.
    template <typename Visit>
    const Buffer& for_each_element(Visit&& visit) const {
        if constexpr (takes_ints<Visit>()) {
            visit_points(visit, std::make_index_sequence<arity<Visit>()>());
        } else {
            visit_points(dimensions(), visit);
        }
        return *this;
    }
    template <typename Visit>
    Buffer& for_each_element(Visit&& visit) {
        std::as_const(*this).for_each_element(visit);
        return *this;
    }

    Buffer& fill(Element value) {
        set_host_dirty();
        return for_each_value([value](Element& element) { element = value; });
    }
    /// From a function of the coordinates, which takes them as for `for_each_element`.
    template <typename Make, typename = std::enable_if_t<!std::is_convertible_v<Make, Element> ||
                                                         std::is_class_v<std::decay_t<Make>>>>
    Buffer& fill(Make&& make) {
        if constexpr (takes_ints<Make>() || std::is_invocable_v<Make&, const int*>) {
            set_host_dirty();
            return for_each_element(
                [&](auto... at) -> decltype(void(make(at...))) { (*this)(at...) = make(at...); });
        } else {
            return fill(static_cast<Element>(make));
        }
    }
    bool all_equal(Element value) const {
        bool all = true;
        for_each_value([&](const Element& element) { all = all && element == value; });
        return all;
    }

private:
    template <typename, int, int>
    friend class Buffer;

    static constexpr size_t most_coordinates = 16;

    static halide_type_t own_type() {
        static_assert(has_static_halide_type, "pass the type of the elements first");
        return static_halide_type();
    }
    static bool has_type_of(const BufferBase& b) {
        return !has_static_halide_type || b.type() == static_halide_type();
    }
    static bool has_rank_of(const BufferBase& b) {
        return Dims == AnyDims || b.dimensions() == Dims;
    }
    static void check(const BufferBase& b) {
        require(has_type_of(b), "the elements have another type");
        require(has_rank_of(b), "the buffer has another number of dimensions");
    }
    void check() const { check(*this); }

    template <typename Array, size_t... d>
    static std::vector<int> array_sizes(std::index_sequence<d...> /*dimensions*/) {
        return list(std::extent_v<Array, sizeof...(d) - 1 - d>...);
    }

    template <typename Change>
    Buffer view(Change change) const {
        Buffer result = *this;
        change(result);
        return result;
    }

    Buffer<Plain, Dims> copy_in_order(const std::vector<int>& order, Allocate acquire,
                                      Deallocate release) const {
        Buffer<Plain, Dims> result(type(), nullptr, dense_like(*this, order));
        result.allocate(acquire, release);
        result.copy_from(*this);
        return result;
    }

    template <typename Visit, size_t... i, typename... Buffers>
    static void visit_values(Visit& visit, std::index_sequence<i...> /*positions*/,
                             const Buffers&... buffers) {
        for_each_row<sizeof...(i)>({&buffers...}, [&](auto rows, auto steps, ptrdiff_t length) {
            if (steps == decltype(steps){(void(i), 1)...}) {
                for (ptrdiff_t x = 0; x < length; ++x)
                    visit(reinterpret_cast<typename Buffers::Element*>(rows[i])[x]...);
                return;
            }
            for (ptrdiff_t x = 0; x < length; ++x)
                visit(reinterpret_cast<typename Buffers::Element*>(rows[i])[x * steps[i]]...);
        });
    }

    /// The fewest ints that `Visit` takes, or more than `most_coordinates`.
    template <typename Visit, typename... Ints>
    static constexpr size_t arity() {
        if constexpr (sizeof...(Ints) > most_coordinates || std::is_invocable_v<Visit&, Ints...>) {
            return sizeof...(Ints);
        } else {
            return arity<Visit, int, Ints...>();
        }
    }
    template <typename Visit>
    static constexpr bool takes_ints() {
        return arity<Visit>() <= most_coordinates;
    }

    template <typename Visit, size_t... d>
    void visit_points(Visit& visit, std::index_sequence<d...> /*dimensions*/) const {
        visit_points(int{sizeof...(d)}, [&]([[maybe_unused]] const int* at) { visit(at[d]...); });
    }
    template <typename Visit>
    void visit_points(int rank, Visit&& visit) const {
        for (int d = 0; d < rank; ++d) {
            if (extent(d) == 0) return;
        }
        std::vector<int> at = first_point();
        do {
            visit(std::as_const(at).data());
        } while (advance(at, 0, rank));
    }
};

}  // namespace tilewright_1
}  // namespace Halide::Runtime

namespace tilewright {
namespace Runtime = Halide::Runtime;
}

#endif
