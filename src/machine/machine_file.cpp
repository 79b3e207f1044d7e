// The TOML form of a CPU's or an accelerator's description.
#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <optional>
#include <sstream>

#include "machine/accelerator.h"
#include "machine/machine_description.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

constexpr int machine_format = 1;
constexpr size_t most_caches = 4;
/// In the order of `runtime::InstructionSet` after `none`.
constexpr std::string_view instruction_sets[] = {"sse41",       "avx2", "avx512",   "avx512_vbmi",
                                                 "avx512_vnni", "neon", "neon_dot", "hvx"};

SourceLocation place_of(const std::string& file, const toml::source_region& region) {
    return {file, static_cast<int>(region.begin.line), static_cast<int>(region.begin.column)};
}

/// The keys of one table.
class TableReader {
public:
    /// `title` is how messages speak of it.
    TableReader(const toml::table& table, std::string file, std::string_view title)
        : table_(table), file_(std::move(file)), title_(title) {}

    void allow_only(std::initializer_list<std::string_view> keys) const {
        for (const auto& [key, value] : table_) {
            if (std::ranges::count(keys, key.str()) != 0) continue;
            fail(place_of(file_, key.source()), "unknown key `{}` in {}\n  its keys are {}",
                 key.str(), title_, fmt::join(keys, ", "));
        }
    }

    bool has(std::string_view key) const { return table_.contains(key); }

    const toml::node& at(std::string_view key, std::string_view example) const {
        if (has(key)) return *table_.get(key);
        fail(place_of(file_, table_.source()),
             "{} lacks `{}`\n  add {}, or start from what `tilewright machine` prints", title_, key,
             example);
    }

    [[noreturn]] void refuse(std::string_view key, std::string_view rule) const {
        fail(place_of(file_, table_.get(key)->source()), "`{}` {}", key, rule);
    }

    double number(std::string_view key, double least, double most, double example) const {
        const toml::node& node = at(key, fmt::format("a line such as {} = {}", key, example));
        if (!node.is_number())
            refuse(key, fmt::format("takes a number without quotes or a unit, as {}", example));
        const double value = node.is_integer() ? static_cast<double>(node.as_integer()->get())
                                               : node.as_floating_point()->get();
        if (std::isnan(value) || value < least || value > most)
            refuse(key, fmt::format("is {}, but must be from {} to {}", value, least, most));
        return value;
    }

    int whole(std::string_view key, int most, int example) const {
        const double value = number(key, 1, most, example);
        if (value != std::floor(value)) refuse(key, fmt::format("is {}, but must be whole", value));
        return static_cast<int>(value);
    }

    std::string text(std::string_view key, std::string_view example) const {
        const toml::node& node = at(key, fmt::format("a line such as {} = \"{}\"", key, example));
        if (!node.is_string()) refuse(key, fmt::format("takes text in quotes, as \"{}\"", example));
        return node.as_string()->get();
    }

    /// `title` is as "[memory]".
    TableReader table(std::string_view key, std::string_view title) const {
        const toml::node& node = at(key, fmt::format("a {} table", title));
        if (!node.is_table()) refuse(key, fmt::format("is one table, under {}", title));
        return {*node.as_table(), file_, title};
    }

    std::vector<std::string> keys() const {
        std::vector<std::string> all;
        for (const auto& [key, value] : table_) all.emplace_back(key.str());
        return all;
    }

private:
    const toml::table& table_;
    std::string file_;
    std::string_view title_;
};

toml::table parse_toml(std::string_view text, const std::string& file) {
    try {
        return toml::parse(text);
    } catch (const toml::parse_error& error) {
        fail(place_of(file, error.source()),
             "not valid TOML: {}\n  `tilewright machine` prints a description to start from",
             error.description());
    }
}

runtime::InstructionSet read_instruction_set(const TableReader& top) {
    const std::string name = top.text("instruction_set", "avx2");
    const auto* found = std::ranges::find(instruction_sets, name);
    if (found == std::end(instruction_sets)) {
        top.refuse("instruction_set", fmt::format("is \"{}\", but must be one of {}", name,
                                                  fmt::join(instruction_sets, ", ")));
    }
    return static_cast<runtime::InstructionSet>(found - instruction_sets + 1);
}

CacheDescription read_cache(const TableReader& table, const MachineDescription& machine) {
    table.allow_only({"kibibytes", "shared_by", "bytes_per_cycle"});
    const size_t level = machine.caches.size();
    CacheDescription cache{table.number("kibibytes", 1, level == 0 ? 1 << 12 : 1 << 22, 32)};
    if (level > 0 && cache.kibibytes < machine.caches.back().kibibytes)
        table.refuse("kibibytes", "is less than the cache before has: list the innermost first");
    if (table.has("shared_by")) cache.shared_by = table.whole("shared_by", machine.cores, 1);
    if (cache.kibibytes < cache.shared_by)
        table.refuse("kibibytes", "leaves each core that shares the cache less than 1");
    if (level > 0) cache.bytes_per_cycle = level == 1 ? second_cache_rate : outer_cache_rate;
    if (table.has("bytes_per_cycle")) {
        if (level == 0)
            table.refuse("bytes_per_cycle",
                         "is not for the first cache, which loads reach directly");
        cache.bytes_per_cycle = table.number("bytes_per_cycle", 0.1, 1024, 32);
    }
    return cache;
}

void read_caches(const TableReader& top, const std::string& file, MachineDescription& machine) {
    const toml::node& caches = top.at("cache", "a [[cache]] table for each level");
    if (!caches.is_array_of_tables() || caches.as_array()->size() > most_caches)
        top.refuse("cache", fmt::format("is 1 to {} tables, each under [[cache]]", most_caches));
    for (const toml::node& cache : *caches.as_array())
        machine.caches.push_back(read_cache({*cache.as_table(), file, "[[cache]]"}, machine));
}

void read_memory(const TableReader& top, MachineDescription& machine) {
    const TableReader memory = top.table("memory", "[memory]");
    memory.allow_only({"gigabytes_per_second", "core_gigabytes_per_second"});
    const double all = memory.number("gigabytes_per_second", 0.01, 20000, 40);
    machine.gigabytes_per_second = all;
    machine.core_gigabytes_per_second =
        memory.has("core_gigabytes_per_second")
            ? memory.number("core_gigabytes_per_second", 0.01, all, 15)
            : all;
}

void read_multiply_adds(const TableReader& top, MachineDescription& machine) {
    MultiplyAdds& rates = machine.multiply_adds = usual_multiply_adds(machine.instruction_set);
    if (!top.has("multiply_add")) return;
    const TableReader table = top.table("multiply_add", "[multiply_add]");
    table.allow_only({"bytes_per_cycle", "latency_cycles"});
    if (table.has("bytes_per_cycle"))
        rates.bytes_per_cycle = table.number("bytes_per_cycle", 1, 1024, 64);
    if (table.has("latency_cycles")) rates.latency_cycles = table.whole("latency_cycles", 32, 4);
}

/// Checks the format and the keys. Gives the name.
std::string read_heading(const TableReader& top, const std::string& file,
                         std::initializer_list<std::string_view> keys) {
    // Before the keys, since a later format has others.
    if (top.has("format") && top.whole("format", INT32_MAX, machine_format) > machine_format)
        top.refuse("format", fmt::format("is newer than {}: upgrade Tilewright", machine_format));
    top.allow_only(keys);
    top.at("format", fmt::format("format = {} as its first line", machine_format));
    if (!top.has("name")) return std::filesystem::path(file).stem();
    std::string name = top.text("name", "workstation");
    if (std::ranges::any_of(name, [](unsigned char c) { return c < ' '; }))
        top.refuse("name", "is one line, without control characters");
    return name;
}

std::string toml_string(const std::string& text) {
    std::ostringstream quoted;
    quoted << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
    return quoted.str();
}

Type read_element(const TableReader& top) {
    const std::string name = top.text("element", "f16");
    for (const Type type :
         {Int(8), UInt(8), Int(16), UInt(16), Int(32), Float(16), BFloat(16), Float(32)}) {
        if (type.to_string() == name) return type;
    }
    top.refuse(
        "element",
        fmt::format("is \"{}\", but must be one of i8, u8, i16, u16, i32, f16, bf16, f32", name));
}

/// `left` are the parts that have no scratchpad yet.
Scratchpad read_scratchpad(const TableReader& table, std::vector<std::string_view>& left) {
    table.allow_only({"holds", "bytes"});
    Scratchpad scratchpad{{}, table.whole("bytes", 1 << 30, 32768)};
    const toml::array* parts = table.at("holds", R"(a line such as holds = ["inputs"])").as_array();
    if (parts == nullptr || parts->empty())
        table.refuse("holds", R"(is a list, such as ["inputs", "weights"])");
    for (const toml::node& part : *parts) {
        const auto name = part.value_or<std::string_view>("");
        if (std::erase(left, name) == 0)
            table.refuse("holds",
                         R"(takes "inputs", "weights" and "outputs", each once in the file)");
        scratchpad.holds.push_back(
            static_cast<Holds>(std::ranges::find(holds_names, name) - holds_names));
    }
    return scratchpad;
}

std::vector<Scratchpad> read_scratchpads(const TableReader& top, const std::string& file) {
    const toml::node& tables = top.at("scratchpad", "a [[scratchpad]] table for each");
    if (!tables.is_array_of_tables())
        top.refuse("scratchpad", "is tables, each under [[scratchpad]]");
    std::vector<std::string_view> left(std::begin(holds_names), std::end(holds_names));
    std::vector<Scratchpad> scratchpads;
    for (const toml::node& table : *tables.as_array())
        scratchpads.push_back(read_scratchpad({*table.as_table(), file, "[[scratchpad]]"}, left));
    if (!left.empty())
        top.refuse("scratchpad", fmt::format("has none that holds \"{}\"", left.front()));
    return scratchpads;
}

std::map<std::string, TileRule> read_tile_rules(const TableReader& axes) {
    constexpr int largest = 1 << 20;
    std::map<std::string, TileRule> rules;
    for (const std::string& axis : axes.keys()) {
        const TableReader table = axes.table(axis, "[tile.AXIS]");
        table.allow_only({"minimum", "step"});
        rules[axis] = {table.has("minimum") ? table.whole("minimum", largest, 8) : 1,
                       table.has("step") ? table.whole("step", largest, 8) : 1};
    }
    return rules;
}

}  // namespace

std::optional<Accelerator> parse_accelerator(std::string_view text, const std::string& file) {
    const toml::table table = parse_toml(text, file);
    const TableReader top(table, file, "the description");
    if (!top.has("scratchpad") && !top.has("element") && !top.has("dma")) return std::nullopt;
    Accelerator machine;
    machine.name = read_heading(top, file,
                                {"format", "name", "element", "alignment", "double_buffering",
                                 "scratchpad", "dma", "compute", "tile"});
    machine.element = read_element(top);
    if (top.has("alignment")) machine.alignment = top.whole("alignment", 4096, 8);
    if (top.has("double_buffering")) {
        const auto value = top.at("double_buffering", "").value_exact<bool>();
        if (!value) top.refuse("double_buffering", "is true or false, without quotes");
        machine.is_double_buffered = *value;
    }
    machine.scratchpads = read_scratchpads(top, file);
    const TableReader dma = top.table("dma", "[dma]");
    dma.allow_only({"gigabytes_per_second", "setup_nanoseconds"});
    machine.dma_gigabytes_per_second = dma.number("gigabytes_per_second", 0.001, 1e5, 25.6);
    if (dma.has("setup_nanoseconds"))
        machine.dma_setup_nanoseconds = dma.number("setup_nanoseconds", 0, 1e9, 100);
    const TableReader compute = top.table("compute", "[compute]");
    compute.allow_only({"operations_per_nanosecond"});
    machine.operations_per_nanosecond =
        compute.number("operations_per_nanosecond", 0.001, 1e9, 256);
    if (top.has("tile")) machine.tile_rules = read_tile_rules(top.table("tile", "[tile.AXIS]"));
    return machine;
}

std::string print_accelerator(const Accelerator& accelerator) {
    std::string text = fmt::format(
        "format = {}\nname = {}\nelement = \"{}\"\nalignment = {}  # elements, along the channels\n"
        "double_buffering = {}\n",
        machine_format, toml_string(accelerator.name), accelerator.element.to_string(),
        accelerator.alignment, accelerator.is_double_buffered);
    for (const Scratchpad& scratchpad : accelerator.scratchpads) {
        std::vector<std::string_view> parts;
        parts.reserve(scratchpad.holds.size());
        for (const Holds part : scratchpad.holds)
            parts.push_back(holds_names[static_cast<int>(part)]);
        text += fmt::format("\n[[scratchpad]]\nholds = [\"{}\"]\nbytes = {}\n",
                            fmt::join(parts, "\", \""), scratchpad.bytes);
    }
    text += fmt::format(
        "\n[dma]\ngigabytes_per_second = {}\nsetup_nanoseconds = {}  # for each tile\n"
        "\n[compute]\noperations_per_nanosecond = {}  # a multiply-add is one\n",
        accelerator.dma_gigabytes_per_second, accelerator.dma_setup_nanoseconds,
        accelerator.operations_per_nanosecond);
    for (const auto& [axis, rule] : accelerator.tile_rules)
        text += fmt::format("\n[tile.{}]\nminimum = {}\nstep = {}\n", toml_string(axis),
                            rule.minimum, rule.step);
    return text;
}

MachineDescription parse_machine(std::string_view text, const std::string& file) {
    const toml::table table = parse_toml(text, file);
    const TableReader top(table, file, "the description");
    MachineDescription machine;
    machine.name = read_heading(top, file,
                                {"format", "name", "instruction_set", "cores", "gigahertz", "cache",
                                 "memory", "multiply_add"});
    machine.instruction_set = read_instruction_set(top);
    machine.cores = top.whole("cores", 4096, 8);
    machine.gigahertz = top.number("gigahertz", 0.01, 20, 3.5);
    read_caches(top, file, machine);
    read_memory(top, machine);
    read_multiply_adds(top, machine);
    return machine;
}

std::string print_machine(const MachineDescription& description) {
    std::string text = fmt::format(
        "format = {}\nname = {}\ninstruction_set = \"{}\"  # {}\ncores = {}\ngigahertz = {}\n",
        machine_format, toml_string(description.name),
        instruction_sets[static_cast<int>(description.instruction_set) - 1],
        fmt::join(instruction_sets, ", "), description.cores, description.gigahertz);
    for (const CacheDescription& cache : description.caches) {
        text += fmt::format("\n[[cache]]\nkibibytes = {}\n", cache.kibibytes);
        if (cache.shared_by > 1) text += fmt::format("shared_by = {}  # cores\n", cache.shared_by);
        if (cache.bytes_per_cycle > 0)
            text += fmt::format("bytes_per_cycle = {}  # to one core\n", cache.bytes_per_cycle);
    }
    text += fmt::format(
        "\n[memory]\ngigabytes_per_second = {}  # all cores together\n"
        "core_gigabytes_per_second = {}  # one core alone\n",
        description.gigabytes_per_second, description.core_gigabytes_per_second);
    const auto& [bytes, latency] = description.multiply_adds;
    return text +
           fmt::format("\n[multiply_add]\nbytes_per_cycle = {}  # one core\nlatency_cycles = {}\n",
                       bytes, latency);
}

}  // namespace tilewright::core
