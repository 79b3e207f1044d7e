#include "machine/machine_description.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "machine/accelerator.h"
#include "machine/target_support.h"
#include "support/error.h"
#include "tilewright/runtime.h"

namespace tilewright::core {
namespace {

using runtime::InstructionSet;

constexpr size_t longest_machine_file = 1 << 14;

InstructionSet instruction_set_of(const Machine& machine) {
    if (machine.arch == Target::Hexagon) return InstructionSet::hvx;
    if (machine.arch == Target::ARM)
        return machine.has_dot_products ? InstructionSet::neon_dot : InstructionSet::neon;
    if (machine.has_dot_products) return InstructionSet::avx512_vnni;
    if (machine.has_byte_permutes) return InstructionSet::avx512_vbmi;
    if (machine.vector_bytes == 64) return InstructionSet::avx512;
    return machine.vector_bytes == 32 ? InstructionSet::avx2 : InstructionSet::sse41;
}

}  // namespace

bool is_machine_path(const std::string& name_or_path) {
    return name_or_path.find_first_of("./") != std::string::npos;
}

std::string read_machine_text(const std::string& path) {
    std::string text(longest_machine_file + 1, '\0');
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"),
                                                               std::fclose);
    if (file) text.resize(std::fread(text.data(), 1, text.size(), file.get()));
    if (!file || std::ferror(file.get()) != 0) {
        const std::string cause = std::generic_category().message(errno);
        fail_run({path}, "cannot read the machine's description: {}", cause);
    }
    if (text.size() > longest_machine_file)
        fail({path}, "a machine's description has at most {} bytes", longest_machine_file);
    return text;
}

MultiplyAdds usual_multiply_adds(InstructionSet set) {
    const double vector_bytes = with_instruction_set(Target(), set).natural_vector_size(UInt(8));
    return {most_multiply_adds_per_cycle * vector_bytes};
}

const std::vector<MachineDescription>& built_in_machines() {
    using enum InstructionSet;
    const auto caches = [](double first, double second, double last, int sharers) {
        return std::vector<CacheDescription>{
            {first}, {second, 1, second_cache_rate}, {last, sharers, outer_cache_rate}};
    };
    // Round figures that are typical of each class, not measurements of one product.
    static const std::vector<MachineDescription> machines = {
        {"laptop-2-avx2", avx2, 2, 2.8, caches(32, 256, 4096, 2), 22, 14, {64, 4}},
        {"laptop-4-avx2", avx2, 4, 3.0, caches(32, 512, 8192, 4), 32, 16, {64, 4}},
        {"desktop-8-avx2", avx2, 8, 4.0, caches(32, 512, 32768, 8), 42, 22, {64, 4}},
        {"desktop-16-avx512", avx512_vbmi, 16, 4.5, caches(32, 1024, 32768, 8), 70, 32, {128, 4}},
        {"server-24-avx512", avx512, 24, 2.7, caches(32, 1024, 33792, 24), 100, 12, {128, 4}},
        {"server-64-avx2", avx2, 64, 2.8, caches(32, 512, 32768, 8), 160, 18, {64, 4}},
        {"server-64-avx512", avx512_vbmi, 64, 3.2, caches(32, 1024, 32768, 8), 340, 20, {64, 4}},
        {"phone-4-neon", neon, 4, 2.4, caches(64, 256, 4096, 4), 25, 12, {32, 4}},
        {"server-64-neon", neon_dot, 64, 2.6, caches(64, 1024, 32768, 64), 170, 18, {32, 4}},
        // Vectors bypass the first cache, so it stands for a thread's share of the second.
        {"dsp-4-hvx", hvx, 4, 1.0, {{128}, {1024, 4, 128}}, 12, 6, {256, 2}},
    };
    return machines;
}

MachineDescription find_description(const std::string& name_or_path, const SourceLocation& where) {
    if (find_accelerator(name_or_path)) {
        fail(where,
             "`{}` is a scratchpad accelerator, and this needs a CPU\n"
             "  `tilewright plan`, `run` and `compile` take accelerators",
             name_or_path);
    }
    if (is_machine_path(name_or_path))
        return parse_machine(read_machine_text(name_or_path), name_or_path);
    if (name_or_path == "host") return describe_host(tw_thread_count());
    std::string names = "host";
    for (const MachineDescription& machine : built_in_machines()) {
        if (machine.name == name_or_path) return machine;
        names += ", " + machine.name;
    }
    for (const Accelerator& accelerator : built_in_accelerators()) names += ", " + accelerator.name;
    fail(where,
         "unknown machine `{}`\n  the machines are {}\n"
         "  a file's path has a `.` or a `/`, as in mine.toml",
         name_or_path, names);
}

Machine to_machine(const MachineDescription& description) {
    Machine machine;
    machine.name = description.name;
    machine.cores = description.cores;
    machine.gigahertz = description.gigahertz;
    machine.multiply_add_bytes = description.multiply_adds.bytes_per_cycle;
    machine.multiply_add_latency = description.multiply_adds.latency_cycles;
    const double memory_share = std::min(description.core_gigabytes_per_second,
                                         description.gigabytes_per_second / description.cores);
    const std::vector<CacheDescription>& caches = description.caches;
    for (size_t i = 0; i < caches.size(); ++i) {
        machine.caches.push_back({caches[i].kibibytes * 1024 / caches[i].shared_by,
                                  i + 1 < caches.size() ? caches[i + 1].bytes_per_cycle
                                                        : memory_share / description.gigahertz});
    }
    return with_vectors_of(with_instruction_set(Target(), description.instruction_set), machine);
}

Machine find_machine(const std::string& name_or_path, const SourceLocation& where) {
    return to_machine(find_description(name_or_path, where));
}

bool is_host(const Machine& machine) {
    const Machine host = find_machine("host");
    const auto is_same = [](const MemoryLevel& a, const MemoryLevel& b) {
        return a.capacity == b.capacity && a.fill_rate == b.fill_rate;
    };
    return machine.name == host.name && machine.cores == host.cores &&
           machine.gigahertz == host.gigahertz &&
           std::ranges::equal(machine.caches, host.caches, is_same);
}

Machine with_vectors_of(const Target& target, Machine machine) {
    machine.vector_bytes = target.natural_vector_size(UInt(8));
    machine.multiply_add_bytes = std::min<double>(
        machine.multiply_add_bytes, most_multiply_adds_per_cycle * machine.vector_bytes);
    machine.arch = target.arch;
    machine.selects_instructions =
        target.arch == Target::X86 || !target.has_feature(Target::GenericVectors);
    machine.vector_registers =
        target.arch != Target::X86 || target.has_feature(Target::AVX512) ? 32 : 16;
    machine.has_byte_permutes = target.has_feature(Target::AVX512_VBMI);
    machine.has_dot_products = target.features_any_of({Target::AVX512_Zen4, Target::ARMDotProd});
    return machine;
}

Target target_for(const Machine& machine, const Target& usual) {
    return with_instruction_set(usual, instruction_set_of(machine));
}

Target runnable_target_for(const Machine& machine, const Target& usual) {
    const Target own = target_for(machine, usual);
    return is_foreign(own) || runs_natively(own)
               ? own
               : with_instruction_set(usual, tw_instruction_set());
}

}  // namespace tilewright::core
