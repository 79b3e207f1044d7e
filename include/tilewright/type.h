#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <type_traits>

#include "tilewright/float16.h"

namespace tilewright {

class Expr;

/// The type of a value: a kind of number, its width, and how many of it make a vector.
class Type {
public:
    /// The numbers are those that a buffer's descriptor holds. `Handle` is a pointer, which nothing
    /// computes with. `Index` is the compiler's own exact integer, for coordinates and addresses.
    enum Code : uint8_t { Int, UInt, Float, Handle, BFloat, Index };

    constexpr Type() = default;
    constexpr Type(Code code, int bits, int lanes = 1) : code_(code), bits_(bits), lanes_(lanes) {}

    constexpr Code code() const { return code_; }
    constexpr int bits() const { return bits_; }
    constexpr int bytes() const { return (bits_ + 7) / 8; }
    constexpr int lanes() const { return lanes_; }

    constexpr bool is_int() const { return code_ == Int; }
    /// True of bool too, which is an unsigned integer of one bit.
    constexpr bool is_uint() const { return code_ == UInt; }
    /// True of bf16 too.
    constexpr bool is_float() const { return code_ == Float || code_ == BFloat; }
    constexpr bool is_bfloat() const { return code_ == BFloat; }
    constexpr bool is_handle() const { return code_ == Handle; }
    constexpr bool is_bool() const { return code_ == UInt && bits_ == 1; }
    constexpr bool is_int_or_uint() const { return is_int() || is_uint(); }
    constexpr bool is_scalar() const { return lanes_ == 1; }
    constexpr bool is_vector() const { return lanes_ != 1; }

    constexpr Type with_code(Code code) const { return {code, bits_, lanes_}; }
    constexpr Type with_bits(int bits) const { return {code_, bits, lanes_}; }
    constexpr Type with_lanes(int lanes) const { return {code_, bits_, lanes}; }
    constexpr Type element_of() const { return with_lanes(1); }
    /// Twice as wide, except that bool gives u8 and bf16 gives f32.
    constexpr Type widen() const {
        return {is_bfloat() ? Float : code_, is_bool() ? 8 : 2 * bits_, lanes_};
    }
    /// Half as wide, except that u8 gives bool.
    constexpr Type narrow() const { return with_bits(is_uint() && bits_ == 8 ? 1 : bits_ / 2); }

    /// Whether every value of `other` is one of this type.
    bool can_represent(Type other) const;
    bool can_represent(double value) const;
    bool can_represent(int64_t value) const;
    bool can_represent(uint64_t value) const;
    bool can_represent(int value) const { return can_represent(int64_t{value}); }

    /// Whether `value` is an end of this integer type.
    bool is_max(int64_t value) const;
    bool is_max(uint64_t value) const;
    bool is_max(int value) const { return is_max(int64_t{value}); }
    bool is_min(int64_t value) const;
    bool is_min(uint64_t value) const;
    bool is_min(int value) const { return is_min(int64_t{value}); }

    /// The lowest and highest values, which for a float are infinite. These need `expr.h`.
    Expr min() const;
    Expr max() const;

    /// As `.tw` spells it: "bool", "u8", "i32", "f64", "bf16".
    std::string to_string() const;

    friend constexpr bool operator==(Type a, Type b) {
        return a.code_ == b.code_ && a.bits_ == b.bits_ && a.lanes_ == b.lanes_;
    }
    friend constexpr bool operator!=(Type a, Type b) { return !(a == b); }
    /// An arbitrary order, for keys.
    friend constexpr bool operator<(Type a, Type b) {
        if (a.code_ != b.code_) return a.code_ < b.code_;
        return a.bits_ != b.bits_ ? a.bits_ < b.bits_ : a.lanes_ < b.lanes_;
    }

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
constexpr Type BFloat(int bits, int lanes = 1) {
    return {Type::BFloat, bits, lanes};
}
constexpr Type Handle(int lanes = 1) {
    return {Type::Handle, 64, lanes};
}
constexpr Type Bool(int lanes = 1) {
    return UInt(1, lanes);
}

/// Whether `T` is `float16_t` or `bfloat16_t`.
template <typename T>
constexpr bool is_small_float_v = std::is_same_v<std::remove_cv_t<T>, float16_t> ||
                                  std::is_same_v<std::remove_cv_t<T>, bfloat16_t>;

template <typename T>
constexpr Type type_of() {
    static_assert(std::is_arithmetic_v<T> || is_small_float_v<T> || std::is_pointer_v<T>,
                  "elements are integers, bool, float, double, float16_t or bfloat16_t");
    if constexpr (std::is_pointer_v<T>) {
        return Handle();
    } else {
        constexpr int bits = 8 * sizeof(T);
        if (std::is_same_v<std::remove_cv_t<T>, bool>) return Bool();
        if (std::is_same_v<std::remove_cv_t<T>, bfloat16_t>) return BFloat(bits);
        if (std::is_floating_point_v<T> || is_small_float_v<T>) return Float(bits);
        return std::is_signed_v<T> ? Int(bits) : UInt(bits);
    }
}

}  // namespace tilewright
