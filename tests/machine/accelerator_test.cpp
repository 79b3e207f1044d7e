#include "machine/accelerator.h"

#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

namespace tilewright::core {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

TEST(AcceleratorFile, ReadsBackWhatIsPrinted) {
    for (const Accelerator& machine : built_in_accelerators()) {
        const std::string text = print_accelerator(machine);
        EXPECT_EQ(print_accelerator(parse_accelerator(text, "a.toml").value()), text);
        std::string saved = "\xef\xbb\xbf";
        for (const char c : text) saved += c == '\n' ? "\r\n" : std::string(1, c);
        EXPECT_EQ(print_accelerator(parse_accelerator(saved, "a.toml").value()), text);
    }
}

TEST(AcceleratorFile, TheManualsExampleReads) {
    std::ostringstream page;
    page << std::ifstream(TILEWRIGHT_SOURCE_DIR "/docs/accelerators.md").rdbuf();
    const std::string text = page.str().substr(page.str().find("```toml\n") + 8);
    const Accelerator machine =
        parse_accelerator(text.substr(0, text.find("```")), "a.toml").value();
    EXPECT_EQ(machine.scratchpad_for(Holds::outputs), machine.scratchpad_for(Holds::inputs));
    EXPECT_EQ(machine.tile_rules.at("c").step, 8);
}

TEST(AcceleratorFile, RefusalsGiveTheLineAndTheCause) {
    const std::tuple<std::string, std::string, int, std::string> rows[] = {
        {"\"f16\"", "\"half\"", 3, "must be one of i8"},
        {"alignment = 8", "alignment = 0", 4, "must be from 1"},
        {"false", "\"no\"", 5, "true or false"},
        {"[\"weights\"]", "[\"inputs\"]", 12, "each once"},
        {"[\"inputs\"]", "\"inputs\"", 8, "is a list"},
        {"bytes = 32768", "bytes = \"32K\"", 9, "without quotes or a unit"},
        {"bytes = 32768", "size = 32768", 9, "unknown key `size`"},
        {"[[scratchpad]]\nholds = [\"outputs\"]\nbytes = 32768", "", 7,
         "none that holds \"outputs\""},
        {"[dma]", "[dma", 19, "not valid TOML"},
    };
    for (const auto& [from, to, line, cause] : rows) {
        std::string text = print_accelerator(*find_accelerator("smv"));
        text.replace(text.find(from), from.size(), to);
        EXPECT_THAT([&] { parse_accelerator(text, "a.toml"); },
                    ThrowsMessage<CompileError>(AllOf(
                        StartsWith("a.toml:" + std::to_string(line) + ":"), HasSubstr(cause))));
    }
}

}  // namespace
}  // namespace tilewright::core
