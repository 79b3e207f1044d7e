#pragma once

#include "tilewright/operators.h"

/// `u8(e)` is `cast<uint8_t>(e)`, and `u8_sat(e)` is `saturating_cast<uint8_t>(e)`.
namespace tilewright::ConciseCasts {

Expr u8(const Operand& a);
Expr u16(const Operand& a);
Expr u32(const Operand& a);
Expr u64(const Operand& a);
Expr i8(const Operand& a);
Expr i16(const Operand& a);
Expr i32(const Operand& a);
Expr i64(const Operand& a);
Expr f16(const Operand& a);
Expr bf16(const Operand& a);
Expr f32(const Operand& a);
Expr f64(const Operand& a);

Expr u8_sat(const Operand& a);
Expr u16_sat(const Operand& a);
Expr u32_sat(const Operand& a);
Expr u64_sat(const Operand& a);
Expr i8_sat(const Operand& a);
Expr i16_sat(const Operand& a);
Expr i32_sat(const Operand& a);
Expr i64_sat(const Operand& a);

}  // namespace tilewright::ConciseCasts
