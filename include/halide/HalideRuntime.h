/* The types that compiled pipelines take and the functions that they bring with them, under
 * Halide's names and with its layouts. This is C99 and C++11.
 *
 * The guard is that of Halide's own header, so that a file may include both and get either. */
#ifndef HALIDE_HALIDERUNTIME_H
#define HALIDE_HALIDERUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The release of Halide whose interface this follows. */
#define HALIDE_VERSION_MAJOR 21
#define HALIDE_VERSION_MINOR 0
#define HALIDE_VERSION_PATCH 0

#define HALIDE_ALWAYS_INLINE inline __attribute__((always_inline))
#define HALIDE_NEVER_INLINE __attribute__((noinline))
#ifndef HALIDE_MUST_USE_RESULT
#define HALIDE_MUST_USE_RESULT
#endif
#ifndef HALIDE_FUNCTION_ATTRS
#define HALIDE_FUNCTION_ATTRS
#endif

#ifdef __cplusplus
enum halide_type_code_t : uint8_t {
#else
typedef uint8_t halide_type_code_t;
enum halide_type_code_t {
#endif
    halide_type_int,
    halide_type_uint,
    halide_type_float,
    halide_type_handle,
    halide_type_bfloat
};

/* A bool is an unsigned integer of one bit, stored in a byte. */
typedef struct halide_type_t {
    halide_type_code_t code;
    uint8_t bits;
    uint16_t lanes;

#ifdef __cplusplus
    constexpr halide_type_t() : halide_type_t(halide_type_int, 0, 0) {}
    constexpr halide_type_t(halide_type_code_t kind, uint8_t width, uint16_t count = 1)
        : code(kind), bits(width), lanes(count) {}

    constexpr int bytes() const { return (bits + 7) / 8; }
    constexpr halide_type_t with_lanes(uint16_t count) const { return {code, bits, count}; }
    constexpr halide_type_t element_of() const { return {code, bits}; }
    constexpr uint32_t as_u32() const { return code + (0x100U * bits) + (0x10000U * lanes); }

    constexpr bool operator==(const halide_type_t& b) const { return as_u32() == b.as_u32(); }
    constexpr bool operator!=(const halide_type_t& b) const { return as_u32() != b.as_u32(); }
    constexpr bool operator<(const halide_type_t& b) const { return as_u32() < b.as_u32(); }
#endif
} halide_type_t;

typedef struct halide_dimension_t {
    int32_t min;
    int32_t extent;
    int32_t stride; /* in elements; may be zero or negative */
    uint32_t flags;

#ifdef __cplusplus
    constexpr halide_dimension_t() : halide_dimension_t(0, 0, 0) {}
    constexpr halide_dimension_t(int32_t first, int32_t count, int32_t step, uint32_t marks = 0)
        : min(first), extent(count), stride(step), flags(marks) {}

    constexpr bool operator==(const halide_dimension_t& b) const {
        return min == b.min && extent == b.extent && stride == b.stride && flags == b.flags;
    }
    constexpr bool operator!=(const halide_dimension_t& b) const { return !(*this == b); }
#endif
} halide_dimension_t;

typedef enum halide_buffer_flags {
    halide_buffer_flag_host_dirty = 1,
    halide_buffer_flag_device_dirty = 2
} halide_buffer_flags;

struct halide_device_interface_t;

typedef struct halide_buffer_t {
    uint64_t device; /* 0: there are no devices */
    const struct halide_device_interface_t* device_interface;
    uint8_t* host; /* the element at the minimum of every dimension */
    uint64_t flags;
    halide_type_t type;
    int32_t dimensions;
    halide_dimension_t* dim;
    void* padding;

#ifdef __cplusplus
    bool get_flag(halide_buffer_flags flag) const { return (flags & flag) != 0; }
    void set_flag(halide_buffer_flags flag, bool on) {
        flags = (flags | flag) ^ (on ? 0 : static_cast<uint64_t>(flag));
    }
    bool host_dirty() const { return get_flag(halide_buffer_flag_host_dirty); }
    bool device_dirty() const { return get_flag(halide_buffer_flag_device_dirty); }
    void set_host_dirty(bool on = true) { set_flag(halide_buffer_flag_host_dirty, on); }
    void set_device_dirty(bool on = true) { set_flag(halide_buffer_flag_device_dirty, on); }
    int device_sync(void* /*context*/ = nullptr) { return 0; }

    /* A pipeline fills in the shape of such a buffer, and computes nothing. */
    bool is_bounds_query() const { return !host && !device; }

    size_t number_of_elements() const {
        size_t count = 1;
        for (int d = 0; d < dimensions; ++d) count *= static_cast<size_t>(dim[d].extent);
        return count;
    }

    /* The lowest address, and one past the highest, in elements from `host`. */
    ptrdiff_t begin_offset() const { return reach(-1); }
    ptrdiff_t end_offset() const { return number_of_elements() == 0 ? 0 : reach(1) + 1; }
    uint8_t* begin() const { return host + (begin_offset() * type.bytes()); }
    uint8_t* end() const { return host + (end_offset() * type.bytes()); }
    size_t size_in_bytes() const {
        return static_cast<size_t>((end_offset() - begin_offset()) * type.bytes());
    }

    uint8_t* address_of(const int* at) const {
        ptrdiff_t offset = 0;
        for (int d = 0; d < dimensions; ++d)
            offset += (ptrdiff_t{at[d]} - dim[d].min) * dim[d].stride;
        return host + (offset * type.bytes());
    }

private:
    ptrdiff_t reach(ptrdiff_t direction) const {
        ptrdiff_t total = 0;
        for (int d = 0; d < dimensions; ++d) {
            if (dim[d].extent == 0) return 0;
            const ptrdiff_t span = (ptrdiff_t{dim[d].extent} - 1) * dim[d].stride;
            if (span * direction > 0) total += span;
        }
        return total;
    }
#endif
} halide_buffer_t;

/* What a pipeline returns. */
typedef enum halide_error_code_t {
    halide_error_code_success = 0,
    halide_error_code_generic_error = -1,
    halide_error_code_explicit_bounds_too_small = -2,
    halide_error_code_bad_type = -3,
    halide_error_code_access_out_of_bounds = -4,
    halide_error_code_buffer_allocation_too_large = -5,
    halide_error_code_buffer_extents_too_large = -6,
    halide_error_code_constraints_make_required_region_smaller = -7,
    halide_error_code_constraint_violated = -8,
    halide_error_code_param_too_small = -9,
    halide_error_code_param_too_large = -10,
    halide_error_code_out_of_memory = -11,
    halide_error_code_buffer_argument_is_null = -12,
    halide_error_code_unimplemented = -20,
    halide_error_code_internal_error = -22,
    halide_error_code_device_run_failed = -23,
    halide_error_code_unaligned_host_ptr = -24,
    halide_error_code_bad_fold = -25,
    halide_error_code_fold_factor_too_small = -26,
    halide_error_code_requirement_failed = -27,
    halide_error_code_buffer_extents_negative = -28,
    halide_error_code_specialize_fail = -31,
    halide_error_code_host_is_null = -34,
    halide_error_code_buffer_is_null = -38,
    halide_error_code_bad_dimensions = -43,
    halide_error_code_device_dirty_with_no_device_support = -44,
    halide_error_code_storage_bound_too_small = -45,
    halide_error_code_split_factor_not_positive = -46
} halide_error_code_t;

typedef struct halide_scalar_value_t {
    union {
        uint64_t u64;
        uint32_t u32;
        uint16_t u16;
        uint8_t u8;
        int64_t i64;
        int32_t i32;
        int16_t i16;
        int8_t i8;
        double f64;
        float f32;
        bool b;
        void* handle;
    } u;
} halide_scalar_value_t;

typedef enum halide_argument_kind_t {
    halide_argument_kind_input_scalar,
    halide_argument_kind_input_buffer,
    halide_argument_kind_output_buffer
} halide_argument_kind_t;

/* Each pointer but the name is null where nothing is known. */
typedef struct halide_filter_argument_t {
    const char* name;
    int32_t kind;
    int32_t dimensions;
    halide_type_t type;
    const halide_scalar_value_t* scalar_def;
    const halide_scalar_value_t* scalar_min;
    const halide_scalar_value_t* scalar_max;
    const halide_scalar_value_t* scalar_estimate;
    const int64_t* const* buffer_estimates; /* the minimum and the extent of each dimension */
} halide_filter_argument_t;

/* What NAME_metadata() returns. */
typedef struct halide_filter_metadata_t {
#ifdef __cplusplus
    static constexpr int32_t VERSION = 1;
#endif
    int32_t version;
    int32_t num_arguments;
    const halide_filter_argument_t* arguments;
    const char* target;
    const char* name;
} halide_filter_metadata_t;

#ifdef __cplusplus
extern "C" {
#endif

typedef void (*halide_error_handler_t)(void* context, const char* message);
typedef void (*halide_print_t)(void* context, const char* text);
typedef void* (*halide_malloc_t)(void* context, size_t bytes);
typedef void (*halide_free_t)(void* context, void* memory);

/* Pipelines call these four, from any thread. A program may define its own. */
void halide_error(void* context, const char* message);
void halide_print(void* context, const char* text);
void* halide_malloc(void* context, size_t bytes);
void halide_free(void* context, void* memory);

/* Or it may set what they call. Each returns the function before. */
halide_error_handler_t halide_set_error_handler(halide_error_handler_t handler);
halide_print_t halide_set_custom_print(halide_print_t handler);
halide_malloc_t halide_set_custom_malloc(halide_malloc_t handler);
halide_free_t halide_set_custom_free(halide_free_t handler);

/* Text goes to standard error, and an error does not end the process. */
void halide_default_error(void* context, const char* message);
void halide_default_print(void* context, const char* text);
void* halide_default_malloc(void* context, size_t bytes);
void halide_default_free(void* context, void* memory);

/* How many threads a parallel loop uses. 0 restores the default. Returns the count before. */
int halide_set_num_threads(int count);
int halide_get_num_threads(void);

#ifdef __cplusplus
}

/* Defined for numbers and pointers. */
template <typename T>
struct halide_element_type;
template <typename T>
struct halide_element_type<const T> : halide_element_type<T> {};

#define TILEWRIGHT_ELEMENT(T, code, bits)                             \
    struct halide_element_type<T> {                                   \
        static constexpr halide_type_t get() { return {code, bits}; } \
    }
/* clang-format off */
template <typename T> TILEWRIGHT_ELEMENT(T*, halide_type_handle, 64);
template <> TILEWRIGHT_ELEMENT(bool, halide_type_uint, 1);
template <> TILEWRIGHT_ELEMENT(char, halide_type_int, 8);
template <> TILEWRIGHT_ELEMENT(int8_t, halide_type_int, 8);
template <> TILEWRIGHT_ELEMENT(int16_t, halide_type_int, 16);
template <> TILEWRIGHT_ELEMENT(int32_t, halide_type_int, 32);
template <> TILEWRIGHT_ELEMENT(long, halide_type_int, 8 * sizeof(long));
template <> TILEWRIGHT_ELEMENT(long long, halide_type_int, 64);
template <> TILEWRIGHT_ELEMENT(uint8_t, halide_type_uint, 8);
template <> TILEWRIGHT_ELEMENT(uint16_t, halide_type_uint, 16);
template <> TILEWRIGHT_ELEMENT(uint32_t, halide_type_uint, 32);
template <> TILEWRIGHT_ELEMENT(unsigned long, halide_type_uint, 8 * sizeof(long));
template <> TILEWRIGHT_ELEMENT(unsigned long long, halide_type_uint, 64);
template <> TILEWRIGHT_ELEMENT(float, halide_type_float, 32);
template <> TILEWRIGHT_ELEMENT(double, halide_type_float, 64);
#ifdef __FLT16_MAX__
__extension__ typedef _Float16 halide_native_half;
template <> TILEWRIGHT_ELEMENT(halide_native_half, halide_type_float, 16);
#endif
/* clang-format on */
#undef TILEWRIGHT_ELEMENT

template <typename T>
constexpr halide_type_t halide_type_of() {
    return halide_element_type<T>::get();
}
#endif

#endif
