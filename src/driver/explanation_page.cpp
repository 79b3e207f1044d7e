// An explanation as HTML.
#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "driver/explain_figures.h"
#include "driver/page.h"
#include "text/lexer.h"

namespace tilewright::core {
namespace {

constexpr size_t longest_statement_lines = 16;

class SourceFiles {
public:
    explicit SourceFiles(const std::map<std::string, std::string>& given) : given_(given) {}

    /// The numbers of the line at `where`, and of those after it that are indented further.
    std::vector<size_t> statement_at(const SourceLocation& where) {
        const std::vector<std::string>& all = lines(where.file);
        if (where.line < 1 || where.line > std::ssize(all)) return {};
        const auto indent = [&](size_t line) { return all[line - 1].find_first_not_of(" \t\r"); };
        std::vector<size_t> numbers = {static_cast<size_t>(where.line)};
        for (size_t next = numbers[0] + 1;
             next <= all.size() && numbers.size() < longest_statement_lines &&
             indent(next) != std::string::npos && indent(next) > indent(numbers[0]);
             ++next)
            numbers.push_back(next);
        return numbers;
    }

    const std::vector<std::string>& lines(const std::string& file) {
        const auto [found, is_new] = lines_.try_emplace(file);
        if (!is_new) return found->second;
        std::stringstream text;
        std::error_code error;
        if (given_.contains(file)) {
            text << given_.at(file);
        } else if (std::filesystem::file_size(file, error) <= max_text_bytes) {
            text << std::ifstream(file).rdbuf();
        }
        for (std::string line; std::getline(text, line);) found->second.push_back(line);
        return found->second;
    }

private:
    const std::map<std::string, std::string>& given_;
    std::map<std::string, std::vector<std::string>> lines_;
};

/// The user's own lines where they can be found, and otherwise the definitions as `.tw` text.
std::string source_of_group(const ExplainedGroup& group, const ExplainedDetails& details,
                            SourceFiles& files) {
    std::map<std::string, std::set<size_t>> shown;
    std::string printed;
    for (const Symbol name : in_order(group, details)) {
        const ExplainedStage& stage = details.stages.at(name);
        bool is_found = false;
        for (const SourceLocation& where : stage.places) {
            for (const size_t line : files.statement_at(where)) {
                shown[where.file].insert(line);
                is_found = true;
            }
        }
        if (!is_found) printed += stage.text;
    }
    std::string text;
    for (const auto& [file, numbers] : shown) {
        text += file + '\n';
        for (const size_t line : numbers)
            text += fmt::format("{:4}  {}\n", line, files.lines(file)[line - 1]);
    }
    return text + printed;
}

std::string group_section(const Explanation& explanation, size_t index, SourceFiles& files) {
    const ExplainedGroup& group = explanation.groups[index];
    const GroupDetails& details = explanation.details->groups[index];
    return html::section(
        fmt::format("Group {}: {}", index + 1, group.stages.front()), group.where.to_string(),
        fmt::format("{}<h3>Tile and halos</h3>\n{}"
                    R"(<div class="beside"><div class="half"><h3>Source</h3>{}</div>)"
                    R"(<div class="half"><h3>Loops at these sizes</h3>{}</div></div>{})",
                    html::listing(to_text(group, explanation)), tile_figure(details.tile),
                    html::listing(source_of_group(group, *explanation.details, files)),
                    html::listing(details.loops),
                    html::folded("The loops after the last pass", html::listing(details.lowered))));
}

}  // namespace

std::vector<Symbol> in_order(const ExplainedGroup& group, const ExplainedDetails& details) {
    std::vector<Symbol> names = group.stages;
    names.insert(names.end(), group.inlined.begin(), group.inlined.end());
    std::ranges::sort(names, {}, [&](Symbol name) { return details.stages.at(name).position; });
    return names;
}

std::string to_html(const Explanation& explanation,
                    const std::map<std::string, std::string>& sources) {
    std::string body =
        html::listing(summary_text(explanation)) +
        html::section("Stages and fused groups",
                      "Groups run from top to bottom. An arc leads down from an array to a stage "
                      "that reads it.",
                      stage_graph_figure(explanation)) +
        html::section(
            "Roofline",
            "A dot is a group, at its measured time or else its predicted one. The line is the "
            "cost model's limit for this machine. A group lies above it where the model "
            "overrates its work, and at the far right where the caches hold its arrays.",
            roofline_figure(explanation)) +
        html::section("Schedule tree", "", html::listing(explanation.details->schedule_tree));
    SourceFiles files(sources);
    for (size_t i = 0; i < explanation.groups.size(); ++i)
        body += group_section(explanation, i, files);
    std::vector<std::string> outputs;
    for (const ExplainedArray& array : explanation.arrays) {
        if (array.is_output) outputs.push_back(array.name);
    }
    return html::page(fmt::format("Where the time goes in {}", fmt::join(outputs, ", ")), body);
}

}  // namespace tilewright::core
