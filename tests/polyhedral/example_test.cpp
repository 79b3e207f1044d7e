#include "polyhedral/example.h"

#include <gmock/gmock.h>

#include <thread>

#include "ir/simplify.h"
#include "polyhedral/polyhedron.h"
#include "support_dice.h"
#include "support_index.h"

namespace tilewright::core {
namespace {

int64_t value_of(const Expr& atom, const Expr& condition) {
    return *as_int(find_example(condition).value().at(atom));
}

const Expr x = index_variable("x");
const Expr y = index_variable("y");

// This executable links LLVM too, whose isl is built on IMath.
TEST(Isl, IsNotTheCopyInLlvm) {
    EXPECT_THAT(std::string(isl_in_use()), testing::ContainsRegex("^isl-0\\.[0-9.]+-GMP"));
}

TEST(Example, IsSmallAndNotNegativeWherePossible) {
    const Expr line = all_of({equal(3 * x, (2 * y) + 1), less(1, y)});
    EXPECT_EQ(value_of(x, line), 3);
    EXPECT_EQ(value_of(y, line), 4);
    EXPECT_EQ(value_of(x, less(x, -7)), -8);
    EXPECT_EQ(value_of(x, less(1'000'000'000, x)), 1'000'000'001);
    EXPECT_EQ(value_of(x, build(Op::Or, Bool(), {less(100'000, x), equal(x, 5)})), 5);
}

TEST(Example, NeedsAnIntegerPoint) {
    EXPECT_FALSE(find_example(equal(2 * x, (2 * y) + 1)));
    EXPECT_FALSE(may_be_true(all_of({equal(x / 8, y / 8), equal(x + 8, y)})));
    EXPECT_TRUE(may_be_true(all_of({equal(x / 8, y / 8), equal(x + 7, y)})));
}

TEST(Example, TakesTheRestForUnknownsWithinTheirRanges) {
    const Expr pixel = named(Op::Call, UInt(8), Symbol("photo"), {x});
    EXPECT_EQ(value_of(pixel, less(254, cast(index_type, pixel) - (x % 2))), 255);
    EXPECT_FALSE(may_be_true(all_of({less(x, cast(index_type, pixel)), less(254, x)})));
    EXPECT_EQ(value_of(x * y, equal(x * y, 7)), 7);

    const Expr huge = variable(Symbol("huge"), UInt(64));
    const Expr top = int_constant(UInt(64), UINT64_MAX);
    EXPECT_EQ(find_example(make(Op::Eq, Bool(), {huge, top}))->at(huge), top);
}

TEST(Example, DoesNotAssumeThatNarrowIntegersAreExact) {
    const Expr n = variable(Symbol("n"), UInt(8));
    const Expr next = make(Op::Add, UInt(8), {n, int_constant(UInt(8), 1)});
    EXPECT_TRUE(may_be_true(make(Op::Lt, Bool(), {next, n})));
}

TEST(Example, GivesUpOnAHardConditionWithoutDenyingIt) {
    // Twelve pigeons in eleven holes.
    std::vector<Expr> pigeons;
    std::vector<Expr> apart;
    for (int i = 0; i < 12; ++i) {
        const Expr pigeon = index_variable(fmt::format("p{}", i), {0, 10});
        for (const Expr& other : pigeons) apart.push_back(make(Op::Ne, Bool(), {pigeon, other}));
        pigeons.push_back(pigeon);
    }
    EXPECT_EQ(find_example(all_of(apart)), ExprMap());
}

class RandomConditions {
public:
    explicit RandomConditions(unsigned seed) : dice_(seed) {}

    const Expr a = index_variable("a", {-4, 4});
    const Expr b = index_variable("b", {-4, 4});

    Expr condition(int depth) {
        const Op op = depth == 0 ? dice_.pick<Op>({Op::Eq, Op::Ne, Op::Lt, Op::Le})
                                 : dice_.pick<Op>({Op::And, Op::And, Op::Or, Op::Xor, Op::Not});
        if (depth == 0) return make(op, Bool(), {value(2), value(1)});
        if (op == Op::Not) return make(op, Bool(), {condition(depth - 1)});
        return make(op, Bool(), {condition(depth - 1), condition(depth - 1)});
    }

private:
    Expr value(int depth) {
        if (depth == 0)
            return dice_.pick<Expr>({a, b, index_constant(dice_.pick<int>({-5, 0, 2, 7}))});
        const Op op = dice_.pick<Op>(
            {Op::Add, Op::Sub, Op::Min, Op::Max, Op::Mul, Op::Div, Op::Mod, Op::Select});
        if (op == Op::Select) {
            return make(op, index_type, {less(value(0), value(0)), value(depth - 1), value(0)});
        }
        const bool by_constant = op == Op::Mul || op == Op::Div || op == Op::Mod;
        return make(
            op, index_type,
            {value(depth - 1), by_constant ? index_constant(dice_.pick<int>({2, 3})) : value(0)});
    }

    Dice dice_;
};

void compare_with_every_point(unsigned seed) {
    RandomConditions random(seed);
    const auto holds = [](const Expr& condition, ExprMap point) {
        return simplify(substitution(std::move(point))(condition)) == truth(true);
    };
    for (int i = 0; i < 30; ++i) {
        const Expr condition = random.condition(i % 3);
        if (const auto example = find_example(condition)) {
            EXPECT_TRUE(holds(condition, *example)) << to_string(condition);
            continue;
        }
        for (int point = 0; point < 81; ++point) {
            ASSERT_FALSE(holds(condition, {{random.a, index_constant((point / 9) - 4)},
                                           {random.b, index_constant((point % 9) - 4)}}))
                << to_string(condition);
        }
    }
}

TEST(Example, AgreesWithTryingEveryPointOnSeveralThreads) {
    std::vector<std::jthread> threads;
    for (const unsigned seed : {1, 2, 3, 4}) threads.emplace_back(compare_with_every_point, seed);
}

}  // namespace
}  // namespace tilewright::core
