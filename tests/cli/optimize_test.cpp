// `tilewright optimize`, and `explain` of a C file.
#include <fmt/format.h>

#include "cli/spawn.h"

namespace tilewright::core {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const std::string kernels = TILEWRIGHT_SOURCE_DIR "/bench/nests/kernels/";

class Optimize : public InScratchDirectory {
protected:
    static Outcome optimize(const std::string& text, Words options = {}) {
        save("in.c", text);
        options.insert(options.begin(),
                       {"optimize", "in.c", "-o", "out.c", "--machine", "laptop-4-avx2"});
        return spawn(TILEWRIGHT_COMMAND, options);
    }

    static std::string printed_by(const std::string& file, const std::string& compiler) {
        const Outcome outcome =
            spawn("/bin/sh", {"-c", compiler + " -Wall -Wextra -Werror -Wno-unknown-pragmas " +
                                        file + " -lm && OMP_WAIT_POLICY=passive ./a.out"});
        EXPECT_EQ(outcome.status, 0) << outcome.err;
        return outcome.out;
    }

    /// `function` is rewritten, and `calls` then print what they did before.
    static std::string expect_same(const std::string& function, const std::string& calls,
                                   const Words& options = {}) {
        const std::string text = R"(#include <math.h>
#include <stdint.h>
#include <stdio.h>
#define SHOW(a) do { unsigned h = 0; for (unsigned e = 0; e < sizeof a; e++) { \
    h = h * 31 + ((unsigned char *)a)[e]; } printf("%u ", h); } while (0)
#define FILL(a) for (unsigned e = 0; e < sizeof a / sizeof *a; e++) { a[e] = (int)(e * 7 % 23) - 11; }
__attribute__((noinline))
)" + function + "\nint main(void) {\n" +
                                 calls + "\n}\n";
        const Outcome outcome = optimize(text, options);
        EXPECT_EQ(outcome.status, 0) << outcome.err;
        EXPECT_THAT(contents("out.c"), HasSubstr("tw_f_loops(")) << outcome.err;
        const std::string expected = printed_by("in.c", "cc -O0 -fwrapv");
        EXPECT_NE(expected, "");
        EXPECT_EQ(printed_by("out.c", "cc -O2 -fopenmp -fwrapv"), expected);
        return expected;
    }

    static std::string explained(const std::string& text, Words options = {}) {
        save("in.c", text);
        options.insert(options.begin(), {"explain", "in.c", "--machine", "laptop-4-avx2"});
        return succeed(options);
    }
};

TEST_F(Optimize, FallsBackWhereArraysOverlap) {
    expect_same(R"(void f(int n, int *a, int *b) {
#pragma scop
    for (int i = 0; i < n; i++) a[i] = b[i] + 1;
#pragma endscop
})",
                "static int m[9000]; FILL(m); f(4000, m + 1, m); f(4000, m, m + 4000); SHOW(m);");
}

TEST_F(Optimize, FallsBackWhereASubscriptLeavesItsRow) {
    expect_same(R"(void f(int n, int w, int *a) {
#pragma scop
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) a[i * w + j] = a[i * w + j] * 3 + i;
#pragma endscop
})",
                "static int m[9000]; FILL(m); f(80, 90, m); f(80, 7, m); f(80, 0, m); SHOW(m);");
}

TEST_F(Optimize, KeepsABoundThatWraps) {
    const std::string printed = expect_same(R"(void f(int n, int m, int a[][300]) {
#pragma scop
    for (int j = 0; j < m; j++)
        for (int i = 0; i < (uint8_t)(n + 10); i++) a[j][i] += 1;
#pragma endscop
})",
                                            R"(static int a[2][300];
for (int n = 250; n > 0; n -= 200) {
    int total = 0;
    f(n, 2, a);
    for (int i = 0; i < 300; i++) total += a[1][i], a[1][i] = 0;
    printf("%d ", total);
})");
    EXPECT_EQ(printed, "4 60 ");
}

TEST_F(Optimize, KeepsTheIntegersOfC) {
    expect_same(R"(void f(int n, int d, int *a, unsigned char *b, short *c) {
#pragma scop
    for (int i = n - 1; i >= 0; i -= 1) {
        a[i] = a[i] / 4 + a[i] % 3 + a[i] / d - (a[i] >> 1) + (i - 50) / 7;
        b[i] += b[i] * 37 + (c[i] < 0 ? -c[i] : c[i] << 2);
    }
#pragma endscop
})",
                "static int a[999]; static unsigned char b[999]; static short c[999];"
                "FILL(a); FILL(b); FILL(c); f(999, -2, a, b, c); SHOW(a); SHOW(b);");
}

TEST_F(Optimize, LeavesCountersAndTemporariesWithTheirLastValues) {
    expect_same(R"(void f(int n, int a[n][n]) {
    int i = -5, j = -6, t = -7;
#pragma scop
    for (i = 0; i < n; i += 3)
        for (j = i; j < n; j++) {
            t = a[i][j] * 2;
            if (j > i + 1) a[i][j] = t + 1;
        }
#pragma endscop
    printf("%d %d %d ", i, j, t);
})",
                "static int m[10000]; FILL(m); f(100, (void *)m); f(1, (void *)m); SHOW(m);");
}

TEST_F(Optimize, KeepsEveryBitOfStrictFloats) {
    expect_same(R"(void f(int n, float a[n][n], float b[n][n], float c[n][n]) {
#pragma scop
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++) c[i][j] += a[i][k] / 3.0f * sinf(b[k][j]);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++) a[i][j] += c[i][k] / 7.0f * b[k][j];
#pragma endscop
})",
                "static float a[4489], b[4489], c[4489]; FILL(a); FILL(b);"
                "f(67, (void *)a, (void *)b, (void *)c); SHOW(a); SHOW(c);",
                {"--strict-float"});
}

TEST_F(Optimize, SchedulesEverySpellingOfAProductAlike) {
    const auto nest = [](std::string_view order, const std::string& n) {
        std::string loops;
        for (const char i : order)
            loops += fmt::format("for (int {0} = 0; {0} < {1}; {0}++) ", i, n);
        return loops;
    };
    const std::string square = "c[i][j] += a[i][k] * b[k][j]; }";
    for (const char* order : {"ijk", "ikj", "jik", "jki", "kij", "kji"}) {
        for (const std::string& text :
             {"float a[512][512], b[512][512], c[512][512]; void f(void) {" + nest(order, "512") +
                  square,
              "void f(int n, float a[n][n], float b[n][n], float c[n][n]) {" + nest(order, "n") +
                  square,
              "void f(long n, float *a, float *b, float *c) {" + nest(order, "n") +
                  "c[i * n + j] += a[i * n + k] * b[k * n + j]; }",
              "void f(float *a, float *b, float *c) {" + nest(order, "512") +
                  "c[i * 512 + j] += a[i * 512 + k] * b[k * 512 + j]; }"}) {
            EXPECT_THAT(explained(text),
                        AllOf(HasSubstr("register tiles of 16 along `j` by 6 along `i`"),
                              HasSubstr("(parallel)"), HasSubstr("256 along `k`")))
                << text;
        }
    }
}

TEST_F(Optimize, ReadsAMatrixOnceForItsProductAndItsTransposes) {
    const std::string function = R"(void f(int n, int a[n][n], int *x, int *y, int *z) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) x[i] += a[i][j] * z[j];
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) y[i] += a[j][i] * x[j];
})";
    EXPECT_THAT(explained(function), HasSubstr("their rows are read once"));
    expect_same(function,
                "static int a[250000], x[500], y[500], z[500]; FILL(a); FILL(z);"
                "f(499, (void *)a, x, y, z); f(3, (void *)a, x, y, z); SHOW(x); SHOW(y);");
}

TEST_F(Optimize, TakesAFileThatUsesBuiltins) {
    expect_same(R"(void f(int n, float *a, float *b) {
    for (int i = 0; i < n; i++) a[i] = b[i] < 0 ? -INFINITY : b[i];
    printf("%d ", __builtin_expect(isnan(a[1]), 0) ? 1 : 0);
})",
                "static float a[999], b[999]; FILL(b); f(999, a, b); SHOW(a);");
}

TEST_F(Optimize, ClampsUnderClang) {
    const std::string printed =
        expect_same(R"(void f(int n, int *a, signed char *b) {
    for (int i = 0; i < n; i++) b[i] = a[i] > 127 ? 127 : a[i] < -128 ? -128 : a[i];
})",
                    R"(static int a[3] = {200, -5, -200}; static signed char b[3];
volatile int n = 3; f(n, a, b); printf("%d %d %d", b[0], b[1], b[2]);)",
                    {"--tile-sizes", "8"});
    EXPECT_EQ(printed, "127 -5 -128");
    EXPECT_EQ(printed_by("out.c", TILEWRIGHT_CLANG " -x c -O2"), printed);
}

TEST_F(Optimize, FollowsPointersInStructs) {
    expect_same(R"(void f(int n, void *given) {
    struct matrix { int m; int *d; } *c = given;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < c->m; j++) c->d[i * c->m + j] += i * j;
})",
                "static int d[9000]; struct { int m; int *d; } c = {90, d}; f(100, &c); SHOW(d);");
}

TEST_F(Optimize, DividesARegionWhoseChecksWouldSeldomHold) {
    const std::string text = explained(R"(void f(int n, int m, float *a, float *b, float *c) {
    for (int i = 0; i < n * m; i++) c[i] = 0;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            for (int k = 0; k < n; k++) c[i * m + j] += a[i * n + k] * b[k * m + j];
})");
    EXPECT_THAT(text, AllOf(HasSubstr("in.c:2: region"), HasSubstr("in.c:3: region")));
}

TEST_F(Optimize, WritesOutShortSumsAndVectorisesAroundThem) {
    const std::string function = R"(void f(int n, int a[n][n], int b[n][n]) {
    for (int y = 0; y < n - 2; y++)
        for (int x = 0; x < n - 2; x++)
            for (int i = 0; i < 3; i++)
                for (int j = 0; j < 3; j++) b[y][x] = b[y][x] * 3 + a[y + i][x + j];
})";
    EXPECT_THAT(explained(function), HasSubstr("band x (vector)\n        S1"));
    expect_same(function,
                "static int a[4489], b[4489]; FILL(a); f(67, (void *)a, (void *)b); SHOW(b);");
}

TEST_F(Optimize, RefusesToBeCompiledWithAnotherNumber) {
    for (const std::string step : {"3", "-1", "0x400", "(1<<4)", "7u", "1.5", "-2e3f"}) {
        optimize("float a[N]; void f(void) { for (int i = 0; i < N; i++) a[i] += STEP; }",
                 {"--", "-DN=9000", "-D", "STEP=" + step});
        for (const char* compiler : {"cc", TILEWRIGHT_CLANG}) {
            const auto compile = [&](int size, const std::string& value) {
                return spawn(
                    "/bin/sh",
                    {"-c",
                     fmt::format(
                         "{} -x c -Wall -Wextra -Werror -fsyntax-only -DN={} '-DSTEP={}' out.c",
                         compiler, size, value)});
            };
            EXPECT_EQ(compile(9000, step).err, "");
            EXPECT_THAT(compile(50, step).err, HasSubstr("optimised for N=9000"));
            EXPECT_THAT(compile(9000, "2").err, HasSubstr("optimised for STEP=" + step));
        }
    }
}

TEST_F(Optimize, LeavesWhatIsNotAffineAndSaysWhy) {
    const std::pair<const char*, const char*> cases[] = {
        {"a[b[i]] += 1;", "depends on the data `b[i]`"},
        {"a[i * i] = 0;", "multiplies the counters"},
        {"if (a[i]) break;", "`break`"},
        {"a[i] = g(i);", "calls `g`"},
        {"i += a[i];", "the loop over `i` changes it"},
        {"*v = i;", "volatile"},
        {"if (b[i]) a[i] = 0;", "whether `a` is written depends on data"},
    };
    for (const auto& [body, reason] : cases) {
        const std::string text = fmt::format(
            "int g(int);\r\nvoid f(int n, int *a, int *b, volatile int *v) {{\n"
            "\tfor (int i = 0; i < n; i++) /* \xE9 */\n {{ {} }}  \n}}",
            body);
        const Outcome outcome = optimize(text);
        EXPECT_EQ(outcome.status, 0);
        EXPECT_THAT(outcome.err, AllOf(HasSubstr("in.c:4: remark:"), HasSubstr(reason)));
        EXPECT_EQ(contents("out.c"), text);
    }
}

TEST_F(Optimize, LeavesANestThatWouldGainNothing) {
    for (const char* loop :
         {"for (int i = 1; i < n; i++) a[i] = a[i - 1] * a[i] + 1;",
          "for (int i = 0; i < 3; i++) a[i] = n;", "for (int i = 0; i < 1000; i++) a[i] = n;"}) {
        const std::string text = fmt::format("void f(int n, double *a) {{ {} }}\n", loop);
        EXPECT_THAT(optimize(text).err, HasSubstr("It stays as written"));
        EXPECT_EQ(contents("out.c"), text);
    }
}

TEST_F(Optimize, ShowsClangsErrorAndWritesNothing) {
    save("out.c", "precious");
    const Outcome outcome = optimize("void f(void) {\n  x = 1;\n}\n");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("in.c:2"), HasSubstr("undeclared identifier 'x'")));
    EXPECT_THAT(optimize("void f(void) {\n#pragma scop\n}\n").err,
                HasSubstr("no `#pragma endscop`"));
    EXPECT_EQ(optimize("", {"--tile-sizes", "8,0"}).status, 2);
    EXPECT_EQ(contents("out.c"), "precious");
}

TEST_F(Optimize, FollowsIncludesAndMacrosAndChangesOnlyTheRegion) {
    std::filesystem::create_directory("my headers");
    save("my headers/rows.h", "#define AT(i, j) a[(i) * N + (j)]\n");
    const std::string before = "void f(double *a) {\n    for (int i = 0; i < N; i++) a[i] = 0;\n";
    const std::string after = "#pragma endscop\n}\n/* The end. */\n";
    const Outcome outcome = optimize(
        "#include \"rows.h\"\n" + before + "#pragma scop\n    for (int j = 0; j < N; j++)\n" +
            "        for (int i = 1; i < N; i++) AT(i, j) += AT(i - 1, j);\n" + after,
        {"--", "-Imy headers", "-DN=500"});
    EXPECT_EQ(outcome.err, "");
    EXPECT_THAT(contents("out.c"),
                AllOf(HasSubstr(before), HasSubstr("tw_f_loops("), testing::EndsWith(after)));
    const std::string once = contents("out.c");
    EXPECT_THAT(optimize(once, {"--", "-Imy headers", "-DN=500"}).err, HasSubstr("already"));
    EXPECT_EQ(contents("out.c"), once);
}

TEST_F(Optimize, ReadsAFileAsWindowsSavesIt) {
    const std::string clean = contents(kernels + "mvt.c");
    EXPECT_EQ(optimize(clean).err, "");
    const auto saved = [](const std::string& text) {
        std::string result = "\xEF\xBB\xBF";
        for (const char c : text) result += c == '\n' ? std::string("\r\n") : std::string(1, c);
        return result;
    };
    const std::string expected = saved(contents("out.c"));
    EXPECT_EQ(optimize(saved(clean)).err, "");
    EXPECT_EQ(contents("out.c"), expected);
}

TEST_F(Optimize, ExplainsDependencesTreeAndDecisions) {
    const std::string jacobi = contents(kernels + "jacobi-2d.c");
    EXPECT_THAT(explained(jacobi),
                AllOf(HasSubstr("S2 -> S1 on `A`, carried by `t`"), HasSubstr("does not overlap"),
                      HasSubstr("(vector)"), HasSubstr("wavefronts")));
    EXPECT_EQ(optimize(jacobi).err, "");
    EXPECT_THAT(contents("out.c"), HasSubstr("if (is_large) {"));
    EXPECT_THAT(explained(jacobi, {"--tile-sizes", "5,6,70"}),
                AllOf(HasSubstr("tiles of 5 along `t` by 6 along"), HasSubstr("by 70 along")));
    const std::string dot =
        "float f(int n, float *a) { float s = 0;\n"
        "for (int i = 0; i < n; i++) s += a[i] * a[i];\nreturn s; }";
    EXPECT_THAT(explained(dot), HasSubstr("lanes"));
    EXPECT_THAT(explained(dot, {"--strict-float"}), Not(HasSubstr("lanes")));
}

}  // namespace
}  // namespace tilewright::core
