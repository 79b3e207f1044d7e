#include "tilewright/generator_port.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <sstream>

#include "frontend/api/arrays.h"
#include "frontend/api/generator_state.h"
#include "support/error.h"

namespace tilewright::detail {
namespace {

constexpr int most_elements = 1024;

}  // namespace

PortTypes::PortTypes(Type type) : list{type} {}
PortTypes::PortTypes(std::initializer_list<Type> types) : list(types) {}
PortTypes::PortTypes(std::vector<Type> types) : list(std::move(types)) {}

Port::Port(const Located<std::string>& name, Role role, Handles handles, const PortShape& fixed,
           const PortShape& given, Values values)
    : name_(name.value),
      where_(name.where),
      role_(role),
      handles_(handles),
      shape_(fixed),
      values_(std::move(values)) {
    merge(given, where_);
    renew();
    if (Enrolment* members = Enrolment::innermost()) members->ports.push_back(this);
}

Port::~Port() {
    if (Enrolment* members = Enrolment::innermost()) std::erase(members->ports, this);
}

bool Port::is_array() const {
    return handles_.index() >= std::variant_size_v<Handles> / 2;
}

std::string Port::label() const {
    return fmt::format("the {} `{}`", is_output() ? "output" : "input", name_);
}

std::string Port::element_name(size_t index) const {
    return is_array() ? fmt::format("{}_{}", name_, index) : name_;
}

template <typename Handle>
std::vector<Handle> Port::held() const {
    if (is_array()) return *std::get<std::vector<Handle>*>(handles_);
    return {*std::get<Handle*>(handles_)};
}

template <typename Handle>
void Port::hold(const std::vector<Handle>& handles) {
    if (is_array()) {
        *std::get<std::vector<Handle>*>(handles_) = handles;
    } else {
        *std::get<Handle*>(handles_) = handles[0];
    }
}

void Port::refuse_open(const std::string& field, const Where& where) const {
    const char* what = field == "dim" ? "number of dimensions" : field.c_str();
    const char* example = field == "type" ? "uint8" : "2";
    core::fail(
        where,
        "the {} of {} is not known\n  declare it, or set the parameter {}.{}, as in {}.{}={}", what,
        label(), name_, field, name_, field, example);
}

std::vector<Type> Port::types(const Where& where) const {
    if (!shape_.types.list.empty()) return shape_.types.list;
    if (is_output()) {
        for (const Func& func : held<Func>()) {
            if (func.defined()) return func.types();
        }
    }
    refuse_open("type", where);
}

Type Port::type(const Where& where) const {
    const std::vector<Type> all = types(where);
    if (all.size() == 1) return all[0];
    core::fail(where, "{} is the tuple {}\n  ask for its types()", label(), describe_types(all));
}

int Port::dimensions(const Where& where) const {
    if (shape_.dimensions >= 0) return shape_.dimensions;
    if (is_output()) {
        for (const Func& func : held<Func>()) {
            if (func.defined()) return func.dimensions();
        }
    }
    refuse_open("dim", where);
}

void Port::merge(const PortShape& shape, const Where& where) {
    const std::vector<Type>& known = shape_.types.list;
    const std::vector<Type>& given = shape.types.list;
    if (!known.empty() && !given.empty() && known != given)
        core::fail(where, "{} is declared as {}, but is given {}", label(), describe_types(known),
                   describe_types(given));
    if (shape_.dimensions >= 0 && shape.dimensions >= 0 && shape_.dimensions != shape.dimensions) {
        core::fail(where, "{} is declared with {} dimensions, but is given {}", label(),
                   shape_.dimensions, shape.dimensions);
    }
    if (const int size = is_array() ? shape_.size : 1;
        size >= 0 && shape.size >= 0 && size != shape.size) {
        core::fail(where, "{} is declared with {} elements, but is given {}", label(), size,
                   shape.size);
    }
    if (shape.size > most_elements)
        core::fail(where, "{} cannot have more than {} elements", label(), most_elements);

    if (!given.empty()) shape_.types = shape.types;
    shape_.dimensions = std::max(shape_.dimensions, shape.dimensions);
    shape_.size = std::max(shape_.size, shape.size);
}

void Port::declare(const PortShape& shape, const Where& where) {
    const size_t open = open_fields().size();
    merge(shape, where);
    if (open_fields().size() < open) renew();
}

std::vector<std::string> Port::open_fields() const {
    std::vector<std::string> fields;
    if (shape_.types.list.empty()) fields.emplace_back("type");
    if (shape_.dimensions < 0) fields.emplace_back("dim");
    if (is_array() && shape_.size < 0) fields.emplace_back("size");
    return fields;
}

void Port::set_field(const std::string& field, const std::string& text) {
    PortShape shape;
    if (field == "type") {
        std::istringstream names(text);
        for (std::string name; std::getline(names, name, ',');)
            shape.types.list.push_back(type_from_name(name, where_));
    } else {
        int& count = field == "dim" ? shape.dimensions : shape.size;
        const char* last = text.data() + text.size();
        if (std::from_chars(text.data(), last, count).ptr != last || count < 0)
            core::fail(where_, "`{}.{}` cannot be `{}`, which is not a count", name_, field, text);
    }
    declare(shape, where_);
}

void Port::renew_outputs(size_t count) {
    std::vector<Func> funcs = held<Func>();
    // The first is a nameless default. Later ones may have been handed out, and so are kept.
    if (!std::exchange(has_handles_, true)) funcs.clear();
    while (funcs.size() < count) funcs.emplace_back(element_name(funcs.size()), where_);
    for (Func& func : funcs) {
        if (!func.defined()) func.declare(shape_.types.list, shape_.dimensions, where_);
    }
    hold(funcs);
}

void Port::renew_scalars(size_t count) {
    for (size_t i = 0; i < count; ++i) {
        Param<>& param = params_.emplace_back(type(where_), element_name(i), where_);
        if (values_.initial.defined()) param.set_value(values_.initial);
        if (values_.min.defined()) param.set_range(values_.min, values_.max);
    }
    hold(std::vector<Expr>(params_.begin(), params_.end()));
}

void Port::renew() {
    const size_t count = is_array() ? std::max(shape_.size, 0) : 1;
    if (is_output()) return renew_outputs(count);
    // A tuple can only be supplied.
    if (!open_fields().empty() || shape_.types.list.size() > 1) return;
    if (role_ == Role::scalar_input) return renew_scalars(count);

    for (size_t i = 0; i < count; ++i)
        images_.emplace_back(type(where_), shape_.dimensions, element_name(i), where_);
    if (role_ == Role::buffer_input) return hold(images_);
    std::vector<Func> funcs;
    funcs.reserve(count);
    for (const ImageParam& image : images_) funcs.push_back(image);
    hold(funcs);
}

void Port::check_settled() const {
    for (const std::string& field : open_fields()) refuse_open(field, where_);
    if (shape_.types.list.size() == 1) return;
    core::fail(where_,
               "{} is a tuple, which a compiled function cannot take\n"
               "  declare an input for each component",
               label());
}

void Port::set_estimate(size_t index, const Operand& value) {
    if (index >= held<Expr>().size())
        core::fail(where_, "{} has no element {}: it has {}", label(), index, held<Expr>().size());
    if (!params_.empty()) params_[index].set_estimate(value);
}

void Port::set_estimate(const Var& axis, const Operand& min, const Operand& extent) {
    if (is_output()) {
        for (Func& func : held<Func>()) func.set_estimate(axis, min, extent);
        return;
    }
    if (!images_.empty() && !axis.is_implicit()) {
        core::fail(min.where(), "{} has no axis `{}`\n  its axes are _0, _1 and so on", label(),
                   axis.name());
    }
    for (const ImageParam& image : images_)
        image.dim(axis.implicit_index(), min.where()).set_estimate(min, extent);
}

void Port::set_estimates(const Region& estimates, const Where& where) {
    if (is_output()) {
        for (Func& func : held<Func>()) func.set_estimates(estimates, where);
    }
    for (ImageParam& image : images_) image.set_estimates(estimates, where);
}

Expr Port::supplied_scalar(const Supplied::Value& value) {
    const auto* operand = std::get_if<Operand>(&value);
    if (operand == nullptr || !operand->expr().defined())
        core::fail(where_, "{} is a scalar\n  apply the generator to a number or an Expr", label());
    Expr scalar = operand->expr();
    if (operand->is_literal() && !shape_.types.list.empty()) {
        // A Param refuses a number that its type cannot hold.
        Param<> constant(type(where_), name_, where_);
        constant.set_value(operand->at(where_));
        scalar = constant.value();
    }
    merge({scalar.type()}, where_);
    return scalar;
}

ImageParam Port::supplied_buffer(const Supplied::Value& value) {
    ImageParam image;
    if (const auto* given = std::get_if<ImageParam>(&value)) image = *given;
    if (const auto* buffer = std::get_if<Buffer<const void>>(&value))
        Access::state(image) = input_for(*buffer, where_);
    if (!image.defined()) {
        core::fail(where_, "{} is given no buffer\n  give it a Buffer or an ImageParam{}", label(),
                   role_ == Role::func_input ? ", or a Func" : ", or declare it as Input<Func>");
    }
    merge({image.type(), image.dimensions()}, where_);
    return image;
}

Func Port::supplied_func(const Supplied::Value& value) {
    const auto* func = std::get_if<Func>(&value);
    if (func == nullptr) return supplied_buffer(value);
    if (!func->defined())
        core::fail(where_, "{} is given `{}`, which has no definition yet", label(), func->name());
    merge({func->types(), func->dimensions()}, where_);
    return *func;
}

void Port::supply(const Supplied& supplied) {
    merge({{}, -1, static_cast<int>(supplied.values.size())}, where_);
    params_.clear();
    images_.clear();
    const auto take = [&]<typename Handle>(Handle (Port::*convert)(const Supplied::Value&)) {
        std::vector<Handle> handles;
        handles.reserve(supplied.values.size());
        for (const auto& value : supplied.values) handles.push_back((this->*convert)(value));
        hold(handles);
    };
    if (role_ == Role::scalar_input) take(&Port::supplied_scalar);
    if (role_ == Role::func_input) take(&Port::supplied_func);
    if (role_ == Role::buffer_input) take(&Port::supplied_buffer);
}

std::vector<Func> Port::checked_outputs() {
    std::vector<Func> funcs = held<Func>();
    if (funcs.empty() && shape_.size < 0) refuse_open("size", where_);
    merge({{}, -1, static_cast<int>(funcs.size())}, where_);
    for (size_t i = 0; i < funcs.size(); ++i) {
        if (!funcs[i].defined()) {
            core::fail(where_, "the output `{}` has no definition\n  define it in generate()",
                       element_name(i));
        }
        merge({funcs[i].types(), funcs[i].dimensions()}, where_);
    }
    return funcs;
}

}  // namespace tilewright::detail
