#pragma once

#include <cstdio>
#include <filesystem>
#include <string>

namespace tilewright::core {

/// A temporary file beside `path`, which `commit` renames to it. Until then `path` is untouched.
/// An existing file keeps its permissions, and a symbolic link is written through.
class ReplacementFile {
public:
    explicit ReplacementFile(std::string path);
    ~ReplacementFile();
    ReplacementFile(const ReplacementFile&) = delete;
    ReplacementFile& operator=(const ReplacementFile&) = delete;

    const std::string& path() const { return path_; }
    std::FILE* stream() const { return stream_; }
    void write(const void* bytes, size_t count);
    void commit();

private:
    [[noreturn]] void cannot_write(const std::string& cause) const;

    std::string path_;
    std::filesystem::path target_;
    std::filesystem::path temporary_;
    std::FILE* stream_ = nullptr;
};

}  // namespace tilewright::core
