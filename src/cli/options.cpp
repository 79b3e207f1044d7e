#include "cli/options.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <filesystem>

#include "ir/range.h"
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

}  // namespace

bool starts_with_name(std::string_view text) {
    const auto end = std::ranges::find_if_not(
        text, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
    return end != text.begin() && end != text.end() && *end == '=';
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

std::string output_path(const Stage& output, const std::string& option) {
    const std::string label = output.name.str() + "=";
    const bool is_named = option.starts_with(label);
    if (!is_named && starts_with_name(option)) {
        fail_run({"-o " + option},
                 "the program's output is `{}`, not `{}`\n"
                 "  if the `=` is part of the file's name, write -o ./{}",
                 output.name, option.substr(0, option.find('=')), option);
    }
    std::string path = option.substr(is_named ? label.size() : 0);
    if (path.empty()) fail_run({"-o " + option}, "the file's name is missing");
    return path;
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

std::vector<int> parse_size(const Stage& output, std::string_view option) {
    const SourceLocation where = {fmt::format("--size {}", option)};
    std::vector<int> sizes;
    for (size_t start = 0; start <= option.size();) {
        const size_t end = std::min(option.find_first_of("xX", start), option.size());
        const std::optional<int> size = parse_number<int>(option.substr(start, end - start));
        if (!size || *size < 0) {
            fail_run(where, "a size is integers from 0 to {} joined by x, as in 640x480x3",
                     INT32_MAX);
        }
        sizes.push_back(*size);
        start = end + 1;
    }
    if (std::ssize(sizes) != output.rank()) {
        fail_run(where, "output `{}` is {}, so its size has {} numbers, not {}", output.name,
                 describe_declaration(output), output.rank(), sizes.size());
    }
    return sizes;
}

std::string describe_declaration(const Array& array) {
    return fmt::format("{}[{}]", array.type.to_string(), fmt::join(array.axes, ", "));
}

}  // namespace tilewright::core
