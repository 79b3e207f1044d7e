#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "ir/walk.h"
#include "program/boundary.h"
#include "program/validate.h"
#include "support/error.h"
#include "text/syntax.h"
#include "text/text.h"

namespace tilewright::core {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

const std::string blur = R"(input photo: u8[x, y]
edge(x, y) = u16(repeat_edge(photo)(x, y))
across(x, y) = edge(x - 1, y) + edge(x, y) + edge(x + 1, y)
output blur(x, y) = u8((across(x, y - 1) + across(x, y) + across(x, y + 1)) / 9)

schedule
  blur.split(y, yo, yi, 64).parallel(yo).vectorize(x, 32)
  across.store_at(blur, yo).compute_at(blur, yi).vectorize(x, 16)
)";

Source parse(const std::string& text) {
    return parse_text(text, "t.tw");
}

std::string reprint(const std::string& text) {
    const Source source = parse(text);
    return print_text(source.program, source.directives);
}

/// The expression starts at line 4, column 1.
std::string program_of(const std::string& expression) {
    return "input a: u8[x, y]\nparam p: f32\noutput f(x, y) =\n" + expression;
}

Expr value(const std::string& expression) {
    return parse(program_of(expression)).program.outputs()[0]->value;
}

std::string error_of(const std::string& text) {
    try {
        parse(text);
    } catch (const CompileError& error) {
        return error.what();
    }
    return "no error";
}

std::string repeat(const std::string& text, size_t count) {
    std::string result;
    while (count-- > 0) result += text;
    return result;
}

std::string replace(std::string text, const std::string& from, const std::string& to) {
    for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
        text.replace(at, from.size(), to);
    }
    return text;
}

struct Refusal {
    std::string text;
    std::string place;
    std::string cause;
};

void expect_refused(const std::string& prefix, std::initializer_list<Refusal> refusals) {
    for (const auto& [text, place, cause] : refusals) {
        EXPECT_THAT(
            error_of(prefix + text),
            testing::AllOf(testing::StartsWith("t.tw" + place + ": error: "), HasSubstr(cause)))
            << text;
    }
}

TEST(Parse, BuildsStagesAndDirectivesWithTheirPlaces) {
    const auto [program, directives, autoschedule] = parse(blur);
    ASSERT_EQ(program.stages.size(), 3);
    EXPECT_EQ(program.inputs.at(0).where.to_string(), "t.tw:1:7");
    EXPECT_EQ(program.stages[1].type, UInt(16));
    EXPECT_EQ(program.outputs()[0]->type, UInt(8));
    EXPECT_EQ(program.outputs()[0]->where.to_string(), "t.tw:4:8");
    ASSERT_EQ(directives.size(), 6);
    EXPECT_EQ(std::get<Split>(directives[0].action),
              (Split{Symbol("y"), Symbol("yo"), Symbol("yi"), int_constant(Int(32), 64)}));
    EXPECT_EQ(directives[4].stage, Symbol("across"));
    EXPECT_EQ(std::get<ComputeAt>(directives[4].action).level,
              (Level{Symbol("blur"), Symbol("yi")}));
    EXPECT_EQ(directives[4].where.to_string(), "t.tw:8:29");
}

TEST(Parse, SpellingsOfOneExpressionAgree) {
    const std::pair<std::string, std::string> pairs[] = {
        {"x + y * 2 - x / 3 % 4", "(x + (y * 2)) - ((x / 3) % 4)"},
        {"x | y ^ x & y << 1 + x", "x | (y ^ (x & (y << (1 + x))))"},
        {"x < 1 || y >> 1 >= 2 && x < y != y < 3",
         "(x < 1) || (((y >> 1) >= 2) && ((x < y) != (y < 3)))"},
        {"-x * ~y", "(-x) * (~y)"},
        {"x +\n y\n - 1 # one\n\n * a(x,\n y,\n)", "x + y - 1 * a(x, y)"},
        {"let t = x + 1 in let u = t * t\n in u - t", "(x + 1) * (x + 1) - (x + 1)"},
        {"(let x = y in let x = x * 2 in x) + x", "y * 2 + x"},
        {"let k = 3 in a(x, y) * k", "a(x, y) * u8(3)"},
        {"f64(p) * 0.1 + 1e300 - 0.1f", "f64(p) * f64(0.1) + f64(1e300) - f64(f32(0.1))"},
        {"a.width() + a.height()", "a.extent(0) + a.extent(1)"},
        {"a.max(1)", "a.min(1) + a.extent(1) - 1"},
        {"repeat_edge(a)(x, y)", "repeat_edge(a, a.min(0), a.width(), a.min(1), a.height())(x, y)"},
        {"mirror_image(a, _, _, _, _)(x, u8(y))", "a(x, u8(y))"},
        {"constant_exterior(a, 7)(x, y)", "constant_exterior(a, u8(7))(x, y)"},
    };
    for (const auto& [text, same] : pairs) EXPECT_EQ(value(text), value(same)) << text;
}

TEST(Parse, BoundaryConditionsGetTheirBounds) {
    const Expr x = variable(Symbol("x"), Int(32));
    const Expr y = variable(Symbol("y"), Int(32));
    const auto read = [](std::vector<Expr> at) {
        return named(Op::Call, UInt(8), Symbol("a"), std::move(at));
    };
    const Span span{int_constant(Int(32), -2), int_constant(Int(32), 9)};
    EXPECT_EQ(value("constant_exterior(a, 7, _, _, -2, 9)(x, y)"),
              read_with_boundary(Boundary::constant_exterior, read, {x, y}, {std::nullopt, span},
                                 int_constant(UInt(8), 7)));
    EXPECT_EQ(value("mirror_interior(a, -2, 9, _, _)(y, x)"),
              read_with_boundary(Boundary::mirror_interior, read, {y, x}, {span, std::nullopt}));
}

TEST(Parse, NumbersAreExact) {
    const std::pair<std::string, Scalar> numbers[] = {
        {"0xFf", Scalar::of_int(Int(32), 255)},
        {"-2147483648", Scalar::of_int(Int(32), INT32_MIN)},
        {"2147483648", Scalar::of_int(Int(64), 2147483648)},
        {"u64(18446744073709551615)", {UInt(64), UINT64_MAX}},
        {"i64(-9223372036854775808)", Scalar::of_int(Int(64), INT64_MIN)},
        {"u8(-1)", {UInt(8), 255}},
        {"u8(300.5)", {UInt(8), 255}},
        {"i32(16777217.0)", {Int(32), 16777217}},
        {"bool(2)", {Bool(), 1}},
        {"false", {Bool(), 0}},
        {".5", Scalar::of_float(Float(32), 0.5)},
        {"2.", Scalar::of_float(Float(32), 2)},
        {"1e-3", Scalar::of_float(Float(32), 1e-3F)},
        {"1.5E+2f", Scalar::of_float(Float(32), 150)},
        {"1e-45", {Float(32), 1}},
        {"-0.0", {Float(32), 0x80000000}},
        {"-inf", {Float(32), 0xff800000}},
        {"nan", {Float(32), 0x7fc00000}},
        {"f64(-nan(0x5))", {Float(64), 0xfff0000000000005}},
        {"f64(-0.1)", Scalar::of_float(Float(64), -0.1)},
        {"f64(0.1f)", Scalar::of_float(Float(64), 0.1F)},
        {"f64(1e300)", Scalar::of_float(Float(64), 1e300)},
        // Rounding this to a double first would give 1.
        {"1.00000005960464477539062501", {Float(32), 0x3f800001}},
    };
    for (const auto& [text, scalar] : numbers) EXPECT_EQ(value(text), constant(scalar)) << text;
    EXPECT_EQ(value("u32(x) & 0xffffffff")[1], int_constant(UInt(32), 0xffffffff));
}

TEST(Parse, EstimatesAndDefaults) {
    const Program program = parse(R"(estimate gain = 0.1
        estimate in(y: -2..2559)
        input in: f32[x, y]
        input scalar: f32[]
        param gain: f64 = -3
        param on: bool = true
        param n: u8
        output f(x) = in(x, x) * scalar()
        estimate f(x: 0..-1))")
                                .program;
    EXPECT_THAT(program.inputs[0].estimates,
                testing::ElementsAre(std::nullopt, Estimate{-2, 2562}));
    EXPECT_EQ(program.inputs[1].rank(), 0);
    EXPECT_EQ(program.outputs()[0]->estimates[0], (Estimate{0, 0}));
    EXPECT_EQ(program.parameters[0].estimate, Scalar::of_float(Float(64), 0.1));
    EXPECT_EQ(program.parameters[0].default_value, Scalar::of_float(Float(64), -3));
    EXPECT_EQ(program.parameters[1].default_value, (Scalar{Bool(), 1}));
    EXPECT_EQ(program.parameters[2].default_value, std::nullopt);
}

TEST(Parse, EveryDirective) {
    const Source source = parse(R"(input a: u8[x, y]
        param n: u8
        g(x, y) = a(x, y)
        output f(x, y) = g(x, y)
        schedule
          f.tile(x, y, xo, yo, xi, yi, 8, 4, GuardWithIf)
          g.compute_root().store_root().tile(x, y, u, v, n, a.width() / 2)
          f.unroll(yi).parallel(yo, 16, RoundUp)
           # A chain goes on over lines.
           .serial(xo).stream_stores()
           .prefetch(a, yi, 2).prefetch(g, yi))");
    EXPECT_EQ(
        print_directives(source.directives),
        "  f.split(x, xo, xi, 8, GuardWithIf).split(y, yo, yi, 4, GuardWithIf)"
        ".reorder(xi, yi, xo, yo).unroll(yi).parallel(yo, 16, RoundUp).serial(xo)"
        ".stream_stores().prefetch(a, yi, 2).prefetch(g, yi, 1)\n"
        "  g.compute_root().store_root().split(x, x, u, i32(n)).split(y, y, v, a.extent(0) / 2)"
        ".reorder(u, v, x, y)\n");
}

const std::string declarations = "input a: u8[x, y]\nparam n: i32\n";

/// The lines that follow `declarations`, parsed and printed again.
std::string printed(const std::string& lines) {
    return reprint(declarations + lines).substr(declarations.size());
}

TEST(Parse, AnUpdateRunsOverTheDomainThatItUses) {
    EXPECT_EQ(printed(R"(output h(i) = u8(0)
        h(a(r.x, r.y)) += 1
        h(i) *= 2 for s
        h(s) = h(s - 1)
          where weight(s) > 0
        rdom r(a) where r.x < r.y
        rdom s(1, n)
        weight(x) = x)"),
              "weight(x) = x\n"
              "output h(i) = u8(0)\n"
              "h(i32(a(r.x, r.y))) += u8(1) for r.x(a.min(0), a.extent(0)), "
              "r.y(a.min(1), a.extent(1)) where r.x < r.y\n"
              "h(i) *= u8(2) for s.x(1, n)\n"
              "h(s.x) = h(s.x - 1) for s.x(1, n) where 0 < weight(s.x)\n");
    EXPECT_EQ(printed("output f() = f64(0)\nf() -= 0.1"),
              "output f() = f64(0.0)\nf() -= f64(0.1)\n");
}

TEST(Parse, InlineReductionsNestAndTakeTheirFreeVariables) {
    EXPECT_EQ(printed(R"(rdom r(0, 3) where r < keep(y)
        rdom s(0, n)
        output f(x, y) = sum(r, product(s, r + s + x, "inner"))
        keep(y) = y)"),
              "keep(y) = y\n"
              "inner(x, `r.x`) = 1\n"
              "inner(x, r.x) *= r.x + s.x + x for s.x(0, n)\n"
              "f_sum(x, y) = 0\n"
              "f_sum(x, y) += inner(x, r.x) for r.x(0, 3) where r.x < keep(y)\n"
              "output f(x, y) = f_sum(x, y)\n");
    EXPECT_THAT(printed("rdom r(a)\noutput f() = argmax(a(r.x, r.y))[1] + argmax(r.x)[0]"),
                testing::EndsWith("output f() = f_argmax()[1] + f_argmax_2()[0]\n"));
}

TEST(Parse, TuplesAreChosenAndBoundedByComponent) {
    const std::string pair = "p(x) = {x, a(x, 0)}\noutput f(x) = ";
    EXPECT_EQ(printed(pair + "let t = p(x) in select(x < 0, t, {1, 2})"),
              printed(pair + "{select(x < 0, p(x)[0], 1), select(x < 0, p(x)[1], u8(2))}"));
    EXPECT_EQ(printed(pair + "repeat_edge(p, 0, 4)(x)[1]"),
              printed(pair + "p(clamp(x, 0, 0 + 4 - 1))[1]"));
    EXPECT_EQ(printed(pair + "p(x)\nf(x) += {1, 2}"),
              printed(pair + "p(x)\nf(x) = {f(x)[0] + 1, f(x)[1] + 2}"));
}

TEST(Parse, OutputsKeepTheOrderOfTheFile) {
    const Program program = parse("output c(x) = a(x)\na(x) = x\nb(x) = x\noutput b, a").program;
    EXPECT_THAT(program.outputs(), testing::ElementsAre(testing::Field(&Stage::name, Symbol("c")),
                                                        testing::Field(&Stage::name, Symbol("b")),
                                                        testing::Field(&Stage::name, Symbol("a"))));
}

TEST(Parse, EachRandomCallHasAStreamOfItsOwn) {
    EXPECT_EQ(value("random_int() - random_int(y)"), value("random_int(_, 0) - random_int(y, 1)"));
}

TEST(Parse, AChainGoesOnWithTheBranchOrTheStageThatItAdds) {
    const Source source = parse(declarations + R"(rdom r(0, n)
        g(x) = a(x, 0)
        output f(x) = 0
        f(x) += i32(g(r))
        schedule
          g.compute_at(part.update(), u)
          f.specialize(n > 1).unroll(x, 2, TailStrategy::Predicate)
          f.specialize(n > 1).never_partition(x)
          part = f.update().split(r, ro, ri, 2).rfactor({{ro, u}}).compute_root()
          a.in(g).compute_root()
          a.in(g).always_partition_all())");
    EXPECT_EQ(print_directives(source.directives),
              "  g.compute_at(part.update(0), u)\n"
              "  f.specialize(1 < n).unroll(x, 2, Predicate).partition(x, Never)\n"
              "  part = f.update(0).split(r.x, ro, ri, 2).rfactor(ro, u)\n"
              "  part.compute_root()\n"
              "  a_in_g = a.in(g)\n"
              "  a_in_g.compute_root().partition(Always)\n");
    EXPECT_EQ(source.directives[2].branch.size(), 1);
    EXPECT_EQ(source.directives[4].definition, 1);
}

TEST(Parse, TheWordsOfUpdatesAreNamesToo) {
    const Program program = parse(R"(f(x) = 0
        f(x) += 1
        for(x) = f(x)
        for(x) += 1
        where(x) = for(x)
        require(x) = where(x)
        rdom(x) = require(x)
        constrain(sum) = rdom(sum)
        sum(x) = constrain(x)
        require (1 < 2) && true
        output print(x) = sum(x))")
                                .program;
    EXPECT_EQ(program.stages.size(), 8);
    EXPECT_EQ(program.requirements.size(), 1);
}

TEST(Parse, UsersNamesHideBuiltinsAndKeywordsAreContextual) {
    const Program program = parse(R"(input input: i32[x]
        param inf: i32
        param let: i32
        schedule(x) = input(x)
        estimate(in) = let t = let in in + t
        sqrt(x) = schedule(x) + estimate(x)
        `abs`(x) = x
        output output(x) = sqrt(inf) + `abs`(x) + i32(abs(x))
        schedule
          schedule.compute_root())")
                                .program;
    const Expr result = program.outputs()[0]->value;
    EXPECT_EQ(find_all(result, Op::Call).size(), 2);
    EXPECT_EQ(find_all(result, Op::Abs).size(), 1);
    EXPECT_TRUE(uses(result, Symbol("inf")));
}

TEST(Parse, StagesComeInAnyOrder) {
    constexpr int count = max_stages - 1;
    std::string text = "output f0(x) = f1(x)\n";
    for (int i = 1; i < count; ++i) text += fmt::format("f{}(x) = f{}(x)\n", i, i + 1);
    const Program program = parse(text + fmt::format("f{}(x) = u8(x)", count)).program;
    EXPECT_EQ(program.stages.back().name, Symbol("f0"));
    EXPECT_EQ(program.outputs()[0]->type, UInt(8));
    EXPECT_THAT(error_of(text + fmt::format("f{}(x) = f1(x)", count)),
                HasSubstr("f12 -> ... -> f1\n"));
}

TEST(Parse, FilesReadAsTheyAreSaved) {
    const std::string clean = reprint(blur);
    for (const std::string& text :
         {replace(blur, "\n", "\r\n"), replace(blur, "\n", "\r"), replace(blur, " ", "\t"),
          replace(blur, "\n", "  \n\t\n"), replace(blur, "\n", " # größe − “3×3” \xe9\n"),
          "\uFEFF" + blur, blur.substr(0, blur.size() - 1)}) {
        EXPECT_EQ(reprint(text), clean) << text;
    }
    expect_refused("\uFEFF# é\r\n\r\n", {{"`é`(x) = 1 $", ":3:12", "unexpected `$`"}});
}

TEST(Refuse, BadCharacters) {
    expect_refused("", {{std::string("\xff\xfei\0n\0", 6), "", "UTF-16"}});
    expect_refused(program_of(""), {
                                       {"x − 1", ":4:3", "typographic minus"},
                                       {"x\u00A0+ 1", ":4:2", "no-break space"},
                                       {"“a”(x, y)", ":4:1", "typographic quotation mark"},
                                       {"größe", ":4:3", "non-ASCII"},
                                       {"x \x01", ":4:3", "control character"},
                                       {"x // half", ":4:3", "a comment starts with `#`"},
                                       {"x < 1 ? 1 : 2", ":4:7", "select("},
                                       {"`a b\n`", ":4:1", "no closing backtick"},
                                       {"`a\\x4`", ":4:3", "unknown escape"},
                                       {"``", ":4:1", "cannot be empty"},
                                   });
}

TEST(Refuse, BadExpressions) {
    expect_refused(program_of(""),
                   {
                       {"x +\n\n", ":4:4", "expected an expression, found the end of the file"},
                       {"x y", ":4:3", "expected the end of the line, found `y`"},
                       {"(x + 1\ng(x) = 2", ":5:1", "the `(` at 4:1 is still open"},
                       {"a(x y)", ":4:5", "expected `,` or `)`, found `y`"},
                       {"a[x, y]", ":4:2", "round brackets"},
                       {"0 < x < 9", ":4:7", "do not chain"},
                       {"let t = 1 t", ":4:11", "expected `in`"},
                       {"(let t = 1 in t) + t", ":4:20", "`t` is undefined"},
                       {"let t = z in 1", ":4:9", "the choices are: p, x, y"},
                       {"2x", ":4:1", "`2x` is not a number"},
                       {"0x", ":4:1", "`0x` is not a number"},
                       {"1e", ":4:1", "`1e` is not a number"},
                       {"010", ":4:1", "leading zero"},
                       {"18446744073709551616", ":4:1", "does not fit 64 bits"},
                       {"-9223372036854775809", ":4:1", "does not fit 64 bits"},
                       {"1e39", ":4:1", "outside the range of f32"},
                       {"nan(0x800000)", ":4:1", "does not fit f32"},
                       {"a(x, y) + 300", ":4:9", "300"},
                       {"a(x)", ":4:1", "`a`"},
                       {"a + 1", ":4:1", "needs coordinates"},
                       {"p(x)", ":4:1", "`p` is a parameter"},
                       {"u8(x, y)", ":4:1", "takes 1 argument, not 2"},
                       {"reinterpret(u8, p)", ":4:1", "reinterpret"},
                       {"reinterpret(p, p)", ":4:13", "takes a type first"},
                       {"a.channels()", ":4:3", "no dimension 2"},
                       {"a.extent(x)", ":4:10", "constant integer"},
                       {"a.widht()", ":4:3", "did you mean `width`?"},
                       {"g.width()\ng(x) = x", ":4:1", "`g` is a stage, but this needs an input"},
                       {"repeat_edge(a)", ":4:1", "needs coordinates"},
                       {"repeat_edges(a)(x, y)", ":4:1", "did you mean `repeat_edge`?"},
                       {"repeat_edge(a(x, y))(x, y)", ":4:21", "the name of an input or stage"},
                       {"repeat_edge(g)(x)\ng(x) = x", ":4:1", "needs 2 bounds for `g`, not 0"},
                       {"repeat_edge(a, 0, _, 0, 1)(x, y)", ":4:16", "both the min and the extent"},
                       {"repeat_edge(a, 0, p, 0, 1)(x, y)", ":4:19", "an extent is f32"},
                       {"constant_exterior(a)(x, y)", ":4:1", "needs the value outside"},
                       {"constant_exterior(a, -1)(x, y)", ":4:22", "-1 does not fit u8"},
                       {"constant_exterior(a, p)(x, y)", ":4:22", "must be u8"},
                   });
}

TEST(Refuse, BadStatements) {
    expect_refused(
        "",
        {
            {"# nothing\n", "", "no output"},
            {"inptu a: u8[x]", ":1:1", "did you mean `input`?"},
            {"constant a: u8[x]", ":1:10", "constant input weights"},
            {"input a: float[x]", ":1:10", "the choices are: bool, u8"},
            {"input a: u8(x)", ":1:12", "expected `[`, found `(`"},
            {"f = 1", ":1:3", "f(x, y) = ..."},
            {"f(x + 1) = 1", ":1:5", "expected `,` or `)`"},
            {"param n: u8 = 256", ":1:15", "256 does not fit u8"},
            {"param n: i32 = 1.5", ":1:16", "1.5 does not fit i32"},
            {"param n: i32 = 1 + 2", ":1:16", "plain number"},
            {"f(x) = 1\noutput f(x) = 2", ":2:8", "`f` is already a stage, at t.tw:1:1"},
            {"blur(x) = 1\noutput f(x) = blurr(x)", ":2:15", "did you mean `blur`?"},
            {"`blur`(x) = 1\noutput f(x) = blur(x)", ":2:15", "with the backticks"},
            {"output f(x) = g(x)\ng(x) = h(x)\nh(x) = g(x)", ":3:8", "`g` is cyclic: g -> h -> g"},
            {"output abs(x) = abs(x)", ":1:17", "hides the built-in function"},
        });
    expect_refused("output f(x) = x\n",
                   {
                       {"f.parallel(x)", ":2:1", "must follow the line `schedule`"},
                       {"estimate f(y: 0..1)", ":2:12", "`f` has no axis `y`"},
                       {"estimate f(x: 9..1)", ":2:15", "runs backwards"},
                       {"estimate f(x: 0..2147483647)", ":2:15", "does not fit i32"},
                       {"estimate f(x: 0..1, x: 0..2)", ":2:21", "already has an estimate"},
                       {"estimate f = 1", ":2:10", "needs a parameter"},
                   });
}

TEST(Refuse, BadUpdatesTuplesAndAssertions) {
    expect_refused(
        "input a: u8[x]\nrdom r(0, 2, 0, 2)\nrdom s(0, 2)\noutput f(x) = a(x)\n",
        {
            {"g(a(s)) += 1", ":5:9", "no value to update yet"},
            {"g(x) = s", ":5:1", "first definition of `g` cannot run over `s`"},
            {"f(x) %= 2", ":5:6", "expected `=`, `+=`"},
            {"f(x) = 0.5", ":5:1", "has the type u8"},
            {"f(x, 0) = 1", ":5:1", "updated with 2 coordinates"},
            {"f(r) = 1", ":5:3", "name one, as in r.x"},
            {"f(r.z) = 1", ":5:3", "did you mean `r.x`?"},
            {"f(r.x + s) = 1", ":5:1", "uses both `r` and `s`"},
            {"f(s) = 1 for k(0, 2)", ":5:1", "a domain of its own"},
            {"f(0) = 1 for s.x(0, 2)", ":5:14", "already a variable of `s`"},
            {"f(k) = 1 for k(2)", ":5:14", "a min and an extent"},
            {"f(k) = 1 for k(0, a(0))", ":5:19", "cannot read an array"},
            {"f(x) = 1 for q", ":5:14", "expected a reduction domain"},
            {"f(s) = 1 where s", ":5:16", "is i32, not bool"},
            {"f(x) = g(x)\ng(x) = f(x)", ":6:8", "`f` is cyclic: f -> g -> f"},
            {"rdom t(0)", ":5:6", "a min and an extent for each dimension"},
            {"rdom t(0, t)", ":5:11", "cannot use `t`, which is a domain too"},
            {"rdom t(0, u)\nrdom u(0, 2)", ":5:11", "cannot use `u`, which is a domain too"},
            {"rdom t(0, s)", ":5:11", "cannot use `s.x`"},
            {"rdom t(0, 1, 0, 1, 0, 1, 0, 1, 0, 1)", ":5:6", "at most 4 dimensions"},
            {"rdom t(0, 2) where sum(t) > 0\ng() = sum(t)", ":5:20", "a stage of its own"},
            {"g(x) = sum(x)", ":5:8", "nothing to reduce over"},
            {"g(x) = sum(s, \"f\")", ":5:15", "is not free"},
            {"g(x) = {x, x} + 1", ":5:8", "a tuple of 2 values"},
            {"g(x) = {x, x}[2]", ":5:14", "from 0 to 1"},
            {"g(x) = {}", ":5:8", "at least one"},
            {"g(x) = select(true, {1, 2}, {1, 2, 3})", ":5:21", "another has 3"},
            {"g(x) = \"a\"", ":5:8", "backticks"},
            {"g(x) = print(x, \"{} {}\", x)", ":5:17", "each of the 1 values"},
            {"g(x) = print(x, \"a)", ":5:17", "no closing quotation mark"},
            {"g(x) = require(x > 0, x, x)", ":5:26", "a message in quotes"},
            {"g(x) = undef(x)", ":5:14", "takes a type first"},
            {"require a(0) > 0", ":5:14", "cannot read an array"},
            {"constrain a.max(0) = 1", ":5:13", "min, extent, stride"},
            {"constrain a.min(1) = 1", ":5:13", "no dimension 1"},
            {"constrain f.min(0) = 1\nconstrain f.min(0) = 2", ":6:13", "already constrained"},
            {"output f", ":5:8", "already an output"},
        });
}

TEST(Refuse, BadDirectives) {
    expect_refused(
        "input a: i32[x]\noutput f(x) = x\nschedule\n",
        {
            {"g.parallel(x)", ":4:1", "`g` is undefined: expected a stage\n  the choices are: f"},
            {"a.parallel(x)", ":4:1", "`a` is an input"},
            {"g(x) = 1", ":4:2", "above it"},
            {"f.vectorise(x)", ":4:3", "did you mean `vectorize`?"},
            {"f.split(x, xo, xi)", ":4:3", "too few arguments\n  write split(loop, outer, inner"},
            {"f.compute_root(x)", ":4:3", "too many arguments"},
            {"f.unroll(4)", ":4:10", "expected the name of a loop"},
            {"f.unroll(x, 1.5)", ":4:13", "does not fit i32"},
            {"f.unroll(x, a(0))", ":4:13", "cannot read an array"},
            {"f.unroll(x, x)", ":4:13", "`x` is undefined"},
            {"f.unroll(x, 2, Guard)", ":4:16", "GuardWithIf"},
            {"f.compute_at(g, x)", ":4:14", "`g` is undefined"},
            {"f.store_in(stack)", ":4:12", "did you mean `Stack`?"},
            {"f.update(-1)", ":4:10", "does not fit"},
            {"f.specialize(1)", ":4:14", "not bool"},
            {"f.specialize_fail(oops)", ":4:19", "a message in quotes"},
            {"f.compute_at(f.width(), x)", ":4:16", "`stage.update(i)`"},
            {"f.bound(x, 0, 1)", ":4:3", "above `schedule`"},
            {"w = f.compute_root()", ":4:1", "adds no stage"},
            {"f = a.in()", ":4:1", "the name `f` is taken"},
            {"w.compute_root()\nw = a.in()", ":4:1", "has not been added yet"},
            {"f.prefetch(b, x)", ":4:12", "expected an input or a stage"},
            {"f.pad()", ":4:3", "too few arguments\n  write pad(loop, ...[, value])"},
            {"f.pad(0)", ":4:7", "expected the name of a loop"},
            {"f.pad(x, 0, x)", ":4:3", "too many arguments"},
            {"f.pad(x, a(0))", ":4:12", "the value of a pad must be a constant"},
            {"f.pack(x, a)", ":4:8", "expected an input or a stage"},
            {"f.pack(a, x, x)", ":4:14", "expected a plain number"},
            {"f.hoist(a, x)", ":4:12", "expected a stage"},
        });
}

TEST(Refuse, TextPastTheLimits) {
    EXPECT_EQ(value(repeat("(", max_nesting) + "x" + repeat(")", max_nesting)), value("x"));
    for (const char* opening : {"(", "-", "abs(", "let t = ", "1 + let t = 1 in "}) {
        EXPECT_THAT(error_of(program_of(repeat(opening, 100000))),
                    HasSubstr("nested more than 256"));
    }
    std::string stages;
    for (int i = 0; i < 20000; ++i) stages += fmt::format("s{}(x) = x\n", i);
    EXPECT_THAT(error_of(stages), HasSubstr(":10001:1: error: `s10000` is stage 10001"));
    EXPECT_EQ(value("x" + repeat("+y", max_definition_depth - 1))->depth, max_definition_depth);
    expect_refused(
        "",
        {
            {program_of("x" + repeat("+y", 100000)), ":4:6000", "more than 3000 operations deep"},
            {program_of(repeat("let x = x + 1 in\n", 9000) + "x"), ":3003:11", "operations deep"},
            {program_of("min(" + repeat("x,", 100000) + ")"), ":4:1", "at most 3000 arguments"},
            {"input a: u8[" + repeat("x,", 17) + "]", ":1:45", "at most 16 dimensions"},
        });
    std::string longest = blur;
    longest.resize(max_text_bytes, '#');
    EXPECT_EQ(parse(longest).program.stages.size(), 3);
    EXPECT_THAT(error_of(longest + '#'), HasSubstr("limit of 8 MiB"));
}

TEST(Refuse, EveryTruncationWithAnErrorOrNotAtAll) {
    const std::string text = replace(blur, "edge(x + 1, y)", "(let `t\\x41` = .5e1f in u16(`tA`))");
    for (size_t size = 0; size <= text.size(); ++size) {
        EXPECT_THAT(error_of(text.substr(0, size)),
                    testing::AnyOf("no error", testing::StartsWith("t.tw:")));
    }
}

TEST(ParseFile, ReadsAFileAndNamesWhatItCannot) {
    const std::string path = testing::TempDir() + fmt::format("tilewright-{}.tw", getpid());
    std::ofstream(path) << blur;
    EXPECT_EQ(parse_file(path).program.outputs()[0]->where.file, path);
    std::filesystem::remove(path);
    EXPECT_THAT([&] { parse_file(path); }, ThrowsMessage<RuntimeError>(HasSubstr("No such file")));
    EXPECT_THAT([] { parse_file(testing::TempDir()); },
                ThrowsMessage<RuntimeError>(HasSubstr("Is a directory")));
}

TEST(Manual, ItsProgramsParse) {
    for (const char* name : {"autoscheduling.md", "iterate.md", "language.md", "scheduling.md",
                             "tensors.md", "updates.md"}) {
        std::ifstream page(std::string(TILEWRIGHT_SOURCE_DIR "/docs/") + name);
        int programs = 0;
        for (std::string line; std::getline(page, line);) {
            if (line != "```tw") continue;
            std::string text;
            while (std::getline(page, line) && line != "```") text += line + '\n';
            EXPECT_EQ(error_of(text), "no error") << text;
            ++programs;
        }
        EXPECT_GT(programs, 0) << name;
    }
}

}  // namespace
}  // namespace tilewright::core
