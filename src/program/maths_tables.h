// Each series is the polynomial of its length with the least greatest relative error in the
// function named, found by Remez exchange in 60-digit arithmetic. The two errors quoted are those
// of the fits for f32 and f64, before the coefficients were rounded. Coefficients run from the
// constant term up.
#pragma once

#include "program/maths_term.h"

namespace tilewright::core::maths {

/// exp(r) = 1 + r + r^2 P(r) for |r| <= log(2) / 2. Errors 2^-26.2 and 2^-55.6.
inline const Table exp_series = {
    {0.49999997, 0.16666543, 0.0416672, 0.00836658, 0.0013882514},
    {0.5000000000000006, 0.16666666666666588, 0.041666666666576105, 0.008333333333389948,
     0.0013888888931795614, 0.00019841269718366995, 2.4801504978231816e-05, 2.755740784175855e-06,
     2.762616165514277e-07, 2.5053784028843614e-08},
};

/// 2 atanh(s) = 2s + s^3 P(s^2) for |s| <= 3 - 2 sqrt(2). Errors 2^-30.2 and 2^-59.5.
inline const Table log_series = {
    {0.66666776, 0.39977497, 0.29873073},
    {0.6666666666666735, 0.39999999999411096, 0.2857142874326237, 0.22222198476016516,
     0.18183569738405403, 0.15313903276098423, 0.1479750749138016},
};

/// 2 atanh(s) = 2s + 2s^3 / 3 + s^5 P(s^2) on the same interval. Errors 2^-36.8 and 2^-66.3.
inline const Table long_log_series = {
    {0.40000153, 0.28547084, 0.23419818},
    {0.4000000000000227, 0.28571428570091895, 0.22222222521353405, 0.18181784237107598,
     0.15386763528334038, 0.13256668915088188, 0.13197749463948694},
};

/// sin(r) = r + r^3 P(r^2) for |r| <= 1.02 pi / 4. Errors 2^-27.7 and 2^-57.5.
inline const Table sin_series = {
    {-0.16666654, 0.008332063, -0.00019502135},
    {-0.1666666666666662, 0.008333333333319651, -0.00019841269827577802, 2.7557312912979797e-06,
     -2.5050635503863074e-08, 1.5889660061321816e-10},
};

/// cos(r) = 1 + r^2 P(r^2) on the same interval. Errors 2^-33.6 and 2^-64.0.
inline const Table cos_series = {
    {-0.5, 0.041666616, -0.0013886497, 2.4366487e-05},
    {-0.5, 0.041666666666666415, -0.0013888888888856012, 2.4801587281048206e-05,
     -2.7557312337273904e-07, 2.0875484287108726e-09, -1.1348500273772678e-11},
};

/// asin(s) = s + s^3 P(s^2) for |s| <= 1 / 2. Errors 2^-27.6 and 2^-55.9.
inline const Table asin_series = {
    {0.16666752, 0.074952975, 0.045470376, 0.02417952, 0.042166304},
    {0.16666666666665408, 0.07500000000337005, 0.044642856828336575, 0.03038195913664589,
     0.022371758057634167, 0.017359704660511007, 0.013885236447683377, 0.01216920530819999,
     0.006528002351191569, 0.019528191913949288, -0.016224139255638932, 0.03191219310523803},
};

/// atan(t) = t + t^3 P(t^2) for |t| <= 1. Errors 2^-25.8 and 2^-57.6.
inline const Table atan_series = {
    {-0.33333153, 0.19993773, -0.14211054, 0.10665999, -0.075522035, 0.043211732, -0.01636785,
     0.0029206732},
    {-0.3333333333333307,    0.1999999999995146,    -0.14285714282575065,   0.11111111007025444,
     -0.09090907002983852,   0.07692279839231721,   -0.06666404057186276,   0.058805278127395534,
     -0.05253518546531241,   0.047223222028648405,  -0.04219178941251222,   0.03664191110873497,
     -0.02990385963055365,   0.021984855856720387,  -0.013900563589628889,  0.007196506529837518,
     -0.0028849206446744232, 0.0008313227910832502, -0.0001521611071091954, 1.3225103515394539e-05},
};

// These are for f32 alone, and were fitted by reweighted least squares in double precision.

/// erf(x) = x + x P(x^2) for |x| <= 1. Error 2^-29.6.
inline const Table erf_series = {
    {0.12837917, -0.37612626, 0.112835854, -0.026853813, 0.005188329, -0.00080102036, 7.853892e-05},
    {}};
/// erf(1 + t) = 1 - exp(P(t)) for 0 <= t <= 3. Error 2^-29.8.
inline const Table erf_tail_series = {
    {-1.8496056, -2.6389668, -0.8431176, -0.041503496, 0.009895461, -0.0018293832, 0.00018637921},
    {}};

/// exp(r) = 1 + r P(r) for |r| <= log(2) / 2. Error 2^-23.4.
inline const Table fast_exp_series = {{0.9999997, 0.4999915, 0.16667636, 0.04189793, 0.008290315},
                                      {}};
/// log(1 + f) = f + f^2 P(f) for sqrt(1/2) <= 1 + f <= sqrt(2). Error 2^-19.5.
inline const Table fast_log_series = {
    {-0.50000846, 0.3331922, -0.24919063, 0.2044912, -0.18587607, 0.119494416}, {}};
/// sin(r) = r + r^3 P(r^2) for |r| <= 1.575. Absolute error 2^-20.1.
inline const Table fast_sin_series = {{-0.16665666, 0.008312146, -0.00018485187}, {}};
/// cos(r) = 1 + r^2 P(r^2) on the same interval. Absolute error 2^-24.1.
inline const Table fast_cos_series = {{-0.4999993, 0.04166395, -0.001385558, 2.3186038e-05}, {}};

/// The first piece has 8 bits, so that its product with an integer up to 2^16 is exact.
inline const Table pi_pieces = {{0x1.92p+1, 0x1.fb5444p-11}, {}};

// Constants as sums. Each piece is what the earlier ones leave, rounded to the stated bits.

/// The first piece has 15 or 41 bits, so that its product with any exponent is exact.
inline const Table log_two_pieces = {
    {0x1.62e4p-1, 0x1.7f7d1cp-20},
    {0x1.62e42fefa4p-1, -0x1.8432a1b0e2634p-43},
};

/// Full precision, for use with fused multiply-adds.
inline const Table half_pi_pieces = {
    {0x1.921fb6p+0, -0x1.777a5cp-25, -0x1.ee59dap-50},
    {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110},
};

/// All but the last have 8 or 26 bits, so products with integers up to 2^16 or 2^27 are exact.
inline const Table short_half_pi_pieces = {
    {0x1.92p+0, 0x1.fcp-12, -0x1.58p-21, 0x1.1p-30, 0x1.68p-39, 0x1.84698ap-48},
    {0x1.921fb58p+0, -0x1.dde974p-27, 0x1.1a6263p-54, 0x1.8a2e03707344ap-81},
};

}  // namespace tilewright::core::maths
