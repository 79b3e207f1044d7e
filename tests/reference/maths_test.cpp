// Measures the maths functions against the C library's long double ones, and prints the worst
// errors. TILEWRIGHT_MATHS_SAMPLES sets how many arguments are tried.
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <numbers>
#include <random>

#include "program/rewrite.h"
#include "reference/fixtures.h"
#include "reference/interpreter.h"

namespace tilewright::core {
namespace {

using Exact = long double;

struct Function {
    const char* name;
    Exact (*unary)(Exact);
    /// The documented bound.
    double ulps;
    /// Where the function does most of its changing.
    double busy_range;
    bool is_periodic = false;
    Exact (*binary)(Exact, Exact) = nullptr;
};

const Function functions[] = {
    {"exp", expl, 1.5, 750},
    {"log", logl, 2, 4},
    {"sin", sinl, 2, 10, true},
    {"cos", cosl, 2, 10, true},
    {"tan", tanl, 4, 10, true},
    {"asin", asinl, 3, 1},
    {"acos", acosl, 2, 1},
    {"atan", atanl, 3, 4},
    {"sinh", sinhl, 3, 750},
    {"cosh", coshl, 2, 750},
    {"tanh", tanhl, 3, 20},
    {"asinh", asinhl, 3, 4},
    {"acosh", acoshl, 3, 4},
    {"atanh", atanhl, 3, 1},
    {"erf", erfl, 2, 4.5},
    {"pow", nullptr, 3, 20, false, powl},
    {"atan2", nullptr, 3, 4, false, atan2l},
};

void PrintTo(const Function& function, std::ostream* out) {
    *out << function.name;
}

template <typename T>
constexpr T periodic_range = sizeof(T) == 4 ? 1e5 : 1e8;

template <typename T>
struct Samples {
    std::vector<T> first;
    std::vector<T> second;

    void add(Exact a, Exact b) {
        first.push_back(static_cast<T>(a));
        second.push_back(static_cast<T>(b));
    }
};

/// Every pair of awkward values.
template <typename T>
Samples<T> special_samples() {
    using Limits = std::numeric_limits<T>;
    const T epsilon = Limits::epsilon();
    const T overflow = std::log(Limits::max());
    const std::vector<T> values = {0,
                                   0.5,
                                   1,
                                   2,
                                   2.5,
                                   3,
                                   1 + epsilon,
                                   1 - (epsilon / 2),
                                   (1 / epsilon) + 1,
                                   2 / epsilon,
                                   overflow,
                                   overflow + T{0.5},
                                   overflow + 1,
                                   std::log(Limits::denorm_min()),
                                   Limits::denorm_min(),
                                   Limits::min(),
                                   Limits::max(),
                                   Limits::infinity(),
                                   Limits::quiet_NaN()};
    Samples<T> samples;
    for (const T a : values) {
        for (const T b : values) {
            for (const int signs : {0, 1, 2, 3})
                samples.add(signs & 1 ? -a : a, signs & 2 ? -b : b);
        }
    }
    return samples;
}

size_t sample_count() {
    const char* requested = std::getenv("TILEWRIGHT_MATHS_SAMPLES");
    return requested != nullptr ? std::stoul(requested) : 20'000;
}

template <typename T>
Samples<T> samples_for(const Function& function) {
    using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
    std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): runs must repeat.
    const auto within = [&](double size) {
        return std::uniform_real_distribution(-size, size)(random);
    };
    const auto any = [&] { return std::bit_cast<T>(static_cast<Bits>(random())); };
    const size_t count = sample_count();

    Samples<T> samples = special_samples<T>();
    while (samples.first.size() < count) {
        samples.add(any(), any());
        samples.add(within(function.busy_range), within(function.busy_range));
        samples.add(within(2), std::round(within(30)));
        if (function.is_periodic) {
            // Next to a multiple of pi / 2, nearly every bit cancels.
            constexpr Exact quarter = std::numbers::pi_v<Exact> / 2;
            samples.add(std::trunc(within(periodic_range<T> / quarter)) * quarter, 0);
            samples.add(within(periodic_range<T>), 0);
        } else if (function.binary == powl) {
            // Powers whose results span the whole range of the type.
            for (const T base : {std::abs(any()), static_cast<T>(1.2 + within(0.6))}) {
                samples.add(
                    base, within(std::log(std::numeric_limits<T>::denorm_min())) / std::log(base));
            }
        }
    }
    return samples;
}

template <typename T>
std::vector<T> evaluate(const Function& function, const Samples<T>& samples, bool contract) {
    const Expr x = variable(Symbol("x"), Int(32));
    const std::vector<Array> inputs = {array_of("a", type_of<T>(), 1),
                                       array_of("b", type_of<T>(), 1)};
    std::vector<Expr> args = {read(inputs[0], {x})};
    if (function.binary != nullptr) args.push_back(read(inputs[1], {x}));
    const Stage out =
        stage_of("out", 1, named(Op::Math, type_of<T>(), Symbol(function.name), args));
    const int count = static_cast<int>(samples.first.size());
    Grid<T> a({count}, samples.first);
    Grid<T> b({count}, samples.second);
    Grid<T> result({count});
    interpret(rewrite_algorithm(program_of(inputs, {out}), {contract, contract}),
              {{a.buffer(), b.buffer()}, {}, {result.buffer()}});
    return result.values;
}

/// Infinite for a wrong NaN or sign, or for missing a true zero or infinity.
template <typename T>
double error_in_ulps(T got, Exact exact) {
    using Limits = std::numeric_limits<T>;
    if (std::isnan(exact) && std::isnan(got)) return 0;
    if (std::isnan(exact) || std::isnan(got) || std::signbit(got) != std::signbit(exact))
        return INFINITY;
    if (exact == 0 || std::isinf(exact)) return got == exact ? 0 : INFINITY;
    // An overflow counts as the next number after the largest.
    const Exact beyond = std::ldexp(Exact{1}, Limits::max_exponent);
    const Exact wanted = std::min(std::abs(exact), beyond);
    const int exponent = std::max(std::ilogb(wanted), Limits::min_exponent - 1);
    const Exact difference = std::min<Exact>(std::abs(got), beyond) - wanted;
    return std::abs(std::ldexp(difference, Limits::digits - 1 - exponent));
}

template <typename T>
void check(const Function& function, bool contract) {
    const Samples<T> samples = samples_for<T>(function);
    const std::vector<T> results = evaluate(function, samples, contract);
    double worst = 0;
    size_t worst_at = 0;
    for (size_t i = 0; i < results.size(); ++i) {
        const T a = samples.first[i];
        if (function.is_periodic && std::isfinite(a) && std::abs(a) > periodic_range<T>) {
            ASSERT_LE(std::abs(results[i]), function.unary == tanl ? INFINITY : 1) << a;
            continue;
        }
        const Exact exact =
            function.unary ? function.unary(a) : function.binary(a, samples.second[i]);
        if (const double error = error_in_ulps(results[i], exact); error > worst) {
            worst = error;
            worst_at = i;
        }
    }
    const std::string report = fmt::format(
        "{} {} {}: {:.2f} ULP at ({}, {})", function.name, type_of<T>().to_string(),
        contract ? "fused" : "unfused", worst, samples.first[worst_at], samples.second[worst_at]);
    fmt::print("{}\n", report);
    EXPECT_LE(worst, function.ulps) << report << " gives " << results[worst_at];
}

using Maths = testing::TestWithParam<Function>;

TEST_P(Maths, StaysWithinItsBound) {
    for (const bool contract : {false, true}) {
        check<float>(GetParam(), contract);
        if (GetParam().unary != erfl) check<double>(GetParam(), contract);
    }
}

INSTANTIATE_TEST_SUITE_P(, Maths, testing::ValuesIn(functions), testing::PrintToStringParamName());

/// A `fast_` function, which is tried at even steps from `lo` to `hi`.
struct Approximation {
    /// Its `ulps` is an absolute error if it is periodic.
    Function function;
    double lo;
    double hi;
    /// Whether the argument is two to the power of the step.
    bool is_logarithmic = false;
};

TEST(FastMaths, StaysWithinItsBound) {
    const Approximation approximations[] = {
        {{"fast_exp", expl, 4, 0}, -87, 88},
        {{"fast_log", logl, 24, 0}, -126, 127.9, true},
        {{"fast_log", logl, 24, 0}, 0.5, 2},
        {{"fast_pow", nullptr, 64, 0, false, powl}, -8, 8, true},
        {{"fast_sin", sinl, 2e-6, 0, true}, -1000, 1000},
        {{"fast_cos", cosl, 1e-6, 0, true}, -1000, 1000},
    };
    for (const auto& [function, lo, hi, is_logarithmic] : approximations) {
        Samples<float> samples;
        const size_t count = sample_count();
        for (size_t i = 0; i <= count; ++i) {
            const double step = lo + ((hi - lo) * i / count);
            samples.add(is_logarithmic ? std::exp2(step) : step, (i % 801 / 100.0) - 4);
        }
        double worst = 0;
        for (const bool contract : {false, true}) {
            const std::vector<float> results = evaluate(function, samples, contract);
            for (size_t i = 0; i <= count; ++i) {
                const float a = samples.first[i];
                const Exact exact = function.unary ? function.unary(a) : powl(a, samples.second[i]);
                ASSERT_FALSE(std::isnan(results[i])) << function.name << " of " << a;
                worst = std::max<double>(worst, function.is_periodic
                                                    ? std::abs(results[i] - exact)
                                                    : error_in_ulps(results[i], exact));
            }
        }
        fmt::print("{} from {} to {}: {:.3g}\n", function.name, lo, hi, worst);
        EXPECT_LE(worst, function.ulps) << function.name;
    }
}

TEST(FastMaths, ExpSaturates) {
    const Samples<float> samples{{-INFINITY, -100, 0, 100, INFINITY}, {}};
    EXPECT_EQ(evaluate({"fast_exp", expl, 0, 0}, samples, false),
              (std::vector<float>{0, 0, 1, INFINITY, INFINITY}));
}

TEST(MathsValues, WholePowersOfSmallIntegersAreExact) {
    Samples<float> samples;
    for (int base = -20; base <= 20; ++base) {
        for (int power = 0; power <= 4; ++power) samples.add(base, power);
    }
    for (int power = -149; power <= 127; ++power) samples.add(2, power);
    const Function& pow = *std::ranges::find(functions, &powl, &Function::binary);
    for (const bool contract : {false, true}) {
        const std::vector<float> results = evaluate(pow, samples, contract);
        for (size_t i = 0; i < results.size(); ++i) {
            EXPECT_EQ(results[i], powl(samples.first[i], samples.second[i]))
                << samples.first[i] << "^" << samples.second[i];
        }
    }
}

}  // namespace
}  // namespace tilewright::core
