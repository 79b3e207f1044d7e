#include "tilewright/concise_casts.h"

namespace tilewright::ConciseCasts {

// clang-format off
Expr u8(const Operand& a) { return cast(UInt(8), a); }
Expr u16(const Operand& a) { return cast(UInt(16), a); }
Expr u32(const Operand& a) { return cast(UInt(32), a); }
Expr u64(const Operand& a) { return cast(UInt(64), a); }
Expr i8(const Operand& a) { return cast(Int(8), a); }
Expr i16(const Operand& a) { return cast(Int(16), a); }
Expr i32(const Operand& a) { return cast(Int(32), a); }
Expr i64(const Operand& a) { return cast(Int(64), a); }
Expr f16(const Operand& a) { return cast(Float(16), a); }
Expr bf16(const Operand& a) { return cast(BFloat(16), a); }
Expr f32(const Operand& a) { return cast(Float(32), a); }
Expr f64(const Operand& a) { return cast(Float(64), a); }

Expr u8_sat(const Operand& a) { return saturating_cast(UInt(8), a); }
Expr u16_sat(const Operand& a) { return saturating_cast(UInt(16), a); }
Expr u32_sat(const Operand& a) { return saturating_cast(UInt(32), a); }
Expr u64_sat(const Operand& a) { return saturating_cast(UInt(64), a); }
Expr i8_sat(const Operand& a) { return saturating_cast(Int(8), a); }
Expr i16_sat(const Operand& a) { return saturating_cast(Int(16), a); }
Expr i32_sat(const Operand& a) { return saturating_cast(Int(32), a); }
Expr i64_sat(const Operand& a) { return saturating_cast(Int(64), a); }
// clang-format on

}  // namespace tilewright::ConciseCasts
