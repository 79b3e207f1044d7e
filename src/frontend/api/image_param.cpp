#include "tilewright/image_param.h"

#include "frontend/api/arrays.h"
#include "support/error.h"
#include "tilewright/operators.h"

namespace tilewright {

ImageParam::Dimension::Dimension(std::shared_ptr<detail::InputState> state, int d,
                                 const SourceLocation& where)
    : state_(std::move(state)), index_(d) {
    if (d < 0 || d >= state_->rank()) {
        core::fail(where, "`{}` has no dimension {}: it has {}, counted from 0", state_->label(), d,
                   state_->rank());
    }
}

Expr ImageParam::Dimension::min() const {
    return detail::shape_of(state_, core::Op::InputMin, index_);
}

Expr ImageParam::Dimension::extent() const {
    return detail::shape_of(state_, core::Op::InputExtent, index_);
}

Expr ImageParam::Dimension::max() const {
    return min() + extent() - 1;
}

ImageParam::Dimension ImageParam::Dimension::set_estimate(const Operand& min,
                                                          const Operand& extent) const {
    detail::set_estimate(*state_, index_, min, extent, min.where());
    return *this;
}

ImageParam::Dimension ImageParam::Dimension::dim(int d, const SourceLocation& where) const {
    return {state_, d, where};
}

ImageParam::ImageParam(Type type, int dimensions, const std::string& name,
                       const SourceLocation& where)
    : state_(detail::new_input(type, dimensions, name, where)) {}

const std::string& ImageParam::name() const {
    return state_->label();
}

Type ImageParam::type() const {
    return state_->type;
}

int ImageParam::dimensions() const {
    return state_->rank();
}

void ImageParam::set(const AnyBuffer& buffer, const SourceLocation& where) {
    if (buffer.defined() && buffer.type() != type()) {
        core::fail_run(where, "`{}` holds {}, but is set to a buffer of {}", name(),
                       type().to_string(), buffer.type().to_string());
    }
    if (buffer.defined() && buffer.dimensions() != dimensions()) {
        core::fail_run(where, "`{}` has {} dimensions, but is set to a buffer with {}", name(),
                       dimensions(), buffer.dimensions());
    }
    state_->buffer = detail::Access::untyped(buffer);
}

Buffer<> ImageParam::get() const {
    return state_->buffer;
}

void ImageParam::reset() {
    state_->buffer = Buffer<>();
}

ImageParam::Dimension ImageParam::dim(int d, const SourceLocation& where) const {
    return {state_, d, where};
}

Expr ImageParam::width(const SourceLocation& where) const {
    return dim(0, where).extent();
}

Expr ImageParam::height(const SourceLocation& where) const {
    return dim(1, where).extent();
}

Expr ImageParam::channels(const SourceLocation& where) const {
    return dim(2, where).extent();
}

Expr ImageParam::left(const SourceLocation& where) const {
    return dim(0, where).min();
}

Expr ImageParam::right(const SourceLocation& where) const {
    return dim(0, where).max();
}

Expr ImageParam::top(const SourceLocation& where) const {
    return dim(1, where).min();
}

Expr ImageParam::bottom(const SourceLocation& where) const {
    return dim(1, where).max();
}

ImageParam& ImageParam::set_estimates(const Region& estimates, const SourceLocation& where) {
    detail::set_estimates(*state_, estimates, where);
    return *this;
}

Expr ImageParam::operator()(const SourceLocation& where) const {
    return read({}, where);
}

Expr ImageParam::operator()(const std::vector<Expr>& coordinates,
                            const SourceLocation& where) const {
    return read({coordinates.begin(), coordinates.end()}, where);
}

Expr ImageParam::operator()(const std::vector<Var>& coordinates,
                            const SourceLocation& where) const {
    return read({coordinates.begin(), coordinates.end()}, where);
}

ImageParam::operator Func() const {
    return detail::reader_of(state_, state_->where);
}

Expr ImageParam::read(const std::vector<Operand>& coordinates, const SourceLocation& where) const {
    return detail::read(state_, coordinates, where);
}

}  // namespace tilewright
