#include "codegen/c/call_runtime.h"

namespace tilewright::core {
namespace {

constexpr std::string_view call_runtime_text = R"c(
/* A program keeps one copy of these four, and may define its own. */
static halide_error_handler_t tw_on_error;
static halide_print_t tw_on_print;

__attribute__((weak)) void halide_error(void *context, const char *message) {
    if (tw_on_error) tw_on_error(context, message);
    else fprintf(stderr, "%s\n", message);
}

__attribute__((weak)) void halide_print(void *context, const char *text) {
    if (tw_on_print) tw_on_print(context, text);
    else fputs(text, stderr);
}

__attribute__((weak)) halide_error_handler_t halide_set_error_handler(halide_error_handler_t to) {
    return __atomic_exchange_n(&tw_on_error, to, __ATOMIC_SEQ_CST);
}

__attribute__((weak)) halide_print_t halide_set_custom_print(halide_print_t to) {
    return __atomic_exchange_n(&tw_on_print, to, __ATOMIC_SEQ_CST);
}

/* The codes of the failures that are no errors. */
enum { tw_needs_wrapping = 1, tw_query_answered = 2 };

typedef struct {
    int code;
    const char *message;
} tw_failure;

/* Status n is entry n - 1 of `failures`. */
typedef struct {
    int (*entry)(void **arguments, int64_t *report);
    const tw_failure *failures;
} tw_version;

/* A buffer that the loops take. */
typedef struct {
    int argument; /* negative for an input that this file holds */
    int rank;
    int inner_stride; /* that the scheduled version needs, or 0 for any */
    int like; /* the argument whose coordinates it must have */
} tw_slot;

typedef struct {
    const halide_filter_metadata_t *metadata;
    bool has_context;
    int slot_count;
    const tw_slot *slots;
    tw_version scheduled, fallback, query, wrapping_query;
} tw_function;

__extension__ typedef __int128 tw_wide;

static inline halide_buffer_t *tw_argument(void **arguments, int i) {
    return (halide_buffer_t *)arguments[i];
}

/* Fills the slots of `pattern`, and passes the result to `sink`. */
static void tw_say(void (*sink)(void *, const char *), void *context, const char *pattern,
                   const int64_t *values, const char *end) {
    enum { longest_value = 320 };
    size_t size = strlen(pattern) + strlen(end) + 1;
    for (const char *at = pattern; *at; at++) size += *at == '{' ? longest_value : 0;
    char *text = (char *)malloc(size), *next = text;
    if (!text) {
        sink(context, pattern);
        return;
    }
    for (const char *at = pattern; *at; at++) {
        if ((at[0] == '{' || at[0] == '}') && at[1] == at[0]) {
            *next++ = *at++;
        } else if (at[0] == '{' && at[1] && at[2] == '}') {
            const union { int64_t bits; double real; } value = {*values++};
            if (at[1] == 'f') next += snprintf(next, longest_value, "%f", value.real);
            else if (at[1] == 'b') next += snprintf(next, 6, "%s", value.bits ? "true" : "false");
            else if (at[1] == 'u') next += snprintf(next, 21, "%llu", (unsigned long long)value.bits);
            else next += snprintf(next, 21, "%lld", (long long)value.bits);
            at += 2;
        } else {
            *next++ = *at;
        }
    }
    memcpy(next, end, strlen(end) + 1);
    sink(context, text);
    free(text);
}

static void *tw_context(const tw_function *function, void **arguments) {
    return function->has_context ? *(void **)arguments[0] : NULL;
}

__attribute__((format(printf, 4, 5)))
static int tw_refuse(const tw_function *function, void **arguments, int code, const char *format,
                     ...) {
    char text[1024];
    const int used = snprintf(text, sizeof text, "%.200s: error: ", function->metadata->name);
    va_list values;
    va_start(values, format);
    vsnprintf(text + used, sizeof text - (size_t)used, format, values);
    va_end(values);
    halide_error(tw_context(function, arguments), text);
    return code;
}

static int tw_fail(const tw_function *function, void **arguments, const tw_failure *failure,
                   const int64_t *values) {
    tw_say(halide_error, tw_context(function, arguments), failure->message, values, "");
    return failure->code > 0 ? (int)halide_error_code_internal_error : failure->code;
}

static const char *tw_type_name(halide_type_t type, char text[16]) {
    static const char prefixes[][8] = {"i", "u", "f", "handle", "bf"};
    if (type.code > halide_type_bfloat || type.lanes != 1) return "an unsupported type";
    if (type.code == halide_type_uint && type.bits == 1) return "bool";
    snprintf(text, 16, "%.7s%d", prefixes[type.code], type.bits);
    return text;
}

static bool tw_is_empty(const halide_buffer_t *buffer) {
    for (int d = 0; d < buffer->dimensions; d++)
        if (buffer->dim[d].extent == 0) return true;
    return false;
}

static int64_t tw_step(const halide_dimension_t *dim) {
    return dim->stride < 0 ? -(int64_t)dim->stride : dim->stride;
}

static bool tw_has_distinct_elements(const halide_buffer_t *buffer) {
    const halide_dimension_t *dim = buffer->dim;
    for (int d = 0; d < buffer->dimensions; d++) {
        tw_wide reach = 0;
        for (int other = 0; other < buffer->dimensions; other++) {
            if (other != d && tw_step(&dim[other]) <= tw_step(&dim[d]))
                reach += tw_step(&dim[other]) * (dim[other].extent - 1);
        }
        if (dim[d].extent > 1 && tw_step(&dim[d]) <= reach) return false;
    }
    return true;
}

/* The lowest and the highest address. With a `period`, up to multiples of it. */
static void tw_addresses(const halide_buffer_t *buffer, int64_t period, tw_wide ends[2]) {
    const int bytes = (buffer->type.bits + 7) / 8;
    ends[0] = (uintptr_t)buffer->host;
    ends[1] = ends[0] + bytes - 1;
    for (int d = 0; d < buffer->dimensions; d++) {
        const int64_t stride = (int64_t)buffer->dim[d].stride * bytes;
        if (period == 0 || stride % period != 0)
            ends[stride < 0 ? 0 : 1] += (tw_wide)stride * (buffer->dim[d].extent - 1);
    }
}

static bool tw_may_overlap(const halide_buffer_t *a, const halide_buffer_t *b) {
    tw_wide first[2], second[2];
    tw_addresses(a, 0, first);
    tw_addresses(b, 0, second);
    if (first[1] < second[0] || second[1] < first[0]) return false;
    /* Two channels of an image span the same addresses, but keep to their parts of each pixel. */
    for (int d = 0; d < a->dimensions; d++) {
        const int64_t period = tw_step(&a->dim[d]) * ((a->type.bits + 7) / 8);
        if (period == 0) continue;
        tw_addresses(a, period, first);
        tw_addresses(b, period, second);
        const int64_t start = (((int64_t)(second[0] - first[0]) % period) + period) % period;
        if (start > first[1] - first[0] && start + (second[1] - second[0]) < period) return false;
    }
    return true;
}

static int tw_check_shape(const tw_function *function, void **arguments, const tw_slot *slot) {
    const char *name = function->metadata->arguments[slot->argument].name;
    const halide_buffer_t *given = tw_argument(arguments, slot->argument);
    if (!given)
        return tw_refuse(function, arguments, halide_error_code_buffer_argument_is_null,
                         "no buffer was given for `%s`", name);
    if (given->dimensions != slot->rank)
        return tw_refuse(function, arguments, halide_error_code_bad_dimensions,
                         "`%s` has %d dimension%s, but its buffer has %d", name, slot->rank,
                         slot->rank == 1 ? "" : "s", given->dimensions);
    if (slot->rank > 0 && !given->dim)
        return tw_refuse(function, arguments, halide_error_code_bad_dimensions,
                         "the buffer for `%s` has no shape", name);
    for (int d = 0; d < slot->rank; d++) {
        const halide_dimension_t dim = given->dim[d];
        if (dim.extent >= 0 && dim.min <= INT32_MAX - dim.extent) continue;
        return tw_refuse(function, arguments,
                         dim.extent < 0 ? halide_error_code_buffer_extents_negative
                                        : halide_error_code_buffer_extents_too_large,
                         "dimension %d of the buffer for `%s` has min %d and extent %d\n"
                         "  the extent must not be negative, and their sum must fit i32",
                         d, name, dim.min, dim.extent);
    }
    return 0;
}

static int tw_check_elements(const tw_function *function, void **arguments, const tw_slot *slot) {
    const halide_filter_argument_t *declared = function->metadata->arguments;
    const char *name = declared[slot->argument].name;
    const halide_type_t type = declared[slot->argument].type;
    const halide_buffer_t *given = tw_argument(arguments, slot->argument);
    const halide_buffer_t *model = tw_argument(arguments, slot->like);
    char names[2][16];
    if (memcmp(&type, &given->type, sizeof type) != 0)
        return tw_refuse(function, arguments, halide_error_code_bad_type,
                         "`%s` holds %s, but its buffer holds %s", name,
                         tw_type_name(type, names[0]), tw_type_name(given->type, names[1]));
    if (!given->host && !tw_is_empty(given))
        return tw_refuse(function, arguments, halide_error_code_host_is_null,
                         "the buffer for `%s` is not allocated", name);
    if (given->flags & halide_buffer_flag_device_dirty)
        return tw_refuse(function, arguments, halide_error_code_device_dirty_with_no_device_support,
                         "the elements of `%s` are on a device\n  copy them to the host first", name);
    for (int d = 0; d < slot->rank; d++) {
        if (given->dim[d].min == model->dim[d].min && given->dim[d].extent == model->dim[d].extent)
            continue;
        return tw_refuse(function, arguments, halide_error_code_constraint_violated,
                         "the buffers for `%s` and `%s` differ in dimension %d\n"
                         "  the components of a tuple have the same coordinates",
                         declared[slot->like].name, name, d);
    }
    return 0;
}

static bool tw_is_output(const tw_function *function, const tw_slot *slot) {
    return function->metadata->arguments[slot->argument].kind == halide_argument_kind_output_buffer;
}

static int tw_check_overlap(const tw_function *function, void **arguments, const tw_slot *slot) {
    const halide_filter_argument_t *declared = function->metadata->arguments;
    const halide_buffer_t *given = tw_argument(arguments, slot->argument);
    if (!tw_is_output(function, slot) || tw_is_empty(given)) return 0;
    if (!tw_has_distinct_elements(given))
        return tw_refuse(function, arguments, halide_error_code_constraint_violated,
                         "the strides of the buffer for `%s` let its elements overlap\n"
                         "  each stride must step over all that the smaller strides reach",
                         declared[slot->argument].name);
    for (const tw_slot *other = function->slots; other != slot; other++) {
        if (other->argument < 0) continue;
        const halide_buffer_t *earlier = tw_argument(arguments, other->argument);
        if (tw_is_empty(earlier) || !tw_may_overlap(given, earlier)) continue;
        return tw_refuse(function, arguments, halide_error_code_constraint_violated,
                         "the buffers for the output `%s` and the %s `%s` overlap\n"
                         "  write to a separate buffer",
                         declared[slot->argument].name,
                         tw_is_output(function, other) ? "output" : "input",
                         declared[other->argument].name);
    }
    return 0;
}

static int tw_first_error(const tw_function *function, void **arguments,
                          int (*check)(const tw_function *, void **, const tw_slot *)) {
    int error = 0;
    for (int i = 0; i < function->slot_count && error == 0; i++)
        if (function->slots[i].argument >= 0) error = check(function, arguments, &function->slots[i]);
    return error;
}

/* Runs `first`, and then `second` if coordinates wrap. Null on success. */
static const tw_failure *tw_attempt(const tw_version *first, const tw_version *second,
                                    void **arguments, int64_t *report) {
    const int status = first->entry(arguments, report);
    if (status == 0) return NULL;
    const tw_failure *failure = &first->failures[status - 1];
    const bool retries = second && failure->code == tw_needs_wrapping;
    return retries ? tw_attempt(second, NULL, arguments, report) : failure;
}

/* `report` has the minimum, the extent and the stride of each dimension. A stride of 0 is free. */
static bool tw_lay_out(halide_dimension_t *dim, int rank, const int64_t *report) {
    for (int d = 0; d < rank; d++, report += 3) {
        const int64_t extent = report[1] > 0 ? report[1] : 0;
        if (report[0] != (int32_t)report[0] || extent > INT32_MAX || report[2] != (int32_t)report[2])
            return false;
        dim[d].min = (int32_t)report[0];
        dim[d].extent = (int32_t)extent;
        dim[d].stride = (int32_t)report[2];
        dim[d].flags = 0;
    }
    for (int d = 0; d < rank; d++) {
        if (dim[d].stride != 0) continue;
        int64_t stride = 1;
        for (int i = 0; i < rank * rank && stride <= INT32_MAX; i++) {
            const int64_t step = tw_step(&dim[i % rank]), reach = step * dim[i % rank].extent;
            if (stride * (dim[d].extent > 1 ? dim[d].extent : 1) > step && reach > stride)
                stride = reach;
        }
        if (stride > INT32_MAX) return false;
        dim[d].stride = (int32_t)stride;
    }
    return true;
}

static int tw_answer_query(const tw_function *function, void **arguments, int64_t *report) {
    const tw_failure *answer =
        tw_attempt(&function->query, &function->wrapping_query, arguments, report);
    if (answer->code != tw_query_answered) return tw_fail(function, arguments, answer, report);
    for (int i = 0; i < function->slot_count; report += 3 * function->slots[i++].rank) {
        const tw_slot *slot = &function->slots[i];
        if (slot->argument < 0) continue;
        halide_buffer_t *asked = tw_argument(arguments, slot->argument);
        if (asked->host || asked->device) continue;
        asked->type = function->metadata->arguments[slot->argument].type;
        if (!tw_lay_out(asked->dim, slot->rank, report))
            return tw_refuse(function, arguments, halide_error_code_buffer_extents_too_large,
                             "`%s` would need more coordinates than a buffer can have",
                             function->metadata->arguments[slot->argument].name);
    }
    return 0;
}

static int tw_call(const tw_function *function, void **arguments, int64_t *report) {
    int error = tw_first_error(function, arguments, tw_check_shape);
    if (error != 0) return error;
    const tw_version *version = &function->scheduled;
    for (int i = 0; i < function->slot_count; i++) {
        const tw_slot *slot = &function->slots[i];
        if (slot->argument < 0) continue;
        const halide_buffer_t *given = tw_argument(arguments, slot->argument);
        if (function->query.entry && !given->host && !given->device)
            return tw_answer_query(function, arguments, report);
        if (slot->inner_stride != 0 && slot->rank > 0 && given->dim[0].stride != slot->inner_stride)
            version = &function->fallback;
    }
    error = tw_first_error(function, arguments, tw_check_elements);
    if (error == 0) error = tw_first_error(function, arguments, tw_check_overlap);
    if (error != 0) return error;
    const tw_failure *failure = tw_attempt(version, &function->fallback, arguments, report);
    if (failure) return tw_fail(function, arguments, failure, report);
    /* A caller that also uses a device learns from this that its copy there is out of date. */
    for (int i = 0; i < function->slot_count; i++) {
        const tw_slot *slot = &function->slots[i];
        if (slot->argument < 0 || !tw_is_output(function, slot)) continue;
        halide_buffer_t *written = tw_argument(arguments, slot->argument);
        if (written->device) written->flags |= halide_buffer_flag_host_dirty;
    }
    return 0;
}
)c";

}  // namespace

std::string_view c_call_runtime() {
    return call_runtime_text;
}

}  // namespace tilewright::core
