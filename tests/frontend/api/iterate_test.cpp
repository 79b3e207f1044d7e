#include "frontend/api/helpers.h"

namespace tilewright {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Iterating : public testing::Test {
protected:
    Iterating() {
        in.set(Buffer<int>(3).fill([](const int* at) { return 1 + *at; }));
        step(x) = BoundaryConditions::repeat_edge(in)(x + 1) * 2;
    }

    const Var x{"x"};
    ImageParam in{Int(32), 1, "in"};
    Param<int> n{"n"};
    Func step{"step"};
};

TEST_F(Iterating, RepeatsAFuncOfAnImageParam) {
    for (const Func& last : {iterate(step, n), iterate(step, in, n), iterate(step, Func(in), n)}) {
        n.set(0);
        EXPECT_THAT(elements<int>(last.realize({3})), ElementsAre(1, 2, 3));
        n.set(2);
        EXPECT_THAT(elements<int>(last.realize({3})), ElementsAre(12, 12, 12));
    }
    EXPECT_THAT(elements<int>(step.realize({3})), ElementsAre(4, 6, 6));
}

TEST_F(Iterating, LetsACallableReadTheFirstStateToo) {
    const auto accumulate = [&](const Func& state) {
        return lambda(x, BoundaryConditions::constant_exterior(state, 0)(x - 1) + in(x));
    };
    Func padded = BoundaryConditions::repeat_edge(iterate(accumulate, in, in.width() - 1));
    EXPECT_THAT(elements<int>(padded.realize({4})), ElementsAre(1, 3, 6, 6));
}

TEST_F(Iterating, CarriesATuple) {
    Func start("start"), next("next");
    start(x) = Tuple(x, 1);
    next(x) = Tuple(start(x)[1], start(x)[0] + start(x)[1]);
    next.tile_time(3).autoschedule();
    Func last = iterate(next, start, 10, {{0, 2}});
    EXPECT_THAT(elements<int>(last.realize({2})[0]), ElementsAre(55, 89));
    EXPECT_THAT(last.to_text(), HasSubstr("iterate(next, start, 10, 0, 2)"));
}

TEST_F(Iterating, PrintsAScheduleThatNamesStagesWithoutFuncs) {
    Func last = iterate(step, n);
    in.set_estimates({{0, 100'000}});
    EXPECT_THAT(last.schedule_text(ScheduleLanguage::Cpp), HasSubstr("only .tw text can name"));
}

TEST_F(Iterating, RefusesWhatCannotBeRepeated) {
    const ImageParam other(Int(32), 1, "other");
    Func both = lambda(x, in(x) + other(x)), later = lambda(x, both(x) + 1);
    EXPECT_ERROR_HERE(iterate(both, n), "cannot tell the state");
    EXPECT_ERROR_HERE(iterate(step, other, n), "does not read `other`");
    EXPECT_ERROR_HERE(iterate(later, both, n), "needs the box");
    EXPECT_ERROR_HERE(iterate(step, in, x), "the number of steps");
    EXPECT_ERROR_HERE(iterate(step, in, 1.5F), "the number of steps");
    EXPECT_ERROR_HERE(iterate(Func(), in, n), "undefined");
    EXPECT_ERROR_HERE(iterate(step, n)(x) += 1, "cannot be updated");
    EXPECT_ERROR_HERE(iterate(lambda(x, in(x) * 0.5F), in, n).realize({3}), "give what it takes");
}

}  // namespace
}  // namespace tilewright
