// The transport that runs the other side in qemu-user. Its memory is a file that both sides map.
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>

#include "runtime/clock.h"
#include "runtime/generated.h"
#include "runtime/guest_protocol.h"
#include "tilewright/transport.h"

namespace tilewright::runtime {
namespace {

constexpr double usual_emulator_seconds = 600;
constexpr uint64_t remote_alignment = 128;
constexpr int guest_program = 4;
/// In a message from the other side, which may have gone astray.
constexpr uint64_t longest_print = 1 << 20;

[[gnu::format(printf, 1, 2)]] const char* complaint(const char* format, ...) {
    static thread_local char text[512];
    va_list values;
    va_start(values, format);
    std::vsnprintf(text, sizeof text, format, values);
    va_end(values);
    return text;
}

const char* system_complaint(const char* what) {
    return complaint("cannot %s: %s", what, std::strerror(errno));
}

/// Moves a file clear of the numbers that the child's are given.
int out_of_the_way(int file) {
    const int moved = fcntl(file, F_DUPFD_CLOEXEC, guest_program + 1);
    close(file);
    return moved;
}

class Emulator {
public:
    Emulator() = default;
    Emulator(const Emulator&) = delete;
    Emulator& operator=(const Emulator&) = delete;

    ~Emulator() {
        stop();
        while (blocks_ != nullptr) forget(&blocks_);
        close(socket_);
        close(memory_);
    }

    const char* start(const tw_image& image) {
        name_ = image.emulator;
        memory_ = out_of_the_way(memfd_create("tilewright-memory", MFD_CLOEXEC));
        int ends[2] = {};
        if (memory_ < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
            return system_complaint("prepare the emulator");
        socket_ = ends[0];
        const int far_end = out_of_the_way(ends[1]);
        const int program = out_of_the_way(memfd_create("tilewright-program", MFD_CLOEXEC));
        const bool is_written = ::write(program, image.program, image.program_bytes) ==
                                static_cast<ssize_t>(image.program_bytes);
        const int error = is_written ? spawn(far_end, program) : errno;
        close(far_end);
        close(program);
        if (error == 0) return nullptr;
        return complaint("cannot start %s: %s\n  it comes with Debian's package qemu-user", name_,
                         std::strerror(error));
    }

    /// A block ends where its mapping does, so that an overrun faults.
    const char* allocate(uint64_t bytes, uint64_t& address) {
        const uint64_t used = (bytes + remote_alignment - 1) / remote_alignment * remote_alignment;
        const uint64_t length = in_guest_pages(used + 1);
        const auto offset = static_cast<off_t>(size_);
        if (ftruncate(memory_, offset + static_cast<off_t>(length)) != 0)
            return system_complaint("allocate the emulator's memory");
        size_ += length;
        uint64_t first = 0;
        if (const char* error = ask({GuestMessage::map, {size_ - length, length}}, first))
            return error;
        void* view = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_SHARED, memory_, offset);
        void* place = first == 0 || view == MAP_FAILED ? nullptr : std::malloc(sizeof(Block));
        if (place == nullptr) {
            if (view != MAP_FAILED) munmap(view, length);
            return complaint("%s has no memory for %llu bytes", name_,
                             static_cast<unsigned long long>(bytes));
        }
        blocks_ = new (place) Block{blocks_, first, length, static_cast<char*>(view)};
        address = first + length - used;
        return nullptr;
    }

    void release(uint64_t address) {
        Block** link = find(address);
        uint64_t unused = 0;
        ask({GuestMessage::unmap, {(*link)->address, (*link)->bytes}}, unused);
        madvise((*link)->view, (*link)->bytes, MADV_REMOVE);
        forget(link);
    }

    char* view_of(uint64_t address) {
        const Block& block = **find(address);
        return block.view + (address - block.address);
    }

    const char* ask(GuestMessage message, uint64_t& answer) {
        const char* limit = std::getenv("TILEWRIGHT_EMULATOR_SECONDS");
        seconds_ = limit != nullptr ? std::strtod(limit, nullptr) : 0;
        if (!(seconds_ > 0)) seconds_ = usual_emulator_seconds;
        started_ = monotonic_nanoseconds();
        send(socket_, &message, sizeof message, MSG_NOSIGNAL);
        for (;;) {
            if (const char* error = receive(&message, sizeof message)) return error;
            answer = message.values[0];
            if (message.kind == GuestMessage::answer) return nullptr;
            if (const char* error = print(message)) return error;
        }
    }

private:
    struct Block {
        Block* next;
        uint64_t address;
        uint64_t bytes;
        char* view;
    };

    int spawn(int far_end, int program) {
        posix_spawn_file_actions_t files;
        posix_spawn_file_actions_init(&files);
        posix_spawn_file_actions_adddup2(&files, far_end, guest_socket);
        posix_spawn_file_actions_adddup2(&files, memory_, guest_memory);
        posix_spawn_file_actions_adddup2(&files, program, guest_program);
        // Our own message says how it ended.
        posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
        const char* words[] = {name_, "/proc/self/fd/4", nullptr};
        const int error =
            posix_spawnp(&child_, name_, &files, nullptr, const_cast<char**>(words), environ);
        posix_spawn_file_actions_destroy(&files);
        if (error != 0) child_ = 0;
        return error;
    }

    /// Gives how the child ended, as `waitpid` does.
    int stop() {
        int status = 0;
        if (child_ == 0) return status;
        kill(child_, SIGKILL);
        while (waitpid(child_, &status, 0) < 0 && errno == EINTR) continue;
        child_ = 0;
        return status;
    }

    /// Of an address within a block, or at its end.
    Block** find(uint64_t address) {
        Block** link = &blocks_;
        while (address - (*link)->address > (*link)->bytes) link = &(*link)->next;
        return link;
    }

    static void forget(Block** link) {
        Block* block = *link;
        *link = block->next;
        munmap(block->view, block->bytes);
        std::free(block);
    }

    const char* receive(void* data, size_t bytes) {
        for (size_t done = 0; done < bytes;) {
            if (static_cast<double>(monotonic_nanoseconds() - started_) > seconds_ * 1e9) {
                stop();
                return complaint(
                    "the code in %s ran for more than %g s\n"
                    "  TILEWRIGHT_EMULATOR_SECONDS sets that limit",
                    name_, seconds_);
            }
            pollfd wanted{socket_, POLLIN, 0};
            if (poll(&wanted, 1, 100) <= 0) continue;
            const ssize_t moved = recv(socket_, static_cast<char*>(data) + done, bytes - done, 0);
            if (moved > 0) {
                done += moved;
            } else if (moved == 0 || errno != EINTR) {
                const int status = stop();
                return complaint("the code in %s crashed: %s", name_,
                                 WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited");
            }
        }
        return nullptr;
    }

    const char* print(const GuestMessage& header) {
        const auto& [length, count, unused] = header.values;
        if (header.kind != GuestMessage::print || length > longest_print || count > length)
            return complaint("the code in %s sent a message that makes no sense", name_);
        // A pattern has fewer slots than characters.
        auto* values = static_cast<int64_t*>(std::calloc((2 * length) + 1, sizeof(int64_t)));
        if (values == nullptr) return system_complaint("print");
        char* pattern = reinterpret_cast<char*>(values + length);
        const char* error = receive(pattern, length);
        if (error == nullptr) error = receive(values, count * sizeof *values);
        if (error == nullptr) tw_print(pattern, values);
        std::free(values);
        return error;
    }

    const char* name_ = "";
    pid_t child_ = 0;
    int socket_ = -1;
    int memory_ = -1;
    uint64_t size_ = 0;
    Block* blocks_ = nullptr;
    /// Of the present request.
    int64_t started_ = 0;
    double seconds_ = 0;
};

Emulator& emulator_of(void* session) {
    return *static_cast<Emulator*>(session);
}

constexpr tw_transport emulator_transport{
    [](const tw_image* image, void** session) {
        *session = std::malloc(sizeof(Emulator));
        if (*session == nullptr) return system_complaint("start the emulator");
        return (new (*session) Emulator)->start(*image);
    },
    [](void* session, uint64_t bytes, uint64_t* address) {
        return emulator_of(session).allocate(bytes, *address);
    },
    [](void* session, uint64_t address) { emulator_of(session).release(address); },
    [](void* session, uint64_t address, const void* from, uint64_t bytes) -> const char* {
        std::memcpy(emulator_of(session).view_of(address), from, bytes);
        return nullptr;
    },
    [](void* session, uint64_t address, void* to, uint64_t bytes) -> const char* {
        std::memcpy(to, emulator_of(session).view_of(address), bytes);
        return nullptr;
    },
    [](void* session, const uint64_t* arguments, int* result) {
        uint64_t answer = 0;
        const char* error = emulator_of(session).ask(
            {GuestMessage::run, {arguments[0], arguments[1], arguments[2]}}, answer);
        *result = static_cast<int>(answer);
        return error;
    },
    [](void* session) {
        emulator_of(session).~Emulator();
        std::free(session);
    },
};

}  // namespace
}  // namespace tilewright::runtime

const tw_transport* tw_emulator_transport() {
    return &tilewright::runtime::emulator_transport;
}
