#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <type_traits>

namespace tilewright {

class Expr;

/// The type of a value: a kind of number, its width, and how many of it make a vector.
class Type {
public:
    /// `Index` is the compiler's own exact integer, for coordinates and addresses.
    enum Code : uint8_t { Int, UInt, Float, Index };

    constexpr Type() = default;
    constexpr Type(Code code, int bits, int lanes = 1) : code_(code), bits_(bits), lanes_(lanes) {}

    constexpr Code code() const { return code_; }
    constexpr int bits() const { return bits_; }
    constexpr int bytes() const { return (bits_ + 7) / 8; }
    constexpr int lanes() const { return lanes_; }

    constexpr bool is_int() const { return code_ == Int; }
    /// True of bool too, which is an unsigned integer of one bit.
    constexpr bool is_uint() const { return code_ == UInt; }
    constexpr bool is_float() const { return code_ == Float; }
    constexpr bool is_bool() const { return code_ == UInt && bits_ == 1; }
    constexpr bool is_int_or_uint() const { return is_int() || is_uint(); }
    constexpr bool is_scalar() const { return lanes_ == 1; }
    constexpr bool is_vector() const { return lanes_ != 1; }

    constexpr Type with_code(Code code) const { return {code, bits_, lanes_}; }
    constexpr Type with_bits(int bits) const { return {code_, bits, lanes_}; }
    constexpr Type with_lanes(int lanes) const { return {code_, bits_, lanes}; }
    constexpr Type element_of() const { return with_lanes(1); }

    /// The lowest and highest values, which for a float are infinite. These need `expr.h`.
    Expr min() const;
    Expr max() const;

    /// As `.tw` spells it: "bool", "u8", "i32", "f64".
    std::string to_string() const;

    friend constexpr bool operator==(Type a, Type b) {
        return a.code_ == b.code_ && a.bits_ == b.bits_ && a.lanes_ == b.lanes_;
    }
    friend constexpr bool operator!=(Type a, Type b) { return !(a == b); }

private:
    Code code_ = Int;
    int bits_ = 0;
    int lanes_ = 1;
};

std::ostream& operator<<(std::ostream& out, Type type);

constexpr Type Int(int bits, int lanes = 1) {
    return {Type::Int, bits, lanes};
}
constexpr Type UInt(int bits, int lanes = 1) {
    return {Type::UInt, bits, lanes};
}
constexpr Type Float(int bits, int lanes = 1) {
    return {Type::Float, bits, lanes};
}
constexpr Type Bool(int lanes = 1) {
    return UInt(1, lanes);
}

template <typename T>
constexpr Type type_of() {
    static_assert(std::is_arithmetic_v<T>, "elements are integers, bool, float or double");
    constexpr int bits = 8 * sizeof(T);
    if (std::is_same_v<std::remove_cv_t<T>, bool>) return Bool();
    if (std::is_floating_point_v<T>) return Float(bits);
    return std::is_signed_v<T> ? Int(bits) : UInt(bits);
}

}  // namespace tilewright
