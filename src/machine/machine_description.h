// Machines as users describe them: detected, built in, or in a TOML file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "machine/machine.h"
#include "runtime/processor.h"

namespace tilewright::core {

struct CacheDescription {
    double kibibytes = 0;
    /// How many cores use one such cache.
    int shared_by = 1;
    /// What one core reads from it. The first cache has no such rate.
    double bytes_per_cycle = 0;
};

/// What one core's vector units do, of floating-point multiply-adds.
struct MultiplyAdds {
    double bytes_per_cycle = 0;
    int latency_cycles = 4;
};

/// The figures of a data sheet, of which a `Machine` holds one core's share.
struct MachineDescription {
    std::string name;
    runtime::InstructionSet instruction_set = runtime::InstructionSet::sse41;
    int cores = 1;
    double gigahertz = 0;
    /// Innermost first. There is at least one.
    std::vector<CacheDescription> caches;
    /// Bytes read and written in main memory, by all cores together and by one alone.
    double gigabytes_per_second = 0;
    double core_gigabytes_per_second = 0;
    MultiplyAdds multiply_adds = {};
};

// Sustained copy rates of recent x86 server cores, in bytes per cycle.
constexpr double second_cache_rate = 32;
constexpr double outer_cache_rate = 24;

/// No x86 core starts more than two multiply-adds in a cycle, however narrow they are.
constexpr int most_multiply_adds_per_cycle = 2;

/// Those of the fastest cores with these vectors.
MultiplyAdds usual_multiply_adds(runtime::InstructionSet set);
/// Those of a processor, by what CPUID calls it. The family and the model include their extensions.
MultiplyAdds multiply_adds_of(std::string_view vendor, int family, int model,
                              runtime::InstructionSet set);

MachineDescription describe_host(int cores);
const std::vector<MachineDescription>& built_in_machines();

/// `file` names the text in errors. docs/machines.md has the format.
MachineDescription parse_machine(std::string_view text, const std::string& file);
std::string print_machine(const MachineDescription& description);

/// Whether it has a `.` or a `/`.
bool is_machine_path(const std::string& name_or_path);
std::string read_machine_text(const std::string& path);

/// Takes "host", a built-in name, or the path of a file. An unknown name is reported at `where`.
MachineDescription find_description(const std::string& name_or_path, const SourceLocation& where);

Machine to_machine(const MachineDescription& description);
Machine find_machine(const std::string& name_or_path, const SourceLocation& where = {});

/// Whether it is this computer with the present number of threads, whatever its instruction set.
bool is_host(const Machine& machine);

/// `machine` with the vectors of `target`. A machine guides the schedule, but the target decides
/// the instructions, so the autoscheduler and the lowering are given only what this returns.
Machine with_vectors_of(const Target& target, Machine machine);

/// The target for a machine that is given without one: `usual`, with the machine's instruction set.
Target target_for(const Machine& machine, const Target& usual);
/// The same, but with no instructions that this computer lacks, unless an emulator runs them.
Target runnable_target_for(const Machine& machine, const Target& usual);

}  // namespace tilewright::core
