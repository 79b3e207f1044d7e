#include "driver/c_source.h"

#include "codegen/c/call_runtime.h"
#include "codegen/c/function.h"
#include "driver/failures.h"

namespace tilewright::core {
namespace {

constexpr std::string_view source_opening = R"(
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Floats are fused where the program says so, and nowhere else. */
#ifdef __FAST_MATH__
#error "-ffast-math would change the results"
#elif defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#else
#pragma GCC optimize("fp-contract=off")
#endif

#ifdef __cplusplus
extern "C" {
#endif
)";

constexpr std::string_view print_definition = R"(
static void tw_print_line(const char *pattern, const int64_t *values) {
    tw_say(halide_print, NULL, pattern, values, "\n");
}
)";

constexpr std::string_view dma_hooks = R"(
/* A tile's shape is its rank, the bytes of an element, and then for each axis its extent, its
 * stride in the scratchpad and its stride in main memory. Strides are in bytes. */
#ifdef TW_DMA_HOOKS
void *tw_scratchpad(int index, size_t bytes);
void tw_dma_load(void *held, const void *memory, const int64_t *shape);
void tw_dma_store(const void *held, void *memory, const int64_t *shape);
void tw_dma_wait(void);
#else
static inline void *tw_scratchpad(int index, size_t bytes) {
    static void *memories[3];
    if (!memories[index]) memories[index] = malloc(bytes);
    return memories[index];
}

static inline void tw_dma_copy(char *to, const char *from, const int64_t *shape, int64_t rank, int is_load) {
    if (rank == 0) {
        memcpy(to, from, (size_t)shape[1]);
        return;
    }
    const int64_t *side = shape + 3 * rank - 1;
    for (int64_t i = 0; i < side[0]; i++)
        tw_dma_copy(to + i * side[2 - is_load], from + i * side[1 + is_load], shape, rank - 1, is_load);
}

static inline void tw_dma_load(void *held, const void *memory, const int64_t *shape) {
    tw_dma_copy((char *)held, (const char *)memory, shape, shape[0], 1);
}

static inline void tw_dma_store(const void *held, void *memory, const int64_t *shape) {
    tw_dma_copy((char *)memory, (const char *)held, shape, shape[0], 0);
}

static inline void tw_dma_wait(void) {}
#endif
)";

/// The macros and types of the included headers that are not in capitals.
constexpr std::string_view header_names =
    "alloca errno offsetof stderr stdin stdout va_arg va_copy va_end va_start int8_t int16_t "
    "int32_t int64_t uint8_t uint16_t uint32_t uint64_t P_tmpdir L_tmpnam L_ctermid L_cuserid";

std::string listed(const std::string& declaration, const std::vector<std::string>& items) {
    std::string text = declaration + " = {\n";
    for (const std::string& item : items) text += c_line("    ", item + ',');
    return text + "};\n";
}

class SourceWriter {
public:
    SourceWriter(const Signature& signature, const TargetVersions& versions)
        : signature_(signature), versions_(versions), prelude_(dialect_) {
        for (std::string& name : c_identifiers(header_names))
            dialect_.reserved.insert(std::move(name));
        prelude_.define("tw_print_line", std::string(print_definition));
        for (const auto& [name, constant] : versions.constants) define_constant(name, constant);
    }

    std::string write() {
        std::vector<std::string> fields{"&tw_metadata", signature_.has_context ? "true" : "false",
                                        std::to_string(versions_.inner_strides.size()), "tw_slots"};
        fields.push_back(
            version("scheduled", &versions_.scheduled.loops, "/* The loops of the schedule. */\n"));
        const Lowered& fallback = versions_.fallback;
        fields.push_back(version("fallback", fallback.program ? &fallback.loops : nullptr,
                                 "/* Takes any strides, and coordinates that wrap. */\n"));
        const auto& query = versions_.query;
        const auto& wrapping = versions_.wrapping_query;
        fields.push_back(version("query", query ? &*query : nullptr,
                                 "/* Reports what is needed of each buffer. */\n"));
        fields.push_back(version("wrapping_query", wrapping ? &*wrapping : nullptr,
                                 "/* The same, for coordinates that wrap. */\n"));
        const std::string rest = metadata() + slots() +
                                 listed("static const tw_function tw_this_function", fields) +
                                 exported();
        return fmt::format("{}{}{}{}\n{}\n{}\n#ifdef __cplusplus\n}}\n#endif\n",
                           c_header(signature_), source_opening, c_call_runtime(),
                           versions_.scheduled.loops.scratchpads.empty() ? "" : dma_hooks,
                           fmt::join(prelude_.needed_by(rest), ""), rest);
    }

private:
    void define_constant(Symbol input, const ConstantInput& constant) {
        constexpr size_t bytes_per_line = 24;
        const std::string name = fmt::format("tw_constant{}", constants_.size());
        std::string text =
            fmt::format("static const uint8_t {}[] __attribute__((aligned(64))) =", name);
        for (size_t at = 0; at == 0 || at < constant.elements.size(); at += bytes_per_line)
            text += "\n    " + c_string(constant.elements.substr(at, bytes_per_line));
        prelude_.define(name, text + ";\n");
        constants_[input] = name;
    }

    /// Negative for a constant. The outputs end both lists.
    int argument_of(const LoopProgram& loops, size_t buffer) const {
        const Array& array = *loops.buffers[buffer].array;
        if (constants_.contains(array.name)) return -1;
        if (buffer < versions_.scheduled.program->inputs.size())
            return signature_.position(array.name);
        return static_cast<int>(signature_.arguments.size() - (loops.buffers.size() - buffer));
    }

    void offer_buffer(const LoopProgram& loops, size_t i, CFunction& function,
                      std::map<std::string, std::string>& arguments) {
        const ExternalBuffer& buffer = loops.buffers[i];
        const auto constant = versions_.constants.find(buffer.name);
        const bool is_held = constant != versions_.constants.end();
        const std::string given = fmt::format("tw_argument(arguments, {})", argument_of(loops, i));
        const std::string element = prelude_.loose_type(buffer.type);
        const std::string& name = buffer.name.str();
        arguments[function.take_buffer(buffer.name, name, element)] =
            is_held ? fmt::format("(const {} *){}", element, constants_.at(buffer.name))
                    : fmt::format("({} *){}->host", element, given);
        constexpr std::tuple<Op, const char*, int32_t tw_dimension::*> fields[] = {
            {Op::InputMin, "min", &tw_dimension::min},
            {Op::InputExtent, "extent", &tw_dimension::extent},
            {Op::InputStride, "stride", &tw_dimension::stride}};
        for (int d = 0; d < buffer.array->rank(); ++d) {
            for (const auto& [op, field, member] : fields) {
                arguments[function.take_shape(input_shape(op, buffer.name, d),
                                              fmt::format("{}_{}{}", name, field, d))] =
                    is_held ? std::to_string(constant->second.shape[d].*member)
                            : fmt::format("{}->dim[{}].{}", given, d, field);
            }
        }
    }

    /// Defines the loops and their entry, and gives their `tw_version`.
    std::string version(std::string_view role, const LoopProgram* loops, std::string_view comment) {
        if (loops == nullptr) return "{NULL, NULL}";
        const std::string name = fmt::format("tw_{}", role);
        CFunction function(name, *loops, dialect_, prelude_);
        function.print_with("tw_print_line");
        std::map<std::string, std::string> arguments;
        for (size_t i = 0; i < loops->buffers.size(); ++i)
            offer_buffer(*loops, i, function, arguments);
        for (const Expr& parameter : loops->parameters) {
            arguments[function.take_value(parameter, parameter->name.str())] =
                fmt::format("*(const {} *)arguments[{}]", prelude_.type(parameter->type),
                            signature_.position(parameter->name));
        }
        arguments[function.take_report()] = "report";
        std::vector<std::string> passed = function.define(loops->body, comment);
        for (std::string& parameter : passed) parameter = arguments.at(parameter);
        prelude_.define(name + "_entry",
                        fmt::format("\nstatic int {}_entry(void **arguments, int64_t *report) {{\n"
                                    "    (void)arguments, (void)report;\n{}}}\n",
                                    name,
                                    c_line("    ", fmt::format("return {}({});", name,
                                                               fmt::join(passed, ", ")))));

        std::vector<std::string> failures;
        failures.reserve(loops->failures.size());
        for (const Failure& failure : loops->failures) {
            failures.push_back(
                fmt::format("{{{}, {}}}", error_code(failure), c_string(placed_message(failure))));
        }
        if (failures.empty()) failures.emplace_back("{0, NULL}");
        prelude_.define(
            name + "_failures",
            '\n' + listed(fmt::format("static const tw_failure {}_failures[]", name), failures));
        report_size_ = std::max(report_size_, loops->report_size);
        return fmt::format("{{{0}_entry, {0}_failures}}", name);
    }

    std::string slots() const {
        const LoopProgram& loops = versions_.scheduled.loops;
        std::vector<std::string> slots;
        slots.reserve(loops.buffers.size());
        for (size_t i = 0; i < loops.buffers.size(); ++i) {
            const ExternalBuffer& buffer = loops.buffers[i];
            const int argument = argument_of(loops, i);
            slots.push_back(fmt::format("{{{}, {}, {}, {}}}", argument, buffer.array->rank(),
                                        versions_.inner_strides[i].value_or(0),
                                        argument - buffer.component));
        }
        return listed("static const tw_slot tw_slots[]", slots);
    }

    std::string metadata() const {
        constexpr const char* codes[] = {"int", "uint", "float", "handle", "bfloat"};
        std::string tables;
        std::vector<std::string> words;
        const auto word = [&](uint64_t bits) {
            words.push_back(fmt::format("(int64_t){:#x}u", bits));
            return fmt::format("&tw_numbers[{}]", words.size() - 1);
        };
        const auto scalar = [&](const std::optional<Scalar>& value) {
            return value ? "(const halide_scalar_value_t *)" + word(value->bits) : "NULL";
        };
        std::vector<std::string> arguments;
        for (const CArgument& argument : signature_.arguments) {
            std::vector<std::string> ends;
            for (const std::optional<Estimate>& side : argument.estimates) {
                ends.push_back(side ? word(side->min) : "NULL");
                ends.push_back(side ? word(side->extent) : "NULL");
            }
            const std::string estimates =
                ends.empty() ? "NULL" : fmt::format("tw_estimates{}", arguments.size());
            if (!ends.empty())
                tables += listed(fmt::format("static const int64_t *const {}[]", estimates), ends);
            const std::string usual = scalar(argument.default_value);
            arguments.push_back(
                fmt::format("{{{}, {}, {}, {{halide_type_{}, {}, 1}}, {}, NULL, NULL, {}, {}}}",
                            c_string(argument.name), static_cast<int>(argument.kind),
                            argument.estimates.size(), codes[argument.type.code()],
                            argument.type.bits(), usual, scalar(argument.estimate), estimates));
        }
        return (words.empty() ? "" : listed("static const int64_t tw_numbers[]", words)) + tables +
               listed("static const halide_filter_argument_t tw_arguments[]", arguments) +
               listed("static const halide_filter_metadata_t tw_metadata",
                      {"1", std::to_string(arguments.size()), "tw_arguments",
                       c_string(versions_.target.to_string()),
                       c_string(fmt::to_string(fmt::join(signature_.path, "::")))});
    }

    std::string exported() const {
        std::vector<std::string> parameters;
        std::vector<std::string> addresses;
        for (const CArgument& argument : signature_.arguments) {
            const std::string name = fmt::format("tw_argument{}", parameters.size());
            parameters.push_back(c_type(argument) + name);
            addresses.push_back(argument.kind == CArgument::scalar ? '&' + name : name);
        }
        const std::string symbol = signature_.symbol();
        return fmt::format(
            "\nint {0}_argv(void **arguments) {{\n"
            "    int64_t report[{1}] = {{0}};\n"
            "    return tw_call(&tw_this_function, arguments, report);\n}}\n\n"
            "{2}{3}    return {0}_argv(arguments);\n}}\n\n"
            "const struct halide_filter_metadata_t *{0}_metadata(void) {{\n"
            "    return &tw_metadata;\n}}\n",
            symbol, report_size_,
            c_line("", fmt::format("int {}({}) {{", symbol, fmt::join(parameters, ", "))),
            c_line("    ", fmt::format("void *arguments[] = {{{}}};", fmt::join(addresses, ", "))));
    }

    const Signature& signature_;
    const TargetVersions& versions_;
    CDialect dialect_{.has_headers = true, .is_exact = true};
    CPrelude prelude_;
    std::map<Symbol, std::string> constants_;
    size_t report_size_ = 1;
};

}  // namespace

std::string c_source(const Signature& signature, const TargetVersions& versions) {
    return SourceWriter(signature, versions).write();
}

}  // namespace tilewright::core
