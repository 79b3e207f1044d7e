#include "tilewright/type.h"

#include <fmt/core.h>

#include <ostream>

#include "ir/range.h"

namespace tilewright {
namespace {

bool holds(Type type, core::Wide value) {
    if (!type.is_float()) return core::range_of(type).contains({value, value});
    const double rounded = core::Scalar::of_int(type, value).as_double();
    return std::isfinite(rounded) && static_cast<core::Wide>(rounded) == value;
}

}  // namespace

bool Type::can_represent(Type other) const {
    if (lanes_ != other.lanes_) return false;
    if (other.is_float()) return is_float() && (*this == other || bits_ > other.bits_);
    if (is_handle() || other.is_handle()) return *this == other;
    return core::exact_integers(*this).contains(core::range_of(other));
}

bool Type::can_represent(double value) const {
    if (is_float()) return core::Scalar::of_float(element_of(), value).as_double() == value;
    return value == std::trunc(value) && std::fabs(value) < 0x1p64 &&
           holds(*this, static_cast<core::Wide>(value));
}

bool Type::can_represent(int64_t value) const {
    return holds(element_of(), value);
}

bool Type::can_represent(uint64_t value) const {
    return holds(element_of(), value);
}

bool Type::is_max(int64_t value) const {
    return is_int_or_uint() && core::range_of(*this).hi == value;
}

bool Type::is_max(uint64_t value) const {
    return is_int_or_uint() && core::range_of(*this).hi == value;
}

bool Type::is_min(int64_t value) const {
    return is_int_or_uint() && core::range_of(*this).lo == value;
}

bool Type::is_min(uint64_t value) const {
    return is_int_or_uint() && core::range_of(*this).lo == value;
}

std::string Type::to_string() const {
    std::string name = "index";
    if (is_bool()) {
        name = "bool";
    } else if (is_handle()) {
        name = "handle";
    } else if (is_bfloat()) {
        name = fmt::format("bf{}", bits_);
    } else if (code_ <= Float) {
        name = fmt::format("{}{}", "iuf"[code_], bits_);
    }
    return is_vector() ? fmt::format("{}x{}", name, lanes_) : name;
}

std::ostream& operator<<(std::ostream& out, Type type) {
    return out << type.to_string();
}

}  // namespace tilewright
