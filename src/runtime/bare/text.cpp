// What a library for Hexagon needs to word its errors and its prints.
#include <stdarg.h>  // NOLINT(modernize-deprecated-headers)

#include "halide/HalideRuntime.h"
#include "runtime/bare/soft_float.h"
#include "runtime/generated.h"
#include "runtime/message.h"
#include "runtime/processor.h"

namespace tilewright::runtime {
namespace {

class TextWriter {
public:
    TextWriter(char* text, size_t room) : text_(text), room_(room) {}

    void put(char c) {
        if (length_ + 1 < room_) {
            text_[length_] = c;
            text_[length_ + 1] = '\0';
        }
        ++length_;
    }

    void put(const char* word, size_t most = SIZE_MAX) {
        for (size_t i = 0; i < most && word[i] != '\0'; ++i) put(word[i]);
    }

    void put_digits(uint64_t value, int least = 1) {
        if (value >= 10 || least > 1) put_digits(value / 10, least - 1);
        put(static_cast<char>('0' + (value % 10)));
    }

    void put_signed(int64_t value) {
        if (value < 0) put('-');
        put_digits(value < 0 ? -static_cast<uint64_t>(value) : value);
    }

    /// Past 2^63, only the leading digits are right.
    void put_real(double value) {
        if (soft::sign_of(value)) put('-');
        double size = __builtin_fabs(value);
        if (!soft::is_ordinary(size) && size != 0) return put(size > 0 ? "inf" : "nan");
        int zeros = 0;
        for (; size >= 0x1p63; ++zeros) size /= 10;
        constexpr uint64_t million = 1'000'000;
        const double whole = soft::floor(size);
        const auto millionths = static_cast<uint64_t>(soft::nearest((size - whole) * million));
        put_digits(static_cast<uint64_t>(whole) + (millionths / million));
        while (zeros-- > 0) put('0');
        put('.');
        put_digits(millionths % million, 6);
    }

    int length() const { return static_cast<int>(length_); }

private:
    char* text_;
    size_t room_;
    size_t length_ = 0;
};

}  // namespace
}  // namespace tilewright::runtime

extern "C" {

/// Of the formats, it knows those that the runtime uses.
int vsnprintf(char* text, size_t room, const char* format, va_list values) {
    tilewright::runtime::TextWriter out(text, room);
    if (room > 0) *text = '\0';
    for (const char* at = format; *at != '\0'; ++at) {
        if (*at != '%') {
            out.put(*at);
            continue;
        }
        size_t precision = SIZE_MAX;
        for (; *at < 'a' || *at == 'l'; ++at) {
            if (*at == '.') precision = 0;
            if (*at >= '0' && *at <= '9' && precision != SIZE_MAX)
                precision = (10 * precision) + (*at - '0');
        }
        if (*at == 's') out.put(va_arg(values, const char*), precision);
        if (*at == 'f') out.put_real(va_arg(values, double));
        if (*at == 'u') out.put_digits(va_arg(values, unsigned long long));
        if (*at == 'd')
            out.put_signed(at[-1] == 'l' ? va_arg(values, long long) : va_arg(values, int));
    }
    return out.length();
}

int snprintf(char* text, size_t room, const char* format, ...) {
    va_list values;
    va_start(values, format);
    const int length = vsnprintf(text, room, format, values);
    va_end(values);
    return length;
}

void* malloc(size_t bytes) {
    return halide_malloc(nullptr, bytes);
}

void free(void* memory) {
    tw_scratch_release(memory);
}

void tw_print(const char* message, const int64_t* values) {
    halide_print(nullptr, tilewright::runtime::Message(message, values, true).text());
}

tilewright::runtime::InstructionSet tw_instruction_set() {
    return tilewright::runtime::InstructionSet::hvx;
}
}
