#include "fuzz/random.h"

#include <cmath>

#include "ir/range.h"

namespace tilewright::core::fuzz {

Scalar Random::scalar(Type type, int special_percent) {
    const bool is_special = percent(special_percent);
    if (type.is_float() && is_special) {
        const double size = pick<double>({0, 0.5, 1, 2.5, 255.5, 0x1p31, 0x1p32, 0x1p63, 0x1p64,
                                          1e-42, 3e38, 1e300, 1e-310, INFINITY, NAN});
        return Scalar::of_float(type, percent(50) ? size : -size);
    }
    if (type.is_float()) {
        const int thousandths = between(-1000, 2000);
        return Scalar::of_float(type, thousandths * pick({0.001, 0.013, 0.125}));
    }
    if (!is_special) return Scalar::of_int(type, bits());
    const auto [lo, hi] = range_of(type);
    return Scalar::of_int(type, pick<Wide>({lo, lo + 1, hi, hi - 1, (hi / 2) + 1, -1, 0, 1, 2, 3, 7,
                                            type.bits() - 1, type.bits()}));
}

}  // namespace tilewright::core::fuzz
