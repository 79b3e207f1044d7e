// `tilewright tune`, and schedules for a described machine.
#include "cli/tuning.h"

#include <csignal>

#include "cli/files/array_file.h"
#include "cli/spawn.h"
#include "driver/tune.h"
#include "text/text.h"

namespace tilewright::core {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

const std::string blur = R"(input a: u16[x, y]  # the schedule is left open
across(x, y) = a(x, y) + a(x + 1, y) + a(x + 2, y)
output f(x, y) = across(x, y) + across(x, y + 1) + across(x, y + 2)
)";

class Tune : public InScratchDirectory {};

TEST_F(Tune, DurationsHaveUnits) {
    for (const auto& [text, seconds] : {std::pair("500ms", 0.5),
                                        {"30s", 30},
                                        {"2m", 120},
                                        {"1.5m", 90},
                                        {"1h30m", 5400},
                                        {"30 s", 30}}) {
        EXPECT_EQ(parse_duration(text, {}), seconds);
    }
    for (const char* text : {"", "30", "s", "-1s", "1..5s", "1,5s", "infs", "2min", "0s", "25h"})
        EXPECT_THROW(parse_duration(text, {}), RuntimeError) << text;
    save("p.tw", blur);
    EXPECT_THAT(spawn(TILEWRIGHT_COMMAND, {"tune", "p.tw", "--budget", "soon"}).err,
                AllOf(StartsWith("--budget soon: error"), HasSubstr("500ms")));
}

TEST_F(Tune, TheSavedTextKeepsEveryLine) {
    const Directives chosen = parse_text(blur + "schedule\nf.parallel(y)", "").directives;
    const std::string tail = "\n# Tuned.\nschedule\n  f.parallel(y)\n";
    EXPECT_EQ(with_schedule(blur, chosen, "Tuned."), blur + tail);
    EXPECT_EQ(with_schedule(blur + "schedule\n# my schedule\n f.unroll(x, 2)", chosen, "Tuned."),
              blur + "# schedule\n# my schedule\n#  f.unroll(x, 2)\n" + tail);
    EXPECT_EQ(with_schedule(blur + "schedule\n autoschedule()\n", chosen, "Tuned."),
              blur + "# schedule\n#  autoschedule()\n" + tail);
    EXPECT_EQ(with_schedule("#\r\noutput f(x, y) = x # end", chosen, "Tuned."),
              "#\r\noutput f(x, y) = x # end\r\n\r\n# Tuned.\r\nschedule\r\n  f.parallel(y)\r\n");
}

TEST_F(Tune, SavesAProgramThatVerifiesAndReplacesNothingUnasked) {
    save("p.tw", blur);
    save("p.tuned.tw", "precious");
    const Outcome outcome =
        spawn(TILEWRIGHT_COMMAND, {"tune", "p.tw", "--size", "200x100", "--budget", "1ms"});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("schedule  1 of"));
    EXPECT_THAT(outcome.out, HasSubstr("p.tuned-2.tw"));
    EXPECT_THAT(files_here(), ElementsAre("p.tuned-2.tw", "p.tuned.tw", "p.tw"));
    EXPECT_EQ(contents("p.tw"), blur);
    EXPECT_EQ(contents("p.tuned.tw"), "precious");
    EXPECT_THAT(contents("p.tuned-2.tw"), AllOf(StartsWith(blur), HasSubstr("\nschedule\n")));
    write_array_file("a.npy", array_of<uint16_t>({3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9}));
    succeed({"run", "p.tuned-2.tw", "-i", "a.npy", "--size", "1x1", "-o", "f.npy", "--verify"});
    EXPECT_THAT(elements<uint16_t>(read_array_file("f.npy").array), ElementsAre(45));
    EXPECT_THAT(spawn(TILEWRIGHT_COMMAND, {"tune", "p.tw", "-o", "absent/x.tw"}).err,
                StartsWith("absent/x.tw: error: cannot write"));
}

TEST_F(Tune, CtrlCKeepsTheBestSoFar) {
    save("p.tw", blur);
    const Outcome outcome = spawn(
        TILEWRIGHT_COMMAND, {"tune", "p.tw", "--budget", "1h", "-o", "p.tw"}, [](pid_t child) {
            while (contents("stderr").empty()) usleep(1000);
            kill(child, SIGINT);
        });
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.out, HasSubstr("until interrupted"));
    EXPECT_THAT(contents("p.tw"), StartsWith(blur));
    EXPECT_FALSE(parse_file("p.tw").directives.empty());
}

/// Tunes for a 300x200 output until `count` schedules have been tried, and gives their lines.
Words trials_of(const std::string& text, size_t count) {
    const Source source = parse_text(text, "p.tw");
    Words lines;
    TuneOptions options;
    options.budget_seconds = 3600;
    options.known.outputs = {{{{0, 300}, {0, 200}}}};
    options.progress = [&](const std::string& line) {
        if (line.starts_with("schedule")) lines.push_back(line);
    };
    // Between the lines, this ends each timing at once.
    size_t seen = 0;
    options.is_interrupted = [&] {
        return std::exchange(seen, lines.size()) == lines.size() || lines.size() >= count;
    };
    tune(source.program, source.directives, Target(), options);
    return lines;
}

TEST_F(Tune, TheProgramsOwnScheduleCompetes) {
    EXPECT_THAT(trials_of(blur + "schedule\nacross.compute_root()", 3),
                ElementsAre(HasSubstr("the program's own"), HasSubstr("predicted"),
                            HasSubstr("predicted")));
}

TEST_F(Tune, RegroupedSumsPassAndWrongAnswersDoNot) {
    const std::string sum = R"(input a: f32[x]
rdom r(0, 10000)
total() = 0.0
total() += a(r.x)
output f(x, y) = {}
schedule
total.compute_root().update(0).split(r.x, ro, ri, 8).reorder(ro, ri)
)";
    EXPECT_THAT(trials_of(fmt::format(fmt::runtime(sum), "total() + x"), 2),
                ElementsAre(Not(HasSubstr("refused")), Not(HasSubstr("refused"))));
    // An integer output has no tolerance.
    const std::string whole = fmt::format(fmt::runtime(sum), "i32(total() * 65536)");
    EXPECT_THAT([&] { trials_of(whole + "autoschedule()", 1); },
                testing::ThrowsMessage<RuntimeError>(HasSubstr("no schedule passed its check")));
}

class Machines : public InScratchDirectory {};

TEST_F(Machines, APrintedDescriptionGuidesEveryCommand) {
    EXPECT_THAT(succeed({"machine", "--list"}), HasSubstr("host\nlaptop-2-avx2\n"));
    save("big.toml", succeed({"machine", "server-64-avx512"}));
    save("p.tw", blur + "estimate a(x: 0..1001, y: 0..1001)\nestimate f(x: 0..999, y: 0..999)\n");
    // The machine has wider vectors and more permutes than the target.
    EXPECT_THAT(succeed({"bench", "p.tw", "--machine", "big.toml", "--target", "x86-64-linux",
                         "--size", "99x9", "--verify"}),
                HasSubstr("verified"));
    succeed({"compile", "p.tw", "--machine", "big.toml", "-e", "assembly,schedule"});
    EXPECT_THAT(contents("p.s"), HasSubstr("zmm"));
    const std::string wide = contents("p.schedule");
    succeed({"compile", "p.tw", "--machine", "laptop-2-avx2", "-e", "assembly,schedule"});
    EXPECT_THAT(contents("p.s"), AllOf(HasSubstr("ymm"), Not(HasSubstr("zmm"))));
    EXPECT_NE(contents("p.schedule"), wide);
    EXPECT_THAT(spawn(TILEWRIGHT_COMMAND, {"bench", "p.tw", "--machine", "big"}).err,
                StartsWith("--machine big: error: unknown machine"));
}

TEST_F(Machines, CompileSaysWhichSizesItAssumed) {
    save("p.tw", blur);
    const Outcome outcome = spawn(TILEWRIGHT_COMMAND, {"compile", "p.tw", "-e", "c_header"});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.err, AllOf(StartsWith("p.tw: note:"), HasSubstr("`f` is 2048 x 2048")));
    save("p.tw", blur + "schedule\nf.parallel(y)\n");
    succeed({"compile", "p.tw", "-e", "c_header"});
}

}  // namespace
}  // namespace tilewright::core
