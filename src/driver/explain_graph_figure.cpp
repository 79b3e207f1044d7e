#include <fmt/format.h>

#include <cmath>

#include "driver/explain_figures.h"
#include "driver/page.h"

namespace tilewright::core {
namespace {

// In pixels, as the style sheet has them.
constexpr int graph_row_height = 22;
constexpr int graph_box_gap = 8;
constexpr int arcs_width = 130;

class GraphDrawing {
public:
    explicit GraphDrawing(const Explanation& explanation) : details_(*explanation.details) {}

    void add_box(const std::string& heading, std::string_view colour,
                 const std::vector<std::pair<Symbol, const char*>>& members) {
        boxes_ += fmt::format(R"(<div class="box" style="box-shadow:inset 3px 0 {}">)"
                              R"(<div class="row">{}</div>)",
                              colour, heading);
        height_ += graph_row_height;
        for (const auto& [name, role] : members) {
            const int y = height_ + (graph_row_height / 2);
            for (const Symbol read : details_.stages.at(name).reads) add_arc(read, y, colour);
            // An inlined stage may stand in several groups, and the latest is its reader's own.
            rows_[name] = y;
            dots_ += fmt::format(R"(<circle cx="{}" cy="{}" r="3.5" fill="{}"/>)", arcs_width - 6,
                                 y, colour);
            boxes_ += fmt::format(
                R"(<div class="row"><code>{}</code><span class="faint">{}</span></div>)",
                html::escape(name.str()), role);
            height_ += graph_row_height;
        }
        boxes_ += "</div>\n";
        height_ += graph_box_gap;
    }

    std::string figure() const {
        return fmt::format(R"(<div class="graph"><svg width="{}" height="{}">)"
                           R"(<g fill="none" stroke-opacity="0.7">{}</g>{}</svg>)"
                           "<div>\n{}</div></div>\n",
                           arcs_width, height_, arcs_, dots_, boxes_);
    }

private:
    void add_arc(Symbol source, int y, std::string_view colour) {
        if (!rows_.contains(source)) return;
        const int from = rows_.at(source);
        const double bulge = std::min(3 * std::sqrt(y - from) + ((y - from) / 12.0), 160.0);
        arcs_ += fmt::format(R"(<path d="M{0} {1}C{2:.0f} {1} {2:.0f} {3} {0} {3}" stroke="{4}"/>)",
                             arcs_width - 6, from, arcs_width - 6 - bulge, y, colour);
    }

    const ExplainedDetails& details_;
    std::map<Symbol, int> rows_;
    int height_ = 0;
    std::string arcs_;
    std::string dots_;
    std::string boxes_;
};

}  // namespace

std::string stage_graph_figure(const Explanation& explanation) {
    const ExplainedDetails& details = *explanation.details;
    GraphDrawing drawing(explanation);
    std::vector<std::pair<Symbol, const char*>> members;
    members.reserve(details.inputs.size());
    for (const Symbol input : details.inputs) members.emplace_back(input, "");
    if (!members.empty()) drawing.add_box("<b>Inputs</b>", "#8891a0", members);
    for (size_t i = 0; i < explanation.groups.size(); ++i) {
        const ExplainedGroup& group = explanation.groups[i];
        members.clear();
        for (const Symbol name : in_order(group, details)) {
            const bool is_inlined = std::ranges::count(group.inlined, name) > 0;
            const char* stored = name == group.stages.front() ? "at the root" : "fused";
            members.emplace_back(name, is_inlined ? "inlined" : stored);
        }
        const std::optional<double> seconds = seconds_of(group);
        drawing.add_box(fmt::format("<b>Group {}</b><b>{}</b>", i + 1,
                                    seconds ? describe_seconds(*seconds) : ""),
                        html::colour(i), members);
    }
    return drawing.figure();
}

}  // namespace tilewright::core
