#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "ir/op.h"
#include "tilewright/type.h"

namespace tilewright::core {

/// Holds every value of every integer type, and their sums.
__extension__ using Wide = __int128;

constexpr Type index_type(Type::Index, 64);

constexpr bool is_index(Type type) {
    return type.code() == Type::Index;
}
constexpr bool is_signed(Type type) {
    return type.is_int() || is_index(type);
}

/// Whether it is f16 or bf16.
constexpr bool is_small_float(Type type) {
    return type.is_float() && type.bits() == 16;
}
/// The bits of a float type after its leading one.
constexpr int fraction_bits(Type type) {
    if (is_small_float(type)) return type.is_bfloat() ? 7 : 10;
    return type.bits() == 32 ? 23 : 52;
}

/// Rounds towards minus infinity. `b` is positive.
template <typename T>
constexpr T floor_div(T a, T b) {
    return (a / b) - (a % b < 0 ? 1 : 0);
}

/// One value of a scalar type.
struct Scalar {
    Type type;
    /// Integers are extended to 64 bits by their signedness. Floats are their bit pattern.
    uint64_t bits = 0;

    /// Wraps into an integer type, or rounds into a float type. The way to bf16 is through f32.
    static Scalar of_int(Type type, Wide value);
    /// Rounds into a float type.
    static Scalar of_float(Type type, double value);
    /// Reads one element of a buffer.
    static Scalar load(Type type, const void* element);

    void store(void* element) const;
    Wide as_int() const;
    /// Of any type.
    double as_double() const;
    /// Reads back as the same value; a float always shows a point, an exponent, "inf" or "nan".
    std::string to_string() const;

    bool operator==(const Scalar&) const = default;
};

/// Whether a `Require` or a `Print` does nothing when its condition has this value.
inline bool is_harmless(Op effect, const Scalar& condition) {
    return (condition.bits != 0) == (effect == Op::Require);
}

/// The meaning of each operation from `Cast` to `Trunc`. The interpreter and constant folding share
/// it, so they cannot disagree.
Scalar apply(Op op, Type type, std::span<const Scalar> operands);

}  // namespace tilewright::core
