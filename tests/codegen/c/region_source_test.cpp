// Loops that are scheduled by hand, compiled by gcc and clang, and compared with their originals.
#include "codegen/c/region_source.h"

#include "affine/nest_writer.h"
#include "cli/scratch.h"
#include "ir/simplify.h"
#include "lower/lower_region.h"
#include "support_index.h"

namespace tilewright::core {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr Type f64 = Float(64);

Expr at(const char* array, std::vector<Expr> coordinates, Type type = f64) {
    return element(type, Symbol(array), 0, std::move(coordinates));
}

/// A function of `n` and three n by n arrays, `A`, `B` and `C`.
class Regions : public InScratchDirectory {
protected:
    const Expr n = index_variable("n");
    const Expr i = index_variable("i");
    const Expr j = index_variable("j");
    const Expr k = index_variable("k");
    Type type = f64;
    RegionSetting setting{"f", {}, {{n->name, "n"}}, truth(true), {}, "    "};

    std::string source(const Stmt& scheduled, const std::string& original) {
        AffineRegion region{{n}, {}, {}};
        for (const char* name : {"A", "B", "C"}) {
            region.arrays.push_back({Symbol(name), type, {n}});
            setting.addresses[Symbol(name)] = name;
        }
        setting.fallback = "        fallbacks++;\n        " + original + '\n';
        RegionOptions options;
        options.machine.vector_bytes = 64;
        const RegionSource made =
            region_source(region, lower_region(region, {scheduled}, options), setting);
        return fmt::format(R"(typedef {0} T;
int fallbacks;
{1}
void optimized(int n, T *A, T *B, T *C) {{
{2}}}
void original(int n, T *A, T *B, T *C) {{ {3} }}
)",
                           type == f64 ? "double" : "long long", fmt::join(made.definitions, ""),
                           made.statement, original);
    }

    /// Runs both functions on whole numbers at sizes from -1 to 70, and gives the fallbacks taken.
    static std::string compare(const std::string& code) {
        save("f.c", code + R"(
#include <stdio.h>
#include <string.h>
int main(void) {
    static T memory[2][3][70 * 70 + 1];
    void (*volatile versions[])(int, T *, T *, T *) = {optimized, original};
    for (int n = -1; n <= 70; n++) {
        for (int v = 0; v < 2; v++) {
            for (int e = 0; e < 3 * 70 * 70; e++) memory[v][e % 3][e / 3] = e * 7 % 23 - 9;
            versions[v](n, memory[v][0], memory[v][1] + 1, memory[v][2]);
        }
        if (memcmp(memory[0], memory[1], sizeof memory[0])) return printf("differs at %d", n);
    }
    printf("%d", fallbacks);
})");
        std::set<std::string> outcomes;
        for (const char* compiler : {"cc -O2 -march=native -fopenmp", "cc -O1",
                                     TILEWRIGHT_CLANG " -x c -O2 -march=native"}) {
            const std::string command = fmt::format(
                "({} -std=c99 -Wall -Wextra -Werror f.c -lm && ./a.out) >log 2>&1", compiler);
            // NOLINTNEXTLINE(bugprone-command-processor): the commands are this file's own.
            EXPECT_EQ(std::system(command.c_str()), 0) << compiler << '\n' << code;
            outcomes.insert(contents("log"));
        }
        return fmt::to_string(fmt::join(outcomes, " or "));
    }
};

TEST_F(Regions, ARowIsWholeVectorsAndATail) {
    const Expr sum = make(Op::Add, f64, {at("C", {j, i}), at("A", {n - 1 - j, i})});
    const Expr value = make(Op::Max, f64, {sum, make(Op::Cast, f64, {i - j})});
    For row{j, i, n - 1, Store{at("C", {j, i}), value}, LoopKind::vector, 8};
    row.iterations = Iterations::independent;
    const std::string code = source(counted(i, n, row, LoopKind::parallel), R"(
        for (int i = 0; i < n; i++) for (int j = i; j < n; j++) {
            const T sum = C[i * n + j] + A[i * n + n - 1 - j];
            C[i * n + j] = sum > i - j ? sum : i - j;
        }
        (void)B;)");
    EXPECT_THAT(
        code, AllOf(HasSubstr("j += 8"), HasSubstr("C[i * n + j]"), HasSubstr("schedule(dynamic")));
    EXPECT_EQ(compare(code), "0");
}

TEST_F(Regions, ARegisterTileIsAVariableForEachVector) {
    const Expr lane = index_variable("lane", {0, 15});
    const Expr line = index_variable("line", {0, 1});
    const auto whole = [&](const Expr& to, const Expr& from) {
        return counted(line, index_constant(2),
                       counted(lane, index_constant(16), Store{to, from}, LoopKind::vector, 16),
                       LoopKind::unrolled, 2);
    };
    const Expr row = (i * 2) + line;
    const Expr column = (j * 16) + lane;
    const Expr sum = at("sums", {lane, line});
    const Expr step =
        make(Op::Fma, f64, {make(Op::Neg, f64, {at("A", {k, row})}), at("B", {column, k}), sum});
    const Block tile{{scratch(sum->name, f64, {16, 2}), whole(sum, at("C", {column, row})),
                      counted(k, n, whole(sum, step)), whole(at("C", {column, row}), sum)}};
    setting.assumptions = all_of({less(0, n), equal(n % 16, 0)});
    const std::string code = source(
        counted(i, n / 2, counted(j, n / 16, tile, LoopKind::parallel), LoopKind::parallel),
        R"(for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++)
               C[i * n + j] -= A[i * n + k] * B[k * n + j];)");
    EXPECT_THAT(code, AllOf(HasSubstr("sums_3 -= "), Not(HasSubstr("sums[")),
                            HasSubstr("collapse(2) schedule(static)")));
    EXPECT_EQ(compare(code), "68");
}

TEST_F(Regions, WithoutMemoryTheOriginalRuns) {
    const Expr count = select(equal(n, 5), int64_t{1} << 55, max(n, 0));
    Realize storage{Symbol("copy"), {f64}, {{index_constant(0), count - 1}}, {0}};
    storage.memory = MemoryType::Heap;
    storage.status = scratch_status;
    const Block body{
        {storage, counted(i, n, Store{at("copy", {i}), at("A", {i, i})}),
         counted(i, n, Store{at("C", {i, index_constant(0)}), at("copy", {n - 1 - i})})}};
    EXPECT_EQ(compare(source(body,
                             "(void)B; for (int i = 0; i < n; i++) "
                             "C[i] = A[(n - 1 - i) * (n + 1)];")),
              "1");
}

TEST_F(Regions, NewNamesKeepClearOfTheFiles) {
    type = Int(64);
    setting.identifiers = {"tw_min", "tw2_f_loops"};
    setting.macros = {"t", "j"};
    const Expr read = at("A", {j, index_constant(0)}, type);
    const Expr square = make(Op::Mul, type, {read, read});
    const Stmt store = Store{at("C", {j, index_constant(0)}, type), square};
    const std::string code =
        source(counted(j, min(n, 50), store, LoopKind::vector, 8),
               "(void)B; for (int x = 0; x < n && x < 50; x++) C[x] = A[x] * A[x];");
    EXPECT_EQ(compare("int tw_min, tw2_f_loops;\n#define t 1\n#define j 2\n" + code), "0");
}

}  // namespace
}  // namespace tilewright::core
