#include "summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "statistics.h"

namespace bench {
namespace {

using Figure = std::optional<double>;

/// A figure of each pipeline, how it is written, and the two that stand for the suite.
struct Column {
    std::string heading;
    std::function<Figure(const Standing&)> figure;
    std::function<std::string(double)> text;
    bool has_totals = true;
};

struct Total {
    std::string name;
    std::function<double(const std::vector<double>&)> of;
};

using Row = std::vector<std::string>;
/// The headings, the pipelines, and then the totals.
using Table = std::vector<Row>;

std::vector<double> figures_in(const Column& column, const Standings& standings) {
    std::vector<double> figures;
    for (const auto& outcome : standings) {
        if (const Figure figure = outcome.figures ? column.figure(*outcome.figures) : Figure()) {
            figures.push_back(*figure);
        }
    }
    return figures;
}

void add_totals(Table& table, const std::vector<Column>& columns, const std::vector<Total>& totals,
                const Division& division) {
    const auto& [prefix, standings] = division;
    size_t covered = 0;
    for (const Column& column : columns) {
        if (column.has_totals) covered = std::max(covered, figures_in(column, standings).size());
    }
    if (covered == 0) return;
    for (const Total& total : totals) {
        Row& row = table.emplace_back(
            Row{fmt::format("{}{}, {} of {}", prefix, total.name, covered, standings.size())});
        for (const Column& column : columns) {
            const std::vector<double> figures = figures_in(column, standings);
            row.push_back(column.has_totals && !figures.empty() ? column.text(total.of(figures))
                                                                : "");
        }
    }
}

Table tabulate(const std::string& title, const std::vector<Column>& columns,
               const std::vector<Total>& totals, const std::vector<Division>& divisions) {
    Table table = {{title}};
    for (const Column& column : columns) table[0].push_back(column.heading);
    for (const Division& division : divisions) {
        for (const auto& outcome : division.standings) {
            Row& row = table.emplace_back(Row{outcome.benchmark});
            for (const Column& column : columns) {
                const Figure figure = outcome.figures ? column.figure(*outcome.figures) : Figure();
                row.push_back(figure ? column.text(*figure) : "-");
            }
        }
    }
    for (const Division& division : divisions) add_totals(table, columns, totals, division);
    return table;
}

std::string as_plain_text(const Table& table) {
    std::string text;
    for (const Row& row : table) {
        text += fmt::format("{:26}", (text.empty() ? "" : "  ") + row[0]);
        for (size_t i = 1; i < row.size(); ++i) {
            text += fmt::format("{:>{}}", row[i], std::max<size_t>(table[0][i].size() + 3, 10));
        }
        text += "\n";
    }
    return text;
}

std::string as_markdown(Table table, size_t pipelines) {
    for (size_t i = 1; i <= pipelines; ++i) table[i][0] = "`" + table[i][0] + "`";
    table.insert(table.begin() + 1, Row(table[0].size(), "---"));
    std::string text;
    for (const Row& row : table) text += fmt::format("| {} |\n", fmt::join(row, " | "));
    return text;
}

Column ratio_column(const std::string& heading, std::optional<SpeedUp> Standing::* ratios,
                    double SpeedUp::* which) {
    return {
        heading,
        [=](const Standing& each) { return each.*ratios ? (*(each.*ratios)).*which : Figure(); },
        [](double ratio) { return fmt::format("{:.2f}x", ratio); }};
}

Column time_column(const std::string& heading,
                   const std::function<Figure(const Standing&)>& seconds) {
    const auto three_digits = [](double time) {
        const int decimals = time < 0.01 ? 2 : time < 0.1 ? 1 : 0;
        return fmt::format("{:.{}f} ms", 1e3 * time, decimals);
    };
    return {heading, seconds, three_digits, false};
}

Table speed_table(const std::string& title, const std::vector<Column>& columns,
                  const Standings& standings) {
    return tabulate(title, columns, {{"geomean", geometric_mean}, {"lowest", std::ranges::min}},
                    divisions_of(standings));
}

Table cost_table(const std::string& title, const Standings& standings) {
    const auto seconds = [](double time) { return fmt::format("{:.3f} s", time); };
    const std::vector<Column> columns = {
        {"Search",
         [](const Standing& each) { return each.search ? each.search->seconds : Figure(); },
         seconds},
        {"Its peak memory",
         [](const Standing& each) { return each.search ? each.search->peak_bytes : Figure(); },
         [](double bytes) { return fmt::format("{:.0f} MB", bytes / 1e6); }},
        {"Search and compilation", &Standing::compile_seconds, seconds}};
    return tabulate(title, columns, {{"median", median}, {"highest", std::ranges::max}},
                    {{"", standings}});
}

}  // namespace

Standing standing_of(const Result& result) {
    const Entry& ours = result.entries[0];
    Standing standing = {.best_seconds = ours.timing->best_seconds,
                         .speed_up = speed_up(result, ours),
                         .limit_seconds = result.limit_seconds(),
                         .search = result.search,
                         .compile_seconds = result.compile_seconds};
    size_t peer = 0;
    for (const Entry& entry : result.entries) {
        if (entry.is_peer) {
            standing.peer_seconds.at(peer++) = entry.timing ? entry.timing->best_seconds : Figure();
        } else if (&entry != &ours) {
            standing.speed_up_without_streaming = speed_up(result, entry);
        }
    }
    return standing;
}

std::vector<Division> divisions_of(const Standings& standings) {
    std::vector<Division> divisions = {{"", {}}, {"held-out ", {}}};
    for (const auto& outcome : standings) {
        divisions[outcome.is_held_out ? 1 : 0].standings.push_back(outcome);
    }
    return divisions;
}

std::string summary(const Standings& standings) {
    const std::vector<Column> columns = {
        ratio_column("best", &Standing::speed_up, &SpeedUp::best),
        ratio_column("median", &Standing::speed_up, &SpeedUp::median)};
    return as_plain_text(speed_table("Speed-up over Halide", columns, standings)) + "\n" +
           as_plain_text(cost_table("Cost of compiling", standings));
}

std::string markdown_summary(const Standings& standings, const std::vector<std::string>& peers) {
    std::vector<Column> columns = {time_column("Tilewright", &Standing::best_seconds)};
    for (size_t i = 0; i < peers.size(); ++i) {
        columns.push_back(
            time_column(peers[i], [i](const Standing& each) { return each.peer_seconds.at(i); }));
    }
    columns.insert(
        columns.end(),
        {ratio_column("Speed-up", &Standing::speed_up, &SpeedUp::best),
         ratio_column("Of medians", &Standing::speed_up, &SpeedUp::median),
         ratio_column("Without streaming", &Standing::speed_up_without_streaming, &SpeedUp::best),
         time_column("Limit", &Standing::limit_seconds)});
    return as_markdown(speed_table("Pipeline", columns, standings), standings.size()) + "\n" +
           as_markdown(cost_table("Pipeline", standings), standings.size());
}

}  // namespace bench
