#include "driver/description.h"

#include <fmt/format.h>

#include "driver/elements.h"
#include "driver/failures.h"
#include "machine/target_support.h"
#include "runtime/buffers.h"
#include "runtime/kept.h"
#include "runtime/library/description.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

using Words = Word::Words;

Word number(int64_t value) {
    return {static_cast<uint64_t>(value)};
}

Word field32(uint32_t value) {
    return {value};
}

Word no_address() {
    return {nullptr};
}

uint32_t type_bits(Type type) {
    return halide_type_t(static_cast<halide_type_code_t>(type.code()), type.bits()).as_u32();
}

Word pointer_to(Words words) {
    return {std::move(words)};
}

Word pointer_to(const std::optional<Scalar>& value) {
    return value ? pointer_to(Words{Word{value->bits}}) : no_address();
}

/// Adds one `Struct`, which is named for the reader.
template <typename Struct, typename... Fields>
void append(Words& words, Fields... fields) {
    words.push_back({Word::Struct{{std::move(fields)...}}});
}

Word estimates(const CArgument& argument) {
    Words ends;
    for (const std::optional<Estimate>& side : argument.estimates) {
        ends.push_back(side ? pointer_to(Words{number(side->min)}) : no_address());
        ends.push_back(side ? pointer_to(Words{number(side->extent)}) : no_address());
    }
    return ends.empty() ? no_address() : pointer_to(ends);
}

Word metadata(const Signature& signature, const std::vector<TargetVersions>& targets) {
    Words arguments;
    for (const CArgument& argument : signature.arguments) {
        append<halide_filter_argument_t>(
            arguments, Word{argument.name}, field32(argument.kind),
            field32(argument.estimates.size()), field32(type_bits(argument.type)),
            pointer_to(argument.default_value), no_address(), no_address(),
            pointer_to(argument.estimate), estimates(argument));
    }
    std::vector<std::string> names;
    names.reserve(targets.size());
    for (const TargetVersions& versions : targets) names.push_back(versions.target.to_string());
    Words words;
    append<halide_filter_metadata_t>(
        words, field32(halide_filter_metadata_t::VERSION), field32(signature.arguments.size()),
        pointer_to(std::move(arguments)), Word{fmt::format("{}", fmt::join(names, ","))},
        Word{fmt::format("{}", fmt::join(signature.path, "::"))});
    return pointer_to(std::move(words));
}

Word constant_buffer(const Array& input, const ConstantInput& constant) {
    Words shape;
    for (const tw_dimension& dim : constant.shape)
        append<tw_dimension>(shape, field32(dim.min), field32(dim.extent), field32(dim.stride),
                             field32(0));
    Words words;
    // With an edition from the start, the descriptor is never written.
    const Word flags = number(int64_t{1} << runtime::edition_shift);
    append<tw_buffer>(words, number(0), no_address(), Word{constant.elements}, flags,
                      field32(type_bits(input.type)), field32(input.rank()),
                      pointer_to(std::move(shape)), no_address());
    return pointer_to(std::move(words));
}

Word buffer_slots(const Signature& signature, const TargetVersions& versions) {
    const Program& program = *versions.scheduled.program;
    const std::vector<const Array*> arrays = buffer_arrays(program);
    Words words;
    int64_t like = 0;
    for (size_t i = 0; i < arrays.size(); ++i) {
        const Array& array = *arrays[i];
        // The outputs end both lists.
        const int64_t place = i < program.inputs.size()
                                  ? signature.position(array.name)
                                  : signature.arguments.size() - (arrays.size() - i);
        if (i == 0 || arrays[i - 1] != &array) like = place;
        const auto constant = versions.constants.find(array.name);
        append<runtime::BufferSlot>(
            words,
            constant == versions.constants.end() ? no_address()
                                                 : constant_buffer(array, constant->second),
            number(place), number(versions.inner_strides[i].value_or(0)), number(like));
    }
    return pointer_to(std::move(words));
}

void append_version(Words& words, const LoopProgram& loops, const Target& target) {
    Words failures;
    for (const Failure& failure : loops.failures) {
        append<runtime::FailureText>(failures, number(error_code(failure)),
                                     Word{placed_message(failure)});
    }
    append<runtime::Version>(words, Word{EntryPoint{&loops, target}},
                             pointer_to(std::move(failures)), number(loops.report_size));
}

void append_target(Words& words, const Signature& signature, const TargetVersions& versions) {
    Words parameters;
    for (const Parameter& parameter : versions.scheduled.program->parameters)
        parameters.push_back(number(signature.position(parameter.name)));
    words.insert(words.end(),
                 {number(static_cast<int>(instruction_set(versions.target))),
                  number(std::ssize(versions.inner_strides)), buffer_slots(signature, versions),
                  number(std::ssize(parameters)), pointer_to(parameters)});
    append_version(words, versions.scheduled.loops, versions.target);
    append_version(words, versions.fallback.loops, versions.target);
    for (const auto* query : {&versions.query, &versions.wrapping_query}) {
        if (query->has_value()) {
            append_version(words, **query, versions.target);
        } else {
            append<runtime::Version>(words, no_address(), no_address(), number(0));
        }
    }
}

}  // namespace

ConstantInput copy_constant(Symbol name, const tw_buffer& buffer) {
    ConstantInput constant{{buffer.dim, buffer.dim + buffer.dimensions}, {}};
    if (runtime::is_empty(buffer)) return constant;
    if (buffer.host == nullptr) fail({}, "the buffer for `{}` is not allocated", name);
    int64_t elements = 1;
    for (tw_dimension& dim : constant.shape) {
        dim.stride = static_cast<int32_t>(elements);
        elements *= dim.extent;
        if (elements * buffer.type.bits / 8 <= INT32_MAX / 2) continue;
        fail({}, "`{}` is over 1 GiB, too large to be copied into a library\n  make it an argument",
             name);
    }
    for_each_pair(buffer, buffer, [&](const uint8_t* element, const uint8_t* /*same*/) {
        constant.elements.append(reinterpret_cast<const char*>(element),
                                 (buffer.type.bits + 7) / 8);
    });
    return constant;
}

ExportedFunction describe_function(const Signature& signature,
                                   const std::vector<TargetVersions>& targets) {
    ExportedFunction function{signature.symbol(), {}, {}};
    for (const CArgument& argument : signature.arguments) {
        const bool is_buffer = argument.kind != CArgument::scalar;
        function.parameters.push_back({is_buffer ? Handle() : argument.type, is_buffer});
    }
    Words code;
    for (const TargetVersions& versions : targets) append_target(code, signature, versions);
    function.description = {metadata(signature, targets), number(signature.has_context ? 1 : 0),
                            number(std::ssize(targets)), pointer_to(std::move(code))};
    return function;
}

}  // namespace tilewright::core
