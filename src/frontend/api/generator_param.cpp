#include "tilewright/generator_param.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "frontend/api/generator_state.h"
#include "support/error.h"

namespace tilewright::detail {
namespace {

constexpr std::pair<const char*, Type> type_names[] = {
    {"bool", Bool()},         {"int8", Int(8)},       {"int16", Int(16)},
    {"int32", Int(32)},       {"int64", Int(64)},     {"uint8", UInt(8)},
    {"uint16", UInt(16)},     {"uint32", UInt(32)},   {"uint64", UInt(64)},
    {"float16", Float(16)},   {"float32", Float(32)}, {"float64", Float(64)},
    {"bfloat16", BFloat(16)},
};

/// False unless `type` is `T`, and all of `text` spells one.
template <typename T>
bool read_as(std::string_view text, Type type, void* value) {
    if (type != type_of<T>()) return false;
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    T number{};
    const char* last = text.data() + text.size();
    const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, number);
    if (error != std::errc()) return false;
    // As C++ spells a float.
    const bool has_suffix = std::is_floating_point_v<T> && end + 1 == last && *end == 'f';
    if (end != last && !has_suffix) return false;
    std::memcpy(value, &number, sizeof number);
    return true;
}

template <typename... Candidates>
bool read_as_any(std::string_view text, Type type, void* value) {
    return (... || read_as<Candidates>(text, type, value));
}

}  // namespace

Type type_from_name(const std::string& name, const SourceLocation& where) {
    std::vector<const char*> known;
    for (const auto& [spelling, type] : type_names) {
        if (name == spelling || name == type.to_string()) return type;
        known.push_back(spelling);
    }
    core::fail(where, "`{}` is not a type\n  the types are: {}", name, fmt::join(known, ", "));
}

Setting::Setting(const Located<std::string>& name) : name_(name.value), where_(name.where) {
    if (Enrolment* members = Enrolment::innermost()) members->settings.push_back(this);
}

Setting::~Setting() {
    if (Enrolment* members = Enrolment::innermost()) std::erase(members->settings, this);
}

void Setting::parse(const std::string& text, Type type, void* value) const {
    if (type.is_bool()) {
        const bool is_true = text == "true" || text == "True" || text == "1";
        if (!is_true && text != "false" && text != "False" && text != "0")
            refuse_choice(text, {"true", "false"});
        *static_cast<bool*>(value) = is_true;
    } else if (!read_as_any<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t,
                            uint64_t, float, double>(text, type, value)) {
        core::fail(where_, "`{}` cannot be `{}`, which is not a number of type {}", name_, text,
                   type.to_string());
    }
}

void Setting::parse(const std::string& text, Type* value) const {
    *value = type_from_name(text, where_);
}

void Setting::parse(const std::string& text, Target* value) const {
    *value = Target(text, where_);
}

void Setting::parse(const std::string& text, LoopLevel* value) const {
    if (text != "root" && text != "inlined") refuse_choice(text, {"root", "inlined"});
    *value = text == "root" ? LoopLevel::root() : LoopLevel::inlined();
}

void Setting::refuse_choice(const std::string& text,
                            const std::vector<std::string>& choices) const {
    core::fail(where_, "`{}` cannot be `{}`\n  it is one of: {}", name_, text,
               fmt::join(choices, ", "));
}

void Setting::check_range(long double value, long double min, long double max) const {
    if (min <= value && value <= max) return;
    core::fail(where_, "`{}` cannot be {:.9g}: it is from {:.9g} to {:.9g}", name_, value, min,
               max);
}

void Setting::check_unused() const {
    if (!is_used_) return;
    core::fail(where_, "`{}` is set after its generator has started\n  set it before apply()",
               name_);
}

}  // namespace tilewright::detail
