#include "runtime/bare/soft_float.h"

#include <gtest/gtest.h>

#include <bit>
#include <cfloat>
#include <cmath>
#include <random>

namespace tilewright::runtime {
namespace {

TEST(SoftFloat, GivesTheHardwaresBits) {
    std::mt19937_64 engine(1);  // NOLINT(bugprone-random-generator-seed): runs must repeat.
    const double special[] = {0,   1,       0.5,     2.5,          3,      INFINITY,
                              NAN, DBL_MAX, DBL_MIN, DBL_TRUE_MIN, 0x1p52, 0x1p-537};
    const auto any = [&]() -> double {
        const double sign = engine() % 2 == 0 ? 1 : -1;
        switch (engine() % 5) {
        case 0: return sign * special[engine() % std::size(special)];
        case 1: return std::bit_cast<double>(engine());
        case 2: return sign * std::bit_cast<double>(engine() >> 11);
        case 3: return sign * static_cast<double>(engine() % 64) / 4;
        default:
            return sign *
                   std::ldexp(static_cast<double>(engine()), -70 + static_cast<int>(engine() % 12));
        }
    };
    const auto bits = [](double x) { return std::isnan(x) ? 1 : std::bit_cast<uint64_t>(x) + 2; };
    for (int i = 0; i < 300'000; ++i) {
        const double a = any();
        const double b = any();
        const double c = i % 4 == 0 ? -a * b : any();
        const std::pair<double, double> results[] = {
            {soft::multiply(a, b), a * b},
            {soft::divide(a, b), a / b},
            {soft::multiply_add(a, b, c), std::fma(a, b, c)},
            {soft::square_root(a), std::sqrt(a)},
            {soft::nearest(a), std::nearbyint(a)},
            {soft::floor(a), std::floor(a)},
            {soft::ceil(a), std::ceil(a)},
            {soft::truncate(a), std::trunc(a)}};
        for (size_t k = 0; k < std::size(results); ++k)
            ASSERT_EQ(bits(results[k].first), bits(results[k].second))
                << k << std::hexfloat << ": " << a << ' ' << b << ' ' << c;
    }
}

}  // namespace
}  // namespace tilewright::runtime
