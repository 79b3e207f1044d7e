#include "driver/disk_cache.h"

#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "support/error.h"
#include "support/replacement_file.h"

namespace tilewright::core {
namespace {

namespace fs = std::filesystem;

constexpr uint32_t default_cache_megabytes = 256;
/// Each store lists the folder, which must stay much quicker than compiling.
constexpr size_t most_cache_entries = 2000;

struct CacheFolder {
    fs::path path;
    uint64_t most_bytes = 0;
};

std::string_view environment(const char* variable) {
    const char* text = secure_getenv(variable);
    return text == nullptr ? "" : text;
}

std::string build_id_in(const char* notes, size_t size) {
    const auto padded = [](size_t bytes) { return (bytes + 3) / 4 * 4; };
    for (const char* at = notes; at + sizeof(ElfW(Nhdr)) <= notes + size;) {
        const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(at);
        const char* content = at + sizeof note + padded(note.n_namesz);
        if (note.n_type == NT_GNU_BUILD_ID) return {content, note.n_descsz};
        at = content + padded(note.n_descsz);
    }
    return "";
}

/// A callback of `dl_iterate_phdr`, which stops at the object that holds this very function.
int find_build_id(dl_phdr_info* object, size_t /*size*/, void* result) {
    const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
    const auto* own = reinterpret_cast<const char*>(&find_build_id);
    const uintptr_t offset = reinterpret_cast<uintptr_t>(own) - object->dlpi_addr;
    const auto holds_it = [&](const ElfW(Phdr) & segment) {
        return segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz;
    };
    if (std::ranges::none_of(segments, holds_it)) return 0;
    for (const ElfW(Phdr) & segment : segments) {
        if (segment.p_type != PT_NOTE) continue;
        *static_cast<std::string*>(result) +=
            build_id_in(own - offset + segment.p_vaddr, segment.p_memsz);
    }
    return 1;
}

/// The linker's digest of the compiler's own code.
const std::string& build_id() {
    static const std::string id = [] {
        std::string found;
        dl_iterate_phdr(find_build_id, &found);
        return found;
    }();
    return id;
}

uint32_t cache_megabytes() {
    const std::string_view text = environment("TILEWRIGHT_CACHE_MB");
    uint32_t megabytes = default_cache_megabytes;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), megabytes);
    if (text.empty() || (error == std::errc() && end == text.end())) return megabytes;
    fail_run({}, "TILEWRIGHT_CACHE_MB is `{}`\n  give a whole number of megabytes, or 0 for none",
             text);
}

std::optional<CacheFolder> cache_folder() {
    const uint64_t most_bytes = uint64_t{cache_megabytes()} * 1'000'000;
    if (most_bytes == 0 || build_id().empty()) return std::nullopt;
    for (const auto& [variable, below] : {std::pair("TILEWRIGHT_CACHE_DIR", ""),
                                          {"XDG_CACHE_HOME", "tilewright"},
                                          {"HOME", ".cache/tilewright"}}) {
        // A folder of our own, since the one that is named may be shared or hold other files.
        if (const fs::path base = environment(variable); !base.empty())
            return CacheFolder{base / below / fmt::format("code-{}", geteuid()), most_bytes};
    }
    return std::nullopt;
}

bool is_private(const struct stat& status) {
    return status.st_uid == geteuid() && (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

/// The file itself is checked, since its code will run and its folder may be swapped meanwhile.
std::string read_private_file(const fs::path& path, uint64_t most_bytes) {
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0) return "";
    std::string bytes;
    struct stat status{};
    if (fstat(file, &status) == 0 && is_private(status) &&
        std::cmp_less_equal(status.st_size, most_bytes)) {
        bytes.resize(status.st_size);
        bytes.resize(std::max<ssize_t>(read(file, bytes.data(), bytes.size()), 0));
        // The time of last use decides what is evicted.
        futimens(file, nullptr);
    }
    close(file);
    return bytes;
}

std::string digest_of(std::string_view bytes) {
    return fmt::format("{:016x}", std::hash<std::string_view>()(bytes));
}

/// An entry is its whole key, its value, and a digest of the value.
std::optional<std::string> value_in(std::string_view entry, std::string_view key) {
    const size_t digest_size = digest_of("").size();
    if (entry.size() < key.size() + digest_size || !entry.starts_with(key)) return std::nullopt;
    const std::string_view value =
        entry.substr(key.size(), entry.size() - key.size() - digest_size);
    if (!entry.ends_with(digest_of(value))) return std::nullopt;
    return std::string(value);
}

/// What a process left half written goes too, in its turn.
void evict(const CacheFolder& folder) {
    struct Entry {
        std::pair<time_t, int64_t> used;
        uint64_t bytes;
        fs::path path;
    };
    std::vector<Entry> entries;
    for (const fs::path& path : fs::directory_iterator(folder.path)) {
        if (struct stat status{}; lstat(path.c_str(), &status) == 0) {
            entries.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
                               static_cast<uint64_t>(status.st_size),
                               path});
        }
    }
    std::ranges::sort(entries, std::greater(), &Entry::used);
    uint64_t bytes = 0;
    for (size_t i = 0; i < entries.size(); ++i) {
        bytes += entries[i].bytes;
        if (bytes > folder.most_bytes || i >= most_cache_entries) unlink(entries[i].path.c_str());
    }
}

void store_entry(const CacheFolder& folder, const fs::path& path, const std::string& entry) {
    if (entry.size() > folder.most_bytes) return;
    fs::create_directories(folder.path.parent_path());
    mkdir(folder.path.c_str(), S_IRWXU);
    struct stat status{};
    if (lstat(folder.path.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
        status.st_uid != geteuid())
        return;
    if (!is_private(status)) fs::permissions(folder.path, fs::perms::owner_all);
    // Whatever is there is bad, and may be a link that would be written through.
    fs::remove(path);
    ReplacementFile file(path);
    fchmod(fileno(file.stream()), S_IRUSR | S_IWUSR);
    file.write(entry.data(), entry.size());
    file.commit();
    evict(folder);
}

}  // namespace

bool has_disk_cache() {
    return cache_folder().has_value();
}

std::string from_disk_cache(const std::string& key, const std::function<std::string()>& make) {
    const std::optional<CacheFolder> folder = cache_folder();
    if (!folder) return make();
    const std::string whole_key = fmt::format("{}{}\n{}", build_id(), key.size(), key);
    const fs::path path = folder->path / digest_of(whole_key);
    if (auto value = value_in(read_private_file(path, folder->most_bytes), whole_key))
        return *std::move(value);
    std::string value = make();
    try {
        store_entry(*folder, path, whole_key + value + digest_of(value));
    } catch (const std::runtime_error&) {
        // A full or read-only disk only costs the next process some time.
        return value;
    }
    return value;
}

}  // namespace tilewright::core
