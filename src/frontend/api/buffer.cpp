#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <numeric>

#include "frontend/api/arrays.h"
#include "support/error.h"

namespace tilewright {
namespace {

using detail::BufferState;
using Shape = std::vector<tw_dimension>;

constexpr int64_t largest_i32 = std::numeric_limits<int32_t>::max();
constexpr size_t alignment = 64;
constexpr size_t huge_page_bytes = size_t{2} << 20;

void check_rank_limit(int64_t rank) {
    if (rank >= 0 && rank <= core::max_rank) return;
    core::fail_run({}, "a Buffer has 0 to {} dimensions, not {}", core::max_rank, rank);
}

void check_range(int64_t min, int64_t extent) {
    if (extent >= 0 && extent <= largest_i32 && min >= -largest_i32 - 1 &&
        min + extent <= largest_i32)
        return;
    core::fail_run({},
                   "a dimension of a Buffer has min {} and extent {}\n"
                   "  the extent must not be negative, and their sum must fit i32",
                   min, extent);
}

Shape shape_of(const std::vector<int>& extents) {
    Shape shape;
    for (const int extent : extents) shape.push_back({0, extent, 0, 0});
    return shape;
}

Shape copy_shape(const tw_dimension* shape, int rank) {
    check_rank_limit(rank);
    if (rank > 0 && !shape) core::fail_run({}, "a Buffer is given no shape");
    return {shape, shape + rank};
}

/// Removes all gaps. Dimensions keep their order in memory; of equal strides, the first is inner.
Shape make_dense(Shape shape) {
    std::vector<size_t> order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {},
                      [&](size_t d) { return std::pair(std::abs(int64_t{shape[d].stride}), d); });
    int64_t stride = 1;
    for (const size_t d : order) {
        if (stride > largest_i32) {
            core::fail_run({},
                           "dimension {} of a Buffer needs the stride {}, which does not fit i32",
                           d, stride);
        }
        shape[d].stride = static_cast<int32_t>(stride);
        stride *= std::max(shape[d].extent, 1);
    }
    return shape;
}

core::Wide span_in_bytes(Type type, const Shape& shape) {
    core::Wide last = 0;
    for (const tw_dimension& dim : shape) {
        if (dim.extent == 0) return 0;
        last += std::abs(int64_t{dim.stride}) * (dim.extent - 1);
    }
    return (last + 1) * type.bytes();
}

/// A buffer with no elements attached.
std::shared_ptr<BufferState> describe(Type type, Shape shape, const std::string& name) {
    core::check_element_type(type, {});
    check_rank_limit(std::ssize(shape));
    for (const tw_dimension& dim : shape) check_range(dim.min, dim.extent);
    auto state = std::make_shared<BufferState>();
    state->shape = std::move(shape);
    state->name = name;
    state->raw.type = {type.code(), static_cast<uint8_t>(type.bits()), 1};
    state->raw.dimensions = static_cast<int32_t>(state->shape.size());
    state->raw.dim = state->shape.data();
    return state;
}

/// The bytes to skip before a large buffer. Two of them would otherwise start at nearly the same
/// place in their huge pages, and a core then takes a load from one to depend on the last store to
/// the other. That halves the speed of a stencil.
size_t stagger(size_t bytes) {
    constexpr size_t step = (68 * 1024) + (7 * alignment);
    constexpr size_t places = 8;
    static std::atomic<size_t> count;
    return bytes < 2 * huge_page_bytes ? 0 : count++ % places * step;
}

/// In elements, from the first element to the one with the lowest address.
int64_t lowest_offset(const Shape& shape) {
    int64_t offset = 0;
    for (const tw_dimension& dim : shape) {
        if (dim.extent == 0) return 0;
        offset += int64_t{std::min(dim.stride, 0)} * (dim.extent - 1);
    }
    return offset;
}

std::shared_ptr<BufferState> allocate(Type type, const Shape& shape, const std::string& name) {
    auto state = describe(type, shape, name);
    const core::Wide needed = span_in_bytes(type, state->shape);
    const auto bytes =
        static_cast<size_t>(std::min<core::Wide>(needed, std::numeric_limits<ptrdiff_t>::max()));
    const size_t skipped = stagger(bytes);
    size_t space = skipped + bytes + alignment;
    // A large block from calloc is fresh from the system, and is not written until it is used.
    void* start = std::calloc(space, 1);
    if (!start) core::fail_run({}, "there is no memory for a Buffer of {} bytes", needed);
    state->storage = std::shared_ptr<void>(start, std::free);
    state->raw.host = static_cast<uint8_t*>(std::align(alignment, skipped + bytes, start, space)) +
                      skipped - (lowest_offset(shape) * type.bytes());
    // Faults on small pages would cost more than most pipelines that fill a new buffer.
    if (std::align(huge_page_bytes, huge_page_bytes, start, space)) {
        madvise(start, space - (space % huge_page_bytes), MADV_HUGEPAGE);
    }
    return state;
}

std::shared_ptr<BufferState> borrow(Type type, const void* data, Shape shape,
                                    const std::string& name) {
    auto state = describe(type, std::move(shape), name);
    if (!data && span_in_bytes(type, state->shape) > 0) {
        core::fail_run({}, "a Buffer that has elements is given a null pointer");
    }
    state->raw.host = static_cast<uint8_t*>(const_cast<void*>(data));
    return state;
}

/// Gives `state` another shape, which starts `offset` elements on.
void reshape(BufferState& state, Shape shape, int64_t offset = 0) {
    check_rank_limit(std::ssize(shape));
    if (std::ranges::count(shape, 0, &tw_dimension::extent) == 0) {
        state.raw.host += offset * ((state.raw.type.bits + 7) / 8);
    }
    state.shape = std::move(shape);
    state.raw.dimensions = static_cast<int32_t>(state.shape.size());
    state.raw.dim = state.shape.data();
}

void check_order(const std::vector<int>& order, size_t rank) {
    std::vector<int> all(rank);
    std::iota(all.begin(), all.end(), 0);
    if (std::ranges::is_permutation(order, all)) return;
    core::fail_run({}, "the order {{{}}} does not list each of a Buffer's {} dimensions once",
                   fmt::join(order, ", "), rank);
}

Shape in_order(Shape shape, const std::vector<int>& order) {
    if (!order.empty()) check_order(order, shape.size());
    for (int i = 0; i < std::ssize(order); ++i) shape[order[i]].stride = i;
    return make_dense(std::move(shape));
}

constexpr uint64_t host_dirty_flag = 1;

Type to_type(const tw_type& type) {
    if (type.code > Type::BFloat)
        core::fail_run({}, "a Buffer has the unknown type code {}", type.code);
    return {static_cast<Type::Code>(type.code), type.bits, type.lanes};
}

std::shared_ptr<BufferState> borrow(const void* descriptor, const std::string& name) {
    tw_buffer raw;
    std::memcpy(&raw, descriptor, sizeof raw);
    return borrow(to_type(raw.type), raw.host, copy_shape(raw.dim, raw.dimensions), name);
}

}  // namespace

void detail::Sizes::add(int64_t extent) {
    check_range(0, extent);
    extents.push_back(static_cast<int>(extent));
}

AnyBuffer::AnyBuffer(std::shared_ptr<BufferState> state)
    : state_(std::move(state)), raw_(&state_->raw) {
    static_assert(most_dimensions == core::max_rank);
}

AnyBuffer::AnyBuffer(Type type, const detail::Sizes& sizes) : AnyBuffer(type, sizes, {}) {}

AnyBuffer::AnyBuffer(Type type, const detail::Sizes& sizes, const std::vector<int>& order)
    : AnyBuffer(allocate(type, in_order(shape_of(sizes.extents), order), sizes.name)) {}

AnyBuffer::AnyBuffer(Type type, const void* data, const detail::Sizes& sizes)
    : AnyBuffer(borrow(type, data, make_dense(shape_of(sizes.extents)), sizes.name)) {}

AnyBuffer::AnyBuffer(Type type, const void* data, int rank, const tw_dimension* shape,
                     const std::string& name)
    : AnyBuffer(borrow(type, data, copy_shape(shape, rank), name)) {}

AnyBuffer::AnyBuffer(const void* descriptor, const std::string& name, std::shared_ptr<void> owner,
                     bool is_read_only)
    : AnyBuffer(borrow(descriptor, name)) {
    state_->storage = std::move(owner);
    state_->is_read_only = is_read_only;
}

const std::string& AnyBuffer::name() const {
    if (!defined()) refuse_undefined();
    return state_->name;
}

void AnyBuffer::set_name(const std::string& name) {
    if (!defined()) refuse_undefined();
    state_->name = name;
}

Type AnyBuffer::type() const {
    return to_type(raw_buffer()->type);
}

size_t AnyBuffer::number_of_elements() const {
    size_t count = 1;
    for (int d = 0; d < dimensions(); ++d) count *= dim(d).extent();
    return count;
}

size_t AnyBuffer::size_in_bytes() const {
    const Type element = type();
    return static_cast<size_t>(span_in_bytes(element, state_->shape));
}

void AnyBuffer::set_min(const std::vector<int>& mins) {
    for (int d = 0; d < std::ssize(mins); ++d) check_range(mins[d], dim(d).extent());
    for (int d = 0; d < std::ssize(mins); ++d) raw_->dim[d].min = mins[d];
}

void AnyBuffer::copy_from(const AnyBuffer& source) {
    check_type(source.type(), type(), {});
    source.check_rank(dimensions());
    if (is_read_only()) core::fail_run({}, "a read-only Buffer is copied into");
    AnyBuffer to = new_view();
    std::vector<int> position;
    for (int d = 0; d < dimensions(); ++d) {
        const int first = std::max(dim(d).min(), source.dim(d).min());
        const int last = std::min(dim(d).max(), source.dim(d).max());
        if (last < first) return;
        to.crop(d, first, last - first + 1);
        position.push_back(first);
    }
    const int rank = dimensions();
    const ptrdiff_t bytes = type().bytes();
    const ptrdiff_t width = to.width();
    const ptrdiff_t to_step = rank > 0 ? dim(0).stride() * bytes : bytes;
    const ptrdiff_t from_step = rank > 0 ? source.dim(0).stride() * bytes : bytes;
    const ptrdiff_t run = to_step == bytes && from_step == bytes ? width : 1;
    do {
        uint8_t* out = host() + (offset_of(position.data(), rank) * bytes);
        const uint8_t* in = source.host() + (source.offset_of(position.data(), rank) * bytes);
        for (ptrdiff_t x = 0; x < width; x += run) {
            std::memmove(out + (x * to_step), in + (x * from_step), run * bytes);
        }
    } while (to.next_row(position.data()));
}

AnyBuffer AnyBuffer::shaped_like(Type type, const AnyBuffer& model, const std::string& name) {
    const Shape shape = copy_shape(model.raw_buffer()->dim, model.dimensions());
    return AnyBuffer(allocate(type, make_dense(shape), name));
}

AnyBuffer AnyBuffer::new_view() const {
    return {raw_buffer(), name(), owner(), is_read_only()};
}

bool AnyBuffer::contains(const std::vector<int>& coordinates) const {
    for (int d = 0; d < std::ssize(coordinates); ++d) {
        if (coordinates[d] < dim(d).min() || coordinates[d] > dim(d).max()) return false;
    }
    return true;
}

void AnyBuffer::crop(int d, int min, int extent) {
    const Dimension whole = dim(d);
    check_range(min, extent);
    if (min < whole.min() || min + extent > whole.min() + whole.extent()) {
        core::fail_run({},
                       "dimension {} of a Buffer holds {} to {}, which leaves out some of {} to {}",
                       d, whole.min(), whole.max(), min, int64_t{min} + extent - 1);
    }
    Shape shape = state_->shape;
    shape[d].min = min;
    shape[d].extent = extent;
    reshape(*state_, shape, (int64_t{min} - whole.min()) * whole.stride());
}

void AnyBuffer::crop(const std::vector<std::pair<int, int>>& region) {
    AnyBuffer part = new_view();
    for (int d = 0; d < std::ssize(region); ++d) part.crop(d, region[d].first, region[d].second);
    raw_->host = part.host();
    reshape(*state_, part.state_->shape);
}

void AnyBuffer::slice(int d, int position) {
    crop(d, position, 1);
    Shape shape = state_->shape;
    shape.erase(shape.begin() + d);
    reshape(*state_, shape);
}

void AnyBuffer::embed(int d, int position) {
    if (d < 0 || d > dimensions()) refuse_dimension(d);
    check_range(position, 1);
    Shape shape = state_->shape;
    // Any stride would do. This one keeps the new dimension outermost in a copy.
    const int64_t stride =
        shape.empty() ? 1 : std::abs(int64_t{shape.back().stride}) * shape.back().extent;
    shape.insert(shape.begin() + d,
                 {position, 1, static_cast<int32_t>(std::min(stride, largest_i32)), 0});
    reshape(*state_, shape);
}

void AnyBuffer::transpose(int first, int second) {
    for (const int d : {first, second}) {
        if (d < 0 || d >= dimensions()) refuse_dimension(d);
    }
    std::swap(raw_->dim[first], raw_->dim[second]);
}

void AnyBuffer::transpose(const std::vector<int>& order) {
    check_order(order, dimensions());
    const Shape shape = state_->shape;
    for (int d = 0; d < dimensions(); ++d) raw_->dim[order[d]] = shape[d];
}

void AnyBuffer::translate(int d, int delta) {
    check_range(int64_t{min(d)} + delta, extent(d));
    raw_->dim[d].min += delta;
}

void AnyBuffer::translate(const std::vector<int>& deltas) {
    for (int d = 0; d < std::ssize(deltas); ++d)
        check_range(int64_t{min(d)} + deltas[d], extent(d));
    for (int d = 0; d < std::ssize(deltas); ++d) translate(d, deltas[d]);
}

void AnyBuffer::set_host_dirty(bool is_dirty) {
    uint64_t& flags = raw_buffer()->flags;
    flags = is_dirty ? flags | host_dirty_flag : flags & ~host_dirty_flag;
}

bool AnyBuffer::host_dirty() const {
    return (raw_buffer()->flags & host_dirty_flag) != 0;
}

const std::shared_ptr<void>& AnyBuffer::owner() const {
    if (!defined()) refuse_undefined();
    return state_->storage;
}

bool AnyBuffer::is_read_only() const {
    return defined() && state_->is_read_only;
}

uint8_t* AnyBuffer::lowest_address() const {
    const int bytes = type().bytes();
    return host() + (lowest_offset(state_->shape) * bytes);
}

void AnyBuffer::check_covered_by(const AnyBuffer& other) const {
    other.check_rank(dimensions());
    for (int d = 0; d < dimensions(); ++d) {
        if (other.min(d) <= min(d) && other.dim(d).max() >= dim(d).max()) continue;
        core::fail_run({},
                       "dimension {} holds {} to {} in one Buffer, but only {} to {} in another", d,
                       min(d), dim(d).max(), other.min(d), other.dim(d).max());
    }
}

void AnyBuffer::check_type(Type given, Type expected, const SourceLocation& where) {
    if (given == expected) return;
    core::fail_run(where, "a buffer of {} is used as a buffer of {}", given.to_string(),
                   expected.to_string());
}

void AnyBuffer::check_rank(int expected, const SourceLocation& where) const {
    if (dimensions() == expected) return;
    core::fail_run(where, "a Buffer with {} dimensions is used as one with {}", dimensions(),
                   expected);
}

Expr AnyBuffer::read(const std::vector<Operand>& coordinates, const SourceLocation& where) const {
    return detail::read(detail::input_for(*this, where), coordinates, where);
}

bool AnyBuffer::next_row(int* position) const {
    for (int d = 1; d < raw_->dimensions; ++d) {
        const tw_dimension& dim = raw_->dim[d];
        if (++position[d] < dim.min + dim.extent) return true;
        position[d] = dim.min;
    }
    return false;
}

void AnyBuffer::refuse_undefined() {
    core::fail_run({}, "an undefined Buffer is used\n  allocate it first");
}

void AnyBuffer::refuse_dimension(int d) const {
    core::fail_run({}, "a Buffer has no dimension {}: it has {}, counted from 0", d, dimensions());
}

Realization::Realization(Buffer<> buffer) : buffers_{std::move(buffer)} {}
Realization::Realization(std::vector<Buffer<>> buffers) : buffers_(std::move(buffers)) {}
Realization::Realization(std::initializer_list<Buffer<>> buffers) : buffers_(buffers) {}

size_t Realization::checked(size_t i) const {
    if (i < size()) return i;
    core::fail_run({}, "a Realization has no buffer {}: it has {}, counted from 0", i, size());
}

const AnyBuffer& detail::only_buffer(const Realization& realization, const SourceLocation& where) {
    if (realization.size() == 1) return realization[0];
    core::fail_run(where, "a Realization of {} buffers is used as one\n  pick one with [i]",
                   realization.size());
}

Buffer<> detail::new_buffer(Type type, const std::vector<tw_dimension>& shape) {
    return Access::buffer(allocate(type, shape, ""));
}

}  // namespace tilewright
