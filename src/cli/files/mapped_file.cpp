#include "cli/files/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "support/error.h"

namespace tilewright::core {
namespace {

[[noreturn]] void cannot_read(const std::string& path, const char* cause) {
    fail_run({path}, "cannot read the file: {}", cause);
}

}  // namespace

MappedFile::MappedFile(const std::string& path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) cannot_read(path, std::strerror(errno));
    if (S_ISDIR(status.st_mode)) cannot_read(path, "it is a directory");
    if (!S_ISREG(status.st_mode)) cannot_read(path, "it is a pipe or a device; save it first");
    if (status.st_size == 0) fail_run({path}, "the file is empty");

    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) cannot_read(path, std::strerror(errno));
    size_ = status.st_size;
    start_ = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, descriptor, 0);
    const int cause = errno;
    close(descriptor);
    if (start_ == MAP_FAILED) cannot_read(path, std::strerror(cause));
}

MappedFile::~MappedFile() {
    munmap(start_, size_);
}

}  // namespace tilewright::core
