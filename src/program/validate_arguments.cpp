#include <optional>
#include <span>

#include "program/validate.h"
#include "runtime/buffers.h"
#include "support/error.h"

namespace tilewright::core {
namespace {

using runtime::is_empty;

/// One of the caller's buffers, with what it stands for.
struct Binding {
    const Array* array;
    Type type;
    const tw_buffer* buffer;
    /// Only of a tuple.
    std::optional<size_t> component = {};

    std::string name() const {
        return component ? fmt::format("{}[{}]", array->name, *component) : array->name.str();
    }
};

void check_element(const Binding& binding) {
    const tw_type& given = binding.buffer->type;
    const bool is_known = given.code <= Type::BFloat;
    const Type type(is_known ? static_cast<Type::Code>(given.code) : Type::Index, given.bits,
                    given.lanes);
    if (type == binding.type) return;
    fail_run(binding.array->where, "`{}` holds {}, but its buffer holds {}", binding.name(),
             binding.type.to_string(), is_known ? type.to_string() : "an unsupported type");
}

void check_shape(const Binding& binding) {
    const Array& array = *binding.array;
    const tw_buffer* buffer = binding.buffer;
    if (!buffer) fail_run(array.where, "no buffer was given for `{}`", binding.name());
    if (buffer->dimensions != array.rank()) {
        fail_run(array.where, "`{}` has {} dimension{}, but its buffer has {}", binding.name(),
                 array.rank(), array.rank() == 1 ? "" : "s", buffer->dimensions);
    }
    if (array.rank() > 0 && !buffer->dim) {
        fail_run(array.where, "the buffer for `{}` has no shape", binding.name());
    }
    for (int d = 0; d < array.rank(); ++d) {
        const tw_dimension& dim = buffer->dim[d];
        if (!runtime::is_valid(dim)) {
            fail_run(array.where,
                     "dimension {} of the buffer for `{}` has min {} and extent {}\n"
                     "  the extent must not be negative, and their sum must fit i32",
                     d, binding.name(), dim.min, dim.extent);
        }
    }
}

void check_buffer(const Binding& binding) {
    if (binding.buffer) check_element(binding);
    check_shape(binding);
    if (!binding.buffer->host && !is_empty(*binding.buffer)) {
        fail_run(binding.array->where, "the buffer for `{}` is not allocated", binding.name());
    }
}

void check_parameters(const Program& program, const std::vector<Scalar>& values) {
    ensure(values.size() <= program.parameters.size(), "each value has a parameter");
    for (size_t i = 0; i < program.parameters.size(); ++i) {
        const Parameter& parameter = program.parameters[i];
        if (i >= values.size()) {
            fail_run(parameter.where, "no value was given for `{}`", parameter.name);
        }
        if (values[i].type != parameter.type) {
            fail_run(parameter.where, "`{}` is {}, but its value is {}", parameter.name,
                     parameter.type.to_string(), values[i].type.to_string());
        }
    }
}

const tw_buffer* given(const std::vector<const tw_buffer*>& buffers, size_t i) {
    return i < buffers.size() ? buffers[i] : nullptr;
}

void check_same_coordinates(const Binding& first, const Binding& other) {
    for (int d = 0; d < first.array->rank(); ++d) {
        const tw_dimension& a = first.buffer->dim[d];
        const tw_dimension& b = other.buffer->dim[d];
        if (a.min == b.min && a.extent == b.extent) continue;
        fail_run(first.array->where,
                 "dimension {} has min {} and extent {} in the buffer for `{}`, but min {} and "
                 "extent {} in that for `{}`\n"
                 "  the components of a tuple need the same coordinates",
                 d, a.min, a.extent, first.name(), b.min, b.extent, other.name());
    }
}

/// Checks each output's buffers on their own, and adds them to `all`.
void bind_outputs(const Program& program, const Arguments& arguments, void (*check)(const Binding&),
                  std::vector<Binding>& all) {
    const size_t first = all.size();
    for (const Stage* output : program.outputs()) {
        const bool is_tuple = output->value->op == Op::Tuple;
        const size_t count = is_tuple ? output->value->args.size() : 1;
        for (size_t i = 0; i < count; ++i) {
            all.push_back({output, (is_tuple ? output->value[i] : output->value)->type,
                           given(arguments.outputs, all.size() - first),
                           count > 1 ? std::optional(i) : std::nullopt});
            check(all.back());
            if (i > 0) check_same_coordinates(all[all.size() - 1 - i], all.back());
        }
    }
    if (arguments.outputs.size() > all.size() - first) {
        fail_run(all[first].array->where,
                 "{} output buffers were given, but the program fills {}\n"
                 "  pass one for each component of each output",
                 arguments.outputs.size(), all.size() - first);
    }
}

void check_apart(const Binding& output, std::span<const Binding> others, std::string_view kind) {
    for (const Binding& other : others) {
        if (is_empty(*other.buffer) || !runtime::may_overlap(*output.buffer, *other.buffer))
            continue;
        fail_run(output.array->where,
                 "the buffers for the output `{}` and the {} `{}` overlap\n"
                 "  write to a separate buffer",
                 output.name(), kind, other.name());
    }
}

}  // namespace

void check_shapes(const Program& program, const Arguments& arguments) {
    ensure(arguments.inputs.size() == program.inputs.size(), "each input has a buffer or null");
    for (size_t i = 0; i < program.inputs.size(); ++i) {
        const Array& input = program.inputs[i];
        if (arguments.inputs[i]) check_shape({&input, input.type, arguments.inputs[i]});
    }
    check_parameters(program, arguments.parameters);
    std::vector<Binding> outputs;
    bind_outputs(program, arguments, check_shape, outputs);
}

void check_arguments(const Program& program, const Arguments& arguments) {
    ensure(arguments.inputs.size() <= program.inputs.size(), "each buffer has an input");
    std::vector<Binding> all;
    all.reserve(program.inputs.size() + arguments.outputs.size());
    for (const Array& input : program.inputs) {
        all.push_back({&input, input.type, given(arguments.inputs, all.size())});
        check_buffer(all.back());
    }
    check_parameters(program, arguments.parameters);
    bind_outputs(program, arguments, check_buffer, all);
    const auto inputs = std::span(all).first(program.inputs.size());
    const auto outputs = std::span(all).subspan(inputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
        const Binding& output = outputs[i];
        if (is_empty(*output.buffer)) continue;
        if (!runtime::has_distinct_elements(*output.buffer)) {
            fail_run(output.array->where,
                     "the strides of the buffer for `{}` let its elements overlap\n"
                     "  each stride must step over all that the smaller strides reach",
                     output.name());
        }
        check_apart(output, inputs, "input");
        check_apart(output, outputs.subspan(i + 1), "output");
    }
}

}  // namespace tilewright::core
