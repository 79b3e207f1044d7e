// Libraries, linked by the system's C compiler into programs that call them.
#include "driver/library.h"

#include "cli/scratch.h"
#include "support_text.h"

namespace tilewright::core {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

const std::string blur = R"(input a: u8[x, y]
param bias: i8
across(x, y) = i32(a(x, y)) + a(x + 2, y)
output o(x, y) = across(x, y - 1) + across(x, y) + bias
)";
const std::string in_strips = R"(schedule
  o.split(y, yo, yi, 4).parallel(yo).vectorize(x, 8)
  across.compute_root().vectorize(x, 8)
)";

/// What every caller starts with. A failed CHECK makes it exit with 1.
const std::string prelude = R"c(
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(holds) do { if (!(holds)) { printf("not so: %s\n", #holds); exit(1); } } while (0)

static inline halide_buffer_t over(void* host, int code, int bits, int rank,
                                   halide_dimension_t* dim) {
    halide_buffer_t buffer = {0, 0, host, 0, {code, bits, 1}, rank, dim, 0};
    return buffer;
}
)c";

/// Buffers for `blur`, and a check of its result.
const std::string blur_prelude = R"c(
uint8_t pixels[3 * 42 * 31];
int32_t sums[40 * 30];
halide_dimension_t in_shape[] = {{0, 42, 1, 0}, {-1, 31, 42, 0}};
halide_dimension_t out_shape[] = {{0, 40, 1, 0}, {0, 30, 40, 0}};
halide_buffer_t in = {0, 0, pixels, 0, {1, 8, 1}, 2, in_shape, 0};
halide_buffer_t out = {0, 0, (uint8_t*)sums, 0, {0, 32, 1}, 2, out_shape, 0};

void check_blur(int (*blur)(halide_buffer_t*, int8_t, halide_buffer_t*)) {
    for (size_t i = 0; i < sizeof pixels; ++i) pixels[i] = rand();
    CHECK(blur(&in, -3, &out) == 0);
    const int dx = 2 * in_shape[0].stride, dy = in_shape[1].stride;
    for (int i = 0; i < 40 * 30; ++i) {
        const uint8_t* p = in.host + i % 40 * in_shape[0].stride + i / 40 * dy;
        CHECK(sums[i] == p[0] + p[dx] + p[dy] + p[dx + dy] - 3);
    }
}
)c";

std::vector<Symbol> arguments_of(const Program& program) {
    std::vector<Symbol> names;
    names.reserve(program.inputs.size());
    for (const Array& input : program.inputs) names.push_back(input.name);
    for (const Parameter& parameter : program.parameters) names.push_back(parameter.name);
    return names;
}

LibraryTarget source_of(const std::string& text, const std::string& target = "host") {
    const Source source = parse_text(text, "te{s}t.tw");
    return {source.program, source.directives, Target(target)};
}

class Libraries : public InScratchDirectory {
protected:
    /// Writes NAME.h and NAME.o.
    static void compile(const std::string& name, const std::vector<LibraryTarget>& sources) {
        const Library library(name, arguments_of(sources[0].program), sources);
        save(name + ".h", library.header());
        save(name + ".o", library.object());
    }

    /// Gives all that `command` printed.
    static std::string shell(const std::string& command) {
        // NOLINTNEXTLINE(bugprone-command-processor): the commands are this file's own.
        EXPECT_EQ(std::system(("(" + command + ") >log 2>&1").c_str()), 0) << contents("log");
        return contents("log");
    }

    /// Builds and runs a C program that includes f.h.
    static std::string run_c(const std::string& code, const std::string& link = "f.o") {
        save("main.c", "#include \"f.h\"\n" + prelude + code);
        return shell("cc -std=c99 -pedantic -Wall -Wextra -Werror main.c " + link +
                     " -pthread && ./a.out");
    }

    /// Builds and runs a C++ program that checks `function`, which f.h declares for `blur`.
    static std::string run_blur_in_cxx(const std::string& function, int width, int height,
                                       const std::string& link) {
        save("main.cpp", fmt::format(R"(#include "f.h"
            #include "HalideBuffer.h"
            int main() {{
                Halide::Runtime::Buffer<int, 2> out({1}, {2});
                Halide::Runtime::Buffer<uint8_t> in(nullptr, 0, 0);
                if ({0}(in, 1, out) != 0) return 1;
                in.allocate();
                in.fill(2);
                return {0}(in, 1, out) == 0 && out.all_equal(9) ? 0 : 2;
            }})",
                                     function, width, height));
        return shell("c++ -std=c++17 -Wall -Wextra -I '" TILEWRIGHT_SOURCE_DIR
                     "/include/halide' main.cpp " +
                     link + " && ./a.out");
    }
};

/// What objects and C source have in common.
class LibrariesAndSources : public Libraries, public testing::WithParamInterface<bool> {
protected:
    static void compile(const std::string& name, const std::vector<LibraryTarget>& sources) {
        if (!GetParam()) return Libraries::compile(name, sources);
        compile_source(name, Library(name, arguments_of(sources[0].program), sources));
    }

    static void compile_source(const std::string& name, const Library& library) {
        save(name + ".h", library.header());
        save(name + ".c", library.c_source());
        shell("cc -std=c99 -O1 -Wall -Wextra -Werror -c " + name + ".c");
    }
};

INSTANTIATE_TEST_SUITE_P(, LibrariesAndSources, testing::Bool(),
                         [](const auto& info) { return info.param ? "source" : "object"; });

TEST_P(LibrariesAndSources, RunOnAnyStrides) {
    for (const std::string& schedule : {std::string(), in_strips}) {
        compile("f", {source_of(blur + schedule)});
        EXPECT_EQ(run_c(blur_prelude + R"c(int main(void) {
            check_blur(f);
            in_shape[0].stride = 3, in_shape[1].stride = 3 * 42;
            check_blur(f);
            in.host += 41, in_shape[0].stride = -1;
            check_blur(f);
            in_shape[0].stride = 0;
            check_blur(f);
        })c"),
                  "");
    }
}

TEST_F(Libraries, RepeatAStep) {
    compile("f", {source_of(R"(input a: i32[x]
param n: i32
step(x) = repeat_image(a)(x + 1) + 1
output o(x) = iterate(step, n)
)")});
    EXPECT_EQ(run_c(R"c(int main(void) {
        int32_t first[] = {10, 20, 30, 40, 50, 60}, last[3];
        halide_dimension_t dense[] = {{0, 3, 1, 0}}, stepped[] = {{0, 3, 2, 0}};
        halide_buffer_t a = over(first, 0, 32, 1, dense), o = over(last, 0, 32, 1, dense);
        for (int n = 0; n < 40; ++n) CHECK(f(&a, n, &o) == 0 && last[0] == first[n % 3] + n);
        CHECK(f(&a, -5, &o) == 0 && last[2] == 30);
        a.dim = stepped;
        CHECK(f(&a, 4, &o) == 0 && last[0] == 34 && last[2] == 14);
    })c"),
              "");
}

TEST_F(Libraries, KeepWhatTheyMakeOfAConstantInputForTheSameDescriptor) {
    compile("f", {source_of(R"(constant input w: i32[x]
param gain: i32
scaled(x) = w(x) * gain
output o(x) = scaled(x) + 1
schedule
  scaled.compute_root()
)")});
    EXPECT_EQ(run_c(R"c(int main(void) {
        int32_t weights[] = {1, 2, 3, 4}, result[2];
        halide_dimension_t dense[] = {{0, 2, 1, 0}}, stepped[] = {{0, 2, 2, 0}};
        halide_buffer_t w = over(weights, 0, 32, 1, dense), o = over(result, 0, 32, 1, dense);
        CHECK(f(&w, 10, &o) == 0 && result[1] == 21);
        weights[1] = 5;
        CHECK(f(&w, 10, &o) == 0 && result[1] == 21);
        w = over(weights, 0, 32, 1, dense);
        CHECK(f(&w, 10, &o) == 0 && result[1] == 51);
        CHECK(f(&w, 100, &o) == 0 && result[1] == 501);
        weights[1] = 6;
        tw_forget_constants();
        CHECK(f(&w, 100, &o) == 0 && result[1] == 601);
        w.host += 2 * sizeof(int32_t);
        CHECK(f(&w, 100, &o) == 0 && result[1] == 401);
        w.host = (uint8_t*)weights, w.dim = stepped;
        CHECK(f(&w, 100, &o) == 0 && result[1] == 301);
    })c"),
              "");
}

TEST_P(LibrariesAndSources, ReturnACodeAndAMessageForBadArguments) {
    compile("f", {source_of(blur + in_strips)});
    const std::string printed = run_c(blur_prelude + R"c(
        static void handler(void* context, const char* text) { printf("%d[%s]", !!context, text); }
        int main(void) {
            sums[0] = 77;
            CHECK(f(NULL, 0, &out) == halide_error_code_buffer_argument_is_null);
            halide_set_error_handler(handler);
            halide_buffer_t bad = over(pixels, 2, 32, 2, in_shape);
            CHECK(f(&bad, 0, &out) == halide_error_code_bad_type);
            bad = over(pixels, 1, 8, 1, in_shape);
            CHECK(f(&bad, 0, &out) == halide_error_code_bad_dimensions);
            bad = over(sums + 5, 1, 8, 2, in_shape);
            CHECK(f(&bad, 0, &out) == halide_error_code_constraint_violated);
            in_shape[0].extent = 41;
            CHECK(f(&in, 0, &out) == halide_error_code_access_out_of_bounds);
            in_shape[0].stride = 2;
            CHECK(f(&in, 0, &out) == halide_error_code_access_out_of_bounds);
            in_shape[0].extent = -1;
            CHECK(f(&in, 0, &out) == halide_error_code_buffer_extents_negative);
            in_shape[0].extent = 42, out_shape[1].stride = 39;
            CHECK(f(&in, 0, &out) == halide_error_code_constraint_violated);
            CHECK(sums[0] == 77);
        })c");
    for (const char* part : {"f: error: no buffer was given for `a`\n",
                             "0[f: error: `a` holds u8, but its buffer holds f32]",
                             "has 2 dimensions", "`o` and the input `a` overlap", "0[te{s}t.tw:1",
                             "42x31", "41x31", "its elements overlap"}) {
        EXPECT_THAT(printed, HasSubstr(part));
    }
}

TEST_P(LibrariesAndSources, AnswerBoundsQueries) {
    compile("f", {source_of(blur)});
    compile("g", {source_of(blur, "host-no_bounds_query")});
    EXPECT_THAT(run_c("#include \"g.h\"\n" + blur_prelude + R"c(int main(void) {
            halide_dimension_t shape[2] = {{0}};
            halide_buffer_t query = over(NULL, 0, 0, 2, shape);
            sums[0] = 77;
            CHECK(f(&query, 0, &out) == 0);
            CHECK(memcmp(shape, in_shape, sizeof shape) == 0 && query.type.bits == 8);
            CHECK(sums[0] == 77);
            CHECK(g(&query, 0, &out) == halide_error_code_host_is_null);
        })c",
                      "f.o g.o"),
                HasSubstr("`a` is not allocated"));
}

TEST_P(LibrariesAndSources, KeepTheUsersAssertionsOnEveryPath) {
    compile("f", {source_of(R"(input a: u8[x, c]
param n: i32
constrain a.stride(0) = 3
constrain a.stride(1) = 1
require n > 0, "n is {}", n
output o(x) = a(x, 0) + a(x, 2)
)")});
    EXPECT_THAT(run_c(R"c(int main(void) {
        uint8_t rgb[] = {1, 2, 3, 4, 5, 6}, sum[4] = {0};
        halide_dimension_t shape[2] = {{0}}, row = {0, 2, 1, 0};
        halide_buffer_t in = over(NULL, 1, 8, 2, shape), out = over(sum, 1, 8, 1, &row);
        CHECK(f(&in, 1, &out) == 0 && shape[0].stride == 3 && shape[1].stride == 1);
        in.host = rgb;
        for (row.stride = 1; row.stride <= 2; ++row.stride) {
            CHECK(f(&in, 1, &out) == 0 && sum[0] == 4 && sum[row.stride] == 10);
            CHECK(f(&in, -5, &out) == halide_error_code_requirement_failed);
        }
        shape[0].stride = 1;
        CHECK(f(&in, 1, &out) == halide_error_code_constraint_violated);
    })c"),
                HasSubstr("n is -5"));
}

TEST_P(LibrariesAndSources, LetCoordinatesWrap) {
    compile("f", {source_of("g(i) = i >> 1\noutput o(x) = g(x + 20) + g(x)\n")});
    EXPECT_EQ(run_c(R"c(int main(void) {
        int32_t o[30];
        halide_dimension_t row = {INT32_MAX - 30, 30, 1, 0};
        halide_buffer_t out = over(o, 0, 32, 1, &row);
        CHECK(f(&out) == 0);
        for (int i = 0, x = row.min; i < 30; ++i, ++x)
            CHECK(o[i] == ((int32_t)(x + 20U) >> 1) + (x >> 1));
    })c"),
              "");
}

TEST_P(LibrariesAndSources, TakeScalarsTuplesConstantsAndAContext) {
    LibraryTarget source = source_of(R"(input table: i16[i]
param on: bool
param small: i16 = 7
param big: u64
param real: f32
param exact: f64
output pair(x) = {select(on, table(x) * small, i16(0)), f64(real) + exact}
output last() = print(big + u64(1), "next is {}", big + u64(1))
)",
                                     "host-user_context");
    Buffer<int16_t> wide(2, 3);
    wide.fill([](int x, int y) { return x + (10 * y); });
    const Buffer<int16_t> table = wide.sliced(0, 1);
    source.constants[Symbol("table")] = table.raw_buffer();
    std::vector<Symbol> arguments = arguments_of(source.program);
    arguments.erase(arguments.begin());
    std::ranges::reverse(arguments);
    const Library library("f", arguments, {source});
    save("f.h", library.header());
    save("f.a", library.static_library());
    if (GetParam()) compile_source("f", library);
    EXPECT_THAT(run_c(R"c(
        void halide_error(void* context, const char* text) { printf("%s:%s", (char*)context, text); }
        static void on_print(void* context, const char* text) { printf("%d<%s>", !!context, text); }
        int main(void) {
            int16_t first[3];
            double second[3];
            uint64_t last, big = UINT64_MAX - 1;
            halide_dimension_t row = {0, 3, 1, 0}, other = row;
            halide_buffer_t a = over(first, 0, 16, 1, &row), b = over(second, 2, 64, 1, &other);
            halide_buffer_t c = over(&last, 1, 64, 0, NULL);
            halide_set_custom_print(on_print);
            CHECK(f("mine", 0.25, 0.5f, big, -2, true, &a, &b, &c) == 0);
            CHECK(first[0] == -2 && first[2] == -42 && second[1] == 0.75 && last == UINT64_MAX);

            const char* context = "mine";
            void* all[] = {&context, &(double){1}, &(float){2}, &big, &(int16_t){3}, &(bool){0},
                           &a, &b, &c};
            CHECK(f_argv(all) == 0 && first[2] == 0 && second[2] == 3);
            other.extent = 2;
            CHECK(f_argv(all) == halide_error_code_constraint_violated);

            const halide_filter_metadata_t* about = f_metadata();
            CHECK(about->num_arguments == 9 && strcmp(about->name, "f") == 0);
            CHECK(about->arguments[4].scalar_def->u.i16 == 7 && about->arguments[4].type.bits == 16);
            CHECK(strcmp(about->arguments[7].name, "pair.1") == 0);
            CHECK(about->arguments[7].kind == halide_argument_kind_output_buffer);
        })c",
                      GetParam() ? "f.o" : "f.a"),
                AllOf(HasSubstr("0<next is 18446744073709551615\n>"), HasSubstr("mine:f: error")));
}

TEST_F(Libraries, ReportFailedAllocationsAndLeakNothing) {
    compile("f", {source_of(blur + in_strips)});
    EXPECT_THAT(run_c(blur_prelude + R"c(
        static int held, refuses;
        static void* get(void* context, size_t bytes) {
            return context || refuses ? NULL : (++held, (char*)malloc(bytes + 8) + 8);
        }
        static void put(void* context, void* memory) { held -= !context, free((char*)memory - 8); }
        int main(void) {
            halide_set_custom_malloc(get);
            halide_set_custom_free(put);
            check_blur(f);
            refuses = 1;
            CHECK(f(&in, 0, &out) == halide_error_code_out_of_memory && held == 0);
        })c"),
                HasSubstr("out of memory: `across`"));
}

TEST_F(Libraries, ShareOnePoolAndNeedOnlyLibc) {
    compile("f", {source_of(blur + in_strips)});
    compile("g", {source_of(blur + in_strips, "x86-64-linux-no_runtime")});
    save("runtime.a", runtime_static_library(Target()));
    const std::string caller = "#include \"g.h\"\n" + blur_prelude + R"c(
        #include <sys/wait.h>
        #include <unistd.h>
        void check_threads(int count) {
            char line[200];
            for (FILE* status = fopen("/proc/self/status", "r"); fgets(line, 200, status);) {
                if (strncmp(line, "Threads:", 8) == 0) CHECK(atoi(line + 8) == count);
            }
        }
        void check_large(int (*blur)(halide_buffer_t*, int8_t, halide_buffer_t*)) {
            static uint8_t zeros[1002 * 1001];
            int32_t* all = calloc(1000 * 1000, sizeof *all);
            halide_dimension_t from[] = {{0, 1002, 1, 0}, {-1, 1001, 1002, 0}};
            halide_dimension_t to[] = {{0, 1000, 1, 0}, {0, 1000, 1000, 0}};
            halide_buffer_t a = over(zeros, 1, 8, 2, from), o = over(all, 0, 32, 2, to);
            CHECK(blur(&a, 5, &o) == 0);
            for (int i = 0; i < 1000 * 1000; ++i) CHECK(all[i] == 5);
        }
        int main(void) {
            halide_set_num_threads(3);
            check_blur(f);
            check_blur(g);
            check_threads(1);
            check_large(f);
            check_large(g);
            check_threads(3);
            int status = 0;
            if (fork() == 0) check_large(f); else wait(&status);
            CHECK(status == 0);
        })c";
    shell("cc -shared f.o -o libf.so -Wl,--no-undefined && cc -shared g.o -o libg.so");
    for (const char* link : {"f.o g.o runtime.a -nodefaultlibs -lc", "-no-pie f.o g.o",
                             "-static f.o g.o", "./libf.so ./libg.so", "f.o ./libg.so"}) {
        EXPECT_EQ(run_c(caller, link), "") << link;
    }
    EXPECT_THAT(shell("nm f.o"), Not(testing::ContainsRegex("llvm|LLVM| [UTWV] _Z|__cxa|__gxx")));
}

TEST_F(Libraries, RunTheFirstTargetThatTheProcessorSuits) {
    if (!Target().has_feature(Target::AVX2)) GTEST_SKIP() << "this machine has no AVX2";
    compile("f", {source_of("output o() = 3", "x86-64-linux-avx512_skylake"),
                  source_of("output o() = 2", "x86-64-linux-avx-avx2-f16c-fma-sse41"),
                  source_of("output o() = 1", "x86-64-linux")});
    const std::string call = R"c(
        int32_t o;
        halide_buffer_t out = {0, 0, (uint8_t*)&o, 0, {0, 32, 1}, 0, 0, 0};)c";
    EXPECT_EQ(run_c(call + R"c(int main(void) { CHECK(f(&out) == 0); printf("%d", o); })c"),
              Target().has_feature(Target::AVX512) ? "3" : "2");
    EXPECT_THAT(run_c(call + R"c(
        static int pretended;
        int tw_instruction_set(void) { return pretended; }
        int main(void) {
            CHECK(f(&out) == halide_error_code_generic_error);
            for (pretended = 1; pretended <= 2; ++pretended) CHECK(f(&out) == 0 && o == pretended);
        })c"),
                HasSubstr("this processor cannot run code for x86-64-linux-avx512,"));
}

TEST_F(Libraries, AssembleAndServeCxxInANamespace) {
    const LibraryTarget source = source_of(blur, "x86-64-linux");
    const Library library("photo::soft::blur", arguments_of(source.program), {source});
    EXPECT_THAT(library.statement(), HasSubstr("photo__soft__blur for x86-64-linux-sse41"));
    EXPECT_THAT(library.llvm_assembly(), HasSubstr("define i32 @photo__soft__blur("));
    EXPECT_THAT(print_directives(library.directives()), HasSubstr("vectorize"));
    save("f.h", library.header());
    save("f.s", library.assembly());
    EXPECT_EQ(run_blur_in_cxx("photo::soft::blur", 9, 5, "f.s -pthread"), "");
}

TEST_F(Libraries, AsSourceAreCxxTooAndHaveOneTarget) {
    const LibraryTarget source = source_of(blur + in_strips);
    const Library library("photo::blur", arguments_of(source.program), {source});
    save("f.h", library.header());
    save("f.cpp", library.c_source());
    EXPECT_EQ(run_blur_in_cxx("photo::blur", 900, 500, "f.cpp -fopenmp"), "");
    EXPECT_THAT(
        [&] { return Library("f", arguments_of(source.program), {source, source}).c_source(); },
        ThrowsMessage<CompileError>(HasSubstr("C source is for one target")));
}

TEST_P(LibrariesAndSources, KeepUsersNamesAsText) {
    compile("f", {source_of("param `int`: i32\nparam `*/ x`: i32\nparam `/* x`: i32\n"
                            "output `9?`() = `int` + `*/ x` * `/* x`\n")});
    EXPECT_EQ(run_c(R"c(int main(void) {
        int32_t o;
        halide_buffer_t out = over(&o, 0, 32, 0, NULL);
        CHECK(f(1, 2, 3, &out) == 0 && o == 7);
        printf("%s", f_metadata()->arguments[1].name);
    })c"),
              "*/ x");
}

TEST_F(Libraries, RefuseWhatCannotBeCompiled) {
    const LibraryTarget source = source_of(blur);
    const std::vector<Symbol> all = arguments_of(source.program);
    const auto refusal = [](const std::string& name, const std::vector<Symbol>& arguments,
                            const std::vector<LibraryTarget>& targets, const char* cause) {
        EXPECT_THAT([&] { return Library(name, arguments, targets).object(); },
                    ThrowsMessage<CompileError>(HasSubstr(cause)));
    };
    for (const char* name : {"", "2x", "a-b", "int", "main", "a::", "f(); int g"})
        refusal(name, all, {source}, "cannot name a function");
    refusal("free", all, {source}, "the runtime uses the name");
    refusal("f", {all[0]}, {source}, "`bias`, which is not among the arguments");
    refusal("f", {all[0], all[1], all[0]}, {source}, "twice");
    refusal("f", {all[0], all[1], Symbol("o")}, {source}, "neither an input nor a parameter");
    refusal("f", all, {source, source_of(blur + "output p() = 1")}, "other arguments");
    refusal("f", all, {source_of(blur, "host-cuda")}, "GPU");
}

}  // namespace
}  // namespace tilewright::core
