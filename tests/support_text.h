// Programs for tests, from `.tw` text.
#pragma once

#include <gmock/gmock.h>

#include "program/graph.h"
#include "program/rewrite.h"
#include "text/text.h"

namespace tilewright::core {

/// A program and its stage graph. The text is the file `test.tw`.
struct Parsed {
    explicit Parsed(std::string_view text)
        : source(parse_text(text, "test.tw")),
          program(rewrite_algorithm(source.program, {})),
          graph(program) {}
    Parsed(const Parsed&) = delete;
    Parsed& operator=(const Parsed&) = delete;

    int id(std::string_view name) const { return graph.id(Symbol(name)); }

    Source source;
    Program program;
    StageGraph graph;
};

/// Matches a call that is refused at a line of `test.tw`, with a message that has all of `parts`.
template <typename Refusal = CompileError>
auto is_refused_at(int line, const std::vector<std::string>& parts) {
    std::vector<testing::Matcher<std::string>> all{
        testing::StartsWith(fmt::format("test.tw:{}:", line))};
    for (const std::string& part : parts) all.emplace_back(testing::HasSubstr(part));
    return testing::ThrowsMessage<Refusal>(testing::AllOfArray(all));
}

}  // namespace tilewright::core
