#include "runtime/message.h"

#include <algorithm>
#include <bit>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace tilewright::runtime {
namespace {

/// The largest double has 309 digits before its point.
constexpr size_t longest_value = 320;

void format_value(char (&text)[longest_value], char slot, int64_t value) {
    if (slot == 'f') {
        std::snprintf(text, sizeof text, "%f", std::bit_cast<double>(value));
    } else if (slot == 'b') {
        std::snprintf(text, sizeof text, "%s", value != 0 ? "true" : "false");
    } else if (slot == 'u') {
        std::snprintf(text, sizeof text, "%" PRIu64, static_cast<uint64_t>(value));
    } else {
        std::snprintf(text, sizeof text, "%" PRId64, value);
    }
}

}  // namespace

size_t format_message(std::span<char> text, const char* pattern, const int64_t* values) {
    size_t length = 0;
    const auto put = [&](char c) {
        if (length < text.size()) text[length] = c;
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
    if (!text.empty()) text[std::min(length, text.size() - 1)] = '\0';
    return length;
}

Message::Message(const char* pattern, const int64_t* values, bool ends_line) {
    const size_t length = format_message({short_, sizeof short_ - 1}, pattern, values);
    if (length >= sizeof short_ - 1) long_ = static_cast<char*>(std::malloc(length + 2));
    if (long_ != nullptr) format_message({long_, length + 1}, pattern, values);
    char* whole = long_ != nullptr ? long_ : short_;
    if (ends_line) std::memcpy(whole + std::strlen(whole), "\n", 2);
}

Message::~Message() {
    std::free(long_);
}

}  // namespace tilewright::runtime
