#include "program/validate.h"

#include <gmock/gmock.h>

#include <climits>

#include "support_text.h"

namespace tilewright::core {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

const Symbol x("x");

Expr call(const std::string& name, Type type = Int(32)) {
    return named(Op::Call, type, Symbol(name), {variable(x, Int(32))});
}

Stage stage(const std::string& name, const Expr& value, bool is_output = false) {
    return {{Symbol(name), Int(32), {x}, {std::nullopt}, {name + ".tw", 1}}, value, is_output};
}

/// out(x) = mid(x), mid(x) = in(x), and an unused parameter.
Program sample() {
    return {{{Symbol("in"), Int(32), {x}, {std::nullopt}, {"in.tw", 1}}},
            {{Symbol("gain"), Float(32), std::nullopt, std::nullopt, {"gain.tw", 1}}},
            {stage("out", call("mid"), true), stage("mid", call("in"))}};
}

/// Each of many stages reads the next, and the last reads `end`.
Program chain(const std::string& end) {
    constexpr int length = 50'000;
    Program program = sample();
    program.stages.clear();
    for (int i = 0; i < length; ++i) {
        const std::string next = i + 1 < length ? "s" + std::to_string(i + 1) : end;
        program.stages.push_back(stage("s" + std::to_string(i), call(next), i == 0));
    }
    return program;
}

TEST(Validate, PutsProducersFirstAndKeepsTheRestInOrder) {
    Program program = sample();
    program.stages.insert(program.stages.begin(), stage("z", call("in")));
    program.stages.push_back(stage("a", call("in")));
    std::string order;
    for (const Stage& sorted : validate(program).stages) order += sorted.name.str() + " ";
    EXPECT_EQ(order, "z mid out a ");
}

TEST(Validate, TakesLongChains) {
    EXPECT_EQ(validate(chain("in")).stages.back().name.str(), "s0");
    EXPECT_THAT([] { validate(chain("s1")); },
                ThrowsMessage<CompileError>(HasSubstr("s20 -> (49979 more) -> s1")));
}

TEST(Validate, RefusesBadPrograms) {
    const std::pair<const char*, void (*)(Program&)> cases[] = {
        {"no output", [](Program& p) { p.stages[0].is_output = false; }},
        {"component 1 of `in`",
         [](Program& p) {
             p.stages[1].value = element(Int(32), Symbol("in"), 1, {variable(x, Int(32))});
         }},
        {"uses a tuple as one value",
         [](Program& p) {
             p.stages[1].value = make(Op::Not, Int(32), {tuple({call("in"), call("in")})});
         }},
        {"neither an input nor an output",
         [](Program& p) {
             p.stages[1].constraints = {{Op::InputMin, 0, int_constant(Int(32), 0), {}}};
         }},
        {"is given twice",
         [](Program& p) {
             p.inputs[0].constraints.assign(2, {Op::InputMin, 0, int_constant(Int(32), 0), {}});
         }},
        {"a constraint on dimension 1",
         [](Program& p) {
             p.inputs[0].constraints = {{Op::InputMin, 1, int_constant(Int(32), 0), {}}};
         }},
        {"the bound on `x` of `mid` reads `in`",
         [](Program& p) { p.stages[1].bounds[0] = {call("in"), call("in"), {}}; }},
        {"`in` is defined twice", [](Program& p) { p.stages[1].name = Symbol("in"); }},
        {"axis `x` twice", [](Program& p) { p.stages[0].axes.push_back(x); }},
        {"name of a parameter", [](Program& p) { p.parameters[0].name = x; }},
        {"the limit is 16", [](Program& p) { p.inputs[0].axes.resize(17); }},
        {"extent -1", [](Program& p) { p.stages[0].estimates[0] = {0, -1}; }},
        {"has no definition", [](Program& p) { p.stages[1].value = {}; }},
        {"but its value is i32", [](Program& p) { p.stages[0].type = UInt(8); }},
        {"mid.tw:1: error: `mid` reads `gone`",
         [](Program& p) { p.stages[1].value = call("gone"); }},
        {"out -> mid -> out", [](Program& p) { p.stages[1].value = call("out"); }},
        {"cycle mid -> mid", [](Program& p) { p.stages[1].value = call("mid"); }},
        {"but it holds u8", [](Program& p) { p.inputs[0].type = UInt(8); }},
        {"it has 2 dimensions", [](Program& p) { p.inputs[0].axes.emplace_back("y"); }},
        {"uses `x`, which is neither", [](Program& p) { p.stages[0].axes[0] = Symbol("y"); }},
        {"but it is f32",
         [](Program& p) { p.stages[0].value = variable(Symbol("gain"), Int(32)); }},
        {"only an input or an output has a shape",
         [](Program& p) { p.stages[0].value = input_shape(Op::InputMin, Symbol("mid"), 0); }},
        {"dimension 1 of `in`",
         [](Program& p) { p.stages[0].value = input_shape(Op::InputMin, Symbol("in"), 1); }},
        {"the limit is 3000",
         [](Program& p) {
             Expr& e = p.stages[0].value;
             while (e->depth <= max_definition_depth) e = make(Op::Not, Int(32), {e});
         }},
    };
    for (const auto& [cause, damage] : cases) {
        Program program = sample();
        damage(program);
        EXPECT_THAT([&] { validate(program); }, ThrowsMessage<CompileError>(HasSubstr(cause)));
    }
}

TEST(Validate, NumbersOutputsThatReadEachOther) {
    Program program = sample();
    program.stages[1].is_output = true;
    program.stages[1].value = input_shape(Op::InputStride, Symbol("out"), 0);
    const Program valid = validate(program);
    EXPECT_EQ(valid.stages[0].name.str(), "mid");
    EXPECT_EQ(valid.stages[0].output_position, 1);
    EXPECT_EQ(valid.stages[1].output_position, 0);
}

TEST(Validate, RefusesBadUpdates) {
    const std::pair<const char*, std::vector<std::string>> cases[] = {
        {"f(x + 1, y) = 1", {"`f.update(0)` uses `x`, but coordinate 0", "reduction variable"}},
        {"f(y, x) = 1", {"coordinate 0 of its left-hand side is `y`"}},
        {"f(x, 0) = y", {"uses `y`"}},
        {"f(x, 0) = 1 for r(0, 3) where r < y", {"uses `y`"}},
        {"f(x, y) = f(x, y - 1)", {"reads `f` at `y - 1`", "reduction variable"}},
        {"f(x, f(0, 0)) = 1", {"reads `f` at `0`"}},
        {"f(x, r) = 1 for r(0, print(2))", {"uses `require` or `print`"}},
    };
    const std::string start = "input a: i32[x]\noutput f(x, y) = 0\n";
    for (const auto& [update, parts] : cases) {
        EXPECT_THAT([&] { parse_text(start + update, "test.tw"); }, is_refused_at(3, parts))
            << update;
    }
    Program program = parse_text(start + "f(x, r) = 1 for r(0, 2)", "test.tw").program;
    const std::pair<Expr, const char*> extents[] = {
        {variable(x, Int(32)), "uses `x`"},
        {element(Int(32), Symbol("a"), 0, {int_constant(Int(32), 0)}), "reads `a`"},
        {named(Op::Math, Int(32), Symbol("random_int"), {int_constant(Int(32), 0)}),
         "uses `random_int`"},
        {int_constant(UInt(8), 1), "is u8, not i32"},
    };
    for (const auto& [extent, cause] : extents) {
        program.stages[0].updates[0].domain[0].extent = extent;
        EXPECT_THAT([&] { validate(program); },
                    is_refused_at(3, {"the extent of `r` in `f.update(0)`", cause}));
    }
}

/// Two 4 x 4 views of i32 memory, one after the other until a test moves them.
class CheckArguments : public testing::Test {
protected:
    CheckArguments() {
        program.inputs[0].axes.emplace_back("y");
        program.stages[0].axes.emplace_back("y");
    }

    tw_buffer view(int offset, tw_dimension* shape) {
        return {0,     nullptr, reinterpret_cast<uint8_t*>(memory + offset), 0, {0, 32, 1}, 2,
                shape, nullptr};
    }

    /// The message, or nothing.
    std::string refusal() const {
        try {
            check_arguments(program, arguments);
            return "";
        } catch (const RuntimeError& error) {
            return error.what();
        }
    }

    /// Gives both views these strides, and starts the output `offset` elements after the input.
    std::string refusal(int x_stride, int y_stride, int offset) {
        in_shape[0].stride = out_shape[0].stride = x_stride;
        in_shape[1].stride = out_shape[1].stride = y_stride;
        in = view(32, in_shape);
        out = view(32 + offset, out_shape);
        return refusal();
    }

    int32_t memory[128] = {};
    tw_dimension in_shape[2] = {{0, 4, 1, 0}, {0, 4, 4, 0}};
    tw_dimension out_shape[2] = {{0, 4, 1, 0}, {0, 4, 4, 0}};
    tw_buffer in = view(0, in_shape);
    tw_buffer out = view(16, out_shape);
    Program program = sample();
    Arguments arguments = {{&in}, {Scalar::of_float(Float(32), 1)}, {&out}};
};

TEST_F(CheckArguments, RefusesWhatIsMissingOrMismatched) {
    EXPECT_EQ(refusal(), "");
    out.host = nullptr;
    EXPECT_THAT(refusal(), HasSubstr("`out` is not allocated"));
    arguments.parameters[0].type = Int(32);
    EXPECT_THAT(refusal(), HasSubstr("`gain` is f32, but its value is i32"));
    arguments.parameters.clear();
    EXPECT_THAT(refusal(), HasSubstr("no value was given for `gain`"));
    in_shape[1].min = INT_MAX - 3;
    EXPECT_THAT(refusal(), HasSubstr("must fit i32"));
    in.dimensions = 1;
    EXPECT_THAT(refusal(), HasSubstr("has 2 dimensions, but its buffer has 1"));
    in.type = {1, 8, 1};
    EXPECT_EQ(refusal(), "in.tw:1: error: `in` holds i32, but its buffer holds u8");
    arguments.inputs.clear();
    EXPECT_THAT(refusal(), HasSubstr("no buffer was given for `in`"));
}

TEST_F(CheckArguments, AcceptsEmptyBuffersAndBroadcastInputs) {
    in_shape[1].stride = 0;
    EXPECT_EQ(refusal(), "");
    in.host = out.host = nullptr;
    in_shape[0].extent = out_shape[1].extent = 0;
    EXPECT_EQ(refusal(), "");
}

TEST_F(CheckArguments, RefusesOverlap) {
    EXPECT_THAT(refusal(1, 4, 0), HasSubstr("input `in` overlap"));
    EXPECT_THAT(refusal(1, 4, 15), HasSubstr("input `in` overlap"));
    EXPECT_THAT(refusal(1, -4, -15), HasSubstr("input `in` overlap"));
    EXPECT_THAT(refusal(1, 8, 3), HasSubstr("input `in` overlap"));
    EXPECT_THAT(refusal(1, 8, 5), HasSubstr("input `in` overlap"));
    EXPECT_THAT(refusal(1, 3, 40), HasSubstr("its elements overlap"));
    EXPECT_THAT(refusal(0, 4, 40), HasSubstr("its elements overlap"));
}

TEST_F(CheckArguments, TakesOneBufferForEachComponent) {
    tw_dimension shape[2] = {{0, 4, 1, 0}, {0, 4, 4, 0}};
    tw_buffer second = view(32, shape);
    arguments.outputs.push_back(&second);
    EXPECT_THAT(refusal(), HasSubstr("2 output buffers were given, but the program fills 1"));
    program.stages[0].value = tuple({call("mid"), call("mid")});
    EXPECT_EQ(refusal(), "");
    second = view(31, shape);
    EXPECT_THAT(refusal(), HasSubstr("`out[0]` and the output `out[1]` overlap"));
    second = view(0, shape);
    EXPECT_THAT(refusal(), HasSubstr("`out[1]` and the input `in` overlap"));
    shape[1].min = 1;
    EXPECT_THAT(refusal(), HasSubstr("need the same coordinates"));
    arguments.outputs.pop_back();
    EXPECT_THAT(refusal(), HasSubstr("no buffer was given for `out[1]`"));
}

TEST_F(CheckArguments, AcceptsHalvesAndChannelsOfOneImage) {
    EXPECT_EQ(refusal(1, 8, 4), "");
    EXPECT_EQ(refusal(1, -8, -4), "");
    EXPECT_EQ(refusal(3, 12, 2), "");
}

}  // namespace
}  // namespace tilewright::core
