#pragma once

#include "tilewright/generator_command.h"
#include "tilewright/loop_level.h"

namespace tilewright {

namespace detail {

/// The part of a GeneratorParam that does not depend on its type.
class Setting {
public:
    Setting(const Setting&) = delete;
    Setting& operator=(const Setting&) = delete;
    virtual ~Setting();

    const std::string& name() const { return name_; }
    virtual void set_from_string(const std::string& text) = 0;

protected:
    explicit Setting(const Located<std::string>& name);

    // Each refuses a text that spells no such value.
    /// `value` points to a number of `type`.
    void parse(const std::string& text, Type type, void* value) const;
    void parse(const std::string& text, std::string* value) const { *value = text; }
    void parse(const std::string& text, Type* value) const;
    void parse(const std::string& text, Target* value) const;
    void parse(const std::string& text, LoopLevel* value) const;
    [[noreturn]] void refuse_choice(const std::string& text,
                                    const std::vector<std::string>& choices) const;

    void check_range(long double value, long double min, long double max) const;
    void check_unused() const;

private:
    friend struct GeneratorState;
    std::string name_;
    SourceLocation where_;
    bool is_used_ = false;
};

}  // namespace detail

/// A value that is fixed when a generator runs: a number, a bool, a string, an enum, a Type, a
/// Target or a LoopLevel. A number acts as the C++ number would, beside an Expr too.
template <typename T>
class GeneratorParam : public detail::Setting {
    using Name = detail::Located<std::string>;
    static constexpr bool is_level = std::is_same_v<T, LoopLevel>;

public:
    using type = T;

    GeneratorParam(const Name& name, const T& value) : Setting(name) { set(value); }
    GeneratorParam(const Name& name, const T& value, const T& min, const T& max)
        : Setting(name), range_{min, max} {
        static_assert(std::is_arithmetic_v<T>, "only a number has a range");
        set(value);
    }
    /// `choices` names the values of an enum.
    GeneratorParam(const Name& name, const T& value, std::map<std::string, T> choices)
        : Setting(name), value_(value), choices_(std::move(choices)) {}

    T value() const { return value_; }
    operator T() const { return value_; }
    template <typename U = T, detail::If<std::is_arithmetic_v<U>> = 0>
    operator Expr() const {
        return Expr(value_);
    }

    /// Only a LoopLevel can change after `generate`, and the directives that name it follow.
    void set(const T& value) {
        if constexpr (is_level) {
            value_.set(value);
        } else {
            check_unused();
            if constexpr (std::is_arithmetic_v<T>) {
                if (!range_.empty()) check_range(value, range_[0], range_[1]);
            }
            value_ = value;
        }
    }

    void set_from_string(const std::string& text) override {
        T value{};
        if constexpr (std::is_enum_v<T>) {
            value = choose(text);
        } else if constexpr (std::is_arithmetic_v<T>) {
            parse(text, type_of<T>(), &value);
        } else {
            parse(text, &value);
        }
        set(value);
    }

private:
    T choose(const std::string& text) const {
        std::vector<std::string> names;
        for (const auto& [label, value] : choices_) {
            if (label == text) return value;
            names.push_back(label);
        }
        refuse_choice(text, names);
    }

    T value_{};
    /// Empty, or the lowest and the highest value.
    std::vector<T> range_;
    std::map<std::string, T> choices_;
};

namespace detail {

template <typename T>
constexpr bool stands_for_number<GeneratorParam<T>> =
    std::is_arithmetic_v<T> && !std::is_same_v<T, bool>;

}  // namespace detail

// Beside a number C++ picks its own operator, and beside an Expr ours. These settle the rest.
#define TILEWRIGHT_PARAM_OPERATOR(op)                                           \
    template <typename A, typename B>                                           \
    auto operator op(const GeneratorParam<A>& a, const GeneratorParam<B>& b) {  \
        return a.value() op b.value(); /* NOLINT(bugprone-macro-parentheses) */ \
    }
TILEWRIGHT_PARAM_OPERATOR(+)
TILEWRIGHT_PARAM_OPERATOR(-)
TILEWRIGHT_PARAM_OPERATOR(*)
TILEWRIGHT_PARAM_OPERATOR(/)
TILEWRIGHT_PARAM_OPERATOR(%)
TILEWRIGHT_PARAM_OPERATOR(==)
TILEWRIGHT_PARAM_OPERATOR(!=)
TILEWRIGHT_PARAM_OPERATOR(<)
TILEWRIGHT_PARAM_OPERATOR(<=)
TILEWRIGHT_PARAM_OPERATOR(>)
TILEWRIGHT_PARAM_OPERATOR(>=)
TILEWRIGHT_PARAM_OPERATOR(&&)
TILEWRIGHT_PARAM_OPERATOR(||)
TILEWRIGHT_PARAM_OPERATOR(&)
TILEWRIGHT_PARAM_OPERATOR(|)
TILEWRIGHT_PARAM_OPERATOR(^)
TILEWRIGHT_PARAM_OPERATOR(<<)
TILEWRIGHT_PARAM_OPERATOR(>>)
#undef TILEWRIGHT_PARAM_OPERATOR

template <typename T>
auto operator-(const GeneratorParam<T>& a) {
    return -a.value();
}
template <typename T>
auto operator~(const GeneratorParam<T>& a) {
    return ~a.value();
}
template <typename T>
bool operator!(const GeneratorParam<T>& a) {
    return !a.value();
}
template <typename T>
std::ostream& operator<<(std::ostream& out, const GeneratorParam<T>& a) {
    return out << a.value();
}

inline bool operator==(const GeneratorParam<std::string>& a, const std::string& b) {
    return a.value() == b;
}
inline bool operator==(const std::string& a, const GeneratorParam<std::string>& b) {
    return a == b.value();
}
inline bool operator!=(const GeneratorParam<std::string>& a, const std::string& b) {
    return a.value() != b;
}
inline bool operator!=(const std::string& a, const GeneratorParam<std::string>& b) {
    return a != b.value();
}

// Of numbers alone, these give a number.
template <typename A, typename B, detail::If<detail::is_number<B>> = 0>
std::common_type_t<A, B> min(const GeneratorParam<A>& a, const B& b) {
    return b < a.value() ? b : a.value();
}
template <typename A, typename B, detail::If<detail::is_number<A>> = 0>
std::common_type_t<A, B> min(const A& a, const GeneratorParam<B>& b) {
    return min(b, a);
}
template <typename A, typename B>
std::common_type_t<A, B> min(const GeneratorParam<A>& a, const GeneratorParam<B>& b) {
    return min(a, b.value());
}
template <typename A, typename B, detail::If<detail::is_number<B>> = 0>
std::common_type_t<A, B> max(const GeneratorParam<A>& a, const B& b) {
    return a.value() < b ? b : a.value();
}
template <typename A, typename B, detail::If<detail::is_number<A>> = 0>
std::common_type_t<A, B> max(const A& a, const GeneratorParam<B>& b) {
    return max(b, a);
}
template <typename A, typename B>
std::common_type_t<A, B> max(const GeneratorParam<A>& a, const GeneratorParam<B>& b) {
    return max(a, b.value());
}

}  // namespace tilewright
