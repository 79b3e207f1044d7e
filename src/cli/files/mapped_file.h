#pragma once

#include <string>
#include <string_view>

namespace tilewright::core {

/// A file's bytes, mapped so that a large file costs no copy and a wrong one no reading.
class MappedFile {
public:
    /// Refuses a file that is missing, unreadable, empty or not a regular file.
    explicit MappedFile(const std::string& path);
    ~MappedFile();
    MappedFile(const MappedFile&) = delete;
    MappedFile& operator=(const MappedFile&) = delete;

    std::string_view bytes() const { return {static_cast<const char*>(start_), size_}; }

private:
    void* start_ = nullptr;
    size_t size_ = 0;
};

}  // namespace tilewright::core
