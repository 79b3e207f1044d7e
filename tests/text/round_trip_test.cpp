#include <gmock/gmock.h>

#include <random>
#include <set>

#include "ir/walk.h"
#include "program/typing.h"
#include "program/validate.h"
#include "support/error.h"
#include "text/spelling.h"
#include "text/text.h"

namespace tilewright::core {
namespace {

const Expr x = variable(Symbol("x"), Int(32));

template <typename T>
void expect_same(const std::vector<T>& a, const std::vector<T>& b);

void expect_same(const ShapeConstraint& a, const ShapeConstraint& b) {
    EXPECT_TRUE(a.field == b.field && a.dimension == b.dimension && a.value == b.value);
}

void expect_same(const ReductionAxis& a, const ReductionAxis& b) {
    EXPECT_TRUE(a.name == b.name && a.min == b.min && a.extent == b.extent) << a.name.str();
}

void expect_same(const Update& a, const Update& b) {
    EXPECT_TRUE(a.expressions() == b.expressions());
    expect_same(a.domain, b.domain);
}

void expect_same(const Array& a, const Array& b) {
    EXPECT_TRUE(std::tie(a.name, a.type, a.axes, a.estimates, a.is_constant) ==
                std::tie(b.name, b.type, b.axes, b.estimates, b.is_constant))
        << a.name.str();
    expect_same(a.constraints, b.constraints);
}

void expect_same(const Stage& a, const Stage& b) {
    expect_same(static_cast<const Array&>(a), b);
    EXPECT_TRUE(a.value == b.value && a.is_output == b.is_output) << a.name.str();
    expect_same(a.updates, b.updates);
}

void expect_same(const Parameter& a, const Parameter& b) {
    EXPECT_TRUE(std::tie(a.name, a.type, a.default_value, a.estimate) ==
                std::tie(b.name, b.type, b.default_value, b.estimate))
        << a.name.str();
}

void expect_same(const Directive& a, const Directive& b) {
    EXPECT_TRUE(a.stage == b.stage && a.action == b.action && a.definition == b.definition &&
                a.branch == b.branch)
        << a.stage.str();
}

template <typename T>
void expect_same(const std::vector<T>& a, const std::vector<T>& b) {
    ASSERT_EQ(a.size(), b.size());
    for (size_t i = 0; i < a.size(); ++i) expect_same(a[i], b[i]);
}

/// Returns the text.
std::string round_trip(const Program& program, const Directives& directives = {}) {
    std::string text = print_text(validate(program), directives);
    SCOPED_TRACE(text.substr(0, 4000));
    const Source back = parse_text(text, "printed.tw");
    expect_same(program.inputs, back.program.inputs);
    expect_same(program.parameters, back.program.parameters);
    expect_same(program.stages, back.program.stages);
    EXPECT_TRUE(program.requirements == back.program.requirements);
    expect_same(directives, back.directives);
    EXPECT_EQ(print_text(back.program, back.directives), text);
    return text;
}

Array array(const std::string& name, Type type, const std::string& axis = "x") {
    return {Symbol(name), type, {Symbol(axis)}, {std::nullopt}, {}};
}

Program program_of(const Expr& value, Program program = {}) {
    program.stages.push_back({array("f", value->type), value, true});
    return program;
}

Expr operate(std::string_view sign, const Expr& a, const Expr& b) {
    return binary_operator(sign, {a}, {b}, {});
}

TEST(Print, GivesBackWellWrittenText) {
    const std::string text = R"(input a: u8[x, y]
constant input s: f64[]
param gain: f32 = 1.5
param n: u64
brackets(x, y) = (x + y) * x - (y - x) - x / (y * 2) + (x << 1 & y)
logic(x, y) = !(x < y) && (x == 0 || y <= -1) && (x == y) == true
signs(x) = -x * ~(x + 1) - -3 + i32(-gain * -(gain + 1.0))
bound signs(x: 0..7)
clamped(x) = a(clamp(x, a.min(0), a.extent(0) - 1), 0) + 1
typed(x) = select(x < 0, u8(1), 2) * 255
wide() = s() * 0.1 + f64(n & 18446744073709551615) + select(n < 1, f64(0.1), f64(1.0))
bits() = reinterpret(u32, gain)
output shared(x) =
  let t1 = a(x - 1, x - 1) / 2 in
  t1 * t1

estimate a(y: -1..98)
estimate n = 7
estimate shared(x: 0..1535)

schedule
  shared.split(x, xo, xi, 64, ShiftInwards).parallel(xo).vectorize(xi, 32)
  typed.store_at(shared, xo).compute_at(shared, xi)
)";
    const Source source = parse_text(text, "t.tw");
    EXPECT_EQ(round_trip(source.program, source.directives), text);
}

TEST(Print, GivesBackUpdatesAssertionsAndEveryDirective) {
    const std::string text = R"(input a: f16[x, y]
constrain a.stride(0) = _
constrain a.min(1) = pair.min(0)
param n: i32
param soft: bf16 = 1.5
require 0 < n, "n is {} \"{{\x0a", n
g(x, y) = print_when(x < 0, a(x, y) * f16(0.5), "at {}", a.stride(1))
noise(x) = print(strict_float(random_float(_, 7) * random_float(x, 8)), "")
output_(x) = require(x != n, popcount(x), "x is {}", x)
pair(x) = {undef(u8), 1.5}
pair(x) = {u8(1), pair(x)[1] + f32(g(r.x, k))} for r.x(0, n), k(-1, 3) where k < r.x, n != 2
constrain pair.extent(0) = 16
f(x, y) = f32(g(x, y)) + pair(x)[1]
f(x, 0) /= noise(x)
step(x, y) = a(y, x)
last(x, y) = iterate(step, a, n)
output f, pair, last

schedule
  g.rename(x, u).partition(u, Never).partition(Auto).specialize(n == 1).specialize(n < 9)
  g.specialize(n == 1).compute_at(f.pure(), x).fuse(u, y, t).specialize_fail("no \\")
  g.hoist_storage(w, __outermost).hoist_storage_root().store_at(f.update(0), x).compute_inline()
  w = f.in()
  f.store_in(Register).reorder_storage(y, x)
  noise.fold_storage(x, 2).align_storage(x, n).bound_storage(x, 4).bound_extent(x, 4)
  c = g.align_bounds(x, 4).align_bounds(y, 4, 1).align_extent(x, 2).clone_in(f, pair)
  pair.update(0).atomic().atomic(true).allow_race_conditions().skew().prefetch(c, k, r.x, n + 1)
  pair.stream_stores().hexagon()
  step.tile_time(3)
  part = pair.update(0).specialize(n < 0).rfactor(r.x, u, k, v)
  part.compute_with(f, x).compute_with(f.update(0), x, AlignEnd)
  part.update(0).compute_with(w, y, {x, NoAlign}, {_, AlignStart})
  pair.update(0).pad(k).pad(r.x, `inf`, -1).pad(k, -inf).pad(k, inf).pad(k, nan).pad(k, true)
  f.pad(x, -9223372036854775808).pad(x, 18446744073709551615).pad(x, f64(0.1)).pad(x, u8(7))
  pair.update(0).specialize(n < 0).pack(a, k).pack(c, r.x, 1, 0).hoist(a, f.update(0), x)
  w.pad(x, -0.0).hoist(f, f, y).hoist_root(f)
)";
    Source source = parse_text(text, "t.tw");
    std::set<size_t> kinds;
    for (const Directive& directive : source.directives) kinds.insert(directive.action.index());
    // The other four are in the test above and in `Parse.EveryDirective`.
    EXPECT_EQ(kinds.size(), std::variant_size_v<Action> - 4);
    EXPECT_EQ(round_trip(source.program, source.directives), text);
}

TEST(RoundTrip, SharedPartsArePrintedOnce) {
    Expr t = x;
    for (int level = 0; level < 60; ++level) t = operate("+", t, t);
    EXPECT_LT(round_trip(program_of(t)).size(), 60 * 30);
}

TEST(RoundTrip, DeepExpressions) {
    Expr left = x;
    Expr right = x;
    for (int term = 1; term < 2500; ++term) {
        left = operate("+", left, int_constant(Int(32), term));
        right = term % 2 == 0 ? operate("-", x, right) : unary_operator("~", {right}, {});
    }
    round_trip(program_of(left));
    round_trip(program_of(right));
}

TEST(RoundTrip, AnyStringIsAName) {
    for (const std::string name :
         {"two words", "`",           "\\x41",       "a\r\nb\t\x7f", "\"#", "größe−", "\xff",
          "1st",       "r.x",         "_",           "in",           "let", "input",  "output",
          "schedule",  "estimate",    "param",       "min",          "u8",  "inf",    "nan",
          "true",      "repeat_edge", "reinterpret", "t1",           "for", "where",  "require",
          "sum",       "undef",       "update",      "Auto"}) {
        const Symbol symbol(name);
        const auto uses_builtins = [](const Expr& e) {
            const Expr shared = make(Op::Min, Int(32), {operate("*", e, e), e});
            const Expr real = operate("+", convert(Float(32), convert(UInt(8), shared, {}), {}),
                                      float_constant(Float(32), INFINITY));
            return operate("+", convert(Int(32), real, {}), shared);
        };
        const Expr own = variable(symbol, Int(32));
        const Expr call = uses_builtins(named(Op::Call, Int(32), symbol, {x}));

        Array input = array(name, Int(32), name);
        input.estimates[0] = Estimate{INT32_MIN, INT32_MAX};
        round_trip(
            program_of(operate("+", call, input_shape(Op::InputMin, symbol, 0)), {{input}, {}, {}}),
            {{Symbol("f"), PrefetchAhead{symbol, symbol, 3}}});

        const Scalar one = Scalar::of_int(Int(32), 1);
        round_trip(program_of(uses_builtins(own), {{}, {{symbol, Int(32), one, one, {}}}, {}}),
                   {{Symbol("f"),
                     Split{symbol, symbol, symbol, uses_builtins(own), TailStrategy::RoundUp}}});

        round_trip(program_of(call, {{}, {}, {{input, uses_builtins(own), false}}}),
                   {{symbol, Reorder{{symbol}}}, {Symbol("f"), StoreAt{{symbol, symbol}}}});
    }
}

/// Applies random operations to the results of earlier ones, and keeps those that are well typed.
class RandomProgram {
public:
    explicit RandomProgram(uint64_t seed) : random_(seed) {
        for (const auto& [word, type] : type_words) {
            program_.inputs.push_back(array(fmt::format("in_{}", word), type));
            program_.parameters.push_back(
                {Symbol(fmt::format("p_{}", word)), type, scalar(type), scalar(type), {}});
            pool_.push_back(variable(program_.parameters.back().name, type));
        }
    }

    Program build() {
        while (program_.stages.size() < 60) {
            try {
                const Expr e = operation();
                pool_.push_back(e);
                program_.stages.push_back(
                    {array(fmt::format("s{}", pool_.size()), e->type), e, false});
            } catch (const CompileError&) {
                continue;
            }
        }
        return program_of(x, program_);
    }

private:
    template <typename Items>
    const auto& pick(const Items& items) {
        return items[random_() % std::size(items)];
    }

    Scalar scalar(Type type) {
        constexpr double reals[] = {0.0,    -0.0, 0.1,      0.1F,      -1.5, 1e-45,
                                    5e-324, 1e16, INFINITY, -INFINITY, NAN};
        constexpr uint64_t patterns[] = {
            0, 1, 0x7f800001, 0xfff00000ffc00002, UINT64_MAX, 0x8000000000000000, 0x80008080};
        if (type.is_float() && random_() % 2 == 0) return Scalar::of_float(type, pick(reals));
        const uint64_t bits = random_() % 2 == 0 ? pick(patterns) : random_();
        return type.is_bool() ? Scalar{type, bits % 2} : Scalar::load(type, &bits);
    }

    Typed operand() {
        if (random_() % 4 != 0) return {pick(pool_)};
        return {constant(scalar(pick(type_words).meaning))};
    }

    Expr operation() {
        constexpr std::string_view signs[] = {"-", "!", "~"};
        constexpr std::string_view builtins[] = {"min",
                                                 "max",
                                                 "clamp",
                                                 "select",
                                                 "abs",
                                                 "likely",
                                                 "fma",
                                                 "sqrt",
                                                 "floor",
                                                 "ceil",
                                                 "round",
                                                 "trunc",
                                                 "pow",
                                                 "atan2",
                                                 "exp",
                                                 "popcount",
                                                 "count_leading_zeros",
                                                 "count_trailing_zeros",
                                                 "strict_float"};
        const Typed operands[] = {operand(), operand(), operand()};
        const Array& input = pick(program_.inputs);
        const Expr& first = operands[0].expr;
        switch (random_() % 12) {
        case 0: return unary_operator(pick(signs), operands[0], {});
        case 1: return convert(input.type, first, {});
        case 2: return read_array(input.name, input.type, 1, {operands, 1}, {});
        case 3: return input_shape(pick(shape_words).meaning, input.name, 0);
        case 4:
            return input.type.bits() == first->type.bits()
                       ? make(Op::Reinterpret, input.type, {first})
                       : first;
        case 5:
        case 6:
        case 7:
        case 8: {
            const size_t count = 1 + (random_() % 3);
            return call_builtin(pick(builtins), {operands, count}, {});
        }
        default: return binary_operator(pick(precedences).text, operands[0], operands[1], {});
        }
    }

    std::mt19937_64 random_;
    Program program_;
    std::vector<Expr> pool_ = {x};
};

TEST(RoundTrip, RandomProgramsOfEveryTypeAndOperation) {
    std::set<Op> seen;
    for (uint64_t seed = 0; seed < 200 && !HasFailure(); ++seed) {
        SCOPED_TRACE(seed);
        const Program program = RandomProgram(seed).build();
        round_trip(program);
        for (const Stage& stage : program.stages) {
            for_each_node(stage.value, [&](const Expr& e) { seen.insert(e->op); });
        }
    }
    // `operation` makes no `undef`, which the tests of `Print` cover.
    seen.insert(Op::Undef);
    EXPECT_EQ(seen.size(), static_cast<size_t>(Op::Math) + 1);
}

}  // namespace
}  // namespace tilewright::core
