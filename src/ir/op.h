#pragma once

#include <cstdint>

namespace tilewright::core {

/// What an expression node does. Operands have the node's own type unless a comment says otherwise.
/// Every operation is total: none traps, and none is undefined.
enum class Op : uint8_t {
    Const,     ///< `bits`.
    Var,       ///< `name`: an axis of the enclosing stage, a parameter, a loop variable or a let.
    InputMin,  ///< The i32 minimum of dimension `bits` of the input `name`.
    InputExtent,  ///< Its extent.
    InputStride,  ///< Its stride. All three may also name an output.
    Undef,        ///< What is stored already. `rewrite_algorithm` says where it may remain.
    /// An element of the input or stage `name`; the operands are its coordinates. Of a tuple, it is
    /// the component `bits`.
    Call,

    Cast,         ///< Integers wrap; floats saturate to integers, NaN giving 0; to bool is `!= 0`.
    Reinterpret,  ///< The same bits as another type of the same width.

    Add,
    Sub,
    Mul,
    Div,  ///< Euclidean on integers; x / 0 is 0.
    Mod,  ///< Integers only. Never negative; x % 0 is 0.
    Min,  ///< `a < b ? a : b`, so a NaN on either side gives `b`.
    Max,  ///< `a > b ? a : b`.
    Neg,  ///< Floats only: flips the sign bit.
    Abs,  ///< Of a float, or of a signed integer, giving the unsigned type of that width.

    Eq,  ///< Comparisons take two operands of one type and give bool.
    Ne,
    Lt,
    Le,

    And,  ///< Bitwise, and so logical on bool. Both sides are always evaluated.
    Or,
    Xor,
    Not,
    /// The amount has the width of the value and either signedness. A negative amount shifts the
    /// other way; one past the width shifts everything out.
    Shl,
    Shr,
    PopCount,  ///< These three count the bits of an integer. Zero has as many zeros as it has bits.
    LeadingZeros,
    TrailingZeros,

    Select,  ///< A bool, then two values. Both values count as read.
    Likely,  ///< Its operand. Marks the side of a select that holds away from borders.

    Fma,  ///< `a * b + c` on floats, rounded once.
    Sqrt,
    Floor,
    Ceil,
    Round,  ///< To nearest, ties to even.
    Trunc,
    /// The function `name`, such as exp, which becomes a polynomial before anything runs. In loop
    /// IR it is one of ir/primitive.h.
    Math,

    /// The whole value of a definition that has several components. It has the first one's type.
    Tuple,
    /// The first operand, provided that the second, a bool, holds. Else the pipeline stops with the
    /// message `name`, in which each `{}` stands for a further operand, and `{{` and `}}` for
    /// braces.
    Require,
    /// Has the same operands, and prints the message as a line where the second holds.
    Print,

    // The rest appear only in loop IR.

    /// Consecutive elements of `name`, from a scalar index on. `bits` marks a lookup.
    Load,
    /// Elements of `name` at a scalar index plus a vector of offsets. If `bits` is set, no offset
    /// is negative, and all that their range covers may be read, and `table_margin_bytes` more.
    Gather,
    /// A `Load` of the lanes where its second operand, a vector of bools, holds. The others are 0,
    /// and touch no memory.
    MaskedLoad,
    Address,    ///< The address of the buffer `name` in bytes, as an index.
    Broadcast,  ///< A scalar in every lane.
    Lanes,      ///< The constant vector `lanes`.
    Shuffle,    ///< The elements `lanes` of its operands laid end to end.
};

/// Two of the widest registers.
constexpr int table_margin_bytes = 128;

}  // namespace tilewright::core
