#include "tilewright/image_param.h"

#include <algorithm>

#include "frontend/api/arguments.h"
#include "frontend/api/arrays.h"
#include "frontend/api/expressions.h"
#include "support/error.h"
#include "tilewright/operators.h"

namespace tilewright {
namespace {

using core::Op;
using detail::InputState;
using Dimension = OutputImageParam::Dimension;

void constrain(detail::ArrayState& array, Op field, int d, const Operand& value) {
    const SourceLocation where = value.where();
    core::ShapeConstraint constraint = {field, d, {}, where};
    if (value.expr().defined()) {
        constraint.value = detail::as_i32(value, "a constraint", where);
        detail::check_uniform(value, fmt::format("a constraint on `{}`", array.label()), where);
        detail::keep(array, {&value, 1});
    }
    std::erase_if(array.constraints, [&](const core::ShapeConstraint& earlier) {
        return earlier.field == field && earlier.dimension == d;
    });
    if (constraint.value || field == Op::InputStride) array.constraints.push_back(constraint);
    ++array.revision;
}

}  // namespace

Dimension::Dimension(std::shared_ptr<detail::ArrayState> state, int d, const Where& where)
    : state_(std::move(state)), index_(d) {
    // The rank of an output that is still to be defined is checked when it is built.
    const int rank = state_->rank < 0 ? core::max_rank : state_->rank;
    if (d < 0 || d >= rank) {
        core::fail(where, "`{}` has no dimension {}: it has {}, counted from 0", state_->label(), d,
                   rank);
    }
}

Expr Dimension::min() const {
    return detail::shape_of(state_, Op::InputMin, index_);
}

Dimension Dimension::set_min(const Operand& min) const {
    constrain(*state_, Op::InputMin, index_, min);
    return *this;
}

Expr Dimension::extent() const {
    return detail::shape_of(state_, Op::InputExtent, index_);
}

Dimension Dimension::set_extent(const Operand& extent) const {
    constrain(*state_, Op::InputExtent, index_, extent);
    return *this;
}

Expr Dimension::stride() const {
    return detail::shape_of(state_, Op::InputStride, index_);
}

Dimension Dimension::set_stride(const Operand& stride) const {
    constrain(*state_, Op::InputStride, index_, stride);
    return *this;
}

Expr Dimension::max() const {
    return min() + extent() - 1;
}

Dimension Dimension::set_bounds(const Operand& min, const Operand& extent) const {
    return set_min(min).set_extent(extent);
}

Dimension Dimension::set_estimate(const Operand& min, const Operand& extent) const {
    detail::set_estimate(*state_, index_, min, extent, min.where());
    return *this;
}

Expr Dimension::min_estimate() const {
    return state_->estimates.contains(index_) ? Expr(state_->estimates.at(index_).min) : Expr();
}

Expr Dimension::extent_estimate() const {
    return state_->estimates.contains(index_) ? Expr(state_->estimates.at(index_).extent) : Expr();
}

Dimension Dimension::dim(int d, const Where& where) const {
    return {state_, d, where};
}

const std::shared_ptr<detail::ArrayState>& OutputImageParam::array(const Where& where) const {
    if (!state_) core::fail(where, "an undefined ImageParam is used\n  give it a type and a rank");
    return state_;
}

const std::string& OutputImageParam::name() const {
    return array()->label();
}

Type OutputImageParam::type() const {
    if (array()->types.empty()) detail::require_definition(*state_, {});
    return state_->types[component_];
}

int OutputImageParam::dimensions() const {
    if (array()->rank < 0) detail::require_definition(*state_, {});
    return state_->rank;
}

Dimension OutputImageParam::dim(int d, const Where& where) const {
    return {array(where), d, where};
}

Expr OutputImageParam::width(const Where& where) const {
    return dim(0, where).extent();
}

Expr OutputImageParam::height(const Where& where) const {
    return dim(1, where).extent();
}

Expr OutputImageParam::channels(const Where& where) const {
    return dim(2, where).extent();
}

Expr OutputImageParam::left(const Where& where) const {
    return dim(0, where).min();
}

Expr OutputImageParam::right(const Where& where) const {
    return dim(0, where).max();
}

Expr OutputImageParam::top(const Where& where) const {
    return dim(1, where).min();
}

Expr OutputImageParam::bottom(const Where& where) const {
    return dim(1, where).max();
}

OutputImageParam& OutputImageParam::set_estimates(const Region& estimates, const Where& where) {
    detail::set_estimates(*array(where), estimates, where);
    return *this;
}

OutputImageParam& OutputImageParam::set_host_alignment(int bytes) {
    array()->host_alignment = bytes;
    return *this;
}

int OutputImageParam::host_alignment() const {
    return std::max(array()->host_alignment, type().bytes());
}

OutputImageParam::operator Argument() const {
    if (!dynamic_cast<const InputState*>(array().get())) detail::require_definition(*state_, {});
    return detail::to_argument(state_, component_);
}

ImageParam::ImageParam(Type type, int dimensions, const std::string& name, const Where& where) {
    state_ = detail::new_input(type, dimensions, name, "in", where);
}

void ImageParam::set(const Buffer<const void>& buffer, const Where& where) {
    auto& input = dynamic_cast<InputState&>(*array(where));
    if (buffer.defined() && buffer.type() != type()) {
        core::fail_run(where, "`{}` holds {}, but is set to a buffer of {}", name(),
                       type().to_string(), buffer.type().to_string());
    }
    if (buffer.defined() && buffer.dimensions() != dimensions()) {
        core::fail_run(where, "`{}` has {} dimensions, but is set to a buffer with {}", name(),
                       dimensions(), buffer.dimensions());
    }
    input.set_buffer(detail::Access::untyped(buffer));
}

Buffer<> ImageParam::get() const {
    return dynamic_cast<const InputState&>(*array()).buffer();
}

void ImageParam::reset() {
    set({});
}

ImageParam& ImageParam::set_constant(bool is_constant) {
    auto& input = dynamic_cast<InputState&>(*array());
    // A generator may be given a Buffer, which has no `set` to say that its elements have changed.
    if (input.is_fixed || input.is_constant == is_constant) return *this;
    input.is_constant = is_constant;
    ++input.revision;
    return *this;
}

bool ImageParam::is_constant() const {
    return dynamic_cast<const InputState&>(*array()).is_constant;
}

ImageParam& ImageParam::set_estimates(const Region& estimates, const Where& where) {
    OutputImageParam::set_estimates(estimates, where);
    return *this;
}

Expr ImageParam::operator()(const Where& where) const {
    return at({}, where);
}

Expr ImageParam::operator()(const std::vector<Expr>& coordinates, const Where& where) const {
    return at({coordinates.begin(), coordinates.end()}, where);
}

Expr ImageParam::operator()(const std::vector<Var>& coordinates, const Where& where) const {
    return at({coordinates.begin(), coordinates.end()}, where);
}

Expr ImageParam::at(const std::vector<Operand>& coordinates, const Where& where) const {
    return detail::read(array(where), coordinates, where);
}

ImageParam::operator Func() const {
    const auto input = std::dynamic_pointer_cast<InputState>(array());
    if (auto reader = input->reader.lock()) return detail::Access::func(std::move(reader));
    Func reader = detail::reader_of(input, input->where);
    detail::Access::state(reader)->input = input;
    input->reader = detail::Access::state(reader);
    return reader;
}

void ImageParam::trace_loads(const Where& where) {
    detail::ignore_feature("trace_loads", where);
}

}  // namespace tilewright
