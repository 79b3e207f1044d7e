// A call of a compiled function: checks the arguments, picks the code, and reports its failure.
#include <stdarg.h>  // NOLINT(modernize-deprecated-headers)

#include "runtime/buffers.h"
#include "runtime/library/description.h"
#include "runtime/message.h"
#include "runtime/processor.h"

namespace tilewright::runtime {
namespace {

struct TypeName {
    char text[24];

    explicit TypeName(tw_type type) {
        constexpr const char* prefixes[] = {"i", "u", "f", "handle", "bf"};
        if (type.code >= sizeof prefixes / sizeof *prefixes || type.lanes != 1) {
            __builtin_snprintf(text, sizeof text, "an unsupported type");
        } else if (type.code == halide_type_uint && type.bits == 1) {
            __builtin_snprintf(text, sizeof text, "bool");
        } else {
            __builtin_snprintf(text, sizeof text, "%s%d", prefixes[type.code], type.bits);
        }
    }
};

tw_type declared_type(const halide_filter_argument_t& argument) {
    return {argument.type.code, argument.type.bits, argument.type.lanes};
}

/// As a `Scalar` holds it.
uint64_t scalar_bits(halide_type_t type, const void* value) {
    uint64_t bits = 0;
    __builtin_memcpy(&bits, value, type.bytes());
    if (type.bits == 1) return bits != 0 ? 1 : 0;
    const int spare = 64 - type.bits;
    return type.code == halide_type_int ? static_cast<int64_t>(bits << spare) >> spare : bits;
}

bool has_no_memory(const tw_buffer& buffer) {
    return buffer.host == nullptr && buffer.device == 0;
}

/// Null on success.
const FailureText* attempt(const Version& version, const tw_buffer* const* buffers,
                           const uint64_t* parameters, int64_t* report) {
    const int status = version.entry(buffers, parameters, report);
    return status == 0 ? nullptr : &version.failures[status - 1];
}

class Call {
public:
    Call(const Description& function, void** arguments)
        : function_(function), declared_(function.metadata->arguments), arguments_(arguments) {}

    int run() {
        for (const TargetCode& code : Span(function_.targets, function_.target_count)) {
            if (code_ == nullptr &&
                code.instruction_set <= static_cast<int64_t>(tw_instruction_set()))
                code_ = &code;
        }
        if (code_ == nullptr) {
            return refuse(halide_error_code_generic_error,
                          "this processor cannot run code for %s\n"
                          "  compile it for an older one too, without the features",
                          function_.metadata->target);
        }
        slots_ = {code_->buffers, code_->buffer_count};
        if (const int error = first_error(&Call::check_shape)) return error;

        auto** buffers =
            static_cast<const tw_buffer**>(__builtin_alloca(slots_.size() * sizeof(void*)));
        for (const BufferSlot& slot : slots_) buffers[&slot - slots_.begin()] = &buffer(slot);
        auto* values =
            static_cast<uint64_t*>(__builtin_alloca(code_->parameter_count * sizeof(uint64_t)));
        for (int64_t i = 0; i < code_->parameter_count; ++i) {
            const int64_t argument = code_->parameters[i];
            values[i] = scalar_bits(declared_[argument].type, arguments_[argument]);
        }
        return is_query() ? answer_query(buffers, values) : compute(buffers, values);
    }

private:
    using Check = int (Call::*)(const BufferSlot&) const;

    const tw_buffer& buffer(const BufferSlot& slot) const {
        return slot.constant != nullptr ? *slot.constant : argument(slot.argument);
    }
    tw_buffer& argument(int64_t i) const { return *static_cast<tw_buffer*>(arguments_[i]); }
    const char* name(const BufferSlot& slot) const { return declared_[slot.argument].name; }
    bool is_output(const BufferSlot& slot) const {
        return declared_[slot.argument].kind == halide_argument_kind_output_buffer;
    }

    int report(int64_t code, const char* message) const {
        halide_error(function_.has_context ? *static_cast<void**>(arguments_[0]) : nullptr,
                     message);
        return static_cast<int>(code);
    }

    [[gnu::format(printf, 3, 4)]] int refuse(int code, const char* format, ...) const {
        char text[1024];
        const int used =
            __builtin_snprintf(text, sizeof text, "%.200s: error: ", function_.metadata->name);
        va_list values;
        va_start(values, format);
        __builtin_vsnprintf(text + used, sizeof text - used, format, values);
        va_end(values);
        return report(code, text);
    }

    int first_error(Check check) const {
        for (const BufferSlot& slot : slots_) {
            if (slot.constant != nullptr) continue;
            if (const int error = (this->*check)(slot)) return error;
        }
        return 0;
    }

    int check_shape(const BufferSlot& slot) const {
        if (arguments_[slot.argument] == nullptr) {
            return refuse(halide_error_code_buffer_argument_is_null, "no buffer was given for `%s`",
                          name(slot));
        }
        const tw_buffer& given = buffer(slot);
        const int rank = declared_[slot.argument].dimensions;
        if (given.dimensions != rank) {
            return refuse(halide_error_code_bad_dimensions,
                          "`%s` has %d dimension%s, but its buffer has %d", name(slot), rank,
                          rank == 1 ? "" : "s", given.dimensions);
        }
        if (rank > 0 && given.dim == nullptr) {
            return refuse(halide_error_code_bad_dimensions, "the buffer for `%s` has no shape",
                          name(slot));
        }
        for (int d = 0; d < rank; ++d) {
            const tw_dimension& dim = given.dim[d];
            if (is_valid(dim)) continue;
            return refuse(dim.extent < 0 ? halide_error_code_buffer_extents_negative
                                         : halide_error_code_buffer_extents_too_large,
                          "dimension %d of the buffer for `%s` has min %d and extent %d\n"
                          "  the extent must not be negative, and their sum must fit i32",
                          d, name(slot), dim.min, dim.extent);
        }
        return 0;
    }

    int check_elements(const BufferSlot& slot) const {
        const tw_buffer& given = buffer(slot);
        const tw_type type = declared_type(declared_[slot.argument]);
        if (type.code != given.type.code || type.bits != given.type.bits ||
            type.lanes != given.type.lanes) {
            return refuse(halide_error_code_bad_type, "`%s` holds %s, but its buffer holds %s",
                          name(slot), TypeName(type).text, TypeName(given.type).text);
        }
        if (given.host == nullptr && !is_empty(given)) {
            return refuse(halide_error_code_host_is_null, "the buffer for `%s` is not allocated",
                          name(slot));
        }
#if defined(__hexagon__)
        if (reinterpret_cast<uintptr_t>(given.host) % ((type.bits + 7) / 8) != 0) {
            return refuse(halide_error_code_unaligned_host_ptr,
                          "the elements of `%s` are not aligned to their size", name(slot));
        }
#endif
        if ((given.flags & halide_buffer_flag_device_dirty) != 0) {
            return refuse(halide_error_code_device_dirty_with_no_device_support,
                          "the elements of `%s` are on a device\n  copy them to the host first",
                          name(slot));
        }
        const tw_buffer& model = argument(slot.like);
        for (int d = 0; d < given.dimensions; ++d) {
            const tw_dimension& dim = given.dim[d];
            if (dim.min == model.dim[d].min && dim.extent == model.dim[d].extent) continue;
            return refuse(halide_error_code_constraint_violated,
                          "the buffers for `%s` and `%s` differ in dimension %d\n"
                          "  the components of a tuple have the same coordinates",
                          declared_[slot.like].name, name(slot), d);
        }
        return 0;
    }

    int check_overlap(const BufferSlot& slot) const {
        if (!is_output(slot) || is_empty(buffer(slot))) return 0;
        if (!has_distinct_elements(buffer(slot))) {
            return refuse(halide_error_code_constraint_violated,
                          "the strides of the buffer for `%s` let its elements overlap\n"
                          "  each stride must step over all that the smaller strides reach",
                          name(slot));
        }
        for (const BufferSlot& other : Span(slots_.begin(), &slot - slots_.begin())) {
            if (other.constant != nullptr || is_empty(buffer(other))) continue;
            if (!may_overlap(buffer(slot), buffer(other))) continue;
            return refuse(halide_error_code_constraint_violated,
                          "the buffers for the output `%s` and the %s `%s` overlap\n"
                          "  write to a separate buffer",
                          name(slot), is_output(other) ? "output" : "input", name(other));
        }
        return 0;
    }

    bool is_query() const {
        bool lacks_memory = false;
        for (const BufferSlot& slot : slots_)
            lacks_memory |= slot.constant == nullptr && has_no_memory(buffer(slot));
        return lacks_memory && code_->query.entry != nullptr;
    }

    bool has_scheduled_strides() const {
        bool has = true;
        for (const BufferSlot& slot : slots_) {
            const tw_buffer& given = buffer(slot);
            has &= slot.inner_stride == 0 || given.dimensions == 0 ||
                   given.dim[0].stride == slot.inner_stride;
        }
        return has;
    }

    int report(const FailureText& failure, const int64_t* values) const {
        const bool is_unexpected = failure.code == needs_wrapping;
        return report(is_unexpected ? int64_t{halide_error_code_internal_error} : failure.code,
                      Message(failure.message, values).text());
    }

    int answer_query(const tw_buffer* const* buffers, const uint64_t* parameters) const {
        const int64_t size = larger(code_->query.report_size, code_->wrapping_query.report_size);
        auto* values = static_cast<int64_t*>(__builtin_alloca(size * sizeof(int64_t)));
        const FailureText* answer = attempt(code_->query, buffers, parameters, values);
        if (answer->code == needs_wrapping)
            answer = attempt(code_->wrapping_query, buffers, parameters, values);
        if (answer->code != query_answered) return report(*answer, values);
        for (const BufferSlot& slot : slots_) {
            const int64_t rank = buffer(slot).dimensions;
            if (slot.constant == nullptr && has_no_memory(buffer(slot))) {
                tw_buffer& asked = argument(slot.argument);
                asked.type = declared_type(declared_[slot.argument]);
                if (!lay_out({asked.dim, rank}, values)) {
                    return refuse(halide_error_code_buffer_extents_too_large,
                                  "`%s` would need more coordinates than a buffer can have",
                                  name(slot));
                }
            }
            values += 3 * rank;
        }
        return 0;
    }

    int compute(const tw_buffer* const* buffers, const uint64_t* parameters) const {
        if (const int error = first_error(&Call::check_elements)) return error;
        if (const int error = first_error(&Call::check_overlap)) return error;
        const int64_t size = larger(code_->scheduled.report_size, code_->fallback.report_size);
        auto* values = static_cast<int64_t*>(__builtin_alloca(size * sizeof(int64_t)));
        const Version& first = has_scheduled_strides() ? code_->scheduled : code_->fallback;
        const FailureText* failure = attempt(first, buffers, parameters, values);
        if (failure != nullptr && failure->code == needs_wrapping)
            failure = attempt(code_->fallback, buffers, parameters, values);
        if (failure != nullptr) return report(*failure, values);
        // A caller that also uses a device learns from this that its copy there is out of date.
        for (const BufferSlot& slot : slots_) {
            if (slot.constant == nullptr && is_output(slot) && buffer(slot).device != 0)
                argument(slot.argument).flags |= halide_buffer_flag_host_dirty;
        }
        return 0;
    }

    const Description& function_;
    const halide_filter_argument_t* declared_;
    void** arguments_;
    const TargetCode* code_ = nullptr;
    Span<const BufferSlot> slots_;
};

}  // namespace
}  // namespace tilewright::runtime

int tw_call_1(const tilewright::runtime::Description* function, void** arguments) {
    return tilewright::runtime::Call(*function, arguments).run();
}
