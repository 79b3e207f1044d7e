#include "support/replacement_file.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <random>
#include <utility>

#include "support/error.h"

namespace tilewright::core {

namespace fs = std::filesystem;

ReplacementFile::ReplacementFile(std::string path) : path_(std::move(path)), target_(path_) {
    std::error_code error;
    const fs::file_status status = fs::status(target_, error);
    if (!fs::status_known(status)) cannot_write(error.message());
    if (fs::exists(status)) {
        if (fs::is_directory(status)) cannot_write("it is a directory");
        if (!fs::is_regular_file(status)) cannot_write("it is a pipe or a device");
        // A rename would replace even a read-only file.
        if (access(path_.c_str(), W_OK) != 0) cannot_write(std::strerror(errno));
    }
    // `status` has refused a cycle of links.
    while (fs::is_symlink(target_)) target_ = target_.parent_path() / fs::read_symlink(target_);

    temporary_ = target_.parent_path() / fmt::format(".tilewright-{:08x}", std::random_device()());
    stream_ = std::fopen(temporary_.c_str(), "wbxe");
    if (stream_ == nullptr) {
        cannot_write(errno == ENOENT ? "its directory does not exist" : std::strerror(errno));
    }
    // Some file systems have no permissions, which is no reason to fail.
    if (fs::exists(status)) fs::permissions(temporary_, status.permissions(), error);
}

ReplacementFile::~ReplacementFile() {
    if (stream_ != nullptr) std::fclose(stream_);
    if (!temporary_.empty()) std::remove(temporary_.c_str());
}

void ReplacementFile::write(const void* bytes, size_t count) {
    if (count > 0 && std::fwrite(bytes, count, 1, stream_) != 1) cannot_write(std::strerror(errno));
}

void ReplacementFile::commit() {
    if (std::fclose(std::exchange(stream_, nullptr)) != 0 ||
        std::rename(temporary_.c_str(), target_.c_str()) != 0) {
        cannot_write(std::strerror(errno));
    }
    temporary_.clear();
}

void ReplacementFile::cannot_write(const std::string& cause) const {
    fail_run({path_}, "cannot write the file: {}", cause);
}

}  // namespace tilewright::core
