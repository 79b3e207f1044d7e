// Constant inputs. A test sees that a copy was kept by changing the elements behind its back.
#include <thread>

#include "frontend/api/helpers.h"

namespace tilewright {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// out(x) = weights(x) * gain + in(x), with the product at the root.
class KeptStage : public testing::Test {
protected:
    KeptStage() {
        weights.set_constant().set(given);
        in.set(zeros);
        scaled(x) = weights(x) * gain;
        out(x) = scaled(x) + in(x);
        scaled.compute_root();
    }

    std::vector<int> result(int size = 2) const { return elements<int>(out.realize({size})); }

    /// The second element of the result, at a gain of 10.
    int call(const Callable& callable, const Buffer<int>& buffer) const {
        const Buffer<int> output(2);
        callable(buffer, zeros, 10, output);
        return output(1);
    }

    Callable compiled() const { return out.compile_to_callable({weights, in, gain}); }

    Var x{"x"};
    Buffer<int> given = Buffer<int>(4).fill([](int i) { return i + 1; });
    Buffer<int> zeros = Buffer<int>(4).fill(0);
    ImageParam weights{Int(32), 1, "weights"};
    ImageParam in{Int(32), 1, "in"};
    Param<int> gain{"gain", 10};
    Func scaled{"scaled"};
    Func out{"out"};
};

TEST_F(KeptStage, IsComputedOnceForEachSet) {
    EXPECT_THAT(result(), ElementsAre(10, 20));
    given(1) = 7;
    in.set(Buffer<int>(2).fill(1));
    EXPECT_THAT(result(), ElementsAre(11, 21));
    weights.set(given);
    EXPECT_THAT(result(), ElementsAre(11, 71));
}

TEST_F(KeptStage, FollowsParametersRegionsAndShapes) {
    EXPECT_THAT(result(), ElementsAre(10, 20));
    gain.set(3);
    EXPECT_THAT(result(), ElementsAre(3, 6));
    EXPECT_THAT(result(3), ElementsAre(3, 6, 9));
    Buffer<int> moved(3);
    moved.set_min(1);
    out.realize(moved);
    EXPECT_THAT(elements(moved), ElementsAre(6, 9, 12));
    EXPECT_THAT(result(3), ElementsAre(3, 6, 9));
    given.set_min(-1);
    EXPECT_THAT(result(3), ElementsAre(6, 9, 12));
}

TEST_F(KeptStage, EndsWithThePromise) {
    result();
    weights.set_constant(false);
    EXPECT_FALSE(weights.is_constant());
    for (const int value : {5, 6}) {
        given(0) = value;
        EXPECT_THAT(result(), ElementsAre(10 * value, 20));
    }
}

TEST_F(KeptStage, NeverHoldsWhatDependsOnAnotherInput) {
    Func mixed("mixed");
    Func shifted("shifted");
    Func updated("updated");
    Func all("all");
    mixed(x) = scaled(x) + in(x);
    shifted(x) = weights(clamp(x + in(0), 0, 3));
    updated(x) = weights(x);
    updated(x) += in(x);
    all(x) = mixed(x) + (100 * shifted(x)) + (1000 * updated(x));
    for (Func stage : {mixed, shifted, updated}) stage.compute_root();
    EXPECT_THAT(elements<int>(all.realize({1})), ElementsAre(1110));
    zeros(0) = 1;
    EXPECT_THAT(elements<int>(all.realize({1})), ElementsAre(2211));
}

TEST_F(KeptStage, FeedsTuplesAndReductionsThatAreKeptToo) {
    const RDom r(0, 4);
    Func totals("totals");
    Func last("last");
    totals() = Tuple(0, 1);
    totals() = Tuple(totals()[0] + scaled(r), totals()[1] * weights(r));
    last(x) = totals()[0] + totals()[1] + in(x);
    totals.compute_root();
    EXPECT_THAT(elements<int>(last.realize({1})), ElementsAre(124));
    given(3) = 5;
    EXPECT_THAT(elements<int>(last.realize({1})), ElementsAre(124));
    gain.set(1);
    EXPECT_THAT(elements<int>(last.realize({1})), ElementsAre(41));
}

TEST_F(KeptStage, IsNotKeptWhenItFails) {
    Func checked("checked");
    Func last("last");
    checked(x) = require(weights(x) != 2, weights(x), "a two");
    last(x) = checked(x) + in(x);
    checked.compute_root();
    EXPECT_THROW(last.realize({3}), Error);
    EXPECT_THROW(last.realize({3}), Error);
    EXPECT_THAT(elements<int>(last.realize({1})), ElementsAre(1));
}

TEST_F(KeptStage, ACallableKnowsItsLastBuffer) {
    const Callable callable = compiled();
    EXPECT_EQ(call(callable, given), 20);
    given(1) = 7;
    EXPECT_EQ(call(callable, given), 20);
    EXPECT_EQ(call(callable, Buffer<int>(4).fill(3)), 30);
    EXPECT_EQ(call(callable, given), 70);
    given(1) = 8;
    weights.reset();
    EXPECT_EQ(call(callable, given), 80);
}

TEST_F(KeptStage, ANewBufferAtTheSameAddressIsNew) {
    const Callable callable = compiled();
    int memory[2] = {};
    for (int value = 1; value < 5; ++value) {
        memory[1] = value;
        EXPECT_EQ(call(callable, Buffer<int>(memory, 2)), 10 * value);
    }
    for (int value = 1; value < 5; ++value) {
        memory[1] = value;
        weights.set(Buffer<int>(memory, 2));
        EXPECT_THAT(result(), ElementsAre(0, 10 * value));
    }
    for (int value = 1; value < 5; ++value)
        EXPECT_EQ(call(callable, Buffer<int>(2).fill(value)), 10 * value);
}

TEST_F(KeptStage, ThreadsMayCallAtOnceWithTheSameOrOtherWeights) {
    const Callable callable = compiled();
    std::vector<std::jthread> callers(4);
    for (int i = 0; i < std::ssize(callers); ++i) {
        callers[i] = std::jthread([&, i] {
            const Buffer<int> own = i < 2 ? given : Buffer<int>(4).fill(i + 1);
            for (int round = 0; round < 3000; ++round) {
                ASSERT_EQ(call(callable, own), 10 * own(1));
                if (round % 100 == i) tw_scratch_trim();
            }
        });
    }
}

TEST_F(KeptStage, IsFreedWithItsCodeOrByATrim) {
    constexpr int size = 1 << 20;
    const Buffer<int> large(size);
    tw_scratch_trim();
    const int64_t before = tw_scratch_held();
    {
        Func last("last");
        last(x) = scaled(x) + 1;
        const Callable callable = last.compile_to_callable({weights, gain});
        for (const int factor : {1, 2, 3}) callable(large, factor, Buffer<int>(size));
        EXPECT_GE(tw_scratch_held(), before + (4 * size));
        EXPECT_LT(tw_scratch_held(), before + (8 * size));
        tw_scratch_trim();
        EXPECT_EQ(tw_scratch_held(), before);
        callable(large, 3, Buffer<int>(size));
    }
    EXPECT_EQ(tw_scratch_held(), before);
}

TEST_F(KeptStage, IsDeclaredInTheText) {
    EXPECT_THAT(out.to_text(), HasSubstr("constant input weights: i32["));
}

TEST(KeptCopy, OfPackedWeightsServesEveryBatchAndFollowsTheirShape) {
    ImageParam weights(Int(32), 2, "weights");
    ImageParam in(Int(32), 2, "in");
    const Var x("x");
    const Var y("y");
    const Var xo("xo");
    const Var xi("xi");
    const RDom k(0, weights.dim(1).extent());
    Func out("out");
    out(x, y) = 0;
    out(x, y) += weights(x, k) * in(k, y);
    out.update(0).split(x, xo, xi, 8).reorder(xi, k, y, xo).vectorize(xi).parallel(xo);
    out.update(0).pad(xi).pack(weights, k).hoist_root(weights);
    weights.set_constant();
    in.set(Buffer<int>(300, 9).fill([](int i, int j) { return i - j; }));
    for (const auto& [width, depth] : {std::pair(1003, 300), {1003, 7}, {5, 7}, {16, 0}}) {
        Buffer<int> given = Buffer<int>(width, depth).fill([](int i, int j) { return i ^ j; });
        weights.set(given);
        const std::vector<int> expected = elements<int>(out.interpret({width, 9}));
        EXPECT_EQ(elements<int>(out.realize({width, 9})), expected);
        given.fill(-1);
        for (const int batch : {9, 2}) {
            EXPECT_EQ(elements<int>(out.realize({width, batch})),
                      std::vector(expected.begin(), expected.begin() + (width * batch)));
        }
        weights.set(given);
        EXPECT_EQ(elements<int>(out.realize({width, 2})), elements<int>(out.interpret({width, 2})));
    }
}

}  // namespace
}  // namespace tilewright
