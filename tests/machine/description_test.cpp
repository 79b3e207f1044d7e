#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "machine/machine_description.h"
#include "machine/target_support.h"
#include "tilewright/runtime.h"

namespace tilewright::core {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

const std::string workstation = R"(format = 1
instruction_set = "avx2"
cores = 8
gigahertz = 2.5
[[cache]]
kibibytes = 32
[[cache]]
kibibytes = 512
bytes_per_cycle = 48
[[cache]]
kibibytes = 16384
shared_by = 4
[memory]
gigabytes_per_second = 40
core_gigabytes_per_second = 10
)";

std::string edited(const std::string& from, const std::string& to, std::string text = workstation) {
    return text.replace(text.find(from), from.size(), to);
}

Machine read(const std::string& text) {
    return to_machine(parse_machine(text, "dir/mine.toml"));
}

TEST(MachineFile, GivesEachCoreItsShare) {
    const Machine machine = read(workstation);
    EXPECT_EQ(machine.name, "mine");
    EXPECT_EQ(machine.cores, 8);
    EXPECT_EQ(machine.gigahertz, 2.5);
    EXPECT_EQ(machine.vector_bytes, 32);
    EXPECT_THAT(machine.caches, testing::ElementsAre(testing::FieldsAre(32 << 10, 48),
                                                     testing::FieldsAre(512 << 10, 24),
                                                     testing::FieldsAre(4 << 20, 2)));
    // With fewer cores, each one's own limit decides.
    EXPECT_EQ(read(edited("= 40", "= 400")).caches.back().fill_rate, 4);
}

TEST(MachineFile, ReadsTheSameAsPeopleSaveIt) {
    const std::string clean = print_machine(parse_machine(workstation, "mine.toml"));
    std::string windows = "\xEF\xBB\xBF";
    for (const char c : workstation) windows += c == '\n' ? " \r\n" : std::string(1, c);
    for (const std::string& text :
         {windows, edited("cores = 8", "\tcores=8.0 # é"), edited("16384", "16_384"),
          edited("\"avx2\"", "'avx2'"), workstation.substr(0, workstation.size() - 1)}) {
        EXPECT_EQ(print_machine(parse_machine(text, "mine.toml")), clean);
    }
}

TEST(MachineFile, RefusalsGiveTheLineAndTheCause) {
    const std::tuple<std::string, std::string, int, std::string> cases[] = {
        {"format = 1", "format = 2\nscratchpad = 1", 1, "upgrade Tilewright"},
        {"format = 1", "", 1, "lacks `format`"},
        {"\"avx2\"", "\"altivec\"", 2, "sse41, avx2, avx512, avx512_vbmi"},
        {"\"avx2\"", "avx2", 2, "not valid TOML"},
        {"cores", "core", 3, "unknown key `core`"},
        {"cores = 8", "cores = 0", 3, "from 1 to 4096"},
        {"cores = 8", "cores = 2.5", 3, "must be whole"},
        {"cores = 8", "cores = true", 3, "takes a number"},
        {"cores = 8", "cores = 8\ncores = 8", 4, "not valid TOML"},
        {"cores = 8", "cores = 8\nname = \"a\\nb\"", 4, "one line"},
        {"2.5", "2500", 4, "from 0.01 to 20"},
        {"2.5", "nan", 4, "from 0.01 to 20"},
        {"2.5", "\"2.5 GHz\"", 4, "without quotes or a unit"},
        {"= 32", "= 32768", 6, "from 1 to 4096"},
        {"= 32", "= 32\nbytes_per_cycle = 64", 7, "not for the first cache"},
        {"kibibytes = 512", "", 7, "[[cache]] lacks `kibibytes`"},
        {"= 512", "= 16", 8, "innermost first"},
        {"shared_by = 4", "shared_by = 9", 12, "from 1 to 8"},
        {"[memory]", "[[memory]]", 13, "one table"},
        {"[memory]", "[ram]", 13, "unknown key `ram`"},
        {"= 40", "= -40", 14, "from 0.01"},
        {"= 10", "= 50", 15, "to 40"},
        {"= 10", "= 10\ncores = 2", 16, "unknown key `cores` in [memory]"},
        {"cores = 8", "cores = 8\nmultiply_add = 64", 4, "under [multiply_add]"},
        {"= 10", "= 10\n[multiply_add]\nlatency = 4", 17, "bytes_per_cycle, latency_cycles"},
        {"= 10", "= 10\n[multiply_add]\nlatency_cycles = 0", 17, "from 1 to 32"},
    };
    for (const auto& [from, to, line, cause] : cases) {
        const std::string text = edited(from, to);
        EXPECT_THAT(
            [&] { read(text); },
            ThrowsMessage<CompileError>(AllOf(
                StartsWith("dir/mine.toml:" + std::to_string(line) + ":"), HasSubstr(cause))));
    }
}

TEST(MachineFile, WhatIsPrintedReadsBack) {
    std::vector<MachineDescription> all = built_in_machines();
    for (const int cores : {1, 2, 3, 64, 256}) all.push_back(describe_host(cores));
    all.back().name = "a \"quoted\" \\ é";
    for (const MachineDescription& description : all) {
        const std::string text = print_machine(description);
        EXPECT_EQ(print_machine(parse_machine(text, "x.toml")), text);
        EXPECT_EQ(read(text).name, description.name);
    }
    EXPECT_TRUE(is_host(read(print_machine(describe_host(tw_thread_count())))));
}

TEST(MachineFile, TheManualsExampleReadsAndItListsEveryMachine) {
    std::ostringstream bytes;
    bytes << std::ifstream(TILEWRIGHT_SOURCE_DIR "/docs/machines.md").rdbuf();
    const std::string page = bytes.str();
    const size_t start = page.find("format = 1");
    EXPECT_EQ(read(page.substr(start, page.find("```", start) - start)).name, "workstation");
    for (const MachineDescription& machine : built_in_machines())
        EXPECT_THAT(page, HasSubstr("`" + machine.name + "` | " + std::to_string(machine.cores)));
}

TEST(Machines, AreFoundByNameOrPath) {
    EXPECT_EQ(find_machine("server-64-avx2").cores, 64);
    EXPECT_TRUE(is_host(find_machine("host")));
    EXPECT_FALSE(is_host(find_machine("laptop-2-avx2")));
    EXPECT_THAT([] { find_machine("laptop"); },
                ThrowsMessage<CompileError>(HasSubstr("laptop-4-avx2")));
    EXPECT_THAT([] { find_machine("absent.toml"); },
                ThrowsMessage<RuntimeError>(HasSubstr("No such file")));
}

TEST(MachineFile, HasALimitOnItsSize) {
    const std::string path = testing::TempDir() + "machine-" + std::to_string(getpid()) + ".toml";
    std::string longest = workstation;
    longest.resize(16384, '#');
    std::ofstream(path) << longest;
    EXPECT_EQ(find_machine(path).cores, 8);
    std::ofstream(path) << longest << '#';
    EXPECT_THAT([&] { find_machine(path); },
                ThrowsMessage<CompileError>(HasSubstr("at most 16384 bytes")));
    std::filesystem::remove(path);
}

TEST(Machines, CoresShareTheHostsMemory) {
    const auto rate = [](int cores) {
        return host_machine(Target(), cores).caches.back().fill_rate;
    };
    EXPECT_EQ(rate(2), rate(1));
    EXPECT_LT(rate(64), rate(8));
    EXPECT_GT(64 * rate(64), 8 * rate(8));
}

TEST(Machines, MultiplyAddsAreOptionalAndAtMostTwoVectors) {
    const auto rates = [](const Machine& machine) {
        return std::pair<int, int>(machine.multiply_add_bytes, machine.multiply_add_latency);
    };
    const std::string given = workstation + "[multiply_add]\nbytes_per_cycle = 32\n";
    EXPECT_EQ(rates(read(workstation)), std::pair(64, 4));
    EXPECT_EQ(rates(read(edited("avx2", "avx512"))), std::pair(128, 4));
    EXPECT_EQ(rates(read(given + "latency_cycles = 5")), std::pair(32, 5));
    EXPECT_EQ(rates(read(edited("cycle = 32", "cycle = 128", given))), std::pair(64, 4));
    const Machine server = find_machine("server-24-avx512");
    EXPECT_EQ(rates(server), std::pair(128, 4));
    EXPECT_EQ(rates(with_vectors_of(Target("x86-64-linux-sse41"), server)), std::pair(32, 4));
}

TEST(Machines, MultiplyAddsFollowFromTheProcessor) {
    using enum runtime::InstructionSet;
    const std::tuple<std::string, int, int, runtime::InstructionSet, double, int> cases[] = {
        {"AuthenticAMD", 0x17, 0x01, avx2, 32, 5},
        {"AuthenticAMD", 0x17, 0x31, avx2, 64, 5},
        {"AuthenticAMD", 0x19, 0x11, avx512_vbmi, 64, 4},
        {"AuthenticAMD", 0x1a, 0x02, avx512_vbmi, 128, 4},
        {"AuthenticAMD", 0x1a, 0x02, avx2, 64, 4},
        {"AuthenticAMD", 0x1a, 0x24, avx512_vbmi, 64, 4},
        {"GenuineIntel", 6, 0x3f, avx2, 64, 5},
        {"GenuineIntel", 6, 0x97, avx2, 64, 4},
        {"GenuineIntel", 6, 0x8c, avx512_vbmi, 64, 4},
        {"GenuineIntel", 6, 0x55, avx512, 128, 4},
        {"CentaurHauls", 7, 0x3b, sse41, 32, 4},
    };
    for (const auto& [vendor, family, model, set, bytes, latency] : cases) {
        EXPECT_THAT(multiply_adds_of(vendor, family, model, set),
                    testing::FieldsAre(bytes, latency))
            << vendor << ' ' << family << ' ' << model;
    }
}

TEST(Machines, TheTargetDecidesTheVectors) {
    const Machine server = find_machine("server-64-avx512");
    const Machine narrowed = with_vectors_of(Target("x86-64-linux-avx2"), server);
    EXPECT_EQ(std::tuple(narrowed.cores, narrowed.vector_bytes, narrowed.vector_registers,
                         narrowed.has_byte_permutes),
              std::tuple(64, 32, 16, false));
    EXPECT_EQ(target_for(server, Target("x86-64-linux-strict_float")),
              Target("x86-64-linux-avx512_vbmi-strict_float"));
    EXPECT_EQ(target_for(narrowed, Target("x86-64-linux-avx512_zen4")),
              Target("x86-64-linux-avx2"));
    EXPECT_EQ(instruction_set(runnable_target_for(server, Target())), tw_instruction_set());
}

}  // namespace
}  // namespace tilewright::core
