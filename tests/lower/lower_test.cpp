#include "lower/lower.h"

#include "ir/simplify.h"
#include "lower/verify.h"
#include "schedule/build_tree.h"
#include "support_machine.h"
#include "support_text.h"

namespace tilewright::core {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// A program lowered for dense buffers, and verified after each pass.
struct Lowered : Parsed {
    explicit Lowered(const std::string& text, bool allow_streaming = true) : Parsed(text) {
        const auto keep_folded = [&](std::string_view pass, const Stmt& stmt) {
            if (pass == "fold-storage") folded = stmt;
        };
        const LoweringOptions options{
            .machine = described_machine(4),
            .inner_strides = std::vector<std::optional<int>>(program.inputs.size() + 1, 1),
            .allow_streaming = allow_streaming,
            .verify = true,
            .trace = keep_folded};
        body = lower(graph, build_tree(graph, source.directives), options).body;
    }

    Stmt folded;
    Stmt body;
};

template <typename Kind>
std::vector<Kind> all(const Stmt& body) {
    std::vector<Kind> found;
    for_each_stmt(body, [&](const Stmt& stmt) {
        if (const auto* match = stmt.as<Kind>()) found.push_back(*match);
    });
    return found;
}

int count(const Stmt& body, Op op) {
    int found = 0;
    for_each_node(body, [&](const Expr& e) { found += e->op == op ? 1 : 0; });
    return found;
}

std::vector<Store> vector_stores(const Stmt& body) {
    std::vector<Store> stores = all<Store>(body);
    std::erase_if(stores, [](const Store& store) { return store.value->type.is_scalar(); });
    return stores;
}

/// The gathers in vector stores, and their clamps and tests that move with the innermost loop.
std::vector<std::string> slow_parts(const Stmt& body) {
    std::vector<std::string> parts;
    int stores = 0;
    for (const For& loop : all<For>(body)) {
        if (!all<For>(loop.body).empty()) continue;
        std::vector<Symbol> moving{loop.var->name};
        for (const Let& let : all<Let>(loop.body)) moving.push_back(let.var->name);
        const auto moves = [&](const Expr& e) {
            return std::ranges::any_of(moving, [&](Symbol name) { return uses(e, name); });
        };
        for (const Store& store : vector_stores(loop.body)) {
            ++stores;
            for_each_node(Stmt(store), [&](const Expr& e) {
                const bool clamps = (e->op == Op::Min || e->op == Op::Max) && moves(e);
                const bool tests = e->op == Op::Select && moves(e[0]);
                if (clamps || tests || e->op == Op::Gather) parts.push_back(to_string(e));
            });
        }
    }
    if (stores == 0) parts.emplace_back("there is no vector store");
    return parts;
}

std::string vectorized(const std::string& stages, const std::string& more = "") {
    return "input a: f32[x, y]\n" + stages + "\nschedule\no.vectorize(x, 8)" + more;
}

std::string stencil_of(const std::string& clamped) {
    return "c(x, y) = " + clamped +
           "\noutput o(x, y) = c(x - 2, y) + c(x, y - 1) + c(x, y) + c(x, y + 1) + c(x + 1, y)";
}

const std::vector<std::string> clamped_reads = {
    "a(clamp(x, 1, a.width() - 1), clamp(y, 1, a.height() - 1))",
    "a(min(max(x, 0), 99), max(y, 0))",
    "select(x < 0 || x > 99, 0, likely(a(clamp(x, 0, 99), y)))",
    "repeat_edge(a)(x, y)",
    "constant_exterior(a, 7)(x, y)",
    "repeat_image(a)(x, y)",
    "mirror_image(a)(x, y)",
    "mirror_interior(a)(x, y)",
};

TEST(Interior, OfAClampedStencilHasNoClampsOrGathers) {
    for (const std::string& read : clamped_reads) {
        for (const char* more : {"", ".parallel(y, 16)", ".unroll(y, 2).reorder(x, `y.i`)"}) {
            const Lowered lowered(vectorized(stencil_of(read), more));
            EXPECT_THAT(slow_parts(lowered.body), IsEmpty()) << read << more;
            EXPECT_EQ(count(lowered.body, Op::Gather), 0) << read << more;
        }
    }
}

TEST(Interior, KeepsAClampThatIsNotABorder) {
    const Lowered lowered(vectorized("output o(x, y) = a(clamp(x * x, 0, 99), y)"));
    EXPECT_THAT(slow_parts(lowered.body), testing::Contains(testing::StartsWith("gather")));
}

TEST(Exterior, OfAClampedReadIsOneBroadcastElement) {
    const auto fills = [](const std::string& value) {
        const Lowered lowered(vectorized("output o(x, y) = " + value));
        return std::ranges::count(vector_stores(lowered.body), Op::Broadcast,
                                  [](const Store& store) { return store.value->op; });
    };
    EXPECT_EQ(fills("repeat_edge(a)(2 * x - 1, y) + repeat_edge(a)(2 * x + 1, y)"), 1);
    EXPECT_EQ(fills("constant_exterior(a, 0)(x, y)"), 1);
    EXPECT_EQ(fills("mirror_image(a)(x, y)"), 0);
}

TEST(Shuffles, TakeThePlaceOfGathers) {
    for (const char* index : {"2 * x", "2 * x + 1", "3 * x", "4 * x - 1", "99 - x", "x / 2",
                              "(x + 1) / 2", "x / 4", "(x >> 1) - 1 + 2 * (x & 1)"}) {
        for (const char* source : {"a", "repeat_edge(a)"}) {
            const std::string stage = fmt::format("output o(x, y) = {}({}, y)", source, index);
            const Lowered lowered(vectorized(stage));
            EXPECT_THAT(slow_parts(lowered.body), IsEmpty()) << stage;
            EXPECT_GT(count(lowered.body, Op::Shuffle), 0) << stage;
        }
    }
}

TEST(Shuffles, AreNotUsedForDenseOrScatteredReads) {
    const Lowered dense(vectorized("output o(x, y) = a(x + 3, y) + a(0, y)"));
    EXPECT_EQ(count(dense.body, Op::Shuffle) + count(dense.body, Op::Gather), 0);
    for (const std::string read : {"a(y, x)", "a(100 * x, y)", "a(u8(a(x, y)), 0)"}) {
        EXPECT_GT(count(Lowered(vectorized("output o(x, y) = " + read)).body, Op::Gather), 0)
            << read;
    }
}

/// The extent of each stage's storage in one dimension, producers first, where that is a constant.
std::vector<std::optional<int64_t>> stored_extents(const std::string& text, int dimension) {
    std::vector<std::optional<int64_t>> extents;
    for (const Realize& realize : all<Realize>(Lowered(text).folded)) {
        extents.push_back(as_int(realize.box.at(dimension).extent()));
    }
    return extents;
}

const std::string strips = "\nschedule\no.split(y, yo, yi, 64).parallel(yo).vectorize(x, 8)\n";
const std::string in_rows = ".store_at(o, yo).compute_at(o, yi).vectorize(x, 8)\n";

auto rows_for(const std::string& value) {
    return stored_extents("f(x, y) = x * y\noutput o(x, y) = " + value + strips + "f" + in_rows, 1);
}

TEST(LineBuffer, HoldsOneWindow) {
    EXPECT_THAT(rows_for("f(x, y)"), ElementsAre(1));
    EXPECT_THAT(rows_for("f(x, y - 1) + f(x, y + 1)"), ElementsAre(3));
    EXPECT_THAT(rows_for("f(x, y) + f(x + 9, y + 6)"), ElementsAre(7));
    EXPECT_THAT(rows_for("f(x, clamp(y - 2, 0, 999)) + f(x, clamp(y + 2, 0, 999))"),
                ElementsAre(5));
}

TEST(LineBuffer, HoldsOneWindowAcrossAChangeOfRate) {
    EXPECT_THAT(rows_for("f(x, 2 * y - 1) + f(x, 2 * y + 1)"), ElementsAre(3));
    EXPECT_THAT(rows_for("f(x, y / 2) + f(x, y / 2 + 1)"), ElementsAre(2));
    EXPECT_THAT(rows_for("f(x, y / 2) + f(x, (y + 3) / 2)"), ElementsAre(3));
}

TEST(LineBuffer, InAChainHoldsWhatItsHostNeedsAtOnce) {
    const std::string chain =
        "f(x, y) = x * y\n"
        "g(x, y) = f(x, 2 * y - 1) + f(x, 2 * y + 1)\n"
        "output o(x, y) = g(x, y - 1) + g(x, y + 1)" +
        strips + "g" + in_rows;
    EXPECT_THAT(stored_extents(chain + "f" + in_rows, 1), ElementsAre(7, 3));
    EXPECT_THAT(stored_extents(chain + "f.store_at(o, yo).compute_at(g, y)", 1), ElementsAre(3, 3));
}

TEST(LineBuffer, IsNotFoldedAlongVectors) {
    const std::string sliding =
        "f(x) = x * x\noutput o(x) = f(x) + f(x + 2)\nschedule\n"
        "o.split(x, xo, xi, 8, ShiftInwards)\nf.store_root().compute_at(o, xo)";
    EXPECT_THAT(stored_extents(sliding, 0), ElementsAre(10));
    EXPECT_THAT(stored_extents(sliding + ".vectorize(x, 4)", 0), ElementsAre(std::nullopt));
}

TEST(Storage, OfATileHasAConstantSize) {
    const Lowered lowered(
        "f(x) = x\noutput o(x) = f(2 * x) + f(2 * x + 3) + f(2 * x + 6)\n"
        "schedule\no.split(x, xo, xi, 4)\nf.compute_at(o, xo)");
    ASSERT_EQ(all<Allocate>(lowered.body).size(), 1U);
    EXPECT_EQ(as_int(all<Allocate>(lowered.body)[0].count), 13);
}

int streaming_stores(const Lowered& lowered) {
    return static_cast<int>(
        std::ranges::count(all<Store>(lowered.body), StoreMode::streaming, &Store::mode));
}

TEST(ParallelLoops, CollapseUnlessSomethingLiesBetween) {
    const auto parallel_loops = [](const std::string& more) {
        const Lowered lowered(R"(input a: u8[x, y, z]
g(x, y, z) = a(x, y, z) + 1
output f(x, y, z) = g(x, y, z)
schedule
f.split(x, xo, x, 32).parallel(xo).parallel(y).parallel(z)
)" + more);
        return std::ranges::count(all<For>(lowered.body), LoopKind::parallel, &For::kind);
    };
    EXPECT_EQ(parallel_loops(""), 1);
    EXPECT_EQ(parallel_loops("g.compute_at(f, y)"), 2);
}

TEST(Streaming, AppearsOnlyWhereItIsAskedForAndAllowed) {
    const std::string stencil = stencil_of("repeat_edge(a)(x, y)");
    const Lowered streamed(vectorized(stencil, ".stream_stores()"));
    EXPECT_GT(streaming_stores(streamed), 0);
    EXPECT_THAT(slow_parts(streamed.body), IsEmpty());
    EXPECT_EQ(streaming_stores(Lowered(vectorized(stencil))), 0);
    EXPECT_EQ(streaming_stores(Lowered(vectorized(stencil, ".stream_stores()"), false)), 0);
    EXPECT_EQ(streaming_stores(Lowered("output o(x) = x\nschedule\no.stream_stores()")), 0);
}

TEST(Prefetch, FetchesTheLeadingReadAtItsDistance) {
    const std::string stencil = "output o(x, y) = a(x, y - 1) + a(x, y) + a(x, y + 1)";
    EXPECT_THAT(all<Prefetch>(Lowered(vectorized(stencil)).body), IsEmpty());

    const Lowered lowered(vectorized(stencil, ".prefetch(a, y, 2)"));
    EXPECT_THAT(all<Prefetch>(lowered.body), testing::Not(IsEmpty()));
    ASSERT_EQ(all<Prefetch>(lowered.folded).size(), 1U);
    const Expr row = all<Store>(lowered.folded).at(0).target[1];
    EXPECT_EQ(as_int(all<Prefetch>(lowered.folded).at(0).target[1] - row), 3);
}

TEST(Refusal, OfLoopsThatCannotBeWrittenOut) {
    const auto lowering = [](const std::string& directives) {
        return [=] { Lowered("param n: i32\noutput o(x, y) = x + y\nschedule\n" + directives); };
    };
    EXPECT_THAT(lowering("o.vectorize(x)"),
                is_refused_at(4, {"cannot vectorize `x` of `o`", "as in o.vectorize(x, 8)"}));
    EXPECT_THAT(lowering("o.unroll(y)"),
                is_refused_at(4, {"cannot unroll `y` of `o`", "as in o.unroll(y, 8)"}));
    EXPECT_THAT(lowering("o.vectorize(x, n)"), is_refused_at(4, {"give a constant factor"}));
    EXPECT_THAT(lowering("o.vectorize(x, 1025)"), is_refused_at(4, {"at most 1024"}));
    EXPECT_THAT(lowering("o.unroll(y, 128).unroll(x, 128)"),
                is_refused_at(4, {"more than 1024 copies of `o`"}));
    EXPECT_THAT(lowering("o.unroll(y, 32)\no.vectorize(x, 1024)"),
                is_refused_at(5, {"more than 16384 copies of `o`"}));
}

/// `count` stages after the input `f0`. In `step`, {0} is the stage before.
std::string chain(int count, std::string_view step) {
    std::string text = "input f0: i32[x, y]\n";
    for (int i = 1; i <= count; ++i) {
        text += fmt::format("{}f{}(x, y) = {}\n", i == count ? "output " : "", i,
                            fmt::format(fmt::runtime(step), fmt::format("f{}", i - 1)));
    }
    return text + fmt::format("schedule\nf{}.vectorize(x, 8)\n", count);
}

TEST(Scale, SixtyLevelsOfSharedSubexpressionsStayShared) {
    // As trees, these values have 2^60 leaves.
    const Lowered stages(chain(60, "{0}(x, y) * ({0}(x, y) ^ 5)"));
    EXPECT_EQ(find_all(vector_stores(stages.body).at(0).value, Op::Xor).size(), 60U);

    std::string lets = "let t = x + y in ";
    for (int i = 0; i < 60; ++i) lets += "let t = t * (t ^ 5) in ";
    const Lowered index(vectorized("output o(x, y) = " + lets + "a(clamp(t, 0, 99), y)"));
    EXPECT_EQ(find_all(vector_stores(index.body).at(0).value, Op::Xor).size(), 60U);
}

TEST(Scale, AChainOf400StagesKeepsTwoAlive) {
    std::string text = chain(400, "{0}(x - 1, y) + {0}(x, y + 1)");
    for (int i = 1; i < 400; ++i) text += fmt::format("f{}.compute_root().vectorize(x, 8)\n", i);
    const Lowered lowered(text);
    int alive = 0;
    int most_alive = 0;
    for_each_stmt(lowered.body, [&](const Stmt& stmt) {
        alive += (stmt.as<Allocate>() ? 1 : 0) - (stmt.as<Free>() ? 1 : 0);
        most_alive = std::max(most_alive, alive);
    });
    EXPECT_EQ(all<Allocate>(lowered.body).size(), 399U);
    EXPECT_EQ(most_alive, 2);
    EXPECT_EQ(alive, 0);
}

TEST(Scale, InliningThatExplodesIsRefused) {
    EXPECT_THAT([] { Lowered(chain(20, "{0}(2 * x, y) + {0}(2 * x + 1, y)")); },
                is_refused_at(21, {"inlining into `f20`", ".compute_root()"}));
}

TEST(Verifier, CatchesMalformedLoops) {
    const Symbol name("buffer");
    const Expr i = variable(Symbol("i"), index_type);
    const Expr zero = index_constant(0);
    const Expr one = int_constant(Int(32), 1);
    const auto at = [&](Op op, const Expr& index) { return named(op, Int(32), name, {index}); };
    const Store store{at(Op::Load, i), one};
    const auto loop = [&](const Stmt& body, LoopKind kind = LoopKind::serial, int width = 1) {
        return For{i, zero, index_constant(7), body, kind, width};
    };
    const auto verifying = [&](const Stmt& stmt, Form form) {
        LoopProgram program;
        program.body = Block{{Allocate{name, Int(32), index_constant(8)}, stmt}};
        return [=] { verify(program, form, "some-pass"); };
    };

    struct Case {
        Stmt stmt;
        /// The earliest form that rules it out.
        Form form;
        const char* fault;
    };
    const Case cases[] = {
        {store, Form::open_windows, "undefined variable i"},
        {Block{{loop(store), store}}, Form::open_windows, "undefined variable i"},
        {Block{{Block{{Let{i, zero}}}, store}}, Form::open_windows, "undefined variable i"},
        {Block{{Free{name}, loop(store)}}, Form::open_windows, "no storage"},
        {loop(Store{store.target, zero}), Form::open_windows, "a store of another type"},
        {loop(Store{store.target, make(Op::Add, Int(32), {one, i})}), Form::open_windows,
         "mismatched types"},
        {For{i, zero, one, store}, Form::open_windows, "bad bounds"},
        {Produce{name, {}, Produce::Window{0, i}, store}, Form::arrays, "an open window"},
        {loop(Store{at(Op::Call, i), one}), Form::flat, "unflattened read"},
        {Realize{name, {Int(32)}, {}, {}}, Form::flat, "storage without a layout"},
        {loop(store, LoopKind::unrolled, 8), Form::unrolled, "not unrolled"},
        {loop(store, LoopKind::vector, 4), Form::whole_vectors, "not one vector"},
        {loop(store, LoopKind::vector, 8), Form::vectorized, "not vectorised"},
    };
    EXPECT_NO_THROW(verifying(loop(store), Form::vectorized)());
    for (const auto& [stmt, form, fault] : cases) {
        EXPECT_THAT(verifying(stmt, form), testing::ThrowsMessage<InternalError>(testing::HasSubstr(
                                               fmt::format("after some-pass: {}", fault))));
        if (form == Form::open_windows) continue;
        EXPECT_NO_THROW(verifying(stmt, static_cast<Form>(static_cast<int>(form) - 1))()) << fault;
    }
}

}  // namespace
}  // namespace tilewright::core
