// The wording of what generated code reports, which is the same in process and ahead of time.
#pragma once

#include "runtime/freestanding.h"

namespace tilewright::runtime {

/// Copies `pattern`, filling its slots with the values in order: `{i}` is signed, `{u}` unsigned,
/// `{f}` the bits of a double, `{b}` a bool and `{s}` the address of text, and `{{` and `}}` are
/// braces. As `snprintf` does, it writes what fits, ends that with a zero, and returns the length
/// of the whole.
size_t format_message(Span<char> text, const char* pattern, const int64_t* values);

/// Gives `line` to the print handler, or else to standard error.
void print_line(const char* line);

/// The whole of a formatted message. If memory has run out, a long one is cut short.
class Message {
public:
    Message(const char* pattern, const int64_t* values, bool ends_line = false);
    ~Message();
    Message(const Message&) = delete;
    Message& operator=(const Message&) = delete;

    const char* text() const { return long_ != nullptr ? long_ : short_; }

private:
    char short_[512];
    char* long_ = nullptr;
};

}  // namespace tilewright::runtime
