// The description of this computer, from what its processor and its system say.
#if defined(__x86_64__)
#include <cpuid.h>
#endif
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "machine/machine.h"
#include "machine/machine_description.h"
#include "machine/target_support.h"

namespace tilewright::core {
namespace {

/// One core's sustained copy rate on recent x86 servers, in gigabytes per second.
constexpr double core_memory_rate = 20;
/// This many cores each get that rate. Machines with more have memory that is faster by about the
/// square root of their number.
constexpr double unhindered_cores = 2;

/// A virtual machine reports the last cache of the whole socket, most of which belongs to others.
constexpr double most_last_cache_kibibytes_per_core = 16 * 1024;

double cache_kibibytes(int name, double if_unknown) {
    const long bytes = sysconf(name);
    return bytes > 0 ? static_cast<double>(bytes) / 1024 : if_unknown;
}

std::string processor_name() {
    unsigned words[13] = {};
#if defined(__x86_64__)
    for (unsigned i = 0; i < 3; ++i) {
        unsigned* part = words + (4 * i);
        __get_cpuid(0x80000002 + i, part, part + 1, part + 2, part + 3);
    }
#endif
    std::string name = reinterpret_cast<const char*>(words);
    name.erase(name.find_last_not_of(' ') + 1);
    name.erase(0, name.find_first_not_of(' '));
    return name.empty() ? "host" : name;
}

/// The highest clock, since the present one would change the schedule from run to run.
double processor_gigahertz() {
    double kilohertz = 0;
    std::ifstream("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq") >> kilohertz;
    return kilohertz > 0 ? kilohertz / 1e6 : Machine().gigahertz;
}

MultiplyAdds processor_multiply_adds(runtime::InstructionSet set) {
#if defined(__x86_64__)
    unsigned vendor[4] = {};
    unsigned version = 0;
    unsigned unused[3] = {};
    __get_cpuid(0, unused, vendor, vendor + 2, vendor + 1);
    __get_cpuid(1, &version, unused, unused + 1, unused + 2);
    const int family = static_cast<int>(((version >> 8) & 0xf) + ((version >> 20) & 0xff));
    const int model = static_cast<int>(((version >> 4) & 0xf) | ((version >> 12) & 0xf0));
    return multiply_adds_of(reinterpret_cast<const char*>(vendor), family, model, set);
#else
    return usual_multiply_adds(set);
#endif
}

MultiplyAdds amd_multiply_adds(int family, int model) {
    if (family >= 0x1a) {
        // Zen 5 for laptops runs each 512-bit instruction in two halves, as Zen 4 does.
        const bool is_mobile = family == 0x1a && (model >> 4 == 2 || model >> 4 == 6);
        return {is_mobile ? 64.0 : 128.0, 4};
    }
    if (family == 0x19) return {64, 4};
    const bool is_zen_2 = family == 0x17 && model >= 0x30;
    return {is_zen_2 ? 64.0 : 32.0, 5};
}

MultiplyAdds intel_multiply_adds(int model) {
    constexpr int haswell_and_broadwell[] = {0x3c, 0x3d, 0x3f, 0x45, 0x46, 0x47, 0x4f, 0x56};
    constexpr int one_512_bit_unit[] = {0x66, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7};
    if (std::ranges::count(haswell_and_broadwell, model) != 0) return {64, 5};
    return {std::ranges::count(one_512_bit_unit, model) != 0 ? 64.0 : 128.0, 4};
}

}  // namespace

MultiplyAdds multiply_adds_of(std::string_view vendor, int family, int model,
                              runtime::InstructionSet set) {
    const MultiplyAdds usual = usual_multiply_adds(set);
    MultiplyAdds known = usual;
    if (vendor == "AuthenticAMD" || vendor == "HygonGenuine")
        known = amd_multiply_adds(family, model);
    if (vendor == "GenuineIntel" && family == 6) known = intel_multiply_adds(model);
    return {std::min(known.bytes_per_cycle, usual.bytes_per_cycle), known.latency_cycles};
}

MachineDescription describe_host(int cores) {
    const auto set = std::max(tw_instruction_set(), runtime::InstructionSet::sse41);
    static const MultiplyAdds multiply_adds = processor_multiply_adds(set);
    static const std::string name = processor_name();
    static const double gigahertz = processor_gigahertz();
    const double second = cache_kibibytes(_SC_LEVEL2_CACHE_SIZE, 512);
    const double last = std::min(cache_kibibytes(_SC_LEVEL3_CACHE_SIZE, 8192),
                                 most_last_cache_kibibytes_per_core * cores);
    const double served = std::min<double>(cores, std::sqrt(unhindered_cores * cores));
    return {name,
            set,
            cores,
            gigahertz,
            {{cache_kibibytes(_SC_LEVEL1_DCACHE_SIZE, 32)},
             {second, 1, second_cache_rate},
             {std::max(last, second), cores, outer_cache_rate}},
            std::round(core_memory_rate * served),
            core_memory_rate,
            multiply_adds};
}

Machine host_machine(const Target& target, int cores) {
    if (!is_foreign(target)) return with_vectors_of(target, to_machine(describe_host(cores)));
    const auto is_like = [&](const MachineDescription& one) {
        return with_instruction_set(target, one.instruction_set).arch == target.arch;
    };
    const auto like = std::ranges::find_if(built_in_machines(), is_like);
    return with_vectors_of(
        target, to_machine(like == built_in_machines().end() ? describe_host(cores) : *like));
}

}  // namespace tilewright::core
