// Updates, tuples, domains, messages, directives and the buffers that a pipeline is given.
#include <sstream>

#include "frontend/api/helpers.h"
#include "frontend/api/state.h"
#include "halide/HalideBuffer.h"
#include "text/text.h"

namespace tilewright {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

class Api : public testing::Test {
protected:
    /// The first elements of a Func of one dimension.
    template <typename T = int>
    static std::vector<T> first(const Func& func, int count, int component = 0) {
        return elements<T>(func.interpret({count})[component]);
    }

    /// The directives, after checking that the text reads back.
    static std::string directives(const Pipeline& pipeline) {
        return core::print_directives(core::parse_text(pipeline.to_text(), "test.tw").directives);
    }

    Var x{"x"}, y{"y"}, u{"u"}, xo{"xo"}, xi{"xi"};
    Func f{"f"}, g{"g"}, h{"h"};
    RDom r{0, 4, "r"};
    ImageParam in{Int(32), 1, "in"};
};

TEST_F(Api, CompoundAssignmentsStartAnUndefinedFunc) {
    f(x) -= r;
    g(x) *= r + 1;
    h(r) += Tuple(r, 0.5F);
    EXPECT_THAT(first(f, 1), ElementsAre(-6));
    EXPECT_THAT(first(g, 1), ElementsAre(24));
    EXPECT_THAT(first(h, 5), ElementsAre(0, 1, 2, 3, 0));
    EXPECT_THAT(first<float>(h, 1, 1), ElementsAre(0.5F));
    Func narrow(UInt(8), 1, "narrow");
    narrow(x) += 200;
    narrow(x) += 100;
    EXPECT_THAT(first<uint8_t>(narrow, 1), ElementsAre(44));
}

TEST_F(Api, OneComponentIsUpdatedAlone) {
    f(x) = {x, 0, 10};
    f(x)[1] += r;
    f(0)[2] = f(0)[1];
    EXPECT_THAT(first(f, 2, 0), ElementsAre(0, 1));
    EXPECT_THAT(first(f, 2, 1), ElementsAre(6, 6));
    EXPECT_THAT(first(f, 2, 2), ElementsAre(6, 10));
}

TEST_F(Api, TuplesAreChosenByComponent) {
    f(x) = {x, -x};
    g(x) = select(x == 0, {7, 8}, x == 1, f(x), {0, 0});
    h(x) = select(Tuple(x > 0, x > 1), f(x), mux(x, {{1, 2}, {3, 4}}));
    EXPECT_THAT(first(g, 3, 1), ElementsAre(8, -1, 0));
    EXPECT_THAT(first(h, 3, 0), ElementsAre(1, 1, 2));
    EXPECT_THAT(first(h, 3, 1), ElementsAre(2, 4, -2));
    const Tuple zero(0, 0);
    Func chain, one = lambda(x, x);
    chain(x) = select(x == 0, zero, x == 1, Tuple(1, 1), x == 2, Tuple(f(x)), zero);
    EXPECT_THAT(first(chain, 4, 1), ElementsAre(0, 1, -2, 0));
    EXPECT_EQ(evaluate<int>(select(one(1) > 0, one(2), one(3)) + mux(1, {one(4), one(5)})), 7);
    const Func padded = BoundaryConditions::constant_exterior(f, {5, 6}, {{0, 2}});
    EXPECT_THAT(first(padded, 3, 1), ElementsAre(0, -1, 6));
    EXPECT_TRUE(padded.args()[0].same_as(x));
}

TEST_F(Api, ReductionsNestAndCanBeNamed) {
    RDom inner(0, 4, "r");
    inner.where(inner <= x);
    f(x) = sum(r, r * product(inner, inner + r + 1, g), "outer");
    EXPECT_THAT(first(f, 2), ElementsAre(20, 90));
    EXPECT_EQ(g.dimensions(), 2);
    EXPECT_THAT(f.to_text(), HasSubstr("outer("));
    EXPECT_EQ(evaluate<uint8_t>(saturating_sum(r, cast<uint8_t>(100))), 255);
    int at = 0;
    float value = 0;
    evaluate(argmin(abs(r - 2.25F)), &at, &value);
    EXPECT_EQ(std::pair(at, value), std::pair(2, 0.25F));
}

TEST_F(Api, DefinitionsCanBeReadBack) {
    r.where(r != 2);
    f(x) = x;
    f(r + 1) = r * 10;
    g(x) = f.value();
    g(f.update_args()) = f.update_value() + f.rvars()[0].extent();
    EXPECT_EQ(f.rvars()[0].name(), "r$x");
    EXPECT_EQ(f.num_update_definitions(), 1);
    EXPECT_THAT(first(g, 5), ElementsAre(0, 4, 14, 3, 34));
    std::ostringstream text;
    text << f(r.x);
    EXPECT_EQ(text.str(), "f(r$x)");
}

TEST_F(Api, MistakesInDefinitionsNameTheLine) {
    const RDom other(0, 2, 0, 2);
    EXPECT_ERROR_HERE(f(x) = r, "uses the RDom `r`");
    EXPECT_ERROR_HERE(f(x) = in(_), "add `_`");
    EXPECT_ERROR_HERE(Func(UInt(8), 1, "typed")(x) = x, "must have the type u8");
    EXPECT_ERROR_HERE(Func(Int(32), 2, "flat")(x) = x, "must have 2 dimensions");
    f(x, y) = 0;
    EXPECT_ERROR_HERE(f(y, x) = 1, "own place");
    EXPECT_ERROR_HERE(f(x, 0) = y, "uses the Var `y`");
    EXPECT_ERROR_HERE(f(x, y) = f(x - 1, y), "at another `x`");
    EXPECT_ERROR_HERE(f(r, other.x) = 1, "two RDoms");
    EXPECT_ERROR_HERE(f(x, y) = Tuple(1, 2), "has 1 component");
    EXPECT_ERROR_HERE(f(x, y)[1], "no component 1");
    EXPECT_ERROR_HERE(f.update(), "no update 0");
    EXPECT_ERROR_HERE(RDom(0, x), "depends on a Var");
    EXPECT_ERROR_HERE(r.where(r), "must be a bool");
    EXPECT_ERROR_HERE(sum(x), "no RDom");
    EXPECT_ERROR_HERE(sum(r + other.x), "more than one RDom");
    g(x) = {f(x, x), 0};
    EXPECT_ERROR_HERE(f(x, y) += 1, "after another Func has read it");
    EXPECT_ERROR_HERE(g(x) + 1, "has 2 components");
    EXPECT_THAT([&] { return other + 1; },
                ThrowsMessage<CompileError>(HasSubstr("as one variable")));
    EXPECT_THAT([&] { return r.y + 1; }, ThrowsMessage<CompileError>(HasSubstr("no dimension 1")));
}

TEST_F(Api, NothingKeepsItselfAlive) {
    std::weak_ptr<const detail::Entity> func, input;
    {
        ImageParam a(Int(32), 1), b(Int(32), 1);
        a.dim(0).set_extent(b.width()).set_stride(a.width());
        b.dim(0).set_extent(a.width());
        Func total;
        total(x) = a(x) + b(x);
        RDom all(total.output_buffer());
        all.where(total(all) > 0);
        total(all) += total(0);
        total.in().specialize(a.width() > 1);
        a.in().split(_0, xo, xi, a.width());
        func = detail::Access::state(total);
        input = detail::Access::state(a);
    }
    EXPECT_TRUE(func.expired());
    EXPECT_TRUE(input.expired());
}

TEST_F(Api, Builtins) {
    EXPECT_EQ(evaluate<int>(popcount(Expr(7)) + count_trailing_zeros(Expr(8))), 6);
    EXPECT_EQ(evaluate<int>(div_round_to_zero(Expr(-7), 2)), -3);
    EXPECT_EQ(evaluate<int8_t>(extract_bits<int8_t>(Expr(0xff0), 4)), -1);
    EXPECT_EQ(evaluate<uint16_t>(concat_bits({Expr(uint8_t{1}), Expr(uint8_t{2})})), 0x201);
    EXPECT_EQ(float(evaluate<bfloat16_t>(ConciseCasts::bf16(257.0F))), 256);
    f(x) = {random_uint(), random_uint()};
    EXPECT_NE(first<uint32_t>(f, 4, 0), first<uint32_t>(f, 4, 1));
    g(x) = f(x)[1];
    EXPECT_EQ(elements<uint32_t>(g.realize({4})), first<uint32_t>(f, 4, 1));
    h(x) = undef<int>();
    h(1) = 5;
    EXPECT_THAT(elements<int>(h.realize({3})), ElementsAre(0, 5, 0));
}

TEST_F(Api, MessagesAndRequirements) {
    Param<int> n("n", 3, 1, 10);
    f(x) = print_when(x == 1, require(x < n, x * 2, "x is", x), "at {", x);
    testing::internal::CaptureStderr();
    EXPECT_THAT(elements<int>(f.realize({3})), ElementsAre(0, 2, 4));
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "2 at { 1\n");
    EXPECT_THAT([&] { f.realize({4}); }, ThrowsMessage<RuntimeError>(HasSubstr("x is 3")));
    n.set(11);
    EXPECT_THAT([&] { f.realize({1}); },
                ThrowsMessage<RuntimeError>(HasSubstr("`n` is 11 but must be at most 10")));
    Pipeline pipeline(f);
    pipeline.add_requirement(n % 2 == 0, "odd:", n);
    n.set(5);
    EXPECT_THAT([&] { pipeline.realize({1}); }, ThrowsMessage<RuntimeError>(HasSubstr("odd: 5")));
}

TEST_F(Api, AParamMayHaveItsTypeAtRunTime) {
    Param<> any(UInt(8), "any");
    any.set(200);
    EXPECT_EQ(Param<uint8_t>(any).get(), 200);
    EXPECT_ERROR_HERE(any.set(256), "cannot hold 256");
    EXPECT_THROW(any.get<float>(), RuntimeError);
    EXPECT_THROW(Param<int>{any}, RuntimeError);
}

TEST_F(Api, OutputsGrowOnlyWhenThePipelineAllocatesThem) {
    f(x) = x;
    g(x) = f(x + 2);
    const Realization both = Pipeline({g, f}).realize({2});
    EXPECT_THAT(elements<int>(both[0]), ElementsAre(2, 3));
    EXPECT_THAT(elements<int>(both[1]), ElementsAre(0, 1));
    EXPECT_ERROR_HERE(Buffer<int>{both}, "pick one");
    h(r) += 1;
    EXPECT_THAT(elements<int>(h.realize({2})), ElementsAre(1, 1));
    const Buffer<int> small(2);
    EXPECT_THROW(h.realize(small), RuntimeError);
    EXPECT_ERROR_HERE(Pipeline({f, g}).realize(small), "fills 2 buffers");
    EXPECT_ERROR_HERE(f.realize(Buffer<>(*small.raw_buffer(), "", nullptr, true)), "read-only");
}

TEST_F(Api, ConstraintsHoldAndShapesNeedABuffer) {
    f(x) = in(x);
    g(x) = f(x) + g.output_buffer().width();
    g.output_buffer().dim(0).set_extent(in.width());
    in.set(Buffer<int>(3));
    EXPECT_THAT(elements<int>(g.realize({3})), ElementsAre(3, 3, 3));
    EXPECT_THROW(g.realize(Buffer<int>(2)), RuntimeError);
    EXPECT_ERROR_HERE(h(x) = f(x) + f.output_buffer().width(); h.to_text(), "no input or output");
}

TEST_F(Api, InputsAndTheirBoundsAreInferred) {
    const Param<int> shift("a", 2);
    Buffer<int> table(8);
    f(x) = in(x - 1) + in(x + shift) + table(x);
    f.infer_input_bounds({5});
    EXPECT_EQ(std::pair(in.get().min(0), in.get().extent(0)), std::pair(-1, 8));
    const std::vector<Argument> arguments = f.infer_arguments();
    EXPECT_THAT(arguments, ElementsAre(Argument(in), Argument(shift)));
    EXPECT_THAT([&] { f.realize(Buffer<int>(6).translated(0, 3)); },
                ThrowsMessage<RuntimeError>(
                    testing::AllOf(HasSubstr("is too small"), Not(HasSubstr("in_2")))));
}

TEST_F(Api, ACallableTakesItsArgumentsAndAnyKindOfBuffer) {
    const Param<uint8_t> gain("gain");
    const Param<float> unused;
    f(x) = {in(x)*gain, x};
    EXPECT_ERROR_HERE(f.compile_to_callable({in}), "uses `gain`");
    EXPECT_ERROR_HERE(f.compile_to_callable({in, gain, in}), "twice");
    const Callable call =
        f.compile_to_callable({unused, {"gain", Argument::InputScalar, UInt(8), 0}, in});
    EXPECT_EQ(call.arguments().back().name, "f.1");
    Halide::Runtime::Buffer<int> source(2), second(2);
    source.fill(7);
    const Buffer<int> result(2);
    EXPECT_EQ(call(0.0F, 3, source, result, second.raw_buffer()), 0);
    EXPECT_THAT(elements(result), ElementsAre(21, 21));
    EXPECT_THAT(elements<int>(second), ElementsAre(0, 1));
    EXPECT_EQ(Halide::Runtime::Buffer<int>(result).data(), result.data());
    EXPECT_FALSE(in.get().defined());
    EXPECT_ERROR_HERE(call(0.0F, 3, source, result), "takes 5 arguments");
    EXPECT_ERROR_HERE(call(0.0F, 300, source, result, second), "cannot hold 300");
    EXPECT_ERROR_HERE(call(0.0F, source, 3, result, second), "needs a number");
}

TEST_F(Api, EveryDirectiveIsRecorded) {
    const Param<int> n("n");
    const RVar ro("ro"), ri("ri");
    f(x, y) = in(x) + y;
    g(x, y) = 0;
    g(x, y) += f(x + r, y);
    h(x, y) = g(x, y);
    h.tile({x, y}, {xi, u}, {4, 2}).rename(u, xo).never_partition(x, y).always_partition_all();
    h.specialize(n > 1).specialize(n > 2).parallel(y, 16);
    h.specialize_fail("too small");
    g.update().split(r, ro, ri, 2).atomic().allow_race_conditions().prefetch(f, x, y, 2);
    f.store_in(MemoryType::Stack)
        .hoist_storage(h, y)
        .store_at(h, x)
        .compute_at(LoopLevel(g, ro, 1));
    f.fold_storage(y, 2).align_storage(x, 8).bound_storage(x, 16).reorder_storage(y, x);
    g.compute_at(h, Var::outermost()).bound_extent(y, 4).align_bounds(x, 4, 1).align_extent(y, 2);
    const std::string text = directives(h);
    for (const char* part :
         {"rename(u, xo)", "partition(y, Never)",
          "specialize(1 < n).specialize(2 < n).parallel(y, 16)", "specialize_fail(\"too small\")",
          "update(0).split(r.x, ro, ri, 2).atomic().allow_race_conditions()",
          "prefetch(f, x, y, 2)", "store_in(Stack).hoist_storage(h, y).store_at(h, x)",
          "compute_at(g.update(0), ro)",
          "fold_storage(y, 2).align_storage(x, 8).bound_storage(x, 16).reorder_storage(y, x)",
          "bound_extent(y, 4).align_bounds(x, 4, 1).align_extent(y, 2)"}) {
        EXPECT_THAT(text, HasSubstr(part));
    }
}

TEST_F(Api, PadPackAndHoistTakeEverySpelling) {
    const Buffer<int> table(std::vector{4}, "table");
    f(x, y) = in(x) + y;
    g(x, y) = 0;
    g(x, y) += f(x + r, y) * table(r) + in(r);
    h(x, y) = g(x, y);
    h.pad(x).pad({x}).pad(x, y).pad({x, y}).pad({y}, 0).pad({x, y}, -1.5f).pad(x, y, 0.1);
    g.pad(x, Float(32).min()).pad(y, INT64_MIN).pad(x, Expr(2) * 3);
    g.update().pad(r, x).pack(f, r, {1}).pack(table, x).pack(Func(in), y, {0});
    g.update().hoist(f, h, y).hoist(table, g.update(), y).hoist_root(in);
    g.update().hoist(f, LoopLevel::inlined()).hoist(in, LoopLevel(h, x));
    const std::string text = directives(h);
    for (const char* part :
         {"h.pad(x).pad(x).pad(x, y).pad(x, y).pad(y, 0).pad(x, y, -1.5).pad(x, y, f64(0.1))",
          "g.pad(x, -inf).pad(y, -9223372036854775808).pad(x, 6)",
          "pad(r.x, x).pack(f, r.x, 1).pack(table, x).pack(in, y, 0).hoist(f, h, y)"
          ".hoist(table, g.update(0), y).hoist_root(in).hoist(in, h, x)"}) {
        EXPECT_THAT(text, HasSubstr(part));
    }
    EXPECT_ERROR_HERE(h.pad(x, in(0)), "must be a constant");
    EXPECT_ERROR_HERE(h.pad({x}, y + 1), "must be a constant");
    EXPECT_ERROR_HERE(h.pad(std::vector<VarOrRVar>()), "no loop");
}

TEST_F(Api, AddedStagesAreHandlesThatCanBeAskedForTwice) {
    f(x) += Func(in)(x + r);
    g(x) = f.in(h)(x);
    h(x) = f(x);
    const Func partial = f.update().rfactor(r, u);
    EXPECT_TRUE(partial.same_as(f.update().rfactor(r, u)));
    EXPECT_TRUE(f.in(h).same_as(f.in(std::vector{h})));
    EXPECT_TRUE(Func(in).in(partial).same_as(in.in(partial)));
    EXPECT_EQ(partial.name(), "f_intm");
    EXPECT_TRUE(partial.args()[1].same_as(u));
    EXPECT_EQ(f.in(h).type(), Int(32));
    EXPECT_ERROR_HERE(g(x) = partial(x, 0), "can only be scheduled");
    EXPECT_ERROR_HERE(f.in({g, h}), "already reads");
    EXPECT_ERROR_HERE(f.in(h)(x) = 1, "cannot be updated");
    f.in(h).compute_at(h, x);
    f.in(g).compute_root();
    EXPECT_THAT(directives(g), Not(HasSubstr("f_in_h")));
    in.set(Buffer<int>(5).fill([](int i) { return i; }));
    EXPECT_THAT(elements<int>(g.realize({2})), ElementsAre(6, 10));
    EXPECT_THAT(elements<int>(h.realize({2})), ElementsAre(6, 10));
}

TEST_F(Api, ALoopLevelIsReadWhenThePipelineCompiles) {
    f(x) = x;
    g(x) = f(x);
    LoopLevel level;
    EXPECT_ERROR_HERE(f.compute_at(level); g.realize({1}), "never set");
    level.set(LoopLevel::root());
    EXPECT_THAT(g.schedule_text(), HasSubstr("f.compute_root()"));
    level.set({g, x});
    EXPECT_THAT(g.schedule_text(), HasSubstr("f.compute_at(g, x)"));
    EXPECT_EQ(level, LoopLevel(g, x));
    level.set(LoopLevel::inlined());
    EXPECT_THAT(g.schedule_text(), HasSubstr("f.compute_inline()"));
}

TEST_F(Api, TheAutoschedulerCanBeAskedFor) {
    f(x, y) = x * y;
    f.set_estimates({{0, Expr(1000) * 2}, {0, 1000}}).unroll(x, 3);
    load_plugin("autoschedule_adams2019");
    const Pipeline pipeline(f);
    const std::string source =
        pipeline.apply_autoscheduler(get_host_target(), {"Adams2019", {{"parallelism", "2"}}})
            .schedule_source;
    EXPECT_THAT(source, HasSubstr("vectorize"));
    EXPECT_EQ(pipeline.schedule_text(), source);
}

TEST_F(Api, WhatChangesNoResultWarnsOnce) {
    f(x) = x;
    testing::internal::CaptureStderr();
    const SourceLocation here = SourceLocation::current();
    f.memoize(here).memoize();
    EXPECT_EQ(
        testing::internal::GetCapturedStderr(),
        here.to_string() + ": warning: Tilewright ignores `memoize`; no result depends on it\n");
    f.async().ring_buffer(2).trace_loads().trace_stores().trace_realizations();
    EXPECT_EQ(Buffer<int>(f.realize({3}))(2), 2);
}

TEST_F(Api, WhatIsNotSupportedSaysSo) {
    f(x, y) = 0;
    EXPECT_ERROR_HERE(f.gpu_tile(x, y, xo, xi, 8, 8, TailStrategy::Auto),
                      "`gpu_tile` is for a GPU");
    EXPECT_ERROR_HERE(Stage(f).gpu_threads(x, DeviceAPI::CUDA), "only for CPUs and Hexagon");
    EXPECT_ERROR_HERE(f.specialize(x > 0), "depends on a Var");
    EXPECT_ERROR_HERE(f.tile({x, y}, {xi}, {4, 4}), "lists of 2 and of 1");
    EXPECT_ERROR_HERE(Stage(f).rfactor(r, u), "is for an update");
    (f(x, y) += 1).parallel(y);
    EXPECT_ERROR_HERE(f.update().unscheduled(), "is given a directive");
}

}  // namespace
}  // namespace tilewright
