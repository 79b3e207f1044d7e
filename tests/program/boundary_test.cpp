#include "program/boundary.h"

#include <gtest/gtest.h>

#include "ir/walk.h"

namespace tilewright::core {
namespace {

Expr i32(int value) {
    return int_constant(Int(32), value);
}

int evaluate(const Expr& e) {
    if (is_const(e)) return static_cast<int>(e->value().as_int());
    std::vector<Scalar> operands;
    for (const Expr& arg : e->args) operands.push_back(Scalar::of_int(arg->type, evaluate(arg)));
    return static_cast<int>(apply(e->op, e->type, operands).as_int());
}

/// Coordinates -9 to 3 of an array that holds a, b, c, ... from -4 on.
std::string extended(Boundary boundary, int extent) {
    const auto read = [](const std::vector<Expr>& at) {
        return make(Op::Add, Int(32), {at[0], i32('a' + 4)});
    };
    std::string text;
    for (int x = -9; x <= 3; ++x) {
        text += static_cast<char>(evaluate(
            read_with_boundary(boundary, read, {i32(x)}, {Span{i32(-4), i32(extent)}}, i32('.'))));
    }
    return text;
}

TEST(Boundary, ExtendsThreeElements) {
    EXPECT_EQ(extended(Boundary::repeat_edge, 3), "aaaaaabcccccc");
    EXPECT_EQ(extended(Boundary::constant_exterior, 3), ".....abc.....");
    EXPECT_EQ(extended(Boundary::repeat_image, 3), "bcabcabcabcab");
    EXPECT_EQ(extended(Boundary::mirror_image, 3), "bccbaabccbaab");
    EXPECT_EQ(extended(Boundary::mirror_interior, 3), "babcbabcbabcb");
}

TEST(Boundary, ExtendsOneElement) {
    EXPECT_EQ(extended(Boundary::constant_exterior, 1), ".....a.......");
    for (const Boundary boundary : {Boundary::repeat_edge, Boundary::repeat_image,
                                    Boundary::mirror_image, Boundary::mirror_interior}) {
        EXPECT_EQ(extended(boundary, 1), "aaaaaaaaaaaaa");
    }
}

TEST(Boundary, MirrorsWhereTwiceTheExtentWouldWrap) {
    constexpr int extent = 1'500'000'000;
    const auto at = [](Boundary boundary, int x) {
        return evaluate(
            read_with_boundary(boundary, [](const std::vector<Expr>& inside) { return inside[0]; },
                               {i32(x)}, {Span{i32(0), i32(extent)}}));
    };
    EXPECT_EQ(at(Boundary::mirror_image, -2), 1);
    EXPECT_EQ(at(Boundary::mirror_interior, extent), extent - 2);
}

TEST(Boundary, AVisibleReachChangesNoCoordinate) {
    for (const Boundary boundary :
         {Boundary::repeat_image, Boundary::mirror_image, Boundary::mirror_interior}) {
        for (const auto& [min, extent] : {std::pair(0, 1),
                                          {0, 2},
                                          {-4, 3},
                                          {5, 7},
                                          {-9, 1'000'000'000},
                                          {9, 1'500'000'000},
                                          {0, INT32_MAX}}) {
            std::vector<int> places = {INT32_MIN,        INT32_MIN + 1, -extent,
                                       min + extent - 1, min + extent,  INT32_MAX};
            for (int x = -20; x <= 20; ++x) places.push_back(x);
            for (const int x : places) {
                const Expr clamped = read_with_boundary(
                    boundary, [](const std::vector<Expr>& inside) { return inside[0]; }, {i32(x)},
                    {Span{i32(min), i32(extent)}});
                const Expr& wrapped = clamped[0][0];
                ASSERT_NE(with_visible_reach(wrapped), wrapped);
                ASSERT_EQ(evaluate(with_visible_reach(wrapped)), evaluate(wrapped))
                    << x << " in " << extent;
            }
        }
    }
}

TEST(Boundary, ShowsItsBordersAndPassesOtherDimensionsThrough) {
    const Expr x = variable(Symbol("x"), Int(32));
    const Expr c = variable(Symbol("c"), Int(32));
    const auto read = [](std::vector<Expr> at) {
        return named(Op::Call, Int(32), Symbol("in"), std::move(at));
    };
    const auto build = [&](Boundary boundary) {
        return read_with_boundary(boundary, read, {x, c}, {Span{i32(0), i32(8)}, std::nullopt},
                                  i32(0));
    };
    const Expr edge = build(Boundary::repeat_edge);
    EXPECT_EQ(to_string(edge), "in(max(min(x, 0 + 8 - 1), 0), c)");
    EXPECT_EQ(build(Boundary::constant_exterior)[2], make(Op::Likely, Int(32), {edge}));
    EXPECT_EQ(find_all(build(Boundary::mirror_image), Op::Likely).at(0)[0], x);
}

}  // namespace
}  // namespace tilewright::core
