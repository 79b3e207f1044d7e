#include "program/validate.h"

#include <gmock/gmock.h>

#include <climits>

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
        {"both outputs", [](Program& p) { p.stages[1].is_output = true; }},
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
        {"only an input has a shape",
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
    Arguments arguments = {{&in}, {Scalar::of_float(Float(32), 1)}, &out};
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

TEST_F(CheckArguments, AcceptsHalvesAndChannelsOfOneImage) {
    EXPECT_EQ(refusal(1, 8, 4), "");
    EXPECT_EQ(refusal(1, -8, -4), "");
    EXPECT_EQ(refusal(3, 12, 2), "");
}

}  // namespace
}  // namespace tilewright::core
