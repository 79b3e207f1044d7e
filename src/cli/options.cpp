#include "cli/options.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <filesystem>

#include "ir/range.h"
#include "machine/machine_description.h"
#include "support/error.h"
#include "text/spelling.h"

namespace tilewright::core {
namespace {

/// The index of the declaration whose name and a `=` start `option`.
template <typename Declaration>
std::optional<size_t> find_named(const std::vector<Declaration>& declarations,
                                 std::string_view option) {
    for (size_t i = 0; i < declarations.size(); ++i) {
        if (option.starts_with(declarations[i].name.str() + "=")) return i;
    }
    return std::nullopt;
}

template <typename Declaration>
[[noreturn]] void refuse_name(const std::vector<Declaration>& declarations, std::string_view kind,
                              const SourceLocation& where, std::string_view option) {
    if (declarations.empty()) fail_run(where, "the program has no {}s", kind);
    std::vector<std::string> names;
    names.reserve(declarations.size());
    for (const Declaration& declaration : declarations) names.push_back(declaration.name.str());
    const std::string_view name = option.substr(0, option.find('='));
    fail_run(where, "the program has no {} `{}`{}", kind, name, suggest(name, std::move(names)));
}

/// Without a name, `option` is the file of the only input.
void check_unnamed_input(const Program& program, const std::string& option) {
    const SourceLocation where = {"-i " + option};
    std::error_code ignored;
    if (program.inputs.empty() ||
        (starts_with_name(option) && !std::filesystem::exists(option, ignored))) {
        refuse_name(program.inputs, "input", where, option);
    }
    if (program.inputs.size() > 1) {
        fail_run(where, "the program has {} inputs\n  say which this is, as in -i {}={}",
                 program.inputs.size(), program.inputs[0].name, option);
    }
}

/// The number that is the whole of `text`.
template <typename T>
std::optional<T> parse_number(std::string_view text) {
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    T value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
    return value;
}

std::optional<Scalar> parse_scalar(Type type, std::string_view text) {
    if (type.is_float()) {
        // An f32 that went through a double would be rounded twice.
        std::optional<double> real = parse_number<double>(text);
        if (type.bits() == 32) real = parse_number<float>(text);
        return real ? std::optional(Scalar::of_float(type, *real)) : std::nullopt;
    }
    if (type.is_bool() && (text == "true" || text == "false")) {
        return Scalar::of_int(type, text == "true" ? 1 : 0);
    }
    std::optional<Wide> whole = parse_number<int64_t>(text);
    if (!whole) whole = parse_number<uint64_t>(text);
    if (!whole || !range_of(type).contains({*whole, *whole})) return std::nullopt;
    return Scalar::of_int(type, *whole);
}

std::string legal_values(Type type) {
    if (type.is_bool()) return "true or false";
    if (type.is_float()) return "a number in its range, such as 2, 0.5 or 1e-3";
    return fmt::format("an integer from {} to {}", range_of(type).lo, range_of(type).hi);
}

bool is_same_file(const std::string& a, const std::string& b) {
    std::error_code ignored;
    const auto resolved = [&](const std::string& path) {
        return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
    };
    return resolved(a) == resolved(b);
}

std::string list_names(const std::vector<OutputRequest>& outputs) {
    std::vector<std::string> names;
    names.reserve(outputs.size());
    for (const OutputRequest& output : outputs) names.push_back(output.name);
    return fmt::format("the program's {} `{}`", names.size() == 1 ? "output is" : "outputs are",
                       fmt::join(names, "`, `"));
}

void take_path(std::vector<OutputRequest>& outputs, const std::string& option) {
    const SourceLocation where = {"-o " + option};
    const auto named = std::ranges::find_if(
        outputs, [&](const OutputRequest& one) { return option.starts_with(one.name + "="); });
    const bool is_named = named != outputs.end();
    if (!is_named && starts_with_name(option)) {
        fail_run(where, "{}, not `{}`\n  if the `=` is part of the file's name, write -o ./{}",
                 list_names(outputs), option.substr(0, option.find('=')), option);
    }
    if (!is_named && outputs.size() > 1) {
        fail_run(where, "{}\n  say which this is, as in -o {}={}", list_names(outputs),
                 outputs[0].name, option);
    }
    OutputRequest& output = is_named ? *named : outputs[0];
    if (output.path) fail_run(where, "output `{}` is given twice", output.name);
    const std::string path = option.substr(is_named ? output.name.size() + 1 : 0);
    if (path.empty()) fail_run(where, "the file's name is missing");
    for (const OutputRequest& other : outputs) {
        if (other.path && is_same_file(*other.path, path))
            fail_run(where, "output `{}` goes to that file too\n  choose another", other.name);
    }
    output.path = path;
}

/// Reads "640x480x3".
std::vector<int> parse_size(std::string_view text, const SourceLocation& where) {
    std::vector<int> sizes;
    for (size_t start = 0; start <= text.size();) {
        const size_t end = std::min(text.find_first_of("xX", start), text.size());
        const std::optional<int> size = parse_number<int>(text.substr(start, end - start));
        if (!size || *size < 0) {
            fail_run(where, "a size is integers from 0 to {} joined by x, as in 640x480x3",
                     INT32_MAX);
        }
        sizes.push_back(*size);
        start = end + 1;
    }
    return sizes;
}

/// Without a name, the size is for each output of its rank that has none by name.
void take_size(std::vector<OutputRequest>& outputs, const std::string& option) {
    const SourceLocation where = {"--size " + option};
    const size_t equals = option.rfind('=');
    const bool is_named = equals != std::string::npos;
    const std::vector<int> sizes = parse_size(option.substr(equals + 1), where);
    const Stage* meant = nullptr;
    for (OutputRequest& output : outputs) {
        if (is_named && output.stage->name.str() != option.substr(0, equals)) continue;
        const bool fits = output.stage->rank() == std::ssize(sizes);
        if (fits || meant == nullptr) meant = output.stage;
        if (fits && (is_named || !output.sizes)) output.sizes = sizes;
    }
    if (meant == nullptr) {
        fail_run(where, "{}\n  name one of them, and a tuple as a whole", list_names(outputs));
    }
    if (meant->rank() != std::ssize(sizes)) {
        fail_run(where, "output `{}` is {}, so its size has {} numbers, not {}", meant->name,
                 describe_declaration(*meant), meant->rank(), sizes.size());
    }
}

}  // namespace

bool starts_with_name(std::string_view text) {
    const auto end = std::ranges::find_if_not(
        text, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
    std::string_view rest(end, text.end());
    if (rest.starts_with('.'))
        rest.remove_prefix(std::min(rest.find_first_not_of("0123456789", 1), rest.size()));
    return end != text.begin() && rest.starts_with('=');
}

std::vector<std::optional<std::string>> input_paths(const Program& program,
                                                    const Request& request) {
    std::vector<std::optional<std::string>> paths(program.inputs.size());
    for (const std::string& option : request.inputs) {
        const std::optional<size_t> named = find_named(program.inputs, option);
        if (!named) check_unnamed_input(program, option);
        const Symbol name = program.inputs[named.value_or(0)].name;
        std::optional<std::string>& path = paths[named.value_or(0)];
        if (path) fail_run({"-i " + option}, "input `{}` is given twice", name);
        path = option.substr(named ? name.str().size() + 1 : 0);
        if (path->empty()) fail_run({"-i " + option}, "the file's name is missing");
    }
    return paths;
}

std::vector<OutputRequest> output_requests(const Program& program, const Request& request) {
    std::vector<OutputRequest> outputs;
    for (const Stage* stage : program.outputs()) {
        const std::vector<Type> types = stage->types();
        for (size_t i = 0; i < types.size(); ++i) {
            const std::string suffix = types.size() > 1 ? fmt::format(".{}", i) : "";
            outputs.push_back({stage->name.str() + suffix, stage, types[i]});
        }
    }
    for (const std::string& option : request.outputs) take_path(outputs, option);
    for (const std::string& option : request.sizes) take_size(outputs, option);
    return outputs;
}

std::vector<std::optional<Scalar>> given_values(const Program& program, const Request& request) {
    std::vector<std::optional<Scalar>> values(program.parameters.size());
    for (const std::string& option : request.parameters) {
        const SourceLocation where = {"-p " + option};
        if (option.find('=') == std::string::npos) fail_run(where, "write -p NAME=VALUE");
        const std::optional<size_t> index = find_named(program.parameters, option);
        if (!index) refuse_name(program.parameters, "parameter", where, option);
        const Parameter& parameter = program.parameters[*index];
        std::optional<Scalar>& value = values[*index];
        if (value) fail_run(where, "parameter `{}` is given twice", parameter.name);
        value = parse_scalar(parameter.type, option.substr(parameter.name.str().size() + 1));
        if (!value) {
            fail_run(where, "parameter `{}` is {}, so it takes {}", parameter.name,
                     parameter.type.to_string(), legal_values(parameter.type));
        }
    }
    return values;
}

std::vector<Scalar> parameter_values(const Program& program, const Request& request) {
    std::vector<Scalar> values;
    for (std::optional<Scalar> value : given_values(program, request)) {
        const Parameter& parameter = program.parameters[values.size()];
        if (!value) value = parameter.default_value;
        if (!value && request.command == Request::bench) value = parameter.estimate;
        if (!value) {
            fail_run(parameter.where, "parameter `{0}` has no value\n  pass -p {0}=VALUE",
                     parameter.name);
        }
        values.push_back(*value);
    }
    return values;
}

std::optional<Machine> machine_option(const std::optional<std::string>& text) {
    if (!text) return std::nullopt;
    return find_machine(*text, {"--machine " + *text});
}

Target target_option(const std::string& text) {
    return Target(text, {"--target " + text});
}

Target target_of(const Request& request) {
    return request.target ? target_option(*request.target) : get_jit_target_from_environment();
}

Hardware hardware_of(const Request& request) {
    const std::optional<Machine> machine = machine_option(request.machine);
    Target target = target_of(request);
    if (!machine) return {machine, target};
    if (!request.target) {
        target = request.command == Request::explain ? target_for(*machine, target)
                                                     : runnable_target_for(*machine, target);
    }
    return {with_vectors_of(target, *machine), target};
}

std::string describe_declaration(const Array& array) {
    return fmt::format("{}[{}]", array.type.to_string(), fmt::join(array.axes, ", "));
}

}  // namespace tilewright::core
