// The functions of <math.h>, with its special cases, on f32 and f64. No result depends on the bits
// of a NaN, which differ between machines.
#pragma once

#include "program/maths_term.h"

namespace tilewright::core::maths {

Term exp(const Term& x);
Term log(const Term& x);
Term pow(const Term& x, const Term& y);
Term sinh(const Term& x);
Term cosh(const Term& x);
Term tanh(const Term& x);
Term asinh(const Term& x);
Term acosh(const Term& x);
Term atanh(const Term& x);
/// On f32 only.
Term erf(const Term& x);

Term sin(const Term& x);
Term cos(const Term& x);
Term tan(const Term& x);
Term asin(const Term& x);
Term acos(const Term& x);
Term atan(const Term& x);
Term atan2(const Term& y, const Term& x);

// Cheaper and rougher, on f32 only, and without the special cases.
Term fast_exp(const Term& x);
Term fast_log(const Term& x);
Term fast_pow(const Term& x, const Term& y);
Term fast_sin(const Term& x);
Term fast_cos(const Term& x);

}  // namespace tilewright::core::maths
