#include "driver/page.h"

#include <fmt/format.h>

#include <algorithm>

namespace tilewright::core::html {
namespace {

constexpr int most_listed_lines = 1000;

constexpr std::string_view style_sheet = R"(
body { font: 14px/1.45 system-ui, sans-serif; color: #1c2330; background: #fff;
       max-width: 1180px; margin: 0 auto; padding: 8px 20px 40px; }
h1 { font-size: 22px; overflow-wrap: anywhere; }
h2 { font-size: 17px; margin: 30px 0 2px; padding-top: 12px; border-top: 1px solid #d8dde5;
     overflow-wrap: anywhere; }
h3 { font-size: 14px; margin: 14px 0 4px; }
p { margin: 2px 0 10px; color: #566074; }
pre { font: 12px/1.4 ui-monospace, monospace; background: #f5f7fa; margin: 6px 0; padding: 8px 10px;
      overflow: auto; max-height: 420px; }
section > pre:first-of-type { white-space: pre-wrap; }
summary { cursor: pointer; margin: 6px 0; color: #0b5aa5; overflow-wrap: anywhere; }
table { border-collapse: collapse; }
th, td { text-align: left; padding: 2px 14px 2px 0; overflow-wrap: anywhere; }
th { color: #566074; font-weight: 500; }
svg { flex: none; font-size: 12px; }
a { color: inherit; }
.beside { display: flex; flex-wrap: wrap; gap: 8px 24px; align-items: flex-start; }
.beside > .half { flex: 1 1 380px; min-width: 0; }
.graph { display: flex; }
.graph > div { flex: 0 1 640px; min-width: 0; }
.box { margin-bottom: 8px; background: #f5f7fa; }
.row { display: flex; gap: 12px; height: 22px; line-height: 22px; padding: 0 10px; }
.row > * { white-space: nowrap; overflow: hidden; text-overflow: ellipsis; }
.row > :first-child { flex: 1; }
.faint { color: #566074; }
.track { display: flex; width: 150px; height: 12px; background: #e4e8ee; }
.track.long { width: 240px; }
.swatch { display: inline-block; width: 10px; height: 10px; margin-right: 6px; }
)";

}  // namespace

std::string escape(std::string_view text) {
    std::string escaped;
    for (const char c : text) {
        switch (c) {
        case '<': escaped += "&lt;"; break;
        case '>': escaped += "&gt;"; break;
        case '&': escaped += "&amp;"; break;
        case '"': escaped += "&quot;"; break;
        default: escaped += c;
        }
    }
    return escaped;
}

std::string page(std::string_view title, std::string_view body) {
    return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title>
<style>{1}</style>
</head>
<body>
<h1>{0}</h1>
{2}</body>
</html>
)",
                       escape(title), style_sheet, body);
}

std::string section(std::string_view title, std::string_view caption, std::string_view body) {
    return fmt::format("<section>\n<h2>{}</h2>\n<p>{}</p>\n{}</section>\n", escape(title),
                       escape(caption), body);
}

std::string listing(std::string_view text) {
    size_t end = 0;
    for (int line = 0; line < most_listed_lines && end < text.size(); ++line)
        end = std::min(text.find('\n', end), text.size() - 1) + 1;
    const auto left_out = std::ranges::count(text.substr(end), '\n');
    return fmt::format("<pre>{}{}</pre>\n", escape(text.substr(0, end)),
                       left_out == 0 ? "" : fmt::format("... and {} more lines", left_out));
}

std::string folded(std::string_view title, std::string_view body) {
    return fmt::format("<details><summary>{}</summary>\n{}</details>\n", escape(title), body);
}

std::string bar(double share, std::string_view colour, std::string_view title) {
    return fmt::format(R"(<span style="width:{:.2f}%;background:{}" title="{}"></span>)",
                       100 * std::clamp(share, 0.0, 1.0), colour, escape(title));
}

std::string swatch(std::string_view colour) {
    return fmt::format(R"(<span class="swatch" style="background:{}"></span>)", colour);
}

std::string_view colour(size_t index) {
    // Okabe and Ito's palette.
    constexpr std::string_view colours[] = {"#0072b2", "#e69f00", "#009e73",
                                            "#cc79a7", "#56b4e9", "#d55e00"};
    return colours[index % std::size(colours)];
}

}  // namespace tilewright::core::html
