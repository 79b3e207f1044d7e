// What definitions and directives mean, short of generating code.
#include <algorithm>
#include <cmath>
#include <sstream>

#include "frontend/api/helpers.h"
#include "text/text.h"

// As users write it: these must not make any call ambiguous.
using namespace std;
using namespace tilewright;
using namespace tilewright::ConciseCasts;
using testing::ElementsAre;
using testing::HasSubstr;

namespace {

template <typename T>
T value_of(const Expr& e) {
    const Func f;
    f() = e;
    return Buffer<T>(f.interpret())();
}

TEST(Language, BareNumbersAdaptAndExprsDoNot) {
    enum { three = 3 };
    const Var x;
    const Expr byte = u8(x);
    EXPECT_EQ((byte + 1).type(), UInt(8));
    EXPECT_EQ((size_t{2} * byte + three).type(), UInt(8));
    EXPECT_EQ((byte + Expr(1)).type(), Int(32));
    EXPECT_EQ((byte * 0.5).type(), Float(32));
    EXPECT_EQ(Expr(0.5).type(), Float(64));
    EXPECT_EQ(min(byte, 1).type(), UInt(8));
    EXPECT_EQ(max(1, byte).type(), UInt(8));
    EXPECT_EQ(max(byte, 1, byte).type(), UInt(8));
    EXPECT_EQ(select(x > 0, 1, x < 0, byte, 2).type(), UInt(8));
    EXPECT_EQ(value_of<double>(f64(1) * 0.1), 0.1);
}

TEST(Language, SharesNamesWithTheStandardLibrary) {
    const Expr two = 2;
    const Expr five = 5;
    const Param<int> seven(7);
    const Func nine;
    nine() = 9;
    EXPECT_EQ(value_of<int>(min(two, five)), 2);
    EXPECT_EQ(value_of<int>(max(two, five, 6)), 6);
    EXPECT_EQ(value_of<int>(min(five, five, seven, two)), 2);
    EXPECT_EQ(value_of<int>(max(seven, seven) + min(nine(), nine())), 16);
    EXPECT_EQ(value_of<int>(clamp(Expr(9), two, five)), 5);
    EXPECT_EQ(value_of<float>(sqrt(nine()) + fma(two, two, two) + pow(two, 3)), 17);
    EXPECT_EQ(sqrt(4.0) + min(1, 2) + abs(-1) + pow(2, 2) + clamp(9, 0, 1), 9);
}

TEST(Language, OperatorsKeepTheirOperandsInOrder) {
    const Expr a = -7;
    EXPECT_EQ(value_of<int>(a / 2), -4);
    EXPECT_EQ(value_of<int>(a % 3), 2);
    EXPECT_EQ(value_of<int>((1 - a) << 2 >> 1), 16);
    EXPECT_EQ(value_of<int>(((~a & 3) | 8) ^ 1), 11);
    EXPECT_TRUE(value_of<bool>((a < 0 && a <= -7 && 0 > a && a >= -7 && a != 0) || !(a == a)));
    Expr sum = 10;
    (((sum += 2) -= 4) *= 3) /= 2;
    EXPECT_EQ(value_of<int>(sum), 12);
    EXPECT_NEAR(value_of<float>(atan2(Expr(1), 2)), atan2(1, 2), 1e-6);
}

TEST(Language, SaturatingCastsStopAtTheEnds) {
    EXPECT_EQ(value_of<uint8_t>(u8_sat(Expr(300))), 255);
    EXPECT_EQ(value_of<uint8_t>(u8_sat(i8(-3))), 0);
    EXPECT_EQ(value_of<int16_t>(i16_sat(u64(1) << 63)), 32767);
    EXPECT_EQ(value_of<float>(saturating_cast<float>(-1e300)), numeric_limits<float>::lowest());
    EXPECT_TRUE(isnan(value_of<float>(saturating_cast<float>(f64(NAN)))));
}

TEST(Language, ErrorsNameTheUsersLine) {
    const Var x("x");
    const Var y("y");
    const ImageParam in(UInt(8), 2, "in");
    Func f("f");
    EXPECT_ERROR_HERE(in(x, y) + 256, "256 does not fit u8");
    EXPECT_ERROR_HERE(256 + in(x, y), "256 does not fit u8");
    EXPECT_ERROR_HERE(min(x > 0, y > 0), "is bool");
    EXPECT_ERROR_HERE(min(in(x, y), -1), "does not fit");
    EXPECT_ERROR_HERE(select(x, 1, 2), "not bool");
    EXPECT_ERROR_HERE(cast(Float(8), x), "f8 is not");
    EXPECT_ERROR_HERE(x + Expr(), "undefined Expr");
    EXPECT_ERROR_HERE(in(x), "`in` has 2 dimensions");
    EXPECT_ERROR_HERE(in(x, 0.5F), "is f32");
    EXPECT_ERROR_HERE(in.channels(), "no dimension 2");
    EXPECT_ERROR_HERE(f(x) = f(x - 1) + 1, "cycle");
    EXPECT_ERROR_HERE(f(x) = y, "uses the Var `y`");
    EXPECT_ERROR_HERE(f(x, x) = 0, "twice");
    EXPECT_ERROR_HERE(f(x + 1) = 0, "not a Var");
    EXPECT_ERROR_HERE(f.realize({1}), "is undefined");
    f(x) = x;
    EXPECT_ERROR_HERE(f(x) = 1.5f, "this update gives it f32");
    EXPECT_ERROR_HERE(f.set_estimate(y, 0, 8), "not an axis");
    EXPECT_ERROR_HERE(f.set_estimate(x, 0, in.width()), "constant");
    EXPECT_ERROR_HERE(f.set_estimates({{0, 1}, {0, 1}}), "for 2");
    EXPECT_ERROR_HERE(f.vectorize(x, 2.5), "is f32");
    EXPECT_ERROR_HERE(f.vectorize(x, y), "depends on a Var");
    EXPECT_ERROR_HERE(f.unroll(x, f(0)), "element of an array");
    EXPECT_ERROR_HERE(BoundaryConditions::repeat_edge(f), "no bounds");
    EXPECT_ERROR_HERE(BoundaryConditions::constant_exterior(in, -1), "fit u8");
}

TEST(Language, BoundariesTakeEachKindOfSource) {
    using namespace BoundaryConditions;
    const Var x;
    const Var y;
    Buffer<int> data(3);
    data.fill([](int i) { return i + 1; }).set_min(2);
    ImageParam in(Int(32), 1);
    in.set(data);
    const Func ramp;
    ramp(x, y) = x + 10 * y;
    const auto run = [](const Func& f, const vector<int>& sizes = {7}) {
        return elements<int>(f.interpret(sizes));
    };
    EXPECT_THAT(run(repeat_edge(in)), ElementsAre(1, 1, 1, 2, 3, 3, 3));
    EXPECT_THAT(run(constant_exterior(data, 9)), ElementsAre(9, 9, 1, 2, 3, 9, 9));
    EXPECT_THAT(run(repeat_image(in, {{2, 2}})), ElementsAre(1, 2, 1, 2, 1, 2, 1));
    EXPECT_THAT(run(mirror_image(Func(in), {{in.left(), in.width()}})),
                ElementsAre(2, 1, 1, 2, 3, 3, 2));
    EXPECT_THAT(run(mirror_interior(Func(data), {{2, 3}})), ElementsAre(3, 2, 1, 2, 3, 2, 1));
    EXPECT_THAT(run(repeat_edge(ramp, {{Expr(), Expr()}, {1, 1}}), {2, 2}),
                ElementsAre(10, 11, 10, 11));
}

/// Its parts are unnamed or share names, and all but the result go out of scope.
Func anonymous_pipeline() {
    const Var x;
    const Var y;
    const Var inner;
    const Var c("c");
    ImageParam in(Float(32), 2);
    in.set(Buffer<float>(9, 4).fill(1));
    const Param<float> gain("c", 2);
    const Param<float> bias("x", 3);
    Func first;
    const Func second("twin");
    Func third("twin");
    first(x, y) = in(x, y) * gain;
    second(x, c) = first(x, c) + bias;
    third(x, y) = second(x, y) + second(x + 1, y);
    third.split(y, y, inner, 2);
    first.compute_at(third, inner);
    return third;
}

TEST(Language, NamesDependOnThePipelineAlone) {
    const Func f = anonymous_pipeline();
    EXPECT_EQ(Buffer<float>(f.interpret({8, 4}))(7, 3), 10);
    const string text = f.to_text();
    EXPECT_EQ(anonymous_pipeline().to_text(), text);
    EXPECT_THAT(text, HasSubstr("f(x_2, y) = in(x_2, y) * c_2"));
    EXPECT_THAT(text, HasSubstr("twin(x_2, c) = f(x_2, c) + x"));
    EXPECT_THAT(text, HasSubstr("f.compute_at(twin_2, yi)"));
    const core::Source parsed = core::parse_text(text, "f.tw");
    EXPECT_EQ(core::print_text(parsed.program, parsed.directives), text);
}

TEST(Language, RecordsEveryDirective) {
    const Var x("x");
    const Var y("y");
    const Var xi("xi");
    const Var yi("yi");
    const ImageParam in(UInt(8), 2, "in");
    const Param<uint8_t> rows("rows");
    Func f("f");
    Func g("g");
    f.store_root().compute_at(g, y);
    f(x, y) = in(x, y);
    g(x, y) = f(x, y);
    f.reorder(y, x).unroll(y, 2).prefetch(in, x, 3).serial(x);
    g.tile(x, y, xi, yi, 16, rows, TailStrategy::GuardWithIf).vectorize(xi).parallel(y, 4);
    g.stream_stores();
    const string expected =
        "input in: u8[x, y]\nparam rows: u8\nf(x, y) = in(x, y)\noutput g(x, y) = f(x, y)\n"
        "schedule\n"
        "f.store_root().compute_at(g, y).reorder(y, x).unroll(y, 2).prefetch(in, x, 3).serial(x)\n"
        "g.split(x, x, xi, 16, GuardWithIf).split(y, y, yi, i32(rows), GuardWithIf)"
        ".reorder(xi, yi, x, y).vectorize(xi).parallel(y, 4).stream_stores()\n";
    const core::Source parsed = core::parse_text(expected, "g.tw");
    EXPECT_EQ(g.to_text(), core::print_text(parsed.program, parsed.directives));
}

TEST(Language, RefusesALevelOutsideThePipeline) {
    const Var x;
    Func f("f");
    const Func g("g");
    const Func h("h");
    f(x) = x;
    g(x) = f(x);
    h(x) = f(x);
    EXPECT_ERROR_HERE(f.compute_at(g, x); h.to_text(), "`g`, which is not part");
    EXPECT_THAT(f.to_text(), HasSubstr("f.compute_root()"));
}

TEST(Language, TakesLongChainsAndSums) {
    const Var x;
    Func chain;
    chain(x) = x;
    for (int i = 0; i < 20'000; ++i) {
        const Func next;
        next(x) = chain(x) + 1;
        chain = next;
    }
    EXPECT_THAT(chain.to_text(), HasSubstr("output f_20001(x) = f_20000(x) + 1"));
    EXPECT_THAT([&] { chain.realize({1}); }, testing::ThrowsMessage<CompileError>(HasSubstr(
                                                 "has 20001 stages, and the limit is 10000")));

    Expr sum = 0;
    for (int i = 1; i <= 2500; ++i) sum += Param<int>(i);
    EXPECT_EQ(value_of<int>(sum), 2500 * 2501 / 2);
    EXPECT_ERROR_HERE(for (int i = 0; i < 501; ++i) sum += 1, "3000 deep");
}

TEST(Language, TypesGiveTheirEnds) {
    EXPECT_EQ(value_of<int8_t>(Int(8).min()), -128);
    EXPECT_EQ(value_of<uint64_t>(UInt(64).max()), UINT64_MAX);
    EXPECT_TRUE(value_of<bool>(Bool().max()));
    EXPECT_EQ(value_of<float>(Float(32).min()), -INFINITY);
    EXPECT_EQ(value_of<double>(Float(64).max()), INFINITY);
    EXPECT_THROW(Int(7).max(), CompileError);
}

TEST(Language, ExprsAndTypesPrintWithTheUsersNames) {
    const ImageParam photo(UInt(8), 1, "photo");
    const Param<int> gain("gain");
    const Var x("x");
    const Func f("f");
    f(x) = photo(x);
    ostringstream out;
    out << f(x).type() << "; " << f(x + gain) << "; " << photo.width() << "; " << x << "; "
        << Expr();
    EXPECT_EQ(out.str(), "u8; f(x + gain); photo.extent(0); x; (undefined)");
}

}  // namespace
