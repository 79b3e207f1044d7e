#include "tilewright/type.h"

#include <fmt/core.h>

#include <ostream>

namespace tilewright {

std::string Type::to_string() const {
    std::string name = "index";
    if (is_bool()) {
        name = "bool";
    } else if (code_ != Index) {
        name = fmt::format("{}{}", "iuf"[code_], bits_);
    }
    return is_vector() ? fmt::format("{}x{}", name, lanes_) : name;
}

std::ostream& operator<<(std::ostream& out, Type type) {
    return out << type.to_string();
}

}  // namespace tilewright
