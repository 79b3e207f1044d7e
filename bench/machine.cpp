#include "machine.h"

#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <stdexcept>

namespace bench {

std::string cpu_name() {
    std::ifstream info("/proc/cpuinfo");
    std::string family, model;
    for (std::string line; std::getline(info, line);) {
        const std::string value = line.substr(line.find(':') + 1);
        if (line.starts_with("cpu family")) family = value;
        if (line.starts_with("model\t")) model = value;
        // A virtual machine may give only the brand, so the numbers say which core it is.
        if (line.starts_with("model name")) {
            return fmt::format("{} (family{}, model{})", value.substr(1), family, model);
        }
    }
    return "an unnamed CPU";
}

int core_count() {
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    return CPU_COUNT(&cpus);
}

int64_t last_level_cache_bytes() {
    // sysconf would add up the caches of all the dies, of which a core can use only its own.
    int64_t largest = 0;
    for (int index = 0;; ++index) {
        std::ifstream size(fmt::format("/sys/devices/system/cpu/cpu0/cache/index{}/size", index));
        int64_t kibibytes = 0;
        if (!(size >> kibibytes)) break;
        largest = std::max(largest, kibibytes << 10);
    }
    if (largest == 0) throw std::runtime_error("/sys/devices/system/cpu/cpu0 lists no caches");
    return largest;
}

int64_t memory_bytes() {
    return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

}  // namespace bench
