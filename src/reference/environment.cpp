#include "reference/environment.h"

#include <cstdio>

#include "ir/walk.h"
#include "program/typing.h"
#include "program/validate.h"
#include "runtime/buffers.h"
#include "support/error.h"

namespace tilewright::core::reference {
namespace {

int32_t shape_field(const tw_dimension& dimension, Op field) {
    if (field == Op::InputMin) return dimension.min;
    return field == Op::InputExtent ? dimension.extent : dimension.stride;
}

void check_constraints(const Array& array, const Environment& environment) {
    for (const ShapeConstraint& constraint : array.constraints) {
        if (!constraint.value) continue;
        const Wide wanted = environment.value(constraint.value).as_int();
        for (const tw_buffer* buffer : environment.buffers(array.name)) {
            const int32_t given = shape_field(buffer->dim[constraint.dimension], constraint.field);
            if (given == wanted) continue;
            fail_run(constraint.where,
                     "the {} of dimension {} of `{}` is {}, but is constrained to be {}\n"
                     "  pass a buffer of that shape, or remove the constraint",
                     shape_field_name(constraint.field), constraint.dimension, array.name, given,
                     wanted);
        }
    }
}

void check_output_bounds(const Stage& output, const Environment& environment) {
    const tw_buffer& buffer = *environment.buffers(output.name).front();
    if (runtime::is_empty(buffer)) return;
    for (const auto& [d, bound] : output.bounds) {
        const Range held{buffer.dim[d].min, Wide{buffer.dim[d].min} + buffer.dim[d].extent - 1};
        const Range wanted{environment.value(bound.first).as_int(),
                           environment.value(bound.last).as_int()};
        if (held == wanted) continue;
        fail_run(bound.where,
                 "the buffer for `{}` holds {} from {} to {}, but its bound is from {} to {}\n"
                 "  pass a buffer of that size, or change the bound",
                 output.name, output.axes[d], held.lo, held.hi, wanted.lo, wanted.hi);
    }
}

}  // namespace

Environment::Environment(const Program& program, const Arguments& arguments) {
    for (size_t i = 0; i < program.parameters.size(); ++i) {
        parameters_[program.parameters[i].name] = arguments.parameters[i];
    }
    for (size_t i = 0; i < program.inputs.size(); ++i) {
        buffers_[program.inputs[i].name] = {arguments.inputs[i]};
    }
    auto next = arguments.outputs.begin();
    for (const Stage* output : program.outputs()) {
        const auto end = next + std::ssize(output->types());
        buffers_[output->name] = {next, end};
        next = end;
    }
}

std::span<const tw_buffer* const> Environment::buffers(Symbol array) const {
    const auto found = buffers_.find(array);
    if (found == buffers_.end()) return {};
    return found->second;
}

Scalar Environment::leaf(const Expr& e) const {
    if (is_const(e)) return e->value();
    if (e->op == Op::Var) return parameters_.at(e->name);
    return Scalar::of_int(e->type, shape_field(buffers(e->name).front()->dim[e->bits], e->op));
}

Scalar Environment::value(const Expr& e) const {
    if (e->args.empty()) return leaf(e);
    std::unordered_map<Expr, Scalar> values;
    for_each_node(e, [&](const Expr& node) {
        std::vector<Scalar> operands;
        for (const Expr& arg : node->args) operands.push_back(values.at(arg));
        if (is_effect(node)) {
            perform_effect(node, operands, {});
            values[node] = operands.front();
        } else {
            values[node] = operands.empty() ? leaf(node) : apply(node->op, node->type, operands);
        }
    });
    return values.at(e);
}

void check_assertions(const Program& program, const Environment& environment) {
    for (const Expr& requirement : program.requirements) environment.value(requirement);
    for (const Array& input : program.inputs) check_constraints(input, environment);
    for (const Stage* output : program.outputs()) {
        check_constraints(*output, environment);
        check_output_bounds(*output, environment);
    }
}

void perform_effect(const Expr& effect, std::span<const Scalar> operands,
                    const SourceLocation& where) {
    if (is_harmless(effect->op, operands[1])) return;
    const std::string text = format_message(effect->name, operands.subspan(2));
    if (effect->op == Op::Require) fail_run(where, "requirement failed: {}", text);
    fmt::print(stderr, "{}\n", text);
}

}  // namespace tilewright::core::reference
