// One session with another processor, and the copies of buffers that it holds.
#pragma once

#include "tilewright/runtime.h"
#include "tilewright/transport.h"

namespace tilewright::runtime {

/// After a failure, every method does nothing.
class Remote {
public:
    /// The room for a buffer's elements, with the buffer's own strides.
    struct Mirror {
        uint64_t block = 0;
        /// That of the element that `host` points to.
        uint64_t address = 0;
    };

    Remote(const tw_transport& transport, const tw_image& image);
    ~Remote();
    Remote(const Remote&) = delete;
    Remote& operator=(const Remote&) = delete;

    /// The first failure's cause, or null. It lasts until the thread's next failure.
    const char* failure() const { return failure_; }

    uint64_t allocate(uint64_t bytes);
    void release(uint64_t address);
    void write(uint64_t address, const void* from, uint64_t bytes);
    void read(uint64_t address, void* to, uint64_t bytes);
    /// Gives the status of `tw_entry`, whose last two arguments are made of these words. The report
    /// comes back only with a status.
    int run(uint64_t buffers, const uint64_t* parameters, int64_t parameter_count, int64_t* report,
            int64_t report_size);

    /// It is as far from a vector's boundary as the buffer is, but for a split element.
    Mirror mirror(const tw_buffer& buffer);
    /// These touch the elements alone, and nothing between them.
    void send(const tw_buffer& buffer, const Mirror& mirror);
    void fetch(const tw_buffer& buffer, const Mirror& mirror);

private:
    void note(const char* cause);

    const tw_transport& transport_;
    void* session_ = nullptr;
    const char* failure_ = nullptr;
};

}  // namespace tilewright::runtime
