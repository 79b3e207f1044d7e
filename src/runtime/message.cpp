#include "runtime/message.h"

namespace tilewright::runtime {
namespace {

/// The largest double has 309 digits before its point.
constexpr size_t longest_value = 320;

void format_value(char (&text)[longest_value], char slot, int64_t value) {
    if (slot == 'f') {
        __builtin_snprintf(text, sizeof text, "%f", __builtin_bit_cast(double, value));
    } else if (slot == 's') {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): a report holds only numbers.
        __builtin_snprintf(text, sizeof text, "%s", reinterpret_cast<const char*>(value));
    } else if (slot == 'b') {
        __builtin_snprintf(text, sizeof text, "%s", value != 0 ? "true" : "false");
    } else if (slot == 'u') {
        __builtin_snprintf(text, sizeof text, "%llu", static_cast<unsigned long long>(value));
    } else {
        __builtin_snprintf(text, sizeof text, "%lld", static_cast<long long>(value));
    }
}

}  // namespace

size_t format_message(Span<char> text, const char* pattern, const int64_t* values) {
    size_t length = 0;
    const auto put = [&](char c) {
        if (length < text.size()) text.begin()[length] = c;
        ++length;
    };
    for (const char* at = pattern; *at != '\0'; ++at) {
        if ((at[0] == '{' || at[0] == '}') && at[1] == at[0]) {
            put(*at++);
        } else if (at[0] == '{' && at[1] != '\0' && at[2] == '}') {
            char value[longest_value];
            format_value(value, at[1], *values++);
            for (const char* c = value; *c != '\0'; ++c) put(*c);
            at += 2;
        } else {
            put(*at);
        }
    }
    if (text.size() > 0) text.begin()[length < text.size() ? length : text.size() - 1] = '\0';
    return length;
}

Message::Message(const char* pattern, const int64_t* values, bool ends_line) {
    const size_t length = format_message({short_, sizeof short_ - 1}, pattern, values);
    if (length >= sizeof short_ - 1) long_ = static_cast<char*>(__builtin_malloc(length + 2));
    if (long_ != nullptr)
        format_message({long_, static_cast<int64_t>(length) + 1}, pattern, values);
    char* whole = long_ != nullptr ? long_ : short_;
    const size_t end = long_ != nullptr || length < sizeof short_ - 2 ? length : sizeof short_ - 2;
    if (ends_line) __builtin_memcpy(whole + end, "\n", 2);
}

Message::~Message() {
    __builtin_free(long_);
}

}  // namespace tilewright::runtime
